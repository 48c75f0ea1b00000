//===- Emit.cpp - The backends, by name -----------------------------------===//

#include "fvs/Driver/Emit.h"
#include "fvs/Driver/Monitor.h"
#include "fvs/Driver/PVS.h"
#include "fvs/Driver/Spin.h"
#include "fvs/Format/Automata.h"
#include "fvs/Format/DOT.h"
#include "fvs/Format/HOA.h"
#include "fvs/Format/Stats.h"
#include "fvs/IR/Text.h"
#include "fvs/Peers/Peers.h"
#include "fvs/Transforms/Project.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;

static Error emitText(Compilation &C, const EmitOptions &, raw_ostream &OS) {
  printModule(C.M, OS);
  return Error::success();
}

static Error emitStats(Compilation &C, const EmitOptions &, raw_ostream &OS) {
  for (const Automaton *A : C.M.all<Automaton>())
    writeStats(*A, OS);
  return Error::success();
}

static Error emitHOA(Compilation &C, const EmitOptions &, raw_ostream &OS) {
  for (const Automaton *A : C.M.all<Automaton>()) {
    if (!A->G.numEdges())
      C.Diags.warning({}, "'" + A->Name +
                              "' has no infinite trace, and HOA holds no "
                              "other; 'att' has the finite ones");
    if (!A->G.hasInternalEdges()) {
      writeHOA(C.M, A->G, A->Name, A->StateNames, OS);
      continue;
    }
    Expected<Graph> Visible = removeInternalEdges(A->G, C.Limits);
    if (!Visible)
      return Visible.takeError();
    writeHOA(C.M, *Visible, A->Name, {}, OS);
  }
  return Error::success();
}

/// For a format that holds one automaton.
template <Error (*Write)(Module &, const Automaton &, raw_ostream &)>
static Error emitOne(Compilation &C, const EmitOptions &, raw_ostream &OS) {
  SmallVector<Automaton *> All = C.M.all<Automaton>();
  if (All.size() != 1)
    return inputError("this format holds one automaton, and there are " +
                      Twine(All.size()) +
                      "; run 'product', or choose with --system or --rule");
  return Write(C.M, *All[0], OS);
}

static Error emitATT(Compilation &C, const EmitOptions &Options,
                     raw_ostream &OS) {
  for (const Automaton *A : C.M.all<Automaton>())
    if (A->G.finalStates().none())
      C.Diags.warning({}, "'" + A->Name +
                              "' has no finite trace, and AT&T text holds no "
                              "other; 'hoa' has the infinite ones");
  return emitOne<writeATT>(C, Options, OS);
}

static Error emitSymbols(Compilation &C, const EmitOptions &, raw_ostream &OS) {
  return writeSymbols(C.M, C.M.all<Automaton>(), OS);
}

static Error emitDOT(Compilation &C, const EmitOptions &, raw_ostream &OS) {
  for (const Automaton *A : C.M.all<Automaton>())
    writeDOT(C.M, *A, OS);
  return Error::success();
}

static Error emitPeers(Compilation &C, const EmitOptions &, raw_ostream &OS) {
  Expected<std::vector<const Unit *>> Systems = C.selectedSystems();
  return Systems ? writeProjections(C.M, *Systems, C.Limits, OS)
                 : Systems.takeError();
}

// Rules are joined, as together they are one specification. Systems stay apart
// from each other and from rules, and only HOA, which holds nothing but a
// language, lets minimizing erase their deadlocks and the names of their
// states.
ArrayRef<Backend> fvs::allBackends() {
  static constexpr Backend Backends[] = {
      {"air", "the IR's text form", "", false, emitText},
      {"ga", "the peers of each protocol, as a composition", "", false,
       emitPeers},
      {"pvs", "PVS theories, with their proofs", "", false, emitPVS, false,
       nullptr, /*SelectsUnits=*/true},
      {"stats", "the size of each automaton, as JSON",
       "product,project<ghosts>,minimize", true, emitStats, false, ""},
      {"hoa", "the infinite traces, in the Hanoi format",
       "product,project<ghosts>,infinite,minimize", true, emitHOA, false,
       "infinite,minimize"},
      {"aut", "the graph, in the Aldebaran format", "product,project<ghosts>",
       true, emitOne<writeAUT>},
      {"att", "the finite traces, as an OpenFst acceptor",
       "product,project<ghosts>,finite,minimize", true, emitATT},
      {"syms", "OpenFst's symbol table for att", "product,project<ghosts>",
       true, emitSymbols},
      {"dot", "a picture, for Graphviz", "product,project<ghosts>,minimize",
       true, emitDOT, false, ""},
      {"cpp", "a monitor, as one C++17 header", "", false, emitCpp, true},
      {"promela", "a system and never claims, for SPIN", "", false, emitPromela,
       false, nullptr, /*SelectsUnits=*/true},
  };
  return Backends;
}

Expected<const Backend &> fvs::findBackend(StringRef Name) {
  SmallVector<StringRef> Names;
  for (const Backend &B : allBackends()) {
    if (B.Name.equals_insensitive(Name))
      return B;
    Names.push_back(B.Name);
  }
  return inputError("unknown format '" + Name + "'; choose one of " +
                    llvm::join(Names, ", "));
}
