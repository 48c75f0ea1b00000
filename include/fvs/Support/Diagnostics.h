//===- Diagnostics.h - Source files, and messages about them --------------===//

#ifndef FVS_SUPPORT_DIAGNOSTICS_H
#define FVS_SUPPORT_DIAGNOSTICS_H

#include "fvs/Support/Error.h"
#include "llvm/Support/SourceMgr.h"

namespace fvs {

/// Owns the loaded files, so that a Location stays valid, and prints
/// clang-style messages about them. SourceMgr's handler can intercept those.
class Diagnostics {
public:
  static constexpr uint64_t MaxFileMegabytes = 4096;

  llvm::SourceMgr &sources() { return Sources; }

  /// Keeps \p Buffer, and returns its text.
  StringRef addSource(std::unique_ptr<llvm::MemoryBuffer> Buffer);

  /// Loads \p Path, or standard input for "-", as UTF-8 without a byte-order
  /// mark. It takes UTF-8, and UTF-16 with a mark. \p From is what names the
  /// file, if anything does. The text is followed by a null byte.
  Expected<StringRef> loadText(StringRef Path, Location From = {},
                               uint64_t MaxMegabytes = MaxFileMegabytes);

  void error(Location Loc, const Twine &Message);
  void warning(Location Loc, const Twine &Message);
  void note(Location Loc, const Twine &Message);

  /// Prints \p E, and returns the exit code that it calls for.
  ExitCode report(Error E);

  unsigned numErrors() const { return NumErrors; }

  /// "file:line:column", or nothing for an invalid location.
  std::string describe(Location Loc) const;

private:
  void print(Location Loc, llvm::SourceMgr::DiagKind Kind,
             const Twine &Message);

  llvm::SourceMgr Sources;
  unsigned NumErrors = 0;
};

/// "; did you mean 'x'?" for the candidate nearest to \p Name, or nothing if
/// none is near.
std::string suggest(StringRef Name, ArrayRef<StringRef> Candidates);

} // namespace fvs

#endif // FVS_SUPPORT_DIAGNOSTICS_H
