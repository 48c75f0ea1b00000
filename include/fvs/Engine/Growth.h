//===- Growth.h - Which variable makes a search too large -----------------===//

#ifndef FVS_ENGINE_GROWTH_H
#define FVS_ENGINE_GROWTH_H

#include "fvs/Engine/System.h"

namespace fvs {

/// As in "; 's' keeps growing", judged by a sample of the states that were
/// found. It is empty if there is no variable to blame.
std::string describeGrowth(const System &Sys, size_t NumStates,
                           function_ref<State(size_t)> StateAt);

} // namespace fvs

#endif // FVS_ENGINE_GROWTH_H
