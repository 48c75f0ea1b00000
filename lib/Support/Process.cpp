//===- Process.cpp - Running an outside program ---------------------------===//
//
// LLVM's ExecuteAndWait can neither set the folder nor end a program's own
// children, so this calls posix_spawn.
//
//===----------------------------------------------------------------------===//

#include "fvs/Support/Process.h"
#include "fvs/Support/Output.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"
#include <chrono>
#include <csignal>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace fvs;
namespace fs = llvm::sys::fs;

static constexpr const char *OutputFile = ".output";

Expected<std::string> fvs::findProgram(StringRef Name) {
  llvm::ErrorOr<std::string> Path = llvm::sys::findProgramByName(Name);
  if (!Path)
    return inputError("cannot find the program '" + Name + "' on PATH");
  llvm::SmallString<128> Absolute(*Path);
  if (std::error_code Code = fs::make_absolute(Absolute))
    return llvm::createFileError(Name, Code);
  return Absolute.str().str();
}

Expected<std::unique_ptr<Workspace>> Workspace::create() {
  llvm::SmallString<128> Folder;
  std::error_code Code = fs::createUniqueDirectory("fvs", Folder);
  if (!Code)
    Code = fs::make_absolute(Folder);
  if (Code)
    return inputError("cannot make a temporary folder: " + Code.message());
  return std::unique_ptr<Workspace>(new Workspace(Folder));
}

Workspace::~Workspace() { std::ignore = fs::remove_directories(Folder); }

std::string Workspace::path(StringRef Name) const {
  return Folder + "/" + Name.str();
}

Error Workspace::write(StringRef Name, StringRef Text) const {
  return writeFile(path(Name), [&](raw_ostream &OS) {
    OS << Text;
    return Error::success();
  });
}

Expected<std::string> Workspace::read(StringRef Name) const {
  auto Buffer = llvm::MemoryBuffer::getFile(path(Name));
  if (!Buffer)
    return llvm::createFileError(path(Name), Buffer.getError());
  return (*Buffer)->getBuffer().str();
}

/// Starts \p Words in a process group of its own. Returns 0, or an errno.
static int spawn(pid_t &Child, std::vector<std::string> &Words,
                 const std::string &Folder, const sigset_t &Mask) {
  std::vector<char *> Argv;
  Argv.reserve(Words.size() + 1);
  for (std::string &Word : Words)
    Argv.push_back(Word.data());
  Argv.push_back(nullptr);

  posix_spawn_file_actions_t Files;
  posix_spawn_file_actions_init(&Files);
  posix_spawn_file_actions_addchdir_np(&Files, Folder.c_str());
  posix_spawn_file_actions_addopen(&Files, 0, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&Files, 1, OutputFile,
                                   O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&Files, 1, 2);
  posix_spawnattr_t Options;
  posix_spawnattr_init(&Options);
  posix_spawnattr_setsigmask(&Options, &Mask);
  posix_spawnattr_setflags(&Options,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
  int Code =
      posix_spawn(&Child, Argv[0], &Files, &Options, Argv.data(), environ);
  posix_spawnattr_destroy(&Options);
  posix_spawn_file_actions_destroy(&Files);
  return Code;
}

Expected<ProcessResult> Workspace::run(StringRef Program,
                                       ArrayRef<StringRef> Args,
                                       double Seconds) const {
  Expected<std::string> Path = findProgram(Program);
  if (!Path)
    return Path.takeError();
  std::vector<std::string> Words = {*Path};
  Words.insert(Words.end(), Args.begin(), Args.end());

  // The terminal's signals miss another process group, so we pass them on.
  sigset_t Awaited, Before;
  sigemptyset(&Awaited);
  for (int Signal : {SIGCHLD, SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction Current = {};
    sigaction(Signal, nullptr, &Current);
    if (Current.sa_handler != SIG_IGN)
      sigaddset(&Awaited, Signal);
  }
  pthread_sigmask(SIG_BLOCK, &Awaited, &Before);

  pid_t Child = 0;
  int Code = spawn(Child, Words, Folder, Before), Status = 0;
  ProcessResult Result;
  auto Start = std::chrono::steady_clock::now();
  while (!Code && waitpid(Child, &Status, WNOHANG) == 0) {
    timespec Pause = {0, 20'000'000};
    int Signal = sigtimedwait(&Awaited, nullptr, &Pause);
    bool MustStop = Signal > 0 && Signal != SIGCHLD;
    std::chrono::duration<double> Spent =
        std::chrono::steady_clock::now() - Start;
    Result.TimedOut |= Seconds > 0 && Spent.count() > Seconds;
    if (MustStop || Result.TimedOut)
      kill(-Child, SIGKILL);
    if (MustStop) {
      std::ignore = fs::remove_directories(Folder);
      raise(Signal);
      break;
    }
  }
  pthread_sigmask(SIG_SETMASK, &Before, nullptr);
  if (Code)
    return inputError("cannot run '" + Program + "': " + strerror(Code));

  Result.Status =
      WIFSIGNALED(Status) ? 128 + WTERMSIG(Status) : WEXITSTATUS(Status);
  if (Error E = read(OutputFile).moveInto(Result.Output))
    return E;
  return Result;
}
