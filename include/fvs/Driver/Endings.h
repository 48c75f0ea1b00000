//===- Endings.h - How a tool ends when it is cut short -------------------===//
//
// Each of these ends the process with a message, and removes the output file
// that was being written.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_DRIVER_ENDINGS_H
#define FVS_DRIVER_ENDINGS_H

#include "fvs/Support/Budget.h"
#include "llvm/Support/InitLLVM.h"

namespace fvs {

/// Lives in main(). It takes care of Ctrl-C, a closed pipe and a failed
/// allocation, and prints a stack trace if fvs crashes.
class InitTool {
public:
  InitTool(int &Argc, char **&Argv);

private:
  std::optional<llvm::InitLLVM> Init;
};

/// Searches watch \p Limits themselves, and report what they have decided. This
/// ends the process if it goes far past them elsewhere, as in one evaluation.
/// Only the first call counts.
void enforceLimits(const Budget &Limits);

} // namespace fvs

#endif // FVS_DRIVER_ENDINGS_H
