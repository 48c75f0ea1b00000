//===- Product.cpp - Intersection and union of graphs ---------------------===//

#include "fvs/Transforms/Product.h"
#include "fvs/Analysis/LetterClasses.h"
#include "fvs/IR/Letters.h"
#include "fvs/Transforms/Degeneralize.h"
#include "fvs/Transforms/Quotient.h"
#include "fvs/Transforms/Trim.h"

using namespace fvs;

namespace {

/// Numbers pairs of states. Where one side is small, an array beats hashing.
class PairTable {
public:
  PairTable(size_t SizeA, size_t SizeB) : Width(SizeB) {
    if (SizeA * SizeB <= DenseFactor * (SizeA + SizeB))
      Dense.assign(SizeA * SizeB, NoState);
  }

  StateId insert(StateId A, StateId B) {
    StateId Id = Pairs.size();
    if (Dense.empty()) {
      Id = Sparse.insert({A, B});
    } else {
      StateId &Known = Dense[A * Width + B];
      Id = Known = std::min(Known, Id);
    }
    if (Id == Pairs.size())
      Pairs.emplace_back(A, B);
    return Id;
  }

  std::vector<std::pair<StateId, StateId>> Pairs;

private:
  static constexpr size_t DenseFactor = 32;
  size_t Width;
  std::vector<StateId> Dense;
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

  PairTable Table(A.numStates(), B.numStates());
  for (StateId StartA : A.Starts)
    for (StateId StartB : B.Starts)
      Result.Starts.push_back(Table.insert(StartA, StartB));
  SmallVector<Edge, 16> Steps;
  for (StateId Id = 0; Id != Table.Pairs.size(); ++Id) {
    if (Error E = Limits.check(Table.Pairs.size(), "the product"))
      return E;
    auto [P, Q] = Table.Pairs[Id];
    Result.addState(A.isFinal(P) && B.isFinal(Q));
    Steps.clear();
    for (Edge E : B.edges(Q)) {
      E.Marks = shift(E.Marks, UsedB, Offset);
      if (E.On == InternalLabel)
        Result.addEdge(E.On, Table.insert(P, E.To), E.Marks);
      else
        Steps.push_back(E);
    }
    for (Edge E : A.edges(P)) {
      E.Marks &= UsedA;
      if (E.On == InternalLabel) {
        Result.addEdge(E.On, Table.insert(E.To, Q), E.Marks);
        continue;
      }
      for (const Edge &Other : Steps)
        if (Label Both = D.conjoin(E.On, Other.On); Both != FalseLabel)
          Result.addEdge(Both, Table.insert(E.To, Other.To),
                         E.Marks | Other.Marks);
    }
  }
  if (Pairs)
    *Pairs = std::move(Table.Pairs);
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
