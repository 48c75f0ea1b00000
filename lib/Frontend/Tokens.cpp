//===- Tokens.cpp - The tokens that the parser is given -------------------===//

#include "Tokens.h"
#include "fvs/Support/HugePages.h"

using namespace fvs;
using namespace fvs::frontend;

bool frontend::isArrow(const Token &T) {
  return T.is("->") || T.is("::=") || T.is("\xE2\x86\x92");
}

/// An empty list with room for \p Count tokens.
static std::vector<Token> roomFor(size_t Count) {
  std::vector<Token> Tokens;
  Tokens.reserve(Count);
  adviseHugePages(Tokens.data(), Count * sizeof(Token));
  return Tokens;
}

/// 1 for an opening bracket, -1 for a closing one, and otherwise 0.
static int bracket(const Token &T) {
  return (T.is("(") || T.is("[") || T.is("-[") || T.is("{")) -
         (T.is(")") || T.is("]") || T.is("}"));
}

/// Whether the tokens are `A ->` or `A(x:`, and so start a production.
static bool startsProduction(ArrayRef<Token> T) {
  return T.size() > 1 && T[0].isName() &&
         (isArrow(T[1]) || (T.size() > 3 && T[1].is("(") && T[3].is(":")));
}

std::vector<Token> frontend::endBareProductions(ArrayRef<Token> Tokens) {
  std::vector<Token> Result = roomFor(Tokens.size() + Tokens.size() / 3);
  bool AtItem = true, InProduction = false;
  int Depth = 0;
  for (auto [I, T] : llvm::enumerate(Tokens)) {
    ArrayRef<Token> Rest = Tokens.drop_front(I);
    if (InProduction && !Depth && (T.StartsLine || T.K == Token::End)) {
      const Token &Last = Tokens[I - 1];
      bool GoesOn = isOneOf(T, {"|", ";", "[", "{"}) || isArrow(T) ||
                    Last.is("|") || isArrow(Last);
      if (!GoesOn || startsProduction(Rest)) {
        Result.push_back({.K = Token::Punctuation,
                          .Text = Last.Text.drop_front(Last.Text.size())});
        AtItem = true;
      }
    }
    if (AtItem)
      InProduction = startsProduction(Rest);
    Depth += bracket(T);
    AtItem = !Depth && (T.is(";") || (T.is("}") && !InProduction));
    InProduction &= !AtItem;
    Result.push_back(T);
  }
  return Result;
}

/// Makes one token of each `-[` that opens a link. A minus can come before a
/// list or a map only if that is subscripted, as in `-[n][0]`.
static void joinLinks(std::vector<Token> &Tokens) {
  // For each open bracket, the minus that it is joined to, if any.
  SmallVector<Token *> Open;
  for (auto [I, T] : llvm::enumerate(Tokens)) {
    if (T.is("[")) {
      Token *Minus =
          I && !T.AfterSpace && Tokens[I - 1].is("-") ? &T - 1 : nullptr;
      if (Minus)
        Minus->Text = StringRef(Minus->Text.begin(), 2);
      Open.push_back(Minus);
    } else if (T.is("]") && !Open.empty()) {
      if (Token *Minus = Open.pop_back_val(); Minus && Tokens[I + 1].is("["))
        Minus->Text = Minus->Text.drop_back();
    }
  }
  Tokens.erase(std::unique(Tokens.begin(), Tokens.end(),
                           [](const Token &A, const Token &B) {
                             return A.is("-[") && B.is("[") &&
                                    A.Text.end() == B.Text.end();
                           }),
               Tokens.end());
}

std::vector<Token> frontend::lex(Diagnostics &Diags, StringRef Text) {
  // Few files are denser, and room that is not used costs only addresses.
  std::vector<Token> Tokens =
      roomFor(std::min<size_t>(Text.size() * 3 / 4, 1 << 21));
  unsigned NumInvalid = 0;
  Lexer Lex(Text);
  do {
    Token T = Lex.next();
    if (T.K == Token::Invalid) {
      Diags.error(
          locationOf(T.Text.take_until([](char C) { return C == '\n'; })),
          Lexer::explain(T));
      ++NumInvalid;
    }
    Tokens.push_back(T);
  } while (Tokens.back().K != Token::End && NumInvalid < MaxSyntaxErrors);
  if (NumInvalid)
    Tokens.clear();
  if (Text.contains("-["))
    joinLinks(Tokens);
  return Tokens;
}
