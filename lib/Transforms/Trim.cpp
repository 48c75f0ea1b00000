//===- Trim.cpp - Removing what no accepted trace uses --------------------===//

#include "fvs/Transforms/Trim.h"
#include "fvs/Analysis/Emptiness.h"

using namespace fvs;

/// The states of \p Kept that can be reached through it, breadth first.
/// \p Numbers gets each one's position.
static std::vector<StateId> reachable(const Graph &G,
                                      const llvm::BitVector &Kept,
                                      std::vector<StateId> &Numbers) {
  std::vector<StateId> Order;
  Numbers.assign(G.numStates(), NoState);
  auto Visit = [&](StateId S) {
    if (Numbers[S] == NoState && Kept.test(S)) {
      Numbers[S] = Order.size();
      Order.push_back(S);
    }
  };
  llvm::for_each(G.Starts, Visit);
  for (size_t Next = 0; Next != Order.size() && Order.size() != G.numStates();)
    for (Edge E : G.edges(Order[Next++]))
      Visit(E.To);
  return Order;
}

static Graph renumber(const Graph &G, ArrayRef<StateId> Order,
                      ArrayRef<StateId> Numbers) {
  Graph Result;
  Result.Accept = G.Accept;
  for (StateId S : G.Starts)
    if (Numbers[S] == Result.Starts.size())
      Result.Starts.push_back(Numbers[S]);
  for (StateId S : Order) {
    Result.addState(G.isFinal(S));
    for (Edge E : G.edges(S))
      if (Numbers[E.To] != NoState)
        Result.addEdge(E.On, Numbers[E.To], E.Marks);
  }
  return Result;
}

Graph fvs::restrictTo(const Graph &G, const llvm::BitVector &Kept) {
  std::vector<StateId> Numbers, Order = reachable(G, Kept, Numbers);
  return renumber(G, Order, Numbers);
}

Expected<Graph> fvs::trim(Graph G, Budget &Limits) {
  Expected<llvm::BitVector> Live =
      G.finalStates().all() ? G.finalStates() : findLiveStates(G, true, Limits);
  if (!Live)
    return Live.takeError();
  std::vector<StateId> Numbers, Order = reachable(G, *Live, Numbers);
  if (Order.size() == G.numStates())
    return G;
  return renumber(G, Order, Numbers);
}

Expected<Graph> fvs::keepFinite(Graph G, Budget &Limits) {
  G.dropMarks(false);
  return trim(std::move(G), Limits);
}

Expected<Graph> fvs::keepInfinite(Graph G, Budget &Limits) {
  for (StateId S : G.states())
    G.setFinal(S, false);
  return trim(std::move(G), Limits);
}
