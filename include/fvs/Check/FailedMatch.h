//===- FailedMatch.h - Where a trace fails a rule -------------------------===//
//
// Automata say that a rule fails, but not where its points were. This finds
// them by backtracking, for reports only: no verdict rests on it.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_CHECK_FAILEDMATCH_H
#define FVS_CHECK_FAILEDMATCH_H

#include "fvs/Engine/Evaluator.h"
#include "fvs/IR/Rule.h"

namespace fvs {

/// \p Label as the user wrote it, if that is one short line.
std::string quoteLabel(Context &Ctx, const Expr &Label);

struct MatchedPoint {
  /// The point's name, or else its label.
  std::string Name;
  /// The cycle's steps are numbered after the prefix's.
  size_t Position = 0;
};

/// The earliest match of an antecedent that no consequent extends. The steps of
/// \p T give every signal, and the closing step if the rule sees one. The
/// result is empty if there is no such match, or if finding it takes too long.
std::vector<MatchedPoint> findFailedMatch(Context &Ctx, const Rule &R,
                                          ArrayRef<Binding> Bindings,
                                          const Trace &T);

} // namespace fvs

#endif // FVS_CHECK_FAILEDMATCH_H
