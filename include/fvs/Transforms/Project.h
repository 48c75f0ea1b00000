//===- Project.h - Hiding signals and steps -------------------------------===//

#ifndef FVS_TRANSFORMS_PROJECT_H
#define FVS_TRANSFORMS_PROJECT_H

#include "fvs/IR/Graph.h"
#include "fvs/IR/Letters.h"
#include "fvs/Support/Budget.h"

namespace fvs {

/// Allows any value in each dimension for which \p Hidden holds.
Graph quantify(Diagram &D, const Graph &G, function_ref<bool(DimId)> Hidden);

/// Quantifies the free ghosts away. Fails with a LimitError if a predicate
/// reads one.
Expected<Graph> projectGhosts(Letters &L, const Graph &G);

/// The same for the signals and ghosts for which \p Hidden holds.
Expected<Graph> projectSignals(Letters &L, const Graph &G,
                               function_ref<bool(const Signal &)> Hidden);

/// Turns the steps in \p Hidden into internal edges.
Graph hideSteps(Diagram &D, const Graph &G, Label Hidden);

/// The same traces, without internal edges. The result can have a number of
/// edges that is quadratic in the states.
Expected<Graph> removeInternalEdges(const Graph &G, Budget &Limits);

/// A free ghost whose value at some step of a trace of \p G is not fixed by the
/// steps so far, if there is one. G must be trimmed and deterministic.
const Signal *findUndeterminedGhost(Letters &L, const Graph &G);

} // namespace fvs

#endif // FVS_TRANSFORMS_PROJECT_H
