//===- Simulation.h - States that can do what others can ------------------===//
//
// Direct simulation: the better state answers each step of the worse one at
// once, with marks that are as good, and is final whenever that is. It then
// accepts every trace of the worse one. The relation takes a bit for each pair
// of states, and a round of its refinement O(n m) time at most.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_ANALYSIS_SIMULATION_H
#define FVS_ANALYSIS_SIMULATION_H

#include "fvs/IR/Graph.h"

namespace fvs {

class Simulation {
public:
  /// Gives nothing if it would take more than a few seconds. \p G has no
  /// internal edges.
  static std::optional<Simulation> of(Diagram &D, const Graph &G);

  /// The states that simulate \p Worse.
  const llvm::BitVector &above(StateId Worse) const { return Above[Worse]; }
  bool simulates(StateId Better, StateId Worse) const {
    return Above[Worse].test(Better);
  }
  bool isAsGood(MarkSet Better, MarkSet Worse) const {
    return !(Worse & ~Better & Wanted) && !(Better & ~Worse & Avoided);
  }
  /// Whether \p Better is as good to take as \p Worse, on a letter of both.
  bool simulates(const Edge &Better, const Edge &Worse) const {
    return isAsGood(Better.Marks, Worse.Marks) &&
           simulates(Better.To, Worse.To);
  }

private:
  template <typename Sets> bool refine(const Graph &Reversed, Sets Letters);

  MarkSet Wanted = 0, Avoided = 0;
  std::vector<llvm::BitVector> Above;
};

/// \p G with its edges turned round, and its starts and final states swapped.
Graph reverse(const Graph &G);

} // namespace fvs

#endif // FVS_ANALYSIS_SIMULATION_H
