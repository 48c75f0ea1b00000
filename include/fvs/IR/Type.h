//===- Type.h - The types of data -----------------------------------------===//

#ifndef FVS_IR_TYPE_H
#define FVS_IR_TYPE_H

#include "fvs/Support/LLVM.h"
#include <vector>

namespace fvs {

/// Every value is one word, and two values of a type are equal exactly when
/// their words are. A Boolean, an integer or an enumerator's index stands for
/// itself. An opaque name or an aggregate is a number from the Context.
using Value = int64_t;

struct Type;

/// A field of a record, or a parameter of an event.
struct Field {
  StringRef Name;
  const Type *Ty = nullptr;
};

/// Made by a Context. Enumerations, opaque types and records are equal only to
/// themselves; any other type's name is there for messages and backends.
struct Type {
  enum Kind : uint8_t {
    Bool,
    Int,
    Range,
    Enum,
    Opaque,
    Record,
    List,
    Set,
    Map
  };
  static constexpr Value Unbounded = INT64_MAX;

  Kind K = Bool;
  StringRef Name;
  Location Loc;
  /// Inclusive: the values of a Bool, Int, Range or Enum; a List's length.
  Value Low = 0, High = 0;
  /// The members of a List or Set; the values of a Map.
  const Type *Element = nullptr;
  const Type *Key = nullptr;
  std::vector<StringRef> Enumerators;
  std::vector<Field> Fields;
  /// How many values of an Opaque type a search adds to the named ones.
  unsigned SearchSize = 0;

  bool isInteger() const { return K == Int || K == Range; }
  bool isCollection() const { return K == List || K == Set; }
  /// Whether the values are exactly the words from Low to High.
  bool isInterval() const { return K <= Enum; }

  /// Calls \p Visit on this type, and on every type within it.
  void walk(function_ref<void(const Type &)> Visit) const;

  /// Prints the name, or with \p Expand or without a name, the definition.
  void print(raw_ostream &OS, bool Expand = false) const;
  std::string str() const;
};

/// Whether values of the two types can be compared, or assigned after a check
/// of bounds: they differ at most in ranges and list lengths.
bool areCompatible(const Type &A, const Type &B);

/// Whether every value of \p Narrow is one of the compatible type \p Wide.
bool isSubtype(const Type &Narrow, const Type &Wide);

} // namespace fvs

#endif // FVS_IR_TYPE_H
