//===- LabelPrinter.h - Labels as Boolean formulas ------------------------===//
//
// A formula follows the diagram, and large parts of it are given names, so all
// the text together is linear in the diagram however many cubes there are.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_IR_LABELPRINTER_H
#define FVS_IR_LABELPRINTER_H

#include "fvs/IR/Module.h"

namespace fvs {

/// The shape of the formulas. A subclass spells their atoms.
class LabelFormulas {
public:
  explicit LabelFormulas(Module &M) : M(M) {}
  virtual ~LabelFormulas();

  /// The formula for a set of letters. It is valid until the next call.
  StringRef text(Label L) { return formula(L).Text; }
  /// Makes every formula anew from here on.
  void forget() { Known.clear(); }

protected:
  struct Formula {
    enum Shape : uint8_t { Atom, Comparison, Conjunction, Disjunction };
    std::string Text;
    Shape Top = Atom;
    /// The number of atoms.
    size_t Size = 1;
  };
  using Intervals = ArrayRef<Diagram::Interval>;

  /// Tests for which one holds exactly where \p D is in \p Values. For the
  /// event, the interval that ends its domain stands for the other step.
  virtual void addTests(DimId D, Intervals Values,
                        SmallVectorImpl<Formula> &Tests) = 0;
  /// What addTests() would cost; UINT64_MAX if it cannot spell these values.
  virtual uint64_t countTests(DimId D, Intervals Values);
  /// May spell the first tests of \p Rest along with \p E, and move past them.
  virtual std::optional<Formula> withArguments(const Event &E, Label &Rest) {
    return std::nullopt;
  }
  /// Records a large formula, and returns its name.
  virtual std::string define(StringRef Text) = 0;
  virtual Formula negate(const Formula &F);

  const Formula &formula(Label L);
  Formula join(ArrayRef<Formula> Parts, Formula::Shape Operator) const;

  Module &M;
  StringRef AndText = " && ", OrText = " || ";
  StringRef TrueText = "true", FalseText = "false";

private:
  Formula build(Label L);
  Formula buildTerm(Label L, Label Child, Intervals Inside, Intervals Outside);

  llvm::DenseMap<Label, Formula> Known;
};

/// Spells labels as the source languages do: `ask(1, _) && mode != red`.
class LabelPrinter : public LabelFormulas {
public:
  using LabelFormulas::LabelFormulas;

  /// The formula, or "internal". It may use names such as ^1 for large parts.
  StringRef text(Label L) {
    return L == InternalLabel ? "internal" : LabelFormulas::text(L);
  }
  /// A line `^1 = formula` for each name that has been used so far.
  ArrayRef<std::string> definitions() const { return Definitions; }

protected:
  /// \p E is null for the other step.
  virtual std::string spellEvent(const Event *E);
  virtual Formula spellDimension(DimId D);
  virtual std::string spellValue(const Type &T, Value V) {
    return M.Ctx.str(T, V);
  }

private:
  void addTests(DimId D, Intervals Values,
                SmallVectorImpl<Formula> &Tests) override;
  uint64_t countTests(DimId D, Intervals Values) override;
  std::optional<Formula> withArguments(const Event &E, Label &Rest) override;
  std::string define(StringRef Text) override;
  Formula negate(const Formula &F) override;

  std::vector<std::string> Definitions;
  /// The `!=` for each `==` that has been made.
  llvm::StringMap<std::string> Opposites;
};

} // namespace fvs

#endif // FVS_IR_LABELPRINTER_H
