//===- Runner.cpp - Following, steering and shrinking tests ---------------===//

#include "fvs/Testing/Runner.h"
#include <chrono>

using namespace fvs;
using namespace fvs::testing;

/// How often the program may turn off an edge before tests stop aiming at it.
static constexpr unsigned MaxRefusals = 16;
/// How many events in a row a test waits for, before a call or its end.
static constexpr unsigned MaxEventsInARow = 1000;
static constexpr std::chrono::seconds ShrinkingTime(10);

/// Whether the program took just that step.
bool Runner::perform(StepId Planned) {
  size_t Before = Now.Steps.size();
  auto IsTaken = [&] {
    return Now.Steps.size() > Before && Now.Steps.back() == Planned;
  };
  if (Steps.isObservable(Planned)) {
    while (!IsTaken() && takeQueued())
      ;
    if (!IsTaken() && !isOver() && Model.take(At, Planned))
      awaitEvent();
  } else {
    StepId Call = Steps.callOf(Planned);
    bool IsWhole =
        Steps[Planned].Args.size() == Steps[Planned].Ev->Params.size();
    for (unsigned Round = 0; Round != MaxEventsInARow && !isOver(); ++Round) {
      if (takeQueued())
        continue;
      if ((IsWhole && Model.take(At, Planned)) ||
          !Model.options(At, Call).empty()) {
        call(Call);
        break;
      }
      if (!Model.owesEvent(At) || !awaitEvent())
        break;
    }
  }
  return IsTaken() && Now.Steps.size() == Before + 1;
}

void Runner::follow(ArrayRef<StepId> Plan) {
  for (StepId Planned : Plan) {
    if (isOver())
      return;
    bool IsAsPlanned = perform(Planned);
    Now.Diverged |= !IsAsPlanned && Now.K == Outcome::Passed;
  }
}

void Runner::leadToFinal() {
  for (unsigned Refused = 0; !isOver() && !Model.isFinal(At);) {
    EdgeId E = Node == NoState ? NoEdge : G->ToFinal[Node];
    if (E == NoEdge || Refused == MaxRefusals)
      Now.K = Outcome::Inconclusive;
    else
      Refused += !perform(G->Arcs[E].On);
  }
}

Expected<Outcome> Runner::run(ArrayRef<StepId> Plan) {
  begin();
  follow(Plan);
  if (G) {
    leadToFinal();
  } else if (!isOver() && !Model.isFinal(At)) {
    // Without a graph there is no way to go on to where the plan ends.
    Position Planned = Model.start();
    for (StepId Id : Plan)
      Planned = Model.take(Planned, Id);
    if (Planned && Model.isFinal(Planned))
      Now.K = Outcome::Inconclusive;
  }
  return end();
}

std::vector<EdgeId> Runner::pathToMissed(StateId From) {
  llvm::DenseMap<StateId, EdgeId> Reached = {{From, NoEdge}};
  std::vector<StateId> Work = {From};
  for (size_t I = 0; I != Work.size(); ++I)
    for (EdgeId E : G->edges(Work[I])) {
      if (!G->isCoverable(E) || Refusals.lookup(E) >= MaxRefusals)
        continue;
      if (Reached.try_emplace(G->Arcs[E].To, E).second)
        Work.push_back(G->Arcs[E].To);
      if (Covered[E])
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
  return G && !Covered.all() && !pathToMissed(0).empty();
}

Expected<Outcome> Runner::runMissed() {
  begin();
  while (!isOver() && Node != NoState) {
    std::vector<EdgeId> Path = pathToMissed(Node);
    if (Path.empty())
      break;
    for (EdgeId E : Path)
      if (!perform(G->Arcs[E].On)) {
        ++Refusals[E];
        break;
      }
  }
  leadToFinal();
  return end();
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
  SmallVector<const Event *> Left;
  for (const Event *Ev : Model.system().unit().Shows.Offers)
    if (!Steps.isObservable(*Ev))
      Left.push_back(Ev);
  while (!Left.empty()) {
    std::swap(Left[Random() % Left.size()], Left.back());
    const Event &Ev = *Left.pop_back_val();
    ArrayRef<Field> Params = ArrayRef(Ev.Params).drop_back(Steps.hasResult(Ev));
    // Guessing spares listing the arguments, which may be many.
    for (unsigned Guess = 0; Guess != NumGuessesIfOpen; ++Guess) {
      if (Guess == NumGuesses) {
        Oracle::Options All = Model.options(At, Steps.intern(Ev));
        if (!All.Listed.empty())
          return Steps.callOf(All.Listed[Random() % All.Listed.size()]);
        if (!All.IsOpen)
          break;
      }
      SmallVector<Value> Args;
      for (const Field &Param : Params)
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
  while (Now.Steps.size() < Length && !isOver()) {
    if (takeQueued())
      continue;
    if (std::optional<StepId> Call = pickCall(Random))
      call(*Call);
    else if (!awaitEvent())
      break;
  }
  return end();
}

Outcome Runner::shrink(Outcome Failure) {
  auto Deadline = std::chrono::steady_clock::now() + ShrinkingTime;
  size_t Original = Failure.Steps.size();
  llvm::BitVector CoveredByTests = Covered;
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
  std::vector<StateId> Nodes = {0};
  for (StepId Taken : Failure.Steps)
    if (EdgeId E = G ? G->find(Nodes.back(), Taken) : NoEdge; E != NoEdge)
      Nodes.push_back(G->Arcs[E].To);
    else
      break;
  for (size_t Kept = 1; Kept < Nodes.size() && !MustStop; Kept *= 2) {
    size_t Cut = Nodes.size() - 1 - Kept;
    std::vector<StepId> Plan = G->stepsOf(G->pathTo(Nodes[Cut]));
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
  Covered = std::move(CoveredByTests);
  Failure.Diverged = false;
  return Failure;
}
