//===- Components.cpp - Cycles among points and among nonterminals --------===//

#include "fvs/Analysis/Components.h"
#include "Sema.h"
#include <numeric>

using namespace fvs;

std::vector<unsigned>
frontend::findComponents(unsigned Size,
                         ArrayRef<std::pair<unsigned, unsigned>> Edges) {
  Graph::Array<EdgeId> Ends(Size + 2);
  for (auto [From, To] : Edges)
    ++Ends[From + 2];
  std::partial_sum(Ends.begin(), Ends.end(), Ends.begin());
  Graph::Array<Graph::Arc> Arcs(Edges.size());
  for (auto [From, To] : Edges)
    Arcs[Ends[From + 1]++] = {TrueLabel, To};
  Ends.pop_back();
  Components All(
      Graph(std::move(Ends), std::move(Arcs), {}, llvm::BitVector(Size)));
  std::vector<unsigned> Result(Size);
  for (auto [Vertex, Component] : llvm::enumerate(Result))
    Component = All.of(Vertex);
  return Result;
}
