//===- History.cpp - Judging a trace again, from its steps ----------------===//

#include "History.h"
#include "fvs/Analysis/Emptiness.h"
#include "fvs/Engine/Sampling.h"

using namespace fvs;

/// Leaving rules out can free a ghost, and the product then grows.
static constexpr uint64_t MaxSubgroupStates = 100'000;

uint32_t StepTable::insertAny(const Step &S) {
  SmallVector<uint32_t, 16> Key = {S.Ev ? S.Ev->Index + 1 : 0};
  auto Add = [&](ArrayRef<Value> Values) {
    for (uint64_t V : Values)
      Key.append({uint32_t(V), uint32_t(V >> 32)});
  };
  Add(S.Args);
  for (const SignalValue &Given : S.Signals) {
    Add({reinterpret_cast<intptr_t>(Given.Sig), Given.Val});
    Add(Given.Args);
  }
  uint32_t Id = Keys.insert(Key);
  if (Id == Steps.size())
    Steps.push_back(S);
  return Id;
}

Expected<bool> Replayer::acceptsLasso(const Graph &G, const History &Lasso) {
  std::vector<DimId> Dims = M.Labels.support(G.labels());
  llvm::DenseMap<uint32_t, Label> Known;
  auto Spell = [&](ArrayRef<uint32_t> Ids) {
    std::vector<Label> Result;
    for (uint32_t Id : Ids) {
      auto [Entry, IsNew] = Known.try_emplace(Id);
      if (IsNew)
        Entry->second = letterOf(M, Steps[Id], Dims);
      Result.push_back(Entry->second);
    }
    return Result;
  };
  return accepts(M.Labels, G, Spell(Lasso.Prefix), Spell(Lasso.Cycle), Limits);
}

uint32_t Replayer::follow(Subgroup &Rules, uint32_t Subset, uint32_t StepId) {
  auto [Entry, IsNew] = Rules.Next.try_emplace({Subset, StepId});
  if (!IsNew)
    return Entry->second;
  SmallVector<StateId> Targets;
  for (StateId S : Rules.Subsets[Subset])
    for (Edge E : Rules.G->edges(S))
      if (holdsAt(M, E.On, Steps[StepId]))
        Targets.push_back(E.To);
  llvm::sort(Targets);
  Targets.erase(llvm::unique(Targets), Targets.end());
  return Entry->second = Rules.Subsets.insert(Targets);
}

/// False, too, if a limit leaves it open.
bool Replayer::fails(ArrayRef<const Unit *> Units, const History &H) {
  auto [Entry, IsNew] = Subgroups.try_emplace(Units.vec());
  Subgroup &Rules = Entry->second;
  if (IsNew) {
    Budget Small = Limits;
    Small.MaxStates = std::min(Small.MaxStates, MaxSubgroupStates);
    Rules.G = llvm::expectedToOptional(lowerGroup(M, Units, Small));
  }
  if (!Rules.G)
    return false;
  if (!H.Cycle.empty())
    return llvm::expectedToOptional(acceptsLasso(*Rules.G, H)) == false;
  uint32_t Subset = Rules.Subsets.insert(Rules.G->Starts);
  for (uint32_t StepId : H.Prefix)
    Subset = follow(Rules, Subset, StepId);
  return llvm::none_of(Rules.Subsets[Subset], [&](StateId S) {
    return H.IsOpen || Rules.G->isFinal(S);
  });
}

SmallVector<const Unit *, 1> Replayer::blame(ArrayRef<const Unit *> Group,
                                             const History &Failed) {
  SmallVector<const Unit *, 1> Blamed(Group);
  // Few rules are to blame as a rule, so try leaving many out at a time.
  for (size_t Size = Blamed.size() / 2; Size; Size /= 2)
    for (size_t End = Blamed.size(); End;) {
      size_t Begin = End - std::min(End, Size);
      SmallVector<const Unit *, 1> Others = Blamed;
      Others.erase(Others.begin() + Begin, Others.begin() + End);
      if (!Others.empty() && fails(Others, Failed))
        Blamed = std::move(Others);
      End = Begin;
    }
  return Blamed;
}
