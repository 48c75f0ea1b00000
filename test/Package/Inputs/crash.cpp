// A tool whose pass has a bug.

#include "fvs/Driver/OptMain.h"
#include "fvs/Driver/Pass.h"

using namespace fvs;

static Error runBuggy(Compilation &, StringRef) { __builtin_trap(); }

int main(int Argc, char **Argv) {
  registerPass({"buggy", "", "Crash", Form::Any, Keeps::Branching, runBuggy});
  return optMain(Argc, Argv);
}
