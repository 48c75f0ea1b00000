//===- DefinedGhosts.h - Putting defined ghosts into the states -----------===//

#ifndef FVS_LIB_TRANSFORMS_DEFINEDGHOSTS_H
#define FVS_LIB_TRANSFORMS_DEFINEDGHOSTS_H

#include "fvs/Transforms/LowerRule.h"

namespace fvs {

/// Runs the defined ghosts of one instance of \p R beside \p G, whose labels
/// read them through predicates, and removes the steps that meet an error. With
/// \p KeepFaults those lead to a new state instead, which is the only final
/// one.
Expected<LoweredRule> expandGhosts(Module &M, const Rule &R,
                                   ArrayRef<Binding> Bindings, const Graph &G,
                                   bool KeepFaults, Budget &Limits);

/// Makes \p G accept a finite trace where it accepted that trace followed by an
/// other step, at which signals keep their last values.
Graph addClosingStep(Module &M, const Graph &G);

} // namespace fvs

#endif // FVS_LIB_TRANSFORMS_DEFINEDGHOSTS_H
