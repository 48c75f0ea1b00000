//===- Data.h - Values of any type, as scalar terms -----------------------===//

#ifndef FVS_LIB_TARGET_PROMELA_DATA_H
#define FVS_LIB_TARGET_PROMELA_DATA_H

#include "Terms.h"
#include "fvs/IR/Module.h"
#include "llvm/ADT/StringMap.h"

namespace fvs::promela {

/// A value that depends on the state.
struct Datum {
  /// A scalar, where an opaque value is its rank; or a list's length.
  Term Scalar = nullptr;
  /// A map's keys, or what may be in a set, in order.
  std::vector<Value> Keys;
  /// A record's fields; a map's values; for each key of a set, whether it is a
  /// member; a list's elements, which are all zeros past its length.
  std::vector<Datum> Parts;
};

using Assignment = std::pair<Term, Term>;
/// Something that is in a collection where the term holds.
using Member = std::pair<Term, Datum>;

/// Operations on data, and the variables that hold them.
class Data : public Terms {
public:
  Data(Module &M, unsigned Capacity) : M(M), Ctx(M.Ctx), Capacity(Capacity) {}

  /// The most values that anything is spelled out for.
  static constexpr uint64_t MostValues = 1024;

  /// Why Promela's variables cannot express this, once something has said so.
  /// All results are meaningless from then on.
  std::string Obstacle;
  bool giveUp(const Twine &Why);
  bool ok() {
    return Obstacle.empty() &&
           (size() < 2'000'000 || giveUp("its expressions grow too large"));
  }
  /// Gives up if there are more than MostValues.
  ArrayRef<Value> valuesOf(const Type &T);

  Datum zero(const Type &T);
  Datum datum(const Type &T, Value V);
  /// The value of \p D, if \p Known gives one for each term in it.
  using Lookup = function_ref<std::optional<Value>(Term)>;
  std::optional<Value> valueOf(const Type &T, const Datum &D, Lookup Known);

  Datum pick(const Type &T, Term If, const Datum &Then, const Datum &Else);
  Term same(const Type &T, const Datum &A, const Datum &B);
  /// A record's field, a list's element or a map's value.
  Datum part(const Type &T, const Datum &Whole, const Datum &Index);
  /// Puts \p New at \p Path in \p Whole, where \p When holds.
  void update(const Type &T, Datum &Whole, ArrayRef<Datum> Path,
              const Datum &New, Term When);
  std::vector<Member> members(const Type &T, const Datum &Collection);
  Term contains(const Type &T, const Datum &Collection, const Datum &X);
  /// Adds \p X to a set, or to the end of a list.
  void insert(const Type &T, Datum &Collection, const Member &X);
  Datum join(const Type &T, Datum A, const Datum &B);
  /// Whether \p D, of a compatible type, is within the bounds of \p T.
  Term fits(const Type &T, const Datum &D);

  /// \name Variables
  /// @{
  /// An identifier that starts with \p Prefix, and is new.
  std::string identifier(StringRef Prefix, const Twine &Name);
  /// A `#define`, as a constant.
  Term define(StringRef Name, Value V, StringRef Remark = "");
  /// Declares a variable, all zeros at first, and returns its cells.
  /// With \p MayBeZero, terms may read it while it holds no value of \p T.
  Datum declare(const Type &T, StringRef Name, StringRef Remark = "",
                bool MayBeZero = false);
  /// Adds the assignments that put \p D in \p Cells, and returns when a list
  /// would not fit.
  Term store(const Type &T, const Datum &Cells, const Datum &D,
             std::vector<Assignment> &Out);
  /// How many elements a variable of this type has room for.
  Value slots(const Type &List) const;
  static void forEachTerm(const Datum &D, function_ref<void(Term)> Visit);

  std::string Defines, Typedefs, Variables;
  /// @}

  Module &M;
  Context &Ctx;
  /// The length of a list whose type sets no modest bound.
  const unsigned Capacity;

private:
  Term scalar(const Type &T, Value V);
  Datum select(const Type &T, Term Index, ArrayRef<const Datum *> Options);
  Term position(const Type &Map, const Datum &Whole, const Datum &Key);
  Term presence(const Type &Set, const Datum &D, Value Key);
  std::vector<Value> allKeys(const Type &Set, ArrayRef<const Datum *> Sets);
  std::string declarator(const Type &T, StringRef Name);
  std::string structure(const Type &T);
  Datum cells(const Type &T, const std::string &Name, bool MayBeZero);

  llvm::StringMap<unsigned> Taken;
  /// The constants of each enumeration and opaque type.
  llvm::DenseMap<const Type *, std::vector<Term>> Constants;
  llvm::DenseMap<const Type *, std::vector<std::string>> FieldNames;
  llvm::StringMap<std::string> Structures;
};

/// The smallest of Promela's types that holds these values.
StringRef scalarType(Value Low, Value High);

/// \p Text as a comment that nothing in it can end.
std::string comment(const Twine &Text);

inline const Type &partType(const Type &T, const Datum &Index) {
  return T.K == Type::Record ? *T.Fields[Index.Scalar->Low].Ty : *T.Element;
}

} // namespace fvs::promela

#endif // FVS_LIB_TARGET_PROMELA_DATA_H
