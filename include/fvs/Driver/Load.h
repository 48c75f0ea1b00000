//===- Load.h - Reading files of any kind into one module -----------------===//

#ifndef FVS_DRIVER_LOAD_H
#define FVS_DRIVER_LOAD_H

#include "fvs/Driver/Compilation.h"

namespace fvs {

/// A file that the compilation's Diagnostics holds.
struct Source {
  StringRef Path, Text;
};

/// Reads \p Sources, and what they import, into C.M.
Error loadSources(Compilation &C, ArrayRef<Source> Sources);

/// The same for the files that C.Options names.
Error loadFiles(Compilation &C);

} // namespace fvs

#endif // FVS_DRIVER_LOAD_H
