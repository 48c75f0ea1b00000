//===- Sampling.h - Between labels and concrete steps ---------------------===//

#ifndef FVS_ENGINE_SAMPLING_H
#define FVS_ENGINE_SAMPLING_H

#include "fvs/IR/Module.h"

namespace fvs {

/// Whether \p S is one of the letters of \p L. A predicate that cannot be
/// evaluated is false.
bool holdsAt(Module &M, Label L, const Step &S);

/// A step at which \p L holds: a declared event, if there is one, with values
/// near the defaults. This fails only for a false label, or for one whose
/// predicates a bounded search does not satisfy.
std::optional<Step> sampleStep(Module &M, Label L);

/// The label with the one letter that \p S is, as far as \p Dims can tell.
/// Free ghosts are left open.
Label letterOf(Module &M, const Step &S, ArrayRef<DimId> Dims);

} // namespace fvs

#endif // FVS_ENGINE_SAMPLING_H
