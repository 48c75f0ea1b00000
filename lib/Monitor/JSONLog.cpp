//===- JSONLog.cpp - Logs with an object on each line ---------------------===//
//
// An object is a row, and its fields are the columns; a field of an object
// inside it is the column `outer.inner`. One pass checks a line and notes where
// the wanted values lie. Building an llvm::json::Value for each line takes many
// times as long, so that parser only undoes escapes and words the errors.
//
//===----------------------------------------------------------------------===//

#include "Table.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"
#include <deque>

using namespace fvs;

static constexpr unsigned MaxDepth = 64;

/// The first quote, backslash or control character from \p P on.
static const char *skipPlainText(const char *P) {
  constexpr uint64_t Ones = ~uint64_t(0) / 255;
  for (;; P += 8) {
    uint64_t Word = llvm::support::endian::read64le(P);
    uint64_t Borrows = (Word - Ones * ' ') | ((Word ^ Ones * '"') - Ones) |
                       ((Word ^ Ones * '\\') - Ones);
    if (uint64_t Found = Borrows & ~Word & Ones * 0x80)
      return P + llvm::countr_zero(Found) / 8;
  }
}

static const char *skipSpace(const char *P) {
  while (P && (*P == ' ' || *P == '\t'))
    ++P;
  return P;
}

static const char *skipDigits(const char *P) {
  if (!llvm::isDigit(*P))
    return nullptr;
  while (llvm::isDigit(*P))
    ++P;
  return P;
}

/// Each function that reads takes the start of something, and returns its end,
/// or null if it is malformed. None reads past a line end.
static const char *readScalar(const char *P) {
  for (StringRef Word : {"true", "false", "null"})
    if (*P == Word[0])
      return StringRef(P, Word.size()) == Word ? P + Word.size() : nullptr;
  P = skipDigits(P + (*P == '-'));
  if (P && *P == '.')
    P = skipDigits(P + 1);
  if (P && (*P == 'e' || *P == 'E'))
    P = skipDigits(P + 1 + (P[1] == '+' || P[1] == '-'));
  return P;
}

namespace {

class JSONReader {
public:
  JSONReader(LogInput &In, LogBuilder &Out)
      : In(In), Out(Out), Columns(Out, /*IsSparse=*/true) {}

  Error start() { return Columns.bindWanted(); }
  Error readWindow();

private:
  /// The row, or an object in it that holds a column.
  struct Object {
    std::string Prefix;
    /// Positions in Fields.
    NameTable Names{4};
  };
  struct FieldUse {
    Table::Column At;
    Object *Inner = nullptr;
  };

  FieldUse use(Object &Owner, StringRef Name, bool IsPadded);
  const char *readEscaped(const char *P, StringRef &Text);
  const char *readString(const char *P, StringRef &Text) {
    const char *End = skipPlainText(P + 1);
    Text = StringRef(P + 1, End - P - 1);
    return *End == '"' ? End + 1 : readEscaped(P, Text);
  }
  const char *readArray(const char *P, unsigned Depth);
  const char *readObject(const char *P, Object *Wanted, unsigned Depth);
  const char *readValue(const char *P, FieldUse Use, unsigned Depth);
  Error malformed() const;
  Error readRow();

  LogInput &In;
  LogBuilder &Out;
  Table Columns;

  std::vector<StringRef> Cells;
  std::deque<Object> Objects{1};
  std::vector<FieldUse> Fields;
  std::deque<std::string> Unescaped;
  Table::Column Repeated;
};

} // namespace

JSONReader::FieldUse JSONReader::use(Object &Owner, StringRef Name,
                                     bool IsPadded) {
  using Probe = NameTable::Probe;
  uint32_t Known = Owner.Names.find(
      IsPadded ? Probe::ofPadded(Name) : Probe::of(Name), Name);
  if (Known != NameTable::Absent)
    return Fields[Known];
  FieldUse Use{Columns.findWanted(Owner.Prefix + Name.trim().str())};
  Cells.resize(Columns.Wanted.size());
  std::string Prefix = Owner.Prefix + foldName(Name) + ".";
  if (llvm::any_of(Columns.Wanted,
                   [&](StringRef Path) { return Path.starts_with(Prefix); }))
    Use.Inner = &Objects.emplace_back(Object{Prefix});
  Owner.Names.insert(Name.copy(Out.Summary.Names), Fields.size());
  return Fields.emplace_back(Use);
}

const char *JSONReader::readEscaped(const char *P, StringRef &Text) {
  const char *End = skipPlainText(P + 1);
  while (*End == '\\' && !isLineEnd(End[1]))
    End = skipPlainText(End + 2);
  if (*End != '"')
    return nullptr;
  auto Parsed =
      llvm::expectedToOptional(llvm::json::parse(StringRef(P, ++End - P)));
  if (!Parsed)
    return nullptr;
  Text = Unescaped.emplace_back(*Parsed->getAsString());
  return End;
}

const char *JSONReader::readArray(const char *P, unsigned Depth) {
  P = skipSpace(P + 1);
  if (*P == ']')
    return P + 1;
  for (;; P = skipSpace(P + 1)) {
    P = skipSpace(readValue(P, {}, Depth));
    if (!P || *P != ',')
      return P && *P == ']' ? P + 1 : nullptr;
  }
}

const char *JSONReader::readObject(const char *P, Object *Wanted,
                                   unsigned Depth) {
  P = skipSpace(P + 1);
  if (*P == '}')
    return P + 1;
  for (;; P = skipSpace(P + 1)) {
    StringRef Name;
    const char *End = skipSpace(*P == '"' ? readString(P, Name) : nullptr);
    if (!End || *End != ':')
      return nullptr;
    FieldUse Use =
        Wanted ? use(*Wanted, Name, Name.begin() == P + 1) : FieldUse();
    P = skipSpace(readValue(skipSpace(End + 1), Use, Depth));
    if (!P || *P != ',')
      return P && *P == '}' ? P + 1 : nullptr;
  }
}

[[gnu::always_inline]] inline const char *
JSONReader::readValue(const char *P, FieldUse Use, unsigned Depth) {
  StringRef Text;
  const char *End = nullptr;
  if (*P == '"') {
    End = readString(P, Text);
  } else if (Depth != MaxDepth) {
    End = *P == '{'   ? readObject(P, Use.Inner, Depth + 1)
          : *P == '[' ? readArray(P, Depth + 1)
                      : readScalar(P);
    Text = StringRef(P, End && *P != 'n' ? End - P : 0);
  }
  if (Use.At && std::exchange(Cells[*Use.At], Text).data())
    Repeated = Use.At;
  return End;
}

Error JSONReader::malformed() const {
  StringRef Line = In.Window.take_until(isLineEnd).trim();
  if (!Line.starts_with("{"))
    return inputError("each line of a JSON log must be one object");
  if (Line.count('{') + Line.count('[') >= MaxDepth)
    return inputError("this is not JSON, or it is nested too deeply");
  std::string Why = llvm::toString(llvm::json::parse(Line).takeError());
  return inputError("this is not a whole JSON object: " +
                    StringRef(Why).split("]: ").second);
}

Error JSONReader::readRow() {
  const char *P = skipSpace(In.Window.begin());
  if (!isLineEnd(*P)) {
    Cells.assign(Columns.Wanted.size(), StringRef());
    if (!Unescaped.empty())
      Unescaped.clear();
    P = skipSpace(*P == '{' ? readObject(P, &Objects[0], 0) : nullptr);
    if (!P || !isLineEnd(*P))
      return malformed();
    if (Repeated)
      return inputError("two fields are named '" + Columns.Wanted[*Repeated] +
                        "'");
    if (Columns.needsEvents() && !Cells[*Columns.EventAt].data())
      return inputError("this object has no field '" +
                        Columns.eventColumnName() +
                        "'; name the events' field with --event");
    if (Error E = Columns.addRow(In.Line, Cells))
      return E;
  }
  In.endLine(P);
  return Error::success();
}

Error JSONReader::readWindow() {
  const char *End = llvm::find_if(llvm::reverse(In.Window), isLineEnd).base();
  while (In.Window.data() < End)
    if (Error E = readRow())
      return In.error(In.Line, llvm::toString(std::move(E)));
  return Error::success();
}

Error fvs::readJSONLog(LogInput &In, LogBuilder &Out) {
  JSONReader Reader(In, Out);
  if (Error E = Reader.start())
    return E;
  return Out.forEachWindow(In, [&] { return Reader.readWindow(); });
}
