//===- Grammar.h - Regular grammars, in .rg files -------------------------===//
//
// Grammar.cpp checks the productions, and lowers each symbol once.
// Places.cpp then joins the symbols, and GrammarAutomaton.cpp makes an
// automaton of that.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_FRONTEND_GRAMMAR_H
#define FVS_LIB_FRONTEND_GRAMMAR_H

#include "System.h"
#include "llvm/ADT/FunctionExtras.h"
#include <deque>

namespace fvs::frontend {

struct Item;
struct Occurrence;
/// Without `empty`.
using Sequence = ArrayRef<Item>;

/// A symbol or a group, with the `*`, `+` and `?` after it.
struct Item {
  const Node *N = nullptr;
  bool Repeats = false, IsOptional = false;
  /// Null for a group, which has alternatives.
  const Occurrence *Symbol = nullptr;
  ArrayRef<Sequence> Alternatives;
};

struct Nonterminal {
  StringRef Name;
  SmallVector<const Node *, 1> Productions;
  /// Those of all its productions.
  ArrayRef<Sequence> Alternatives;
  std::vector<const Variable *> Params;
  /// Where the parameters are kept. A nonterminal is never entered again
  /// before it is left, so one set serves every use.
  SmallVector<const Slot *, 0> Slots;
  /// Of the nonterminals that recur through each other.
  unsigned Component = 0;
  bool IsLeftRecursive = false;
};

/// A terminal or a nonterminal on the right side of a production.
struct Occurrence {
  const Node *Step = nullptr;
  unsigned Owner = 0;
  /// Whether nothing can come before it, or after it, in its production.
  bool IsFirst = false, IsLast = false;

  /// For a nonterminal: which, and its arguments.
  std::optional<unsigned> Callee;
  SmallVector<const Expr *, 0> Args;
  /// For a terminal: its step, and a slot for each argument that is read later.
  Transition Template;
  SmallVector<const Slot *, 0> Saved;
};

struct Grammar {
  /// The first is the start symbol.
  std::vector<Nonterminal> Nonterminals;
  std::deque<Occurrence> Occurrences;
  /// Holds the items and the sequences.
  NodeArena Arena;
  llvm::DenseMap<const Variable *, const Slot *> SlotOf;
};

/// The states at which the rest of a sentence must start with a nonterminal.
using StatesAt = llvm::unique_function<std::vector<StateId>(unsigned)>;

/// How the automaton keeps its position in the grammar.
struct Positions {
  StatesAt At;
  /// If set, the states are the values of this, and not control states.
  const Variable *Var = nullptr;
};

/// Gives \p A its states and transitions, and no internal step. There is no
/// result if the grammar is past a limit, which is reported.
std::optional<Positions> buildAutomaton(Sema &S, const Grammar &G,
                                        const Node &Body, GuardedAutomaton &A);

} // namespace fvs::frontend

#endif // FVS_LIB_FRONTEND_GRAMMAR_H
