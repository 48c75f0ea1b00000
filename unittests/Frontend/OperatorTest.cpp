//===- OperatorTest.cpp - Precedence, against random expression trees -----===//

#include "Compiled.h"
#include <random>

using namespace fvs;

namespace {

/// Text with no more parentheses than C needs, and the value of its tree.
struct Sample {
  std::string Text;
  int64_t Val;
  int Level = 9;

  std::string atLeast(int Least) const {
    return Level < Least ? "(" + Text + ")" : Text;
  }
};

Sample infix(const Sample &A, const char *Operator, const Sample &B, int Level,
             int64_t Val) {
  return {A.atLeast(Level) + Operator + B.atLeast(Level + 1), Val, Level};
}

class Generator {
public:
  explicit Generator(unsigned Seed) : Random(Seed) {}

  Sample integer(unsigned Depth) {
    if (!Depth) {
      int Digit = Random() % 10;
      return {std::to_string(Digit), Digit};
    }
    Sample A = integer(Random() % Depth), B = integer(Depth - 1);
    switch (Random() % (B.Val ? 7 : 5)) {
    case 0:
      return infix(A, " + ", B, 6, A.Val + B.Val);
    case 1:
      return infix(A, "-", B, 6, A.Val - B.Val);
    case 2:
      return infix(A, "*", B, 7, A.Val * B.Val);
    case 3:
      return {"-" + B.atLeast(8), -B.Val, 8};
    case 4: {
      Sample Test = boolean(Depth - 1);
      return {Test.atLeast(1) + " ? " + A.Text + " : " + B.Text,
              Test.Val ? A.Val : B.Val, 0};
    }
    case 5:
      return infix(A, " / ", B, 7, A.Val / B.Val);
    default:
      return infix(A, " % ", B, 7, A.Val % B.Val);
    }
  }

  Sample boolean(unsigned Depth) {
    if (!Depth)
      return Random() % 2 ? Sample{"true", 1} : Sample{"false", 0};
    unsigned Kind = Random() % 8;
    auto Make = [&] {
      return Kind < 5 ? boolean(Depth - 1) : integer(Depth - 1);
    };
    Sample A = Make(), B = Make();
    switch (Kind) {
    case 0:
      return {A.atLeast(2) + " => " + B.atLeast(1), !A.Val || B.Val, 1};
    case 1:
      return infix(A, " || ", B, 2, A.Val || B.Val);
    case 2:
      return infix(A, " && ", B, 3, A.Val && B.Val);
    case 3:
      return {"!" + A.atLeast(8), !A.Val, 8};
    case 4:
    case 5:
      return infix(A, " != ", B, 4, A.Val != B.Val);
    case 6:
      return infix(A, "<", B, 5, A.Val < B.Val);
    default:
      return infix(A, ">=", B, 5, A.Val >= B.Val);
    }
  }

private:
  std::mt19937 Random;
};

TEST(Operators, BindAsInC) {
  for (unsigned Seed = 0; Seed != 2000; ++Seed) {
    Sample S =
        Seed % 2 ? Generator(Seed).integer(4) : Generator(Seed).boolean(4);
    Compiled C(std::string("model M { var v: ") + (Seed % 2 ? "int" : "bool") +
               " = " + S.Text + "; }");
    ASSERT_EQ(C.Errors, std::vector<std::string>()) << S.Text;
    const Expr &Start = *C.system().Variables[0].Initial;
    ASSERT_EQ(Start.K, Expr::Constant) << S.Text;
    ASSERT_EQ(Start.Imm, S.Val) << S.Text;
  }
}

} // namespace
