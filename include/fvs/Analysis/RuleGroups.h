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

/// The opaque types that \p U depends on, with their declared sizes: a search
/// says nothing of runs that need more values.
using Bounds = std::map<StringRef, uint64_t>;
void addBounds(const Module &M, const Unit &U, Bounds &Result);

} // namespace fvs

#endif // FVS_ANALYSIS_RULEGROUPS_H
