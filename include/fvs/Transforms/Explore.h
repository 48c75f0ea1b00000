//===- Explore.h - From a system to a flat automaton ----------------------===//

#ifndef FVS_TRANSFORMS_EXPLORE_H
#define FVS_TRANSFORMS_EXPLORE_H

#include "fvs/IR/Automaton.h"
#include "fvs/IR/Module.h"
#include "fvs/Support/Budget.h"

namespace fvs {

/// The reachable states of the system \p U, numbered breadth first, with its
/// branching structure. Derived signals are in the labels of visible edges, and
/// fairness is in the acceptance condition. An error in the model is an
/// internal edge to a state with a Fault.
Expected<std::unique_ptr<Automaton>>
explore(Module &M, const Unit &U, Budget &Limits, unsigned Threads = 1);

} // namespace fvs

#endif // FVS_TRANSFORMS_EXPLORE_H
