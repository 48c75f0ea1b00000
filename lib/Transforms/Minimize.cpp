//===- Minimize.cpp - The smallest graph for a language -------------------===//

#include "fvs/Transforms/Minimize.h"
#include "Refine.h"
#include "Subsets.h"
#include "fvs/Analysis/Properties.h"
#include "fvs/Support/InternTable.h"
#include "fvs/Transforms/Degeneralize.h"
#include "fvs/Transforms/Quotient.h"
#include "fvs/Transforms/Trim.h"

using namespace fvs;

/// Safra's construction only tests for an obligation, so it gets this many
/// states for each old one, and this many more.
static constexpr uint64_t TrialFactor = 16, TrialStates = 4096;
/// And it gets no more states than this, divided by the number of old edges.
static constexpr uint64_t TrialWork = 1 << 20;
static constexpr StateId MostSimulated = 4096, MostSimulatedOften = 256;
static constexpr unsigned MostRounds = 8, MostEdgesRemarked = 1 << 12;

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

/// Moves the marks that a state has on all its edges within its component to
/// the edges that enter it. States that differed only in those then look alike.
static Error pullMarks(Graph &G, Budget &) {
  Components All(G);
  std::vector<MarkSet> Common(G.numStates(), ~MarkSet(0));
  for (StateId S : G.states())
    for (Edge E : G.edges(S))
      if (All.of(E.To) == All.of(S))
        Common[S] &= E.Marks;
  for (StateId S : G.states())
    for (EdgeId Id : G.edgeIds(S)) {
      Edge E = G.edge(Id);
      bool IsInner = All.of(E.To) == All.of(S);
      G.setMarks(Id, IsInner ? (E.Marks & ~Common[S]) | Common[E.To] : 0);
    }
  return Error::success();
}

/// With its marks elsewhere a graph may shrink further. \p Shrink gets it with
/// the same marks only if it \p CanGoOn by itself.
static Expected<Graph>
tryOtherMarks(Graph G, bool CanGoOn,
              function_ref<Expected<Graph>(Graph)> Shrink, Budget &Limits) {
  bool Pays = true;
  for (unsigned Round = 0; Pays && Round != MostRounds; ++Round) {
    Pays = false;
    for (auto *MoveMarks : {pullMarks, spreadMarks}) {
      Graph Other = G;
      if (Error E = MoveMarks(Other, Limits))
        return E;
      if (llvm::equal(Other.edges(), G.edges()) &&
          (!CanGoOn || MoveMarks == pullMarks))
        continue;
      if (Error E = Shrink(std::move(Other)).moveInto(Other))
        return E;
      Pays |= Other.numStates() * 1.01 < G.numStates();
      if (Other.numStates() < G.numStates())
        G = std::move(Other);
    }
  }
  return G;
}

static Expected<Graph> reduceDeterministic(Diagram &D, Graph G,
                                           Budget &Limits) {
  // Other marks rarely help a conjunction of many rules.
  bool IsConjunction = G.Accept.isGeneralizedBuchi() && G.Accept.numMarks() > 1;
  if (G.numEdges() > (IsConjunction ? 256 : MostEdgesRemarked))
    return G;
  // The letters are split once for all the rounds.
  std::optional<LetterClasses> Classes = LetterClasses::of(D, G);
  auto Shrink = [&](Graph Other) -> Expected<Graph> {
    auto Lowest =
        refine(D, Other, Classes ? Matching::Disjoint : Matching::Overlapping,
               {}, Limits);
    if (!Lowest)
      return Lowest.takeError();
    if (llvm::equal(*Lowest, Other.states()))
      return Other;
    std::vector<StateId> Numbers;
    return collapse(D, Other, *Lowest, Classes.has_value(), Numbers);
  };
  Expected<Graph> Result =
      tryOtherMarks(Classes ? Classes->split(G) : G, false, Shrink, Limits);
  if (!Result)
    return Result;
  if (Result->numStates() == G.numStates())
    return G;
  return Classes && !Classes->listsSteps() ? mergeEdges(D, *Result)
                                           : std::move(*Result);
}

static Expected<Graph> reduceNondeterministic(Diagram &D, Graph G,
                                              Budget &Limits) {
  StateId Before = G.numStates();
  if (Before > MostSimulated)
    return G;
  auto Shrink = [&](Graph Other) -> Expected<Graph> {
    for (auto *Reduce : {reduceBySimulation, reduceByBackwardSimulation}) {
      if (Error E = Limits.poll(Other.numStates(), "the reduction"))
        return E;
      if (Error E = trim(Reduce(D, Other), Limits).moveInto(Other))
        return E;
    }
    return Other;
  };
  // A large graph gets one try, unless that goes well.
  bool IsSmall = Before <= MostSimulatedOften;
  if (Error E = IsSmall ? Error::success() : pullMarks(G, Limits))
    return E;
  Expected<Graph> Result = Shrink(std::move(G));
  if (!Result || (!IsSmall && Result->numStates() * 1.03 >= Before))
    return Result;
  return tryOtherMarks(std::move(*Result), true, Shrink, Limits);
}

Expected<Graph> fvs::reduce(Diagram &D, Graph G, bool IsDeterministic,
                            Budget &Limits) {
  simplifyMarks(G);
  if (Error E = mergeBisimilar(D, std::move(G), Limits).moveInto(G))
    return E;
  auto *Reduce = IsDeterministic ? reduceDeterministic : reduceNondeterministic;
  if (Error E = Reduce(D, std::move(G), Limits).moveInto(G))
    return E;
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
  return mergeBisimilar(D, std::move(G), Limits);
}

Expected<Graph> fvs::minimize(Diagram &D, Graph G, Budget &Limits) {
  if (Error E = trim(std::move(G), Limits).moveInto(G))
    return E;
  if (G.Accept.isConstant())
    simplifyMarks(G);
  bool IsExact = false;
  if (isDeterministic(D, G))
    return minimizeDeterministic(D, std::move(G), IsExact, Limits);

  // With a constant condition, the subset construction is exact.
  Graph Reduced;
  Budget Trial = Limits;
  uint64_t Small = UINT64_MAX;
  bool HasCondition = !G.Accept.isConstant(), IsWeak = true;
  if (HasCondition) {
    auto Kinds = classifyWeak(G, Components(G), Limits);
    if (!Kinds)
      return Kinds.takeError();
    IsWeak = Kinds->has_value();
    if (Error E = reduce(D, std::move(G), false, Limits).moveInto(Reduced))
      return E;
    G = Reduced;
    // Past this size, the result is of use only for an obligation.
    Small = G.numStates() <= 64 ? 4 * G.numStates() + 16 : 32;
  }
  if (!IsWeak)
    Trial.MaxStates =
        std::min({Limits.MaxStates, TrialFactor * G.numStates() + TrialStates,
                  TrialWork / (G.numEdges() + 1)});
  auto Tried =
      determinizeIfSimple(D, std::move(G), Small, IsWeak ? Limits : Trial);
  if (std::string Ignored; !Tried) {
    if (Error E =
            IsWeak ? Tried.takeError() : takeLimit(Tried.takeError(), Ignored))
      return E;
    return Reduced;
  }
  if (!*Tried)
    return Reduced;

  G = std::move(**Tried);
  if (HasCondition)
    if (Error E = trim(std::move(G), Limits).moveInto(G))
      return E;
  Expected<Graph> Result =
      minimizeDeterministic(D, std::move(G), IsExact, Limits);
  if (!Result || IsExact || Result->numStates() <= Reduced.numStates())
    return Result;
  return Reduced;
}

Expected<Graph> fvs::reduceToBuchi(Diagram &D, Graph G, Budget &Limits) {
  if (Error E = trim(std::move(G), Limits).moveInto(G))
    return E;
  auto Shrink = [&] {
    bool IsDeterministic = isDeterministic(D, G);
    return reduce(D, std::move(G), IsDeterministic, Limits).moveInto(G);
  };
  // Each state that goes now is several that are never made.
  if (G.Accept != Acceptance::inf(0))
    if (Error E = Shrink())
      return E;
  if (auto Prepared = Determinizer::prepare(G, Limits); !Prepared)
    return Prepared.takeError();
  if (Error E = Shrink())
    return E;
  return G;
}
