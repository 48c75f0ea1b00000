//===- Peers.h - Checking and projecting conversations --------------------===//
//
// docs/realizability.md has the definitions, and says what each verdict means.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_PEERS_PEERS_H
#define FVS_PEERS_PEERS_H

#include "fvs/Check/Finding.h"
#include "fvs/Peers/Chart.h"
#include "fvs/Support/Budget.h"

namespace llvm::json {
class OStream;
} // namespace llvm::json

namespace fvs {

/// One of the sufficient conditions.
struct Condition {
  StringRef Name;
  /// Nothing if a limit left it undecided.
  std::optional<bool> Holds = true;
  /// Why it fails, and the messages that lead there.
  std::string Detail;
  std::vector<std::string> After;
};

struct PeerFacts {
  /// What decided, such as "conditions" or "search"; empty if nothing did.
  StringRef Argument;
  /// The bound is 0 if no queue was searched.
  QueueOptions Queues;
  std::vector<Condition> Conditions;
  std::optional<Chart> Run;

  /// As in "by search, p2p, bound 2".
  std::string summary() const;
  void addTo(llvm::json::OStream &J) const;
  void printDetails(raw_ostream &OS) const;
};

/// The structure of \p U, if it is a composition of peers.
inline const Network *networkOf(const Unit &U) {
  const auto *A = dyn_cast<GuardedAutomaton>(&U);
  return A ? A->Peers : nullptr;
}

/// Whether \p U is a top-down system whose steps are all messages; or, with
/// \p OrOwnEvents, messages and peers' own events.
bool isConversation(const Unit &U, bool OrOwnEvents = false);

/// Whether the projections of the conversation \p U implement it.
Expected<Finding> checkRealizability(Module &M, const Unit &U,
                                     QueueOptions Queues, Budget &Limits);

/// As checkSystem(), for a composition; with its synchronizability.
Error checkNetwork(Module &M, const Unit &U, const CheckRequest &Request,
                   QueueOptions Queues, Budget &Limits, unsigned Threads,
                   FindingSink Report);

/// Draws the run of \p F, in place of its remarks on the variables of \p
/// Lowered.
void drawWitness(Module &M, const LoweredNetwork &Lowered, Finding &F,
                 PeerFacts &Facts);

/// The peers of the conversation \p U. They keep its variables if its guards
/// are deterministic, and otherwise spell out every value. A peer may
/// receive more than \p U can send it. The one called \p Only does not: it has
/// exactly what it sees of \p U, and the others may then be left idle.
Expected<const Network &> projectPeers(Module &M, const Unit &U, Budget &Limits,
                                       StringRef Only = {});

/// The member of \p N that is called \p Name, as a system of its own: its trace
/// is what it sends and receives.
Expected<std::unique_ptr<GuardedAutomaton>>
isolatePeer(Module &M, const Network &N, StringRef Name);

/// The other members of \p N, as \p Alone sees them, which isolatePeer() has
/// made. They allow the receives of the messages that they can have sent it,
/// and every other step of it. \p Queues needs a Bound.
GuardedAutomaton surroundPeer(Context &Ctx, const Network &N,
                              const GuardedAutomaton &Alone,
                              QueueOptions Queues);

/// Writes a .ga file with the peers of each of \p Systems.
Error writeProjections(Module &M, ArrayRef<const Unit *> Systems,
                       Budget &Limits, raw_ostream &OS);

/// Writes Promela with no claims, in which the members share only channels.
/// If the members are too large, it fails with a LimitError and writes nothing.
Error writeProctypes(Module &M, const Network &N, QueueOptions Queues,
                     Budget &Limits, raw_ostream &OS);

} // namespace fvs

#endif // FVS_PEERS_PEERS_H
