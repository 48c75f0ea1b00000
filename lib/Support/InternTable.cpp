//===- InternTable.cpp - Numbers for packed keys --------------------------===//

#include "fvs/Support/InternTable.h"
#include "fvs/Support/HugePages.h"

using namespace fvs;

void InternTable::clear(size_t Room) {
  Size = 0;
  Words.clear();
  Ends.clear();
  size_t Count = llvm::PowerOf2Ceil(Room * 8 / 5 + 8);
  if (Count > Slots.capacity())
    Slots = onHugePages<Slot>(Count);
  else
    Slots.assign(Count, {});
}

void InternTable::grow() {
  std::vector<Slot> Old =
      std::exchange(Slots, onHugePages<Slot>(Slots.size() * 2));
  size_t Mask = Slots.size() - 1;
  for (Slot S : Old) {
    if (!S.IdPlusOne)
      continue;
    size_t I = S.Hash & Mask;
    while (Slots[I].IdPlusOne)
      I = (I + 1) & Mask;
    Slots[I] = S;
  }
}

uint32_t InternTable::add(Slot &Free, Key K, uint32_t Hash) {
  size_t Used = Words.size();
  Words.resize_for_overwrite(Used + K.size() * sizeof(uint32_t));
  auto *Next = reinterpret_cast<uint32_t *>(Words.data() + Used);
  for (uint32_t Word : K)
    *Next++ = Word;
  if (!Width)
    Ends.push_back(Words.size() / sizeof(uint32_t));
  Free = {Hash, ++Size};
  if (size_t(Size) * 8 > Slots.size() * 5)
    grow();
  return Size - 1;
}

void InternTable::insertAll(ArrayRef<uint32_t> Keys, ArrayRef<uint32_t> KeyEnds,
                            SmallVectorImpl<uint32_t> &Ids) {
  size_t Count = Width ? Keys.size() / Width : KeyEnds.size();
  auto KeyAt = [&](size_t I) -> Key {
    if (Width)
      return {Keys.data() + I * Width, Width};
    return {Keys.data() + (I ? KeyEnds[I - 1] : 0), Keys.data() + KeyEnds[I]};
  };
  Ids.resize_for_overwrite(Ids.size() + Count);
  // Each entry holds the hash of a key until it gets the number.
  uint32_t *Result = Ids.end() - Count;
  for (size_t I = 0; I != Count; ++I)
    prefetch(Result[I] = hash(KeyAt(I)));
  constexpr size_t CachedSlots = 1 << 15;
  for (size_t I = 0; I != Count && Slots.size() > CachedSlots; ++I)
    if (Slot S = Slots[Result[I] & (Slots.size() - 1)]; S.IdPlusOne)
      __builtin_prefetch(
          (*this)[S.Hash == Result[I] ? S.IdPlusOne - 1 : 0].data());
  for (size_t I = 0; I != Count; ++I)
    Result[I] = insert(KeyAt(I), Result[I]);
}
