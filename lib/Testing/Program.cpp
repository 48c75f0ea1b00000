//===- Program.cpp - The process under test -------------------------------===//

#include "Program.h"
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace fvs;
using namespace fvs::testing;
using namespace std::chrono_literals;

static constexpr size_t MaxErrors = 2000;
static constexpr int Handled[] = {SIGPIPE, SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static struct sigaction Before[std::size(Handled)];
static volatile sig_atomic_t Group = 0;

/// Kills the program's process group. Whatever has left that group becomes our
/// child when its parent dies, and is killed then. Safe in a signal handler.
static void killProgram() {
  if (pid_t Leader = std::exchange(Group, 0)) {
    kill(-Leader, SIGKILL);
    while (waitpid(-Leader, nullptr, 0) > 0)
      ;
  }
  for (bool Found = true; std::exchange(Found, false);) {
    char List[4096];
    int FD = open("/proc/thread-self/children", O_RDONLY | O_CLOEXEC);
    ssize_t Size = FD < 0 ? 0 : read(FD, List, sizeof(List));
    close(FD);
    pid_t Orphan = 0;
    for (char C : StringRef(List, std::max<ssize_t>(Size, 0))) {
      if (C != ' ')
        Orphan = Orphan * 10 + (C - '0');
      else if (pid_t Id = std::exchange(Orphan, 0); Id && !kill(Id, SIGKILL))
        Found |= waitpid(Id, nullptr, 0) > 0;
    }
  }
}

static void restoreSignals() {
  for (auto [Signal, Action] : llvm::zip_equal(Handled, Before))
    sigaction(Signal, &Action, nullptr);
}

static void onSignal(int Signal) {
  // Only the main thread has the program's orphans as its children.
  if (gettid() != getpid())
    return void(tgkill(getpid(), getpid(), Signal));
  killProgram();
  restoreSignals();
  raise(Signal);
}

static void catchSignals() {
  for (auto [Signal, Old] : llvm::zip_equal(Handled, Before)) {
    struct sigaction Action = {};
    sigaction(Signal, nullptr, &Old);
    Action.sa_handler =
        Signal == SIGPIPE || Old.sa_handler == SIG_IGN ? SIG_IGN : onSignal;
    sigaction(Signal, &Action, nullptr);
  }
}

Expected<std::unique_ptr<Program>> Program::start(StringRef Command) {
  std::unique_ptr<Program> P(new Program);
  catchSignals();
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  posix_spawn_file_actions_t Files;
  posix_spawn_file_actions_init(&Files);
  SmallVector<int, 3> Theirs;
  int Code = 0;
  for (int *Ours : {&P->ToChild, &P->FromChild, &P->ErrorsOfChild}) {
    int Ends[2], Stream = Theirs.size();
    if (pipe2(Ends, O_CLOEXEC)) {
      Code = errno;
      break;
    }
    *Ours = Ends[Stream == 0];
    fcntl(*Ours, F_SETFL, O_NONBLOCK);
    Theirs.push_back(Ends[Stream != 0]);
    posix_spawn_file_actions_adddup2(&Files, Theirs.back(), Stream);
  }
  posix_spawnattr_t Options;
  posix_spawnattr_init(&Options);
  sigset_t Restored;
  sigemptyset(&Restored);
  sigaddset(&Restored, SIGPIPE);
  posix_spawnattr_setsigdefault(&Options, &Restored);
  posix_spawnattr_setflags(&Options,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
  std::string Words[] = {"/bin/sh", "-c", Command.str()};
  char *Argv[] = {Words[0].data(), Words[1].data(), Words[2].data(), nullptr};
  if (!Code)
    Code = posix_spawn(&P->Child, Argv[0], &Files, &Options, Argv, environ);
  Group = Code ? 0 : P->Child;
  posix_spawnattr_destroy(&Options);
  posix_spawn_file_actions_destroy(&Files);
  for (int FD : Theirs)
    close(FD);
  if (Code)
    return inputError("cannot run '" + Command + "': " + strerror(Code));
  return P;
}

Program::~Program() {
  killProgram();
  restoreSignals();
  for (int FD : {ToChild, FromChild, ErrorsOfChild})
    close(FD);
}

void Program::readErrors() {
  char Buffer[1 << 16];
  ssize_t Size = read(ErrorsOfChild, Buffer, sizeof(Buffer));
  if (Size == 0)
    close(std::exchange(ErrorsOfChild, -1));
  Errors.append(Buffer, std::max<ssize_t>(Size, 0));
  Errors.erase(0, Errors.size() - std::min(Errors.size(), MaxErrors));
}

bool Program::wait(int FD, short Events, Clock::time_point Deadline) {
  for (auto Now = Clock::now(); Now < Deadline; Now = Clock::now()) {
    auto Left = std::chrono::ceil<std::chrono::milliseconds>(Deadline - Now);
    pollfd Streams[] = {{FD, Events}, {ErrorsOfChild, POLLIN}};
    poll(Streams, 2, std::min<int64_t>(Left.count(), INT_MAX));
    if (Streams[1].revents)
      readErrors();
    if (Streams[0].revents)
      return true;
  }
  return false;
}

/// The process is left to be collected, so that its number stays ours.
bool Program::hasEnded(Clock::duration Patience) {
  siginfo_t Info = {};
  for (auto End = Clock::now() + Patience;; usleep(200)) {
    waitid(P_PID, Child, &Info, WEXITED | WNOHANG | WNOWAIT);
    readErrors();
    if (Info.si_pid)
      break;
    if (Clock::now() >= End)
      return false;
  }
  // The shell reports a signal that ended its command as 128 plus its number.
  int Code = Info.si_status + (Info.si_code == CLD_EXITED ? 0 : 128);
  WasNotFound = Code == 126 || Code == 127;
  WasSignalled = Code > 128 && Code < 128 + NSIG;
  Problem = WasSignalled
                ? "the program was ended by a signal: " +
                      std::string(strsignal(Code - 128))
                : "the program exited with code " + std::to_string(Code);
  return true;
}

bool Program::fail(StringRef UnlessEnded) {
  if (!hasEnded(UnlessEnded.empty() ? 0ms : 500ms))
    Problem = UnlessEnded;
  return false;
}

void Program::closeInput() { close(std::exchange(ToChild, -1)); }

bool Program::send(StringRef Text, Clock::time_point Deadline) {
  while (!Text.empty()) {
    ssize_t Size = write(ToChild, Text.data(), Text.size());
    if (Size >= 0)
      Text = Text.drop_front(Size);
    else if (errno == EPIPE)
      return fail("the program closed its input");
    else if (!wait(ToChild, POLLOUT, Deadline))
      return fail("the program does not read its input");
  }
  return true;
}

std::optional<StringRef> Program::readLine(Clock::time_point Deadline) {
  size_t End = Input.find('\n', Read);
  while (End == std::string::npos) {
    Input.erase(0, std::exchange(Read, 0));
    size_t Old = Input.size();
    if (Old > MaxLine) {
      Problem = "a flood of output: a line of more than 4 MiB";
      return std::nullopt;
    }
    char Buffer[1 << 16];
    bool IsReady = wait(FromChild, POLLIN, Deadline);
    ssize_t Size = IsReady ? read(FromChild, Buffer, sizeof(Buffer)) : 0;
    if (Size == 0) {
      HasClosed = IsReady;
      fail(IsReady ? "the program closed its output" : "");
      return std::nullopt;
    }
    Input.append(Buffer, std::max<ssize_t>(Size, 0));
    End = Input.find('\n', Old);
  }
  return StringRef(Input).slice(std::exchange(Read, End + 1), End);
}
