//===- Parallel.h - A loop on all cores -----------------------------------===//

#ifndef FVS_SUPPORT_PARALLEL_H
#define FVS_SUPPORT_PARALLEL_H

#include "fvs/Support/LLVM.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/Parallel.h"

namespace fvs {

/// What --threads allows.
inline unsigned numThreads() {
  return llvm::parallel::strategy.compute_thread_count();
}

/// Calls \p Job, perhaps on several threads at once, for ranges that together
/// are the numbers below \p Size.
inline void forEachRange(size_t Size,
                         function_ref<void(size_t Begin, size_t End)> Job) {
  // Less than this takes no longer than waking a thread.
  constexpr size_t Step = 1 << 15;
  if (Size <= 2 * Step)
    return Job(0, Size);
  llvm::parallelFor(0, llvm::divideCeil(Size, Step), [&](size_t I) {
    Job(I * Step, std::min(Size, (I + 1) * Step));
  });
}

} // namespace fvs

#endif // FVS_SUPPORT_PARALLEL_H
