//===- Sweeper.cpp - Taking back values that are no longer used -----------===//

#include "fvs/IR/Sweeper.h"
#include <atomic>

using namespace fvs;

/// The words that a value takes in the Context's tables.
static constexpr size_t Overhead = 8;

static std::atomic<const Context *> Swept;
static Sweeper *Attached;

Sweeper &Sweeper::attach(Context &Ctx) {
  Attached = Ctx.create<Sweeper>();
  Swept = &Ctx;
  return *Attached;
}

void Sweeper::detach() {
  if (Attached == this)
    Swept = nullptr;
}

Sweeper *Sweeper::of(const Context &Ctx) {
  return Swept == &Ctx ? Attached : nullptr;
}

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

Value Sweeper::addTuple(ArrayRef<Value> Parts,
                        std::vector<ArrayRef<Value>> &All,
                        llvm::DenseMap<ArrayRef<Value>, Value> &Ids) {
  if (!std::exchange(Tuples, &All))
    FirstTuple = All.size();
  TupleIds = &Ids;
  Size += Overhead + Parts.size();
  Value Id = store<ArrayRef<Value>>(Parts.copy(Arena), All, FreeTuples);
  return Ids[All[Id]] = Id;
}

Value Sweeper::addText(StringRef Text, std::vector<StringRef> &All,
                       llvm::StringMap<Value> &Ids) {
  if (!std::exchange(Texts, &All))
    FirstText = All.size();
  TextIds = &Ids;
  Size += Overhead + Text.size() / sizeof(Value);
  return store(Text, All, FreeTexts);
}

void Sweeper::sweepTuples(const llvm::BitVector &IsReached) {
  llvm::BumpPtrAllocator Old = std::exchange(Arena, {});
  FreeTuples.clear();
  for (size_t Id : llvm::seq(FirstTuple, Tuples->size())) {
    ArrayRef<Value> &Parts = (*Tuples)[Id];
    Parts = IsReached[Id] ? Parts.copy(Arena) : ArrayRef<Value>();
    if (Parts.empty())
      FreeTuples.push_back(Id);
    else
      Size += Overhead + Parts.size();
  }
  TupleIds->clear();
  for (auto [Id, Parts] : llvm::enumerate(*Tuples))
    if (!Parts.empty())
      (*TupleIds)[Parts] = Id;
}

void Sweeper::sweepTexts(const llvm::BitVector &IsReached) {
  for (size_t Id : llvm::seq(FirstText, Texts->size())) {
    StringRef &Text = (*Texts)[Id];
    if (IsReached[Id]) {
      Size += Overhead + Text.size() / sizeof(Value);
    } else if (Text.data()) {
      TextIds->erase(std::exchange(Text, {}));
      FreeTexts.push_back(Id);
    }
  }
}

void Sweeper::sweep(std::vector<Value> Roots) {
  llvm::append_range(Roots, Kept);
  size_t NumTuples = Tuples ? Tuples->size() : 0;
  llvm::BitVector IsReached(std::max(NumTuples, Texts ? Texts->size() : 0));
  while (!Roots.empty()) {
    uint64_t Word = Roots.back();
    Roots.pop_back();
    if (Word >= IsReached.size() || IsReached[Word])
      continue;
    IsReached.set(Word);
    if (Word >= FirstTuple && Word < NumTuples)
      llvm::append_range(Roots, (*Tuples)[Word]);
  }
  Size = Kept.size();
  if (Tuples)
    sweepTuples(IsReached);
  if (Texts)
    sweepTexts(IsReached);
}
