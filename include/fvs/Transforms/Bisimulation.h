//===- Bisimulation.h - Quotients that keep a system's choices ------------===//

#ifndef FVS_TRANSFORMS_BISIMULATION_H
#define FVS_TRANSFORMS_BISIMULATION_H

#include "fvs/IR/Automaton.h"
#include "fvs/Support/Budget.h"

namespace fvs {

enum class Bisimulation : uint8_t {
  /// An internal edge must be matched like any other.
  Strong,
  /// Van Glabbeek and Weijland's. It drops the internal edges that decide
  /// nothing, and so every cycle of them.
  Branching,
  /// Branching, but a state that can take such edges for ever keeps a loop.
  Divergence
};

/// Replaces \p A by its reachable classes of bisimilar states. Final flags,
/// marks and faults count, and the names of states go. Gives whether a cycle of
/// internal edges was dropped.
Expected<bool> reduceByBisimulation(Diagram &D, Automaton &A, Bisimulation Kind,
                                    Budget &Limits);

} // namespace fvs

#endif // FVS_TRANSFORMS_BISIMULATION_H
