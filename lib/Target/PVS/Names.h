//===- Names.h - Identifiers that PVS takes, and that hide nothing --------===//

#ifndef FVS_LIB_TARGET_PVS_NAMES_H
#define FVS_LIB_TARGET_PVS_NAMES_H

#include "fvs/Support/LLVM.h"
#include "llvm/ADT/StringSet.h"
#include <string>

namespace fvs::pvs {

/// Whether a lemma of the generic theories, or of a proof, has this name. A
/// parameter of a theory would clash with it, and a theorem would hide it.
bool isLemmaName(StringRef Name);

/// Hands out identifiers that differ from each other, from the keywords of PVS
/// and from the names that generated text uses for itself.
class Names {
public:
  std::string global(StringRef Wanted);
  /// For a bound variable; it hides no global, and none of \p InScope.
  std::string local(StringRef Wanted, const llvm::StringSet<> &InScope);

private:
  llvm::StringSet<> Globals, Locals;
  llvm::StringMap<unsigned> Suffixes;
};

} // namespace fvs::pvs

#endif // FVS_LIB_TARGET_PVS_NAMES_H
