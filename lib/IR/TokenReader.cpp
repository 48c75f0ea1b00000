//===- TokenReader.cpp - Reading names and values from tokens -------------===//

#include "TokenReader.h"

using namespace fvs;

void TokenReader::fail(Location Loc, const Twine &Message) {
  if (std::exchange(Failed, true))
    return;
  FaultLoc = Loc;
  FaultMessage = Message.str();
  Tok = {.Text = Tok.Text.take_front(0)};
}

void TokenReader::expected(const Twine &What) {
  fail(Tok.location(), "expected " + What);
}

Error TokenReader::takeError() {
  return Failed ? inputError(FaultLoc, FaultMessage) : Error::success();
}

Token TokenReader::advance() {
  Token Last = Tok;
  if (Failed)
    return Last;
  Tok = Lex.next();
  if (Tok.K == Token::Invalid)
    fail(Tok.location(), Lexer::explain(Tok));
  return Last;
}

void TokenReader::resume(StringRef Input) {
  Lex = Lexer(Input);
  advance();
}

void TokenReader::expect(StringRef Spelling) {
  if (!accept(Spelling))
    expected("'" + Spelling + "'");
}

void TokenReader::readList(StringRef Close, function_ref<void()> ReadItem) {
  if (accept(Close))
    return;
  do
    ReadItem();
  while (accept(","));
  if (!accept(Close))
    expected("',' or '" + Close + "'");
}

std::string TokenReader::readName() {
  if (!Tok.isName())
    expected("a name");
  return advance().value();
}

Value TokenReader::readInteger(Value Low, Value High) {
  Location Loc = Tok.location();
  bool IsNegative = accept("-");
  if (Tok.K != Token::Integer) {
    expected("an integer");
    return Low;
  }
  Loc.End = Tok.location().End;
  uint64_t Size = 0;
  bool Overflows = advance().Text.getAsInteger(10, Size) ||
                   Size > uint64_t(INT64_MAX) + IsNegative;
  Value V = Value(IsNegative ? -Size : Size);
  if (!Overflows && Low <= V && V <= High)
    return V;
  fail(Loc, "expected an integer from " + Twine(Low) + " to " + Twine(High));
  return Low;
}

/// A search has no opaque values but those that their type lists.
void TokenReader::checkNames(const Type &T, Value V, Location Loc) {
  if (T.isInterval())
    return;
  if (T.K == Type::Opaque) {
    if (Ctx.canList(T) && !llvm::binary_search(Ctx.namedValues(T), V) &&
        !Ctx.rank(T, V))
      fail(Loc,
           Ctx.str(T, V) + " is not among the values of '" + T.str() + "'");
    return;
  }
  ArrayRef<Value> Parts = Ctx.parts(V);
  for (auto [I, Part] : llvm::enumerate(Parts)) {
    if (T.K == Type::Record)
      checkNames(*T.Fields[I].Ty, Part, Loc);
    else if (T.K == Type::Map && I % 2)
      checkNames(*T.Key, Part, Loc);
    else if (T.K != Type::Map || I ||
             Ctx.countValues(*T.Key) != Parts.size() / 2)
      checkNames(*T.Element, Part, Loc);
  }
}

Value TokenReader::readValue(const Type &T) {
  if (T.isInteger())
    return readInteger(T.Low, T.High);
  if (T.K == Type::Enum && Tok.isName())
    if (std::optional<Value> Exact = Enumerators.find(T, Tok.value())) {
      advance();
      return *Exact;
    }
  // It is one token or one pair of brackets, after the name of a record.
  const char *Begin = Tok.Text.begin(), *End = Begin;
  if (T.K == Type::Record && Tok.isName())
    advance();
  int Depth = 0;
  do {
    Depth += (Tok.is("[") || Tok.is("{")) - (Tok.is("]") || Tok.is("}"));
    End = advance().Text.end();
  } while (Depth > 0 && Tok.K != Token::End);
  if (!ok())
    return 0;
  StringRef Text(Begin, End - Begin);
  Value V = 0;
  llvm::handleAllErrors(Values.parseValue(T, Text).moveInto(V),
                        [&](const InputError &E) { fail(E.Loc, E.Message); });
  if (ok())
    checkNames(T, V, locationOf(Text));
  return V;
}
