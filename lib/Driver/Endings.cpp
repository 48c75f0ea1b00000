//===- Endings.cpp - How a tool ends when it is cut short -----------------===//

#include "fvs/Driver/Endings.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/Signals.h"
#include <csignal>
#include <thread>
#include <unistd.h>

using namespace fvs;

/// This is safe in a signal handler, and allocates nothing.
static void giveUp(StringRef Message) {
  llvm::sys::RunInterruptHandlers();
  std::ignore = write(STDERR_FILENO, Message.data(), Message.size());
}

[[noreturn]] static void exitWith(ExitCode Code, StringRef Message) {
  giveUp(Message);
  std::_Exit(int(Code));
}

/// A shell stops its own loop only if the program dies of the signal.
static void onInterrupt(int Signal) {
  giveUp("\nerror: interrupted; the work is not finished\n");
  signal(Signal, SIG_DFL);
  raise(Signal);
}

static void onClosedPipe(int) {
  exitWith(ExitCode::BadInput,
           "error: cannot write the output: its reader closed the pipe\n");
}

[[noreturn]] static void onNoMemory() {
  exitWith(ExitCode::Undecided, "error: the memory ran out\n");
}

InitTool::InitTool(int &Argc, char **&Argv) {
  // LLVM would also catch a signal that nohup has us ignore.
  SmallVector<std::pair<int, void (*)(int)>, 4> Handlers;
  for (int Signal : {SIGINT, SIGTERM, SIGHUP, SIGXCPU})
    Handlers.emplace_back(
        Signal, signal(Signal, SIG_DFL) == SIG_IGN ? SIG_IGN : onInterrupt);
  // The trace of a crash inside malloc would wait for its lock for ever.
  llvm::sys::AddSignalHandler([](void *) { alarm(20); }, nullptr);
  Init.emplace(Argc, Argv, /*InstallPipeSignalExitHandler=*/false);
  for (auto [Signal, Handler] : Handlers)
    signal(Signal, Handler);
  signal(SIGPIPE, onClosedPipe);
  // The write then fails, as on a full disk.
  signal(SIGXFSZ, [](int) {});

  llvm::setBugReportMsg("This is a bug in fvs. Please report it, with the "
                        "input and the trace below.\n");
  // LLVM would go on after the trace, if another process sent the signal.
  llvm::sys::AddSignalHandler([](void *) { abort(); }, nullptr);
  std::set_new_handler(onNoMemory);
  llvm::install_bad_alloc_error_handler(
      [](void *, const char *, bool) { onNoMemory(); });
}

static void watch(Budget Limits) {
  using Seconds = std::chrono::duration<double>;
  constexpr double GraceSeconds = 2;
  constexpr uint64_t GraceBytes = 64 << 20;
  for (auto Start = std::chrono::steady_clock::now();;) {
    std::this_thread::sleep_for(Seconds(0.05));
    Seconds Spent = std::chrono::steady_clock::now() - Start;
    if (Limits.Timeout > 0 &&
        Spent.count() > Limits.Timeout * 1.25 + GraceSeconds)
      exitWith(ExitCode::Undecided,
               "error: the time ran out (--timeout) outside a search, such as "
               "in a large quantifier or choice\n");
    if (Budget::usedMemory() > Limits.memoryLimit() / 4 * 7 + GraceBytes)
      exitWith(ExitCode::Undecided,
               "error: the memory ran out (--max-memory) outside a search, "
               "such as in reading a large input\n");
  }
}

void fvs::enforceLimits(const Budget &Limits) {
  static bool IsWatching = false;
  if (std::exchange(IsWatching, true))
    return;
  // Signals must reach the thread that waits for outside programs.
  sigset_t All, Before;
  sigfillset(&All);
  pthread_sigmask(SIG_BLOCK, &All, &Before);
  std::thread(watch, Limits).detach();
  pthread_sigmask(SIG_SETMASK, &Before, nullptr);
}
