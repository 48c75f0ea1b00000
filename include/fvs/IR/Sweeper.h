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
  /// Makes a sweeper that owns the values that \p Ctx makes from now on, until
  /// detach(). A process has one at a time.
  static Sweeper &attach(Context &Ctx);
  void detach();
  /// Null if \p Ctx has none.
  static Sweeper *of(const Context &Ctx);
  /// Makes \p Values last as long as \p Ctx.
  static void keep(Context &Ctx, ArrayRef<Value> Values) {
    if (Sweeper *Own = of(Ctx))
      llvm::append_range(Own->Kept, Values);
  }

  /// About how many words its values take.
  size_t size() const { return Size; }
  /// Takes back every value that is no part of \p Roots.
  void sweep(std::vector<Value> Roots);

  /// For the Context, which lends its tables: these number a new value.
  Value addTuple(ArrayRef<Value> Parts, std::vector<ArrayRef<Value>> &All,
                 llvm::DenseMap<ArrayRef<Value>, Value> &Ids);
  Value addText(StringRef Text, std::vector<StringRef> &All,
                llvm::StringMap<Value> &Ids);

private:
  void sweepTuples(const llvm::BitVector &IsReached);
  void sweepTexts(const llvm::BitVector &IsReached);

  /// Null until there is a value of that kind.
  std::vector<ArrayRef<Value>> *Tuples = nullptr;
  llvm::DenseMap<ArrayRef<Value>, Value> *TupleIds = nullptr;
  std::vector<StringRef> *Texts = nullptr;
  llvm::StringMap<Value> *TextIds = nullptr;
  size_t FirstTuple = SIZE_MAX, FirstText = 0, Size = 0;
  std::vector<Value> Kept, FreeTuples, FreeTexts;
  llvm::BumpPtrAllocator Arena;
};

} // namespace fvs

#endif // FVS_IR_SWEEPER_H
