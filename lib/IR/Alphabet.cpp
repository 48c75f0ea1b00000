//===- Alphabet.cpp - What can be seen at a step --------------------------===//

#include "fvs/IR/Alphabet.h"

using namespace fvs;

void Alphabet::add(Event *E) {
  assert(!E->IsInternal && !findEvent(E->Name) && "not a new visible event");
  E->Index = Events.size();
  Events.push_back(E);
  EventsByName[E->Name] = E;
}

void Alphabet::add(const Signal *S) {
  assert(!findSignal(S->Name) && "not a new signal");
  Signals.push_back(S);
  SignalsByName[S->Name] = S;
}

const Peer *Alphabet::findPeer(StringRef Name) const {
  auto It =
      llvm::find_if(Peers, [&](const Peer *P) { return P->Name == Name; });
  return It == Peers.end() ? nullptr : *It;
}
