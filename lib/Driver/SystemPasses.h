//===- SystemPasses.h - The passes that search systems --------------------===//

#ifndef FVS_LIB_DRIVER_SYSTEMPASSES_H
#define FVS_LIB_DRIVER_SYSTEMPASSES_H

#include "fvs/Driver/Compilation.h"

namespace fvs {

/// These two drop the units that are only operands, which may be infinite.
Error runExplore(Compilation &C, StringRef = "");
Error runHyperstates(Compilation &C, StringRef);

/// Replaces the units by their |?| or their |||, as \p Operator says.
Error runParallelProduct(Compilation &C, StringRef Operator);

} // namespace fvs

#endif // FVS_LIB_DRIVER_SYSTEMPASSES_H
