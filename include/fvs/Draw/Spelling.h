//===- Spelling.h - Labels and transitions, as short lines ----------------===//
//
// Frontends lower step patterns, `$m` and a nonterminal's parameters to plain
// expressions. This gives them back the form in which people write them.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_DRAW_SPELLING_H
#define FVS_DRAW_SPELLING_H

#include "fvs/Draw/Picture.h"
#include "fvs/IR/Automaton.h"
#include "fvs/IR/Module.h"

namespace fvs::draw {

/// How many lines may stand under a title.
constexpr size_t MostNotes = 12;

/// Any text, broken into a few lines. What does not fit is cut, with a mark.
Lines wrap(StringRef Text);
/// The same for text in our languages. Ghosts are in italics, and names lose
/// their backticks.
Lines wrapCode(const Module &M, StringRef Code);
/// Keeps at most \p Most of \p Text, and says how many more there were.
void shorten(Lines &Text, size_t Most);

/// A label or a condition, in parentheses if it binds less than \p Least.
std::string spellLabel(Context &Ctx, const Expr &Label, int Least = 0);
/// As in "a: Id, b: Id".
std::string spellParameters(ArrayRef<const Variable *> Params);

/// The step, the guard and the updates. A peer's messages get `!` or `?`.
Lines spellTransition(Module &M, const GuardedAutomaton &A, const Transition &T,
                      bool InPeer);
/// The variables that the user declared.
Lines spellVariables(Module &M, const GuardedAutomaton &A);

} // namespace fvs::draw

#endif // FVS_DRAW_SPELLING_H
