//===- CheckerTest.cpp - The log checker against brute force --------------===//

#include "fvs/Monitor/Checker.h"
#include "Oracle/BruteForce.h"
#include "Oracle/RandomRules.h"
#include "gtest/gtest.h"

using namespace fvs;
using namespace fvs::oracle;

namespace {

/// What a checker finds on \p T, whose lines are numbered from 1.
std::vector<LogFinding> monitor(Module &M, ArrayRef<const Unit *> Rules,
                                const Trace &T) {
  std::vector<LogFinding> Found;
  Budget Limits;
  auto Add = [&](const LogFinding &F) { Found.push_back(F); };
  auto Checker = llvm::cantFail(LogChecker::create(M, Rules, {}, Limits, Add));
  uint64_t Line = 0;
  for (const std::vector<Step> *Part : {&T.Prefix, &T.Cycle})
    for (const Step &S : *Part) {
      LogRow Row{++Line, 0, S.Ev ? S.Ev->Index : 3};
      llvm::cantFail(Checker->consume({Row, &S, 1, Part == &T.Cycle}));
    }
  llvm::cantFail(Checker->finish(1, false));
  return Found;
}

uint64_t firstViolation(ArrayRef<LogFinding> Found) {
  for (const LogFinding &F : Found)
    if (F.K == LogFinding::Violated)
      return F.Line;
  return UINT64_MAX;
}

/// Whether one of \p Tries random ways to go on from the first \p Length steps
/// of \p T satisfies \p R.
bool canMend(RandomRules &Gen, const Rule &R, const Trace &T, size_t Length,
             unsigned Tries) {
  for (unsigned Try = 0; Try != Tries; ++Try) {
    Trace Longer = Try % 2 || R.Purpose != Role::Rule ? Gen.lasso(3, 2)
                                                      : Gen.finiteTrace(5);
    Longer.Prefix.insert(Longer.Prefix.begin(), T.Prefix.begin(),
                         T.Prefix.begin() + Length);
    if (satisfies(Gen.M, R, Longer))
      return true;
  }
  return false;
}

TEST(CheckerTest, ViolatedIsTheFirstStepThatNothingMends) {
  unsigned NumViolated = 0, NumMended = 0;
  for (unsigned Seed = 0; Seed != 2000; ++Seed) {
    RandomRules Gen(Seed, {.DefinedGhosts = Seed % 2 == 0});
    Rule &R = Gen.addRule(Seed % 5 ? Role::Rule : Role::InfiniteRule);
    Trace T = Gen.finiteTrace(5);
    std::vector<LogFinding> Found = monitor(Gen.M, &R, T);
    uint64_t Line = firstViolation(Found);
    if (R.Purpose == Role::Rule)
      ASSERT_EQ(Found.empty(), satisfies(Gen.M, R, T)) << Gen.describe(T);
    else
      ASSERT_EQ(Found.empty(), Line == UINT64_MAX) << Gen.describe(T);
    if (Line == UINT64_MAX)
      continue;
    ASSERT_FALSE(canMend(Gen, R, T, Line, 20)) << Gen.describe(T);
    // A step earlier something must mend it, though chance may not find what.
    NumViolated += Line > 1;
    NumMended += Line > 1 && canMend(Gen, R, T, Line - 1, 2000);
  }
  EXPECT_GT(NumViolated, 50U);
  EXPECT_EQ(NumMended, NumViolated);
}

/// With a wide range the checker keeps only the values that a trace tells
/// apart. Traces use 0 and 1, so four values are as good as a thousand.
TEST(CheckerTest, EveryVerdictAgreesForNarrowAndWideData) {
  for (unsigned Seed = 0; Seed != 600; ++Seed) {
    RuleFeatures Features = {.DefinedGhosts = Seed % 3 != 0, .Forall = true};
    RandomRules Gen(Seed, Features), Wide(Seed, Features);
    auto Widen = [](RandomRules &Of, Value High) -> Rule & {
      const_cast<Type *>(Of.M.Symbols.events()[2]->Params[0].Ty)->High = High;
      return Of.addRule();
    };
    Rule &R = Widen(Gen, 3), &Twin = Widen(Wide, Seed % 4 ? 299 : 3);
    auto Draw = [](RandomRules &Of) {
      return std::array{Of.finiteTrace(), Of.finiteTrace(), Of.lasso()};
    };
    auto Traces = Draw(Gen), Twins = Draw(Wide);
    for (auto [T, Same] : llvm::zip_equal(Traces, Twins)) {
      std::vector<LogFinding> Found = monitor(Wide.M, &Twin, Same);
      for (const LogFinding &F : Found)
        ASSERT_LE(F.K, LogFinding::Pending) << F.Detail << Gen.describe(T);
      ASSERT_EQ(Found.empty(), satisfies(Gen.M, R, T))
          << "seed " << Seed << '\n'
          << Gen.describe(T);
      uint64_t Line = firstViolation(Found);
      ASSERT_FALSE(T.Cycle.empty() && Line != UINT64_MAX &&
                   canMend(Gen, R, T, Line, 4))
          << Gen.describe(T);
    }
  }
}

TEST(CheckerTest, AGroupIsBlamedOnAMinimalSet) {
  unsigned NumJoint = 0;
  for (unsigned Seed = 0; Seed != 500; ++Seed) {
    RandomRules Gen(Seed, {.FreeGhosts = true});
    std::vector<const Rule *> Rules;
    while (Rules.size() != 3)
      if (Rule &R = Gen.addRule(); R.reads(Signal::FreeGhost))
        Rules.push_back(&R);
    Trace T = Gen.finiteTrace(4);
    std::vector<LogFinding> Found =
        monitor(Gen.M, llvm::to_vector_of<const Unit *>(Rules), T);
    ASSERT_EQ(Found.empty(), satisfiesWithSomeGhosts(Gen.M, Rules, T))
        << Gen.describe(T);
    if (Found.empty())
      continue;
    Rules.clear();
    for (const Unit *U : Found[0].Units)
      Rules.push_back(cast<Rule>(U));
    ASSERT_FALSE(satisfiesWithSomeGhosts(Gen.M, Rules, T)) << Gen.describe(T);
    if (Rules.size() == 1)
      continue;
    ++NumJoint;
    for (size_t Out : llvm::seq(Rules.size())) {
      auto Others = Found[0].Units;
      Others.erase(Others.begin() + Out);
      std::vector<LogFinding> Left = monitor(Gen.M, Others, T);
      ASSERT_TRUE(Left.empty() || Left[0].K > Found[0].K ||
                  Left[0].Line > Found[0].Line)
          << Gen.describe(T);
    }
  }
  EXPECT_GT(NumJoint, 10U);
}

} // namespace
