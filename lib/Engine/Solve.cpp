//===- Solve.cpp - The conjunct that fixes an unknown ---------------------===//

#include "fvs/Engine/Solve.h"

using namespace fvs;

void fvs::addConjuncts(const Expr *E, Conjuncts &Result) {
  if (E && E->K == Expr::And)
    for (const Expr *Op : E->Ops)
      addConjuncts(Op, Result);
  else if (E)
    Result.push_back(E);
}

Conjuncts fvs::conditionsOf(const Transition &T) {
  Conjuncts All;
  addConjuncts(T.Guard, All);
  for (size_t I = 0; I != T.Body.size() && T.Body[I].K == Stmt::Require; ++I)
    addConjuncts(T.Body[I].Val, All);
  return All;
}

Solution fvs::findSolution(ArrayRef<const Expr *> All, bool IsLarge,
                           function_ref<bool(const Expr &)> IsUnknown) {
  auto Reads = [&](const Expr &E) {
    bool Found = false;
    E.walk([&](const Expr &Part) { Found |= IsUnknown(Part); });
    return Found;
  };
  for (const Expr *E : All) {
    if (E->K == Expr::Equal || E->K == Expr::In)
      for (unsigned Side = 0; Side != (E->K == Expr::In ? 1 : 2); ++Side)
        if (IsUnknown(E->op(Side)) && !Reads(E->op(1 - Side)))
          return {E->Ops[1 - Side], E->K == Expr::In};
    if (!IsLarge && Reads(*E))
      break;
  }
  return {};
}

Solution fvs::solveParameter(ArrayRef<const Expr *> All, bool IsLarge,
                             const Event &Ev, unsigned Param) {
  return findSolution(All, IsLarge, [&](const Expr &E) {
    return E.K == Expr::Argument && E.Ev == &Ev && E.Imm == Param;
  });
}
