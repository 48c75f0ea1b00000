//===- Table.h - Steps from rows with named columns -----------------------===//

#ifndef FVS_LIB_MONITOR_TABLE_H
#define FVS_LIB_MONITOR_TABLE_H

#include "LogBuilder.h"

namespace fvs {

/// Knows which columns give a step's event, key, arguments and signals. Its
/// errors have no line.
class Table {
public:
  using Column = std::optional<size_t>;
  using Finder = function_ref<Expected<Column>(StringRef Name)>;

  /// If \p IsSparse, a row leaves out the signals that have their defaults.
  Table(LogBuilder &Out, bool IsSparse) : Out(Out), IsSparse(IsSparse) {}

  StringRef eventColumnName() const;
  /// Whether a table must have an event column.
  bool needsEvents() const;
  /// The name of the column for a parameter or a signal.
  StringRef columnName(StringRef Name) const;

  /// Asks \p Find for every column that could be of use.
  Error bind(Finder Find);
  /// Takes the column \p At if \p Name is a signal with arguments.
  bool bindSignalInstance(StringRef Name, size_t At);
  /// For a log with no header: this gives each name that could be of use a
  /// column, and lists it in Wanted after foldName().
  Error bindWanted();
  /// The column for \p Name, which is a new one for a signal with arguments.
  Column findWanted(StringRef Name);
  std::vector<std::string> Wanted;
  /// Fails if a signal that the rules read has no column.
  Error checkSignals() const;

  /// Whether some event, but not the one named \p EventName, reads \p At.
  bool isOnlyForOtherEvents(size_t At, StringRef EventName);
  /// Cells past the last are empty.
  Error addRow(uint64_t Line, ArrayRef<StringRef> Cells);

  Column EventAt, KeyAt;
  /// The columns of this row whose values are JSON arrays or objects.
  SmallVector<size_t> Nested;

private:
  /// Where a value is: field by field, or in the first of some columns that is
  /// not empty, or else it has a default.
  struct Source {
    const Type *Ty = nullptr;
    std::string Name;
    SmallVector<size_t, 2> Columns;
    std::vector<Source> Fields;
    std::optional<Value> Default;

    bool reads(size_t At) const;
    bool isGiven() const;
    bool hasField(ArrayRef<StringRef> Cells) const;
  };

  Expected<Source> locate(const Type &T, ArrayRef<std::string> Names,
                          Finder Find);
  Expected<Value> read(const Source &S, ArrayRef<StringRef> Cells);
  Error fill(Step &S, ArrayRef<StringRef> Cells);

  LogBuilder &Out;
  bool IsSparse;
  /// By event.
  std::vector<std::vector<Source>> Params;
  std::vector<std::pair<SignalValue, Source>> Signals;
  /// The names that an option could have been given for.
  std::vector<std::string> KnownNames;
};

} // namespace fvs

#endif // FVS_LIB_MONITOR_TABLE_H
