//===- Identifiers.h - Users' names and text, in C++ ----------------------===//

#ifndef FVS_LIB_TARGET_CPP_IDENTIFIERS_H
#define FVS_LIB_TARGET_CPP_IDENTIFIERS_H

#include "fvs/Support/LLVM.h"
#include "llvm/ADT/StringSet.h"

namespace fvs::cpp {

/// The names of one scope.
class Scope {
public:
  void reserve(ArrayRef<StringRef> Names) {
    Taken.insert(Names.begin(), Names.end());
  }
  /// A new identifier for each of \p Names. One that is fine as it is stays so.
  std::vector<std::string> add(ArrayRef<StringRef> Names);

private:
  llvm::StringSet<> Taken;
};

/// \p Name, which may have several parts, as a namespace that collides with
/// nothing in the standard library.
std::string namespaceFor(StringRef Name);

/// Whether a system header might define \p Identifier as a macro.
bool looksLikeMacro(StringRef Identifier);

/// A string literal for \p Text.
std::string quote(StringRef Text);

} // namespace fvs::cpp

#endif // FVS_LIB_TARGET_CPP_IDENTIFIERS_H
