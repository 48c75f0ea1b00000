//===- LetterClasses.cpp - Edges as if letters were few -------------------===//

#include "fvs/Analysis/LetterClasses.h"
#include "fvs/IR/Letters.h"
#include <numeric>

using namespace fvs;

/// Exclusive events give about one class for each label.
static constexpr size_t SpareClasses = 64;
static constexpr size_t MaxGrowth = 8, SpareEdges = 1024;
static constexpr size_t MaxLocalClasses = 1 << 20;

/// Whether the events alone would cut \p Labels into more than \p Most pieces.
/// That is far cheaper to find out than the classes are.
static bool hasManyPieces(const Diagram &D, ArrayRef<Label> Labels,
                          size_t Most) {
  std::vector<Value> Cuts;
  for (Label L : Labels)
    if (D.dimension(L) == Letters::EventDim)
      for (Diagram::Arc A : D.arcs(L))
        Cuts.push_back(A.Low);
  if (Cuts.empty() || Labels.size() * Cuts.size() <= Most)
    return false;
  // How many cuts are at or below each event.
  std::vector<uint32_t> Ranks(*llvm::max_element(Cuts) + 1);
  for (Value Cut : Cuts)
    Ranks[Cut] = 1;
  std::partial_sum(Ranks.begin(), Ranks.end(), Ranks.begin());
  size_t Pieces = 0;
  for (Label L : Labels)
    if (D.dimension(L) == Letters::EventDim)
      for (auto [I, A] : llvm::enumerate(D.arcs(L)))
        if (A.Child != FalseLabel)
          Pieces +=
              Ranks[std::min<Value>(D.values(L, I).High, Ranks.size() - 1)] -
              Ranks[A.Low] + 1;
  return Pieces > Most;
}

/// Whether a sample of \p Labels already cuts its own labels into many pieces,
/// as those over independent signals do.
static bool sampleHasManyPieces(Diagram &D, ArrayRef<Label> Labels) {
  for (size_t Size = 64; Size * 8 <= Labels.size(); Size *= 8) {
    SmallVector<Label> Sample;
    for (size_t I = 0; I != Size; ++I)
      Sample.push_back(Labels[I * Labels.size() / Size]);
    std::optional<Partition> Classes =
        Partition::of(D, Sample, Size * MaxGrowth);
    size_t Pieces = 0;
    for (uint32_t Class = 0; Classes && Class != Classes->size(); ++Class)
      Pieces += Classes->labelsIn(Class).size();
    if (!Classes || Pieces > Size * MaxGrowth)
      return true;
    if (Pieces == Size && Size > 64)
      break;
  }
  return false;
}

std::optional<LetterClasses> LetterClasses::of(Diagram &D, const Graph &G) {
  std::vector<Label> Labels = G.labels();
  size_t MaxEdges = MaxGrowth * G.numEdges() + SpareEdges;
  if (hasManyPieces(D, Labels, MaxEdges) || sampleHasManyPieces(D, Labels))
    return std::nullopt;
  std::optional<Partition> Classes =
      Partition::of(D, Labels, Labels.size() + SpareClasses);
  if (!Classes)
    return std::nullopt;

  LetterClasses Result;
  std::vector<Range> Own(Labels.size());
  for (uint32_t Class = 0; Class != Classes->size(); ++Class)
    for (uint32_t Position : Classes->labelsIn(Class))
      Result.AreLabels &= !Own[Position].Size++;
  uint32_t Total = 0;
  for (Range &R : Own)
    Total += std::exchange(R, {Total, 0}).Size;
  Result.Lists.resize(Total);
  for (uint32_t Class = 0; Class != Classes->size(); ++Class)
    for (uint32_t Position : Classes->labelsIn(Class))
      Result.Lists[Own[Position].Begin + Own[Position].Size++] = Class;
  Result.Classes = std::move(*Classes);

  Label Highest = Labels.empty() ? 0 : *llvm::max_element(Labels);
  if (Highest < 16 * size_t(G.numEdges()) + SpareEdges)
    Result.Ranges.resize(std::max(Highest, InternalLabel) + 1);
  Result.ListsSteps = Result.AreLabels;
  for (auto [L, R] : llvm::zip_equal(Labels, Own)) {
    (Result.Ranges.empty() ? Result.FewRanges[L] : Result.Ranges[L]) = R;
    Result.ListsSteps &= D.dimension(L) == Letters::EventDim &&
                         D.arcs(L).back().Child == FalseLabel;
  }
  if (Result.AreLabels)
    return Result;

  size_t Edges = 0;
  for (Graph::Arc A : G.arcs())
    Edges += Result.within(A.On).size();
  if (Edges > MaxEdges)
    return std::nullopt;
  return Result;
}

Graph LetterClasses::split(const Graph &G) const {
  Graph Result;
  Result.Starts = G.Starts;
  Result.Accept = G.Accept;
  Result.reserve(G.numStates(), G.numEdges());
  SmallVector<Edge, 64> Edges;
  for (StateId S : G.states()) {
    Edges.clear();
    for (Edge E : G.edges(S)) {
      if (E.On == InternalLabel)
        Edges.push_back(E);
      for (uint32_t Class : within(E.On))
        Edges.push_back({letters(Class), E.To, E.Marks});
    }
    if (!llvm::is_sorted(Edges))
      std::sort(Edges.begin(), Edges.end());
    Result.addState(G.isFinal(S), Edges);
  }
  return Result;
}

Error LocalClasses::forEach(
    ArrayRef<Label> Labels,
    function_ref<void(Label, ArrayRef<uint32_t>)> Visit) {
  // A label above its position, so that sorting groups equal labels.
  SmallVector<uint64_t, 32> Sorted;
  for (auto [Position, L] : llvm::enumerate(Labels))
    Sorted.push_back(uint64_t(L) << 32 | Position);
  std::sort(Sorted.begin(), Sorted.end());
  SmallVector<uint32_t, 32> Distinct, Begins, Positions;
  for (auto [I, Entry] : llvm::enumerate(Sorted))
    if (Distinct.empty() || Distinct.back() != Entry >> 32) {
      Distinct.push_back(Entry >> 32);
      Begins.push_back(I);
    }
  Begins.push_back(Sorted.size());

  uint32_t Id = Lists.insert(Distinct);
  if (Id == Partitions.size())
    Partitions.push_back(
        Partition::of(D, Distinct, MaxLocalClasses).value_or(Partition()));
  const Partition &Classes = Partitions[Id];
  if (!Classes.size())
    return limitError("one state tells more than " + Twine(MaxLocalClasses) +
                      " kinds of step apart");
  for (uint32_t Class = 0; Class != Classes.size(); ++Class) {
    Positions.clear();
    for (uint32_t Index : Classes.labelsIn(Class))
      for (uint32_t I = Begins[Index]; I != Begins[Index + 1]; ++I)
        Positions.push_back(uint32_t(Sorted[I]));
    Visit(Classes.letters(Class), Positions);
  }
  return Error::success();
}
