//===- Handover.h - From a log's reader to its checker --------------------===//
//
// The reader leaves keys as they were written, and they are looked up here, a
// batch at a time, so that their cache misses overlap. For a long log this and
// the checking can have a thread of their own.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_MONITOR_HANDOVER_H
#define FVS_LIB_MONITOR_HANDOVER_H

#include "KeyTable.h"
#include "LogInput.h"
#include "fvs/Monitor/Log.h"
#include <condition_variable>
#include <thread>

namespace fvs {

struct RawBatch {
  /// If the log has keys, a row's Key is still the length of its name.
  SmallVector<LogRow, 0> Rows;
  SmallVector<NameTable::Probe, 0> Keys;
  /// The names that are too long for a probe, end to end.
  std::string LongKeys;
  /// At least one for each row, or none.
  std::vector<Step> Steps;
  bool InLoop = false;
};

class Handover {
public:
  Handover(const LogInput &In, const LogOptions &Options, LogSummary &Summary,
           function_ref<Error(const LogBatch &)> Consume)
      : In(In), Options(Options), Summary(Summary), Consume(Consume),
        Keys(*(Summary.Keys = std::make_shared<KeyTable>())) {}

  /// From now on, batches are consumed by another thread.
  void detach();
  /// Takes the rows of \p Batch. It may fail for an earlier batch.
  Error take(RawBatch &Batch);
  /// Waits until everything has been consumed.
  Error finish();

  /// These two are not for after detach().
  Expected<uint32_t> key(StringRef Name);
  bool hasKey(StringRef Name) const {
    return Keys.find(Name) != KeyTable::Absent;
  }

private:
  Error findKeys(RawBatch &Batch);
  Error deliver(RawBatch &Batch);
  void work();

  const LogInput &In;
  const LogOptions &Options;
  LogSummary &Summary;
  function_ref<Error(const LogBatch &)> Consume;
  KeyTable &Keys;
  std::vector<uint32_t> Guesses;

  std::thread Worker;
  std::mutex Lock;
  std::condition_variable Changed;
  /// The batches from NumDone up to NumGiven are the worker's.
  std::array<RawBatch, 8> Ring;
  size_t NumGiven = 0, NumDone = 0;
  bool IsClosed = false;
  std::optional<Error> Failure;
};

} // namespace fvs

#endif // FVS_LIB_MONITOR_HANDOVER_H
