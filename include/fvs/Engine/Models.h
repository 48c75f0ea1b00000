//===- Models.h - The models inside a system ------------------------------===//

#ifndef FVS_ENGINE_MODELS_H
#define FVS_ENGINE_MODELS_H

#include "fvs/Engine/System.h"

namespace fvs {

/// Visits each operand of a machine that is running in \p S, in the order
/// written and with its part of the state. Any other system is visited itself.
void forEachOperand(System &Sys, const State &S,
                    function_ref<void(System &, StateView &)> Visit);

/// The automata with variables that \p U is or uses, each once.
SmallVector<const GuardedAutomaton *> modelsOf(const Unit &U);

} // namespace fvs

#endif // FVS_ENGINE_MODELS_H
