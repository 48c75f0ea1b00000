//===- Log.cpp - What the readers of all logs share -----------------------===//

#include "LogBuilder.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"

using namespace fvs;

StringRef fvs::trimCell(StringRef Text) {
  auto IsPlain = [](char C) { return C > ' ' && C < 0x7F; };
  if (!Text.empty() && IsPlain(Text.front()) && IsPlain(Text.back()))
    return Text;
  do
    Text = Text.trim();
  while (Text.consume_front("\xC2\xA0") || Text.consume_back("\xC2\xA0"));
  return Text;
}

Error fvs::checkText(StringRef Text) {
  if (llvm::json::isUTF8(Text) && !Text.contains('\0'))
    return Error::success();
  return inputError("this is not UTF-8 text; save the log as UTF-8");
}

LogBuilder::LogBuilder(Module &M, const LogOptions &Options,
                       LogSummary &Summary,
                       function_ref<Error(const LogBatch &)> Consume)
    : M(M), Options(Options), Summary(Summary), Parser(M.Ctx, M.Symbols),
      Consume(Consume) {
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
  } else {
    Summary.Undeclared.push_back(Name);
    Column = Options.IgnoreUnknown ? droppedColumn() : otherColumn();
  }
  Columns.insert(Name, Column);
  return Column;
}

Expected<uint32_t> LogBuilder::key(StringRef Name) {
  uint32_t Key = Keys.find(Name);
  if (Key != NameTable::Absent)
    return Key;
  if (Error E = checkText(Name))
    return E;
  if (Name.empty())
    return inputError("this row has no key in '" + Options.KeyColumn + "'");
  Name = Name.copy(Summary.Names);
  Key = Summary.Keys.size();
  if (trimCell(Name) == Name)
    Summary.Keys.push_back(Name);
  else if (Error E = key(trimCell(Name)).moveInto(Key))
    return E;
  Keys.insert(Name, Key);
  return Key;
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
  // The parser would take the rest of the cell for a comment.
  if (T.isInterval() && (Text.contains('#') || Text.contains('/')))
    return inputError("'" + Text + "' is not a value of '" + T.str() + "'");
  return Parser.parseValue(T, Text);
}

Step *LogBuilder::add(uint64_t Line, uint32_t Key, uint32_t Column) {
  if (Column == droppedColumn()) {
    ++Summary.NumIgnored;
    return nullptr;
  }
  Rows.push_back({Line, Key, Column});
  if (!HasData)
    return nullptr;
  if (Steps.size() < Rows.size())
    Steps.emplace_back();
  Step &S = Steps[Rows.size() - 1];
  S.Ev = Column == otherColumn() ? nullptr : M.Symbols.events()[Column];
  S.Args.clear();
  S.Signals.clear();
  return &S;
}

Error LogBuilder::flush(ArrayRef<LogRow> Batch) {
  if (Batch.empty())
    return Error::success();
  uint8_t *Seen = Summary.Seen.data();
  for (const LogRow &Row : Batch)
    Seen[Row.Column] = true;
  Summary.NumSteps += Batch.size();
  return Consume({Batch, HasData ? Steps.data() : nullptr,
                  uint32_t(Summary.numTraces()), InLoop});
}

Error LogBuilder::flush() {
  Error E = flush(Rows);
  Rows.clear();
  return E;
}

Error LogBuilder::forEachWindow(LogInput &In, function_ref<Error()> Parse) {
  for (bool HasMore = true; HasMore;) {
    Error Malformed = Parse();
    if (Error E = llvm::joinErrors(flush(), std::move(Malformed)))
      return E;
    if (Error E = In.readMore().moveInto(HasMore))
      return E;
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
  LogBuilder Out(M, Options, Summary, Consume);
  switch (Options.Format) {
  case LogFormat::CSV:
    return readCSVLog(In, Out);
  case LogFormat::JSONLines:
    return readJSONLog(In, Out);
  case LogFormat::XES:
    return readXESLog(In, Out);
  default:
    return readTextLog(In, Out);
  }
}
