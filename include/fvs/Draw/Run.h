//===- Run.h - The run of a system that has a given trace -----------------===//
//
// A trace names neither states nor internal steps, so a picture has to find
// them again.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_DRAW_RUN_H
#define FVS_DRAW_RUN_H

#include "fvs/Engine/System.h"
#include "fvs/Support/Budget.h"

namespace fvs::draw {

struct Counterexample {
  /// What is true where the run of a finite trace should end.
  enum Goal : uint8_t { Anywhere, End, Deadlock, Livelock, Fault, Invariant };

  std::string Title, Detail;
  Trace Steps;
  Goal Ends = Anywhere;
  /// The one that is false, for an Invariant.
  std::string InvariantName;
  /// Finding::Path, or empty.
  std::vector<size_t> Path;
};

struct Run {
  struct Leg {
    Successor Made;
    /// Its step in the trace, from 1; 0 if it is internal.
    size_t Number = 0;
  };
  /// Empty if the system has no start.
  State Start;
  std::vector<Leg> Legs;
  /// How many of the trace's steps it takes.
  size_t NumSteps = 0;
  /// Whether it ends at the goal, or closes the trace's cycle.
  bool IsComplete = false;

  const State &before(size_t Index) const {
    return Index ? Legs[Index - 1].Made.To : Start;
  }
};

/// The run on the path of \p Wanted; or else a shortest run with
/// its steps; or else one with the longest prefix of them.
Expected<Run> findRun(System &Sys, const Counterexample &Wanted,
                      Budget &Limits);

} // namespace fvs::draw

#endif // FVS_DRAW_RUN_H
