//===- Bulk.cpp - What the formats of large automata share ----------------===//

#include "Bulk.h"
#include "fvs/Support/Parallel.h"
#include <numeric>

using namespace fvs;

/// What one thread writes at a time.
static constexpr size_t EdgesInPiece = 1 << 14;
/// A source may skip this many states without leaving the fast path.
static constexpr size_t MostSkipped = 1 << 16;

Error fvs::expectedAt(const char *Place, const Twine &What) {
  const char *End = Place;
  while (!endsLine(*End) && !isBlank(*End) &&
         (End - Place < 40 || !llvm::isASCII(*End)))
    ++End;
  StringRef Found(Place, End - Place);
  if (Found.empty())
    return inputError(locationOf(Found), "expected " + What + ", but the " +
                                             (*Place ? "line" : "file") +
                                             " ends");
  const char *After = Place;
  uint32_t Number = 0;
  if (llvm::isDigit(*Place) && !readNumber(After, Number))
    return inputError(locationOf(Found),
                      "a number must be below " + Twine(Budget::MostStates));
  return inputError(locationOf(Found),
                    "expected " + What + ", but found '" + Found + "'");
}

void EdgeList::listSources() {
  for (auto [S, Begin] : llvm::enumerate(Ends))
    Sources.resize(S + 1 == Ends.size() ? Arcs.size() : Ends[S + 1], S);
  Ends.clear();
}

void EdgeList::changeSource(StateId From) {
  if (Sources.empty() && From >= Ends.size() &&
      From < 4 * Arcs.size() + MostSkipped) {
    while (Ends.size() <= From)
      Ends.push_back(Arcs.size());
    return;
  }
  listSources();
  Sources.push_back(From);
}

void EdgeList::renameStates(function_ref<StateId(StateId)> Rename) {
  listSources();
  for (auto [From, A] : llvm::zip_equal(Sources, Arcs)) {
    From = Rename(From);
    A.To = Rename(A.To);
  }
}

llvm::BitVector EdgeList::usedStates(StateId Bound) const {
  llvm::BitVector Used(Bound);
  for (StateId S = 0; S != Ends.size(); ++S)
    if (S + 1 == Ends.size() || Ends[S] != Ends[S + 1])
      Used.set(S);
  for (StateId S : Sources)
    Used.set(S);
  if (!Used.all())
    for (Graph::Arc A : Arcs)
      Used.set(A.To);
  return Used;
}

Graph EdgeList::finish(llvm::BitVector Final) {
  if (!Marks.empty())
    Marks.resize(Arcs.size());
  if (Sources.empty()) {
    Ends.resize(Final.size() + size_t(1), Arcs.size());
    return {std::move(Ends), std::move(Arcs), std::move(Marks),
            std::move(Final)};
  }
  Ends.assign(Final.size() + size_t(2), 0);
  for (StateId S : Sources)
    ++Ends[S + 2];
  std::partial_sum(Ends.begin(), Ends.end(), Ends.begin());
  Graph::Array<Graph::Arc> SortedArcs(Arcs.size());
  Graph::Array<MarkSet> SortedMarks(Marks.size());
  for (auto [Old, S] : llvm::enumerate(Sources)) {
    EdgeId New = Ends[S + 1]++;
    SortedArcs[New] = Arcs[Old];
    if (!Marks.empty())
      SortedMarks[New] = Marks[Old];
  }
  Ends.pop_back();
  return {std::move(Ends), std::move(SortedArcs), std::move(SortedMarks),
          std::move(Final)};
}

void fvs::writeStates(const Graph &G, raw_ostream &OS,
                      function_ref<void(LineWriter &, StateId)> Write) {
  auto WriteAll = [&](raw_ostream &To, StateId First, StateId Last) {
    LineWriter Out(To);
    for (StateId S = First; S != Last; ++S)
      Write(Out, S);
  };
  if (G.numEdges() < 8 * EdgesInPiece || numThreads() == 1)
    return WriteAll(OS, 0, G.numStates());
  std::vector<std::string> Pieces(2 * numThreads());
  for (SmallVector<StateId> Cuts = {0}; Cuts.back() != G.numStates();) {
    for (Cuts = {Cuts.back()}; Cuts.size() <= Pieces.size();) {
      StateId S = Cuts.back();
      for (size_t Lines = 0; S != G.numStates() && Lines < EdgesInPiece; ++S)
        Lines += G.arcs(S).size() + 1;
      Cuts.push_back(S);
    }
    llvm::parallelFor(0, Pieces.size(), [&](size_t I) {
      Pieces[I].clear();
      llvm::raw_string_ostream To(Pieces[I]);
      WriteAll(To, Cuts[I], Cuts[I + 1]);
    });
    for (const std::string &Piece : Pieces)
      OS << Piece;
  }
}
