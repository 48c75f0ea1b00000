//===- Suite.cpp - Tests that cover a graph -------------------------------===//
//
// Edmonds and Johnson, "Matching, Euler tours and the Chinese postman" (1973):
// a minimum-cost flow says how often to repeat each edge so that every state is
// left as often as it is entered, and an Euler circuit is then the tour. One
// more vertex stands for the reset.
//
//===----------------------------------------------------------------------===//

#include "fvs/Testing/Suite.h"
#include "Flow.h"

using namespace fvs;
using namespace fvs::testing;

namespace {
/// How often the tour takes each edge, and ends a test in each state.
struct Counts {
  std::vector<uint32_t> Takes, Stops;
};
} // namespace

static Expected<Counts> balance(const TestGraph &G, Budget &Limits) {
  StateId Reset = G.numStates();
  Counts Tour{std::vector<uint32_t>(G.Arcs.size()),
              std::vector<uint32_t>(Reset)};
  // There is at least one test, so one reset is part of what must be balanced.
  std::vector<int64_t> Surplus(Reset + 1);
  ++Surplus[0];
  --Surplus[Reset];
  // One step costs more than all the resets together.
  int64_t StepCost = G.Arcs.size() + 1;
  std::vector<FlowArc> Arcs;
  std::vector<uint32_t *> CountOf;
  std::vector<StateId> LastSource(Reset, NoState);
  for (StateId S = 0; S != G.numStates(); ++S) {
    for (EdgeId E : G.edges(S)) {
      StateId To = G.Arcs[E].To;
      if (!G.isCoverable(E))
        continue;
      Tour.Takes[E] = 1;
      ++Surplus[To];
      --Surplus[S];
      // Repeating a loop, or more than one of parallel edges, never helps.
      if (To != S && std::exchange(LastSource[To], S) != S) {
        Arcs.push_back({S, To, StepCost});
        CountOf.push_back(&Tour.Takes[E]);
      }
    }
    if (G.Final[S]) {
      Arcs.push_back({S, Reset, 0});
      CountOf.push_back(&Tour.Stops[S]);
    }
  }
  Arcs.push_back({Reset, 0, 1});
  auto Flow = findCheapestFlow(Arcs, std::move(Surplus), Limits);
  if (!Flow)
    return Flow.takeError();
  for (auto [Count, Units] : llvm::zip_first(CountOf, *Flow))
    *Count += Units;
  return Tour;
}

/// Hierholzer's algorithm. NoEdge stands for the end of a test and the reset.
static Suite walkCircuit(const TestGraph &G, Counts Left) {
  std::vector<EdgeId> Next(G.Ends.begin(), G.Ends.end() - 1);
  std::vector<std::pair<StateId, EdgeId>> Stack;
  // The circuit comes out backwards, so it starts with one of the resets.
  std::vector<EdgeId> Circuit;
  for (StateId S = 0;;) {
    while (Next[S] != G.Ends[S + 1] && !Left.Takes[Next[S]])
      ++Next[S];
    if (Next[S] != G.Ends[S + 1]) {
      --Left.Takes[Next[S]];
      Stack.emplace_back(S, Next[S]);
      S = G.Arcs[Next[S]].To;
    } else if (Left.Stops[S]) {
      --Left.Stops[S];
      Stack.emplace_back(std::exchange(S, 0), NoEdge);
    } else if (!Stack.empty()) {
      S = Stack.back().first;
      Circuit.push_back(Stack.back().second);
      Stack.pop_back();
    } else {
      break;
    }
  }
  std::rotate(Circuit.begin(), llvm::find(Circuit, NoEdge), Circuit.end());
  Suite Tests(1);
  for (EdgeId E : llvm::reverse(Circuit)) {
    if (E == NoEdge)
      Tests.emplace_back();
    else
      Tests.back().push_back(E);
  }
  Tests.pop_back();
  return Tests;
}

Expected<Suite> testing::planLongSuite(const TestGraph &G, Budget &Limits) {
  if (llvm::none_of(G.edges(0), [&](EdgeId E) { return G.isCoverable(E); }))
    return Suite();
  Counts Tour;
  if (Error E = balance(G, Limits).moveInto(Tour))
    return E;
  uint64_t Length = 0;
  for (uint32_t Count : Tour.Takes)
    Length += Count;
  if (Error E = Limits.poll(G.numStates(), "the suite", 24 * Length))
    return E;
  return walkCircuit(G, std::move(Tour));
}

Expected<Suite> testing::planShortSuite(const TestGraph &G, Budget &Limits) {
  Suite Tests;
  llvm::BitVector Covered(G.Arcs.size());
  // The deepest edges go first, since their tests cover others on the way.
  for (EdgeId E = G.Arcs.size(); E--;) {
    if (Covered[E] || !G.isCoverable(E))
      continue;
    if (Error Limit = Limits.check(G.numStates(), "the suite"))
      return Limit;
    std::vector<EdgeId> Path = G.pathTo(G.Arcs[E].From);
    for (EdgeId On = E; On != NoEdge; On = G.ToFinal[G.Arcs[On].To])
      Path.push_back(On);
    for (EdgeId On : Path)
      Covered.set(On);
    Tests.push_back(std::move(Path));
  }
  std::reverse(Tests.begin(), Tests.end());
  return Tests;
}
