//===- VerifyExpr.h - Checking types and expressions ----------------------===//

#ifndef FVS_LIB_IR_VERIFYEXPR_H
#define FVS_LIB_IR_VERIFYEXPR_H

#include "ScopedMap.h"
#include "fvs/IR/Automaton.h"
#include "fvs/IR/Module.h"
#include "fvs/Support/Error.h"
#include "llvm/ADT/DenseSet.h"

namespace fvs {

/// Keeps the first fault. Each check returns whether there has been none.
class ExprVerifier {
public:
  /// What an expression may read, besides the variables in scope.
  enum Reads : unsigned {
    Nothing = 0,
    /// The step's event, and its arguments where the event is known.
    Events = 1,
    InternalActions = 2,
    Signals = 4,
    DefinedGhosts = 8,
    /// Free ghosts, and a defined ghost's value after the step.
    AllGhosts = 16,
    Control = 32,
    Enabledness = 64,
    /// Any variable or argument, as a predicate may.
    Unbound = 128
  };

  explicit ExprVerifier(Module &M) : M(M) {}

  bool require(bool Condition, Location Loc, const Twine &Message);
  Error takeError();

  bool checkType(const Type *T, Location Loc);
  bool checkFields(ArrayRef<Field> Fields, Location Loc);
  bool checkEvent(const Event *E, Location Loc);
  bool checkFunction(const Function &F);
  bool checkExpr(const Expr *E, unsigned Allowed, Location Loc);
  /// The same, for an expression whose every value must be a \p T.
  bool checkValue(const Expr *E, const Type &T, unsigned Allowed, Location Loc);
  bool checkTest(const Expr *E, unsigned Allowed, Location Loc) {
    return checkValue(E, *M.Ctx.boolType(), Allowed, Loc);
  }
  /// Whether \p Var can be bound to each member of the collection \p Source.
  bool checkMembers(const Expr &Source, const Variable &Var);
  /// Puts variables in scope, until the innermost Scope ends.
  bool bind(ArrayRef<const Variable *> Vars, Location Loc,
            bool AreState = false);
  bool isStateVariable(const Variable *V) const {
    const bool *IsState = Bound.find(V);
    return IsState && *IsState;
  }

  struct Scope {
    explicit Scope(ExprVerifier &V)
        : V(V), Size(V.Bound.size()), Known(V.Known) {}
    ~Scope() {
      V.Bound.truncate(Size);
      V.Known = Known;
    }
    ExprVerifier &V;
    size_t Size;
    const Event *Known;
  };

  /// Takes into account that \p E has the value \p Holds from here on.
  void assume(const Expr &E, bool Holds);

protected:
  Module &M;
  /// The automaton that is being checked, and the step's event, where known.
  const GuardedAutomaton *Owner = nullptr;
  const Event *Known = nullptr;

private:
  bool checkOperands(const Expr &E, unsigned Allowed, Location Loc);
  bool checkLeaf(const Expr &E, unsigned Allowed, Location Loc);
  bool checkOperator(const Expr &E, Location Loc);
  bool checkCollection(const Expr &E, Location Loc);
  bool checkArguments(const Expr &E, ArrayRef<const Variable *> Params,
                      Location Loc);
  bool isValueOf(const Type &T, Value V);
  bool fits(const Type &Narrow, const Type &Wide, Location Loc);

  /// For each variable in scope, whether it is a state variable.
  ScopedMap<const Variable *, bool> Bound;
  llvm::DenseSet<std::pair<const Type *, Value>> GoodAggregates;
  llvm::DenseSet<const Type *> GoodTypes;
  /// How deep an evaluation of each function goes; 0 while it is checked.
  llvm::DenseMap<const Function *, unsigned> Depths;
  unsigned Depth = 0, Deepest = 0;
  std::optional<std::pair<Location, std::string>> Fault;
};

} // namespace fvs

#endif // FVS_LIB_IR_VERIFYEXPR_H
