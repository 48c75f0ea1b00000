//===- Quotient.cpp - Merging bisimilar states ----------------------------===//

#include "fvs/Transforms/Quotient.h"
#include "fvs/Analysis/LetterClasses.h"
#include <numeric>

using namespace fvs;

namespace {

/// Refines blocks of states by signature: a state's edges, with blocks for
/// their targets.
class Refiner {
public:
  /// \p IsSplit says that any two labels of \p G are equal or disjoint.
  Refiner(Diagram &D, const Graph &G, bool IsSplit);
  Error run(Budget &Limits);
  std::vector<StateId> representatives() const;

private:
  /// A range of Order, whose first NumStale states need a new signature.
  struct Block {
    uint32_t Begin, End, NumStale;
  };

  uint32_t signature(StateId S, InternTable &Signatures);
  void split(uint32_t B);
  void findPredecessors();
  void markStale(StateId S);

  Diagram &D;
  const Graph &G;
  bool IsSplit;
  std::vector<Block> Blocks;
  std::vector<StateId> Order, Moved, Predecessors;
  std::vector<uint32_t> BlockOf, Position, SignatureOf, StaleBlocks;
  std::vector<EdgeId> FirstPredecessor;
  SmallVector<Edge, 64> Edges;
  SmallVector<uint32_t, 256> Key;
};

} // namespace

Refiner::Refiner(Diagram &D, const Graph &G, bool IsSplit)
    : D(D), G(G), IsSplit(IsSplit), Blocks{{0, G.numStates(), G.numStates()}},
      Order(G.numStates()), BlockOf(G.numStates()), SignatureOf(G.numStates()),
      StaleBlocks{0} {
  std::iota(Order.begin(), Order.end(), 0);
  Position = Order;
}

uint32_t Refiner::signature(StateId S, InternTable &Signatures) {
  Edges.clear();
  bool IsOrdered = true;
  MarkSet AnyMarks = 0;
  for (Edge E : G.edges(S)) {
    IsOrdered &= Edges.empty() || Edges.back().On < E.On;
    AnyMarks |= E.Marks;
    Edges.push_back({E.On, BlockOf[E.To], E.Marks});
  }
  if (!IsSplit) {
    mergeParallel(D, Edges);
  } else if (!IsOrdered) {
    std::sort(Edges.begin(), Edges.end());
    Edges.erase(llvm::unique(Edges), Edges.end());
  }
  unsigned Width = 2 + (AnyMarks != 0) + (AnyMarks >> 32 != 0);
  Key.resize_for_overwrite(1 + 4 * Edges.size());
  uint32_t *Word = Key.data();
  *Word++ = Width * 2 + G.isFinal(S);
  for (const Edge &E : Edges) {
    Word[0] = E.On;
    Word[1] = E.To;
    Word[2] = E.Marks;
    Word[3] = E.Marks >> 32;
    Word += Width;
  }
  return Signatures.insert({Key.data(), Word});
}

/// A stale state has a successor in a new block and the others have none, so
/// they never share a signature. The largest part keeps the block's number.
void Refiner::split(uint32_t B) {
  auto [Begin, End, NumStale] = Blocks[B];
  uint32_t Middle = Begin + NumStale;
  std::sort(
      Order.begin() + Begin, Order.begin() + Middle,
      [&](StateId P, StateId Q) { return SignatureOf[P] < SignatureOf[Q]; });
  SmallVector<Block> Parts;
  for (uint32_t I = Begin; I != Middle; ++I) {
    Position[Order[I]] = I;
    if (I == Begin || SignatureOf[Order[I]] != SignatureOf[Order[I - 1]])
      Parts.push_back({I, I, 0});
    ++Parts.back().End;
  }
  if (Middle != End)
    Parts.push_back({Middle, End, 0});

  Block *Largest = llvm::max_element(Parts, [](Block P, Block Q) {
    return P.End - P.Begin < Q.End - Q.Begin;
  });
  Blocks[B] = *Largest;
  for (const Block &Part : Parts) {
    if (&Part == Largest)
      continue;
    for (uint32_t I = Part.Begin; I != Part.End; ++I) {
      BlockOf[Order[I]] = Blocks.size();
      Moved.push_back(Order[I]);
    }
    Blocks.push_back(Part);
  }
}

void Refiner::findPredecessors() {
  FirstPredecessor.assign(G.numStates() + 2, 0);
  for (Edge E : G.edges())
    ++FirstPredecessor[E.To + 2];
  std::partial_sum(FirstPredecessor.begin(), FirstPredecessor.end(),
                   FirstPredecessor.begin());
  Predecessors.resize(G.numEdges());
  for (StateId S : G.states())
    for (Edge E : G.edges(S))
      Predecessors[FirstPredecessor[E.To + 1]++] = S;
}

void Refiner::markStale(StateId S) {
  Block &B = Blocks[BlockOf[S]];
  uint32_t Free = B.Begin + B.NumStale;
  if (Position[S] < Free || B.End - B.Begin == 1)
    return;
  if (!B.NumStale++)
    StaleBlocks.push_back(BlockOf[S]);
  StateId Other = Order[Free];
  std::swap(Order[Free], Order[Position[S]]);
  std::swap(Position[S], Position[Other]);
}

Error Refiner::run(Budget &Limits) {
  while (!StaleBlocks.empty()) {
    InternTable Signatures;
    for (uint32_t B : StaleBlocks)
      for (StateId S :
           ArrayRef(Order).slice(Blocks[B].Begin, Blocks[B].NumStale)) {
        if (Error E = Limits.check(Blocks.size(), "the minimal automaton"))
          return E;
        SignatureOf[S] = signature(S, Signatures);
      }
    Moved.clear();
    for (uint32_t B : std::exchange(StaleBlocks, {}))
      split(B);
    if (Blocks.size() == G.numStates() || Moved.empty())
      break;
    if (FirstPredecessor.empty())
      findPredecessors();
    for (StateId S : Moved)
      for (EdgeId I = FirstPredecessor[S]; I != FirstPredecessor[S + 1]; ++I)
        markStale(Predecessors[I]);
  }
  return Error::success();
}

std::vector<StateId> Refiner::representatives() const {
  std::vector<StateId> Result(G.numStates());
  for (StateId S : G.states())
    Result[S] = Order[Blocks[BlockOf[S]].Begin];
  return Result;
}

Graph fvs::collapse(Diagram &D, const Graph &G,
                    ArrayRef<StateId> Representative) {
  std::vector<StateId> Numbers(G.numStates(), NoState), Order;
  auto NumberOf = [&](StateId S) {
    StateId &Number = Numbers[Representative[S]];
    if (Number == NoState) {
      Number = Order.size();
      Order.push_back(Representative[S]);
    }
    return Number;
  };
  Graph Result;
  Result.Accept = G.Accept;
  for (StateId S : G.Starts)
    if (NumberOf(S) == Result.Starts.size())
      Result.Starts.push_back(NumberOf(S));
  SmallVector<Edge, 64> Edges;
  for (size_t Next = 0; Next != Order.size();) {
    StateId S = Order[Next++];
    Edges.clear();
    for (Edge E : G.edges(S))
      Edges.push_back({E.On, NumberOf(E.To), E.Marks});
    mergeParallel(D, Edges);
    Result.addState(G.isFinal(S), Edges);
  }
  return Result;
}

Expected<Graph> fvs::quotient(Diagram &D, const Graph &G, Budget &Limits) {
  if (!G.numStates())
    return G;
  std::optional<Graph> Split;
  if (std::optional<LetterClasses> Classes = LetterClasses::of(D, G))
    Split = Classes->split(G);
  Refiner Blocks(D, Split ? *Split : G, Split.has_value());
  if (Error E = Blocks.run(Limits))
    return E;
  std::vector<StateId> Representative = Blocks.representatives();
  Split.reset();
  return collapse(D, G, Representative);
}
