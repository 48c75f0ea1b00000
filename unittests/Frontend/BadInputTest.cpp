//===- BadInputTest.cpp - Limits, and files with slips in them ------------===//

#include "Compiled.h"
#include "fvs/Support/Lexer.h"
#include "llvm/Support/FormatVariadic.h"
#include <random>

using namespace fvs;

namespace {

/// \p Format for each number from 1 to \p Count, as {1}, after {0}.
std::string repeat(const char *Format, unsigned Count) {
  std::string Result;
  for (unsigned I = 0; I != Count; ++I)
    Result += llvm::formatv(Format, I, I + 1).str();
  return Result;
}

void expectRefusal(const std::string &Text, StringRef Message) {
  Compiled C(Text);
  SCOPED_TRACE(Text.substr(0, 80));
  ASSERT_EQ(C.Errors.size(), 1u);
  EXPECT_TRUE(StringRef(C.Errors[0]).contains(Message)) << C.Errors[0];
}

TEST(Limits, RefuseDeepNesting) {
  const unsigned N = 20000;
  for (const char *Piece : {"(", "[", "!", "-", "1 + ", "true => ", "f(",
                            "true ? 1 : ", "forall x in bool: "})
    expectRefusal("const C = " + repeat(Piece, N) + "1;", "levels deep");
  expectRefusal("const C = x" + repeat(".y", N) + ";", "levels deep");
  expectRefusal("type T = " + repeat("set<", N), "levels deep");
  expectRefusal("S -> " + repeat("(", N), "levels deep");
  expectRefusal("model M { action A {" + repeat("if true {{", N),
                "levels deep");
  expectRefusal("model M { action A {" + repeat("let x = 1;", N) + "} }",
                "levels deep");
  expectRefusal(repeat("const C{0} = C{1};", N), "levels deep");
  expectRefusal(repeat("let L{0} = L{1};", N), "levels deep");
  expectRefusal("fn f0() = 1;" + repeat("fn f{1}() = f{0}();", N),
                "levels deep");
  expectRefusal("const C0 = 1;" + repeat("const C{1} = [C{0}];", N),
                "levels deep");
  expectRefusal("type T0 = bool;" + repeat("type T{1} = set<T{0}>;", N),
                "levels deep");
}

TEST(Limits, RefuseExponentialExpansion) {
  const unsigned N = 60;
  expectRefusal("let L0 = true;" + repeat("let L{1} = L{0} || L{0};", N),
                "expands");
  expectRefusal("let L0(x: int) = x > 0; signal s: int;" +
                    repeat("let L{1}(x: int) = L{0}(x + x);", N),
                "expands");
  expectRefusal("fn f0() = 1;" + repeat("fn f{1}() = f{0}() + f{0}();", N),
                "expands");
  expectRefusal("const C0 = 1;" + repeat("const C{1} = [C{0}, C{0}];", N),
                "expands");
  expectRefusal("pattern P0 { never true; }" +
                    repeat("pattern P{1} = P{0} && P{0};", N),
                "expands");
  expectRefusal("model M { proc P0 { }" +
                    repeat("proc P{1} {{ P{0}; P{0}; }", N) + "}",
                "expands");
  expectRefusal("type T0 = bool;" +
                    repeat("type T{1} = {{ a: T{0}, b: T{0} };", N),
                "parts");
  expectRefusal(repeat("A{0} -> A{1} A{1};", N) + "A60 -> a;", "moves");
  expectRefusal("event a, b(x: bool); S -> b " + repeat("a? ", 20000) + "b(x)",
                "moves");
  expectRefusal("S -> a A0(1);" +
                    repeat("A{0}(n: int) -> A{1}(n + n) | b;", N) +
                    "A60(n: int) -> b [n > 0];",
                "");
}

TEST(Limits, LeaveSlowConstantsUnfolded) {
  StringRef Slow = "forall a in 0..999999: forall b in 0..999999: a + b >= 0";
  Compiled C(("model M { var v: bool = " + Slow + "; }").str());
  EXPECT_EQ(C.system().Variables[0].Initial->K, Expr::Forall);
  expectRefusal(("type T = 0..((" + Slow + ") ? 1 : 2);").str(),
                "quick to compute");
}

TEST(Limits, AllowLongFlatInput) {
  const unsigned N = 20000;
  Compiled Rules("event " + repeat("e{0}, ", N) + "z; rule R { never (" +
                 repeat("e{0} || ", N) + "z)" + repeat(" -> e{0}", N) + "; }");
  EXPECT_EQ(Rules.Errors, std::vector<std::string>());
  Compiled Grammar(repeat("A{0} -> a A{1} | b A0\n", N) + "A20000 -> empty");
  ASSERT_EQ(Grammar.Errors, std::vector<std::string>());
  EXPECT_EQ(Grammar.system().States.size(), N + 1);
  EXPECT_EQ(Grammar.system().Transitions.size(), 2 * N);
}

/// Compiled checks that each file is refused with a located error, or verifies.
TEST(Slips, NeverPassForGoodModules) {
  std::mt19937 Random(1);
  unsigned Accepted = 0, Refused = 0;
  for (const char *Name :
       {"Inputs/sas.ga", "Inputs/userdb.rg", "Inputs/peterson.model",
        "Inputs/userdb-bare.rg", "Frontend/scenario.fvs",
        "Frontend/keywords.fvs", "Frontend/expressions.model",
        "Frontend/statements.model", "Frontend/latest.ga",
        "Frontend/grammar.rg"}) {
    Diagnostics Files;
    Lexer Lex(llvm::cantFail(
        Files.loadText(std::string(FVS_TEST_FOLDER "/") + Name)));
    std::vector<Token> Original;
    for (Token T = Lex.next(); T.K != Token::End; T = Lex.next())
      Original.push_back(T);
    for (unsigned Round = 0; Round != 500; ++Round) {
      std::vector<Token> Tokens = Original;
      Token &Slip = Tokens[Random() % Tokens.size()];
      Token Other;
      // Mostly a token of the same kind, to get past the parser.
      do
        Other = Original[Random() % Original.size()];
      while (Other.K != Slip.K && Round % 4);
      Slip.Text = Round % 8 ? Other.Text : "";
      std::string Text;
      for (const Token &T : Tokens)
        Text += (T.StartsLine ? "\n" : T.AfterSpace ? " " : "") + T.Text.str();
      ++(Compiled(Text).Errors.empty() ? Accepted : Refused);
      ASSERT_FALSE(HasFailure()) << Text;
    }
  }
  EXPECT_GT(Accepted, 300u);
  EXPECT_GT(Refused, 3000u);
}

} // namespace
