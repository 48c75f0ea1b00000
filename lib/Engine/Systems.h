//===- Systems.h - The kinds of system ------------------------------------===//

#ifndef FVS_LIB_ENGINE_SYSTEMS_H
#define FVS_LIB_ENGINE_SYSTEMS_H

#include "fvs/Engine/System.h"
#include "fvs/IR/Composition.h"

namespace fvs {

std::unique_ptr<System> makeGuardedSystem(Module &M, const GuardedAutomaton &A);
std::unique_ptr<System> makeFlatSystem(Module &M, const Automaton &A);
Expected<std::unique_ptr<System>> makeMachineSystem(Module &M,
                                                    const Composition &C);

} // namespace fvs

#endif // FVS_LIB_ENGINE_SYSTEMS_H
