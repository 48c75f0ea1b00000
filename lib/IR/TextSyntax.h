//===- TextSyntax.h - What the printer and the reader agree on ------------===//

#ifndef FVS_LIB_IR_TEXTSYNTAX_H
#define FVS_LIB_IR_TEXTSYNTAX_H

#include "fvs/IR/Alphabet.h"

namespace fvs::air {

constexpr int Version = 1;

/// Keywords, in the order of Role, Signal::Kind, Link::Kind, Term::Kind and
/// Stmt::Kind.
constexpr StringRef RoleNames[] = {"system", "rule", "infinite", "assumption"};
constexpr StringRef SignalNames[] = {"free", "derived", "ghost", "defined"};
constexpr StringRef LinkNames[] = {"before", "notafter", "same", "different",
                                   "unordered"};
constexpr StringRef TermNames[] = {
    "unit",     "synchronous", "shared", "interleaved", "permutation", "choice",
    "sequence", "step",        "let",    "repeat",      "offering"};
constexpr StringRef StmtNames[] = {"set",    "require", "let",
                                   "if",     "forall",  "choose",
                                   "return", "step",    "fixpoint"};

/// A type with one of these names is written in backticks.
constexpr StringRef TypeKeywords[] = {"bool", "int", "enum", "opaque",
                                      "list", "set", "map"};

/// The name in Expr.def, in lower case.
std::string kindName(Expr::Kind K);
/// The number of operands, or -1 for any.
int arity(Expr::Kind K);
/// Whether it is written between its operands, where it has at least two.
bool isInfix(Expr::Kind K);
bool bindsVariable(Expr::Kind K);
inline bool isArithmetic(Expr::Kind K) {
  return K >= Expr::Negate && K <= Expr::Remainder;
}

/// The type that \p E has if the text states none; null if it must state one.
const Type *impliedType(const Context &Ctx, const Expr &E);

inline bool isNominal(const Type &T) {
  return T.K == Type::Enum || T.K == Type::Opaque || T.K == Type::Record;
}
/// Whether the two have one definition, whatever their own names.
bool sameDefinition(const Type &A, const Type &B);
/// Whether the two are written alike.
bool sameType(const Type &A, const Type &B);

} // namespace fvs::air

#endif // FVS_LIB_IR_TEXTSYNTAX_H
