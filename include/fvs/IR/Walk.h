//===- Walk.h - The expressions and places in a transition ----------------===//

#ifndef FVS_IR_WALK_H
#define FVS_IR_WALK_H

#include "fvs/IR/Automaton.h"

namespace fvs {

/// These call \p Visit on each expression, which it may replace.
inline void forEachExpr(std::vector<Stmt> &Body,
                        function_ref<void(const Expr *&)> Visit) {
  for (Stmt &S : Body) {
    for (const Expr **E : {&S.Place, &S.Val})
      if (*E)
        Visit(*E);
    forEachExpr(S.Body, Visit);
    forEachExpr(S.Else, Visit);
  }
}

inline void forEachExpr(Transition &T,
                        function_ref<void(const Expr *&)> Visit) {
  if (T.Guard)
    Visit(T.Guard);
  for (const Expr *&Arg : T.Args)
    if (Arg)
      Visit(Arg);
  forEachExpr(T.Body, Visit);
}

/// The variable that \p Place is a part of; null if it is no place.
inline const Variable *rootOf(const Expr &Place) {
  const Expr *Root = &Place;
  while (Root->K == Expr::Field || Root->K == Expr::Index)
    Root = Root->Ops[0];
  return Root->K == Expr::Read ? Root->Var : nullptr;
}

} // namespace fvs

#endif // FVS_IR_WALK_H
