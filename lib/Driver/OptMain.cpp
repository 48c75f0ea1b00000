//===- OptMain.cpp - fvs-opt, for a tool with passes of its own -----------===//
//
// Only a tool that calls optMain() links this file, and so has these options.
//
//===----------------------------------------------------------------------===//

#include "fvs/Driver/OptMain.h"
#include "fvs/Driver/Compile.h"
#include "fvs/Driver/Endings.h"
#include "fvs/Driver/Tool.h"

using namespace fvs;
namespace cl = llvm::cl;

static cl::opt<std::string>
    Passes("passes", cl::value_desc("pipeline"),
           cl::desc("The passes to run, such as 'product,minimize'"),
           cl::cat(toolOptions()));
static cl::opt<std::string> Emit(
    "emit", cl::init("air"), cl::value_desc("backend"),
    cl::desc("What to write, such as air (the default), stats, hoa or dot"),
    cl::cat(toolOptions()));
static cl::opt<bool> PrintPasses("print-passes", cl::desc("List the passes"),
                                 cl::cat(toolOptions()));
static cl::opt<bool> PrintAfterAll("print-after-all",
                                   cl::desc("Print the IR after each pass"),
                                   cl::cat(toolOptions()));
static cl::opt<bool> TimePasses("time-passes", cl::desc("Time each pass"),
                                cl::cat(toolOptions()));
static cl::opt<bool> VerifyEach("verify-each",
                                cl::desc("Verify the IR after each pass"),
                                cl::cat(toolOptions()));
static cl::opt<bool> SplitInputFile(
    "split-input-file",
    cl::desc("Process each part between lines '// -----' on its own"),
    cl::cat(toolOptions()));
static cl::opt<bool> VerifyDiagnostics(
    "verify-diagnostics",
    cl::desc("Hold the diagnostics against 'expected-error' comments"),
    cl::cat(toolOptions()));

int fvs::optMain(int Argc, char **Argv) {
  InitTool Init(Argc, Argv);
  parseCommandLine(Argc, Argv, "fvs-opt", "runs passes on the IR of fvs\n");
  if (PrintPasses) {
    printPasses(llvm::outs());
    return 0;
  }
  return int(runOpt({Passes, Emit, PrintAfterAll, TimePasses, VerifyEach,
                     SplitInputFile, VerifyDiagnostics}));
}
