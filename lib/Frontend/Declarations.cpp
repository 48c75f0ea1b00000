//===- Declarations.cpp - The names that a whole module shares ------------===//

#include "Sema.h"

using namespace fvs;
using namespace fvs::frontend;
using Kind = Symbol::Kind;
using Progress = Symbol::Progress;

/// Each byte of source may be lowered this often before expansions count.
static constexpr uint64_t AllowancePerByte = 4;

StringRef Symbol::describe() const {
  if (K == Kind::Signal &&
      (Sig ? Sig->isGhost() : Decls[0]->Parent->K == Node::GhostDecl))
    return "a ghost";
  static constexpr StringRef Names[] = {"a constant", "a function", "a 'let'",
                                        "an event",   "a signal",   "a type",
                                        "a peer",     "a pattern"};
  return Names[unsigned(K)];
}

Symbol *Sema::find(llvm::StringMap<Symbol> &Table, StringRef Name) {
  auto It = Table.find(Name);
  return It == Table.end() ? nullptr : &It->second;
}

void Sema::declareGiven() {
  auto Give = [](llvm::StringMap<Symbol> &Table, Kind K,
                 const auto *Entity) -> Symbol & {
    return Table[Entity->Name] = {.K = K,
                                  .IsGiven = true,
                                  .Name = Entity->Name,
                                  .Loc = Entity->Loc};
  };
  for (const Type *T : std::exchange(M.Types, {})) {
    Give(Types, Kind::Type, T).Ty = T;
    addType(T);
  }
  for (const Function *F : M.Functions)
    Give(Values, Kind::Fn, F).Fn = F;
  for (const Peer *P : M.Symbols.peers())
    Give(Peers, Kind::Peer, P).P = P;
  for (const Event *E : M.Symbols.events())
    Give(Values, Kind::Event, E).Ev = E;
  for (const Signal *S : M.Symbols.signals())
    Give(Values, Kind::Signal, S).Sig = S;
}

void Sema::declare(llvm::StringMap<Symbol> &Table, Kind K, const Node &N) {
  const Node &Name = *N.find(Node::Name);
  if (&Table == &Values &&
      (Name.is("true") || Name.is("false") || Name.is("_")))
    error(Name.loc(), "'" + Name.Text + "' needs backticks to be a name");
  if (K == Kind::Type && (Name.Text == "bool" || Name.Text == "int"))
    error(Name.loc(), "'" + Name.Text + "' is a built-in type");
  Symbol &S = Table
                  .try_emplace(
                      N.Text, Symbol{.K = K, .Name = N.Text, .Loc = Name.loc()})
                  .first->second;
  if (S.K != K) {
    error(Name.loc(), "'" + N.Text + "' is already " + S.describe());
    note(S.Loc, "the first declaration is here");
    return;
  }
  if (S.Decls.empty())
    Declared.push_back(&S);
  S.Decls.push_back(&N);
}

void Sema::declareIn(const Node &Container) {
  for (const Node *N : Container.Children) {
    switch (N->K) {
    case Node::ConstDecl:
      declare(Values, Kind::Const, *N);
      break;
    case Node::FnDecl:
      declare(Values, Kind::Fn, *N);
      break;
    case Node::LetDecl:
      declare(Values, Kind::Let, *N);
      break;
    case Node::ActionDecl:
    case Node::Signature:
      if (!N->has("internal"))
        declare(Values, Kind::Event, *N);
      break;
    case Node::Signal:
      declare(Values, Kind::Signal, *N);
      break;
    case Node::TypeDecl:
      declare(Types, Kind::Type, *N);
      break;
    case Node::Peer:
      declare(Peers, Kind::Peer, *N);
      break;
    case Node::PatternDecl:
      declare(Patterns, Kind::Pattern, *N);
      break;
    case Node::ImportDecl:
      Library.IsImported |= !N->find(Node::String);
      break;
    case Node::EventDecl:
    case Node::MessageDecl:
    case Node::SignalDecl:
    case Node::GhostDecl:
    case Node::ProtocolDecl:
    case Node::CompositionDecl:
    case Node::PeerBlock:
    case Node::GrammarDecl:
    case Node::ModelDecl:
      declareIn(*N);
      break;
    default:
      break;
    }
  }
}

void Sema::declareAll(ArrayRef<ParsedFile> Files) {
  declareGiven();
  for (const ParsedFile &File : Files) {
    Allowance += AllowancePerByte * File.Root->Source.size();
    declareIn(*File.Root);
  }
  // Enumerators are names too, wherever their type is written.
  for (const ParsedFile &File : Files)
    File.Root->walk([&](const Node &N) {
      if (N.K != Node::EnumType)
        return;
      const Node &Owner = *N.Parent->Parent;
      if (Owner.K != Node::TypeDecl)
        lowerType(*N.Parent);
      else if (Symbol &S = Types[Owner.Text]; S.Decls[0] == &Owner)
        resolve(S, S.Loc);
    });
}

void Sema::declareImplicitEvent(const Node &Step) {
  declare(Values, Kind::Event, Step);
}

void Sema::define(StringRef NameAndValue) {
  StringRef Text = Diags.addSource(llvm::MemoryBuffer::getMemBufferCopy(
      ("-D " + NameAndValue).str(), "<command line>"));
  auto [Name, Value] = Text.drop_front(3).split('=');
  Name = Name.trim();
  Symbol *S = find(Values, Name);
  if (Name.empty() || Value.trim().empty()) {
    error(locationOf(Text), "-D takes NAME=VALUE");
  } else if (!S || S->K != Kind::Const) {
    SmallVector<StringRef> Constants;
    for (const Symbol *Other : Declared)
      if (Other->K == Kind::Const)
        Constants.push_back(Other->Name);
    error(locationOf(Name),
          "there is no constant '" + Name + "'" + suggest(Name, Constants));
  } else {
    S->Override = parseExpression(Ctx, Diags, Value);
  }
}

bool Sema::disagree(const Symbol &S, const Node &Decl) {
  error(Decl.nameLoc(),
        "this declaration of '" + S.Name + "' does not agree with the first");
  note(S.Loc, "the first declaration is here");
  return true;
}

bool Sema::lowerConst(Symbol &S, const Node &Decl, bool IsFirst) {
  const Node &Written = *Decl.expression();
  const Type *Ty = declaredType(Decl);
  if (!Ty && Decl.find(Node::Type))
    return false;
  const Expr *Val = Ty ? convertNow(Written, {}, Ty) : lower(Written, {});
  if (Val && S.Override)
    Val = Ty ? convertNow(*S.Override, {}, Ty)
             : expect(*S.Override, {},
                      Val->Ty->isInteger() ? Ctx.intType() : Val->Ty);
  Val = fold(Val);
  if (!Val)
    return false;
  if (IsFirst) {
    S.Val = Val;
    return true;
  }
  bool IsSame = Val->K == Expr::Constant && S.Val->K == Expr::Constant
                    ? Val->Imm == S.Val->Imm
                    : Written.equals(*S.Decls[0]->expression());
  return (IsSame && areCompatible(*Val->Ty, *S.Val->Ty)) || disagree(S, Decl);
}

const Function *Sema::lowerFunction(const Node &Decl) {
  Function *F = Ctx.create(Function{Decl.Text, Decl.nameLoc()});
  Scope S = {.Place = "a function"};
  bool IsGood = bindFields(Decl, S, F->Params);
  F->Body = Decl.find(Node::Type)
                ? convert(*Decl.expression(), S, declaredType(Decl))
                : lower(*Decl.expression(), S);
  if (!IsGood || !F->Body)
    return nullptr;
  M.Functions.push_back(F);
  return F;
}

std::optional<Endpoint> Sema::lowerEndpoint(const Node &N, const Event &Ev) {
  Symbol *S = find(Peers, N.Text);
  if (!S)
    error(N.nameLoc(), "unknown peer '" + N.Text + "'" +
                           suggest(N.Text, llvm::to_vector(Peers.keys())));
  if (!S || !resolve(*S, N.loc()))
    return std::nullopt;
  const Node *Index = N.expression();
  if (bool(Index) != bool(S->P->IndexTy)) {
    error(N.loc(), "'" + N.Text +
                       (Index ? "' is one peer, and takes no index"
                              : "' is a family of peers, and needs an index"));
    return std::nullopt;
  }
  if (!Index)
    return Endpoint{S->P};
  const Expr *Val = convertNow(
      *Index, withParameters({.Place = "a route"}, &Ev, Ev.Loc), S->P->IndexTy);
  return Val ? std::optional(Endpoint{S->P, Val}) : std::nullopt;
}

Event *Sema::makeEvent(const Node &Decl) {
  Event *Ev = Ctx.create(Event{.Name = Decl.Text,
                               .Loc = Decl.nameLoc(),
                               .IsInternal = Decl.has("internal")});
  Scope Unused;
  std::vector<const Variable *> Params;
  if (!bindFields(Decl, Unused, Params))
    return nullptr;
  for (const Variable *V : Params)
    Ev->Params.push_back({V->Name, V->Ty});
  if (!Decl.find(Node::Type))
    return Ev;
  if (std::optional<unsigned> I = findField(Ev->Params, "result"))
    return error(Params[*I]->Loc, "'result' names what this action returns");
  Ev->Params.push_back({"result", declaredType(Decl)});
  return Ev->Params.back().Ty ? Ev : nullptr;
}

bool Sema::lowerEvent(Symbol &S, const Node &Decl, bool IsFirst) {
  Event *Ev = makeEvent(Decl);
  if (!Ev)
    return false;
  if (IsFirst)
    S.Ev = Ev;
  auto IsSameField = [](const Field &A, const Field &B) {
    return A.Name == B.Name && areAlike(*A.Ty, *B.Ty);
  };
  if (!std::ranges::equal(Ev->Params, S.Ev->Params, IsSameField))
    return disagree(S, Decl);
  if (Decl.K != Node::Signature)
    return true;

  Endpoint Route[2];
  Node Tail = {.Children = Decl.Parent->Children.take_back(3)};
  for (auto [End, Written] : llvm::zip(Route, Tail.all(Node::Endpoint))) {
    std::optional<Endpoint> Lowered = lowerEndpoint(*Written, *S.Ev);
    if (!Lowered)
      return false;
    End = *Lowered;
  }
  // A declaration without a route agrees with any route.
  if (!Route[0].P)
    return true;
  if (!S.Ev->Sender.P && !S.IsGiven) {
    const_cast<Event *>(S.Ev)->Sender = Route[0];
    const_cast<Event *>(S.Ev)->Receiver = Route[1];
    return true;
  }
  auto IsSameEnd = [&](Endpoint A, Endpoint B) {
    return A.P == B.P && (!A.Index || A.Index->str(Ctx) == B.Index->str(Ctx));
  };
  return (IsSameEnd(Route[0], S.Ev->Sender) &&
          IsSameEnd(Route[1], S.Ev->Receiver)) ||
         disagree(S, Decl);
}

static bool hasClauses(const Node &List) {
  return List.Children.back()->K == Node::GhostClause;
}

static Signal::Kind signalKind(const Node &Decl) {
  if (Decl.Parent->K == Node::SignalDecl)
    return Decl.expression() ? Signal::Derived : Signal::Free;
  return Decl.expression() || hasClauses(*Decl.Parent) ? Signal::DefinedGhost
                                                       : Signal::FreeGhost;
}

bool Sema::lowerSignal(Symbol &S, const Node &Decl, bool IsFirst) {
  Signal *Sig = Ctx.create(Signal{signalKind(Decl), Decl.Text, Decl.nameLoc(),
                                  declaredType(Decl, Ctx.boolType())});
  Scope Unused;
  if (!bindFields(Decl, Unused, Sig->Params) || !Sig->Ty)
    return false;
  const Node &List = *Decl.Parent, &Owner = *List.Parent;
  if (Sig->K == Signal::Derived &&
      (Owner.K == Node::File ||
       (Owner.K == Node::GrammarFile && !Owner.find(Node::Production))))
    error(Decl.nameLoc(),
          "only a system can define a signal; 'let' names a label");
  if (hasClauses(List) && List.find(Node::Signal, 1))
    error(List.find(Node::Signal, 1)->nameLoc(),
          "a ghost with clauses needs a declaration of its own");
  if (IsFirst) {
    S.Sig = Sig;
    return true;
  }
  auto IsSameParam = [](const Variable *A, const Variable *B) {
    return areAlike(*A->Ty, *B->Ty);
  };
  if (!areAlike(*Sig->Ty, *S.Sig->Ty) ||
      !std::ranges::equal(Sig->Params, S.Sig->Params, IsSameParam))
    return disagree(S, Decl);
  // Rules may declare a signal that some system defines.
  if (Sig->K == Signal::Derived && S.Sig->K == Signal::Free && !S.IsGiven)
    const_cast<Signal *>(S.Sig)->K = Signal::Derived;
  if (Sig->K == Signal::DefinedGhost)
    return (!S.IsGiven && List.equals(*S.Decls[0]->Parent)) ||
           disagree(S, Decl);
  return Sig->K == S.Sig->K ||
         (Sig->K == Signal::Free && S.Sig->K == Signal::Derived) ||
         disagree(S, Decl);
}

/// Says whether \p S can be used. If Decl does not agree, it still can.
bool Sema::lowerDeclaration(Symbol &S, const Node &Decl, bool IsFirst) {
  switch (S.K) {
  case Kind::Const:
    return lowerConst(S, Decl, IsFirst);
  case Kind::Event:
    return lowerEvent(S, Decl, IsFirst);
  case Kind::Signal:
    return lowerSignal(S, Decl, IsFirst);
  case Kind::Type: {
    const Type *T = lowerNamedType(Decl);
    if (T && IsFirst) {
      S.Ty = T;
      if (T->Loc.Start == S.Loc.Start)
        addType(T);
    }
    return T && (areAlike(*T, *S.Ty) || disagree(S, Decl));
  }
  case Kind::Peer: {
    const Type *Index = declaredType(Decl);
    if (!Index && Decl.find(Node::Type))
      return false;
    if (IsFirst)
      S.P = Ctx.create(Peer{Decl.Text, Decl.nameLoc(), Index});
    return (Index && S.P->IndexTy ? areAlike(*Index, *S.P->IndexTy)
                                  : Index == S.P->IndexTy) ||
           disagree(S, Decl);
  }
  default:
    if (!IsFirst)
      return (!S.IsGiven && Decl.equals(*S.Decls[0])) || disagree(S, Decl);
    if (S.K == Kind::Fn)
      S.Fn = lowerFunction(Decl);
    return S.K != Kind::Fn || S.Fn;
  }
}

bool Sema::resolve(Symbol &S, Location Use) {
  if (S.State == Progress::Fresh) {
    Descent Level(*this, Use);
    llvm::SaveAndRestore NoNote(ExpandedAt, Location());
    S.State = Progress::Busy;
    bool IsGood = bool(Level);
    for (const Node *Decl : S.Decls)
      IsGood = IsGood &&
               lowerDeclaration(S, *Decl, !S.IsGiven && Decl == S.Decls[0]);
    S.State = IsGood ? Progress::Done : Progress::Failed;
  } else if (S.State == Progress::Busy) {
    error(Use, "'" + S.Name + "' is defined in terms of itself");
  }
  NumFailures += S.State != Progress::Done;
  return S.State == Progress::Done;
}

void Sema::lowerGhost(Signal &Ghost, const Node &Decl) {
  Scope S = {.Place = "a ghost's start value"};
  for (const Variable *V : Ghost.Params)
    S = withVariable(S, V->Name, V);
  const Node *Start = Decl.expression();
  Ghost.Initial = Start ? convertNow(*Start, S, Ghost.Ty)
                        : defaultValue(Ghost.Ty, Ghost.Loc);
  if (!Start && !Ghost.Initial)
    error(Ghost.Loc, "'" + Ghost.Name + "' is opaque, and needs a start value");

  S.Place = "a ghost's definition";
  S.May = ReadsEvents | ReadsSignals;
  if (!hasClauses(*Decl.Parent))
    return;
  for (const Node *Clause : Decl.Parent->all(Node::GhostClause)) {
    const Expr *When = test(*Clause->expression(), S);
    if (!When)
      continue;
    Scope Matched = S;
    const Expr &First = When->K == Expr::And ? When->op(0) : *When;
    if (First.K == Expr::IsEvent) {
      Matched = withParameters(S, First.Ev, First.Loc);
      Matched.May &= ~ReadsEvents;
    }
    Ghost.Clauses.push_back(
        {When, convert(*Clause->expression(1), Matched, Ghost.Ty)});
  }
}

void Sema::lowerDeclarations() {
  for (Symbol *S : Declared) {
    if (!resolve(*S, S->Loc) || S->IsGiven)
      continue;
    if (S->K == Kind::Event)
      M.Symbols.add(const_cast<Event *>(S->Ev));
    else if (S->K == Kind::Signal)
      M.Symbols.add(S->Sig);
    else if (S->K == Kind::Peer)
      M.Symbols.add(S->P);
  }
  for (Symbol *S : Declared)
    if (S->K == Kind::Let)
      checkTemplate(*S->Decls[0], [&](const Scope &Body) {
        lower(*S->Decls[0]->expression(), Body);
      });
  for (Symbol *S : Declared)
    if (S->Sig && S->Sig->K == Signal::DefinedGhost && !S->IsGiven)
      lowerGhost(*const_cast<Signal *>(S->Sig), *S->Decls[0]);
}
