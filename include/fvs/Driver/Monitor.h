//===- Monitor.h - Checking a log, and the report on it -------------------===//

#ifndef FVS_DRIVER_MONITOR_H
#define FVS_DRIVER_MONITOR_H

#include "fvs/Driver/Emit.h"
#include "fvs/Monitor/Log.h"

namespace fvs {

struct MonitorOptions {
  LogOptions Log;
  /// The log is only a prefix, so pending is no failure.
  bool IsOpen = false;
  bool AsJSON = false;
  /// Show people every finding, and not only the first few of each rule.
  bool ShowAll = false;
  /// Explain findings however long the log is, and count triggers.
  bool Explains = false;
};

/// Checks the log against the selected rules and systems, and writes each
/// finding as soon as it is certain. C.M must have been loaded with
/// Context::UnlimitedOpaque set.
Expected<ExitCode> monitorLog(Compilation &C, MonitorOptions Options,
                              raw_ostream &OS);

/// The C++ backend.
Error emitCpp(Compilation &C, const EmitOptions &Options, raw_ostream &OS);

} // namespace fvs

#endif // FVS_DRIVER_MONITOR_H
