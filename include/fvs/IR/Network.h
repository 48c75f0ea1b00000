//===- Network.h - Peers that talk through queues -------------------------===//
//
// The structure of a `composition`. Engine/LowerNetwork.h makes one automaton
// of it, which is the unit that a module holds.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_IR_NETWORK_H
#define FVS_IR_NETWORK_H

#include "fvs/IR/Automaton.h"

namespace fvs {

constexpr unsigned NoMember = UINT32_MAX;
/// The most members of a network, and the longest queue that is searched.
constexpr unsigned MaxMembers = 250, MaxQueueLength = 1000;

/// A single peer, or one of a family.
struct Member {
  const Peer *P = nullptr;
  Value Index = 0;
  /// It shares no variable with another member.
  const GuardedAutomaton *Body = nullptr;
  /// Stands for its control state in the properties of the whole.
  const Variable *Control = nullptr;

  /// As in "Server" or "Worker[2]".
  std::string name(Context &Ctx) const {
    return P->Name.str() +
           (P->IndexTy ? "[" + Ctx.str(*P->IndexTy, Index) + "]" : "");
  }
};

/// A queue of its own, from one member to another.
struct Channel {
  unsigned From = 0, To = 0;
  bool IsLossy = false;
  /// 0 for none.
  unsigned Capacity = 0;
};

struct Network {
  std::vector<Member> Members;
  std::vector<Channel> Channels;
  /// The name, interface, invariants, signals and fairness of the whole. It has
  /// no state, and reads the members' variables.
  GuardedAutomaton Whole;
};

} // namespace fvs

#endif // FVS_IR_NETWORK_H
