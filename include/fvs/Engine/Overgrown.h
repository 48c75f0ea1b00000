//===- Overgrown.h - Collections that grow at every step ------------------===//

#ifndef FVS_ENGINE_OVERGROWN_H
#define FVS_ENGINE_OVERGROWN_H

#include "fvs/Engine/System.h"

namespace fvs {

/// Each longer value of a collection is a copy, so one that grows at every step
/// would use up the memory long before there are many states.
std::optional<Failure> findOvergrown(const System &Sys, ArrayRef<Write> Writes);

} // namespace fvs

#endif // FVS_ENGINE_OVERGROWN_H
