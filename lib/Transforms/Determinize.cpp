//===- Determinize.cpp - One path for each trace --------------------------===//

#include "fvs/Transforms/Determinize.h"
#include "Subsets.h"
#include "fvs/Analysis/Properties.h"
#include "fvs/Transforms/Degeneralize.h"
#include "fvs/Transforms/Quotient.h"
#include "fvs/Transforms/Trim.h"

using namespace fvs;
using Move = SubsetConstruction::Move;

Expected<Graph> SubsetConstruction::run(Diagram &D, const Graph &G,
                                        bool HasTags,
                                        ArrayRef<uint32_t> StartExtra,
                                        Successor Next, Budget &Limits) {
  Graph Result;
  if (G.Starts.empty())
    return Result;
  InternTable States;
  SmallVector<uint32_t, 64> Key = {0}, Extra(StartExtra), Current;
  auto Intern = [&] {
    Key[0] = Key.size() - 1;
    Key.append(Extra);
    return States.insert(Key);
  };
  SmallVector<StateId> Starts(G.Starts.begin(), G.Starts.end());
  llvm::sort(Starts);
  for (StateId S : Starts) {
    Key.push_back(S);
    Key.append(HasTags, 0);
  }
  Result.Starts = {Intern()};

  LocalClasses Classes(D);
  SmallVector<Move, 64> Moves, Taken;
  SmallVector<Label, 64> Labels;
  for (StateId Id = 0; Id != States.size(); ++Id) {
    if (Error E = Limits.check(States.size(), "the deterministic automaton"))
      return E;
    Current.assign(States[Id].begin(), States[Id].end());
    Moves.clear();
    Labels.clear();
    bool IsFinal = false;
    for (uint32_t I = 1; I <= Current[0]; I += 1 + HasTags) {
      IsFinal |= G.isFinal(Current[I]);
      for (Edge E : G.edges(Current[I])) {
        Moves.push_back({E, HasTags ? Current[I + 1] : 0});
        Labels.push_back(E.On);
      }
    }
    Result.addState(IsFinal);
    auto AddEdge = [&](Label On, ArrayRef<uint32_t> Positions) {
      if (Positions.empty())
        return;
      Taken.clear();
      for (uint32_t Position : Positions)
        Taken.push_back(Moves[Position]);
      std::sort(Taken.begin(), Taken.end(), [](const Move &A, const Move &B) {
        return A.Via.To < B.Via.To;
      });
      Key.truncate(1);
      Extra.clear();
      MarkSet Marks =
          Next(ArrayRef(Current).drop_front(1 + Current[0]), Taken, Key, Extra);
      Result.addEdge(On, Intern(), Marks);
    };
    if (Error E = Classes.forEach(Labels, AddEdge))
      return E;
  }
  return Result;
}

/// The plain construction. By König's lemma, it has an infinite path for just
/// the traces for which \p G has one.
static Expected<Graph> buildSubsets(Diagram &D, const Graph &G, bool AcceptAll,
                                    Budget &Limits) {
  auto Next = [](auto, ArrayRef<Move> Moves, auto &Members, auto &) -> MarkSet {
    for (auto [I, M] : llvm::enumerate(Moves))
      if (!I || Moves[I - 1].Via.To != M.Via.To)
        Members.push_back(M.Via.To);
    return 0;
  };
  Expected<Graph> Result =
      SubsetConstruction::run(D, G, false, {}, Next, Limits);
  if (Result)
    Result->dropMarks(AcceptAll);
  return Result;
}

/// Miyano and Hayashi's construction. A tagged state has a run that has been
/// in \p Good since the last mark.
static Expected<Graph> buildBreakpoints(Diagram &D, const Graph &G,
                                        const llvm::BitVector &Good,
                                        Budget &Limits) {
  auto Next = [&](auto, ArrayRef<Move> Moves, auto &Members, auto &) {
    bool AllLeft = llvm::none_of(
        Moves, [&](const Move &M) { return M.Tag && Good.test(M.Via.To); });
    for (auto [I, M] : llvm::enumerate(Moves)) {
      if (!I || Moves[I - 1].Via.To != M.Via.To)
        Members.append({M.Via.To, 0});
      Members.back() |= (M.Tag || AllLeft) && Good.test(M.Via.To);
    }
    return MarkSet(AllLeft);
  };
  Expected<Graph> Result =
      SubsetConstruction::run(D, G, true, {}, Next, Limits);
  if (Result)
    Result->Accept = Acceptance::fin(0);
  return Result;
}

Expected<Graph> fvs::determinize(Diagram &D, Graph G, Budget &Limits) {
  if (isDeterministic(D, G))
    return G;
  if (Error E = trim(std::move(G), Limits).moveInto(G))
    return E;
  Components All(G);
  auto Kinds = classifyWeak(G, All, Limits);
  if (!Kinds)
    return Kinds.takeError();
  if (!*Kinds) {
    if (Error E = toBuchi(std::move(G), Limits).moveInto(G))
      return E;
    if (Error E = trim(std::move(G), Limits).moveInto(G))
      return E;
    return determinizeBuchi(D, reduceBySimulation(D, G), Limits);
  }

  bool Accepts = llvm::is_contained(**Kinds, Cycles::Accepted);
  if (!Accepts || !llvm::is_contained(**Kinds, Cycles::Rejected))
    return buildSubsets(D, G, Accepts, Limits);
  llvm::BitVector Good(G.numStates());
  for (StateId S : G.states())
    Good[S] = (**Kinds)[All.of(S)] == Cycles::Accepted;
  return buildBreakpoints(D, G, Good, Limits);
}

Expected<Graph> fvs::buildPrefixAutomaton(Diagram &D, Graph G, Budget &Limits) {
  if (Error E = trim(std::move(G), Limits).moveInto(G))
    return E;
  G.dropMarks(true);
  if (!isDeterministic(D, G))
    if (Error E = buildSubsets(D, G, true, Limits).moveInto(G))
      return E;
  return quotient(D, G, Limits);
}
