//===- StateTable.h - The set of packed states that were seen -------------===//
//
// Open addressing by buckets, with the states in the buckets themselves, so
// that a look-up is one cache miss that can be prefetched, and one branch. The
// hash picks one of a fixed number of shards, which threads may fill at once.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_ENGINE_STATETABLE_H
#define FVS_LIB_ENGINE_STATETABLE_H

#include "fvs/Engine/Layout.h"
#include "llvm/Support/Memory.h"
#include <array>

namespace fvs {

/// Calls \p Body with the number of words in a state, as a constant if small.
template <typename Callable> void withWidth(unsigned Words, Callable Body) {
  if (Words == 1)
    Body(std::integral_constant<size_t, 1>());
  else if (Words == 2)
    Body(std::integral_constant<size_t, 2>());
  else
    Body(size_t(Words));
}

class StateTable {
public:
  static constexpr unsigned ShardBits = 5, NumShards = 1 << ShardBits;
  using Counts = std::array<size_t, NumShards>;
  using ForEach = function_ref<void(size_t, function_ref<void(size_t)>)>;

  /// With \p HasIds, each state has a number beside it.
  StateTable(unsigned Words, bool HasIds) : Words(Words), HasIds(HasIds) {}

  template <typename Width> static uint64_t hash(const Word *S, Width Words) {
    uint64_t Hash = 0;
    for (size_t I = 0; I != Words; ++I) {
      __uint128_t Product = __uint128_t(Hash ^ S[I]) * 0x9E3779B97F4A7C15ULL;
      Hash = uint64_t(Product) ^ uint64_t(Product >> 64);
    }
    return Hash * 0xBF58476D1CE4E5B9ULL;
  }
  static unsigned shardOf(uint64_t Hash) { return Hash >> (64 - ShardBits); }

  /// Makes sure that each shard can take so many more states. \p Afford is told
  /// the bytes that this needs.
  Error reserve(const Counts &More, function_ref<Error(size_t)> Afford,
                ForEach Each);

  /// The states that were new to a shard.
  struct alignas(64) Added {
    SmallVector<Word, 0> States;
    SmallVector<uint32_t *, 0> Ids;
  };
  /// Inserts \p States, all of one shard. If there are ids, \p Ids gets them; a
  /// new state's is \p FirstNew plus its position in \p New.
  void insert(unsigned Shard, ArrayRef<Word> States, Added &New,
              uint32_t FirstNew, uint32_t *Ids);
  /// Gives the new states their final ids, from \p First on.
  static void renumber(const Added &New, uint32_t First);

private:
  /// Calls \p Body with a description of a bucket.
  template <typename Callable> void withShape(Callable Body) const;

  unsigned Words;
  bool HasIds;
  /// The buckets in each shard.
  size_t Capacity = 0;
  Counts Sizes = {};
  llvm::sys::OwningMemoryBlock Memory;
};

} // namespace fvs

#endif // FVS_LIB_ENGINE_STATETABLE_H
