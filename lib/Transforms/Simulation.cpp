//===- Simulation.cpp - Reduction by direct simulation --------------------===//

#include "fvs/Transforms/Quotient.h"
#include <numeric>

using namespace fvs;

/// The refinement compares every edge with every other, several times over.
static constexpr uint64_t MaxEdges = 1 << 13;

namespace {

class Simulation {
public:
  Simulation(Diagram &D, const Graph &G);

  bool simulates(StateId Better, StateId Worse) const {
    return Above[Worse].test(Better);
  }
  /// Whether \p Better is as good to take as \p Worse, on a letter of both.
  bool simulates(const Edge &Better, const Edge &Worse) const {
    return !(Worse.Marks & ~Better.Marks & Wanted) &&
           !(Better.Marks & ~Worse.Marks & Avoided) &&
           simulates(Better.To, Worse.To);
  }

private:
  bool matchesEdges(StateId Better, StateId Worse);

  Diagram &D;
  const Graph &G;
  MarkSet Wanted, Avoided;
  std::vector<llvm::BitVector> Above;
};

} // namespace

bool Simulation::matchesEdges(StateId Better, StateId Worse) {
  return llvm::all_of(G.edges(Worse), [&](Edge E) {
    Label Unmatched = E.On;
    for (Edge Answer : G.edges(Better))
      if (simulates(Answer, E))
        Unmatched = D.subtract(Unmatched, Answer.On);
    return Unmatched == FalseLabel;
  });
}

Simulation::Simulation(Diagram &D, const Graph &G)
    : D(D), G(G), Wanted((~G.Accept).finMarks()), Avoided(G.Accept.finMarks()) {
  for (StateId S : G.states())
    Above.push_back(G.isFinal(S) ? G.finalStates()
                                 : llvm::BitVector(G.numStates(), true));
  // States are numbered breadth first, so going backwards needs fewer rounds.
  llvm::BitVector Changed(G.numStates(), true);
  for (bool IsFirst = true; Changed.any(); IsFirst = false) {
    llvm::BitVector Before =
        std::exchange(Changed, llvm::BitVector(G.numStates()));
    for (StateId Worse : llvm::reverse(G.states())) {
      if (!IsFirst && llvm::none_of(G.edges(Worse), [&](Edge E) {
            return Before.test(E.To) || Changed.test(E.To);
          }))
        continue;
      for (StateId Better : Above[Worse].set_bits())
        if (!matchesEdges(Better, Worse)) {
          Above[Worse].reset(Better);
          Changed.set(Worse);
        }
    }
  }
}

Graph fvs::reduceBySimulation(Diagram &D, const Graph &G) {
  if (G.numEdges() > MaxEdges || G.numStates() > MaxEdges)
    return G;
  Simulation Relation(D, G);
  std::vector<StateId> Representative(G.numStates());
  for (StateId S : G.states())
    Representative[S] = *llvm::find_if(G.states(), [&](StateId Other) {
      return Relation.simulates(S, Other) && Relation.simulates(Other, S);
    });

  Graph Pruned;
  Pruned.Accept = G.Accept;
  for (StateId S : G.Starts)
    if (llvm::none_of(G.Starts, [&](StateId Other) {
          return Relation.simulates(Other, S) && !Relation.simulates(S, Other);
        }))
      Pruned.Starts.push_back(S);
  for (StateId S : G.states()) {
    Pruned.addState(G.isFinal(S));
    for (Edge E : G.edges(S)) {
      for (Edge Other : G.edges(S))
        if (Relation.simulates(Other, E) && !Relation.simulates(E, Other))
          E.On = D.subtract(E.On, Other.On);
      Pruned.addEdge(E);
    }
  }
  return collapse(D, Pruned, Representative);
}
