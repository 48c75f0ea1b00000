//===- Graph.h - The states and edges of a flat automaton -----------------===//
//
// A graph describes finite and infinite traces at once. A finite trace is
// accepted if a path with its steps leads from a start to a final state. An
// infinite one is accepted if the marks on some path with its steps meet the
// acceptance condition. Internal edges are not steps of the trace. Where a
// state has no edge for a letter, the trace is rejected: no sink is stored.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_IR_GRAPH_H
#define FVS_IR_GRAPH_H

#include "fvs/IR/Acceptance.h"
#include "fvs/IR/Diagram.h"
#include "llvm/ADT/BitVector.h"

namespace fvs {

using StateId = uint32_t;
constexpr StateId NoState = UINT32_MAX;
using EdgeId = uint32_t;

struct Edge {
  Label On = FalseLabel;
  StateId To = NoState;
  MarkSet Marks = 0;

  auto operator<=>(const Edge &) const = default;
};

/// Edges lie in flat arrays, grouped by source, so a graph is built in order:
/// add a state, then its edges, which may lead to states still to come.
class Graph {
public:
  /// An edge without its marks.
  struct Arc {
    Label On;
    StateId To;
  };
  /// It grows by realloc, which moves a large array without a second copy.
  template <typename T> using Array = SmallVector<T, 0>;

  class EdgeIterator
      : public llvm::iterator_facade_base<EdgeIterator,
                                          std::forward_iterator_tag, Edge,
                                          std::ptrdiff_t, Edge *, Edge> {
  public:
    EdgeIterator(const Graph &G, EdgeId Id) : G(&G), Id(Id) {}
    Edge operator*() const { return G->edge(Id); }
    bool operator==(const EdgeIterator &Other) const { return Id == Other.Id; }
    EdgeIterator &operator++() {
      ++Id;
      return *this;
    }

  private:
    const Graph *G;
    EdgeId Id;
  };

  SmallVector<StateId, 1> Starts;
  Acceptance Accept = Acceptance::none();

  Graph() = default;
  Graph(const Graph &) = default;
  Graph(Graph &&) noexcept = default;
  Graph &operator=(const Graph &) = default;
  Graph &operator=(Graph &&) noexcept = default;
  /// The edges of state S are those from Ends[S] up to Ends[S + 1]. \p Marks
  /// has an entry for each, or none.
  Graph(Array<EdgeId> Ends, Array<Arc> Arcs, Array<MarkSet> Marks,
        llvm::BitVector Final)
      : Ends(std::move(Ends)), Arcs(std::move(Arcs)), Marks(std::move(Marks)),
        Final(std::move(Final)) {}

  /// One state that accepts every trace.
  static Graph universal();

  StateId addState(bool IsFinal) {
    Ends.push_back(Arcs.size());
    Final.push_back(IsFinal);
    return Final.size() - 1;
  }
  void addState(bool IsFinal, ArrayRef<Edge> Edges) {
    addState(IsFinal);
    for (Edge E : Edges)
      addEdge(E);
  }
  /// Adds an edge from the state that was added last, unless it is false.
  void addEdge(Label On, StateId To, MarkSet EdgeMarks = 0) {
    if (On == FalseLabel)
      return;
    if (EdgeMarks || !Marks.empty()) {
      if (Marks.size() != Arcs.size())
        Marks.resize(Arcs.size());
      Marks.push_back(EdgeMarks);
    }
    Arcs.push_back({On, To});
    ++Ends.back();
  }
  void addEdge(Edge E) { addEdge(E.On, E.To, E.Marks); }
  void reserve(size_t States, size_t Edges) {
    Ends.reserve(States + 1);
    Arcs.reserve(Edges);
  }

  StateId numStates() const { return Final.size(); }
  EdgeId numEdges() const { return Arcs.size(); }
  auto states() const { return llvm::seq<StateId>(0, numStates()); }

  bool isFinal(StateId S) const { return Final[S]; }
  void setFinal(StateId S, bool IsFinal) { Final[S] = IsFinal; }
  const llvm::BitVector &finalStates() const { return Final; }

  EdgeId firstEdge(StateId S) const { return Ends[S]; }
  EdgeId endEdge(StateId S) const { return Ends[S + 1]; }
  auto edgeIds(StateId S) const { return llvm::seq(firstEdge(S), endEdge(S)); }
  llvm::iterator_range<EdgeIterator> edges(StateId S) const {
    return {{*this, firstEdge(S)}, {*this, endEdge(S)}};
  }
  llvm::iterator_range<EdgeIterator> edges() const {
    return {{*this, 0}, {*this, numEdges()}};
  }
  Edge edge(EdgeId E) const {
    return {Arcs[E].On, Arcs[E].To, Marks.empty() ? 0 : Marks[E]};
  }

  ArrayRef<Arc> arcs() const { return Arcs; }
  ArrayRef<Arc> arcs(StateId S) const {
    return {Arcs.data() + firstEdge(S), Arcs.data() + endEdge(S)};
  }
  /// No label may be made false.
  llvm::MutableArrayRef<Arc> mutableArcs() { return Arcs; }

  /// False only if no edge has a mark.
  bool hasMarks() const { return !Marks.empty(); }
  void setMarks(EdgeId E, MarkSet EdgeMarks) {
    if (Marks.empty() && EdgeMarks)
      Marks.resize(Arcs.size());
    if (!Marks.empty())
      Marks[E] = EdgeMarks;
  }
  /// Removes every mark, and accepts all infinite paths or none.
  void dropMarks(bool AcceptAll);

  bool hasInternalEdges() const;
  /// Each label once, in order of first use, without InternalLabel.
  std::vector<Label> labels() const;

private:
  Array<EdgeId> Ends = {0};
  Array<Arc> Arcs;
  /// Empty until some edge has a mark.
  Array<MarkSet> Marks;
  llvm::BitVector Final;
};

/// Leaves one edge for each target and set of marks, in that order; internal
/// edges stay apart from visible ones.
void mergeParallel(Diagram &D, SmallVectorImpl<Edge> &Edges);

/// \p G with the parallel edges of each state merged.
Graph mergeEdges(Diagram &D, const Graph &G);

} // namespace fvs

#endif // FVS_IR_GRAPH_H
