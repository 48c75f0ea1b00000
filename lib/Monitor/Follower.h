//===- Follower.h - The runs of a system that fit a trace -----------------===//
//
// A follower judges a system, or a rule that reads the system's signals. Its
// states are sets of runs, closed under internal steps, and are made only as
// traces reach them, so the system may be infinite. A rule fails if it fails on
// some run that fits the whole trace.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_MONITOR_FOLLOWER_H
#define FVS_LIB_MONITOR_FOLLOWER_H

#include "History.h"
#include "Stepper.h"
#include "fvs/Engine/System.h"
#include <array>

namespace fvs {

class Follower {
public:
  using SetId = uint32_t;
  /// The state of a trace that needs no more judging.
  static constexpr SetId Done = 0;

  /// \p Rule, which reads \p Watched, is null to judge the system itself.
  Follower(const Plan &P, System &Sys, const Machine *Rule,
           std::vector<const Signal *> Watched, StepTable &Steps,
           Budget &Limits, std::vector<LogFinding> &Found);

  SetId start();
  SetId step(SetId From, uint32_t StepId) {
    // Which exit it is cannot be predicted, so this takes no branch on that.
    uint32_t Found = 0;
    for (uint32_t Exit : Exits[From])
      Found |= Exit & -uint32_t(Exit % MaxExitSteps == StepId);
    return Found ? Found / MaxExitSteps : stepSlowly(From, StepId);
  }
  /// The trace ends, after \p Last; if \p IsOpen, it may yet go on.
  void finish(SetId At, const Step &Last, bool IsOpen);
  /// The trace goes on with \p Cycle, which it has just been through, for ever.
  void repeat(SetId At, ArrayRef<uint32_t> Cycle);

  /// About how many words its tables take, beyond what a system of this size
  /// needs even without data.
  size_t footprint() const {
    size_t Size = States.size() + 2 * Sets.size() + Next.size();
    return 4 * (Size - std::min(Size, 4 * Sys.origins().size()));
  }
  /// Forgets all but the sets \p InUse, which get new numbers, and appends the
  /// values that those hold.
  void keepOnly(ArrayRef<SetId *> InUse, std::vector<Value> &Roots);

private:
  /// The number of the system's state, and the state of the rule.
  using Run = std::pair<uint32_t, StateId>;
  /// Why a set of runs ends the judging.
  struct Stop {
    LogFinding::Kind K;
    std::string Detail;
    Location Loc;
  };
  enum Liveness : uint8_t { Unasked, Live, Doomed };
  class LassoProduct;
  /// How much Weight one search may add: a list can grow without end.
  static constexpr uint64_t MaxGrowth = 1 << 22;

  uint32_t number(const State &S);
  State state(uint32_t Number) const {
    return State(P.M.Ctx.parts(States[Number]));
  }
  SetId numberSet(SmallVectorImpl<Run> &Runs);
  SmallVector<Run> runs(SetId Set) const;
  void fail(const Failure &Why);
  void fail(Error E);
  void report(const Stop &Why);

  std::vector<SignalValue> signalsAt(uint32_t Number);
  Step withSignals(uint32_t Number, Step Taken);
  StateId stepRule(Run From, const Step &Taken);
  /// The run in the state \p Number with the rule in \p At, which dies at once
  /// if that state's signals leave it no next step.
  Run arrive(uint32_t Number, StateId At);
  /// The run after \p M, a move from \p From to \p To; nothing if that is no
  /// move at the step \p Around, which also gives the free signals.
  std::optional<Run> take(Run From, const Move &M, const State &To,
                          const Step &Around, bool *IsShown = nullptr);
  bool skips(const Step &S) const { return Rule && !S.Ev; }
  void addInternalRuns(SmallVectorImpl<Run> &Runs, const Step &Last);
  SetId close(SmallVector<Run> Runs, const Step &Last);
  /// Notes that \p StepId leads to \p To, or to what has Stopped the work.
  SetId remember(SetId From, uint32_t StepId, SetId To);
  /// Reports an entry of Next that is a stop.
  SetId recall(int64_t Entry);
  void rememberPlainSteps();
  SetId stepSlowly(SetId From, uint32_t StepId);
  bool isLive(uint32_t Number);
  llvm::BitVector findEnds(ArrayRef<Run> Runs, const Step &Last);

  const Plan &P;
  System &Sys;
  const Machine *Rule;
  std::vector<const Signal *> Watched;
  StepTable &Steps;
  Budget &Limits;
  std::vector<LogFinding> &Found;
  Stepper Machines;
  llvm::BitVector Safe;
  /// How many states a search for a way to go on visits before it assumes one.
  /// Each search that is cut short halves this, or every step could cost one.
  size_t LookAhead = 20'000;

  /// Each is a tuple of the Context.
  std::vector<Value> States;
  llvm::DenseMap<Value, uint32_t> Numbers;
  std::vector<Liveness> Lives;
  /// The members of the collections in those states.
  uint64_t Weight = 0;
  InternTable Sets;
  /// By set, the first steps that were taken from it. Each is MaxExitSteps
  /// times the next set, plus the step; or 0. So they stay in the cache.
  std::vector<std::array<uint32_t, 4>> Exits;
  static constexpr uint32_t MaxExitSteps = 1 << 10;
  /// The steps that are not there lead to a set, or to Stops[~Number].
  llvm::DenseMap<std::pair<SetId, uint32_t>, int64_t> Next;
  std::vector<Stop> Stops;
  bool HasStarted = false;
  /// What has stopped the work in progress.
  std::optional<Stop> Stopped;
};

} // namespace fvs

#endif // FVS_LIB_MONITOR_FOLLOWER_H
