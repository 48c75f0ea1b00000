//===- Effects.h - What a system does to packed states --------------------===//
//
// The jobs of a search are a system's actions, the parts of its invariants, its
// signals and its test for a final state. A result stands for the masks
// that make a successor, or for a remark on the state.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_ENGINE_EFFECTS_H
#define FVS_LIB_ENGINE_EFFECTS_H

#include "Memo.h"
#include "fvs/Engine/StateSpace.h"
#include "fvs/Support/InternTable.h"

namespace fvs {

class Effects {
public:
  /// New moves are added to \p Moves.
  Effects(System &Sys, const System::Pieces &Pieces, Layout &L,
          std::deque<Move> &Moves);

  static constexpr uint32_t RemarkBit = 1U << 31, IsFinal = RemarkBit;
  struct Remark {
    StateSpace::Note Says;
    /// Of the invariants' parts.
    unsigned Part = 0;
    /// Whether it keeps the state from being a deadlock.
    bool Excuses = false;
  };
  const Remark &remark(uint32_t Result) const {
    return Remarks[Result & ~RemarkBit];
  }

  /// For each result, a mask for each word.
  const Mask *masks() const { return Masks.data(); }
  MoveId move(uint32_t Result) const { return MoveOf[Result]; }
  MoveId intern(const Move &Made);

  /// Invalidates the results that Known did not remember.
  void forgetPassing();

  std::optional<Memo> Known;

private:
  void run(unsigned Job, Layout::View &S, SmallVectorImpl<uint32_t> &Results);
  uint32_t addStep(const Move &Made, ArrayRef<Write> Writes, Layout::View &S);
  uint32_t addRemark(Remark R);
  Remark fault(const Move &Made, bool Excuses);

  System &Sys;
  const System::Pieces &Pieces;
  Layout &L;
  std::deque<Move> &Moves;
  std::vector<SignalValue> Signals;

  InternTable MoveKeys, StepKeys, RemarkKeys;
  llvm::StringMap<uint32_t> Messages;
  SmallVector<Mask, 0> Masks;
  SmallVector<MoveId, 0> MoveOf;
  std::vector<Remark> Remarks;
};

} // namespace fvs

#endif // FVS_LIB_ENGINE_EFFECTS_H
