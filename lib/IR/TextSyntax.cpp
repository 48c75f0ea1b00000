//===- TextSyntax.cpp - What the printer and the reader agree on ----------===//

#include "TextSyntax.h"

using namespace fvs;

std::string air::kindName(Expr::Kind K) {
  static constexpr StringRef Names[] = {
#define FVS_EXPR(Name, Spelling, Arity) #Name,
#include "fvs/IR/Expr.def"
  };
  return Names[K].lower();
}

int air::arity(Expr::Kind K) {
  static constexpr int Arities[] = {
#define FVS_EXPR(Name, Spelling, Arity) Arity,
#include "fvs/IR/Expr.def"
  };
  return Arities[K];
}

bool air::isInfix(Expr::Kind K) {
  return (K >= Expr::And && K <= Expr::Remainder && K != Expr::Conditional &&
          K != Expr::Negate) ||
         K == Expr::In;
}

bool air::bindsVariable(Expr::Kind K) {
  return K == Expr::Forall || K == Expr::Exists || K == Expr::Collect ||
         K == Expr::Tabulate;
}

const Type *air::impliedType(const Context &Ctx, const Expr &E) {
  switch (E.K) {
  case Expr::Constant:
  case Expr::Fail:
  case Expr::Convert:
  case Expr::Make:
  case Expr::Range:
  case Expr::AllValues:
  case Expr::Collect:
  case Expr::Tabulate:
    return nullptr;
  case Expr::Read:
    return E.Var->Ty;
  case Expr::Observe:
    return E.Sig->Ty;
  case Expr::Argument:
    return E.Ev->Params[E.Imm].Ty;
  case Expr::Call:
    return E.Fn->Body->Ty;
  case Expr::Conditional:
    return E.op(1).Ty;
  case Expr::Min:
  case Expr::Max:
  case Expr::Length:
    return Ctx.intType();
  case Expr::Field:
    return E.op(0).Ty->Fields[E.Imm].Ty;
  case Expr::Index:
  case Expr::First:
  case Expr::Last:
    return E.op(0).Ty->Element;
  case Expr::With:
  case Expr::Join:
  case Expr::Difference:
  case Expr::Rest:
    return E.op(0).Ty;
  default:
    return isArithmetic(E.K) ? Ctx.intType() : Ctx.boolType();
  }
}

bool air::sameDefinition(const Type &A, const Type &B) {
  auto SameField = [](Field X, Field Y) {
    return X.Name == Y.Name && sameType(*X.Ty, *Y.Ty);
  };
  return A.K == B.K && A.Low == B.Low && A.High == B.High &&
         A.SearchSize == B.SearchSize && A.Enumerators == B.Enumerators &&
         (!A.Element || sameType(*A.Element, *B.Element)) &&
         (!A.Key || sameType(*A.Key, *B.Key)) &&
         std::ranges::equal(A.Fields, B.Fields, SameField);
}

bool air::sameType(const Type &A, const Type &B) {
  return &A == &B ||
         (!isNominal(A) && A.Name == B.Name && sameDefinition(A, B));
}
