//===- Readings.h - The orders that fit what a program has said -----------===//
//
// An event that comes between a call and its answer may have happened before
// the call, or after it. So a test in progress has several readings, until
// later answers rule some out. All have taken the same calls and events.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_TESTING_READINGS_H
#define FVS_TESTING_READINGS_H

#include "fvs/Testing/Oracle.h"

namespace fvs::testing {

class Readings {
public:
  using Position = Oracle::Position;

  /// \p G is null if the system has not been explored.
  Readings(Oracle &Model, const TestGraph *G)
      : Covered(G ? G->Arcs.size() : 0), Model(Model), G(G) {}
  void start();

  size_t size() const { return All.size(); }
  /// The first reading is the one that the test follows.
  Position at(size_t Index = 0) const { return All[Index].At; }
  void follow(size_t Index) { std::swap(All[0], All[Index]); }
  /// NoState off the graph.
  StateId node() const { return All[0].Node; }
  size_t length() const { return Settled.size() + All[0].Tail.size(); }
  StepId step(size_t Index) const {
    return Index < Settled.size() ? Settled[Index]
                                  : All[0].Tail[Index - Settled.size()].first;
  }

  /// These three drop the readings that do not fit. If none does, they fail and
  /// drop nothing.
  bool take(StepId Taken);
  /// \p Narrow gives Nowhere for a reading that does not fit.
  bool keep(function_ref<Position(Position)> Narrow);
  /// Takes \p Taken, which is \p Call with its result if it got one, in each
  /// place among the first \p NumEarly events, and removes those it takes.
  bool takeAmong(StepId Call, std::optional<StepId> Taken,
                 std::deque<StepId> &Events, size_t NumEarly);

  /// The length at the latest call that may have met the program in a state
  /// that rules it out. The model says nothing of what happens then.
  std::optional<size_t> Race;

  /// Counts the steps as covered, if there is no doubt of them.
  void settle();
  size_t numSettled() const { return Settled.size(); }
  /// Ends the test, and gives the steps of the first reading.
  std::vector<StepId> finish(bool HasPassed);
  llvm::BitVector Covered;

private:
  struct Reading {
    Position At = Oracle::Nowhere;
    StateId Node = NoState;
    /// The steps after those that are settled.
    SmallVector<std::pair<StepId, EdgeId>, 2> Tail;
  };
  bool extend(Reading &R, StepId Taken);
  void commit(bool IsCovered);

  Oracle &Model;
  const TestGraph *G;
  std::vector<Reading> All = {{}};
  std::vector<StepId> Settled;
};

} // namespace fvs::testing

#endif // FVS_TESTING_READINGS_H
