//===- Violations.cpp - The automaton of the runs that fail a check -------===//
//
// The product of the watchers that the search uses, made on labels. What a
// label cannot say of a step, such as that it is internal, is one more signal.
//
//===----------------------------------------------------------------------===//

#include "Violations.h"
#include "fvs/Analysis/Emptiness.h"
#include "fvs/Check/Watchers.h"
#include "fvs/Engine/LookAhead.h"
#include "fvs/Support/Error.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include <set>

using namespace fvs;
using namespace fvs::pvs;

static constexpr size_t MaxStates = 4096, MaxTests = 200000;
/// On each move of the part that judges infinite paths.
static constexpr unsigned Endless = 2;

namespace {
class Builder {
public:
  Builder(Prover &P, const Offence &Wanted, ArrayRef<const Unit *> Excuses)
      : Sys(P.Sys), L(Sys.L), D(Sys.M.Labels), Wanted(Wanted),
        Excuses(Excuses) {}
  Error run();

  Violations Result;

private:
  /// The watchers that go along a path together; a rule's comes last.
  struct Part {
    std::vector<const Watcher *> Watchers;
    bool IsEndless = false;
  };
  /// The values of a dimension that no label tells apart, from Low on.
  struct Piece {
    Value Low;
    std::optional<Formula> Atom;
  };

  Label flag(StringRef Name, const Expr *Test);
  bool isGiven(const Signal *S) const {
    return Flags.contains(S) || (!S->isGhost() && Sys.definition(*S));
  }
  Label someValue(Label On, function_ref<bool(const Dimension &)> Hidden);
  Label someSignals(Label On);
  Label someStep(Label On);
  Label atOtherStep(Label On) const;
  Label into(const Watcher &W, StateId At, const llvm::BitVector &Targets);
  Label canEnd(const Watcher &W, StateId At);
  Label changes(const Watcher &W);

  Error addSubjects(const RuleGroup &Group, std::vector<Subject> &All);
  Error addParts();
  Label fails(const Part &Own, ArrayRef<uint32_t> At);
  void addState(ArrayRef<uint32_t> Key);
  Error addProduct();

  Formula addAtom(StringRef Name, const Expr *Test);
  Error addAtoms(DimId Id, std::vector<Piece> &All);
  Formula formula(Label On);
  Error addMoves(const llvm::BitVector &Live);
  Error addFairness();

  Model &Sys;
  Logic &L;
  Letters &D;
  const Offence &Wanted;
  ArrayRef<const Unit *> Excuses;
  llvm::DenseMap<const Signal *, const Expr *> Flags;
  std::map<std::vector<const Signal *>, Label> Changes;
  Label Internal = FalseLabel, Stops = FalseLabel, Erred = FalseLabel,
        Unread = FalseLabel, Arrives = FalseLabel, Ends = FalseLabel,
        Possible = TrueLabel;
  std::vector<Subject> Assumed, Judged;
  Watcher Spinning;
  std::vector<Part> Parts;
  /// A part's number and its watchers' states. State 0 follows a failure.
  InternTable Keys;
  Graph G;
  std::map<DimId, std::vector<Piece>> Pieces;
  size_t Tests = 0;
  unsigned NumMarks = Endless + 1;
};
} // namespace

Label Builder::flag(StringRef Name, const Expr *Test) {
  if (!Test || Test->K == Expr::Constant)
    return Test && Test->isTrue() ? TrueLabel : FalseLabel;
  const Signal *S =
      L.Ctx.create(Signal{.Name = L.Ctx.save(Name), .Ty = L.Ctx.boolType()});
  Flags[S] = Test;
  return D.signalIs(*S, {}, 1);
}

Label Builder::someValue(Label On,
                         function_ref<bool(const Dimension &)> Hidden) {
  Diagram::Memo Done;
  return D.exists(On, [&](DimId Id) { return Hidden(D.describe(Id)); }, Done);
}

/// Where some values of the free signals make \p On true.
Label Builder::someSignals(Label On) {
  Label Some = someValue(
      On, [&](const Dimension &Dim) { return Dim.Sig && !isGiven(Dim.Sig); });
  Result.GuessesSignals |= Some != On;
  return Some;
}

/// The states from which some step, possible or not, would make \p On true.
Label Builder::someStep(Label On) {
  return someValue(On, [&](const Dimension &Dim) {
    return !isSettledBy(Dim, [&](const Signal *S) { return isGiven(S); });
  });
}

Label Builder::atOtherStep(Label On) const {
  return D.dimension(On) == Letters::EventDim ? D.arcs(On).back().Child : On;
}

Label Builder::into(const Watcher &W, StateId At,
                    const llvm::BitVector &Targets) {
  SmallVector<Label> Labels;
  for (Edge E : W.G.edges(At))
    if (Targets[E.To])
      Labels.push_back(E.On);
  return D.disjoin(Labels);
}

Label Builder::canEnd(const Watcher &W, StateId At) {
  if (W.Watched.empty())
    return W.G.isFinal(At) ? TrueLabel : FalseLabel;
  return someSignals(atOtherStep(into(W, At, W.G.finalStates())));
}

/// The internal steps that \p W sees.
Label Builder::changes(const Watcher &W) {
  auto [Entry, IsNew] = Changes.try_emplace(W.Watched, FalseLabel);
  if (IsNew && Sys.HasInternalSteps)
    Entry->second = flag("changed", Sys.changes(W.Watched));
  return D.conjoin(Internal, Entry->second);
}

Error Builder::addSubjects(const RuleGroup &Group, std::vector<Subject> &All) {
  auto Running = System::create(Sys.M, Sys.Source);
  if (!Running)
    return Running.takeError();
  auto Instances = Subject::of(**Running, Group, Sys.Allowed.Limits);
  if (!Instances)
    return Instances.takeError();
  for (Subject &S : *Instances) {
    if (S.Fault)
      return limitError("a label of " + Group.Rules[0]->Name +
                        " may be an error");
    All.push_back(std::move(S));
  }
  for (const Unit *U : Group.Rules)
    addBounds(Sys.M, *U, Result.RestsOn);
  return Error::success();
}

Error Builder::addParts() {
  for (const RuleGroup &Group : groupByGhosts(Sys.M, Excuses))
    if (Error E = addSubjects(Group, Assumed))
      return E;
  if (Wanted.Rules)
    if (Error E = addSubjects(*Wanted.Rules, Judged))
      return E;
  auto Add = [&](Part &To, Subject &S, Subject::Kind K) -> Error {
    Expected<const Watcher &> W = S.get(K);
    if (W)
      To.Watchers.push_back(&*W);
    return W.takeError();
  };
  for (bool IsEndless : {false, true}) {
    if (Wanted.Rules ? IsEndless && Wanted.IsFinite : IsEndless != Wanted.Spins)
      continue;
    Part Common = {{}, IsEndless};
    for (Subject &S : Assumed)
      if (Error E =
              Add(Common, S, IsEndless ? Subject::Satisfied : Subject::Allowed))
        return E;
    for (Subject &S : Judged)
      if (Error E =
              Add(Parts.emplace_back(Common), S,
                  IsEndless ? Subject::Violated : Subject::FailedFinitely))
        return E;
    if (Wanted.Spins) {
      Spinning.G = Graph::universal();
      Spinning.G.dropMarks(false);
      Common.Watchers.push_back(&Spinning);
    }
    if (!Wanted.Rules)
      Parts.push_back(Common);
  }
  return Error::success();
}

/// The steps that show that the path has failed before them.
Label Builder::fails(const Part &Own, ArrayRef<uint32_t> At) {
  Label Reached = Arrives, Ended = D.subtract(Ends, Unread);
  if (Wanted.Rules) {
    const Watcher &W = *Own.Watchers.back();
    Label Escapes = D.negate(into(W, At.back(), W.Certain));
    Reached = W.Certain[At.back()] ? TrueLabel
              : W.Watched.empty()
                  ? FalseLabel
                  : D.subtract(D.negate(someStep(Escapes)), Unread);
  }
  for (auto [I, W] : llvm::enumerate(Own.Watchers)) {
    Ended = D.conjoin(Ended, canEnd(*W, At[I]));
    llvm::BitVector Any(W->G.numStates(), true);
    if (I < Assumed.size() && !W->Watched.empty())
      Reached =
          D.conjoin(Reached, D.disjoin(Unread, someStep(into(*W, At[I], Any))));
  }
  return D.subtract(D.disjoin(Reached, Ended), Erred);
}

/// A watcher has three marks: that it moves, that it accepts, and that it moves
/// or could end.
static unsigned firstMark(size_t Watcher) { return Endless + 1 + 3 * Watcher; }

void Builder::addState(ArrayRef<uint32_t> Key) {
  const Part &Own = Parts[Key[0]];
  struct Partial {
    Label On;
    MarkSet Marks;
    SmallVector<uint32_t> Key;
  };
  std::vector<Partial> All = {
      {D.subtract(Possible, D.disjoin({Stops, Erred, Unread})),
       markBit(Endless),
       {Key[0]}}};
  for (auto [I, W] : llvm::enumerate(Own.Watchers)) {
    StateId At = Key[1 + I];
    MarkSet Moves = markBit(firstMark(I)), Accepts = Moves << 1,
            Lasts = Moves << 2;
    Label Seen = changes(*W), Unseen = D.subtract(Internal, Seen);
    if (Internal == FalseLabel)
      Moves = Lasts = 0;
    Label MayEnd = Own.IsEndless ? canEnd(*W, At) : FalseLabel;
    SmallVector<Edge> Ways = {{D.conjoin(Unseen, MayEnd), At, Lasts},
                              {D.subtract(Unseen, MayEnd), At}};
    for (Edge E : W->G.edges(At))
      Ways.push_back(
          {D.disjoin(D.subtract(E.On, Internal),
                     D.conjoin(Seen, atOtherStep(E.On))),
           E.To, Moves | Lasts | (W->G.Accept.accepts(E.Marks) ? Accepts : 0)});
    for (const Partial &Before : std::exchange(All, {}))
      for (Edge E : Ways)
        if (Label On = D.conjoin(Before.On, E.On);
            On != FalseLabel && ++Tests < MaxTests) {
          All.push_back({On, Before.Marks | E.Marks, Before.Key});
          All.back().Key.push_back(E.To);
        }
  }
  SmallVector<Edge> Edges;
  for (const Partial &Way : All)
    Edges.push_back({someSignals(Way.On), Keys.insert(Way.Key),
                     Own.IsEndless ? Way.Marks : 0});
  if (!Own.IsEndless)
    Edges.push_back({fails(Own, Key.drop_front()), 0});
  mergeParallel(D, Edges);
  G.addState(false, Edges);
}

Error Builder::addProduct() {
  Keys.insert({UINT32_MAX});
  G.addState(false, Edge{TrueLabel, 0, markBit(Violations::Failed)});
  // An error in making a start state comes before any assumption.
  if (Wanted.AtStart) {
    G.Starts.push_back(Keys.insert({UINT32_MAX, 0}));
    G.addState(false, Edge{Erred, 0});
  }
  for (auto [Number, Own] : llvm::enumerate(Parts)) {
    std::vector<SmallVector<uint32_t>> Starts = {{uint32_t(Number)}};
    for (const Watcher *W : Own.Watchers)
      for (const SmallVector<uint32_t> &Key : std::exchange(Starts, {}))
        for (StateId Start : W->G.Starts)
          if (++Tests < MaxTests)
            Starts.emplace_back(Key).push_back(Start);
    for (ArrayRef<uint32_t> Key : Starts)
      G.Starts.push_back(Keys.insert(Key));
  }
  while (G.numStates() != Keys.size() && Tests < MaxTests &&
         Keys.size() <= MaxStates && Sys.Allowed.allows(Keys.size()))
    addState(SmallVector<uint32_t>(Keys[G.numStates()]));
  if (G.numStates() != Keys.size() || Tests >= MaxTests)
    return limitError("its automaton is too large");
  return Error::success();
}

Formula Builder::addAtom(StringRef Name, const Expr *Test) {
  if (Test->K == Expr::Constant)
    return Formula::of(Test->Imm);
  Result.Atoms.push_back({Name.str(), Test});
  return {Formula::Leaf, unsigned(Result.Atoms.size() - 1)};
}

/// Gives an atom to each piece but one, which is all the other values.
Error Builder::addAtoms(DimId Id, std::vector<Piece> &All) {
  Dimension Dim = D.describe(Id);
  if (Dim.Test || Flags.contains(Dim.Sig)) {
    if (mentions(Dim.Test,
                 [&](const Expr &E) { return E.Sig && !isGiven(E.Sig); }))
      return limitError("it compares a free signal with too many values");
    const Expr *Test =
        Dim.Test ? Sys.lower(Sys.byEvent(Dim.Test)) : Flags[Dim.Sig];
    if (Dim.Test && !Logic::isFalse(L.fault(Test)))
      return limitError("a label may be an error");
    All[1].Atom = addAtom(Dim.Test ? "test" : Dim.Sig->Name, Test);
    return Error::success();
  }

  const Expr *Place = nullptr, *IsThere = nullptr;
  if (Dim.Ev) {
    Place = L.argument(Dim.Ev, Dim.Param);
    IsThere = L.isEvent(Dim.Ev);
  } else if (Dim.Sig) {
    SmallVector<const Expr *> Args;
    for (auto [Param, V] : llvm::zip_equal(Dim.Sig->Params, Dim.Args))
      Args.push_back(L.constant(Param->Ty, V));
    Place = Sys.lower(L.observe(Dim.Sig, Args));
  }
  for (Value Field : Dim.Path)
    Place = L.field(Place, Field);

  size_t Rest = Dim.Ty && Dim.Ty->K == Type::Bool ? 0 : All.size() - 1;
  // Values beyond the declared ones are like those with no name, if those are
  // all alike; if not, they have no move.
  if (Dim.Ty && Dim.Ty->K == Type::Opaque &&
      size_t(All.back().Low) > L.Ctx.namedValues(*Dim.Ty).size())
    Rest = All.size();
  for (auto [I, Own] : llvm::enumerate(All)) {
    if (I == Rest)
      continue;
    Value Last = I + 1 == All.size() ? D.domain(Id).High : All[I + 1].Low - 1;
    SmallVector<const Expr *> Options;
    Texts Names;
    if (!Place) {
      for (const Event *Ev :
           Sys.M.Symbols.events().slice(Own.Low, Last - Own.Low + 1)) {
        Options.push_back(L.isEvent(Ev));
        Names.push_back(Ev->Name.str());
      }
    } else if (Dim.Ty->K == Type::Bool) {
      Options = {Place};
    } else if (Dim.Ty->isInteger() && Own.Low != Last) {
      // The pieces must cover what a theory's unbounded type adds.
      Options = {L.all(
          {I ? L.test(Expr::LessEqual, {L.integer(Own.Low), Place}) : nullptr,
           L.test(Expr::LessEqual, {Place, L.integer(Last)})})};
    } else if (double(Last) - double(Own.Low) > MaxDomain) {
      return limitError("a label has too many values to list");
    } else {
      for (Value Code = 0; Code <= Last - Own.Low; ++Code)
        if (std::optional<Value> V = D.decode(Id, Own.Low + Code))
          Options.push_back(L.equal(Place, L.constant(Dim.Ty, *V)));
    }
    if (Place)
      Names = {D.name(Id)};
    Own.Atom = addAtom(Names.size() > 2 ? Names[0] + "_etc"
                                        : llvm::join(Names, "_or_"),
                       L.all({IsThere, L.any(Options)}));
  }
  return Error::success();
}

Formula Builder::formula(Label On) {
  if (D.isLeaf(On) || ++Tests > MaxTests)
    return Formula::of(On == TrueLabel);
  const std::vector<Piece> &All = Pieces[D.dimension(On)];
  llvm::SmallSetVector<Label, 4> Children;
  for (Diagram::Arc A : D.arcs(On))
    Children.insert(A.Child);
  Formula Any = Formula::of(false);
  for (Label Child : Children) {
    Formula Inside = Formula::of(false), Outside = Inside;
    bool HasRest = false;
    for (const Piece &Own : All) {
      bool IsInside = D.child(On, Own.Low) == Child;
      Formula &Side = IsInside ? Inside : Outside;
      if (Own.Atom)
        Side = Side | *Own.Atom;
      else
        HasRest = IsInside;
    }
    Any = Any | ((HasRest ? !Outside : Inside) & formula(Child));
  }
  return Any;
}

Error Builder::addMoves(const llvm::BitVector &Live) {
  std::vector<StateId> Numbers(G.numStates());
  llvm::SetVector<Label> Nodes;
  for (StateId S : Live.set_bits()) {
    Numbers[S] = Result.Moves.size();
    Result.Moves.emplace_back();
    for (Edge E : G.edges(S))
      if (Live[E.To])
        Nodes.insert(E.On);
  }
  std::map<DimId, std::set<Value>> Cuts;
  for (size_t I = 0; I != Nodes.size(); ++I)
    if (Label On = Nodes[I]; !D.isLeaf(On))
      for (Diagram::Arc A : D.arcs(On)) {
        Cuts[D.dimension(On)].insert(A.Low);
        Nodes.insert(A.Child);
      }
  for (const auto &[Id, Lows] : Cuts) {
    for (Value Low : Lows)
      Pieces[Id].push_back({Low});
    if (Error E = addAtoms(Id, Pieces[Id]))
      return E;
  }
  for (StateId S : G.Starts)
    if (Live[S])
      Result.Starts.push_back(Numbers[S]);
  for (StateId S : Live.set_bits())
    for (Edge E : G.edges(S))
      if (Live[E.To])
        Result.Moves[Numbers[S]].push_back(
            {formula(E.On), Numbers[E.To], E.Marks});
  if (Tests > MaxTests)
    return limitError("its automaton is too large");
  return Error::success();
}

Error Builder::addFairness() {
  for (auto [I, F] : llvm::enumerate(Sys.Fair)) {
    Formula Ready = addAtom(cat("ready", I), F.Ready);
    Formula Taken = addAtom(cat("taken", I), F.Taken);
    unsigned Owed = Violations::Always;
    if (F.IsStrong)
      Result.LetterMarks[Owed = NumMarks++] = Ready;
    Result.LetterMarks[NumMarks] = F.IsStrong ? Taken : Taken | !Ready;
    Result.Conditions.push_back({Owed, NumMarks++});
  }
  if (NumMarks > MaxMarks)
    return limitError("it has too many fairness conditions");
  return Error::success();
}

Error Builder::run() {
  if (Error E = addParts())
    return E;
  if (firstMark(Assumed.size() + 1) > MaxMarks)
    return limitError("it has too many assumptions");
  Stops = flag("stops", L.isEvent(Sys.Stopped));
  Erred = flag("erred", Sys.isError());
  // No run goes on from a state in which a watched signal is an error.
  llvm::SetVector<const Signal *> Watched;
  for (const Part &Own : Parts)
    for (const Watcher *W : Own.Watchers)
      Watched.insert(W->Watched.begin(), W->Watched.end());
  SmallVector<const Expr *> Faults;
  for (const Signal *S : Watched)
    if (Sys.definition(*S))
      Faults.push_back(Sys.signalFault(*S));
  Unread = flag("unread", L.any(Faults));
  if (Sys.HasInternalSteps)
    Internal = flag("hidden", Sys.isInternal());
  Arrives = flag("broken", Wanted.Arrive);
  Ends = D.conjoin(Stops, Wanted.Rules ? TrueLabel : flag("dead", Wanted.End));
  if (!Sys.Restrictions.empty())
    Possible = FalseLabel;
  for (auto [Signals, Test] : Sys.Restrictions)
    Possible = D.disjoin(Possible, D.conjoin(Signals, flag("edge", Test)));
  if (Error E = addProduct())
    return E;

  Result.Conditions = {{Violations::Always, Endless}};
  bool HasEndless = Wanted.Rules ? !Wanted.IsFinite : Wanted.Spins;
  for (size_t I = 0; HasEndless && I <= Assumed.size(); ++I) {
    unsigned Moves = firstMark(I);
    NumMarks = firstMark(I + 1);
    Result.Conditions.push_back(
        {Sys.HasInternalSteps ? Moves : Violations::Always, Moves + 1});
    if (Sys.HasInternalSteps)
      Result.Conditions.push_back({Violations::Always, Moves + 2});
  }
  G.Accept = Result.acceptance();
  Expected<llvm::BitVector> Live = findLiveStates(G, false, Sys.Allowed.Limits);
  if (!Live)
    return Live.takeError();
  if (Error E = addMoves(*Live))
    return E;
  if (HasEndless)
    if (Error E = addFairness())
      return E;
  // A letter is a record, which needs a field.
  if (Result.Atoms.empty())
    addAtom("stops", L.isEvent(Sys.Stopped));
  return Error::success();
}

Acceptance Violations::acceptance() const {
  Acceptance All = Acceptance::all();
  for (auto [Owed, Paid] : Conditions)
    All = All & (Acceptance::inf(Paid) |
                 (Owed == Always ? Acceptance::none() : Acceptance::fin(Owed)));
  return All | Acceptance::inf(Failed);
}

Expected<Violations> Violations::of(Prover &P, const Offence &Wanted,
                                    ArrayRef<const Unit *> Excuses) {
  Builder Maker(P, Wanted, Excuses);
  if (Error E = Maker.run())
    return E;
  return std::move(Maker.Result);
}
