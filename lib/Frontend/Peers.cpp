//===- Peers.cpp - Compositions of peers, in .ga files --------------------===//
//
// The body of a family is lowered once for each member, with its index as a
// constant.
//
//===----------------------------------------------------------------------===//

#include "System.h"
#include "Units.h"
#include "fvs/Engine/LowerNetwork.h"

using namespace fvs;
using namespace fvs::frontend;

namespace {

class NetworkLowering : public SystemLowering {
public:
  NetworkLowering(Sema &S, const Node &Decl)
      : SystemLowering(S, Decl, ReadsControl | ReadsEnabled) {}
  std::unique_ptr<Unit> lower();
  const Expr *lowerAt(const Node &State, Location Loc) override {
    return S.error(State.loc(), "expected a peer's state, as in 'Client.idle'");
  }
  std::optional<const Expr *> lowerPeerPart(const Node &Part, Scope Where,
                                            bool IsState) override;

private:
  const Peer *findPeer(const Node &Name);
  std::optional<Value> lowerIndex(const Node &Index, const Peer &P);
  void addMembers(const Node &Block);
  void addMember(const Node &Block, Member New, const Local *Index);
  void checkTransition(const Peer &P, const Transition &T, const Node &Written);
  void checkPresent(const Endpoint &End, Location Loc);
  SmallVector<unsigned> membersAt(const Node &End);
  void addChannels(const Node &Decl);
  const Expr *partOf(const Member &Own, const Node &Part, bool IsState);

  Network &N = *Ctx.create<Network>();
  /// The members between which there is a channel.
  llvm::DenseSet<std::pair<unsigned, unsigned>> Joined;
};

} // namespace

const Peer *NetworkLowering::findPeer(const Node &Name) {
  const Peer *P = S.M.Symbols.findPeer(Name.Text);
  if (!P && !S.Peers.contains(Name.Text))
    S.error(Name.nameLoc(),
            "unknown peer '" + Name.Text + "'" +
                suggest(Name.Text, llvm::to_vector(S.Peers.keys())));
  if (P && Name.expression() && !P->IndexTy)
    return S.error(Name.nameLoc(),
                   "'" + Name.Text + "' is one peer, and takes no index");
  return P;
}

std::optional<Value> NetworkLowering::lowerIndex(const Node &Index,
                                                 const Peer &P) {
  const Expr *E = S.convertNow(Index, {}, P.IndexTy);
  if (E && E->K != Expr::Constant)
    S.error(Index.loc(), "the index of a peer must be a constant here");
  return E && E->K == Expr::Constant ? std::optional(E->Imm) : std::nullopt;
}

void NetworkLowering::addMembers(const Node &Block) {
  const Peer *P = findPeer(Block);
  const Node *Index = Block.expression(), *Ty = Block.find(Node::Type);
  if (!P)
    return;
  if (!P->IndexTy)
    return addMember(Block, {P}, nullptr);
  if (Ctx.countValues(*P->IndexTy).value_or(UINT64_MAX) > MaxMembers) {
    S.error(Block.nameLoc(), "a composition has at most " + Twine(MaxMembers) +
                                 " peers, and '" + P->Name + "' has more");
    return;
  }
  if (Index && !Ty) {
    if (std::optional<Value> One = lowerIndex(*Index, *P))
      addMember(Block, {P, *One}, nullptr);
    return;
  }
  const Type *Written = Ty ? S.lowerType(*Ty) : P->IndexTy;
  if (!Index || Index->K != Node::Reference ||
      (Written && !areAlike(*Written, *P->IndexTy))) {
    S.error(Block.nameLoc(), "'" + P->Name + "' is a family; write '" +
                                 P->Name + "[i: " + P->IndexTy->str() + "]'");
    return;
  }
  for (Value V : Ctx.allValues(*P->IndexTy)) {
    Local Own = {Index->Text, Index->loc(),
                 ExprBuilder(Ctx, Index->loc()).constant(P->IndexTy, V)};
    addMember(Block, {P, V}, &Own);
  }
}

static bool namesEvent(const Expr *Label) {
  bool Found = false;
  Label->walk([&](const Expr &E) { Found |= E.K == Expr::IsEvent; });
  return Found;
}

/// `fair weak !ask` is about sending, as it would be on a transition. Beside a
/// step, as in `ask && !ask(1)`, the '!' still negates.
static const Expr *withoutSendMarks(Context &Ctx, const Expr *Label) {
  return ExprBuilder(Ctx).rewrite(Label, [](const Expr &E) -> const Expr * {
    auto IsStep = [](const Expr *Op) {
      return Op->K != Expr::Not && namesEvent(Op);
    };
    if (E.K == Expr::And && llvm::any_of(E.Ops, IsStep))
      return &E;
    return E.K == Expr::Not && namesEvent(&E) ? E.Ops[0] : nullptr;
  });
}

void NetworkLowering::addMember(const Node &Block, Member New,
                                const Local *Index) {
  std::string Name = New.name(Ctx);
  if (llvm::any_of(N.Members, [&](const Member &Old) {
        return Old.P == New.P && Old.Index == New.Index;
      })) {
    S.error(Block.nameLoc(), "'" + Name + "' has a body already");
    return;
  }
  if (N.Members.size() == MaxMembers) {
    S.giveUp(Block.nameLoc(),
             "a composition has at most " + Twine(MaxMembers) + " peers");
    return;
  }
  for (const Node *Part : Block.Children)
    if (Part->K == Node::ExampleDecl || (Index && Part->K == Node::SignalDecl))
      S.error(Part->Children[0]->loc(),
              "this belongs in the composition, outside '" + Block.Text + "'");
  std::unique_ptr<Unit> U = lowerPeer(S, Block, Index);
  if (!U)
    return;
  auto *Own = Ctx.create(std::move(cast<GuardedAutomaton>(*U)));
  Own->Name = Ctx.save(Name);
  for (auto [T, Written] :
       llvm::zip(Own->Transitions, Block.all(Node::Transition)))
    checkTransition(*New.P, T, *Written);
  for (Fairness &F : Own->Fair)
    F.Steps = withoutSendMarks(Ctx, F.Steps);
  New.Body = Own;
  New.Control = Ctx.create(Variable{
      Own->Name, Ctx.rangeType(0, Own->States.size() - 1), Block.nameLoc()});
  N.Members.push_back(New);
}

void NetworkLowering::checkTransition(const Peer &P, const Transition &T,
                                      const Node &Written) {
  bool IsMarked = Written.has("!") || Written.has("?");
  Location Loc = Written.find(Node::Step)->nameLoc();
  if (!T.Ev || !T.Ev->Receiver.P) {
    if (IsMarked)
      S.error(Loc, "only a message can be sent or received");
    else if (T.Ev && T.Ev->Sender.P != &P)
      S.error(Loc, "'" + T.Ev->Name + "' is not declared 'at " + P.Name + "'");
  } else if (!IsMarked) {
    S.error(Loc, "write '!" + T.Ev->Name + "' to send this message, or '?" +
                     T.Ev->Name + "' to receive it");
  } else if ((T.IsReceive ? T.Ev->Receiver : T.Ev->Sender).P != &P) {
    S.error(Loc, "'" + P.Name + "' cannot " +
                     (T.IsReceive ? "receive '" : "send '") + T.Ev->Name +
                     "', which goes from '" + T.Ev->Sender.P->Name + "' to '" +
                     T.Ev->Receiver.P->Name + "'");
  }
  if (T.Ev && !T.IsReceive)
    offer(T.Ev);
}

void NetworkLowering::checkPresent(const Endpoint &End, Location Loc) {
  if (!End.P)
    return;
  const Type *Ty = End.P->IndexTy;
  uint64_t Wanted = Ty ? Ctx.countValues(*Ty).value_or(UINT64_MAX) : 1;
  uint64_t Given = llvm::count_if(
      N.Members, [&](const Member &Own) { return Own.P == End.P; });
  if (Given != Wanted)
    S.error(Loc, "'" + Body.Text + "' has no body for " +
                     (Given ? "some of '" : "'") + End.P->Name + "'");
}

/// The name of a family stands for all its members.
SmallVector<unsigned> NetworkLowering::membersAt(const Node &End) {
  SmallVector<unsigned> Result;
  const Peer *P = findPeer(End);
  std::optional<Value> Index;
  if (P && End.expression())
    Index = lowerIndex(*End.expression(), *P);
  if (!P || (End.expression() && !Index))
    return Result;
  checkPresent({P}, End.loc());
  for (auto [Who, Own] : llvm::enumerate(N.Members))
    if (Own.P == P && Index.value_or(Own.Index) == Own.Index)
      Result.push_back(Who);
  return Result;
}

void NetworkLowering::addChannels(const Node &Decl) {
  Channel New = {.IsLossy = Decl.has("lossy")};
  if (const Node *Size = Decl.expression()) {
    const Expr *E = S.convertNow(*Size, {}, Ctx.rangeType(1, MaxQueueLength));
    New.Capacity = E ? E->Imm : 0;
  }
  if (const Node *Again = Decl.expression(1))
    S.error(Again->loc(), "this channel has a capacity already");
  SmallVector<unsigned> Receivers = membersAt(*Decl.find(Node::Endpoint, 1));
  for (unsigned From : membersAt(*Decl.find(Node::Endpoint)))
    for (unsigned To : Receivers) {
      if (!Joined.insert({From, To}).second)
        S.error(Decl.Children[0]->loc(), "these peers have a channel already");
      N.Channels.push_back({From, To, New.IsLossy, New.Capacity});
    }
}

const Expr *NetworkLowering::partOf(const Member &Own, const Node &Part,
                                    bool IsState) {
  ExprBuilder B(Ctx, Part.loc());
  SmallVector<StringRef> Names;
  if (IsState)
    for (const ControlState &State : Own.Body->States)
      Names.push_back(State.Name);
  else
    for (const StateVariable &V : Own.Body->Variables)
      Names.push_back(V.Var->Name);
  size_t Index = llvm::find(Names, Part.Text) - Names.begin();
  if (Index == Names.size())
    return S.error(Part.nameLoc(), "'" + Own.P->Name + "' has no " +
                                       (IsState ? "state '" : "variable '") +
                                       Part.Text + "'" +
                                       suggest(Part.Text, Names));
  return IsState ? B.test(Expr::Equal, {B.read(Own.Control),
                                        B.constant(Own.Control->Ty, Index)})
                 : B.read(Own.Body->Variables[Index].Var);
}

std::optional<const Expr *>
NetworkLowering::lowerPeerPart(const Node &Part, Scope Where, bool IsState) {
  if (Part.K != Node::Member)
    return std::nullopt;
  const Node *Base = Part.expression(), *Written = nullptr;
  if (Base->K == Node::Subscript) {
    Written = Base->expression(1);
    Base = Base->expression();
  }
  const Peer *P = S.M.Symbols.findPeer(Base->Text);
  if (Base->K != Node::Reference || !P || S.isValue(Base->Text, Where))
    return std::nullopt;
  if (bool(Written) != bool(P->IndexTy))
    return S.error(Base->loc(), "'" + P->Name +
                                    (Written ? "' takes no index"
                                             : "' is a family, and needs an "
                                               "index"));
  checkPresent({P}, Base->loc());
  const Expr *Index =
      Written ? S.convert(*Written, Where, P->IndexTy) : nullptr;
  if (hasErrors())
    return nullptr;

  ExprBuilder B(Ctx, Part.loc());
  const Expr *Result = nullptr;
  for (const Member &Own : llvm::reverse(N.Members)) {
    if (Own.P != P ||
        (Index && Index->K == Expr::Constant && Index->Imm != Own.Index))
      continue;
    const Expr *Val = partOf(Own, Part, IsState);
    if (!Val)
      return nullptr;
    if (Result && !areAlike(*Val->Ty, *Result->Ty))
      return S.error(Part.nameLoc(), "'" + Part.Text +
                                         "' has different types in the members "
                                         "of '" +
                                         P->Name + "'");
    if (Result)
      Val = B.make(
          Expr::Conditional, Val->Ty,
          {B.test(Expr::Equal, {Index, B.constant(P->IndexTy, Own.Index)}), Val,
           Result});
    Result = Val;
  }
  return Result;
}

std::unique_ptr<Unit> NetworkLowering::lower() {
  for (const Node *Block : Body.all(Node::PeerBlock))
    addMembers(*Block);
  if (!Body.find(Node::PeerBlock))
    S.error(Body.nameLoc(), "'" + Body.Text + "' has no peer");
  if (const Node *Var = Body.find(Node::VarDecl))
    S.error(Var->Children[0]->loc(),
            "peers share no variable; declare it inside one of them");
  if (hasErrors())
    return nullptr;
  for (const Member &Own : N.Members)
    for (const Transition &T : Own.Body->Transitions)
      if (T.Ev && !hasErrors())
        checkPresent(T.IsReceive ? T.Ev->Sender : T.Ev->Receiver, T.Loc);
  for (const Node *Decl : Body.all(Node::ChannelDecl))
    addChannels(*Decl);
  declareMembers();
  std::unique_ptr<Unit> Whole = finish();
  if (!Whole)
    return nullptr;
  N.Whole = std::move(cast<GuardedAutomaton>(*Whole));
  N.Whole.Name = Body.Text;
  N.Whole.Loc = Body.nameLoc();
  return lowerNetwork(Ctx, N).A;
}

std::unique_ptr<Unit> frontend::lowerComposition(Sema &S, const Node &Decl) {
  return NetworkLowering(S, Decl).lower();
}
