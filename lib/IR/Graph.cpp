//===- Graph.cpp - The states and edges of a flat automaton ---------------===//

#include "fvs/IR/Graph.h"
#include "llvm/ADT/DenseSet.h"

using namespace fvs;

Graph Graph::universal() {
  Graph G;
  G.Starts = {G.addState(true)};
  G.addEdge(TrueLabel, 0);
  G.Accept = Acceptance::all();
  return G;
}

void Graph::dropMarks(bool AcceptAll) {
  Array<MarkSet> Freed = std::move(Marks);
  Marks.clear();
  Accept = AcceptAll ? Acceptance::all() : Acceptance::none();
}

bool Graph::hasInternalEdges() const {
  return llvm::any_of(Arcs, [](Arc A) { return A.On == InternalLabel; });
}

std::vector<Label> Graph::labels() const {
  std::vector<Label> Labels;
  // A table by label would cost a small graph as much as the whole diagram.
  if (Arcs.size() <= 256) {
    llvm::SmallDenseSet<Label, 32> Seen = {InternalLabel};
    for (Arc A : Arcs)
      if (Seen.insert(A.On).second)
        Labels.push_back(A.On);
    return Labels;
  }
  std::vector<uint8_t> Seen(InternalLabel + 1);
  Seen[InternalLabel] = true;
  for (Arc A : Arcs) {
    if (A.On >= Seen.size())
      Seen.resize(2 * size_t(A.On));
    if (!Seen[A.On]) {
      Seen[A.On] = true;
      Labels.push_back(A.On);
    }
  }
  return Labels;
}

void fvs::mergeParallel(Diagram &D, SmallVectorImpl<Edge> &Edges) {
  auto Key = [](const Edge &E) {
    return std::tuple(E.To, E.Marks, E.On == InternalLabel);
  };
  std::sort(Edges.begin(), Edges.end(),
            [&](const Edge &A, const Edge &B) { return Key(A) < Key(B); });
  SmallVector<Label, 32> Parallel;
  size_t Kept = 0;
  for (size_t I = 0; I != Edges.size();) {
    Edge Merged = Edges[I];
    Parallel.clear();
    for (; I != Edges.size() && Key(Edges[I]) == Key(Merged); ++I)
      Parallel.push_back(Edges[I].On);
    if (Parallel.size() > 1 && Merged.On != InternalLabel)
      Merged.On = D.disjoin(Parallel);
    Edges[Kept++] = Merged;
  }
  Edges.truncate(Kept);
}

Graph fvs::mergeEdges(Diagram &D, const Graph &G) {
  Graph Result;
  Result.Starts = G.Starts;
  Result.Accept = G.Accept;
  SmallVector<Edge, 32> Edges;
  for (StateId S : G.states()) {
    Edges.assign(G.edges(S).begin(), G.edges(S).end());
    mergeParallel(D, Edges);
    Result.addState(G.isFinal(S), Edges);
  }
  return Result;
}
