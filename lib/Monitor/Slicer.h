//===- Slicer.h - Which values of a variable a step can tell apart --------===//
//
// A variable that is only compared for equality with the step's data, or given
// to a signal or ghost, behaves alike for all values but the few that the step
// names. The slicer rewrites labels so that this shows, and finds those values.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_MONITOR_SLICER_H
#define FVS_LIB_MONITOR_SLICER_H

#include "fvs/Monitor/Plan.h"

namespace fvs {

/// \p E without `g'` and without calls that hide a variable.
const Expr *expandDefinitions(Context &Ctx, const Expr *E);

class Slicer {
public:
  /// Makes a slice for each of \p Vars. Those that \p Distinct pairs are never
  /// equal.
  Slicer(const Plan &P, ArrayRef<const Variable *> Vars,
         std::vector<Slice> &Slices,
         ArrayRef<std::pair<unsigned, unsigned>> Distinct = {});

  /// The expanded expression \p E in terms of the slices, which get its terms
  /// and tables.
  const Expr *rewrite(const Expr *E);

  /// Records that \p States can change in \p Column at the letters \p Moves,
  /// to something that depends on the labels \p Tests and on \p Values.
  void addMove(unsigned Column, Instances::Mask States, Label Moves,
               ArrayRef<Label> Tests, ArrayRef<const Expr *> Values = {});

private:
  Slice *sliceOf(const Expr &E);
  bool isStepData(const Expr &E) const;
  const Expr *rewriteNode(const Expr &E);
  const Expr *rewriteEquality(const Expr *A, const Expr *B);
  const Expr *addTerm(Expr::Kind K, const Expr *Var, const Expr *Term);
  Label whenUnnamed(size_t Depth, Label L);

  const Plan &P;
  Context &Ctx;
  std::vector<Slice> &Slices;
  ArrayRef<std::pair<unsigned, unsigned>> Distinct;
  std::vector<Diagram::Memo> Unnamed;
};

} // namespace fvs

#endif // FVS_LIB_MONITOR_SLICER_H
