//===- RuleCheckTest.cpp - Rule checks against the product ----------------===//

#include "fvs/Check/RuleCheck.h"
#include "Languages.h"
#include "Oracle/BruteForce.h"
#include "Oracle/RandomRules.h"
#include "fvs/Transforms/Complement.h"
#include "fvs/Transforms/LowerRule.h"
#include "gtest/gtest.h"

using namespace fvs;
using llvm::cantFail;

namespace {

/// The traces that the check of \p F looks for.
Graph goalOf(Module &M, const Finding &F) {
  Budget Limits;
  if (F.Kind == CheckKind::Consistency)
    return Graph::universal();
  const Rule &R = *cast<Rule>(M.findUnit(F.Name));
  Graph Own = cantFail(lowerRule(M, R, Limits)).G;
  if (F.Kind == CheckKind::Redundancy)
    return cantFail(complement(M.Labels, Own, Limits));
  Rule Never = R;
  llvm::erase_if(Never.Clauses,
                 [](Clause &C) { return C.Consequents.empty(); });
  for (Clause &C : Never.Clauses)
    C.Consequents.clear();
  Graph Unmatched = cantFail(lowerRule(M, Never, Limits)).G;
  return both(M, Own, cantFail(complement(M.Labels, Unmatched, Limits)));
}

TEST(RuleCheckTest, VerdictsCoresAndWitnesses) {
  std::map<std::pair<CheckKind, Verdict>, unsigned> Counts;
  for (unsigned Seed = 0; Seed != scaled(400) && !HasFailure(); ++Seed) {
    oracle::RandomRules Gen(
        Seed, {.FreeGhosts = Seed % 3 == 0, .Forall = Seed % 5 == 0});
    Module &M = Gen.M;
    Budget Limits;
    bool OnlyInfinite = Seed % 4 == 0;
    CheckRequest Request;
    for (int I = 0; I != 3; ++I)
      Request.Rules.push_back(
          &Gen.addRule(OnlyInfinite && !I ? Role::InfiniteRule : Role::Rule));
    Request.AllRules = Request.Rules;

    cantFail(checkRules(M, Request, Limits, [&](const Finding &F) {
      ++Counts[{F.Kind, F.Result}];
      Graph Wanted = goalOf(M, F);
      auto IsPossible = [&](function_ref<bool(StringRef)> Applies) {
        Graph G = Wanted;
        for (const Unit *U : Request.Rules)
          if (U->Name != F.Name && Applies(U->Name))
            G = both(M, G, cantFail(lowerRule(M, *U, Limits)).G);
        return someTrace(M, G, true) ||
               (!OnlyInfinite && someTrace(M, G, false));
      };
      bool Holds = IsPossible([](StringRef) { return true; });
      ASSERT_EQ(F.Result, Holds ? Verdict::Holds : Verdict::Fails)
          << Gen.describe();
      if (Holds) {
        for (const Unit *U : Request.Rules)
          EXPECT_EQ(oracle::satisfies(M, *cast<Rule>(U), *F.Witness),
                    F.Kind != CheckKind::Redundancy || U->Name != F.Name)
              << Gen.describe(*F.Witness);
        return;
      }
      auto IsBlamed = [&](StringRef R) {
        return llvm::is_contained(F.Rules, R);
      };
      EXPECT_FALSE(IsPossible(IsBlamed));
      for (StringRef Spared : F.Rules)
        EXPECT_TRUE(IsPossible(
            [&](StringRef R) { return IsBlamed(R) && R != Spared; }));
    }));
  }
  EXPECT_EQ(Counts.size(), 6U) << "each check must both hold and fail";
}

} // namespace
