//===- System.cpp - Variables, steps and properties of any system ---------===//

#include "System.h"
#include "llvm/ADT/BitVector.h"

using namespace fvs;
using namespace fvs::frontend;

const Expr *Slot::read(ExprBuilder B) const {
  return IsList ? B.make(Expr::First, Var->Ty->Element, B.read(Var))
                : B.read(Var);
}

bool Slot::isReadBy(const Expr &E) const {
  return IsList ? E.K == Expr::First && E.op(0).Var == Var : E.Var == Var;
}

Stmt Slot::store(ExprBuilder B, const Expr *Val) const {
  Stmt Update = clear(B);
  Update.Val = IsList ? B.make(Expr::Make, Var->Ty, Val) : Val;
  return Update;
}

Stmt Slot::clear(ExprBuilder B) const {
  const Expr *Place = B.read(Var);
  return {.K = Stmt::Assign, .Loc = Place->Loc, .Place = Place, .Val = Unset};
}

SystemLowering::~SystemLowering() = default;

const Expr *SystemLowering::readEarlier(const Node &, const Event &, unsigned,
                                        Location) {
  llvm_unreachable("only a production has earlier steps");
}

const Expr *SystemLowering::isAt(StateId State, Location Loc) {
  Expr *E = ExprBuilder(Ctx, Loc).make(Expr::At, Ctx.boolType());
  E->Imm = State;
  E->Text = A->States[State].Name;
  return E;
}

void SystemLowering::offer(const Event *Ev) {
  if (Offered.insert(Ev).second)
    A->Shows.Offers.push_back(Ev);
}

Slot SystemLowering::makeSlot(const Twine &Name, const Type *Ty, Location Loc) {
  std::string Unique = Name.str();
  while (Variables.contains(Unique) || !SlotNames.insert(Unique).second)
    Unique += "." + std::to_string(A->Variables.size());
  const Expr *Unset = S.defaultValue(Ty, Loc);
  bool IsList = !Unset;
  if (IsList)
    Unset = S.defaultValue(Ty = Ctx.listType(Ty, 0, 1), Loc);
  const Variable *V = Ctx.create(Variable{Ctx.save(Unique), Ty, Loc});
  A->Variables.push_back({V, Unset});
  return {V, Unset, IsList};
}

void SystemLowering::lowerStart(const Node &Decl, StateVariable &V) {
  const Node *Start = Decl.expression(), *Filter = Decl.expression(1);
  Scope Where = scope("a start value", 0);
  if (!Start) {
    V.Initial = S.defaultValue(V.Var->Ty, V.Var->Loc);
    if (!V.Initial)
      S.error(V.Var->Loc, "'" + V.Var->Name +
                              "' holds an opaque value, and so needs a start "
                              "value, or 'any'");
  } else if (Start->is("any")) {
    V.Where = Filter ? S.test(*Filter, Where) : nullptr;
  } else if (Filter) {
    S.error(Filter->loc(), "'where' goes only with 'any'");
  } else {
    V.Initial = S.convertNow(*Start, Where, V.Var->Ty);
  }
}

void SystemLowering::lowerVariables() {
  llvm::StringMap<Location> Seen;
  SmallVector<const Node *> Decls;
  for (const Node *Decl : Body.all(Node::VarDecl)) {
    const Type *Ty = S.declaredType(*Decl);
    for (const Node *Name : Decl->all(Node::Name)) {
      if (!S.checkUnique(Seen, *Name))
        continue;
      const Variable *V = Variables[Name->Text] = S.makeVariable(*Name, Ty);
      if (V) {
        A->Variables.push_back({V});
        Decls.push_back(Decl);
      }
    }
  }
  llvm::DenseSet<const Variable *> Later;
  for (const StateVariable &V : A->Variables)
    Later.insert(V.Var);
  for (auto [V, Decl] : llvm::zip_equal(A->Variables, Decls)) {
    lowerStart(*Decl, V);
    if (V.Where)
      Later.erase(V.Var);
    if (const Expr *Start = V.Where ? V.Where : V.Initial)
      Start->walk([&](const Expr &E) {
        if (Later.contains(E.Var))
          S.error(E.Loc, "'" + E.Var->Name + "' has no value yet: a start " +
                             "value reads only earlier variables");
      });
    Later.erase(V.Var);
  }
}

void SystemLowering::declareMembers() {
  llvm::StringMap<Location> Seen;
  for (const Node *List : Body.all(Node::SignalDecl))
    for (const Node *Decl : List->all(Node::Signal))
      if (Decl->expression() && S.checkUnique(Seen, *Decl))
        SignalDecls[Decl->Text] = Decl;
  lowerVariables();
}

std::optional<Transition>
SystemLowering::lowerStep(const Node &Step, const Scope &Where,
                          ArrayRef<StringRef> OtherNames) {
  Transition T = {.Loc = Step.loc()};
  const Node *Arguments = Step.find(Node::Arguments);
  Scope Inner = Where;
  if (Step.Parent->K == Node::Transition && Step.Children[0]->is("internal")) {
    if (Arguments)
      S.error(Arguments->loc(), "an internal step has no arguments");
  } else {
    T.Ev = S.findEvent(Step.Text, Step.nameLoc());
    if (!T.Ev) {
      const Symbol *Sym = Sema::find(S.Values, Step.Text);
      if (!Sym || Sym->K != Symbol::Kind::Event)
        S.unknownName(Step,
                      OtherNames.empty() ? "event" : "event or nonterminal", {},
                      OtherNames);
      return std::nullopt;
    }
    T.Args.resize(T.Ev->Params.size());
    if (auto Nodes = S.matchArguments(*T.Ev, Arguments, Step.loc()))
      for (auto [I, Written] : llvm::enumerate(*Nodes))
        if (Written)
          T.Args[I] = S.convert(*Written, Where, T.Ev->Params[I].Ty);
    Inner = S.withParameters(Where, T.Ev, Step.nameLoc());
    offer(T.Ev);
  }
  if (const Node *Guard = Step.expression())
    T.Guard = S.test(*Guard, Inner);
  if (const Node *Block = Step.find(Node::Block))
    lowerBlock(*Block, Inner, nullptr, T.Body);
  return T;
}

const Expr *SystemLowering::lowerSignal(const Node &Decl, const Signal &Sig,
                                        ArrayRef<const Expr *> Args,
                                        Location Use, const Scope &Where) {
  const Expr *Result = nullptr;
  S.expand(Decl, Use, Where, [&](Scope Inner) {
    Inner.System = this;
    for (auto [Param, Arg] : llvm::zip(Decl.all(Node::Field), Args))
      Inner =
          S.with(Inner, {.Name = Param->Text, .Loc = Param->loc(), .Val = Arg});
    Result = S.convert(*Decl.expression(), Inner, Sig.Ty);
  });
  return Result;
}

void SystemLowering::lowerSignals() {
  for (const Node *List : Body.all(Node::SignalDecl))
    for (const Node *Decl : List->all(Node::Signal)) {
      const Signal *Sig = S.M.Symbols.findSignal(Decl->Text);
      if (!Sig || SignalDecls.lookup(Decl->Text) != Decl)
        continue;
      SmallVector<const Expr *> Args;
      for (const Variable *Param : Sig->Params)
        Args.push_back(ExprBuilder(Ctx, Param->Loc).read(Param));
      A->Signals.push_back({Sig, lowerSignal(*Decl, *Sig, Args, {},
                                             scope("a signal", StateAccess))});
    }
}

void SystemLowering::lowerExample(const Node &Decl) {
  Example E = {Decl.Text, Decl.nameLoc(), Decl.has("valid"),
               Decl.has("prefix")};
  Scope Where = {.Place = "a trace", .May = ReadsEvents};
  S.bindFields(Decl, Where, E.Params);
  for (const Node *Step : Decl.expressions())
    if (!isEmptyWord(*Step) || S.Values.contains(Step->Text))
      E.Steps.push_back(S.test(*Step, Where));
  A->Shows.Examples.push_back(std::move(E));
}

const Expr *SystemLowering::readLatest(const Event &Ev, unsigned Index,
                                       Location Loc) {
  SmallVector<Slot, 2> &Fields = Latest[&Ev];
  Fields.resize(Ev.Params.size());
  if (!Fields[Index].Var)
    Fields[Index] = makeSlot("$" + Ev.Name + "." + Ev.Params[Index].Name,
                             Ev.Params[Index].Ty, Loc);
  return Fields[Index].read(ExprBuilder(Ctx, Loc));
}

void SystemLowering::forEachStateExpr(function_ref<void(const Expr *&)> Visit) {
  for (Invariant &I : A->Invariants)
    Visit(I.Holds);
  for (SignalDefinition &D : A->Signals)
    Visit(D.Val);
  for (Fairness &F : A->Fair)
    Visit(F.Steps);
}

/// The control states that some path reaches without taking \p Ev.
static llvm::BitVector statesBefore(const GuardedAutomaton &A,
                                    const Event &Ev) {
  std::vector<SmallVector<StateId, 2>> Successors(A.States.size());
  for (const Transition &T : A.Transitions)
    if (T.Ev != &Ev)
      Successors[T.From].push_back(T.To);
  SmallVector<StateId> Work;
  for (auto [Id, State] : llvm::enumerate(A.States))
    if (State.IsStart)
      Work.push_back(Id);
  llvm::BitVector Reached(A.States.size());
  while (!Work.empty())
    if (StateId Id = Work.pop_back_val(); !Reached[Id]) {
      Reached.set(Id);
      Work.append(Successors[Id]);
    }
  return Reached;
}

/// Stores the fields of \p Ev when it is sent, and makes a read fail until
/// then. The flag for that is left out where the control state settles it.
void SystemLowering::trackLatest(const Event &Ev, ArrayRef<Slot> Fields) {
  Slot IsSent;
  auto Protect = [&](const Expr *&Root) {
    Root = ExprBuilder(Ctx).rewrite(Root, [&](const Expr &E) -> const Expr * {
      if (llvm::none_of(Fields, [&](Slot F) { return F.Var && F.isReadBy(E); }))
        return nullptr;
      if (!IsSent.Var)
        IsSent = makeSlot("$" + Ev.Name, Ctx.boolType(), E.Loc);
      ExprBuilder B(Ctx, E.Loc);
      Expr *Failure = B.make(Expr::Fail, E.Ty);
      Failure->Text = Ctx.save(
          ("'$" + Ev.Name + "' is read before any '" + Ev.Name + "' was sent")
              .str());
      return B.make(Expr::Conditional, E.Ty, {IsSent.read(B), &E, Failure});
    });
  };
  llvm::BitVector Early = statesBefore(*A, Ev);
  for (Transition &T : A->Transitions)
    if (Early[T.From])
      forEachExpr(T, Protect);
  forEachStateExpr(Protect);

  for (Transition &T : A->Transitions) {
    if (T.Ev != &Ev)
      continue;
    ExprBuilder B(Ctx, T.Loc);
    for (auto [I, Field] : llvm::enumerate(Fields))
      if (Field.Var)
        T.Body.push_back(Field.store(B, B.argument(&Ev, I)));
    if (IsSent.Var && Early[T.From])
      T.Body.push_back(IsSent.store(B, B.boolean(true)));
  }
}

std::unique_ptr<Unit> SystemLowering::finish() {
  lowerSignals();
  llvm::StringMap<Location> Invariants, Examples;
  for (const Node *N : Body.Children) {
    if (N->K == Node::InvariantDecl && S.checkUnique(Invariants, *N)) {
      A->Invariants.push_back(
          {N->Text, N->nameLoc(),
           S.test(*N->expression(), scope("an invariant", StateAccess))});
    } else if (N->K == Node::ExampleDecl && S.checkUnique(Examples, *N)) {
      lowerExample(*N);
    } else if (N->K == Node::FairDecl) {
      Fairness F = {.IsStrong = N->has("strong"),
                    .Loc = N->loc(),
                    .IsReceive = N->has("?")};
      if (F.IsReceive && Body.K != Node::PeerBlock)
        S.error(F.Loc, "fairness of a receive belongs inside a peer");
      Scope Where = scope("a fairness condition", ReadsMessages | ReadsControl);
      Where.May |= ReadsEvents | ReadsInternalActions;
      S.bindFields(*N, Where, F.Params);
      F.Steps = S.test(*N->expression(), Where);
      A->Fair.push_back(std::move(F));
    }
  }
  if (hasErrors() || S.hasGivenUp())
    return nullptr;
  for (auto &[Ev, Fields] : Latest)
    trackLatest(*Ev, Fields);
  for (auto *Events : {&A->Shows.Offers, &A->Shows.Observable})
    llvm::sort(*Events, [](auto *X, auto *Y) { return X->Index < Y->Index; });
  return std::move(A);
}
