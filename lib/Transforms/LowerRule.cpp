//===- LowerRule.cpp - From whole rules to graphs -------------------------===//

#include "fvs/Transforms/LowerRule.h"
#include "DefinedGhosts.h"
#include "fvs/Engine/LabelLowering.h"
#include "fvs/IR/Automaton.h"
#include "fvs/Transforms/Complement.h"
#include "fvs/Transforms/Degeneralize.h"
#include "fvs/Transforms/Minimize.h"
#include "fvs/Transforms/Product.h"
#include "fvs/Transforms/Project.h"
#include "fvs/Transforms/Tableau.h"
#include "fvs/Transforms/Trim.h"
#include "llvm/ADT/IntEqClasses.h"

using namespace fvs;

static Expected<Graph> intersectAll(Diagram &D, std::vector<Graph> Graphs,
                                    Budget &Limits) {
  if (Graphs.size() == 1)
    return std::move(Graphs[0]);
  return intersect(
      D, llvm::to_vector_of<const Graph *>(llvm::make_pointer_range(Graphs)),
      Limits);
}

/// Adds clauses that together say what \p C does. The points of a lone
/// consequent can be placed apart where no link joins them, and n such parts
/// then need 2^n states, where one tableau with its breakpoints has 3^n.
static void splitClause(const Clause &C, std::vector<Clause> &Parts) {
  if (C.Consequents.size() != 1 || C.Consequents[0].Points.size() < 2)
    return Parts.push_back(C);
  const Scenario &Whole = C.Consequents[0];
  llvm::BitVector IsOwn(C.Points.size());
  for (PointId P : Whole.Points)
    IsOwn.set(P);
  llvm::IntEqClasses Joined(C.Points.size());
  for (const Link &L : Whole.Links)
    if (IsOwn[L.From] && IsOwn[L.To])
      Joined.join(L.From, L.To);

  // What concerns the antecedent alone goes with the first point.
  std::map<PointId, Scenario> Pieces;
  auto PieceOf = [&](PointId P) -> Scenario & {
    return Pieces[Joined.findLeader(IsOwn[P] ? P : Whole.Points[0])];
  };
  for (PointId P : Whole.Points)
    PieceOf(P).Points.push_back(P);
  for (auto Labelled : Whole.Labels)
    PieceOf(Labelled.first).Labels.push_back(Labelled);
  for (const Link &L : Whole.Links)
    PieceOf(IsOwn[L.From] ? L.From : L.To).Links.push_back(L);
  for (auto &[Leader, Piece] : Pieces)
    Parts.push_back({C.Points, C.Antecedent, {std::move(Piece)}});
}

namespace {

class InstanceLowering {
public:
  InstanceLowering(Module &M, const Rule &R, ArrayRef<Binding> Bindings,
                   Budget &Limits)
      : M(M), R(R), Bindings(Bindings), Limits(Limits), Lowering(M, Bindings),
        HasGhosts(R.reads(Signal::DefinedGhost)),
        IsInfinite(R.Purpose != Role::Rule),
        Closes(HasGhosts && !IsInfinite && !R.reads(Signal::Derived)) {}

  Expected<Graph> satisfied();
  Expected<Graph> violated();
  Expected<Graph> triggered();
  Expected<Graph> faulty();

  std::optional<Failure> Fault;

private:
  Expected<Graph> allClauses();
  Expected<Graph> anyNegated(ArrayRef<Clause> Clauses);
  Expected<Graph> withGhosts(Expected<Graph> G, bool KeepFaults = false);

  Module &M;
  const Rule &R;
  ArrayRef<Binding> Bindings;
  Budget &Limits;
  LabelLowering Lowering;
  bool HasGhosts, IsInfinite, Closes, IsMinimized = false;
};

} // namespace

Expected<Graph> InstanceLowering::allClauses() {
  auto Lower = [&](const Expr &E) { return Lowering.lower(E); };
  std::vector<Clause> Parts;
  for (const Clause &C : R.Clauses)
    splitClause(C, Parts);
  IsMinimized = Parts.size() == 1;
  std::vector<Graph> Graphs(Parts.size());
  for (auto [C, G] : llvm::zip_equal(Parts, Graphs)) {
    if (Error E = buildTableau(M.Labels, C, Lower, Limits).moveInto(G))
      return E;
    if (Error E = minimize(M.Labels, std::move(G), Limits).moveInto(G))
      return E;
  }
  return intersectAll(M.Labels, std::move(Graphs), Limits);
}

Expected<Graph> InstanceLowering::anyNegated(ArrayRef<Clause> Clauses) {
  auto Lower = [&](const Expr &E) { return Lowering.lower(E); };
  Graph Any;
  for (const Clause &C : Clauses) {
    Expected<Graph> G = buildNegatedTableau(M.Labels, C, Lower, Limits);
    if (G && Any.numStates())
      G = unite(std::move(Any), std::move(*G), Limits);
    if (!G)
      return G;
    Any = std::move(*G);
  }
  return Any;
}

Expected<Graph> InstanceLowering::withGhosts(Expected<Graph> G,
                                             bool KeepFaults) {
  if (!G || (!HasGhosts && Lowering.Faults.empty() && !KeepFaults))
    return G;
  Expected<LoweredRule> Expanded =
      expandGhosts(M, R, Bindings, *G, KeepFaults, Limits);
  if (!Expanded)
    return Expanded.takeError();
  if (!Fault)
    Fault = Expanded->Fault;
  return std::move(Expanded->G);
}

Expected<Graph> InstanceLowering::satisfied() {
  Expected<Graph> G = withGhosts(allClauses());
  if (!G || (IsMinimized && !HasGhosts && !Fault && !IsInfinite))
    return G;
  if (Closes)
    *G = addClosingStep(M, *G);
  if (IsInfinite) {
    if (Error E = keepInfinite(std::move(*G), Limits).moveInto(*G))
      return E;
    for (StateId S : G->states())
      G->setFinal(S, true);
  }
  return minimize(M.Labels, std::move(*G), Limits);
}

static Expected<Graph> tidy(Expected<Graph> G, Budget &Limits) {
  if (G)
    G = trim(std::move(*G), Limits);
  if (G)
    simplifyMarks(*G);
  return G;
}

Expected<Graph> InstanceLowering::violated() {
  Expected<Graph> G = withGhosts(anyNegated(R.Clauses));
  if (!G || (!Closes && !IsInfinite))
    return tidy(std::move(G), Limits);

  // Whether a finite trace fails now depends on every way to go on, which one
  // situation cannot tell.
  Graph Finite, Faultless;
  if (Error E = satisfied().moveInto(Finite))
    return E;
  Finite.dropMarks(false);
  if (Error E = complement(M.Labels, Finite, Limits).moveInto(Finite))
    return E;
  Finite.dropMarks(false);
  if (Error E = withGhosts(Graph::universal()).moveInto(Faultless))
    return E;
  if (Fault)
    if (Error E = product(M.Labels, Finite, Faultless, Limits).moveInto(Finite))
      return E;
  if (Error E = keepInfinite(std::move(*G), Limits).moveInto(*G))
    return E;
  return tidy(unite(std::move(*G), std::move(Finite), Limits), Limits);
}

Expected<Graph> InstanceLowering::triggered() {
  // An antecedent matches where the clause would fail without consequents. A
  // `never` clause counts only if there is no other kind.
  std::vector<Clause> Bare;
  llvm::copy_if(R.Clauses, std::back_inserter(Bare),
                [](const Clause &C) { return !C.Consequents.empty(); });
  if (Bare.empty())
    Bare = R.Clauses;
  for (Clause &C : Bare)
    C.Consequents.clear();
  Expected<Graph> G = withGhosts(anyNegated(Bare));
  if (G && Closes)
    *G = addClosingStep(M, *G);
  return tidy(std::move(G), Limits);
}

Expected<Graph> InstanceLowering::faulty() {
  return withGhosts(allClauses(), true);
}

Expected<LoweredRule> fvs::lowerInstance(Module &M, const Rule &R,
                                         ArrayRef<Binding> Bindings,
                                         Goal Wanted, Budget &Limits) {
  InstanceLowering Instance(M, R, Bindings, Limits);
  Expected<Graph> G = Wanted == Goal::Satisfied   ? Instance.satisfied()
                      : Wanted == Goal::Violated  ? Instance.violated()
                      : Wanted == Goal::Triggered ? Instance.triggered()
                                                  : Instance.faulty();
  if (!G)
    return G.takeError();
  return LoweredRule{std::move(*G), std::move(Instance.Fault)};
}

Expected<LoweredRule> fvs::lowerRule(Module &M, const Unit &U, Budget &Limits) {
  LoweredRule Result;
  if (const auto *Flat = dyn_cast<Automaton>(&U)) {
    if (!Flat->G.hasInternalEdges())
      Result.G = Flat->G;
    else if (Error E = removeInternalEdges(Flat->G, Limits).moveInto(Result.G))
      return E;
    return Result;
  }

  const auto &R = cast<Rule>(U);
  std::vector<Graph> Instances;
  auto AddInstance = [&](ArrayRef<Binding> Bindings) -> Error {
    Expected<LoweredRule> One =
        lowerInstance(M, R, Bindings, Goal::Satisfied, Limits);
    if (!One)
      return One.takeError();
    if (!Result.Fault)
      Result.Fault = std::move(One->Fault);
    Instances.push_back(std::move(One->G));
    return Error::success();
  };
  if (Error E = forEachBinding(M.Ctx, R.Params, AddInstance))
    return E;
  if (Error E = intersectAll(M.Labels, std::move(Instances), Limits)
                    .moveInto(Result.G))
    return E;
  return Result;
}

Expected<Graph> fvs::lowerTogether(Module &M, ArrayRef<const Unit *> Rules,
                                   Budget &Limits) {
  std::vector<Graph> Graphs;
  for (const Unit *U : Rules) {
    Expected<LoweredRule> One = lowerRule(M, *U, Limits);
    if (!One)
      return One.takeError();
    Graphs.push_back(std::move(One->G));
  }
  return intersectAll(M.Labels, std::move(Graphs), Limits);
}
