//===- Expr.cpp - Building and rewriting expressions ----------------------===//

#include "fvs/IR/Expr.h"
#include "fvs/IR/Alphabet.h"

using namespace fvs;

StringRef Expr::spelling(Kind K) {
  static constexpr StringRef Spellings[] = {
#define FVS_EXPR(Name, Spelling, Arity) Spelling,
#include "fvs/IR/Expr.def"
  };
  return Spellings[K];
}

void Expr::walk(function_ref<void(const Expr &)> Visit) const {
  Visit(*this);
  for (const Expr *Op : Ops)
    Op->walk(Visit);
}

Expr *ExprBuilder::make(Expr::Kind K, const Type *Ty,
                        ArrayRef<const Expr *> Ops) {
  return Ctx.create(Expr{.K = K, .Ty = Ty, .Loc = Loc, .Ops = Ctx.copy(Ops)});
}

const Expr *ExprBuilder::constant(const Type *Ty, Value V) {
  Expr *E = make(Expr::Constant, Ty);
  E->Imm = V;
  return E;
}

const Expr *ExprBuilder::read(const Variable *V) {
  Expr *E = make(Expr::Read, V->Ty);
  E->Var = V;
  return E;
}

const Expr *ExprBuilder::isEvent(const Event *Ev) {
  Expr *E = make(Expr::IsEvent, Ctx.boolType());
  E->Ev = Ev;
  return E;
}

const Expr *ExprBuilder::argument(const Event *Ev, unsigned Index) {
  Expr *E = make(Expr::Argument, Ev->Params[Index].Ty);
  E->Ev = Ev;
  E->Imm = Index;
  return E;
}

const Expr *ExprBuilder::observe(const Signal *S, ArrayRef<const Expr *> Args,
                                 bool After) {
  Expr *E = make(Expr::Observe, S->Ty, Args);
  E->Sig = S;
  E->Imm = After;
  return E;
}

const Expr *ExprBuilder::conjunction(ArrayRef<const Expr *> Ops) {
  SmallVector<const Expr *> Kept;
  for (const Expr *Op : Ops) {
    if (Op && Op->K == Expr::And)
      llvm::append_range(Kept, Op->Ops);
    else if (Op && !Op->isTrue())
      Kept.push_back(Op);
  }
  if (Kept.empty())
    return boolean(true);
  return Kept.size() == 1 ? Kept[0] : test(Expr::And, Kept);
}

const Expr *ExprBuilder::convert(const Expr *E, const Type *Ty) {
  if (E->K == Expr::Constant && Ctx.contains(*Ty, E->Imm))
    return ExprBuilder(Ctx, E->Loc).constant(Ty, E->Imm);
  return isSubtype(*E->Ty, *Ty) ? E : make(Expr::Convert, Ty, E);
}

const Expr *
ExprBuilder::rewrite(const Expr *E,
                     function_ref<const Expr *(const Expr &)> Replace) {
  if (const Expr *Replacement = Replace(*E))
    return Replacement;
  SmallVector<const Expr *> Ops;
  for (const Expr *Op : E->Ops)
    Ops.push_back(rewrite(Op, Replace));
  if (E->Ops.equals(Ops))
    return E;
  Expr *Copy = Ctx.create(*E);
  Copy->Ops = Ctx.copy<const Expr *>(Ops);
  return Copy;
}

const Expr *ExprBuilder::substitute(const Expr *E, ArrayRef<Binding> Bindings) {
  return rewrite(E, [&](const Expr &Node) -> const Expr * {
    if (Node.K == Expr::Read)
      for (auto [Var, V] : llvm::reverse(Bindings))
        if (Var == Node.Var)
          return ExprBuilder(Ctx, Node.Loc).constant(Var->Ty, V);
    return nullptr;
  });
}
