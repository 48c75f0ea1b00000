//===- RandomRuleTest.cpp - Rules against their definition ----------------===//

#include "Languages.h"
#include "Oracle/BruteForce.h"
#include "Oracle/RandomRules.h"
#include "fvs/Analysis/Properties.h"
#include "fvs/Engine/LabelLowering.h"
#include "fvs/IR/Verifier.h"
#include "fvs/Transforms/Complement.h"
#include "fvs/Transforms/Degeneralize.h"
#include "fvs/Transforms/Determinize.h"
#include "fvs/Transforms/LowerRule.h"
#include "fvs/Transforms/Minimize.h"
#include "fvs/Transforms/Project.h"
#include "fvs/Transforms/Tableau.h"
#include "fvs/Transforms/Trim.h"
#include "gtest/gtest.h"

using namespace fvs;
using namespace fvs::oracle;
using llvm::cantFail;

namespace {

/// A graph, and the answer it must give for a trace that the rules do or don't
/// allow.
struct Stage {
  StringRef Name;
  Graph G;
  bool IsNegated = false, HasFinite = true, HasInfinite = true;
};

class RandomRuleTest : public testing::Test {
protected:
  void start(unsigned Seed, RuleFeatures Features = {}) {
    Gen.emplace(Seed, Features);
    Stages.clear();
  }
  Module &module() { return Gen->M; }
  Graph lower(const Rule &R) {
    return cantFail(lowerRule(module(), R, Limits)).G;
  }

  /// Adds \p G, and what each pass makes of it.
  void addPasses(const Graph &G) {
    Diagram &D = module().Labels;
    Graph Small = cantFail(minimize(D, G, Limits));
    Stages.push_back({"input", G});
    Stages.push_back({"minimize", Small});
    Stages.push_back({"trim", cantFail(trim(G, Limits))});
    Stages.push_back({"toBuchi", cantFail(toBuchi(Small, Limits))});
    Stages.push_back(
        {"finite", cantFail(keepFinite(G, Limits)), false, true, false});
    Stages.push_back(
        {"infinite", cantFail(keepInfinite(G, Limits)), false, false, true});
    // A few of the graphs have a deterministic form too large for a quick test.
    Budget Quick;
    Quick.MaxStates = 3000;
    Expected<Graph> Deterministic = determinize(D, Small, Quick);
    if (!Deterministic)
      return llvm::consumeError(Deterministic.takeError());
    EXPECT_TRUE(isDeterministic(D, *Deterministic));
    Stages.push_back({"determinize", *Deterministic});
    Stages.push_back(
        {"complement", cantFail(complement(D, *Deterministic, Limits)), true});
  }

  /// Random traces, and for each stage one that it accepts, since random ones
  /// seldom satisfy a demanding rule.
  std::vector<Trace> traces() {
    std::vector<Trace> Result;
    for (int I = 0; I != 5; ++I)
      llvm::append_values(Result, Gen->finiteTrace(), Gen->lasso());
    for (const Stage &S : Stages)
      if (std::optional<Trace> T = someTrace(module(), S.G, Gen->below(2));
          T && T->Prefix.size() <= 6 && T->Cycle.size() <= 4)
        Result.push_back(*T);
    return Result;
  }

  void expectAll(function_ref<bool(const Trace &)> IsAllowed) {
    ASSERT_EQ(toString(verifyModule(module())), "");
    for (const Trace &T : traces()) {
      bool Allowed = IsAllowed(T);
      ++Outcomes[Allowed];
      for (const Stage &S : Stages) {
        bool IsKept = T.Cycle.empty() ? S.HasFinite : S.HasInfinite;
        ASSERT_EQ(accepts(module(), S.G, T), IsKept && Allowed != S.IsNegated)
            << S.Name.str() << '\n'
            << Gen->describe(T);
      }
    }
  }

  /// One rule, each way that it is lowered, and each pass after that.
  void checkOneRule(unsigned Seed, RuleFeatures Features) {
    start(Seed, Features);
    Rule &R = Gen->addRule();
    addPasses(lower(R));
    Graph Violated;
    cantFail(forEachBinding(module().Ctx, R.Params, [&](ArrayRef<Binding> B) {
      Graph One =
          cantFail(lowerInstance(module(), R, B, Goal::Violated, Limits)).G;
      return unite(Violated, One, Limits).moveInto(Violated);
    }));
    Stages.push_back({"negation", Violated, true});
    // This compares the two constructions on every trace at once.
    ASSERT_TRUE(isEmpty(module(), both(module(), Stages[0].G, Violated)))
        << Gen->describe();
    expectAll([&](const Trace &T) { return satisfies(module(), R, T); });
  }

  void TearDown() override {
    EXPECT_GT(Outcomes[0] * 10, Outcomes[1]) << "too few traces fail";
    EXPECT_GT(Outcomes[1] * 10, Outcomes[0]) << "too few traces pass";
  }

  std::optional<RandomRules> Gen;
  std::vector<Stage> Stages;
  Budget Limits;
  unsigned Outcomes[2] = {};
};

TEST_F(RandomRuleTest, BareTableau) {
  for (unsigned Seed = 0; Seed != scaled(2000) && !HasFailure(); ++Seed) {
    start(Seed);
    Rule &R = Gen->addRule();
    R.Clauses.resize(1);
    LabelLowering Lowering(module());
    auto Lower = [&](const Expr &E) { return Lowering.lower(E); };
    Diagram &D = module().Labels;
    Graph G = cantFail(buildTableau(D, R.Clauses[0], Lower, Limits));
    Graph Negated =
        cantFail(buildNegatedTableau(D, R.Clauses[0], Lower, Limits));
    ASSERT_TRUE(isDeterministic(D, G));
    ASSERT_TRUE(isEmpty(module(), both(module(), G, Negated)));
    addPasses(G);
    Stages.push_back({"negation", Negated, true});
    expectAll([&](const Trace &T) { return satisfies(module(), R, T); });
  }
}

TEST_F(RandomRuleTest, PassesOnNondeterministicNegations) {
  for (unsigned Seed = 0; Seed != scaled(1000) && !HasFailure(); ++Seed) {
    start(Seed + 1000000);
    Rule &R = Gen->addRule();
    addPasses(
        cantFail(lowerInstance(module(), R, {}, Goal::Violated, Limits)).G);
    expectAll([&](const Trace &T) { return !satisfies(module(), R, T); });
  }
}

TEST_F(RandomRuleTest, Forall) {
  for (unsigned Seed = 0; Seed != scaled(500) && !HasFailure(); ++Seed)
    checkOneRule(Seed, {.Forall = true});
}

TEST_F(RandomRuleTest, DefinedGhosts) {
  for (unsigned Seed = 0; Seed != scaled(1000) && !HasFailure(); ++Seed)
    checkOneRule(Seed, {.FreeGhosts = Seed % 4 == 0,
                        .DefinedGhosts = true,
                        .Forall = Seed % 3 == 0});
}

TEST_F(RandomRuleTest, GroupsWithFreeGhosts) {
  for (unsigned Seed = 0; Seed != scaled(1000) && !HasFailure(); ++Seed) {
    start(Seed, {.FreeGhosts = true});
    Module &M = module();
    const Rule *Rules[] = {&Gen->addRule(), &Gen->addRule()};
    Graph Joined = cantFail(lowerTogether(M, {Rules[0], Rules[1]}, Limits));
    addPasses(cantFail(projectGhosts(M.Labels, Joined)));
    expectAll([&](const Trace &T) {
      if (satisfiesWithSomeGhosts(M, Rules, T))
        return true;
      // The ghosts may need a longer loop than the trace has. The product
      // proposes one, and the definition judges it.
      std::optional<Trace> Longer =
          someTrace(M, both(M, Joined, graphOf(M, T, true)), true);
      return Longer && satisfies(M, *Rules[0], *Longer) &&
             satisfies(M, *Rules[1], *Longer);
    });
  }
}

TEST_F(RandomRuleTest, InfiniteRules) {
  for (unsigned Seed = 0; Seed != scaled(500) && !HasFailure(); ++Seed) {
    start(Seed, {.DefinedGhosts = Seed % 4 == 0});
    Module &M = module();
    Rule &R = Gen->addRule(Role::InfiniteRule);
    addPasses(lower(R));
    Stages.push_back(
        {"negation",
         cantFail(lowerInstance(M, R, {}, Goal::Violated, Limits)).G, true});
    expectAll([&](const Trace &T) {
      if (!T.Cycle.empty())
        return satisfies(M, R, T);
      for (int Try = 0; Try != 4; ++Try) {
        Trace Continued = Gen->lasso(1, 2);
        Continued.Prefix.insert(Continued.Prefix.begin(), T.Prefix.begin(),
                                T.Prefix.end());
        if (satisfies(M, R, Continued))
          return true;
      }
      Graph Continuations = graphOf(M, T);
      Continuations.addEdge(TrueLabel, T.Prefix.size());
      std::optional<Trace> Proposed =
          someTrace(M, both(M, Stages[0].G, Continuations), true);
      return Proposed && satisfies(M, R, *Proposed);
    });
  }
}

/// Past five labels forbidden up to `end`, the tableau guesses.
TEST_F(RandomRuleTest, ManyEndings) {
  for (unsigned Seed = 0; Seed != scaled(12) && !HasFailure(); ++Seed) {
    start(Seed);
    Module &M = module();
    Rule &R = Gen->addRule();
    R.Clauses.assign(1, {});
    Clause &C = R.Clauses[0];
    ExprBuilder Build(M.Ctx);
    const Expr *P = Build.observe(M.Symbols.signals()[0]);
    for (unsigned I = 0; I != 6; ++I) {
      auto Happens = [&](unsigned Index) {
        return Build.isEvent(M.Symbols.events()[Index]);
      };
      PointId X = C.Points.size();
      C.Points.emplace_back();
      const Expr *Forbidden = Build.test(
          Expr::Or, {Happens(I % 3), I < 3 ? P : Build.test(Expr::Not, P)});
      C.Consequents.push_back({{X},
                               {{X, Happens(Gen->below(3))}},
                               {{Link::Before, X, EndPoint, Forbidden}}});
    }
    LabelLowering Lowering(M);
    Graph G = cantFail(buildTableau(
        M.Labels, C, [&](const Expr &E) { return Lowering.lower(E); }, Limits));
    ASSERT_FALSE(isDeterministic(M.Labels, G));
    Stages = {{"tableau", G}, {"lowered", lower(R)}};
    for (int Round = 0; Round != 10; ++Round)
      expectAll([&](const Trace &T) { return satisfies(M, R, T); });
  }
}

} // namespace
