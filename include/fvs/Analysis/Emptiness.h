//===- Emptiness.h - Whether a graph accepts anything ---------------------===//
//
// The generic check of Baier et al., "Generic Emptiness Check for Fun and
// Profit" (ATVA 2019). It is linear without Fin, polynomial for Rabin, Streett
// and parity conditions, and exponential in the number of Fin marks at worst.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_ANALYSIS_EMPTINESS_H
#define FVS_ANALYSIS_EMPTINESS_H

#include "fvs/Analysis/Components.h"
#include "fvs/Support/Budget.h"

namespace fvs {

/// A path from Start, and, for an infinite run, a cycle from its end.
struct Run {
  StateId Start = NoState;
  std::vector<EdgeId> Prefix, Cycle;
};

/// A shortest path to a final state; one with an edge, if \p NonEmpty.
std::optional<Run> findFiniteRun(const Graph &G, bool NonEmpty = false);

/// An accepted lasso whose cycle is not all internal. It is short, but not
/// always the shortest.
Expected<std::optional<Run>> findInfiniteRun(const Graph &G, Budget &Limits);

/// Whether component \p C has a cycle, not all internal, that meets \p Accept.
Expected<bool> hasCycle(const Graph &G, const Components &All, uint32_t C,
                        const Acceptance &Accept, Budget &Limits);

/// The states from which some infinite trace, or with \p OrFinite any trace, is
/// accepted.
Expected<llvm::BitVector> findLiveStates(const Graph &G, bool OrFinite,
                                         Budget &Limits);

/// Whether \p G accepts some trace whose steps are in the labels \p Prefix and
/// then, unless it is empty, \p Cycle for ever. G has no internal edges.
Expected<bool> accepts(Diagram &D, const Graph &G, ArrayRef<Label> Prefix,
                       ArrayRef<Label> Cycle, Budget &Limits);

} // namespace fvs

#endif // FVS_ANALYSIS_EMPTINESS_H
