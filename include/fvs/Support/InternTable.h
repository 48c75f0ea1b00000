//===- InternTable.h - Numbers for packed keys ----------------------------===//
//
// Gives each distinct key, a sequence of 32-bit words, the next free number.
// Products, subsets and tableaux all name their states this way, and the
// numbers double as a breadth-first work list. The table is open-addressed,
// and keys lie back to back in one arena, with no header if their width is
// fixed. An insertion takes expected time linear in the key's length.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_SUPPORT_INTERNTABLE_H
#define FVS_SUPPORT_INTERNTABLE_H

#include "fvs/Support/LLVM.h"
#include <vector>

namespace fvs {

class InternTable {
public:
  using Key = ArrayRef<uint32_t>;

  /// \p Width is the number of words in every key, or 0 if that varies.
  explicit InternTable(unsigned Width = 0) : Width(Width), Slots(16) {}

  uint32_t size() const { return Size; }

  /// Forgets every key, in time linear in \p Room, the number of keys that then
  /// fit without growing.
  void clear(size_t Room = 0);

  /// The key numbered \p Id. The next insertion invalidates it.
  Key operator[](uint32_t Id) const {
    const auto *First = reinterpret_cast<const uint32_t *>(Words.data());
    if (Width)
      return {First + size_t(Id) * Width, Width};
    size_t Begin = Id ? Ends[Id - 1] : 0;
    return {First + Begin, Ends[Id] - Begin};
  }

  /// The number of \p K, which is the old size() if K is new. K must not point
  /// into this table.
  uint32_t insert(Key K) { return insert(K, hash(K)); }

  uint32_t insert(Key K, uint32_t Hash) {
    assert((!Width || K.size() == Width) && "key of the wrong width");
    size_t Mask = Slots.size() - 1;
    for (size_t I = Hash & Mask;; I = (I + 1) & Mask) {
      Slot &S = Slots[I];
      if (!S.IdPlusOne)
        return add(S, K, Hash);
      if (S.Hash == Hash && equal((*this)[S.IdPlusOne - 1], K))
        return S.IdPlusOne - 1;
    }
  }

  /// Hashing a batch of keys and prefetching each, before inserting any, lets
  /// their cache misses overlap.
  void prefetch(uint32_t Hash) const {
    __builtin_prefetch(&Slots[Hash & (Slots.size() - 1)]);
  }

  /// Appends the numbers of \p Keys, which lie back to back and end at
  /// \p KeyEnds, or else have the table's width. On a table that has outgrown
  /// the cache this is several times faster than one insertion after another.
  void insertAll(ArrayRef<uint32_t> Keys, ArrayRef<uint32_t> KeyEnds,
                 SmallVectorImpl<uint32_t> &Ids);

  static uint32_t hash(Key K) {
    uint64_t Hash = K.size();
    for (uint32_t Word : K) {
      Hash = (Hash + Word) * 0x9E3779B97F4A7C15ULL;
      Hash ^= Hash >> 29;
    }
    return (Hash * 0xBF58476D1CE4E5B9ULL) >> 32;
  }

private:
  struct Slot {
    uint32_t Hash = 0, IdPlusOne = 0;
  };

  /// Keys are too short for a call to memcmp to pay.
  static bool equal(Key A, Key B) {
    if (A.size() != B.size())
      return false;
    for (size_t I = 0; I != A.size(); ++I)
      if (A[I] != B[I])
        return false;
    return true;
  }

  void grow();
  uint32_t add(Slot &Free, Key K, uint32_t Hash);

  unsigned Width;
  uint32_t Size = 0;
  std::vector<Slot> Slots;
  /// These grow by realloc, without a second copy. Words is a byte vector,
  /// whose size has 64 bits.
  SmallVector<char, 0> Words;
  SmallVector<size_t, 0> Ends;
};

} // namespace fvs

#endif // FVS_SUPPORT_INTERNTABLE_H
