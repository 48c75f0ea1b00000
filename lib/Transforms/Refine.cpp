//===- Refine.cpp - The coarsest stable partition of the states -----------===//
//
// Blocks are split by signature: a state's edges, with blocks for their
// targets. The largest part of a block keeps its number, and only states with
// an edge into another part are looked at again. Branching bisimulation uses
// the inductive signatures of Martens and Laveaux, "Faster Signature Refinement
// for Branching Bisimilarity Minimization" (2025), which do not grow along
// internal edges. This is the fastest way on most graphs, and quadratic on
// some, so past O(m log n) steps Constellations.cpp takes over.
//
//===----------------------------------------------------------------------===//

#include "Refine.h"
#include "fvs/Support/InternTable.h"
#include <numeric>

using namespace fvs;

/// Below this many states, guessing the blocks does not pay.
static constexpr StateId LeastToGuess = 2048;

static bool isSilent(const Edge &E) {
  return E.On == InternalLabel && !E.Marks;
}

namespace {

/// For each state, the sources of some of the edges into it.
class Sources {
public:
  Sources() = default;
  template <typename Filter> Sources(const Graph &G, Filter Counts);
  bool isKnown() const { return !Ends.empty(); }
  ArrayRef<StateId> of(StateId S) const {
    return {All.data() + Ends[S], All.data() + Ends[S + 1]};
  }

private:
  std::vector<EdgeId> Ends;
  std::vector<StateId> All;
};

class Refiner {
public:
  Refiner(Diagram &D, const Graph &G, Matching How,
          std::vector<uint32_t> Colors, uint32_t NumColors);
  Error run(Budget &Limits);
  std::vector<StateId> representatives();

private:
  /// A range of Order, whose first NumStale states need a new signature.
  struct Block {
    uint32_t Begin = 0, End = 0, NumStale = 0;
    uint32_t size() const { return End - Begin; }
  };

  uint32_t symbolicSignature(StateId S);
  uint32_t signature(StateId S);
  bool isAbsorbedBy(uint32_t Id) const;
  Error split(uint32_t B, Budget &Limits);
  void divide(uint32_t B);
  void markStale(StateId S);
  void markSources(uint32_t OldBlock);

  Diagram &D;
  const Graph &G;
  Matching How;
  /// How many more edges may be looked at.
  int64_t Allowance;
  std::vector<Block> Blocks;
  std::vector<StateId> Order, Moved, Stale;
  std::vector<uint32_t> BlockOf, Position, StaleBlocks, SignatureIds, PartEnds;
  /// If edges have marks, a number for the label and the marks of each.
  std::vector<uint32_t> Actions;
  Sources Loud, Silent;
  InternTable Signatures;
  SmallVector<Edge, 32> Edges;
  /// Each is an action above a block.
  SmallVector<uint64_t, 32> Items;
  SmallVector<uint32_t, 64> Key;
};

} // namespace

template <typename Filter>
Sources::Sources(const Graph &G, Filter Counts)
    : Ends(G.numStates() + size_t(2)) {
  for (Edge E : G.edges())
    Ends[E.To + 2] += Counts(E);
  std::partial_sum(Ends.begin(), Ends.end(), Ends.begin());
  All.resize(Ends.back());
  for (StateId S : G.states())
    for (Edge E : G.edges(S))
      if (Counts(E))
        All[Ends[E.To + 1]++] = S;
}

Refiner::Refiner(Diagram &D, const Graph &G, Matching How,
                 std::vector<uint32_t> Colors, uint32_t NumColors)
    : D(D), G(G), How(How), Allowance((int64_t(G.numStates()) + G.numEdges()) *
                                          2 * llvm::bit_width(G.numStates()) +
                                      4096),
      Blocks(NumColors), Order(G.numStates()), BlockOf(std::move(Colors)),
      Position(G.numStates()) {
  for (uint32_t B : BlockOf)
    ++Blocks[B].End;
  uint32_t Begin = 0;
  for (Block &B : Blocks) {
    B.Begin = Begin;
    Begin += std::exchange(B.End, Begin);
  }
  for (StateId S : G.states())
    Order[Position[S] = Blocks[BlockOf[S]].End++] = S;

  if (!G.hasMarks() || How == Matching::Overlapping)
    return;
  InternTable Marked(3);
  Actions.reserve(G.numEdges());
  for (Edge E : G.edges())
    Actions.push_back(!E.Marks ? E.On
                               : D.numNodes() +
                                     Marked.insert({E.On, uint32_t(E.Marks),
                                                    uint32_t(E.Marks >> 32)}));
}

uint32_t Refiner::symbolicSignature(StateId S) {
  Edges.clear();
  for (Edge E : G.edges(S))
    Edges.push_back({E.On, BlockOf[E.To], E.Marks});
  mergeParallel(D, Edges);
  Key.assign(1, G.isFinal(S));
  for (const Edge &E : Edges)
    Key.append({E.On, E.To, uint32_t(E.Marks), uint32_t(E.Marks >> 32)});
  return Signatures.insert(Key);
}

/// Whether the signature \p Id has every item, but for the way to itself.
bool Refiner::isAbsorbedBy(uint32_t Id) const {
  InternTable::Key Words = Signatures[Id];
  size_t Next = 0;
  auto At = [&] { return uint64_t(Words[Next]) << 32 | Words[Next + 1]; };
  return llvm::all_of(Items, [&](uint64_t Item) {
    while (Next != Words.size() && At() < Item)
      Next += 2;
    return Item == Id + uint64_t(1) || (Next != Words.size() && At() == Item);
  });
}

uint32_t Refiner::signature(StateId S) {
  if (How == Matching::Overlapping)
    return symbolicSignature(S);
  // A silent edge within the block gives the action 0, and one more than its
  // target's signature; or 0, if the target is not stale.
  uint64_t Newest = 0;
  Items.clear();
  for (EdgeId Id : G.edgeIds(S)) {
    Graph::Arc A = G.arcs().data()[Id];
    uint64_t Action = Actions.empty() ? A.On : Actions[Id];
    uint64_t Item = Action << 32 | BlockOf[A.To];
    if (How == Matching::Branching && Action == InternalLabel &&
        BlockOf[A.To] == BlockOf[S]) {
      const Block &B = Blocks[BlockOf[S]];
      uint32_t Index = Position[A.To] - B.Begin;
      if (A.To == S)
        Item |= NoState;
      else
        Newest = std::max(
            Newest, Item = Index < B.NumStale ? SignatureIds[Index] + 1 : 0);
    }
    Items.push_back(Item);
  }
  if (G.isFinal(S))
    Items.push_back(UINT64_MAX);
  if (std::ranges::adjacent_find(Items, std::greater_equal()) != Items.end()) {
    std::sort(Items.begin(), Items.end());
    Items.erase(llvm::unique(Items), Items.end());
  }
  if (Newest && isAbsorbedBy(Newest - 1))
    return Newest - 1;
  Key.resize_for_overwrite(2 * Items.size());
  uint32_t *Word = Key.data();
  for (uint64_t Item : Items) {
    *Word++ = Item >> 32;
    *Word++ = Item;
  }
  return Signatures.insert(Key);
}

/// A stale state has an edge into a new block and the others have none, so they
/// never share a signature.
Error Refiner::split(uint32_t B, Budget &Limits) {
  uint32_t Begin = Blocks[B].Begin;
  if (How == Matching::Branching) {
    for (uint32_t I = 0; I != Blocks[B].NumStale; ++I)
      for (StateId S : Silent.of(Order[Begin + I])) {
        --Allowance;
        if (BlockOf[S] == B)
          markStale(S);
      }
    // The target of a silent edge comes before its source.
    auto First = Order.begin() + Begin;
    std::sort(First, First + Blocks[B].NumStale);
    for (uint32_t I = Begin; I != Begin + Blocks[B].NumStale; ++I)
      Position[Order[I]] = I;
  }
  Signatures.clear();
  SignatureIds.clear();
  constexpr uint32_t Ahead = 8;
  for (uint32_t I = Begin; I != Begin + Blocks[B].NumStale; ++I) {
    if (Error E = Limits.check(Blocks.size(), "the minimal automaton"))
      return E;
    if (I + Ahead < Order.size())
      __builtin_prefetch(G.arcs(Order[I + Ahead]).data());
    SignatureIds.push_back(signature(Order[I]));
    Allowance -= 1 + G.arcs(Order[I]).size();
  }
  if (Signatures.size() > 1 || Blocks[B].NumStale != Blocks[B].size())
    divide(B);
  Blocks[B].NumStale = 0;
  return Error::success();
}

void Refiner::divide(uint32_t B) {
  auto [Begin, End, NumStale] = Blocks[B];
  PartEnds.assign(Signatures.size() + 1, 0);
  PartEnds[0] = Begin;
  for (uint32_t Id : SignatureIds)
    ++PartEnds[Id + 1];
  std::partial_sum(PartEnds.begin(), PartEnds.end(), PartEnds.begin());
  Stale.assign(Order.begin() + Begin, Order.begin() + Begin + NumStale);
  for (auto [S, Id] : llvm::zip_equal(Stale, SignatureIds))
    Order[Position[S] = PartEnds[Id]++] = S;
  PartEnds.back() = End;

  auto Part = [&, First = Begin](size_t I) {
    return Block{I ? PartEnds[I - 1] : First, PartEnds[I]};
  };
  size_t Largest = 0;
  for (size_t I = 1; I != PartEnds.size(); ++I)
    if (Part(I).size() > Part(Largest).size())
      Largest = I;
  Blocks[B] = Part(Largest);
  for (size_t I = 0; I != PartEnds.size(); ++I) {
    if (I == Largest || !Part(I).size())
      continue;
    for (uint32_t At = Part(I).Begin; At != Part(I).End; ++At) {
      BlockOf[Order[At]] = Blocks.size();
      Moved.push_back(Order[At]);
    }
    Blocks.push_back(Part(I));
  }
}

void Refiner::markStale(StateId S) {
  Block &B = Blocks[BlockOf[S]];
  uint32_t Free = B.Begin + B.NumStale;
  if (B.size() == 1 || Position[S] < Free)
    return;
  if (!B.NumStale++)
    StaleBlocks.push_back(BlockOf[S]);
  StateId Other = Order[Free];
  std::swap(Order[Free], Order[Position[S]]);
  std::swap(Position[S], Position[Other]);
}

void Refiner::markSources(uint32_t OldBlock) {
  for (StateId S : Moved) {
    for (StateId Source : Loud.of(S))
      markStale(Source);
    if (How != Matching::Branching)
      continue;
    for (StateId Source : Silent.of(S))
      if (BlockOf[Source] != BlockOf[S])
        markStale(Source);
    for (Edge E : G.edges(S))
      if (isSilent(E) && BlockOf[E.To] == OldBlock)
        markStale(S);
  }
  Moved.clear();
}

Error Refiner::run(Budget &Limits) {
  auto MarkAll = [&] {
    size_t Count = 0;
    for (auto [Number, B] : llvm::enumerate(Blocks))
      if (B.size() > 1) {
        Count += B.NumStale = B.size();
        StaleBlocks.push_back(Number);
      }
    return Count;
  };
  size_t Work = MarkAll();
  if (How == Matching::Branching) {
    Loud = Sources(G, std::not_fn(isSilent));
    Silent = Sources(G, isSilent);
  }
  std::vector<uint32_t> Round;
  while (!StaleBlocks.empty()) {
    if (Allowance < 0 && How != Matching::Overlapping)
      return refineByConstellations(G, Actions, How == Matching::Branching,
                                    BlockOf, Limits);
    Round.clear();
    Round.swap(StaleBlocks);
    for (uint32_t B : Round) {
      if (Error E = split(B, Limits))
        return E;
      if (Loud.isKnown())
        markSources(B);
    }
    if (Moved.empty() || Blocks.size() == G.numStates())
      continue;
    // While few states share a block, going over them all again costs less than
    // turning the edges round.
    if (Work < G.numStates() / 4) {
      Moved.clear();
      Work += MarkAll() + Blocks.size() / 32;
    } else {
      Loud = Sources(G, [](const Edge &) { return true; });
      markSources(0);
    }
  }
  return Error::success();
}

std::vector<StateId> Refiner::representatives() {
  Order.assign(G.numStates(), NoState);
  for (auto [S, B] : llvm::enumerate(BlockOf))
    B = Order[B] = std::min<StateId>(Order[B], S);
  return std::move(BlockOf);
}

Expected<std::vector<StateId>> fvs::refine(Diagram &D, const Graph &G,
                                           Matching How,
                                           std::vector<uint32_t> Colors,
                                           Budget &Limits) {
  if (!G.numStates())
    return Colors;
  if (How == Matching::Disjoint && Colors.empty() &&
      G.numStates() >= LeastToGuess) {
    Colors = guessBisimilar(D, G);
    if (confirmBisimilar(G, Colors))
      return Colors;
    uint32_t Next = 0;
    for (auto [S, Lowest] : llvm::enumerate(Colors))
      Lowest = Lowest == S ? Next++ : Colors[Lowest];
  }
  Colors.resize(G.numStates());
  uint32_t NumColors = *llvm::max_element(Colors) + 1;
  Refiner Blocks(D, G, How, std::move(Colors), NumColors);
  if (Error E = Blocks.run(Limits))
    return E;
  return Blocks.representatives();
}
