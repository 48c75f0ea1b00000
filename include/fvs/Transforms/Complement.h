//===- Complement.h - The traces that a graph rejects ---------------------===//

#ifndef FVS_TRANSFORMS_COMPLEMENT_H
#define FVS_TRANSFORMS_COMPLEMENT_H

#include "fvs/IR/Graph.h"
#include "fvs/Support/Budget.h"

namespace fvs {

/// Finite and infinite, over all letters. \p G has no internal edges. It is
/// determinized first, and the result is deterministic.
Expected<Graph> complement(Diagram &D, Graph G, Budget &Limits);

} // namespace fvs

#endif // FVS_TRANSFORMS_COMPLEMENT_H
