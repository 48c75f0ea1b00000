//===- Test.cpp - fvs test ------------------------------------------------===//

#include "fvs/Driver/Test.h"
#include "Command.h"

using namespace fvs;
namespace cl = llvm::cl;

static ExitCode run();
static Command Test("test",
                    "Generate a test suite, or run it against a program", run);

static cl::opt<std::string>
    Strategy("strategy", cl::init("long"), cl::value_desc("long|short"),
             cl::desc("The fewest steps in all (default), or many short tests"),
             OptionOf{Test});
static cl::opt<bool>
    Pairwise("pairwise", cl::desc("Cover pairs of argument values, not all"),
             OptionOf{Test});
static cl::opt<bool> Hyperstates(
    "hyperstates",
    cl::desc("Explore by hyperstates (default: for a model that has one)"),
    OptionOf{Test});
static cl::opt<std::string>
    Replay("replay", cl::value_desc("file"),
           cl::desc("Take a saved suite, or counterexamples, as the tests"),
           OptionOf{Test});
static cl::opt<std::string>
    Run("run", cl::value_desc("command"),
        cl::desc("Run the tests against this shell command"), OptionOf{Test});
static cl::list<std::string>
    Timeouts("action-timeout", cl::value_desc("[name=]seconds"),
             cl::desc("Wait this long for each answer or event (default: 5)"),
             OptionOf{Test});
static cl::opt<bool> Online("online",
                            cl::desc("Walk the model at random, unexplored"),
                            OptionOf{Test});
static cl::opt<uint64_t> Seed("seed", cl::init(1), cl::value_desc("n"),
                              cl::desc("The seed of --online (default: 1)"),
                              OptionOf{Test});
static cl::opt<uint64_t>
    Steps("steps", cl::init(10'000), cl::value_desc("n"),
          cl::desc("The steps of --online (default: 10000)"), OptionOf{Test});
static cl::opt<bool> KeepGoing("keep-going",
                               cl::desc("Go on after a test has failed"),
                               OptionOf{Test});
static cl::opt<std::string>
    UnderTest("peer", cl::value_desc("name"),
              cl::desc("Test this peer of a protocol, and play the others"),
              OptionOf{Test});
static cl::opt<bool> Coverage("coverage",
                              cl::desc("Report the coverage in full"),
                              OptionOf{Test});
static cl::opt<std::string>
    JUnit("junit", cl::value_desc("file"),
          cl::desc("Also write the results as JUnit XML"), OptionOf{Test});
static cl::opt<bool> AsJSON("json", cl::desc("Print one JSON object a line"),
                            OptionOf{Test});

static ExitCode run() {
  return runOnFiles([](Compilation &C, raw_ostream &OS) -> Expected<ExitCode> {
    if (Strategy != "long" && Strategy != "short")
      return inputError("--strategy is 'long' or 'short', not '" + Strategy +
                        "'");
    if (!Online && Seed.getNumOccurrences() + Steps.getNumOccurrences())
      return inputError("--seed and --steps need --online");
    TestOptions Options{.IsShort = Strategy == "short",
                        .IsPairwise = Pairwise,
                        .Peer = UnderTest,
                        .Replay = Replay,
                        .Timeouts = {Timeouts.begin(), Timeouts.end()},
                        .IsOnline = Online,
                        .KeepsGoing = KeepGoing,
                        .Seed = Seed,
                        .NumSteps = Steps,
                        .AsJSON = AsJSON,
                        .ShowsCoverage = Coverage,
                        .JUnit = JUnit};
    if (Hyperstates.getNumOccurrences())
      Options.ByHyperstates = Hyperstates.getValue();
    if (Run.getNumOccurrences())
      Options.Command = Run.getValue();
    return runTest(C, Options, OS);
  });
}
