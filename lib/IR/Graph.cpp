//===- Graph.cpp - The states and edges of a flat automaton ---------------===//

#include "fvs/IR/Graph.h"

using namespace fvs;

void Graph::dropMarks(bool AcceptAll) {
  std::vector<MarkSet>().swap(Marks);
  Accept = AcceptAll ? Acceptance::all() : Acceptance::none();
}

bool Graph::hasInternalEdges() const {
  return llvm::any_of(Arcs, [](Arc A) { return A.On == InternalLabel; });
}

std::vector<Label> Graph::labels() const {
  std::vector<Label> Labels;
  std::vector<uint8_t> Seen(InternalLabel + 1);
  Seen[InternalLabel] = true;
  for (Arc A : Arcs) {
    if (A.On >= Seen.size())
      Seen.resize(2 * size_t(A.On));
    if (!std::exchange(Seen[A.On], true))
      Labels.push_back(A.On);
  }
  return Labels;
}

Graph fvs::mergeEdges(Diagram &D, const Graph &G) {
  Graph Result;
  Result.Starts = G.Starts;
  Result.Accept = G.Accept;
  auto Key = [](const Edge &E) {
    return std::tuple(E.To, E.Marks, E.On == InternalLabel);
  };
  SmallVector<Edge, 32> Edges;
  SmallVector<Label, 32> Parallel;
  for (StateId S : G.states()) {
    Result.addState(G.isFinal(S));
    Edges.assign(G.edges(S).begin(), G.edges(S).end());
    std::sort(Edges.begin(), Edges.end(),
              [&](const Edge &A, const Edge &B) { return Key(A) < Key(B); });
    for (size_t I = 0; I != Edges.size();) {
      Edge Merged = Edges[I];
      for (Parallel.clear(); I != Edges.size() && Key(Edges[I]) == Key(Merged);
           ++I)
        Parallel.push_back(Edges[I].On);
      if (Parallel.size() > 1 && Merged.On != InternalLabel)
        Merged.On = D.disjoin(Parallel);
      Result.addEdge(Merged);
    }
  }
  return Result;
}
