//===- PrintExpr.cpp - Expressions in PVS ---------------------------------===//
//
// Symbolic.cpp draws only the conclusions that PVS can draw from this text, so
// the two change together.
//
//===----------------------------------------------------------------------===//

#include "Syntax.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace fvs;
using namespace fvs::pvs;

std::string Syntax::expr(const Expr *E, Level Least) {
  return print(*E).at(Least);
}

std::string Syntax::call(StringRef Function, const Type &Instance,
                         ArrayRef<std::string> Args) {
  return cat(Function, "[", type(Instance), "]", arguments(Args));
}

std::string Syntax::lambda(const Variable &V, const Expr *Body) {
  Scope Inner(*this);
  Texts Params = bindAll(&V);
  return quantify("LAMBDA", Params, expr(Body));
}

std::string Syntax::setOf(const Type &T,
                          function_ref<const Expr *(const Expr *)> Test) {
  Scope Inner(*this);
  const Variable *X = L.variable("x", &T);
  std::string Param = bindAll(X)[0];
  return cat("{", Param, " | ", expr(Test(L.read(X))), "}");
}

bool Syntax::canList(const Expr &Source) const {
  return hasDomain(L.Ctx, *Source.Ty->Element) ||
         (Source.Ty->K == Type::List && Source.K != Expr::AllValues);
}

std::string Syntax::members(const Expr &Source) {
  const Type &T = *Source.Ty->Element;
  if (!canList(Source)) {
    Unsupported = cat("it puts the values of '", T.str(), "' in order");
    return "null";
  }
  if (Source.Ty->K == Type::Set) {
    const Variable *X = L.variable("x", &T);
    return expr(L.bind(
        Expr::Collect, L.Ctx.listType(&T), X,
        {L.values(&T), L.test(Expr::In, {L.read(X), &Source}), L.read(X)}));
  }
  if (Source.K != Expr::AllValues)
    return expr(&Source);
  if (T.isInteger())
    return cat("span(", T.Low, ", ", T.High, ")");
  return value(*Source.Ty, L.Ctx.tuple(L.Ctx.allValues(T)));
}

Syntax::Text Syntax::infix(const Expr &E, StringRef Operator, Level Binds,
                           Level Operands) {
  Texts Parts;
  for (const Expr *Op : E.Ops)
    Parts.push_back(expr(Op, Operands));
  return {llvm::join(Parts, Operator), Binds};
}

Syntax::Text Syntax::equality(const Expr *A, const Expr *B) {
  const Type &T = *A->Ty;
  if (isEmptyList(*B))
    return {cat("null?(", expr(A), ")")};
  if (isPlain(T) || T.K == Type::List) {
    T.walk([&](const Type &Part) {
      if (Part.K == Type::Map)
        Unsupported = "it compares lists of maps";
    });
    return {cat(expr(A, Summand), " = ", expr(B, Summand)), Compared};
  }
  SmallVector<const Expr *> Parts;
  for (size_t I = 0; I != T.Fields.size(); ++I)
    Parts.push_back(L.equal(L.field(A, I), L.field(B, I)));
  if (T.K == Type::Record)
    return print(*L.all(Parts));

  const Type *Members = &memberType(T, *B->Ty);
  if (Members->isInteger() && !haveDomain(L.Ctx, T, *B->Ty) && T.K == Type::Set)
    Members = L.Ctx.intType();
  const Variable *X = L.variable("x", Members);
  auto At = [&](const Expr *Whole) {
    return T.K == Type::Set
               ? L.test(Expr::In, {L.read(X), Whole})
               : L.make(Expr::Index, Whole->Ty->Element, {Whole, L.read(X)});
  };
  return print(*L.bind(Expr::Forall, L.Ctx.boolType(), X,
                       {L.values(Members), L.equal(At(A), At(B))}));
}

Syntax::Text Syntax::membership(const Expr *Member, const Expr *Source) {
  const Type &T = *Source->Ty->Element;
  if (Source->Ty->K == Type::Set)
    return {cat(expr(Source, Tightest), "(", expr(Member), ")")};
  if (Source->K == Expr::Range)
    return print(*L.all({L.test(Expr::LessEqual, {Source->Ops[0], Member}),
                         L.test(Expr::LessEqual, {Member, Source->Ops[1]})}));
  if (Source->K == Expr::AllValues)
    return isSplit(L.Ctx, T) || T.K == Type::Set
               ? Text{cat(typeTest(T), "(", expr(Member), ")")}
               : print(*L.typed(Member, T));
  const Variable *X = L.variable("x", &T);
  return print(*L.bind(Expr::Exists, L.Ctx.boolType(), X,
                       {Source, L.equal(Member, L.read(X))}));
}

Syntax::Text Syntax::quantifier(const Expr &E) {
  bool IsAll = E.K == Expr::Forall;
  const Type &T = *E.op(0).Ty->Element;
  if (canList(E.op(0)))
    return {call(IsAll ? "all?" : "any?", T,
                 {members(E.op(0)), lambda(*E.Var, E.Ops[1])})};
  const Expr *X = L.read(E.Var);
  const Expr *IsMember = E.op(0).K == Expr::AllValues
                             ? L.typed(X, T)
                             : L.test(Expr::In, {X, E.Ops[0]});
  const Expr *Body = IsAll ? E.Ops[1] : L.negate(E.Ops[1]);
  if (!IsMember->isTrue())
    Body = L.test(Expr::Implies, {IsMember, Body});
  // A proof tries everyone? on the values that it tells apart.
  std::string Test = lambda(*E.Var, Body);
  HasEveryone |= T.K == Type::Opaque;
  Test = T.K == Type::Opaque
             ? cat("everyone?(", Test, ")")
             : cat("(FORALL", StringRef(Test).drop_front(6), ")");
  return IsAll ? Text{Test} : Text{"NOT " + Test, Negated};
}

Syntax::Text Syntax::collect(const Expr &E) {
  const Type &To = *E.Ty->Element;
  if (E.Ty->K == Type::Set)
    return {setOf(To,
                  [&](const Expr *Y) {
                    return L.bind(
                        Expr::Exists, L.Ctx.boolType(), E.Var,
                        {E.Ops[0], L.all({E.Ops[1], L.equal(Y, E.Ops[2])})});
                  }),
            Factor};
  std::string Source = members(E.op(0));
  Scope Inner(*this);
  Texts Param = bindAll(E.Var);
  std::string Each =
      call("only_if", To, {expr(E.Ops[1]), expr(E.Ops[2]), "null"});
  return {cat("gather[", type(*E.Var->Ty), ", ", type(To), "](", Source, ", ",
              quantify("LAMBDA", Param, Each), ")")};
}

Syntax::Text Syntax::tabulate(const Expr &E) {
  auto IsKey = [&](const Expr &Node) {
    return Node.K == Expr::Read && Node.Var == E.Var;
  };
  // An assignment to one entry is written as such.
  const Expr &Body = E.op(0);
  if (E.Ty->Key->K <= Type::Opaque && Body.K == Expr::Conditional &&
      Body.op(0).K == Expr::Equal && IsKey(Body.op(0).op(0)) &&
      Body.op(2).K == Expr::Index && IsKey(Body.op(2).op(1)) &&
      Body.op(2).op(0).Ty->K == Type::Map) {
    const Expr *Old = Body.op(2).Ops[0], *Key = Body.op(0).Ops[1];
    if (!mentions(Old, IsKey) && !mentions(Key, IsKey) &&
        !mentions(Body.Ops[1], IsKey))
      return {cat(expr(Old, Tightest), " WITH [(", expr(Key),
                  ") := ", expr(Body.Ops[1]), "]"),
              Updated};
  }
  return {lambda(*E.Var, &Body), Loosest};
}

Syntax::Text Syntax::extremum(const Expr &E) {
  Texts Parts;
  for (const Expr *Op : E.Ops)
    Parts.push_back(Op->Ty->isCollection() ? members(*Op) : expr(Op));
  return {cat("extreme(", E.K == Expr::Max ? "TRUE, " : "FALSE, ",
              E.op(0).Ty->isCollection() ? Parts[0] : listOf("int", Parts),
              ")")};
}

Syntax::Text Syntax::collection(const Expr &E) {
  const Type &From = *E.op(0).Ty;
  auto Default = [&] { return value(*E.Ty, L.Ctx.defaultValue(*E.Ty)); };
  auto Apply = [&](StringRef Function, ArrayRef<std::string> Args) {
    return Text{call(Function, *From.Element, Args)};
  };
  std::string Whole = expr(E.Ops[0]);
  switch (E.K) {
  case Expr::Index:
    if (From.K == Type::Map)
      return {cat(expr(E.Ops[0], Tightest), "(", expr(E.Ops[1]), ")")};
    return Apply("item", {Whole, expr(E.Ops[1]), Default()});
  case Expr::Join:
    return Apply(From.K == Type::Set ? "plus" : "joined",
                 {Whole, expr(E.Ops[1])});
  case Expr::Difference:
    if (From.K != Type::Set || E.op(1).Ty->K != Type::Set)
      Unsupported = "it subtracts lists";
    return Apply("minus", {Whole, expr(E.Ops[1])});
  case Expr::Length:
    return canList(E.op(0)) ? Apply("size_of", members(E.op(0)))
                            : Apply("count_of", Whole);
  case Expr::First:
    return Apply("first_of", {Whole, Default()});
  case Expr::Last:
    return Apply("last_of", {Whole, Default()});
  default:
    return Apply("rest_of", Whole);
  }
}

Syntax::Text Syntax::leaf(const Expr &E) {
  Texts Parts;
  switch (E.K) {
  case Expr::Constant:
    return {value(*E.Ty, E.Imm)};
  case Expr::Read:
    if (std::string Name = nameOf(E.Var); !Name.empty())
      return {Name};
    return {cat(State, "`", field(*E.Var))};
  case Expr::Observe: {
    if (!E.Sig) {
      llvm::SaveAndRestore After(State, StringRef("t"));
      return print(E.op(0));
    }
    // A signal that no system defines is a sequence, read at the position n.
    Parts.push_back(E.Imm ? "n + 1" : "n");
    for (const Expr *Op : E.Ops)
      Parts.push_back(expr(Op));
    return {nameOf(E.Sig) + arguments(Parts)};
  }
  case Expr::IsEvent:
    return {cat(name(*E.Ev), "?(e)")};
  case Expr::Argument:
    if (std::string Name = nameOf(&E.Ev->Params[E.Imm]); !Name.empty())
      return {Name};
    return {accessor(*E.Ev, E.Imm) + "(e)"};
  case Expr::At:
    if (std::optional<size_t> Table = Model::tableOf(E))
      return {cat(TableNames[*Table], "(", State,
                  Sys.Tables[*Table].ReadsStep ? ", e, t)" : ")")};
    if (E.Imm < 0)
      return {cat("final?(", State, ")")};
    return {cat(State, "`at = ", place(E.Imm)), Compared};
  case Expr::Enabled:
    if (E.Imm)
      return {cat("any?[State](successors(", State, ", ", event(*E.Ev, E.Ops),
                  "), LAMBDA (w: State): NOT error?(w))")};
    return {cat("cons?(successors(", State, ", ", event(*E.Ev, E.Ops), "))")};
  case Expr::Fail:
    return {value(*E.Ty, L.Ctx.defaultValue(*E.Ty))};
  case Expr::Convert:
    return print(E.op(0));
  default:
    for (const Expr *Op : E.Ops)
      Parts.push_back(E.Fn ? expr(Op) : event(*Op->Ev, Op->Ops));
    if (E.Fn)
      return {function(*E.Fn) + arguments(Parts)};
    return {cat(E.Imm ? "IsValidPrefix?(" : "IsValidSentence?(", listOf(Parts),
                ")")};
  }
}

Syntax::Text Syntax::print(const Expr &E) {
  Texts Parts;
  switch (E.K) {
  case Expr::Not:
    return {"NOT " + expr(E.Ops[0], Compared), Negated};
  case Expr::And:
    return infix(E, " AND ", Conjunct, Conjunct);
  case Expr::Or:
    return infix(E, " OR ", Disjunct, Negated);
  case Expr::Implies:
    return infix(E, " IMPLIES ", Loosest, Disjunct);
  case Expr::Conditional:
    return {cat("IF ", expr(E.Ops[0]), " THEN ", expr(E.Ops[1]), " ELSE ",
                expr(E.Ops[2]), " ENDIF"),
            Factor};
  case Expr::Equal:
    return equality(E.Ops[0], E.Ops[1]);
  case Expr::NotEqual:
    return {"NOT " + equality(E.Ops[0], E.Ops[1]).at(Compared), Negated};
  case Expr::Less:
  case Expr::LessEqual:
  case Expr::Greater:
  case Expr::GreaterEqual:
    return infix(E, cat(" ", Expr::spelling(E.K), " "), Compared, Summand);
  case Expr::Negate:
    return {"0 - " + expr(E.Ops[0], Tightest), Summand};
  case Expr::Add:
  case Expr::Subtract:
    return infix(E, cat(" ", Expr::spelling(E.K), " "), Summand, Factor);
  case Expr::Multiply:
    return infix(E, " * ", Factor, Tightest);
  case Expr::Divide:
  case Expr::Remainder:
  case Expr::Range:
    return {cat(E.K == Expr::Range    ? "span("
                : E.K == Expr::Divide ? "quotient("
                                      : "remainder(",
                infix(E, ", ", Loosest, Loosest).Body, ")")};
  case Expr::Min:
  case Expr::Max:
    return extremum(E);
  case Expr::Make:
    if (E.Ty->K == Type::Set) {
      auto IsOne = [&](const Expr *X) {
        SmallVector<const Expr *> Options;
        for (const Expr *Op : E.Ops)
          Options.push_back(L.equal(X, Op));
        return L.any(Options);
      };
      return {setOf(*E.Ty->Element, IsOne), Factor};
    }
    type(*E.Ty);
    for (auto [I, Op] : llvm::enumerate(E.Ops))
      Parts.push_back(E.Ty->K == Type::List
                          ? expr(Op)
                          : cat(field(E.Ty->Fields[I]), " := ", expr(Op)));
    if (E.Ty->K == Type::Record)
      return {cat("(# ", llvm::join(Parts, ", "), " #)")};
    return {listOf(type(*E.Ty->Element), Parts)};
  case Expr::Field:
    type(*E.op(0).Ty);
    return {
        cat(expr(E.Ops[0], Tightest), "`", field(E.op(0).Ty->Fields[E.Imm]))};
  case Expr::With:
    type(*E.Ty);
    return {cat(expr(E.Ops[0], Tightest), " WITH [", field(E.Ty->Fields[E.Imm]),
                " := ", expr(E.Ops[1]), "]"),
            Updated};
  case Expr::In:
    return membership(E.Ops[0], E.Ops[1]);
  case Expr::AllValues:
    return {members(E)};
  case Expr::Forall:
  case Expr::Exists:
    return quantifier(E);
  case Expr::Collect:
    return collect(E);
  case Expr::Tabulate:
    return tabulate(E);
  default:
    return E.K <= Expr::Call ? leaf(E) : collection(E);
  }
}
