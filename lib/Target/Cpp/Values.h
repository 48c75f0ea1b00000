//===- Values.h - Types, values and expressions, in C++ -------------------===//
//
// An integer is a std::int64_t, an opaque name a std::string, a record a
// struct, a list a std::vector and a set a std::set. A table of instances holds
// only numbers, so there a value that is no interval has a code from a Pool.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_TARGET_CPP_VALUES_H
#define FVS_LIB_TARGET_CPP_VALUES_H

#include "Identifiers.h"
#include "fvs/Monitor/Plan.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"
#include <set>

namespace fvs::cpp {

/// \p Pattern, with `$N` replaced by argument N. Unlike formatv() it leaves
/// braces alone, of which C++ is full.
std::string fill(StringRef Pattern, ArrayRef<std::string> Args);
template <typename... Ts>
std::string code(StringRef Pattern, const Ts &...Args) {
  return fill(Pattern, {llvm::formatv("{0}", Args).str()...});
}

/// An expression of type Int.
std::string integer(Value V);

/// What \p Meaning, which is no predicate, is the value of.
const Expr *partOf(Context &Ctx, const Dimension &Meaning);

class Values {
public:
  Values(const Plan &P, const std::string &Namespace);

  /// Defines the enumerations and records that have been spelled.
  void printTypes(raw_ostream &OS) const;
  /// The names in the public part of every monitor.
  static constexpr StringRef FixedNames[] = {
      "Event",   "Verdict", "Monitor", "detail", "step", "run",
      "verdict", "reset",   "blame",   "error",  "core_"};
  /// The identifiers that come from the user.
  std::set<std::string> UserNames;
  std::vector<std::string> declare(Scope &Within, ArrayRef<StringRef> Names);

  std::string type(const Type &T);
  /// As type(), but an opaque name is a std::string_view.
  std::string viewType(const Type &T) {
    return T.K == Type::Opaque ? "std::string_view" : type(T);
  }
  /// Whether \p T is a map with too many keys to store each.
  bool isSparse(const Type &T) const;
  std::string constant(const Type &T, Value V);
  std::string field(const Type &Record, size_t Index) {
    return named(Record).Members[Index];
  }
  /// Whether \p Text is within the bounds of \p T.
  std::string isWithin(const Type &T, const std::string &Text);

  /// These are for the members of Eval.
  std::string expression(const Expr &E);
  /// With exactly the C++ type for its own, and so never a view or a proxy.
  std::string typed(const Expr &E);
  /// Whether \p Test holds with \p Var bound to each member of \p Source.
  std::string forAll(const Expr &Source, const Variable *Var,
                     function_ref<std::string()> Test);
  /// A new name, which from now on stands for \p Var, if that is not null.
  std::string local(const Variable *Var);
  /// The text for each variable that can be read.
  llvm::DenseMap<const Variable *, std::string> Locals;
  /// If set, it spells Observe, At and Enabled, which a system has its own way.
  std::function<std::string(const Expr &)> SystemLeaf;
  /// The value of `Column` at \p E, which may be internal.
  size_t column(const Event &E);
  /// The number that the step has in \p D, whose last arc starts at \p Last.
  std::string dimension(DimId D, Value Last);
  std::string encode(const Type &T, const std::string &Text);
  std::string decode(const Type &T, const std::string &Code);

  /// The position in Eval::Variables of the variable of \p S.
  size_t bind(const Slice &S);
  size_t numVariables() const { return NumVariables; }
  /// The member of Core that holds \p S, and its value there for \p Codes.
  std::string member(const Signal &S) const;
  std::string signal(const Signal &S, ArrayRef<std::string> Codes);
  /// The size of the array for a signal with parameters; 0 if it needs a map.
  uint64_t arraySize(const Signal &S) const;
  std::string arrayIndex(const Signal &S, ArrayRef<std::string> Codes) const;

  /// The member of Core with the codes for \p T, by C++ type.
  std::string pool(const Type &T);
  llvm::MapVector<std::string, std::string, std::map<std::string, unsigned>>
      Pools;
  /// The standard headers that what has been spelled needs.
  std::set<StringRef> Headers;
  /// Notes that a monitor cannot do \p What.
  std::string unsupported(Location Loc, const Twine &What);
  /// Fails if something had no spelling.
  Error takeError();

private:
  struct Named {
    std::string Name;
    /// Its enumerators or fields.
    std::vector<std::string> Members;
    std::string Definition;
  };

  const Named &named(const Type &T);
  std::string isConstant(const Type &T, const std::string &Text, Value V);
  std::string sparseConstant(const Type &T, Value V);
  std::string tabulate(const Expr &E);
  std::string codeOf(const Expr &E, const Type &T);
  std::string read(const Expr &E);
  const Expr *inOrder(const Expr *Source);
  std::string collect(const Expr &Source, const Type &Result,
                      const Variable *Var, const Expr *Test, const Expr *Image);
  std::string membership(const Expr &E);
  std::string binary(const Expr &E, StringRef Pattern);

  const Plan &P;
  Context &Ctx;
  std::string Namespace;
  Scope Globals;
  llvm::MapVector<const Type *, Named> Types;
  llvm::DenseMap<const Event *, size_t> Hidden;
  bool HasSparseMaps = false;
  /// For a slice's two variables: the position, and whether it is the shadow.
  llvm::DenseMap<const Variable *, std::pair<size_t, bool>> Sliced;
  size_t NumVariables = 0, NumLocals = 0;
  std::optional<std::pair<Location, std::string>> Problem;
};

} // namespace fvs::cpp

#endif // FVS_LIB_TARGET_CPP_VALUES_H
