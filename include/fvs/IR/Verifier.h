//===- Verifier.h - Checking a module's invariants ------------------------===//

#ifndef FVS_IR_VERIFIER_H
#define FVS_IR_VERIFIER_H

#include "fvs/IR/Module.h"
#include "fvs/Support/Error.h"

namespace fvs {

/// Fails with an InputError at the first thing in \p M that breaks what the
/// headers of the IR state. It takes time linear in the module.
Error verifyModule(Module &M);

} // namespace fvs

#endif // FVS_IR_VERIFIER_H
