//===- CommonTrace.h - A trace that many graphs accept --------------------===//
//
// The product of all the rules of a specification is often far too large, and
// is seldom needed. The search starts from the goal alone, and takes in a graph
// only when it rejects the trace found so far. The product of those taken in is
// explored lazily, the states nearest to acceptance first.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_CHECK_COMMONTRACE_H
#define FVS_LIB_CHECK_COMMONTRACE_H

#include "fvs/IR/Graph.h"
#include "fvs/IR/Module.h"
#include "fvs/Support/Budget.h"

namespace fvs {

enum class TraceKind : uint8_t { Finite, Infinite };

/// A graph without internal edges, with what searches work out about it.
class Requirement {
public:
  static constexpr uint32_t Dead = UINT32_MAX;

  explicit Requirement(Graph G) : G(std::move(G)) {}
  const Graph &graph() const { return G; }

  /// For each state, an estimate of the steps that it still needs, or Dead if
  /// it accepts no trace of that kind.
  Expected<ArrayRef<uint32_t>> distances(TraceKind Kind, Budget &Limits);
  Expected<bool> accepts(Module &M, const Trace &T, Budget &Limits);

private:
  Graph G;
  std::vector<uint32_t> Distances[2];
  std::optional<std::vector<DimId>> Support;
};

struct SearchResult {
  std::optional<Trace> Witness;
  /// Without a witness: positions in the pool that are enough to rule one out.
  std::vector<size_t> Core;
};

/// A trace that \p Goal and all of \p Pool accept. It adds the states searched
/// to \p States. Where predicates leave the answer open, this is a LimitError,
/// as is the need to take in more than \p MostTaken graphs.
Expected<SearchResult> findCommonTrace(Module &M, Requirement &Goal,
                                       ArrayRef<Requirement *> Pool,
                                       TraceKind Kind, Budget &Limits,
                                       uint64_t &States,
                                       size_t MostTaken = SIZE_MAX);

} // namespace fvs

#endif // FVS_LIB_CHECK_COMMONTRACE_H
