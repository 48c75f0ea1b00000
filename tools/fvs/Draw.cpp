//===- Draw.cpp - fvs draw ------------------------------------------------===//

#include "fvs/Driver/Draw.h"
#include "Command.h"

using namespace fvs;
using draw::Direction;
using draw::View;
namespace cl = llvm::cl;

static ExitCode run();
static Command Draw("draw", "Draw rules as scenarios, and systems as graphs",
                    run);

static cl::opt<std::string>
    To("to", cl::value_desc("svg|png|pdf|dot"),
       cl::desc("The format (default: by the extension of -o)"),
       OptionOf{Draw});
static cl::opt<View>
    As("as", cl::value_desc("source|states"), cl::desc("How to draw a system"),
       cl::values(clEnumValN(View::Source, "source",
                             "Its transitions, with their guards"),
                  clEnumValN(View::States, "states",
                             "The states that it can reach")),
       OptionOf{Draw});
static cl::opt<unsigned> Depth(
    "depth", cl::value_desc("n"),
    cl::desc("Draw the states within so many steps of a start or of the trace"),
    OptionOf{Draw});
static cl::opt<std::string> Log("trace", cl::value_desc("log"),
                                cl::desc("Highlight the steps of this log"),
                                OptionOf{Draw});
static cl::opt<std::string> Findings(
    "counterexample", cl::value_desc("file"),
    cl::desc("Highlight the first failure in this output of 'check --json'"),
    OptionOf{Draw});
static cl::opt<Direction>
    Flow("direction", cl::value_desc("right|down"),
         cl::desc("Which way the arrows run"),
         cl::values(clEnumValN(Direction::Right, "right", "From the left"),
                    clEnumValN(Direction::Down, "down", "From the top")),
         OptionOf{Draw});
static cl::opt<unsigned> MaxNodes(
    "max-nodes", cl::init(draw::Options().MaxNodes), cl::value_desc("n"),
    cl::desc("Refuse a graph with more nodes (default: 100)"), OptionOf{Draw});

static ExitCode run() {
  DrawOptions Options = {{.As = As, .MaxNodes = MaxNodes},
                         To,
                         emitOptions().OutputPath,
                         Log,
                         Findings,
                         Flow};
  if (Depth.getNumOccurrences())
    Options.Depth = Depth;
  return runOnFiles([&](Compilation &C, raw_ostream &OS) {
    return holdsUnless(runDraw(C, Options, OS));
  });
}
