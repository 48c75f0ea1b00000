//===- Budget.cpp - Limits on states, memory and time ---------------------===//

#include "fvs/Support/Budget.h"
#include "llvm/Support/MemoryBuffer.h"
#include <sys/resource.h>
#include <unistd.h>

using namespace fvs;

static constexpr double MemoryCheckSeconds = 0.005;
static constexpr double ProgressSeconds = 0.25;

/// The first numbers of a kernel file; 0 for each that is missing.
static std::array<uint64_t, 3> readNumbers(StringRef Path) {
  std::array<uint64_t, 3> Numbers = {};
  if (auto File = llvm::MemoryBuffer::getFileAsStream(Path)) {
    StringRef Text = (*File)->getBuffer();
    for (uint64_t &Number : Numbers) {
      Text = Text.ltrim();
      Text.consumeInteger(10, Number);
    }
  }
  return Numbers;
}

uint64_t Budget::usedMemory() {
  auto [Size, Resident, Shared] = readNumbers("/proc/self/statm");
  return (Resident - Shared) * sysconf(_SC_PAGESIZE);
}

uint64_t Budget::memoryLimit() {
  if (MaxMemory)
    return MaxMemory;
  uint64_t Allowed = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  for (StringRef Path : {"/sys/fs/cgroup/memory.max",
                         "/sys/fs/cgroup/memory/memory.limit_in_bytes"})
    if (uint64_t Bytes = readNumbers(Path)[0])
      Allowed = std::min(Allowed, Bytes);
  if (rlimit Limit; getrlimit(RLIMIT_AS, &Limit) == 0)
    Allowed = std::min<uint64_t>(Allowed, Limit.rlim_cur);
  return MaxMemory = Allowed / 2;
}

Error Budget::poll(uint64_t States, const Twine &What, uint64_t Reserve) {
  auto Stop = [&](const Twine &Limit) {
    clearProgress();
    return limitError(What + " reached " + Twine(States) + " states, and " +
                      Limit);
  };
  if (States > MaxStates)
    return Stop("the limit is " + Twine(MaxStates) + " (--max-states)");
  double Now = std::chrono::duration<double>(Clock::now() - Start).count();
  if (Timeout > 0 && Now > Timeout)
    return Stop("the time ran out (--timeout)");
  if (Reserve || Now - LastMemoryCheck > MemoryCheckSeconds) {
    LastMemoryCheck = Now;
    if (usedMemory() + Reserve > memoryLimit())
      return Stop("needs more than " + Twine(memoryLimit() >> 20) +
                  " MB (--max-memory)");
  }
  if (ShowProgress && Now > 1 && Now - LastProgress > ProgressSeconds) {
    LastProgress = Now;
    ProgressVisible = true;
    llvm::errs() << "\r\033[K" << What << ": " << States << " states";
  }
  return Error::success();
}

void Budget::clearProgress() {
  if (std::exchange(ProgressVisible, false))
    llvm::errs() << "\r\033[K";
}
