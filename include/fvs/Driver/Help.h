//===- Help.h - Man pages and shell completion ----------------------------===//
//
// Both are made from the options themselves, so neither can go stale.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_DRIVER_HELP_H
#define FVS_DRIVER_HELP_H

#include "fvs/Support/LLVM.h"

namespace fvs {

/// Writes the man page of \p Tool, in roff.
void printManPage(StringRef Tool, StringRef Overview, raw_ostream &OS);

/// Writes what the last of \p Words, which follow the tool's name, can be
/// completed to: one a line, and nothing where a file's name belongs.
void printCompletions(ArrayRef<StringRef> Words, raw_ostream &OS);

} // namespace fvs

#endif // FVS_DRIVER_HELP_H
