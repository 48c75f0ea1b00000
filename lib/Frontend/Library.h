//===- Library.h - The patterns that are built in -------------------------===//

#ifndef FVS_LIB_FRONTEND_LIBRARY_H
#define FVS_LIB_FRONTEND_LIBRARY_H

#include "Syntax.h"

namespace fvs::frontend {

/// Patterns.fvs. A pattern is parsed when it is first used, so that an import
/// costs next to nothing.
class PatternLibrary {
public:
  PatternLibrary(Context &Ctx, Diagnostics &Diags) : Ctx(Ctx), Diags(Diags) {}

  /// The declaration of \p Name, or null.
  const Node *find(StringRef Name);
  static SmallVector<StringRef> names();
  /// Whether \p Loc lies in the library's text.
  static bool contains(Location Loc);

  bool IsImported = false;

private:
  Context &Ctx;
  Diagnostics &Diags;
  NodeArena Nodes;
  llvm::StringMap<const Node *> Parsed;
};

} // namespace fvs::frontend

#endif // FVS_LIB_FRONTEND_LIBRARY_H
