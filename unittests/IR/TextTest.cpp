//===- TextTest.cpp - Labels through the text form ------------------------===//

#include "fvs/IR/Text.h"
#include "fvs/IR/Automaton.h"
#include "fvs/IR/LabelPrinter.h"
#include "llvm/ADT/StringExtras.h"
#include "gtest/gtest.h"
#include <random>

using namespace fvs;

namespace {

constexpr StringRef Declarations = R"(air 1
type Color = enum { red, green, blue }
type User = opaque 2 { "zoe" }
event @a(x: -2..2, u: User)
event @b
event @c
signal free $p: bool
signal free $mode: Color
signal free $seen: set<bool>
)";

struct Loaded {
  Diagnostics Diags;
  Module M;

  void read(StringRef Text) {
    Text = Diags.addSource(llvm::MemoryBuffer::getMemBufferCopy(Text));
    Error E = readModule(M, Diags, Text);
    ASSERT_FALSE(bool(E)) << toString(std::move(E)) << '\n' << Text.str();
  }
  std::string print() {
    std::string Text;
    llvm::raw_string_ostream OS(Text);
    printModule(M, OS);
    return Text;
  }
  /// The two arguments of `a`, and then the three signals.
  DimId dimension(unsigned I) {
    return I < 2 ? M.Labels.argument(*M.Symbols.events()[0], I)
                 : M.Labels.observation(*M.Symbols.signals()[I - 2]);
  }
  Graph &addGraph() {
    Automaton &A = M.add(std::make_unique<Automaton>(Role::Rule));
    A.Name = "A";
    A.G.addState(true);
    return A.G;
  }
  /// For every letter, whether each edge allows it.
  std::vector<bool> truthTable() {
    std::vector<bool> Table;
    for (unsigned Letter = 0; Letter != 4 * 5 * 3 * 2 * 3 * 4; ++Letter) {
      llvm::DenseMap<DimId, Value> Values = {{Letters::EventDim, Letter % 4}};
      for (unsigned I = 0, Rest = Letter / 4; I != 5; ++I) {
        auto [Low, High] = M.Labels.domain(dimension(I));
        Values[dimension(I)] = Low + Rest % (High - Low + 1);
        Rest /= High - Low + 1;
      }
      for (Edge E : M.all<Automaton>()[0]->G.edges())
        Table.push_back(
            M.Labels.evaluate(E.On, [&](DimId D) { return Values.lookup(D); }));
    }
    return Table;
  }
};

Label randomLabel(Loaded &In, std::mt19937 &Random, unsigned Depth) {
  Letters &L = In.M.Labels;
  if (Depth) {
    Label A = randomLabel(In, Random, Depth - 1);
    Label B = randomLabel(In, Random, Random() % Depth);
    unsigned Operator = Random() % 3;
    return Operator == 0   ? L.conjoin(L.negate(A), B)
           : Operator == 1 ? L.disjoin(A, L.negate(B))
                           : L.disjoin(A, B);
  }
  unsigned I = Random() % 7;
  if (I >= 5)
    return L.event(In.M.Symbols.events()[Random() % 3]);
  DimId D = In.dimension(I);
  auto [Low, High] = L.domain(D);
  Value From = Low + Random() % (High - Low + 1);
  Label Test = L.between(D, From, From + Random() % 2);
  return I < 2 ? L.conjoin(Test, L.event(In.M.Symbols.events()[0])) : Test;
}

TEST(Text, RandomLabelsKeepTheirMeaning) {
  for (unsigned Seed = 0; Seed != 100; ++Seed) {
    std::mt19937 Random(Seed);
    Loaded Original, Fresh, Reordered;
    Original.read(Declarations);
    Graph &G = Original.addGraph();
    for (int I = 0; I != 8; ++I)
      G.addEdge(randomLabel(Original, Random, I), 0);
    std::string Text = Original.print();
    Fresh.read(Text);
    EXPECT_EQ(Fresh.print(), Text);

    Reordered.read(Declarations);
    for (unsigned I = 0; I != 5; ++I)
      Reordered.dimension((Seed + 2 * I) % 5);
    Reordered.read(Text);
    EXPECT_EQ(Reordered.truthTable(), Original.truthTable()) << Text;
  }
}

TEST(Text, ParityStaysSmall) {
  std::string Source = "air 1\n";
  for (int I = 0; I != 200; ++I)
    Source += "signal free $p" + std::to_string(I) + ": bool\n";
  Loaded Original, Fresh;
  Original.read(Source);
  Letters &L = Original.M.Labels;
  Label Odd = FalseLabel;
  for (const Signal *S : Original.M.Symbols.signals()) {
    Label P = L.signalIs(*S, {}, 1);
    Odd = L.disjoin(L.subtract(Odd, P), L.subtract(P, Odd));
  }
  Original.addGraph().addEdge(Odd, 0);
  std::string Text = Original.print();
  EXPECT_LT(Text.size(), 50'000U);
  Fresh.read(Text);
  EXPECT_EQ(Fresh.print(), Text);
}

TEST(Text, OtherStepsIncludeTheEventsOfOtherFiles) {
  Loaded Both;
  Both.read("air 1 event @x");
  Both.read("air 1 event @a rule automaton A { start (0) accept t state 0 "
            "@_ -> 0 }");
  LabelPrinter Printer(Both.M);
  EXPECT_EQ(Printer.text(Both.M.all<Automaton>()[0]->G.edge(0).On), "!a");
}

TEST(LabelPrinter, ReadsAsPeopleWrite) {
  Loaded In;
  In.read(Declarations.str() + R"(rule automaton A { start (0) accept t state 0
    @a && @a.u == "zoe" && @a.x == -1 -> 0
    !$p && $mode == red || $p -> 0
    @b || @c && ($mode == red || $mode == blue) -> 0
    @a && (@a.x == -1 || @a.x == 0) -> 0 })");
  LabelPrinter Printer(In.M);
  std::vector<std::string> Texts;
  for (Edge E : In.M.all<Automaton>()[0]->G.edges())
    Texts.push_back(Printer.text(E.On).str());
  EXPECT_EQ(llvm::join(Texts, "; "), "a(-1, \"zoe\"); p || mode == red; "
                                     "b || c && mode != green; "
                                     "a && a.x in -1..0");
}

} // namespace
