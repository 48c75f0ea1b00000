//===- Hyperstates.h - A finite picture of an infinite model --------------===//
//
// Grieskamp, Gurevich, Schulte and Veanes, "Generating finite state machines
// from abstract state machines" (ISSTA 2002). A breadth-first search records
// every step, but goes on from a state only if its hyperstate is new, or if it
// is nearer a goal than any state before it.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_TRANSFORMS_HYPERSTATES_H
#define FVS_TRANSFORMS_HYPERSTATES_H

#include "fvs/Engine/StateSpace.h"

namespace fvs {

class HyperstateSearch {
public:
  explicit HyperstateSearch(System &Sys) : Sys(Sys), Ctx(Sys.module().Ctx) {}
  Error run(Budget &Limits);

  /// For a caller that searches by itself, in place of run(): whether to go on
  /// from \p S. It says so only once for a state.
  Expected<bool> meet(const State &S);

  /// The runs, mapped to hyperstates. This is an approximation: it may miss
  /// links, and may have paths that no run follows.
  std::unique_ptr<Automaton> abstraction() const;

private:
  struct Concrete {
    Value Key;
    StateId Hyperstate;
    bool IsRelevant, IsFinal;
  };

  StateId size() const { return States.size(); }
  ArrayRef<StateSpace::Arc> arcs(StateId S) const {
    return ArrayRef(Arcs).slice(Ends[S], Ends[S + 1] - Ends[S]);
  }
  Error record(StateId From, const Successor &Next);
  Expected<StateId> add(const State &S);

  System &Sys;
  Context &Ctx;
  StateId NumStarts = 0;
  std::vector<Concrete> States;
  llvm::DenseMap<Value, StateId> Numbers, Hyperstates;
  std::vector<std::string> Names;
  llvm::DenseMap<const Expr *, Value> Nearest;
  std::vector<StateSpace::Arc> Arcs;
  std::vector<size_t> Ends = {0};
  std::deque<Move> Moves;
  std::vector<StateSpace::Note> Notes;
};

} // namespace fvs

#endif // FVS_TRANSFORMS_HYPERSTATES_H
