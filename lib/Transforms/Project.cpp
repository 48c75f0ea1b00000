//===- Project.cpp - Hiding signals and steps -----------------------------===//

#include "fvs/Transforms/Project.h"
#include "llvm/ADT/DenseSet.h"

using namespace fvs;

/// \p G with each visible edge replaced by what \p Add adds for it.
static Graph mapEdges(const Graph &G, function_ref<void(Graph &, Edge)> Add) {
  Graph Result;
  Result.Starts = G.Starts;
  Result.Accept = G.Accept;
  Result.reserve(G.numStates(), G.numEdges());
  for (StateId S : G.states()) {
    Result.addState(G.isFinal(S));
    for (Edge E : G.edges(S)) {
      if (E.On == InternalLabel)
        Result.addEdge(E);
      else
        Add(Result, E);
    }
  }
  return Result;
}

Graph fvs::quantify(Diagram &D, const Graph &G,
                    function_ref<bool(DimId)> Hidden) {
  Diagram::Memo Done;
  return mergeEdges(D, mapEdges(G, [&](Graph &Result, Edge E) {
                      Result.addEdge(D.exists(E.On, Hidden, Done), E.To,
                                     E.Marks);
                    }));
}

Expected<Graph> fvs::projectSignals(Letters &L, const Graph &G,
                                    function_ref<bool(const Signal &)> Hidden) {
  auto IsHidden = [&](DimId D) {
    return L.describe(D).Sig && Hidden(*L.describe(D).Sig);
  };
  std::vector<DimId> Dims = L.support(G.labels());
  for (DimId D : Dims) {
    const Signal *Read = nullptr;
    if (const Expr *Test = L.describe(D).Test)
      Test->walk([&](const Expr &E) {
        if (E.Sig && Hidden(*E.Sig))
          Read = E.Sig;
      });
    if (Read)
      return limitError("'" + Read->Name + "' cannot be hidden, since '" +
                        L.name(D) + "' has too many cases to list");
  }
  return llvm::any_of(Dims, IsHidden) ? quantify(L, G, IsHidden) : G;
}

Expected<Graph> fvs::projectGhosts(Letters &L, const Graph &G) {
  return projectSignals(L, G, [](const Signal &S) { return S.isGhost(); });
}

Graph fvs::hideSteps(Diagram &D, const Graph &G, Label Hidden) {
  return mapEdges(G, [&](Graph &Result, Edge E) {
    Result.addEdge(D.subtract(E.On, Hidden), E.To, E.Marks);
    if (D.intersects(E.On, Hidden))
      Result.addEdge(InternalLabel, E.To, E.Marks);
  });
}

Expected<Graph> fvs::removeInternalEdges(const Graph &G, Budget &Limits) {
  Graph Result;
  Result.Accept = G.Accept;
  Result.reserve(G.numStates(), G.numEdges());
  std::vector<StateId> Order, Numbers(G.numStates(), NoState);
  auto NumberOf = [&](StateId S) {
    if (Numbers[S] == NoState) {
      Numbers[S] = Order.size();
      Order.push_back(S);
    }
    return Numbers[S];
  };
  llvm::append_range(Result.Starts, llvm::map_range(G.Starts, NumberOf));

  // A step takes over the marks of the internal edges before it, so a state is
  // visited once for each set of marks that can lead to it.
  MarkSet Used = G.Accept.marks();
  std::vector<std::pair<StateId, MarkSet>> Work;
  llvm::DenseSet<std::pair<StateId, MarkSet>> Seen;
  SmallVector<Edge, 32> Edges;
  for (StateId Id = 0; Id != Order.size(); ++Id) {
    constexpr size_t Ahead = 8;
    if (Id + 2 * Ahead < Order.size()) {
      __builtin_prefetch(G.arcs(Order[Id + 2 * Ahead]).data());
      for (Graph::Arc A : G.arcs(Order[Id + Ahead]))
        __builtin_prefetch(A.On == InternalLabel
                               ? static_cast<const void *>(G.arcs(A.To).data())
                               : &Numbers[A.To]);
    }
    Work = {{Order[Id], 0}};
    Seen.clear();
    Edges.clear();
    bool IsFinal = false;
    for (size_t Next = 0; Next != Work.size(); ++Next) {
      if (Error E = Limits.check(Order.size(), "removing internal steps"))
        return E;
      auto [S, Marks] = Work[Next];
      IsFinal |= G.isFinal(S);
      for (Edge E : G.edges(S)) {
        MarkSet Gathered = (Marks | E.Marks) & Used;
        if (E.On != InternalLabel)
          Edges.push_back({E.On, NumberOf(E.To), Gathered});
        else if (std::pair(E.To, Gathered) != Work[0] &&
                 Seen.insert({E.To, Gathered}).second)
          Work.emplace_back(E.To, Gathered);
      }
    }
    std::sort(Edges.begin(), Edges.end());
    Edges.erase(llvm::unique(Edges), Edges.end());
    Result.addState(IsFinal, Edges);
  }
  return Result;
}

/// Whether two letters of \p Allowed differ in \p Dim, and otherwise only in
/// ghosts.
static bool leavesOpen(Letters &L, Label Allowed, DimId Dim,
                       Diagram::Memo &Visible) {
  auto IsGhost = [&](DimId D) { return L.describe(D).isGhost(); };
  // Between these cuts the letters do not depend on the value.
  auto [Low, High] = L.domain(Dim);
  SmallVector<Value> Cuts = {Low};
  llvm::DenseSet<Label> Seen;
  for (SmallVector<Label> Work = {Allowed}; !Work.empty();) {
    Label Node = Work.pop_back_val();
    if (L.dimension(Node) > Dim || !Seen.insert(Node).second)
      continue;
    for (Diagram::Arc A : L.arcs(Node)) {
      Work.push_back(A.Child);
      if (L.dimension(Node) == Dim)
        Cuts.push_back(A.Low);
    }
  }
  llvm::sort(Cuts);
  Cuts.erase(llvm::unique(Cuts), Cuts.end());

  Label Earlier = FalseLabel;
  for (auto [I, Cut] : llvm::enumerate(Cuts)) {
    Label Here =
        L.exists(L.conjoin(Allowed, L.equals(Dim, Cut)), IsGhost, Visible);
    Value Last = I + 1 == Cuts.size() ? High : Cuts[I + 1] - 1;
    if (L.intersects(Here, Last == Cut ? Earlier : TrueLabel))
      return true;
    Earlier = L.disjoin(Earlier, Here);
  }
  return false;
}

const Signal *fvs::findUndeterminedGhost(Letters &L, const Graph &G) {
  std::vector<DimId> Ghosts = L.support(G.labels());
  llvm::erase_if(Ghosts, [&](DimId D) { return !L.describe(D).isGhost(); });
  if (Ghosts.empty())
    return nullptr;
  llvm::DenseSet<Label> Checked;
  Diagram::Memo Visible;
  for (StateId S : G.states()) {
    SmallVector<Label> Labels;
    for (Edge E : G.edges(S))
      Labels.push_back(E.On);
    Label Allowed = L.disjoin(Labels);
    if (Checked.insert(Allowed).second)
      for (DimId D : Ghosts)
        if (leavesOpen(L, Allowed, D, Visible))
          return L.describe(D).Sig;
  }
  return nullptr;
}
