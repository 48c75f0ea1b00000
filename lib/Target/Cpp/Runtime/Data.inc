/// A decision diagram is a state, or ~I for Nodes[I]. An arc takes the values
/// from Low up to the next arc's.
using Diagram = std::int32_t;
struct Node {
  std::uint32_t Dimension, FirstArc, NumArcs;
};
struct Arc {
  Int Low;
  Diagram Child;
};

/// An automaton that reads data. State 0 is dead. Its rows have one more column,
/// for the check after a step whether the ghosts leave any next step.
struct Machine {
  const Diagram *Rows;
  const bool *Final;
  /// For a group of rules, those to blame by state and event; else null.
  const Name *Dying;
  Name Rule;
  /// Whether a trace ends with one more other step.
  bool Closes;
};

/// What expressions need. An error in the model sets Failure, and they go on
/// with some value.
struct Operations {
  std::size_t Column;
  const void *const *Arguments;
  const char *Failure = nullptr;

  template <typename T> T fail(const char *Why) {
    Failure = Failure ? Failure : Why;
    return T();
  }
  template <typename T> const T &argument(std::size_t Of, std::size_t Index) {
    static const T None = T();
    if (Column == Of && Arguments && Arguments[Index])
      return *static_cast<const T *>(Arguments[Index]);
    fail<Int>("this event needs its arguments: call its own method");
    return None;
  }
  template <typename T> T require(bool Holds, T Value, const char *Why = "a value is out of range") {
    return Holds ? std::move(Value) : fail<T>(Why);
  }

  Int overflow() { return fail<Int>("an integer overflows 64 bits"); }
  Int add(Int A, Int B) {
    return (B > 0 ? A > Max - B : A < Min - B) ? overflow() : A + B;
  }
  Int subtract(Int A, Int B) {
    return (B < 0 ? A > Max + B : A < Min + B) ? overflow() : A - B;
  }
  Int multiply(Int A, Int B) {
    if (A == 0 || B == 0)
      return 0;
    if (A > 0 ? (B > 0 ? A > Max / B : B < Min / A) : (B > 0 ? A < Min / B : A < Max / B))
      return overflow();
    return A * B;
  }
  Int divide(Int A, Int B) {
    return B == 0 ? fail<Int>("division by zero") : B == -1 ? subtract(0, A) : A / B;
  }
  Int remainder(Int A, Int B) {
    return B == 0 ? fail<Int>("division by zero") : B == -1 ? 0 : A % B;
  }
  static bool between(Int Value, Int Low, Int High) { return Low <= Value && Value <= High; }

  template <typename C> typename C::value_type element(const C &List, Int Index) {
    if (Index < 0 || Index >= size(List))
      return fail<typename C::value_type>("an index is outside its list");
    return *std::next(List.begin(), Index);
  }
  template <typename C>
  typename C::mapped_type lookup(const C &Entries, const typename C::key_type &Key) {
    auto Found = Entries.find(Key);
    return Found == Entries.end() ? fail<typename C::mapped_type>("a map lacks a key")
                                  : Found->second;
  }
  template <typename C> typename C::value_type last(const C &List) {
    return element(List, size(List) - 1);
  }
  template <typename C> C rest(const C &List) {
    return List.empty() ? fail<C>("'rest' of an empty list")
                        : C(std::next(List.begin()), List.end());
  }
  template <typename C> Int extreme(const C &Members, bool IsMax) {
    if (Members.begin() == Members.end())
      return fail<Int>("'min' or 'max' of an empty collection");
    return IsMax ? *std::max_element(Members.begin(), Members.end())
                 : *std::min_element(Members.begin(), Members.end());
  }
  template <typename C> static Int size(const C &Members) {
    return static_cast<Int>(Members.size());
  }
  template <typename C, typename T> static bool contains(const C &Members, const T &Value) {
    return std::find(Members.begin(), Members.end(), Value) != Members.end();
  }
  template <typename C> static C join(C Left, const C &Right) {
    for (const auto &Member : Right)
      Left.insert(Left.end(), Member);
    return Left;
  }
  template <typename C> static C without(C Left, const C &Right) {
    for (const auto &Member : Right)
      Left.erase(Member);
    return Left;
  }
  /// Whether Test holds for every member, or for every integer in a range.
  template <typename C, typename F> static bool all(const C &Members, F Test) {
    return std::all_of(Members.begin(), Members.end(), Test);
  }
  template <typename F> bool all(Int Low, Int High, F Test) {
    if (Low <= High && subtract(High, Low) >= 1 << 20)
      return fail<bool>("a range has too many values to list");
    for (; Low < High && !Failure; ++Low)
      if (!Test(Low))
        return false;
    return Low != High || Test(Low);
  }
};
