//===- Growth.cpp - Which variable makes a search too large ---------------===//

#include "fvs/Engine/Growth.h"
#include <set>

using namespace fvs;

std::string fvs::describeGrowth(const System &Sys, size_t NumStates,
                                function_ref<State(size_t)> StateAt) {
  constexpr size_t Samples = 512;
  ArrayRef<const Variable *> Slots = Sys.slots();
  std::vector<std::set<Value>> Seen(Slots.size());
  for (size_t S = 0; S < NumStates; S += NumStates / Samples + 1)
    for (auto [Values, V] : llvm::zip_equal(Seen, StateAt(S)))
      Values.insert(V);
  // A variable of an endless type with only a few values is not to blame.
  auto Rank = [&](size_t Slot) {
    bool IsEndless = !Sys.module().Ctx.countValues(*Slots[Slot]->Ty);
    return std::pair(IsEndless && Seen[Slot].size() > 3, Seen[Slot].size());
  };
  if (Slots.size() == 1 || !NumStates)
    return "";
  size_t Worst = 1;
  for (size_t Slot = 2; Slot != Slots.size(); ++Slot)
    Worst = Rank(Slot) > Rank(Worst) ? Slot : Worst;
  return ("; '" + Slots[Worst]->Name + "' " +
          (Rank(Worst).first ? "keeps growing" : "takes the most values"))
      .str();
}
