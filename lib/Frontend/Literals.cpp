//===- Literals.cpp - Numbers, names, collections and records -------------===//

#include "Sema.h"
#include <set>

using namespace fvs;
using namespace fvs::frontend;

const Expr *Sema::lowerNumber(const Node &N, bool IsNegative, Location Loc) {
  uint64_t Magnitude;
  if (N.Text.getAsInteger(10, Magnitude) ||
      Magnitude > uint64_t(INT64_MAX) + IsNegative)
    return error(Loc, "this number does not fit in 64 bits");
  return ExprBuilder(Ctx, Loc).constant(Ctx.intType(),
                                        IsNegative ? 0 - Magnitude : Magnitude);
}

const Expr *Sema::lowerString(const Node &N, const Type *Hint) {
  if (Hint && Hint->K != Type::Opaque)
    return error(N.loc(), "expected '" + Hint->str() +
                              "', but text in quotes is an opaque value");
  if (!Hint) {
    SmallVector<Symbol *> Opaque;
    for (auto &Entry : Types)
      if (Symbol &S = Entry.second;
          S.Ty ? S.Ty->K == Type::Opaque && S.Ty->Name == S.Name
               : bool(S.Decls[0]->find(Node::Type)->find(Node::OpaqueType)))
        Opaque.push_back(&S);
    if (Opaque.size() != 1)
      return error(N.loc(), "cannot tell which opaque type this belongs to");
    if (!resolve(*Opaque[0], N.loc()))
      return nullptr;
    Hint = Opaque[0]->Ty;
  }
  Value V = Ctx.opaque(N.Text);
  if (!Ctx.nameOpaque(*Hint, V))
    return error(N.loc(),
                 "the values of '" + Hint->Name +
                     "' were fixed by an earlier file, without this one");
  return ExprBuilder(Ctx, N.loc()).constant(Hint, V);
}

/// `[e for x in c if p]`, `{e for x in c if p}` or `[k: e for k in K]`.
const Expr *Sema::lowerComprehension(const Node &N, const Scope &S,
                                     const Type *Hint) {
  const Node &Item = *N.find(Node::Argument);
  const Node &Loop = *N.find(Node::Comprehension);
  const Node *Image = Item.expression(1), *Filter = Loop.expression(1);
  const Expr *Source = lowerSource(*Loop.expression(), S);
  if (!Source)
    return nullptr;
  const Type *Member = Source->Ty->Element;
  const Variable *V = makeVariable(Loop, Member);
  Scope Inner = withVariable(S, Loop.Text, V);
  ExprBuilder B(Ctx, N.loc());
  const Expr *Test = Filter ? test(*Filter, Inner) : B.boolean(true);
  const Expr *Val =
      lower(*Item.Children.back(), Inner, Hint ? Hint->Element : nullptr);
  if (!Test || !Val)
    return nullptr;

  Expr *E;
  if (Image) {
    const Node &Key = *Item.expression();
    if (N.K == Node::SetLiteral || Key.K != Node::Reference ||
        Key.Text != V->Name)
      return error(Key.loc(), "a map is written '[k: e for k in K]'");
    if (Filter)
      return error(Filter->loc(), "a map has a value for every key");
    bool IsType =
        Source->K == Expr::AllValues ||
        (Source->K == Expr::Range && Source->op(0).K == Expr::Constant &&
         Source->op(1).K == Expr::Constant &&
         Source->op(0).Imm <= Source->op(1).Imm);
    if (!IsType)
      return error(Loop.expression()->loc(), "a map's keys must be a type");
    E = B.make(Expr::Tabulate, Ctx.mapType(Member, Val->Ty), Val);
  } else {
    E = B.make(Expr::Collect,
               N.K == Node::SetLiteral ? Ctx.setType(Val->Ty)
                                       : Ctx.listType(Val->Ty),
               {Source, Test, Val});
  }
  E->Var = V;
  return E;
}

/// `[red: 1, _: 0]`, as reports print a map.
const Expr *Sema::lowerMap(const Node &N, const Scope &S, const Type *Hint) {
  if (!Hint || Hint->K != Type::Map || N.K != Node::ListLiteral)
    return error(N.loc(), "cannot tell the type of this map; write "
                          "'[k: e for k in K]'");
  ExprBuilder B(Ctx, N.loc());
  const Variable *V = Ctx.create(Variable{"k", Hint->Key, N.loc()});
  SmallVector<std::pair<const Expr *, const Expr *>> Entries;
  std::set<Value> Keys;
  const Expr *Rest = nullptr;
  for (const Node *Item : N.all(Node::Argument)) {
    const Node &Written = *Item->expression();
    if (!Item->expression(1) || Rest)
      return error(Item->loc(), "expected 'key: value', with any '_' last");
    const Expr *Val = convert(*Item->expression(1), S, Hint->Element);
    const Expr *Key =
        Written.is("_") ? Val : convertNow(Written, {}, Hint->Key);
    if (!Key || !Val)
      return nullptr;
    if (Written.is("_"))
      Rest = Val;
    else if (Key->K == Expr::Constant && Keys.insert(Key->Imm).second)
      Entries.emplace_back(Key, Val);
    else
      return error(Written.loc(), "each key must be a constant, given once");
  }
  if (!Rest) {
    if (hasOpaque(*Hint->Key) || Ctx.countValues(*Hint->Key) != Entries.size())
      return error(N.loc(), "a map has a value for every key; add '_: VALUE'");
    Rest = Entries.pop_back_val().second;
  }
  for (auto [Key, Val] : llvm::reverse(Entries)) {
    const Expr *IsKey = B.test(Expr::Equal, {B.read(V), Key});
    Rest = checkSize(
        B.make(Expr::Conditional, Hint->Element, {IsKey, Val, Rest}), N.loc());
    if (!Rest)
      return nullptr;
  }
  Expr *E = B.make(Expr::Tabulate, Hint, Rest);
  E->Var = V;
  return E;
}

const Expr *Sema::lowerCollection(const Node &N, const Scope &S,
                                  const Type *Hint) {
  if (N.find(Node::Comprehension))
    return lowerComprehension(N, S, Hint);
  SmallVector<const Node *> Items;
  for (const Node *Item : N.all(Node::Argument)) {
    if (Item->expression(1))
      return lowerMap(N, S, Hint);
    Items.push_back(Item->expression());
  }
  const Type *Element = Hint ? Hint->Element : nullptr;
  SmallVector<const Expr *> Ops;
  if (!Items.empty())
    Element = lowerAlike(Items, S, Element, Ops);
  else if (!Element)
    error(N.loc(), Hint ? "expected '" + Hint->str() + "', not a collection"
                        : "cannot tell the type of this empty collection");
  if (!Element)
    return nullptr;
  return ExprBuilder(Ctx, N.loc())
      .make(Expr::Make,
            N.K == Node::SetLiteral
                ? Ctx.setType(Element)
                : Ctx.listType(Element, Ops.size(), Ops.size()),
            Ops);
}

/// The fields in \p N, with the others from \p Base, if there is one.
const Expr *Sema::lowerRecord(const Node &N, const Type *Ty, const Expr *Base,
                              Location Loc, const Scope &S) {
  SmallVector<const Expr *> Ops(Ty->Fields.size());
  bool IsGood = true;
  for (const Node *Item : N.all(Node::Argument)) {
    const Node &Name = *Item->expression();
    if (Name.K != Node::Reference || !Item->expression(1))
      return error(Item->loc(), "expected 'field: value'");
    std::optional<unsigned> I = findField(Ty->Fields, Name.Text);
    if (!I)
      return error(Name.loc(), "'" + Ty->str() + "' has no field '" +
                                   Name.Text + "'" +
                                   suggest(Name.Text, namesOf(Ty->Fields)));
    if (Ops[*I])
      return error(Name.loc(), "'" + Name.Text + "' is given twice");
    Ops[*I] = convert(*Item->expression(1), S, Ty->Fields[*I].Ty);
    IsGood &= Ops[*I] != nullptr;
  }
  if (!IsGood)
    return nullptr;
  ExprBuilder B(Ctx, Loc);
  for (auto [I, Op] : llvm::enumerate(Ops)) {
    if (!Base && !Op)
      return error(Loc, "the field '" + Ty->Fields[I].Name + "' has no value");
    if (Base && Op) {
      Expr *E = B.make(Expr::With, Ty, {Base, Op});
      E->Imm = I;
      Base = checkSize(E, Loc);
      if (!Base)
        return nullptr;
    }
  }
  return Base ? Base : B.make(Expr::Make, Ty, Ops);
}
