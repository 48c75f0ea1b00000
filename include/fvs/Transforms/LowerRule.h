//===- LowerRule.h - From whole rules to graphs ---------------------------===//
//
// Adds to the tableau what lies around a clause: `&&`, `forall`, `infinite`,
// and defined ghosts with their closing step. Defined ghosts end up in the
// states; free ghosts stay in the labels until a group is projected.
//
// A rule that reads a system's signals gets no closing step here. Whoever knows
// the system's last state must feed that step to the graph.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_TRANSFORMS_LOWERRULE_H
#define FVS_TRANSFORMS_LOWERRULE_H

#include "fvs/Analysis/RuleGroups.h"
#include "fvs/Engine/Evaluator.h"
#include "fvs/IR/Graph.h"
#include "fvs/IR/Rule.h"
#include "fvs/Support/Budget.h"

namespace fvs {

/// The traces that a lowered rule is to accept.
enum class Goal : uint8_t {
  /// Those that satisfy the rule. This graph is minimized.
  Satisfied,
  /// Those that do not; made without complementing.
  Violated,
  /// Those in which an antecedent matches.
  Triggered,
  /// The finite ones in which a label or a ghost of the rule meets an error in
  /// the model, at a step that does not violate the rule anyway. The graph has
  /// a path for every prefix that the rule allows, and one final state.
  Faulty
};

struct LoweredRule {
  /// Except for Goal::Faulty, it has no edge where there is an error.
  Graph G;
  /// One of the errors, if any can happen.
  std::optional<Failure> Fault;
};

/// The instance of \p R in which its parameters are \p Bindings.
Expected<LoweredRule> lowerInstance(Module &M, const Rule &R,
                                    ArrayRef<Binding> Bindings, Goal Wanted,
                                    Budget &Limits);

/// The graph of a flat automaton, or the traces that satisfy every instance of
/// a Rule.
Expected<LoweredRule> lowerRule(Module &M, const Unit &U, Budget &Limits);

/// The traces that satisfy all of \p Rules, with the free ghosts still in the
/// labels; projectGhosts() removes them.
Expected<Graph> lowerTogether(Module &M, ArrayRef<const Unit *> Rules,
                              Budget &Limits);

} // namespace fvs

#endif // FVS_TRANSFORMS_LOWERRULE_H
