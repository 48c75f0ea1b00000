//===- NameTable.h - Numbers for the names in a log -----------------------===//
//
// Every row looks up its event, so a name of up to 15 bytes lies in
// its slot, and is compared as two words. StringMap would follow a pointer.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_MONITOR_NAMETABLE_H
#define FVS_LIB_MONITOR_NAMETABLE_H

#include "fvs/Support/LLVM.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/xxhash.h"
#include <array>
#include <vector>

namespace fvs {

class NameTable {
public:
  static constexpr uint32_t Absent = UINT32_MAX;

  /// A name as a slot has it: its bytes and its length, or a hash of them.
  struct Probe {
    uint64_t Low, High;

    /// Sixteen bytes at the start of \p Name must be readable.
    [[gnu::always_inline]] static Probe ofPadded(StringRef Name) {
      if (Name.size() > MaxShort)
        return {llvm::xxh3_64bits(Name), Long};
      using llvm::support::endian::read64le;
      const auto &Mask = Masks[Name.size()];
      return {read64le(Name.data()) & Mask[0],
              (read64le(Name.data() + 8) & Mask[1]) | Mask[2]};
    }
    static Probe of(StringRef Name) {
      using namespace llvm::support::endian;
      size_t Size = Name.size();
      if (Size > MaxShort)
        return ofPadded(Name);
      Probe P = {0, Masks[Size][2]};
      if (Size >= 8) {
        P.Low = read64le(Name.data());
        P.High |= read64le(Name.end() - 8) >> 8 >> 8 * (MaxShort - Size);
      } else if (Size >= 4) {
        P.Low = read32le(Name.data()) | uint64_t(read32le(Name.end() - 4))
                                            << 8 * (Size - 4);
      } else {
        for (size_t I = 0; I != Size; ++I)
          P.Low |= uint64_t(uint8_t(Name[I])) << 8 * I;
      }
      return P;
    }

    bool isLong() const { return High == Long; }
    /// Its high bits are the best.
    uint64_t hash() const {
      uint64_t Hash = Low * 0x9E3779B97F4A7C15ULL + High;
      return (Hash ^ Hash >> 32) * 0xBF58476D1CE4E5B9ULL;
    }
    /// The name, unless it is long.
    std::string text() const {
      char Bytes[MaxShort + 1];
      llvm::support::endian::write64le(Bytes, Low);
      llvm::support::endian::write64le(Bytes + 8, High);
      return {Bytes, size_t(High >> 56) - 1};
    }
  };

  /// At most one slot in \p Spread is used.
  explicit NameTable(unsigned Spread) : Spread(Spread), Slots(65), Shift(58) {}

  [[gnu::always_inline]] uint32_t find(Probe P, StringRef Name) const {
    auto Differs = [P](const Slot *S) {
      return ((S->Key.Low ^ P.Low) | (S->Key.High ^ P.High)) != 0;
    };
    // Nearly all names are in one of two slots, and choosing needs no branch.
    const Slot *S = &Slots[home(P)];
    if (const Slot *Likely = S + Differs(S); !Differs(Likely) && P.High != Long)
      return Likely->Number;
    for (; S->Number != Absent; ++S)
      if (!Differs(S) && (P.High != Long || LongNames[S->Name] == Name))
        break;
    return S->Number;
  }
  uint32_t find(StringRef Name) const { return find(Probe::of(Name), Name); }

  /// \p Name must be absent, and must outlive the table.
  void insert(StringRef Name, uint32_t Number) {
    if (++Size * Spread > size_t(1) << (64 - Shift)) {
      --Shift;
      size_t Homes = size_t(1) << (64 - Shift);
      for (const Slot &S : std::exchange(Slots, Table(Homes + 64)))
        if (S.Number != Absent)
          put(S);
    }
    put({Probe::of(Name), Number, uint32_t(LongNames.size())});
    if (Name.size() > MaxShort)
      LongNames.push_back(Name);
  }

private:
  static constexpr size_t MaxShort = 15;
  static constexpr uint64_t Long = UINT64_MAX;
  /// By length: the bytes to keep in each word, and the length plus one in the
  /// last byte, so that no probe is like a free slot.
  static constexpr auto Masks = [] {
    std::array<std::array<uint64_t, 4>, MaxShort + 1> Result = {};
    for (uint64_t Size = 0; Size <= MaxShort; ++Size) {
      for (uint64_t I = 0; I != Size; ++I)
        Result[Size][I / 8] |= uint64_t(0xFF) << I % 8 * 8;
      Result[Size][2] = (Size + 1) << 56;
    }
    return Result;
  }();

  struct Slot {
    Probe Key = {};
    uint32_t Number = Absent, Name = 0;
  };
  using Table = std::vector<Slot>;

  size_t home(Probe P) const { return P.hash() >> Shift; }
  void put(const Slot &S) {
    size_t I = home(S.Key);
    while (Slots[I].Number != Absent)
      ++I;
    Slots[I] = S;
    // Searches do not wrap around, so the last slot stays free.
    if (I + 1 == Slots.size())
      Slots.emplace_back();
  }

  unsigned Spread;
  size_t Size = 0;
  Table Slots;
  unsigned Shift;
  std::vector<StringRef> LongNames;
};

} // namespace fvs

#endif // FVS_LIB_MONITOR_NAMETABLE_H
