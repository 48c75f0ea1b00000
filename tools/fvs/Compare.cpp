//===- Compare.cpp - fvs compare ------------------------------------------===//

#include "fvs/Driver/Compare.h"
#include "Command.h"
#include "llvm/Support/BuryPointer.h"

using namespace fvs;
namespace cl = llvm::cl;

static ExitCode run();
static Command Compare("compare", "Find a trace that tells two inputs apart",
                       run);

static cl::opt<bool>
    Included("included",
             cl::desc("Ask only whether the second has the first's traces"),
             cl::sub(Compare), cl::cat(toolOptions()));
static cl::opt<std::string> Traces("traces", cl::value_desc("finite|infinite"),
                                   cl::desc("Compare one kind of trace"),
                                   cl::sub(Compare), cl::cat(toolOptions()));
static cl::opt<std::string>
    Emit("emit", cl::value_desc("format"),
         cl::desc("Write all the traces that differ, as automata"),
         cl::sub(Compare), cl::cat(toolOptions()));
static cl::opt<bool> AsJSON("json", cl::desc("Print one JSON object"),
                            cl::sub(Compare), cl::cat(toolOptions()));

static ExitCode run() {
  Expected<std::unique_ptr<Compilation>> Made = makeCompilation();
  if (!Made)
    return Diagnostics().report(Made.takeError());
  Compilation &C = **Made;
  llvm::BuryPointer(std::move(*Made));
  Expected<ExitCode> Code = withOutput([&](raw_ostream &OS) {
    return runCompare(C, {Included, AsJSON, Traces, Emit}, OS);
  });
  C.Limits.clearProgress();
  return Code ? *Code : C.Diags.report(Code.takeError());
}
