//===- Explain.h - A run in the user's own terms --------------------------===//

#ifndef FVS_LIB_CHECK_EXPLAIN_H
#define FVS_LIB_CHECK_EXPLAIN_H

#include "RunSearch.h"
#include "fvs/Check/Finding.h"

namespace fvs {

/// Gives \p F the visible steps of \p Run as its witness, with remarks on the
/// internal steps and on the variables that change.
void explainRun(StateSpace &Space, const SystemRun &Run, Finding &F);

/// Adds remarks on the steps of a match of the antecedent that no consequent
/// extends, if it finds one soon enough.
void explainMatch(StateSpace &Space, const SystemRun &Run, const Rule &R,
                  ArrayRef<Binding> Bindings, Finding &F);

} // namespace fvs

#endif // FVS_LIB_CHECK_EXPLAIN_H
