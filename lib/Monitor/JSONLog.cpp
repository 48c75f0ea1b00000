//===- JSONLog.cpp - Logs with an object on each line ---------------------===//
//
// An object is a row, and its fields are the columns; a field of an object
// inside it is the column `outer.inner`. One pass checks a line and notes where
// the wanted values lie. Building an llvm::json::Value for each line takes many
// times as long, so that parser only undoes escapes and words the errors.
//
// Lines differ mostly in their values. So the text between the values of those
// that have been read forms a trie, and a line that is in it needs no parsing.
//
//===----------------------------------------------------------------------===//

#include "Table.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"
#include <deque>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

using namespace fvs;

static constexpr unsigned MaxDepth = 64;
/// The most pieces of text, and names of fields, that are remembered.
static constexpr size_t MaxPieces = 1024, MaxAlternatives = 32, MaxNames = 4096;

/// The first quote, backslash or control character from \p P on.
[[gnu::always_inline]] static inline const char *skipPlainText(const char *P) {
#ifdef __SSE2__
  for (;; P += 16) {
    __m128i Bytes = _mm_loadu_si128(reinterpret_cast<const __m128i *>(P));
    auto Is = [&](char C) { return _mm_cmpeq_epi8(Bytes, _mm_set1_epi8(C)); };
    __m128i IsControl =
        _mm_cmpeq_epi8(Bytes, _mm_min_epu8(Bytes, _mm_set1_epi8(' ' - 1)));
    if (unsigned Found = _mm_movemask_epi8(Is('"') | Is('\\') | IsControl))
      return P + llvm::countr_zero(Found);
  }
#else
  while (*P != '"' && *P != '\\' && uint8_t(*P) >= ' ')
    ++P;
  return P;
#endif
}

/// As skipPlainText(), but it also passes escapes that are well formed.
[[gnu::always_inline]] static inline const char *skipText(const char *P) {
  for (P = skipPlainText(P); *P == '\\'; P = skipPlainText(P + 2))
    if (P[1] == 'u' ? !llvm::all_of(StringRef(P + 2, 4), llvm::isHexDigit)
                    : !StringRef("\"\\/bfnrt").contains(P[1]))
      break;
  return P;
}

static const char *skipSpace(const char *P) {
  while (P && (*P == ' ' || *P == '\t'))
    ++P;
  return P;
}

[[gnu::always_inline]] static inline const char *skipDigits(const char *P) {
  constexpr uint64_t Ones = ~uint64_t(0) / 255;
  for (const char *Begin = P;; P += 8) {
    uint64_t Word = llvm::support::endian::read64le(P) ^ Ones * '0';
    if (uint64_t Others = (Word | (Word + Ones * 6)) & Ones * 0xF0) {
      P += llvm::countr_zero(Others) / 8;
      return P == Begin ? nullptr : P;
    }
  }
}

/// Each function that reads takes the start of something, and returns its end,
/// or null if it is malformed. None reads past a line end.
[[gnu::always_inline]] static inline const char *readScalar(const char *P) {
  if (*P > '9') {
    StringRef Word = *P == 't' ? "true" : *P == 'f' ? "false" : "null";
    return StringRef(P, Word.size()) == Word ? P + Word.size() : nullptr;
  }
  P += *P == '-';
  P = *P == '0' ? P + 1 : skipDigits(P);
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

  /// Some text of a line, and the value that follows it.
  struct Piece {
    StringRef Text;
    enum Kind : uint8_t { String, Scalar, LineEnd } Then;
    Table::Column At;
    /// What may come after the value, and what may stand in place of this.
    Piece *Next = nullptr, *Else = nullptr;
    /// The first eight bytes of the text, or fewer.
    uint64_t Head = 0, HeadMask = 0;

    bool isAt(const char *P) const;
  };

  void learn(const char *End);
  const char *readKnownLine();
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
  Expected<const char *> readNewLine();
  Error readRow();

  LogInput &In;
  LogBuilder &Out;
  Table Columns;

  std::vector<StringRef> Cells;
  std::deque<Object> Objects{1};
  std::vector<FieldUse> Fields;
  std::deque<std::string> Unescaped;
  Table::Column Repeated;

  /// The strings and scalars of the line, each with its text.
  std::vector<Piece> Leaves;
  std::deque<Piece> Pieces;
  Piece *First = nullptr;
};

} // namespace

[[gnu::always_inline]] inline bool
JSONReader::Piece::isAt(const char *P) const {
  using llvm::support::endian::read64le;
  if ((read64le(P) & HeadMask) != Head)
    return false;
  if (Text.size() <= 8)
    return true;
  // The text has no line end, so this stops at the line's.
  size_t Last = Text.size() - 8;
  for (size_t I = 8; I < Last; I += 8)
    if (read64le(P + I) != read64le(Text.data() + I))
      return false;
  return read64le(P + Last) == read64le(Text.data() + Last);
}

/// Adds the line that has just been read, up to \p End, to the trie.
void JSONReader::learn(const char *End) {
  Leaves.push_back({StringRef(End, 0), Piece::LineEnd});
  const char *Begin = In.Window.begin();
  Piece **Slot = &First;
  for (const Piece &Leaf : Leaves) {
    StringRef Text(Begin, Leaf.Text.begin() - Begin);
    Begin = Leaf.Text.end();
    size_t Tried = 0;
    for (; *Slot && (*Slot)->Text != Text; ++Tried)
      Slot = &(*Slot)->Else;
    if (!*Slot) {
      if (Tried == MaxAlternatives || Pieces.size() == MaxPieces)
        return;
      Piece &New = *(*Slot = &Pieces.emplace_back(Leaf));
      New.Text = Text.copy(Out.Summary.Names);
      New.HeadMask = llvm::maskTrailingOnes<uint64_t>(
          8 * std::min<size_t>(Text.size(), 8));
      New.Head = llvm::support::endian::read64le(Text.data()) & New.HeadMask;
    }
    Slot = &(*Slot)->Next;
  }
}

/// Fills Cells, and returns the end of the line; null if it is not in the trie.
[[gnu::always_inline]] inline const char *JSONReader::readKnownLine() {
  const char *P = In.Window.begin();
  for (const Piece *Now = First; Now;) {
    const char *Begin = P + Now->Text.size(), *End = nullptr;
    if (!Now->isAt(P))
      End = nullptr;
    else if (Now->Then == Piece::String)
      End = Now->At ? skipPlainText(Begin) : skipText(Begin);
    else if (Now->Then == Piece::Scalar)
      End = readScalar(Begin);
    else if (isLineEnd(*Begin))
      return Begin;
    if (!End) {
      Now = Now->Else;
      continue;
    }
    if (Now->At) {
      bool IsNull = Now->Then == Piece::Scalar && *Begin == 'n';
      Cells[*Now->At] = StringRef(Begin, IsNull ? 0 : End - Begin);
    }
    P = End;
    Now = Now->Next;
  }
  return nullptr;
}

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
  if (Fields.size() >= MaxNames && !Use.At && !Use.Inner)
    return Use;
  Owner.Names.insert(Name.copy(Out.Summary.Names), Fields.size());
  return Fields.emplace_back(Use);
}

const char *JSONReader::readEscaped(const char *P, StringRef &Text) {
  const char *End = skipText(P + 1);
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
    if (End)
      Leaves.push_back({StringRef(P + 1, End - P - 2), Piece::String, Use.At});
  } else if (Depth != MaxDepth) {
    End = *P == '{'   ? readObject(P, Use.Inner, Depth + 1)
          : *P == '[' ? readArray(P, Depth + 1)
                      : readScalar(P);
    Text = StringRef(P, End && *P != 'n' ? End - P : 0);
    if (*P != '{' && *P != '[' && End)
      Leaves.push_back({StringRef(P, End - P), Piece::Scalar, Use.At});
    else if (Use.At)
      Columns.Nested.push_back(*Use.At);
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

/// Fills Cells, and returns the end of the line.
Expected<const char *> JSONReader::readNewLine() {
  Cells.assign(Columns.Wanted.size(), StringRef());
  Unescaped.clear();
  Leaves.clear();
  const char *P = skipSpace(In.Window.begin());
  P = skipSpace(*P == '{' ? readObject(P, &Objects[0], 0) : nullptr);
  if (!P || !isLineEnd(*P))
    return malformed();
  if (Repeated)
    return inputError("two fields are named '" + Columns.Wanted[*Repeated] +
                      "'");
  if (Columns.needsEvents() && !Cells[*Columns.EventAt].data())
    return inputError("this object has no field '" + Columns.eventColumnName() +
                      "'; name the events' field with --event");
  for (size_t At : Columns.Nested)
    if (At == Columns.EventAt || At == Columns.KeyAt)
      return inputError("'" + Columns.Wanted[At] +
                        "' holds an array or an object, and not a name");
  if (Columns.Nested.empty())
    learn(P);
  return P;
}

[[gnu::always_inline]] inline Error JSONReader::readRow() {
  for (StringRef &Cell : Cells)
    Cell = "";
  const char *End = readKnownLine();
  if (End && !Out.HasData && Columns.needsEvents() &&
      Out.addKnown(In.Line, Cells[*Columns.EventAt],
                   Columns.KeyAt ? Cells[*Columns.KeyAt] : "")) {
    In.endLine(End);
    return Error::success();
  }
  if (const char *P = skipSpace(In.Window.begin()); isLineEnd(*P)) {
    In.endLine(P);
    return Error::success();
  }
  if (!End)
    if (Error E = readNewLine().moveInto(End))
      return E;
  if (Error E = Columns.addRow(In.Line, Cells))
    return E;
  Columns.Nested.clear();
  In.endLine(End);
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
