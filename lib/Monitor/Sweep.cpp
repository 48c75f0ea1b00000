//===- Sweep.cpp - Keeping a checker's memory from growing with the log ---===//
//
// The values, steps and states that a log leads to are numbered and cached. Now
// and then, all are dropped but those that some trace still has.
//
//===----------------------------------------------------------------------===//

#include "CheckerImpl.h"

using namespace fvs;

/// How many words may pile up, beyond twice those that are in use.
static constexpr size_t Slack = 1 << 20;
/// Once all histories together have so many steps, only short ones are kept.
static constexpr size_t MaxRemembered = 1 << 21, ShortHistory = 1000;

void CheckerImpl::remember(TraceData &T, uint32_t StepId) {
  T.Steps.push_back(StepId);
  T.IsTooLong =
      T.Steps.size() >
      (++NumRemembered > MaxRemembered ? ShortHistory : History::MaxSteps);
  if (T.IsTooLong)
    NumRemembered -= std::exchange(T.Steps, {}).size();
}

/// About how many words a sweep looks at.
size_t CheckerImpl::footprint() const {
  size_t Words = Sweeps->size() + Steps.size() * sizeof(Step) / 8;
  for (const Follower &F : Followers)
    Words += F.footprint();
  return Words;
}

void fvs::addValues(const Step &S, std::vector<Value> &Values) {
  llvm::append_range(Values, S.Args);
  for (const SignalValue &Given : S.Signals) {
    llvm::append_range(Values, Given.Args);
    Values.push_back(Given.Val);
  }
}

void CheckerImpl::addRoots(const TraceData &T,
                           std::vector<Value> &Roots) const {
  auto AddKeys = [&](const Instances &Tree, size_t NumVariables) {
    for (size_t Depth : llvm::seq(NumVariables))
      Tree.values(Depth, Roots);
  };
  for (unsigned Machine : Others)
    if (Places[Machine].K == Place::Tree)
      AddKeys(T.Trees[Places[Machine].Index],
              P.Machines[Machine].Slices.size());
  for (const std::vector<Instances> *Tables : {&T.Ghosts.Now, &T.Ghosts.After})
    for (auto [Tree, Ghost] : llvm::zip_equal(*Tables, P.Ghosts)) {
      AddKeys(Tree, Ghost.Slices.size());
      Tree.forEach([&](const Value *, Value V) { Roots.push_back(V); });
    }
  addValues(T.Closing, Roots);
}

void CheckerImpl::sweep(ArrayRef<Step> ToCome) {
  // A loop is kept whole.
  if (!Cycle.empty()) {
    SweepAt = SIZE_MAX;
    return;
  }
  std::vector<Value> Roots;
  for (const Step &S : ToCome)
    addValues(S, Roots);
  StepTable Old = std::exchange(Steps, {});
  std::vector<uint32_t> NewIds(Old.size(), UINT32_MAX);
  for (TraceData &T : Data) {
    addRoots(T, Roots);
    for (uint32_t &Id : T.Steps) {
      if (NewIds[Id] == UINT32_MAX) {
        NewIds[Id] = Steps.insert(Old[Id]);
        addValues(Old[Id], Roots);
      }
      Id = NewIds[Id];
    }
  }
  Replay.forgetSteps();
  for (auto [Index, F] : llvm::enumerate(Followers)) {
    std::vector<Follower::SetId *> InUse;
    for (size_t At = FirstFollower + Index; At < Numbers.size();
         At += NumNumbers)
      InUse.push_back(&Numbers[At]);
    F.keepOnly(InUse, Roots);
  }
  size_t Work = Roots.size() + Records.size() + NumRemembered / 2;
  Sweeps->sweep(std::move(Roots));
  SweepAt = 2 * footprint() + Work + Slack;
}
