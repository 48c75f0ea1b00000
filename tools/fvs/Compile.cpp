//===- Compile.cpp - fvs compile ------------------------------------------===//

#include "fvs/Driver/Compile.h"
#include "Command.h"
#include "fvs/Driver/Load.h"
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

static cl::opt<std::string>
    Depfile("depfile", cl::value_desc("file"),
            cl::desc("List the files that were read, for make or Ninja"),
            cl::sub(Compile), cl::cat(toolOptions()));

static Error compileFiles(Compilation &C, raw_ostream &OS) {
  EmitOptions Options = emitOptions();
  if (!Depfile.empty() && Options.OutputPath == "-")
    return inputError("--depfile needs -o, which names what depends on them");
  if (!OnlyPeer.empty())
    if (Error E = projectOnPeer(C, OnlyPeer))
      return E;
  if (Error E = compileTo(C, To, Options, OS); E || Depfile.empty())
    return E;
  return writeOutput(Depfile, [&](raw_ostream &Rule) {
    printDependencies(C, Options.OutputPath, Rule);
    return Error::success();
  });
}

static ExitCode run() {
  return runOnFiles(
      [](Compilation &C, raw_ostream &OS) {
        return holdsUnless(compileFiles(C, OS));
      },
      [](Compilation &C) { prepareFor(C, To); });
}
