//===- Inclusion.h - A trace of one graph that another lacks --------------===//
//
// The second graph is determinized only as far as the first leads it. A pair is
// dropped if the second side simulates the first, and on finite traces if an
// earlier pair has a smaller set: the antichains of Abdulla et al., "When
// Simulation Meets Antichains" (TACAS 2010).
//
//===----------------------------------------------------------------------===//

#ifndef FVS_TRANSFORMS_INCLUSION_H
#define FVS_TRANSFORMS_INCLUSION_H

#include "fvs/IR/Graph.h"
#include "fvs/Support/Budget.h"

namespace fvs {

/// Any choice of a letter from each label will do. Cycle repeats for ever, and
/// is empty for a finite trace.
struct Difference {
  std::vector<Label> Prefix, Cycle;
};

/// A finite trace, or with \p Infinite an infinite one, that \p A accepts and
/// \p B does not. A finite one is a shortest; a lasso is short. Neither graph
/// has internal edges. The pairs that were searched are added to \p Searched.
Expected<std::optional<Difference>> findDifference(Diagram &D, Graph A, Graph B,
                                                   bool Infinite,
                                                   Budget &Limits,
                                                   uint64_t &Searched);

} // namespace fvs

#endif // FVS_TRANSFORMS_INCLUSION_H
