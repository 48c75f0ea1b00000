//===- Executor.h - Running the statements of a transition ----------------===//
//
// A body is run on a set of branches rather than by backtracking, so that no
// loop recurses, and a fixpoint can tell whether its body is possible at all.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_ENGINE_EXECUTOR_H
#define FVS_LIB_ENGINE_EXECUTOR_H

#include "fvs/Engine/System.h"

namespace fvs {

using SlotNumbers = llvm::DenseMap<const Variable *, unsigned>;

/// One way through a body so far.
struct Branch {
  /// The slots that a `step` has changed, in order, with their whole values.
  SmallVector<std::pair<unsigned, Value>, 0> Applied;
  SmallVector<Write, 2> Pending;
  /// Whether each pending write lies wholly after the one before it.
  bool IsAscending = true;
  std::optional<Value> Returned;
};

/// The environment of a body: it reads the state variables as the current
/// branch has them, and leaves any other leaf to a subclass.
class Executor : public Environment {
public:
  Executor(const System &Sys, const SlotNumbers &SlotOf, StateView &View)
      : Eval(Sys.module().Ctx, *this), Ctx(Sys.module().Ctx), View(View),
        Slots(Sys.slots()), SlotOf(SlotOf) {}

  using Branches = SmallVector<Branch, 1>;
  /// The ways through \p Body. Those that fail go to Faults.
  Branches run(ArrayRef<Stmt> Body, Branch From = {});

  std::optional<Value> read(const Expr &Leaf, ArrayRef<Value> Args,
                            ArrayRef<Value> Path) override;

  Evaluator Eval;
  SmallVector<Failure, 0> Faults;

protected:
  Context &Ctx;
  StateView &View;

private:
  void run(const Stmt &S, Branch B, Branches &Out);
  void advance(Branches &All, function_ref<void(Branch, Branches &)> Run);
  void runWith(const Stmt &S, Value V, Branch B, Branches &Out);
  void runFixpoint(const Stmt &S, Branch B, Branches &Out);
  bool locate(const Expr &Place, Write &W);
  std::optional<Value> length(const Variable &V, ArrayRef<Value> Path);
  bool findEdit(const Stmt &S, Write &W);
  bool assign(const Stmt &S, Branch &B);
  void apply(Branch &B);
  Value current(const Branch *B, unsigned Slot, ArrayRef<Value> Path);

  ArrayRef<const Variable *> Slots;
  const SlotNumbers &SlotOf;
  const Branch *Current = nullptr;
};

} // namespace fvs

#endif // FVS_LIB_ENGINE_EXECUTOR_H
