//===- Refine.h - The coarsest stable partition of the states -------------===//

#ifndef FVS_LIB_TRANSFORMS_REFINE_H
#define FVS_LIB_TRANSFORMS_REFINE_H

#include "fvs/IR/Graph.h"
#include "fvs/Support/Budget.h"

namespace fvs {

enum class Matching : uint8_t {
  /// Strong bisimulation, where any two labels are equal or disjoint.
  Disjoint,
  /// Strong bisimulation, with any labels.
  Overlapping,
  /// Branching bisimulation, in which a label matches only itself. An internal
  /// edge without marks must lead to a lower state; or else it is a loop, and
  /// counts as a step.
  Branching
};

/// For each state, the lowest that is bisimilar to it and has the same entry in
/// \p Colors. That is empty, or numbers its colors from 0 with no gap.
Expected<std::vector<StateId>> refine(Diagram &D, const Graph &G, Matching How,
                                      std::vector<uint32_t> Colors,
                                      Budget &Limits);

/// For each state, the lowest that may be bisimilar to it, where any two labels
/// are equal or disjoint.
std::vector<StateId> guessBisimilar(const Diagram &D, const Graph &G);
/// Whether that guess is right, after a few repairs. It stays a guess if not.
bool confirmBisimilar(const Graph &G, std::vector<StateId> &Lowest);

/// As refine(), in O(m log n) steps, but slower ones. It splits \p Blocks,
/// which has a color for each state. \p Actions is empty, or has a number for
/// each edge that stands for its label and marks.
Error refineByConstellations(const Graph &G, ArrayRef<uint32_t> Actions,
                             bool IsBranching, std::vector<uint32_t> &Blocks,
                             Budget &Limits);

/// Strong bisimulation by the quickest way that the labels allow. \p ListsSteps
/// is set as LetterClasses::listsSteps() says.
Expected<std::vector<StateId>> findBisimilar(Diagram &D, const Graph &G,
                                             std::vector<uint32_t> Colors,
                                             bool &ListsSteps, Budget &Limits);

/// As collapse(). With \p KeepsLabels it only drops repeated edges. \p Numbers
/// gets the new number of each representative, or NoState.
Graph collapse(Diagram &D, const Graph &G, ArrayRef<StateId> Representative,
               bool KeepsLabels, std::vector<StateId> &Numbers);

/// The quotient of a graph whose states are all reachable.
Expected<Graph> mergeBisimilar(Diagram &D, Graph G, Budget &Limits);

/// Shrinks the trimmed \p G by bisimulation and, unless it \p IsDeterministic,
/// by simulation. The language stays.
Expected<Graph> reduce(Diagram &D, Graph G, bool IsDeterministic,
                       Budget &Limits);

} // namespace fvs

#endif // FVS_LIB_TRANSFORMS_REFINE_H
