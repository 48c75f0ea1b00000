//===- Emptiness.cpp - Whether a graph accepts anything -------------------===//

#include "fvs/Analysis/Emptiness.h"
#include "fvs/Support/InternTable.h"

using namespace fvs;

namespace {

/// A graph made of some edges of the one that is being checked.
struct Subgraph {
  const Graph &G;
  /// The number that each edge has there; empty for that graph itself.
  ArrayRef<EdgeId> Original;

  EdgeId original(EdgeId E) const { return Original.empty() ? E : Original[E]; }
};

/// Looks for strongly connected edges whose marks, all together, are accepted.
class CycleSearch {
public:
  CycleSearch(Budget &Limits, std::vector<EdgeId> *Found)
      : Limits(Limits), Found(Found) {}
  Expected<bool> search(Subgraph Sub, const Components &All, uint32_t C,
                        const Acceptance &Accept);

private:
  Expected<bool> searchWithout(Subgraph Sub, const Components &All, uint32_t C,
                               MarkSet Removed, const Acceptance &Accept);

  Budget &Limits;
  std::vector<EdgeId> *Found;
};

} // namespace

/// The marks that no cycle accepted by \p A can have.
static MarkSet forbiddenMarks(const Acceptance &A) {
  MarkSet Marks = A.kind() == Acceptance::Fin ? markBit(A.mark()) : 0;
  if (A.kind() == Acceptance::And)
    for (const Acceptance &Operand : A.operands())
      Marks |= forbiddenMarks(Operand);
  return Marks;
}

/// \p A with false for Fin(Mark). Inf(Mark) must stay, as the search may yet
/// remove the edges that have the mark.
static Acceptance withoutFin(const Acceptance &A, unsigned Mark) {
  if (A.operands().empty())
    return A == Acceptance::fin(Mark) ? Acceptance::none() : A;
  bool IsAnd = A.kind() == Acceptance::And;
  Acceptance Result = IsAnd ? Acceptance::all() : Acceptance::none();
  for (const Acceptance &Operand : A.operands())
    Result = IsAnd ? Result & withoutFin(Operand, Mark)
                   : Result | withoutFin(Operand, Mark);
  return Result;
}

Expected<bool> CycleSearch::searchWithout(Subgraph Sub, const Components &All,
                                          uint32_t C, MarkSet Removed,
                                          const Acceptance &Accept) {
  ArrayRef<StateId> States = All.states(C);
  if (Error E = Limits.poll(States.size(), "the search for a cycle"))
    return E;
  llvm::DenseMap<StateId, StateId> Numbers(States.size());
  for (auto [Number, S] : llvm::enumerate(States))
    Numbers[S] = Number;
  Graph Part;
  std::vector<EdgeId> Original;
  for (StateId S : States) {
    Part.addState(false);
    for (EdgeId Id : Sub.G.edgeIds(S)) {
      Edge E = Sub.G.edge(Id);
      if (All.of(E.To) != C || (E.Marks & Removed))
        continue;
      Part.addEdge(E.On, Numbers[E.To], E.Marks);
      Original.push_back(Sub.original(Id));
    }
  }
  Components Parts(Part);
  for (uint32_t P = 0; P != Parts.size(); ++P)
    if (Expected<bool> Has = search({Part, Original}, Parts, P, Accept);
        !Has || *Has)
      return Has;
  return false;
}

Expected<bool> CycleSearch::search(Subgraph Sub, const Components &All,
                                   uint32_t C, const Acceptance &Accept) {
  if (Accept.kind() == Acceptance::False)
    return false;
  Components::Summary Inside = All.summarize(Sub.G, C);
  if (!Inside.HasCycle)
    return false;
  if (Accept.accepts(Inside.OnSome)) {
    for (StateId S : Found ? All.states(C) : ArrayRef<StateId>())
      for (EdgeId Id : Sub.G.edgeIds(S))
        if (All.of(Sub.G.edge(Id).To) == C)
          Found->push_back(Sub.original(Id));
    return true;
  }
  if (!(Accept.finMarks() & Inside.OnSome & ~Inside.OnAll))
    return false;

  Acceptance Left = Accept.assume(Inside.OnAll, ~Inside.OnSome);
  for (const Acceptance &Case :
       Left.kind() == Acceptance::Or ? Left.operands() : ArrayRef(Left)) {
    if (!Case.finMarks())
      continue;
    MarkSet Forbidden = forbiddenMarks(Case);
    unsigned Mark = llvm::countr_zero(Case.finMarks());
    if (Expected<bool> Has = searchWithout(
            Sub, All, C, Forbidden ? Forbidden : markBit(Mark), Case);
        !Has || *Has)
      return Has;
    if (Forbidden)
      continue;
    if (Expected<bool> Has = search(Sub, All, C, withoutFin(Case, Mark));
        !Has || *Has)
      return Has;
  }
  return false;
}

Expected<bool> fvs::hasCycle(const Graph &G, const Components &All, uint32_t C,
                             const Acceptance &Accept, Budget &Limits) {
  return CycleSearch(Limits, nullptr).search({G, {}}, All, C, Accept);
}

/// A shortest path from one of \p Sources, over edges in \p Allowed if that is
/// given, whose last edge is a goal.
static std::optional<Run> shortestPath(const Graph &G,
                                       ArrayRef<StateId> Sources,
                                       const llvm::BitVector *Allowed,
                                       function_ref<bool(Edge)> IsGoal) {
  struct Visit {
    StateId State;
    uint32_t Parent;
    EdgeId Via;
  };
  std::vector<Visit> Queue;
  llvm::BitVector Seen(G.numStates());
  for (StateId S : Sources) {
    Queue.push_back({S, 0, 0});
    Seen.set(S);
  }
  for (uint32_t Next = 0; Next != Queue.size(); ++Next)
    for (EdgeId Id : G.edgeIds(Queue[Next].State)) {
      Edge E = G.edge(Id);
      if (Allowed && !Allowed->test(Id))
        continue;
      if (IsGoal(E)) {
        Run Path = {.Prefix = {Id}};
        for (; Next >= Sources.size(); Next = Queue[Next].Parent)
          Path.Prefix.push_back(Queue[Next].Via);
        std::reverse(Path.Prefix.begin(), Path.Prefix.end());
        Path.Start = Queue[Next].State;
        return Path;
      }
      if (!Seen.test(E.To)) {
        Seen.set(E.To);
        Queue.push_back({E.To, Next, Id});
      }
    }
  return std::nullopt;
}

/// A shortest path from a start to one of \p Goals, which may have no edge.
static std::optional<Run> reach(const Graph &G, const llvm::BitVector &Goals,
                                bool NonEmpty) {
  for (StateId S : G.Starts)
    if (Goals.test(S) && !NonEmpty)
      return Run{.Start = S};
  return shortestPath(G, G.Starts, nullptr,
                      [&](Edge E) { return Goals.test(E.To); });
}

std::optional<Run> fvs::findFiniteRun(const Graph &G, bool NonEmpty) {
  return reach(G, G.finalStates(), NonEmpty);
}

/// A lasso whose cycle takes only \p Edges, which CycleSearch found.
static Run makeLasso(const Graph &G, ArrayRef<EdgeId> Edges) {
  llvm::BitVector Allowed(G.numEdges()), Inside(G.numStates());
  for (EdgeId Id : Edges) {
    Allowed.set(Id);
    Inside.set(G.edge(Id).To);
  }
  Run Lasso = *reach(G, Inside, false);
  StateId Entry =
      Lasso.Prefix.empty() ? Lasso.Start : G.edge(Lasso.Prefix.back()).To;
  StateId At = Entry;
  MarkSet Seen = 0;
  bool HasStep = false;
  while (true) {
    bool IsAccepted = G.Accept.accepts(Seen);
    if (IsAccepted && HasStep && At == Entry)
      return Lasso;
    std::optional<Run> Leg = shortestPath(G, At, &Allowed, [&](Edge E) {
      if (!IsAccepted)
        return (E.Marks & ~Seen) != 0;
      return HasStep ? E.To == Entry : E.On != InternalLabel;
    });
    for (EdgeId Id : Leg->Prefix) {
      Edge E = G.edge(Id);
      Lasso.Cycle.push_back(Id);
      Seen |= E.Marks;
      HasStep |= E.On != InternalLabel;
      At = E.To;
    }
  }
}

Expected<std::optional<Run>> fvs::findInfiniteRun(const Graph &G,
                                                  Budget &Limits) {
  Components All(G);
  llvm::BitVector Tried(All.size()), Seen(G.numStates());
  std::vector<EdgeId> Edges;
  // Components are tried nearest first, for a short prefix.
  std::vector<StateId> Queue(G.Starts.begin(), G.Starts.end());
  for (size_t Next = 0; Next != Queue.size(); ++Next) {
    uint32_t C = All.of(Queue[Next]);
    if (!Tried.test(C)) {
      Tried.set(C);
      Expected<bool> Has =
          CycleSearch(Limits, &Edges).search({G, {}}, All, C, G.Accept);
      if (!Has)
        return Has.takeError();
      if (*Has)
        return makeLasso(G, Edges);
    }
    for (Edge E : G.edges(Queue[Next]))
      if (!Seen.test(E.To)) {
        Seen.set(E.To);
        Queue.push_back(E.To);
      }
  }
  return std::nullopt;
}

Expected<llvm::BitVector> fvs::findLiveStates(const Graph &G, bool OrFinite,
                                              Budget &Limits) {
  Components All(G);
  llvm::BitVector Live(G.numStates());
  auto IsFinal = [&](StateId S) { return G.isFinal(S); };
  auto LeadsToLive = [&](StateId S) {
    return llvm::any_of(G.edges(S), [&](Edge E) { return Live.test(E.To); });
  };
  for (uint32_t C = 0; C != All.size(); ++C) {
    ArrayRef<StateId> States = All.states(C);
    if (!(OrFinite && llvm::any_of(States, IsFinal)) &&
        (C == 0 || llvm::none_of(States, LeadsToLive))) {
      Expected<bool> Has = hasCycle(G, All, C, G.Accept, Limits);
      if (!Has)
        return Has.takeError();
      if (!*Has)
        continue;
    }
    for (StateId S : States)
      Live.set(S);
  }
  return Live;
}

Expected<bool> fvs::accepts(Diagram &D, const Graph &G, ArrayRef<Label> Prefix,
                            ArrayRef<Label> Cycle, Budget &Limits) {
  SmallVector<StateId> Current(G.Starts.begin(), G.Starts.end()), Next;
  for (Label Letter : Prefix) {
    Next.clear();
    for (StateId S : Current)
      for (Edge E : G.edges(S))
        if (D.intersects(E.On, Letter))
          Next.push_back(E.To);
    llvm::sort(Next);
    Current.assign(Next.begin(), llvm::unique(Next));
  }
  if (Cycle.empty())
    return llvm::any_of(Current, [&](StateId S) { return G.isFinal(S); });

  Graph Unrolled;
  Unrolled.Accept = G.Accept;
  InternTable Positions(2);
  for (StateId S : Current)
    Positions.insert({S, 0});
  for (StateId Id = 0; Id != Positions.size(); ++Id) {
    if (Error E = Limits.check(Positions.size(), "the check of a loop"))
      return E;
    uint32_t S = Positions[Id][0], Index = Positions[Id][1];
    uint32_t Following = (Index + 1) % Cycle.size();
    Unrolled.addState(false);
    for (Edge E : G.edges(S))
      if (D.intersects(E.On, Cycle[Index]))
        Unrolled.addEdge(TrueLabel, Positions.insert({E.To, Following}),
                         E.Marks);
  }
  Expected<llvm::BitVector> Live = findLiveStates(Unrolled, false, Limits);
  if (!Live)
    return Live.takeError();
  return Live->any();
}
