//===- Lasso.cpp - Judging a trace that repeats for ever ------------------===//

#include "Lasso.h"

using namespace fvs;

/// A ghost that counts may never repeat.
static constexpr uint64_t MaxRounds = 1 << 17;

namespace {

class LassoRun {
public:
  LassoRun(const Plan &P, const Machine &Mc, Instances States,
           GhostTables Ghosts, ArrayRef<CycleStep> Cycle,
           std::vector<LassoFinding> &Findings)
      : P(P), Mc(Mc), States(std::move(States)), Ghosts(std::move(Ghosts)),
        Cycle(Cycle), Findings(Findings), Machines(P) {}

  /// The number of rounds after which everything is as it is now, once it has
  /// come to that; 0 if nothing is left to judge.
  uint64_t settle();
  void judgeMarks(uint64_t Period);

private:
  bool round(bool LooksAhead, function_ref<void()> StepMachine);
  void flush(uint64_t Line, uint64_t When);

  const Plan &P;
  const Machine &Mc;
  Instances States;
  GhostTables Ghosts;
  ArrayRef<CycleStep> Cycle;
  std::vector<LassoFinding> &Findings;
  Stepper Machines;
  uint64_t Time = 0;
};

} // namespace

void LassoRun::flush(uint64_t Line, uint64_t When) {
  for (LogFinding &F : Machines.Found) {
    F.Line = Line;
    if (When != LassoFinding::Never && F.Detail.empty())
      F.Detail = "in round " + std::to_string(When / Cycle.size() + 2) +
                 " of the loop";
    Findings.push_back({std::move(F), When});
  }
  Machines.Found.clear();
}

/// False if a ghost fails.
bool LassoRun::round(bool LooksAhead, function_ref<void()> StepMachine) {
  for (const auto &[Row, Taken] : Cycle) {
    Machines.show(Taken, Row.Column, &Ghosts);
    if (!llvm::all_of(Mc.Ghosts,
                      [&](unsigned G) { return Machines.prepareGhost(G); })) {
      Machines.reportFailure(Mc, nullptr);
      flush(Row.Line, Time);
      return false;
    }
    StepMachine();
    Machines.commitGhosts();
    if (LooksAhead && Mc.Affected[P.lookColumn()]) {
      Machines.show(Taken, P.lookColumn(), &Ghosts);
      Machines.step(Mc, States);
    }
    flush(Row.Line, Time++);
  }
  return true;
}

/// Brent's cycle detection.
uint64_t LassoRun::settle() {
  const Instances AllDead(Mc.Slices.size(), Machine::Dead, false);
  for (uint64_t Span = 1; Span <= MaxRounds + 2 * Mc.numStates(); Span *= 2) {
    Instances OldStates = States;
    std::vector<Instances> OldGhosts = Ghosts.Now;
    for (uint64_t Period = 1; Period <= Span; ++Period) {
      if (States == AllDead || !round(true, [&] { Machines.step(Mc, States); }))
        return 0;
      if (States == OldStates && Ghosts.Now == OldGhosts)
        return Period;
    }
  }
  Machines.report(LogFinding::Unknown, Mc, nullptr);
  Machines.Found.back().Detail = "its ghosts keep changing as the loop repeats";
  flush(Cycle.back().Row.Line, LassoFinding::Never);
  return 0;
}

void LassoRun::judgeMarks(uint64_t Period) {
  std::vector<std::vector<Value>> Listed(Mc.Slices.size());
  for (auto [Depth, Values] : llvm::enumerate(Listed))
    States.values(Depth, Values);
  // The upper half of a leaf numbers the marks that the instance has met.
  SmallVector<MarkSet> MarkSets = {0};
  auto Take = [&](Value Leaf, Edge Taken) {
    MarkSet Met = MarkSets[Leaf >> 32] | Taken.Marks;
    Value Index = llvm::find(MarkSets, Met) - MarkSets.begin();
    if (size_t(Index) == MarkSets.size())
      MarkSets.push_back(Met);
    return Index << 32 | (Taken.To + 1);
  };
  for (; Period; --Period)
    round(false, [&] { Machines.stepAll(Mc, States, Listed, Take); });
  States.forEach([&](const Value *Bound, Value Leaf) {
    if (Leaf == Machine::Dead || !Mc.isRealBinding(Bound) ||
        Mc.Language.Accept.accepts(MarkSets[Leaf >> 32]))
      return;
    Machines.report(LogFinding::Violated, Mc, Bound);
    Machines.Found.back().Detail = "as the loop repeats for ever";
  });
  flush(Cycle.back().Row.Line, LassoFinding::Never);
}

void fvs::judgeLasso(const Plan &P, const Machine &Mc, Instances States,
                     GhostTables Ghosts, ArrayRef<CycleStep> Cycle,
                     std::vector<LassoFinding> &Findings) {
  LassoRun Run(P, Mc, std::move(States), std::move(Ghosts), Cycle, Findings);
  if (uint64_t Period = Run.settle(); Period && Mc.FollowsLanguage)
    Run.judgeMarks(Period);
}
