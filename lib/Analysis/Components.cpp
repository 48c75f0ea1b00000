//===- Components.cpp - Strongly connected components ---------------------===//

#include "fvs/Analysis/Components.h"

using namespace fvs;

Components::Components(const Graph &G) : Numbers(G.numStates()) {
  // Until the end, a state's number is 0 before its visit, then its position on
  // the stack, from 1, and then None less its component, which is higher.
  struct Frame {
    uint32_t Position, Low;
    /// Its targets that were new are in Waiting from here on.
    EdgeId FirstWaiting;
  };
  Graph::Array<Frame> Path;
  Graph::Array<StateId> Stack, Waiting;
  // All the targets are looked at together, so that their cache misses overlap.
  auto Enter = [&](StateId S) {
    Stack.push_back(S);
    Numbers[S] = Stack.size();
    Frame New = {Numbers[S], Numbers[S], EdgeId(Waiting.size())};
    ArrayRef<Graph::Arc> Arcs = G.arcs(S);
    size_t Count = Waiting.size();
    Waiting.resize_for_overwrite(Count + Arcs.size());
    for (Graph::Arc A : llvm::reverse(Arcs)) {
      __builtin_prefetch(G.arcs(A.To).data());
      uint32_t Number = Numbers[A.To];
      Waiting[Count] = A.To;
      Count += !Number;
      New.Low = std::min(New.Low - 1, Number - 1) + 1;
    }
    Waiting.truncate(Count);
    Path.push_back(New);
  };

  for (StateId Root : G.states()) {
    if (!Numbers[Root])
      Enter(Root);
    while (!Path.empty()) {
      // A target that was visited meanwhile lies below, and has told its Low.
      if (Waiting.size() != Path.back().FirstWaiting) {
        if (StateId S = Waiting.pop_back_val(); !Numbers[S])
          Enter(S);
        continue;
      }
      Frame Done = Path.pop_back_val();
      if (Done.Low != Done.Position) {
        Path.back().Low = std::min(Path.back().Low, Done.Low);
        continue;
      }
      for (StateId S : llvm::drop_begin(Stack, Done.Position - 1))
        Numbers[S] = None - size();
      Ends.push_back(Ends.back() + Stack.size() - (Done.Position - 1));
      Stack.truncate(Done.Position - 1);
    }
  }

  Members.resize(G.numStates());
  std::vector<uint32_t> Free = Ends;
  for (auto [S, Number] : llvm::enumerate(Numbers))
    Members[Free[Number = None - Number]++] = S;
}

Components::Summary Components::summarize(const Graph &G, uint32_t C) const {
  Summary Result;
  for (StateId S : states(C))
    for (Edge E : G.edges(S)) {
      if (of(E.To) != C)
        continue;
      Result.OnSome |= E.Marks;
      Result.OnAll &= E.Marks;
      Result.HasCycle |= E.On != InternalLabel;
    }
  return Result;
}
