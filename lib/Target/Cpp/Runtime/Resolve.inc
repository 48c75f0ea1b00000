  /// The state that D leads to, or -1 if that depends on a test that fails.
  Diagram resolve(Diagram D) {
    while (D < 0) {
      const Node &N = Nodes[~D];
      const Arc *First = Arcs + N.FirstArc, *End = First + N.NumArcs;
      Failure = nullptr;
      const Int Value = dimension(N.Dimension);
      if (const char *Why = Failure) {
        // A diagram may make a test before the guard that protects it.
        const Diagram Common = resolve(First->Child);
        const bool Agree = std::all_of(
            First + 1, End, [&](const Arc &A) { return resolve(A.Child) == Common; });
        Failure = Why;
        return Agree ? Common : -1;
      }
      D = (std::partition_point(First + 1, End, [&](const Arc &A) { return A.Low <= Value; }) - 1)->Child;
    }
    return D;
  }

  /// The next state. If that is dead, Blamed and Error say why.
  Diagram next(const Machine &M, Diagram S, bool Counts = true) {
    const Diagram To = resolve(M.Rows[static_cast<std::size_t>(S) * (NumColumns + 1) + Column]);
    if (To < 0 && Column == NumColumns)
      return S;
    if (To <= 0 && S != 0 && Counts)
      stop(M.Dying && To == 0 ? M.Dying[static_cast<std::size_t>(S) * NumColumns + Column] : M.Rule,
           To < 0 ? Failure : nullptr);
    return To < 0 ? 0 : To;
  }
  /// Whether M fails if the trace ends in S.
  bool isPending(const Machine &M, Diagram S) { return !M.Final[M.Closes ? next(M, S) : S]; }
  void stop(Name Rule, const char *Why) {
    blame(Blamed, Rule);
    Error = Error ? Error : Why;
  }
  Name Blamed = 0;
  const char *Error = nullptr;
