//===- CheckerImpl.h - The state of a log checker -------------------------===//

#ifndef FVS_LIB_MONITOR_CHECKERIMPL_H
#define FVS_LIB_MONITOR_CHECKERIMPL_H

#include "BitPlanes.h"
#include "Follower.h"
#include "Lasso.h"
#include "fvs/IR/Sweeper.h"
#include "llvm/ADT/DenseSet.h"

namespace fvs {

/// What a trace needs beyond one number for each machine.
struct TraceData {
  /// For each machine with slices.
  std::vector<Instances> Trees;
  GhostTables Ghosts;
  /// The signals of the last step.
  Step Closing;
  /// Numbers from the StepTable, unless there were too many.
  std::vector<uint32_t> Steps;
  bool IsTooLong = false;
};

class CheckerImpl final : public LogChecker {
public:
  CheckerImpl(Module &M, Budget &Limits, Sink Report)
      : M(M), P(M), Limits(Limits), Report(Report), Machines(P),
        Replay(M, Steps, Limits) {}

  ~CheckerImpl() override {
    if (Sweeps)
      Sweeps->detach();
  }

  Error build(ArrayRef<const Unit *> Rules, ArrayRef<const Unit *> Systems,
              ArrayRef<const Unit *> Counted);
  ArrayRef<const Signal *> undetermined() const override {
    return P.Undetermined;
  }
  Error consume(const LogBatch &Batch) override;
  Error finish(uint64_t NumTraces, bool IsOpen) override;
  std::optional<uint64_t> countFailures(const Unit &Counted) const override;

private:
  /// Where the state of a machine is kept.
  struct Place {
    enum Kind : uint8_t { Nowhere, Narrow, Wide, Number, Tree } K = Nowhere;
    unsigned Index = 0;
  };
  /// A machine that a column can affect. If Dim is set, it changes only where
  /// that is from Low to High, or in the states Anyway. That spares the
  /// instances of a rule that a step does not name.
  struct Candidate {
    unsigned Machine, Number;
    DimId Dim = Diagram::NoDim;
    Value Low = INT64_MAX, High = INT64_MIN;
    Instances::Mask Anyway = 0;
  };
  /// What is known of a counted rule.
  struct Tally {
    /// The keys that have had a finding.
    llvm::BitVector Failed;
    SmallVector<unsigned, 1> Machines;
    bool IsUnjudged = false;
  };
  /// A follower that is yet to be made.
  struct Watch {
    System *Sys;
    std::optional<size_t> Machine;
    std::vector<const Signal *> Signals;
  };

  Error unlessLimited(ArrayRef<const Unit *> Units, Error E);
  Expected<System *> systemFor(const Unit &U);
  Error addSystem(const Unit &U, std::vector<Watch> &Watches);
  Error addGroup(ArrayRef<const Unit *> Rules, ArrayRef<const Unit *> Systems,
                 std::vector<Watch> &Watches);
  Candidate describe(unsigned Machine, unsigned Column) const;
  void place(ArrayRef<Watch> Watches);
  void addKeys(uint64_t Count);

  /// The first Lanes has the last line, and whether an assumption has failed.
  Lanes *record(uint32_t Key) { return &Records[Key * Stride]; }
  uint32_t *numbers(uint32_t Key) { return Numbers.data() + Key * NumNumbers; }
  TraceData &data(uint32_t Key) { return Data.empty() ? Fresh : Data[Key]; }
  Instances statesOf(uint32_t Key, unsigned Machine);
  void stop(uint32_t Key, unsigned Machine);

  size_t footprint() const;
  void addRoots(const TraceData &T, std::vector<Value> &Roots) const;
  void sweep(ArrayRef<Step> ToCome);
  void remember(TraceData &T, uint32_t StepId);

  void prepare(bool MayLoop);
  bool count(const LogFinding &F);
  void countQuiet(uint32_t Key);
  void begin(uint32_t Key);
  void reportDeaths();
  void stepMachine(uint32_t Key, unsigned Machine);
  void stepMachines(uint32_t Key, unsigned Column);
  void stepGhosts(uint32_t Key);
  void stepPlan(const LogRow &Row, const Step &Taken, uint32_t StepId);
  void step(const LogRow &Row, const Step &Taken);
  void flush(uint32_t Key, bool IsOpen = true, size_t CycleLength = 0);
  void finishTrace(uint32_t Key, bool IsOpen);
  Error finishLasso();

  Module &M;
  Plan P;
  Budget &Limits;
  Sink Report;
  Stepper Machines;
  StepTable Steps;
  Replayer Replay;
  llvm::DenseMap<const Unit *, std::unique_ptr<System>> Created;
  std::deque<Follower> Followers;
  /// The rules that followers judge.
  llvm::DenseSet<const Unit *> Watched;

  llvm::DenseMap<const Unit *, Tally> Tallies;
  /// A counted machine in the planes dies quietly, and shares its lane with
  /// those like it. By machine: the one that has that lane, and its dead keys.
  std::vector<unsigned> Twins;
  std::vector<llvm::BitVector> DeadKeys;

  std::vector<Place> Places;
  BitPlanes<2> Narrow;
  BitPlanes<3> Wide;
  /// The machines that are not in planes: all, and those that a column affects.
  std::vector<unsigned> Others;
  std::vector<std::vector<Candidate>> Affected;
  /// Those that no trace satisfies.
  std::vector<unsigned> Hopeless;
  /// By column, for a log without data.
  std::vector<Step> BareSteps;
  bool KeepsHistory = false, KeepsSignals = false;
  /// Whether a step needs more than the planes.
  bool IsGeneral = false;
  /// Null before the first step.
  Sweeper *Sweeps = nullptr;
  /// The footprint() at which to sweep.
  size_t SweepAt = 0;
  /// The steps in all histories.
  size_t NumRemembered = 0;

  /// By key. The followers' numbers come after those of the machines.
  /// Records grows by realloc, without a second copy.
  SmallVector<Lanes, 0> Records, FreshRecord;
  std::vector<uint32_t> Numbers, FreshNumbers;
  std::vector<TraceData> Data;
  TraceData Fresh;
  size_t Stride = 1, NumNumbers = 0, FirstFollower = 0;
  std::vector<CycleStep> Cycle;
};

} // namespace fvs

#endif // FVS_LIB_MONITOR_CHECKERIMPL_H
