//===- RuleGroups.h - Rules that must be judged together ------------------===//

#ifndef FVS_ANALYSIS_RULEGROUPS_H
#define FVS_ANALYSIS_RULEGROUPS_H

#include "fvs/IR/Module.h"

namespace fvs {

/// The signals and ghosts that a Rule or a flat Automaton reads.
std::vector<const Signal *> signalsOf(const Module &M, const Unit &U);

struct RuleGroup {
  std::vector<const Unit *> Rules;
  /// Empty for a rule that stands alone.
  std::vector<const Signal *> FreeGhosts;
};

/// Splits \p Rules into the groups that free ghosts link, keeping their order.
std::vector<RuleGroup> groupByGhosts(const Module &M,
                                     ArrayRef<const Unit *> Rules);

} // namespace fvs

#endif // FVS_ANALYSIS_RULEGROUPS_H
