//===- Tokens.h - The tokens that the parser is given ---------------------===//

#ifndef FVS_LIB_FRONTEND_TOKENS_H
#define FVS_LIB_FRONTEND_TOKENS_H

#include "fvs/Support/Diagnostics.h"
#include "fvs/Support/Lexer.h"

namespace fvs::frontend {

constexpr unsigned MaxSyntaxErrors = 50;

/// The tokens of \p Text up to the End, with a link's `-[` as one; none if any
/// is malformed, which is reported.
std::vector<Token> lex(Diagnostics &Diags, StringRef Text);

/// Adds the `;` for which a line end stands after a bare production. It has no
/// text.
std::vector<Token> endBareProductions(ArrayRef<Token> Tokens);

/// Whether \p T is `->`, in any of its spellings.
bool isArrow(const Token &T);
inline bool isOneOf(const Token &T, std::initializer_list<StringRef> Texts) {
  return llvm::is_contained(Texts, T.Text);
}

} // namespace fvs::frontend

#endif // FVS_LIB_FRONTEND_TOKENS_H
