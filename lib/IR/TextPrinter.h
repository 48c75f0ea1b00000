//===- TextPrinter.h - The printer of .air text ---------------------------===//
//
// Whatever a unit needs is declared when it is first printed, in a section
// that comes earlier in the file. Only edges are not buffered.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_IR_TEXTPRINTER_H
#define FVS_LIB_IR_TEXTPRINTER_H

#include "ScopedMap.h"
#include "fvs/IR/Automaton.h"
#include "fvs/IR/Composition.h"
#include "fvs/IR/LabelPrinter.h"
#include "fvs/IR/Rule.h"
#include "llvm/ADT/DenseSet.h"
#include <set>

namespace fvs::air {

/// \p Name as one token; a string, if it cannot stand between backticks.
std::string spellName(StringRef Name);

class Printer : private LabelPrinter {
public:
  explicit Printer(Module &M) : LabelPrinter(M) {}
  void print(raw_ostream &OS);

private:
  struct Variables {
    /// How each is referred to, and how many of its name a name hides.
    ScopedMap<const Variable *, std::string> References;
    ScopedMap<std::string_view, unsigned> Hidden;
  };
  /// Takes out of scope what is bound while it lives.
  struct Scope {
    explicit Scope(Printer &P) : P(P), Size(P.Bound.Hidden.size()) {}
    ~Scope() {
      P.Bound.References.truncate(Size);
      P.Bound.Hidden.truncate(Size);
    }
    Printer &P;
    size_t Size;
  };

  // PrintTextExpr.cpp
  std::string type(const Type &T);
  std::string definition(const Type &T);
  std::string bind(const Variable &V);
  std::string bindAll(ArrayRef<const Variable *> Params);
  std::string variable(const Variable &V);
  std::string function(const Function &F);
  std::string fields(ArrayRef<Field> Fields);
  std::string expr(const Expr &E, bool IsOperand = false);
  std::string exprs(ArrayRef<const Expr *> List);
  std::string bareExpr(const Expr &E);
  std::string call(const Expr &E);
  std::string spellEvent(const Event *E) override;
  Formula spellDimension(DimId D) override;
  std::string spellValue(const Type &T, Value V) override;
  static std::string numbered(StringRef Name, llvm::StringMap<unsigned> &Used);

  // PrintText.cpp
  void printAlphabet(raw_ostream &OS);
  void printSignals(raw_ostream &OS);
  void printDimensions(raw_ostream &OS, ArrayRef<Label> Labels);
  void printInterface(raw_ostream &OS, const Interface &Shows);
  void printUnit(raw_ostream &OS, const Unit &U);
  void printScenario(raw_ostream &OS, StringRef Keyword, const Scenario &S);
  void printRule(raw_ostream &OS, const Rule &R);
  void printTerm(raw_ostream &OS, const Term &T);
  void printBlock(raw_ostream &OS, ArrayRef<Stmt> Body, unsigned Indent);
  void printTransition(raw_ostream &OS, const Transition &T);
  void printGuarded(raw_ostream &OS, const GuardedAutomaton &A);
  void printNetwork(raw_ostream &OS, const Network &N);
  void printStates(raw_ostream &OS, const Automaton &A);

  std::string Types, Functions, Actions;
  /// How each type, function and internal action is referred to.
  llvm::DenseMap<const void *, std::string> References;
  /// The types and functions that the module lists.
  llvm::DenseSet<const void *> Listed;
  /// The named types that the module does not list, which may be copies.
  std::vector<const Type *> Aliases;
  llvm::StringMap<unsigned> TypeNames, FunctionNames, ActionNames;
  Variables Bound;
  llvm::DenseMap<DimId, unsigned> Predicates;
  std::set<Value> OpaqueValues;
};

} // namespace fvs::air

#endif // FVS_LIB_IR_TEXTPRINTER_H
