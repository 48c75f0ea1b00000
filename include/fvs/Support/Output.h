//===- Output.h - Writing a file whole or not at all ----------------------===//

#ifndef FVS_SUPPORT_OUTPUT_H
#define FVS_SUPPORT_OUTPUT_H

#include "fvs/Support/Error.h"

namespace fvs {

/// Runs \p Write on a stream for \p Path, or for standard output if that is
/// "-". A file appears, or is replaced, only if all went well. A full disk is
/// an InputError, where llvm::writeToOutput would abort.
Error writeFile(StringRef Path, function_ref<Error(raw_ostream &)> Write);

} // namespace fvs

#endif // FVS_SUPPORT_OUTPUT_H
