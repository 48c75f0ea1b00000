//===- Slicing.h - Rules as the operands of machines ----------------------===//

#ifndef FVS_TRANSFORMS_SLICING_H
#define FVS_TRANSFORMS_SLICING_H

#include "fvs/IR/Module.h"
#include "fvs/Support/Budget.h"

namespace fvs {

/// Gives each term that names a rule the automaton of that rule, or of the
/// whole group if it has free ghosts. A machine cannot run without this.
Error lowerSlicingRules(Module &M, Budget &Limits);

} // namespace fvs

#endif // FVS_TRANSFORMS_SLICING_H
