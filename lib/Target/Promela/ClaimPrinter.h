//===- ClaimPrinter.h - Graphs as never claims ----------------------------===//

#ifndef FVS_LIB_TARGET_PROMELA_CLAIMPRINTER_H
#define FVS_LIB_TARGET_PROMELA_CLAIMPRINTER_H

#include "Program.h"
#include "fvs/IR/LabelPrinter.h"

namespace fvs::promela {

/// Labels speak of the latest step. Their event is the variable `event`, which
/// tells the other steps apart by their Moment.
class ClaimPrinter : private LabelFormulas {
public:
  explicit ClaimPrinter(Program &P) : LabelFormulas(P.M), P(P) {}

  /// The letters from \p First to \p Last.
  Label moments(Moment First, Moment Last) {
    return M.Labels.between(Letters::EventDim, P.code(First), P.code(Last));
  }
  /// The letters up to \p Last, events included.
  Label upTo(Moment Last) {
    return M.Labels.between(Letters::EventDim, 0, P.code(Last));
  }
  /// The letters after which \p T holds; the Promela calls it \p Name.
  Label condition(StringRef Name, Term T);
  /// The letters after which the system's signals leave no step in \p Allowed.
  Label rulingOut(Label Allowed);

  /// A claim that matches a prefix which leads one of \p Branches to a final
  /// state, and a run which one accepts. Their condition is Inf(0) or constant.
  std::string print(StringRef Name, ArrayRef<Graph> Branches);

  using LabelFormulas::forget;

private:
  void addTests(DimId D, Intervals Values,
                SmallVectorImpl<Formula> &Tests) override;
  void addEventTests(Intervals Values, SmallVectorImpl<Formula> &Tests);
  uint64_t countTests(DimId D, Intervals Values) override;
  std::string define(StringRef Text) override;
  Formula negate(const Formula &F) override;
  Formula spell(Term T);
  Term canHoldNext(Label L);

  Program &P;
  llvm::DenseMap<DimId, Term> Conditions;
  /// What canHoldNext() and rulingOut() have given.
  llvm::DenseMap<Label, Term> Possible;
  llvm::DenseMap<Label, Label> RuledOut;
  /// For the text of each comparison, its negation.
  llvm::StringMap<Term> Opposites;
};

} // namespace fvs::promela

#endif // FVS_LIB_TARGET_PROMELA_CLAIMPRINTER_H
