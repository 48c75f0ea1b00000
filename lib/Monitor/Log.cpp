//===- Log.cpp - What the readers of all logs share -----------------------===//

#include "LogBuilder.h"
#include "fvs/Support/ParseJSON.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Path.h"

using namespace fvs;

LogBuilder::LogBuilder(Module &M, const LogOptions &Options,
                       LogSummary &Summary, Handover &Checker)
    : M(M), Options(Options), Summary(Summary), Parser(M.Ctx, M.Symbols),
      Checker(Checker) {
  Summary.HasKeys = !Options.KeyColumn.empty();
  Summary.Seen.assign(otherColumn() + 1, false);
  HasData = llvm::any_of(M.Symbols.events(),
                         [](const Event *E) { return !E->Params.empty(); }) ||
            llvm::any_of(M.Symbols.signals(),
                         [](const Signal *S) { return !S->isGhost(); });
}

Expected<uint32_t> LogBuilder::column(StringRef Name) {
  uint32_t Column = Columns.find(Name);
  if (Column != NameTable::Absent)
    return Column;
  if (Error E = checkText(Name))
    return E;
  Name = Name.copy(Summary.Names);
  Expected<const Event *> Declared = Parser.findEvent(Name);
  if (!Declared)
    return Declared.takeError();
  if (*Declared) {
    Column = (*Declared)->Index;
  } else if (trimCell(Name) != Name) {
    if (Error E = column(trimCell(Name)).moveInto(Column))
      return E;
  } else if (Name.empty() || Name == "_") {
    Column = otherColumn();
  } else if (llvm::any_of(Name, isLineEnd)) {
    return inputError(
        "this event's name has several lines; is a quote astray?");
  } else {
    Summary.Undeclared.push_back(Name);
    Column = Options.IgnoreUnknown ? droppedColumn() : otherColumn();
  }
  Columns.insert(Name, Column);
  return Column;
}

Expected<Value> LogBuilder::value(const Type &T, StringRef Text) {
  Value V = 0;
  // A column with gaps comes out of many tools as 1.0, 2.0 and so on.
  StringRef Whole = Text;
  Whole.consume_back(".0");
  if (T.isInterval() && T.K != Type::Enum && !Whole.getAsInteger(10, V) &&
      M.Ctx.contains(T, V))
    return V;
  if (Error E = checkText(Text))
    return E;
  if (T.K == Type::Opaque)
    return M.Ctx.opaque(Text);
  if (T.K == Type::Enum) {
    // An enumerator may have spaces, and a cell has no backticks.
    auto Index = matchName(Text, T.Enumerators);
    if (!Index)
      return Index.takeError();
    if (*Index)
      return **Index;
  }
  if (Options.Format == LogFormat::JSONLines && T.K != Type::Enum)
    if (auto Parsed = llvm::expectedToOptional(parseJSON(Text)))
      return valueOfJSON(T, *Parsed);
  // The parser would take the rest of the cell for a comment.
  if (T.isInterval() && (Text.contains('#') || Text.contains('/')))
    return inputError("'" + Text + "' is not a value of '" + T.str() + "'");
  return Parser.parseValue(T, Text);
}

Step *LogBuilder::add(uint64_t Line, StringRef Key, uint32_t Column) {
  if (Column == droppedColumn()) {
    ++Summary.NumIgnored;
    return nullptr;
  }
  Batch.Rows.push_back({Line, uint32_t(Key.size()), Column});
  if (Summary.HasKeys) {
    Batch.Keys.push_back(NameTable::Probe::of(Key));
    if (Batch.Keys.back().isLong())
      Batch.LongKeys += Key;
  }
  if (!HasData)
    return nullptr;
  if (Batch.Steps.size() < Batch.Rows.size())
    Batch.Steps.emplace_back();
  Step &S = Batch.Steps[Batch.Rows.size() - 1];
  S.Ev = Column == otherColumn() ? nullptr : M.Symbols.events()[Column];
  S.Args.clear();
  S.Signals.clear();
  return &S;
}

Error LogBuilder::forEachWindow(LogInput &In, function_ref<Error()> Parse) {
  // Values live in the Context, which serves one thread. And a pipe may stall
  // while batches wait to be consumed.
  constexpr uint64_t LinesBeforeThread = 50'000;
  bool MayDetach = Options.Threads > 1 && !HasData && Summary.HasKeys &&
                   Options.Format != LogFormat::XES && Options.Path != "-" &&
                   llvm::sys::fs::is_regular_file(Options.Path);
  for (bool HasMore = true; HasMore;) {
    Error Malformed = Parse();
    if (Error E = flush()) {
      llvm::consumeError(std::move(Malformed));
      return E;
    }
    if (Malformed)
      return Malformed;
    if (Error E = In.readMore().moveInto(HasMore))
      return E;
    if (MayDetach && In.Line > LinesBeforeThread)
      Checker.detach();
  }
  return Error::success();
}

/// Goes by the extension, and else by the first line that is not empty.
static Expected<LogFormat> detectFormat(LogInput &In, const Alphabet &Symbols,
                                        const LogOptions &Options) {
  StringRef Path = Options.Path;
  Path.consume_back_insensitive(".gz");
  bool IsTable = !Options.KeyColumn.empty() || !Options.EventColumn.empty();
  LogFormat Format =
      llvm::StringSwitch<LogFormat>(llvm::sys::path::extension(Path))
          .CaseLower(".xes", LogFormat::XES)
          .CasesLower(".csv", ".tsv", LogFormat::CSV)
          .CasesLower(".jsonl", ".ndjson", ".json", LogFormat::JSONLines)
          .CasesLower(".trace", ".txt", ".log",
                      IsTable ? LogFormat::Detect : LogFormat::Text)
          .Default(LogFormat::Detect);
  if (Format != LogFormat::Detect || Options.NoHeader)
    return Options.NoHeader ? LogFormat::CSV : Format;
  for (bool HasMore = true;
       HasMore && llvm::none_of(In.Window.ltrim(), isLineEnd);)
    if (Error E = In.readMore().moveInto(HasMore))
      return E;
  StringRef First = In.Window.ltrim().take_until(isLineEnd);
  if (First.starts_with("<"))
    return LogFormat::XES;
  if (First.starts_with("{") && First.drop_front().ltrim().starts_with("\""))
    return LogFormat::JSONLines;
  StringRef Name = First.take_until([](char C) { return strchr("({#`", C); });
  bool HasCells = Name.trim().find_first_of(",;\t") != StringRef::npos;
  bool IsHeader = foldName(First) == "event" && !Symbols.findEvent(First);
  bool IsSignal = Symbols.findSignal(First.trim());
  return IsTable || HasCells || IsHeader || IsSignal ? LogFormat::CSV
                                                     : LogFormat::Text;
}

Error fvs::readLog(Module &M, LogOptions Options, LogSummary &Summary,
                   function_ref<Error(const LogBatch &)> Consume) {
  LogInput In(Options.Path);
  if (Error E = In.open())
    return E;
  if (Options.Format == LogFormat::Detect)
    if (Error E = detectFormat(In, M.Symbols, Options).moveInto(Options.Format))
      return E;
  if (Options.Format == LogFormat::XES && Options.KeyColumn.empty())
    Options.KeyColumn = XESKeyColumn;
  if (Options.Format == LogFormat::XES && Options.EventColumn.empty())
    Options.EventColumn = "concept:name";
  Handover Checker(In, Options, Summary, Consume);
  LogBuilder Out(M, Options, Summary, Checker);
  Error Malformed = Options.Format == LogFormat::Text  ? readTextLog(In, Out)
                    : Options.Format == LogFormat::CSV ? readCSVLog(In, Out)
                    : Options.Format == LogFormat::XES ? readXESLog(In, Out)
                                                       : readJSONLog(In, Out);
  // The checker is behind the reader, so its error is the first.
  Error Earlier = Checker.finish();
  if (!Earlier)
    return Malformed;
  llvm::consumeError(std::move(Malformed));
  return Earlier;
}
