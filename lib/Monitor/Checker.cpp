//===- Checker.cpp - Judging the traces of a log --------------------------===//

#include "CheckerImpl.h"

using namespace fvs;

/// What has to wait until the log has been opened.
void CheckerImpl::prepare(bool MayLoop) {
  KeepsHistory = llvm::any_of(P.Machines, [&](const Machine &Mc) {
    return Mc.Units.size() > 1 || (MayLoop && !Mc.FollowsLanguage);
  });
  IsGeneral = !Others.empty() || !Followers.empty() || !Hopeless.empty() ||
              !P.Ghosts.empty() || KeepsHistory;
  Sweeps = &Sweeper::attach(M.Ctx);
  sweep({});
}

void CheckerImpl::addKeys(uint64_t Count) {
  bool HasData =
      KeepsHistory || KeepsSignals || !Fresh.Trees.empty() || !P.Ghosts.empty();
  while (Records.size() < Count * Stride) {
    llvm::append_range(Records, FreshRecord);
    llvm::append_range(Numbers, FreshNumbers);
    if (HasData)
      Data.push_back(Fresh);
  }
}

Instances CheckerImpl::statesOf(uint32_t Key, unsigned Machine) {
  auto [K, Index] = Places[Machine];
  Lanes *Planes = record(Key) + 1;
  if (K == Place::Tree)
    return data(Key).Trees[Index];
  return {0,
          K == Place::Number   ? numbers(Key)[Index]
          : K == Place::Narrow ? Narrow.get(Planes, Index)
          : K == Place::Wide   ? Wide.get(Planes + Narrow.size(), Index)
                               : Machine::Dead,
          false};
}

void CheckerImpl::stop(uint32_t Key, unsigned Machine) {
  auto [K, Index] = Places[Machine];
  if (K == Place::Tree)
    data(Key).Trees[Index] = {P.Machines[Machine].Slices.size(), Machine::Dead,
                              false};
  else if (K == Place::Number)
    numbers(Key)[Index] = Machine::Dead;
  else if (K == Place::Narrow)
    Narrow.set(record(Key) + 1, Index, Machine::Dead);
  else if (K == Place::Wide)
    Wide.set(record(Key) + 1 + Narrow.size(), Index, Machine::Dead);
}

/// Takes \p F, and returns true, if it is about a counted rule.
bool CheckerImpl::count(const LogFinding &F) {
  auto Found = Tallies.find(F.Units[0]);
  if (Found == Tallies.end())
    return false;
  Tally &Own = Found->second;
  Own.IsUnjudged |= F.K > LogFinding::Pending;
  if (F.Key == LogFinding::AllKeys)
    return true;
  addKey(Own.Failed, F.Key);
  // The other instances can add nothing.
  for (unsigned Machine : Own.Machines)
    if (Places[Machine].K >= Place::Number)
      stop(F.Key, Machine);
  return true;
}

void CheckerImpl::countQuiet(uint32_t Key) {
  auto Died = [&](unsigned Machine) { addKey(DeadKeys[Machine], Key); };
  Narrow.forEachQuietDeath(record(Key) + 1, Died);
  Wide.forEachQuietDeath(record(Key) + 1 + Narrow.size(), Died);
}

std::optional<uint64_t> CheckerImpl::countFailures(const Unit &Counted) const {
  const Tally &Own = Tallies.at(&Counted);
  llvm::BitVector Failed = Own.Failed;
  for (unsigned Machine : Own.Machines)
    Failed |= DeadKeys[Twins[Machine]];
  return Own.IsUnjudged ? std::nullopt : std::optional(Failed.count());
}

/// Reports what has been found on \p Key at its last line.
void CheckerImpl::flush(uint32_t Key, bool IsOpen, size_t CycleLength) {
  auto Excuses = [](const LogFinding &F) {
    return F.K == LogFinding::Violated &&
           F.Units[0]->Purpose == Role::Assumption;
  };
  if (llvm::any_of(Machines.Found, Excuses)) {
    llvm::erase_if(Machines.Found, [&](const LogFinding &F) {
      return !Excuses(F) && !Tallies.contains(F.Units[0]);
    });
    countQuiet(Key);
    std::fill_n(record(Key) + 1, Stride - 1, Lanes{});
    record(Key)[0][1] = true;
  }
  for (LogFinding &F : Machines.Found) {
    F.Key = Key;
    if (count(F))
      continue;
    F.Line = F.Line ? F.Line : record(Key)[0][0];
    if (F.Units.size() > 1 && F.K <= LogFinding::Pending &&
        !data(Key).IsTooLong && !Watched.contains(F.Units[0])) {
      ArrayRef<uint32_t> Taken = data(Key).Steps;
      F.Units = Replay.blame(F.Units, {Taken, Taken.take_back(CycleLength),
                                       IsOpen || F.K == LogFinding::Violated});
    }
    Report(F);
  }
  Machines.Found.clear();
}

/// What comes before the first step of a trace.
void CheckerImpl::begin(uint32_t Key) {
  for (unsigned Machine : Hopeless) {
    Machines.report(LogFinding::Violated, P.Machines[Machine], nullptr);
    Machines.Found.back().Detail = "no trace satisfies it";
  }
  for (auto [Index, F] : llvm::enumerate(Followers))
    numbers(Key)[FirstFollower + Index] = F.start();
}

void CheckerImpl::reportDeaths() {
  auto Died = [&](unsigned Machine) {
    Machines.reportDeath(P.Machines[Machine], nullptr);
  };
  Narrow.forEachDeath(Died);
  Wide.forEachDeath(Died);
}

void CheckerImpl::stepMachine(uint32_t Key, unsigned Machine) {
  auto [K, Index] = Places[Machine];
  if (K == Place::Tree)
    return Machines.step(P.Machines[Machine], data(Key).Trees[Index]);
  uint32_t &S = numbers(Key)[Index];
  S = Machines.next(P.Machines[Machine], S);
}

void CheckerImpl::stepMachines(uint32_t Key, unsigned Column) {
  const uint32_t *States = numbers(Key);
  DimId Dim = Diagram::NoDim;
  std::optional<Value> V;
  for (const Candidate &C : Affected[Column]) {
    if (C.Dim != Dim) {
      Dim = C.Dim;
      V = Dim == Diagram::NoDim ? std::nullopt : Machines.valueOf(Dim);
    }
    if (!V || (C.Anyway & Instances::bit(States[C.Number])) ||
        (uint64_t(*V) - uint64_t(C.Low) <= uint64_t(C.High) - uint64_t(C.Low)))
      stepMachine(Key, C.Machine);
  }
}

/// A ghost that fails ends the judging of the rules that read it.
void CheckerImpl::stepGhosts(uint32_t Key) {
  for (unsigned Ghost : llvm::seq<unsigned>(P.Ghosts.size())) {
    if (Machines.prepareGhost(Ghost))
      continue;
    const Unit *Reported = nullptr;
    for (auto [Index, Mc] : llvm::enumerate(P.Machines)) {
      if (!llvm::is_contained(Mc.Ghosts, Ghost) ||
          statesOf(Key, Index) ==
              Instances(Mc.Slices.size(), Machine::Dead, false))
        continue;
      stop(Key, Index);
      if (std::exchange(Reported, Mc.Units[0]) == Mc.Units[0])
        continue;
      Machines.reportFailure(Mc, nullptr);
      Machines.Found.back().Bindings.clear();
    }
  }
}

/// Steps every machine and ghost that no follower has.
void CheckerImpl::stepPlan(const LogRow &Row, const Step &Taken,
                           uint32_t StepId) {
  TraceData &T = data(Row.Key);
  if (KeepsHistory && !T.IsTooLong)
    remember(T, StepId);
  if (KeepsSignals)
    T.Closing.Signals = Taken.Signals;

  Machines.show(Taken, Row.Column, &T.Ghosts);
  stepGhosts(Row.Key);
  Lanes *Planes = record(Row.Key) + 1;
  bool Died = Narrow.step(Planes, Row.Column);
  if (Wide.step(Planes + Narrow.size(), Row.Column) || Died)
    reportDeaths();
  stepMachines(Row.Key, Row.Column);
  if (!P.Ghosts.empty()) {
    Machines.commitGhosts();
    Machines.show(Taken, P.lookColumn(), &T.Ghosts);
    stepMachines(Row.Key, P.lookColumn());
  }
}

[[gnu::always_inline]] inline void CheckerImpl::step(const LogRow &Row,
                                                     const Step &Taken) {
  Lanes *Record = record(Row.Key);
  if (Record[0][1])
    return;
  if (!Record[0][0])
    begin(Row.Key);
  Record[0][0] = Row.Line;

  uint32_t StepId = 0;
  if (!Followers.empty() || (KeepsHistory && !data(Row.Key).IsTooLong))
    StepId = Steps.insert(Taken);
  if (!P.Machines.empty())
    stepPlan(Row, Taken, StepId);
  uint32_t *Set = numbers(Row.Key) + FirstFollower;
  for (Follower &F : Followers) {
    *Set = F.step(*Set, StepId);
    ++Set;
  }
  if (!Machines.Found.empty())
    flush(Row.Key);
}

Error CheckerImpl::consume(const LogBatch &Batch) {
  constexpr size_t PrefetchDistance = 16, StepsPerSweep = 16;
  if (!Sweeps)
    prepare(Batch.MayLoop);
  addKeys(Batch.NumKeys);
  ArrayRef<LogRow> Rows = Batch.Rows;
  auto StepAt = [&](size_t I) -> const Step & {
    return Batch.Steps ? Batch.Steps[I] : BareSteps[Rows[I].Column];
  };
  if (Batch.InLoop)
    for (size_t I : llvm::seq(Rows.size()))
      Cycle.push_back({Rows[I], StepAt(I)});
  for (size_t I = 0, Fetched = 0; I != Rows.size(); ++I) {
    // A stride this short means a single block.
    if (!IsGeneral && Stride > 1 && Stride <= 4) {
      I += Narrow.size() ? Narrow.run(Records.data(), Rows.drop_front(I))
                         : Wide.run(Records.data(), Rows.drop_front(I));
      Fetched = std::max(Fetched, I);
    }
    const LogRow &Row = Rows[I];
    for (size_t End = std::min(I + PrefetchDistance, Rows.size());
         Fetched < End && Batch.NumKeys > 1; ++Fetched) {
      Lanes *Ahead = record(Rows[Fetched].Key);
      __builtin_prefetch(Ahead);
      __builtin_prefetch(Ahead + Stride / 2);
      __builtin_prefetch(Ahead + Stride - 1);
    }
    if (IsGeneral) {
      if (I % StepsPerSweep == 0 && footprint() > SweepAt)
        sweep({Batch.Steps, Batch.Steps ? Rows.size() : 0});
      step(Row, StepAt(I));
      continue;
    }
    Lanes *Record = record(Row.Key);
    Record[0][0] = Row.Line;
    bool Died = Narrow.step(Record + 1, Row.Column);
    if (Wide.step(Record + 1 + Narrow.size(), Row.Column) || Died) {
      Machines.show(StepAt(I), Row.Column);
      reportDeaths();
      flush(Row.Key);
    }
  }
  if (footprint() > SweepAt)
    sweep({});
  return Limits.check(0, "the set of traces and bindings");
}

void CheckerImpl::finishTrace(uint32_t Key, bool IsOpen) {
  countQuiet(Key);
  TraceData &T = data(Key);
  auto ReportOpen = [&](unsigned Machine) {
    Machines.report(LogFinding::Pending, P.Machines[Machine], nullptr);
  };
  Narrow.forEachOpen(record(Key) + 1, ReportOpen);
  Wide.forEachOpen(record(Key) + 1 + Narrow.size(), ReportOpen);
  for (unsigned Machine : Others) {
    const fvs::Machine &Mc = P.Machines[Machine];
    size_t Before = Machines.Found.size();
    if (Mc.NeedsClosingStep) {
      Machines.show(T.Closing, P.otherColumn(), &T.Ghosts);
      stepMachine(Key, Machine);
      for (LogFinding &F : llvm::drop_begin(Machines.Found, Before))
        F.K = F.K == LogFinding::Violated ? LogFinding::Pending : F.K;
    }
    auto [K, Index] = Places[Machine];
    if (K == Place::Number && Mc.isOpen(numbers(Key)[Index]))
      ReportOpen(Machine);
    if (K == Place::Tree)
      T.Trees[Index].forEach([&](const Value *Bound, Value S) {
        if (Mc.isOpen(S) && Mc.isRealBinding(Bound))
          Machines.report(LogFinding::Pending, Mc, Bound);
      });
  }
  for (auto [Index, F] : llvm::enumerate(Followers))
    F.finish(numbers(Key)[FirstFollower + Index], T.Closing, IsOpen);
  flush(Key, false);
}

Error CheckerImpl::finishLasso() {
  countQuiet(0);
  TraceData &T = data(0);
  std::vector<LassoFinding> Findings;
  for (auto [Index, Mc] : llvm::enumerate(P.Machines)) {
    Instances States = statesOf(0, Index);
    if (States == Instances(Mc.Slices.size(), Machine::Dead, false))
      continue;
    size_t Before = Findings.size();
    judgeLasso(P, Mc, std::move(States), T.Ghosts, Cycle, Findings);
    if (Mc.FollowsLanguage || (Mc.Slices.empty() && Findings.size() != Before))
      continue;
    if (T.IsTooLong || !Mc.Slices.empty() || Mc.LooksAhead) {
      Machines.report(LogFinding::Unknown, Mc, nullptr);
      Machines.Found.back().Detail =
          "its automaton for infinite traces is not deterministic";
      continue;
    }
    Expected<bool> Holds = Replay.acceptsLasso(
        Mc.Language, {T.Steps, ArrayRef(T.Steps).take_back(Cycle.size())});
    if (!Holds)
      return Holds.takeError();
    if (!*Holds) {
      Machines.report(LogFinding::Violated, Mc, nullptr);
      Machines.Found.back().Detail = "as the loop repeats for ever";
    }
  }
  SmallVector<uint32_t> StepIds;
  for (const CycleStep &S : Cycle)
    StepIds.push_back(Steps.insert(S.Taken));
  for (auto [Index, F] : llvm::enumerate(Followers))
    F.repeat(numbers(0)[FirstFollower + Index], StepIds);
  for (LogFinding &F : std::exchange(Machines.Found, {}))
    Findings.push_back({std::move(F)});

  // In the order of time, so that an assumption excuses only what follows.
  std::map<uint64_t, std::vector<LogFinding>> ByTime;
  for (LassoFinding &F : Findings)
    ByTime[F.Time].push_back(std::move(F.What));
  for (std::vector<LogFinding> &Together : llvm::make_second_range(ByTime)) {
    if (record(0)[0][1])
      break;
    Machines.Found = std::move(Together);
    flush(0, false, Cycle.size());
  }
  return Error::success();
}

Error CheckerImpl::finish(uint64_t NumTraces, bool IsOpen) {
  if (!Sweeps)
    prepare(false);
  addKeys(NumTraces);
  if (!Cycle.empty())
    return record(0)[0][1] ? Error::success() : finishLasso();
  for (uint32_t Key : llvm::seq<uint32_t>(NumTraces)) {
    if (!record(Key)[0][0])
      begin(Key);
    if (!record(Key)[0][1])
      finishTrace(Key, IsOpen);
  }
  return Error::success();
}
