//===- Readings.cpp - The orders that fit what a program has said ---------===//

#include "fvs/Testing/Readings.h"

using namespace fvs;
using namespace fvs::testing;

/// Beyond this, readings are dropped, and a failure is then in doubt.
static constexpr size_t MaxReadings = 256;

void Readings::start() {
  All = {{Model.start(), G ? 0 : NoState}};
  Settled.clear();
  Race.reset();
}

bool Readings::extend(Reading &R, StepId Taken) {
  Position Next = Model.take(R.At, Taken);
  if (!Next)
    return false;
  EdgeId E = R.Node == NoState ? NoEdge : G->find(R.Node, Taken);
  R.At = Next;
  R.Node = E == NoEdge ? NoState : G->Arcs[E].To;
  R.Tail.emplace_back(Taken, E);
  return true;
}

bool Readings::keep(function_ref<Position(Position)> Narrow) {
  size_t NumKept = 0;
  for (Reading &R : All) {
    Position Left = Narrow(R.At);
    if (!Left || llvm::any_of(ArrayRef(All).take_front(NumKept),
                              [&](auto &Kept) { return Kept.At == Left; }))
      continue;
    R.At = Left;
    if (&R != &All[NumKept++])
      All[NumKept - 1] = std::move(R);
  }
  if (NumKept)
    All.resize(NumKept);
  return NumKept;
}

bool Readings::take(StepId Taken) {
  if (All.size() > 1)
    keep([&](Position At) {
      return Model.take(At, Taken) ? At : Oracle::Nowhere;
    });
  return llvm::all_of(All, [&](Reading &R) { return extend(R, Taken); });
}

bool Readings::takeAmong(StepId Call, std::optional<StepId> Taken,
                         std::deque<StepId> &Events, size_t NumEarly) {
  if (All.size() == 1 && (!NumEarly || !Model.take(at(), Events[0])))
    return Taken && take(*Taken);
  // An event waits only while the model cannot take it, so the readings that
  // take the most win.
  std::vector<Reading> Best;
  size_t Most = 0;
  bool IsRace = false;
  auto Add = [&](Reading R, size_t NumTaken) {
    extend(R, *Taken);
    while (NumTaken != NumEarly && extend(R, Events[NumTaken]))
      ++NumTaken;
    if (NumTaken > Most)
      Best.clear();
    Most = std::max(Most, NumTaken);
    if (NumTaken != Most ||
        llvm::any_of(Best, [&](auto &Other) { return Other.At == R.At; }))
      return;
    if (Best.size() == MaxReadings)
      Race = length();
    else
      Best.push_back(std::move(R));
  };
  for (Reading R : All)
    for (size_t NumBefore = 0;; ++NumBefore) {
      if (Taken && Model.take(R.At, *Taken))
        Add(R, NumBefore);
      else
        IsRace |= Model.options(R.At, Call).empty();
      if (NumBefore == NumEarly || !extend(R, Events[NumBefore]))
        break;
    }
  if (IsRace)
    Race = length();
  // The race explains the events better than a reading that leaves some over.
  if (Best.empty() || (IsRace && Most != NumEarly))
    return false;
  All = std::move(Best);
  Events.erase(Events.begin(), Events.begin() + Most);
  return true;
}

void Readings::commit(bool IsCovered) {
  for (auto [Taken, E] : All[0].Tail) {
    Settled.push_back(Taken);
    if (IsCovered && E != NoEdge)
      Covered.set(E);
  }
  All[0].Tail.clear();
}

void Readings::settle() {
  if (All.size() == 1 && !Race)
    commit(/*IsCovered=*/true);
}

std::vector<StepId> Readings::finish(bool HasPassed) {
  commit(HasPassed);
  return std::exchange(Settled, {});
}
