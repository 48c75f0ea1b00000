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
#include <utility>

using namespace fvs;
using namespace fvs::peers;

namespace {

class Surroundings {
public:
  Surroundings(Context &Ctx, const Network &N, const GuardedAutomaton &Alone,
               QueueOptions Queues);
  GuardedAutomaton build();

private:
  /// The control states in which a member only reads its one queue, and those
  /// in which it only takes unseen steps of its own.
  struct Urgency {
    llvm::BitVector Reads, Acts;
  };

  bool hasOneQueue(unsigned Other) const;
  bool isSentByPeer(const Event &Ev) const { return Ev.Sender.P == Me.P; }
  GuardedAutomaton makeStub();
  GuardedAutomaton sendAtOnce(GuardedAutomaton Body);
  void relabel(Transition &T, const Event *New);
  void hide(Transition &T, unsigned Other);
  Urgency urgencyOf(unsigned Other) const;
  const Expr *canMove(unsigned Other, const llvm::BitVector &From);
  void addPriorities(GuardedAutomaton &A, const LoweredNetwork &Lowered);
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

bool Surroundings::hasOneQueue(unsigned Other) const {
  return llvm::count_if(Wires.Queues, [&](const Wiring::Queue &Q) {
           return Q.Ends.To == Other;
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

void Surroundings::hide(Transition &T, unsigned Other) {
  if (!T.Ev || !T.Ev->IsInternal) {
    const Event *&Own = Hidden[{Other, T.Ev}];
    if (!Own) {
      Event Copy = T.Ev ? *T.Ev : Event{.Name = "internal"};
      Copy.IsInternal = true;
      Own = Ctx.create(std::move(Copy));
    }
    relabel(T, Own);
  }
  Unseen[Other].insert(T.Ev);
}

Surroundings::Urgency Surroundings::urgencyOf(unsigned Other) const {
  const GuardedAutomaton &Body = *Rest.Members[Other].Body;
  size_t Size = Body.States.size();
  llvm::BitVector Reads(Size), Acts(Size), Shows(Size);
  for (const Transition &T : Body.Transitions)
    (T.IsReceive ? Reads : Direct.contains(T.Ev) ? Shows : Acts).set(T.From);
  Urgency Only = {Reads, Acts};
  Only.Reads.reset(Acts).reset(Shows);
  Only.Acts.reset(Reads).reset(Shows);
  if (!hasOneQueue(Other))
    Only.Reads.reset();
  return Only;
}

/// Whether \p Other is in one of the states \p From, and has an unseen step.
const Expr *Surroundings::canMove(unsigned Other, const llvm::BitVector &From) {
  const Variable *Control = Rest.Members[Other].Control;
  SmallVector<const Expr *> States = {B.boolean(false)}, Steps = States;
  for (StateId S : From.set_bits())
    States.push_back(
        B.test(Expr::Equal, {B.read(Control), B.constant(Control->Ty, S)}));
  for (const Event *Ev : Unseen[Other])
    Steps.push_back(B.isEvent(Ev));
  return B.conjunction({B.test(Expr::Or, States),
                        B.test(Expr::Enabled, B.test(Expr::Or, Steps))});
}

/// Leaves out orders of unseen steps that the peer cannot tell apart. A member
/// that can only read does so first. One that can only act does so before the
/// peer adds to its queue.
void Surroundings::addPriorities(GuardedAutomaton &A,
                                 const LoweredNetwork &Lowered) {
  std::vector<Urgency> Urgent;
  SmallVector<const Expr *> Readers, Actors;
  for (unsigned Other = 0; Other != Rest.Members.size(); ++Other) {
    Urgent.push_back(urgencyOf(Other));
    Readers.push_back(canMove(Other, Urgent.back().Reads));
    Actors.push_back(canMove(Other, Urgent.back().Acts));
  }
  const Expr *NoneReads = B.test(Expr::Not, B.test(Expr::Or, Readers));
  for (auto [T, Action, Source] :
       llvm::zip_equal(A.Transitions, Lowered.Actions, Lowered.Sources)) {
    if (!Source || Urgent[Action.Who].Reads[Source->From])
      continue;
    T.Guard = B.conjunction({T.Guard, NoneReads});
    if (Action.Who == Who && Action.K == PeerAction::Send)
      T.Guard = B.conjunction(
          {T.Guard,
           B.test(Expr::Not,
                  Actors[Lowered.Wires.Queues[Action.Queue].Ends.To])});
  }
}

/// A program does not wait for room in a queue. So at any of its steps the
/// others may drop out, and from then on send nothing.
void Surroundings::addGone(GuardedAutomaton &A) {
  A.States = {{.Name = "running", .IsStart = true, .Final = B.boolean(true)},
              {.Name = "gone", .Final = B.boolean(true)}};
  std::vector<Stmt> Clear;
  Clear.reserve(A.Variables.size());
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
  addPriorities(A, Lowered);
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
