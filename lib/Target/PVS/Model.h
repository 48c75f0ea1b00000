//===- Model.h - A system in the form that a theory has -------------------===//
//
// Statements, `any`, ghosts and errors are gone: what is left is a list of
// guarded assignments at each control state. The theory is printed from this,
// and the proofs are searched for in it, so the two cannot drift apart.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_TARGET_PVS_MODEL_H
#define FVS_LIB_TARGET_PVS_MODEL_H

#include "Allowance.h"
#include "Logic.h"
#include "fvs/IR/Automaton.h"
#include "fvs/IR/Module.h"
#include <map>
#include <set>

namespace fvs::pvs {

struct Branch {
  StateId To = 0;
  /// Null for a start.
  const Event *Ev = nullptr;
  /// It reads, as Args and Updates do, only parameters that have no Args.
  const Expr *Guard = nullptr;
  /// One for each parameter; null for any value.
  std::vector<const Expr *> Args;
  /// The number of a variable, and its whole new value.
  std::vector<std::pair<unsigned, const Expr *>> Updates;
};

struct Place {
  StringRef Name;
  const Expr *Final = nullptr;
  std::vector<Branch> Out;
};

/// One instance of a `fair` line.
struct FairStep {
  bool IsStrong = false;
  const Expr *Ready = nullptr, *Taken = nullptr;
};

/// What a listed system knows of each place.
struct Table {
  std::string Name;
  const Type *Ty = nullptr;
  std::vector<const Expr *> Values;
  /// Whether the values read the event and the next state.
  bool ReadsStep = false;
};

class Model {
public:
  /// Fails with a LimitError for what only listed() can express.
  /// \p Ghosts become variables, if the system defines all that they read.
  static Expected<Model> of(Module &M, const GuardedAutomaton &A,
                            ArrayRef<const Signal *> Ghosts,
                            Allowance &Allowed);
  /// Explores any system, and makes a place of each state. Fails with a
  /// LimitError if there are more than \p MaxStates.
  static Expected<Model> listed(Module &M, const Unit &U,
                                ArrayRef<const Signal *> Ghosts,
                                Allowance &Allowed, uint64_t MaxStates);

  /// \p E over the variables alone: defined signals and ghosts are spelled
  /// out, and each Enabled has an Ev, with that event's arguments as operands.
  const Expr *lower(const Expr *E);
  /// \p Test, so that it reads an argument only at a step that has it.
  const Expr *byEvent(const Expr *Test);
  const Expr *isAt(StateId S);
  const Expr *isError();
  /// That the step is in no trace.
  const Expr *isInternal();
  /// Null if the model does not define \p S.
  const Expr *definition(const Signal &S) const { return Signals.lookup(&S); }
  /// That the step changes one of \p Watched, at some of its arguments.
  const Expr *changes(ArrayRef<const Signal *> Watched);
  /// When \p S, which the model defines, is an error at some arguments.
  const Expr *signalFault(const Signal &S);
  /// The number in Tables of what \p E reads, if it is such a node.
  static std::optional<size_t> tableOf(const Expr &E) {
    return E.K == Expr::At && E.Imm < -1 ? std::optional(-2 - E.Imm)
                                         : std::nullopt;
  }
  bool canFail() const { return ErrorPlace != NoState; }

  Module &M;
  const Unit &Source;
  Allowance &Allowed;
  Logic L;
  std::vector<const Variable *> Variables;
  std::vector<Place> Places;
  std::vector<Branch> Starts;
  /// Where a step leads that is an error in the model.
  StateId ErrorPlace = NoState;
  /// The alphabet's, then the internal ones, and last Stopped.
  std::vector<const Event *> Events;
  /// What a finite run does for ever once it has ended.
  const Event *Stopped = nullptr;
  bool HasInternalSteps = false;
  /// Whether a run stops only where no step is left.
  bool KeepsGoing;
  /// Whether it has an acceptance condition, which unlike fairness may leave a
  /// prefix with no run.
  bool HasAcceptance = false;
  /// Whether the system has fairness that Fair does not state.
  bool LacksFairness = false;
  /// Whether each place is a state that the search has found.
  bool IsListed = false;
  /// Each is false where it is an error, and InvariantFaults says where that
  /// is.
  std::vector<Invariant> Invariants;
  std::vector<const Expr *> InvariantFaults;
  /// When an invariant, a signal or the test for a final state is an error; may
  /// be null.
  const Expr *StateFault = nullptr;
  std::vector<FairStep> Fair;
  std::vector<Table> Tables;
  /// Whether PVS can evaluate every step from a state that is spelled out. If
  /// so, these are the values that each parameter of an event can have.
  bool IsRunnable = false;
  std::map<const Field *, std::set<Value>> ArgumentValues;
  /// If some edges restrict free signals: each restriction, and its steps.
  std::vector<std::pair<Label, const Expr *>> Restrictions;

private:
  friend class BranchBuilder;
  friend class Lister;

  Model(Module &M, const Unit &Source, Allowance &Allowed);
  /// Registers \p Ev, or makes the event of the internal steps with no name.
  const Event *stepEvent(const Event *Ev);
  StateId errorPlace();
  const Expr *ghostAfter(const Signal &Ghost);
  void addGhosts(ArrayRef<const Signal *> Ghosts);
  const Expr *tabulate(Table T);
  bool listArguments();
  void finish();

  const Event *Unnamed = nullptr;
  /// Each reads the signal's Params.
  llvm::DenseMap<const Signal *, const Expr *> Signals;
};

} // namespace fvs::pvs

#endif // FVS_LIB_TARGET_PVS_MODEL_H
