//===- Flow.h - Minimum-cost flow without capacities ----------------------===//

#ifndef FVS_LIB_TESTING_FLOW_H
#define FVS_LIB_TESTING_FLOW_H

#include "fvs/Support/Budget.h"
#include <vector>

namespace fvs::testing {

struct FlowArc {
  uint32_t From, To;
  /// For each unit.
  uint32_t Cost;
};

/// The flow on each arc that carries every positive \p Surplus to the negative
/// ones at the least cost. They must add up to 0, and there must be a way.
/// The arcs are in the order of their sources.
Expected<std::vector<uint32_t>> findCheapestFlow(std::vector<FlowArc> Arcs,
                                                 std::vector<int64_t> Surplus,
                                                 Budget &Limits);

} // namespace fvs::testing

#endif // FVS_LIB_TESTING_FLOW_H
