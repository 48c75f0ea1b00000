//===- Places.cpp - A grammar as places and moves -------------------------===//

#include "Places.h"
#include "llvm/ADT/SetVector.h"

using namespace fvs;
using namespace fvs::frontend;

PlaceGraph::PlaceGraph(Sema &S, const Grammar &G, const Node &Body)
    : S(S), G(G), Body(Body),
      Allowance(2 * MaxExpansion + 8 * Body.Source.size()) {
  for (auto [Id, X] : llvm::enumerate(G.Nonterminals))
    if (X.IsLeftRecursive)
      LeftCycles[X.Component].push_back(Id);
  addPlace(0);
  enter(0, Accept);
  for (size_t Next = 0; Next != Unbuilt.size() && spend(); ++Next) {
    auto [Entry, Then] = Unbuilt[Next];
    buildNonterminal(Places[Entry].Owner, Entry, Then);
  }
}

bool PlaceGraph::spend(uint64_t Amount) {
  if (Amount > Allowance && !S.hasGivenUp())
    S.giveUp(Body.find(Node::Production)->nameLoc(),
             "with its nonterminals written out, this grammar has more than " +
                 Twine(MaxExpansion) + " moves");
  Allowance -= std::min(Allowance, Amount);
  return !S.hasGivenUp();
}

PlaceId PlaceGraph::addPlace(unsigned Owner) {
  Places.push_back({Owner});
  return Places.size() - 1;
}

/// The place at which \p X starts, for where it goes on at \p Next.
PlaceId PlaceGraph::enter(unsigned X, PlaceId Next) {
  auto [Entry, IsNew] = Entries.try_emplace({X, Next}, Places.size());
  if (IsNew) {
    Unbuilt.emplace_back(addPlace(X), Next);
    Places.back().IsEntry = true;
  }
  return Entry->second;
}

void PlaceGraph::buildNonterminal(unsigned X, PlaceId Entry, PlaceId Next) {
  const Nonterminal &Own = G.Nonterminals[X];
  After.shrink_and_clear();
  if (!Own.IsLeftRecursive)
    return buildChoice(Own.Alternatives, Entry, Next);
  ArrayRef<unsigned> Cycle = LeftCycles[Own.Component];
  for (unsigned Member : Cycle)
    After[Member] = addPlace(Member);
  Places[After[X]].Moves.push_back({Next});
  for (unsigned Member : Cycle)
    buildChoice(G.Nonterminals[Member].Alternatives, Entry, After[Member]);
}

/// This adds no move into \p From and none out of \p To, so both can be shared.
void PlaceGraph::buildChoice(ArrayRef<Sequence> Choice, PlaceId From,
                             PlaceId To) {
  for (Sequence Items : Choice) {
    if (!spend(Items.size() + 1))
      return;
    NumSymbols += Items.size();
    if (Items.empty())
      Places[From].Moves.push_back({To});
    PlaceId Here = From;
    for (const Item &I : Items) {
      PlaceId Next = &I == &Items.back() ? To : addPlace(Places[From].Owner);
      buildItem(I, Here, Next);
      Here = Next;
    }
  }
}

void PlaceGraph::buildItem(const Item &I, PlaceId From, PlaceId To) {
  if (I.IsOptional)
    Places[From].Moves.push_back({To});
  if (I.Repeats) {
    PlaceId Top = addPlace(Places[From].Owner),
            Bottom = addPlace(Places[From].Owner);
    Places[From].Moves.push_back({Top});
    Places[Bottom].Moves = {{Top}, {To}};
    From = Top;
    To = Bottom;
  }
  const Occurrence *O = I.Symbol;
  if (!O)
    return buildChoice(I.Alternatives, From, To);
  if (O->Callee && After.contains(*O->Callee))
    return Places[After[*O->Callee]].Moves.push_back({To});
  Move Own = {O->Callee ? enter(*O->Callee, To) : To, O};
  Places[From].Moves.push_back(Own);
}

const Move *PlaceGraph::onlyMove(PlaceId P) const {
  ArrayRef<Move> Moves = Places[P].Moves;
  return Moves.size() == 1 && Moves[0].isEmpty() ? Moves.data() : nullptr;
}

std::vector<unsigned> PlaceGraph::idleComponents() const {
  std::vector<std::pair<unsigned, unsigned>> Edges;
  for (auto [From, Own] : llvm::enumerate(Places))
    for (Move Out : Own.Moves)
      if (Out.isIdle())
        Edges.emplace_back(From, Out.To);
  return findComponents(Places.size(), Edges);
}

StatesAt PlaceGraph::standing(std::vector<StateId> States) const {
  // The nonterminals come after the places. Each list has the places that can
  // only go on to this one.
  std::vector<SmallVector<PlaceId, 1>> Sources(Places.size() +
                                               G.Nonterminals.size());
  for (auto [P, Own] : llvm::enumerate(Places)) {
    if (Own.IsEntry)
      Sources[Places.size() + Own.Owner].push_back(P);
    if (const Move *Next = onlyMove(P))
      Sources[Next->To].push_back(P);
  }
  return
      [Sources = std::move(Sources), States = std::move(States)](unsigned X) {
        llvm::SetVector<PlaceId> Seen;
        std::vector<StateId> Result;
        Seen.insert(States.size() + X);
        for (size_t I = 0; I != Seen.size(); ++I)
          for (PlaceId P : Sources[Seen[I]])
            if (Seen.insert(P) && States[P] != NoState)
              Result.push_back(States[P]);
        llvm::sort(Result);
        return Result;
      };
}
