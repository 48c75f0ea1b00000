//===- Situations.cpp - The partial matches of one clause -----------------===//

#include "Situations.h"

using namespace fvs;

/// Sorts \p Set, and removes repeats and whatever another member beats.
/// \p Beats must be a partial order.
template <typename Order>
static void keepMaximal(SmallVectorImpl<uint32_t> &Set, Order Beats) {
  if (Set.size() < 2)
    return;
  std::sort(Set.begin(), Set.end());
  Set.erase(llvm::unique(Set), Set.end());
  SmallVector<uint32_t, 16> Kept;
  for (uint32_t New : Set) {
    if (llvm::any_of(Kept, [&](uint32_t Old) { return Beats(Old, New); }))
      continue;
    llvm::erase_if(Kept, [&](uint32_t Old) { return Beats(New, Old); });
    Kept.push_back(New);
  }
  Set.assign(Kept);
}

Situations::Situations(Diagram &D, const Clause &C, LabelFunction Lower)
    : D(D), Configs(D, C, Lower), Classes(D) {
  for (unsigned S = 1; S != Configs.numScenarios(); ++S) {
    Label Ending = Configs.forbiddenToEnd(S);
    if (!D.isLeaf(Ending) && !llvm::is_contained(Endings, Ending))
      Endings.push_back(Ending);
  }
}

std::optional<Situations::Id>
Situations::intern(Configurations::Id Antecedent,
                   SmallVectorImpl<Configurations::Id> &Consequents) {
  keepMaximal(Consequents,
              [&](uint32_t A, uint32_t B) { return Configs.dominates(A, B); });
  Info New = {Antecedent, {Consequents.begin(), Consequents.end()}};
  New.IsMatched = New.FailsAtEnd = Configs[Antecedent].IsComplete;
  New.IsDoomed = New.IsMatched && Consequents.empty() &&
                 Configs.forbiddenToEnd(0) == FalseLabel;
  for (Configurations::Id C : Consequents) {
    if (!Configs[C].IsComplete)
      continue;
    Label Ending = Configs.forbiddenToEnd(Configs[C].Scenario);
    if (Ending == FalseLabel)
      return std::nullopt;
    New.FailsAtEnd = false;
    if (Ending != TrueLabel)
      New.Complete |= markBit(llvm::find(Endings, Ending) - Endings.begin());
  }
  Consequents.push_back(Antecedent);
  Id Number = Ids.insert(Consequents);
  if (Number == Infos.size())
    Infos.push_back(std::move(New));
  return Number;
}

std::optional<Situations::Id> Situations::start() {
  std::optional<Configurations::Id> Antecedent = Configs.start(0);
  if (!Antecedent)
    return std::nullopt;
  SmallVector<Configurations::Id> Consequents;
  for (unsigned S = 1; S != Configs.numScenarios(); ++S)
    if (std::optional<Configurations::Id> C = Configs.start(S))
      Consequents.push_back(*C);
  return intern(*Antecedent, Consequents);
}

Expected<ArrayRef<Edge>> Situations::steps(Id From, Budget &Limits) {
  Info &Own = Infos[From];
  if (Own.Steps)
    return *Own.Steps;
  Expected<ArrayRef<Edge>> Choices =
      Configs.steps(Own.Antecedent, Own.Antecedent, Limits);
  if (!Choices)
    return Choices.takeError();

  // Only the antecedent's choices branch. A consequent's go into the set.
  SmallVector<Edge> Edges;
  for (Edge Choice : *Choices) {
    SmallVector<Label> Labels;
    SmallVector<Configurations::Id> Targets, Reached;
    for (Configurations::Id C : Own.Consequents) {
      Expected<ArrayRef<Edge>> Steps = Configs.steps(C, Choice.To, Limits);
      if (!Steps)
        return Steps.takeError();
      for (Edge E : *Steps) {
        Labels.push_back(D.conjoin(E.On, Choice.On));
        Targets.push_back(E.To);
      }
    }
    auto AddEdge = [&](Label On, ArrayRef<uint32_t> Positions) {
      On = D.conjoin(On, Choice.On);
      if (On == FalseLabel)
        return;
      Reached.clear();
      for (uint32_t Position : Positions)
        Reached.push_back(Targets[Position]);
      if (std::optional<Id> To = intern(Choice.To, Reached))
        Edges.push_back({On, *To});
    };
    if (Error E = Classes.forEach(Labels, AddEdge))
      return E;
    if (Error E = Limits.check(Infos.size(), "the set of partial matches"))
      return E;
  }
  mergeParallel(D, Edges);
  return Own.Steps.emplace(Edges.begin(), Edges.end());
}

bool Situations::isHarder(Id Hard, Id Easy) const {
  const Info &H = Infos[Hard], &E = Infos[Easy];
  return Configs.dominates(H.Antecedent, E.Antecedent) &&
         llvm::all_of(H.Consequents, [&](Configurations::Id Own) {
           return llvm::any_of(E.Consequents, [&](Configurations::Id Other) {
             return Configs.dominates(Other, Own);
           });
         });
}

void Situations::keepHardest(SmallVectorImpl<Id> &Set) const {
  keepMaximal(Set, [&](Id A, Id B) { return isHarder(A, B); });
}
