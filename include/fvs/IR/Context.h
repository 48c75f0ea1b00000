//===- Context.h - The owner of types, values and expressions -------------===//
//
// Everything that a Context hands out lives as long as it does. It is not
// thread-safe.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_IR_CONTEXT_H
#define FVS_IR_CONTEXT_H

#include "fvs/IR/Type.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Allocator.h"
#include <memory>

namespace fvs {

class Sweeper;

class Context {
public:
  /// The most values that anything lists one by one.
  static constexpr uint64_t MaxListedValues = 1 << 20;
  /// An opaque value that differs from every one with a name.
  static constexpr Value FreshOpaque = -1;

  Context();
  Context(const Context &) = delete;
  Context &operator=(const Context &) = delete;

  /// Makes an IR object that the context owns.
  template <typename T> T *create(T Object = {}) {
    T *Result = new (Arena.Allocate<T>()) T(std::move(Object));
    if constexpr (!std::is_trivially_destructible_v<T>)
      Owned.emplace_back(Result, [](void *P) { static_cast<T *>(P)->~T(); });
    return Result;
  }
  template <typename T> ArrayRef<T> copy(ArrayRef<T> Items) {
    return Items.copy(Arena);
  }
  StringRef save(StringRef Text) { return Text.copy(Arena); }

  /// \name Types. Any other is made with create().
  /// @{
  const Type *boolType() const { return BoolTy; }
  const Type *intType() const { return IntTy; }
  const Type *rangeType(Value Low, Value High);
  const Type *listType(const Type *Element, Value MinLength = 0,
                       Value MaxLength = Type::Unbounded);
  const Type *setType(const Type *Element);
  const Type *mapType(const Type *Key, const Type *Element);
  /// @}

  /// \name Opaque values
  /// @{
  Value opaque(StringRef Text);
  StringRef text(Value Opaque) const;
  /// Records that a file names \p V, so that searches include it. Fails if V
  /// is new and the values of \p T have been listed already.
  bool nameOpaque(const Type &T, Value V);
  ArrayRef<Value> namedValues(const Type &T) const;
  /// Searches give an opaque type its named values and SearchSize more.
  /// Monitors set this first, and the type then has no end of values.
  bool UnlimitedOpaque = false;
  /// @}

  /// \name Aggregates. A record or a list is the tuple of its parts, and a set
  /// that of its members in order. The empty tuple is 0.
  /// @{
  Value tuple(ArrayRef<Value> Parts);
  ArrayRef<Value> parts(Value Tuple) const { return Tuples[Tuple]; }
  Value makeSet(const Type &Set, SmallVectorImpl<Value> &Members);
  /// The map that gives \p Default for every key but those in \p Entries.
  Value makeMap(const Type &Map, Value Default,
                ArrayRef<std::pair<Value, Value>> Entries = {});
  Value lookup(const Type &Map, Value M, Value Key) const;
  /// The part of \p V at \p Path: field numbers, map keys and list indices,
  /// all of which must be valid.
  Value select(const Type &T, Value V, ArrayRef<Value> Path) const;
  /// \p V with \p Part put at \p Path.
  Value replace(const Type &T, Value V, ArrayRef<Value> Path, Value Part);
  /// @}

  /// A total order, as a negative, zero or positive number.
  int compare(const Type &T, Value A, Value B) const;
  /// Whether \p V, of a compatible type, is within the bounds of \p T.
  bool contains(const Type &T, Value V) const;
  /// False, empty, the first enumerator, the low bound, or 0 for an int.
  Value defaultValue(const Type &T);

  /// The number of values, at most UINT64_MAX; nothing if they have no end.
  std::optional<uint64_t> countValues(const Type &T) const;
  bool canList(const Type &T) const {
    return countValues(T).value_or(UINT64_MAX) <= MaxListedValues;
  }
  /// Every value of a type for which canList() holds, in compare()'s order.
  ArrayRef<Value> allValues(const Type &T);
  /// The index of \p V in allValues(), if it is there.
  std::optional<uint64_t> rank(const Type &T, Value V);

  /// Prints \p V as an expression.
  void print(raw_ostream &OS, const Type &T, Value V);
  std::string str(const Type &T, Value V);

private:
  friend class Sweeper;

  std::vector<Value> listValues(const Type &T);
  std::vector<Value> listOpaque(const Type &T);
  void printMap(raw_ostream &OS, const Type &T, Value V);

  llvm::BumpPtrAllocator Arena;
  std::vector<std::unique_ptr<void, void (*)(void *)>> Owned;
  const Type *BoolTy, *IntTy;

  llvm::StringMap<Value> TextIds;
  std::vector<StringRef> Texts;
  llvm::DenseMap<const Type *, std::vector<Value>> Named;
  llvm::DenseMap<ArrayRef<Value>, Value> TupleIds;
  std::vector<ArrayRef<Value>> Tuples;
  llvm::DenseMap<const Type *, ArrayRef<Value>> Listed;
  /// If set, it numbers the new tuples and names, and may take them back.
  Sweeper *Sweeps = nullptr;
};

} // namespace fvs

#endif // FVS_IR_CONTEXT_H
