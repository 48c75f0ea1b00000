//===- Output.cpp - Writing a file whole or not at all --------------------===//

#include "fvs/Support/Output.h"
#include "llvm/Support/FileSystem.h"

using namespace fvs;
namespace fs = llvm::sys::fs;

Error fvs::writeFile(StringRef Path, function_ref<Error(raw_ostream &)> Write) {
  auto CannotWrite = [&](const Twine &Why) {
    return Path == "-" ? inputError("cannot write standard output: " + Why)
                       : inputError("cannot write '" + Path + "': " + Why);
  };
  auto WriteTo = [&](llvm::raw_fd_ostream &OS) {
    Error E = Write(OS);
    OS.flush();
    std::error_code Failure = OS.error();
    OS.clear_error();
    return E || !Failure ? std::move(E) : CannotWrite(Failure.message());
  };
  if (Path == "-")
    return WriteTo(llvm::outs());

  // Renaming a finished file over a device or a pipe would destroy that.
  fs::file_status Old;
  bool Exists = !fs::status(Path, Old);
  if (Exists && !fs::is_regular_file(Old)) {
    std::error_code Failure;
    llvm::raw_fd_ostream OS(Path, Failure);
    return Failure ? CannotWrite(Failure.message()) : WriteTo(OS);
  }
  llvm::SmallString<128> Target;
  if (fs::real_path(Path, Target))
    Target = Path;
  Expected<fs::TempFile> Temp = fs::TempFile::create(Target + ".tmp-%%%%%%");
  if (!Temp)
    return CannotWrite(toString(Temp.takeError()));
  if (Exists)
    std::ignore = fs::setPermissions(Temp->FD, Old.permissions());
  llvm::raw_fd_ostream OS(Temp->FD, false);
  if (Error E = WriteTo(OS))
    return llvm::joinErrors(std::move(E), Temp->discard());
  if (Error E = Temp->keep(Target))
    return CannotWrite(toString(std::move(E)));
  return Error::success();
}
