//===- Trim.cpp - Removing what no accepted trace uses --------------------===//

#include "fvs/Transforms/Trim.h"
#include "fvs/Analysis/Emptiness.h"
#include "fvs/Support/HugePages.h"

using namespace fvs;

/// From this many states on, trimming keeps their order, since copying them in
/// any other would miss the cache at each.
static constexpr StateId LeastKeptInOrder = 1 << 16;

/// Sorts many distinct states of \p G.
static void sortStates(const Graph &G, llvm::MutableArrayRef<StateId> States) {
  llvm::BitVector Members(G.numStates());
  for (StateId S : States)
    Members.set(S);
  llvm::copy(Members.set_bits(), States.begin());
}

/// The states of \p Kept that can be reached through it, breadth first.
static std::vector<StateId> reachable(const Graph &G, llvm::BitVector Kept) {
  std::vector<StateId> Order;
  auto Visit = [&](StateId S) {
    if (Kept.test(S)) {
      Kept.reset(S);
      Order.push_back(S);
    }
  };
  llvm::for_each(G.Starts, Visit);
  for (size_t Next = 0, LevelEnd = 0;
       Next != Order.size() && Order.size() != G.numStates();) {
    if (Next == LevelEnd) {
      LevelEnd = Order.size();
      if (LevelEnd - Next >= LeastKeptInOrder)
        sortStates(G, llvm::MutableArrayRef(Order).drop_front(Next));
    }
    if (Next + 16 < Order.size())
      __builtin_prefetch(G.arcs(Order[Next + 16]).data());
    for (Graph::Arc A : G.arcs(Order[Next++]))
      Visit(A.To);
  }
  return Order;
}

static Graph renumber(const Graph &G, ArrayRef<StateId> Order) {
  std::vector<StateId> Numbers = onHugePages(G.numStates(), NoState);
  for (auto [Number, S] : llvm::enumerate(Order))
    Numbers[S] = Number;
  Graph Result;
  Result.Accept = G.Accept;
  Result.reserve(Order.size(), G.numEdges());
  llvm::BitVector IsStart(Order.size());
  for (StateId S : G.Starts)
    if (Numbers[S] != NoState && !IsStart.test(Numbers[S]))
      IsStart.set(Result.Starts.emplace_back(Numbers[S]));
  constexpr size_t Ahead = 16;
  for (auto [Number, S] : llvm::enumerate(Order)) {
    if (Number + Ahead < Order.size())
      for (Graph::Arc A : G.arcs(Order[Number + Ahead]))
        __builtin_prefetch(&Numbers[A.To]);
    Result.addState(G.isFinal(S));
    for (Edge E : G.edges(S))
      if (Numbers[E.To] != NoState)
        Result.addEdge(E.On, Numbers[E.To], E.Marks);
  }
  return Result;
}

/// The states from which a trace is accepted. Sweeping backwards over the edges
/// finds them in most graphs, with no search for components.
static Expected<llvm::BitVector> liveStates(const Graph &G, Budget &Limits) {
  llvm::BitVector Live = G.finalStates();
  for (size_t Left = G.numStates() - Live.count(), Slow = 0;
       Left && Slow != 4;) {
    size_t Before = Left;
    for (StateId S : llvm::reverse(G.states()))
      if (!Live.test(S) && llvm::any_of(G.arcs(S), [&](Graph::Arc A) {
            return Live.test(A.To);
          })) {
        Live.set(S);
        --Left;
      }
    if (Left == Before && G.Accept.kind() == Acceptance::False)
      return Live;
    if (Left == Before)
      break;
    Slow += Left * 4 > Before * 3;
  }
  if (Live.all())
    return Live;
  return findLiveStates(G, true, Limits);
}

/// Whether each state is a start, or has an edge from a lower one. So it is in
/// a graph that was built by a search.
static bool isReachedInOrder(const Graph &G) {
  llvm::BitVector Reached(G.numStates());
  for (StateId S : G.Starts)
    Reached.set(S);
  for (StateId S : G.states()) {
    if (!Reached.test(S))
      return false;
    for (Graph::Arc A : G.arcs(S))
      Reached.set(A.To);
  }
  return true;
}

Expected<Graph> fvs::trim(Graph G, Budget &Limits) {
  Expected<llvm::BitVector> Live = liveStates(G, Limits);
  if (!Live)
    return Live.takeError();
  if (Live->all() && isReachedInOrder(G))
    return G;
  std::vector<StateId> Order = reachable(G, *Live);
  if (Order.size() == G.numStates())
    return G;
  if (Order.size() >= LeastKeptInOrder)
    sortStates(G, Order);
  return renumber(G, Order);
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
