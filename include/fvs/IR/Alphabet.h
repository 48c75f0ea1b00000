//===- Alphabet.h - What can be seen at a step ----------------------------===//

#ifndef FVS_IR_ALPHABET_H
#define FVS_IR_ALPHABET_H

#include "fvs/IR/Expr.h"

namespace fvs {

struct Peer {
  StringRef Name;
  Location Loc;
  /// The index of a family, as in Worker[Seat]; null for a single peer.
  const Type *IndexTy = nullptr;
};

/// One end of an event's route. The index reads the event's arguments.
struct Endpoint {
  const Peer *P = nullptr;
  const Expr *Index = nullptr;
};

struct Event {
  StringRef Name;
  Location Loc;
  std::vector<Field> Params;
  /// A message has both; a peer's own event has only a sender.
  Endpoint Sender, Receiver;
  /// An internal action has a name and parameters, for fairness and reports,
  /// but it is in no trace, and not among the alphabet's events.
  bool IsInternal = false;
  /// Its position among the alphabet's events.
  unsigned Index = 0;
};

/// `on When => Val`, in the definition of a ghost.
struct GhostClause {
  const Expr *When = nullptr, *Val = nullptr;
};

/// Whatever has a value at every step.
struct Signal {
  enum Kind : uint8_t {
    /// Any value at any step; logs give it.
    Free,
    /// A system defines it from its state.
    Derived,
    /// Only rules constrain it.
    FreeGhost,
    /// Initial and Clauses define it from the steps so far.
    DefinedGhost
  };

  Kind K = Free;
  StringRef Name;
  Location Loc;
  const Type *Ty = nullptr;
  std::vector<const Variable *> Params;
  const Expr *Initial = nullptr;
  /// These may read defined ghosts as they are before the step, and no free
  /// ghost.
  std::vector<GhostClause> Clauses;

  bool isGhost() const { return K >= FreeGhost; }
};

/// The peers, events and signals of a module, each in declaration order.
class Alphabet {
public:
  ArrayRef<const Peer *> peers() const { return Peers; }
  ArrayRef<const Event *> events() const { return Events; }
  ArrayRef<const Signal *> signals() const { return Signals; }

  /// The name must be new.
  void add(const Peer *P) { Peers.push_back(P); }
  void add(Event *E);
  void add(const Signal *S);

  const Peer *findPeer(StringRef Name) const;
  const Event *findEvent(StringRef Name) const {
    return EventsByName.lookup(Name);
  }
  const Signal *findSignal(StringRef Name) const {
    return SignalsByName.lookup(Name);
  }

private:
  std::vector<const Peer *> Peers;
  std::vector<const Event *> Events;
  std::vector<const Signal *> Signals;
  llvm::StringMap<const Event *> EventsByName;
  llvm::StringMap<const Signal *> SignalsByName;
};

} // namespace fvs

#endif // FVS_IR_ALPHABET_H
