/// Many automata that read only events, and that few events move. An event visits
/// only those. Their states are numbered in one sequence.
template <typename State, std::size_t NumVisits, std::size_t NumEntries, std::size_t NumStates>
struct Sparse {
  /// By column, where its visits start.
  std::uint32_t First[NumColumns + 1];
  /// By visit: the automaton, and what to add to its state to find the entry.
  std::uint32_t Which[NumVisits], Offset[NumVisits];
  /// By entry: the next state, and the rule that dies there, if any does.
  State Next[NumEntries];
  Name Dying[NumEntries];
  /// By state.
  Name Pending[NumStates];

  void step(State *States, std::size_t &NumPending, std::size_t Column, Name &Blamed) const {
    for (std::size_t I = First[Column]; I != First[Column + 1]; ++I) {
      State &S = States[Which[I]];
      const std::size_t Entry = std::size_t{Offset[I]} + S;
      NumPending -= Pending[S] != 0;
      S = Next[Entry];
      NumPending += Pending[S] != 0;
      blame(Blamed, Dying[Entry]);
    }
  }

  /// False if some rule dies.
  bool run(State *States, std::size_t &NumPending, const Event *Events, std::size_t Count) const {
    Name Blamed = 0;
    for (std::size_t I = 0; I != Count; ++I)
      step(States, NumPending, columnOf(Events[I]), Blamed);
    return Blamed == 0;
  }

  Name firstPending(const State *States, std::size_t NumPending) const {
    while (NumPending != 0 && Pending[*States] == 0)
      ++States;
    return NumPending != 0 ? Pending[*States] : Name{0};
  }
};
