//===- Compile.h - From a loaded module to a backend's output -------------===//

#ifndef FVS_DRIVER_COMPILE_H
#define FVS_DRIVER_COMPILE_H

#include "fvs/Driver/Emit.h"
#include "fvs/Driver/Pass.h"

namespace fvs {

/// Keeps the selected units, runs \p Passes, and then the backend.
Error compile(Compilation &C, const Pipeline &Passes, const Backend &Target,
              const EmitOptions &Options, raw_ostream &OS);

/// Sets up \p C, before it loads anything, for the backend named \p Target.
void prepareFor(Compilation &C, StringRef Target);

/// The same, with the default pipeline of the backend named \p Target.
Error compileTo(Compilation &C, StringRef Target, const EmitOptions &Options,
                raw_ostream &OS);

/// What `fvs compile` does. Peer and Depfile may be empty.
struct CompileOptions {
  std::string Target, Peer, Depfile;
  EmitOptions Emit;
};
Error runCompile(Compilation &C, const CompileOptions &Options,
                 raw_ostream &OS);

/// What fvs-opt does, for the files on the command line.
struct OptOptions {
  std::string Passes, Emit;
  bool PrintAfterAll = false, TimePasses = false, VerifyEach = false;
  bool SplitInputFile = false, VerifyDiagnostics = false;
};
ExitCode runOpt(const OptOptions &Options);

void printPasses(raw_ostream &OS);

} // namespace fvs

#endif // FVS_DRIVER_COMPILE_H
