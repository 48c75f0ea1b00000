//===- LookAhead.cpp - What a state's signals say of the next step --------===//

#include "fvs/Engine/LookAhead.h"
#include "fvs/Engine/Evaluator.h"
#include "llvm/ADT/SetVector.h"

using namespace fvs;

bool fvs::dependsOn(const Dimension &D,
                    function_ref<bool(const Signal *)> Test) {
  bool Found = D.Sig && Test(D.Sig);
  if (D.Test)
    D.Test->walk([&](const Expr &E) { Found |= E.Sig && Test(E.Sig); });
  return Found;
}

bool fvs::isSettledBy(const Dimension &D,
                      function_ref<bool(const Signal *)> IsGiven) {
  if (!D.Test)
    return D.Sig && IsGiven(D.Sig);
  bool IsOpen = false;
  D.Test->walk(
      [&](const Expr &E) { IsOpen |= E.Ev || (E.Sig && !IsGiven(E.Sig)); });
  return !IsOpen;
}

bool fvs::canHoldWith(Module &M, Label L, ArrayRef<SignalValue> Shown) {
  Step Next;
  llvm::append_range(Next.Signals, Shown);
  StepEnvironment Env(M.Ctx, Next);
  auto IsShown = [&](const Signal *Sig) {
    return llvm::any_of(Shown,
                        [&](const SignalValue &V) { return V.Sig == Sig; });
  };
  llvm::SmallSetVector<Label, 8> Reached;
  Reached.insert(L);
  for (size_t I = 0; I != Reached.size(); ++I) {
    Label At = Reached[I];
    if (At == FalseLabel)
      continue;
    if (M.Labels.isLeaf(At))
      return true;
    DimId D = M.Labels.dimension(At);
    const Dimension &Meaning = M.Labels.describe(D);
    std::optional<Value> Code;
    if (isSettledBy(Meaning, IsShown))
      Code = Meaning.Test ? Evaluator(M.Ctx, Env).evaluate(*Meaning.Test)
                          : M.Labels.valueAt(D, Next);
    if (Code)
      Reached.insert(M.Labels.child(At, *Code));
    else
      for (const Diagram::Arc &A : M.Labels.arcs(At))
        Reached.insert(A.Child);
  }
  return false;
}
