//===- Safra.cpp - Determinizing a Büchi automaton ------------------------===//
//
// Safra trees with Piterman's compact names and marks on edges, as in
// Redziejowski, "An improved construction of deterministic omega-automaton
// using derivatives" (2012). Nodes are numbered by age. A state's tag is the
// deepest node that holds it, and the extra words give each node's parent.
// Mark 2n says that node n died, and 2n + 1 that all its runs made progress; a
// run is accepted if the least mark that recurs is odd.
//
//===----------------------------------------------------------------------===//

#include "Subsets.h"

using namespace fvs;
using Move = SubsetConstruction::Move;

static constexpr uint32_t NoNode = UINT32_MAX;

/// Each node's place in a walk that takes older children first, and children
/// before their parent. Of two nodes, a state stays in the earlier.
static SmallVector<uint32_t, 32> postOrder(ArrayRef<uint32_t> Parents) {
  SmallVector<uint32_t, 32> Sizes(Parents.size(), 1), Free(Parents.size()),
      Places(Parents.size());
  for (size_t N = Parents.size(); --N;)
    Sizes[Parents[N]] += Sizes[N];
  for (size_t N = 0; N != Parents.size(); ++N) {
    if (N) {
      Free[N] = Free[Parents[N]];
      Free[Parents[N]] += Sizes[N];
    }
    Places[N] = Free[N] + Sizes[N] - 1;
  }
  return Places;
}

/// Gives the least mark of the step, or NoNode.
static uint32_t stepTree(ArrayRef<uint32_t> OldParents, ArrayRef<Move> Moves,
                         SmallVectorImpl<uint32_t> &Members,
                         SmallVectorImpl<uint32_t> &NewParents) {
  // Node n gets the child Old + n, for its runs that take a marked edge.
  uint32_t Old = OldParents.size();
  SmallVector<uint32_t, 32> Parents(OldParents);
  llvm::append_range(Parents, llvm::seq(Old));
  SmallVector<uint32_t, 32> Places = postOrder(Parents);
  size_t First = Members.size();
  for (auto [I, M] : llvm::enumerate(Moves)) {
    uint32_t Node = M.Tag + (M.Via.Marks & 1 ? Old : 0);
    if (!I || Moves[I - 1].Via.To != M.Via.To)
      Members.append({M.Via.To, Node});
    else if (Places[Node] < Places[Members.back()])
      Members.back() = Node;
  }

  SmallVector<bool, 32> HasOwn(Parents.size());
  for (size_t I = First + 1; I < Members.size(); I += 2)
    HasOwn[Members[I]] = true;
  SmallVector<bool, 32> IsAlive = HasOwn;
  for (size_t N = Parents.size(); --N;)
    IsAlive[Parents[N]] |= IsAlive[N];

  // A node with no state of its own takes back those of its descendants.
  uint32_t Mark = NoNode;
  SmallVector<uint32_t, 32> Numbers(Parents.size());
  SmallVector<bool, 32> Absorbs(Parents.size());
  for (uint32_t N = 0; N != Parents.size(); ++N) {
    if (N && Absorbs[Parents[N]]) {
      Absorbs[N] = true;
      Numbers[N] = Numbers[Parents[N]];
      continue;
    }
    if (N < Old && !HasOwn[N])
      Mark = std::min(Mark, 2 * N + IsAlive[N]);
    if (!IsAlive[N])
      continue;
    Absorbs[N] = !HasOwn[N];
    Numbers[N] = NewParents.size();
    NewParents.push_back(N ? Numbers[Parents[N]] : 0);
  }
  for (size_t I = First + 1; I < Members.size(); I += 2)
    Members[I] = Numbers[Members[I]];
  return Mark;
}

Expected<Graph> fvs::determinizeBuchi(Diagram &D, const Graph &G,
                                      Budget &Limits) {
  uint32_t NumMarks = 0;
  SmallVector<Move> Marked;
  auto Next = [&](ArrayRef<uint32_t> Parents, ArrayRef<Move> Moves,
                  auto &Members, auto &NewParents) -> MarkSet {
    // The condition may have been found to be a constant.
    Marked.assign(Moves.begin(), Moves.end());
    for (Move &M : Marked)
      M.Via.Marks = G.Accept.accepts(M.Via.Marks);
    uint32_t Mark = stepTree(Parents, Marked, Members, NewParents);
    if (Mark == NoNode)
      return 0;
    NumMarks = std::max(NumMarks, Mark + 1);
    return Mark < MaxMarks ? markBit(Mark) : 0;
  };
  Expected<Graph> Result =
      SubsetConstruction::run(D, G, true, uint32_t(0), Next, Limits);
  if (!Result)
    return Result;
  if (NumMarks > MaxMarks)
    return limitError("the deterministic automaton needs more than " +
                      Twine(MaxMarks) + " acceptance marks");
  for (uint32_t Mark = NumMarks; Mark--;)
    Result->Accept = Mark % 2 ? Acceptance::inf(Mark) | Result->Accept
                              : Acceptance::fin(Mark) & Result->Accept;
  return Result;
}
