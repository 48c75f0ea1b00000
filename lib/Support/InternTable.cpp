//===- InternTable.cpp - Numbers for packed keys --------------------------===//

#include "fvs/Support/InternTable.h"

using namespace fvs;

uint32_t InternTable::add(Slot &Free, Key K, uint32_t Hash) {
  Words.insert(Words.end(), K.begin(), K.end());
  if (!Width)
    Ends.push_back(Words.size());
  Free = {Hash, ++Size};
  if (size_t(Size) * 8 <= Slots.size() * 5)
    return Size - 1;

  std::vector<Slot> Old(Slots.size() * 2);
  Old.swap(Slots);
  size_t Mask = Slots.size() - 1;
  for (Slot S : Old) {
    if (!S.IdPlusOne)
      continue;
    size_t I = S.Hash & Mask;
    while (Slots[I].IdPlusOne)
      I = (I + 1) & Mask;
    Slots[I] = S;
  }
  return Size - 1;
}
