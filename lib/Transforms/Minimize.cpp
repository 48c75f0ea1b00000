//===- Minimize.cpp - The smallest graph for a language -------------------===//

#include "fvs/Transforms/Minimize.h"
#include "fvs/Analysis/Properties.h"
#include "fvs/Support/InternTable.h"
#include "fvs/Transforms/Degeneralize.h"
#include "fvs/Transforms/Determinize.h"
#include "fvs/Transforms/Quotient.h"
#include "fvs/Transforms/Trim.h"

using namespace fvs;

/// Safra's construction only tests for an obligation, so it gets this many
/// states for each old one, and this many more.
static constexpr uint64_t TrialFactor = 16, TrialStates = 4096;

static bool isComplete(Diagram &D, const Graph &G, StateId S) {
  SmallVector<Label> Labels;
  for (Edge E : G.edges(S))
    Labels.push_back(E.On);
  return D.disjoin(Labels) == TrueLabel;
}

/// Gives a weak deterministic graph the marks that make states with the same
/// traces bisimilar. A component's rank is the least that is no lower than its
/// successors', and even just where its cycles are accepted; the sink has 1.
static void markByRank(Diagram &D, Graph &G, const Components &All,
                       ArrayRef<Cycles> Kinds) {
  bool Accepts = llvm::is_contained(Kinds, Cycles::Accepted);
  G.dropMarks(Accepts);
  if (!Accepts || !llvm::is_contained(Kinds, Cycles::Rejected))
    return;
  G.Accept = Acceptance::inf(0);
  std::vector<uint32_t> Ranks(All.size());
  for (uint32_t C = 0; C != All.size(); ++C) {
    uint32_t &Rank = Ranks[C];
    for (StateId S : All.states(C))
      for (Edge E : G.edges(S))
        Rank = std::max(Rank, Ranks[All.of(E.To)]);
    if (!Rank)
      Rank = !llvm::all_of(All.states(C),
                           [&](StateId S) { return isComplete(D, G, S); });
    if (Kinds[C] != Cycles::None)
      Rank += (Rank % 2 == 0) != (Kinds[C] == Cycles::Accepted);
    for (StateId S : All.states(C))
      for (EdgeId Id : G.edgeIds(S))
        G.setMarks(Id, Rank % 2 == 0);
  }
}

/// A state on no cycle is passed once, so its marks do not matter: it can give
/// way to a state that has the same edges with other marks.
static Graph absorbTransientStates(Diagram &D, Graph G) {
  Components All(G);
  auto IsTransient = [&](uint32_t C) {
    return All.states(C).size() == 1 && !All.summarize(G, C).HasCycle;
  };
  if (llvm::none_of(llvm::seq(All.size()), IsTransient))
    return G;
  auto Representative = llvm::to_vector_of<StateId, 0>(G.states());
  InternTable Signatures;
  std::vector<StateId> FirstWith;
  SmallVector<Edge> Edges;
  for (uint32_t C = 0; C != All.size(); ++C)
    for (StateId S : All.states(C)) {
      Edges.clear();
      for (Edge E : G.edges(S))
        Edges.push_back({E.On, Representative[E.To]});
      mergeParallel(D, Edges);
      SmallVector<uint32_t> Key = {G.isFinal(S)};
      for (Edge E : Edges)
        Key.append({E.On, E.To});
      uint32_t Id = Signatures.insert(Key);
      if (Id == FirstWith.size())
        FirstWith.push_back(S);
      else if (IsTransient(C))
        Representative[S] = FirstWith[Id];
    }
  return collapse(D, G, Representative);
}

static Expected<Graph> reduce(Diagram &D, Graph G, bool IsDeterministic,
                              Budget &Limits) {
  simplifyMarks(G);
  if (Error E = quotient(D, G, Limits).moveInto(G))
    return E;
  if (!IsDeterministic)
    G = reduceBySimulation(D, G);
  return absorbTransientStates(D, std::move(G));
}

/// Minimizes a deterministic graph, exactly if \p IsExact comes back true.
static Expected<Graph> minimizeDeterministic(Diagram &D, Graph G, bool &IsExact,
                                             Budget &Limits) {
  if (!G.Accept.isConstant()) {
    Components All(G);
    auto Kinds = classifyWeak(G, All, Limits);
    if (!Kinds)
      return Kinds.takeError();
    if (!*Kinds)
      return reduce(D, std::move(G), true, Limits);
    markByRank(D, G, All, **Kinds);
  }
  IsExact = true;
  return quotient(D, G, Limits);
}

Expected<Graph> fvs::minimize(Diagram &D, Graph G, Budget &Limits) {
  if (Error E = trim(std::move(G), Limits).moveInto(G))
    return E;
  if (G.Accept.isConstant())
    simplifyMarks(G);
  bool IsExact = false;
  if (isDeterministic(D, G))
    return minimizeDeterministic(D, std::move(G), IsExact, Limits);

  auto Kinds = classifyWeak(G, Components(G), Limits);
  if (!Kinds)
    return Kinds.takeError();
  Budget Trial = Limits;
  if (!*Kinds)
    Trial.MaxStates =
        std::min(Limits.MaxStates, TrialFactor * G.numStates() + TrialStates);
  Expected<Graph> Small = determinize(D, G, *Kinds ? Limits : Trial);
  if (Small)
    Small = trim(std::move(*Small), Limits);
  if (Small)
    Small = minimizeDeterministic(D, std::move(*Small), IsExact, Limits);
  if (Small ? IsExact : Kinds->has_value())
    return Small;
  if (!Small) {
    std::string Ignored;
    if (Error E = takeLimit(Small.takeError(), Ignored))
      return E;
    return reduce(D, std::move(G), false, Limits);
  }
  Expected<Graph> Reduced = reduce(D, std::move(G), false, Limits);
  if (Reduced && Small->numStates() <= Reduced->numStates())
    return Small;
  return Reduced;
}
