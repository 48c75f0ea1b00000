//===- Log.h - Reading logs -----------------------------------------------===//
//
// A log is read in one pass, from a file or a pipe, in memory that depends on
// its keys and values and not on its length. Steps come in batches, so that a
// checker can prefetch; a batch never waits for input that has yet to arrive.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_MONITOR_LOG_H
#define FVS_MONITOR_LOG_H

#include "fvs/IR/Module.h"
#include "fvs/Support/Error.h"
#include "llvm/ADT/BitVector.h"

namespace fvs {

class KeyTable;

enum class LogFormat : uint8_t { Detect, Text, CSV, JSONLines, XES };

struct LogOptions {
  /// A file, or "-" for standard input.
  std::string Path;
  LogFormat Format = LogFormat::Detect;
  /// Column names; empty for no key, and for "event".
  std::string KeyColumn, EventColumn;
  /// Whether each CSV row is an event and then its arguments.
  bool NoHeader = false;
  bool IgnoreUnknown = false;
  /// By parameter, `event.parameter` or signal: the column that holds it, and
  /// its value where the log has none.
  std::vector<std::pair<std::string, std::string>> Columns, Defaults;
  /// The signals that a table must have a column for.
  std::vector<const Signal *> NeededSignals;
  /// With more than one, batches may be consumed while the next are read.
  unsigned Threads = 1;
};

struct LogRow {
  uint64_t Line;
  /// Keys are numbered in the order in which they first come.
  uint32_t Key;
  /// The event's index, or the number of events for an other step.
  uint32_t Column;
};

/// Its values may be swept once it has been consumed; see Sweeper.
struct LogBatch {
  ArrayRef<LogRow> Rows;
  /// One for each row; null if there are no parameters and no signals.
  const Step *Steps = nullptr;
  uint32_t NumKeys = 0;
  /// Whether these rows come after `loop:`, and whether later ones may.
  bool InLoop = false, MayLoop = true;
};

/// What is known of a log so far.
struct LogSummary {
  /// Without a key column, there is one trace and no name.
  std::shared_ptr<KeyTable> Keys;
  bool HasKeys = false;
  uint64_t NumSteps = 0, NumIgnored = 0;
  /// By column, as in LogRow.
  std::vector<uint8_t> Seen;
  /// In the order in which they first came.
  std::vector<StringRef> Undeclared;
  /// The needed signals that no row gives, in a log that may leave them out.
  std::vector<const Signal *> Absent;
  llvm::BumpPtrAllocator Names;

  std::string key(uint32_t Key) const;
  uint64_t numTraces() const;
};

/// Gives every step to \p Consume, and those before a malformed one before it
/// fails. An error starts with the log's name and the line. \p Consume may run
/// on another thread; of \p Summary, it may read only the keys.
Error readLog(Module &M, LogOptions Options, LogSummary &Summary,
              function_ref<Error(const LogBatch &)> Consume);

} // namespace fvs

#endif // FVS_MONITOR_LOG_H
