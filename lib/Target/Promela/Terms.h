//===- Terms.h - Promela's scalar expressions -----------------------------===//
//
// Terms are shared, folded, and know their bounds, which removes most checks
// from the output. Evaluating one never traps, whatever the state.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_TARGET_PROMELA_TERMS_H
#define FVS_LIB_TARGET_PROMELA_TERMS_H

#include "fvs/IR/Type.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/StringSaver.h"

namespace fvs::promela {

/// The sum of two integers of this size still fits Promela's 32 bits.
constexpr Value IntCapacity = (1 << 30) - 1;

struct Node;
using Term = const Node *;

struct Node {
  enum Kind : uint8_t {
    Constant,
    /// A scalar variable, or a scalar part of one.
    Cell,
    /// Ops[0] is an index into the cells that follow, which are Text with the
    /// index in place of its '@'.
    Element,
    /// The operand, with tighter bounds that a check has made sure of.
    Narrowed,
    Choice,
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Not
  };

  Kind K = Constant;
  Value Low = 0, High = 0;
  ArrayRef<Term> Ops;
  /// A cell's name; a constant's, if it has one.
  StringRef Text;

  bool isConstant() const { return K == Constant; }
  bool isTrue() const { return K == Constant && Low; }
  bool isFalse() const { return K == Constant && !Low; }
};

class Terms {
public:
  Terms() : True(constant(1, "true")), False(constant(0, "false")) {}

  size_t size() const { return Known.size(); }

  Term constant(Value V, StringRef Name = "");
  Term cell(StringRef Name, Value Low, Value High);
  /// The one of \p Options at \p Index; any of them if there is no such.
  Term element(Term Index, ArrayRef<Term> Options);
  Term narrow(Term A, Value Low, Value High);
  Term choice(Term If, Term Then, Term Else);
  Term negate(Term A);
  Term both(Term A, Term B) { return logic(Node::And, A, B); }
  Term either(Term A, Term B) { return logic(Node::Or, A, B); }
  Term any(ArrayRef<Term> List);
  Term equal(Term A, Term B);
  Term less(Term A, Term B) { return order(Node::Less, A, B); }
  Term atMost(Term A, Term B) { return order(Node::LessEqual, A, B); }
  Term within(Term A, Value Low, Value High);
  /// The operands are within IntCapacity, and a divisor is never 0.
  Term arithmetic(Node::Kind K, Term A, Term B);
  Term plus(Term A, Value V);

private:
  Term make(Node::Kind K, Value Low, Value High, ArrayRef<Term> Ops,
            StringRef Text = "");
  Term truth(bool B) const { return B ? True : False; }
  Term logic(Node::Kind K, Term A, Term B);
  bool shift(Term &A, Term &B);
  Term order(Node::Kind K, Term A, Term B);

  llvm::BumpPtrAllocator Arena;
  llvm::UniqueStringSaver Texts{Arena};
  llvm::DenseMap<ArrayRef<Value>, Term> Known;

public:
  const Term True, False;
};

/// Adds the nodes that \p Root is made of to \p Seen.
void collect(Term Root, llvm::DenseSet<Term> &Seen);

/// Writes terms as text that is linear in their nodes: a large part is put in a
/// scratch variable first. The cells must not change while it is in use.
class TermPrinter {
public:
  static constexpr StringRef Scratch = "fvs_scratch";

  /// The text of \p T, once Statements have run.
  std::string print(Term T) { return text(T).Text; }
  /// Puts \p T in a scratch variable, and returns that.
  std::string save(Term T);
  /// Whether \p T needs no scratch variable.
  static bool isSmall(Term T);

  /// Each assigns the next scratch variable.
  std::vector<std::string> Statements;

private:
  struct Printed {
    std::string Text;
    int Precedence = 0;
    size_t Size = 1;
  };
  const Printed &text(Term T);
  Printed compose(Term T);
  std::string assign(StringRef Text);

  llvm::DenseMap<Term, Printed> Done;
};

} // namespace fvs::promela

#endif // FVS_LIB_TARGET_PROMELA_TERMS_H
