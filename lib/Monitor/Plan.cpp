//===- Plan.cpp - From rules to the machines of a monitor -----------------===//

#include "fvs/Monitor/Plan.h"
#include "Slicer.h"
#include "fvs/Analysis/Properties.h"
#include "fvs/Engine/LabelLowering.h"
#include "fvs/IR/Automaton.h"
#include "fvs/Transforms/Determinize.h"
#include "fvs/Transforms/LowerRule.h"
#include "fvs/Transforms/Minimize.h"
#include "fvs/Transforms/Product.h"
#include "fvs/Transforms/Project.h"
#include "fvs/Transforms/Tableau.h"
#include "fvs/Transforms/Trim.h"
#include <set>

using namespace fvs;

/// The most instances of a rule that get an automaton each.
static constexpr uint64_t MaxExactInstances = 256;
/// The most values of its ghosts, and the most states, of such an automaton.
static constexpr uint64_t MaxExactGhostValues = 10'000;
static constexpr uint64_t MaxExactStates = 100'000;

static bool isInfinite(const Unit *U) {
  return U->Purpose == Role::InfiniteRule || U->Purpose == Role::Assumption;
}

/// A finite trace fails an infinite rule only by leaving its graph.
static Expected<Graph> trimFor(ArrayRef<const Unit *> Units, Graph G,
                               Budget &Limits) {
  if (!llvm::all_of(Units, isInfinite))
    return trim(std::move(G), Limits);
  Expected<Graph> Live = keepInfinite(std::move(G), Limits);
  if (Live)
    for (StateId S : Live->states())
      Live->setFinal(S, true);
  return Live;
}

Expected<Graph> fvs::lowerGroup(Module &M, ArrayRef<const Unit *> Rules,
                                Budget &Limits, const Signal **Undetermined) {
  Graph G;
  if (Error E = lowerTogether(M, Rules, Limits).moveInto(G))
    return E;
  if (Error E = trimFor(Rules, std::move(G), Limits).moveInto(G))
    return E;
  if (Undetermined)
    *Undetermined = findUndeterminedGhost(M.Labels, G);
  return projectGhosts(M.Labels, G);
}

const GhostPlan *Plan::findGhost(const Signal &S) const {
  auto Found =
      llvm::find_if(Ghosts, [&](const GhostPlan &G) { return G.Sig == &S; });
  return Found == Ghosts.end() ? nullptr : &*Found;
}

namespace {

class Planner {
public:
  Planner(Plan &P, Budget &Limits)
      : P(P), M(P.M), Labels(M.Labels), Limits(Limits) {}

  Error addGraph(Machine Mc, Graph G, Label Faulty = FalseLabel);
  Error addGroup(ArrayRef<const Unit *> Units);
  Error addRule(const Rule &R);

private:
  Label inColumn(Label L, unsigned Column) const {
    if (Labels.dimension(L) != Letters::EventDim)
      return L;
    return Labels.child(L, Column < P.otherColumn() ? Column : INT32_MAX);
  }
  Label renumber(Label L, ArrayRef<StateId> Numbers, Diagram::Memo &Done);
  Label targets(ArrayRef<Label> Tests, ArrayRef<StateId> To);
  Label lookAhead(StateId S, ArrayRef<Label> Tests);
  std::vector<unsigned> findSpans(ArrayRef<Label> Rows) const;
  Error tabulate(Machine &Mc, const Graph &G, Label Faulty);

  Error addGhost(const Signal &S);
  Error trackGhosts(Machine &Mc, const Rule &R);
  Error explainFaults(Machine &Mc, const Rule &R, ArrayRef<Binding> Bound);
  bool hasSmallGhosts(const Rule &R) const;
  Error addExact(const Rule &R, ArrayRef<Binding> Bound);
  Error addAliases(const Rule &R, Machine Mc);
  Error addSliced(const Rule &R, Machine Mc);

  Plan &P;
  Module &M;
  Letters &Labels;
  Budget &Limits;
};

} // namespace

Label Planner::renumber(Label L, ArrayRef<StateId> Numbers,
                        Diagram::Memo &Done) {
  if (Labels.isLeaf(L))
    return Labels.leaf(Numbers[Labels.leafNumber(L)]);
  if (auto It = Done.find(L); It != Done.end())
    return It->second;
  SmallVector<Diagram::Arc> Arcs(Labels.arcs(L));
  for (Diagram::Arc &A : Arcs)
    A.Child = renumber(A.Child, Numbers, Done);
  return Done[L] = Labels.node(Labels.dimension(L), Arcs);
}

/// The diagram that gives To[I] where Tests[I] holds, and elsewhere Dead.
Label Planner::targets(ArrayRef<Label> Tests, ArrayRef<StateId> To) {
  Partition Classes = *Partition::of(Labels, Tests);
  SmallVector<StateId> Numbers;
  for (uint32_t Class : llvm::seq(Classes.size())) {
    ArrayRef<uint32_t> Taken = Classes.labelsIn(Class);
    Numbers.push_back(Taken.empty() ? Machine::Dead : To[Taken[0]]);
  }
  Diagram::Memo Done;
  return renumber(Classes.classifier(), Numbers, Done);
}

/// Keeps \p S unless what is known before a step falsifies all of \p Tests.
Label Planner::lookAhead(StateId S, ArrayRef<Label> Tests) {
  auto DependsOnStep = [&](DimId D) {
    const Expr *Test = Labels.describe(D).Test;
    bool Depends = !Test;
    if (Test)
      Test->walk([&](const Expr &E) {
        Depends |= E.Ev || (E.Sig && E.Sig->K != Signal::DefinedGhost);
      });
    return Depends;
  };
  Diagram::Memo Done;
  return targets(Labels.exists(Labels.disjoin(Tests), DependsOnStep, Done), S);
}

/// Few columns each have a span of their own, which spares a search.
std::vector<unsigned> Planner::findSpans(ArrayRef<Label> Rows) const {
  constexpr unsigned FewColumns = 256;
  if (P.numColumns() <= FewColumns)
    return ArrayRef(llvm::to_vector(llvm::seq(P.numColumns()))).vec();
  std::set<unsigned> Firsts = {0, P.otherColumn(), P.lookColumn()};
  for (Label Row : Rows)
    if (Labels.dimension(Row) == Letters::EventDim)
      for (const Diagram::Arc &A : Labels.arcs(Row))
        Firsts.insert(std::min<Value>(A.Low, P.otherColumn()));
  return {Firsts.begin(), Firsts.end()};
}

Error Planner::tabulate(Machine &Mc, const Graph &G, Label Faulty) {
  Mc.Start = G.Starts.empty() ? Machine::Dead : G.Starts[0] + 1;
  Mc.Final.push_back(false);
  std::vector<Label> Rows, Looks;
  for (StateId S : G.states()) {
    if (Error E = Limits.check(S, "the monitor of '" + Mc.Units[0]->Name + "'"))
      return E;
    SmallVector<Label> Tests;
    SmallVector<StateId> To;
    for (Edge E : G.edges(S)) {
      Tests.push_back(E.On);
      To.push_back(E.To + 1);
    }
    Looks.push_back(Mc.LooksAhead ? lookAhead(S + 1, Tests)
                                  : Labels.leaf(S + 1));
    for (Label &Test : Tests)
      Test = Labels.subtract(Test, Faulty);
    Rows.push_back(targets(Tests, To));
    Mc.Final.push_back(G.isFinal(S));
  }

  Mc.Spans = findSpans(Rows);
  Mc.Next.assign(Mc.Spans.size(), Labels.leaf(Machine::Dead));
  Mc.ReadsOnlyEvents = Mc.Slices.empty();
  llvm::BitVector Moves(Mc.Spans.size());
  for (StateId S : G.states())
    for (auto [Span, First] : llvm::enumerate(Mc.Spans)) {
      Label Next =
          First == P.lookColumn() ? Looks[S] : inColumn(Rows[S], First);
      Mc.Next.push_back(Next);
      Mc.ReadsOnlyEvents &= Labels.isLeaf(Next);
      if (Next != Labels.leaf(S + 1))
        Moves.set(Span);
    }
  Mc.Affected.resize(P.numColumns());
  for (unsigned Span : Moves.set_bits())
    Mc.Affected.set(Mc.Spans[Span], Span + 1 == Mc.Spans.size()
                                        ? P.numColumns()
                                        : Mc.Spans[Span + 1]);
  Mc.ReadsOnlyEvents &= !Mc.Affected[P.lookColumn()];
  return Error::success();
}

Error Planner::addGraph(Machine Mc, Graph G, Label Faulty) {
  if (G.hasInternalEdges())
    if (Error E = removeInternalEdges(G, Limits).moveInto(G))
      return E;
  if (Error E = trimFor(Mc.Units, std::move(G), Limits).moveInto(G))
    return E;
  Mc.FollowsLanguage = !P.FiniteOnly && isDeterministic(Labels, G);
  Graph Prefixes;
  if (!Mc.FollowsLanguage)
    if (Error E = buildPrefixAutomaton(Labels, G, Limits).moveInto(Prefixes))
      return E;
  if (Error E = tabulate(Mc, Mc.FollowsLanguage ? G : Prefixes, Faulty))
    return E;
  Mc.Language = std::move(G);
  P.Machines.push_back(std::move(Mc));
  return Error::success();
}

Error Planner::addGhost(const Signal &S) {
  if (S.Params.size() > Instances::MaxVariables)
    return limitError("'" + S.Name + "' has too many parameters");
  GhostPlan Ghost{.Sig = &S, .Initial = S.Initial};
  if (!S.Initial)
    Ghost.Initial =
        ExprBuilder(M.Ctx).constant(S.Ty, M.Ctx.defaultValue(*S.Ty));
  Ghost.Initial->walk([&](const Expr &E) {
    Ghost.InitialVaries |= llvm::is_contained(S.Params, E.Var);
  });
  if (Ghost.InitialVaries)
    if (Error E = forEachBinding(M.Ctx, S.Params,
                                 [](auto) { return Error::success(); }))
      return E;

  Slicer Cut(P, S.Params, Ghost.Slices);
  Ghost.Affected.resize(P.numColumns());
  for (const GhostClause &Clause : S.Clauses) {
    const Expr *When = Cut.rewrite(expandDefinitions(M.Ctx, Clause.When));
    const Expr *Val = Cut.rewrite(expandDefinitions(M.Ctx, Clause.Val));
    Ghost.Clauses.push_back({When, Val});
    LabelLowering Lowering(M);
    Label Matches = Lowering.lower(*When);
    for (const auto &Fault : Lowering.Faults)
      Matches = Labels.disjoin(Matches, Fault.first);
    for (unsigned Column : llvm::seq(P.lookColumn())) {
      Label Moves = inColumn(Matches, Column);
      Ghost.Affected[Column] = Ghost.Affected[Column] || Moves != FalseLabel;
      Cut.addMove(Column, ~Instances::Mask(0), Moves, Moves, Val);
    }
  }
  P.Ghosts.push_back(std::move(Ghost));
  return Error::success();
}

Error Planner::trackGhosts(Machine &Mc, const Rule &R) {
  for (const Signal *S : R.signals()) {
    if (S->K != Signal::DefinedGhost)
      continue;
    if (!P.findGhost(*S))
      if (Error E = addGhost(*S))
        return E;
    unsigned Index = P.findGhost(*S) - P.Ghosts.data();
    if (!llvm::is_contained(Mc.Ghosts, Index))
      Mc.Ghosts.push_back(Index);
  }
  return Error::success();
}

/// An exact automaton has no edge where there is an error in the model. This
/// lets a monitor tell that from a violation.
Error Planner::explainFaults(Machine &Mc, const Rule &R,
                             ArrayRef<Binding> Bound) {
  if (P.FiniteOnly)
    return Error::success();
  for (const Clause &C : R.Clauses)
    C.forEachLabel([&](const Expr &Test) {
      Mc.Fallible.push_back(ExprBuilder(M.Ctx).substitute(&Test, Bound));
    });
  return trackGhosts(Mc, R);
}

Error Planner::addGroup(ArrayRef<const Unit *> Units) {
  Machine Mc{.Units = llvm::to_vector<1>(Units)};
  Graph G;
  const Signal *Undetermined = nullptr;
  if (Error E = lowerGroup(M, Units, Limits, &Undetermined).moveInto(G))
    return E;
  if (Undetermined)
    P.Undetermined.push_back(Undetermined);
  for (const Unit *U : Units)
    if (const auto *R = dyn_cast<Rule>(U))
      if (Error E = explainFaults(Mc, *R, {}))
        return E;
  if (!P.FiniteOnly)
    if (Error E = minimize(Labels, std::move(G), Limits).moveInto(G))
      return E;
  return addGraph(std::move(Mc), std::move(G));
}

static uint64_t countValues(Context &Ctx, const Type &T) {
  return Ctx.countValues(T).value_or(UINT64_MAX);
}

bool Planner::hasSmallGhosts(const Rule &R) const {
  uint64_t Values = 1;
  for (const Signal *S : R.signals()) {
    if (S->K != Signal::DefinedGhost)
      continue;
    Values = llvm::SaturatingMultiply(Values, countValues(M.Ctx, *S->Ty));
    for (const Variable *Param : S->Params)
      if (countValues(M.Ctx, *Param->Ty) > MaxExactInstances)
        return false;
  }
  return Values <= MaxExactGhostValues;
}

/// The machine, yet to be filled, in which \p Bound are constants.
static Machine instanceOf(Context &Ctx, const Rule &R,
                          ArrayRef<Binding> Bound) {
  Machine Mc{.Units = {&R}};
  ExprBuilder B(Ctx);
  for (const Variable *Param : R.Params)
    Mc.Params.emplace_back(Param, B.substitute(B.read(Param), Bound));
  return Mc;
}

Error Planner::addExact(const Rule &R, ArrayRef<Binding> Bound) {
  Budget Small = Limits;
  if (R.reads(Signal::DefinedGhost))
    Small.MaxStates = std::min(Small.MaxStates, MaxExactStates);
  Expected<LoweredRule> Lowered =
      lowerInstance(M, R, Bound, Goal::Satisfied, Small);
  if (!Lowered)
    return Lowered.takeError();
  if (Lowered->Fault && Lowered->Fault->K != Failure::ModelError)
    return limitError(Lowered->Fault->Message);
  Machine Mc = instanceOf(M.Ctx, R, Bound);
  if (Lowered->Fault)
    if (Error E = explainFaults(Mc, R, Bound))
      return E;
  return addGraph(std::move(Mc), std::move(Lowered->G));
}

/// \p E, expanded, with what \p Mc has for each parameter.
static const Expr *instantiate(Context &Ctx, const Machine &Mc, const Expr &E) {
  auto Replace = [&](const Expr &Part) -> const Expr * {
    for (auto [Param, Meaning] : Mc.Params)
      if (Part.K == Expr::Read && Part.Var == Param)
        return Meaning;
    return nullptr;
  };
  return expandDefinitions(Ctx, ExprBuilder(Ctx).rewrite(&E, Replace));
}

static SmallVector<const Variable *> slicedVariables(const Machine &Mc) {
  SmallVector<const Variable *> Vars;
  for (auto [Param, Meaning] : Mc.Params)
    if (Meaning->Var == Param)
      Vars.push_back(Param);
  return Vars;
}

/// Two variables that are compared are either one variable or never equal.
/// This adds a machine for each case, so that no label compares them.
Error Planner::addAliases(const Rule &R, Machine Mc) {
  SmallVector<const Variable *> Vars = slicedVariables(Mc);
  std::optional<std::pair<unsigned, unsigned>> Pair;
  auto Inspect = [&](const Expr &E) {
    if ((E.K != Expr::Equal && E.K != Expr::NotEqual) ||
        E.op(0).K != Expr::Read || E.op(1).K != Expr::Read)
      return;
    unsigned A = llvm::find(Vars, E.op(0).Var) - Vars.begin();
    unsigned B = llvm::find(Vars, E.op(1).Var) - Vars.begin();
    std::pair<unsigned, unsigned> Found = std::minmax(A, B);
    if (A != B && Found.second != Vars.size() &&
        isSubtype(*Vars[A]->Ty, *Vars[B]->Ty) &&
        isSubtype(*Vars[B]->Ty, *Vars[A]->Ty) &&
        countValues(M.Ctx, *Vars[A]->Ty) > MaxExactInstances &&
        !llvm::is_contained(Mc.Distinct, Found))
      Pair = Found;
  };
  for (const Clause &C : R.Clauses)
    C.forEachLabel(
        [&](const Expr &Test) { instantiate(M.Ctx, Mc, Test)->walk(Inspect); });
  if (!Pair)
    return addSliced(R, std::move(Mc));

  auto [Kept, Merged] = *Pair;
  Machine Same = Mc;
  for (auto &Param : Same.Params)
    if (Param.second->Var == Vars[Merged])
      Param.second = ExprBuilder(M.Ctx).read(Vars[Kept]);
  for (auto &Other : Same.Distinct) {
    for (unsigned *Index : {&Other.first, &Other.second})
      *Index = *Index == Merged ? Kept : *Index - (*Index > Merged);
    if (Other.first > Other.second)
      std::swap(Other.first, Other.second);
  }
  if (Error E = addAliases(R, std::move(Same)))
    return E;
  Mc.Distinct.push_back(*Pair);
  return addAliases(R, std::move(Mc));
}

Error Planner::addSliced(const Rule &R, Machine Mc) {
  SmallVector<const Variable *> Vars = slicedVariables(Mc);
  if (Vars.size() > Instances::MaxVariables)
    return limitError("'" + R.Name + "' has too many variables");
  if (Error E = trackGhosts(Mc, R))
    return E;
  Mc.NeedsClosingStep = !Mc.Ghosts.empty() && !isInfinite(&R);
  Mc.LooksAhead = !Mc.Ghosts.empty();

  std::vector<Slice> Slices;
  auto Distinct = Mc.Distinct;
  Slicer Cut(P, Vars, Slices, Distinct);
  LabelLowering Lowering(M);
  std::vector<const Expr *> Tests;
  auto Lower = [&](const Expr &Test) {
    Tests.push_back(Cut.rewrite(instantiate(M.Ctx, Mc, Test)));
    return Lowering.lower(*Tests.back());
  };
  std::vector<Graph> Clauses(R.Clauses.size());
  std::vector<const Graph *> Parts;
  for (auto [C, G] : llvm::zip_equal(R.Clauses, Clauses)) {
    if (Error E = buildTableau(Labels, C, Lower, Limits).moveInto(G))
      return E;
    Parts.push_back(&G);
  }
  Label Faulty = FalseLabel;
  for (const auto &[Where, Why] : Lowering.Faults) {
    if (Why.K != Failure::ModelError)
      return limitError(Why.Message);
    Faulty = Labels.disjoin(Faulty, Where);
    Mc.Fallible = Tests;
  }

  Graph Whole, Small;
  if (Error E = intersect(Labels, Parts, Limits).moveInto(Whole))
    return E;
  if (Error E = minimize(Labels, Whole, Limits).moveInto(Small))
    return E;
  Mc.Slices = Slices;
  if (Error E =
          addGraph(std::move(Mc),
                   isDeterministic(Labels, Small) ? Small : Whole, Faulty))
    return E;

  Machine &Added = P.Machines.back();
  for (StateId S : llvm::seq<StateId>(1, Added.numStates()))
    for (unsigned Column : Added.Affected.set_bits()) {
      Label Moves = TrueLabel;
      SmallVector<Label> Cases;
      for (auto [To, Where] : Labels.split(Added.next(S, Column))) {
        Cases.push_back(Where);
        Moves = To == S ? Labels.negate(Where) : Moves;
      }
      Cut.addMove(Column, Instances::bit(S), Moves, Cases);
    }
  Added.Slices = std::move(Slices);
  return Error::success();
}

Error Planner::addRule(const Rule &R) {
  SmallVector<const Variable *> Listed(R.Params.begin(), R.Params.end());
  auto Count = [&](const Variable *V) { return countValues(M.Ctx, *V->Ty); };
  auto Rank = [&](const Variable *V) {
    return std::pair(Count(V), llvm::find(R.Params, V));
  };
  llvm::sort(Listed, [&](auto A, auto B) { return Rank(A) < Rank(B); });
  uint64_t NumInstances = 1;
  llvm::erase_if(Listed, [&](const Variable *V) {
    NumInstances = llvm::SaturatingMultiply(NumInstances, Count(V));
    return NumInstances > MaxExactInstances && V->Ty->K != Type::Bool;
  });

  bool IsExact = Listed.size() == R.Params.size() && hasSmallGhosts(R);
  return forEachBinding(M.Ctx, Listed, [&](ArrayRef<Binding> Bound) -> Error {
    if (IsExact) {
      std::string Reason;
      Error E = takeLimit(addExact(R, Bound), Reason);
      if (E || Reason.empty())
        return E;
      if (!R.reads(Signal::DefinedGhost))
        return limitError(Reason);
      IsExact = false;
    }
    return addAliases(R, instanceOf(M.Ctx, R, Bound));
  });
}

Error Plan::add(const Unit &U, Graph G, Budget &Limits) {
  // A system's own signals follow from its steps.
  auto IsOwn = [](const Signal &S) { return S.K != Signal::Free; };
  if (U.isSystem())
    if (Error E = projectSignals(M.Labels, G, IsOwn).moveInto(G))
      return E;
  return Planner(*this, Limits).addGraph({.Units = {&U}}, std::move(G));
}

Error Plan::add(ArrayRef<const Unit *> Units, Budget &Limits) {
  auto IsFreeGhost = [](const Signal *S) { return S->K == Signal::FreeGhost; };
  if (Units.size() > 1 || llvm::any_of(signalsOf(M, *Units[0]), IsFreeGhost))
    return Planner(*this, Limits).addGroup(Units);
  if (const auto *Flat = dyn_cast<Automaton>(Units[0]))
    return add(*Flat, Flat->G, Limits);
  size_t Before = Machines.size();
  Error E = Planner(*this, Limits).addRule(*cast<Rule>(Units[0]));
  if (E)
    Machines.resize(Before);
  return E;
}
