  /// The value of a variable, where only one that the trace has named will do.
  Int known(std::size_t Variable) {
    if (Variables[Variable] != Instances::Other)
      return Variables[Variable];
    return fail<Int>("a rule depends on a variable other than by equality, before the trace has "
                     "given it a value");
  }
  void bind(std::size_t First, std::size_t Depth, const Int *Bound) {
    for (std::size_t I = 0; I != Depth; ++I)
      Variables[Slices[First + I].Variable] = Bound[I];
    Failure = nullptr;
  }
  /// Names the value of Term, if it has one.
  template <typename F> void offer(std::vector<Int> &Values, F Term) {
    Failure = nullptr;
    const Int Value = Term();
    if (!Failure)
      Values.push_back(Value);
  }
  static void keepBetween(std::vector<Int> &Values, Int Low, Int High) {
    auto IsOutside = [&](Int Value) { return !between(Value, Low, High); };
    Values.erase(std::remove_if(Values.begin(), Values.end(), IsOutside), Values.end());
  }
  auto levels(std::size_t First) const {
    return [First, At = Column](std::size_t Depth) {
      const Slice &S = Slices[First + Depth];
      return Instances::Level{S.Count, S.Movable, S.Columns[At].Moving};
    };
  }

  /// Steps the instances of M, which has Depth slices from First on. Counts says
  /// which bindings are its own.
  template <typename F>
  void step(const Machine &M, Instances &Tree, std::size_t First, std::size_t Depth, F Counts) {
    drive(
        Tree, levels(First),
        [&](std::size_t At, Instances::Mask Rest, std::vector<Int> &Values) {
          name(First + At, Rest, Values);
        },
        [&](const Int *Bound, Int S) -> Int {
          bind(First, Depth, Bound);
          return next(M, static_cast<Diagram>(S), Counts(Bound));
        },
        [&](Int S) { return S != 0 && !M.Final[S]; });
  }

  /// Whether an instance of M fails if the trace ends here.
  template <typename F>
  bool isPending(const Machine &M, const Instances &Tree, std::size_t First, std::size_t Depth,
                 F Counts) {
    if (M.Closes) {
      Machine Closed = M;
      Closed.Closes = false;
      Instances Copy = Tree;
      Blamed = 0;
      step(M, Copy, First, Depth, Counts);
      return Blamed != 0 || isPending(Closed, Copy, First, Depth, Counts);
    }
    if (!Tree.anyOpen() || std::is_same_v<F, EveryBinding>)
      return Tree.anyOpen();
    bool Found = false;
    Tree.forEach([&](const Int *Bound, Int S) {
      Found = Found || (S != 0 && !M.Final[S] && Counts(Bound));
    });
    return Found;
  }

  /// A ghost's step is first made on a copy, as every clause reads the values
  /// before it. Named keeps, by depth, the values that the step names.
  template <typename F>
  void update(Instances &Tree, std::size_t First, const std::vector<Int> *Named, F Next) {
    drive(
        Tree, levels(First),
        [&](std::size_t At, Instances::Mask, std::vector<Int> &Values) { Values = Named[At]; },
        Next, [](Int) { return false; });
  }
  /// Gives a ghost its first values: one by one from Named, or all alike.
  template <typename F>
  void start(Instances &Tree, std::size_t First, const std::vector<Int> *Named, F Initial) {
    drive(
        Tree,
        [&](std::size_t At) {
          return Instances::Level{Slices[First + At].Count, ~Instances::Mask(), ~Instances::Mask()};
        },
        [&](std::size_t At, Instances::Mask, std::vector<Int> &Values) { Values = Named[At]; },
        Initial, [](Int) { return false; });
  }
