/// An automaton, or an operator of a machine. In the Config of a sequence,
/// choice or permutation, Number is the running operand plus one. Count has a
/// permutation's operands that have begun, or a repetition's rounds.
struct Term {
  /// Binds gives a `let` its value, if it has none, for the pattern inside.
  enum Kind { Leaf, Together, Shared, Interleaved, Permutation, Choice, Sequence, Binds, Let, Repeat };
  Kind K;
  /// Where its operands are, and which leaf, or which `let`.
  std::size_t First, Size, Which;
  Int Least, Greatest;
  /// Whether it can be final before any step, and whether it always is.
  bool IsNullable, IsEndless;
  /// A digit for each event.
  const char *Offers;
};

/// The runs of a system that fit the trace.
struct Runs {
  Configs Now;
  bool IsFinal = false;
  /// Whether a trace can go on from the states that took long to judge.
  std::map<Config, bool> Lives;
  /// How many states a search ahead may visit. One that is cut short halves it.
  std::size_t Reach = 256;
};

/// Follows a system. A subclass has the leaves.
class Runner : public Statements {
public:
  /// The column of an internal step.
  static constexpr std::size_t Hidden = NumColumns;
  /// Why the step could not be judged, or null.
  const char *Fault = nullptr;

  /// Safe has a digit for each control state, or one for all: whether to take it
  /// that a trace can go on.
  Runner(const Term *All, std::size_t Top, const char *Safe, std::size_t NumLets)
      : Lets(NumLets), Terms(All), Root(All[Top]), IsSafe(Safe) {}

  /// These are false if the system is violated, or if there is a Fault.
  bool start(Runs &R) {
    enter(Root, [&](Config Start) { Found.push_back(std::move(Start)); });
    close(R);
    return !Fault && !R.Now.empty();
  }
  bool advance(Runs &R, std::size_t In, const void *const *Given) {
    Arguments = Given;
    for (const Config &From : R.Now)
      if (In != NumColumns - 1)
        successors(From, In);
    close(R);
    auto Any = [&](auto Test) { return std::any_of(R.Now.begin(), R.Now.end(), Test); };
    return !Fault && (R.IsFinal || Any([&](const Config &C) { return isPlainlyLive(R, C); }) ||
                      Any([&](const Config &C) { return isLive(R, C); }));
  }

protected:
  ~Runner() = default;
  virtual void startLeaf(std::size_t Which, const Sink &To) = 0;
  /// The steps in Column: with Arguments, or with any if IsListing.
  virtual void moveLeaf(std::size_t Which, const Config &Before, const Sink &To) = 0;
  virtual bool isLeafFinal(std::size_t Which, const Config &Before) = 0;
  /// The values that the pattern inside a Binds may give its variable.
  virtual void offerValues(std::size_t Which, const Sink &To) = 0;
  virtual bool hasHiddenSteps() const = 0;

  template <typename T> T let(std::size_t Which) {
    return Lets[Which].Count ? T(Lets[Which].get<T>()) : fail<T>("a 'let' has no value yet");
  }
  /// Whether the step is one that the trace has yet to take.
  bool IsAhead = false, IsListing = false;

private:
  static constexpr std::size_t MaxRuns = 1 << 20, MinReach = 16, MaxEdges = 20000;

  const Term &operand(const Term &T, Int Index) const {
    return Terms[T.First + static_cast<std::size_t>(Index)];
  }
  static Config around(Config Inner, Int Number, Int Count) {
    Config Made;
    Made.Number = Number;
    Made.Count = Count;
    Made.Parts.push_back(std::move(Inner));
    return Made;
  }

  void enterFrom(const Term &T, const Config &SoFar, const Sink &To) {
    if (SoFar.Parts.size() == T.Size)
      return To(SoFar);
    enter(Terms[T.First + SoFar.Parts.size()], [&](Config Start) {
      Config More = SoFar;
      More.Parts.push_back(std::move(Start));
      enterFrom(T, More, To);
    });
  }
  void enter(const Term &T, const Sink &To) {
    if (T.K == Term::Leaf) {
      Configs Starts;
      const char *Why = attempt([&] { startLeaf(T.Which, [&](Config C) { Starts.push_back(std::move(C)); }); });
      Fault = Fault ? Fault : Why;
      for (Config &Start : Starts)
        To(std::move(Start));
    } else if (T.K <= Term::Interleaved) {
      enterFrom(T, Config(), To);
    } else if (T.K == Term::Binds) {
      enter(operand(T, 0), To);
    } else if (T.K == Term::Sequence || T.K == Term::Let) {
      enter(operand(T, 0), [&](Config Start) { To(around(std::move(Start), 1, 0)); });
    } else {
      To(Config());
    }
  }

  bool isFinal(const Term &T, const Config &C) {
    if (T.IsEndless)
      return true;
    if (T.K == Term::Leaf)
      return isLeafFinal(T.Which, C);
    if (T.K == Term::Binds)
      return isFinal(operand(T, 0), C);
    if (T.K == Term::Let)
      return isFinal(operand(T, 0), C.Parts[0]);
    if (C.Parts.empty())
      return T.IsNullable;
    for (std::size_t I = 0; I != T.Size; ++I) {
      const Term &Inner = Terms[T.First + I];
      const bool IsToCome = T.K == Term::Sequence      ? static_cast<Int>(I) >= C.Number
                            : T.K == Term::Permutation ? (C.Count >> I & 1) == 0
                                                       : T.K == Term::Repeat && C.Count < T.Least;
      if (T.K <= Term::Interleaved ? !isFinal(Inner, C.Parts[I]) : IsToCome && !Inner.IsNullable)
        return false;
    }
    return T.K <= Term::Interleaved || isFinal(operand(T, C.Number - 1), C.Parts[0]);
  }

  /// An error in one operand counts only at a step that the others allow.
  void doubt(const char *Why, const Config &C, const Sink &To) {
    if (!Why)
      return;
    const Setting<const char *> Meanwhile(Doubt, Why);
    To(C);
  }
  void stepLeaf(const Term &T, const Config &C, const Sink &To) {
    Configs Moves;
    const char *Why = attempt([&] {
      moveLeaf(T.Which, C, [&](Config Next) {
        // One operand that can list the arguments lists them for all.
        if (IsListing && &T != &Root)
          stepRoot(false);
        else
          Moves.push_back(std::move(Next));
        if (Fault || Moves.size() + Found.size() > Most)
          fail<bool>("one step has too many choices");
      });
    });
    for (Config &Next : Moves)
      To(std::move(Next));
    doubt(Why, C, To);
  }
  /// Steps the operands from At on that take part.
  void stepTogether(const Term &T, const Config &C, std::size_t At, bool HasMoved, const Sink &To) {
    if (At == T.Size)
      return HasMoved ? To(C) : void();
    const Term &Inner = Terms[T.First + At];
    if (T.K == Term::Shared && Inner.Offers[Column] == '0')
      return stepTogether(T, C, At + 1, HasMoved, To);
    step(Inner, C.Parts[At], [&](Config Next) {
      Config Both = C;
      Both.Parts[At] = std::move(Next);
      stepTogether(T, Both, At + 1, true, To);
    });
  }
  void stepApart(const Term &T, const Config &C, const Sink &To) {
    for (std::size_t I = 0; I != T.Size; ++I)
      step(Terms[T.First + I], C.Parts[I], [&](Config Next) {
        Config Whole = C;
        Whole.Parts[I] = std::move(Next);
        To(std::move(Whole));
      });
  }
  /// A let's Config has the value, once there is one, after the operand.
  void stepLet(const Term &T, const Config &C, const Sink &To) {
    const Setting<Config> Own(Lets[T.Which], C.Count ? C.Parts[1] : Config());
    step(operand(T, 0), C.Parts[0], [&](Config Next) {
      Config Whole = around(std::move(Next), 1, Lets[T.Which].Count);
      if (Whole.Count)
        Whole.Parts.push_back(Lets[T.Which]);
      To(std::move(Whole));
    });
  }
  void stepBinding(const Term &T, const Config &C, const Sink &To) {
    if (Column == Hidden || C.Number != 0)
      return;
    if (Lets[T.Which].Count)
      return step(operand(T, 0), C, To);
    Configs Values;
    const char *Why = attempt([&] { offerValues(T.First, [&](Config V) { Values.push_back(std::move(V)); }); });
    for (Config &Value : Values) {
      Value.Count = 1;
      const Setting<Config> Chosen(Lets[T.Which], std::move(Value));
      step(operand(T, 0), C, To);
    }
    doubt(Why, C, To);
  }
  /// The running operand takes the step, or it is final and another starts.
  void stepInTurn(const Term &T, const Config &C, const Sink &To) {
    if (C.Number != 0) {
      const Term &Running = operand(T, C.Number - 1);
      step(Running, C.Parts[0], [&](Config Next) { To(around(std::move(Next), C.Number, C.Count)); });
      bool IsDone = false;
      const char *Why = attempt([&] { IsDone = T.K != Term::Choice && isFinal(Running, C.Parts[0]); });
      Fault = Fault ? Fault : Why;
      if (!IsDone)
        return;
    }
    auto Start = [&](Int Index, Int Count) {
      enter(operand(T, Index), [&](Config First) {
        step(operand(T, Index), First, [&](Config Next) { To(around(std::move(Next), Index + 1, Count)); });
      });
    };
    if (T.K == Term::Repeat) {
      // With no upper bound, counts past the lower one are all alike.
      if (C.Count != T.Greatest)
        Start(0, C.Count + (T.Greatest != Max || C.Count < T.Least));
      return;
    }
    for (Int I = T.K == Term::Sequence ? C.Number : 0; I != static_cast<Int>(T.Size); ++I) {
      if (T.K != Term::Permutation)
        Start(I, 0);
      else if ((C.Count >> I & 1) == 0)
        Start(I, C.Count | Int{1} << I);
      if (T.K == Term::Sequence && !operand(T, I).IsNullable)
        break;
    }
  }
  void step(const Term &T, const Config &C, const Sink &To) {
    if (Fault || (Column != Hidden && T.Offers[Column] == '0'))
      return;
    if (T.K == Term::Leaf)
      stepLeaf(T, C, To);
    else if (T.K <= Term::Shared && Column != Hidden)
      stepTogether(T, C, 0, false, To);
    else if (T.K <= Term::Interleaved)
      stepApart(T, C, To);
    else if (T.K == Term::Let)
      stepLet(T, C, To);
    else if (T.K == Term::Binds)
      stepBinding(T, C, To);
    else
      stepInTurn(T, C, To);
  }
  void stepRoot(bool Lists) {
    const Setting<bool> Mode(IsListing, Lists);
    const Setting<const char *> Fresh(Doubt, nullptr);
    step(Root, *Current, [&](Config Next) {
      if (Doubt)
        Fault = Fault ? Fault : Doubt;
      else
        Found.push_back(std::move(Next));
    });
  }
  /// Adds to Found.
  void successors(const Config &From, std::size_t In) {
    Current = &From;
    Column = In;
    stepRoot(IsAhead && In != Hidden);
  }

  struct Arrow {
    std::size_t From, To;
    bool IsVisible;
  };
  /// Whether state 0 of Size starts a path with no end of visible steps.
  static bool isEndless(const std::vector<Arrow> &Edges, std::size_t Size) {
    std::vector<bool> Live(Size, true), Reach;
    for (; Live[0] && Live != Reach; Live.swap(Reach)) {
      Reach.assign(Size, false);
      for (bool Grew = true; std::exchange(Grew, false);)
        for (auto E = Edges.rbegin(); E != Edges.rend(); ++E)
          if (!Reach[E->From] && (E->IsVisible ? Live : Reach)[E->To])
            Reach[E->From] = Grew = true;
    }
    return Live[0];
  }
  /// Whether a trace surely goes on from C. An error counts if one gets so far.
  bool isPlainlyLive(const Runs &R, const Config &C) {
    if (IsSafe[Root.K == Term::Leaf && IsSafe[1] ? C.Number : 0] == '1')
      return true;
    bool IsFinal = false;
    if (attempt([&] { IsFinal = isFinal(Root, C); }) || IsFinal)
      return true;
    const auto Known = R.Lives.find(C);
    return Known != R.Lives.end() && Known->second;
  }
  /// Whether some trace goes on from Start, or a short search cannot tell.
  bool isLive(Runs &R, const Config &Start) {
    const Setting<bool> Ahead(IsAhead, true);
    const Setting<std::size_t> Limit(Most, MaxEdges);
    const Setting<const char *> Unmet(Fault, nullptr);
    std::map<Config, std::size_t> Seen = {{Start, 0}};
    std::vector<const Config *> Queue = {&Seen.begin()->first};
    std::vector<Arrow> Edges;
    std::size_t At = 0;
    for (; At != Queue.size() && At != R.Reach && Edges.size() < 16 * R.Reach; ++At)
      for (std::size_t In = 0; In <= Hidden; ++In) {
        Found.clear();
        if (In != NumColumns - 1)
          successors(*Queue[At], In);
        if (Fault)
          return true;
        for (Config &Next : Found) {
          if (isPlainlyLive(R, Next))
            return true;
          const auto Entry = Seen.emplace(std::move(Next), Queue.size());
          if (Entry.second)
            Queue.push_back(&Entry.first->first);
          Edges.push_back({At, Entry.first->second, In != Hidden});
        }
      }
    const bool IsCut = At != Queue.size();
    const bool Lives = IsCut || isEndless(Edges, At);
    if (IsCut && R.Reach > MinReach)
      R.Reach /= 2;
    if (R.Lives.size() > 4 * R.Reach)
      R.Lives.clear();
    for (std::size_t I = 0; I != (IsCut ? At : 1); ++I)
      R.Lives[*Queue[I]] = Lives;
    return Lives;
  }

  /// Makes Found, and what internal steps lead to from there, the runs.
  void close(Runs &R) {
    R.Now.clear();
    if (Found.size() == 1 && !hasHiddenSteps())
      R.Now.swap(Found);
    std::set<Config> Seen;
    while (!Found.empty() && !Fault) {
      const auto Entry = Seen.insert(std::move(Found.back()));
      Found.pop_back();
      if (Entry.second && hasHiddenSteps())
        successors(*Entry.first, Hidden);
      if (Seen.size() > MaxRuns)
        Fault = "too many runs fit the trace";
    }
    while (!Seen.empty())
      R.Now.push_back(std::move(Seen.extract(Seen.begin()).value()));
    R.IsFinal = std::any_of(R.Now.begin(), R.Now.end(), [&](const Config &C) {
      bool IsFinal = false;
      return !attempt([&] { IsFinal = isFinal(Root, C); }) && IsFinal;
    });
  }

  /// A value has a Count of 1.
  Configs Lets;
  const Term *Terms;
  const Term &Root;
  const char *IsSafe;
  const Config *Current = nullptr;
  Configs Found;
  /// An error on the way to the state that is being made.
  const char *Doubt = nullptr;
};
