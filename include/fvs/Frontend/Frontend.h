//===- Frontend.h - From the four languages to the IR ---------------------===//
//
// Files are parsed one by one, and then lowered together, since declarations
// may come in any order and in any of them. Every fault is printed through the
// Diagnostics, and the Error that comes back is a ReportedError.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_FRONTEND_FRONTEND_H
#define FVS_FRONTEND_FRONTEND_H

#include "fvs/IR/Module.h"
#include "fvs/Support/Diagnostics.h"

namespace fvs {

namespace frontend {
struct Node;
struct NodeArena;
} // namespace frontend

enum class Language { Scenario, Guarded, Grammar, Model };

/// The language of files with \p Extension, which has no dot.
std::optional<Language> languageOf(StringRef Extension);

struct Import {
  /// As written: relative to the importing file.
  StringRef Path;
  Location Loc;
};

/// It needs the Context and the Diagnostics that made it.
struct ParsedFile {
  /// Names the grammar of a file that has bare productions.
  StringRef Stem;
  std::shared_ptr<frontend::NodeArena> Nodes;
  const frontend::Node *Root = nullptr;
  std::vector<Import> Imports;
};

/// Parses \p Text, which \p Diags must hold.
Expected<ParsedFile> parseFile(Context &Ctx, Diagnostics &Diags, StringRef Stem,
                               StringRef Text, Language Lang);

/// Adds what \p Files declare to \p M, whose names they may use. Each of
/// \p Defines is NAME=VALUE, and overrides a constant. \p BeforeMachines may
/// add events and units for machines to use.
Error lowerFiles(Module &M, Diagnostics &Diags, ArrayRef<ParsedFile> Files,
                 ArrayRef<std::string> Defines = {},
                 function_ref<Error()> BeforeMachines = {});

/// Adds to \p M what a copy of \p Text declares; it may import nothing.
Error compileText(Module &M, Diagnostics &Diags, StringRef Text,
                  Language Lang = Language::Scenario);

} // namespace fvs

#endif // FVS_FRONTEND_FRONTEND_H
