//===- LogInput.cpp - The text of a log, piece by piece -------------------===//

#include "LogInput.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/JSON.h"

using namespace fvs;
namespace fs = llvm::sys::fs;

/// Small enough that a piece is still in the cache when it is parsed.
static constexpr size_t PieceSize = 64 << 10;
static constexpr size_t MaxRowSize = 64 << 20;

StringRef fvs::trimCell(StringRef Text) {
  auto IsPlain = [](char C) { return C > ' ' && C < 0x7F; };
  if (!Text.empty() && IsPlain(Text.front()) && IsPlain(Text.back()))
    return Text;
  do
    Text = Text.trim();
  while (Text.consume_front("\xC2\xA0") || Text.consume_back("\xC2\xA0"));
  return Text;
}

Error fvs::checkText(StringRef Text) {
  if (llvm::json::isUTF8(Text) && !Text.contains('\0'))
    return Error::success();
  return inputError("this is not UTF-8 text; save the log as UTF-8");
}

LogInput::LogInput(StringRef Path) : Path(Path) {}

LogInput::~LogInput() {
  if (Zip)
    inflateEnd(Zip.get());
  if (File != fs::kInvalidFile && Path != "-")
    std::ignore = fs::closeFile(File);
}

Error LogInput::error(uint64_t At, const Twine &Message) const {
  return inputError(name() + ":" + Twine(At) + ": " + Message);
}

Expected<size_t> LogInput::readFile(llvm::MutableArrayRef<char> Into) {
  Expected<size_t> Count = fs::readNativeFile(File, Into);
  if (!Count)
    return inputError("cannot read '" + name() +
                      "': " + llvm::toString(Count.takeError()));
  return Count;
}

Expected<size_t> LogInput::inflateInto(llvm::MutableArrayRef<char> Into) {
  Zip->next_out = reinterpret_cast<Bytef *>(Into.data());
  Zip->avail_out = Into.size();
  while (true) {
    if (Zip->avail_in && std::exchange(IsWhole, false))
      inflateReset(Zip.get());
    int Status = inflate(Zip.get(), Z_NO_FLUSH);
    IsWhole = Status == Z_STREAM_END;
    if (Status != Z_OK && Status != Z_BUF_ERROR && !IsWhole)
      break;
    if (Zip->avail_out != Into.size())
      return Into.size() - Zip->avail_out;
    if (Zip->avail_in)
      continue;
    Expected<size_t> Count = readFile(Compressed);
    if (!Count || (!*Count && IsWhole))
      return Count;
    if (!*Count)
      break;
    Zip->next_in = reinterpret_cast<Bytef *>(Compressed.data());
    Zip->avail_in = *Count;
  }
  return inputError("'" + name() +
                    "' is compressed, and is cut short or damaged");
}

Expected<size_t> LogInput::convertInto(llvm::MutableArrayRef<char> Into) {
  constexpr size_t Mark = 2;
  while (true) {
    // Whole characters, and few enough to fit.
    size_t Size = std::min(Wide.size(), Into.size() / 2) & ~size_t(1);
    if ((Wide[Size - 1 - (Wide[0] == '\xFE')] & 0xFC) == 0xD8)
      Size -= 2;
    if (Size != Mark) {
      std::string Text;
      if (!llvm::convertUTF16ToUTF8String(ArrayRef(Wide.data(), Size), Text))
        break;
      Wide.erase(Wide.begin() + Mark, Wide.begin() + Size);
      return llvm::copy(Text, Into.begin()) - Into.begin();
    }
    Expected<size_t> Count = readBytes(Into);
    if (!Count || (!*Count && Wide.size() == Mark))
      return Count;
    if (!*Count)
      break;
    llvm::append_range(Wide, Into.take_front(*Count));
  }
  return inputError("'" + name() + "' is not valid UTF-16");
}

/// Reads up to \p Size bytes after the window, and says how many came.
Expected<size_t> LogInput::append(size_t Size) {
  size_t Kept = Window.size();
  if (Kept && Window.data() != Buffer.data())
    std::memmove(Buffer.data(), Window.data(), Kept);
  Buffer.resize(std::max(Buffer.size(), Kept + Size + Padding));
  llvm::MutableArrayRef<char> Into(Buffer.data() + Kept, Size);
  Expected<size_t> Count = AtEnd          ? 0
                           : Wide.empty() ? readBytes(Into)
                                          : convertInto(Into);
  if (!Count)
    return Count;
  AtEnd = *Count == 0;
  Window = StringRef(Buffer.data(), Kept + *Count);
  return Count;
}

/// Reads enough to see a mark.
Error LogInput::readStart() {
  while (!AtEnd && Window.size() < 3 && llvm::none_of(Window, isLineEnd))
    if (Error E = append(PieceSize).takeError())
      return E;
  return Error::success();
}

Error LogInput::open() {
  if (Path == "-")
    File = fs::getStdinHandle();
  else if (Error E = fs::openNativeFileForRead(Path).moveInto(File))
    return inputError("cannot read '" + Path +
                      "': " + llvm::toString(std::move(E)));
  if (Error E = readStart())
    return E;
  if (Window.starts_with("\x1F\x8B")) {
    Compressed.swap(Buffer);
    Zip = std::make_unique<z_stream>();
    Zip->next_in = reinterpret_cast<Bytef *>(Compressed.data());
    Zip->avail_in = std::exchange(Window, {}).size();
    constexpr int GzipHeader = 16;
    inflateInit2(Zip.get(), GzipHeader + MAX_WBITS);
    if (Error E = readStart())
      return E;
  }
  Window.consume_front("\xEF\xBB\xBF");
  if (llvm::hasUTF16ByteOrderMark(ArrayRef(Window.data(), Window.size()))) {
    llvm::append_range(Wide, std::exchange(Window, {}));
    AtEnd = false;
  }
  return Error::success();
}

Expected<bool> LogInput::readMore() {
  size_t Kept = Window.size();
  if (Kept > MaxRowSize)
    return error(Line, "this row is longer than 64 MB");
  // A long row is scanned again after each call, so let it double.
  do
    if (Error E = append(std::max(PieceSize, Kept)).takeError())
      return E;
  while (!AtEnd && Kept > PieceSize && Window.size() < 2 * Kept);
  if (std::exchange(AfterReturn, false))
    Window.consume_front("\n");
  if (!AtEnd || Window.size() > Kept)
    return true;
  if (Window.empty() || isLineEnd(Window.back()))
    return false;
  Buffer[Window.end() - Buffer.data()] = '\n';
  Window = StringRef(Window.data(), Window.size() + 1);
  return true;
}

std::optional<StringRef> LogInput::takeLine() {
  const char *End = llvm::find_if(Window, isLineEnd);
  if (End == Window.end())
    return std::nullopt;
  StringRef Text(Window.begin(), End - Window.begin());
  endLine(End);
  return Text;
}
