//===- KeyTable.h - Numbers for the keys of a log -------------------------===//
//
// There may be millions, so a slot has only a hash and a number, and a short
// name is stored once, as its probe. Both then stay in the cache for longer.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_MONITOR_KEYTABLE_H
#define FVS_LIB_MONITOR_KEYTABLE_H

#include "NameTable.h"
#include "llvm/Support/Allocator.h"

namespace fvs {

class KeyTable {
public:
  using Probe = NameTable::Probe;
  static constexpr uint32_t Absent = NameTable::Absent;

  uint32_t size() const { return Names.size(); }
  std::string name(uint32_t Key) const {
    return Names[Key].isLong() ? longName(Key).str() : Names[Key].text();
  }

  /// The number that \p P most likely has, or Absent. It takes no branch.
  [[gnu::always_inline]] uint32_t guess(Probe P) const {
    uint32_t Hash = P.hash() >> 32, Key = Absent;
    const Slot *S = Slots.data() + (Hash >> Shift);
#pragma GCC unroll 4
    for (size_t I = 0; I != Window; ++I)
      Key &= S[I].Key | -uint32_t(S[I].Hash != Hash);
    return Key;
  }
  /// Whether \p Key, which may be any number, is that of \p P. \p Name is
  /// needed only if that is long.
  [[gnu::always_inline]] bool is(uint32_t Key, Probe P, StringRef Name) const {
    if (Key >= Names.size())
      return false;
    const Probe &Own = Names.data()[Key];
    if (P.isLong())
      return Own.isLong() && longName(Key) == Name;
    return ((Own.Low ^ P.Low) | (Own.High ^ P.High)) == 0;
  }
  uint32_t find(Probe P, StringRef Name) const {
    uint32_t Hash = P.hash() >> 32;
    const Slot *S = &Slots[Hash >> Shift];
    while (S->Key != Absent && !(S->Hash == Hash && is(S->Key, P, Name)))
      ++S;
    return S->Key;
  }
  uint32_t find(StringRef Name) const { return find(Probe::of(Name), Name); }

  /// \p Name must be absent.
  uint32_t insert(StringRef Name) {
    if (size_t Homes = size_t(1) << (32 - Shift); 2 * size() >= Homes) {
      --Shift;
      for (Slot S : std::exchange(Slots, std::vector<Slot>(2 * Homes + 64)))
        if (S.Key != Absent)
          put(S);
    }
    Probe P = Probe::of(Name);
    put({uint32_t(P.hash() >> 32), size()});
    if (P.isLong()) {
      P.Low = LongNames.size();
      LongNames.push_back(Name.copy(Text));
    }
    Names.push_back(P);
    return size() - 1;
  }

private:
  static constexpr size_t Window = 4;
  struct Slot {
    uint32_t Hash = 0, Key = Absent;
  };

  StringRef longName(uint32_t Key) const { return LongNames[Names[Key].Low]; }
  void put(Slot S) {
    size_t I = S.Hash >> Shift;
    while (Slots[I].Key != Absent)
      ++I;
    Slots[I] = S;
    // Searches do not wrap around, so the last slot stays free.
    if (I + 1 == Slots.size())
      Slots.emplace_back();
  }

  unsigned Shift = 26;
  std::vector<Slot> Slots = std::vector<Slot>(64 + Window);
  /// By key. A long name has its position in LongNames in place of its hash.
  SmallVector<Probe, 0> Names;
  SmallVector<StringRef, 0> LongNames;
  llvm::BumpPtrAllocator Text;
};

} // namespace fvs

#endif // FVS_LIB_MONITOR_KEYTABLE_H
