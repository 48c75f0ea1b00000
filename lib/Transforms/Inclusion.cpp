//===- Inclusion.cpp - A trace of one graph that another lacks ------------===//

#include "fvs/Transforms/Inclusion.h"
#include "Refine.h"
#include "Subsets.h"
#include "fvs/Analysis/EdgeMatcher.h"
#include "fvs/Analysis/Emptiness.h"
#include "fvs/Analysis/Properties.h"
#include "fvs/Transforms/Degeneralize.h"
#include "fvs/Transforms/Trim.h"

using namespace fvs;
using Outcome = Expected<std::optional<Difference>>;

/// A pair is held against this many earlier ones at most.
static constexpr size_t MostInAntichain = 512;

namespace {

/// A breadth-first search of the product of A and the complement of B.
class Search {
public:
  /// Without \p Sets, B is deterministic. \p Relation numbers B's states first,
  /// and then A's.
  Search(Diagram &D, const Graph &A, const Graph &B, Determinizer *Sets,
         const Simulation *Relation, bool Infinite)
      : D(D), A(A), B(B), Sets(Sets), Relation(Relation), Infinite(Infinite),
        Matcher(D), Antichains(Sets && !Infinite ? A.numStates() : 0),
        SinkMark(A.Accept.numMarks()) {}

  /// Gives up, with nothing, after \p MostPairs.
  Outcome run(uint64_t MostPairs, Budget &Limits);
  bool isComplete() const { return Next == Pairs.size(); }
  uint64_t size() const { return Pairs.size(); }

private:
  /// Where B has no path.
  static constexpr StateId Sink = NoState;

  bool isSubsumed(StateId P, StateId Q);
  Error findAnswers(StateId Q);
  Error expand(StateId P, StateId Q);
  Outcome findLasso(Budget &Limits);

  Diagram &D;
  const Graph &A, &B;
  Determinizer *Sets;
  const Simulation *Relation;
  bool Infinite;
  EdgeMatcher Matcher;
  std::vector<SmallVector<StateId, 2>> Antichains;
  /// The marks of the product are A's, this one, and then B's.
  unsigned SinkMark;

  InternTable Pairs{2};
  StateId Next = 0;
  /// For finite traces, how each pair was first reached; otherwise all edges.
  std::vector<Graph::Arc> Parents;
  Graph Product;
  /// The edges of the sets that have been expanded, and where each one's are.
  Graph Expanded;
  std::vector<StateId> Rows;
  SmallVector<Edge, 32> Answers;
  SmallVector<Label, 16> Taken;
};

} // namespace

bool Search::isSubsumed(StateId P, StateId Q) {
  if (!Sets || Q == Sink)
    return false;
  ArrayRef<StateId> Members = Sets->members(Q);
  auto IsCovered = [&](StateId S) {
    return llvm::any_of(Members, [&](StateId Better) {
      return Relation->simulates(Better, S);
    });
  };
  if (Relation && IsCovered(B.numStates() + P))
    return true;
  if (Infinite)
    return false;
  for (StateId Earlier : Antichains[P]) {
    ArrayRef<StateId> Fewer = Sets->members(Earlier);
    if (Relation ? llvm::all_of(Fewer, IsCovered)
                 : Fewer.size() < Members.size() &&
                       std::includes(Members.begin(), Members.end(),
                                     Fewer.begin(), Fewer.end()))
      return true;
  }
  if (Antichains[P].size() < MostInAntichain)
    Antichains[P].push_back(Q);
  return false;
}

Error Search::findAnswers(StateId Q) {
  Answers.clear();
  if (Q == Sink)
    return Error::success();
  if (!Sets) {
    Answers.append(B.edges(Q).begin(), B.edges(Q).end());
    return Error::success();
  }
  Rows.resize(Sets->size(), NoState);
  if (Rows[Q] != NoState) {
    llvm::append_range(Answers, Expanded.edges(Rows[Q]));
    return Error::success();
  }
  if (Error E = Sets->expand(Q, Answers))
    return E;
  Rows[Q] = Expanded.numStates();
  Expanded.addState(false, Answers);
  return Error::success();
}

Error Search::expand(StateId P, StateId Q) {
  if (Error E = findAnswers(Q))
    return E;
  auto Add = [&](Label On, StateId ToA, StateId ToB, MarkSet Marks) {
    StateId To = Pairs.insert({ToA, ToB});
    if (Infinite)
      Product.addEdge(On, To, Marks);
    else if (To == Parents.size())
      Parents.push_back({On, Next});
  };
  Matcher.prepare(Answers);
  for (Edge E : A.edges(P)) {
    Taken.clear();
    Matcher.forEachMatch(E.On, [&](Label Both, const Edge &Answer) {
      Add(Both, E.To, Answer.To, E.Marks | Answer.Marks << SinkMark << 1);
      Taken.push_back(Both);
    });
    if (Label Left = D.subtract(E.On, D.disjoin(Taken)); Left != FalseLabel)
      Add(Left, E.To, Sink, E.Marks | markBit(SinkMark));
  }
  return Error::success();
}

/// Shortens the prefix where it ends as the cycle does, and the cycle where it
/// repeats itself.
static void shorten(Diagram &D, Difference &Lasso) {
  auto &[Prefix, Cycle] = Lasso;
  for (size_t Period = 1; Period < Cycle.size(); ++Period) {
    if (Cycle.size() % Period)
      continue;
    std::vector<Label> Shorter(Period, TrueLabel);
    for (auto [I, On] : llvm::enumerate(Cycle))
      Shorter[I % Period] = D.conjoin(Shorter[I % Period], On);
    if (!llvm::is_contained(Shorter, FalseLabel))
      Cycle = std::move(Shorter);
  }
  size_t Last = Cycle.size() - 1;
  for (; !Prefix.empty() && D.intersects(Prefix.back(), Cycle[Last]);
       Last = (Last ? Last : Cycle.size()) - 1) {
    Cycle[Last] = D.conjoin(Prefix.back(), Cycle[Last]);
    Prefix.pop_back();
  }
  std::rotate(Cycle.begin(), Cycle.begin() + Last + 1, Cycle.end());
}

Outcome Search::findLasso(Budget &Limits) {
  Acceptance Rejects = ~(Sets ? Sets->acceptance() : B.Accept);
  if (SinkMark + 1 + Rejects.numMarks() > MaxMarks)
    return limitError("the comparison needs more than " + Twine(MaxMarks) +
                      " acceptance marks");
  Graph SoFar =
      isComplete() ? std::move(Product) : padded(Product, Pairs.size());
  SoFar.Accept =
      A.Accept & (Acceptance::inf(SinkMark) | Rejects.shifted(SinkMark + 1));
  Expected<std::optional<Run>> Found = findInfiniteRun(SoFar, Limits);
  if (!Found)
    return Found.takeError();
  if (!*Found)
    return std::nullopt;
  Difference Lasso;
  for (EdgeId Id : (*Found)->Prefix)
    Lasso.Prefix.push_back(SoFar.edge(Id).On);
  for (EdgeId Id : (*Found)->Cycle)
    Lasso.Cycle.push_back(SoFar.edge(Id).On);
  shorten(D, Lasso);
  return Lasso;
}

Outcome Search::run(uint64_t MostPairs, Budget &Limits) {
  StateId Start = B.Starts.empty() ? Sink : Sets ? 0 : B.Starts[0];
  for (StateId P : A.Starts)
    Product.Starts.push_back(Pairs.insert({P, Start}));
  Parents.assign(Pairs.size(), {FalseLabel, NoState});
  for (uint64_t NextLook = 64; !isComplete() && Next < MostPairs; ++Next) {
    if (Error E = Limits.check(Pairs.size(), "the comparison"))
      return E;
    if (Infinite && Next == NextLook) {
      NextLook *= 4;
      if (Outcome Found = findLasso(Limits); !Found || *Found)
        return Found;
    }
    StateId P = Pairs[Next][0], Q = Pairs[Next][1];
    if (Infinite) {
      Product.addState(false);
    } else if (A.isFinal(P) &&
               (Q == Sink || !(Sets ? Sets->isFinal(Q) : B.isFinal(Q)))) {
      Difference Found;
      for (StateId At = Next; Parents[At].To != NoState; At = Parents[At].To)
        Found.Prefix.push_back(Parents[At].On);
      std::reverse(Found.Prefix.begin(), Found.Prefix.end());
      return Found;
    }
    if (!isSubsumed(P, Q))
      if (Error E = expand(P, Q))
        return E;
  }
  return Infinite ? findLasso(Limits) : std::nullopt;
}

/// \p B, and then \p A, in one graph.
static Graph sideBySide(const Graph &B, const Graph &A) {
  Graph Both = B;
  for (StateId S : A.states()) {
    Both.addState(A.isFinal(S));
    for (Edge E : A.edges(S))
      Both.addEdge(E.On, E.To + B.numStates(), E.Marks);
  }
  return Both;
}

static Expected<bool> hasBisimilarStarts(Diagram &D, const Graph &A,
                                         const Graph &B, Budget &Limits) {
  bool Ignored = false;
  auto Lowest = findBisimilar(D, sideBySide(B, A), {}, Ignored, Limits);
  if (!Lowest)
    return Lowest.takeError();
  llvm::BitVector IsStart(Lowest->size());
  for (StateId S : B.Starts)
    IsStart.set((*Lowest)[S]);
  return llvm::all_of(A.Starts, [&](StateId S) {
    return IsStart.test((*Lowest)[B.numStates() + S]);
  });
}

/// A relation between the prepared \p B and \p A, in which a state of B has all
/// the traces of those that it simulates.
static std::optional<Simulation> relate(Diagram &D, const Graph &A,
                                        const Graph &B) {
  Graph Both = sideBySide(B, A);
  if (B.Accept.isConstant())
    Both.dropMarks(true);
  // Any other condition is taken to accept every cycle.
  else if (A.Accept != B.Accept) {
    Components All(A);
    for (StateId S : A.states())
      for (EdgeId Id : A.edgeIds(S))
        Both.setMarks(B.numEdges() + Id, All.of(S) == All.of(A.edge(Id).To));
  }
  return Simulation::of(D, Both);
}

Outcome fvs::findDifference(Diagram &D, Graph A, Graph B, bool Infinite,
                            Budget &Limits, uint64_t &Searched) {
  for (Graph *G : {&A, &B}) {
    auto *Keep = Infinite ? keepInfinite : keepFinite;
    if (Error E = Keep(std::move(*G), Limits).moveInto(*G))
      return E;
    simplifyMarks(*G);
    if (A.Starts.empty())
      return std::nullopt;
  }
  if (A.Accept.numMarks() + B.Accept.numMarks() >= MaxMarks)
    if (Error E = toBuchi(std::move(A), Limits).moveInto(A))
      return E;
  bool IsComplete = false;
  auto Run = [&](Determinizer *Sets, const Simulation *Relation,
                 uint64_t MostPairs) {
    Search Pairs(D, A, B, Sets, Relation, Infinite);
    Outcome Found = Pairs.run(MostPairs, Limits);
    Searched += Pairs.size();
    IsComplete = Pairs.isComplete();
    return Found;
  };
  if (isDeterministic(D, B))
    return Run(nullptr, nullptr, UINT64_MAX);

  if (A.Accept == B.Accept) {
    Expected<bool> IsSame = hasBisimilarStarts(D, A, B, Limits);
    if (!IsSame)
      return IsSame.takeError();
    if (*IsSame)
      return std::nullopt;
  }
  Expected<Determinizer::Method> How = Determinizer::prepare(B, Limits);
  if (!How)
    return How.takeError();
  // Most differences are found sooner than the simulation is.
  Determinizer Plain(D, B, *How, nullptr);
  if (Outcome Found = Run(&Plain, nullptr, 64 + B.numStates() / 4);
      !Found || *Found || IsComplete)
    return Found;

  if (!A.Accept.finMarks())
    if (auto Prepared = Determinizer::prepare(A, Limits); !Prepared)
      return Prepared.takeError();
  std::optional<Simulation> Relation = relate(D, A, B);
  if (!Relation)
    return Run(&Plain, nullptr, UINT64_MAX);
  Determinizer Pruned(D, B, *How, &*Relation);
  return Run(&Pruned, &*Relation, UINT64_MAX);
}
