//===- Trim.h - Removing what no accepted trace uses ----------------------===//

#ifndef FVS_TRANSFORMS_TRIM_H
#define FVS_TRANSFORMS_TRIM_H

#include "fvs/IR/Graph.h"
#include "fvs/Support/Budget.h"

namespace fvs {

/// Keeps the states that lie on an accepted path, finite or infinite. This
/// erases deadlocks.
Expected<Graph> trim(Graph G, Budget &Limits);

/// Trimmed graphs for only the finite, or only the infinite, traces of \p G.
Expected<Graph> keepFinite(Graph G, Budget &Limits);
Expected<Graph> keepInfinite(Graph G, Budget &Limits);

} // namespace fvs

#endif // FVS_TRANSFORMS_TRIM_H
