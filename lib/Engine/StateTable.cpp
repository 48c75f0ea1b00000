//===- StateTable.cpp - The set of packed states that were seen -----------===//

#include "StateTable.h"
#include "fvs/Support/Error.h"
#include "fvs/Support/HugePages.h"
#include <sys/mman.h>

using namespace fvs;

/// Gives back the whole huge pages of a stretch that is no longer needed.
static void release(char *Start, size_t Bytes) {
  size_t Skip = -reinterpret_cast<uintptr_t>(Start) % HugePage;
  if (Bytes >= Skip + HugePage)
    madvise(Start + Skip, (Bytes - Skip) / HugePage * HugePage, MADV_DONTNEED);
}

/// Homes ascend with the hash, so that growing writes in order.
static size_t home(uint64_t Hash, size_t Capacity) {
  return (__uint128_t(Hash << StateTable::ShardBits) * Capacity) >> 64;
}

namespace {
/// A bucket has its states, filled from the first, and then their ids.
template <typename Width, size_t N> struct Shape {
  static constexpr size_t Slots = N;
  Width Words;
  /// The words in a bucket.
  size_t Size;

  /// One more than the position of \p S, or 0.
  size_t find(const Word *Bucket, const Word *S) const {
    size_t Found = 0;
#pragma GCC unroll 8
    for (size_t Slot = 0; Slot != Slots; ++Slot) {
      Word Differences = 0;
      for (size_t I = 0; I != Words; ++I)
        Differences |= Bucket[Slot * Words + I] ^ S[I];
      Found += (Slot + 1) * !Differences;
    }
    return Found;
  }
  size_t count(const Word *Bucket) const {
    size_t Used = 0;
#pragma GCC unroll 8
    for (size_t Slot = 0; Slot != Slots; ++Slot)
      Used += Bucket[Slot * Words] & 1;
    return Used;
  }
  void put(Word *Bucket, size_t Slot, const Word *S) const {
    for (size_t I = 0; I != Words; ++I)
      Bucket[Slot * Words + I] = S[I];
  }
  uint32_t *ids(Word *Bucket) const {
    return reinterpret_cast<uint32_t *>(Bucket + Slots * Words);
  }
};
} // namespace

template <typename Callable> void StateTable::withShape(Callable Body) const {
  // Narrow states fill one cache line.
  using One = std::integral_constant<size_t, 1>;
  using Two = std::integral_constant<size_t, 2>;
  if (Words == 1 && HasIds)
    Body(Shape<One, 5>{{}, 8});
  else if (Words == 1)
    Body(Shape<One, 8>{{}, 8});
  else if (Words == 2 && HasIds)
    Body(Shape<Two, 3>{{}, 8});
  else if (Words == 2)
    Body(Shape<Two, 4>{{}, 8});
  else
    Body(Shape<size_t, 2>{Words, 2 * Words + HasIds});
}

Error StateTable::reserve(const Counts &More,
                          function_ref<Error(size_t)> Afford, ForEach Each) {
  // Most of what comes is usually there already, so it only has to fit.
  size_t Needed = 0, Size = 0;
  for (auto [Has, Coming] : llvm::zip_equal(Sizes, More))
    Needed = std::max({Needed, Has + Has / 5, (Has + Coming) * 17 / 16});
  withShape([&](auto Bucket) {
    Needed = Needed / Bucket.Slots + 1;
    Size = Bucket.Size;
  });
  if (Needed <= Capacity)
    return Error::success();

  size_t OldCapacity = Capacity, RowBytes = NumShards * Size * sizeof(Word);
  bool IsSmall = Capacity * RowBytes < 2 * HugePage;
  size_t Wanted = std::max(Needed, IsSmall ? Capacity * 3 : Capacity * 8 / 5);
  if (Error E = Afford((Wanted - Capacity) * RowBytes))
    return E;
  using Mapping = llvm::sys::Memory;
  std::error_code Failed;
  llvm::sys::OwningMemoryBlock Old(Mapping::allocateMappedMemory(
      Wanted * RowBytes, nullptr, Mapping::MF_READ | Mapping::MF_WRITE,
      Failed));
  if (Failed)
    return limitError("the search ran out of memory");
  std::swap(Old, Memory);
  Capacity = Wanted;
  adviseHugePages(Memory.base(), Wanted * RowBytes);

  Each(OldCapacity ? NumShards : 0, [&](size_t Index) {
    Word *From = static_cast<Word *>(Old.base()) + Index * OldCapacity * Size;
    Word *To = static_cast<Word *>(Memory.base()) + Index * Wanted * Size;
    std::vector<uint16_t> Used(Wanted);
    withShape([&](auto Bucket) {
      for (Word *B = From; B != From + OldCapacity * Size; B += Size)
        for (size_t Slot = 0, End = Bucket.count(B); Slot != End; ++Slot) {
          const Word *S = B + Slot * Bucket.Words;
          size_t I = home(hash(S, Bucket.Words), Wanted);
          while (Used[I] == Bucket.Slots)
            I = I + 1 == Wanted ? 0 : I + 1;
          if (HasIds)
            Bucket.ids(To + I * Size)[Used[I]] = Bucket.ids(B)[Slot];
          Bucket.put(To + I * Size, Used[I]++, S);
        }
    });
    release(reinterpret_cast<char *>(From), OldCapacity * Size * sizeof(Word));
  });
  return Error::success();
}

void StateTable::insert(unsigned Shard, ArrayRef<Word> States, Added &New,
                        uint32_t FirstNew, uint32_t *Ids) {
  size_t Before = New.States.size();
  withShape([&](auto Bucket) {
    constexpr size_t Ahead = 32;
    const auto Width = Bucket.Words;
    const Word *const Input = States.data();
    const size_t Count = States.size() / Width, Buckets = Capacity;
    Word *const Begin =
        static_cast<Word *>(Memory.base()) + Shard * Buckets * Bucket.Size;
    Word *const Last = Begin + (Buckets - 1) * Bucket.Size;
    std::array<Word *, Ahead> Homes;
    auto Prefetch = [&](size_t I) {
      Word *Home =
          Begin + home(hash(Input + I * Width, Width), Buckets) * Bucket.Size;
      __builtin_prefetch(Home);
      if (Width > 2)
        __builtin_prefetch(Home + Bucket.Size - 1);
      Homes[I % Ahead] = Home;
    };
    for (size_t I = 0; I != std::min(Ahead, Count); ++I)
      Prefetch(I);
    for (size_t I = 0; I != Count; ++I) {
      Word *B = Homes[I % Ahead];
      if (I + Ahead < Count)
        Prefetch(I + Ahead);
      const Word *S = Input + I * Width;
      size_t Found = 0;
      while (LLVM_UNLIKELY(!(Found = Bucket.find(B, S)))) {
        size_t Used = Bucket.count(B);
        if (LLVM_UNLIKELY(Used == Bucket.Slots)) {
          B = B == Last ? Begin : B + Bucket.Size;
          continue;
        }
        Bucket.put(B, Used, S);
        for (size_t J = 0; J != Width; ++J)
          New.States.push_back(S[J]);
        if (Ids) {
          Bucket.ids(B)[Used] = FirstNew + New.Ids.size();
          New.Ids.push_back(Bucket.ids(B) + Used);
        }
        Found = Used + 1;
        break;
      }
      if (Ids)
        Ids[I] = Bucket.ids(B)[Found - 1];
    }
  });
  Sizes[Shard] += (New.States.size() - Before) / Words;
}

void StateTable::renumber(const Added &New, uint32_t First) {
  for (uint32_t *Id : New.Ids)
    *Id = First++;
}
