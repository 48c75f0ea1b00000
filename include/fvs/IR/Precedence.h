//===- Precedence.h - How tightly the operators bind ----------------------===//

#ifndef FVS_IR_PRECEDENCE_H
#define FVS_IR_PRECEDENCE_H

#include "fvs/Support/LLVM.h"
#include "llvm/ADT/StringSwitch.h"

namespace fvs::precedence {

/// From the loosest to the tightest.
enum Level {
  Lowest,
  Choice,
  Implication,
  Disjunction,
  Conjunction,
  Equality,
  Relation,
  Interval,
  Sum,
  Product,
  Unary,
  Primary
};

/// The level of an infix operator; Primary for any other text.
inline Level ofInfix(StringRef Operator) {
  return llvm::StringSwitch<Level>(Operator)
      .Case("?", Choice)
      .Case("=>", Implication)
      .Case("||", Disjunction)
      .Case("&&", Conjunction)
      .Cases("==", "!=", Equality)
      .Cases("<", "<=", ">", ">=", "in", "!in", Relation)
      .Case("..", Interval)
      .Cases("+", "-", Sum)
      .Cases("*", "/", "%", Product)
      .Default(Primary);
}

} // namespace fvs::precedence

#endif // FVS_IR_PRECEDENCE_H
