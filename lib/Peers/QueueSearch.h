//===- QueueSearch.h - The runs of peers over bounded queues --------------===//
//
// A breadth-first search with persistent sets: where no other member can affect
// what one member can do next, only that member moves. The sets are those of
// the system with endless queues, so a search in which the bound blocks no send
// is exact for queues of any length.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_PEERS_QUEUESEARCH_H
#define FVS_LIB_PEERS_QUEUESEARCH_H

#include "Machine.h"

namespace fvs::peers {

struct RunStep : PeerAction {
  /// The message or own event; for a loss, its place in the queue.
  uint32_t What = 0;
};

enum class Goal : uint8_t {
  /// A state that is not final, and has no step.
  Deadlock,
  /// A finished conversation that the given graph lacks.
  Extra,
  /// That, or a state from which the peers cannot finish.
  ExtraOrStuck
};

struct SearchResult {
  enum Kind : uint8_t {
    /// Nothing was found, and no send was blocked.
    Exact,
    /// Nothing was found within the bound.
    Blocked,
    Extra,
    /// The run ends where no step is left.
    DeadEnd,
    /// Steps are left, but none of them leads to an end.
    Stuck,
    /// The run begins no conversation of the graph. So it either ends in an
    /// extra one or is stuck, though the search has not seen which.
    Strays
  };
  Kind K = Exact;
  uint64_t States = 0;
  unsigned Bound = 0;
  std::vector<RunStep> Run;

  bool hasRun() const { return K >= Extra; }
};

/// \p Allowed is a minimal graph; it is not read for Goal::Deadlock. For other
/// goals each bound up to \p Bound is tried in turn.
Expected<SearchResult> searchQueues(Ensemble &All, Goal Wanted,
                                    const Graph &Allowed, unsigned Bound,
                                    Budget &Limits);

} // namespace fvs::peers

#endif // FVS_LIB_PEERS_QUEUESEARCH_H
