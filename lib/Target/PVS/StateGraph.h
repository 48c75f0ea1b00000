//===- StateGraph.h - A finite graph of a system's states -----------------===//
//
// A node is a set of states, given by facts about the variables that a proof
// keeps track of. A covering graph has an arc for every step that the system
// may take, with any number of opaque values, and so proves that things hold.
// An exact graph has only steps that it surely can take, and so refutes them.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_TARGET_PVS_STATEGRAPH_H
#define FVS_LIB_TARGET_PVS_STATEGRAPH_H

#include "Symbolic.h"
#include "llvm/ADT/DenseSet.h"

namespace fvs::pvs {

/// What a graph has to tell.
struct Question {
  /// Their values are part of each node, and never change.
  std::vector<const Variable *> Params;
  /// Tests on a step. An arc's letter says which of them hold.
  std::vector<const Expr *> Atoms;
  /// A test on a state, for holdsAt(); may be null.
  const Expr *Claim = nullptr;
  /// Whether a run that may end takes the event Model::Stopped.
  bool WithStops = false;
  bool FindsDeadlocks = false;
  /// Whether the proof is always by rewriting.
  bool IsRewritten = false;
};

class StateGraph {
public:
  struct Arc {
    uint32_t Letter, To;
    /// In an exact graph, the step.
    const Event *Ev = nullptr;
    SmallVector<Term, 2> Args;
  };
  struct Node {
    std::vector<Arc> Out;
    /// In an exact graph, whether it surely has no step; otherwise, whether it
    /// may have none.
    bool IsStuck = false;
    /// If not, one of these canTake() nodes holds.
    std::vector<const Expr *> Escapes;
  };

  /// Calls \p Suffices on ever finer covering graphs, and gives the first that
  /// it accepts. If there is none, \p Reason says why.
  static std::unique_ptr<StateGraph>
  cover(Model &Sys, const Question &Q,
        function_ref<bool(StateGraph &)> Suffices, std::string &Reason);
  /// Explores, breadth first, until \p IsGoal or a limit stops it.
  static std::unique_ptr<StateGraph>
  exact(Model &Sys, const Question &Q,
        function_ref<bool(StateGraph &, uint32_t)> IsGoal = nullptr);
  /// A graph with no steps, and a node for each case of the parameters.
  static std::unique_ptr<StateGraph> cases(Model &Sys, const Question &Q,
                                           bool IsExact);

  StateId placeOf(uint32_t N) const { return Keys[N][0]; }
  /// The summary of a variable or, after those, of a parameter.
  Term valueOf(uint32_t N, size_t Slot) const { return Keys[N][1 + Slot]; }
  bool letterHas(uint32_t Letter, size_t Atom) const {
    return Alphabet[Letter][Atom];
  }
  uint32_t numLetters() const { return Alphabet.size(); }
  bool holdsAt(uint32_t N, const Expr *E);
  /// The opaque values that node \p N tells apart. Those below FreshOpaque
  /// stand for parameters.
  std::vector<Value> namedAt(uint32_t N) const;
  /// An expression for \p V, which has no unknown part.
  const Expr *literal(Term V, const Type &T, uint32_t N);
  const Expr *parameter(uint32_t N, size_t I);
  /// The arguments of the step of \p A, in an exact graph.
  std::vector<const Expr *> argumentsOf(const Arc &A);

  static Value standIn(size_t Param) { return -2 - Value(Param); }

  StateGraph(Model &Sys, const Question &Q, VariableMask Tracked, bool IsExact);

  Model &Sys;
  Question Q;
  Symbolic Eval;
  bool IsExact;
  /// Whether each node is one state, for PVS to evaluate the steps from.
  bool IsEvaluated = false;
  std::vector<Node> Nodes;
  std::vector<uint32_t> Firsts;
  /// The opaque values that have names.
  std::vector<Value> Constants;

private:
  static std::unique_ptr<StateGraph>
  abstract(Model &Sys, const Question &Q,
           function_ref<bool(StateGraph &)> Suffices, std::string &Reason);
  /// Gives whether the graph is whole.
  bool explore();
  bool isFull() const;
  void addParameters(function_ref<void(ArrayRef<Term>)> Visit);
  void addFirsts();
  void enter(uint32_t N);
  uint32_t nodeFor(const SymbolicState &S, ArrayRef<Term> Params);
  void addArc(uint32_t From, const SymbolicState &To);
  SmallVector<Value> candidates(const Type &T) const;
  void addSteps(uint32_t N, const Branch &B);
  bool findEscape(uint32_t N, const Branch &B);
  void findStuck(uint32_t N);
  void expand(uint32_t N);
  VariableMask mostVaried() const;

  VariableMask Tracked;
  size_t MaxNodes, Work = 0;
  InternTable Keys, Alphabet;
  llvm::DenseSet<std::pair<uint32_t, uint32_t>> KnownArcs;
};

} // namespace fvs::pvs

#endif // FVS_LIB_TARGET_PVS_STATEGRAPH_H
