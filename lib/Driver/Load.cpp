//===- Load.cpp - Reading files of any kind into one module ---------------===//

#include "fvs/Driver/Load.h"
#include "fvs/Driver/Peers.h"
#include "fvs/Format/Automata.h"
#include "fvs/Format/Mealy.h"
#include "fvs/Frontend/Frontend.h"
#include "fvs/IR/Text.h"
#include "fvs/Transforms/Slicing.h"
#include "fvs/WSAT/WSAT.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace fvs;
namespace path = llvm::sys::path;

static constexpr unsigned MaxImportDepth = 200;
/// For what people type; parsing takes up to 200 times its size in memory.
static constexpr uint64_t MaxSourceMegabytes = 32;

ArrayRef<StringRef> fvs::inputExtensions() {
  static constexpr StringRef Extensions[] = {
      "fvs", "ga", "rg", "model", "spec", "air", "hoa", "aut", "att", "dot"};
  return Extensions;
}

namespace {

/// Reads each file once, and what it imports before it. It goes on after a
/// file with errors, to report those of the others.
class Loader {
public:
  explicit Loader(Compilation &C) : C(C) {}

  /// Whether the file at \p Path is seen for the first time.
  bool isNew(StringRef Path);
  void loadFile(StringRef Path, Location From = {}, unsigned Depth = 0);
  void add(Source File, Location From = {}, unsigned Depth = 0);
  Error finish();

private:
  StringRef kindOf(StringRef Path, unsigned Depth) const;

  Compilation &C;
  llvm::DenseSet<llvm::sys::fs::UniqueID> Seen;
  std::vector<ParsedFile> Parsed;
  std::vector<AutomatonFile> Automata;
  std::vector<MealyFile> Learned;
  unsigned ErrorsBefore = C.Diags.numErrors();
};

} // namespace

bool Loader::isNew(StringRef Path) {
  llvm::sys::fs::UniqueID Id;
  return Path == "-" || llvm::sys::fs::getUniqueID(Path, Id) ||
         Seen.insert(Id).second;
}

StringRef Loader::kindOf(StringRef Path, unsigned Depth) const {
  if (!Depth && !C.Options.From.empty())
    return StringRef(C.Options.From).ltrim('.');
  return Path == "-" ? "air" : path::extension(Path).ltrim('.');
}

void Loader::loadFile(StringRef Path, Location From, unsigned Depth) {
  if (!isNew(Path))
    return;
  if (Depth > MaxImportDepth)
    return C.Diags.error(From, "imports nest more than " +
                                   Twine(MaxImportDepth) + " files deep");
  C.Inputs.push_back(Path.str());
  StringRef Kind = kindOf(Path, Depth);
  bool IsBulk = Kind.equals_insensitive("air") || automatonFormatOf(Kind);
  if (Expected<StringRef> Text = C.Diags.loadText(
          Path, From,
          IsBulk ? Diagnostics::MaxFileMegabytes : MaxSourceMegabytes))
    add({Path, *Text}, From, Depth);
  else
    C.Diags.report(Text.takeError());
}

void Loader::add(Source File, Location From, unsigned Depth) {
  StringRef Kind = kindOf(File.Path, Depth);
  if (Kind.equals_insensitive("air")) {
    if (Error E = readModule(C.M, C.Diags, File.Text)) {
      C.Diags.report(std::move(E));
      if (File.Path == "-" && C.Options.From.empty())
        C.Diags.note({}, "standard input is .air unless --from says otherwise");
    }
    return;
  }
  StringRef Stem = File.Path == "-" ? "stdin" : path::stem(File.Path);
  if (Kind.equals_insensitive("spec")) {
    if (Error E = readWSAT(C.M, Stem, File.Text, C.Options.IntRange))
      C.Diags.report(std::move(E));
    return;
  }
  if (std::optional<AutomatonFormat> Format = automatonFormatOf(Kind)) {
    Automata.push_back({*Format, C.M.Ctx.save(Stem), File.Text,
                        llvm::is_contained(C.Options.Systems, Stem),
                        llvm::is_contained(C.Options.Rules, Stem)});
    return;
  }
  if (Kind.equals_insensitive("dot") || Kind.equals_insensitive("gv"))
    return Learned.push_back({C.M.Ctx.save(Stem), File.Text});
  std::optional<Language> Lang = languageOf(Kind);
  if (!Lang)
    return C.Diags.error(
        From, "cannot tell what '" + File.Path + "' is: its extension" +
                  (Depth ? "" : ", or --from,") + " must be one of " +
                  llvm::join(inputExtensions(), ", "));

  Expected<ParsedFile> Result =
      parseFile(C.M.Ctx, C.Diags, Stem, File.Text, *Lang);
  if (!Result) {
    C.Diags.report(Result.takeError());
    return;
  }
  for (const Import &I : Result->Imports) {
    llvm::SmallString<128> Path;
    if (path::is_relative(I.Path))
      Path = path::parent_path(File.Path);
    path::append(Path, I.Path);
    loadFile(Path == "-" ? "./-" : Path.str(), I.Loc, Depth + 1);
  }
  Parsed.push_back(std::move(*Result));
}

Error Loader::finish() {
  if (C.Diags.numErrors() != ErrorsBefore)
    return llvm::make_error<ReportedError>();
  if (Error E = readMealyMachines(C.M, Learned))
    return E;
  if (Error E = lowerFiles(C.M, C.Diags, Parsed, C.Options.Defines, [&] {
        return readAutomata(C.M, C.Diags, Automata, C.Limits);
      }))
    return E;
  lowerQueues(C, /*IsBounded=*/false);
  return lowerSlicingRules(C.M, C.Limits);
}

Error fvs::loadSources(Compilation &C, ArrayRef<Source> Sources) {
  Loader L(C);
  for (const Source &File : Sources)
    if (L.isNew(File.Path))
      L.add(File);
  return L.finish();
}

Error fvs::loadFiles(Compilation &C) {
  Loader L(C);
  for (StringRef Path : C.Options.Files)
    L.loadFile(Path);
  return L.finish();
}

static void printForMake(StringRef Path, raw_ostream &OS) {
  llvm::SmallString<128> Absolute(Path);
  std::ignore = llvm::sys::fs::make_absolute(Absolute);
  for (char C : Absolute)
    OS << (C == '$' ? "$" : C == ' ' || C == '#' ? "\\" : "") << C;
}

void fvs::printDependencies(Compilation &C, StringRef Target, raw_ostream &OS) {
  printForMake(Target, OS);
  OS << ':';
  const llvm::SourceMgr &Sources = C.Diags.sources();
  for (unsigned Id = 1; Id <= Sources.getNumBuffers(); ++Id)
    if (StringRef Path = Sources.getMemoryBuffer(Id)->getBufferIdentifier();
        llvm::sys::fs::is_regular_file(Path))
      printForMake(Path, OS << " \\\n  ");
  OS << '\n';
}
