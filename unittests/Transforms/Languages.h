//===- Languages.h - Asking a graph about traces, in tests ----------------===//

#ifndef FVS_UNITTESTS_TRANSFORMS_LANGUAGES_H
#define FVS_UNITTESTS_TRANSFORMS_LANGUAGES_H

#include "fvs/Analysis/Emptiness.h"
#include "fvs/Engine/Sampling.h"
#include "fvs/Transforms/Product.h"
#include <cstdlib>

namespace fvs {

/// How many seeds a test takes. FVS_TEST_SCALE multiplies it, for longer runs.
inline unsigned scaled(unsigned Count) {
  const char *Scale = std::getenv("FVS_TEST_SCALE");
  return Count * (Scale ? std::strtoul(Scale, nullptr, 10) : 1);
}

/// The graph whose only trace is \p T, with free ghosts as the steps list them
/// unless \p GhostsOpen.
inline Graph graphOf(Module &M, const Trace &T, bool GhostsOpen = false) {
  Graph G;
  G.Starts = {0};
  G.dropMarks(true);
  size_t Length = T.Prefix.size() + T.Cycle.size();
  for (Step S : llvm::concat<const Step>(T.Prefix, T.Cycle)) {
    // A signal that a step does not list has its default.
    for (const Signal *Sig : M.Symbols.signals())
      if (Sig->K != Signal::DefinedGhost)
        S.Signals.push_back({Sig, {}, S.valueOf(M.Ctx, *Sig)});
    llvm::erase_if(S.Signals, [&](const SignalValue &V) {
      return GhostsOpen && V.Sig->isGhost();
    });
    StateId Next = G.addState(false) + 1;
    bool Loops = Next == Length && !T.Cycle.empty();
    G.addEdge(M.Labels.step(S), Loops ? T.Prefix.size() : Next);
  }
  if (T.Cycle.empty())
    G.addState(true);
  return G;
}

/// Some trace of \p G, finite unless \p Infinite.
inline std::optional<Trace> someTrace(Module &M, const Graph &G,
                                      bool Infinite) {
  Budget Limits;
  std::optional<Run> Found =
      Infinite ? llvm::cantFail(findInfiniteRun(G, Limits)) : findFiniteRun(G);
  if (!Found)
    return std::nullopt;
  Trace T;
  for (auto [Edges, Steps] :
       {std::tie(Found->Prefix, T.Prefix), std::tie(Found->Cycle, T.Cycle)})
    for (EdgeId Id : Edges)
      if (G.edge(Id).On != InternalLabel)
        Steps.push_back(*sampleStep(M, G.edge(Id).On));
  return T;
}

inline Graph both(Module &M, const Graph &A, const Graph &B) {
  Budget Limits;
  return llvm::cantFail(product(M.Labels, A, B, Limits));
}

inline bool isEmpty(Module &M, const Graph &G) {
  return !someTrace(M, G, false) && !someTrace(M, G, true);
}

inline bool accepts(Module &M, const Graph &G, const Trace &T) {
  return !isEmpty(M, both(M, G, graphOf(M, T)));
}

} // namespace fvs

#endif // FVS_UNITTESTS_TRANSFORMS_LANGUAGES_H
