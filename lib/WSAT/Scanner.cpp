//===- Scanner.cpp - The tokens of a .spec file ---------------------------===//

#include "Scanner.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;
using namespace fvs::wsat;

static bool isNamePart(char C) {
  return llvm::isAlnum(C) || C == '_' || !llvm::isASCII(C);
}

void Scanner::advance() {
  while ((Rest = Rest.drop_while(llvm::isSpace)).starts_with("%-"))
    Rest = Rest.drop_until([](char C) { return C == '\n' || C == '\r'; });
  Current = Rest.take_while(isNamePart);
  if (Current.empty())
    Current = Rest.take_front(
        1 + llvm::is_contained<StringRef>(
                {"->", "=>", ":=", "::", "!=", "<=", ">=", "//", ".."},
                Rest.take_front(2)));
  Rest = Rest.drop_front(Current.size());
}

bool Scanner::atName() const {
  return !Current.empty() && isNamePart(Current[0]) &&
         !llvm::isDigit(Current[0]);
}

StringRef Scanner::take() {
  StringRef Token = Current;
  advance();
  return Token;
}

bool Scanner::accept(StringRef Token) {
  return Current == Token && !take().empty();
}

void Scanner::expect(StringRef Token) {
  if (!accept(Token))
    unexpected("'" + Token + "'");
}

StringRef Scanner::name(StringRef What) {
  if (Current.empty() || !isNamePart(Current[0]))
    unexpected(What);
  return take();
}

Value Scanner::number() {
  Value V = 0;
  if (Current.getAsInteger(10, V))
    unexpected("a whole number");
  take();
  return V;
}

void Scanner::rewind(StringRef Token) {
  if (!ok())
    return;
  Rest = {Token.begin(), size_t(Rest.end() - Token.begin())};
  advance();
}

void Scanner::fail(StringRef At, const Twine &Message) {
  if (ok())
    Problem.emplace(locationOf(At), Message.str());
  Current = Rest = Rest.drop_front(Rest.size());
}

void Scanner::unexpected(const Twine &Wanted) {
  fail(Current, "expected " + Wanted + ", but found " +
                    (Current.empty() ? Twine("the end of the file")
                                     : "'" + Current + "'"));
}

Error Scanner::takeError() {
  return ok() ? Error::success() : inputError(Problem->first, Problem->second);
}
