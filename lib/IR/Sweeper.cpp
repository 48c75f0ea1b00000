//===- Sweeper.cpp - Taking back values that are no longer used -----------===//

#include "fvs/IR/Sweeper.h"

using namespace fvs;

/// The words that a value takes in the Context's tables.
static constexpr size_t Overhead = 8;

template <typename T>
static Value store(T Item, std::vector<T> &All, std::vector<Value> &Free) {
  if (Free.empty()) {
    All.push_back(Item);
    return All.size() - 1;
  }
  Value Id = Free.back();
  Free.pop_back();
  All[Id] = Item;
  return Id;
}

Value Sweeper::addTuple(ArrayRef<Value> Parts) {
  Size += Overhead + Parts.size();
  Value Id = store<ArrayRef<Value>>(Parts.copy(Arena), Ctx.Tuples, FreeTuples);
  return Ctx.TupleIds[Ctx.Tuples[Id]] = Id;
}

Value Sweeper::addText(StringRef Text) {
  Size += Overhead + Text.size() / sizeof(Value);
  return store(Text, Ctx.Texts, FreeTexts);
}

void Sweeper::sweepTuples(const llvm::BitVector &IsReached) {
  llvm::BumpPtrAllocator Old = std::exchange(Arena, {});
  FreeTuples.clear();
  for (size_t Id : llvm::seq(FirstTuple, Ctx.Tuples.size())) {
    ArrayRef<Value> &Parts = Ctx.Tuples[Id];
    Parts = IsReached[Id] ? Parts.copy(Arena) : ArrayRef<Value>();
    if (Parts.empty())
      FreeTuples.push_back(Id);
    else
      Size += Overhead + Parts.size();
  }
  Ctx.TupleIds.clear();
  for (auto [Id, Parts] : llvm::enumerate(Ctx.Tuples))
    if (!Parts.empty())
      Ctx.TupleIds[Parts] = Id;
}

void Sweeper::sweepTexts(const llvm::BitVector &IsReached) {
  for (size_t Id : llvm::seq(FirstText, Ctx.Texts.size())) {
    StringRef &Text = Ctx.Texts[Id];
    if (IsReached[Id]) {
      Size += Overhead + Text.size() / sizeof(Value);
    } else if (Text.data()) {
      Ctx.TextIds.erase(std::exchange(Text, {}));
      FreeTexts.push_back(Id);
    }
  }
}

void Sweeper::sweep(std::vector<Value> Roots) {
  llvm::append_range(Roots, Kept);
  size_t NumTuples = Ctx.Tuples.size();
  llvm::BitVector IsReached(std::max(NumTuples, Ctx.Texts.size()));
  while (!Roots.empty()) {
    uint64_t Word = Roots.back();
    Roots.pop_back();
    if (Word >= IsReached.size() || IsReached[Word])
      continue;
    IsReached.set(Word);
    if (Word >= FirstTuple && Word < NumTuples)
      llvm::append_range(Roots, Ctx.Tuples[Word]);
  }
  Size = Kept.size();
  sweepTuples(IsReached);
  sweepTexts(IsReached);
}
