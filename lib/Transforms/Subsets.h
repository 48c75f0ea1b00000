//===- Subsets.h - The frame of every subset construction -----------------===//

#ifndef FVS_LIB_TRANSFORMS_SUBSETS_H
#define FVS_LIB_TRANSFORMS_SUBSETS_H

#include "fvs/Analysis/LetterClasses.h"
#include "fvs/Support/Budget.h"

namespace fvs {

/// A deterministic state is a list of pairs, an old state and a tag, in order
/// of the states, followed by any words that a construction adds. The list is
/// preceded by its length.
class SubsetConstruction {
public:
  /// An old edge, with the tag of its source.
  struct Move {
    Edge Via;
    uint32_t Tag;
  };
  /// Given the extra words of a state and its moves on some letters, in order
  /// of their targets, appends to Members and Extra and gives the edge's marks.
  using Successor = function_ref<MarkSet(
      ArrayRef<uint32_t> OldExtra, ArrayRef<Move> Moves,
      SmallVectorImpl<uint32_t> &Members, SmallVectorImpl<uint32_t> &Extra)>;

  /// The starts have tag 0. Without \p HasTags, Members holds states alone.
  static Expected<Graph> run(Diagram &D, const Graph &G, bool HasTags,
                             ArrayRef<uint32_t> StartExtra, Successor Next,
                             Budget &Limits);
};

/// Safra's construction for a graph with the condition Inf(0). The result has
/// a parity condition.
Expected<Graph> determinizeBuchi(Diagram &D, const Graph &G, Budget &Limits);

} // namespace fvs

#endif // FVS_LIB_TRANSFORMS_SUBSETS_H
