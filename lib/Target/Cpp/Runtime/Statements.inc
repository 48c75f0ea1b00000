/// The state of a system, or of a part of one. An automaton has its control
/// state in Number, and a part for each variable. A value is in Number if it
/// fits, and is otherwise shared between the states that have it.
struct Config {
  Int Number = 0, Count = 0;
  std::vector<Config> Parts;
  std::shared_ptr<void> Data;
  int (*Compare)(const void *, const void *) = nullptr;

  template <typename T> static Config of(T Value) {
    Config Made;
    if constexpr (std::is_scalar_v<T>) {
      Made.Number = static_cast<Int>(Value);
    } else {
      Made.Data = std::make_shared<T>(std::move(Value));
      Made.Compare = [](const void *A, const void *B) {
        const T &Left = *static_cast<const T *>(A), &Right = *static_cast<const T *>(B);
        return Left == Right ? 0 : Left < Right ? -1 : 1;
      };
    }
    return Made;
  }
  template <typename T> std::conditional_t<std::is_scalar_v<T>, T, const T &> get() const {
    if constexpr (std::is_scalar_v<T>)
      return static_cast<T>(Number);
    else
      return *static_cast<const T *>(Data.get());
  }
  /// The value, to be changed.
  template <typename T> T &own() {
    if (Data.use_count() != 1)
      Data = std::make_shared<T>(get<T>());
    return *static_cast<T *>(Data.get());
  }

  int compare(const Config &Them) const {
    if (Number != Them.Number)
      return Number < Them.Number ? -1 : 1;
    if (Count != Them.Count)
      return Count < Them.Count ? -1 : 1;
    if (Data != Them.Data)
      return Compare(Data.get(), Them.Data.get());
    for (std::size_t I = 0; I != Parts.size(); ++I)
      if (const int Order = Parts[I].compare(Them.Parts[I]))
        return Order;
    return 0;
  }
  bool operator<(const Config &Them) const { return compare(Them) < 0; }
};
using Configs = std::vector<Config>;
using Sink = std::function<void(Config)>;

/// Gives a variable another value until the end of a scope.
template <typename T> class Setting {
public:
  template <typename U> Setting(T &Of, U &&To) : Place(Of), Old(std::exchange(Of, std::forward<U>(To))) {}
  Setting(const Setting &) = delete;
  ~Setting() { Place = std::move(Old); }

private:
  T &Place;
  T Old;
};

/// One way through the body of a transition. Updates are simultaneous, so they
/// read Now and write Next.
struct Branch {
  Config Now, Next;
  /// Each tests whether a place still has the value that it was given.
  std::vector<std::function<bool(Operations &, const Config &)>> Writes;
  std::optional<Config> Result;

  void apply() {
    Now = Next;
    Writes.clear();
  }
};
using Branches = std::vector<Branch>;

/// What the transitions of a system need. They stop at the first Failure.
struct Statements : Operations {
  /// The most branches of one step.
  std::size_t Most = 1 << 18;
  int Nesting = 0;

  Statements() : Operations{0, nullptr} {}

  /// Returns why Run fails, if it does, and leaves Failure as it was.
  template <typename F> const char *attempt(F Run) {
    const Setting<const char *> Fresh(Failure, nullptr);
    Run();
    return Failure;
  }
  /// Whether Test is false, and not only in error.
  template <typename F> bool rulesOut(F Test) {
    bool Holds = true;
    return !attempt([&] { Holds = Test(); }) && !Holds;
  }
  /// Whether one of some transitions finds a step.
  bool enabled(std::initializer_list<std::function<void(bool &)>> Transitions) {
    if (Nesting == 32)
      return fail<bool>("'enabled' depends on itself");
    const Setting<int> Deeper(Nesting, Nesting + 1);
    const char *First = nullptr;
    for (const auto &Try : Transitions) {
      bool Found = false;
      const char *Why = attempt([&] { Try(Found); });
      if (Found)
        return true;
      First = First ? First : Why;
    }
    return fail<bool>(First);
  }

  static Branches begin(const Config &Before) {
    Branches All(1);
    All[0].Now = All[0].Next = Before;
    return All;
  }
  /// Keeps the branches that have returned, and those for which Run is true.
  template <typename F> void each(Branches &All, F Run) {
    std::size_t Kept = 0;
    for (Branch &B : All)
      if (!Failure && (B.Result || Run(B, B.Now)) && &All[Kept++] != &B)
        All[Kept - 1] = std::move(B);
    All.resize(Failure ? 0 : Kept);
  }
  /// Replaces each branch that has not returned by those that Run adds.
  void fork(Branches &All, const std::function<void(const Branch &, const Config &, Branches &)> &Run) {
    Branches Next;
    for (Branch &B : All) {
      if (B.Result)
        Next.push_back(std::move(B));
      else if (!Failure)
        Run(B, B.Now, Next);
      if (Next.size() > Most)
        fail<bool>("one step has too many choices");
    }
    All = Failure ? Branches() : std::move(Next);
  }
  static void append(Branches &To, Branches &More) {
    std::move(More.begin(), More.end(), std::back_inserter(To));
  }
  void fixpoint(Branches &All, const std::function<void(Branches &)> &Body) {
    fork(All, [&](const Branch &Start, const Config &, Branches &Out) {
      std::set<Config> Seen;
      Branches Round(1, Start);
      for (std::size_t Rounds = 0; !Round.empty(); ++Rounds) {
        // A path with more rounds than there are states has come back to one.
        if (Rounds > Seen.size() || Seen.size() > Most)
          fail<bool>("'step until fixpoint' may never end");
        std::set<Config> InRound;
        fork(Round, [&](const Branch &From, const Config &, Branches &Next) {
          Branches After(1, From);
          Body(After);
          if (After.empty())
            Out.push_back(From);
          for (Branch &To : After) {
            To.apply();
            if (To.Result || To.Now.compare(From.Now) == 0) {
              Out.push_back(std::move(To));
            } else if (InRound.insert(To.Now).second) {
              Seen.insert(To.Now);
              Next.push_back(std::move(To));
            }
          }
        });
      }
    });
  }
  /// Adds the last of the writes of B, which must undo none of the others.
  template <typename F> void agree(Branch &B, F Stands) {
    for (const auto &Earlier : B.Writes) {
      Operations Apart{0, nullptr};
      if (!Earlier(Apart, B.Next) || Apart.Failure)
        fail<bool>("a variable is given two different values in one step");
    }
    B.Writes.emplace_back(Stands);
  }
  template <typename T> void store(std::vector<T> &List, Int Index, T Value) {
    if (between(Index, 0, size(List) - 1))
      List[static_cast<std::size_t>(Index)] = std::move(Value);
  }

  /// Gives To the state at the end of each branch.
  void finish(Branches &All, Int Target, const Sink &To) {
    for (Branch &B : All) {
      B.Next.Number = Target;
      if (!Failure)
        To(std::move(B.Next));
    }
  }
  /// As finish(), where the last of Size arguments is the body's result.
  template <typename T, typename View, std::size_t Size>
  void finishWithResult(Branches &All, Int Target, const Sink &To) {
    if (!Arguments)
      argument<View>(Column, 0);
    for (Branch &B : All) {
      if (!require(B.Result.has_value(), true, "the action ends without a result") || Failure)
        return;
      const View Result = B.Result->get<T>();
      if (Arguments[Size - 1] && Result != argument<View>(Column, Size - 1))
        continue;
      const void *Whole[Size];
      std::copy_n(Arguments, Size, Whole);
      Whole[Size - 1] = &Result;
      const Setting<const void *const *> Known(Arguments, Whole);
      B.Next.Number = Target;
      To(std::move(B.Next));
    }
  }
};
