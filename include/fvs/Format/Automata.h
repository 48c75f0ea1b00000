//===- Automata.h - Automata in other tools' formats ----------------------===//
//
// Reads HOA, Aldebaran and AT&T text, and writes the last two. docs/formats.md
// says what each stands for. Time and memory are linear in the text.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_FORMAT_AUTOMATA_H
#define FVS_FORMAT_AUTOMATA_H

#include "fvs/IR/Automaton.h"
#include "fvs/IR/Module.h"
#include "fvs/Support/Budget.h"
#include "fvs/Support/Diagnostics.h"

namespace fvs {

enum class AutomatonFormat : uint8_t { AUT, ATT, HOA };

/// The format of files with \p Extension, which has no dot.
std::optional<AutomatonFormat> automatonFormatOf(StringRef Extension);

struct AutomatonFile {
  AutomatonFormat Format;
  /// Names the automaton.
  StringRef Stem;
  /// The Diagnostics hold it, and a null byte follows it.
  StringRef Text;
  /// Whether the user has said that it is a system, or a rule.
  bool IsSystem = false, IsRule = false;
};

/// Adds the automata in \p Files to \p M. A name that M does not declare
/// becomes an event or, in HOA, a signal, so whatever declares names is loaded
/// first.
Error readAutomata(Module &M, Diagnostics &Diags, ArrayRef<AutomatonFile> Files,
                   Budget &Limits);

/// These write a line for each step that an edge allows. They fail, with
/// nothing written, if the steps cannot be listed.
Error writeAUT(Module &M, const Automaton &A, raw_ostream &OS);
Error writeATT(Module &M, const Automaton &A, raw_ostream &OS);

/// OpenFst's symbol table for the labels that writeATT() uses for \p Automata.
Error writeSymbols(Module &M, ArrayRef<const Automaton *> Automata,
                   raw_ostream &OS);

} // namespace fvs

#endif // FVS_FORMAT_AUTOMATA_H
