//===- Layout.h - States packed into words --------------------------------===//
//
// Records, maps and short lists are split into fields of bits, so that reading
// `phase[i]` or `len(q)` touches one field. A narrow interval is stored as it
// is. Any other value is stored as its number in a dictionary, whose field
// starts narrow; when a dictionary outgrows it, the search widens the layout
// and starts again.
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

/// Makes one word of a successor from that of the state.
struct Mask {
  Word Keep, Set;
  /// The bits that go down by Shift, when a list loses its first element.
  Word Moved, Shift;

  Word apply(Word From) const {
    return (From & Keep) | Set | (From & Moved) >> Shift;
  }
};

class Layout {
public:
  /// Bits name one of 2^16 words, and a word has at least one field.
  static constexpr uint64_t MaxFields = 1 << 15;

  /// \p Sys has at most MaxFields slots.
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
    std::optional<Value> length(unsigned Slot, ArrayRef<Value> Path) override;

    /// Each once, in the order of their first reading.
    SmallVector<Bits, 16> Fields;

  private:
    friend class Layout;
    void record(unsigned Index);
    Value readPlace(unsigned Index, bool Records = true);

    const Layout &L;
    const Word *Packed;
    llvm::SmallDenseMap<unsigned, bool, 32> Seen;
  };

  /// Turns \p Writes into a mask for each word.
  void makeMasks(ArrayRef<Write> Writes, View &From, Mask *Masks);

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
  /// A record or map with parts, or else a field. A list with parts is both:
  /// its field holds its elements, the unused ones as 0, and last its length.
  struct Place {
    const Type *Ty = nullptr;
    unsigned FirstPart = 0, NumParts = 0;
    Dictionary *Names = nullptr;
    bool IsInList = false;
    unsigned WordIndex = 0, Shift = 0, Width = 0;

    bool isList() const { return NumParts && Ty->K == Type::List; }
    unsigned lastPart() const { return FirstPart + NumParts - 1; }
    Word mask() const { return ((Word(1) << Width) - 1) << Shift; }
  };

  void split(unsigned Index, uint64_t Room,
             llvm::DenseMap<const Type *, Dictionary *> &Shared);
  unsigned plainWidth(const Type &T) const;
  void assignBits();
  void placeInList(unsigned Index, unsigned WordIndex, unsigned &Shift);
  bool edit(const Write &W, View &From, Mask *Masks);
  /// The deepest place on \p Path, which keeps what is left of it.
  unsigned find(unsigned Slot, ArrayRef<Value> &Path) const;
  Value decode(const Place &P, Word Packed) const;
  void store(const Place &P, Value V, Mask *Masks);

  Context &Ctx;
  unsigned NumSlots, NumWords = 1;
  /// The slots come first.
  std::vector<Place> Places;
  std::deque<Dictionary> Dictionaries;
  bool Overflowed = false;
};

} // namespace fvs

#endif // FVS_ENGINE_LAYOUT_H
