//===- FairCycle.cpp - Cycles that grant whatever they request ------------===//

#include "FairCycle.h"
#include "fvs/Analysis/Components.h"

using namespace fvs;

namespace {
/// Some of the states and edges of the whole graph, with the states in order.
struct Part {
  Graph G;
  std::vector<StateId> Original;
};

class CycleFinder {
public:
  CycleFinder(const DutyRoster &Roster, Budget &Limits)
      : Roster(Roster), Limits(Limits) {}
  Expected<std::vector<Edge>> run(const Graph &G);

private:
  Error decompose(const Graph &G, ArrayRef<StateId> Original);
  Duties ofState(StateId S) const {
    Duties Result = Roster.Always;
    Roster.AddOfState(S, Result);
    return Result;
  }
  void walk(const Part &In, std::vector<Edge> &Cycle, Duties &Met) const;

  const DutyRoster &Roster;
  Budget &Limits;
  std::vector<Part> Work;
  /// A component that grants all that it requests.
  std::optional<Part> Best;
};
} // namespace

Error CycleFinder::decompose(const Graph &G, ArrayRef<StateId> Original) {
  auto Name = [&](StateId S) { return Original.empty() ? S : Original[S]; };
  Components All(G);
  for (uint32_t C = 0; C != All.size(); ++C) {
    ArrayRef<StateId> Members = All.states(C);
    if (Members.size() == 1 && llvm::none_of(G.edges(Members[0]), [&](Edge E) {
          return E.To == Members[0];
        }))
      continue;
    if (Best && Name(*llvm::min_element(Members)) > Best->Original[0])
      continue;
    if (Error E = Limits.check(0, "the search for a cycle"))
      return E;
    Duties Met = Roster.Always;
    for (StateId S : Members) {
      Roster.AddOfState(Name(S), Met);
      for (Edge E : G.edges(S))
        if (All.of(E.To) == C)
          Met.add(Roster.OfLabel(E.On));
    }
    llvm::SmallBitVector Unmet = Met.unmet();
    if (Unmet.anyCommon(Roster.Always.Requested))
      continue;

    // No fair cycle here has an edge that requests what is never granted.
    std::vector<StateId> Sorted = Members.vec();
    llvm::sort(Sorted);
    Part Kept;
    for (StateId S : Sorted) {
      Kept.G.addState(false);
      Kept.Original.push_back(Name(S));
      if (Unmet.any() && ofState(Name(S)).Requested.anyCommon(Unmet))
        continue;
      for (Edge E : G.edges(S))
        if (All.of(E.To) == C &&
            !Roster.OfLabel(E.On).Requested.anyCommon(Unmet))
          Kept.G.addEdge(E.On,
                         llvm::lower_bound(Sorted, E.To) - Sorted.begin());
    }
    if (Unmet.none())
      Best = std::move(Kept);
    else if (Kept.G.numEdges())
      Work.push_back(std::move(Kept));
  }
  return Error::success();
}

/// Extends \p Cycle by a shortest path that grants something that is owed or,
/// if nothing is, that ends in state 0.
void CycleFinder::walk(const Part &In, std::vector<Edge> &Cycle,
                       Duties &Met) const {
  llvm::SmallBitVector Owed = Met.unmet();
  StateId From = Cycle.empty() ? 0 : Cycle.back().To;
  struct Visit {
    StateId State;
    uint32_t Parent;
    Edge By;
  };
  std::vector<Visit> Queue = {{From, 0, {}}};
  llvm::BitVector Seen(In.G.numStates());
  for (uint32_t Next = 0;; ++Next) {
    StateId S = Queue[Next].State;
    bool StateGrants = ofState(In.Original[S]).Granted.anyCommon(Owed);
    for (Edge E : In.G.edges(S)) {
      bool Arrives =
          Owed.none()
              ? E.To == 0
              : StateGrants || Roster.OfLabel(E.On).Granted.anyCommon(Owed);
      if (Arrives || !Seen[E.To])
        Queue.push_back({E.To, Next, E});
      Seen.set(E.To);
      if (!Arrives)
        continue;
      size_t Length = Cycle.size();
      for (uint32_t I = Queue.size() - 1; I; I = Queue[I].Parent) {
        Cycle.push_back(Queue[I].By);
        Met.add(Roster.OfLabel(Queue[I].By.On));
        Roster.AddOfState(In.Original[Queue[Queue[I].Parent].State], Met);
      }
      std::reverse(Cycle.begin() + Length, Cycle.end());
      return;
    }
  }
}

Expected<std::vector<Edge>> CycleFinder::run(const Graph &G) {
  if (Error E = decompose(G, {}))
    return E;
  while (!Work.empty()) {
    Part Next = std::move(Work.back());
    Work.pop_back();
    if (Error E = decompose(Next.G, Next.Original))
      return E;
  }
  std::vector<Edge> Cycle;
  if (!Best)
    return Cycle;
  Duties Met = ofState(Best->Original[0]);
  while (Cycle.empty() || Cycle.back().To != 0 || Met.unmet().any())
    walk(*Best, Cycle, Met);
  for (Edge &E : Cycle)
    E.To = Best->Original[E.To];
  return Cycle;
}

Expected<std::vector<Edge>>
fvs::findFairCycle(const Graph &G, const DutyRoster &Roster, Budget &Limits) {
  if (!G.numEdges())
    return std::vector<Edge>();
  return CycleFinder(Roster, Limits).run(G);
}
