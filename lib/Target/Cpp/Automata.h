//===- Automata.h - Automata with variables, in C++ -----------------------===//

#ifndef FVS_LIB_TARGET_CPP_AUTOMATA_H
#define FVS_LIB_TARGET_CPP_AUTOMATA_H

#include "Values.h"
#include "fvs/Engine/Solve.h"

namespace fvs::cpp {

/// A statement that runs \p Body, given a name for it, on each value of \p T
/// that \p Fixed leaves, or on all of them. It stops at a failure.
std::string forEachValue(Context &Ctx, Values &Spell, Solution Fixed,
                         const Type &T,
                         function_ref<std::string(StringRef)> Body);

/// The members startN(), moveN() and isFinalN() of a Runner, where N is
/// \p Number, and those that they call.
std::string spellAutomaton(Module &M, const GuardedAutomaton &A, size_t Number,
                           Values &Spell);

} // namespace fvs::cpp

#endif // FVS_LIB_TARGET_CPP_AUTOMATA_H
