//===- Tableau.h - From a scenario rule to a graph ------------------------===//
//
// Asteasuain and Braberman's tableau, with an acceptance condition added.
// docs/tableau.md gives the construction and the argument for it.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_TRANSFORMS_TABLEAU_H
#define FVS_TRANSFORMS_TABLEAU_H

#include "fvs/IR/Graph.h"
#include "fvs/IR/Rule.h"
#include "fvs/Support/Budget.h"

namespace fvs {

/// The letters at which a label of a clause holds.
using LabelFunction = function_ref<Label(const Expr &)>;

/// The finite and infinite traces that satisfy \p C. The graph is deterministic
/// unless the consequents forbid more than five different labels up to `end`.
Expected<Graph> buildTableau(Diagram &D, const Clause &C, LabelFunction Lower,
                             Budget &Limits);

/// Those that do not, as a small nondeterministic generalized Büchi automaton.
Expected<Graph> buildNegatedTableau(Diagram &D, const Clause &C,
                                    LabelFunction Lower, Budget &Limits);

} // namespace fvs

#endif // FVS_TRANSFORMS_TABLEAU_H
