//===- Surroundings.cpp - The others, as one peer sees them ---------------===//
//
// The network is lowered with a stub in place of the peer, and the steps of the
// others become internal. Where the peer reads one queue that loses nothing, a
// message to it is sent just as it is received. No queue then holds its
// arguments, so they need not be few enough to list.
//
//===----------------------------------------------------------------------===//

#include "Conversation.h"
#include "fvs/IR/Walk.h"
#include "llvm/ADT/SetVector.h"

using namespace fvs;
using namespace fvs::peers;

namespace {

class Surroundings {
public:
  Surroundings(Context &Ctx, const Network &N, const GuardedAutomaton &Alone,
               QueueOptions Queues);
  GuardedAutomaton build();

private:
  bool hasOneQueue(unsigned Member) const;
  bool isSentByPeer(const Event &Ev) const { return Ev.Sender.P == Me.P; }
  GuardedAutomaton makeStub();
  GuardedAutomaton sendAtOnce(GuardedAutomaton Body);
  void relabel(Transition &T, const Event *New);
  void hide(Transition &T, unsigned Member);
  const Expr *isBusy(unsigned Member);
  void addGone(GuardedAutomaton &A);

  Context &Ctx;
  ExprBuilder B;
  Network Rest;
  const GuardedAutomaton &Alone;
  QueueOptions Queues;
  Wiring Wires;
  unsigned Who;
  Member Me;
  /// Whether the peer takes each message as it is sent.
  bool IsDirect = false;
  /// The events that stand for such messages in Rest, each with its message.
  llvm::DenseMap<const Event *, const Event *> Direct;
  llvm::DenseMap<std::pair<unsigned, const Event *>, const Event *> Hidden;
  /// By member, the events of its internal steps in the result.
  std::vector<llvm::SetVector<const Event *>> Unseen;
};

} // namespace

Surroundings::Surroundings(Context &Ctx, const Network &N,
                           const GuardedAutomaton &Alone, QueueOptions Queues)
    : Ctx(Ctx), B(Ctx, Alone.Loc), Rest{N.Members, N.Channels}, Alone(Alone),
      Queues(Queues), Wires(Ctx, N, Queues.IsPairwise),
      Who(llvm::find_if(
              N.Members,
              [&](const Member &Own) { return Own.Body->Name == Alone.Name; }) -
          N.Members.begin()),
      Me(N.Members[Who]), Unseen(N.Members.size()) {
  Rest.Whole.Name = N.Whole.Name;
  Rest.Whole.Loc = N.Whole.Loc;
  IsDirect = hasOneQueue(Who) &&
             llvm::none_of(Wires.Queues, [&](const Wiring::Queue &Q) {
               return Q.Ends.To == Who && Q.Ends.IsLossy;
             });
}

bool Surroundings::hasOneQueue(unsigned Member) const {
  return llvm::count_if(Wires.Queues, [&](const Wiring::Queue &Q) {
           return Q.Ends.To == Member;
         }) == 1;
}

static Transition anyStep(const Event *Ev, StateId From, StateId To) {
  return {.From = From,
          .To = To,
          .Ev = Ev,
          .Args = std::vector<const Expr *>(Ev->Params.size())};
}

/// Stands for the peer, and may take any of its steps at any time.
GuardedAutomaton Surroundings::makeStub() {
  GuardedAutomaton Stub;
  Stub.States = {{.IsStart = true}};
  for (const Event *Ev : Alone.Shows.Offers)
    if (isSentByPeer(*Ev) || !IsDirect)
      Stub.Transitions.emplace_back(anyStep(Ev, 0, 0)).IsReceive =
          !isSentByPeer(*Ev);
  return Stub;
}

/// Turns the sends to the peer into own events, which no queue holds.
GuardedAutomaton Surroundings::sendAtOnce(GuardedAutomaton Body) {
  for (Transition &T : std::exchange(Body.Transitions, {})) {
    if (T.Ev && !T.IsReceive && T.Ev->Receiver.P == Me.P) {
      const Expr *IsForPeer = isMemberAt(Ctx, T.Ev->Receiver, Me.Index);
      if (IsForPeer)
        Body.Transitions.emplace_back(T).Guard =
            B.conjunction({B.test(Expr::Not, IsForPeer), T.Guard});
      Event *Own = Ctx.create(*T.Ev);
      Own->Receiver = {};
      Direct[Own] = std::exchange(T.Ev, Own);
      T.Guard = B.conjunction({IsForPeer, T.Guard});
    }
    Body.Transitions.push_back(std::move(T));
  }
  return Body;
}

void Surroundings::relabel(Transition &T, const Event *New) {
  const Event *Old = std::exchange(T.Ev, New);
  forEachExpr(T, [&](const Expr *&Root) {
    Root = B.rewrite(Root, [&](const Expr &E) {
      return E.K == Expr::Argument && E.Ev == Old ? B.argument(New, E.Imm)
                                                  : nullptr;
    });
  });
}

void Surroundings::hide(Transition &T, unsigned Member) {
  if (!T.Ev || !T.Ev->IsInternal) {
    const Event *&Own = Hidden[{Member, T.Ev}];
    if (!Own) {
      Event Copy = T.Ev ? *T.Ev : Event{.Name = "internal"};
      Copy.IsInternal = true;
      Own = Ctx.create(std::move(Copy));
    }
    relabel(T, Own);
  }
  Unseen[Member].insert(T.Ev);
}

/// Whether \p Member has a step that one more message in its queue could not
/// change. It takes that first, which keeps the queue short.
const Expr *Surroundings::isBusy(unsigned Member) {
  const GuardedAutomaton &Body = *Rest.Members[Member].Body;
  size_t Size = Body.States.size();
  llvm::BitVector Acts(Size), Receives(Size), Shows(Size);
  for (const Transition &T : Body.Transitions)
    (T.IsReceive ? Receives : Direct.contains(T.Ev) ? Shows : Acts).set(T.From);
  const Variable *Control = Rest.Members[Member].Control;
  bool ReadsOne = hasOneQueue(Member);
  SmallVector<const Expr *> States = {B.boolean(false)}, Steps = States;
  for (StateId S = 0; S != Size; ++S)
    if (!Shows[S] && (Acts[S] ? !Receives[S] : ReadsOne))
      States.push_back(
          B.test(Expr::Equal, {B.read(Control), B.constant(Control->Ty, S)}));
  for (const Event *Ev : Unseen[Member])
    Steps.push_back(B.isEvent(Ev));
  return B.conjunction({B.test(Expr::Or, States),
                        B.test(Expr::Enabled, B.test(Expr::Or, Steps))});
}

/// A program does not wait for room in a queue. So at any of its steps the
/// others may drop out, and from then on send nothing.
void Surroundings::addGone(GuardedAutomaton &A) {
  A.States = {{.Name = "running", .IsStart = true, .Final = B.boolean(true)},
              {.Name = "gone", .Final = B.boolean(true)}};
  std::vector<Stmt> Clear;
  for (const StateVariable &V : A.Variables)
    Clear.push_back({Stmt::Assign, A.Loc, B.read(V.Var),
                     B.constant(V.Var->Ty, Ctx.defaultValue(*V.Var->Ty))});
  for (const Event *Ev : Alone.Shows.Offers)
    if (isSentByPeer(*Ev)) {
      A.Transitions.emplace_back(anyStep(Ev, 0, 1)).Body = Clear;
      A.Transitions.push_back(anyStep(Ev, 1, 1));
    }
}

GuardedAutomaton Surroundings::build() {
  for (auto [Index, Own] : llvm::enumerate(Rest.Members))
    if (Index == Who)
      Own.Body = Ctx.create(makeStub());
    else if (IsDirect)
      Own.Body = Ctx.create(sendAtOnce(*Own.Body));
  LoweredNetwork Lowered = lowerNetwork(Ctx, Rest, Queues);
  GuardedAutomaton A = std::move(*Lowered.A);

  for (auto [T, Action, Source] :
       llvm::zip_equal(A.Transitions, Lowered.Actions, Lowered.Sources))
    if (Action.Who == Who)
      relabel(T, Source->Ev);
    else if (const Event *Message = Direct.lookup(T.Ev))
      T.Ev = Message;
    else if (Action.Who != NoMember)
      hide(T, Action.Who);
  for (auto [T, Action] : llvm::zip_equal(A.Transitions, Lowered.Actions))
    if (Action.Who == Who && Action.K == PeerAction::Send)
      T.Guard = B.conjunction(
          {T.Guard,
           B.test(Expr::Not,
                  isBusy(Lowered.Wires.Queues[Action.Queue].Ends.To))});
  // The one step without an event stops a search at the bound on queues.
  llvm::erase_if(A.Transitions, [&](const Transition &T) {
    return !T.Ev ||
           (!T.Ev->IsInternal && !llvm::is_contained(Alone.Shows.Offers, T.Ev));
  });
  addGone(A);
  A.Peers = nullptr;
  A.Invariants.clear();
  A.Fair.clear();
  A.Shows = {Alone.Shows.Offers};
  return A;
}

GuardedAutomaton fvs::surroundPeer(Context &Ctx, const Network &N,
                                   const GuardedAutomaton &Alone,
                                   QueueOptions Queues) {
  return Surroundings(Ctx, N, Alone, Queues).build();
}
