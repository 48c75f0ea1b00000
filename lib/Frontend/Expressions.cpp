//===- Expressions.cpp - Checking and lowering operators ------------------===//
//
// Types flow up from the leaves, and a hint flows down to the literals that
// have no type of their own.
//
//===----------------------------------------------------------------------===//

#include "Sema.h"
#include "fvs/Engine/Evaluator.h"
#include "llvm/ADT/StringSwitch.h"

using namespace fvs;
using namespace fvs::frontend;

std::nullptr_t Sema::mismatch(const Expr &E, Location Loc,
                              const Twine &Wanted) {
  return error(Loc, "expected " + Wanted + ", but this has type '" +
                        E.Ty->str() + "'");
}

const Expr *Sema::lower(const Node &N, const Scope &S, const Type *Hint) {
  Descent Level(*this, N.loc());
  const Expr *E = Level ? lowerNode(N, S, Hint) : nullptr;
  // A number that fits takes the hinted type, which saves checks of bounds.
  if (E && E->K == Expr::Constant && E->Ty->K == Type::Int && Hint &&
      Hint->K == Type::Range && Ctx.contains(*Hint, E->Imm))
    E = ExprBuilder(Ctx, N.loc()).constant(Hint, E->Imm);
  return checkSize(E, N.loc());
}

const Expr *Sema::expect(const Node &N, const Scope &S, const Type *Ty) {
  const Expr *E = Ty ? lower(N, S, Ty) : nullptr;
  if (!E || areCompatible(*E->Ty, *Ty))
    return E;
  Scope Where = S;
  return mismatch(*E, unwrap(N, Where).loc(),
                  Ty->K == Type::Int ? "an integer" : "'" + Ty->str() + "'");
}

/// Why \p E can never be a \p Ty, if that is plain to see.
static std::string describeMisfit(Context &Ctx, const Expr &E, const Type &Ty) {
  if (E.K != Expr::Constant || Ctx.contains(Ty, E.Imm))
    return "";
  return E.str(Ctx) + " is out of range for '" + Ty.str() + "'";
}

const Expr *Sema::convert(const Node &N, const Scope &S, const Type *Ty) {
  const Expr *E = expect(N, S, Ty);
  if (!E)
    return nullptr;
  // It may never be evaluated, so it is no error.
  if (std::string Misfit = describeMisfit(Ctx, *E, *Ty); !Misfit.empty())
    warning(N.loc(), Misfit);
  return ExprBuilder(Ctx, N.loc()).convert(E, Ty);
}

const Expr *Sema::convertNow(const Node &N, const Scope &S, const Type *Ty) {
  const Expr *E = expect(N, S, Ty);
  return E ? fold(ExprBuilder(Ctx, N.loc()).convert(E, Ty)) : nullptr;
}

bool Sema::needsHint(const Node &Written, Scope S) {
  const Node &N = unwrap(Written, S);
  auto Needs = [&](const Node *Part) { return needsHint(*Part, S); };
  switch (N.K) {
  case Node::String:
  case Node::RecordLiteral:
    return true;
  case Node::Reference: {
    auto It = Enumerators.find(N.Text);
    return It != Enumerators.end() &&
           (It->second.size() > 1 || Values.contains(N.Text));
  }
  case Node::Argument:
  case Node::Parenthesized:
    return llvm::any_of(N.expressions(), Needs);
  case Node::ListLiteral:
  case Node::SetLiteral:
    return llvm::all_of(N.all(Node::Argument), Needs);
  case Node::Infix:
    return (N.Text == "+" || N.Text == "-" || N.Text == "?") &&
           llvm::all_of(llvm::drop_begin(N.expressions(), N.Text == "?"),
                        Needs);
  default:
    return false;
  }
}

const Type *Sema::lowerAlike(ArrayRef<const Node *> Nodes, const Scope &S,
                             const Type *Hint,
                             SmallVectorImpl<const Expr *> &Ops) {
  const auto *Found = Nodes.begin();
  if (Nodes.size() > 1)
    Found = llvm::find_if(Nodes, [&](auto *N) { return !needsHint(*N, S); });
  size_t Lead = Found == Nodes.end() ? 0 : Found - Nodes.begin();
  Ops.resize(Nodes.size());
  Ops[Lead] = lower(*Nodes[Lead], S, Hint);
  const Type *Common = Ops[Lead] ? Ops[Lead]->Ty : nullptr;
  if (Common && (!Hint || !areCompatible(*Hint, *Common)))
    Hint = Common;
  for (auto [I, N] : llvm::enumerate(Nodes)) {
    if (I == Lead)
      continue;
    if (Common)
      Ops[I] = expect(*N, S, Hint);
    else if (!needsHint(*N, S))
      Ops[I] = lower(*N, S);
    if (Common && Ops[I])
      Common = commonType(Common, Ops[I]->Ty);
  }
  return llvm::is_contained(Ops, nullptr) ? nullptr : Common;
}

const Expr *Sema::arithmetic(Expr::Kind K, ArrayRef<const Expr *> Ops,
                             Location Loc) {
  if (llvm::is_contained(Ops, nullptr))
    return nullptr;
  const Expr *E = ExprBuilder(Ctx, Loc).make(K, Ctx.intType(), Ops);
  if (llvm::any_of(Ops, [](auto *Op) { return Op->K != Expr::Constant; }))
    return E;
  // One that fails is an error in the model only if it is ever evaluated.
  Environment Nothing;
  Evaluator::Result V = Evaluator(Ctx, Nothing).evaluate(*E);
  return V ? ExprBuilder(Ctx, Loc).constant(E->Ty, *V) : E;
}

const Expr *Sema::lowerSource(const Node &Written, const Scope &Outer,
                              const Type *Member) {
  Scope S = Outer;
  const Node &N = unwrap(Written, S);
  if (N.K == Node::Reference && !isValue(N.Text, S)) {
    bool Exists;
    const Type *T = findType(N.Text, N.loc(), Exists);
    if (T && !Member && !hasOpaque(*T) && !Ctx.countValues(*T))
      return error(N.loc(),
                   "'" + N.Text + "' has no end of values to range over");
    if (Exists)
      return T ? ExprBuilder(Ctx, N.loc())
                     .make(Expr::AllValues, Ctx.listType(T))
               : nullptr;
  }
  const Expr *E = lower(N, S, Member ? Ctx.listType(Member) : nullptr);
  if (E && !E->Ty->isCollection())
    return mismatch(*E, N.loc(), "a list, a set, a range or a type");
  return E;
}

const Expr *Sema::lowerPrefix(const Node &N, const Scope &S) {
  ExprBuilder B(Ctx, N.loc());
  const Node &Operand = *N.Children.back();
  if (N.Text == "-")
    return Operand.K == Node::Integer
               ? lowerNumber(Operand, /*IsNegative=*/true, N.loc())
               : arithmetic(Expr::Negate, expect(Operand, S, Ctx.intType()),
                            N.loc());
  if (N.Text == "!") {
    const Expr *Op = test(Operand, S);
    return Op ? B.test(Expr::Not, Op) : nullptr;
  }
  const Node &Name = *N.find(Node::Name);
  const Expr *Source = lowerSource(*N.expression(), S);
  const Variable *V =
      makeVariable(Name, Source ? Source->Ty->Element : nullptr);
  const Expr *Body = test(Operand, withVariable(S, Name.Text, V));
  if (!V || !Body)
    return nullptr;
  Expr *E = B.make(N.Text == "forall" ? Expr::Forall : Expr::Exists,
                   Ctx.boolType(), {Source, Body});
  E->Var = V;
  return E;
}

const Expr *Sema::lowerSum(const Node &N, const Scope &S, const Type *Hint) {
  bool IsAdd = N.Text == "+";
  SmallVector<const Expr *, 2> Ops;
  const Type *Common =
      lowerAlike({N.expression(), N.expression(1)}, S,
                 Hint && Hint->isCollection() ? Hint : nullptr, Ops);
  if (!Common)
    return nullptr;
  if (Common->isInteger())
    return arithmetic(IsAdd ? Expr::Add : Expr::Subtract, Ops, N.loc());
  ExprBuilder B(Ctx, N.loc());
  if (Common->K == Type::Set)
    return IsAdd ? B.make(Expr::Join, Common, Ops)
                 : B.make(Expr::Difference, Ops[0]->Ty, Ops);
  if (Common->K == Type::List && IsAdd)
    return B.make(Expr::Join, Ctx.listType(Common->Element), Ops);
  return mismatch(*Ops[0], N.expression()->loc(),
                  IsAdd ? "an integer, a list or a set"
                        : "an integer or a set");
}

const Expr *Sema::lowerMembership(const Node &N, const Scope &S) {
  const Node &Left = *N.expression(), &Right = *N.expression(1);
  const Expr *Member, *Source;
  if (needsHint(Left, S) && !needsHint(Right, S)) {
    Source = lowerSource(Right, S);
    Member = Source ? expect(Left, S, Source->Ty->Element) : nullptr;
  } else {
    Member = lower(Left, S);
    Source = Member ? lowerSource(Right, S, Member->Ty) : nullptr;
  }
  if (!Member || !Source)
    return nullptr;
  if (!areCompatible(*Member->Ty, *Source->Ty->Element))
    return mismatch(*Member, Left.loc(),
                    "'" + Source->Ty->Element->str() + "'");
  ExprBuilder B(Ctx, N.loc());
  const Expr *E = B.test(Expr::In, {Member, Source});
  return N.Text == "in" ? E : B.test(Expr::Not, E);
}

static Expr::Kind infixKind(StringRef Operator) {
  return llvm::StringSwitch<Expr::Kind>(Operator)
      .Case("&&", Expr::And)
      .Case("||", Expr::Or)
      .Case("=>", Expr::Implies)
      .Case("?", Expr::Conditional)
      .Case("==", Expr::Equal)
      .Case("!=", Expr::NotEqual)
      .Case("<", Expr::Less)
      .Case("<=", Expr::LessEqual)
      .Case(">", Expr::Greater)
      .Case(">=", Expr::GreaterEqual)
      .Cases("+", "-", Expr::Add)
      .Case("*", Expr::Multiply)
      .Case("/", Expr::Divide)
      .Case("%", Expr::Remainder)
      .Case("..", Expr::Range)
      .Default(Expr::In);
}

static const Expr *makeRange(Context &Ctx, const Expr &Low, const Expr &High,
                             Location Loc) {
  Value From = Low.K == Expr::Constant ? Low.Imm : Low.Ty->Low;
  Value To = High.K == Expr::Constant ? High.Imm : High.Ty->High;
  const Type *Element = From == INT64_MIN || To == INT64_MAX
                            ? Ctx.intType()
                            : Ctx.rangeType(From, std::max(From, To));
  return ExprBuilder(Ctx, Loc).make(Expr::Range, Ctx.listType(Element),
                                    {&Low, &High});
}

const Expr *Sema::lowerInfix(const Node &N, const Scope &S, const Type *Hint) {
  Expr::Kind K = infixKind(N.Text);
  if (K == Expr::Add)
    return lowerSum(N, S, Hint);
  if (K == Expr::In)
    return lowerMembership(N, S);

  ExprBuilder B(Ctx, N.loc());
  auto Nodes = llvm::to_vector<3>(N.expressions());
  SmallVector<const Expr *, 3> Ops;
  if (K == Expr::Conditional) {
    const Expr *Test = test(*Nodes[0], S);
    const Type *Ty = lowerAlike(ArrayRef(Nodes).drop_front(), S, Hint, Ops);
    return Test && Ty ? B.make(K, Ty, {Test, Ops[0], Ops[1]}) : nullptr;
  }
  if (K >= Expr::Equal && K <= Expr::GreaterEqual) {
    const Type *Ty = lowerAlike(Nodes, S, nullptr, Ops);
    if (Ty && K >= Expr::Less && !Ty->isInteger() && Ty->K != Type::Enum)
      return error(N.loc(), "values of type '" + Ty->str() + "' have no order");
    return Ty ? B.test(K, Ops) : nullptr;
  }
  bool IsLogic = K <= Expr::Implies;
  for (const Node *Operand : Nodes)
    Ops.push_back(
        expect(*Operand, S, IsLogic ? Ctx.boolType() : Ctx.intType()));
  if (llvm::is_contained(Ops, nullptr))
    return nullptr;
  if (K == Expr::Range)
    return makeRange(Ctx, *Ops[0], *Ops[1], N.loc());
  if (K == Expr::And)
    return B.conjunction(Ops);
  return IsLogic ? B.test(K, Ops) : arithmetic(K, Ops, N.loc());
}

const Expr *Sema::lowerSubscript(const Node &N, const Scope &S) {
  const Expr *Base = lower(*N.expression(), S);
  if (!Base)
    return nullptr;
  const Type &T = *Base->Ty;
  if (T.K == Type::Bool && S.May & ReadsEvents)
    return lowerGuarded(N, *Base, S);
  if (T.K != Type::List && T.K != Type::Map)
    return mismatch(*Base, N.expression()->loc(), "a list or a map");
  const Expr *Index = T.Key ? convert(*N.expression(1), S, T.Key)
                            : expect(*N.expression(1), S, Ctx.intType());
  return Index ? ExprBuilder(Ctx, N.loc())
                     .make(Expr::Index, T.Element, {Base, Index})
               : nullptr;
}

const Expr *Sema::lowerNode(const Node &N, const Scope &S, const Type *Hint) {
  switch (N.K) {
  case Node::Integer:
    return lowerNumber(N, /*IsNegative=*/false, N.loc());
  case Node::String:
    return lowerString(N, Hint);
  case Node::Parenthesized:
    return lower(*N.expression(), S, Hint);
  case Node::ListLiteral:
  case Node::SetLiteral:
    return lowerCollection(N, S, Hint);
  case Node::RecordLiteral:
    if (!Hint || Hint->K != Type::Record)
      return error(N.loc(), "write this record's type before it: 'T{...}'");
    return lowerRecord(N, Hint, nullptr, N.loc(), S);
  case Node::Construct: {
    const Node &Name = *N.expression();
    const Node *Children[] = {&Name};
    const Type *T = lowerType(
        {.K = Node::Type, .Source = Name.Source, .Children = Children});
    if (T && T->K != Type::Record)
      return error(Name.loc(), "'" + Name.Text + "' is not a record type");
    return T ? lowerRecord(*N.expression(1), T, nullptr, N.loc(), S) : nullptr;
  }
  case Node::Update: {
    const Expr *Base = lower(*N.expression(), S, Hint);
    if (Base && Base->Ty->K != Type::Record)
      return mismatch(*Base, N.expression()->loc(), "a record");
    return Base ? lowerRecord(*N.expression(1), Base->Ty, Base, N.loc(), S)
                : nullptr;
  }
  case Node::Latest:
    return error(N.loc(),
                 "'" + N.Source + "' needs a field: '" + N.Source + ".FIELD'");
  case Node::Member:
    return lowerMember(N, S);
  case Node::Subscript:
    return lowerSubscript(N, S);
  case Node::Prefix:
    return lowerPrefix(N, S);
  case Node::Infix:
    return lowerInfix(N, S, Hint);
  default:
    break;
  }
  const Node *Head = N.K == Node::Call ? N.expression() : &N;
  bool IsPrimed = Head->K == Node::Prime;
  if (IsPrimed)
    Head = Head->expression();
  if (Head->K != Node::Reference)
    return error(N.loc(), IsPrimed ? "a prime goes right after a ghost's name"
                                   : "only a name can have arguments");
  return lowerName({*Head, N.find(Node::Arguments), IsPrimed, N.loc()}, S,
                   Hint);
}
