//===- Readings.cpp - What an observer reads at one position --------------===//

#include "Readings.h"
#include "fvs/Engine/Evaluator.h"
#include "llvm/Support/MathExtras.h"

using namespace fvs;
using namespace fvs::pvs;

static constexpr unsigned MaxTestsInLabel = 6, MaxKnownArguments = 3,
                          MaxGuesses = 64;

Readings::Readings(Prover &P, SteadySignals Steady)
    : P(P), Steady(std::move(Steady)) {
  Logic &L = P.Sys.L;
  IsEvent = atom(L.negate(P.Sys.isInternal()), "NOT internal?(e)");
  IsStopped = atom(L.isEvent(P.Sys.Stopped), "e = stopped");
}

Formula Readings::addAtom(const Expr *Test, Printer Print) {
  auto [Entry, IsNew] = Known.try_emplace(Print());
  if (!IsNew)
    return Entry->second;
  Entry->second = Words.now(cat("during(r, atom_", Atoms.size(), ")"));
  Atoms.push_back(Test);
  AtomTexts.push_back(std::move(Print));
  return Inputs.emplace_back(Entry->second);
}

Formula Readings::atom(const Expr *Test, StringRef Text) {
  return addAtom(Test, [this, Test, Text = Text.str()] {
    return Text.empty() ? P.Text.expr(Test) : Text;
  });
}

Formula Readings::addGuess(Printer Print) {
  Formula Guess = Words.now(guessName(Guesses.size()));
  Known[Print()] = Guess;
  GuessTexts.push_back(std::move(Print));
  IsTooLarge |= Guesses.size() == MaxGuesses;
  return Guesses.emplace_back(Guess);
}

/// Whether \p E is a constant or a rule's parameter.
static bool isFixed(const Syntax &Text, const Expr &E) {
  if (E.K == Expr::Convert)
    return isFixed(Text, E.op(0));
  return E.K == Expr::Constant ||
         (E.K == Expr::Read && !Text.nameOf(E.Var).empty());
}

void Readings::addToCell(const Expr *Test, unsigned Guess) {
  const Expr *Place = nullptr;
  bool IsPure = true;
  P.Sys.L.replace(Test, [&](const Expr &E) -> const Expr * {
    if (!E.Sig) {
      IsPure &= E.K == Expr::Constant || E.K == Expr::Convert ||
                (E.K > Expr::Call && !E.Var);
      return nullptr;
    }
    IsPure &=
        llvm::all_of(E.Ops,
                     [&](const Expr *Arg) { return isFixed(P.Text, *Arg); }) &&
        (!Place || P.Text.expr(Place) == P.Text.expr(&E));
    return Place = &E;
  });
  if (IsPure)
    return add(Cells, Place, Test, Guess,
               [](const Expr &E) { return E.Sig != nullptr; });
  Test->walk([&](const Expr &E) {
    if (E.Sig)
      Loose.insert(E.Sig);
  });
}

/// Whether \p E is a free signal, or a field of one.
static bool isPlace(const Expr &E) {
  return E.K == Expr::Field ? isPlace(E.op(0)) : E.Sig != nullptr;
}

void Readings::addComparison(const Expr *Test, unsigned Guess) {
  if (Test->K < Expr::Equal || Test->K > Expr::GreaterEqual)
    return;
  bool IsLeft = isPlace(Test->op(0));
  const Expr *Place = Test->Ops[!IsLeft], &Other = Test->op(IsLeft);
  if (isPlace(*Place) && Place->Ty->K <= Type::Opaque &&
      Other.K == Expr::Constant && Other.Imm != INT64_MIN &&
      Other.Imm != INT64_MAX)
    add(Compared, Place, Test, Guess, isPlace);
}

/// Adds \p Test, in which \p Place is what passes \p IsPlace, to its cell.
void Readings::add(std::vector<Cell> &All, const Expr *Place, const Expr *Test,
                   unsigned Guess, bool (*IsPlace)(const Expr &)) {
  Logic &L = P.Sys.L;
  auto Own = llvm::find_if(All, [&](const Cell &C) {
    return P.Text.expr(C.Place) == P.Text.expr(Place);
  });
  Cell &C = Own == All.end() ? All.emplace_back(Cell{Place}) : *Own;
  C.Tests.emplace_back(Guess, Test);

  // A law must cover what a theory's types add: any name, and any number in a
  // field. A counterexample may use neither.
  const Type &T = *Place->Ty;
  bool IsLaw = &All == &Compared;
  bool IsBounded = T.K == Type::Range && (!IsLaw || Place->Sig);
  std::vector<Value> Samples = {L.Ctx.defaultValue(T)};
  if (IsLaw && T.K == Type::Opaque)
    Samples = {Context::FreshOpaque};
  else if (L.Ctx.countValues(T).value_or(UINT64_MAX) <= MaxDomain)
    Samples = L.Ctx.allValues(T);
  for (const Expr *Each : llvm::make_second_range(C.Tests))
    Each->walk([&](const Expr &E) {
      if (E.K == Expr::Constant && T.K == Type::Opaque && E.Ty == &T)
        Samples.push_back(E.Imm);
      if (E.K != Expr::Constant || !T.isInteger() || !E.Ty->isInteger())
        return;
      for (Value Step : {0, -1, 1})
        if (Value V; !llvm::AddOverflow(E.Imm, Step, V))
          Samples.push_back(IsBounded ? std::clamp(V, T.Low, T.High) : V);
    });
  C.Outcomes.clear();
  for (Value V : Samples) {
    uint64_t Outcome = 0;
    bool IsKnown = true;
    for (auto [Number, Each] : C.Tests) {
      Environment Nothing;
      std::optional<Value> Holds =
          Evaluator(L.Ctx, Nothing)
              .evaluate(*L.replace(Each, [&](const Expr &E) {
                return IsPlace(E) ? L.constant(&T, V) : nullptr;
              }));
      IsKnown &= Holds.has_value();
      Outcome |= uint64_t(Holds.value_or(0)) << Number;
    }
    if (IsKnown)
      C.Outcomes.try_emplace(Outcome, V);
  }
}

Value Readings::Cell::valueFor(uint64_t Guessed) const {
  uint64_t Own = 0;
  for (unsigned Guess : llvm::make_first_range(Tests))
    Own |= uint64_t(1) << Guess;
  return Outcomes.at(Guessed & Own);
}

Formula Readings::signalTest(const Expr *Test) {
  Test = P.Sys.byEvent(Test);
  if (auto Old = Known.find(P.Text.expr(Test)); Old != Known.end())
    return Old->second;
  Formula Guess = addGuess([this, Test] { return P.Text.expr(Test); });
  if (!IsTooLarge) {
    addToCell(Test, Guesses.size() - 1);
    addComparison(Test, Guesses.size() - 1);
  }
  return Guess;
}

static bool isConnective(const Expr &E) {
  return E.K >= Expr::Not && E.K <= Expr::NotEqual &&
         E.Ops.back()->Ty->K == Type::Bool;
}

/// The first part of \p E that reads a free signal and is no connective.
static const Expr *firstSignalTest(const Expr *E) {
  if (!readsFreeSignal(E))
    return nullptr;
  return isConnective(*E)
             ? firstSignalTest(*llvm::find_if(E->Ops, readsFreeSignal))
             : E;
}

/// \p Test, in which a signal whose argument depends on the step is first tried
/// at the arguments that other labels may give it, so that guesses are shared.
const Expr *Readings::atKnownArguments(const Expr *Test) {
  Logic &L = P.Sys.L;
  return L.replace(Test, [&](const Expr &Part) -> const Expr * {
    if (isConnective(Part))
      return nullptr;
    const Expr *Moving = nullptr;
    bool HasBinder = false;
    Part.walk([&](const Expr &E) {
      HasBinder |= E.K > Expr::Call && E.Var;
      if (E.Sig && E.Ops.size() == 1 && !isFixed(P.Text, E.op(0)))
        Moving = &E;
    });
    if (!Moving || HasBinder)
      return &Part;
    const Type &T = *Moving->Sig->Params[0]->Ty;
    SmallVector<const Expr *> Args;
    for (const Cell &C : Cells)
      if (C.Place->Sig == Moving->Sig)
        Args.push_back(C.Place->Ops[0]);
    if (Args.empty() && hasDomain(L.Ctx, T))
      for (Value V : L.Ctx.allValues(T))
        Args.push_back(L.constant(&T, V));
    if (Args.size() > MaxKnownArguments || !isPlain(T))
      return &Part;
    const Expr *Whole = &Part;
    for (const Expr *Arg : Args)
      Whole = L.choice(L.equal(Moving->Ops[0], Arg),
                       L.replace(&Part,
                                 [&](const Expr &E) {
                                   return &E == Moving ? L.observe(E.Sig, Arg)
                                                       : nullptr;
                                 }),
                       Whole);
    return Whole;
  });
}

/// \p Test, as cases of its tests on free signals, each of which is an atom.
Formula Readings::splitOnSignals(const Expr *Test, unsigned Depth) {
  Logic &L = P.Sys.L;
  const Expr *First = firstSignalTest(Test);
  if (!First)
    return Test->K == Expr::Constant ? Formula::of(Test->Imm) : atom(Test);
  IsTooLarge |= Depth == MaxTestsInLabel;
  if (IsTooLarge)
    return {};
  auto Given = [&](bool Holds) {
    return splitOnSignals(L.replace(Test,
                                    [&](const Expr &E) {
                                      return &E == First ? L.boolean(Holds)
                                                         : nullptr;
                                    }),
                          Depth + 1);
  };
  Formula Guess = signalTest(First), Then = Given(true), Else = Given(false);
  return (Guess & Then) | ((!Guess) & Else);
}

Formula Readings::label(const RuleText &RT, unsigned Number,
                        ArrayRef<const Expr *> Args) {
  const RuleText::LabelText &Label = RT.Labels[Number];
  if (Label.Test->isTrue())
    return {};
  auto Print = [&RT, Number, Args = Args.vec()] {
    return RT.label(Number, RT.naming({}, Args), "n") + "(s, e)";
  };
  if (auto Old = Known.find(Print()); Old != Known.end())
    return Old->second;
  const Expr *Test = RT.substitute(Label.Test, Args);
  if (!readsFreeSignal(Label.Test))
    return addAtom(Test, Print);
  Logic &L = P.Sys.L;
  Test = L.replace(Test, [&](const Expr &E) {
    return Steady.contains(E.Sig) ? L.constant(E.Ty, Steady[E.Sig]) : nullptr;
  });
  Formula Cases = splitOnSignals(atKnownArguments(Test), 0),
          Guess = addGuess(Print);
  Texts Unfolded = allNames();
  Unfolded.insert(Unfolded.end(), {Label.Name, "during"});
  Sensed[Guesses.size() - 1] = {
      Guess.iff(Cases), "TRUE",
      cat("(flatten) ", step("auto-rewrite", Unfolded), Reduce)};
  return Guess;
}

std::optional<Settling> Readings::closing(const RuleText &RT,
                                          const RuleNaming &N) {
  if (N.Closing.empty())
    return std::nullopt;
  Formula IsShown = IsEvent | atom(RT.Changed, RT.ChangedName + "(s, t)");
  return Settling{N.Closing, RT.shown(), RT.shown(), "", IsShown, IsShown};
}

static std::string endOf(const RuleText &RT, RuleNaming N) {
  N.IsPadded = false;
  return cat("is_over(", RT.trace(N), "`visible)");
}

Formula Readings::visible(const RuleText &RT, const RuleNaming &N) {
  Formula Seen = IsEvent;
  if (std::optional<Settling> Shown = closing(RT, N)) {
    std::string Closing = cat("reached(", N.Closing, ")");
    Seen = Shown->TestNow | (Words.next(Closing) & !Words.now(Closing));
  }
  return N.IsPadded ? Seen | Words.next(endOf(RT, N)) : Seen;
}

Texts Readings::atomNames() const {
  Texts Names;
  for (size_t I = 0; I != Atoms.size(); ++I)
    Names.push_back(cat("atom_", I));
  return Names;
}

Texts Readings::allNames() const {
  Texts Names = atomNames();
  for (unsigned I = 0; I != Guesses.size(); ++I)
    Names.push_back(guessName(I));
  return Names;
}

std::string Readings::unfoldPositions() const {
  Texts Names = {"at?",    "during", "trace",    "watched", "padded", "shown",
                 "served", "passed", "anything", "reached", "ended"};
  llvm::append_range(Names, atomNames());
  for (unsigned Guess : llvm::make_first_range(Sensed))
    Names.push_back(guessName(Guess));
  return step("auto-rewrite", Names) + Reduce.str();
}

void Readings::declareAtoms(Theory &T) const {
  for (auto [I, Print] : llvm::enumerate(AtomTexts))
    T.declare(cat("atom_", I, "(s, e, t): bool = ", Print()));
}

void Readings::declareGuesses(Theory &T) const {
  for (auto [I, Print] : llvm::enumerate(GuessTexts))
    T.declare(cat(guessName(I),
                  "(n): bool = during(r, LAMBDA s, e, t: ", Print(), ")(n)"));
}

Question Readings::question(ArrayRef<const Variable *> Params) const {
  return {.Params = Params, .Atoms = Atoms, .WithStops = true};
}

Observer Readings::observer(bool ForCounterexample) {
  Observer O = {.Inputs = Inputs, .Guesses = Guesses, .Opaque = allNames()};
  llvm::append_range(O.Laws, llvm::make_second_range(Sensed));
  for (const Cell &C : ForCounterexample ? Cells : Compared) {
    if (C.Tests.size() < 64 && C.Outcomes.size() == size_t(1) << C.Tests.size())
      continue;
    Formula Any = Formula::of(false);
    for (uint64_t Outcome : llvm::make_first_range(C.Outcomes)) {
      Formula All;
      for (unsigned I : llvm::make_first_range(C.Tests))
        All = All & (Outcome >> I & 1 ? Guesses[I] : !Guesses[I]);
      Any = Any | All;
    }
    O.Laws.push_back({Any, "TRUE", "(grind :if-match nil)"});
  }
  return O;
}

void Readings::addMark(Observer &O, const std::string &Test) {
  if (O.addMark(Words, Test))
    O.Laws.push_back(
        {Words.now(Test).implies(Words.next(Test)), "TRUE", unfoldPositions()});
}

void Readings::addSettling(Observer &O, const Settling &S) {
  std::string Reached = cat("reached(", S.Mark, ")");
  std::string Settles = cat("settles?(", S.Test, ", ", S.Mark, ")");
  O.Settled.emplace_back(S.Mark, S.Test);
  addMark(O, Reached);
  O.Laws.push_back(
      {Words.next(Reached).implies(!S.TestNow), Settles,
       cat("(flatten) (expand* \"settles?\" \"reached\") (flatten) (assert) "
           "(inst - \"n\") ",
           unfoldPositions())});
  O.Justice.push_back(
      {Words.now(Reached) | S.ThenNow,
       S.Hypothesis.empty() ? Settles : cat(Settles, " AND ", S.Hypothesis),
       cat("(expand* \"strongly_fair?\" \"infinite?\") (flatten) (lemma "
           "\"settled_often\") (inst -1 ",
           quoted({S.Test, S.Then, S.Mark}),
           ") (spread (split -1) ((then (hide-all-but (-1 1)) ", Weaken,
           unfoldPositions(), ") (prop) (prop)))")});
}

std::string Readings::addEnd(Observer &O, const RuleText &RT,
                             const RuleNaming &N) {
  RuleNaming Plain = N;
  Plain.IsPadded = false;
  std::string Over = endOf(RT, N), Seen = RT.trace(Plain) + "`visible";
  if (!O.addMark(Words, Over))
    return Over;
  O.Opaque.push_back("is_over");
  Formula IsSeen = visible(RT, Plain), IsOver = Words.next(Over);
  O.Laws.push_back({Words.now(Over).implies(IsOver) & !(IsOver & IsSeen),
                    "TRUE",
                    cat("(flatten) (lemma \"being_over\") ",
                        step("inst -1", {Seen, "n"}), unfoldPositions())});
  O.Openings.push_back({!Words.now(Over), "TRUE", "(expand \"is_over\")"});
  if (N.IsPadded)
    O.Justice.push_back(
        {IsSeen | IsOver, "TRUE",
         cat("(flatten) (lemma \"over_or_often\") ", step("inst -1", {Seen}),
             Weaken, unfoldPositions())});
  return Over;
}
