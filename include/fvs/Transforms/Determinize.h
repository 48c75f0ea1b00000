//===- Determinize.h - One path for each trace ----------------------------===//
//
// Each function takes a graph without internal edges.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_TRANSFORMS_DETERMINIZE_H
#define FVS_TRANSFORMS_DETERMINIZE_H

#include "fvs/IR/Graph.h"
#include "fvs/Support/Budget.h"

namespace fvs {

/// A deterministic graph for the same finite and infinite traces. It uses the
/// cheapest construction that is exact: subsets for finite-trace and safety
/// languages, breakpoints for weak graphs, and otherwise Safra trees.
Expected<Graph> determinize(Diagram &D, Graph G, Budget &Limits);

/// The minimal deterministic graph that has a path for exactly the prefixes of
/// G's traces, and accepts G's finite ones. A prefix with no path violates G,
/// so this is what a monitor runs. It has no start if G accepts nothing. It
/// accepts every infinite path.
Expected<Graph> buildPrefixAutomaton(Diagram &D, Graph G, Budget &Limits);

} // namespace fvs

#endif // FVS_TRANSFORMS_DETERMINIZE_H
