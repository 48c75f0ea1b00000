//===- Matcher.h - Observing a run that breaks one clause -----------------===//
//
// A run breaks a clause when there are positions for the antecedent's points at
// which no consequent can be completed. A proof fixes those positions, and
// observes the run with two kinds of bit: that a point has been passed, and
// that a consequent with some of its points placed is blocked from here on. The
// laws of these bits follow from the rule as it is stated, so that the theorem
// is about that statement, and not about an automaton.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_TARGET_PVS_MATCHER_H
#define FVS_LIB_TARGET_PVS_MATCHER_H

#include "Readings.h"

namespace fvs::pvs {

class Matcher {
public:
  /// Adds the labels of \p Of to \p Read.
  Matcher(Readings &Read, const Instance &Of);

  /// Observes the points of \p M, where \p N puts them.
  void observeMatch(Observer &O, const RuleText::Match &M, const RuleNaming &N);
  /// Observes the antecedent's points, and that no consequent has a match.
  /// Gives false past a limit. Definitions and lemmas go to \p T.
  bool observeBreach(Observer &O, Theory &T, const RuleNaming &N);
  /// The steps at which one of the labels is an error.
  const Expr *fault() const;

  Instance Of;

private:
  using Placed = function_ref<Formula(PointId)>;
  Formula local(const Condition &C, const RuleNaming &N, Placed Before,
                Placed After);
  Formula passed(const RuleNaming &N, PointId X, bool After);
  bool observeBlocked(Observer &O, Theory &T, size_t Number,
                      const RuleNaming &N);
  void proveCompletion(Observer &O, Theory &T, size_t Number,
                       const RuleNaming &N, const Theory &Blocked);

  Readings &Read;
  Vocabulary &Words;
  const RuleText &RT;
  std::map<unsigned, Formula> LabelHolds;
};

} // namespace fvs::pvs

#endif // FVS_LIB_TARGET_PVS_MATCHER_H
