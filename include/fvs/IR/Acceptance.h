//===- Acceptance.h - Which infinite runs are accepted --------------------===//

#ifndef FVS_IR_ACCEPTANCE_H
#define FVS_IR_ACCEPTANCE_H

#include "fvs/Support/LLVM.h"
#include <vector>

namespace fvs {

/// The marks on an edge, one bit each.
using MarkSet = uint64_t;
constexpr unsigned MaxMarks = 64;
constexpr MarkSet markBit(unsigned Mark) { return MarkSet(1) << Mark; }

/// A positive Boolean formula over Inf(m), "mark m comes infinitely often",
/// and its negation Fin(m), as in HOA. Building one folds constants, flattens
/// nested operators and drops repeated operands.
class Acceptance {
public:
  enum Kind : uint8_t { False, True, Inf, Fin, And, Or };

  static Acceptance none() { return {False, 0}; }
  static Acceptance all() { return {True, 0}; }
  static Acceptance inf(unsigned Mark) { return {Inf, Mark}; }
  static Acceptance fin(unsigned Mark) { return {Fin, Mark}; }
  Acceptance operator&(const Acceptance &Other) const {
    return combine(And, Other);
  }
  Acceptance operator|(const Acceptance &Other) const {
    return combine(Or, Other);
  }
  Acceptance operator~() const;
  bool operator==(const Acceptance &Other) const = default;

  Kind kind() const { return K; }
  bool isConstant() const { return K <= True; }
  unsigned mark() const { return Mark; }
  ArrayRef<Acceptance> operands() const { return Operands; }

  /// Whether a run is accepted whose recurring marks are exactly \p Seen.
  bool accepts(MarkSet Seen) const;
  /// The marks that occur in it, and those that occur under Fin.
  MarkSet marks() const { return marksUnder(Inf) | marksUnder(Fin); }
  MarkSet finMarks() const { return marksUnder(Fin); }
  /// One more than the highest mark.
  unsigned numMarks() const;
  /// Whether it is True, or a conjunction of Inf.
  bool isGeneralizedBuchi() const;

  /// Puts \p Meaning(m) for each Inf(m), and its negation for each Fin(m).
  Acceptance replace(function_ref<Acceptance(unsigned)> Meaning) const;
  /// What is left for runs in which \p Recurring all recur, and \p Absent
  /// don't.
  Acceptance assume(MarkSet Recurring, MarkSet Absent) const;
  Acceptance shifted(unsigned By) const;

  /// In HOA's syntax.
  void print(raw_ostream &OS) const;

private:
  Acceptance(Kind K, unsigned Mark) : K(K), Mark(Mark) {}
  Acceptance combine(Kind Operator, const Acceptance &Other) const;
  MarkSet marksUnder(Kind Atom) const;

  Kind K;
  unsigned Mark;
  std::vector<Acceptance> Operands;
};

} // namespace fvs

#endif // FVS_IR_ACCEPTANCE_H
