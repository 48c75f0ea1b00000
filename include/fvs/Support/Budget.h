//===- Budget.h - Limits on states, memory and time -----------------------===//

#ifndef FVS_SUPPORT_BUDGET_H
#define FVS_SUPPORT_BUDGET_H

#include "fvs/Support/Error.h"
#include <chrono>

namespace fvs {

/// Whatever builds or searches an automaton asks the budget as it goes. The
/// budget also shows progress, once the work has lasted a second.
class Budget {
public:
  /// State numbers have 32 bits, and the highest ones have special meanings.
  static constexpr uint64_t MostStates = UINT32_MAX - 16;

  uint64_t MaxStates = MostStates;
  /// In bytes; 0 is half of what the machine or its container allows.
  uint64_t MaxMemory = 0;
  /// In seconds since the budget was made; 0 is no limit.
  double Timeout = 0;
  bool ShowProgress = false;

  /// Fails with a LimitError once a limit is passed. \p What is growing, and
  /// has \p States states. This is cheap enough to call for every state.
  Error check(uint64_t States, const Twine &What) {
    if (States <= MaxStates && ++Calls % CallsPerPoll != 0)
      return Error::success();
    return poll(States, What);
  }

  /// As check(), but always looks at the clock. \p Reserve is a number of
  /// bytes that the caller is about to allocate.
  Error poll(uint64_t States, const Twine &What, uint64_t Reserve = 0);

  /// Removes the progress line; call it before printing results.
  void clearProgress();

  /// In bytes. Files that are only mapped do not count as used.
  uint64_t memoryLimit();
  static uint64_t usedMemory();

private:
  using Clock = std::chrono::steady_clock;
  static constexpr unsigned CallsPerPoll = 64;

  Clock::time_point Start = Clock::now();
  double LastMemoryCheck = 0, LastProgress = 0;
  unsigned Calls = 0;
  bool ProgressVisible = false;
};

} // namespace fvs

#endif // FVS_SUPPORT_BUDGET_H
