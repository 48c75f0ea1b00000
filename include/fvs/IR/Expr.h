//===- Expr.h - Expressions and statements --------------------------------===//
//
// Typed, immutable trees that a Context owns. A label of a rule is a Boolean
// expression too: the step pattern `ask(1) [p]` is
// `IsEvent(ask) && p && Argument(ask, 0) == 1`. Frontends limit their depth,
// so code may recurse on them.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_IR_EXPR_H
#define FVS_IR_EXPR_H

#include "fvs/IR/Context.h"

namespace fvs {

struct Event;
struct Expr;
struct Signal;

/// A state variable, or a name bound by a quantifier, a parameter list or a
/// statement. Its address is its identity, and names may repeat.
struct Variable {
  StringRef Name;
  const Type *Ty = nullptr;
  Location Loc;
};

/// A `fn`. It is not recursive, and its body reads only its parameters.
struct Function {
  StringRef Name;
  Location Loc;
  std::vector<const Variable *> Params;
  const Expr *Body = nullptr;
};

struct Expr {
  enum Kind : uint8_t {
#define FVS_EXPR(Name, Spelling, Arity) Name,
#include "fvs/IR/Expr.def"
  };

  Kind K = Constant;
  const Type *Ty = nullptr;
  Location Loc;
  ArrayRef<const Expr *> Ops;
  /// Expr.def says which of these each kind uses.
  Value Imm = 0;
  const Variable *Var = nullptr;
  const Function *Fn = nullptr;
  const Event *Ev = nullptr;
  const Signal *Sig = nullptr;
  StringRef Text;

  const Expr &op(unsigned I) const { return *Ops[I]; }
  bool isTrue() const { return K == Constant && Imm; }

  /// The operator or function name in the source languages, if there is one.
  static StringRef spelling(Kind K);

  /// Calls \p Visit on every node, parents first; not on a function's body.
  void walk(function_ref<void(const Expr &)> Visit) const;

  /// Prints in the syntax of the source languages, for people.
  void print(raw_ostream &OS, Context &Ctx) const;
  std::string str(Context &Ctx) const;
};

/// A variable and its value.
using Binding = std::pair<const Variable *, Value>;

/// Makes expressions at one location. It does not check types.
class ExprBuilder {
public:
  explicit ExprBuilder(Context &Ctx, Location Loc = {}) : Ctx(Ctx), Loc(Loc) {}

  /// For the caller to fill in what \p K needs beyond its operands.
  Expr *make(Expr::Kind K, const Type *Ty, ArrayRef<const Expr *> Ops = {});

  const Expr *constant(const Type *Ty, Value V);
  const Expr *boolean(bool B) { return constant(Ctx.boolType(), B); }
  const Expr *read(const Variable *V);
  const Expr *isEvent(const Event *E);
  const Expr *argument(const Event *E, unsigned Index);
  const Expr *observe(const Signal *S, ArrayRef<const Expr *> Args = {},
                      bool After = false);
  /// An operator with a Boolean result.
  const Expr *test(Expr::Kind K, ArrayRef<const Expr *> Ops) {
    return make(K, Ctx.boolType(), Ops);
  }
  /// All of \p Ops, leaving out those that are null or true.
  const Expr *conjunction(ArrayRef<const Expr *> Ops);
  /// \p E as a value of \p Ty, with a check of bounds if one could fail.
  const Expr *convert(const Expr *E, const Type *Ty);

  /// \p E with each node replaced for which \p Replace gives an expression.
  const Expr *rewrite(const Expr *E,
                      function_ref<const Expr *(const Expr &)> Replace);
  /// \p E with constants in place of variables; later bindings win.
  const Expr *substitute(const Expr *E, ArrayRef<Binding> Bindings);

private:
  Context &Ctx;
  Location Loc;
};

/// A statement of a transition's body. Updates are simultaneous: every
/// expression reads the state as it was before the step, or after the last
/// Step or Fixpoint statement.
struct Stmt {
  enum Kind : uint8_t {
    /// Place = Val. The place is a state variable under Field and Index nodes.
    Assign,
    /// The step exists only if Val holds.
    Require,
    /// Runs Body with Var bound to Val. A call of a `proc` is inlined so.
    Let,
    /// Runs Body if Val holds, and Else if not.
    If,
    /// Runs Body with Var bound to each member of the collection Val.
    Forall,
    /// Runs Body with Var bound to any one member of the collection Val; a
    /// `where` is a Require at the start of Body.
    Choose,
    /// The event's last parameter is Val. The rest of the body is skipped.
    Return,
    /// Runs Body, and applies the updates made so far.
    Step,
    /// Repeats Step until nothing changes or Body is not possible.
    Fixpoint
  };

  Kind K = Require;
  Location Loc;
  const Expr *Place = nullptr, *Val = nullptr;
  const Variable *Var = nullptr;
  std::vector<Stmt> Body, Else;
};

} // namespace fvs

#endif // FVS_IR_EXPR_H
