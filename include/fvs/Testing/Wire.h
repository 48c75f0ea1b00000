//===- Wire.h - Values as JSON --------------------------------------------===//

#ifndef FVS_TESTING_WIRE_H
#define FVS_TESTING_WIRE_H

#include "fvs/IR/Context.h"
#include "llvm/Support/JSON.h"

namespace fvs::testing {

/// An enumerator or an opaque value is a string, a record is an object, and a
/// list or a set is an array. A map is an object, or if its keys are not
/// scalars, an array of pairs.
void printJSON(llvm::json::OStream &OS, Context &Ctx, const Type &T, Value V);

/// The inverse; nothing if \p JSON is no value of \p T. A key that a map leaves
/// out has the default value.
std::optional<Value> readJSON(Context &Ctx, const Type &T,
                              const llvm::json::Value &JSON);
/// The same for an object with exactly the members \p Fields.
bool readFields(Context &Ctx, ArrayRef<Field> Fields,
                const llvm::json::Object &JSON, SmallVectorImpl<Value> &Values);

/// \p Text as valid UTF-8, without control characters other than line ends.
std::string makePrintable(StringRef Text);

} // namespace fvs::testing

#endif // FVS_TESTING_WIRE_H
