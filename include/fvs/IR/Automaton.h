//===- Automaton.h - Automata, with variables and without -----------------===//

#ifndef FVS_IR_AUTOMATON_H
#define FVS_IR_AUTOMATON_H

#include "fvs/IR/Graph.h"
#include "fvs/IR/Unit.h"

namespace fvs {

struct Network;

/// A state that stands for an error in the model, or for a broken invariant.
struct Fault {
  StateId State = NoState;
  /// The invariant's name. If it is empty this is an error in the model, and
  /// the state is not final and has no edge.
  StringRef Invariant;
  StringRef Message;
  Location Loc;
};

/// An automaton without variables.
class Automaton : public Unit {
public:
  explicit Automaton(Role Purpose = Role::System) : Unit(Kind::Flat, Purpose) {}
  static bool classof(const Unit *U) { return U->kind() == Kind::Flat; }

  Graph G;
  /// These two describe the states, so a pass that renumbers them drops both.
  /// There is a name for every state, or for none.
  std::vector<StringRef> StateNames;
  std::vector<Fault> Faults;
};

struct StateVariable {
  const Variable *Var = nullptr;
  /// Its start value, which may read earlier variables; null for `any`.
  const Expr *Initial = nullptr;
  /// The `where` of an `any`, which may read this variable too; may be null.
  const Expr *Where = nullptr;
};

struct ControlState {
  StringRef Name;
  Location Loc;
  bool IsStart = false;
  /// When it is final; null for never.
  const Expr *Final = nullptr;
};

/// Stands for one step for each value of the event's parameters at which Guard
/// holds, they equal Args, and Body is possible. Args are evaluated only where
/// Guard holds. All three may read the parameters as Expr::Argument, except
/// that Args read none.
struct Transition {
  StateId From = 0, To = 0;
  Location Loc;
  /// Null for an internal step with no name.
  const Event *Ev = nullptr;
  /// In a peer: it takes the message Ev from its queue, and does not send it.
  bool IsReceive = false;
  /// Body gives the last parameter, by a Return on every path through it.
  bool Returns = false;
  /// May be null.
  const Expr *Guard = nullptr;
  /// One for each parameter; null for any value.
  std::vector<const Expr *> Args;
  std::vector<Stmt> Body;
};

struct Invariant {
  StringRef Name;
  Location Loc;
  const Expr *Holds = nullptr;
};

/// How a system computes a Signal::Derived from its state.
struct SignalDefinition {
  const Signal *Sig = nullptr;
  /// Reads the state and Sig->Params.
  const Expr *Val = nullptr;
};

/// One condition for each value of Params, about the steps that match Steps.
struct Fairness {
  bool IsStrong = false;
  Location Loc;
  std::vector<const Variable *> Params;
  /// A label, which may name an internal action and read the state.
  const Expr *Steps = nullptr;
  /// In a peer: it is about receiving those messages.
  bool IsReceive = false;
};

/// An automaton with variables: a protocol, a grammar, a peer, or a model,
/// which has one control state. The latest message `$m`, and a nonterminal's
/// parameters, are ordinary variables here.
class GuardedAutomaton : public Unit {
public:
  GuardedAutomaton() : Unit(Kind::Guarded, Role::System) {}
  static bool classof(const Unit *U) { return U->kind() == Kind::Guarded; }

  /// Bound by the composition that uses it, as a family member's index is.
  std::vector<const Variable *> Params;
  std::vector<StateVariable> Variables;
  std::vector<ControlState> States;
  std::vector<Transition> Transitions;
  std::vector<Invariant> Invariants;
  std::vector<SignalDefinition> Signals;
  std::vector<Fairness> Fair;
  /// If set, the peers and queues that all the above was lowered from.
  const Network *Peers = nullptr;
  /// Of a model, and all read its state: what a test compares with the
  /// program, what tells hyperstates apart, and distances to make smaller.
  std::vector<const Expr *> Views, Hyperstates, Goals;
};

} // namespace fvs

#endif // FVS_IR_AUTOMATON_H
