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
  uint32_t StepCost = G.Arcs.size() + 1;
  std::vector<FlowArc> Arcs;
  std::vector<uint32_t *> CountOf;
  Arcs.reserve(G.Arcs.size() + Reset + 1);
  CountOf.reserve(Arcs.capacity());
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
  auto Flow = findCheapestFlow(std::move(Arcs), std::move(Surplus), Limits);
  if (!Flow)
    return Flow.takeError();
  for (auto [Count, Units] : llvm::zip_first(CountOf, *Flow))
    *Count += Units;
  return Tour;
}

/// An Euler circuit never gets stuck if each state keeps for last an exit that
/// leads towards the end (van Aardenne-Ehrenfest and de Bruijn, 1951).
static Suite walkCircuit(const TestGraph &G, const Counts &Tour,
                         uint64_t Length) {
  constexpr StepId Stop = UINT32_MAX;
  llvm::BitVector HasStops(G.numStates());
  size_t NumTests = 0;
  for (auto [S, Count] : llvm::enumerate(Tour.Stops)) {
    HasStops[S] = Count;
    NumTests += Count;
  }
  std::vector<EdgeId> Last = G.waysTo(HasStops);

  /// The way out of a state that is in use, and the next edge to look at.
  struct Exit {
    uint32_t Left;
    StepId On;
    StateId To;
    EdgeId Next;
  };
  auto ExitFrom = [&](StateId S, EdgeId E) -> Exit {
    while (E != G.Ends[S + 1] && (E == Last[S] || !Tour.Takes[E]))
      ++E;
    if (E != G.Ends[S + 1])
      return {Tour.Takes[E], G.Arcs[E].On, G.Arcs[E].To, E + 1};
    if (Last[S] == NoEdge)
      return {UINT32_MAX, Stop, 0, E};
    return {UINT32_MAX, G.Arcs[Last[S]].On, G.Arcs[Last[S]].To, E};
  };
  std::vector<Exit> Exits;
  Exits.reserve(G.numStates());
  for (StateId S = 0; S != G.numStates(); ++S)
    Exits.push_back(ExitFrom(S, G.Ends[S]));

  Suite Tests(NumTests);
  if (NumTests == 1)
    Tests[0].reserve(Length);
  for (std::vector<StepId> &Test : Tests) {
    for (StateId S = 0; Exits[S].On != Stop;) {
      Exit &Way = Exits[S];
      Test.push_back(Way.On);
      StateId From = std::exchange(S, Way.To);
      if (!--Way.Left)
        Way = ExitFrom(From, Way.Next);
    }
  }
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
  if (Error E = Limits.poll(G.numStates(), "the suite", 8 * Length))
    return E;
  return walkCircuit(G, Tour, Length);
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
    Tests.push_back(G.stepsOf(Path));
  }
  std::reverse(Tests.begin(), Tests.end());
  return Tests;
}
