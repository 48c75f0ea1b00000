//===- CheckSystem.h - The model checker ----------------------------------===//
//
// docs/model-checking.md says what each verdict means.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_CHECK_CHECKSYSTEM_H
#define FVS_CHECK_CHECKSYSTEM_H

#include "fvs/Check/Finding.h"
#include "fvs/Support/Budget.h"

namespace fvs {

/// Reports on everything that \p Request asks about the system \p U. A limit
/// makes verdicts unknown, and is no error. The findings are the same for any
/// number of \p Threads.
Error checkSystem(Module &M, const Unit &U, const CheckRequest &Request,
                  Budget &Limits, unsigned Threads, FindingSink Report);

} // namespace fvs

#endif // FVS_CHECK_CHECKSYSTEM_H
