//===- Check.cpp - fvs check ----------------------------------------------===//

#include "fvs/Driver/Check.h"
#include "Command.h"

using namespace fvs;
namespace cl = llvm::cl;

static ExitCode run();
static Command Check("check", "Check rules against each other, or on systems",
                     run);

static cl::opt<std::string> Only("only", cl::value_desc("kind"),
                                 cl::desc("Run one kind of check"),
                                 OptionOf{Check});
static cl::opt<std::string> Engine("engine", cl::init("native"),
                                   cl::value_desc("name"),
                                   cl::desc("What decides the checks"),
                                   OptionOf{Check});
static cl::opt<std::string>
    Proveit("pvs", cl::value_desc("path"),
            cl::desc("The proveit of PVS, or its folder (default: on PATH)"),
            OptionOf{Check});
static cl::opt<bool> AsJSON("json", cl::desc("Print one JSON object a line"),
                            OptionOf{Check});
static cl::opt<std::string>
    Chart("chart", cl::value_desc("file"),
          cl::desc("Draw counterexamples among peers in a .svg or .mmd file"),
          OptionOf{Check});

static ExitCode run() {
  return runOnFiles([](Compilation &C, raw_ostream &OS) {
    C.Options.Proveit = Proveit;
    return runCheck(C, {Only, Engine, AsJSON, Chart}, OS);
  });
}
