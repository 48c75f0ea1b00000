//===- Components.cpp - Strongly connected components ---------------------===//

#include "fvs/Analysis/Components.h"

using namespace fvs;

Components::Components(const Graph &G) : Numbers(G.numStates(), None) {
  struct Frame {
    StateId State;
    EdgeId Next;
    uint32_t Low;
  };
  // A state's position on the stack, from 1; None once it has a component.
  std::vector<uint32_t> Depth(G.numStates());
  std::vector<StateId> Stack;
  std::vector<Frame> Path;
  auto Enter = [&](StateId S) {
    Stack.push_back(S);
    Depth[S] = Stack.size();
    Path.push_back({S, G.firstEdge(S), Depth[S]});
  };
  Members.reserve(G.numStates());

  for (StateId Root : G.states()) {
    if (!Depth[Root])
      Enter(Root);
    while (!Path.empty()) {
      auto &[S, Next, Low] = Path.back();
      EdgeId End = G.endEdge(S);
      for (; Next != End && Depth[G.edge(Next).To]; ++Next)
        Low = std::min(Low, Depth[G.edge(Next).To]);
      if (Next != End) {
        Enter(G.edge(Next++).To);
        continue;
      }
      Frame Done = Path.back();
      Path.pop_back();
      if (Done.Low != Depth[Done.State]) {
        Path.back().Low = std::min(Path.back().Low, Done.Low);
        continue;
      }
      for (; Stack.size() >= Done.Low; Stack.pop_back()) {
        Numbers[Stack.back()] = size();
        Depth[Stack.back()] = None;
        Members.push_back(Stack.back());
      }
      Ends.push_back(Members.size());
    }
  }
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
