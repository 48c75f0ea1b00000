//===- Compare.cpp - fvs compare ------------------------------------------===//

#include "fvs/Driver/Compare.h"
#include "Command.h"

using namespace fvs;
namespace cl = llvm::cl;

static ExitCode run();
static Command Compare("compare", "Find a trace that tells two inputs apart",
                       run);

static cl::opt<bool>
    Included("included",
             cl::desc("Ask only whether the second has the first's traces"),
             OptionOf{Compare});
static cl::opt<std::string> Traces("traces", cl::value_desc("finite|infinite"),
                                   cl::desc("Compare one kind of trace"),
                                   OptionOf{Compare});
static cl::opt<std::string>
    Emit("emit", cl::value_desc("format"),
         cl::desc("Write all the traces that differ, as automata"),
         OptionOf{Compare});
static cl::opt<bool> AsJSON("json", cl::desc("Print one JSON object"),
                            OptionOf{Compare});

static ExitCode run() {
  return runJob([](Compilation &C, raw_ostream &OS) {
    return runCompare(C, {Included, AsJSON, Traces, Emit}, OS);
  });
}
