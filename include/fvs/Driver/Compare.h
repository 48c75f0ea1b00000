//===- Compare.h - The compare command ------------------------------------===//

#ifndef FVS_DRIVER_COMPARE_H
#define FVS_DRIVER_COMPARE_H

#include "fvs/Driver/Compilation.h"

namespace fvs {

struct CompareOptions {
  /// Whether to ask only that the first input's traces are among the second's.
  bool IsInclusion = false;
  bool AsJSON = false;
  /// "finite" or "infinite"; if empty, the kinds that both formats describe.
  std::string Traces;
  /// If not empty, the backend for the automata of all the traces that differ.
  std::string Emit;
};

/// Loads the two files that \p C names, and compares their languages.
Expected<ExitCode> runCompare(Compilation &C, const CompareOptions &Options,
                              raw_ostream &OS);

} // namespace fvs

#endif // FVS_DRIVER_COMPARE_H
