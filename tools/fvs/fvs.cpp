//===- fvs.cpp - The fvs command ------------------------------------------===//

#include "Command.h"
#include "fvs/Driver/Endings.h"

using namespace fvs;

int main(int Argc, char **Argv) {
  InitTool Init(Argc, Argv);
  parseCommandLine(Argc, Argv, "fvs",
                   "a compiler for the behaviour of protocols\n");
  SmallVector<StringRef> Names;
  for (const Command *C : Command::all()) {
    if (*C)
      return int(C->Run());
    Names.push_back(C->getName());
  }
  Diagnostics().error({}, Argc < 2 ? "no command; 'fvs --help' lists them"
                                   : "there is no command named '" +
                                         std::string(Argv[1]) + "'" +
                                         suggest(Argv[1], Names));
  return int(ExitCode::BadInput);
}
