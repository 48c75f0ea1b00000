//===- Formula.h - Boolean formulas over numbered leaves ------------------===//

#ifndef FVS_LIB_TARGET_PVS_FORMULA_H
#define FVS_LIB_TARGET_PVS_FORMULA_H

#include "Theory.h"
#include "llvm/ADT/StringMap.h"

namespace fvs::pvs {

/// A Boolean formula over numbered leaves. Building one folds constants.
struct Formula {
  enum Kind : uint8_t { False, True, Leaf, Not, And, Or };
  Kind K = True;
  unsigned Number = 0;
  std::vector<Formula> Ops;

  static Formula of(bool B) { return {B ? True : False}; }
  Formula operator!() const;
  Formula operator&(const Formula &Other) const { return join(And, Other); }
  Formula operator|(const Formula &Other) const { return join(Or, Other); }
  Formula implies(const Formula &Other) const { return (!*this) | Other; }
  Formula iff(const Formula &Other) const {
    return implies(Other) & Other.implies(*this);
  }
  /// False, True, or Leaf if that depends on a value that is Leaf.
  Kind evaluate(ArrayRef<Kind> Values) const;

private:
  Formula join(Kind Operator, const Formula &Other) const;
};

/// Gives each leaf its text, in which `$` stands for the position.
class Vocabulary {
public:
  Formula leaf(StringRef Text);
  /// The predicate on positions \p Test, at this one or the next, which is
  /// written as PVS would rewrite it.
  Formula now(StringRef Test) { return leaf(cat(Test, "($)")); }
  Formula next(StringRef Test) { return leaf(cat(Test, "(1 + $)")); }
  std::string print(const Formula &F, StringRef Position = "n") const;
  size_t size() const { return Leaves.size(); }

private:
  Texts Leaves;
  llvm::StringMap<unsigned> Numbers;
};

} // namespace fvs::pvs

#endif // FVS_LIB_TARGET_PVS_FORMULA_H
