//===- RuleCheck.h - Checking rules against each other --------------------===//

#ifndef FVS_CHECK_RULECHECK_H
#define FVS_CHECK_RULECHECK_H

#include "fvs/Check/Finding.h"
#include "fvs/Support/Budget.h"

namespace fvs {

/// Whether some trace satisfies all the rules, whether one that does can match
/// each antecedent, which rules follow from the others, and whether a label or
/// a ghost can meet an error. A limit gives unknown verdicts, not an error.
Error checkRules(Module &M, const CheckRequest &Request, Budget &Limits,
                 FindingSink Report);

} // namespace fvs

#endif // FVS_CHECK_RULECHECK_H
