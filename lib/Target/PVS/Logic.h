//===- Logic.h - Building expressions for a prover ------------------------===//
//
// PVS functions are total, so a theory cannot leave an error in the model to
// evaluation. It states instead, as one more expression, when there is one.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_TARGET_PVS_LOGIC_H
#define FVS_LIB_TARGET_PVS_LOGIC_H

#include "fvs/IR/Alphabet.h"

namespace fvs::pvs {

/// The most values that a theory lists one by one.
constexpr uint64_t MaxDomain = 256;

/// Whether \p T holds no set or map, so that PVS compares it by its spelling.
bool isPlain(const Type &T);
/// Whether PVS can evaluate `=` on \p T. On lists of two lengths it fails.
bool isComparable(const Type &T);
/// Whether a theory goes through the values of \p T one by one.
bool hasDomain(const Context &Ctx, const Type &T);
/// Whether a proof splits a parameter of type \p T into its values.
bool isSplit(const Context &Ctx, const Type &T);
/// The type whose values tell apart two sets, or two maps, and whether a theory
/// goes through them one by one.
const Type &memberType(const Type &A, const Type &B);
bool haveDomain(const Context &Ctx, const Type &A, const Type &B);
inline bool isEmptyList(const Expr &E) {
  return E.Ty->K == Type::List &&
         (E.K == Expr::Constant ? !E.Imm : E.K == Expr::Make && E.Ops.empty());
}
/// Whether PVS can evaluate \p E, which may be null, at given values.
bool isExecutable(const Context &Ctx, const Expr *E);
/// Whether some node of \p E, which may be null, passes \p Test.
bool mentions(const Expr *E, function_ref<bool(const Expr &)> Test);

/// A label, taken at one event.
struct SolvedLabel {
  /// One for each parameter. Those that the label leaves open read Open.
  std::vector<const Expr *> Args;
  std::vector<const Variable *> Open;
  const Expr *Rest = nullptr;
};

/// An ExprBuilder that folds constants. Where an operand may be null, that
/// stands for true in all() and for false in any().
class Logic : public ExprBuilder {
public:
  explicit Logic(Context &Ctx) : ExprBuilder(Ctx), Ctx(Ctx) {}

  static bool isFalse(const Expr *E) {
    return E->K == Expr::Constant && !E->Imm;
  }
  const Expr *integer(Value V) { return constant(Ctx.intType(), V); }
  const Expr *all(ArrayRef<const Expr *> Ops) { return join(Expr::And, Ops); }
  const Expr *any(ArrayRef<const Expr *> Ops) { return join(Expr::Or, Ops); }
  const Expr *negate(const Expr *E) { return fold(test(Expr::Not, E)); }
  const Expr *equal(const Expr *A, const Expr *B) {
    return fold(test(Expr::Equal, {A, B}));
  }
  const Expr *choice(const Expr *If, const Expr *Then, const Expr *Else) {
    return fold(make(Expr::Conditional, Else->Ty, {If, Then, Else}));
  }
  const Expr *field(const Expr *Record, unsigned Index);
  const Expr *length(const Expr *E);
  const Expr *values(const Type *T);
  const Variable *variable(StringRef Name, const Type *T);
  const Expr *bind(Expr::Kind K, const Type *T, const Variable *Var,
                   ArrayRef<const Expr *> Ops);
  /// The aggregate \p V, built from its parts.
  const Expr *spellOut(const Type &T, Value V);
  /// \p Body for some value of each of \p Vars.
  const Expr *some(ArrayRef<const Variable *> Vars, const Expr *Body);

  /// \name Nodes that the IR has no use for
  /// @{
  /// \p E in the state after the step: an Observe with no Sig.
  const Expr *next(const Expr *E);
  /// That the state is final: an At with no state.
  const Expr *isFinal();
  /// That this very step is possible: an Enabled with an Ev, and with Imm
  /// set if an error does not count.
  const Expr *canTake(const Event &Ev, ArrayRef<const Expr *> Args,
                      bool Safely = false);
  /// That \p Steps, each made by canTake(), are a sentence, or if Imm is set a
  /// prefix: a Call with no Fn.
  const Expr *accepts(ArrayRef<const Expr *> Steps, bool IsPrefix);
  /// @}

  /// As rewrite(), and folds what becomes constant.
  const Expr *replace(const Expr *E,
                      function_ref<const Expr *(const Expr &)> Replace);
  const Expr *replace(const Expr *E, const Variable *Var, const Expr *By);
  /// \p E at a step of \p Ev.
  const Expr *atEvent(const Expr *E, const Event *Ev);
  SolvedLabel solve(const Expr *Label, const Event &Ev);

  /// That \p E is a value of \p T. A theory's own types have no bounds, so
  /// this is what confines a parameter.
  const Expr *typed(const Expr *E, const Type &T);
  /// When evaluating \p E is an error in the model.
  const Expr *fault(const Expr *E);

  Context &Ctx;
  /// Whether fault() has counted an error at any member of a set with no order,
  /// though a quantifier may stop before it.
  bool OverstatesFaults = false;

private:
  const Expr *join(Expr::Kind K, ArrayRef<const Expr *> Ops);
  const Expr *fold(const Expr *E);
  const Expr *within(const Expr *E, const Type *From, const Type &To);
  const Expr *between(const Expr *E, const Type *From, const Type &To);
  const Expr *ownFault(const Expr &E);
  const Expr *binderFault(const Expr &E);

  llvm::DenseMap<const Function *, const Function *> FaultFunctions;
};

} // namespace fvs::pvs

#endif // FVS_LIB_TARGET_PVS_LOGIC_H
