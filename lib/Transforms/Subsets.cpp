//===- Subsets.cpp - The plain subset construction, at speed --------------===//
//
// A set of states is a bitmap, or a sorted list if that is shorter. States are
// expanded in batches, so that the look-ups of their targets overlap.
//
//===----------------------------------------------------------------------===//

#include "Subsets.h"

using namespace fvs;

static constexpr size_t BatchEdges = 128;
/// Up to this many words, every set is a bitmap, and keys have one width.
static constexpr size_t MostFixedWords = 8;
/// Up to this many words, a state's targets for all classes are one row.
static constexpr size_t MostRowWords = 64;

namespace {

class SubsetBuilder {
public:
  SubsetBuilder(const Graph &G, const LetterClasses &Classes);
  Expected<Graph> build(Budget &Limits);

private:
  template <typename Visitor> void forEachMember(StateId Id, Visitor Visit);
  void addKey(ArrayRef<StateId> Targets);
  void expandByRows(StateId Id);
  void expandByEdges(StateId Id);

  const Graph &G;
  const LetterClasses &Classes;
  size_t Words, RowWords;
  bool IsFixed;
  InternTable Sets;
  Graph Result;
  std::vector<uint32_t> Rows, Bitmap, FinalBits;
  std::vector<std::vector<StateId>> Buckets;
  SmallVector<uint32_t, 0> Keys, KeyEnds, Ids, Touched;
};

} // namespace

SubsetBuilder::SubsetBuilder(const Graph &G, const LetterClasses &Classes)
    : G(G), Classes(Classes), Words((G.numStates() + 31) / 32),
      RowWords(llvm::alignTo(Words * Classes.size(), 4)),
      IsFixed(Words <= MostFixedWords), Sets(IsFixed ? Words : 0),
      Bitmap(Words), FinalBits(Words), Buckets(Classes.size()) {
  if (!IsFixed || RowWords > MostRowWords)
    return;
  Rows.resize(G.numStates() * RowWords);
  for (StateId S : G.states()) {
    FinalBits[S / 32] |= uint32_t(G.isFinal(S)) << S % 32;
    for (Graph::Arc A : G.arcs(S))
      for (uint32_t Class : Classes.within(A.On))
        Rows[S * RowWords + Class * Words + A.To / 32] |= 1U << A.To % 32;
  }
}

template <typename Visitor>
void SubsetBuilder::forEachMember(StateId Id, Visitor Visit) {
  InternTable::Key Set = Sets[Id];
  if (Set.size() != Words) {
    llvm::for_each(Set, Visit);
    return;
  }
  for (size_t I = 0; I != Set.size(); ++I)
    for (uint32_t Left = Set[I]; Left; Left &= Left - 1)
      Visit(I * 32 + llvm::countr_zero(Left));
}

void SubsetBuilder::addKey(ArrayRef<StateId> Targets) {
  size_t First = Keys.size(), Count = 0;
  Keys.resize_for_overwrite(First + Targets.size());
  uint32_t *List = Keys.data() + First;
  for (StateId S : Targets) {
    List[Count] = S;
    Count += ~Bitmap[S / 32] >> S % 32 & 1;
    Bitmap[S / 32] |= 1U << S % 32;
  }
  if (IsFixed || Count >= Words) {
    Keys.truncate(First);
    Keys.append(Bitmap.begin(), Bitmap.end());
    std::fill(Bitmap.begin(), Bitmap.end(), 0);
  } else {
    for (StateId S : ArrayRef(List, Count))
      Bitmap[S / 32] = 0;
    std::sort(List, List + Count);
    Keys.truncate(First + Count);
  }
  KeyEnds.push_back(Keys.size());
}

void SubsetBuilder::expandByRows(StateId Id) {
  using Lanes [[gnu::vector_size(16)]] = uint32_t;
  uint32_t Row[MostRowWords], IsFinal = 0;
  const uint32_t *Own[32 * MostFixedWords], **End = Own;
  forEachMember(Id, [&](size_t S) { *End++ = &Rows[S * RowWords]; });
  for (size_t I = 0; I != RowWords; I += 4) {
    Lanes Sum = {};
    for (const uint32_t **Member = Own; Member != End; ++Member) {
      Lanes Part;
      std::memcpy(&Part, *Member + I, sizeof Part);
      Sum |= Part;
    }
    std::memcpy(Row + I, &Sum, sizeof Sum);
  }
  for (size_t I = 0; I != Words; ++I)
    IsFinal |= Sets[Id][I] & FinalBits[I];
  Result.addState(IsFinal);
  for (uint32_t Class = 0; Class != Classes.size(); ++Class) {
    ArrayRef<uint32_t> Set(Row + Class * Words, Words);
    if (llvm::all_of(Set, [](uint32_t Word) { return !Word; }))
      continue;
    for (uint32_t Word : Set)
      Keys.push_back(Word);
    Result.addEdge(Classes.letters(Class), NoState);
  }
}

void SubsetBuilder::expandByEdges(StateId Id) {
  bool IsFinal = false;
  Touched.clear();
  forEachMember(Id, [&](StateId S) {
    IsFinal |= G.isFinal(S);
    for (Graph::Arc A : G.arcs(S))
      for (uint32_t Class : Classes.within(A.On)) {
        if (Buckets[Class].empty())
          Touched.push_back(Class);
        Buckets[Class].push_back(A.To);
      }
  });
  Result.addState(IsFinal);
  std::sort(Touched.begin(), Touched.end());
  for (uint32_t Class : Touched) {
    addKey(Buckets[Class]);
    Buckets[Class].clear();
    Result.addEdge(Classes.letters(Class), NoState);
  }
}

Expected<Graph> SubsetBuilder::build(Budget &Limits) {
  addKey(G.Starts);
  Result.Starts = {Sets.insert(Keys)};
  Result.Accept = G.Accept;
  for (StateId Id = 0; Id != Sets.size();) {
    if (Error E = Limits.check(Sets.size(), "the deterministic automaton"))
      return E;
    Keys.clear();
    KeyEnds.clear();
    Ids.clear();
    EdgeId First = Result.numEdges();
    for (; Id != Sets.size() && Result.numEdges() - First < BatchEdges; ++Id)
      Rows.empty() ? expandByEdges(Id) : expandByRows(Id);
    Sets.insertAll(Keys, KeyEnds, Ids);
    Graph::Arc *Next = Result.mutableArcs().data() + First;
    for (StateId To : Ids)
      Next++->To = To;
  }
  return std::move(Result);
}

Expected<Graph> fvs::buildSubsets(Diagram &D, const Graph &G, Budget &Limits) {
  if (G.Starts.empty())
    return Graph();
  if (std::optional<LetterClasses> Classes = LetterClasses::of(D, G)) {
    Expected<Graph> Result = SubsetBuilder(G, *Classes).build(Limits);
    if (Result && !Classes->listsSteps())
      return mergeEdges(D, *Result);
    return Result;
  }
  Expected<std::optional<Graph>> Result =
      Determinizer(D, G, Determinizer::Subsets, nullptr)
          .build(UINT64_MAX, Limits);
  if (!Result)
    return Result.takeError();
  return std::move(**Result);
}
