//===- FollowLasso.cpp - The runs of a system that fit a lasso ------------===//
//
// The product of the runs with the positions in the cycle. A system accepts the
// lasso if some fair path goes round for ever, and a rule fails if it rejects
// such a path.
//
//===----------------------------------------------------------------------===//

#include "Follower.h"
#include "fvs/Analysis/Emptiness.h"

using namespace fvs;

/// A system that counts never comes back to a state.
static constexpr uint64_t MaxProductStates = 1 << 20;

class Follower::LassoProduct {
public:
  LassoProduct(Follower &F, ArrayRef<uint32_t> Cycle) : F(F), Cycle(Cycle) {}

  /// Whether some path is accepted.
  Expected<bool> search(SetId From);

private:
  enum : unsigned { Round, RuleIsDead, NumOwnMarks };

  Error chooseMarks();
  std::vector<Successor> moves(const State &S, const Step &Wanted);
  MarkSet ruleMarks(Run From, const Step &Taken);
  void expand(Run From, uint32_t Position);

  Follower &F;
  ArrayRef<uint32_t> Cycle;
  /// Null if the system has no fairness, and its actions are not needed.
  std::optional<System::Pieces> Fair;
  /// The first marks of the rule and the system. Each fairness condition then
  /// has one for being served, and one for being enabled.
  unsigned RuleMarks = NumOwnMarks, SystemMarks = 0, FairMarks = 0;
  InternTable Nodes{3};
  Graph G;
};

Error Follower::LassoProduct::chooseMarks() {
  const auto *Guarded = dyn_cast<GuardedAutomaton>(&F.Sys.unit());
  if (!Guarded || !Guarded->Fair.empty())
    if (Error E = F.Sys.split().moveInto(Fair))
      return E;
  if (Fair && Fair->IsStrong.empty() && Fair->Accept == Acceptance::all())
    Fair.reset();
  Acceptance OfRule = F.Rule ? F.Rule->Language.Accept : Acceptance::none();
  Acceptance OfSystem = Fair ? Fair->Accept : Acceptance::all();
  SystemMarks = RuleMarks + OfRule.numMarks();
  FairMarks = SystemMarks + OfSystem.numMarks();
  size_t NumFair = Fair ? Fair->IsStrong.size() : 0;
  if (FairMarks + 2 * NumFair > MaxMarks)
    return limitError("it has too many fairness conditions");
  if (F.Rule && !F.Rule->FollowsLanguage)
    return limitError("its automaton for infinite traces is not deterministic");

  G.Accept = Acceptance::inf(Round) & OfSystem.shifted(SystemMarks) &
             (Acceptance::inf(RuleIsDead) | ~OfRule.shifted(RuleMarks));
  for (unsigned I : llvm::seq<unsigned>(NumFair)) {
    // For a weak condition, not being enabled counts as being served.
    Acceptance Met = Acceptance::inf(FairMarks + 2 * I);
    if (Fair->IsStrong[I])
      Met = Met | Acceptance::fin(FairMarks + 2 * I + 1);
    G.Accept = G.Accept & Met;
  }
  return Error::success();
}

/// At least the internal moves from \p S, and those that are \p Wanted.
std::vector<Successor> Follower::LassoProduct::moves(const State &S,
                                                     const Step &Wanted) {
  std::vector<Successor> Result;
  if (!Fair) {
    Result = F.Sys.successors(S, StepFilter::internal());
    if (Wanted.Ev)
      llvm::append_range(Result,
                         F.Sys.successors(S, StepFilter::exactly(Wanted)));
    return Result;
  }
  WholeState View(F.Sys, S);
  for (unsigned Action : llvm::seq(Fair->NumActions))
    F.Sys.runAction(Action, View, [&](const Move &M, ArrayRef<Write> Writes) {
      if (M.Fault && !M.isInternal() &&
          (M.Taken.Ev != Wanted.Ev || M.Taken.Args != Wanted.Args))
        return;
      State &To = Result.emplace_back(Successor{M, S}).To;
      for (const Write &W : Writes)
        To[W.Slot] = F.P.M.Ctx.replace(*F.Sys.slots()[W.Slot]->Ty, To[W.Slot],
                                       W.Path, W.Val);
    });
  return Result;
}

MarkSet Follower::LassoProduct::ruleMarks(Run From, const Step &Taken) {
  if (!F.Rule)
    return 0;
  if (From.second == Machine::Dead)
    return markBit(RuleIsDead);
  Step Shown = F.withSignals(From.first, Taken);
  F.Machines.show(Shown, 0);
  std::optional<Edge> E = F.Machines.findEdge(*F.Rule, From.second);
  return E ? (E->Marks & F.Rule->Language.Accept.marks()) << RuleMarks : 0;
}

void Follower::LassoProduct::expand(Run From, uint32_t Position) {
  const Step &Wanted = F.Steps[Cycle[Position]];
  const Step &Last = F.Steps[Cycle[(Position ? Position : Cycle.size()) - 1]];
  uint32_t After = (Position + 1) % Cycle.size();
  std::vector<Successor> Moves = moves(F.state(From.first), Wanted);

  MarkSet Enabled = 0, OfState = 0;
  for (const Successor &M : Moves)
    for (unsigned I : M.Serves)
      Enabled |= markBit(I);
  for (unsigned I : llvm::seq<unsigned>(Fair ? Fair->IsStrong.size() : 0))
    if (Fair->IsStrong[I] == bool(Enabled & markBit(I)))
      OfState |= markBit(FairMarks + 2 * I + Fair->IsStrong[I]);

  G.addState(false);
  if (F.skips(Wanted))
    G.addEdge(InternalLabel, Nodes.insert({From.first, From.second, After}),
              OfState | markBit(Round));
  for (const Successor &M : Moves) {
    bool IsVisible = !M.isInternal(), IsShown = IsVisible;
    std::optional<Run> To =
        F.take(From, M, M.To, IsVisible ? Wanted : Last, &IsShown);
    if (!To)
      continue;
    MarkSet Marks = OfState | (IsVisible ? markBit(Round) : 0);
    if (Fair)
      Marks |= (M.Marks & Fair->Accept.marks()) << SystemMarks;
    for (unsigned I : M.Serves)
      Marks |= markBit(FairMarks + 2 * I);
    if (IsShown)
      Marks |=
          ruleMarks(From, IsVisible ? Wanted : Step{.Signals = Last.Signals});
    G.addEdge(
        IsShown ? TrueLabel : InternalLabel,
        Nodes.insert({To->first, To->second, IsVisible ? After : Position}),
        Marks);
  }
}

Expected<bool> Follower::LassoProduct::search(SetId From) {
  if (Error E = chooseMarks())
    return E;
  for (Run R : F.runs(From))
    G.Starts.push_back(Nodes.insert({R.first, R.second, 0}));
  uint64_t MostWeight = F.Weight + MaxGrowth;
  for (uint32_t Node = 0; Node != Nodes.size(); ++Node) {
    if (F.Stopped)
      return false;
    if (Node == MaxProductStates || F.Weight > MostWeight)
      return limitError("its state keeps changing as the loop repeats");
    if (Error E = F.Limits.check(Node, "the set of runs that fit the loop"))
      return E;
    expand({Nodes[Node][0], Nodes[Node][1]}, Nodes[Node][2]);
  }
  auto Accepted = findInfiniteRun(G, F.Limits);
  if (!Accepted)
    return Accepted.takeError();
  return Accepted->has_value();
}

void Follower::repeat(SetId At, ArrayRef<uint32_t> Cycle) {
  if (At == Done)
    return;
  Expected<bool> HasPath = LassoProduct(*this, Cycle).search(At);
  if (!HasPath)
    fail(HasPath.takeError());
  else if (!Stopped && *HasPath == (Rule != nullptr))
    Stopped = {LogFinding::Violated, Rule ? "as the loop repeats for ever"
                                          : "no fair run repeats the loop"};
  if (Stopped)
    report(*std::exchange(Stopped, std::nullopt));
}
