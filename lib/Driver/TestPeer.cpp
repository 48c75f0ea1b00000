//===- TestPeer.cpp - Testing one peer of a protocol ----------------------===//

#include "TestPeer.h"
#include "fvs/Driver/Peers.h"
#include "fvs/IR/Composition.h"
#include "fvs/Peers/Peers.h"

using namespace fvs;

/// Such a system is its own projection, and keeps its data and its rules.
static bool seesEveryStep(const Peer &P, const Unit &U) {
  return !P.IndexTy && !networkOf(U) &&
         llvm::all_of(U.Shows.Offers, [&](const Event *Ev) {
           return Ev->Sender.P == &P || Ev->Receiver.P == &P;
         });
}

/// Replaces the one unit, a member of \p N, by a machine in which it runs with
/// the others.
static void addSurroundings(Compilation &C, const Network &N) {
  const GuardedAutomaton *Alone =
      C.M.Ctx.create(cast<GuardedAutomaton>(*C.M.Units[0]));
  const GuardedAutomaton *Others = C.M.Ctx.create(surroundPeer(
      C.M.Ctx, N, *Alone, {C.Options.IsPairwise, C.Options.QueueBound}));
  auto Whole = std::make_unique<Composition>();
  Whole->Name = Alone->Name;
  Whole->Loc = Alone->Loc;
  Whole->Root = {.K = Term::Synchronous,
                 .Operands = {{.Target = Alone}, {.Target = Others}}};
  Whole->deriveInterface(C.M.Symbols);
  C.M.Units[0] = std::move(Whole);
}

Error fvs::putPeerUnderTest(Compilation &C, StringRef Name) {
  Expected<std::vector<const Unit *>> Systems = C.selectedSystems();
  if (!Systems)
    return Systems.takeError();
  const Peer *P = C.M.Symbols.findPeer(Name.split('[').first.trim().trim('`'));
  Unit *U =
      Systems->size() == 1 ? C.M.findUnit(Systems->front()->Name) : nullptr;
  const Network *N = U ? networkOf(*U) : nullptr;
  if (!P || !U || Name.contains('[') || !seesEveryStep(*P, *U)) {
    if (Error E = projectOnPeer(C, Name))
      return E;
    U = C.M.Units.front().get();
  }
  U->Shows.Observable.clear();
  for (const Event *Ev : U->Shows.Offers) {
    if (Ev->Sender.P == P && Ev->Receiver.P == P)
      return inputError(Ev->Loc, "'" + Name + "' may both send and receive '" +
                                     Ev->Name +
                                     "', which a test cannot tell apart");
    if (Ev->Sender.P == P)
      U->Shows.Observable.push_back(Ev);
  }
  if (N)
    addSurroundings(C, *N);
  return Error::success();
}
