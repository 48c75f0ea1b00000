//===- LogInput.h - The text of a log, piece by piece ---------------------===//

#ifndef FVS_LIB_MONITOR_LOGINPUT_H
#define FVS_LIB_MONITOR_LOGINPUT_H

#include "fvs/Support/Error.h"
#include "llvm/Support/FileSystem.h"
#include <vector>
#include <zlib.h>

namespace fvs {

/// A window on a file or a pipe of UTF-8, or of UTF-16 with a byte-order mark,
/// which gzip may have compressed. The text has no mark, and ends with a line
/// end.
class LogInput {
public:
  /// How many bytes past the window may be read.
  static constexpr size_t Padding = 128;

  explicit LogInput(StringRef Path);
  LogInput(const LogInput &) = delete;
  ~LogInput();

  /// Opens the log, and reads its start.
  Error open();
  /// Adds to the window, which may move. False at the end of the log.
  Expected<bool> readMore();

  /// The first line, without its end, which this moves past; nothing if the
  /// window has no whole line.
  std::optional<StringRef> takeLine();
  /// Moves past the line end at \p End, and counts it.
  void endLine(const char *End) {
    Window = Window.drop_front(End + 1 - Window.begin());
    AfterReturn = *End == '\r' && Window.empty();
    if (*End == '\r')
      Window.consume_front("\n");
    ++Line;
  }

  /// An error that starts with the log's name and \p Line.
  Error error(uint64_t Line, const Twine &Message) const;
  bool isConverted() const { return !Wide.empty(); }
  StringRef name() const { return Path == "-" ? "<stdin>" : Path; }

  /// What has been read and not used, and the number of its first line.
  StringRef Window;
  uint64_t Line = 1;

private:
  Expected<size_t> append(size_t Size);
  Expected<size_t> readFile(llvm::MutableArrayRef<char> Into);
  Expected<size_t> inflateInto(llvm::MutableArrayRef<char> Into);
  Expected<size_t> readBytes(llvm::MutableArrayRef<char> Into) {
    return Zip ? inflateInto(Into) : readFile(Into);
  }
  Expected<size_t> convertInto(llvm::MutableArrayRef<char> Into);
  Error readStart();

  StringRef Path;
  llvm::sys::fs::file_t File = llvm::sys::fs::kInvalidFile;
  std::vector<char> Buffer, Compressed;
  /// For UTF-16: the mark, and then what is yet to be converted.
  std::vector<char> Wide;
  std::unique_ptr<z_stream> Zip;
  /// Whether a compressed stream has just ended; another may follow.
  bool IsWhole = false;
  /// Whether the window ended with the '\r' of what may be "\r\n".
  bool AfterReturn = false;
  bool AtEnd = false;
};

/// \p Text without white space, no-break spaces too, at its ends.
StringRef trimCell(StringRef Text);
/// Fails unless \p Text is UTF-8 without null bytes.
Error checkText(StringRef Text);

inline bool isLineEnd(char C) { return C == '\n' || C == '\r'; }

} // namespace fvs

#endif // FVS_LIB_MONITOR_LOGINPUT_H
