//===- Test.h - The test command ------------------------------------------===//

#ifndef FVS_DRIVER_TEST_H
#define FVS_DRIVER_TEST_H

#include "fvs/Driver/Compilation.h"

namespace fvs {

struct TestOptions {
  bool IsShort = false, IsPairwise = false;
  /// By default, for a model that declares a hyperstate.
  std::optional<bool> ByHyperstates;
  /// The peer to test, in place of the whole system; may be empty.
  std::string Peer;
  /// The file of tests to take instead of generating them; may be empty.
  std::string Replay;
  /// The program to run the tests against; without it they are only printed.
  std::optional<std::string> Command;
  /// Each is SECONDS or NAME=SECONDS.
  std::vector<std::string> Timeouts;
  bool IsOnline = false, KeepsGoing = false;
  uint64_t Seed = 0, NumSteps = 0;
  bool AsJSON = false, ShowsCoverage = false;
  /// Where to write JUnit XML; may be empty.
  std::string JUnit;
};

/// Generates, replays or runs the tests of each selected system.
Expected<ExitCode> runTest(Compilation &C, const TestOptions &Options,
                           raw_ostream &OS);

} // namespace fvs

#endif // FVS_DRIVER_TEST_H
