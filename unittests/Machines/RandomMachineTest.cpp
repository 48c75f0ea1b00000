//===- RandomMachineTest.cpp - Machines against their definitions ---------===//
//
// A trace is a string: the letters are the events a, b and c, and the digits
// are d(0) and d(1).
//
//===----------------------------------------------------------------------===//

#include "fvs/Engine/Walk.h"
#include "fvs/Frontend/Frontend.h"
#include "fvs/IR/Text.h"
#include "fvs/IR/Verifier.h"
#include "fvs/Transforms/Explore.h"
#include "fvs/Transforms/Slicing.h"
#include "gtest/gtest.h"
#include <random>
#include <regex>
#include <set>

using namespace fvs;
using Traces = std::set<std::string>;

static constexpr size_t MaxLength = 4;
static constexpr StringRef AllSteps = "abc01";
static constexpr StringRef Operands = R"(
event a, b, c, d(n: 0..1);
protocol P { initial s, t; final t; s -> t: a; t -> s: b; s -> s: d(1); }
model Q {
  var n: 0..2;
  action b requires n == 0 { n = 1; }
  internal action Slip requires n == 1 { n = 2; }
  action c requires n == 2 { n = 0; }
  accepting n != 1;
}
rule R { when x: a; then x -> c; }
machine Twice(v: 0..1) { d(v); d(v) }
)";

namespace {
struct Machine {
  std::string Text;
  /// By the value of the variable x.
  std::array<Traces, 2> Finite;
  std::set<char> Offers;
};
} // namespace

static const Traces &everyTrace() {
  static const Traces All = [] {
    std::vector<std::string> List = {""};
    for (size_t I = 0; List[I].size() != MaxLength; ++I)
      for (char C : AllSteps)
        List.push_back(List[I] + C);
    return Traces(List.begin(), List.end());
  }();
  return All;
}

static Traces where(function_ref<bool(const std::string &)> Holds) {
  Traces Result;
  for (const std::string &T : everyTrace())
    if (Holds(T))
      Result.insert(T);
  return Result;
}

static Machine atom(StringRef Text, StringRef Offers, const std::string &If0,
                    const std::string &If1 = "") {
  auto Matching = [](const std::string &Pattern) {
    std::regex Regex(Pattern);
    return where([&](auto &T) { return std::regex_match(T, Regex); });
  };
  return {Text.str(),
          {Matching(If0), Matching(If1.empty() ? If0 : If1)},
          {Offers.begin(), Offers.end()}};
}

static Traces concatenate(const Traces &A, const Traces &B) {
  return where([&](const std::string &T) {
    return llvm::any_of(llvm::seq(T.size() + 1), [&](size_t Cut) {
      return A.count(T.substr(0, Cut)) && B.count(T.substr(Cut));
    });
  });
}

static Traces unite(Traces A, const Traces &B) {
  A.insert(B.begin(), B.end());
  return A;
}

/// Both sides take the steps in \p Together, and either one any other.
static Traces merge(const Traces &A, const Traces &B,
                    const std::set<char> &Together) {
  return where([&](const std::string &T) {
    return llvm::any_of(llvm::seq(1U << T.size()), [&](unsigned Sides) {
      std::string Left, Right;
      for (auto [I, C] : llvm::enumerate(T)) {
        if (Together.count(C) || Sides >> I & 1)
          Left += C;
        if (Together.count(C) || !(Sides >> I & 1))
          Right += C;
      }
      return A.count(Left) && B.count(Right);
    });
  });
}

static Traces repeat(const Traces &A, unsigned Min, unsigned Max) {
  Traces Result, Power = {""};
  for (unsigned Count = 0; Count <= Max; ++Count) {
    if (Count >= Min)
      Result = unite(Result, Power);
    Power = concatenate(Power, A);
  }
  return Result;
}

static Machine binary(StringRef Op, const Machine &A, const Machine &B) {
  Machine Result{"(" + A.Text + " " + Op.str() + " " + B.Text + ")"};
  std::set<char> Both, All(AllSteps.begin(), AllSteps.end());
  for (char C : AllSteps) {
    if (A.Offers.count(C) && B.Offers.count(C))
      Both.insert(C);
    if (A.Offers.count(C) || B.Offers.count(C) || Op == "->")
      Result.Offers.insert(C);
  }
  if (Op == "||")
    Result.Offers = Both;
  for (auto [L, R, Out] : llvm::zip(A.Finite, B.Finite, Result.Finite))
    Out = Op == "||"    ? merge(L, R, All)
          : Op == "|?|" ? merge(L, R, Both)
          : Op == "|||" ? merge(L, R, {})
          : Op == "&"   ? unite(concatenate(L, R), concatenate(R, L))
          : Op == "|"   ? unite(L, R)
          : Op == ";"   ? concatenate(L, R)
                        : concatenate(concatenate(L, everyTrace()), R);
  return Result;
}

static Machine draw(std::mt19937 &Random, unsigned Depth) {
  static const Machine Atoms[] = {
      atom("a", "a", "a"),
      atom("b", "b", "b"),
      atom("c", "c", "c"),
      atom("d", "01", "[01]"),
      atom("d(x)", "01", "0", "1"),
      atom("d[n != x]", "01", "1", "0"),
      atom("Twice(1 - x)", "01", "11", "00"),
      atom("_", AllSteps, "."),
      atom("...", AllSteps, ".*"),
      atom("!a", AllSteps, "[^a]"),
      atom("!(b | d(x))", AllSteps, "[^b0]", "[^b1]"),
      atom("(a & b? & c*)", "abc", "ab?c*|ac*b?|b?ac*|b?c*a|c*ab?|c*b?a"),
      atom("P", "ab01", "(1*a)?(b1*a)*"),
      atom("Q", "bc", "(bc)*b?"),
      atom("R", AllSteps, "(.*c)?[^a]*")};
  static const std::tuple<StringRef, unsigned, unsigned> Repeats[] = {
      {"*", 0, 4},   {"+", 1, 4},     {"?", 0, 1},   {"{2}", 2, 2},
      {"{0}", 0, 0}, {"{1,3}", 1, 3}, {"{2,}", 2, 4}};
  static const StringRef Operators[] = {"||", "|?|", "|?|", "|||", "&",
                                        "|",  ";",   ";",   "->"};
  if (!Depth || Random() % 6 == 0)
    return Atoms[Random() % std::size(Atoms)];
  Machine A = draw(Random, Depth - 1);
  switch (Random() % 10) {
  case 0:
    A.Text = "(let x: 0..1 in " + A.Text + ")";
    A.Finite.fill(unite(A.Finite[0], A.Finite[1]));
    return A;
  case 1:
    A.Text += " offers {b}";
    A.Offers.insert('b');
    return A;
  case 2:
  case 3:
  case 4: {
    auto [Suffix, Min, Max] = Repeats[Random() % std::size(Repeats)];
    A.Text += Suffix;
    for (Traces &T : A.Finite)
      T = repeat(T, Min, Max);
    return A;
  }
  default:
    Machine B = draw(Random, Depth - 1);
    return binary(Operators[Random() % std::size(Operators)], A, B);
  }
}

static void collect(Module &M, Walk &Paths, const std::string &SoFar,
                    Traces &Found) {
  if (Paths.canStop())
    Found.insert(SoFar);
  for (char C : SoFar.size() == MaxLength ? "" : AllSteps) {
    Step Next{M.Symbols.events()[C >= 'a' ? C - 'a' : 3]};
    if (C < 'a')
      Next.Args.push_back(C - '0');
    if (!llvm::cantFail(Paths.advance(StepFilter::exactly(Next))))
      continue;
    collect(M, Paths, SoFar + C, Found);
    Paths.undo();
  }
}

static Traces tracesOf(Module &M, const Unit &U) {
  Budget Limits;
  std::unique_ptr<System> Sys = llvm::cantFail(System::create(M, U));
  Walk Paths(*Sys, Limits);
  Traces Found;
  if (llvm::cantFail(Paths.start()))
    collect(M, Paths, "", Found);
  EXPECT_FALSE(Paths.Fault);
  return Found;
}

TEST(RandomMachine, HasTheTracesOfItsDefinition) {
  for (unsigned Seed = 0; Seed != 400; ++Seed) {
    std::mt19937 Random(Seed);
    Machine Drawn = draw(Random, 3);
    // The `a{0}` keeps a machine of rules alone from being endless.
    std::string Text = "machine M { let x: 0..1 in " + Drawn.Text + "; a{0} }";
    SCOPED_TRACE(Text);
    Traces Wanted = unite(Drawn.Finite[0], Drawn.Finite[1]);

    Module M, Reread;
    Diagnostics Diags;
    Diags.sources().setDiagHandler([](const llvm::SMDiagnostic &D, void *) {
      EXPECT_NE(D.getKind(), llvm::SourceMgr::DK_Error) << D.getMessage().str();
    });
    Budget Limits;
    ASSERT_EQ(
        toString(compileText(M, Diags, Operands.str() + Text, Language::Model)),
        "");
    ASSERT_EQ(toString(verifyModule(M)), "");
    ASSERT_EQ(toString(lowerSlicingRules(M, Limits)), "");
    EXPECT_EQ(tracesOf(M, *M.findUnit("M")), Wanted);

    std::string Printed;
    llvm::raw_string_ostream OS(Printed);
    printModule(M, OS);
    ASSERT_EQ(toString(readModule(Reread, Diags, Printed)), "");
    ASSERT_EQ(toString(lowerSlicingRules(Reread, Limits)), "");
    auto Flat = llvm::cantFail(explore(Reread, *Reread.findUnit("M"), Limits));
    EXPECT_EQ(tracesOf(Reread, *Flat), Wanted);
  }
}
