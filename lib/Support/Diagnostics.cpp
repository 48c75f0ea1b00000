//===- Diagnostics.cpp - Source files, and messages about them ------------===//

#include "fvs/Support/Diagnostics.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/SmallVectorMemoryBuffer.h"
#include "llvm/Support/WithColor.h"

using namespace fvs;
using llvm::MemoryBuffer;
using llvm::SourceMgr;

/// Past this many errors, more of them only hide the first.
static constexpr unsigned MaxErrors = 50;
/// SourceMgr prints a whole line under a message, however long it is.
static constexpr size_t MaxQuotedLine = 1000;

StringRef Diagnostics::addSource(std::unique_ptr<MemoryBuffer> Buffer) {
  StringRef Text = Buffer->getBuffer();
  Sources.AddNewSourceBuffer(std::move(Buffer), llvm::SMLoc());
  return Text;
}

/// The length of a start of \p Text that is all ASCII, with no null. LLVM's
/// check would take longer over a large automaton than reading it does.
static size_t countPlainBytes(StringRef Text) {
  constexpr size_t Block = 256;
  size_t Count = 0;
  for (; Count + Block <= Text.size(); Count += Block) {
    int8_t Least = 1;
    for (size_t I = 0; I != Block; ++I)
      Least = std::min(Least, int8_t(Text.data()[Count + I]));
    if (Least <= 0)
      break;
  }
  return Count;
}

/// Nothing if the file is larger than \p MaxBytes, which for a pipe shows only
/// as it is read.
static Expected<std::unique_ptr<MemoryBuffer>> readFile(StringRef Path,
                                                        uint64_t MaxBytes) {
  namespace fs = llvm::sys::fs;
  if (fs::file_status Status;
      Path != "-" && !fs::status(Path, Status) && fs::is_regular_file(Status)) {
    if (Status.getSize() > MaxBytes)
      return nullptr;
    return llvm::errorOrToExpected(MemoryBuffer::getFile(Path));
  }
  Expected<fs::file_t> File =
      Path == "-" ? fs::getStdinHandle() : fs::openNativeFileForRead(Path);
  if (!File)
    return File.takeError();
  auto Close = llvm::make_scope_exit([&] {
    if (Path != "-")
      std::ignore = fs::closeFile(*File);
  });
  constexpr size_t Chunk = 1 << 16;
  SmallVector<char, 0> Bytes;
  for (size_t Count = 1; Count; Bytes.pop_back_n(Chunk - Count)) {
    if (Bytes.size() > MaxBytes)
      return nullptr;
    Bytes.resize_for_overwrite(Bytes.size() + Chunk);
    if (Error E = fs::readNativeFile(*File, {Bytes.end() - Chunk, Chunk})
                      .moveInto(Count))
      return E;
  }
  return std::make_unique<llvm::SmallVectorMemoryBuffer>(
      std::move(Bytes), Path == "-" ? "<stdin>" : Path);
}

Expected<StringRef> Diagnostics::loadText(StringRef Path, Location From,
                                          uint64_t MaxMegabytes) {
  std::unique_ptr<MemoryBuffer> Buffer;
  if (Error E = readFile(Path, MaxMegabytes << 20).moveInto(Buffer))
    return inputError(From,
                      "cannot read '" + Path + "': " + toString(std::move(E)));
  if (!Buffer)
    return inputError(From, "'" + Path + "' is larger than " +
                                Twine(MaxMegabytes) +
                                " MB, the limit for a file of its kind");
  StringRef Name = Buffer->getBufferIdentifier();
  StringRef Bytes = Buffer->getBuffer();
  ArrayRef<char> Raw(Bytes.data(), Bytes.size());
  if (llvm::hasUTF16ByteOrderMark(Raw)) {
    std::string Converted;
    if (!llvm::convertUTF16ToUTF8String(Raw, Converted))
      return inputError(From, "'" + Path + "' is not valid UTF-16");
    Buffer = MemoryBuffer::getMemBufferCopy(Converted, Name);
  } else if (Bytes.consume_front("\xEF\xBB\xBF")) {
    Buffer = MemoryBuffer::getMemBufferCopy(Bytes, Name);
  }

  StringRef Text = addSource(std::move(Buffer));
  size_t Plain = countPlainBytes(Text);
  const llvm::UTF8 *Position = Text.bytes_begin() + Plain;
  size_t Bad = llvm::isLegalUTF8String(&Position, Text.bytes_end())
                   ? StringRef::npos
                   : Position - Text.bytes_begin();
  Bad = std::min(Bad, Text.find('\0', Plain));
  if (Bad != StringRef::npos)
    return inputError(locationOf(Text.substr(Bad, 0)),
                      "this is not UTF-8 text; save the file as UTF-8");
  return Text;
}

std::string Diagnostics::describe(Location Loc) const {
  unsigned File = Sources.FindBufferContainingLoc(Loc.Start);
  if (!File)
    return "";
  auto [Line, Column] = Sources.getLineAndColumn(Loc.Start, File);
  return (Sources.getMemoryBuffer(File)->getBufferIdentifier() + ":" +
          Twine(Line) + ":" + Twine(Column))
      .str();
}

void Diagnostics::print(Location Loc, SourceMgr::DiagKind Kind,
                        const Twine &Message) {
  if (NumErrors > MaxErrors && !Sources.getDiagHandler())
    return;
  llvm::SMDiagnostic Diag("", Kind, Message.str());
  if (Loc.isValid() && Sources.FindBufferContainingLoc(Loc.Start))
    Diag = Sources.GetMessage(Loc.Start, Kind, Message, Loc);
  if (Diag.getLineContents().size() > MaxQuotedLine &&
      !Sources.getDiagHandler())
    Diag = llvm::SMDiagnostic(describe(Loc), Kind, Message.str());
  // Results that were written before the message must come before it.
  llvm::outs().flush();
  Sources.PrintMessage(llvm::errs(), Diag);
}

void Diagnostics::error(Location Loc, const Twine &Message) {
  if (NumErrors == MaxErrors && !Sources.getDiagHandler())
    print({}, SourceMgr::DK_Error, "too many errors; the rest are not shown");
  ++NumErrors;
  print(Loc, SourceMgr::DK_Error, Message);
}

void Diagnostics::warning(Location Loc, const Twine &Message) {
  print(Loc, SourceMgr::DK_Warning, Message);
}

void Diagnostics::note(Location Loc, const Twine &Message) {
  print(Loc, SourceMgr::DK_Note, Message);
}

ExitCode Diagnostics::report(Error E) {
  ExitCode Code = ExitCode::BadInput;
  llvm::handleAllErrors(
      std::move(E), [](const ReportedError &) {},
      [&](const InputError &Input) { error(Input.Loc, Input.Message); },
      [&](const LimitError &Limit) {
        error({}, Limit.getMessage());
        Code = ExitCode::Undecided;
      },
      [&](const llvm::ErrorInfoBase &Other) { error({}, Other.message()); });
  return Code;
}

std::string fvs::suggest(StringRef Name, ArrayRef<StringRef> Candidates) {
  StringRef Best;
  unsigned BestDistance = (Name.size() + 2) / 3 + 1;
  for (StringRef Candidate : Candidates) {
    unsigned Distance =
        Name.edit_distance_insensitive(Candidate, true, BestDistance);
    // Replacing every letter of a short name is no misspelling.
    if (Distance < BestDistance && Distance < Name.size() &&
        Candidate != Name) {
      Best = Candidate;
      BestDistance = Distance;
    }
  }
  return Best.empty() ? "" : ("; did you mean '" + Best + "'?").str();
}
