//===- SafeStates.h - Where a system surely can go on ---------------------===//

#ifndef FVS_MONITOR_SAFESTATES_H
#define FVS_MONITOR_SAFESTATES_H

#include "fvs/IR/Automaton.h"
#include "llvm/ADT/BitVector.h"

namespace fvs {

/// The control states from which a monitor does not search for a way to go on:
/// there is one whatever the data, or there are too many steps to try. A single
/// bit stands for all states.
llvm::BitVector findSafeStates(const Context &Ctx, const Unit &U);

} // namespace fvs

#endif // FVS_MONITOR_SAFESTATES_H
