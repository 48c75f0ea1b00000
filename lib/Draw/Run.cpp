//===- Run.cpp - The run of a system that has a given trace ---------------===//
//
// A check gives the path of its run. Without that, a breadth-first search goes
// through pairs of a state and a position in the trace. Queues can make those
// endless, so it looks for a cycle each time that their number has doubled.
//
//===----------------------------------------------------------------------===//

#include "fvs/Draw/Run.h"
#include "fvs/Analysis/Components.h"
#include "fvs/Check/Retrace.h"
#include "fvs/Engine/Sampling.h"
#include <deque>

using namespace fvs;
using namespace fvs::draw;

static constexpr size_t MaxPairs = 1 << 20;

namespace {
class RunSearch {
public:
  RunSearch(System &Sys, const Counterexample &Wanted, Budget &Limits)
      : Sys(Sys), Ctx(Sys.module().Ctx), Wanted(Wanted), T(Wanted.Steps),
        Limits(Limits) {}
  Expected<Run> run();

private:
  struct Pair {
    Value Key;
    size_t Position;
    StateId Parent;
  };

  State state(StateId Id) const { return State(Ctx.parts(Pairs[Id].Key)); }
  StateId add(const State &S, size_t Position, StateId Parent);
  void forEachLeg(StateId From,
                  function_ref<void(const Successor &, StateId)> Visit);
  bool fitsSignals(const Move &Made, const Step &Logged) const;
  bool loops() const {
    return !T.Cycle.empty() || Wanted.Ends == Counterexample::Livelock;
  }
  bool isGoal(const State &S);
  std::optional<Run> retrace(ArrayRef<StateId> Starts);
  std::vector<StateId> pathTo(StateId Id) const;
  std::vector<StateId> findLasso() const;
  Run follow(ArrayRef<StateId> Path, bool IsComplete);

  System &Sys;
  Context &Ctx;
  const Counterexample &Wanted;
  const Trace &T;
  Budget &Limits;
  std::vector<Pair> Pairs;
  llvm::DenseMap<std::pair<Value, size_t>, StateId> Ids;
  /// The legs from each pair that has been expanded.
  Graph Expanded;
};
} // namespace

StateId RunSearch::add(const State &S, size_t Position, StateId Parent) {
  Value Key = Ctx.tuple(S);
  auto [Entry, IsNew] = Ids.try_emplace({Key, Position}, Pairs.size());
  if (IsNew)
    Pairs.push_back({Key, Position, Parent});
  return Entry->second;
}

bool RunSearch::fitsSignals(const Move &Made, const Step &Logged) const {
  Module &M = Sys.module();
  Label Letter = letterOf(M, Logged, M.Labels.support(Made.On));
  return M.Labels.conjoin(Made.On, Letter) != FalseLabel;
}

void RunSearch::forEachLeg(
    StateId From, function_ref<void(const Successor &, StateId)> Visit) {
  size_t Position = Pairs[From].Position, Stem = T.Prefix.size();
  // The end of the cycle's first round has a position of its own.
  if (!T.Cycle.empty() && Position == Stem + T.Cycle.size())
    Position = Stem;
  auto Take = [&](StepFilter Filter, size_t Next) {
    for (const Successor &Made : Sys.successors(state(From), Filter))
      if (!Made.Fault &&
          (!Filter.Exactly || fitsSignals(Made, *Filter.Exactly)))
        Visit(Made, add(Made.To, Next, From));
  };
  Take(StepFilter::internal(), Pairs[From].Position);
  if (Position == Stem + T.Cycle.size())
    return;
  const Step &Next =
      Position < Stem ? T.Prefix[Position] : T.Cycle[Position - Stem];
  if (Next.Ev)
    Take(StepFilter::exactly(Next), Position + 1);
}

bool RunSearch::isGoal(const State &S) {
  auto IsBroken = [&](size_t I) {
    Answer Holds = Sys.invariant(I, S);
    return Wanted.Ends == Counterexample::Fault
               ? Holds.Fault.has_value()
               : !Holds.Val && Sys.invariants()[I].Name == Wanted.InvariantName;
  };
  auto Invariants = llvm::seq(Sys.invariants().size());
  switch (Wanted.Ends) {
  case Counterexample::Anywhere:
    return true;
  case Counterexample::End:
    return Sys.isFinal(S).Val || Sys.successors(S).empty();
  case Counterexample::Deadlock:
    return (Sys.unit().Shows.IsEndless || !Sys.isFinal(S).Val) &&
           Sys.successors(S).empty();
  case Counterexample::Livelock:
    return false;
  case Counterexample::Fault:
    return llvm::any_of(Invariants, IsBroken) || Sys.isFinal(S).Fault ||
           llvm::any_of(Sys.successors(S),
                        [](const Move &Made) { return bool(Made.Fault); });
  case Counterexample::Invariant:
    return llvm::any_of(Invariants, IsBroken);
  }
  llvm_unreachable("unknown goal");
}

std::vector<StateId> RunSearch::pathTo(StateId Id) const {
  std::vector<StateId> Path;
  for (; Id != NoState; Id = Pairs[Id].Parent)
    Path.push_back(Id);
  std::reverse(Path.begin(), Path.end());
  return Path;
}

/// A path that ends by going round the trace's cycle, or round a cycle of
/// internal steps after a finite trace; empty if none has been found yet.
std::vector<StateId> RunSearch::findLasso() const {
  Graph G = Expanded;
  while (G.numStates() != Pairs.size())
    G.addState(false);
  Components Parts(G);
  bool IsVisible = !T.Cycle.empty();
  for (StateId Entry : G.states()) {
    if (Pairs[Entry].Position < T.Prefix.size())
      continue;
    for (Graph::Arc First : G.arcs(Entry)) {
      if (Parts.of(First.To) != Parts.of(Entry) ||
          IsVisible == (First.On == InternalLabel))
        continue;
      std::vector<StateId> Parents(G.numStates(), NoState);
      Parents[First.To] = Entry;
      for (std::deque<StateId> Queue = {First.To}; Parents[Entry] == NoState;
           Queue.pop_front())
        for (Graph::Arc Next : G.arcs(Queue.front()))
          if (Parents[Next.To] == NoState) {
            Parents[Next.To] = Queue.front();
            Queue.push_back(Next.To);
          }
      std::vector<StateId> Path = pathTo(Entry), Back = {Entry};
      while (Back.back() != First.To)
        Back.push_back(Parents[Back.back()]);
      llvm::append_range(Path, llvm::reverse(Back));
      return Path;
    }
  }
  return {};
}

Run RunSearch::follow(ArrayRef<StateId> Path, bool IsComplete) {
  Run Result = {.Start = state(Path[0]), .IsComplete = IsComplete};
  for (auto [From, To] : llvm::zip(Path, Path.drop_front())) {
    std::optional<Successor> Taken;
    // A cycle of one step may have an internal twin, which comes first.
    forEachLeg(From, [&, Target = To](const Successor &Made, StateId Id) {
      if (Id == Target && (!Taken || Taken->isInternal()))
        Taken = Made;
    });
    size_t Number = Taken->isInternal() ? 0 : Pairs[To].Position;
    Result.Legs.push_back({*Taken, Number});
    Result.NumSteps = std::max(Result.NumSteps, Number);
  }
  return Result;
}

/// Nothing if the path is not that of a run with the trace's steps, as after an
/// edit to the system.
std::optional<Run> RunSearch::retrace(ArrayRef<StateId> Starts) {
  if (Wanted.Path.empty() || Wanted.Path[0] >= Starts.size())
    return std::nullopt;
  Run Found = {.Start = state(Starts[Wanted.Path[0]]), .IsComplete = true};
  for (size_t Position : llvm::drop_begin(Wanted.Path)) {
    std::vector<Successor> Moves =
        movesBefore(Sys, Found.before(Found.Legs.size()), T, Found.NumSteps);
    if (Position >= Moves.size() || Moves[Position].Fault)
      return std::nullopt;
    const Successor &Made = Moves[Position];
    Found.Legs.push_back({Made, Made.isInternal() ? 0 : ++Found.NumSteps});
  }
  if (Found.NumSteps != T.Prefix.size() + T.Cycle.size())
    return std::nullopt;
  const State &Last = Found.before(Found.Legs.size());
  bool Ends =
      loops() ? llvm::any_of(llvm::seq(Found.Legs.size()),
                             [&](size_t I) { return Found.before(I) == Last; })
              : isGoal(Last);
  return Ends ? std::optional(Found) : std::nullopt;
}

Expected<Run> RunSearch::run() {
  auto Check = [&] {
    if (Pairs.size() > MaxPairs)
      return limitError("more than " + Twine(MaxPairs) + " states of '" +
                        Sys.unit().Name + "' fit the trace");
    return Limits.check(Pairs.size(), "the search for the trace's run");
  };
  std::vector<StateId> Starts;
  if (Error E = Sys.forEachStart([&](const Successor &Start) {
        if (!Start.Fault)
          Starts.push_back(add(Start.To, 0, NoState));
        return Check();
      }))
    return E;
  if (Pairs.empty())
    return Run();
  if (std::optional<Run> Own = retrace(Starts))
    return *Own;
  StateId Furthest = 0;
  for (StateId Id = 0; Id != Pairs.size(); ++Id) {
    if (!loops() && Pairs[Id].Position == T.Prefix.size() && isGoal(state(Id)))
      return follow(pathTo(Id), true);
    if (Pairs[Id].Position > Pairs[Furthest].Position)
      Furthest = Id;
    Expanded.addState(false);
    forEachLeg(Id, [&](const Successor &Made, StateId To) {
      Expanded.addEdge(Made.isInternal() ? InternalLabel : TrueLabel, To);
    });
    if (loops() && (llvm::has_single_bit(Id) || Id + 1 == Pairs.size()))
      if (std::vector<StateId> Path = findLasso(); !Path.empty())
        return follow(Path, true);
    if (Error E = Check())
      return E;
  }
  return follow(pathTo(Furthest), false);
}

Expected<Run> draw::findRun(System &Sys, const Counterexample &Wanted,
                            Budget &Limits) {
  return RunSearch(Sys, Wanted, Limits).run();
}
