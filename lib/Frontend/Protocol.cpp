//===- Protocol.cpp - Protocols, in .ga files -----------------------------===//

#include "System.h"
#include "Units.h"

using namespace fvs;
using namespace fvs::frontend;

namespace {

class ProtocolLowering : public SystemLowering {
public:
  ProtocolLowering(Sema &S, const Node &Decl, const Local *Index = nullptr)
      : SystemLowering(S, Decl,
                       Decl.K == Node::PeerBlock ? StateAccess & ~ReadsEnabled
                                                 : StateAccess) {
    OwnIndex = Index;
  }
  std::unique_ptr<Unit> lower();
  const Expr *lowerAt(const Node &State, Location Loc) override;

private:
  StateId state(const Node &Name);
  void declareStates();
  std::string suggestState(StringRef Name) const;

  llvm::StringMap<StateId> Ids;
  /// The source and the target of each transition.
  std::vector<std::pair<StateId, StateId>> Ends;
};

} // namespace

StateId ProtocolLowering::state(const Node &Name) {
  auto [Entry, IsNew] = Ids.try_emplace(Name.Text, A->States.size());
  if (IsNew)
    A->States.push_back({Name.Text, Name.loc()});
  return Entry->second;
}

std::string ProtocolLowering::suggestState(StringRef Name) const {
  SmallVector<StringRef> Names;
  for (const ControlState &State : ArrayRef(A->States).take_front(1000))
    Names.push_back(State.Name);
  return suggest(Name, Names);
}

const Expr *ProtocolLowering::lowerAt(const Node &State, Location Loc) {
  auto It = Ids.find(State.Text);
  if (State.K != Node::Reference || It == Ids.end())
    return S.error(State.loc(), "unknown state '" + State.Source + "'" +
                                    suggestState(State.Source));
  return isAt(It->second, Loc);
}

/// States are not declared, so a misspelt one shows only by being cut off.
void ProtocolLowering::declareStates() {
  for (const Node *N : Body.Children) {
    if (N->K == Node::Transition) {
      StateId From = state(*N->find(Node::Name));
      Ends.emplace_back(From, state(*N->find(Node::Name, 1)));
    } else if (N->K == Node::StateList) {
      for (const Node *Name : N->all(Node::Name)) {
        StateId Id = state(*Name);
        if (N->Children[0]->is("initial"))
          A->States[Id].IsStart = true;
        else
          A->States[Id].Final = ExprBuilder(Ctx, Name->loc()).boolean(true);
      }
    }
  }
  if (llvm::none_of(A->States, [](auto &State) { return State.IsStart; })) {
    S.error(Body.nameLoc(), "'" + Body.Text + "' has no 'initial' state");
    return;
  }
  std::vector<bool> IsEntered(A->States.size());
  for (auto [From, To] : Ends)
    IsEntered[To] = true;
  for (auto [Id, State] : llvm::enumerate(A->States))
    if (!State.IsStart && !IsEntered[Id])
      S.warning(State.Loc, "no transition leads to '" + State.Name + "'");
}

std::unique_ptr<Unit> ProtocolLowering::lower() {
  declareStates();
  declareMembers();
  Scope Where = scope("a transition", ReadsMessages | ReadsControl);
  A->Transitions.reserve(Ends.size());
  for (auto [N, Own] : llvm::zip(Body.all(Node::Transition), Ends))
    if (std::optional<Transition> T = lowerStep(*N->find(Node::Step), Where)) {
      std::tie(T->From, T->To) = Own;
      T->Loc = N->loc();
      T->IsReceive = N->has("?");
      if (Body.K != Node::PeerBlock && (T->IsReceive || N->has("!")))
        S.error(T->Loc, "'!' and '?' belong inside a peer of a composition");
      A->Transitions.push_back(std::move(*T));
    }
  return finish();
}

std::unique_ptr<Unit> frontend::lowerProtocol(Sema &S, const Node &Decl) {
  return ProtocolLowering(S, Decl).lower();
}

std::unique_ptr<Unit> frontend::lowerPeer(Sema &S, const Node &Block,
                                          const Local *Index) {
  return ProtocolLowering(S, Block, Index).lower();
}
