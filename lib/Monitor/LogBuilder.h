//===- LogBuilder.h - What the readers of all logs share ------------------===//

#ifndef FVS_LIB_MONITOR_LOGBUILDER_H
#define FVS_LIB_MONITOR_LOGBUILDER_H

#include "Handover.h"
#include "fvs/IR/ParseStep.h"
#include "fvs/Monitor/Log.h"
#include "llvm/Support/JSON.h"

namespace fvs {

/// Turns names into numbers, and steps into batches. Its errors have no line.
class LogBuilder {
public:
  LogBuilder(Module &M, const LogOptions &Options, LogSummary &Summary,
             Handover &Checker);

  /// The column of an other step, and the one for a row that is dropped.
  uint32_t otherColumn() const { return M.Symbols.events().size(); }
  uint32_t droppedColumn() const { return otherColumn() + 1; }

  Expected<uint32_t> column(StringRef EventName);

  /// The value in a cell that is not empty.
  Expected<Value> value(const Type &T, StringRef Text);

  /// An array is a list or a set, and an object a record or a map.
  Expected<Value> valueOfJSON(const Type &T, const llvm::json::Value &Given);

  /// Returns the step to fill, with only its event; null if the row is dropped
  /// or if steps have no data.
  Step *add(uint64_t Line, StringRef Key, uint32_t Column);
  /// As add(), for a step without data whose event has been met; otherwise this
  /// returns false. Both names lie in the window, unless they are empty.
  [[gnu::always_inline]] bool addKnown(uint64_t Line, StringRef EventName,
                                       StringRef Key) {
    using Probe = NameTable::Probe;
    if (EventName.empty() || Key.empty() == Summary.HasKeys)
      return false;
    uint32_t Column = Columns.find(Probe::ofPadded(EventName), EventName);
    if (Column >= droppedColumn())
      return false;
    Batch.Rows.push_back({Line, uint32_t(Key.size()), Column});
    if (Summary.HasKeys) {
      Batch.Keys.push_back(Probe::ofPadded(Key));
      if (Batch.Keys.back().isLong())
        Batch.LongKeys += Key;
    }
    return true;
  }
  /// Takes back the last step that was added.
  void undo() { Batch.Rows.pop_back(); }
  /// Hands on the steps that have been added.
  Error flush() { return Checker.take(Batch); }

  /// Calls \p Parse on each window of \p In, and flushes after it.
  Error forEachWindow(LogInput &In, function_ref<Error()> Parse);

  Module &M;
  const LogOptions &Options;
  LogSummary &Summary;
  StepParser Parser;
  /// By each spelling that has been met.
  NameTable Columns{8};
  /// Whether any event has a parameter, or any signal exists.
  bool HasData = false;
  Handover &Checker;
  RawBatch Batch;
};

Error readTextLog(LogInput &In, LogBuilder &Out);
Error readCSVLog(LogInput &In, LogBuilder &Out);
Error readJSONLog(LogInput &In, LogBuilder &Out);
Error readXESLog(LogInput &In, LogBuilder &Out);
constexpr StringRef XESKeyColumn = "case:concept:name";

} // namespace fvs

#endif // FVS_LIB_MONITOR_LOGBUILDER_H
