//===- Examples.h - The valid and invalid traces of a system --------------===//

#ifndef FVS_LIB_CHECK_EXAMPLES_H
#define FVS_LIB_CHECK_EXAMPLES_H

#include "fvs/Check/Finding.h"
#include "fvs/Engine/System.h"
#include "fvs/Support/Budget.h"

namespace fvs {

/// Follows only the steps that the example names, so the system may be
/// infinite. Sets the verdict, and what explains it.
Error checkExample(System &Sys, const Example &Ex, Budget &Limits, Finding &F);

} // namespace fvs

#endif // FVS_LIB_CHECK_EXAMPLES_H
