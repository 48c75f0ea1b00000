//===- Components.h - Strongly connected components -----------------------===//
//
// Tarjan's algorithm, without recursion, in time linear in the edges.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_ANALYSIS_COMPONENTS_H
#define FVS_ANALYSIS_COMPONENTS_H

#include "fvs/IR/Graph.h"

namespace fvs {

/// Components are numbered so that no edge leads to a higher number.
class Components {
public:
  static constexpr uint32_t None = UINT32_MAX;

  /// Of all of \p G, reachable or not.
  explicit Components(const Graph &G);

  uint32_t size() const { return Ends.size() - 1; }
  uint32_t of(StateId S) const { return Numbers[S]; }
  ArrayRef<StateId> states(uint32_t C) const {
    return ArrayRef(Members).slice(Ends[C], Ends[C + 1] - Ends[C]);
  }

  /// What the edges inside a component carry.
  struct Summary {
    MarkSet OnSome = 0, OnAll = ~MarkSet(0);
    /// Whether it has a cycle that is not all internal.
    bool HasCycle = false;
  };
  Summary summarize(const Graph &G, uint32_t C) const;

private:
  std::vector<uint32_t> Numbers, Ends = {0};
  std::vector<StateId> Members;
};

} // namespace fvs

#endif // FVS_ANALYSIS_COMPONENTS_H
