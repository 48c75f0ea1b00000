//===- CSVLog.cpp - Logs with a step in each row --------------------------===//
//
// RFC 4180, with a comma, a semicolon or a tab, and any line ends. A vector
// scan finds the separators, line ends and quotes of a window. A row that has
// no quote and the header's number of cells needs only that list; any other is
// read a character at a time.
//
//===----------------------------------------------------------------------===//

#include "Table.h"
#include "fvs/Support/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include <deque>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

using namespace fvs;
using Probe = NameTable::Probe;

static constexpr StringRef Separators = ",;\t";
/// How many rows may stand above the header.
static constexpr unsigned MaxTitleRows = 20;

/// A bit for each of 64 bytes that is \p Separator, a line end or a quote.
[[gnu::always_inline]] static inline uint64_t findSpecial(const char *Block,
                                                          char Separator) {
  uint64_t Bits = 0;
#ifdef __SSE2__
#pragma GCC unroll 4
  for (unsigned I = 0; I != 64; I += 16) {
    __m128i Bytes =
        _mm_loadu_si128(reinterpret_cast<const __m128i *>(Block + I));
    auto Is = [&](char C) { return _mm_cmpeq_epi8(Bytes, _mm_set1_epi8(C)); };
    Bits |= uint64_t(_mm_movemask_epi8(Is(Separator) | Is('\n') | Is('\r') |
                                       Is('"')))
            << I;
  }
#else
  for (unsigned I = 0; I != 64; ++I)
    Bits |= uint64_t(Block[I] == Separator || Block[I] == '"' ||
                     isLineEnd(Block[I]))
            << I;
#endif
  return Bits;
}

/// Writes the offsets of the special bytes of \p Text, and perhaps some more.
/// Returns their end.
// The choice is made at load time, before ThreadSanitizer is ready for it.
#if defined(__x86_64__) && defined(__GLIBC__) && !LLVM_THREAD_SANITIZER_BUILD
__attribute__((target_clones("popcnt", "default")))
#endif
static uint32_t *
scan(StringRef Text, char Separator, uint32_t *Offsets) {
  for (uint32_t At = 0; At < Text.size(); At += 64) {
    uint64_t Bits = findSpecial(Text.data() + At, Separator);
    if (Text.size() - At < 64)
      Bits &= llvm::maskTrailingOnes<uint64_t>(Text.size() - At);
    uint32_t *End = Offsets + llvm::popcount(Bits);
    // Eight at a time: a loop of one turn for each would be mispredicted.
    for (; Offsets < End; Offsets += 8)
#pragma GCC unroll 8
      for (unsigned I = 0; I != 8; ++I, Bits &= Bits - 1)
        Offsets[I] = At + __builtin_ctzll(Bits | uint64_t(1) << 63);
    Offsets = End;
  }
  return Offsets;
}

namespace {

class CSVReader {
public:
  CSVReader(LogInput &In, LogBuilder &Out)
      : In(In), Out(Out), Columns(Out, /*IsSparse=*/false) {}

  Error readWindow();
  Error finish();

private:
  enum class Stage : uint8_t { Title, WithHeader, WithoutHeader };
  /// Where a row ends, or null if not in the window.
  struct RowEnd {
    const char *End = nullptr;
    unsigned InnerLines = 0;
    /// If not empty, the row is malformed.
    StringRef Problem;
  };

  RowEnd split(char By);
  void skip(RowEnd Row);
  bool isEmptyRow() const {
    return llvm::all_of(Cells, [](StringRef C) { return trimCell(C).empty(); });
  }
  Error located(Error E) const {
    return E ? In.error(In.Line, llvm::toString(std::move(E))) : std::move(E);
  }

  bool isEvent(StringRef Cell) const {
    return llvm::expectedToOptional(Out.Parser.findEvent(Cell))
        .value_or(nullptr);
  }
  bool hasColumn(StringRef Name) const;
  bool isHeader() const;
  Error takeHeader();
  Error noHeader() const;
  Expected<bool> readTitleRow();
  Error checkSeparator() const;
  Error addBareRow();
  Error addRow();
  Expected<bool> readAnyRow();
  size_t countPlainRows(const uint32_t *At, const uint32_t *End,
                        size_t Stride) const;
  size_t readEventRows(const uint32_t *At, size_t Count, size_t Stride);
  Error readPlainRows(const uint32_t *&At, const uint32_t *End);

  LogInput &In;
  LogBuilder &Out;
  Table Columns;
  Stage Now = Stage::Title;
  /// 0 while no row has had one.
  char Separator = 0;
  std::vector<std::string> Header;
  /// The row that looked most like a header, for the message if none is.
  std::vector<std::string> Widest;
  uint64_t WidestLine = 0;
  unsigned NumTitleRows = 0;
  /// The first row above the header that looks like a step, or 0.
  uint64_t StrayLine = 0;

  SmallVector<StringRef, 16> Cells;
  std::deque<std::string> Unquoted;
  /// What offsets count from. Offsets[0] is the end of the row before it.
  const char *Base = nullptr;
  std::vector<uint32_t> Offsets;
};

} // namespace

/// Splits the first row of the window into Cells.
CSVReader::RowEnd CSVReader::split(char By) {
  Cells.clear();
  Unquoted.clear();
  RowEnd Row;
  auto EndsCell = [By](char C) { return C == By || isLineEnd(C); };
  for (StringRef Rest = In.Window;; Rest = Rest.drop_front()) {
    StringRef Cell;
    if (StringRef Quoted = Rest.ltrim(' '); Quoted.consume_front("\"")) {
      size_t Size = Quoted.find('"');
      bool HasQuotes = false;
      for (; Size != StringRef::npos && Quoted.substr(Size).starts_with("\"\"");
           HasQuotes = true)
        Size = Quoted.find('"', Size + 2);
      if (Size == StringRef::npos)
        return {};
      Cell = Quoted.take_front(Size);
      Rest = Quoted.drop_front(Size + 1).ltrim(' ');
      for (size_t I = 0; I != Size; ++I)
        Row.InnerLines += isLineEnd(Cell[I]) && Cell.substr(I, 2) != "\r\n";
      if (HasQuotes) {
        std::string &Text = Unquoted.emplace_back();
        for (size_t I = 0; I < Size; I += 1 + (Cell[I] == '"'))
          Text += Cell[I];
        Cell = Text;
      }
      if (!Rest.empty() && !EndsCell(Rest[0]))
        Row.Problem = "text follows the quote that closes a cell";
      Rest = Rest.drop_until(EndsCell);
    } else {
      Cell = Rest.take_front(llvm::find_if(Rest, EndsCell) - Rest.begin());
      Rest = Rest.drop_front(Cell.size());
    }
    if (Rest.empty())
      return {};
    Cells.push_back(Cell);
    if (isLineEnd(Rest[0])) {
      Row.End = Rest.begin();
      return Row;
    }
  }
}

void CSVReader::skip(RowEnd Row) {
  In.Line += Row.InnerLines;
  In.endLine(Row.End);
}

bool CSVReader::hasColumn(StringRef Name) const {
  std::string Folded = foldName(Name);
  return llvm::any_of(Cells,
                      [&](StringRef C) { return foldName(C) == Folded; });
}

bool CSVReader::isHeader() const {
  if (Out.Summary.HasKeys && !hasColumn(Out.Options.KeyColumn))
    return false;
  if (Columns.needsEvents())
    return hasColumn(Columns.eventColumnName());
  return llvm::any_of(Out.M.Symbols.signals(), [&](const Signal *S) {
    std::string Name = foldName(Columns.columnName(S->Name));
    return llvm::any_of(Cells, [&](StringRef Cell) {
      std::string Folded = foldName(Cell);
      StringRef Rest = Folded;
      return Rest.consume_front(Name) &&
             (Rest.empty() || Rest[0] == '(' || Rest[0] == '.');
    });
  });
}

Error CSVReader::takeHeader() {
  for (StringRef &Cell : Cells)
    Header.emplace_back(Cell = trimCell(Cell));
  auto Find = [&](StringRef Name) -> Expected<Table::Column> {
    Expected<Table::Column> At = matchName(Name, Cells);
    if (At && *At && llvm::count(Cells, Cells[**At]) > 1)
      return inputError("two columns are named '" + Cells[**At] + "'");
    return At;
  };
  if (Error E = Columns.bind(Find))
    return E;
  for (auto [At, Name] : llvm::enumerate(Cells))
    Columns.bindSignalInstance(Name, At);
  return Columns.checkSignals();
}

Error CSVReader::noHeader() const {
  SmallVector<StringRef> Names(Widest.begin(), Widest.end());
  if (Error E = checkText(llvm::join(Names, "")))
    return In.error(WidestLine, llvm::toString(std::move(E)));
  auto Lacks = [&](StringRef Name) {
    return llvm::none_of(
        Names, [&](StringRef N) { return foldName(N) == foldName(Name); });
  };
  StringRef Key = Out.Options.KeyColumn, Event = Columns.eventColumnName();
  std::string Found =
      " among '" + llvm::join(ArrayRef(Names).take_front(30), "', '") + "'";
  if (!Key.empty() && Lacks(Key))
    return In.error(WidestLine, "there is no key column '" + Key + "'" + Found +
                                    suggest(Key, Names));
  if (!Columns.needsEvents())
    return In.error(WidestLine, "no signal is" + Found);
  return In.error(
      WidestLine,
      "there is no column '" + Event + "'" + Found +
          (Out.Options.EventColumn.empty()
               ? "; name the events' column with --event, or give --no-header"
               : suggest(Event, Names)));
}

/// Reads a title, the header, or the start of a log without one. False if the
/// window has no whole row.
Expected<bool> CSVReader::readTitleRow() {
  bool MayLackHeader = !Out.Summary.HasKeys && Out.Options.EventColumn.empty();
  char Best = 0;
  size_t MostCells = 0;
  bool StartsWithEvent = Out.Options.NoHeader;
  RowEnd Title;
  bool HasEvent = false;
  for (char By : Separators) {
    RowEnd Row = split(By);
    if (!Row.End)
      return false;
    if (!Title.End || Row.Problem.empty())
      Title = Row;
    if (Cells.size() > MostCells && Row.Problem.empty() && isHeader()) {
      Best = By;
      MostCells = Cells.size();
    }
    StartsWithEvent |= MayLackHeader && !NumTitleRows && isEvent(Cells[0]);
    HasEvent |= llvm::any_of(Cells, [&](StringRef C) { return isEvent(C); });
    if (Cells.size() > Widest.size() && !isEmptyRow()) {
      Widest.assign(Cells.begin(), Cells.end());
      WidestLine = In.Line;
    }
  }
  if (Best && !Out.Options.NoHeader) {
    if (StrayLine)
      return In.error(
          StrayLine,
          "this row names an event, but the header comes only at line " +
              Twine(In.Line));
    Now = Stage::WithHeader;
    RowEnd Row = split(Separator = Best);
    if (Error E = located(takeHeader()))
      return E;
    skip(Row);
  } else if (StartsWithEvent) {
    Now = Stage::WithoutHeader;
    if (!Out.Options.NeededSignals.empty() || Out.Summary.HasKeys)
      return In.error(In.Line, "a log needs a header to give signals or keys");
  } else {
    StringRef Text = In.Window.take_front(Title.End - In.Window.begin());
    // Spreadsheets may start with a line such as `sep=;`.
    StringRef Words = Text.trim(",;\t \"");
    NumTitleRows += !Words.empty() && Words != "sep=";
    if (HasEvent && !StrayLine)
      StrayLine = In.Line;
    if (NumTitleRows > MaxTitleRows)
      return noHeader();
    skip(Title);
  }
  return true;
}

/// A row with another separator would pass for an undeclared event.
Error CSVReader::checkSeparator() const {
  size_t At = Cells.size() == 1 && Header.size() != 1
                  ? Cells[0].find_first_of(Separators)
                  : StringRef::npos;
  if (At == StringRef::npos || Cells[0][At] == Separator ||
      !isEvent(Cells[0].take_front(At)) || isEvent(Cells[0]))
    return Error::success();
  return inputError("this row has another separator than those above it");
}

/// A row of an event and its arguments.
Error CSVReader::addBareRow() {
  Expected<uint32_t> Column = Out.column(Cells[0]);
  if (!Column)
    return Column.takeError();
  while (trimCell(Cells.back()).empty())
    Cells.pop_back();
  if (trimCell(Cells[0]).empty())
    return inputError("this row has no event in its first cell");
  SmallVector<Value, 2> Args;
  if (*Column < Out.otherColumn()) {
    const Event &Ev = *Out.M.Symbols.events()[*Column];
    if (Cells.size() != Ev.Params.size() + 1)
      return inputError("'" + Ev.Name + "' takes " + Twine(Ev.Params.size()) +
                        " values, and this row has " + Twine(Cells.size() - 1));
    for (auto [F, Cell] : llvm::zip_equal(Ev.Params, llvm::drop_begin(Cells))) {
      if (trimCell(Cell).empty())
        return inputError("this row has no value for '" + F.Name + "'");
      if (Error E =
              Out.value(*F.Ty, trimCell(Cell)).moveInto(Args.emplace_back()))
        return inputError("in '" + F.Name +
                          "': " + llvm::toString(std::move(E)));
    }
  }
  if (Step *S = Out.add(In.Line, "", *Column))
    S->Args = Args;
  return Error::success();
}

Error CSVReader::addRow() {
  if (isEmptyRow())
    return Error::success();
  if (Error E = checkSeparator())
    return E;
  if (Now == Stage::WithoutHeader)
    return addBareRow();
  // Logs that were joined end to end repeat the header.
  if (std::ranges::equal(Cells, Header, [](StringRef Cell, StringRef Name) {
        return trimCell(Cell) == Name;
      }))
    return Error::success();
  // Cells may be missing or left over only where they could hold nothing.
  StringRef Event = Columns.EventAt && *Columns.EventAt < Cells.size()
                        ? Cells[*Columns.EventAt]
                        : "";
  auto [Begin, End] = std::minmax({Cells.size(), Header.size()});
  for (size_t At : llvm::seq(Begin, End))
    if (At < Cells.size()
            ? !trimCell(Cells[At]).empty()
            : !Header[At].empty() && !Columns.isOnlyForOtherEvents(At, Event))
      return inputError("this row has " + Twine(Cells.size()) +
                        (Cells.size() == 1 ? " cell" : " cells") +
                        ", and the header has " + Twine(Header.size()));
  return Columns.addRow(In.Line, Cells);
}

/// False if the window has no whole row.
Expected<bool> CSVReader::readAnyRow() {
  if (Now == Stage::Title)
    return readTitleRow();
  // Without a header, the first separator after an event's name is the one.
  if (StringRef First = In.Window.take_until(isLineEnd); !Separator) {
    if (First.starts_with("\""))
      First = First.drop_front().split('"').second;
    if (size_t At = First.find_first_of(Separators); At != StringRef::npos)
      Separator = First[At];
  }
  RowEnd Row = split(Separator ? Separator : ',');
  if (!Row.End)
    return false;
  if (Error E =
          located(Row.Problem.empty() ? addRow() : inputError(Row.Problem)))
    return E;
  skip(Row);
  return true;
}

/// How many rows from \p At on have the header's cells, no quote, and \p Stride
/// special bytes.
size_t CSVReader::countPlainRows(const uint32_t *At, const uint32_t *End,
                                 size_t Stride) const {
  size_t Count = 0, Last = Header.size() - 1;
  for (; At + Stride <= End; At += Stride, ++Count) {
    bool IsPlain = Base[At[Stride - 1]] == '\n';
    if (Stride != Header.size())
      IsPlain &= Base[At[Last]] == '\r' && At[Last] + 1 == At[Last + 1];
    for (size_t I = 0; I != Last; ++I)
      IsPlain &= Base[At[I]] == Separator;
    if (!IsPlain)
      break;
  }
  return Count;
}

/// The fast path for plain rows without data. It stops at an event that is new.
size_t CSVReader::readEventRows(const uint32_t *At, size_t Count,
                                size_t Stride) {
  auto Cell = [Base = Base](const uint32_t *End) {
    uint32_t Begin = End[-1] + 1;
    return StringRef(Base + Begin, *End - Begin);
  };
  RawBatch &Batch = Out.Batch;
  size_t Old = Batch.Rows.size(), I = 0;
  Batch.Rows.resize_for_overwrite(Old + Count);
  Batch.Keys.resize_for_overwrite(Old + Count);
  LogRow *Row = &Batch.Rows[Old];
  Probe *Key = &Batch.Keys[Old];
  const uint32_t *Events = At + *Columns.EventAt;
  ptrdiff_t ToKey = Columns.KeyAt.value_or(*Columns.EventAt) - *Columns.EventAt;
  uint32_t Dropped = Out.droppedColumn();
  bool HasKeys = Columns.KeyAt.has_value();
  for (uint64_t Line = In.Line; I != Count; ++I, Events += Stride) {
    StringRef Name = Cell(Events);
    uint32_t Column = Out.Columns.find(Probe::ofPadded(Name), Name);
    if (Column == NameTable::Absent || Name.empty())
      break;
    Name = HasKeys ? Cell(Events + ToKey) : Name.take_front(0);
    *Row = {Line + I, uint32_t(Name.size()), Column};
    *Key = Probe::ofPadded(Name);
    if (Key->isLong() && Column != Dropped)
      Batch.LongKeys += Name;
    Row += Column != Dropped;
    Key += Column != Dropped;
  }
  Batch.Rows.truncate(Row - Batch.Rows.data());
  Batch.Keys.truncate(Batch.Rows.size());
  Out.Summary.NumIgnored += Old + I - Batch.Rows.size();
  return I;
}

/// Reads rows from the offset \p At on, until one is not plain.
Error CSVReader::readPlainRows(const uint32_t *&At, const uint32_t *End) {
  size_t Stride = Header.size();
  if (At + Stride > End)
    return Error::success();
  Stride += Base[At[Stride - 1]] == '\r';
  for (size_t Count = countPlainRows(At, End, Stride); Count;) {
    size_t Done = 0;
    if (!Out.HasData && Columns.EventAt)
      Done = readEventRows(At, Count, Stride);
    if (!Done) {
      Cells.clear();
      for (const uint32_t *Cell = At; Cell != At + Header.size(); ++Cell)
        Cells.emplace_back(Base + uint32_t(Cell[-1] + 1), *Cell - Cell[-1] - 1);
      if (Error E = located(addRow()))
        return E;
      Done = 1;
    }
    At += Done * Stride;
    Count -= Done;
    In.Line += Done - 1;
    In.endLine(Base + At[-1]);
  }
  return Error::success();
}

Error CSVReader::readWindow() {
  const uint32_t *At = nullptr, *End = nullptr;
  for (bool HasRow = true; HasRow;) {
    if (Now == Stage::WithHeader) {
      if (!At) {
        Base = In.Window.data();
        Offsets.resize(std::max(Offsets.size(), In.Window.size() + 64));
        Offsets[0] = UINT32_MAX;
        At = &Offsets[1];
        End = scan(In.Window, Separator, &Offsets[1]);
      }
      while (At != End && Base + *At < In.Window.data())
        ++At;
      if (Error E = readPlainRows(At, End))
        return E;
    }
    if (Error E = readAnyRow().moveInto(HasRow))
      return E;
  }
  return Error::success();
}

Error CSVReader::finish() {
  if (!In.Window.empty())
    return In.error(In.Line, "a quote in this row is never closed");
  return Now == Stage::Title && NumTitleRows ? noHeader() : Error::success();
}

Error fvs::readCSVLog(LogInput &In, LogBuilder &Out) {
  CSVReader Reader(In, Out);
  if (Error E = Out.forEachWindow(In, [&] { return Reader.readWindow(); }))
    return E;
  return Reader.finish();
}
