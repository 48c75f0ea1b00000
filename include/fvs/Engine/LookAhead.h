//===- LookAhead.h - What a state's signals say of the next step ----------===//
//
// Whatever a rule sees next shows the signals of the present state, so those
// can settle it before any step is taken.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_ENGINE_LOOKAHEAD_H
#define FVS_ENGINE_LOOKAHEAD_H

#include "fvs/IR/Module.h"

namespace fvs {

/// Whether \p D is, or is a predicate on, a signal for which \p Test holds.
bool dependsOn(const Dimension &D, function_ref<bool(const Signal *)> Test);

/// Whether \p D depends on nothing but signals for which \p IsGiven holds.
bool isSettledBy(const Dimension &D,
                 function_ref<bool(const Signal *)> IsGiven);

/// Whether some step with the signals \p Shown leads \p L to a leaf other than
/// FalseLabel. A predicate that cannot be evaluated may go either way.
bool canHoldWith(Module &M, Label L, ArrayRef<SignalValue> Shown);

} // namespace fvs

#endif // FVS_ENGINE_LOOKAHEAD_H
