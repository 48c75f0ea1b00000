//===- Lexer.cpp - The tokens that all our own formats share --------------===//

#include "fvs/Support/Lexer.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;

static constexpr StringRef Arrow = "\xE2\x86\x92";
static constexpr StringRef NoBreakSpace = "\xC2\xA0";
static constexpr StringRef Escapes = "\"\\nrt", Escaped = "\"\\\n\r\t";

static bool isLineEnd(char C) { return C == '\n' || C == '\r'; }

static size_t nameLength(StringRef Text) {
  size_t N = 0;
  for (; N != Text.size(); ++N) {
    char C = Text[N];
    if (llvm::isASCII(C) ? !llvm::isAlnum(C) && C != '_'
                         : Text.substr(N).starts_with(Arrow) ||
                               Text.substr(N).starts_with(NoBreakSpace))
      break;
  }
  return N;
}

/// The kind and length of the quoted token at the start of \p Text.
static std::pair<Token::Kind, size_t> lexQuoted(StringRef Text) {
  char Quote = Text[0];
  Token::Kind Kind = Quote == '"' ? Token::String : Token::QuotedName;
  size_t N = 1;
  for (; N < Text.size() && !isLineEnd(Text[N]); ++N) {
    char Next = N + 1 < Text.size() ? Text[N + 1] : '\0';
    if (Quote == '"' && Text[N] == '\\') {
      if (Escapes.contains(Next))
        ++N;
      else
        Kind = Token::Invalid;
    } else if (Quote == '`' && Text[N] == '`' && Next == '`') {
      ++N;
    } else if (Text[N] == Quote) {
      return {Quote == '`' && N == 1 ? Token::Invalid : Kind, N + 1};
    }
  }
  return {Token::Invalid, N};
}

static std::pair<Token::Kind, size_t> lexToken(StringRef Text) {
  if (Text.empty())
    return {Token::End, 0};
  if (Text[0] == '"' || Text[0] == '`')
    return lexQuoted(Text);
  if (size_t N = nameLength(Text)) {
    if (!llvm::isDigit(Text[0]))
      return {Token::Name, N};
    bool IsNumber = llvm::all_of(Text.take_front(N), llvm::isDigit);
    return {IsNumber ? Token::Integer : Token::Invalid, N};
  }
  if (Text.starts_with("/*"))
    return {Token::Invalid, Text.size()};
  static constexpr StringRef Operators[] = {"|||", "|?|", "...", "::=", "->",
                                            "=>",  "==",  "!=",  "<=",  "&&",
                                            "||",  "..",  Arrow};
  if (Text.size() > 1 && !llvm::isSpace(Text[1]) && !llvm::isAlnum(Text[1]))
    for (StringRef Operator : Operators)
      if (Operator[0] == Text[0] && Text.starts_with(Operator))
        return {Token::Punctuation, Operator.size()};
  return {llvm::isPrint(Text[0]) ? Token::Punctuation : Token::Invalid, 1};
}

Token Lexer::next() {
  Token T;
  T.StartsLine = std::exchange(AtStart, false);
  while (!Rest.empty()) {
    size_t Skip = 0;
    if (llvm::isSpace(Rest[0]))
      Skip = 1;
    else if (Rest.starts_with(NoBreakSpace))
      Skip = NoBreakSpace.size();
    else if (Rest.starts_with("//"))
      Skip = std::min(Rest.find_if(isLineEnd), Rest.size());
    else if (Rest.starts_with("/*") && Rest.find("*/", 2) != StringRef::npos)
      Skip = Rest.find("*/", 2) + 2;
    else
      break;
    T.AfterSpace = true;
    T.StartsLine |= llvm::any_of(Rest.take_front(Skip), isLineEnd);
    Rest = Rest.drop_front(Skip);
  }
  auto [Kind, Length] = lexToken(Rest);
  T.K = Kind;
  T.Text = Rest.take_front(Length);
  Rest = Rest.drop_front(Length);
  return T;
}

StringRef Lexer::explain(const Token &T) {
  if (T.Text.starts_with("/*"))
    return "this comment is never closed";
  if (T.is("``"))
    return "a name cannot be empty";
  if (T.Text.starts_with("`"))
    return "this name has no closing backtick on its line";
  if (T.Text.starts_with("\""))
    return T.Text.size() > 1 && T.Text.ends_with("\"") &&
                   !T.Text.ends_with("\\\"")
               ? R"(this string has an escape other than \" \\ \n \r or \t)"
               : "this string has no closing quote on its line";
  if (llvm::isDigit(T.Text[0]))
    return "a name that starts with a digit needs backticks";
  return "unexpected control character";
}

std::string Token::value() const {
  if (K != String && K != QuotedName)
    return Text.str();
  std::string Result;
  for (size_t I = 1; I + 1 < Text.size(); ++I) {
    if (K == String && Text[I] == '\\')
      Result += Escaped[Escapes.find(Text[++I])];
    else
      Result += K == QuotedName && Text[I] == '`' ? Text[++I] : Text[I];
  }
  return Result;
}

void fvs::printName(raw_ostream &OS, StringRef Name) {
  if (!Name.empty() && !llvm::isDigit(Name[0]) &&
      nameLength(Name) == Name.size() && Name != "_" && Name != "true" &&
      Name != "false") {
    OS << Name;
    return;
  }
  OS << '`';
  for (char C : Name)
    OS << (C == '`' ? "``" : StringRef(&C, 1));
  OS << '`';
}

void fvs::printString(raw_ostream &OS, StringRef Text) {
  OS << '"';
  for (char C : Text) {
    if (size_t Index = Escaped.find(C); Index != StringRef::npos)
      OS << '\\' << Escapes[Index];
    else
      OS << C;
  }
  OS << '"';
}
