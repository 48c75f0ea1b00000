//===- System.h - What protocols, grammars and models share ---------------===//

#ifndef FVS_LIB_FRONTEND_SYSTEM_H
#define FVS_LIB_FRONTEND_SYSTEM_H

#include "Sema.h"
#include "fvs/IR/Walk.h"
#include "llvm/ADT/MapVector.h"

namespace fvs::frontend {

/// A state variable that the user did not declare, and that is unset at times.
/// An opaque type has no value to spare for that, so a slot whose type has no
/// default is a list of at most one value.
struct Slot {
  const Variable *Var = nullptr;
  const Expr *Unset = nullptr;
  bool IsList = false;

  const Expr *read(ExprBuilder B) const;
  Stmt store(ExprBuilder B, const Expr *Val) const;
  Stmt clear(ExprBuilder B) const;
  /// Whether \p E is what read() gives.
  bool isReadBy(const Expr &E) const;
};

/// A language derives from this, and adds the states and the transitions
/// between declareMembers() and finish().
class SystemLowering {
public:
  virtual ~SystemLowering();

  /// An entry is null if its declaration has errors.
  llvm::StringMap<const Variable *> Variables;
  llvm::StringMap<const Event *> InternalActions;
  llvm::StringMap<const Node *> SignalDecls;

  /// The definition \p Decl of \p Sig, for the arguments \p Args.
  const Expr *lowerSignal(const Node &Decl, const Signal &Sig,
                          ArrayRef<const Expr *> Args, Location Use,
                          const Scope &Where);
  /// `$m.field`.
  const Expr *readLatest(const Event &Ev, unsigned Index, Location Loc);
  /// `at(State)`.
  virtual const Expr *lowerAt(const Node &State, Location Loc) = 0;
  /// `Peer.variable`, or in `at`, `Peer.state`; nothing if \p Part is neither.
  virtual std::optional<const Expr *> lowerPeerPart(const Node &Part,
                                                    Scope Where, bool IsState) {
    return std::nullopt;
  }
  /// A parameter of an earlier \p Step in the same production.
  virtual const Expr *readEarlier(const Node &Step, const Event &Ev,
                                  unsigned Index, Location Loc);

protected:
  /// \p May is what invariants and signals can read.
  SystemLowering(Sema &S, const Node &Body, unsigned May)
      : S(S), Ctx(S.Ctx), Body(Body), May(May) {}

  Scope scope(StringRef Place, unsigned Access) {
    return {.Place = Place,
            .May = Access & May,
            .System = this,
            .Locals = OwnIndex};
  }
  void declareMembers();
  /// Adds invariants, signals, fairness and examples. Null after errors.
  std::unique_ptr<Unit> finish();

  /// A transition, with no ends yet, for a Step node.
  std::optional<Transition> lowerStep(const Node &Step, const Scope &Where,
                                      ArrayRef<StringRef> OtherNames = {});
  /// \p Result is the type that `return` takes, where it may stand.
  void lowerBlock(const Node &Block, const Scope &Where, const Type *Result,
                  std::vector<Stmt> &Into) {
    lowerStatements(Block.Children, Where, Result, Into);
  }
  const Expr *isAt(StateId State, Location Loc);
  void offer(const Event *Ev);
  Slot makeSlot(const Twine &Name, const Type *Ty, Location Loc);
  bool hasErrors() const { return S.numFailures() != FailuresBefore; }

  Sema &S;
  Context &Ctx;
  const Node &Body;
  std::unique_ptr<GuardedAutomaton> A = std::make_unique<GuardedAutomaton>();
  llvm::StringMap<const Node *> Procs;
  /// In a member of a family of peers, its index.
  const Local *OwnIndex = nullptr;

private:
  void lowerVariables();
  void lowerStart(const Node &Decl, StateVariable &V);
  void lowerSignals();
  void lowerExample(const Node &Decl);
  void trackLatest(const Event &Ev, ArrayRef<Slot> Fields);
  void forEachStateExpr(function_ref<void(const Expr *&)> Visit);

  // Statements.cpp
  void lowerStatements(ArrayRef<const Node *> Nodes, const Scope &Where,
                       const Type *Result, std::vector<Stmt> &Into);
  void lowerStatement(const Node &N, const Scope &Where, const Type *Result,
                      std::vector<Stmt> &Into);
  Stmt lowerAssignment(const Node &N, const Scope &Where);
  Stmt lowerLoop(const Node &N, const Scope &Where, const Type *Result);
  void lowerCall(const Node &Call, const Scope &Where, std::vector<Stmt> &Into);

  unsigned May, FailuresBefore = S.numFailures();
  /// For each message that `$` names, a slot for each field that is read.
  llvm::MapVector<const Event *, SmallVector<Slot, 2>> Latest;
  llvm::StringSet<> SlotNames;
  llvm::DenseSet<const Event *> Offered;
};

} // namespace fvs::frontend

#endif // FVS_LIB_FRONTEND_SYSTEM_H
