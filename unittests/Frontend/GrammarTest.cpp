//===- GrammarTest.cpp - Random grammars against their derivations --------===//

#include "Compiled.h"
#include "fvs/Engine/System.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include <random>
#include <set>

using namespace fvs;

namespace {

using Words = std::set<std::string>;

/// Writes a step as its event's one letter, or as its argument's digit. With
/// \p WithMenus, it also adds what each state offers after each word.
void collectWords(System &Sys, const std::set<State> &States,
                  const std::string &Word, size_t MaxLength, bool WithMenus,
                  Words &Result) {
  std::map<char, std::set<State>> Next;
  for (const State &S : States) {
    if (Sys.isFinal(S).Val)
      Result.insert(Word);
    std::set<std::string> Menu;
    for (const Successor &To : Sys.successors(S)) {
      ASSERT_FALSE(To.Fault || To.isInternal());
      const Step &Taken = To.Taken;
      Next[Taken.Args.empty() ? Taken.Ev->Name[0] : '0' + Taken.Args[0]].insert(
          To.To);
      Menu.insert(Taken.Ev->Name.str());
    }
    if (WithMenus)
      Result.insert(Word + (Sys.isFinal(S).Val ? "." : ":") +
                    llvm::join(Menu, ""));
  }
  if (Word.size() != MaxLength)
    for (auto &[Letter, Targets] : Next)
      collectWords(Sys, Targets, Word + Letter, MaxLength, WithMenus, Result);
}

Words wordsOf(Compiled &C, size_t MaxLength, bool WithMenus = false) {
  std::unique_ptr<System> Sys = llvm::cantFail(System::create(C.M, C.system()));
  std::set<State> Starts;
  llvm::cantFail(Sys->forEachStart([&](const Successor &Start) {
    Starts.insert(Start.To);
    return Error::success();
  }));
  Words Result;
  collectWords(*Sys, Starts, "", MaxLength, WithMenus, Result);
  return Result;
}

/// A context-free grammar with groups and repetition, and no data.
class PlainGrammar {
public:
  enum Shape { RightLinear, LeftLinear, Any };
  static constexpr size_t MaxLength = 5;

  PlainGrammar(unsigned Seed, Shape Form) : Random(Seed), Form(Form) {
    Rules.resize(1 + Random() % 4);
    for (auto [I, Rule] : llvm::enumerate(Rules)) {
      Text += std::string(1, 'A' + I) + " -> ";
      Rule = choice(2, true);
      Text += "\n";
    }
  }

  /// The least fixed point of the productions, cut off at MaxLength.
  Words derive() {
    Derived.assign(Rules.size(), {});
    for (std::vector<Words> Before; Before != Derived;) {
      Before = Derived;
      for (auto [Rule, Own] : llvm::zip(Rules, Derived))
        Own = Rule();
    }
    return Derived[0];
  }

  std::string Text;

private:
  using Meaning = std::function<Words()>;

  static Words concatenate(const Words &Left, const Words &Right) {
    Words Result;
    for (const std::string &A : Left)
      for (const std::string &B : Right)
        if (A.size() + B.size() <= MaxLength)
          Result.insert(A + B);
    return Result;
  }

  Meaning atom(unsigned Depth, bool MayRecur) {
    if (Depth && Random() % 5 == 0) {
      Text += "(";
      Meaning Group = choice(Depth - 1, MayRecur);
      Text += ")";
      return Group;
    }
    if (MayRecur && Random() % 2) {
      size_t X = Random() % Rules.size();
      Text += char('A' + X);
      return [this, X] { return Derived[X]; };
    }
    std::string Letter = Random() % 8 ? std::string(1, 'a' + Random() % 2) : "";
    Text += Letter.empty() ? "empty" : Letter;
    return [Letter] { return Words{Letter}; };
  }

  Meaning item(unsigned Depth, bool MayRecur) {
    char Suffix = "*+?       "[Random() % 10];
    bool Repeats = Suffix == '*' || Suffix == '+';
    Meaning Once =
        atom(Depth, Form == Any ? Random() % 2 : MayRecur && !Repeats);
    Text += std::string(1, Suffix) + " ";
    return [=] {
      Words Body = Once(), Result = Body;
      for (size_t I = 0; Repeats && I != MaxLength; ++I)
        Result.merge(concatenate(Result, Body));
      if (Suffix == '*' || Suffix == '?')
        Result.insert("");
      return Result;
    };
  }

  Meaning choice(unsigned Depth, bool MayRecur) {
    std::vector<std::vector<Meaning>> Sequences(1 + Random() % 3);
    for (std::vector<Meaning> &Items : Sequences) {
      Text += &Items == Sequences.data() ? "" : "| ";
      for (size_t I = 0, N = 1 + Random() % 3; I != N; ++I)
        Items.push_back(
            item(Depth, MayRecur && I == (Form == LeftLinear ? 0 : N - 1)));
    }
    return [Sequences] {
      Words Result;
      for (const std::vector<Meaning> &Items : Sequences) {
        Words Own = {""};
        for (const Meaning &Next : Items)
          Own = concatenate(Own, Next());
        Result.merge(Own);
      }
      return Result;
    };
  }

  std::mt19937 Random;
  Shape Form;
  std::vector<Meaning> Rules;
  std::vector<Words> Derived;
};

/// A chain of unit productions that no short word reaches. With it, all chains
/// of a grammar are shortened.
std::string longChain(StringRef Start) {
  std::string Text = Start.str() + " -> b b b b b b Z0;\nZ40 -> b;\n";
  for (unsigned I = 0; I != 40; ++I)
    Text += llvm::formatv("Z{0} -> Z{1};\n", I, I + 1);
  return Text;
}

TEST(Grammar, HasTheSentencesThatItDerives) {
  unsigned Refused = 0, Mixed = 0;
  for (unsigned Seed = 0; Seed != 900; ++Seed) {
    auto Form = PlainGrammar::Shape(Seed % 3);
    PlainGrammar G(Seed, Form);
    if (Seed % 2)
      G.Text += longChain("A");
    SCOPED_TRACE(G.Text);
    Compiled C(G.Text);
    if (Form == PlainGrammar::Any && !C.Errors.empty()) {
      ASSERT_TRUE(StringRef(C.Errors[0]).contains("is not regular"));
      ++Refused;
      continue;
    }
    Mixed += Form == PlainGrammar::Any;
    ASSERT_EQ(C.Errors, std::vector<std::string>());
    ASSERT_EQ(wordsOf(C, PlainGrammar::MaxLength), G.derive());
  }
  EXPECT_GT(Refused, 20u);
  EXPECT_GT(Mixed, 20u);
}

/// Equal menus mean equal deadlocks, alone and in any machine.
TEST(Grammar, OffersTheSameStepsWithItsPositionInAVariable) {
  std::string Far = "A -> b b b b b b Z0;\nZ1100 -> b;\n", Chain;
  for (unsigned I = 0; I != 1100; ++I)
    Chain += llvm::formatv("Z{0} -> Z{1} | a Z{1};\n", I, I + 1);
  for (unsigned Seed = 0; Seed != 60; ++Seed) {
    PlainGrammar G(Seed, PlainGrammar::Shape(Seed % 2));
    SCOPED_TRACE(G.Text);
    Compiled Listed(G.Text + Far + "Z0 -> Z1100;"),
        Numbered((Twine(G.Text) + Far + Chain).str());
    ASSERT_EQ(Numbered.Errors, std::vector<std::string>());
    ASSERT_EQ(Numbered.system().States.size(), 1u);
    ASSERT_EQ(wordsOf(Numbered, PlainGrammar::MaxLength), G.derive());
    ASSERT_EQ(wordsOf(Numbered, PlainGrammar::MaxLength, /*WithMenus=*/true),
              wordsOf(Listed, PlainGrammar::MaxLength, /*WithMenus=*/true));
  }
}

/// A grammar with a variable, parameters, guards and updates, and an
/// interpreter that reads its productions from left to right. A, B and C recur
/// at their ends, and may use D and E anywhere.
class DataGrammar {
public:
  static constexpr size_t MaxLength = 4;

  explicit DataGrammar(unsigned Seed) : Random(Seed) {
    for (unsigned X = 0; X != Rules.size(); ++X)
      for (unsigned N = 1 + Random() % 3; N--;) {
        Text += std::string(1, 'A' + X) + "(k: 0..2) -> empty";
        Rules[X].push_back(sequence(X));
        Text += ";\n";
      }
  }

  Words derive() {
    Words Result;
    run(0, {.Param = 1}, [&](const Frame &F) { Result.insert(F.Word); });
    return Result;
  }

  std::string Text = "event a(x: 0..2), b; var n: 0..2;\nS -> A(1);\n";

private:
  struct Frame {
    std::string Word;
    int Var = 0, Param = 0, Argument = 0;
  };
  using Operand = std::function<int(const Frame &)>;
  using Then = function_ref<void(const Frame &)>;
  using Symbol = std::function<void(Frame, Then)>;

  Operand operand(bool HasArgument) {
    switch (Random() % (4 + HasArgument)) {
    case 0:
      Text += "k";
      return &Frame::Param;
    case 1:
      Text += "n";
      return &Frame::Var;
    case 2:
      Text += "2";
      return [](const Frame &) { return 2; };
    case 3: {
      Text += "(1 + ";
      Operand Inner = operand(HasArgument);
      Text += ") % 3";
      return [Inner](const Frame &F) { return (1 + Inner(F)) % 3; };
    }
    default:
      Text += "a.x";
      return &Frame::Argument;
    }
  }

  /// An operand between two pieces of text, one time in \p Odds.
  Operand maybe(unsigned Odds, const char *Open, bool HasArgument,
                const char *Close) {
    if (Random() % Odds)
      return nullptr;
    Text += Open;
    Operand Result = operand(HasArgument);
    Text += Close;
    return Result;
  }

  Symbol terminal(bool &HasArgument) {
    bool IsA = Random() % 3;
    Text += IsA ? " a" : " b";
    Operand Fixed = IsA ? maybe(2, "(", HasArgument, ")") : nullptr;
    HasArgument |= IsA;
    Operand Guard = maybe(4, " [1 != ", HasArgument, "]");
    Operand Update = maybe(3, " { n = ", HasArgument, "; }");
    return [=](const Frame &Before, Then Next) {
      for (int X = 0; X != (IsA ? 3 : 1) && Before.Word.size() < MaxLength;
           ++X) {
        Frame F = Before;
        F.Word += IsA ? '0' + X : 'b';
        F.Argument = IsA ? X : F.Argument;
        if ((Fixed && Fixed(Before) != X) || (Guard && Guard(F) == 1))
          continue;
        F.Var = Update ? Update(F) : F.Var;
        Next(F);
      }
    };
  }

  Symbol call(unsigned X, bool HasArgument) {
    Text += std::string(" ") + char('A' + X);
    Operand Arg = maybe(1, "(", HasArgument, ")");
    return [this, X, Arg](const Frame &F, Then Next) {
      run(X, {F.Word, F.Var, Arg(F)}, [&](const Frame &End) {
        Next({End.Word, End.Var, F.Param, F.Argument});
      });
    };
  }

  std::vector<Symbol> sequence(unsigned X) {
    std::vector<Symbol> Symbols;
    bool HasArgument = false, HasEvent = false;
    for (unsigned N = Random() % 4; N--;) {
      bool IsCall = X < 4 && Random() % 4 == 0;
      Symbols.push_back(IsCall ? call(X < 3 ? 3 + Random() % 2 : 4, HasArgument)
                               : terminal(HasArgument));
      HasEvent |= !IsCall;
    }
    if (X < 3 && Random() % 3)
      Symbols.push_back(call(HasEvent ? Random() % 3 : X + 1, HasArgument));
    return Symbols;
  }

  static void runFrom(ArrayRef<Symbol> Symbols, const Frame &F, Then Next) {
    if (Symbols.empty())
      return Next(F);
    Symbols[0](F,
               [&](const Frame &G) { runFrom(Symbols.drop_front(), G, Next); });
  }
  void run(unsigned X, const Frame &F, Then Next) {
    for (const std::vector<Symbol> &Symbols : Rules[X])
      runFrom(Symbols, F, Next);
  }

  std::mt19937 Random;
  std::array<std::vector<std::vector<Symbol>>, 5> Rules;
};

TEST(Grammar, PassesDataFromLeftToRight) {
  size_t Total = 0;
  for (unsigned Seed = 0; Seed != 600; ++Seed) {
    DataGrammar G(Seed);
    if (Seed % 4 < 2)
      G.Text += longChain("S");
    // Many more parameters, which no short word reaches, make slots share.
    if (Seed % 2) {
      G.Text += "S -> b b b b b P0(0); P70(k: 0..2) -> a(k);";
      for (unsigned I = 0; I != 70; ++I)
        G.Text += llvm::formatv("P{0}(k: 0..2) -> a(k) P{1}(k);", I, I + 1);
    }
    SCOPED_TRACE(G.Text);
    Compiled C(G.Text);
    ASSERT_EQ(C.Errors, std::vector<std::string>());
    if (Seed % 2) {
      ASSERT_LT(C.system().Variables.size(), 12u);
    }
    Words Expected = G.derive();
    ASSERT_EQ(wordsOf(C, DataGrammar::MaxLength), Expected);
    Total += Expected.size();
  }
  EXPECT_GT(Total, 3000u);
}

TEST(Grammar, HasLinearSizeWithLongChains) {
  constexpr unsigned Length = 3000;
  for (const char *Link :
       {"S -> a A{0}; A{0} -> A{1};", "S -> a A{0}; A{0} -> A{1} | b S;",
        "S -> a A{0}; A{0} -> A{1} | A0;",
        "S -> A0; A{0} -> A{1} | a; A3000 -> A0 b;",
        "S -> a A{0}; A{0} -> A{1}; A3000 -> b B{0}; B{0} -> a;"}) {
    SCOPED_TRACE(Link);
    std::string Text = "S -> b; A3000 -> b;";
    for (unsigned I = 0; I != Length; ++I)
      Text += llvm::formatv(Link, I, I + 1);
    Compiled C(Text);
    ASSERT_EQ(C.Errors, std::vector<std::string>());
    EXPECT_LT(C.system().Transitions.size(), 4 * Length);
    EXPECT_TRUE(wordsOf(C, 2).contains("ab"));
  }
}

TEST(Grammar, IsListedIfItCanBe) {
  for (const char *Link : {"A{0} -> A{1} | a A{1};",
                           "A{0} -> B{0} | A{1}; B{0} -> a A{1} | empty;"})
    for (unsigned Length : {500, 5000}) {
      std::string Text;
      for (unsigned I = 0; I != Length; ++I)
        Text += llvm::formatv(Link, I, I + 1);
      Compiled C(Text + llvm::formatv("A{0} -> empty;", Length).str());
      ASSERT_EQ(C.Errors, std::vector<std::string>());
      EXPECT_EQ(C.system().Transitions.size(),
                Length == 500 ? Length * (Length + 1) / 2 : Length);
    }
}

} // namespace
