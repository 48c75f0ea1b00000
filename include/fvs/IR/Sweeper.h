//===- Sweeper.h - Taking back values that are no longer used -------------===//
//
// A monitor makes new names and tuples for as long as its log goes on. A word
// does not say what type it has, so a sweep keeps the name and the tuple of
// that number for every word that it reaches. Values that are kept keep their
// numbers, but their parts move.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_IR_SWEEPER_H
#define FVS_IR_SWEEPER_H

#include "fvs/IR/Context.h"
#include "llvm/ADT/BitVector.h"

namespace fvs {

class Sweeper {
public:
  explicit Sweeper(Context &Ctx)
      : Ctx(Ctx), FirstTuple(Ctx.Tuples.size()), FirstText(Ctx.Texts.size()) {}

  /// Makes a sweeper that owns the values that \p Ctx makes from now on, until
  /// detach() or the next attach().
  static Sweeper &attach(Context &Ctx) {
    return *(Ctx.Sweeps = Ctx.create(Sweeper(Ctx)));
  }
  void detach() {
    if (Ctx.Sweeps == this)
      Ctx.Sweeps = nullptr;
  }
  /// Makes \p Values last as long as \p Ctx.
  static void keep(Context &Ctx, ArrayRef<Value> Values) {
    if (Ctx.Sweeps)
      llvm::append_range(Ctx.Sweeps->Kept, Values);
  }

  /// About how many words its values take.
  size_t size() const { return Size; }
  /// Takes back every value that is no part of \p Roots.
  void sweep(std::vector<Value> Roots);

  /// For the Context: these number a new value.
  Value addTuple(ArrayRef<Value> Parts);
  Value addText(StringRef Text);

private:
  void sweepTuples(const llvm::BitVector &IsReached);
  void sweepTexts(const llvm::BitVector &IsReached);

  Context &Ctx;
  size_t FirstTuple, FirstText, Size = 0;
  std::vector<Value> Kept, FreeTuples, FreeTexts;
  llvm::BumpPtrAllocator Arena;
};

} // namespace fvs

#endif // FVS_IR_SWEEPER_H
