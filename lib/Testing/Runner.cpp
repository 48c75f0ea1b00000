//===- Runner.cpp - Following, steering and shrinking tests ---------------===//

#include "fvs/Testing/Runner.h"
#include "llvm/Support/SaveAndRestore.h"
#include <chrono>

using namespace fvs;
using namespace fvs::testing;

/// How many events in a row a test waits for, before a call or its end.
static constexpr unsigned MaxEventsInARow = 1000;
/// The bounds on the way to a final state: how often the program may turn off
/// it, and how many steps a search for it tries.
static constexpr size_t MaxTurns = 1000, MaxTries = 1'000'000;
static constexpr std::chrono::seconds ShrinkingTime(10);

/// Whether the program took just that step next.
bool Runner::perform(StepId Planned) {
  size_t Before = Seen.length();
  // A call may have brought events with it.
  if (Cursor != Before && Seen.step(Cursor) == Planned) {
    ++Cursor;
    return true;
  }
  bool IsOnPlan = Cursor == Before;
  if (Steps.isObservable(Planned)) {
    auto IsTaken = [&] {
      return Seen.length() > Before && Seen.step(Seen.length() - 1) == Planned;
    };
    while (!IsTaken() && takeQueued())
      ;
    if (!IsTaken() && !isOver() && Model.take(Seen.at(), Planned))
      awaitEvent();
  } else {
    StepId Call = Steps.callOf(Planned);
    bool IsWhole =
        Steps[Planned].Args.size() == Steps[Planned].Ev->Params.size();
    if (PauseAt == Before && Queue.empty())
      receive(Moment, /*WantsAnswer=*/false);
    for (unsigned Round = 0; Round != MaxEventsInARow && !isOver(); ++Round) {
      if (takeQueued())
        continue;
      if ((IsWhole && Model.take(Seen.at(), Planned)) ||
          !Model.options(Seen.at(), Call).empty()) {
        call(Call);
        break;
      }
      if (!Model.owesEvent(Seen.at()) || !awaitEvent())
        break;
    }
  }
  for (Cursor = Before; Cursor != Seen.length();)
    if (Seen.step(Cursor++) == Planned)
      return IsOnPlan && Cursor == Before + 1;
  return false;
}

void Runner::follow(ArrayRef<StepId> Plan) {
  for (StepId Planned : Plan) {
    if (isOver())
      return;
    bool IsAsPlanned = perform(Planned);
    Now.Diverged |= !IsAsPlanned && Now.K == Outcome::Passed;
  }
}

/// Empty if no reading has a way round the steps that are refused.
std::vector<StepId> Runner::routeToFinal(const RefusedSteps &Refused) {
  std::vector<StepId> Route;
  if (Refused.empty() && Seen.node() != NoState)
    for (EdgeId E = G->ToFinal[Seen.node()]; E != NoEdge;
         E = G->ToFinal[G->Arcs[E].To])
      Route.push_back(G->Arcs[E].On);
  auto IsFinal = [&](Position At) { return Model.isFinal(At); };
  auto StepsAt = [&](Position At, SmallVectorImpl<StepId> &Next) {
    for (const Event *Ev : Model.system().unit().Shows.Offers)
      for (StepId On : Model.options(At, *Ev).Listed)
        if (Refused.lookup({At, On}) < MaxRefusals)
          Next.push_back(On);
  };
  for (size_t I = 0; Route.empty() && I != Seen.size(); ++I) {
    Seen.follow(I);
    Route = Model.findRoute(Seen.at(), IsFinal, StepsAt, MaxTries).Steps;
  }
  return Route;
}

void Runner::leadToFinal() {
  if (G && G->EndsAnywhere)
    return;
  RefusedSteps Refused;
  // When no way is left, each is tried once more, with whole time-outs.
  bool IsPatient = false;
  for (size_t Turn = 0; !isOver(); ++Turn) {
    for (size_t I = 0; I != Seen.size(); ++I)
      if (Model.isFinal(Seen.at(I)))
        return Seen.follow(I);
    std::vector<StepId> Route = routeToFinal(Refused);
    if (Turn == MaxTurns || (Route.empty() && (IsPatient || Refused.empty())))
      Now.K = Outcome::Inconclusive;
    if (Route.empty()) {
      IsPatient = true;
      Refused.clear();
    }
    Cursor = Seen.length();
    for (StepId On : Route) {
      Position From = Seen.at();
      size_t Before = Seen.length();
      if (IsPatient)
        Silences.erase(From);
      if (perform(On))
        continue;
      Refused[{From, On}] += Seen.length() == Before ? MaxRefusals : 1;
      break;
    }
  }
}

/// A race does not come back time after time, at one step or at every call of
/// an action. A test that one has cut short passes as far as it went, and keeps
/// Raced.
Expected<Outcome> Runner::confirm(Expected<Outcome> First) {
  if (!First || !First->Raced)
    return First;
  llvm::SaveAndRestore Pause(PauseAt, {First->Raced->At});
  auto Suspects = Crossed;
  // The program's choices may keep some tries from the call.
  constexpr unsigned MaxRetries = 4 * MaxRefusals;
  bool IsSame = true;
  for (unsigned Try = 1; !IsSame || Try <= MaxRefusals; ++Try) {
    begin();
    follow(First->Steps);
    Expected<Outcome> Again = end();
    if (!Again || Again->K == Outcome::Failed)
      return Again;
    IsSame &= Again->Raced && Again->Steps == First->Steps;
    unsigned Streak = Suspects.empty() ? 0 : UINT_MAX;
    for (const Event *Ev : Suspects)
      Streak = std::min(Streak, Streaks.lookup(Ev));
    if (Streak >= MaxRefusals)
      break;
    if (!IsSame && (!Streak || Try == MaxRetries)) {
      First->Steps.resize(First->Raced->NumSettled);
      return Outcome{
          .Steps = First->Steps, .Diverged = true, .Raced = First->Raced};
    }
  }
  if (std::vector<EdgeId> Path =
          G ? G->follow(First->Steps) : std::vector<EdgeId>();
      !Path.empty())
    Refusals[Path.back()] = MaxRefusals;
  // A shorter trace may show the same fault without the race.
  PauseAt.reset();
  return shrink(std::move(*First));
}

Expected<Outcome> Runner::run(ArrayRef<StepId> Plan) {
  // A counterexample, or a log, need not end in a final state.
  Position End = G ? Oracle::Nowhere : Model.start();
  for (size_t I = 0; End && I != Plan.size(); ++I)
    End = Model.take(End, Plan[I]);
  llvm::SaveAndRestore Pause(PauseAt);
  for (unsigned Try = 1;; ++Try) {
    begin();
    follow(Plan);
    if (G || Model.isFinal(End))
      leadToFinal();
    Expected<Outcome> Result = end();
    // Without a graph, no later test goes for what a race has cut off.
    if (G || !Result || !Result->Raced || Try == MaxRefusals)
      return G ? confirm(std::move(Result)) : std::move(Result);
    PauseAt = Result->Raced->At;
  }
}

std::vector<EdgeId> Runner::pathToMissed(StateId From) {
  llvm::DenseMap<StateId, EdgeId> Reached = {{From, NoEdge}};
  std::vector<StateId> Work = {From};
  for (size_t I = 0; I != Work.size(); ++I)
    for (EdgeId E : G->edges(Work[I])) {
      if (!G->isCoverable(E) ||
          (covered()[E] ? Detours : Refusals).lookup(E) >= MaxRefusals)
        continue;
      if (Reached.try_emplace(G->Arcs[E].To, E).second)
        Work.push_back(G->Arcs[E].To);
      if (covered()[E])
        continue;
      std::vector<EdgeId> Path;
      for (; E != NoEdge; E = Reached[G->Arcs[E].From])
        Path.push_back(E);
      std::reverse(Path.begin(), Path.end());
      return Path;
    }
  return {};
}

bool Runner::hasMissed() {
  return G && !covered().all() && !pathToMissed(0).empty();
}

Expected<Outcome> Runner::runMissed() {
  begin();
  auto Refuse = [&](EdgeId E) { ++(covered()[E] ? Detours : Refusals)[E]; };
  // An edge that is taken in doubt counts only once the test has passed.
  EdgeId InDoubt = NoEdge;
  while (!isOver() && Seen.node() != NoState && InDoubt == NoEdge) {
    std::vector<EdgeId> Path = pathToMissed(Seen.node());
    if (Path.empty())
      break;
    Cursor = Seen.length();
    auto Turn =
        llvm::find_if(Path, [&](EdgeId E) { return !perform(G->Arcs[E].On); });
    if (Turn != Path.end())
      Refuse(*Turn);
    else if (covered()[Path.back()])
      Detours.clear();
    else
      InDoubt = Path.back();
  }
  leadToFinal();
  Expected<Outcome> Result = confirm(end());
  if (InDoubt != NoEdge && !covered()[InDoubt])
    Refuse(InDoubt);
  return Result;
}

/// Small numbers and the ends of a range find most faults.
static Value drawValue(Context &Ctx, const Type &T, std::mt19937_64 &Random) {
  if (T.K == Type::Int)
    return Random() % 4 ? Value(Random() % 9) - 3
                        : Value(Random() % 2001) - 1000;
  if (T.isInterval()) {
    uint64_t Span = uint64_t(T.High) - uint64_t(T.Low);
    uint64_t Offset = Span == UINT64_MAX ? Random() : Random() % (Span + 1);
    if (Span > 16 && Random() % 4 == 0)
      Offset = Random() % 2 ? Offset % 4 : Span - Offset % 4;
    return uint64_t(T.Low) + Offset;
  }
  if (Ctx.canList(T))
    return Ctx.allValues(T)[Random() % Ctx.allValues(T).size()];
  SmallVector<Value> Parts;
  for (const Field &F : T.Fields)
    Parts.push_back(drawValue(Ctx, *F.Ty, Random));
  if (T.K == Type::Record)
    return Ctx.tuple(Parts);
  if (!T.isCollection())
    return Ctx.defaultValue(T);
  Value Length = T.K == Type::Set
                     ? Value(Random() % 4)
                     : std::min<Value>(T.Low + Random() % 4, T.High);
  while (Length--)
    Parts.push_back(drawValue(Ctx, *T.Element, Random));
  return T.K == Type::Set ? Ctx.makeSet(T, Parts) : Ctx.tuple(Parts);
}

std::optional<StepId> Runner::pickCall(std::mt19937_64 &Random) {
  constexpr unsigned NumGuesses = 4, NumGuessesIfOpen = 64;
  Position At = Seen.at();
  SmallVector<const Event *> Left;
  for (const Event *Ev : Model.system().unit().Shows.Offers)
    if (!Steps.isObservable(*Ev))
      Left.push_back(Ev);
  while (!Left.empty()) {
    std::swap(Left[Random() % Left.size()], Left.back());
    const Event &Ev = *Left.pop_back_val();
    // Guessing spares listing the arguments, which may be many.
    for (unsigned Guess = 0; Guess != NumGuessesIfOpen; ++Guess) {
      if (Guess == NumGuesses) {
        Oracle::Options All = Model.options(At, Ev);
        if (!All.Listed.empty())
          return Steps.callOf(All.Listed[Random() % All.Listed.size()]);
        if (!All.Unlisted)
          break;
      }
      SmallVector<Value> Args;
      for (const Field &Param : Steps.argumentsOf(Ev))
        Args.push_back(drawValue(M.Ctx, *Param.Ty, Random));
      StepId Call = Steps.intern(Ev, Args);
      if (Steps.hasResult(Ev) ? !Model.options(At, Call).empty()
                              : Model.take(At, Call))
        return Call;
    }
  }
  return std::nullopt;
}

Expected<Outcome> Runner::walk(std::mt19937_64 &Random, size_t Length) {
  begin();
  while (Seen.length() < Length && !isOver()) {
    if (takeQueued())
      continue;
    if (std::optional<StepId> Call = pickCall(Random))
      call(*Call);
    else if (!awaitEvent())
      break;
  }
  return confirm(end());
}

Outcome Runner::shrink(Outcome Failure) {
  auto Deadline = std::chrono::steady_clock::now() + ShrinkingTime;
  size_t Original = Failure.Steps.size();
  llvm::BitVector CoveredByTests = covered();
  bool MustStop = false;
  auto Try = [&](ArrayRef<StepId> Plan) {
    begin();
    follow(Plan);
    // A limit ends the shrinking, but must not hide the failure.
    std::optional<Outcome> Got = llvm::expectedToStdOptional(end());
    MustStop = !Got || std::chrono::steady_clock::now() > Deadline;
    if (!Got || Got->K != Outcome::Failed ||
        Got->Steps.size() >= Failure.Steps.size())
      return false;
    Failure = std::move(*Got);
    Failure.ShrunkFrom = Original;
    return true;
  };

  // Most faults show on any path to the same edge.
  std::vector<EdgeId> Path =
      G ? G->follow(Failure.Steps) : std::vector<EdgeId>();
  for (size_t Kept = 1; Kept <= Path.size() && !MustStop; Kept *= 2) {
    size_t Cut = Path.size() - Kept;
    std::vector<StepId> Plan = G->stepsOf(G->pathTo(G->Arcs[Path[Cut]].From));
    llvm::append_range(Plan, ArrayRef(Failure.Steps).drop_front(Cut));
    if (Plan.size() < Original && Try(Plan))
      break;
  }

  // Then drop stretches, ever shorter; the short ones at every offset.
  constexpr size_t Short = 4;
  for (bool Shrank = true; std::exchange(Shrank, false);)
    for (size_t Width = std::max(Failure.Steps.size() / 2, Short); Width;
         Width = Width > 2 * Short ? Width / 2 : std::min(Width - 1, Short))
      for (size_t I = 0; I + Width < Failure.Steps.size() && !MustStop;) {
        std::vector<StepId> Plan = Failure.Steps;
        Plan.erase(Plan.begin() + I, Plan.begin() + I + Width);
        if (Try(Plan))
          Shrank = true;
        else
          I += Width > Short ? Width : 1;
      }
  Seen.Covered = std::move(CoveredByTests);
  Failure.Diverged = false;
  return Failure;
}
