//===- Walk.h - Following some steps through a system ---------------------===//
//
// Keeps every state that the steps so far can lead to, internal steps included,
// so the system may be nondeterministic, and need not be finite.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_ENGINE_WALK_H
#define FVS_ENGINE_WALK_H

#include "fvs/Engine/System.h"
#include "fvs/Support/Budget.h"
#include "llvm/ADT/DenseSet.h"

namespace fvs {

class Walk {
public:
  Walk(System &Sys, Budget &Limits)
      : Sys(Sys), Ctx(Sys.module().Ctx), Limits(Limits) {}

  /// Whether there is a start state; \p Given overrides start values.
  Expected<bool> start(ArrayRef<Binding> Given = {});
  /// Takes the visible steps that pass \p Filter, if there are any.
  Expected<bool> advance(StepFilter Filter);
  /// Takes back the last step, if there is one.
  bool undo();

  std::vector<State> states() const;
  /// Each visible step that is possible now, once.
  std::vector<Step> nextSteps();
  /// Whether some state is final; steps() then leads to that one.
  bool canStop();
  /// The visible steps of a path to one of the states.
  std::vector<Step> steps() const;
  /// How many it has passed through.
  size_t numStates() const { return Nodes.size(); }

  /// The first reason why some path could not be followed.
  std::optional<Move> Fault;

private:
  struct Node {
    Value Key;
    size_t Parent;
    Step Taken;
  };
  static constexpr size_t NoParent = SIZE_MAX;

  State state(size_t Index) const { return State(Ctx.parts(Nodes[Index].Key)); }
  Error add(const Successor &Next, size_t Parent);
  Error expand(size_t Index, StepFilter Filter);
  Expected<bool> closeLayer(size_t First);

  System &Sys;
  Context &Ctx;
  Budget &Limits;
  std::vector<Node> Nodes;
  /// Where the states after each step start in Nodes.
  std::vector<size_t> Layers;
  llvm::DenseSet<Value> InLayer;
  size_t Chosen = NoParent;
};

} // namespace fvs

#endif // FVS_ENGINE_WALK_H
