//===- Simulate.cpp - fvs simulate ----------------------------------------===//

#include "fvs/Driver/Simulate.h"
#include "Command.h"
#include "llvm/Support/Process.h"

using namespace fvs;
namespace cl = llvm::cl;

static ExitCode run();
static Command Simulate("simulate", "Walk through a system, step by step", run);

static cl::opt<std::string>
    After("after", cl::value_desc("steps"),
          cl::desc("List the steps that can follow these, and exit"),
          OptionOf{Simulate});
static cl::opt<std::string> As("as", cl::value_desc("peer"),
                               cl::desc("Play this peer against your steps"),
                               OptionOf{Simulate});
static cl::list<std::string> Sets("set", cl::value_desc("variable=value"),
                                  cl::desc("Start with this value"),
                                  OptionOf{Simulate});
static cl::opt<unsigned> Seed("seed", cl::value_desc("n"),
                              cl::desc("Let the peer choose at random"),
                              OptionOf{Simulate});
static cl::opt<bool>
    AsJSON("json", cl::desc("With --after, print one JSON object a line"),
           OptionOf{Simulate});

static ExitCode run() {
  SimulateOptions Options = {.Peer = As,
                             .Sets = {Sets.begin(), Sets.end()},
                             .AsJSON = AsJSON,
                             .IsForgiving =
                                 llvm::sys::Process::StandardInIsUserInput()};
  if (After.getNumOccurrences())
    Options.After = After;
  if (Seed.getNumOccurrences())
    Options.Seed = Seed;
  return runOnFiles([&](Compilation &C, raw_ostream &OS) {
    return runSimulate(C, Options, stdin, OS);
  });
}
