//===- BruteForce.h - The meaning of a rule, from its definition ----------===//
//
// It tries every position for every point, and shares nothing with the tableau.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_UNITTESTS_ORACLE_BRUTEFORCE_H
#define FVS_UNITTESTS_ORACLE_BRUTEFORCE_H

#include "fvs/IR/Module.h"
#include "fvs/IR/Rule.h"

namespace fvs::oracle {

/// Whether \p T, whose steps list the free ghosts, satisfies every instance of
/// \p R. A finite trace gets its closing step, unless the rule reads a system's
/// signals. `infinite` makes no difference here, but that there is no closing
/// step. A trace that meets an error in the model satisfies nothing.
bool satisfies(Module &M, const Rule &R, const Trace &T);

/// Whether one choice of the free ghosts at each step of \p T satisfies all of
/// \p Rules. On a lasso, only choices with the same loop are tried.
bool satisfiesWithSomeGhosts(Module &M, ArrayRef<const Rule *> Rules, Trace T);

} // namespace fvs::oracle

#endif // FVS_UNITTESTS_ORACLE_BRUTEFORCE_H
