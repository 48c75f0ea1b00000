//===- VerifyDiagnostics.cpp - Expected diagnostics, for tests ------------===//

#include "fvs/Driver/VerifyDiagnostics.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Regex.h"

using namespace fvs;
using llvm::SMDiagnostic;
using llvm::SourceMgr;

DiagnosticVerifier::DiagnosticVerifier(Diagnostics &Diags) : Diags(Diags) {
  Diags.sources().setDiagHandler(
      [](const SMDiagnostic &Diag, void *Self) {
        static_cast<DiagnosticVerifier *>(Self)->Unexplained.push_back(Diag);
      },
      this);
}

bool DiagnosticVerifier::verifyFile(const llvm::MemoryBuffer &File) {
  llvm::Regex Pattern(
      "expected-(error|warning|note) *(@\\+?(-?[0-9]+))? *\\{\\{");
  SmallVector<StringRef> Lines, Groups;
  File.getBuffer().split(Lines, '\n');
  bool AllMet = true;
  for (auto [Index, Line] : llvm::enumerate(Lines))
    while (Pattern.match(Line, &Groups)) {
      StringRef Text;
      std::tie(Text, Line) =
          Line.drop_front(Groups[0].end() - Line.begin()).split("}}");
      int Offset = 0;
      Groups[3].getAsInteger(10, Offset);
      int LineNumber = int(Index) + 1 + Offset;
      auto Kind = llvm::StringSwitch<SourceMgr::DiagKind>(Groups[1])
                      .Case("error", SourceMgr::DK_Error)
                      .Case("warning", SourceMgr::DK_Warning)
                      .Default(SourceMgr::DK_Note);
      auto Match = llvm::find_if(Unexplained, [&](const SMDiagnostic &Diag) {
        return Diag.getKind() == Kind && Diag.getLineNo() == LineNumber &&
               Diag.getFilename() == File.getBufferIdentifier() &&
               Diag.getMessage().contains(Text);
      });
      if (Match != Unexplained.end()) {
        Unexplained.erase(Match);
        continue;
      }
      AllMet = false;
      Diags.error(locationOf(Text),
                  "expected " + Groups[1] + " was not produced");
    }
  return AllMet;
}

bool DiagnosticVerifier::finish() {
  SourceMgr &Sources = Diags.sources();
  Sources.setDiagHandler(nullptr);
  bool AllMet = true;
  for (unsigned File = 1; File <= Sources.getNumBuffers(); ++File)
    AllMet &= verifyFile(*Sources.getMemoryBuffer(File));
  for (const SMDiagnostic &Diag : Unexplained)
    Diag.print("unexpected", llvm::errs());
  return AllMet && Unexplained.empty();
}
