//===- Symbolic.cpp - From expressions to terms ---------------------------===//

#include "Symbolic.h"
#include "fvs/Engine/Order.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace fvs;
using namespace fvs::promela;

Symbolic::~Symbolic() = default;

void Symbolic::bind(ArrayRef<Binding> Values) {
  for (auto [Var, V] : Values)
    Bindings.emplace_back(Var, D.datum(*Var->Ty, V));
}

void Symbolic::require(Term Condition) {
  Alive = D.both(Alive, D.either(D.negate(Reached), Condition));
}

void Symbolic::raise(Term When, const Twine &Message, bool IsOverflow) {
  Term Here = D.both(D.both(Alive, Reached), When);
  if (Here->isFalse())
    return;
  Troubles.push_back({Here, IsOverflow, Message.str()});
  require(D.negate(When));
}

void Symbolic::fail(Term When, const Expr &E, StringRef Problem,
                    bool IsOverflow) {
  if (!When->isFalse())
    raise(When, "'" + E.str(D.Ctx) + "' " + Problem, IsOverflow);
}

Datum Symbolic::unknown(const Expr &E) {
  D.giveUp("'" + E.str(D.Ctx) + "' has no value in Promela");
  return D.zero(*E.Ty);
}

void Symbolic::where(Term Condition, function_ref<void()> Run) {
  llvm::SaveAndRestore Inner(Reached, D.both(Reached, Condition));
  if (!Reached->isFalse() && D.ok())
    Run();
}

void Symbolic::checkIndex(const Datum &List, Term Index, const Expr &E) {
  Term IsBelow = D.less(Index, D.constant(0));
  fail(D.either(IsBelow, D.atMost(List.Scalar, Index)), E,
       "is outside the list");
}

std::vector<Member> Symbolic::collected(const Expr &E) {
  std::vector<Member> Result;
  for (const Member &X : members(E.op(0))) {
    Bindings.emplace_back(E.Var, X.second);
    where(X.first, [&] {
      Term Holds = test(E.op(1));
      where(Holds, [&] {
        Result.emplace_back(D.both(X.first, Holds), evaluate(E.op(2)));
      });
    });
    Bindings.pop_back();
  }
  return Result;
}

std::vector<Member> Symbolic::members(const Expr &E) {
  if (E.K == Expr::Collect && E.Ty->K == Type::List)
    return collected(E);
  std::vector<Member> Result;
  if (E.K == Expr::AllValues) {
    SmallVector<Value> All(D.valuesOf(*E.Ty->Element));
    if (hasNamedOrder(E))
      sortByName(D.Ctx, *E.Ty->Element, All);
    for (Value V : All)
      Result.emplace_back(D.True, D.datum(*E.Ty->Element, V));
    return Result;
  }
  if (E.K != Expr::Range)
    return D.members(*E.Ty, evaluate(E));
  Term From = test(E.op(0)), To = test(E.op(1));
  Value Count = To->High - From->Low + 1;
  bool IsListed = Count <= Value(Data::MostValues);
  if (!IsListed && From->isConstant() && To->isConstant())
    D.giveUp("'" + E.str(D.Ctx) + "' has too many values to spell out");
  if (!IsListed) {
    Count = D.Capacity;
    fail(D.atMost(D.plus(From, Count), To), E, "is longer than the capacity",
         /*IsOverflow=*/true);
  }
  for (Value I = 0; I < Count; ++I) {
    Term V = IsListed ? D.constant(From->Low + I) : D.plus(From, I);
    Term IsAbove = IsListed ? D.atMost(From, V) : D.True;
    Result.emplace_back(D.both(IsAbove, D.atMost(V, To)),
                        Datum{D.narrow(V, -IntCapacity, IntCapacity)});
  }
  return Result;
}

Term Symbolic::logic(const Expr &E) {
  bool IsAnd = E.K == Expr::And;
  Term Result = IsAnd ? D.True : D.False;
  for (auto [I, Op] : llvm::enumerate(E.Ops))
    where(IsAnd ? Result : D.negate(Result), [&, Op = Op, I = I] {
      Term Next = test(*Op);
      if (E.K == Expr::Implies && I == 0)
        Next = D.negate(Next);
      Result = IsAnd ? D.both(Result, Next) : D.either(Result, Next);
    });
  return Result;
}

Term Symbolic::arithmetic(const Expr &E, Term A, Term B) {
  Term Zero = D.constant(0), One = D.constant(1);
  if (E.K == Expr::Divide || E.K == Expr::Remainder) {
    Term IsZero = D.equal(B, Zero);
    fail(IsZero, E, "divides by zero");
    return D.arithmetic(E.K == Expr::Divide ? Node::Divide : Node::Remainder, A,
                        D.choice(IsZero, One, B));
  }
  Term Result = D.arithmetic(E.K == Expr::Add        ? Node::Add
                             : E.K == Expr::Multiply ? Node::Multiply
                                                     : Node::Subtract,
                             A, B);
  Term Fits = D.within(Result, -IntCapacity, IntCapacity);
  if (E.K == Expr::Multiply && !Fits->isConstant()) {
    // The product itself may not fit 32 bits.
    auto Size = [&](Term X) {
      Term Opposite = D.arithmetic(Node::Subtract, Zero, X);
      return D.choice(D.less(X, Zero), Opposite, X);
    };
    Term Divisor = D.choice(D.equal(B, Zero), One, Size(B));
    Term Most = D.arithmetic(Node::Divide, D.constant(IntCapacity), Divisor);
    Fits = D.atMost(Size(A), Most);
  }
  fail(D.negate(Fits), E, "is too large for Promela", /*IsOverflow=*/true);
  return D.narrow(Result, -IntCapacity, IntCapacity);
}

Term Symbolic::extremum(const Expr &E) {
  std::vector<Member> All;
  if (E.op(0).Ty->isCollection())
    All = members(E.op(0));
  else
    for (const Expr *Op : E.Ops)
      All.emplace_back(D.True, evaluate(*Op));
  Term Best = All.empty() ? D.constant(0) : All[0].second.Scalar;
  Term IsEmpty = D.True;
  for (const auto &[IsIn, X] : All) {
    Term Beats =
        E.K == Expr::Min ? D.less(X.Scalar, Best) : D.less(Best, X.Scalar);
    Best = D.choice(D.both(IsIn, D.either(IsEmpty, Beats)), X.Scalar, Best);
    IsEmpty = D.both(IsEmpty, D.negate(IsIn));
  }
  fail(IsEmpty, E, "has nothing to choose from");
  return Best;
}

Term Symbolic::membership(const Expr &E) {
  Datum X = evaluate(E.op(0));
  const Expr &Source = E.op(1);
  const Type &Element = *Source.Ty->Element;
  if (Source.K == Expr::AllValues)
    return D.fits(Element, X);
  if (Source.K == Expr::Range) {
    Term IsAbove = D.atMost(test(Source.op(0)), X.Scalar);
    return D.both(IsAbove, D.atMost(X.Scalar, test(Source.op(1))));
  }
  if (Source.K != Expr::Make)
    return D.contains(*Source.Ty, evaluate(Source), X);
  SmallVector<Term> Cases;
  for (const Expr *Op : Source.Ops)
    Cases.push_back(D.same(Element, X, evaluate(*Op)));
  return D.any(Cases);
}

Datum Symbolic::binder(const Expr &E) {
  Datum Result = D.zero(*E.Ty);
  if (E.K == Expr::Tabulate) {
    for (auto [Key, Part] : llvm::zip_equal(Result.Keys, Result.Parts)) {
      bind(Binding(E.Var, Key));
      Part = evaluate(E.op(0));
      Bindings.pop_back();
    }
    return Result;
  }
  if (E.K == Expr::Collect) {
    for (const Member &X : collected(E))
      D.insert(*E.Ty, Result, X);
    return Result;
  }
  // Where a member has settled a quantifier, the later ones are not evaluated.
  Term Settled = D.False;
  for (const Member &X : members(E.op(0))) {
    Bindings.emplace_back(E.Var, X.second);
    where(D.both(X.first, D.negate(Settled)), [&] {
      Term Holds = test(E.op(1));
      Settled = D.either(
          Settled,
          D.both(X.first, E.K == Expr::Exists ? Holds : D.negate(Holds)));
    });
    Bindings.pop_back();
  }
  return {E.K == Expr::Exists ? Settled : D.negate(Settled)};
}

Datum Symbolic::firstOrLast(const Expr &E) {
  const Expr &Source = E.op(0);
  if (Source.Ty->K == Type::List && Source.K != Expr::Collect) {
    Datum List = evaluate(Source);
    fail(D.equal(List.Scalar, D.constant(0)), E, "has nothing to take");
    return D.part(
        *Source.Ty, List,
        {E.K == Expr::First ? D.constant(0) : D.plus(List.Scalar, -1)});
  }
  std::vector<Member> All = members(Source);
  if (E.K == Expr::First)
    std::reverse(All.begin(), All.end());
  Datum Result = All.empty() ? D.zero(*E.Ty) : All[0].second;
  Term IsEmpty = D.True;
  for (const auto &[IsIn, X] : All) {
    Result = D.pick(*E.Ty, IsIn, X, Result);
    IsEmpty = D.both(IsEmpty, D.negate(IsIn));
  }
  fail(IsEmpty, E, "has nothing to take");
  return Result;
}

/// The operators that need the values of all their operands.
Datum Symbolic::strict(const Expr &E, std::vector<Datum> &Ops) {
  const Type &First = Ops.empty() ? *E.Ty : *E.op(0).Ty;
  Datum Result = D.zero(*E.Ty);
  switch (E.K) {
  case Expr::Observe:
    return leaf(E, Ops);
  case Expr::Convert:
    fail(D.negate(D.fits(*E.Ty, Ops[0])), E,
         "is out of range for '" + E.Ty->str() + "'");
    return Ops[0];
  case Expr::Call:
    for (auto [Param, Arg] : llvm::zip_equal(E.Fn->Params, Ops))
      Bindings.emplace_back(Param, Arg);
    Result = evaluate(*E.Fn->Body);
    Bindings.resize(Bindings.size() - Ops.size());
    return Result;
  case Expr::Not:
    return {D.negate(Ops[0].Scalar)};
  case Expr::Equal:
    return {D.same(First, Ops[0], Ops[1])};
  case Expr::NotEqual:
    return {D.negate(D.same(First, Ops[0], Ops[1]))};
  case Expr::Less:
    return {D.less(Ops[0].Scalar, Ops[1].Scalar)};
  case Expr::LessEqual:
    return {D.atMost(Ops[0].Scalar, Ops[1].Scalar)};
  case Expr::Greater:
    return {D.less(Ops[1].Scalar, Ops[0].Scalar)};
  case Expr::GreaterEqual:
    return {D.atMost(Ops[1].Scalar, Ops[0].Scalar)};
  case Expr::Negate:
    return {arithmetic(E, D.constant(0), Ops[0].Scalar)};
  case Expr::Make:
    if (E.Ty->K == Type::Record)
      return {.Parts = Ops};
    for (const Datum &X : Ops)
      D.insert(*E.Ty, Result, {D.True, X});
    return Result;
  case Expr::Field:
    return Ops[0].Parts[E.Imm];
  case Expr::With:
    Ops[0].Parts[E.Imm] = Ops[1];
    return Ops[0];
  case Expr::Index:
    if (First.K == Type::List)
      checkIndex(Ops[0], Ops[1].Scalar, E);
    return D.part(First, Ops[0], Ops[1]);
  case Expr::Join:
    if (E.op(1).Ty->K == First.K)
      return D.join(*E.Ty, Ops[0], Ops[1]);
    for (const Member &X : D.members(*E.op(1).Ty, Ops[1]))
      D.insert(*E.Ty, Ops[0], X);
    return Ops[0];
  case Expr::Difference:
    for (const auto &[IsIn, X] : D.members(First, Ops[0])) {
      Term Goes = D.contains(*E.op(1).Ty, Ops[1], X);
      D.insert(*E.Ty, Result, {D.both(IsIn, D.negate(Goes)), X});
    }
    return Result;
  case Expr::Length:
    if (First.K == Type::List)
      return {Ops[0].Scalar};
    for (const Datum &IsIn : Ops[0].Parts)
      Result.Scalar = D.arithmetic(Node::Add, Result.Scalar, IsIn.Scalar);
    return Result;
  case Expr::Rest:
    fail(D.equal(Ops[0].Scalar, D.constant(0)), E, "has an empty list");
    if (Ops[0].Parts.empty())
      return Result;
    Ops[0].Parts.erase(Ops[0].Parts.begin());
    return {
        D.narrow(D.plus(Ops[0].Scalar, -1), 0, IntCapacity), {}, Ops[0].Parts};
  default:
    return {arithmetic(E, Ops[0].Scalar, Ops[1].Scalar)};
  }
}

Datum Symbolic::evaluate(const Expr &E) {
  if (!D.ok())
    return D.zero(*E.Ty);
  switch (E.K) {
  case Expr::Constant:
    return D.datum(*E.Ty, E.Imm);
  case Expr::Read:
    for (const auto &[Var, Bound] : llvm::reverse(Bindings))
      if (Var == E.Var)
        return Bound;
    return leaf(E, {});
  case Expr::IsEvent:
  case Expr::Argument:
  case Expr::At:
  case Expr::Enabled:
    return leaf(E, {});
  case Expr::Fail:
    raise(D.True, E.Text, /*IsOverflow=*/E.Imm);
    return D.zero(*E.Ty);
  case Expr::And:
  case Expr::Or:
  case Expr::Implies:
    return {logic(E)};
  case Expr::Conditional: {
    Term If = test(E.op(0));
    Datum Then = D.zero(*E.Ty), Else = Then;
    where(If, [&] { Then = evaluate(E.op(1)); });
    where(D.negate(If), [&] { Else = evaluate(E.op(2)); });
    return D.pick(*E.Ty, If, Then, Else);
  }
  case Expr::Min:
  case Expr::Max:
    return {extremum(E)};
  case Expr::First:
  case Expr::Last:
    return firstOrLast(E);
  case Expr::In:
    return {membership(E)};
  case Expr::Range:
  case Expr::AllValues: {
    Datum List = D.zero(*E.Ty);
    for (const Member &X : members(E))
      D.insert(*E.Ty, List, X);
    return List;
  }
  case Expr::Forall:
  case Expr::Exists:
  case Expr::Collect:
  case Expr::Tabulate:
    return binder(E);
  default:
    break;
  }
  std::vector<Datum> Ops;
  for (const Expr *Op : E.Ops)
    Ops.push_back(evaluate(*Op));
  return D.ok() ? strict(E, Ops) : D.zero(*E.Ty);
}
