//===- Compile.cpp - fvs compile ------------------------------------------===//

#include "fvs/Driver/Compile.h"
#include "Command.h"
#include "fvs/Driver/Peers.h"

using namespace fvs;
namespace cl = llvm::cl;

static ExitCode run();
static Command Compile("compile", "Run a backend, after its default pipeline",
                       run);

static cl::opt<std::string>
    To("to", cl::Required, cl::value_desc("backend"),
       cl::desc("What to write, such as cpp, hoa, dot or air"),
       cl::sub(Compile), cl::cat(toolOptions()));
static cl::opt<std::string>
    OnlyPeer("peer", cl::value_desc("name"),
             cl::desc("Compile one peer of a protocol or composition"),
             cl::sub(Compile), cl::cat(toolOptions()));

static ExitCode run() {
  return runOnFiles(
      [](Compilation &C, raw_ostream &OS) {
        if (Error E = OnlyPeer.empty() ? Error::success()
                                       : projectOnPeer(C, OnlyPeer))
          return holdsUnless(std::move(E));
        return holdsUnless(compileTo(C, To, emitOptions(), OS));
      },
      [](Compilation &C) { prepareFor(C, To); });
}
