//===- CommonTrace.cpp - A trace that many graphs accept ------------------===//

#include "CommonTrace.h"
#include "fvs/Analysis/Emptiness.h"
#include "fvs/Engine/Sampling.h"
#include "fvs/Support/InternTable.h"
#include <queue>

using namespace fvs;

/// How many labels without a known step a search tries to go around.
static constexpr unsigned MaxDetours = 32;

Expected<ArrayRef<uint32_t>> Requirement::distances(TraceKind Kind,
                                                    Budget &Limits) {
  std::vector<uint32_t> &Result = Distances[unsigned(Kind)];
  if (Result.size() == G.numStates())
    return Result;
  llvm::BitVector Live(G.numStates());
  if (Kind == TraceKind::Infinite)
    if (Error E = findLiveStates(G, false, Limits).moveInto(Live))
      return E;

  // An infinite run is at rest where it can loop on one edge for ever.
  Result.assign(G.numStates(), Dead);
  std::vector<SmallVector<StateId, 2>> Predecessors(G.numStates());
  std::vector<StateId> Queue;
  for (StateId S : G.states()) {
    bool Rests = Kind == TraceKind::Finite && G.isFinal(S);
    for (Edge E : G.edges(S)) {
      Predecessors[E.To].push_back(S);
      Rests |= Live[S] && E.To == S && G.Accept.accepts(E.Marks);
    }
    if (Rests) {
      Result[S] = 0;
      Queue.push_back(S);
    }
  }
  for (size_t Next = 0; Next != Queue.size(); ++Next)
    for (StateId S : Predecessors[Queue[Next]])
      if (Result[S] == Dead) {
        Result[S] = Result[Queue[Next]] + 1;
        Queue.push_back(S);
      }
  for (StateId S : Live.set_bits())
    if (Result[S] == Dead)
      Result[S] = 1;
  return Result;
}

Expected<bool> Requirement::accepts(Module &M, const Trace &T, Budget &Limits) {
  Letters &L = M.Labels;
  if (!Support)
    Support = L.support(G.labels());
  auto Spell = [&](ArrayRef<Step> Steps) {
    SmallVector<Label> Word;
    for (const Step &S : Steps) {
      // All rules must agree on the ghosts, so those are fixed too.
      Label Letter = letterOf(M, S, *Support);
      for (DimId D : *Support)
        if (L.describe(D).isGhost())
          Letter = L.conjoin(Letter, L.equals(D, L.valueAt(D, S).value_or(0)));
      Word.push_back(Letter);
    }
    return Word;
  };
  return fvs::accepts(L, G, Spell(T.Prefix), Spell(T.Cycle), Limits);
}

namespace {

struct LabelRun {
  std::vector<Label> Prefix, Cycle;
};

class LazyProduct {
public:
  LazyProduct(Diagram &D, TraceKind Kind, Label Allowed, Budget &Limits,
              size_t NumParts)
      : D(D), Kind(Kind), Allowed(Allowed), Limits(Limits), States(NumParts) {}

  Error addPart(Requirement &R);
  Expected<std::optional<LabelRun>> findRun();
  uint32_t numStates() const { return States.size(); }

private:
  struct Part {
    const Graph &G;
    ArrayRef<uint32_t> Distances;
    MarkSet Used;
    unsigned Offset;
  };

  Error forEachChoice(function_ref<ArrayRef<Edge>(size_t Part)> Choices,
                      Label On, std::vector<Edge> &Found);
  Error expand(StateId Id);
  Graph explored() const;

  Diagram &D;
  TraceKind Kind;
  Label Allowed;
  Budget &Limits;
  std::vector<Part> Parts;
  Acceptance Accept = Acceptance::all();
  InternTable States;
  std::vector<Edge> Starts;
  std::vector<std::vector<Edge>> Edges;
  llvm::BitVector AtRest;
  /// The sum of a state's distances, and the state; the least comes first.
  using Entry = std::pair<uint64_t, StateId>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> Frontier;
};

} // namespace

Error LazyProduct::addPart(Requirement &R) {
  Expected<ArrayRef<uint32_t>> Distances = R.distances(Kind, Limits);
  if (!Distances)
    return Distances.takeError();
  Acceptance Own =
      Kind == TraceKind::Finite ? Acceptance::none() : R.graph().Accept;
  unsigned Offset = Own.marks() ? Accept.numMarks() : 0;
  if (Offset + Own.numMarks() > MaxMarks)
    return limitError("the rules that bear on this need more than " +
                      Twine(MaxMarks) + " acceptance marks");
  Parts.push_back({R.graph(), *Distances, Own.marks(), Offset});
  Accept = Accept & Own.shifted(Offset);
  return Error::success();
}

/// Adds to \p Found each way to take one of its choices in every part.
Error LazyProduct::forEachChoice(function_ref<ArrayRef<Edge>(size_t)> Choices,
                                 Label On, std::vector<Edge> &Found) {
  struct Level {
    size_t Next;
    Label On;
    MarkSet Marks;
    uint64_t Distance;
  };
  std::vector<Level> Levels = {{0, On, 0, 0}};
  std::vector<uint32_t> Key(Parts.size());
  while (!Levels.empty()) {
    size_t Depth = Levels.size() - 1;
    Level &Top = Levels.back();
    if (Depth == Parts.size()) {
      StateId To = States.insert(Key);
      if (To == Edges.size()) {
        Edges.emplace_back();
        AtRest.push_back(!Top.Distance);
        Frontier.emplace(Top.Distance, To);
      }
      Found.push_back({Top.On, To, Top.Marks});
      if (Error E = Limits.check(States.size(), "the product of the rules"))
        return E;
    }
    if (Depth == Parts.size() || Top.Next == Choices(Depth).size()) {
      Levels.pop_back();
      continue;
    }
    const Part &P = Parts[Depth];
    Edge E = Choices(Depth)[Top.Next++];
    Label Both = D.conjoin(Top.On, E.On);
    if (Both == FalseLabel || P.Distances[E.To] == Requirement::Dead)
      continue;
    Key[Depth] = E.To;
    Levels.push_back({0, Both, Top.Marks | (E.Marks & P.Used) << P.Offset,
                      Top.Distance + P.Distances[E.To]});
  }
  return Error::success();
}

Error LazyProduct::expand(StateId Id) {
  std::vector<SmallVector<Edge>> Choices;
  for (auto [P, S] : llvm::zip_equal(Parts, States[Id]))
    Choices.emplace_back(P.G.edges(S));
  std::vector<Edge> Found;
  Error E = forEachChoice([&](size_t I) { return ArrayRef(Choices[I]); },
                          Allowed, Found);
  Edges[Id] = std::move(Found);
  return E;
}

Graph LazyProduct::explored() const {
  Graph G;
  G.Accept = Accept;
  for (Edge Start : Starts)
    G.Starts.push_back(Start.To);
  for (auto [Id, Out] : llvm::enumerate(Edges))
    G.addState(AtRest[Id], Out);
  return G;
}

Expected<std::optional<LabelRun>> LazyProduct::findRun() {
  std::vector<SmallVector<Edge>> Entries(Parts.size());
  for (auto [P, Own] : llvm::zip_equal(Parts, Entries))
    for (StateId S : P.G.Starts)
      Own.push_back({TrueLabel, S});
  if (Error E = forEachChoice([&](size_t I) { return ArrayRef(Entries[I]); },
                              TrueLabel, Starts))
    return E;

  // Looking for a run each time the graph has tripled keeps the total linear.
  for (size_t Round = 8;; Round *= 3) {
    for (size_t N = Round; N && !Frontier.empty(); --N) {
      auto [Distance, Id] = Frontier.top();
      if (!Distance && Kind == TraceKind::Finite)
        break;
      Frontier.pop();
      if (Error E = expand(Id))
        return E;
    }
    Graph G = explored();
    Expected<std::optional<Run>> Found = Kind == TraceKind::Finite
                                             ? findFiniteRun(G)
                                             : findInfiniteRun(G, Limits);
    if (!Found)
      return Found.takeError();
    if (*Found) {
      LabelRun Result;
      for (EdgeId Id : (*Found)->Prefix)
        Result.Prefix.push_back(G.edge(Id).On);
      for (EdgeId Id : (*Found)->Cycle)
        Result.Cycle.push_back(G.edge(Id).On);
      return Result;
    }
    if (Frontier.empty())
      return std::nullopt;
  }
}

/// Adds a step for each of \p Labels, and gives the first that has none.
static Label addSteps(Module &M, ArrayRef<Label> Labels,
                      std::vector<Step> &Steps) {
  for (Label On : Labels) {
    // An other step is the least likely to concern the rules left out.
    std::optional<Step> S =
        sampleStep(M, M.Labels.conjoin(On, M.Labels.event(nullptr)));
    if (!S)
      S = sampleStep(M, On);
    if (!S)
      return On;
    Steps.push_back(std::move(*S));
  }
  return FalseLabel;
}

static Error undecidedPredicates(Letters &L, Label Unsolved) {
  std::string Names;
  for (DimId D : L.support(Unsolved))
    if (L.describe(D).Test)
      Names += (Names.empty() ? "'" : ", '") + L.name(D) + "'";
  return limitError("no values were found for the conditions " + Names +
                    " together, nor was it shown that there are none");
}

/// The traces that begin with the events of \p T.
static Requirement continuationsOf(Letters &L, const Trace &T) {
  Graph G;
  G.Starts = {0};
  G.Accept = Acceptance::all();
  for (const Step &S : llvm::concat<const Step>(T.Prefix, T.Cycle))
    G.addState(false, Edge{L.step({S.Ev, S.Args}), G.numStates() + 1});
  G.addState(true, Edge{TrueLabel, G.numStates()});
  return Requirement(std::move(G));
}

Expected<SearchResult> fvs::findCommonTrace(Module &M, Requirement &Goal,
                                            ArrayRef<Requirement *> Pool,
                                            TraceKind Kind, Budget &Limits,
                                            uint64_t &States,
                                            size_t MostTaken) {
  Letters &L = M.Labels;
  SearchResult Result;
  Label Unsolved = FalseLabel;
  // A rejected trace is continued if it can be. Starting afresh would often
  // give the same trace for the next value of a `forall`, and so on for all.
  std::optional<Requirement> Begun;
  for (unsigned Detours = 0; Detours != MaxDetours;) {
    SmallVector<Requirement *> Parts = {&Goal};
    if (Begun)
      Parts.push_back(&*Begun);
    for (size_t Position : Result.Core)
      Parts.push_back(Pool[Position]);
    LazyProduct Product(L, Kind, L.negate(Unsolved), Limits, Parts.size());
    for (Requirement *Part : Parts)
      if (Error E = Product.addPart(*Part))
        return E;
    Expected<std::optional<LabelRun>> Found = Product.findRun();
    States += Product.numStates();
    if (!Found)
      return Found.takeError();
    if (!*Found && Begun) {
      Begun.reset();
      continue;
    }
    if (!*Found && Unsolved == FalseLabel)
      return Result;
    if (!*Found)
      break;

    Trace Candidate;
    Label Stuck = addSteps(M, (*Found)->Prefix, Candidate.Prefix);
    if (Stuck == FalseLabel)
      Stuck = addSteps(M, (*Found)->Cycle, Candidate.Cycle);
    if (Stuck != FalseLabel && Begun) {
      Begun.reset();
      continue;
    }
    if (Stuck != FalseLabel) {
      Unsolved = L.disjoin(Unsolved, Stuck);
      ++Detours;
      continue;
    }

    size_t Rejecting = 0;
    for (; Rejecting != Pool.size(); ++Rejecting) {
      Expected<bool> Accepted = Pool[Rejecting]->accepts(M, Candidate, Limits);
      if (!Accepted)
        return Accepted.takeError();
      if (!*Accepted)
        break;
    }
    if (Rejecting == Pool.size()) {
      Result.Witness = std::move(Candidate);
      return Result;
    }
    assert(!llvm::is_contained(Result.Core, Rejecting) &&
           "the run was taken from this graph");
    if (Result.Core.size() == MostTaken)
      return limitError("too many rules bear on this");
    Result.Core.push_back(Rejecting);
    Begun = continuationsOf(L, Candidate);
  }
  return undecidedPredicates(L, Unsolved);
}
