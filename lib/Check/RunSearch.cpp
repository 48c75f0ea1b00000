//===- RunSearch.cpp - Runs of a system that watchers accept --------------===//

#include "RunSearch.h"

using namespace fvs;

/// The labels of the graph of candidates are reactions, from here on.
static constexpr Label FirstReaction = InternalLabel + 1;

namespace {
/// If an edge has one of the marks If, or If is empty, some edge must have one
/// of Then.
struct MarkPair {
  MarkSet If = 0, Then = 0;
};
using Streett = SmallVector<MarkPair, 0>;

class RunSearch {
public:
  RunSearch(const MoveKinds &Kinds, ArrayRef<const Watcher *> Watchers,
            Budget &Limits)
      : Kinds(Kinds), Space(Kinds.Space), Watch(Kinds, Watchers),
        NumWatchers(Watchers.size()), Limits(Limits) {}

  FoundRun findRunTo(Destination Wanted);
  FoundRun findEndlessRun(bool OnlyInternalCycles);

private:
  struct Node {
    StateId State;
    uint32_t Q, Parent;
  };
  static constexpr uint32_t NoNode = UINT32_MAX;
  /// The first states of the observer get a table of all the system's.
  static constexpr uint32_t NumDense = 8;

  uint32_t reach(StateId S, uint32_t Q, uint32_t Parent);
  template <typename Test, typename Visitor>
  Expected<uint32_t> search(Test IsGoal, Visitor OnEdge);
  void extend(SystemRun &Run, std::vector<SystemRun::Leg> &Legs, uint32_t From,
              uint32_t Reaction, uint32_t To);
  Error meetsError() const {
    return limitError("a rule's label meets an error: " + Watch.Fault->Message);
  }
  SystemRun runTo(uint32_t Last);
  Expected<std::vector<Edge>> findCycle(const Graph &G, const Streett &Pairs);

  const MoveKinds &Kinds;
  StateSpace &Space;
  Observer Watch;
  unsigned NumWatchers;
  Budget &Limits;
  SmallVector<Node, 0> Nodes;
  std::array<std::vector<uint32_t>, NumDense> Dense;
  llvm::DenseMap<std::pair<StateId, uint32_t>, uint32_t> Sparse;
};
} // namespace

inline uint32_t RunSearch::reach(StateId S, uint32_t Q, uint32_t Parent) {
  if (LLVM_UNLIKELY(Q < NumDense && Dense[Q].empty()))
    Dense[Q].assign(Space.size(), NoNode);
  uint32_t &Id = Q < NumDense
                     ? Dense[Q][S]
                     : Sparse.try_emplace({S, Q}, NoNode).first->second;
  if (Id == NoNode) {
    Id = Nodes.size();
    Nodes.push_back({S, Q, Parent});
  }
  return Id;
}

/// Visits the nodes in the order of their numbers, each before its edges, and
/// returns the first goal.
template <typename Test, typename Visitor>
Expected<uint32_t> RunSearch::search(Test IsGoal, Visitor OnEdge) {
  if (Error E = Watch.prepare())
    return E;
  for (StateId S = 0; S != Space.numStarts(); ++S)
    for (uint32_t Q : Watch.starts())
      reach(S, Q, NoNode);
  bool HasInternal = Space.system().hasInternalSteps();
  for (uint32_t Next = 0; Next != Nodes.size();) {
    // Whatever internal steps reach belongs to this level.
    for (uint32_t N = Next; HasInternal && N != Nodes.size(); ++N)
      Watch.forEachReaction(
          Nodes[N].Q, Nodes[N].State,
          [](bool IsInternal) { return IsInternal; },
          [&](uint32_t R, StateId To) { reach(To, Watch.reaction(R).To, N); });
    for (uint32_t End = Nodes.size(); Next != End; ++Next) {
      bool Arrived = IsGoal(Nodes[Next]);
      if (Watch.Fault)
        return meetsError();
      if (Arrived)
        return Next;
      if (Next % 1024 == 1023)
        if (Error E =
                Nodes.size() > Budget::MostStates / 2
                    ? limitError("a rule's search has too many states")
                    : Limits.poll(std::min<uint64_t>(Next, Limits.MaxStates),
                                  "a rule's search"))
          return E;
      if (Next + 16 < Nodes.size())
        Space.prefetchIndex(Nodes[Next + 16].State);
      if (Next + 8 < Nodes.size())
        __builtin_prefetch(Space.arcs(Nodes[Next + 8].State).data());
      Watch.forEachReaction(
          Nodes[Next].Q, Nodes[Next].State, [](bool) { return true; },
          [&](uint32_t R, StateId To) {
            OnEdge(R, reach(To, Watch.reaction(R).To, Next));
          });
    }
  }
  if (Watch.Fault)
    return meetsError();
  return NoNode;
}

void RunSearch::extend(SystemRun &Run, std::vector<SystemRun::Leg> &Legs,
                       uint32_t From, uint32_t Reaction, uint32_t To) {
  const Observer::Reaction &R = Watch.reaction(Reaction);
  std::optional<Step> Taken = Watch.sample(R, Nodes[From].State);
  Run.IsReal &= Taken.has_value();
  auto [Made, Target] =
      *llvm::find_if(Space.arcs(Nodes[From].State), [&](StateSpace::Arc A) {
        return A.To == Nodes[To].State && Kinds.of(A.Made) == R.Kind;
      });
  Legs.push_back({Made, Target, Taken.value_or(Step()), R.IsSeen});
}

SystemRun RunSearch::runTo(uint32_t Last) {
  SystemRun Run;
  for (; Nodes[Last].Parent != NoNode; Last = Nodes[Last].Parent) {
    Node To = Nodes[Last], From = Nodes[To.Parent];
    std::optional<uint32_t> Best;
    Watch.forEachReaction(
        From.Q, From.State, [](bool) { return true; },
        [&](uint32_t Id, StateId Target) {
          const Observer::Reaction &R = Watch.reaction(Id);
          if (Target == To.State && R.To == To.Q && (!Best || R.IsInternal))
            Best = Id;
        });
    extend(Run, Run.Prefix, To.Parent, *Best, Last);
  }
  Run.Start = Nodes[Last].State;
  std::reverse(Run.Prefix.begin(), Run.Prefix.end());
  return Run;
}

FoundRun RunSearch::findRunTo(Destination Wanted) {
  unsigned NumAssumed = NumWatchers - Wanted.Certainty;
  Expected<uint32_t> Found = search(
      [&](Node N) {
        bool Arrives = (Wanted.Certainty && Watch.isCertain(N.Q, N.State)) ||
                       (Wanted.Arrive && Wanted.Arrive->test(N.State));
        return (Arrives && !Watch.isRefused(N.Q, N.State, NumAssumed)) ||
               (Wanted.End && Wanted.End->test(N.State) &&
                Watch.acceptsEnd(N.Q, N.State));
      },
      [](uint32_t, uint32_t) {});
  if (!Found)
    return Found.takeError();
  if (*Found == NoNode)
    return std::nullopt;
  return runTo(*Found);
}

/// \p A as a disjunction; nothing if that would be too long.
static std::optional<std::vector<Streett>> toStreett(const Acceptance &A) {
  constexpr size_t MaxAlternatives = 4096;
  if (A.isConstant())
    return std::vector<Streett>(A.kind() == Acceptance::True);
  ArrayRef<Acceptance> Parts = A.operands().empty() ? A : A.operands();
  bool IsAnd = A.kind() == Acceptance::And;
  auto IsCompound = [](const Acceptance &P) { return !P.operands().empty(); };
  if (MarkSet Fin = A.finMarks();
      !IsAnd && llvm::popcount(Fin) <= 1 && llvm::none_of(Parts, IsCompound))
    return std::vector<Streett>{{{Fin, A.marks() & ~Fin}}};

  std::vector<Streett> Result(IsAnd);
  for (const Acceptance &Part : Parts) {
    std::optional<std::vector<Streett>> Ways = toStreett(Part);
    if (!Ways || Result.size() * Ways->size() > MaxAlternatives)
      return std::nullopt;
    if (!IsAnd) {
      llvm::append_range(Result, *Ways);
      continue;
    }
    for (const Streett &Before : std::exchange(Result, {}))
      for (const Streett &Way : *Ways)
        Result.emplace_back(Before).append(Way);
  }
  return Result;
}

/// The conditions are the watchers', then fairness, and then \p Pairs.
Expected<std::vector<Edge>> RunSearch::findCycle(const Graph &G,
                                                 const Streett &Pairs) {
  const std::vector<bool> &IsStrong = Space.pieces().IsStrong;
  unsigned FirstFair = 2 * NumWatchers, FirstPair = FirstFair + IsStrong.size();
  unsigned Count = FirstPair + Pairs.size();
  Duties Always(Count);
  llvm::SmallBitVector Weak(Count), Strong(Count);
  for (unsigned I = 0; I != FirstFair; ++I)
    Always.Requested[I] = I % 2 || !Space.system().hasInternalSteps();
  for (unsigned I = 0; I != IsStrong.size(); ++I)
    (IsStrong[I] ? Strong : Weak).set(FirstFair + I);
  Always.Requested |= Weak;
  for (auto [I, Pair] : llvm::enumerate(Pairs))
    Always.Requested[FirstPair + I] = !Pair.If;

  std::vector<llvm::SmallBitVector> Served;
  for (const Move &Made : Kinds.samples()) {
    Served.emplace_back(Count);
    for (unsigned Condition : Made.Serves)
      Served.back().set(FirstFair + Condition);
  }
  std::vector<Duties> OfReaction;
  for (uint32_t Id = 0; Id != Watch.numReactions(); ++Id) {
    const Observer::Reaction &R = Watch.reaction(Id);
    Duties &D = OfReaction.emplace_back(Count);
    D.add(R.Owes);
    D.Granted |= Served[R.Kind];
    for (auto [I, Pair] : llvm::enumerate(Pairs)) {
      D.Requested[FirstPair + I] = Kinds[R.Kind].Marks & Pair.If;
      D.Granted[FirstPair + I] = Kinds[R.Kind].Marks & Pair.Then;
    }
  }
  auto OfLabel = [&](Label On) -> const Duties & {
    return OfReaction[On - FirstReaction];
  };
  auto AddOfState = [&](StateId N, Duties &D) {
    if (IsStrong.empty())
      return;
    llvm::SmallBitVector Enabled(Count);
    for (auto [Made, To] : Space.arcs(Nodes[N].State))
      Enabled |= Served[Kinds.of(Made)];
    D.Requested |= Enabled & Strong;
    D.Granted |= Enabled.flip() & Weak;
  };
  return findFairCycle(G, {Always, OfLabel, AddOfState}, Limits);
}

FoundRun RunSearch::findEndlessRun(bool OnlyInternalCycles) {
  std::optional<std::vector<Streett>> Ways = toStreett(Space.pieces().Accept);
  if (!Ways)
    return limitError("the acceptance condition is too intricate");
  // Only the edges that a wanted cycle can use are stored.
  Graph Candidates;
  // Memory that is only reserved costs nothing, where growing would copy.
  Candidates.reserve(2 * size_t(Space.size()), Space.numArcs());
  Expected<uint32_t> Done = search(
      [&](Node) {
        Candidates.addState(false);
        return false;
      },
      [&](uint32_t Id, uint32_t To) {
        const Observer::Reaction &R = Watch.reaction(Id);
        if (R.MayRecur && (R.IsInternal || !OnlyInternalCycles))
          Candidates.addEdge(FirstReaction + Id, To);
      });
  if (!Done)
    return Done.takeError();
  Dense = {};
  Sparse.shrink_and_clear();

  for (const Streett &Pairs : *Ways) {
    Expected<std::vector<Edge>> Cycle = findCycle(Candidates, Pairs);
    if (!Cycle)
      return Cycle.takeError();
    if (Cycle->empty())
      continue;
    uint32_t From = Cycle->back().To;
    SystemRun Run = runTo(From);
    for (Edge E : *Cycle)
      extend(Run, Run.Cycle, std::exchange(From, E.To), E.On - FirstReaction,
             E.To);
    return Run;
  }
  return std::nullopt;
}

FoundRun fvs::findRunTo(const MoveKinds &Kinds,
                        ArrayRef<const Watcher *> Watchers, Destination Wanted,
                        Budget &Limits) {
  auto IsEmpty = [](const llvm::BitVector *Set) { return !Set || Set->none(); };
  bool CanBeCertain = false;
  if (Wanted.Certainty) {
    const Watcher &Last = *Watchers.back();
    for (StateId S : Last.G.Starts)
      CanBeCertain |= Last.Certain[S];
    for (StateId S : Last.G.states())
      for (Edge E : Last.G.edges(S))
        CanBeCertain |= E.To != S && Last.Certain[E.To];
  }
  if (!CanBeCertain && IsEmpty(Wanted.Arrive) && IsEmpty(Wanted.End))
    return std::nullopt;
  return RunSearch(Kinds, Watchers, Limits).findRunTo(Wanted);
}

FoundRun fvs::findEndlessRun(const MoveKinds &Kinds,
                             ArrayRef<const Watcher *> Watchers,
                             bool OnlyInternalCycles, Budget &Limits) {
  if (OnlyInternalCycles && !Kinds.Space.system().hasInternalSteps())
    return std::nullopt;
  return RunSearch(Kinds, Watchers, Limits).findEndlessRun(OnlyInternalCycles);
}
