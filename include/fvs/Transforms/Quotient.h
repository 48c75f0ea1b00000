//===- Quotient.h - Merging states that behave alike ----------------------===//

#ifndef FVS_TRANSFORMS_QUOTIENT_H
#define FVS_TRANSFORMS_QUOTIENT_H

#include "fvs/IR/Graph.h"
#include "fvs/Support/Budget.h"

namespace fvs {

/// Merges the states that are strongly bisimilar, final flags and marks
/// included, and then parallel edges, unless G lists its steps one by one. For
/// a trimmed deterministic graph without marks, that is the minimal automaton.
/// It takes O(m log n) for m edges, unless the labels overlap in many ways.
Expected<Graph> quotient(Diagram &D, const Graph &G, Budget &Limits);

/// The graph of the states that \p Representative maps the others to, reachable
/// ones only and numbered breadth first, with parallel edges merged.
Graph collapse(Diagram &D, const Graph &G, ArrayRef<StateId> Representative);

/// Merges the states that simulate each other directly, and removes each edge
/// that a sibling simulates. The language stays. The relation is quadratic, so
/// a large graph is returned as it is. G has no internal edges.
Graph reduceBySimulation(Diagram &D, const Graph &G);

/// The same, by the pasts of the states. It can leave states that are dead.
Graph reduceByBackwardSimulation(Diagram &D, const Graph &G);

} // namespace fvs

#endif // FVS_TRANSFORMS_QUOTIENT_H
