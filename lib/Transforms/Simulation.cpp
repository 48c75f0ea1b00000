//===- Simulation.cpp - Reduction by direct simulation --------------------===//
//
// Mayr and Clemente, "Advanced Automata Minimization" (POPL 2013), show that
// both merging and pruning keep the language, forwards and backwards.
//
//===----------------------------------------------------------------------===//

#include "fvs/Analysis/Simulation.h"
#include "fvs/Transforms/Quotient.h"

using namespace fvs;

/// Leaves only the first of the states that simulate each other with edges, and
/// only the letters of an edge for which no sibling is better.
static Graph prune(Diagram &D, const Graph &G, const Simulation &Relation,
                   std::vector<StateId> &Representative) {
  for (StateId S : G.states())
    Representative.push_back(
        *llvm::find_if(Relation.above(S).set_bits(), [&](StateId Other) {
          return Relation.simulates(S, Other);
        }));
  Graph Pruned;
  Pruned.Accept = G.Accept;
  SmallVector<Edge, 32> Edges;
  for (StateId S : G.states()) {
    Pruned.addState(G.isFinal(S) && Representative[S] == S);
    if (Representative[S] != S)
      continue;
    Edges.clear();
    for (Edge E : G.edges(S))
      Edges.push_back({E.On, Representative[E.To], E.Marks});
    for (Edge E : Edges) {
      for (const Edge &Other : Edges)
        if (Relation.simulates(Other, E) && !Relation.simulates(E, Other))
          E.On = D.subtract(E.On, Other.On);
      Pruned.addEdge(E);
    }
  }
  return Pruned;
}

Graph fvs::reduceBySimulation(Diagram &D, const Graph &G) {
  std::optional<Simulation> Relation = Simulation::of(D, G);
  if (!Relation)
    return G;
  std::vector<StateId> Representative;
  Graph Pruned = prune(D, G, *Relation, Representative);
  for (StateId S : G.Starts)
    if (llvm::none_of(G.Starts, [&](StateId Other) {
          return Relation->simulates(Other, S) &&
                 !Relation->simulates(S, Other);
        }))
      Pruned.Starts.push_back(S);
  return collapse(D, Pruned, Representative);
}

Graph fvs::reduceByBackwardSimulation(Diagram &D, const Graph &G) {
  Graph Reversed = reverse(G);
  std::optional<Simulation> Relation = Simulation::of(D, Reversed);
  if (!Relation)
    return G;
  std::vector<StateId> Representative;
  Graph Pruned = prune(D, Reversed, *Relation, Representative);
  for (StateId S : Reversed.Starts)
    Pruned.Starts.push_back(Representative[S]);
  return collapse(D, reverse(Pruned), Representative);
}
