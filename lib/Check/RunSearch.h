//===- RunSearch.h - Runs of a system that watchers accept ----------------===//
//
// Searches the product of the states found so far with an Observer, in the
// order of the number of visible steps.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_CHECK_RUNSEARCH_H
#define FVS_LIB_CHECK_RUNSEARCH_H

#include "Observer.h"

namespace fvs {

struct SystemRun {
  struct Leg {
    MoveId Made;
    StateId To;
    /// With the free signals; an other step, if the move is internal.
    Step Taken;
    /// Whether the last watcher saw it.
    bool IsSeen = false;
  };

  StateId Start = NoState;
  std::vector<Leg> Prefix, Cycle;
  /// False if it needs values for free signals that could not be found.
  bool IsReal = true;

  StateId last() const { return Prefix.empty() ? Start : Prefix.back().To; }
  /// The number of visible steps.
  size_t length() const {
    auto IsVisible = [](const Leg &L) { return L.Taken.Ev != nullptr; };
    return llvm::count_if(Prefix, IsVisible) + llvm::count_if(Cycle, IsVisible);
  }
};

using FoundRun = Expected<std::optional<SystemRun>>;

/// What a finite run must reach.
struct Destination {
  /// States in which it is enough to arrive.
  const llvm::BitVector *Arrive = nullptr;
  /// States in which it may end, if every watcher accepts that.
  const llvm::BitVector *End = nullptr;
  /// Whether it is enough that the last watcher is Certain.
  bool Certainty = false;
};

/// A run with the fewest visible steps.
FoundRun findRunTo(const MoveKinds &Kinds, ArrayRef<const Watcher *> Watchers,
                   Destination Wanted, Budget &Limits);

/// A fair run that never ends, and that every watcher accepts.
FoundRun findEndlessRun(const MoveKinds &Kinds,
                        ArrayRef<const Watcher *> Watchers,
                        bool OnlyInternalCycles, Budget &Limits);

} // namespace fvs

#endif // FVS_LIB_CHECK_RUNSEARCH_H
