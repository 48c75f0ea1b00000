//===- Simulation.cpp - States that can do what others can ----------------===//

#include "fvs/Analysis/Simulation.h"
#include "fvs/Analysis/LetterClasses.h"
#include <numeric>

using namespace fvs;

static constexpr uint64_t MaxStates = 1 << 15, MaxWork = uint64_t(1) << 31;

Graph fvs::reverse(const Graph &G) {
  Graph::Array<EdgeId> Ends(G.numStates() + size_t(2));
  for (Graph::Arc A : G.arcs())
    ++Ends[A.To + 2];
  std::partial_sum(Ends.begin(), Ends.end(), Ends.begin());
  Graph::Array<Graph::Arc> Arcs(G.numEdges());
  Graph::Array<MarkSet> Marks(G.hasMarks() ? G.numEdges() : 0);
  for (StateId S : G.states())
    for (Edge E : G.edges(S)) {
      EdgeId Id = Ends[E.To + 1]++;
      Arcs[Id] = {E.On, S};
      if (E.Marks)
        Marks[Id] = E.Marks;
    }
  Ends.pop_back();
  llvm::BitVector Final(G.numStates());
  for (StateId S : G.Starts)
    Final.set(S);
  Graph Result(std::move(Ends), std::move(Arcs), std::move(Marks),
               std::move(Final));
  Result.Accept = G.Accept;
  llvm::append_range(Result.Starts, G.finalStates().set_bits());
  return Result;
}

namespace {

/// Sets of letters with a bit for each class.
struct Masks {
  static constexpr uint64_t Cost = 1;
  std::vector<uint64_t> OfEdge;

  uint64_t of(EdgeId E) const { return OfEdge[E]; }
  static uint64_t unite(uint64_t A, uint64_t B) { return A | B; }
  static bool covers(uint64_t A, uint64_t B) { return !(B & ~A); }
};

/// Sets of letters as diagrams, for when there are more classes than bits.
struct Diagrams {
  static constexpr uint64_t Cost = 16;
  Diagram &D;
  const Graph &G;

  uint64_t of(EdgeId E) const { return G.edge(E).On; }
  uint64_t unite(Label A, Label B) { return D.disjoin(A, B); }
  bool covers(Label A, Label B) { return D.implies(B, A); }
};

} // namespace

/// When fewer states simulate a target, this finds for each state the letters
/// on which it can still reach one of them, and holds those against the edges
/// into the target.
template <typename Sets>
bool Simulation::refine(const Graph &Reversed, Sets Letters) {
  StateId Size = Reversed.numStates();
  llvm::BitVector Changed(Size, true);
  std::vector<uint64_t> Answers(Size);
  std::vector<StateId> Answering(Size + 1);
  SmallVector<MarkSet> Done;
  uint64_t Work = 0;
  auto Narrow = [&](StateId Target, MarkSet Marks) {
    size_t Count = 0;
    for (StateId Better : Above[Target].set_bits()) {
      Work += Reversed.arcs(Better).size() + 1;
      for (EdgeId Id : Reversed.edgeIds(Better))
        if (Edge E = Reversed.edge(Id); isAsGood(E.Marks, Marks)) {
          Answering[Count] = E.To;
          Count += !Answers[E.To];
          Answers[E.To] = Letters.unite(Answers[E.To], Letters.of(Id));
        }
    }
    for (EdgeId Id : Reversed.edgeIds(Target)) {
      Edge E = Reversed.edge(Id);
      if (E.Marks != Marks)
        continue;
      llvm::BitVector &Row = Above[E.To];
      uint64_t Asked = Letters.of(Id);
      for (auto [Index, Word] : llvm::enumerate(Row.getData()))
        for (uintptr_t Left = Word; Left; Left &= Left - 1, ++Work) {
          StateId Better = Index * sizeof Word * 8 + llvm::countr_zero(Left);
          if (!Letters.covers(Answers[Better], Asked)) {
            Row.reset(Better);
            Changed.set(E.To);
          }
        }
    }
    for (StateId S : ArrayRef(Answering).take_front(Count))
      Answers[S] = 0;
  };

  // States are often numbered breadth first, and so come before their targets.
  while (Changed.any())
    for (StateId Target : llvm::reverse(Reversed.states())) {
      if (!Changed.test(Target))
        continue;
      Changed.reset(Target);
      Done.clear();
      for (Edge E : Reversed.edges(Target))
        if (!llvm::is_contained(Done, E.Marks))
          Narrow(Target, Done.emplace_back(E.Marks));
      if (Work * Sets::Cost > MaxWork)
        return false;
    }
  return true;
}

std::optional<Simulation> Simulation::of(Diagram &D, const Graph &G) {
  uint64_t Size = G.numStates();
  if (Size > MaxStates || Size * G.numEdges() > MaxWork)
    return std::nullopt;
  Simulation Result;
  Result.Wanted = (~G.Accept).finMarks();
  Result.Avoided = G.Accept.finMarks();
  for (StateId S : G.states())
    Result.Above.push_back(G.isFinal(S) ? G.finalStates()
                                        : llvm::BitVector(Size, true));

  Graph Reversed = reverse(G);
  std::optional<LetterClasses> Classes = LetterClasses::of(D, G);
  bool IsDone = false;
  if (Classes && Classes->size() <= 64) {
    Masks Letters;
    for (Graph::Arc A : Reversed.arcs()) {
      uint64_t &Mask = Letters.OfEdge.emplace_back();
      for (uint32_t Class : Classes->within(A.On))
        Mask |= uint64_t(1) << Class;
    }
    IsDone = Result.refine(Reversed, std::move(Letters));
  } else {
    IsDone = Result.refine(Reversed, Diagrams{D, Reversed});
  }
  if (!IsDone)
    return std::nullopt;
  return Result;
}
