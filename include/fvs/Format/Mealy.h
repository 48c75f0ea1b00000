//===- Mealy.h - Learned Mealy machines, in DOT ---------------------------===//

#ifndef FVS_FORMAT_MEALY_H
#define FVS_FORMAT_MEALY_H

#include "fvs/IR/Module.h"
#include "fvs/Support/Error.h"

namespace fvs {

struct MealyFile {
  /// Names the system.
  StringRef Stem, Text;
};

/// Adds an endless system for each file. The label `input/output` is the event
/// `input(result: output)`. The outputs of all \p Files make up one
/// enumeration, `Output`, so that the machines can be compared.
Error readMealyMachines(Module &M, ArrayRef<MealyFile> Files);

} // namespace fvs

#endif // FVS_FORMAT_MEALY_H
