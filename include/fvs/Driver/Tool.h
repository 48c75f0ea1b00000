//===- Tool.h - What the command-line tools share -------------------------===//

#ifndef FVS_DRIVER_TOOL_H
#define FVS_DRIVER_TOOL_H

#include "fvs/Driver/Emit.h"
#include "llvm/Support/CommandLine.h"

namespace fvs {

/// Options outside this category are LLVM's own, and --help leaves them out.
llvm::cl::OptionCategory &toolOptions();

/// Parses the command line, on which bad usage exits with code 2. Every tool
/// and subcommand has the options of InputOptions, the limits, and -o.
void parseCommandLine(int Argc, char **Argv, StringRef Tool,
                      StringRef Overview);

/// A compilation with the options and limits of the command line, and nothing
/// loaded.
Expected<std::unique_ptr<Compilation>> makeCompilation();
EmitOptions emitOptions();

/// A positive time such as 30, 500ms or 5m.
std::optional<double> parseSeconds(StringRef Text);

/// Runs \p Job with the stream for results. The file that -o names appears
/// only if Job gives an exit code and no error.
Expected<ExitCode>
withOutput(const Compilation &C,
           function_ref<Expected<ExitCode>(raw_ostream &)> Job);

/// The outcome of a job that has no verdict.
inline Expected<ExitCode> holdsUnless(Error E) {
  if (E)
    return E;
  return ExitCode::Holds;
}

using Job = function_ref<Expected<ExitCode>(Compilation &, raw_ostream &)>;

/// Makes a compilation, calls \p Load if there is one, runs \p Run, and reports
/// any error.
ExitCode runJob(Job Run, function_ref<Error(Compilation &)> Load = {});

/// The same on the files of the command line. \p Prepare may adjust the
/// compilation before anything is loaded.
ExitCode runOnFiles(Job Run, function_ref<void(Compilation &)> Prepare = {});

} // namespace fvs

#endif // FVS_DRIVER_TOOL_H
