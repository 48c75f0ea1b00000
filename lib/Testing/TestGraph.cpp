//===- TestGraph.cpp - What a tester can do and see -----------------------===//

#include "fvs/Testing/TestGraph.h"
#include "fvs/Transforms/Hyperstates.h"
#include "llvm/ADT/DenseSet.h"
#include <numeric>
#include <queue>

using namespace fvs;
using namespace fvs::testing;

static constexpr StepId InternalStep = UINT32_MAX;

StepId StepTable::intern(const Event &Ev, ArrayRef<Value> Args) {
  SmallVector<uint32_t, 8> Key = {Ev.Index};
  for (Value Arg : Args)
    Key.append({uint32_t(Arg), uint32_t(Arg >> 32)});
  StepId Id = Keys.insert(Key);
  if (Id < Entries.size())
    return Id;
  Entries.push_back({{&Ev, SmallVector<Value, 2>(Args)}, Id, isObservable(Ev)});
  if (hasResult(Ev) && Args.size() == Ev.Params.size())
    Entries[Id].Call = intern(Ev, Args.drop_back());
  return Id;
}

StringRef StepTable::text(StepId Id) {
  Entry &E = Entries[Id];
  if (E.Text.empty())
    E.Text = E.Taken.str(Ctx);
  return E.Text;
}

/// Some of \p Calls, which are of one action, with every pair of argument
/// values that any has. Each next one is the call that adds the most pairs.
static std::vector<StepId> coverPairs(const StepTable &Steps,
                                      ArrayRef<StepId> Calls) {
  using Pair = std::tuple<size_t, size_t, Value, Value>;
  llvm::DenseSet<Pair> Covered;
  auto CountNew = [&](StepId Call, bool Cover) {
    ArrayRef<Value> Args = Steps[Call].Args;
    size_t Count = 0;
    for (size_t I = 0; I != Args.size(); ++I)
      for (size_t J = 0; J != I; ++J) {
        Pair P(I, J, Args[I], Args[J]);
        Count += Cover ? Covered.insert(P).second : !Covered.contains(P);
      }
    return Count;
  };
  // A gain only shrinks, so it is enough to bring the best one up to date.
  std::priority_queue<std::pair<size_t, int64_t>> Gains;
  for (StepId Call : Calls)
    Gains.emplace(CountNew(Call, false), -int64_t(Call));
  std::vector<StepId> Chosen;
  while (!Gains.empty()) {
    auto [Gain, Negated] = Gains.top();
    Gains.pop();
    if (size_t Now = CountNew(-Negated, false); Now == Gain) {
      CountNew(-Negated, true);
      Chosen.push_back(-Negated);
    } else if (Now) {
      Gains.emplace(Now, Negated);
    }
  }
  llvm::sort(Chosen);
  return Chosen;
}

namespace {
/// The subset construction, on a StateSpace or a HyperstateSearch.
template <typename Runs> class Builder {
public:
  Builder(const Runs &Space, System &Sys, StepTable &Steps)
      : Space(Space), Sys(Sys), Steps(Steps), Alone(Space.size(), NoState) {}
  Expected<TestGraph> run(bool IsPairwise, Budget &Limits);

private:
  using Option = std::pair<StepId, StateId>;

  Error numberSteps();
  StateId number(SmallVectorImpl<StateId> &Members, EdgeId Reached);
  void keepPairs(SmallVectorImpl<Option> &Options);
  void addFaults(StateId S, StateId Member);
  void addState(StateId S, bool IsPairwise);

  const Runs &Space;
  System &Sys;
  StepTable &Steps;
  TestGraph G;
  std::vector<StepId> StepOfMove;
  /// Most sets have one member, and are found without hashing.
  std::vector<StateId> Alone, OfSet;
  InternTable Sets;
  /// For each state, its one member, or else its number in Sets.
  std::vector<std::pair<uint32_t, bool>> Contents;
  std::map<std::vector<StepId>, std::vector<StepId>> PairCovers;
};
} // namespace

template <typename Runs> Error Builder<Runs>::numberSteps() {
  Context &Ctx = Sys.module().Ctx;
  std::vector<MoveId> Visible;
  for (auto [Id, Made] : llvm::enumerate(Space.moves())) {
    if (Made.Fault && Made.Fault->K != Failure::ModelError)
      return limitError(Made.describeFault(Ctx));
    if (!Made.Fault && !Made.isInternal())
      Visible.push_back(Id);
  }
  llvm::sort(Visible, [&](MoveId Left, MoveId Right) {
    const Step &A = Space.moves()[Left].Taken, &B = Space.moves()[Right].Taken;
    if (A.Ev != B.Ev)
      return A.Ev->Index < B.Ev->Index;
    for (auto [Param, X, Y] : llvm::zip_equal(A.Ev->Params, A.Args, B.Args))
      if (X != Y)
        return Ctx.compare(*Param.Ty, X, Y) < 0;
    return false;
  });
  StepOfMove.assign(Space.moves().size(), InternalStep);
  for (MoveId Id : Visible) {
    const Step &Taken = Space.moves()[Id].Taken;
    StepOfMove[Id] = Steps.intern(*Taken.Ev, Taken.Args);
  }
  return Error::success();
}

template <typename Runs>
StateId Builder<Runs>::number(SmallVectorImpl<StateId> &Members,
                              EdgeId Reached) {
  if (Sys.hasInternalSteps()) {
    llvm::SmallDenseSet<StateId, 16> Seen(Members.begin(), Members.end());
    for (size_t I = 0; I != Members.size(); ++I)
      for (auto [Made, To] : Space.arcs(Members[I]))
        if (StepOfMove[Made] == InternalStep && Seen.insert(To).second)
          Members.push_back(To);
    llvm::sort(Members);
  }
  bool IsAlone = Members.size() == 1;
  uint32_t Index = IsAlone ? Members[0] : Sets.insert(Members);
  OfSet.resize(Sets.size(), NoState);
  StateId &Number = (IsAlone ? Alone : OfSet)[Index];
  if (Number == NoState) {
    Number = Contents.size();
    Contents.emplace_back(Index, IsAlone);
    G.FromStart.push_back(Reached);
  }
  return Number;
}

template <typename Runs>
void Builder<Runs>::keepPairs(SmallVectorImpl<Option> &Options) {
  auto IsThinned = [&](StepId On) {
    return !Steps.isObservable(On) && Steps[Steps.callOf(On)].Args.size() > 2;
  };
  std::map<const Event *, std::vector<StepId>> Calls;
  for (StepId On : llvm::make_first_range(Options))
    if (IsThinned(On))
      Calls[Steps[On].Ev].push_back(Steps.callOf(On));
  for (std::vector<StepId> &All : llvm::make_second_range(Calls)) {
    auto [Entry, IsNew] = PairCovers.try_emplace(All);
    if (IsNew)
      Entry->second = coverPairs(Steps, All);
    All = Entry->second;
  }
  llvm::erase_if(Options, [&](Option O) {
    return IsThinned(O.first) && !llvm::binary_search(Calls[Steps[O.first].Ev],
                                                      Steps.callOf(O.first));
  });
}

template <typename Runs>
void Builder<Runs>::addFaults(StateId S, StateId Member) {
  // The notes of the start come first, and NoState wraps round to say so.
  auto Key = [](StateId At) { return StateId(At + 1); };
  ArrayRef<StateSpace::Note> Notes = Space.notes();
  for (const auto *N = llvm::partition_point(
           Notes, [&](const auto &A) { return Key(A.At) < Key(Member); });
       N != Notes.end() && N->At == Member; ++N)
    if (N->K == StateSpace::Note::Fault)
      G.Faults.emplace_back(S, Space.moves()[N->Made]);
}

template <typename Runs>
void Builder<Runs>::addState(StateId S, bool IsPairwise) {
  auto [Index, IsAlone] = Contents[S];
  SmallVector<Option, 32> Options;
  bool IsFinal = false, HasChoice = false;
  for (StateId Member : IsAlone ? ArrayRef(Index) : Sets[Index]) {
    IsFinal |= Space.isFinal(Member);
    addFaults(S, Member);
    for (auto [Made, To] : Space.arcs(Member))
      if (StepOfMove[Made] != InternalStep)
        Options.emplace_back(StepOfMove[Made], To);
  }
  llvm::sort(Options);
  Options.erase(llvm::unique(Options), Options.end());
  if (IsPairwise)
    keepPairs(Options);

  SmallVector<StateId> Targets;
  for (auto [I, O] : llvm::enumerate(Options)) {
    Targets.push_back(O.second);
    bool IsLast = I + 1 == Options.size();
    if (!IsLast && Options[I + 1].first == O.first)
      continue;
    HasChoice |= Steps.isObservable(O.first) ||
                 (!IsLast && Steps.canReplace(Options[I + 1].first, O.first));
    G.Arcs.push_back({S, O.first, number(Targets, G.Arcs.size())});
    Targets.clear();
  }
  G.Ends.push_back(G.Arcs.size());
  G.Final.push_back(IsFinal);
  G.HasChoice.push_back(HasChoice);
}

static void findWaysToFinal(TestGraph &G) {
  G.ToFinal.assign(G.numStates(), NoEdge);
  if (G.Final.all())
    return;
  std::vector<EdgeId> Begin(G.numStates() + 1), Incoming(G.Arcs.size());
  for (const TestGraph::Arc &A : G.Arcs)
    ++Begin[A.To];
  std::partial_sum(Begin.begin(), Begin.end(), Begin.begin());
  for (EdgeId E = G.Arcs.size(); E--;)
    Incoming[--Begin[G.Arcs[E].To]] = E;
  std::vector<StateId> Work(G.Final.set_bits_begin(), G.Final.set_bits_end());
  for (size_t I = 0; I != Work.size(); ++I)
    for (EdgeId In : llvm::seq(Begin[Work[I]], Begin[Work[I] + 1])) {
      StateId From = G.Arcs[Incoming[In]].From;
      if (G.Final[From] || G.ToFinal[From] != NoEdge)
        continue;
      G.ToFinal[From] = Incoming[In];
      Work.push_back(From);
    }
}

template <typename Runs>
Expected<TestGraph> Builder<Runs>::run(bool IsPairwise, Budget &Limits) {
  if (Error E = numberSteps())
    return E;
  auto Starts = llvm::to_vector(llvm::seq<StateId>(Space.numStarts()));
  number(Starts, NoEdge);
  addFaults(0, NoState);
  for (StateId S = 0; S != Contents.size(); ++S) {
    if (Error E = Limits.check(S, "the graph of the tests of '" +
                                      Sys.unit().Name + "'"))
      return E;
    addState(S, IsPairwise);
  }
  findWaysToFinal(G);
  return std::move(G);
}

Expected<TestGraph> TestGraph::build(System &Sys, StepTable &Steps,
                                     Options Wanted, Budget &Limits) {
  if (Wanted.ByHyperstates) {
    HyperstateSearch Search(Sys);
    if (Error E = Search.run(Limits))
      return E;
    return Builder(Search, Sys, Steps).run(Wanted.IsPairwise, Limits);
  }
  auto Space =
      StateSpace::create(Sys, {/*KeepGraph=*/true, Wanted.Threads}, Limits);
  if (!Space)
    return Space.takeError();
  if (Error E = (*Space)->grow())
    return E;
  return Builder(**Space, Sys, Steps).run(Wanted.IsPairwise, Limits);
}

EdgeId TestGraph::find(StateId S, StepId On) const {
  auto End = Arcs.begin() + Ends[S + 1];
  auto It = std::partition_point(Arcs.begin() + Ends[S], End,
                                 [&](const Arc &A) { return A.On < On; });
  return It != End && It->On == On ? It - Arcs.begin() : NoEdge;
}

std::vector<EdgeId> TestGraph::pathTo(StateId S) const {
  std::vector<EdgeId> Path;
  for (; S; S = Arcs[Path.back()].From)
    Path.push_back(FromStart[S]);
  std::reverse(Path.begin(), Path.end());
  return Path;
}

std::vector<StepId> TestGraph::stepsOf(ArrayRef<EdgeId> Path) const {
  std::vector<StepId> Result;
  Result.reserve(Path.size());
  for (EdgeId E : Path)
    Result.push_back(Arcs[E].On);
  return Result;
}
