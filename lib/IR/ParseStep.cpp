//===- ParseStep.cpp - Values and steps, from text ------------------------===//

#include "fvs/IR/ParseStep.h"
#include "fvs/Support/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Unicode.h"

using namespace fvs;

std::string fvs::foldName(StringRef Name) {
  std::string Result;
  bool AfterSpace = false;
  for (const llvm::UTF8 *P = Name.bytes_begin(); P != Name.bytes_end();) {
    llvm::UTF32 C = *P;
    if (C < 0x80 || llvm::convertUTF8Sequence(&P, Name.bytes_end(), &C,
                                              llvm::strictConversion))
      ++P;
    if (C == 0xA0 || (C < 0x80 && llvm::isSpace(C))) {
      AfterSpace = !Result.empty();
      continue;
    }
    if (std::exchange(AfterSpace, false))
      Result += ' ';
    char Bytes[UNI_MAX_UTF8_BYTES_PER_CODE_POINT], *End = Bytes;
    llvm::ConvertCodePointToUTF8(llvm::sys::unicode::foldCharSimple(C), End);
    Result.append(Bytes, End);
  }
  return Result;
}

Expected<std::optional<size_t>> fvs::matchName(StringRef Name,
                                               ArrayRef<StringRef> Names) {
  if (const auto *Exact = llvm::find(Names, Name); Exact != Names.end())
    return Exact - Names.begin();
  std::string Folded = foldName(Name);
  std::optional<size_t> Found;
  for (auto [I, Candidate] : llvm::enumerate(Names)) {
    if (foldName(Candidate) != Folded)
      continue;
    if (Candidate == Name.trim())
      return I;
    if (Found && !llvm::is_contained(Names, Name.trim()))
      return inputError("'" + Name + "' could be '" + Names[*Found] + "' or '" +
                        Candidate + "'");
    Found = I;
  }
  return Found;
}

StepParser::StepParser(Context &Ctx, const Alphabet &Symbols)
    : Ctx(Ctx), Symbols(Symbols), Lex("") {
  for (const Event *E : Symbols.events())
    EventNames.push_back(E->Name);
  for (const Signal *S : Symbols.signals())
    SignalNames.push_back(S->Name);
}

Expected<const Event *> StepParser::findEvent(StringRef Name) const {
  if (const Event *Exact = Symbols.findEvent(Name))
    return Exact;
  auto Index = matchName(Name, EventNames);
  if (!Index)
    return Index.takeError();
  return *Index ? Symbols.events()[**Index] : nullptr;
}

Expected<const Signal *> StepParser::findSignal(StringRef Name) const {
  auto Index = matchName(Name, SignalNames);
  if (!Index)
    return Index.takeError();
  return *Index ? Symbols.signals()[**Index] : nullptr;
}

void StepParser::start(StringRef Text) {
  Lex = Lexer(Text);
  advance();
}

void StepParser::advance() {
  Tok = Lex.next();
  if (Tok.is("#"))
    Tok.K = Token::End;
}

bool StepParser::consume(StringRef Spelling) {
  if (!Tok.is(Spelling))
    return false;
  advance();
  return true;
}

Error StepParser::expected(const Twine &What) const {
  if (Tok.K == Token::Invalid && !llvm::isDigit(Tok.Text[0]))
    return inputError(Tok.location(), Lexer::explain(Tok));
  if (Tok.K == Token::End)
    return inputError(Tok.location(), "expected " + What);
  return inputError(Tok.location(),
                    "expected " + What + ", not '" + Tok.Text + "'");
}

Error StepParser::finish() const {
  return Tok.K == Token::End ? Error::success() : expected("nothing more");
}

Error StepParser::list(StringRef Close, function_ref<Error()> Item) {
  while (!consume(Close)) {
    if (Error E = Item())
      return E;
    if (!consume(",") && !Tok.is(Close))
      return expected("',' or '" + Close + "'");
  }
  return Error::success();
}

Error StepParser::scalar(const Type &T, Value &Result) {
  const char *Begin = Tok.Text.begin();
  if (T.isInteger()) {
    bool IsNegative = consume("-");
    if (!IsNegative)
      consume("+");
    if (Tok.K != Token::Integer)
      return expected("an integer");
    std::string Digits = (IsNegative ? "-" : "") + Tok.Text.str();
    if (StringRef(Digits).getAsInteger(10, Result) || !Ctx.contains(T, Result))
      return inputError(locationOf(StringRef(Begin, Tok.Text.end() - Begin)),
                        Digits + " is out of range for '" + T.str() + "'");
  } else if (T.K == Type::Bool) {
    Result = Tok.is("1") || Tok.Text.equals_insensitive("true");
    if (!Result && !Tok.is("0") && !Tok.Text.equals_insensitive("false"))
      return expected("true, false, 1 or 0");
  } else if (T.K == Type::Opaque) {
    if (!Tok.isName() && Tok.K != Token::String && Tok.K != Token::Integer)
      return expected("a name in double quotes, for '" + T.str() + "'");
    Result = Ctx.opaque(Tok.value());
  } else {
    auto Index = matchName(Tok.value(), T.Enumerators);
    if (!Index)
      return Index.takeError();
    if (!*Index)
      return expected("one of " + llvm::join(T.Enumerators, ", "));
    Result = **Index;
  }
  advance();
  return Error::success();
}

Error StepParser::collection(const Type &T, Value &Result) {
  Location Loc = Tok.location();
  bool IsSet = T.K == Type::Set;
  bool HasBraces = IsSet && consume("{");
  if (!HasBraces && !consume("["))
    return expected(IsSet ? "a set, as in {a, b}" : "a list, as in [a, b]");
  SmallVector<Value> Members;
  if (Error E = list(HasBraces ? "}" : "]",
                     [&] { return value(*T.Element, Members.emplace_back()); }))
    return E;
  Result = IsSet ? Ctx.makeSet(T, Members) : Ctx.tuple(Members);
  if (!Ctx.contains(T, Result))
    return inputError(Loc, "a list of length " + Twine(Members.size()) +
                               " is out of range for '" + T.str() + "'");
  return Error::success();
}

Error StepParser::map(const Type &T, Value &Result) {
  if (!consume("["))
    return expected("a map, as in [key: value]");
  Value Default = Ctx.defaultValue(*T.Element);
  std::vector<std::pair<Value, Value>> Entries;
  if (Error E = list("]", [&]() -> Error {
        Value *Place = &Default;
        if (!consume("_")) {
          Place = &Entries.emplace_back().second;
          if (Error E = value(*T.Key, Entries.back().first))
            return E;
        }
        return consume(":") ? value(*T.Element, *Place) : expected("':'");
      }))
    return E;
  Result = Ctx.makeMap(T, Default, Entries);
  return Error::success();
}

Error StepParser::fields(StringRef Owner, ArrayRef<Field> Fields,
                         StringRef Close, SmallVectorImpl<Value> &Values) {
  Location Loc = Tok.location();
  Values.assign(Fields.size(), 0);
  SmallVector<bool> Given(Fields.size());
  size_t Next = 0;
  auto ParseField = [&]() -> Error {
    Location At = Tok.location();
    if (Lexer Ahead = Lex;
        (Tok.isName() || Tok.K == Token::String) && Ahead.next().is(":")) {
      auto Index = matchName(
          Tok.value(), llvm::to_vector(llvm::map_range(
                           Fields, [](const Field &F) { return F.Name; })));
      if (!Index)
        return Index.takeError();
      if (!*Index)
        return inputError(At, "'" + Owner + "' has no '" + Tok.value() + "'");
      Next = **Index;
      advance();
      advance();
    }
    if (Next == Fields.size())
      return inputError(At, "too many values for '" + Owner + "', which has " +
                                Twine(Fields.size()));
    if (std::exchange(Given[Next], true))
      return inputError(At, "'" + Fields[Next].Name + "' is given twice");
    ++Next;
    return value(*Fields[Next - 1].Ty, Values[Next - 1]);
  };
  if (!Close.empty())
    if (Error E = list(Close, ParseField))
      return E;
  for (auto [F, IsGiven] : llvm::zip_equal(Fields, Given))
    if (!IsGiven)
      return inputError(Loc,
                        "'" + Owner + "' needs a value for '" + F.Name + "'");
  return Error::success();
}

Error StepParser::value(const Type &T, Value &Result) {
  if (T.K <= Type::Opaque)
    return scalar(T, Result);
  if (T.K == Type::Map)
    return map(T, Result);
  if (T.isCollection())
    return collection(T, Result);
  if (Tok.isName() && Tok.value() == T.Name)
    advance();
  if (!consume("{"))
    return expected("a record of type '" + T.str() + "'");
  SmallVector<Value> Parts;
  if (Error E = fields(T.str(), T.Fields, "}", Parts))
    return E;
  Result = Ctx.tuple(Parts);
  return Error::success();
}

Error StepParser::signal(SignalValue &Result) {
  if (!Tok.isName())
    return expected("a signal");
  std::string Name = Tok.value();
  if (Error E = findSignal(Name).moveInto(Result.Sig))
    return E;
  if (!Result.Sig)
    return inputError(Tok.location(), "'" + Name + "' is not a signal" +
                                          suggest(Name, SignalNames));
  if (Result.Sig->isGhost())
    return inputError(Tok.location(),
                      "'" + Name + "' is a ghost, which no log can give");
  advance();
  SmallVector<Field, 1> Params;
  for (const Variable *Param : Result.Sig->Params)
    Params.push_back({Param->Name, Param->Ty});
  return fields(Name, Params, consume("(") ? ")" : "", Result.Args);
}

Error StepParser::signals(Step &Result) {
  return list("}", [&]() -> Error {
    Location Loc = Tok.location();
    bool IsNegated = consume("!");
    SignalValue S;
    if (Error E = signal(S))
      return E;
    for (const SignalValue &Earlier : Result.Signals)
      if (Earlier.Sig == S.Sig && Earlier.Args == S.Args)
        return inputError(Loc, "'" + S.Sig->Name + "' is given twice");
    S.Val = !IsNegated;
    if (!IsNegated && (consume("=") || consume(":"))) {
      if (Error E = value(*S.Sig->Ty, S.Val))
        return E;
    } else if (S.Sig->Ty->K != Type::Bool) {
      return expected("'= value' after '" + S.Sig->Name + "'");
    }
    Result.Signals.push_back(std::move(S));
    return Error::success();
  });
}

Error StepParser::event(Step &Result, std::string *Undeclared) {
  if (!Tok.isName())
    return expected("an event, or '_'");
  std::string Name = Tok.value();
  if (Error E = findEvent(Name).moveInto(Result.Ev))
    return E;
  if (!Result.Ev && !Undeclared)
    return inputError(Tok.location(), "'" + Name + "' is not an event" +
                                          suggest(Name, EventNames));
  advance();
  if (Result.Ev)
    return fields(Name, Result.Ev->Params, consume("(") ? ")" : "",
                  Result.Args);
  *Undeclared = std::move(Name);
  // Nothing reads these arguments, so only their end matters.
  for (unsigned Depth = 0; Depth || Tok.is("("); advance()) {
    if (Tok.K == Token::End)
      return expected("')'");
    Depth += Tok.is("(") - Tok.is(")");
  }
  return Error::success();
}

Error StepParser::step(Step &Result, std::string *Undeclared) {
  if (!consume("_") && !Tok.is("{"))
    if (Error E = event(Result, Undeclared))
      return E;
  return consume("{") ? signals(Result) : Error::success();
}

Expected<Value> StepParser::parseValue(const Type &T, StringRef Text) {
  start(Text);
  Value Result = 0;
  if (Error E = value(T, Result))
    return E;
  if (Error E = finish())
    return E;
  return Result;
}

Expected<SignalValue> StepParser::parseSignal(StringRef Text) {
  start(Text);
  SignalValue Result;
  if (Error E = signal(Result))
    return E;
  if (Error E = finish())
    return E;
  return Result;
}

Expected<Step> StepParser::parseStep(StringRef Text, std::string *Undeclared) {
  start(Text);
  Step Result;
  if (Error E = step(Result, Undeclared))
    return E;
  if (Error E = finish())
    return E;
  return Result;
}

Expected<std::vector<Step>> StepParser::parseSteps(StringRef Text) {
  start(Text);
  std::vector<Step> Result;
  while (Tok.K != Token::End) {
    if (Error E = step(Result.emplace_back(), nullptr))
      return E;
    if (!consume(",") && !Tok.StartsLine && Tok.K != Token::End)
      return expected("','");
  }
  return Result;
}
