//===- Budget.cpp - Limits on states, memory and time ---------------------===//

#include "fvs/Support/Budget.h"
#include "llvm/Support/MemoryBuffer.h"
#include <sys/resource.h>
#include <unistd.h>

using namespace fvs;

static constexpr double MemoryCheckSeconds = 0.005;
static constexpr double ProgressSeconds = 0.25;

/// Field \p Index of a kernel file that holds numbers.
static std::optional<uint64_t> readNumber(StringRef Path, unsigned Index = 0) {
  auto File = llvm::MemoryBuffer::getFileAsStream(Path);
  if (!File)
    return std::nullopt;
  SmallVector<StringRef> Fields;
  (*File)->getBuffer().trim().split(Fields, ' ');
  uint64_t Number = 0;
  if (Index >= Fields.size() || Fields[Index].getAsInteger(10, Number))
    return std::nullopt;
  return Number;
}

static uint64_t residentBytes() {
  return readNumber("/proc/self/statm", 1).value_or(0) * sysconf(_SC_PAGESIZE);
}

uint64_t Budget::memoryLimit() {
  if (MaxMemory)
    return MaxMemory;
  uint64_t Allowed = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  for (StringRef Path : {"/sys/fs/cgroup/memory.max",
                         "/sys/fs/cgroup/memory/memory.limit_in_bytes"})
    Allowed = std::min(Allowed, readNumber(Path).value_or(Allowed));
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
    if (residentBytes() + Reserve > memoryLimit())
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
