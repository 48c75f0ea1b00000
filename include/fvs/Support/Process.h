//===- Process.h - Running an outside program -----------------------------===//
//
// Tools such as SPIN and PVS write files beside their input, so each job gets a
// fresh folder. No shell is involved, so arguments stay text.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_SUPPORT_PROCESS_H
#define FVS_SUPPORT_PROCESS_H

#include "fvs/Support/Error.h"

namespace fvs {

struct ProcessResult {
  /// Or 128 plus the number of the signal that ended it.
  int Status = 0;
  bool TimedOut = false;
  /// Standard output and standard error, together.
  std::string Output;
};

/// The path of \p Name on PATH; an InputError that names it if there is none.
Expected<std::string> findProgram(StringRef Name);

/// A temporary folder, which goes when this object does.
class Workspace {
public:
  static Expected<std::unique_ptr<Workspace>> create();
  Workspace(const Workspace &) = delete;
  Workspace &operator=(const Workspace &) = delete;
  ~Workspace();

  /// The path of the file \p Name in the folder.
  std::string path(StringRef Name) const;
  Error write(StringRef Name, StringRef Text) const;
  Expected<std::string> read(StringRef Name) const;

  /// Runs \p Program, a name on PATH or an absolute path, in the folder and
  /// with no input. After \p Seconds, unless that is 0, it is killed with all
  /// that it started. So it is if this process is told to stop.
  Expected<ProcessResult> run(StringRef Program, ArrayRef<StringRef> Args,
                              double Seconds = 0) const;

private:
  explicit Workspace(StringRef Folder) : Folder(Folder) {}

  std::string Folder;
};

} // namespace fvs

#endif // FVS_SUPPORT_PROCESS_H
