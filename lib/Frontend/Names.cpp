//===- Names.cpp - What a name means in an expression ---------------------===//
//
// The search goes outwards: bound names and the parameters of steps, the
// system's own names, the module's, enumerators, and the built-in functions.
//
//===----------------------------------------------------------------------===//

#include "Sema.h"
#include "System.h"
#include "llvm/ADT/StringSwitch.h"

using namespace fvs;
using namespace fvs::frontend;
using Kind = Symbol::Kind;

static constexpr StringRef Builtins[] = {"len", "first", "last", "rest",
                                         "min", "max",   "at",   "enabled"};

static std::optional<unsigned> findParameter(const Local &L, StringRef Name) {
  if (!L.Ev)
    return std::nullopt;
  return findField(ArrayRef(L.Ev->Params).take_front(L.NumParams), Name);
}

static const Local *findLocal(const Local *L, StringRef Name) {
  while (L && L->Name != Name && !findParameter(*L, Name))
    L = L->Outer;
  return L;
}

bool Sema::isValue(StringRef Name, const Scope &S) {
  const Symbol *Sym = find(Values, Name);
  return findLocal(S.Locals, Name) ||
         (S.System && S.System->Variables.contains(Name)) ||
         (Sym && Sym->K != Kind::Event && Sym->K != Kind::Fn);
}

const Event *Sema::findEvent(StringRef Name, Location Use) {
  Symbol *S = find(Values, Name);
  return S && S->K == Kind::Event && resolve(*S, Use) ? S->Ev : nullptr;
}

bool Sema::require(unsigned What, const Scope &S, Location Loc,
                   const Twine &Name) {
  if (!(S.May & What))
    error(Loc, Name + " cannot be used in " + S.Place);
  return S.May & What;
}

std::nullptr_t Sema::unknownName(const Node &Name, StringRef What,
                                 const Scope &S, ArrayRef<StringRef> More) {
  for (llvm::StringMap<Symbol> *Table : {&Values, &Types, &Patterns, &Peers})
    if (const Symbol *Other = find(*Table, Name.Text))
      return error(Name.nameLoc(), "'" + Name.Text + "' is " +
                                       Other->describe() +
                                       ", which cannot stand here");
  if (GaveUp)
    return nullptr;
  SmallVector<StringRef> Names(More);
  for (const Local *L = S.Locals; L; L = L->Outer)
    Names.append(L->Ev ? namesOf(L->Ev->Params)
                       : SmallVector<StringRef, 4>{L->Name});
  if (S.System)
    llvm::append_range(Names, S.System->Variables.keys());
  llvm::append_range(Names, Values.keys());
  llvm::append_range(Names, Enumerators.keys());
  return error(Name.nameLoc(), "unknown " + What + " '" + Name.Text + "'" +
                                   suggest(Name.Text, Names));
}

static std::string countArguments(size_t N) {
  return N == 0   ? "no arguments"
         : N == 1 ? "1 argument"
                  : std::to_string(N) + " arguments";
}

std::optional<SmallVector<const Node *, 4>>
Sema::matchArguments(StringRef Callee, ArrayRef<StringRef> Params,
                     const Node *Arguments, Location Loc, bool IsPattern) {
  SmallVector<const Node *, 4> Result(Params.size());
  ArrayRef<const Node *> Given = Arguments ? Arguments->Children : std::nullopt;
  bool ByName = llvm::any_of(Given, [](auto *A) { return A->expression(1); });
  auto Fail = [&](Location Where, const Twine &Message) {
    error(Where, Message);
    return std::nullopt;
  };
  bool MayOmit = IsPattern && (ByName || Given.empty());
  if (Given.size() != Params.size() &&
      (!MayOmit || Given.size() > Params.size()))
    return Fail(Loc, "'" + Callee + "' takes " + countArguments(Params.size()) +
                         ", not " + Twine(Given.size()));
  ByName = false;
  for (auto [Position, Arg] : llvm::enumerate(Given)) {
    size_t I = Position;
    const Node &Name = *Arg->expression();
    if (Arg->expression(1)) {
      ByName = true;
      I = llvm::find(Params, Name.Text) - Params.begin();
      if (Name.K != Node::Reference || I == Params.size())
        return Fail(Name.loc(), "'" + Callee + "' has no parameter '" +
                                    Name.Source + "'" +
                                    suggest(Name.Text, Params));
    } else if (ByName) {
      return Fail(Arg->loc(), "arguments by position go before those by name");
    }
    if (Result[I])
      return Fail(Arg->loc(), "'" + Params[I] + "' is given twice");
    Result[I] = Arg->Children.back();
  }
  for (const Node *&Arg : Result)
    if (IsPattern && Arg && Arg->is("_"))
      Arg = nullptr;
  return Result;
}

std::optional<SmallVector<const Node *, 4>>
Sema::matchArguments(const Event &Ev, const Node *Arguments, Location Loc) {
  return matchArguments(Ev.Name, namesOf(Ev.Params), Arguments, Loc,
                        /*IsPattern=*/true);
}

bool Sema::lowerArguments(ArrayRef<const Variable *> Params, const NameUse &Use,
                          const Scope &S, SmallVectorImpl<const Expr *> &Args) {
  SmallVector<StringRef, 4> Names;
  for (const Variable *V : Params)
    Names.push_back(V->Name);
  auto Nodes = matchArguments(Use.Head.Text, Names, Use.Arguments, Use.Loc);
  if (!Nodes)
    return false;
  for (auto [Param, Arg] : llvm::zip_equal(Params, *Nodes))
    Args.push_back(convert(*Arg, S, Param->Ty));
  return !llvm::is_contained(Args, nullptr);
}

/// A step has one event, so what is inside a step pattern cannot name another.
static Scope insideStep(Scope S, StringRef Place) {
  S.May &= ~(ReadsEvents | ReadsInternalActions);
  S.Place = Place;
  return S;
}

const Expr *Sema::lowerEventTest(const Event &Ev, const NameUse &Use,
                                 const Scope &S) {
  if (!require(Ev.IsInternal ? ReadsInternalActions : ReadsEvents, S, Use.Loc,
               (Ev.IsInternal ? "the internal action '" : "the event '") +
                   Ev.Name + "'"))
    return nullptr;
  ExprBuilder B(Ctx, Use.Loc);
  if (!Use.Arguments)
    return B.isEvent(&Ev);
  auto Nodes = matchArguments(Ev, Use.Arguments, Use.Loc);
  if (!Nodes)
    return nullptr;
  Scope Inner = insideStep(S, "an event's argument");
  SmallVector<const Expr *> Tests = {B.isEvent(&Ev)};
  for (auto [I, Written] : llvm::enumerate(*Nodes)) {
    // A `let` may pass a wildcard on.
    if (Scope Where = S; !Written || unwrap(*Written, Where).is("_"))
      continue;
    const Type &Ty = *Ev.Params[I].Ty;
    const Expr *Arg = expect(*Written, Inner, &Ty);
    if (Arg && Arg->K == Expr::Constant && !Ctx.contains(Ty, Arg->Imm))
      Arg = error(Written->loc(),
                  Arg->str(Ctx) + " is out of range for '" + Ty.str() + "'");
    Tests.push_back(Arg ? B.test(Expr::Equal, {B.argument(&Ev, I), Arg})
                        : nullptr);
  }
  return llvm::is_contained(Tests, nullptr) ? nullptr : B.conjunction(Tests);
}

/// `label [guard]`.
const Expr *Sema::lowerGuarded(const Node &N, const Expr &Label,
                               const Scope &S) {
  SmallVector<const Expr *> Ops = {&Label};
  if (Label.K == Expr::And)
    Ops.assign(Label.Ops.begin(), Label.Ops.end());
  Scope Inner = insideStep(S, "a guard"), Where = S;
  if (Ops[0]->K == Expr::IsEvent)
    Inner = withParameters(Inner, Ops[0]->Ev, N.loc());
  const Expr *Guard = test(*N.expression(1), Inner);
  if (!Guard)
    return nullptr;
  // An event's arguments are evaluated only where its guard holds.
  const Node &Base = unwrap(*N.expression(), Where);
  bool HasArguments =
      Base.K == Node::Call && Ops[0]->K == Expr::IsEvent &&
      unwrap(*Base.expression(), Where).Text == Ops[0]->Ev->Name;
  Ops.insert(HasArguments ? Ops.begin() + 1 : Ops.end(), Guard);
  return ExprBuilder(Ctx, N.loc()).conjunction(Ops);
}

const Expr *Sema::lowerSignalRead(const Symbol &Sym, const NameUse &Use,
                                  const Scope &S) {
  const Signal &Sig = *Sym.Sig;
  const Node *Definition =
      S.System ? S.System->SignalDecls.lookup(Sig.Name) : nullptr;
  bool IsAfter = Use.IsPrimed || Sig.K == Signal::FreeGhost;
  SmallVector<const Expr *> Args;
  if ((!Definition &&
       !require(IsAfter ? ReadsGhosts : ReadsSignals, S, Use.Loc,
                (Use.IsPrimed                 ? "the next value of '"
                 : Sig.K == Signal::FreeGhost ? "the free ghost '"
                 : Sig.isGhost()              ? "the ghost '"
                                              : "the signal '") +
                    Sig.Name + "'")) ||
      !lowerArguments(Sig.Params, Use, S, Args))
    return nullptr;
  if (!Definition)
    return ExprBuilder(Ctx, Use.Loc).observe(&Sig, Args, Use.IsPrimed);
  return S.System->lowerSignal(*Definition, Sig, Args, Use.Loc, S);
}

const Expr *Sema::lowerSymbol(Symbol &Sym, const NameUse &Use, const Scope &S,
                              const Type *Hint) {
  switch (Sym.K) {
  case Kind::Event:
    return lowerEventTest(*Sym.Ev, Use, S);
  case Kind::Signal:
    return lowerSignalRead(Sym, Use, S);
  case Kind::Const:
    if (Use.Arguments)
      return error(Use.Loc,
                   "the constant '" + Sym.Name + "' takes no arguments");
    return Sym.Val;
  case Kind::Fn: {
    SmallVector<const Expr *> Args;
    if (!lowerArguments(Sym.Fn->Params, Use, S, Args))
      return nullptr;
    Expr *E =
        ExprBuilder(Ctx, Use.Loc).make(Expr::Call, Sym.Fn->Body->Ty, Args);
    E->Fn = Sym.Fn;
    return E;
  }
  default: {
    const Node &Decl = *Sym.Decls[0];
    const Expr *Result = nullptr;
    expand(Decl, Use.Loc, S, [&](Scope Body) {
      if (bindParameters(Decl, Use, S, Body))
        Result = lower(*Decl.expression(), Body, Hint);
    });
    return Result;
  }
  }
}

const Expr *Sema::readParameter(const Local &Step, unsigned Index, Location Loc,
                                const Scope &S) {
  if (Step.Earlier)
    return S.System->readEarlier(*Step.Earlier, *Step.Ev, Index, Loc);
  return ExprBuilder(Ctx, Loc).argument(Step.Ev, Index);
}

bool Sema::hasEnumerator(const Type *T, StringRef Name) {
  return T && EnumeratorValues.find(*T, Name);
}

/// A parameter of \p Step, which hides nothing that could be meant.
const Expr *Sema::lowerParameter(const Node &Name, const Local &Step,
                                 const Scope &S, const Type *Hint) {
  const Local *Rival = findLocal(Step.Outer, Name.Text);
  while (Rival && Rival->Ev == Step.Ev)
    Rival = findLocal(Rival->Outer, Name.Text);
  const Symbol *Sym = find(Values, Name.Text);
  const Variable *V =
      S.System ? S.System->Variables.lookup(Name.Text) : nullptr;
  if (V && &Name == S.Updated)
    return ExprBuilder(Ctx, Name.loc()).read(V);
  std::optional<Location> Other;
  if (Rival || V)
    Other = Rival ? Rival->Loc : V->Loc;
  else if (Sym && (Sym->K == Kind::Const ||
                   (Sym->K == Kind::Signal && S.May & ReadsSignals)))
    Other = Sym->Loc;
  else if (hasEnumerator(Hint, Name.Text))
    Other = Hint->Loc;
  if (!Other)
    return readParameter(Step, *findParameter(Step, Name.Text), Name.loc(), S);
  error(Name.loc(), "'" + Name.Text + "' could mean two things; write '" +
                        Step.Ev->Name + "." + Name.Text +
                        "' for the parameter, or rename one");
  note(*Other, "the other one is here");
  return nullptr;
}

const Expr *Sema::lowerEnumerator(const Node &Name, const Type *Hint) {
  ArrayRef<const Type *> Owners = Hint;
  if (!hasEnumerator(Hint, Name.Text))
    Owners = Enumerators.find(Name.Text)->second;
  if (Owners.size() > 1)
    return error(Name.loc(), "'" + Name.Text + "' could be a '" +
                                 Owners[0]->Name + "' or a '" +
                                 Owners[1]->Name + "'");
  return ExprBuilder(Ctx, Name.loc())
      .constant(Owners[0], *EnumeratorValues.find(*Owners[0], Name.Text));
}

const Expr *Sema::lowerBuiltin(const NameUse &Use, const Scope &S,
                               const Type *Hint) {
  StringRef Name = Use.Head.Text;
  ExprBuilder B(Ctx, Use.Loc);
  SmallVector<const Node *> Nodes;
  for (const Node *Arg : Use.Arguments->Children) {
    if (Arg->expression(1))
      return error(Arg->loc(), "'" + Name + "' takes arguments by position");
    Nodes.push_back(Arg->expression());
  }
  Expr::Kind K = llvm::StringSwitch<Expr::Kind>(Name)
                     .Case("len", Expr::Length)
                     .Case("first", Expr::First)
                     .Case("last", Expr::Last)
                     .Case("rest", Expr::Rest)
                     .Case("min", Expr::Min)
                     .Case("max", Expr::Max)
                     .Case("at", Expr::At)
                     .Default(Expr::Enabled);
  bool IsExtremum = K == Expr::Min || K == Expr::Max;
  if (IsExtremum && Nodes.size() > 1) {
    SmallVector<const Expr *> Ops;
    const Type *Ty = lowerAlike(Nodes, S, Hint, Ops);
    if (Ty && !Ty->isInteger())
      return mismatch(*Ops[0], Nodes[0]->loc(), "an integer");
    return Ty ? B.make(K, Ty, Ops) : nullptr;
  }
  if (Nodes.size() != 1)
    return error(Use.Loc,
                 "'" + Name + "' takes 1 argument, not " + Twine(Nodes.size()));

  if (K == Expr::At || K == Expr::Enabled) {
    if (!S.System)
      return error(Use.Loc, "'" + Name + "' can be used only in a system");
    if (!require(K == Expr::At ? ReadsControl : ReadsEnabled, S, Use.Loc,
                 "'" + Name + "'"))
      return nullptr;
    if (K == Expr::At) {
      std::optional<const Expr *> Part =
          S.System->lowerPeerPart(*Nodes[0], S, /*IsState=*/true);
      return Part ? *Part : S.System->lowerAt(*Nodes[0], Use.Loc);
    }
    Scope Inner = S;
    Inner.May = (S.May & ~ReadsEnabled) | ReadsEvents | ReadsInternalActions;
    Inner.Place = "'enabled'";
    const Expr *Steps = test(*Nodes[0], Inner);
    return Steps ? B.test(K, Steps) : nullptr;
  }

  const Expr *Op = lowerSource(*Nodes[0], S);
  if (!Op)
    return nullptr;
  const Type *Element = Op->Ty->Element;
  if (IsExtremum ? !Element->isInteger()
                 : K != Expr::Length && Op->Ty->K != Type::List)
    return mismatch(*Op, Nodes[0]->loc(), IsExtremum ? "integers" : "a list");
  return B.make(K,
                K == Expr::Length ? Ctx.intType()
                : K == Expr::Rest ? Ctx.listType(Element, 0, Op->Ty->High)
                                  : Element,
                Op);
}

const Expr *Sema::lowerName(const NameUse &Written, const Scope &S,
                            const Type *Hint) {
  Scope Where = S;
  const Node &Head = unwrap(Written.Head, Where);
  bool IsPlain = !Written.Arguments && !Written.IsPrimed;
  if (IsPlain && &Head != &Written.Head)
    return lower(Head, Where, Hint);
  if (Head.K != Node::Reference)
    return error(Head.loc(), "expected a name, since '" + Written.Head.Text +
                                 "' is given arguments or a prime");
  NameUse Use = {Head, Written.Arguments, Written.IsPrimed, Written.Loc};
  StringRef Name = Head.Text;
  ExprBuilder B(Ctx, Use.Loc);
  if (IsPlain && (Head.is("true") || Head.is("false")))
    return B.boolean(Head.is("true"));
  if (Head.is("_"))
    return error(Head.loc(), "'_' stands only for an argument of an event");

  const Local *L = findLocal(Where.Locals, Name);
  if (L && !L->Ev && (IsPlain || !L->Val))
    return L->Val && L->Val->K == Expr::Read ? B.read(L->Val->Var) : L->Val;
  if (L && IsPlain)
    return lowerParameter(Head, *L, S, Hint);
  if (SystemLowering *System = Where.System) {
    if (auto It = System->Variables.find(Name);
        IsPlain && It != System->Variables.end())
      return It->second ? B.read(It->second) : nullptr;
    if (auto It = System->InternalActions.find(Name);
        !Use.IsPrimed && It != System->InternalActions.end() &&
        !hasEnumerator(Hint, Name))
      return It->second ? lowerEventTest(*It->second, Use, S) : nullptr;
  }

  Symbol *Sym = find(Values, Name);
  if (Sym && !resolve(*Sym, Use.Loc))
    return nullptr;
  if (IsPlain &&
      (Sym ? hasEnumerator(Hint, Name) : Enumerators.contains(Name))) {
    if (Sym && (Sym->Val   ? Sym->Val->Ty
                : Sym->Sig ? Sym->Sig->Ty
                           : nullptr) == Hint)
      return error(Head.loc(), "'" + Name + "' is both " + Sym->describe() +
                                   " and an enumerator; rename one");
    return lowerEnumerator(Head, Hint);
  }
  if (Use.IsPrimed && (Sym || L) &&
      !(Sym && Sym->Sig && Sym->Sig->K == Signal::DefinedGhost))
    return error(Use.Loc, "only a defined ghost has a value after the step");
  // An event named `first` leaves the function to be used where events are not.
  bool IsBuiltin =
      Use.Arguments && !Use.IsPrimed && llvm::is_contained(Builtins, Name) &&
      (!Sym || Sym->K == Kind::Const || (Sym->Ev && !(S.May & ReadsEvents)));
  if (IsBuiltin)
    return lowerBuiltin(Use, S, Hint);
  if (Sym)
    return lowerSymbol(*Sym, Use, S, Hint);
  if (isValue(Name, Where) || Enumerators.contains(Name))
    return error(Use.Loc, "'" + Name + "' takes no arguments and no prime");
  if (Use.Arguments)
    return unknownName(Head, "name", Where, Builtins);
  return unknownName(Head, "name", Where, {"true", "false"});
}

const Expr *Sema::lowerMember(const Node &N, const Scope &S) {
  Scope Where = S;
  const Node &Base = unwrap(*N.expression(), Where);
  auto NoField = [&](StringRef Owner, ArrayRef<Field> Fields) {
    return error(N.nameLoc(), "'" + Owner + "' has no field '" + N.Text + "'" +
                                  suggest(N.Text, namesOf(Fields)));
  };
  if (Base.K == Node::Reference)
    for (const Local *L = S.Locals; L; L = L->Outer)
      if (L->Ev && L->Ev->Name == Base.Text)
        if (std::optional<unsigned> I = findParameter(*L, N.Text))
          return readParameter(*L, *I, N.loc(), S);

  if (S.System)
    if (std::optional<const Expr *> Part =
            S.System->lowerPeerPart(N, S, /*IsState=*/false))
      return *Part;

  bool IsLatest = Base.K == Node::Latest;
  if (IsLatest || (Base.K == Node::Reference && !isValue(Base.Text, Where))) {
    const Symbol *Sym = find(Values, Base.Text);
    if (Sym && Sym->K == Kind::Event) {
      const Event *Ev = findEvent(Base.Text, Base.loc());
      std::optional<unsigned> I = Ev ? findField(Ev->Params, N.Text) : 0;
      if (!Ev || !I)
        return Ev ? NoField(Ev->Name, Ev->Params) : nullptr;
      if (!IsLatest)
        return error(N.loc(), "'" + N.Source +
                                  "' is known only in a guard of '" + Ev->Name +
                                  "', and after it");
      if (!Where.System)
        return error(Base.loc(), "'$' can be used only in a system");
      return require(ReadsMessages, S, Base.loc(), "'" + Base.Source + "'")
                 ? Where.System->readLatest(*Ev, *I, N.loc())
                 : nullptr;
    }
    if (IsLatest)
      return unknownName(Base, "message", {});
  }
  const Expr *Record = lower(Base, Where);
  if (!Record)
    return nullptr;
  std::optional<unsigned> I = findField(Record->Ty->Fields, N.Text);
  if (!I)
    return NoField(Record->Ty->str(), Record->Ty->Fields);
  Expr *E = ExprBuilder(Ctx, N.loc())
                .make(Expr::Field, Record->Ty->Fields[*I].Ty, Record);
  E->Imm = *I;
  return E;
}
