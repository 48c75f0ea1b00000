//===- Machine.h - Peers as tables of concrete steps ----------------------===//

#ifndef FVS_LIB_PEERS_MACHINE_H
#define FVS_LIB_PEERS_MACHINE_H

#include "Conversation.h"
#include "fvs/Engine/System.h"

namespace fvs::peers {

/// One member. A body with data is tabulated as a search asks for it, since
/// often only the other members keep its variables in range.
class Machine {
public:
  struct Arc {
    Letter On;
    StateId To;
    /// For a send, its queue; otherwise NoMember.
    unsigned Queue = NoMember;
  };
  struct Local {
    bool IsFinal = false;
    /// Sends, own events and internal steps.
    SmallVector<Arc, 2> Out;
    /// The queues from which it may receive.
    SmallVector<unsigned, 1> Reads;
    /// By letter. An arc to NoState records that the letter is refused.
    SmallVector<Arc, 2> In;
  };

  Machine(unsigned Who, Post &Mail, const Wiring &Wires, const Graph &G);
  Machine(unsigned Who, Post &Mail, const Wiring &Wires, Module &M);

  const Local &at(StateId S) {
    if (LLVM_UNLIKELY(!States[S]))
      tabulate(S);
    return *States[S];
  }
  /// The ways to receive \p L, in a state that at() has been asked about.
  ArrayRef<Arc> take(StateId S, Letter L);
  StateId size() const { return States.size(); }

  SmallVector<StateId, 1> Starts;
  /// If not empty, why some step is missing from the tables.
  std::string Fault;

private:
  StateId number(const State &S);
  void tabulate(StateId S);
  bool isStep(const Successor &Next);

  Post &Mail;
  const Wiring &Wires;
  std::vector<std::unique_ptr<Local>> States;

  /// The body's receives and its other transitions, so that neither is tried
  /// for the sake of the other.
  struct Half {
    std::unique_ptr<GuardedAutomaton> A;
    std::unique_ptr<System> Sys;
  } Receives, Others;
  std::vector<SmallVector<unsigned, 1>> ReadsAt;
  std::vector<Value> Tuples;
  llvm::DenseMap<Value, StateId> Numbers;
};

/// Some members, and the queues between them.
struct Ensemble {
  /// The projections of the trimmed graph \p G, which accepts something.
  static Expected<std::unique_ptr<Ensemble>>
  project(const Graph &G, Post &Mail, bool IsPairwise, Budget &Limits);
  static std::unique_ptr<Ensemble> of(Module &M, const Network &N, Post &Mail,
                                      bool IsPairwise);

  /// Calls \p Visit with each combination of start states.
  Error forEachStart(function_ref<Error(ArrayRef<StateId>)> Visit);
  /// A LimitError if the tables of some member are not whole.
  Error checkFaults() const;
  /// Whether each member reads one queue, which loses nothing.
  bool hasMailboxes() const;

  Post &Mail;
  Wiring Wires;
  std::vector<Machine> Members;
  /// Only from project().
  std::vector<Graph> Projections;
};

/// The members' product under rendezvous.
struct Product {
  Graph G;
  Condition Lossless{"lossless_join"}, Compatible{"synchronous_compatibility"};
  /// False if it was given up, when it had left \p Protocol for good.
  bool IsWhole = true;
};
/// \p Protocol is a minimal graph, or null to leave Lossless undecided.
Expected<Product> synchronize(Ensemble &All, const Graph *Protocol,
                              Budget &Limits);

/// How a state breaks autonomy, as in "can both send and receive"; or empty.
StringRef breachOfAutonomy(bool Sends, bool Receives, bool IsFinal);

/// The three conditions on the projections of \p G.
struct Analysis {
  static Expected<Analysis> of(const Graph &G, Post &Mail, bool IsPairwise,
                               Budget &Limits);
  /// With the fourth condition too; \p Bodies is as for checkGuards().
  static Expected<Analysis> of(const Skeleton &S, Post &Mail, Budget &Limits,
                               std::vector<GuardedAutomaton> *Bodies = nullptr);
  bool meetsConditions() const;

  Graph Protocol;
  std::unique_ptr<Ensemble> Peers;
  std::vector<Condition> Conditions;
  bool CanAlwaysFinish = false;
};

} // namespace fvs::peers

#endif // FVS_LIB_PEERS_MACHINE_H
