//===- Subsets.h - Subset constructions, one state at a time --------------===//

#ifndef FVS_LIB_TRANSFORMS_SUBSETS_H
#define FVS_LIB_TRANSFORMS_SUBSETS_H

#include "fvs/Analysis/Components.h"
#include "fvs/Analysis/LetterClasses.h"
#include "fvs/Analysis/Simulation.h"
#include "fvs/Support/Budget.h"

namespace fvs {

/// An old edge, with the tag of its source.
struct TaggedMove {
  StateId To;
  uint32_t Tag;
  bool IsMarked;
};

/// One step of Safra's construction.
class SafraTree {
public:
  static constexpr uint32_t NoMark = UINT32_MAX;

  /// Starts a step from the tree in which node n has the parent \p Old[n].
  void begin(ArrayRef<uint32_t> Old);
  /// The node to which \p M takes its run.
  uint32_t nodeAfter(const TaggedMove &M) const {
    return M.Tag + (M.IsMarked ? NumOld : 0);
  }
  /// Of two nodes, a state stays in the one with the lower place.
  uint32_t place(uint32_t Node) const { return Places[Node]; }
  /// Given each state's node, renumbers those, appends the new tree to
  /// \p NewParents and gives the least mark of the step.
  uint32_t finish(llvm::MutableArrayRef<uint32_t> Nodes,
                  SmallVectorImpl<uint32_t> &NewParents);
  static Acceptance acceptance(unsigned NumMarks);

private:
  uint32_t NumOld = 0;
  SmallVector<uint32_t, 32> Parents, Places, Numbers;
  SmallVector<uint8_t, 32> Flags;
};

/// A deterministic state is a set of old states, each with a tag, and for Safra
/// a tree. State 0 is the start. Its edges are made when they are asked for.
class Determinizer {
public:
  enum Method : uint8_t {
    /// For a constant condition. By König's lemma the result has an infinite
    /// path for just the traces for which the graph has one.
    Subsets,
    /// Miyano and Hayashi's, for a weak graph. A tagged state has a run that
    /// has stayed in accepting components since the last mark.
    Breakpoints,
    Trees
  };

  /// Chooses the cheapest exact method for the trimmed \p G, and gives G the
  /// condition that this needs: a constant or Inf(0).
  static Expected<Method> prepare(Graph &G, Budget &Limits);

  /// \p G is prepared. If \p Relation is given, its first states are G's, and
  /// a state is left out of a set that has a better one.
  Determinizer(Diagram &D, const Graph &G, Method How,
               const Simulation *Relation);

  StateId size() const { return States.size(); }
  /// In order. The next expansion invalidates them.
  ArrayRef<StateId> members(StateId Id) const {
    return States[Id].slice(1, States[Id][0]);
  }
  bool isFinal(StateId Id) const {
    return llvm::any_of(members(Id), [&](StateId S) { return G.isFinal(S); });
  }
  /// Replaces \p Edges by those of \p Id.
  Error expand(StateId Id, SmallVectorImpl<Edge> &Edges);
  /// The condition for the edges that have been made so far.
  Acceptance acceptance() const;
  /// Expands every state. It gives nothing once there are more than \p Small,
  /// and they are seen not to be weak.
  Expected<std::optional<Graph>> build(uint64_t Small, Budget &Limits);

private:
  Error splitLocally(SmallVectorImpl<Edge> &Edges);
  void findRivals(const Simulation &Relation);
  void addEdge(Label On, ArrayRef<TaggedMove> Moves,
               SmallVectorImpl<Edge> &Edges);
  void dropSimulated();
  Expected<Graph> keepLastComponents(Graph Made, Budget &Limits);

  Diagram &D;
  const Graph &G;
  Method How;
  Components All;
  std::optional<LetterClasses> Classes;
  LocalClasses Local;
  /// Each key is the number of members, the members, their tags and the tree.
  InternTable States;
  SafraTree Tree;
  uint32_t NumMarks = 0;

  /// The states in accepting components.
  llvm::BitVector Good;
  /// For each state, some that may stand in for it.
  std::vector<SmallVector<StateId, 2>> Rivals;
  /// For each state in the set being made, its tag and its place; lower is
  /// better, and NoState is absent.
  std::vector<uint32_t> Tags, Places;
  std::vector<std::vector<TaggedMove>> Buckets;
  SmallVector<uint32_t, 64> Key, Members, Parents, Touched, Dropped;
};

/// The whole of the plain construction, with the condition of \p G, which is a
/// constant.
Expected<Graph> buildSubsets(Diagram &D, const Graph &G, Budget &Limits);

/// As determinize() for a trimmed graph, but it gives nothing once the result
/// has more than \p Small states and is seen not to be weak.
Expected<std::optional<Graph>>
determinizeIfSimple(Diagram &D, Graph G, uint64_t Small, Budget &Limits);

/// A copy of \p G with states that have no edges added, up to \p Size.
Graph padded(Graph G, StateId Size);

} // namespace fvs

#endif // FVS_LIB_TRANSFORMS_SUBSETS_H
