//===- TestPeer.cpp - Testing one peer of a protocol ----------------------===//

#include "fvs/Driver/TestPeer.h"
#include "fvs/Driver/Peers.h"
#include "fvs/Peers/Peers.h"

using namespace fvs;

/// Such a system is its own projection, and keeps its data and its rules.
static bool seesEveryStep(const Peer &P, const Unit &U) {
  return !P.IndexTy && !networkOf(U) &&
         llvm::all_of(U.Shows.Offers, [&](const Event *Ev) {
           return Ev->Sender.P == &P || Ev->Receiver.P == &P;
         });
}

Error fvs::putPeerUnderTest(Compilation &C, StringRef Name) {
  Expected<std::vector<const Unit *>> Systems = C.selectedSystems();
  if (!Systems)
    return Systems.takeError();
  const Peer *P = C.M.Symbols.findPeer(Name.split('[').first.trim().trim('`'));
  Unit *U =
      Systems->size() == 1 ? C.M.findUnit(Systems->front()->Name) : nullptr;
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
  return Error::success();
}
