//===- Lasso.h - Judging a trace that repeats for ever --------------------===//

#ifndef FVS_LIB_MONITOR_LASSO_H
#define FVS_LIB_MONITOR_LASSO_H

#include "Stepper.h"

namespace fvs {

struct CycleStep {
  LogRow Row;
  Step Taken;
};

struct LassoFinding {
  /// The time of what only the whole trace shows.
  static constexpr uint64_t Never = UINT64_MAX;

  LogFinding What;
  /// How many steps after the first round of the cycle it came.
  uint64_t Time = Never;
};

/// Repeats \p Cycle until \p Mc, which is in \p States with \p Ghosts, repeats
/// too, and then judges the marks that recur. If the machine does not follow
/// its language, this finds only what some prefix violates.
void judgeLasso(const Plan &P, const Machine &Mc, Instances States,
                GhostTables Ghosts, ArrayRef<CycleStep> Cycle,
                std::vector<LassoFinding> &Findings);

} // namespace fvs

#endif // FVS_LIB_MONITOR_LASSO_H
