//===- Compile.cpp - fvs compile ------------------------------------------===//

#include "fvs/Driver/Compile.h"
#include "Command.h"

using namespace fvs;
namespace cl = llvm::cl;

static ExitCode run();
static Command Compile("compile", "Run a backend, after its default pipeline",
                       run);

static cl::opt<std::string>
    To("to", cl::Required, cl::value_desc("backend"),
       cl::desc("What to write, such as cpp, hoa, dot or air"),
       OptionOf{Compile});
static cl::opt<std::string>
    OnlyPeer("peer", cl::value_desc("name"),
             cl::desc("Compile one peer of a protocol or composition"),
             OptionOf{Compile});

static cl::opt<std::string>
    Depfile("depfile", cl::value_desc("file"),
            cl::desc("List the files that were read, for make or Ninja"),
            OptionOf{Compile});

static ExitCode run() {
  return runOnFiles(
      [](Compilation &C, raw_ostream &OS) {
        return holdsUnless(
            runCompile(C, {To, OnlyPeer, Depfile, emitOptions()}, OS));
      },
      [](Compilation &C) { prepareFor(C, To); });
}
