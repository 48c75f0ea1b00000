//===- SafeStates.cpp - Where a system surely can go on -------------------===//

#include "fvs/Monitor/SafeStates.h"
#include "fvs/Analysis/Emptiness.h"
#include "fvs/Engine/Solve.h"
#include "fvs/IR/Composition.h"

using namespace fvs;

static bool mayBlock(const Stmt &S) {
  return S.K == Stmt::Require || S.K == Stmt::Choose ||
         llvm::any_of(S.Body, mayBlock) || llvm::any_of(S.Else, mayBlock);
}

/// Whether \p Ev has too many arguments to try at every step, though they can
/// be listed. \p T, which may be null, can fix some.
static bool isWide(const Context &Ctx, const Event &Ev, const Transition *T) {
  uint64_t Count = 1;
  for (auto [I, Param] : llvm::enumerate(Ev.Params)) {
    bool IsFixed =
        T && ((I < T->Args.size() && T->Args[I]) ||
              (T->Returns && I + 1 == Ev.Params.size()) ||
              solveParameter(conditionsOf(*T), isLarge(Ctx, *Param.Ty), Ev, I)
                  .Source);
    if (!IsFixed && Ctx.canList(*Param.Ty))
      Count = llvm::SaturatingMultiply(Count, *Ctx.countValues(*Param.Ty));
  }
  return Count > FewValues;
}

llvm::BitVector fvs::findSafeStates(const Context &Ctx, const Unit &U) {
  if (U.Shows.IsEndless || !isa<GuardedAutomaton>(U))
    return llvm::BitVector(
        1, U.Shows.IsEndless ||
               (isa<Composition>(U) &&
                llvm::any_of(U.Shows.Offers, [&](const Event *Ev) {
                  return isWide(Ctx, *Ev, nullptr);
                })));
  const auto &A = cast<GuardedAutomaton>(U);
  std::vector<SmallVector<const Transition *, 2>> Certain(A.States.size());
  for (const Transition &T : A.Transitions)
    if ((!T.Guard || T.Guard->isTrue()) && llvm::none_of(T.Body, mayBlock))
      Certain[T.From].push_back(&T);
  Graph G;
  G.Accept = Acceptance::all();
  for (auto [S, Own] : llvm::zip_equal(A.States, Certain)) {
    G.addState(S.Final && S.Final->isTrue());
    for (const Transition *T : Own)
      G.addEdge(!T->Ev || T->Ev->IsInternal ? InternalLabel : TrueLabel, T->To);
  }
  for (const Transition &T : A.Transitions)
    if (T.Ev && !T.Ev->IsInternal && isWide(Ctx, *T.Ev, &T))
      G.setFinal(T.From, true);
  Budget Unlimited;
  return llvm::expectedToOptional(findLiveStates(G, true, Unlimited))
      .value_or(llvm::BitVector(A.States.size()));
}
