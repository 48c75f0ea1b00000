//===- LowerNetwork.h - Peers and queues as one automaton -----------------===//
//
// Each member's control state and each queue becomes a variable, and receives
// and losses become internal steps. Whatever runs, checks or proves an
// automaton then does the same for a composition.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_ENGINE_LOWERNETWORK_H
#define FVS_ENGINE_LOWERNETWORK_H

#include "fvs/IR/Module.h"
#include "fvs/IR/Network.h"

namespace fvs {

struct QueueOptions {
  /// Whether each ordered pair of members has a queue; if not, each member has.
  bool IsPairwise = false;
  /// A send that would make a queue with no capacity longer than this is a
  /// limit of the search, and never blocks. 0 is no bound.
  unsigned Bound = 0;
  /// Nothing else happens while a message is on its way. That is a rendezvous,
  /// provided that the receiver can always take it.
  bool IsRendezvous = false;
  /// The steps only read each queue, through a QueueView, and the caller does
  /// the sends, receives and losses. It needs a Bound.
  bool HasChannels = false;
};

/// The queues between some members.
class Wiring {
public:
  struct Queue {
    Channel Ends;
    /// Whether it is the receiver's mailbox, and Ends.From means nothing.
    bool IsMailbox = false;
    SmallVector<unsigned, 2> Senders;
    SmallVector<const Event *, 4> Carries;
  };

  explicit Wiring(bool IsPairwise, ArrayRef<Channel> Channels = {})
      : IsPairwise(IsPairwise), Channels(Channels) {}
  /// With every queue that a transition of \p N may send to.
  Wiring(Context &Ctx, const Network &N, bool IsPairwise);

  void connect(unsigned From, unsigned To, const Event &Message);
  unsigned between(unsigned From, unsigned To) const {
    return Numbers.at({From, To});
  }
  /// Whether every queue has a capacity.
  bool isBounded() const {
    return llvm::all_of(Queues, [](const Queue &Q) { return Q.Ends.Capacity; });
  }

  std::vector<Queue> Queues;

private:
  bool IsPairwise;
  ArrayRef<Channel> Channels;
  llvm::DenseMap<std::pair<unsigned, unsigned>, unsigned> Numbers;
};

/// One step of one member, or of a lossy queue.
struct PeerAction {
  enum Kind : uint8_t { Send, Receive, Own, Internal, Lose };
  Kind K = Internal;
  unsigned Who = NoMember, Queue = 0;
};

/// The variables through which steps see a queue that the caller keeps.
struct QueueView {
  const Variable *Length = nullptr;
  /// For each kind that the queue carries: whether its head is of that kind,
  /// and then the arguments.
  SmallVector<const Variable *> IsNext;
  SmallVector<SmallVector<const Variable *, 2>> Fields;
};

struct LoweredNetwork {
  std::unique_ptr<GuardedAutomaton> A;
  /// One for each transition. A loss has the message's place as its argument.
  std::vector<PeerAction> Actions;
  Wiring Wires;
  /// For each transition, the member's own that it came from, if any.
  std::vector<const Transition *> Sources;
  /// With HasChannels, one for each queue.
  std::vector<QueueView> Views;
};

LoweredNetwork lowerNetwork(Context &Ctx, const Network &N,
                            QueueOptions Options = {});

/// The index, in its family, of one end of the message \p S; nothing if that
/// cannot be evaluated.
std::optional<Value> indexAt(Context &Ctx, const Endpoint &End, const Step &S);

} // namespace fvs

#endif // FVS_ENGINE_LOWERNETWORK_H
