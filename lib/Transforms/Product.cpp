//===- Product.cpp - Intersection and union of graphs ---------------------===//

#include "fvs/Transforms/Product.h"
#include "fvs/Analysis/EdgeMatcher.h"
#include "fvs/Analysis/LetterClasses.h"
#include "fvs/IR/Letters.h"
#include "fvs/Transforms/Degeneralize.h"
#include "fvs/Transforms/Quotient.h"
#include "fvs/Transforms/Trim.h"

using namespace fvs;

namespace {

/// Numbers pairs of states, by hashing until so many are in use that an array
/// for all is as small.
class PairTable {
public:
  PairTable(size_t SizeA, size_t SizeB)
      : Width(SizeB), Possible(SizeA * SizeB) {
    if (Possible <= DenseFactor * (SizeA + SizeB))
      Dense.assign(Possible, NoState);
  }

  /// Appends the numbers of the pairs that lie back to back in \p Keys.
  void insertAll(ArrayRef<StateId> Keys, SmallVectorImpl<StateId> &Ids) {
    if (Dense.empty() && Possible <= DenseFactor * size())
      makeDense();
    if (Dense.empty())
      return Sparse.insertAll(Keys, {}, Ids);
    for (size_t I = 0; I != Keys.size(); I += 2)
      __builtin_prefetch(&Dense[Keys[I] * Width + Keys[I + 1]]);
    for (size_t I = 0; I != Keys.size(); I += 2) {
      StateId &Known = Dense[Keys[I] * Width + Keys[I + 1]];
      if (Known == NoState) {
        Known = Pairs.size();
        Pairs.emplace_back(Keys[I], Keys[I + 1]);
      }
      Ids.push_back(Known);
    }
  }

  size_t size() const { return Dense.empty() ? Sparse.size() : Pairs.size(); }
  std::pair<StateId, StateId> operator[](StateId Id) const {
    return Dense.empty() ? std::pair(Sparse[Id][0], Sparse[Id][1]) : Pairs[Id];
  }

private:
  void makeDense() {
    for (StateId Id = 0; Id != Sparse.size(); ++Id)
      Pairs.push_back((*this)[Id]);
    Sparse = InternTable(2);
    Dense.assign(Possible, NoState);
    for (auto [Id, Pair] : llvm::enumerate(Pairs))
      Dense[Pair.first * Width + Pair.second] = Id;
  }

  static constexpr size_t DenseFactor = 32;
  size_t Width, Possible;
  std::vector<StateId> Dense;
  Graph::Array<std::pair<StateId, StateId>> Pairs;
  InternTable Sparse{2};
};

} // namespace

static bool marksFit(const Graph &A, const Graph &B) {
  return A.Accept.numMarks() + B.Accept.numMarks() <= MaxMarks;
}

/// Marks that the condition does not name may be on edges, and must not be
/// taken for the other side's.
static MarkSet shift(MarkSet Marks, MarkSet Used, unsigned By) {
  return By == MaxMarks ? 0 : (Marks & Used) << By;
}

Expected<Graph> fvs::product(Diagram &D, const Graph &A, const Graph &B,
                             Budget &Limits,
                             std::vector<std::pair<StateId, StateId>> *Pairs) {
  if (!marksFit(A, B))
    return limitError("the product needs more than " + Twine(MaxMarks) +
                      " acceptance marks");
  unsigned Offset = A.Accept.numMarks();
  Graph Result;
  Result.Accept = A.Accept & B.Accept.shifted(Offset);
  bool HasMarks = !Result.Accept.isConstant();
  MarkSet UsedA = HasMarks ? A.Accept.marks() : 0;
  MarkSet UsedB = HasMarks ? B.Accept.marks() : 0;

  if (Pairs)
    Pairs->clear();
  if (A.Starts.empty() || B.Starts.empty())
    return Result;
  PairTable Table(A.numStates(), B.numStates());
  SmallVector<StateId, 0> Keys, Ids;
  for (StateId StartA : A.Starts)
    for (StateId StartB : B.Starts)
      Keys.append({StartA, StartB});
  Table.insertAll(Keys, Result.Starts);

  // Targets are numbered in batches, so that their look-ups overlap.
  auto Add = [&](Label On, StateId P, StateId Q, MarkSet Marks) {
    Result.addEdge(On, NoState, Marks);
    Keys.push_back(P);
    Keys.push_back(Q);
  };
  EdgeMatcher Matcher(D);
  SmallVector<Edge, 16> Steps;
  auto Expand = [&](StateId P, StateId Q) {
    Result.addState(A.isFinal(P) && B.isFinal(Q));
    Steps.clear();
    for (Edge E : B.edges(Q)) {
      E.Marks = shift(E.Marks, UsedB, Offset);
      if (E.On == InternalLabel)
        Add(E.On, P, E.To, E.Marks);
      else
        Steps.push_back(E);
    }
    Matcher.prepare(Steps);
    for (Edge E : A.edges(P)) {
      E.Marks &= UsedA;
      if (E.On == InternalLabel)
        Add(E.On, E.To, Q, E.Marks);
      else
        Matcher.forEachMatch(E.On, [&](Label Both, const Edge &Other) {
          Add(Both, E.To, Other.To, E.Marks | Other.Marks);
        });
    }
  };
  for (StateId Id = 0; Id != Table.size();) {
    if (Error E = Limits.check(Table.size(), "the product"))
      return E;
    Keys.clear();
    Ids.clear();
    for (; Id != Table.size() && Keys.size() < 256; ++Id)
      std::apply(Expand, Table[Id]);
    Table.insertAll(Keys, Ids);
    Graph::Arc *Next = Result.mutableArcs().end() - Ids.size();
    for (StateId To : Ids)
      Next++->To = To;
  }
  for (StateId Id = 0; Pairs && Id != Table.size(); ++Id)
    Pairs->push_back(Table[Id]);
  return Result;
}

static Error makeMarksFit(Graph &A, Graph &B, Budget &Limits) {
  for (Graph *G : {&A, &B})
    if (!marksFit(A, B))
      if (Error E = toBuchi(std::move(*G), Limits).moveInto(*G))
        return E;
  return Error::success();
}

/// With an edge for each event, a product of n graphs has O(n) labels. With
/// "any event but a" it would have one for each state. Signals are another
/// matter: their classes multiply.
static Graph splitByEvent(Diagram &D, const Graph &G) {
  bool TestsOnlyEvents = llvm::all_of(D.support(G.labels()), [](DimId Dim) {
    return Dim == Letters::EventDim;
  });
  std::optional<LetterClasses> Classes;
  if (TestsOnlyEvents)
    Classes = LetterClasses::of(D, G);
  return Classes ? Classes->split(G) : G;
}

Expected<Graph> fvs::intersect(Diagram &D, ArrayRef<const Graph *> Graphs,
                               Budget &Limits) {
  if (Graphs.size() <= 1)
    return trim(Graphs.empty() ? Graph::universal() : *Graphs[0], Limits);
  Graph Result = splitByEvent(D, *Graphs[0]);
  // Merging states on the way is worth its cost only for graphs that overlap,
  // so it goes on while it pays and is otherwise tried ever more rarely.
  size_t MergeAt = 8;
  for (const Graph *G : Graphs.drop_front()) {
    if (size_t Before = Result.numStates(); Before >= MergeAt) {
      Expected<Graph> Merged = quotient(D, Result, Limits);
      if (!Merged)
        return Merged;
      MergeAt =
          Merged->numStates() * (Merged->numStates() < Before ? 2 : Before);
      if (Merged->numStates() < Before)
        Result = splitByEvent(D, *Merged);
    }
    Graph Next = splitByEvent(D, *G);
    if (Error E = makeMarksFit(Result, Next, Limits))
      return E;
    if (Error E = product(D, Result, Next, Limits).moveInto(Result))
      return E;
    if (Error E = trim(std::move(Result), Limits).moveInto(Result))
      return E;
  }
  return Result;
}

Expected<Graph> fvs::unite(Graph A, Graph B, Budget &Limits) {
  // With one Büchi mark each, or none, the sides can share the condition.
  Graph Result;
  for (Graph *Side : {&A, &B}) {
    if (Error E = toBuchi(std::move(*Side), Limits).moveInto(*Side))
      return E;
    StateId Offset = Result.numStates();
    for (StateId S : Side->Starts)
      Result.Starts.push_back(S + Offset);
    for (StateId S : Side->states()) {
      Result.addState(Side->isFinal(S));
      for (Edge E : Side->edges(S))
        Result.addEdge(E.On, E.To + Offset, Side->Accept.accepts(E.Marks));
    }
  }
  Result.Accept = Acceptance::inf(0);
  simplifyMarks(Result);
  return Result;
}
