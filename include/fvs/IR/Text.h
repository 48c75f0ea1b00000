//===- Text.h - The IR's text form, .air ----------------------------------===//
//
// docs/ir.md gives the syntax. Printing what was read from printed text gives
// that text again, to the byte. The text is linear in the size of the module.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_IR_TEXT_H
#define FVS_IR_TEXT_H

#include "fvs/IR/Module.h"
#include "fvs/Support/Diagnostics.h"

namespace fvs {

void printModule(Module &M, raw_ostream &OS);

/// Adds what \p Text declares to \p M, and verifies the result. A declaration
/// that M has already must agree with it. \p Diags must hold the text. The
/// first fault stops the reading, and is returned with its location.
Error readModule(Module &M, Diagnostics &Diags, StringRef Text);

} // namespace fvs

#endif // FVS_IR_TEXT_H
