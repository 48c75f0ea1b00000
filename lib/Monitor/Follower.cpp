//===- Follower.cpp - The runs of a system that fit a trace ---------------===//

#include "Follower.h"
#include "fvs/Analysis/Emptiness.h"
#include "fvs/Engine/LookAhead.h"
#include "fvs/Engine/Sampling.h"
#include "fvs/IR/Composition.h"
#include "fvs/Monitor/SafeStates.h"
#include "llvm/ADT/SetVector.h"
#include <map>

using namespace fvs;

/// The most runs that may fit one trace.
static constexpr size_t MaxRuns = 1 << 20;
static constexpr size_t MinLookAhead = 16;

Follower::Follower(const Plan &P, System &Sys, const Machine *Rule,
                   std::vector<const Signal *> Watched, StepTable &Steps,
                   Budget &Limits, std::vector<LogFinding> &Found)
    : P(P), Sys(Sys), Rule(Rule), Watched(std::move(Watched)), Steps(Steps),
      Limits(Limits), Found(Found), Machines(P),
      Safe(findSafeStates(P.M.Ctx, Sys.unit())), Exits(1) {
  Sets.insert({});
}

uint32_t Follower::number(const State &S) {
  auto [Entry, IsNew] = Numbers.try_emplace(P.M.Ctx.tuple(S), States.size());
  if (IsNew) {
    States.push_back(Entry->first);
    Lives.push_back(Safe[Safe.size() == 1 ? 0 : S[0]] ? Live : Unasked);
    for (auto [Slot, V] : llvm::zip_equal(Sys.slots(), S))
      if (Slot->Ty->K > Type::Opaque)
        Weight += P.M.Ctx.parts(V).size();
  }
  return Entry->second;
}

SmallVector<Follower::Run> Follower::runs(SetId Set) const {
  SmallVector<Run> Result;
  for (InternTable::Key K = Sets[Set]; !K.empty(); K = K.drop_front(2))
    Result.emplace_back(K[0], K[1]);
  return Result;
}

void Follower::fail(const Failure &Why) {
  // The error is the system's, and only leaves a rule about it unjudged.
  bool IsError = Why.K == Failure::ModelError && !Rule;
  if (!Stopped)
    Stopped = {IsError ? LogFinding::Error : LogFinding::Unknown, Why.Message,
               Why.Loc};
}

void Follower::fail(Error E) {
  if (E)
    fail(Failure{Failure::TooLarge, llvm::toString(std::move(E)), {}});
}

void Follower::report(const Stop &Why) {
  LogFinding F{.K = Why.K, .Units = {&Sys.unit()}};
  if (Rule) {
    Machines.report(Why.K, *Rule, nullptr);
    F = std::move(Machines.Found.back());
    Machines.Found.clear();
  }
  F.Detail = Why.Detail;
  F.Loc = Why.Loc;
  Found.push_back(std::move(F));
}

std::vector<SignalValue> Follower::signalsAt(uint32_t Number) {
  std::vector<SignalValue> Result;
  State S = state(Number);
  for (const Signal *Sig : Watched)
    fail(forEachBinding(P.M.Ctx, Sig->Params, [&](ArrayRef<Binding> Bound) {
      auto Args = llvm::to_vector<1>(llvm::make_second_range(Bound));
      Answer Shown = Sys.signal(*Sig, Args, S);
      if (Shown.Fault)
        fail(*Shown.Fault);
      Result.push_back({Sig, Args, Shown.Val});
      return Error::success();
    }));
  return Result;
}

Step Follower::withSignals(uint32_t Number, Step Taken) {
  // These come first, and so hide any that the log gives.
  std::vector<SignalValue> Own = signalsAt(Number);
  Taken.Signals.insert(Taken.Signals.begin(), Own.begin(), Own.end());
  return Taken;
}

StateId Follower::stepRule(Run From, const Step &Taken) {
  if (!Rule)
    return From.second;
  Step Shown = withSignals(From.first, Taken);
  if (Stopped)
    return Machine::Dead;
  Machines.show(Shown, Taken.Ev ? Taken.Ev->Index : P.otherColumn());
  StateId To = Machines.next(*Rule, From.second);
  for (const LogFinding &F : Machines.Found)
    if (F.K != LogFinding::Violated && !Stopped)
      Stopped = {F.K, F.Detail, F.Loc};
  Machines.Found.clear();
  return To;
}

Follower::Run Follower::arrive(uint32_t Number, StateId At) {
  if (!Rule || At == Machine::Dead || Stopped)
    return {Number, At};
  std::vector<SignalValue> Shown = signalsAt(Number);
  // A signal's error is reported when a step shows it.
  if (std::exchange(Stopped, std::nullopt))
    return {Number, At};
  for (unsigned Column : llvm::seq(P.lookColumn()))
    if (canHoldWith(P.M, Rule->next(At, Column), Shown))
      return {Number, At};
  // Taking a step tells an error in the rule from a violation.
  return {Number, stepRule({Number, At}, {})};
}

std::optional<Follower::Run> Follower::take(Run From, const Move &M,
                                            const State &To, const Step &Around,
                                            bool *IsShown) {
  if (M.Fault) {
    fail(*M.Fault);
    return std::nullopt;
  }
  if (!M.isInternal()) {
    if (M.Taken.Ev != Around.Ev || M.Taken.Args != Around.Args ||
        !holdsAt(P.M, M.On, Around))
      return std::nullopt;
    return arrive(number(To), stepRule(From, Around));
  }
  uint32_t Target = number(To);
  auto SameValue = [](const SignalValue &A, const SignalValue &B) {
    return A.Val == B.Val;
  };
  if (std::ranges::equal(signalsAt(From.first), signalsAt(Target), SameValue))
    return Run(Target, From.second);
  if (IsShown)
    *IsShown = true;
  return arrive(Target, stepRule(From, {.Signals = Around.Signals}));
}

/// Whether some trace of the system goes on from the state \p Number.
bool Follower::isLive(uint32_t Number) {
  if (Lives[Number] != Unasked)
    return Lives[Number] != Doomed;
  llvm::DenseMap<uint32_t, StateId> Seen = {{Number, 0}};
  // Each state, and the position of the one that led to it.
  std::vector<std::pair<uint32_t, StateId>> Queue = {{Number, NoState}};
  Graph Ahead;
  uint64_t MostWeight = Weight + MaxGrowth;
  for (StateId At = 0; At != Queue.size() && At != LookAhead &&
                       Queue.size() < 16 * LookAhead && Weight < MostWeight;
       ++At) {
    State S = state(Queue[At].first);
    Answer Final = Sys.isFinal(S);
    bool GoesOn = Lives[Queue[At].first] == Live || Final.Val || Final.Fault;
    Ahead.addState(false);
    if (!GoesOn && Lives[Queue[At].first] != Doomed)
      for (const Successor &Move : Sys.successors(S)) {
        // An error is reported if a trace gets that far.
        GoesOn = Move.Fault.has_value();
        if (GoesOn)
          break;
        auto [Entry, IsNew] = Seen.try_emplace(number(Move.To), Queue.size());
        if (IsNew)
          Queue.emplace_back(Entry->first, At);
        Ahead.addEdge(Move.isInternal() ? InternalLabel : TrueLabel,
                      Entry->second);
      }
    if (GoesOn) {
      for (; At != NoState; At = Queue[At].second)
        Lives[Queue[At].first] = Live;
      return true;
    }
  }
  std::optional<llvm::BitVector> Endless;
  Ahead.Accept = Acceptance::all();
  if (Ahead.numStates() == Queue.size())
    Endless = llvm::expectedToOptional(findLiveStates(Ahead, false, Limits));
  else
    LookAhead = std::max(LookAhead / 2, MinLookAhead);
  for (auto [At, Entry] : llvm::enumerate(Queue))
    if (Lives[Entry.first] == Unasked)
      Lives[Entry.first] = !Endless || (*Endless)[At] ? Live : Doomed;
  return Lives[Number] == Live;
}

void Follower::addInternalRuns(SmallVectorImpl<Run> &Seeds, const Step &Last) {
  llvm::SetVector<Run> Runs(Seeds.begin(), Seeds.end());
  uint64_t MostWeight = Weight + MaxGrowth;
  for (size_t I = 0; I != Runs.size() && !Stopped; ++I) {
    for (const Successor &Move :
         Sys.successors(state(Runs[I].first), StepFilter::internal()))
      if (std::optional<Run> To = take(Runs[I], Move, Move.To, Last))
        Runs.insert(*To);
    fail(I < MaxRuns && Weight < MostWeight
             ? Limits.check(I, "the set of runs that fit the log")
             : limitError("too many runs fit the log"));
  }
  Seeds = Runs.takeVector();
}

Follower::SetId Follower::close(SmallVector<Run> Runs, const Step &Last) {
  if (Sys.hasInternalSteps())
    addInternalRuns(Runs, Last);
  if (Stopped)
    return Done;
  auto CanGoOn = [&](Run R) {
    return Rule ? R.second != Machine::Dead : isLive(R.first);
  };
  if (Runs.empty() && Rule)
    Stopped = {LogFinding::Unknown,
               ("its signals come from '" + Sys.unit().Name +
                "', which has no such step")
                   .str()};
  else if (llvm::none_of(Runs, CanGoOn))
    Stopped = {LogFinding::Violated,
               Rule           ? ""
               : Runs.empty() ? "it has no such step"
                              : "it can neither finish nor go on for ever"};
  if (Stopped)
    return Done;

  return numberSet(Runs);
}

Follower::SetId Follower::numberSet(SmallVectorImpl<Run> &Runs) {
  llvm::sort(Runs);
  Runs.erase(llvm::unique(Runs), Runs.end());
  SmallVector<uint32_t> Key;
  for (Run R : Runs)
    Key.append({R.first, R.second});
  SetId Set = Sets.insert(Key);
  Exits.resize(Sets.size());
  return Set;
}

void Follower::keepOnly(ArrayRef<SetId *> InUse, std::vector<Value> &Roots) {
  std::map<SetId, SmallVector<Run, 0>> Kept;
  for (const SetId *Set : InUse)
    if (!Kept.contains(*Set))
      Kept[*Set] = runs(*Set);
  std::vector<Value> OldStates = std::exchange(States, {});
  Numbers.clear();
  Lives.clear();
  Next.clear();
  Exits.assign(1, {});
  Stops.clear();
  Sets.clear();
  Sets.insert({});
  llvm::DenseMap<SetId, SetId> NewIds;
  for (auto &[Set, Runs] : Kept) {
    for (Run &R : Runs)
      R.first = number(State(P.M.Ctx.parts(OldStates[R.first])));
    NewIds[Set] = numberSet(Runs);
  }
  for (SetId *Set : InUse)
    *Set = NewIds[*Set];
  llvm::append_range(Roots, States);
}

/// The transitions without data or rivals are a table already. Reading them in
/// order costs far less than evaluating each when a trace comes to it.
void Follower::rememberPlainSteps() {
  const auto *A = dyn_cast<GuardedAutomaton>(&Sys.unit());
  if (!A || Rule || !A->Variables.empty() || Sys.hasInternalSteps())
    return;
  std::vector<SmallVector<const Transition *, 4>> Outgoing(A->States.size());
  for (const Transition &T : A->Transitions)
    Outgoing[T.From].push_back(&T);
  std::vector<SetId> SetOf;
  for (Value Control : llvm::seq<Value>(Outgoing.size())) {
    SmallVector<Run, 1> Alone = {{number({Control}), 0}};
    SetOf.push_back(numberSet(Alone));
  }
  std::vector<unsigned> Ways(P.otherColumn());
  for (ArrayRef<const Transition *> Own : Outgoing) {
    for (const Transition *T : Own)
      ++Ways[T->Ev->Index];
    for (const Transition *T : Own)
      if (std::exchange(Ways[T->Ev->Index], 0) == 1 && !T->Guard &&
          T->Body.empty() && T->Ev->Params.empty() &&
          Safe[Safe.size() == 1 ? 0 : T->To])
        remember(SetOf[T->From], Steps.insert({T->Ev}), SetOf[T->To]);
  }
}

Follower::SetId Follower::start() {
  if (auto It = Next.find({Done, 0}); It != Next.end())
    return recall(It->second);
  // After a sweep, what is needed again is found step by step.
  if (!std::exchange(HasStarted, true))
    rememberPlainSteps();
  SmallVector<Run> Runs;
  fail(Sys.forEachStart([&](const Successor &Start) {
    if (Start.Fault)
      fail(*Start.Fault);
    else
      Runs.push_back(arrive(number(Start.To), Rule ? Rule->Start : 0));
    return Runs.size() < MaxRuns ? Error::success()
                                 : limitError("it has too many start states");
  }));
  return remember(Done, 0, close(std::move(Runs), {}));
}

Follower::SetId Follower::remember(SetId From, uint32_t StepId, SetId To) {
  if (Stopped) {
    Stops.push_back(*std::exchange(Stopped, std::nullopt));
    return recall(Next[{From, StepId}] = ~int64_t(Stops.size() - 1));
  }
  if (From != Done && StepId < MaxExitSteps && To <= UINT32_MAX / MaxExitSteps)
    for (uint32_t &Exit : Exits[From])
      if (!Exit) {
        Exit = To * MaxExitSteps + StepId;
        return To;
      }
  return Next[{From, StepId}] = To;
}

Follower::SetId Follower::recall(int64_t Entry) {
  if (Entry < 0)
    report(Stops[~Entry]);
  return Entry < 0 ? Done : Entry;
}

Follower::SetId Follower::stepSlowly(SetId From, uint32_t StepId) {
  if (From == Done)
    return From;
  if (auto It = Next.find({From, StepId}); It != Next.end())
    return recall(It->second);
  const Step &Taken = Steps[StepId];
  if (skips(Taken))
    return From;
  SmallVector<Run> Runs;
  if (Taken.Ev)
    for (Run R : runs(From))
      for (const Successor &Move :
           Sys.successors(state(R.first), StepFilter::exactly(Taken)))
        if (std::optional<Run> To = take(R, Move, Move.To, Taken))
          Runs.push_back(*To);
  return remember(From, StepId, close(std::move(Runs), Taken));
}

/// Those of \p Runs that can show nothing more: they stop, or they go round in
/// internal steps that change no signal.
llvm::BitVector Follower::findEnds(ArrayRef<Run> Runs, const Step &Last) {
  llvm::BitVector Ends(Runs.size());
  Graph Quiet;
  Quiet.Accept = Acceptance::all();
  for (auto [I, R] : llvm::enumerate(Runs)) {
    State S = state(R.first);
    std::vector<Successor> Moves = Sys.successors(S, StepFilter::internal());
    Ends[I] = Moves.empty() ||
              (!stopsOnlyWhenStuck(Sys.unit()) && Sys.isFinal(S).Val);
    Quiet.addState(false);
    for (const Successor &Move : Moves) {
      bool IsShown = false;
      std::optional<Run> To = take(R, Move, Move.To, Last, &IsShown);
      if (To && !IsShown)
        Quiet.addEdge(TrueLabel, llvm::lower_bound(Runs, *To) - Runs.begin());
    }
  }
  Components Parts(Quiet);
  for (uint32_t Part : llvm::seq(Parts.size()))
    if (Parts.summarize(Quiet, Part).HasCycle)
      for (StateId S : Parts.states(Part))
        Ends.set(S);
  // Otherwise the system never rests, and the log stops somewhere on the way.
  return Ends.any() ? Ends : Ends.flip();
}

void Follower::finish(SetId At, const Step &Last, bool IsOpen) {
  if (At == Done)
    return;
  SmallVector<Run> Runs = runs(At);
  std::string OnSomeRun =
      ("on a run of '" + Sys.unit().Name + "' that fits the log").str();
  if (!Rule) {
    std::optional<Failure> Fault;
    for (Run R : Runs) {
      Answer Final = Sys.isFinal(state(R.first));
      if (Final.Fault)
        Fault = Final.Fault;
      else if (Final.Val)
        return;
    }
    if (Fault)
      fail(*Fault);
    else
      Stopped = {LogFinding::Pending, "it is not in a final state"};
  } else if (llvm::is_contained(llvm::make_second_range(Runs), Machine::Dead)) {
    Stopped = {IsOpen ? LogFinding::Pending : LogFinding::Violated, OnSomeRun};
  } else if (llvm::any_of(Rule->Units, [](const Unit *U) {
               return U->Purpose == Role::Rule;
             })) {
    llvm::BitVector Ends = findEnds(Runs, Last);
    for (unsigned I : Ends.set_bits())
      if (!Rule->Final[stepRule(Runs[I], {.Signals = Last.Signals})] &&
          !Stopped)
        Stopped = {LogFinding::Pending, Runs.size() > 1 ? OnSomeRun : ""};
  }
  if (Stopped)
    report(*std::exchange(Stopped, std::nullopt));
}
