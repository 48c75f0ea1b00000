//===- Error.h - The ways in which a job can stop -------------------------===//
//
// Bad input and an exhausted limit are both llvm::Errors, but must stay apart:
// the first ends with exit code 2, and the second makes a verdict "unknown".
//
//===----------------------------------------------------------------------===//

#ifndef FVS_SUPPORT_ERROR_H
#define FVS_SUPPORT_ERROR_H

#include "fvs/Support/LLVM.h"

namespace fvs {

enum class ExitCode { Holds = 0, Fails = 1, BadInput = 2, Undecided = 3 };

/// Something that the user has to change.
class InputError : public llvm::ErrorInfo<InputError> {
public:
  static char ID;
  InputError(Location Loc, const Twine &Message)
      : Loc(Loc), Message(Message.str()) {}
  void log(raw_ostream &OS) const override { OS << Message; }
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

  Location Loc;
  std::string Message;
};

/// A limit cut the work short. The message says what was growing.
class LimitError : public llvm::ErrorInfo<LimitError, llvm::StringError> {
public:
  static char ID;
  explicit LimitError(const Twine &Message)
      : ErrorInfo(Message, llvm::inconvertibleErrorCode()) {}
};

/// Bad input whose diagnostics have been printed already.
class ReportedError : public llvm::ErrorInfo<ReportedError, llvm::StringError> {
public:
  static char ID;
  ReportedError()
      : ErrorInfo("the input has errors", llvm::inconvertibleErrorCode()) {}
};

inline Error inputError(Location Loc, const Twine &Message) {
  return llvm::make_error<InputError>(Loc, Message);
}
inline Error inputError(const Twine &Message) {
  return inputError(Location(), Message);
}
inline Error limitError(const Twine &Message) {
  return llvm::make_error<LimitError>(Message);
}

/// Moves the message of a LimitError into \p Reason; returns any other error.
Error takeLimit(Error E, std::string &Reason);

} // namespace fvs

#endif // FVS_SUPPORT_ERROR_H
