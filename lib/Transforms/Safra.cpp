//===- Safra.cpp - One step of a Safra tree -------------------------------===//
//
// Safra trees with Piterman's compact names and marks on edges, as in
// Redziejowski, "An improved construction of deterministic omega-automaton
// using derivatives" (2012). Nodes are numbered by age. A state's tag is the
// deepest node that holds it. Mark 2n says that node n died, and 2n + 1 that
// all its runs made progress; a run is accepted if the least mark that recurs
// is odd.
//
//===----------------------------------------------------------------------===//

#include "Subsets.h"

using namespace fvs;

void SafraTree::begin(ArrayRef<uint32_t> Old) {
  // Node n gets the child NumOld + n, for its runs that take a marked edge.
  NumOld = Old.size();
  Parents.assign(Old.begin(), Old.end());
  llvm::append_range(Parents, llvm::seq(NumOld));

  // Places follow a walk that takes older children first, and children before
  // their parent.
  SmallVector<uint32_t, 32> Sizes(Parents.size(), 1), Free(Parents.size());
  Places.resize(Parents.size());
  for (size_t N = Parents.size(); --N;)
    Sizes[Parents[N]] += Sizes[N];
  for (size_t N = 0; N != Parents.size(); ++N) {
    if (N) {
      Free[N] = Free[Parents[N]];
      Free[Parents[N]] += Sizes[N];
    }
    Places[N] = Free[N] + Sizes[N] - 1;
  }
}

uint32_t SafraTree::finish(llvm::MutableArrayRef<uint32_t> Nodes,
                           SmallVectorImpl<uint32_t> &NewParents) {
  constexpr uint8_t HasOwn = 1, IsAlive = 2, Absorbs = 4;
  Flags.assign(Parents.size(), 0);
  for (uint32_t N : Nodes)
    Flags[N] = HasOwn | IsAlive;
  for (size_t N = Parents.size(); --N;)
    Flags[Parents[N]] |= Flags[N] & IsAlive;

  // A node with no state of its own takes back those of its descendants.
  uint32_t Mark = NoMark;
  Numbers.resize(Parents.size());
  for (uint32_t N = 0; N != Parents.size(); ++N) {
    if (N && (Flags[Parents[N]] & Absorbs)) {
      Flags[N] |= Absorbs;
      Numbers[N] = Numbers[Parents[N]];
      continue;
    }
    if (N < NumOld && !(Flags[N] & HasOwn))
      Mark = std::min(Mark, 2 * N + bool(Flags[N] & IsAlive));
    if (!(Flags[N] & IsAlive))
      continue;
    Flags[N] |= Flags[N] & HasOwn ? 0 : Absorbs;
    Numbers[N] = NewParents.size();
    NewParents.push_back(N ? Numbers[Parents[N]] : 0);
  }
  for (uint32_t &N : Nodes)
    N = Numbers[N];
  return Mark;
}

Acceptance SafraTree::acceptance(unsigned NumMarks) {
  Acceptance Result = Acceptance::none();
  for (uint32_t Mark = NumMarks; Mark--;)
    Result = Mark % 2 ? Acceptance::inf(Mark) | Result
                      : Acceptance::fin(Mark) & Result;
  return Result;
}
