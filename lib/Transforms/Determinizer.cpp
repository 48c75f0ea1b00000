//===- Determinizer.cpp - Subset constructions, one state at a time -------===//
//
// A state leaves a set that holds one that simulates it, unless that could cost
// its run the progress that it has made: see Löding and Pirogov, "New
// Optimizations and Heuristics for Determinization of Büchi Automata" (2019).
//
//===----------------------------------------------------------------------===//

#include "Refine.h"
#include "Subsets.h"
#include "fvs/Analysis/Properties.h"
#include "fvs/Transforms/Degeneralize.h"
#include "fvs/Transforms/Trim.h"
#include "llvm/ADT/IntEqClasses.h"

using namespace fvs;

static constexpr size_t MostRivals = 64;

Expected<Determinizer::Method> Determinizer::prepare(Graph &G, Budget &Limits) {
  if (G.Accept.isConstant()) {
    G.dropMarks(G.Accept == Acceptance::all());
    return Subsets;
  }
  Components All(G);
  auto Kinds = classifyWeak(G, All, Limits);
  if (!Kinds)
    return Kinds.takeError();
  if (!*Kinds) {
    if (G.Accept != Acceptance::inf(0)) {
      if (Error E = toBuchi(std::move(G), Limits).moveInto(G))
        return E;
      if (Error E = trim(std::move(G), Limits).moveInto(G))
        return E;
      return prepare(G, Limits);
    }
    if (Error E = spreadMarks(G, Limits))
      return E;
    return Trees;
  }

  bool Accepts = llvm::is_contained(**Kinds, Cycles::Accepted);
  G.dropMarks(Accepts);
  if (!Accepts || !llvm::is_contained(**Kinds, Cycles::Rejected))
    return Subsets;
  G.Accept = Acceptance::inf(0);
  for (StateId S : G.states())
    if ((**Kinds)[All.of(S)] == Cycles::Accepted)
      for (EdgeId Id : G.edgeIds(S))
        G.setMarks(Id, All.of(G.edge(Id).To) == All.of(S));
  return Breakpoints;
}

Determinizer::Determinizer(Diagram &D, const Graph &G, Method How,
                           const Simulation *Relation)
    : D(D), G(G), How(How), All(G), Classes(LetterClasses::of(D, G)), Local(D),
      Good(G.numStates()), Tags(G.numStates()), Places(G.numStates(), NoState),
      Buckets(Classes ? Classes->size() : 1) {
  for (uint32_t C = 0; How != Subsets && C != All.size(); ++C)
    if (All.summarize(G, C).OnSome & 1)
      for (StateId S : All.states(C))
        Good.set(S);
  if (Relation)
    findRivals(*Relation);

  SmallVector<TaggedMove> Starts;
  for (StateId S : G.Starts)
    Starts.push_back({S, 0, false});
  SmallVector<Edge, 1> Ignored;
  Tree.begin(uint32_t(0));
  addEdge(TrueLabel, Starts, Ignored);
}

/// A run may give way to one in a later component, since that happens only
/// finitely often.
void Determinizer::findRivals(const Simulation &Relation) {
  Rivals.resize(G.numStates());
  for (StateId S : G.states())
    for (StateId Better : Relation.above(S).set_bits()) {
      if (Better >= G.numStates() || Rivals[S].size() == MostRivals)
        break;
      bool IsLater = How != Subsets && All.of(Better) < All.of(S);
      bool IsLevel = How == Subsets || All.of(Better) == All.of(S);
      if (IsLater ||
          (IsLevel && (Better < S || !Relation.simulates(S, Better))))
        Rivals[S].push_back(Better);
    }
}

void Determinizer::dropSimulated() {
  llvm::erase_if(Members, [&](StateId S) {
    bool IsDropped = llvm::any_of(Rivals[S], [&](StateId Better) {
      return Places[Better] <= Places[S] ||
             (Places[Better] != NoState && All.of(Better) != All.of(S));
    });
    if (IsDropped)
      Dropped.push_back(S);
    return IsDropped;
  });
  while (!Dropped.empty())
    Places[Dropped.pop_back_val()] = NoState;
}

void Determinizer::addEdge(Label On, ArrayRef<TaggedMove> Moves,
                           SmallVectorImpl<Edge> &Edges) {
  bool AllLeft = How == Breakpoints && llvm::none_of(Moves, [&](auto &M) {
                   return M.Tag && Good.test(M.To);
                 });
  Members.clear();
  for (const TaggedMove &M : Moves) {
    uint32_t Tag = How == Trees ? Tree.nodeAfter(M)
                                : (M.Tag || AllLeft) && Good.test(M.To);
    uint32_t Place = How == Trees ? Tree.place(Tag) : !Tag;
    if (Places[M.To] == NoState)
      Members.push_back(M.To);
    if (Place < Places[M.To]) {
      Places[M.To] = Place;
      Tags[M.To] = Tag;
    }
  }
  if (!Rivals.empty())
    dropSimulated();
  if (Members.size() * 8 < G.numStates()) {
    std::sort(Members.begin(), Members.end());
  } else {
    Members.clear();
    for (StateId S : G.states())
      if (Places[S] != NoState)
        Members.push_back(S);
  }

  Key.assign(1, Members.size());
  Key.append(Members);
  for (uint32_t &Entry : Members) {
    Places[Entry] = NoState;
    Entry = Tags[Entry];
  }
  MarkSet Marks = AllLeft;
  Parents.clear();
  if (How == Trees)
    if (uint32_t Mark = Tree.finish(Members, Parents);
        Mark != SafraTree::NoMark) {
      NumMarks = std::max(NumMarks, Mark + 1);
      Marks = Mark < MaxMarks ? markBit(Mark) : 0;
    }
  if (How != Subsets)
    Key.append(Members);
  Key.append(Parents);
  Edges.push_back({On, States.insert(Key), Marks});
}

Error Determinizer::expand(StateId Id, SmallVectorImpl<Edge> &Edges) {
  Edges.clear();
  InternTable::Key Own = States[Id];
  uint32_t Count = Own[0];
  if (How == Trees && Count)
    Tree.begin(Own.drop_front(1 + 2 * Count));
  Touched.clear();
  for (uint32_t I = 1; I <= Count; ++I)
    for (Edge E : G.edges(Own[I])) {
      TaggedMove M = {E.To, How == Subsets ? 0 : Own[Count + I],
                      bool(E.Marks & 1)};
      // A run that enters a component starts afresh.
      if (How == Trees && All.of(E.To) != All.of(Own[I]))
        M = {E.To, 0, false};
      if (!Classes) {
        Touched.push_back(E.On);
        Buckets[0].push_back(M);
        continue;
      }
      for (uint32_t Class : Classes->within(E.On)) {
        if (Buckets[Class].empty())
          Touched.push_back(Class);
        Buckets[Class].push_back(M);
      }
    }

  if (Classes) {
    std::sort(Touched.begin(), Touched.end());
    for (uint32_t Class : Touched) {
      addEdge(Classes->letters(Class), Buckets[Class], Edges);
      Buckets[Class].clear();
    }
  } else if (Error E = splitLocally(Edges)) {
    return E;
  }
  if (NumMarks > MaxMarks)
    return limitError("the deterministic automaton needs more than " +
                      Twine(MaxMarks) + " acceptance marks");
  if (!Classes || !Classes->listsSteps())
    mergeParallel(D, Edges);
  return Error::success();
}

/// The first bucket has the moves, and Touched their labels. Equal moves are
/// joined first, or each of their labels could double the classes.
Error Determinizer::splitLocally(SmallVectorImpl<Edge> &Edges) {
  SmallVector<Edge, 32> Joined;
  for (auto [M, On] : llvm::zip_equal(Buckets[0], Touched))
    Joined.push_back({On, M.To, MarkSet(M.Tag) << 1 | M.IsMarked});
  mergeParallel(D, Joined);
  Touched.clear();
  for (const Edge &E : Joined)
    Touched.push_back(E.On);
  Error Outcome = Local.forEach(Touched, [&](Label On,
                                             ArrayRef<uint32_t> Positions) {
    Buckets[0].clear();
    for (uint32_t Position : Positions) {
      const Edge &E = Joined[Position];
      Buckets[0].push_back({E.To, uint32_t(E.Marks >> 1), bool(E.Marks & 1)});
    }
    if (!Positions.empty())
      addEdge(On, Buckets[0], Edges);
  });
  Buckets[0].clear();
  return Outcome;
}

Acceptance Determinizer::acceptance() const {
  if (How == Trees)
    return SafraTree::acceptance(NumMarks);
  return How == Subsets ? G.Accept : Acceptance::fin(0);
}

/// States with the same members accept the same traces, so a run may skip to
/// the one in the last component. It can do so only finitely often.
Expected<Graph> Determinizer::keepLastComponents(Graph Made, Budget &Limits) {
  Components Parts(Made);
  InternTable Sets;
  std::vector<StateId> Last;
  llvm::IntEqClasses Equal(size());
  bool Skips = false;
  for (StateId S : Made.states()) {
    uint32_t Set = Sets.insert(members(S));
    if (Set == Last.size())
      Last.push_back(S);
    Equal.join(S, Last[Set]);
    Skips |= Parts.of(S) != Parts.of(Last[Set]);
  }
  if (!Skips)
    return Made;
  // Bisimilar states must skip alike, or they would be so no longer.
  bool Ignored = false;
  auto Targets = findBisimilar(D, Made, {}, Ignored, Limits);
  if (!Targets)
    return Targets.takeError();
  for (auto [S, Lowest] : llvm::enumerate(*Targets))
    Equal.join(S, Lowest);
  Equal.compress();

  Last.assign(Equal.getNumClasses(), NoState);
  for (uint32_t C = 0; C != Parts.size(); ++C)
    for (StateId S : Parts.states(C)) {
      StateId &Own = Last[Equal[S]];
      Own = Own == NoState ? S : Own;
      (*Targets)[S] = Parts.of(Own) == C ? S : Own;
    }
  std::vector<StateId> Numbers;
  return collapse(D, Made, *Targets, true, Numbers);
}

Graph fvs::padded(Graph G, StateId Size) {
  while (G.numStates() < Size)
    G.addState(false);
  return G;
}

Expected<std::optional<Graph>> Determinizer::build(uint64_t Small,
                                                   Budget &Limits) {
  Graph Result;
  Result.Starts = {0};
  SmallVector<Edge, 32> Edges;
  for (StateId Id = 0; Id != size(); ++Id) {
    if (Error E = Limits.check(size(), "the deterministic automaton"))
      return E;
    if (Error E = expand(Id, Edges))
      return E;
    Result.addState(isFinal(Id), Edges);
    if (Id < Small)
      continue;
    Small = 2 * uint64_t(Id);
    Graph SoFar = padded(Result, size());
    SoFar.Accept = acceptance();
    auto Kinds = classifyWeak(SoFar, Components(SoFar), Limits);
    if (!Kinds)
      return Kinds.takeError();
    if (!*Kinds)
      return std::nullopt;
  }
  Result.Accept = acceptance();
  if (How == Subsets)
    return Result;
  return keepLastComponents(std::move(Result), Limits);
}
