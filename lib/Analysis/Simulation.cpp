//===- Simulation.cpp - States that can do what others can ----------------===//

#include "fvs/Analysis/Simulation.h"
#include "fvs/Analysis/LetterClasses.h"
#include <numeric>
#include <queue>

using namespace fvs;

static constexpr uint64_t MaxStates = 1 << 15, MaxWork = uint64_t(1) << 29;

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
  std::vector<uint64_t> Answers(Size);
  std::vector<StateId> Answering(Size + 1), Kept(Size + 1);
  llvm::BitVector Changed(Size, true), Able(Size);
  uint64_t Work = 0;

  // The shortest row comes first: it is cheap, and shortens others the most.
  std::vector<uint32_t> Counts;
  using Entry = std::pair<uint32_t, StateId>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> Queue;
  for (const llvm::BitVector &Row : Above) {
    StateId S = Counts.size();
    Queue.emplace(Counts.emplace_back(Row.count()), S);
  }

  auto Shorten = [&](StateId Worse, uint64_t Asked, ArrayRef<StateId> Others) {
    llvm::BitVector &Row = Above[Worse];
    uint32_t Left = 0;
    if (Counts[Worse] < Others.size()) {
      for (StateId Better : Row.set_bits())
        if (Letters.covers(Answers[Better], Asked))
          ++Left;
        else
          Row.reset(Better);
    } else {
      Able.reset();
      for (StateId Better : Others) {
        Kept[Left] = Better;
        Left +=
            int(Row.test(Better)) & int(Letters.covers(Answers[Better], Asked));
      }
      for (StateId Better : ArrayRef(Kept).take_front(Left))
        Able.set(Better);
      Row.swap(Able);
    }
    Work += std::min<size_t>(Counts[Worse], Others.size()) + Size / 256;
    if (std::exchange(Counts[Worse], Left) != Left) {
      Changed.set(Worse);
      Queue.emplace(Left, Worse);
    }
  };
  auto Narrow = [&](StateId Target, MarkSet Marks) {
    size_t Count = 0;
    for (auto [Index, Word] : llvm::enumerate(Above[Target].getData()))
      for (uintptr_t Left = Word; Left; Left &= Left - 1) {
        StateId Better = Index * sizeof Word * 8 + llvm::countr_zero(Left);
        Work += Reversed.arcs(Better).size() + 1;
        for (EdgeId Id : Reversed.edgeIds(Better)) {
          Edge E = Reversed.edge(Id);
          uint64_t Given = isAsGood(E.Marks, Marks) ? Letters.of(Id) : 0;
          Answering[Count] = E.To;
          Count += int(!Answers[E.To]) & int(Given != 0);
          Answers[E.To] = Letters.unite(Answers[E.To], Given);
        }
      }
    ArrayRef<StateId> Others(Answering.data(), Count);
    for (EdgeId Id : Reversed.edgeIds(Target))
      if (Edge E = Reversed.edge(Id); E.Marks == Marks)
        Shorten(E.To, Letters.of(Id), Others);
    for (StateId S : Others)
      Answers[S] = 0;
  };

  SmallVector<MarkSet> Done;
  while (!Queue.empty() && Work * Sets::Cost <= MaxWork) {
    StateId Target = Queue.top().second;
    Queue.pop();
    if (!Changed.test(Target))
      continue;
    Changed.reset(Target);
    Done.clear();
    for (Edge E : Reversed.edges(Target))
      if (!llvm::is_contained(Done, E.Marks))
        Narrow(Target, Done.emplace_back(E.Marks));
  }
  return Changed.none();
}

std::optional<Simulation> Simulation::of(Diagram &D, const Graph &G) {
  uint64_t Size = G.numStates();
  if (Size > MaxStates || Size * G.numEdges() > 4 * MaxWork)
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
