//===- StateSpaceTest.cpp - The packed search -----------------------------===//
//
// Packing, memoising and sharding must give the graph that the plain successor
// function gives, for every width of state and every kind of field.
//
//===----------------------------------------------------------------------===//

#include "fvs/Engine/StateSpace.h"
#include "fvs/Frontend/Frontend.h"
#include "llvm/Support/FormatVariadic.h"
#include "gtest/gtest.h"
#include <random>
#include <set>

using namespace fvs;

namespace {

void compareWithPlainSearch(StringRef Text, StateId NumStates) {
  Module M;
  Diagnostics Diags;
  Budget Limits;
  ASSERT_FALSE(errorToBool(compileText(M, Diags, Text)));
  std::unique_ptr<System> Sys = cantFail(System::create(M, *M.Units.back()));
  auto Graph = cantFail(StateSpace::create(*Sys, {true, 3}, Limits));
  auto Bare = cantFail(StateSpace::create(*Sys, {false, 1}, Limits));
  cantFail(Graph->grow());
  cantFail(Bare->grow());
  ASSERT_EQ(Graph->size(), NumStates);
  ASSERT_EQ(Bare->size(), NumStates);

  using Arcs = std::set<std::pair<std::string, State>>;
  std::set<State> Distinct;
  for (StateId S = 0; S != NumStates; ++S) {
    State Whole = Graph->state(S);
    ASSERT_TRUE(Distinct.insert(Whole).second);
    ASSERT_EQ(Bare->state(S), Whole);
    Arcs Packed, Plain;
    for (auto [Made, To] : Graph->arcs(S))
      Packed.emplace(Graph->moves()[Made].Taken.str(M.Ctx), Graph->state(To));
    for (const Successor &Next : Sys->successors(Whole))
      Plain.emplace(Next.Taken.str(M.Ctx), Next.To);
    ASSERT_EQ(Packed, Plain) << Sys->describe(Whole);
  }

  StateSpace::Path Longest = Bare->pathTo(NumStates - 1);
  EXPECT_EQ(Longest.Moves.size() + 1, Bare->depth());
  for (auto [Index, Made] : llvm::enumerate(Longest.Moves))
    EXPECT_TRUE(llvm::any_of(
        Graph->arcs(Longest.States[Index]),
        [To = Longest.States[Index + 1]](auto A) { return A.To == To; }));
}

/// The same steps, whether or not an action is found by the value that its
/// first test asks for; `!(pc != 7)` hides that.
TEST(StateSpaceTest, ActionsThatAreFoundByAValue) {
  std::vector<std::string> Steps[2];
  for (bool IsHidden : {false, true}) {
    std::mt19937 Random(1);
    std::string Text = "model M { var pc: 0..39; var n: 0..2;";
    for (unsigned I = 0; I != 240; ++I) {
      const char *Form[] = {
          "action A{0} requires {1} {{ pc = {2}; }",
          "action A{0}(k: 0..2) {{ require {1} && k != n; n = k; pc = {2}; }",
          "action A{0} {{ require n == 1; require {1}; pc = {2}; }",
          "action A{0} requires {1} {{ choose k in 0..2 {{ n = k; } }"};
      std::string Test = llvm::formatv(IsHidden ? "!(pc != {0})"
                                       : I % 3  ? "pc == {0}"
                                                : "{0} == pc",
                                       I % 40);
      unsigned To = I < 40 ? (I + 1) % 40 : Random() % 40;
      Text += llvm::formatv(Form[I < 40 ? 0 : Random() % 4], I, Test, To);
    }
    Text += "action Turn { n = (n + 1) % 3; } }";
    compareWithPlainSearch(Text, 120);

    Module M;
    Diagnostics Diags;
    cantFail(compileText(M, Diags, Text));
    std::unique_ptr<System> Sys = cantFail(System::create(M, *M.Units.back()));
    for (Value I = 0; I != 120; ++I)
      for (const Successor &Next : Sys->successors({0, I / 3, I % 3}))
        Steps[IsHidden].push_back(Next.Taken.str(M.Ctx) +
                                  Sys->describe(Next.To));
  }
  EXPECT_EQ(Steps[0], Steps[1]);
}

TEST(StateSpaceTest, ManyVariables) {
  std::string Text = "model M {", Updates;
  for (unsigned I = 0; I != 30000; ++I) {
    Text += llvm::formatv("var v{0}: bool;", I);
    Updates += llvm::formatv("v{0} = true;", I);
  }
  compareWithPlainSearch(Text + "action Set {" + Updates + "} }", 2);
}

TEST(StateSpaceTest, StatesOfOneTwoAndManyWords) {
  for (StringRef Top : {"1", "255", "4000000000"})
    compareWithPlainSearch(("model M { var m: map<0..12, 0.." + Top +
                            ">; action Set(k: 0..12) { m[k] = m[k] == 0 ? " +
                            Top + " : 0; } }")
                               .str(),
                           1 << 13);
}

TEST(StateSpaceTest, DictionariesThatOutgrowTheirFields) {
  compareWithPlainSearch(R"(
    model M {
      var n: int = -9223372036854775807;
      var s: list<bool>;
      action Up requires n < -9223372036854775807 + 1 { n = n + 1; }
      action Push(b: bool) requires len(s) < 11 { s = s + [b]; }
      action Pop requires s != [] { s = rest(s); }
    })",
                         2 * 4095);
}

TEST(StateSpaceTest, ListsThatAreEditedInPlace) {
  compareWithPlainSearch(R"(
    type R = { on: bool, at: -1..0 };
    model M {
      var q: map<bool, list<R, 0..2>>;
      var s: list<5..7, 1..3>;
      var unit: list<0..0, 0..1>;
      action Put(k: bool, r: R) requires len(q[k]) < 2 { q[k] = q[k] + [r]; }
      action Add(v: 5..7) requires len(s) < 3 { s = s + [v]; }
      action Turn(v: 5..7) requires last(s) != v { s = rest(s) + [v]; }
      action Both(k: bool) requires q[k] != [] && len(s) > 1 { q[k] = rest(q[k]); s = rest(s); }
      action Pass(k: bool) requires len(q[k]) > 0 && q[!k] == [] && first(q[k]).on {
        q[!k] = q[!k] + [first(q[k])]; q[k] = rest(q[k]);
      }
      action Copy(k: bool) requires len(q[!k]) == 2 { q[k] = rest(q[!k]); q[!k][1].at = q[!k][0].at; }
      action Again requires len(s) > 1 { s = rest(s); s = rest(s); }
      action Staged requires len(s) == 3 { step { s = rest(s); } s = rest(s); }
      action Flip { if unit == [] { unit = unit + [0]; } else { unit = rest(unit); } }
    })",
                         21 * 21 * 39 * 2);
}

TEST(StateSpaceTest, WritesToPartsAndWholes) {
  compareWithPlainSearch(R"(
    type R = { on: bool, at: -1..1 };
    model M {
      var r: map<bool, R>;
      var l: list<0..2, 3..3> = [0, 1, 2];
      var s: set<0..1>;
      var far: map<int, bool>;
      action Move(k: bool, to: -1..1) { r[k].at = to; r[!k].on = r[k].at == 0; }
      action Trade { r = [k: r[!k] for k in bool]; }
      action Swap(i: 0..1) { l[i] = l[i + 1]; s = s + {i}; l[i + 1] = l[i]; }
      action Twice { step { l[0] = l[2]; l[2] = l[0]; } l[0] = l[1]; l[1] = l[0]; }
      action Clear { s = {}; far[1000] = !far[1000]; }
    })",
                         36 * 6 * 4 * 2);
}

} // namespace
