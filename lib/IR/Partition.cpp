//===- Partition.cpp - Classes of letters ---------------------------------===//

#include "fvs/IR/Diagram.h"
#include "fvs/Support/InternTable.h"

using namespace fvs;

namespace {

using Pieces = std::vector<std::pair<uint32_t, Label>>;

/// Turns a diagram with many leaves into one label for each leaf.
class Splitter {
public:
  explicit Splitter(Diagram &D) : D(D) {}
  Pieces split(Label L);

private:
  Diagram &D;
  llvm::DenseMap<Label, Pieces> Done;
};

/// Builds the diagram whose leaf for a letter numbers the set of labels that
/// hold there.
class Classification {
public:
  Classification(Diagram &D, size_t MaxClasses)
      : D(D), MaxClasses(MaxClasses) {}
  Label build(ArrayRef<Diagram::Member> Labels);
  bool isTooLarge() const { return Sets.size() > MaxClasses; }

  InternTable Sets;

private:
  Diagram &D;
  size_t MaxClasses;
  InternTable Visited;
  std::vector<Label> Results;
};

} // namespace

Pieces Splitter::split(Label L) {
  if (D.isLeaf(L))
    return {{D.leafNumber(L), TrueLabel}};
  if (auto It = Done.find(L); It != Done.end())
    return It->second;

  // Each entry is a leaf, an arc that can reach it, and the letters that do.
  SmallVector<std::tuple<uint32_t, uint32_t, Label>, 16> Ways;
  ArrayRef<Diagram::Arc> Arcs = D.arcs(L);
  for (auto [I, A] : llvm::enumerate(Arcs)) {
    if (D.isLeaf(A.Child))
      Ways.emplace_back(D.leafNumber(A.Child), I, TrueLabel);
    else
      for (auto [Leaf, Letters] : split(A.Child))
        Ways.emplace_back(Leaf, I, Letters);
  }
  llvm::sort(Ways);

  Pieces Result;
  for (size_t W = 0; W != Ways.size();) {
    uint32_t Leaf = std::get<0>(Ways[W]);
    SmallVector<Diagram::Arc, 8> Kept = {{Arcs[0].Low, FalseLabel}};
    for (; W != Ways.size() && std::get<0>(Ways[W]) == Leaf; ++W) {
      auto [Same, I, Letters] = Ways[W];
      if (Kept.back().Low == Arcs[I].Low)
        Kept.pop_back();
      Kept.push_back({Arcs[I].Low, Letters});
      if (I + 1 != Arcs.size())
        Kept.push_back({Arcs[I + 1].Low, FalseLabel});
    }
    Result.emplace_back(Leaf, D.node(D.dimension(L), Kept));
  }
  return Done[L] = std::move(Result);
}

Pieces Diagram::split(Label L) { return Splitter(*this).split(L); }

Label Classification::build(ArrayRef<Diagram::Member> Labels) {
  if (isTooLarge())
    return FalseLabel;
  DimId Dim = Diagram::NoDim;
  SmallVector<uint32_t, 128> Key;
  for (auto [Index, L] : Labels) {
    Dim = std::min(Dim, D.dimension(L));
    Key.push_back(Index);
  }
  if (Dim == Diagram::NoDim)
    return D.leaf(Sets.insert(Key));

  llvm::append_range(Key, llvm::make_second_range(Labels));
  uint32_t Id = Visited.insert(Key);
  if (Id < Results.size())
    return Results[Id];
  Results.emplace_back();
  SmallVector<Diagram::Arc, 16> Arcs;
  auto AddArc = [&](Value Low, ArrayRef<Diagram::Member> Children) {
    Arcs.push_back({Low, build(Children)});
  };
  if (Diagram::Interval Values = D.domain(Dim);
      Values.Low != 0 || Values.High != 1) {
    D.sweep(Dim, Labels, AddArc);
    return Results[Id] = D.node(Dim, Arcs);
  }
  // Most dimensions are Boolean, and have no cuts to sort.
  SmallVector<Diagram::Member, 64> Children;
  for (Value V : {0, 1}) {
    Children.clear();
    for (auto [Index, L] : Labels)
      if (Label Child = D.dimension(L) == Dim ? D.arcs(L)[V].Child : L;
          Child != FalseLabel)
        Children.emplace_back(Index, Child);
    AddArc(V, Children);
  }
  return Results[Id] = D.node(Dim, Arcs);
}

std::optional<Partition> Partition::of(Diagram &D, ArrayRef<Label> Labels,
                                       size_t MaxClasses) {
  SmallVector<Diagram::Member, 16> Members;
  for (auto [Index, L] : llvm::enumerate(Labels)) {
    assert(L != InternalLabel && "not a set of letters");
    if (L != FalseLabel)
      Members.emplace_back(Index, L);
  }
  Classification Found(D, MaxClasses);
  Partition Result;
  Result.Classifier = Found.build(Members);
  if (Found.isTooLarge())
    return std::nullopt;

  Result.Starts.push_back(0);
  for (auto [Class, Letters] : D.split(Result.Classifier)) {
    Result.Classes.push_back(Letters);
    llvm::append_range(Result.Members, Found.Sets[Class]);
    Result.Starts.push_back(Result.Members.size());
  }
  return Result;
}
