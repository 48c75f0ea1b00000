//===- DiagramTest.cpp - Diagrams against sets of letters -----------------===//

#include "fvs/IR/Diagram.h"
#include "gtest/gtest.h"
#include <bitset>
#include <random>
#include <set>

using namespace fvs;

namespace {

/// Three dimensions, of 5, 2 and 4 values, whose 40 letters can be listed.
class DiagramTest : public testing::Test {
protected:
  static constexpr unsigned NumLetters = 40;
  using Set = std::bitset<NumLetters>;

  DiagramTest() {
    D.addDimension(-2, 2);
    D.addDimension(0, 1);
    D.addDimension(INT64_MAX - 3, INT64_MAX);
  }

  static Value valueOf(unsigned Letter, DimId Dim) {
    if (Dim == 0)
      return Value(Letter / 8) - 2;
    return Dim == 1 ? Letter / 4 % 2 : INT64_MAX - 3 + Letter % 4;
  }

  Label leafFor(Label L, unsigned Letter) const {
    return D.evaluate(L, [&](DimId Dim) { return valueOf(Letter, Dim); });
  }

  Set lettersOf(Label L) const {
    Set Result;
    for (unsigned Letter = 0; Letter != NumLetters; ++Letter)
      Result[Letter] = leafFor(L, Letter) == TrueLabel;
    return Result;
  }

  std::pair<Label, Set> randomLabel(unsigned Depth = 3) {
    if (!Depth) {
      DimId Dim = Random() % 3;
      Value Low = valueOf(Random() % NumLetters, Dim);
      Value High = valueOf(Random() % NumLetters, Dim);
      Set Letters;
      for (unsigned I = 0; I != NumLetters; ++I)
        Letters[I] = Low <= valueOf(I, Dim) && valueOf(I, Dim) <= High;
      return {D.between(Dim, Low, High), Letters};
    }
    auto [A, InA] = randomLabel(Depth - 1);
    auto [B, InB] = randomLabel(Random() % Depth);
    switch (Random() % 4) {
    case 0:
      return {D.conjoin(A, B), InA & InB};
    case 1:
      return {D.subtract(A, B), InA & ~InB};
    case 2:
      return {D.negate(A), ~InA};
    default:
      return {D.disjoin(A, B), InA | InB};
    }
  }

  Diagram D;
  std::mt19937 Random{1};
};

TEST_F(DiagramTest, OperationsAreRightAndCanonical) {
  llvm::DenseMap<uint64_t, Label> Seen;
  for (int Round = 0; Round != 5000; ++Round) {
    auto [L, Letters] = randomLabel(5);
    ASSERT_EQ(lettersOf(L), Letters);
    ASSERT_EQ(Seen.try_emplace(Letters.to_ullong(), L).first->second, L);
  }
}

TEST_F(DiagramTest, ExistsFreesOneDimension) {
  for (int Round = 0; Round != 500; ++Round) {
    auto [L, Letters] = randomLabel();
    Set Wanted;
    for (unsigned I = 0; I != NumLetters; ++I)
      Wanted[I] = Letters[I] || Letters[I ^ 4];
    Diagram::Memo Done;
    ASSERT_EQ(
        lettersOf(D.exists(L, [](DimId X) { return X == 1; }, Done)), Wanted);
  }
}

TEST_F(DiagramTest, PartitionHasOneClassForEachSetOfLabels) {
  for (int Round = 0; Round != 500; ++Round) {
    SmallVector<Label> Labels;
    Set Union;
    for (unsigned N = Random() % 6; N; --N) {
      auto [L, Letters] = randomLabel();
      Labels.push_back(L);
      Union |= Letters;
    }
    ASSERT_EQ(lettersOf(D.disjoin(Labels)), Union);

    Partition P = *Partition::of(D, Labels);
    std::set<std::vector<uint32_t>> Signatures;
    for (unsigned Letter = 0; Letter != NumLetters; ++Letter) {
      std::vector<uint32_t> Holding;
      for (auto [I, L] : llvm::enumerate(Labels))
        if (lettersOf(L)[Letter])
          Holding.push_back(I);
      uint32_t Class = D.leafNumber(leafFor(P.classifier(), Letter));
      ASSERT_EQ(P.labelsIn(Class).vec(), Holding);
      for (uint32_t Other = 0; Other != P.size(); ++Other)
        ASSERT_EQ(lettersOf(P.letters(Other))[Letter], Other == Class);
      Signatures.insert(Holding);
    }
    ASSERT_EQ(P.size(), Signatures.size());
    ASSERT_FALSE(Partition::of(D, Labels, P.size() - 1));
  }
}

} // namespace
