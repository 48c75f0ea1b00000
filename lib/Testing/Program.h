//===- Program.h - The process under test ---------------------------------===//

#ifndef FVS_LIB_TESTING_PROGRAM_H
#define FVS_LIB_TESTING_PROGRAM_H

#include "fvs/Support/Error.h"
#include <chrono>

namespace fvs::testing {

/// Exchanges lines with a shell command. When this object goes, or a signal
/// ends fvs, so does every process that the command has started. Only one may
/// exist at a time.
class Program {
public:
  using Clock = std::chrono::steady_clock;
  static constexpr size_t MaxLine = 4 << 20;

  static Expected<std::unique_ptr<Program>> start(StringRef Command);
  Program(const Program &) = delete;
  Program &operator=(const Program &) = delete;
  ~Program();

  /// These two fail at \p Deadline, or else set Problem.
  bool send(StringRef Text, Clock::time_point Deadline);
  /// The line is valid until the next call.
  std::optional<StringRef> readLine(Clock::time_point Deadline);
  /// Whether readLine() can answer without waiting.
  bool hasLine() const { return Input.find('\n', Read) != std::string::npos; }
  void closeInput();
  /// What it has written after the last line that was read.
  StringRef rest() const { return StringRef(Input).substr(Read); }
  /// The same, once no line end can come.
  StringRef lastWords() const {
    return HasClosed || rest().size() > MaxLine ? rest() : "";
  }

  /// As in "the program exited with code 1".
  std::string Problem;
  /// Whether the shell could not find or execute the command.
  bool WasNotFound = false, WasSignalled = false;
  /// The end of what it has written to standard error.
  std::string Errors;

private:
  Program() = default;
  bool wait(int FD, short Events, Clock::time_point Deadline);
  void readErrors();
  bool hasEnded(Clock::duration Patience);
  bool fail(StringRef UnlessEnded);

  int Child = 0, ToChild = -1, FromChild = -1, ErrorsOfChild = -1;
  std::string Input;
  size_t Read = 0;
  bool HasClosed = false;
};

} // namespace fvs::testing

#endif // FVS_LIB_TESTING_PROGRAM_H
