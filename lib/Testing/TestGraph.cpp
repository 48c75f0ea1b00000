//===- TestGraph.cpp - What a tester can do and see -----------------------===//

#include "fvs/Testing/TestGraph.h"
#include "fvs/Engine/StateSpace.h"
#include "fvs/IR/Composition.h"
#include "llvm/ADT/DenseSet.h"
#include <numeric>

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

bool testing::neverStops(const Unit &U) {
  if (const auto *Flat = dyn_cast<Automaton>(&U))
    return Flat->G.finalStates().none();
  if (const auto *Whole = dyn_cast<Composition>(&U))
    return Whole->Root.K == Term::Synchronous &&
           llvm::any_of(Whole->Root.Operands, [](const Term &T) {
             return T.Target && T.Target->isSystem() && neverStops(*T.Target);
           });
  const auto *Guarded = dyn_cast<GuardedAutomaton>(&U);
  return Guarded && llvm::none_of(Guarded->States,
                                  [](auto &Control) { return Control.Final; });
}

namespace {
/// The subset construction.
class Builder {
public:
  Builder(const StateSpace &Space, System &Sys, StepTable &Steps)
      : Space(Space), Sys(Sys), Steps(Steps), Alone(Space.size(), NoState) {}
  Expected<TestGraph> run(Budget &Limits);

private:
  using Option = std::pair<StepId, StateId>;

  Error numberSteps();
  StateId number(SmallVectorImpl<StateId> &Members, EdgeId Reached);
  void addFaults(StateId S, StateId Member);
  void addState(StateId S);

  const StateSpace &Space;
  System &Sys;
  StepTable &Steps;
  TestGraph G;
  std::vector<StepId> StepOfMove;
  /// Most sets have one member, and are found without hashing.
  std::vector<StateId> Alone, OfSet;
  InternTable Sets;
  /// For each state, its one member, or else its number in Sets.
  std::vector<std::pair<uint32_t, bool>> Contents;
};
} // namespace

Error Builder::numberSteps() {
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

StateId Builder::number(SmallVectorImpl<StateId> &Members, EdgeId Reached) {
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

void Builder::addFaults(StateId S, StateId Member) {
  // The notes of the start come first, and NoState wraps round to say so.
  auto Key = [](StateId At) { return StateId(At + 1); };
  ArrayRef<StateSpace::Note> Notes = Space.notes();
  for (const auto *N = llvm::partition_point(
           Notes, [&](const auto &A) { return Key(A.At) < Key(Member); });
       N != Notes.end() && N->At == Member; ++N)
    if (N->K == StateSpace::Note::Fault)
      G.Faults.emplace_back(S, Space.moves()[N->Made]);
}

void Builder::addState(StateId S) {
  auto [Index, IsAlone] = Contents[S];
  SmallVector<Option, 32> Options;
  bool IsFinal = G.EndsAnywhere, HasChoice = false;
  for (StateId Member : IsAlone ? ArrayRef(Index) : Sets[Index]) {
    IsFinal |= Space.isFinal(Member);
    addFaults(S, Member);
    for (auto [Made, To] : Space.arcs(Member))
      if (StepOfMove[Made] != InternalStep)
        Options.emplace_back(StepOfMove[Made], To);
  }
  llvm::sort(Options);
  Options.erase(llvm::unique(Options), Options.end());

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

Expected<TestGraph> Builder::run(Budget &Limits) {
  if (Error E = numberSteps())
    return E;
  G.EndsAnywhere = neverStops(Sys.unit());
  G.Arcs.reserve(Space.numArcs());
  auto Starts = llvm::to_vector(llvm::seq<StateId>(Space.numStarts()));
  number(Starts, NoEdge);
  addFaults(0, NoState);
  for (StateId S = 0; S != Contents.size(); ++S) {
    if (Error E = Limits.check(S, "the graph of the tests of '" +
                                      Sys.unit().Name + "'"))
      return E;
    addState(S);
  }
  G.ToFinal = G.waysTo(G.Final);
  return std::move(G);
}

Expected<TestGraph> TestGraph::buildWhole(System &Sys, StepTable &Steps,
                                          unsigned Threads, Budget &Limits) {
  auto Space = StateSpace::create(Sys, {/*KeepGraph=*/true, Threads}, Limits);
  if (!Space)
    return Space.takeError();
  if (Error E = (*Space)->grow())
    return E;
  return Builder(**Space, Sys, Steps).run(Limits);
}

std::vector<EdgeId> TestGraph::waysTo(const llvm::BitVector &Goals) const {
  std::vector<EdgeId> Ways(numStates(), NoEdge);
  if (Goals.all())
    return Ways;
  std::vector<EdgeId> Begin(numStates() + 1);
  std::vector<std::pair<StateId, EdgeId>> Incoming(Arcs.size());
  for (const Arc &A : Arcs)
    ++Begin[A.To];
  std::partial_sum(Begin.begin(), Begin.end(), Begin.begin());
  for (EdgeId E = Arcs.size(); E--;)
    Incoming[--Begin[Arcs[E].To]] = {Arcs[E].From, E};
  llvm::BitVector Reached = Goals;
  std::vector<StateId> Work(Goals.set_bits_begin(), Goals.set_bits_end());
  for (size_t I = 0; I != Work.size(); ++I)
    for (EdgeId In : llvm::seq(Begin[Work[I]], Begin[Work[I] + 1])) {
      auto [From, E] = Incoming[In];
      if (Reached[From])
        continue;
      Reached.set(From);
      Ways[From] = E;
      Work.push_back(From);
    }
  return Ways;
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

std::vector<EdgeId> TestGraph::follow(ArrayRef<StepId> Test) const {
  std::vector<EdgeId> Path;
  for (StepId On : Test) {
    EdgeId E = find(Path.empty() ? 0 : Arcs[Path.back()].To, On);
    if (E == NoEdge)
      break;
    Path.push_back(E);
  }
  return Path;
}

std::vector<StepId> TestGraph::stepsOf(ArrayRef<EdgeId> Path) const {
  std::vector<StepId> Result;
  Result.reserve(Path.size());
  for (EdgeId E : Path)
    Result.push_back(Arcs[E].On);
  return Result;
}
