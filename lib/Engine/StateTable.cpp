//===- StateTable.cpp - The set of packed states that were seen -----------===//

#include "StateTable.h"
#include "fvs/Support/Error.h"
#include <sys/mman.h>
#include <unistd.h>

using namespace fvs;

static constexpr size_t HugePage = 2 << 20;

void fvs::adviseHugePages(void *Start, size_t Bytes) {
#ifdef MADV_HUGEPAGE
  size_t Before = reinterpret_cast<uintptr_t>(Start) % getpagesize();
  if (Bytes >= HugePage)
    madvise(static_cast<char *>(Start) - Before, Bytes + Before, MADV_HUGEPAGE);
#endif
}

/// Gives back the whole huge pages of a stretch that is no longer needed.
static void release(char *Start, size_t Bytes) {
  size_t Skip = -reinterpret_cast<uintptr_t>(Start) % HugePage;
  if (Bytes >= Skip + HugePage)
    madvise(Start + Skip, (Bytes - Skip) / HugePage * HugePage, MADV_DONTNEED);
}

static Word load(const char *Slot, size_t Index = 0) {
  Word W;
  std::memcpy(&W, Slot + Index * sizeof(Word), sizeof(Word));
  return W;
}

/// Homes ascend with the hash, so that growing writes in order.
static size_t home(uint64_t Hash, size_t Capacity) {
  return (__uint128_t(Hash << StateTable::ShardBits) * Capacity) >> 64;
}

Error StateTable::reserve(const Counts &More,
                          function_ref<Error(size_t)> Afford, ForEach Each) {
  // Most of what comes is usually there already, so it only has to fit.
  size_t Needed = 0;
  for (auto [Size, Coming] : llvm::zip_equal(Sizes, More))
    Needed = std::max({Needed, Size + Size / 3, (Size + Coming) * 9 / 8 + 1});
  if (Needed <= Capacity)
    return Error::success();

  size_t OldCapacity = Capacity;
  bool IsSmall = NumShards * Capacity * SlotBytes < 8 * HugePage;
  size_t Wanted = std::max(Needed, IsSmall ? Capacity * 3 : Capacity * 8 / 5);
  if (Error E = Afford(NumShards * (Wanted - Capacity) * SlotBytes))
    return E;
  using llvm::sys::Memory;
  std::error_code Failed;
  llvm::sys::OwningMemoryBlock Old(
      Memory::allocateMappedMemory(NumShards * Wanted * SlotBytes, nullptr,
                                   Memory::MF_READ | Memory::MF_WRITE, Failed));
  if (Failed)
    return limitError("the search ran out of memory");
  std::swap(Old, this->Memory);
  Capacity = Wanted;
  adviseHugePages(shard(0), NumShards * Capacity * SlotBytes);

  Each(OldCapacity ? NumShards : 0, [&](size_t Index) {
    size_t OldBytes = OldCapacity * SlotBytes, Bytes = SlotBytes;
    char *From = static_cast<char *>(Old.base()) + Index * OldBytes;
    char *To = shard(Index);
    withWidth(Words, [&](auto Width) {
      SmallVector<Word, 4> S(Width);
      size_t Slots = Capacity, StateBytes = Width * sizeof(Word);
      for (char *Slot = From; Slot != From + OldBytes; Slot += Bytes) {
        if (!load(Slot))
          continue;
        std::memcpy(S.data(), Slot, StateBytes);
        size_t I = home(hash(S.data(), Width), Slots);
        while (load(To + I * Bytes))
          I = I + 1 == Slots ? 0 : I + 1;
        std::memcpy(To + I * Bytes, Slot, StateBytes);
        if (Bytes != StateBytes)
          std::memcpy(To + I * Bytes + StateBytes, Slot + StateBytes, 4);
      }
    });
    release(From, OldBytes);
  });
  return Error::success();
}

void StateTable::insert(unsigned Shard, ArrayRef<Word> States, Added &New,
                        uint32_t FirstNew, uint32_t *Ids) {
  size_t Before = New.States.size();
  withWidth(Words, [&](auto Width) {
    constexpr size_t Ahead = 32;
    const size_t Count = States.size() / Width, Bytes = SlotBytes;
    const size_t StateBytes = Width * sizeof(Word), Slots = Capacity;
    char *const Begin = shard(Shard), *const End = Begin + Slots * Bytes;
    std::array<char *, Ahead> Homes;
    auto Prefetch = [&](size_t I) {
      char *Home =
          Begin + home(hash(States.data() + I * Width, Width), Slots) * Bytes;
      __builtin_prefetch(Home);
      __builtin_prefetch(Home + 3 * Bytes);
      Homes[I % Ahead] = Home;
    };
    for (size_t I = 0; I != std::min(Ahead, Count); ++I)
      Prefetch(I);
    for (size_t I = 0; I != Count; ++I) {
      char *Slot = Homes[I % Ahead];
      if (I + Ahead < Count)
        Prefetch(I + Ahead);
      const Word *S = States.data() + I * Width;
      for (;; Slot = Slot + Bytes == End ? Begin : Slot + Bytes) {
        Word Differences = 0;
        for (size_t J = 0; J != Width; ++J)
          Differences |= load(Slot, J) ^ S[J];
        if (!Differences)
          break;
        if (load(Slot))
          continue;
        std::memcpy(Slot, S, StateBytes);
        for (size_t J = 0; J != Width; ++J)
          New.States.push_back(S[J]);
        if (Ids) {
          uint32_t Id = FirstNew + New.Slots.size();
          std::memcpy(Slot + StateBytes, &Id, 4);
          New.Slots.push_back(Slot);
        }
        break;
      }
      if (Ids)
        std::memcpy(Ids + I, Slot + StateBytes, 4);
    }
  });
  Sizes[Shard] += (New.States.size() - Before) / Words;
}

void StateTable::renumber(const Added &New, uint32_t First) {
  for (char *Slot : New.Slots) {
    std::memcpy(Slot + Words * sizeof(Word), &First, 4);
    ++First;
  }
}
