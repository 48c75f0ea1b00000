//===- GraphProof.h - Proving that a graph fits its system ----------------===//

#ifndef FVS_LIB_TARGET_PVS_GRAPHPROOF_H
#define FVS_LIB_TARGET_PVS_GRAPHPROOF_H

#include "Prover.h"

namespace fvs::pvs {

/// Simplifies and splits until nothing changes, and guesses no instance.
constexpr StringRef Reduce = "(reduce :if-match nil)";

/// A path in an exact graph: each node, and the arc taken from it.
using GraphPath = std::vector<std::pair<uint32_t, const StateGraph::Arc *>>;

/// Writes the nodes of a StateGraph into a theory, and the lemmas about single
/// steps. Each is proved by evaluating the system's definition under the facts
/// of one node. The graph's parameters must be bound.
class GraphProof {
public:
  GraphProof(Syntax &Text, StateGraph &G, Theory &T);

  /// The step that makes PVS unfold everything but \p Except.
  std::string unfold(Texts Except = {}) const;
  /// The steps that open the hypothesis `node(k)(s)`, which is formula -1.
  std::string openNode() const;
  /// Those of them that follow once its facts are formulas of their own.
  std::string substituteSets() const;
  /// What node \p N says of the state s.
  std::string facts(uint32_t N, bool WithParams);
  /// A script that runs \p Rest, knowing that node \p N has a step if it has.
  std::string unlessStuck(uint32_t N, StringRef Rest);
  /// In an evaluated graph, with `node(k)(s)` known, the steps that bring in
  /// for s what \p Lemma says of the state of each node.
  static std::string atState(StringRef Lemma);
  /// That the parameters are within their types.
  std::string typing();

  /// For a covering graph: defines size, node, edges and firsts, and proves
  /// `closing` and `starting`. If the question has atoms, \p T must define
  /// them, as atom_0 and so on.
  void proveCover();

  /// After proveCover(), in a theory of the run r in which `given` says that r
  /// is one: defines node_at and letter_at, and proves `beginning` and
  /// `walking`.
  void proveWalk();

  /// Defines size, letter and the test \p IsRun, that a path goes round this
  /// lasso, and proves `witnessed`: some path does.
  void proveLasso(const GraphPath &Path, size_t Loop, StringRef IsRun);
  /// For a path: defines node and event, and proves `starting`.
  void declarePath(const GraphPath &Path);
  /// The visible steps of a path, which repeats from \p Loop on.
  Trace traceOf(const GraphPath &Path, size_t Loop);

private:
  void addFacts(uint32_t N, const std::string &Part, Term V, const Type &Ty,
                Texts &Facts);

  /// Defines `letter`, which for k is the letter \p Letters[k].
  void declareLetters(ArrayRef<uint32_t> Letters);
  void declareStates();
  void closeByEvaluation();

  Syntax &Text;
  StateGraph &G;
  Theory &T;
  Texts Rewrites;
  /// Unfolding these at a number that is not known yet would copy them whole.
  Texts Tables = {"successors", "final?"};
  bool HasWholeFunctions = false;
};

} // namespace fvs::pvs

#endif // FVS_LIB_TARGET_PVS_GRAPHPROOF_H
