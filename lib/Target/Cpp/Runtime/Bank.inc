/// An automaton that reads only events: a few rules together, or one large one.
/// A state is the offset of its row, and row 0 is dead.
template <typename State, std::size_t Size> struct Bank {
  State Next[Size * NumColumns];
  /// By row: a rule that is pending, if any is.
  Name Pending[Size];
  /// The rule that dies at an entry of Next; Only, if there is no such table.
  const Name *Dying;
  Name Only;

  void step(State &S, std::size_t Column, Name &Blamed) const {
    const std::size_t Entry = S + Column;
    S = Next[Entry];
    if (S == 0)
      blame(Blamed, Dying ? Dying[Entry] : Only);
  }

  /// Takes the steps without asking who dies. False if some rule does.
  bool run(State &S, const Event *Events, std::size_t Count) const {
    std::size_t At = S;
    for (std::size_t I = 0; I != Count; ++I)
      At = (Next + columnOf(Events[I]))[At];
    S = static_cast<State>(At);
    return At != 0;
  }
};
