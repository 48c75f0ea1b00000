//===- Layout.h - States packed into words --------------------------------===//
//
// Records and maps are split into fields of bits, so that reading `phase[i]`
// touches one field. A narrow interval is stored as it is. Any other value is
// stored as its number in a dictionary, whose field starts narrow; when a
// dictionary outgrows it, the search widens the layout and starts again.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_ENGINE_LAYOUT_H
#define FVS_ENGINE_LAYOUT_H

#include "fvs/Engine/System.h"
#include <deque>

namespace fvs {

using Word = uint64_t;

/// Where a field lies in a packed state.
struct Bits {
  uint16_t WordIndex;
  uint8_t Shift, Width;

  uint32_t of(const Word *Packed) const {
    return (Packed[WordIndex] >> Shift) & ((Word(1) << Width) - 1);
  }
  auto operator<=>(const Bits &) const = default;
};

class Layout {
public:
  explicit Layout(const System &Sys);

  /// The first word of a packed state is odd.
  unsigned numWords() const { return NumWords; }

  void pack(const State &S, Word *Packed);
  State unpack(const Word *Packed) const;

  /// Reads a packed state, and records what it has read.
  class View final : public StateView {
  public:
    View(const Layout &L, const Word *Packed) : L(L), Packed(Packed) {}
    Value read(unsigned Slot, ArrayRef<Value> Path) override;

    /// Each once, in the order of their first reading.
    SmallVector<Bits, 16> Fields;

  private:
    friend class Layout;
    Value readPlace(unsigned Index);

    const Layout &L;
    const Word *Packed;
    llvm::SmallDenseMap<unsigned, bool, 32> Seen;
  };

  /// Turns \p Writes into masks: the next state is (From & Keep) | Set.
  void makeMasks(ArrayRef<Write> Writes, View &From, Word *Keep, Word *Set);

  /// Whether a value did not fit. Whatever was packed is then worthless.
  bool hasOverflowed() const { return Overflowed; }
  void widen();

private:
  struct Dictionary {
    std::vector<Value> Values;
    /// A pair, because DenseMap reserves two values of a plain integer.
    llvm::DenseMap<std::pair<Value, char>, uint32_t> Codes;
    unsigned Width = 0;
  };
  /// A record or map with parts, or else a field.
  struct Place {
    const Type *Ty = nullptr;
    unsigned FirstPart = 0, NumParts = 0;
    Dictionary *Names = nullptr;
    unsigned WordIndex = 0, Shift = 0, Width = 0;

    Word mask() const { return ((Word(1) << Width) - 1) << Shift; }
  };

  void split(unsigned Index, uint64_t Room,
             llvm::DenseMap<const Type *, Dictionary *> &Shared);
  void assignBits();
  /// The deepest place on \p Path, which keeps what is left of it.
  unsigned find(unsigned Slot, ArrayRef<Value> &Path) const;
  Value decode(const Place &P, const Word *Packed) const;
  void store(const Place &P, Value V, Word *Keep, Word *Set);

  Context &Ctx;
  unsigned NumSlots, NumWords = 1;
  /// The slots come first.
  std::vector<Place> Places;
  std::deque<Dictionary> Dictionaries;
  bool Overflowed = false;
};

} // namespace fvs

#endif // FVS_ENGINE_LAYOUT_H
