//===- TokenReader.cpp - Reading names and values from tokens -------------===//

#include "fvs/IR/TokenReader.h"
#include "fvs/Support/Diagnostics.h"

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

Value TokenReader::readOpaque(const Type &T) {
  if (Tok.K != Token::String)
    expected("a string");
  Token Name = advance();
  if (Name.value() == Ctx.text(Context::FreshOpaque) && !Ctx.canList(T))
    return Context::FreshOpaque;
  Value V = Ctx.opaque(Name.value());
  if (Ctx.canList(T) && !llvm::binary_search(Ctx.namedValues(T), V) &&
      !Ctx.rank(T, V))
    fail(Name.location(),
         Name.Text + " is not among the values of '" + T.str() + "'");
  return V;
}

Value TokenReader::readRecord(const Type &T) {
  Location Loc = Tok.location();
  if (Tok.isName() && !T.Name.empty() && Tok.value() == T.Name)
    advance();
  expect("{");
  SmallVector<Value> Parts(T.Fields.size());
  SmallVector<bool> Given(T.Fields.size());
  readList("}", [&] {
    Location At = Tok.location();
    std::string Name = readName();
    size_t I =
        llvm::find_if(T.Fields, [&](Field F) { return F.Name == Name; }) -
        T.Fields.begin();
    if (I == T.Fields.size())
      return fail(At, "'" + T.str() + "' has no field '" + Name + "'");
    if (std::exchange(Given[I], true))
      return fail(At, "the field '" + Name + "' is given twice");
    expect(":");
    Parts[I] = readValue(*T.Fields[I].Ty);
  });
  for (auto [F, IsGiven] : llvm::zip_equal(T.Fields, Given))
    if (!IsGiven)
      fail(Loc, "the field '" + F.Name + "' has no value");
  return Ctx.tuple(Parts);
}

Value TokenReader::readMap(const Type &T) {
  Location Loc = Tok.location();
  SmallVector<std::pair<Value, Value>> Entries;
  std::optional<Value> Default;
  expect("[");
  readList("]", [&] {
    if (!Default && accept("_")) {
      expect(":");
      Default = readValue(*T.Element);
      return;
    }
    Value Key = readValue(*T.Key);
    expect(":");
    Entries.emplace_back(Key, readValue(*T.Element));
  });
  llvm::sort(Entries);
  if (llvm::unique(Entries, [](auto A, auto B) {
        return A.first == B.first;
      }) != Entries.end())
    fail(Loc, "this map gives a key twice");
  if (!Default && Ctx.countValues(*T.Key) != Entries.size())
    fail(Loc, "this map leaves out a key; give the rest as '_: value'");
  return ok() ? Ctx.makeMap(T, Default.value_or(0), Entries) : 0;
}

Value TokenReader::readValue(const Type &T) {
  Location Loc = Tok.location();
  switch (T.K) {
  case Type::Bool:
    if (!Tok.is("true") && !Tok.is("false"))
      expected("'true' or 'false'");
    return advance().is("true");
  case Type::Int:
  case Type::Range:
    return readInteger(T.Low, T.High);
  case Type::Enum: {
    std::string Name = readName();
    auto It = llvm::find(T.Enumerators, Name);
    if (It != T.Enumerators.end())
      return It - T.Enumerators.begin();
    fail(Loc, "'" + Name + "' is not a value of '" + T.str() + "'" +
                  suggest(Name, T.Enumerators));
    return 0;
  }
  case Type::Opaque:
    return readOpaque(T);
  case Type::Record:
    return readRecord(T);
  case Type::Map:
    return readMap(T);
  case Type::List:
  case Type::Set:
    break;
  }
  bool IsList = T.K == Type::List;
  SmallVector<Value> Members;
  expect(IsList ? "[" : "{");
  readList(IsList ? "]" : "}",
           [&] { Members.push_back(readValue(*T.Element)); });
  Value Size = Members.size();
  if (IsList && (Size < T.Low || Size > T.High))
    fail(Loc, "a '" + T.str() + "' cannot have " + Twine(Size) + " elements");
  if (!ok())
    return 0;
  return IsList ? Ctx.tuple(Members) : Ctx.makeSet(T, Members);
}
