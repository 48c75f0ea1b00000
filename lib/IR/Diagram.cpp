//===- Diagram.cpp - Decision diagrams over integer dimensions ------------===//

#include "fvs/IR/Diagram.h"
#include "llvm/ADT/DenseSet.h"

using namespace fvs;

static uint64_t mix(uint64_t Hash, uint64_t Word) {
  Hash = (Hash + Word) * 0x9E3779B97F4A7C15ULL;
  return Hash ^ (Hash >> 32);
}

Diagram::Diagram() : Unique(256), Cache(256) {
  leaf(1);
  Nodes.push_back({nullptr, NoDim, UINT32_MAX, 0});
  assert(Nodes.size() == InternalLabel + 1);
}

DimId Diagram::addDimension(Value Low, Value High) {
  Domains.push_back({Low, High});
  return Domains.size() - 1;
}

Label Diagram::leaf(uint32_t Number) {
  while (Leaves.size() <= Number) {
    Nodes.push_back({nullptr, NoDim, uint32_t(Leaves.size()), 0});
    Leaves.push_back(Nodes.size() - 1);
  }
  return Leaves[Number];
}

void Diagram::growTables() {
  Unique.assign(Unique.size() * 4, FalseLabel);
  Cache.assign(Unique.size(), {});
  size_t Mask = Unique.size() - 1;
  for (auto [L, N] : llvm::enumerate(Nodes)) {
    if (N.Dim == NoDim)
      continue;
    size_t I = N.Hash & Mask;
    while (Unique[I] != FalseLabel)
      I = (I + 1) & Mask;
    Unique[I] = L;
  }
}

Label Diagram::node(DimId D, ArrayRef<Arc> Arcs) {
  assert(Arcs.front().Low == Domains[D].Low && "arcs must cover the domain");
  SmallVector<Arc, 32> Merged;
  uint64_t Hash = D;
  for (Arc A : Arcs) {
    assert(dimension(A.Child) > D && "dimensions out of order");
    if (!Merged.empty() && Merged.back().Child == A.Child)
      continue;
    Merged.push_back(A);
    Hash = mix(Hash, uint64_t(A.Low) * 0x10001 + (uint64_t(A.Child) << 32));
  }
  if (Merged.size() == 1)
    return Merged[0].Child;

  auto SameArc = [](Arc A, Arc B) {
    return A.Low == B.Low && A.Child == B.Child;
  };
  size_t Mask = Unique.size() - 1, I = uint32_t(Hash) & Mask;
  for (; Unique[I] != FalseLabel; I = (I + 1) & Mask) {
    const Node &N = Nodes[Unique[I]];
    if (N.Hash == uint32_t(Hash) && N.Dim == D && N.Size == Merged.size() &&
        std::equal(Merged.begin(), Merged.end(), N.Arcs, SameArc))
      return Unique[I];
  }
  Label New = Unique[I] = Nodes.size();
  Nodes.push_back({ArrayRef<Arc>(Merged).copy(Arena).data(), D,
                   uint32_t(Merged.size()), uint32_t(Hash)});
  if (Nodes.size() * 2 > Unique.size())
    growTables();
  return New;
}

Diagram::Interval Diagram::values(Label L, size_t I) const {
  ArrayRef<Arc> Arcs = arcs(L);
  return {Arcs[I].Low, I + 1 == Arcs.size() ? domain(dimension(L)).High
                                            : Arcs[I + 1].Low - 1};
}

Label Diagram::child(Label L, Value V) const {
  auto NotAbove = [V](const Arc &A) { return A.Low <= V; };
  return llvm::partition_point(arcs(L).drop_front(), NotAbove)[-1].Child;
}

Label Diagram::evaluate(Label L, function_ref<Value(DimId)> ValueOf) const {
  while (!isLeaf(L))
    L = child(L, ValueOf(dimension(L)));
  return L;
}

Label Diagram::between(DimId D, Value Low, Value High) {
  Interval Domain = Domains[D];
  Low = std::max(Low, Domain.Low);
  High = std::min(High, Domain.High);
  if (Low > High)
    return FalseLabel;
  SmallVector<Arc, 3> Arcs;
  if (Low > Domain.Low)
    Arcs.push_back({Domain.Low, FalseLabel});
  Arcs.push_back({Low, TrueLabel});
  if (High < Domain.High)
    Arcs.push_back({High + 1, FalseLabel});
  return node(D, Arcs);
}

Label Diagram::applyToNodes(Operation Op, Label A, Label B) {
  uint64_t Hash = mix(Op, uint64_t(A) << 32 | uint64_t(B) << 2);
  const CacheEntry &Known = Cache[Hash & (Cache.size() - 1)];
  if (Known.Op == Op && Known.A == A && Known.B == B)
    return Known.Result;

  DimId D = std::min(dimension(A), dimension(B));
  Arc WholeA = {Domains[D].Low, A}, WholeB = {Domains[D].Low, B};
  ArrayRef<Arc> Left = dimension(A) == D ? arcs(A) : ArrayRef(WholeA);
  ArrayRef<Arc> Right = dimension(B) == D ? arcs(B) : ArrayRef(WholeB);
  SmallVector<Arc, 16> Arcs;
  for (size_t I = 0, J = 0;;) {
    Arcs.push_back({std::max(Left[I].Low, Right[J].Low),
                    apply(Op, Left[I].Child, Right[J].Child)});
    bool MoreLeft = I + 1 != Left.size(), MoreRight = J + 1 != Right.size();
    if (!MoreLeft && !MoreRight)
      break;
    bool Both = MoreLeft && MoreRight;
    bool StepLeft = Both ? Left[I + 1].Low <= Right[J + 1].Low : MoreLeft;
    J += Both ? Right[J + 1].Low <= Left[I + 1].Low : MoreRight;
    I += StepLeft;
  }
  Label Result = node(D, Arcs);
  Cache[Hash & (Cache.size() - 1)] = {Op, A, B, Result};
  return Result;
}

void Diagram::sweep(DimId D, ArrayRef<Member> Labels,
                    function_ref<void(Value, ArrayRef<Member>)> Visit) const {
  // Only arcs that are not false are spread over the intervals, so that n
  // exclusive events cost n log n and not n squared.
  SmallVector<Value, 32> Lows = {Domains[D].Low};
  for (auto [Index, L] : Labels)
    if (dimension(L) == D)
      for (Arc A : arcs(L).drop_front())
        Lows.push_back(A.Low);
  std::sort(Lows.begin(), Lows.end());
  Lows.erase(llvm::unique(Lows), Lows.end());

  auto ForEachCover = [&](auto Add) {
    for (auto [Index, L] : Labels) {
      Arc Whole = {Domains[D].Low, L};
      ArrayRef<Arc> Arcs = dimension(L) == D ? arcs(L) : ArrayRef(Whole);
      for (size_t A = 0; A != Arcs.size(); ++A) {
        if (Arcs[A].Child == FalseLabel)
          continue;
        size_t I = llvm::lower_bound(Lows, Arcs[A].Low) - Lows.begin();
        bool IsLast = A + 1 == Arcs.size();
        for (; I != Lows.size() && (IsLast || Lows[I] < Arcs[A + 1].Low); ++I)
          Add(I, Member(Index, Arcs[A].Child));
      }
    }
  };
  SmallVector<size_t, 32> Ends(Lows.size() + 1);
  ForEachCover([&](size_t I, Member) { ++Ends[I + 1]; });
  for (size_t I = 1; I != Ends.size(); ++I)
    Ends[I] += Ends[I - 1];
  SmallVector<Member, 32> Members(Ends.back());
  ForEachCover([&](size_t I, Member M) { Members[Ends[I]++] = M; });
  for (size_t I = 0, Begin = 0; I != Lows.size(); Begin = Ends[I++])
    Visit(Lows[I], ArrayRef(Members).slice(Begin, Ends[I] - Begin));
}

Label Diagram::disjoin(ArrayRef<Label> Labels) {
  if (Labels.size() <= 2)
    return Labels.empty() ? FalseLabel : disjoin(Labels.front(), Labels.back());
  SmallVector<Member, 32> Members;
  DimId D = NoDim;
  for (Label L : Labels) {
    if (L == TrueLabel)
      return L;
    D = std::min(D, dimension(L));
    Members.emplace_back(0, L);
  }
  if (D == NoDim)
    return FalseLabel;

  // Below the first dimension the cache keeps the work from being exponential.
  SmallVector<Arc, 32> Arcs;
  sweep(D, Members, [&](Value Low, ArrayRef<Member> Children) {
    SmallVector<Label, 8> Rest(llvm::make_second_range(Children));
    for (size_t Step = 1; Step < Rest.size(); Step *= 2)
      for (size_t I = 0; I + Step < Rest.size(); I += 2 * Step)
        Rest[I] = disjoin(Rest[I], Rest[I + Step]);
    Arcs.push_back({Low, Rest.empty() ? FalseLabel : Rest[0]});
  });
  return node(D, Arcs);
}

Label Diagram::exists(Label L, function_ref<bool(DimId)> Hidden, Memo &Done) {
  if (isLeaf(L))
    return L;
  if (auto It = Done.find(L); It != Done.end())
    return It->second;
  SmallVector<Arc, 8> Arcs(arcs(L));
  SmallVector<Label, 8> Children;
  for (Arc &A : Arcs)
    Children.push_back(A.Child = exists(A.Child, Hidden, Done));
  DimId D = dimension(L);
  return Done[L] = Hidden(D) ? disjoin(Children) : node(D, Arcs);
}

Label Diagram::compose(Label L,
                       function_ref<std::optional<Label>(DimId)> Meaning,
                       Memo &Done) {
  if (isLeaf(L))
    return L;
  if (auto It = Done.find(L); It != Done.end())
    return It->second;
  DimId D = dimension(L);
  std::optional<Label> Test = Meaning(D);
  SmallVector<Label, 8> Parts;
  for (auto [I, A] : llvm::enumerate(arcs(L))) {
    auto [Low, High] = values(L, I);
    Label Taken = !Test ? between(D, Low, High) : Low ? *Test : negate(*Test);
    Parts.push_back(conjoin(Taken, compose(A.Child, Meaning, Done)));
  }
  return Done[L] = disjoin(Parts);
}

std::vector<DimId> Diagram::support(ArrayRef<Label> Labels) const {
  std::vector<DimId> Dims;
  llvm::DenseSet<Label> Seen;
  SmallVector<Label> Work(Labels);
  while (!Work.empty()) {
    Label L = Work.pop_back_val();
    if (isLeaf(L) || !Seen.insert(L).second)
      continue;
    Dims.push_back(dimension(L));
    for (Arc A : arcs(L))
      Work.push_back(A.Child);
  }
  llvm::sort(Dims);
  Dims.erase(llvm::unique(Dims), Dims.end());
  return Dims;
}

static bool
visitCubes(const Diagram &D, Label L,
           SmallVectorImpl<std::pair<DimId, Diagram::Interval>> &Tests,
           function_ref<bool(Diagram::Cube)> Visit) {
  if (D.isLeaf(L))
    return L == FalseLabel || Visit(Tests);
  for (auto [I, A] : llvm::enumerate(D.arcs(L))) {
    Tests.emplace_back(D.dimension(L), D.values(L, I));
    if (!visitCubes(D, A.Child, Tests, Visit))
      return false;
    Tests.pop_back();
  }
  return true;
}

bool Diagram::forEachCube(Label L, function_ref<bool(Cube)> Visit) const {
  SmallVector<std::pair<DimId, Interval>> Tests;
  return visitCubes(*this, L, Tests, Visit);
}
