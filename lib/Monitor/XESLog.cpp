//===- XESLog.cpp - Process logs in IEEE 1849 XES -------------------------===//
//
// Each <event> is a row, and its attributes are the columns. An attribute of
// the <trace> around it is the column `case:KEY`, as process mining tools have
// it in CSV.
//
//===----------------------------------------------------------------------===//

#include "Table.h"
#include "llvm/ADT/ScopeExit.h"
#include <expat.h>

using namespace fvs;

namespace {

class XESReader {
public:
  XESReader(LogInput &In, LogBuilder &Out)
      : In(In), Out(Out), Columns(Out, /*IsSparse=*/true) {}

  Error read();

private:
  Error parse(bool IsLast);
  void check(Error E);
  Error open(StringRef Tag, const char **Attributes);
  Error close();
  void setCell(StringRef Prefix, const char **Attributes);
  void nameTrace();

  LogInput &In;
  LogBuilder &Out;
  Table Columns;
  XML_Parser Parser = nullptr;
  /// The first error, which stops the parser.
  std::optional<std::string> Problem;

  unsigned Depth = 0;
  /// The depth of each of these elements while it is open, and otherwise 0.
  unsigned TraceDepth = 0, EventDepth = 0;
  uint64_t NumTraces = 0;
  bool IsNamed = false;
  /// By column: what the trace gives, and what the event makes of that.
  std::vector<std::string> OfTrace, OfEvent;
  llvm::StringMap<Table::Column> Known;
};

} // namespace

void XESReader::setCell(StringRef Prefix, const char **Attributes) {
  StringRef Key, Text;
  for (; *Attributes; Attributes += 2)
    if (StringRef(Attributes[0]) == "key")
      Key = Attributes[1];
    else if (StringRef(Attributes[0]) == "value")
      Text = Attributes[1];
  llvm::SmallString<64> Name({Prefix, Key});
  auto [Entry, IsNew] = Known.try_emplace(Name);
  if (IsNew)
    Entry->second = Columns.findWanted(Name);
  OfTrace.resize(Columns.Wanted.size());
  OfEvent.resize(Columns.Wanted.size());
  if (Entry->second)
    (EventDepth ? OfEvent : OfTrace)[*Entry->second] = Text;
}

/// Traces stay apart even if they have no name, or the same one.
void XESReader::nameTrace() {
  if (std::exchange(IsNamed, true) || Out.Options.KeyColumn != XESKeyColumn)
    return;
  std::string &Name = OfTrace[*Columns.KeyAt] =
      trimCell(OfTrace[*Columns.KeyAt]).str();
  while (Name.empty() || Out.Checker.hasKey(Name))
    Name += (Name.empty() ? "#" : " #") + std::to_string(NumTraces);
  check(Out.Checker.key(Name).takeError());
}

Error XESReader::open(StringRef Tag, const char **Attributes) {
  Tag = Tag.substr(Tag.find(':') + 1);
  ++Depth;
  if (!EventDepth)
    In.Line = XML_GetCurrentLineNumber(Parser);
  if (Depth == 1 && !Tag.equals_insensitive("log"))
    return inputError("an XES log starts with <log>, not <" + Tag + ">");
  if (Depth == 2 && Tag.equals_insensitive("trace")) {
    TraceDepth = Depth;
    ++NumTraces;
    IsNamed = false;
  } else if (Tag.equals_insensitive("event") && !EventDepth) {
    if (TraceDepth)
      nameTrace();
    EventDepth = Depth;
    OfEvent = OfTrace;
  } else if (EventDepth ? Depth == EventDepth + 1
                        : TraceDepth && Depth == TraceDepth + 1) {
    setCell(EventDepth ? "" : "case:", Attributes);
  }
  return Error::success();
}

Error XESReader::close() {
  unsigned Closed = Depth--;
  if (Closed == TraceDepth) {
    nameTrace();
    TraceDepth = 0;
    OfTrace.assign(OfTrace.size(), "");
  }
  if (Closed != EventDepth)
    return Error::success();
  EventDepth = 0;
  if (OfEvent[*Columns.EventAt].empty())
    return inputError("this event has no '" + Columns.eventColumnName() + "'");
  return Columns.addRow(In.Line, llvm::to_vector_of<StringRef>(OfEvent));
}

void XESReader::check(Error E) {
  if (!E)
    return;
  Problem = llvm::toString(std::move(E));
  XML_StopParser(Parser, /*resumable=*/false);
}

Error XESReader::parse(bool IsLast) {
  StringRef Text = std::exchange(In.Window, {});
  if (XML_Parse(Parser, Text.data(), Text.size(), IsLast) == XML_STATUS_OK)
    return Error::success();
  if (Problem)
    return In.error(In.Line, *Problem);
  return In.error(XML_GetCurrentLineNumber(Parser),
                  Twine("this is not XML: ") +
                      XML_ErrorString(XML_GetErrorCode(Parser)));
}

Error XESReader::read() {
  if (Error E = Columns.bindWanted())
    return E;
  OfTrace.resize(Columns.Wanted.size());
  Parser = XML_ParserCreate(In.isConverted() ? "UTF-8" : nullptr);
  auto Free = llvm::make_scope_exit([&] { XML_ParserFree(Parser); });
  XML_SetUserData(Parser, this);
  XML_SetElementHandler(
      Parser,
      [](void *Self, const char *Tag, const char **Attributes) {
        if (auto *Reader = static_cast<XESReader *>(Self); !Reader->Problem)
          Reader->check(Reader->open(Tag, Attributes));
      },
      [](void *Self, const char *) {
        if (auto *Reader = static_cast<XESReader *>(Self); !Reader->Problem)
          Reader->check(Reader->close());
      });
  if (Error E = Out.forEachWindow(In, [&] { return parse(false); }))
    return E;
  // The parser may have held back the last elements.
  Error Malformed = parse(true);
  return llvm::joinErrors(Out.flush(), std::move(Malformed));
}

Error fvs::readXESLog(LogInput &In, LogBuilder &Out) {
  return XESReader(In, Out).read();
}
