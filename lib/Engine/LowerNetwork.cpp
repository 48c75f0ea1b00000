//===- LowerNetwork.cpp - Peers and queues as one automaton ---------------===//
//
// A queue is one list of the kinds of its messages, and one list of waiting
// values for each parameter of each kind. That needs no type of its own, and no
// filler for the fields that a message lacks.
//
//===----------------------------------------------------------------------===//

#include "fvs/Engine/LowerNetwork.h"
#include "fvs/Engine/Evaluator.h"
#include "fvs/IR/Walk.h"
#include "llvm/Support/SaveAndRestore.h"
#include <map>

using namespace fvs;

std::optional<Value> fvs::indexAt(Context &Ctx, const Endpoint &End,
                                  const Step &S) {
  StepEnvironment Env(Ctx, S);
  return End.Index ? Evaluator(Ctx, Env).evaluate(*End.Index) : 0;
}

/// The members that \p T may send to.
static SmallVector<unsigned> receiversOf(Context &Ctx, const Network &N,
                                         const Transition &T) {
  const Endpoint &End = T.Ev->Receiver;
  std::optional<Value> Fixed;
  if (End.Index) {
    const Expr *Index = ExprBuilder(Ctx).rewrite(End.Index, [&](const Expr &E) {
      return E.K == Expr::Argument ? T.Args[E.Imm] : nullptr;
    });
    Environment Nothing;
    Fixed = Evaluator(Ctx, Nothing).evaluate(*Index);
  }
  SmallVector<unsigned> Result;
  for (auto [To, Other] : llvm::enumerate(N.Members))
    if (Other.P == End.P && Fixed.value_or(Other.Index) == Other.Index)
      Result.push_back(To);
  return Result;
}

static bool isSend(const Transition &T) {
  return T.Ev && !T.IsReceive && T.Ev->Receiver.P;
}

Wiring::Wiring(Context &Ctx, const Network &N, bool IsPairwise)
    : Wiring(IsPairwise, N.Channels) {
  for (auto [From, Sender] : llvm::enumerate(N.Members))
    for (const Transition &T : Sender.Body->Transitions)
      if (isSend(T))
        for (unsigned To : receiversOf(Ctx, N, T))
          connect(From, To, *T.Ev);
}

void Wiring::connect(unsigned From, unsigned To, const Event &Message) {
  auto [Entry, IsNew] = Numbers.try_emplace({From, To}, Queues.size());
  if (IsNew) {
    const Channel *Own = llvm::find_if(
        Channels, [&](Channel C) { return C.From == From && C.To == To; });
    bool IsMailbox = Own == Channels.end() && !IsPairwise;
    if (IsMailbox)
      Entry->second = llvm::find_if(Queues,
                                    [&](const Queue &Q) {
                                      return Q.IsMailbox && Q.Ends.To == To;
                                    }) -
                      Queues.begin();
    if (Entry->second == Queues.size())
      Queues.push_back(
          {Own == Channels.end() ? Channel{From, To} : *Own, IsMailbox});
    Queues[Entry->second].Senders.push_back(From);
  }
  if (Queue &Q = Queues[Entry->second];
      !llvm::is_contained(Q.Carries, &Message))
    Q.Carries.push_back(&Message);
}

namespace {

class Lowering {
public:
  Lowering(Context &Ctx, const Network &N, QueueOptions Options)
      : Ctx(Ctx), B(Ctx, N.Whole.Loc), N(N), Options(Options),
        Out{std::make_unique<GuardedAutomaton>(N.Whole),
            {},
            Wiring(Ctx, N, Options.IsPairwise)},
        A(*Out.A) {}
  LoweredNetwork run();

private:
  /// With channels only the view is there; otherwise Kinds, and Fields as
  /// lists.
  struct Lists : QueueView {
    const Variable *Kinds = nullptr;
  };

  /// What a send or a receive asks of its queue, and does to it. All the
  /// transitions with one message and one queue share this.
  struct QueueStep {
    SmallVector<const Expr *> Tests;
    std::vector<Stmt> Body;
  };
  /// Tests and updates of a member's control variable, by state.
  struct ControlSteps {
    std::vector<const Expr *> IsAt;
    std::vector<Stmt> GoTo;
  };

  const Expr *number(Value V) { return B.constant(Ctx.intType(), V); }
  const Expr *equal(const Expr *X, const Expr *Y) {
    return B.test(Expr::Equal, {X, Y});
  }
  const Expr *length(const Expr *List) {
    return B.make(Expr::Length, Ctx.intType(), List);
  }
  const Expr *length(const Lists &L) {
    return L.Kinds ? length(B.read(L.Kinds)) : B.read(L.Length);
  }
  const Expr *first(const Variable *List) {
    return B.make(Expr::First, List->Ty->Element, B.read(List));
  }
  const Expr *below(const Expr *End) {
    return B.make(
        Expr::Range, Ctx.listType(Ctx.intType()),
        {number(0), B.make(Expr::Subtract, Ctx.intType(), {End, number(1)})});
  }
  const Expr *element(const Variable *List, const Expr *At) {
    return B.make(Expr::Index, List->Ty->Element, {B.read(List), At});
  }
  const Expr *isMember(const Endpoint &End, unsigned Who) {
    return End.Index ? equal(End.Index,
                             B.constant(End.P->IndexTy, N.Members[Who].Index))
                     : nullptr;
  }
  Stmt assign(const Variable *V, const Expr *Val) {
    return {Stmt::Assign, Val->Loc, B.read(V), B.convert(Val, V->Ty)};
  }
  const Variable *declare(const Twine &Name, const Type *Ty);
  const Expr *collect(const Type *Element, const Expr *End,
                      function_ref<const Expr *(const Expr *)> Test,
                      function_ref<const Expr *(const Expr *)> Val);
  const Event *receiving(unsigned Who, const Event &Message);
  const Expr *localize(const Expr *E, unsigned Who, bool IsReceive);

  void declareQueue(const Wiring::Queue &Q);
  void declareMember(unsigned Who);
  void add(Transition T, PeerAction Action);
  void addTransition(unsigned Who, const Transition &Written);
  const QueueStep &sendTo(unsigned Queue, const Event &Message);
  const QueueStep &takeFrom(unsigned Queue, size_t Kind);
  void addSend(unsigned Who, Transition T, unsigned To);
  void addReceive(unsigned Who, Transition T, unsigned Queue, size_t Kind);
  void readHead(Transition &T, ArrayRef<const Variable *> Fields);
  void addLosses(unsigned Queue);
  void addOverflow();

  Context &Ctx;
  ExprBuilder B;
  const Network &N;
  QueueOptions Options;
  LoweredNetwork Out;
  GuardedAutomaton &A;
  std::vector<Lists> Queues;
  std::vector<ControlSteps> Controls;
  std::map<std::pair<unsigned, const Event *>, QueueStep> Sends;
  std::map<std::pair<unsigned, size_t>, QueueStep> Takes;
  const Transition *Source = nullptr;
  /// Set by a send past the bound, or by any send in a rendezvous.
  const Variable *Halted = nullptr;
  const Expr *IsRunning = nullptr;
  llvm::DenseMap<const Variable *, const Variable *> Renamed;
  llvm::DenseMap<std::pair<unsigned, const Event *>, const Event *> Receives;
};

} // namespace

const Variable *Lowering::declare(const Twine &Name, const Type *Ty) {
  const Variable *V = Ctx.create(Variable{Ctx.save(Name.str()), Ty, A.Loc});
  A.Variables.push_back({V, B.constant(Ty, Ctx.defaultValue(*Ty))});
  return V;
}

/// `[Val(i) for i in 0..End - 1 if Test(i)]`.
const Expr *Lowering::collect(const Type *Element, const Expr *End,
                              function_ref<const Expr *(const Expr *)> Test,
                              function_ref<const Expr *(const Expr *)> Val) {
  const Variable *I = Ctx.create(Variable{"i", Ctx.intType()});
  Expr *E = B.make(Expr::Collect, Ctx.listType(Element),
                   {below(End), Test(B.read(I)), Val(B.read(I))});
  E->Var = I;
  return E;
}

const Event *Lowering::receiving(unsigned Who, const Event &Message) {
  const Event *&Known = Receives[{Who, &Message}];
  if (!Known)
    Known = Ctx.create(Event{
        .Name = Ctx.save(N.Members[Who].name(Ctx) + "?" + Message.Name.str()),
        .Loc = Message.Loc,
        .Params = Message.Params,
        .IsInternal = true});
  return Known;
}

/// \p E, which the member \p Who wrote, in the terms of the whole.
const Expr *Lowering::localize(const Expr *E, unsigned Who, bool IsReceive) {
  if (!E)
    return nullptr;
  return B.rewrite(E, [&](const Expr &Part) -> const Expr * {
    ExprBuilder At(Ctx, Part.Loc);
    if (const Variable *V = Renamed.lookup(Part.Var))
      return At.read(V);
    if (Who == NoMember)
      return nullptr;
    if (Part.K == Expr::At)
      return equal(At.read(N.Members[Who].Control), number(Part.Imm));
    if (Part.K == Expr::Argument && IsReceive)
      return At.argument(receiving(Who, *Part.Ev), Part.Imm);
    if (Part.K != Expr::IsEvent)
      return nullptr;
    return IsReceive ? At.isEvent(receiving(Who, *Part.Ev))
                     : At.conjunction({&Part, isMember(Part.Ev->Sender, Who)});
  });
}

void Lowering::declareQueue(const Wiring::Queue &Q) {
  std::string Name = (Q.IsMailbox ? "" : N.Members[Q.Ends.From].name(Ctx)) +
                     "->" + N.Members[Q.Ends.To].name(Ctx);
  Value Longest = Options.IsRendezvous ? 1
                  : Q.Ends.Capacity    ? Q.Ends.Capacity
                  : Options.Bound      ? Options.Bound + 1
                                       : Type::Unbounded;
  auto ListOf = [&](const Type *T) { return Ctx.listType(T, 0, Longest); };
  Lists &L = Queues.emplace_back();
  if (Options.HasChannels)
    L.Length = declare(Name, Ctx.rangeType(0, Longest));
  else
    L.Kinds = declare(Name, ListOf(Ctx.rangeType(0, Q.Carries.size() - 1)));
  for (const Event *Ev : Q.Carries) {
    if (Options.HasChannels)
      L.IsNext.push_back(declare(Name + "." + Ev->Name, Ctx.boolType()));
    L.Fields.emplace_back();
    for (const Field &F : Ev->Params)
      L.Fields.back().push_back(
          declare(Name + "." + Ev->Name + "." + F.Name,
                  Options.HasChannels ? F.Ty : ListOf(F.Ty)));
  }
  if (Options.HasChannels)
    Out.Views.push_back(L);
}

void Lowering::declareMember(unsigned Who) {
  const Member &Own = N.Members[Who];
  SmallVector<const Expr *> Starts, Finals;
  StateId Start = 0;
  ControlSteps &Steps = Controls.emplace_back();
  for (auto [Id, State] : llvm::enumerate(Own.Body->States)) {
    const Expr *IsHere = equal(B.read(Own.Control), number(Id));
    Steps.IsAt.push_back(IsHere);
    Steps.GoTo.push_back(assign(Own.Control, number(Id)));
    if (State.IsStart) {
      Starts.push_back(IsHere);
      Start = Id;
    }
    if (State.Final)
      Finals.push_back(IsHere);
  }
  auto AnyOf = [&](ArrayRef<const Expr *> Tests) {
    return Tests.empty()       ? B.boolean(false)
           : Tests.size() == 1 ? Tests[0]
                               : B.test(Expr::Or, Tests);
  };
  A.Variables.push_back(
      Starts.size() == 1
          ? StateVariable{Own.Control, B.constant(Own.Control->Ty, Start)}
          : StateVariable{Own.Control, nullptr, AnyOf(Starts)});
  A.States[0].Final = B.conjunction({A.States[0].Final, AnyOf(Finals)});
  for (const StateVariable &V : Own.Body->Variables) {
    Variable *Copy = Ctx.create(*V.Var);
    Copy->Name = Ctx.save(Own.name(Ctx) + "." + V.Var->Name.str());
    Renamed[V.Var] = Copy;
    A.Variables.push_back(
        {Copy, localize(V.Initial, Who, false), localize(V.Where, Who, false)});
  }
}

void Lowering::add(Transition T, PeerAction Action) {
  if (Halted && !(Options.IsRendezvous && Action.K == PeerAction::Receive))
    T.Guard = B.conjunction({IsRunning, T.Guard});
  T.From = T.To = 0;
  A.Transitions.push_back(std::move(T));
  Out.Actions.push_back(Action);
  Out.Sources.push_back(Source);
}

const Lowering::QueueStep &Lowering::sendTo(unsigned Queue,
                                            const Event &Message) {
  auto [Entry, IsNew] = Sends.try_emplace({Queue, &Message});
  QueueStep &Send = Entry->second;
  if (!IsNew)
    return Send;
  const Wiring::Queue &Q = Out.Wires.Queues[Queue];
  const Lists &L = Queues[Queue];
  const Expr *Length = length(L);
  if (const Expr *IsFor = isMember(Message.Receiver, Q.Ends.To))
    Send.Tests.push_back(IsFor);
  if (Q.Ends.Capacity)
    Send.Tests.push_back(B.test(Expr::Less, {Length, number(Q.Ends.Capacity)}));
  auto Append = [&](const Variable *List, const Expr *Val) {
    const Type *Any = Ctx.listType(List->Ty->Element);
    Send.Body.push_back(
        assign(List, B.make(Expr::Join, Any,
                            {B.read(List), B.make(Expr::Make, Any, Val)})));
  };
  if (!Options.HasChannels) {
    size_t Kind = llvm::find(Q.Carries, &Message) - Q.Carries.begin();
    Append(L.Kinds, B.constant(L.Kinds->Ty->Element, Kind));
    for (auto [Param, List] : llvm::enumerate(L.Fields[Kind]))
      Append(List, B.argument(&Message, Param));
  }
  if (Options.IsRendezvous)
    Send.Body.push_back(assign(Halted, B.boolean(true)));
  else if (Halted && !Q.Ends.Capacity)
    Send.Body.push_back(assign(Halted, equal(Length, number(Options.Bound))));
  return Send;
}

void Lowering::addSend(unsigned Who, Transition T, unsigned To) {
  unsigned Queue = Out.Wires.between(Who, To);
  const QueueStep &Send = sendTo(Queue, *T.Ev);
  SmallVector<const Expr *> Tests = {T.Guard};
  Tests.append(Send.Tests);
  T.Guard = B.conjunction(Tests);
  llvm::append_range(T.Body, Send.Body);
  add(std::move(T), {PeerAction::Send, Who, Queue});
}

const Lowering::QueueStep &Lowering::takeFrom(unsigned Queue, size_t Kind) {
  auto [Entry, IsNew] = Takes.try_emplace({Queue, Kind});
  QueueStep &Take = Entry->second;
  if (!IsNew)
    return Take;
  const Wiring::Queue &Q = Out.Wires.Queues[Queue];
  const Lists &L = Queues[Queue];
  const Event *Ev = receiving(Q.Ends.To, *Q.Carries[Kind]);
  auto Pop = [&](const Variable *List) {
    Take.Body.push_back(
        assign(List, B.make(Expr::Rest, Ctx.listType(List->Ty->Element),
                            B.read(List))));
  };
  if (Options.HasChannels) {
    Take.Tests.push_back(B.read(L.IsNext[Kind]));
  } else {
    Take.Tests.push_back(B.test(Expr::Greater, {length(L), number(0)}));
    Take.Tests.push_back(equal(first(L.Kinds), number(Kind)));
    Pop(L.Kinds);
    for (auto [Param, List] : llvm::enumerate(L.Fields[Kind])) {
      Take.Tests.push_back(equal(B.argument(Ev, Param), first(List)));
      Pop(List);
    }
  }
  if (Options.IsRendezvous)
    Take.Body.push_back(assign(Halted, B.boolean(false)));
  return Take;
}

/// Gives the receive \p T its arguments outright, so that none is guessed.
void Lowering::readHead(Transition &T, ArrayRef<const Variable *> Fields) {
  T.Guard = B.rewrite(T.Guard, [&](const Expr &E) {
    return E.K == Expr::Argument ? B.read(Fields[E.Imm]) : nullptr;
  });
  for (auto [Arg, Head] : llvm::zip_equal(T.Args, Fields))
    Arg = B.read(Head);
}

/// The first conjunct of the guard of \p T is the test of the control state.
void Lowering::addReceive(unsigned Who, Transition T, unsigned Queue,
                          size_t Kind) {
  const QueueStep &Take = takeFrom(Queue, Kind);
  ArrayRef<const Expr *> Given =
      T.Guard->K == Expr::And ? T.Guard->Ops : ArrayRef<const Expr *>(T.Guard);
  SmallVector<const Expr *> Tests = {Given[0]};
  T.Ev = receiving(Who, *T.Ev);
  T.IsReceive = false;
  Tests.append(Take.Tests);
  llvm::append_range(T.Body, Take.Body);
  llvm::append_range(Tests, Given.drop_front());
  for (auto [Param, Arg] : llvm::enumerate(T.Args))
    if (Arg)
      Tests.push_back(
          equal(B.argument(T.Ev, Param), std::exchange(Arg, nullptr)));
  T.Guard = B.conjunction(Tests);
  if (Options.HasChannels)
    readHead(T, Queues[Queue].Fields[Kind]);
  add(std::move(T), {PeerAction::Receive, Who, Queue});
}

void Lowering::addTransition(unsigned Who, const Transition &Written) {
  llvm::SaveAndRestore Current(Source, &Written);
  Transition T = Written;
  forEachExpr(T, [&](const Expr *&E) { E = localize(E, Who, T.IsReceive); });
  T.Guard = B.conjunction(
      {Controls[Who].IsAt[T.From],
       T.Ev && !T.IsReceive ? isMember(T.Ev->Sender, Who) : nullptr, T.Guard});
  if (T.To != T.From)
    T.Body.push_back(Controls[Who].GoTo[T.To]);
  if (isSend(T)) {
    for (unsigned To : receiversOf(Ctx, N, T))
      addSend(Who, T, To);
    return;
  }
  if (!T.IsReceive)
    return add(T, {T.Ev ? PeerAction::Own : PeerAction::Internal, Who});
  for (auto [Index, Q] : llvm::enumerate(Out.Wires.Queues))
    if (const auto *Kind = llvm::find(Q.Carries, T.Ev);
        Q.Ends.To == Who && Kind != Q.Carries.end())
      addReceive(Who, T, Index, Kind - Q.Carries.begin());
}

void Lowering::addLosses(unsigned Queue) {
  const Lists &L = Queues[Queue];
  const Variable &Own = *(L.Kinds ? L.Kinds : L.Length);
  const Event *Loss =
      Ctx.create(Event{.Name = Ctx.save(("lose " + Own.Name).str()),
                       .Params = {{"place", L.Kinds ? Ctx.intType() : Own.Ty}},
                       .IsInternal = true});
  const Expr *Place = B.argument(Loss, 0);
  if (Options.HasChannels)
    return add({.Ev = Loss,
                .Guard = B.test(Expr::Less, {Place, length(L)}),
                .Args = {nullptr}},
               {PeerAction::Lose, NoMember, Queue});
  for (auto [Index, Fields] : llvm::enumerate(L.Fields)) {
    auto IsOfKind = [&, Kind = Index](const Expr *At) {
      return equal(element(L.Kinds, At), number(Kind));
    };
    Transition T = {.Ev = Loss, .Args = {nullptr}};
    T.Guard = B.conjunction(
        {B.test(Expr::In, {Place, below(length(L))}), IsOfKind(Place)});
    auto Remove = [&](const Variable *List, const Expr *Lost) {
      T.Body.push_back(assign(
          List,
          collect(
              List->Ty->Element, length(B.read(List)),
              [&](const Expr *I) { return B.test(Expr::NotEqual, {I, Lost}); },
              [&](const Expr *I) { return element(List, I); })));
    };
    Remove(L.Kinds, Place);
    for (const Variable *List : Fields)
      Remove(List, length(collect(Ctx.intType(), Place, IsOfKind,
                                  [](const Expr *I) { return I; })));
    add(std::move(T), {PeerAction::Lose, NoMember, Queue});
  }
}

/// The send past the bound is a real step, so that fairness sees it enabled.
/// The state after it has no step but this one, which stops the search.
void Lowering::addOverflow() {
  Expr *Limit = B.make(Expr::Fail, Ctx.boolType());
  Limit->Imm = 1;
  Limit->Text = Ctx.save("a queue grows past the bound of " +
                         std::to_string(Options.Bound) + " (--queue-bound)");
  A.Transitions.push_back({.Guard = B.conjunction({B.read(Halted), Limit})});
  Out.Actions.emplace_back();
  Out.Sources.emplace_back();
  // `enabled` would be wrong there.
  for (Invariant &I : A.Invariants)
    I.Holds = B.test(Expr::Or, {B.read(Halted), I.Holds});
}

LoweredNetwork Lowering::run() {
  A.Peers = &N;
  A.States = {{.Name = A.Name, .Loc = A.Loc, .IsStart = true}};
  for (unsigned Who = 0; Who != N.Members.size(); ++Who)
    declareMember(Who);
  bool CanOverflow =
      Options.Bound && !Options.IsRendezvous && !Out.Wires.isBounded();
  SmallVector<const Expr *> AtRest = {A.States[0].Final};
  for (const Wiring::Queue &Q : Out.Wires.Queues) {
    declareQueue(Q);
    AtRest.push_back(equal(length(Queues.back()), number(0)));
  }
  A.States[0].Final = B.conjunction(AtRest);
  if (CanOverflow || Options.IsRendezvous) {
    Halted = declare("halted", Ctx.boolType());
    IsRunning = B.test(Expr::Not, B.read(Halted));
  }

  for (Invariant &I : A.Invariants)
    I.Holds = localize(I.Holds, NoMember, false);
  for (SignalDefinition &D : A.Signals)
    D.Val = localize(D.Val, NoMember, false);
  for (Fairness &F : A.Fair)
    F.Steps = localize(F.Steps, NoMember, false);
  for (auto [Who, Own] : llvm::enumerate(N.Members)) {
    for (const Transition &T : Own.Body->Transitions)
      addTransition(Who, T);
    for (const Invariant &I : Own.Body->Invariants)
      A.Invariants.push_back({Ctx.save(Own.name(Ctx) + "." + I.Name.str()),
                              I.Loc, localize(I.Holds, Who, false)});
    for (const SignalDefinition &D : Own.Body->Signals)
      A.Signals.push_back({D.Sig, localize(D.Val, Who, false)});
    for (Fairness F : Own.Body->Fair) {
      F.Steps = localize(F.Steps, Who, std::exchange(F.IsReceive, false));
      A.Fair.push_back(std::move(F));
    }
  }
  for (auto [Index, Q] : llvm::enumerate(Out.Wires.Queues))
    if (Q.Ends.IsLossy)
      addLosses(Index);
  if (CanOverflow)
    addOverflow();
  return std::move(Out);
}

LoweredNetwork fvs::lowerNetwork(Context &Ctx, const Network &N,
                                 QueueOptions Options) {
  return Lowering(Ctx, N, Options).run();
}
