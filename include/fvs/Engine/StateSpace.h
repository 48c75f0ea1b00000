//===- StateSpace.h - The reachable states of a system --------------------===//
//
// A breadth-first search on every core, which can be paused and resumed. It
// numbers states level by level, in an order that is the same for any number of
// threads. It stores no parents: a path is found again from the levels.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_ENGINE_STATESPACE_H
#define FVS_ENGINE_STATESPACE_H

#include "fvs/Engine/System.h"
#include "fvs/Support/Budget.h"

namespace fvs {

using MoveId = uint32_t;

class StateSpace {
public:
  struct Options {
    /// Without this there are no arcs, and only the first note of each sort.
    bool KeepGraph = false;
    unsigned Threads = 1;
  };
  static Expected<std::unique_ptr<StateSpace>>
  create(System &Sys, Options Wanted, Budget &Limits);
  ~StateSpace();

  /// Searches on until \p Enough states are expanded and a level ends. After a
  /// LimitError, which names the variable that grows, all that was found holds.
  Error grow(uint64_t Enough = UINT64_MAX);
  bool isComplete() const { return HasStarted && NumExpanded == NumStates; }

  System &system() const { return Sys; }
  const System::Pieces &pieces() const { return Pieces; }

  /// The starts come first. Only expanded states have arcs and notes.
  StateId size() const { return NumStates; }
  StateId numStarts() const { return Levels.size() > 1 ? Levels[1] : 0; }
  StateId numExpanded() const { return NumExpanded; }
  /// The number of levels that are expanded.
  size_t depth() const { return Levels.size() > 1 ? Levels.size() - 2 : 0; }
  State state(StateId S) const;

  /// Every move that some expanded state has, faults included.
  const std::deque<Move> &moves() const { return Moves; }

  /// \name With KeepGraph
  /// @{
  struct Arc {
    MoveId Made;
    StateId To;
  };
  ArrayRef<Arc> arcs(StateId S) const {
    if (S >= NumExpanded)
      return {};
    return {Arcs.data() + ArcStarts[S], Arcs.data() + ArcStarts[S + 1]};
  }
  size_t numArcs() const { return Arcs.size(); }
  /// For a caller that will soon want arcs(S).
  void prefetchIndex(StateId S) const {
    __builtin_prefetch(ArcStarts.data() + std::min(S, NumExpanded));
  }
  bool isFinal(StateId S) const { return S < NumExpanded && Final[S]; }
  /// @}

  struct Note {
    enum Kind : uint8_t {
      /// No step is left, and the system may not stop here.
      Deadlock,
      /// The invariant is false.
      Broken,
      /// The move Made has a Fault; it may be that of the invariant.
      Fault
    };
    static constexpr unsigned NoInvariant = UINT32_MAX;

    /// NoState for a fault in making a start state.
    StateId At = NoState;
    Kind K = Deadlock;
    unsigned Invariant = NoInvariant;
    MoveId Made = 0;
  };
  /// Those of the start come first, then the others in the order of states.
  ArrayRef<Note> notes() const { return Notes; }

  struct Path {
    /// One more than there are moves.
    std::vector<StateId> States;
    std::vector<MoveId> Moves;
  };
  /// A path with the fewest moves from a start.
  Path pathTo(StateId S);

  /// The value of \p Probe, below 2^31, in each state. It is called once for
  /// all the states that agree on what it reads.
  Expected<std::vector<uint32_t>>
  observe(function_ref<uint32_t(StateView &)> Probe);

  /// Orders moves as they are written: by transition, then by arguments.
  bool isBefore(MoveId A, MoveId B) const;

private:
  class Search;
  StateSpace(System &Sys, System::Pieces Pieces);

  System &Sys;
  System::Pieces Pieces;
  std::unique_ptr<Search> Impl;

  bool HasStarted = false;
  StateId NumStates = 0, NumExpanded = 0;
  /// Where each level starts; the last entry ends the level being expanded.
  std::vector<StateId> Levels;
  std::deque<Move> Moves;
  std::vector<Note> Notes;
  SmallVector<Arc, 0> Arcs;
  SmallVector<uint32_t, 0> ArcStarts;
  std::vector<bool> Final;
};

/// Calls \p Visit with each list of arguments of \p Sig, as forEachBinding().
Error forEachInstance(Context &Ctx, const Signal &Sig,
                      function_ref<Error(ArrayRef<Value>)> Visit);

} // namespace fvs

#endif // FVS_ENGINE_STATESPACE_H
