//===- Configurations.cpp - Placing the points of a scenario --------------===//

#include "Situations.h"

using namespace fvs;
using llvm::BitVector;

static bool isEnd(PointId P) { return P == BeginPoint || P == EndPoint; }

/// Whether no trace satisfies \p L, whatever else holds.
static bool isImpossible(const Link &L) {
  if (L.From == L.To)
    return L.K == Link::Before || L.K == Link::Different;
  if (L.K == Link::Same)
    return isEnd(L.From) || isEnd(L.To);
  return (L.K == Link::Before || L.K == Link::NotAfter) &&
         (L.To == BeginPoint || L.From == EndPoint);
}

void Configurations::addScenario(const Scenario &S, size_t NumPoints,
                                 LabelFunction Lower) {
  LoweredScenario &New = Scenarios.emplace_back();
  New.Own = New.Borrowed = BitVector(NumPoints);
  New.Labels.assign(NumPoints, TrueLabel);
  New.LinksAt.resize(NumPoints);
  for (PointId P : S.Points)
    New.Own.set(P);
  auto Mention = [&](PointId P) {
    if (!isEnd(P) && !New.Own.test(P))
      New.Borrowed.set(P);
  };
  for (auto [P, Test] : S.Labels) {
    Mention(P);
    New.Labels[P] = D.conjoin(New.Labels[P], Lower(*Test));
  }
  for (const Link &L : S.Links) {
    New.IsImpossible |= isImpossible(L);
    if (L.From == L.To)
      continue;
    Label Forbidden = L.Forbidden ? Lower(*L.Forbidden) : FalseLabel;
    if (L.From == EndPoint || L.To == EndPoint)
      New.ForbiddenToEnd = D.disjoin(New.ForbiddenToEnd, Forbidden);
    for (PointId P : {L.From, L.To}) {
      Mention(P);
      New.LinksAt[P].push_back(New.Links.size());
    }
    New.Links.push_back({L.K, L.From, L.To, Forbidden});
  }
}

Configurations::Configurations(Diagram &D, const Clause &C, LabelFunction Lower)
    : D(D) {
  addScenario(C.Antecedent, C.Points.size(), Lower);
  for (const Scenario &S : C.Consequents)
    addScenario(S, C.Points.size(), Lower);
}

Configurations::Id Configurations::intern(unsigned Scenario,
                                          const BitVector &Placed) {
  auto [Entry, IsNew] = Ids.try_emplace({Scenario, Placed}, Infos.size());
  if (!IsNew)
    return Entry->second;
  const LoweredScenario &S = Scenarios[Scenario];
  BitVector Rigid = S.Borrowed;
  for (const LoweredLink &L : S.Links)
    if (L.Forbidden != FalseLabel && Placed[L.From] != Placed[L.To])
      Rigid.set(Placed[L.From] ? L.From : L.To);
  Rigid &= Placed;
  bool IsComplete = !S.Own.test(Placed) && !S.Borrowed.test(Placed);
  Infos.push_back({Scenario, Placed, std::move(Rigid), IsComplete});
  return Entry->second;
}

std::optional<Configurations::Id> Configurations::start(unsigned Scenario) {
  if (Scenarios[Scenario].IsImpossible)
    return std::nullopt;
  return intern(Scenario,
                BitVector(Scenarios[Scenario].Own.size()).set(BeginPoint));
}

/// Lists the sets of points that one step can place. It decides one point at a
/// time and gives up as soon as a link or the labels rule the choice out, so a
/// chain costs its length and not the number of its subsets.
class Configurations::Placement {
public:
  Placement(Configurations &Owner, Id From, const BitVector &Forced,
            Budget &Limits)
      : Owner(Owner), D(Owner.D), Scenario(Owner[From].Scenario),
        S(Owner.Scenarios[Scenario]), Old(Owner[From].Placed), Forced(Forced),
        New(Old), Undecided(Old.size()), Limits(Limits) {
    for (PointId P : S.Own.set_bits())
      if (!Old[P] && llvm::none_of(S.LinksAt[P], [&](unsigned I) {
            const LoweredLink &L = S.Links[I];
            return L.K == Link::Before && L.To == P && !Old[L.From];
          }))
        Undecided.set(P);
    Undecided |= Forced;
  }

  /// Decides the points from \p P on, for the letters \p On.
  Error decide(int P, Label On) {
    if (On == FalseLabel)
      return Error::success();
    if (P < 0)
      return finish(On);
    Undecided.reset(P);
    for (bool IsPlaced : {true, false}) {
      New[P] = IsPlaced;
      if ((!IsPlaced && Forced[P]) || !linksHold(P))
        continue;
      if (Error E = decide(Undecided.find_next(P),
                           IsPlaced ? D.conjoin(On, S.Labels[P]) : On))
        return E;
    }
    Undecided.set(P);
    return Error::success();
  }

  int first() const { return Undecided.find_first(); }

  std::vector<Edge> Found;

private:
  bool linksHold(PointId P) const {
    return llvm::all_of(S.LinksAt[P], [&](unsigned I) {
      const LoweredLink &L = S.Links[I];
      if (Undecided[L.From] || Undecided[L.To])
        return true;
      switch (L.K) {
      case Link::Before:
        return !New[L.To] || Old[L.From];
      case Link::NotAfter:
        return !New[L.To] || New[L.From];
      case Link::Same:
        return New[L.From] == New[L.To];
      case Link::Different:
        return !New[L.From] || !New[L.To] || Old[L.From] || Old[L.To];
      case Link::Unordered:
        break;
      }
      return true;
    });
  }

  Error finish(Label On) {
    // This step is strictly between the ends of a link if one came before it
    // and the other is still to come.
    for (const LoweredLink &L : S.Links)
      if (L.Forbidden != FalseLabel &&
          ((Old[L.From] && !New[L.To]) || (Old[L.To] && !New[L.From])))
        On = D.subtract(On, L.Forbidden);
    if (On != FalseLabel)
      Found.push_back({On, Owner.intern(Scenario, New)});
    return Limits.check(Owner.Infos.size(), "the set of partial matches");
  }

  Configurations &Owner;
  Diagram &D;
  unsigned Scenario;
  const LoweredScenario &S;
  const BitVector &Old, &Forced;
  BitVector New, Undecided;
  Budget &Limits;
};

Expected<ArrayRef<Edge>> Configurations::steps(Id From, Id Antecedent,
                                               Budget &Limits) {
  BitVector Forced = Scenarios[Infos[From].Scenario].Borrowed;
  Forced &= Infos[Antecedent].Placed;
  Forced.reset(Infos[From].Placed);
  if (auto It = Steps.find({From, Forced}); It != Steps.end())
    return It->second;
  Placement Search(*this, From, Forced, Limits);
  if (Error E = Search.decide(Search.first(), TrueLabel))
    return E;
  return Steps[{From, Forced}] = std::move(Search.Found);
}
