//===- Quotient.cpp - Merging bisimilar states ----------------------------===//

#include "fvs/Transforms/Quotient.h"
#include "Refine.h"
#include "fvs/Analysis/Components.h"
#include "fvs/Analysis/LetterClasses.h"
#include "fvs/Transforms/Bisimulation.h"
#include "llvm/ADT/DenseSet.h"
#include <map>

using namespace fvs;

/// From this many states on, a quotient keeps their order, since copying them
/// in any other would miss the cache at each.
static constexpr StateId LeastKeptInOrder = 4096;

/// Adds \p S to \p Result, with \p NumberOf its targets.
template <typename Numbering>
static void copyState(Diagram &D, const Graph &G, StateId S, Numbering NumberOf,
                      bool KeepsLabels, Graph &Result) {
  SmallVector<Edge, 64> Edges;
  for (Edge E : G.edges(S))
    Edges.push_back({E.On, NumberOf(E.To), E.Marks});
  if (!KeepsLabels) {
    mergeParallel(D, Edges);
  } else if (std::ranges::adjacent_find(Edges, std::greater_equal()) !=
             Edges.end()) {
    std::sort(Edges.begin(), Edges.end());
    Edges.erase(llvm::unique(Edges), Edges.end());
  }
  Result.addState(G.isFinal(S), Edges);
}

Graph fvs::collapse(Diagram &D, const Graph &G,
                    ArrayRef<StateId> Representative, bool KeepsLabels,
                    std::vector<StateId> &Numbers) {
  std::vector<StateId> Order;
  Numbers.assign(G.numStates(), NoState);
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
  Result.reserve(G.numStates(), G.numEdges());
  for (StateId S : G.Starts)
    if (NumberOf(S) == Result.Starts.size())
      Result.Starts.push_back(NumberOf(S));
  constexpr size_t Ahead = 8;
  for (size_t Next = 0; Next != Order.size();) {
    if (Next + Ahead < Order.size())
      __builtin_prefetch(G.arcs(Order[Next + Ahead]).data());
    copyState(D, G, Order[Next++], NumberOf, KeepsLabels, Result);
  }
  return Result;
}

Graph fvs::collapse(Diagram &D, const Graph &G,
                    ArrayRef<StateId> Representative) {
  std::vector<StateId> Numbers;
  return collapse(D, G, Representative, false, Numbers);
}

Expected<std::vector<StateId>> fvs::findBisimilar(Diagram &D, const Graph &G,
                                                  std::vector<uint32_t> Colors,
                                                  bool &ListsSteps,
                                                  Budget &Limits) {
  std::optional<LetterClasses> Classes = LetterClasses::of(D, G);
  ListsSteps = Classes && Classes->listsSteps();
  if (!Classes)
    return refine(D, G, Matching::Overlapping, std::move(Colors), Limits);
  if (Classes->areLabels())
    return refine(D, G, Matching::Disjoint, std::move(Colors), Limits);
  return refine(D, Classes->split(G), Matching::Disjoint, std::move(Colors),
                Limits);
}

Expected<Graph> fvs::quotient(Diagram &D, const Graph &G, Budget &Limits) {
  bool ListsSteps = false;
  auto Representative = findBisimilar(D, G, {}, ListsSteps, Limits);
  if (!Representative)
    return Representative.takeError();
  std::vector<StateId> Numbers;
  return collapse(D, G, *Representative, ListsSteps, Numbers);
}

Expected<Graph> fvs::mergeBisimilar(Diagram &D, Graph G, Budget &Limits) {
  bool ListsSteps = false;
  std::vector<StateId> Lowest, Numbers;
  if (Error E = findBisimilar(D, G, {}, ListsSteps, Limits).moveInto(Lowest))
    return E;
  if (G.numStates() < LeastKeptInOrder)
    return collapse(D, G, Lowest, ListsSteps, Numbers);
  if (ListsSteps && llvm::equal(Lowest, G.states()))
    return G;

  Numbers = std::move(Lowest);
  StateId Count = 0;
  for (auto [S, Number] : llvm::enumerate(Numbers))
    Number = Number == S ? Count++ : Numbers[Number];
  auto NumberOf = [&](StateId S) { return Numbers[S]; };
  Graph Result;
  Result.Accept = G.Accept;
  Result.reserve(Count, G.numEdges());
  llvm::append_range(Result.Starts, llvm::map_range(G.Starts, NumberOf));
  llvm::sort(Result.Starts);
  Result.Starts.erase(llvm::unique(Result.Starts), Result.Starts.end());
  for (StateId S : G.states())
    if (Numbers[S] == Result.numStates())
      copyState(D, G, S, NumberOf, ListsSteps, Result);
  return Result;
}

/// States with different faults get different colors.
static std::vector<uint32_t> colorFaults(const Automaton &A) {
  if (A.Faults.empty())
    return {};
  using Kind = std::tuple<StringRef, StringRef, const char *>;
  std::vector<std::vector<Kind>> Own(A.G.numStates());
  for (const Fault &F : A.Faults)
    Own[F.State].emplace_back(F.Invariant, F.Message, F.Loc.Start.getPointer());
  std::map<std::vector<Kind>, uint32_t> Known;
  std::vector<uint32_t> Colors;
  for (std::vector<Kind> &Kinds : Own) {
    llvm::sort(Kinds);
    Colors.push_back(Known.try_emplace(Kinds, Known.size()).first->second);
  }
  return Colors;
}

/// Makes each cycle of silent edges within a color one state, and numbers the
/// states so that the other silent edges descend. Gives whether there was one.
static bool contractCycles(Automaton &A, std::vector<uint32_t> &Colors,
                           bool KeepsLoops) {
  const Graph &G = A.G;
  auto IsInert = [&](StateId S, const Edge &E) {
    return E.On == InternalLabel && !E.Marks &&
           (Colors.empty() || Colors[S] == Colors[E.To]);
  };
  Graph Inert, Result;
  for (StateId S : G.states()) {
    Inert.addState(false);
    for (Edge E : G.edges(S))
      if (IsInert(S, E))
        Inert.addEdge(E);
  }
  Components All(Inert);
  Result.Accept = G.Accept;
  Result.reserve(All.size(), G.numEdges());
  for (StateId S : G.Starts)
    Result.Starts.push_back(All.of(S));
  std::vector<uint32_t> NewColors;
  bool HasCycle = false;
  for (uint32_t C = 0; C != All.size(); ++C) {
    ArrayRef<StateId> States = All.states(C);
    Result.addState(llvm::any_of(States, [&](auto S) { return G.isFinal(S); }));
    if (!Colors.empty())
      NewColors.push_back(Colors[States[0]]);
    for (StateId S : States)
      for (Edge E : G.edges(S)) {
        bool IsLoop = IsInert(S, E) && All.of(E.To) == C;
        HasCycle |= IsLoop;
        if (!IsLoop || KeepsLoops)
          Result.addEdge(E.On, All.of(E.To), E.Marks);
      }
  }
  for (Fault &F : A.Faults)
    F.State = All.of(F.State);
  A.G = std::move(Result);
  Colors = std::move(NewColors);
  return HasCycle;
}

Expected<bool> fvs::reduceByBisimulation(Diagram &D, Automaton &A,
                                         Bisimulation Kind, Budget &Limits) {
  std::vector<uint32_t> Colors = colorFaults(A);
  std::vector<StateId> Representative, Numbers;
  bool ListsSteps = false, DropsCycle = false;
  if (Kind == Bisimulation::Strong || !A.G.hasInternalEdges()) {
    if (Error E = findBisimilar(D, A.G, std::move(Colors), ListsSteps, Limits)
                      .moveInto(Representative))
      return E;
  } else {
    bool KeepsLoops = Kind == Bisimulation::Divergence;
    DropsCycle = contractCycles(A, Colors, KeepsLoops) && !KeepsLoops;
    std::optional<LetterClasses> Classes = LetterClasses::of(D, A.G);
    ListsSteps = Classes && Classes->listsSteps();
    if (!Classes || !Classes->areLabels())
      A.G = Classes ? Classes->split(A.G) : mergeEdges(D, A.G);
    // The lowest state of a class has no inert edge, so it has all the others.
    if (Error E = refine(D, A.G, Matching::Branching, std::move(Colors), Limits)
                      .moveInto(Representative))
      return E;
  }
  A.G = collapse(D, A.G, Representative, ListsSteps, Numbers);
  A.StateNames.clear();
  llvm::DenseSet<std::pair<StateId, StringRef>> Kept;
  for (Fault &F : A.Faults)
    F.State = Numbers[Representative[F.State]];
  llvm::erase_if(A.Faults, [&](const Fault &F) {
    return F.State == NoState || !Kept.insert({F.State, F.Invariant}).second;
  });
  return DropsCycle;
}
