//===- FairCycle.h - Cycles that grant whatever they request --------------===//
//
// Streett emptiness by repeated SCC decomposition. Unlike an Acceptance, it
// takes any number of conditions. A graph is decomposed at most once more for
// each condition that is not always requested.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_CHECK_FAIRCYCLE_H
#define FVS_LIB_CHECK_FAIRCYCLE_H

#include "fvs/IR/Graph.h"
#include "fvs/Support/Budget.h"
#include "llvm/ADT/SmallBitVector.h"

namespace fvs {

/// Sets of conditions, all of one size.
struct Duties {
  explicit Duties(unsigned Count = 0) : Requested(Count), Granted(Count) {}
  void add(const Duties &Other) {
    Requested |= Other.Requested;
    Granted |= Other.Granted;
  }
  llvm::SmallBitVector unmet() const {
    return llvm::SmallBitVector(Requested).reset(Granted);
  }

  llvm::SmallBitVector Requested, Granted;
};

/// An edge has the duties of its label and those of its source.
struct DutyRoster {
  /// What every edge has.
  Duties Always;
  function_ref<const Duties &(Label)> OfLabel;
  function_ref<void(StateId, Duties &)> AddOfState;
};

/// A cycle, whose last edge leads back to where the first starts. Among the
/// components that have one, it is in that with the lowest state.
Expected<std::vector<Edge>>
findFairCycle(const Graph &G, const DutyRoster &Roster, Budget &Limits);

} // namespace fvs

#endif // FVS_LIB_CHECK_FAIRCYCLE_H
