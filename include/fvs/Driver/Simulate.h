//===- Simulate.h - The simulate command ----------------------------------===//

#ifndef FVS_DRIVER_SIMULATE_H
#define FVS_DRIVER_SIMULATE_H

#include "fvs/Driver/Compilation.h"
#include <cstdio>

namespace fvs {

struct SimulateOptions {
  /// The steps after which to list the next ones; nothing for a walk.
  std::optional<std::string> After;
  /// The peer that fvs plays; may be empty.
  std::string Peer;
  /// Each is NAME=VALUE.
  std::vector<std::string> Sets;
  /// Without one, the peer takes the first step that it can.
  std::optional<unsigned> Seed;
  bool AsJSON = false;
  /// Whether a person types the walk, so that a mistake does not end it.
  bool IsForgiving = false;
};

/// A walk reads its steps from \p Input, one a line.
Expected<ExitCode> runSimulate(Compilation &C, const SimulateOptions &Options,
                               std::FILE *Input, raw_ostream &OS);

} // namespace fvs

#endif // FVS_DRIVER_SIMULATE_H
