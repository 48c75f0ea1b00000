//===- Cpp.h - The C++ monitor backend ------------------------------------===//

#ifndef FVS_TARGET_CPP_CPP_H
#define FVS_TARGET_CPP_CPP_H

#include "fvs/IR/Module.h"
#include "fvs/Support/Budget.h"

namespace fvs {

/// Writes one C++17 header with a monitor for \p Rules, which has whole groups,
/// and \p Systems. \p Namespace may be any text. M must
/// have been loaded with Context::UnlimitedOpaque set.
Error writeCppMonitor(Module &M, ArrayRef<const Unit *> Rules,
                      ArrayRef<const Unit *> Systems, StringRef Namespace,
                      Budget &Limits, raw_ostream &OS);

} // namespace fvs

#endif // FVS_TARGET_CPP_CPP_H
