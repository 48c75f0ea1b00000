//===- Properties.cpp - The shape of a graph ------------------------------===//

#include "fvs/Analysis/Properties.h"
#include "fvs/Analysis/Emptiness.h"
#include "fvs/Analysis/LetterClasses.h"

using namespace fvs;

bool fvs::isDeterministic(Diagram &D, const Graph &G) {
  if (G.Starts.size() > 1 || G.hasInternalEdges())
    return false;

  // Where the labels cut the letters into few classes, no state needs an
  // operation on diagrams.
  std::optional<LetterClasses> Classes = LetterClasses::of(D, G);
  std::vector<StateId> LastUser(Classes ? Classes->size() : 0, NoState);
  for (StateId S : G.states()) {
    Label Taken = FalseLabel;
    for (Edge E : G.edges(S)) {
      if (!Classes) {
        if (D.intersects(Taken, E.On))
          return false;
        Taken = D.disjoin(Taken, E.On);
        continue;
      }
      for (uint32_t Class : Classes->within(E.On))
        if (std::exchange(LastUser[Class], S) == S)
          return false;
    }
  }
  return true;
}

Expected<std::optional<std::vector<Cycles>>>
fvs::classifyWeak(const Graph &G, const Components &All, Budget &Limits) {
  std::vector<Cycles> Kinds(All.size(), Cycles::None);
  Acceptance Reject = ~G.Accept;
  for (uint32_t C = 0; C != All.size(); ++C) {
    Components::Summary Inside = All.summarize(G, C);
    if (!Inside.HasCycle)
      continue;
    // Some cycle takes every edge, so only the other answer needs a search.
    bool IsAccepted = G.Accept.accepts(Inside.OnSome);
    Kinds[C] = IsAccepted ? Cycles::Accepted : Cycles::Rejected;
    const Acceptance &Other = IsAccepted ? Reject : G.Accept;
    auto HasOtherLoop = [&](StateId S) {
      return llvm::any_of(G.edges(S), [&](Edge E) {
        return E.To == S && E.On != InternalLabel && Other.accepts(E.Marks);
      });
    };
    if (Inside.OnSome == Inside.OnAll)
      continue;
    if (llvm::any_of(All.states(C), HasOtherLoop))
      return std::nullopt;
    Expected<bool> IsMixed = hasCycle(G, All, C, Other, Limits);
    if (!IsMixed)
      return IsMixed.takeError();
    if (*IsMixed)
      return std::nullopt;
  }
  return Kinds;
}
