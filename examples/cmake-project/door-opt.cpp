// fvs-opt, with one more pass.

#include "fvs/Driver/OptMain.h"
#include "fvs/Driver/Pass.h"
#include "fvs/IR/Automaton.h"
#include "fvs/Transforms/Trim.h"

using namespace fvs;

/// After trimming, each state lies on an accepted path. So the traces that end
/// in any state are the prefixes of the accepted ones.
static Error runPrefixes(Compilation &C, StringRef) {
  for (Automaton *A : C.M.all<Automaton>()) {
    if (Error E = trim(std::move(A->G), C.Limits).moveInto(A->G))
      return E;
    for (StateId S : A->G.states())
      A->G.setFinal(S, true);
  }
  return Error::success();
}

int main(int Argc, char **Argv) {
  registerPass({"prefixes", "", "Also accept each prefix of an accepted trace",
                Form::Flat, Keeps::Language, runPrefixes});
  return optMain(Argc, Argv);
}
