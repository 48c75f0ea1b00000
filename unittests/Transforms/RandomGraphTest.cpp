//===- RandomGraphTest.cpp - Passes on arbitrary graphs -------------------===//
//
// Rules give graphs of few shapes. These have any acceptance condition, and are
// judged by a reading of it that shares nothing with the emptiness check.
//
//===----------------------------------------------------------------------===//

#include "Languages.h"
#include "Oracle/RandomRules.h"
#include "fvs/Analysis/Properties.h"
#include "fvs/Transforms/Complement.h"
#include "fvs/Transforms/Degeneralize.h"
#include "fvs/Transforms/Determinize.h"
#include "fvs/Transforms/Inclusion.h"
#include "fvs/Transforms/Minimize.h"
#include "fvs/Transforms/Project.h"
#include "fvs/Transforms/Trim.h"
#include "gtest/gtest.h"
#include <set>

using namespace fvs;
using llvm::cantFail;

namespace {

class RandomGraphTest : public testing::Test {
protected:
  Acceptance acceptance(unsigned Depth) {
    if (!Depth || !Gen->below(4))
      return Gen->below(2) ? Acceptance::inf(Gen->below(3))
                           : Acceptance::fin(Gen->below(3));
    Acceptance Left = acceptance(Depth - 1), Right = acceptance(Depth - 1);
    return Gen->below(2) ? Left & Right : Left | Right;
  }

  /// With \p IsWeak, edges never lead back, so that every cycle is a loop.
  Graph graph(bool IsWeak = false) {
    Letters &L = Gen->M.Labels;
    const Alphabet &Symbols = Gen->M.Symbols;
    Label P = L.signalIs(*Symbols.signals()[0], {}, 1);
    Label A = L.event(Symbols.events()[0]), B = L.event(Symbols.events()[1]);
    Label Labels[] = {A, B, P, L.negate(A), L.negate(P), TrueLabel};
    unsigned Size = 1 + Gen->below(IsWeak ? 6 : 4);
    Graph G;
    G.Accept = acceptance(2);
    G.Starts = {0};
    if (Size > 1 && !Gen->below(4))
      G.Starts.push_back(1);
    for (StateId S = 0; S != Size; ++S) {
      G.addState(Gen->below(2));
      MarkSet Own = Gen->below(8);
      for (unsigned N = 1 + Gen->below(3); N; --N) {
        Label On = Labels[Gen->below(6)];
        StateId To = IsWeak ? S + Gen->below(Size - S) : Gen->below(Size);
        G.addEdge(On, To, IsWeak ? Own : Gen->below(8));
      }
    }
    return G;
  }

  /// Follows every path beside \p T, where the steps in \p Hidden are extra. A
  /// lasso is accepted if some pair that is reached can come back to itself,
  /// over a step, with an accepted set of marks.
  bool allows(const Graph &G, const Trace &T, Label Hidden = FalseLabel) {
    Module &M = Gen->M;
    Graph Word = graphOf(M, T);
    // A state of each, the marks seen, and whether a step was taken.
    using Node = std::tuple<StateId, StateId, MarkSet, bool>;
    auto Reach = [&](std::vector<Node> Work, MarkSet Counted) {
      std::set<Node> Seen(Work.begin(), Work.end());
      auto Visit = [&](Node N) {
        if (Seen.insert(N).second)
          Work.push_back(N);
      };
      while (!Work.empty()) {
        auto [S, At, Marks, Stepped] = Work.back();
        Work.pop_back();
        for (Edge E : G.edges(S)) {
          MarkSet More = (Marks | E.Marks) & Counted;
          if (M.Labels.intersects(E.On, Hidden))
            Visit({E.To, At, More, Stepped});
          for (Edge Letter : Word.edges(At))
            if (M.Labels.intersects(M.Labels.subtract(E.On, Hidden), Letter.On))
              Visit({E.To, Letter.To, More, Counted != 0});
        }
      }
      return Seen;
    };
    std::vector<Node> Starts;
    for (StateId S : G.Starts)
      Starts.emplace_back(S, 0, 0, false);
    return llvm::any_of(Reach(Starts, 0), [&](Node From) {
      auto [S, At, Unused, Ignored] = From;
      if (T.Cycle.empty())
        return G.isFinal(S) && Word.isFinal(At);
      return llvm::any_of(Reach({From}, ~MarkSet(0)), [&](Node To) {
        return get<0>(To) == get<0>(From) && get<1>(To) == get<1>(From) &&
               get<3>(To) && G.Accept.accepts(get<2>(To));
      });
    });
  }

  void expectLanguage(const Graph &G,
                      function_ref<bool(const Trace &)> Wanted) {
    for (int I = 0; I != 12; ++I) {
      Trace T = I % 3 ? Gen->lasso() : Gen->finiteTrace();
      ASSERT_EQ(accepts(Gen->M, G, T), Wanted(T)) << Gen->describe(T);
    }
  }

  std::optional<oracle::RandomRules> Gen;
  Budget Limits;
};

TEST_F(RandomGraphTest, EveryPassKeepsItsMeaning) {
  unsigned Determinized = 0;
  for (unsigned Seed = 0; Seed != scaled(1000) && !HasFailure(); ++Seed) {
    SCOPED_TRACE(Seed);
    Letters &L = Gen.emplace(Seed).M.Labels;
    Graph G = graph(Seed % 4 == 0), H = graph();
    auto InG = [&](const Trace &T) { return allows(G, T); };
    expectLanguage(G, InG);
    expectLanguage(cantFail(trim(G, Limits)), InG);
    expectLanguage(cantFail(toBuchi(G, Limits)), InG);
    Graph Buchi = cantFail(reduceToBuchi(L, G, Limits));
    EXPECT_TRUE(Buchi.Accept.isConstant() ||
                Buchi.Accept == Acceptance::inf(0));
    expectLanguage(Buchi, InG);
    expectLanguage(cantFail(minimize(L, G, Limits)), InG);
    expectLanguage(cantFail(intersect(L, {&G, &H}, Limits)),
                   [&](const Trace &T) { return InG(T) && allows(H, T); });
    expectLanguage(cantFail(unite(G, H, Limits)),
                   [&](const Trace &T) { return InG(T) || allows(H, T); });
    Label Hidden = L.event(Gen->M.Symbols.events()[0]);
    expectLanguage(
        cantFail(removeInternalEdges(hideSteps(L, G, Hidden), Limits)),
        [&](const Trace &T) { return allows(G, T, Hidden); });

    Budget Quick;
    Quick.MaxStates = 3000;
    Expected<Graph> Opposite = complement(L, G, Quick);
    if (!Opposite) {
      llvm::consumeError(Opposite.takeError());
      continue;
    }
    ++Determinized;
    EXPECT_TRUE(isDeterministic(L, *Opposite));
    EXPECT_TRUE(isEmpty(Gen->M, both(Gen->M, G, *Opposite)));
    expectLanguage(*Opposite, std::not_fn(InG));
  }
  EXPECT_GT(Determinized, scaled(950));
}

TEST_F(RandomGraphTest, FindsADifferenceJustWhereThereIsOne) {
  unsigned Verdicts[2] = {};
  for (unsigned Seed = 0; Seed != scaled(600) && !HasFailure(); ++Seed) {
    SCOPED_TRACE(Seed);
    Module &M = Gen.emplace(Seed).M;
    Graph A = graph(Seed % 4 == 0), B = graph(Seed % 5 == 0);
    if (Seed % 3 == 0)
      A = cantFail(intersect(M.Labels, {&A, &B}, Limits));
    Budget Quick;
    Quick.MaxStates = 3000;
    Expected<Graph> NotB = complement(M.Labels, B, Quick);
    if (!NotB) {
      llvm::consumeError(NotB.takeError());
      continue;
    }
    for (bool Infinite : {false, true}) {
      uint64_t Searched = 0;
      std::optional<Difference> Found =
          cantFail(findDifference(M.Labels, A, B, Infinite, Limits, Searched));
      std::optional<Trace> Wanted = someTrace(M, both(M, A, *NotB), Infinite);
      ASSERT_EQ(Found.has_value(), Wanted.has_value());
      ++Verdicts[Found.has_value()];
      if (!Found)
        continue;
      Trace T;
      for (Label On : Found->Prefix)
        T.Prefix.push_back(*sampleStep(M, On));
      for (Label On : Found->Cycle)
        T.Cycle.push_back(*sampleStep(M, On));
      EXPECT_EQ(T.Cycle.empty(), !Infinite);
      EXPECT_TRUE(accepts(M, A, T) && !allows(B, T)) << Gen->describe(T);
      EXPECT_TRUE(Infinite || T.Prefix.size() == Wanted->Prefix.size());
    }
  }
  EXPECT_GT(std::min(Verdicts[0], Verdicts[1]), scaled(300));
}

/// A deterministic graph is minimal if no two states, nor a state and the sink,
/// have the same traces.
TEST_F(RandomGraphTest, MinimizeIsExactForObligations) {
  unsigned Obligations = 0;
  for (unsigned Seed = 0; Seed != scaled(600); ++Seed) {
    SCOPED_TRACE(Seed);
    Module &M = Gen.emplace(Seed).M;
    Graph G = graph(true);
    if (Seed % 3 == 0)
      G = cantFail(keepFinite(graph(), Limits));
    else if (Seed % 3 == 1)
      G = cantFail(keepInfinite(G, Limits));
    Graph Deterministic = cantFail(determinize(M.Labels, G, Limits));
    Graph Small = cantFail(minimize(M.Labels, G, Limits));
    if (!cantFail(
            classifyWeak(Deterministic, Components(Deterministic), Limits))) {
      EXPECT_LE(Small.numStates(), G.numStates());
      continue;
    }
    ++Obligations;
    ASSERT_TRUE(isDeterministic(M.Labels, Small));
    std::vector<Graph> From(Small.numStates(), Small), Not;
    for (StateId S : Small.states()) {
      From[S].Starts = {S};
      Not.push_back(cantFail(complement(M.Labels, From[S], Limits)));
      ASSERT_FALSE(isEmpty(M, From[S]));
      for (StateId Other = 0; Other != S; ++Other)
        ASSERT_FALSE(isEmpty(M, both(M, From[S], Not[Other])) &&
                     isEmpty(M, both(M, From[Other], Not[S])));
    }
  }
  EXPECT_GT(Obligations, scaled(450));
}

} // namespace
