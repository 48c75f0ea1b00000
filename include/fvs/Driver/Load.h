//===- Load.h - Reading files of any kind into one module -----------------===//

#ifndef FVS_DRIVER_LOAD_H
#define FVS_DRIVER_LOAD_H

#include "fvs/Driver/Compilation.h"

namespace fvs {

/// The kinds of file that can be read, without a dot.
ArrayRef<StringRef> inputExtensions();

/// A file that the compilation's Diagnostics holds.
struct Source {
  StringRef Path, Text;
};

/// Reads \p Sources, and what they import, into C.M.
Error loadSources(Compilation &C, ArrayRef<Source> Sources);

/// The same for the files that C.Options names.
Error loadFiles(Compilation &C);

/// Writes a rule in make's syntax, which says that \p Target depends on every
/// file that was read.
void printDependencies(Compilation &C, StringRef Target, raw_ostream &OS);

} // namespace fvs

#endif // FVS_DRIVER_LOAD_H
