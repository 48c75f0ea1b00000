//===- Product.h - Intersection and union of graphs -----------------------===//

#ifndef FVS_TRANSFORMS_PRODUCT_H
#define FVS_TRANSFORMS_PRODUCT_H

#include "fvs/IR/Graph.h"
#include "fvs/Support/Budget.h"

namespace fvs {

/// The reachable part of A || B: both take every step, and each its internal
/// edges alone. It keeps deadlocks and determinism. If \p Pairs is given, it
/// gets the pair that each state stands for.
Expected<Graph>
product(Diagram &D, const Graph &A, const Graph &B, Budget &Limits,
        std::vector<std::pair<StateId, StateId>> *Pairs = nullptr);

/// The traces that all of \p Graphs accept. It keeps only the language, and
/// drops dead states as it goes. With no graph, that is every trace.
Expected<Graph> intersect(Diagram &D, ArrayRef<const Graph *> Graphs,
                          Budget &Limits);

/// The traces that \p A or \p B accepts: the two side by side.
Expected<Graph> unite(Graph A, Graph B, Budget &Limits);

} // namespace fvs

#endif // FVS_TRANSFORMS_PRODUCT_H
