//===- Check.h - The check command ----------------------------------------===//

#ifndef FVS_DRIVER_CHECK_H
#define FVS_DRIVER_CHECK_H

#include "fvs/Check/Finding.h"
#include "fvs/Driver/Compilation.h"

namespace fvs {

struct CheckOptions {
  /// The one kind of check to run; empty for all.
  std::string Only;
  std::string Engine;
  bool AsJSON = false;
  /// Where to draw counterexamples among peers; may be empty.
  std::string Chart;
};

std::vector<StringRef> engineNames();

/// The rules and systems that the options select.
Expected<CheckRequest> selectedUnits(const Compilation &C);

/// Checks the selected systems, or without any, the rules against each other.
Expected<ExitCode> runCheck(Compilation &C, const CheckOptions &Options,
                            raw_ostream &OS);

} // namespace fvs

#endif // FVS_DRIVER_CHECK_H
