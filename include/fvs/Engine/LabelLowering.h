//===- LabelLowering.h - From expressions to sets of letters --------------===//
//
// Boolean structure becomes operations on diagrams. A comparison of one
// dimension with a constant becomes an interval. Any other atom is evaluated
// for each value of the dimensions that it reads, or, if those are too many,
// becomes a predicate. So does an atom that reads something with no value
// here: an unbound variable, or a defined ghost. Monitors rely on that to get
// one automaton for every instance of a rule.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_ENGINE_LABELLOWERING_H
#define FVS_ENGINE_LABELLOWERING_H

#include "fvs/Engine/Evaluator.h"
#include "fvs/IR/Module.h"

namespace fvs {

class LabelLowering : private Environment {
public:
  explicit LabelLowering(Module &M, ArrayRef<Binding> Bindings = {});

  /// If set, it gives each defined ghost's value before the step.
  std::function<Value(const Signal &, ArrayRef<Value> Args)> GhostValue;

  /// Where an evaluation failed, which counts as false. A failure inside a
  /// predicate is not among these.
  std::vector<std::pair<Label, Failure>> Faults;

  /// The letters at which the Boolean expression \p E holds.
  Label lower(const Expr &E);

  /// For each value that \p Ghost can have after the step, the letters that
  /// give it; nothing if there are too many to list. Needs GhostValue.
  using Cases = std::vector<std::pair<Value, Label>>;
  std::optional<Cases> ghostAfter(const Signal &Ghost, ArrayRef<Value> Args);

private:
  Label lower(const Expr &E, Label Where);
  Label lowerJunction(bool IsAnd, size_t Size, Label Where,
                      function_ref<Label(size_t, Label)> LowerOperand);
  Label lowerAtom(const Expr &E, Label Where);
  std::optional<Label> lowerComparison(const Expr &E);
  std::optional<Label> lowerByGhost(const Expr &E, Label Where);
  std::optional<Label> compare(const Expr &Place, Expr::Kind K, Value V);
  std::optional<Cases> cases(const Expr &E, Label Where);
  bool enumerate(const Expr &E, Label Where, uint64_t Width,
                 std::map<Value, SmallVector<Label, 1>> &Found);
  bool evaluateAll(ArrayRef<const Expr *> Ops, SmallVectorImpl<Value> &Values);
  DimId dimensionOf(const Expr &Leaf, ArrayRef<Value> Args,
                    ArrayRef<Value> Path);

  std::optional<Value> read(const Expr &Leaf, ArrayRef<Value> Args,
                            ArrayRef<Value> Path) override;
  std::optional<Value> readPart(const Expr &Leaf, ArrayRef<Value> Args,
                                const Type &T, SmallVectorImpl<Value> &Path);
  std::optional<Value> assumed(DimId D);

  Module &M;
  Letters &L;
  Evaluator Eval;
  /// The values being tried, and the dimension that the evaluation lacked.
  SmallVector<std::pair<DimId, Value>> Assumed;
  DimId Wanted = Diagram::NoDim;
};

} // namespace fvs

#endif // FVS_ENGINE_LABELLOWERING_H
