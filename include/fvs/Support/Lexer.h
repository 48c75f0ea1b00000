//===- Lexer.h - The tokens that all our own formats share ----------------===//
//
// The four languages, the IR's text form and the steps of a text log spell
// names, numbers and strings alike. The lexer knows no keywords.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_SUPPORT_LEXER_H
#define FVS_SUPPORT_LEXER_H

#include "fvs/Support/LLVM.h"

namespace fvs {

struct Token {
  enum Kind : uint8_t {
    End,
    /// Letters, digits, '_' and any non-ASCII character but an arrow.
    Name,
    /// Any text on one line between backticks; two backticks stand for one.
    QuotedName,
    Integer,
    /// In double quotes, with the escapes \" \\ \n \r and \t.
    String,
    /// One character, or one of -> => == != <= && || ||| |?| .. ... ::= and →.
    /// A '>' always stands alone, so that it can close a type.
    Punctuation,
    /// Malformed; Lexer::explain() says how.
    Invalid
  };

  Kind K = End;
  /// Whether white space or a comment, or a line end, comes right before it.
  bool AfterSpace = false, StartsLine = false;
  /// As written, pointing into the lexer's input.
  StringRef Text;

  bool is(StringRef Spelling) const { return Text == Spelling; }
  bool isName() const { return K == Name || K == QuotedName; }
  Location location() const { return locationOf(Text); }

  /// The text of a name or a string, without quotes and escapes.
  std::string value() const;
};

class Lexer {
public:
  explicit Lexer(StringRef Input) : Rest(Input) {}

  /// The next token, after any white space and C++-style comments.
  Token next();

  /// What is wrong with an Invalid token.
  static StringRef explain(const Token &T);

private:
  StringRef Rest;
  bool AtStart = true;
};

/// Prints \p Name so that it lexes as one name: in backticks, if need be.
void printName(raw_ostream &OS, StringRef Name);

/// Prints \p Text as a String token.
void printString(raw_ostream &OS, StringRef Text);

} // namespace fvs

#endif // FVS_SUPPORT_LEXER_H
