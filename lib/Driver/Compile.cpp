//===- Compile.cpp - From a loaded module to a backend's output -----------===//

#include "fvs/Driver/Compile.h"
#include "fvs/Driver/Load.h"
#include "fvs/Driver/Monitor.h"
#include "fvs/Driver/Peers.h"
#include "fvs/Driver/Tool.h"
#include "fvs/Driver/VerifyDiagnostics.h"
#include "fvs/IR/Verifier.h"
#include "llvm/Support/PrettyStackTrace.h"

using namespace fvs;

Error fvs::compile(Compilation &C, const Pipeline &Passes,
                   const Backend &Target, const EmitOptions &Options,
                   raw_ostream &OS) {
  if (Passes.VerifyEach)
    if (Error E = verifyModule(C.M))
      return E;
  if (!Target.SelectsUnits)
    if (Error E = C.dropUnselected())
      return E;
  if (Error E = Passes.run(C))
    return E;
  if (Error E = lowerTo(C, Target.NeedsFlat ? Form::Flat : Form::Any))
    return E;
  C.Limits.clearProgress();
  llvm::PrettyStackTraceFormat Running("Running the backend '%s'",
                                       Target.Name.str().c_str());
  return Target.Emit(C, Options, OS);
}

void fvs::prepareFor(Compilation &C, StringRef Target) {
  if (Expected<const Backend &> Chosen = findBackend(Target))
    C.M.Ctx.UnlimitedOpaque = Chosen->UnlimitedOpaque;
  else
    llvm::consumeError(Chosen.takeError());
}

Error fvs::compileTo(Compilation &C, StringRef Target,
                     const EmitOptions &Options, raw_ostream &OS) {
  Expected<const Backend &> Chosen = findBackend(Target);
  if (!Chosen)
    return Chosen.takeError();
  // A monitor judges a rule only under the assumptions, named or not.
  if (Chosen->Emit == emitCpp && !C.Options.Rules.empty())
    for (const Unit *U : C.allRules())
      if (U->Purpose == Role::Assumption)
        C.Options.Rules.push_back(U->Name.str());
  StringRef Passes = Chosen->DefaultPipeline;
  if (Chosen->SystemPipeline) {
    if (Error E = C.dropUnselected())
      return E;
    if (llvm::any_of(C.M.Units, [](auto &U) { return U->isSystem(); }))
      Passes = Chosen->SystemPipeline;
  }
  return compile(C, llvm::cantFail(Pipeline::parse(Passes)), *Chosen, Options,
                 OS);
}

Error fvs::runCompile(Compilation &C, const CompileOptions &Options,
                      raw_ostream &OS) {
  StringRef Output = Options.Emit.OutputPath;
  if (!Options.Depfile.empty() && Output == "-")
    return inputError("--depfile needs -o, which names what depends on them");
  if (!Options.Peer.empty())
    if (Error E = projectOnPeer(C, Options.Peer))
      return E;
  if (Error E = compileTo(C, Options.Target, Options.Emit, OS);
      E || Options.Depfile.empty())
    return E;
  return C.writeOutput(Options.Depfile, [&](raw_ostream &Rule) {
    printDependencies(C, Output, Rule);
    return Error::success();
  });
}

void fvs::printPasses(raw_ostream &OS) {
  for (const Pass &P : allPasses()) {
    OS << P.Name;
    if (!P.Parameters.empty())
      OS << '<' << P.Parameters << '>';
    OS << "\n    " << P.Description
       << (P.Preserves == Keeps::Branching ? "" : " (erases deadlocks)")
       << '\n';
  }
}

/// The parts of \p Text between lines `// -----`. Each is padded with empty
/// lines, so that locations are those of the whole file.
static std::vector<std::string> splitChunks(StringRef Text) {
  SmallVector<StringRef> Lines;
  Text.split(Lines, '\n');
  std::vector<std::string> Chunks(1);
  for (auto [Number, Line] : llvm::enumerate(Lines)) {
    if (Line.rtrim() == "// -----")
      Chunks.emplace_back(Number + 1, '\n');
    else
      Chunks.back().append(Line.begin(), Line.end()).push_back('\n');
  }
  return Chunks;
}

namespace {

/// The way that tests run fvs-opt: one part of a file at a time, or with the
/// diagnostics held against those that the file expects.
struct TestRun {
  const OptOptions &Options;
  function_ref<Error(Compilation &, raw_ostream &)> Process;

  ExitCode runOne(Compilation &C, function_ref<Error()> Load, raw_ostream &OS) {
    std::optional<DiagnosticVerifier> Verifier;
    if (Options.VerifyDiagnostics)
      Verifier.emplace(C.Diags);
    prepareFor(C, Options.Emit);
    Error E = Load();
    if (!E)
      E = Process(C, OS);
    ExitCode Code = E ? C.Diags.report(std::move(E)) : ExitCode::Holds;
    if (!Verifier)
      return Code;
    return Verifier->finish() ? ExitCode::Holds : ExitCode::Fails;
  }

  Expected<ExitCode> run(Compilation &Whole, raw_ostream &OS) {
    if (!Options.SplitInputFile)
      return runOne(Whole, [&] { return loadFiles(Whole); }, OS);
    ExitCode Worst = ExitCode::Holds;
    bool IsFirst = true;
    for (StringRef Path : Whole.Options.Files) {
      Whole.Inputs.push_back(Path.str());
      Expected<StringRef> Text = Whole.Diags.loadText(Path);
      if (!Text)
        return Text.takeError();
      for (const std::string &Chunk : splitChunks(*Text)) {
        if (!std::exchange(IsFirst, false))
          OS << "// -----\n";
        std::unique_ptr<Compilation> C = llvm::cantFail(makeCompilation());
        Source Part = {
            Path,
            C->Diags.addSource(llvm::MemoryBuffer::getMemBuffer(Chunk, Path))};
        ExitCode Code = runOne(*C, [&] { return loadSources(*C, Part); }, OS);
        llvm::append_range(Whole.Inputs, C->Inputs);
        if (Worst == ExitCode::Holds)
          Worst = Code;
      }
    }
    return Worst;
  }
};

} // namespace

ExitCode fvs::runOpt(const OptOptions &Options) {
  Expected<Pipeline> Passes = Pipeline::parse(Options.Passes);
  if (!Passes)
    return Diagnostics().report(Passes.takeError());
  Passes->PrintAfterAll = Options.PrintAfterAll;
  Passes->TimePasses = Options.TimePasses;
  Passes->VerifyEach = Options.VerifyEach;
  Expected<const Backend &> Target = findBackend(Options.Emit);
  if (!Target)
    return Diagnostics().report(Target.takeError());
  auto Process = [&](Compilation &C, raw_ostream &OS) {
    return compile(C, *Passes, *Target, emitOptions(), OS);
  };
  if (!Options.SplitInputFile && !Options.VerifyDiagnostics)
    return runOnFiles(
        [&](Compilation &C, raw_ostream &OS) {
          return holdsUnless(Process(C, OS));
        },
        [&](Compilation &C) { prepareFor(C, Options.Emit); });

  Expected<std::unique_ptr<Compilation>> Whole = makeCompilation();
  if (!Whole)
    return Diagnostics().report(Whole.takeError());
  ExitCode Code = ExitCode::Holds;
  Expected<ExitCode> Written =
      withOutput(**Whole, [&](raw_ostream &OS) -> Expected<ExitCode> {
        if (Error E = TestRun{Options, Process}.run(**Whole, OS).moveInto(Code))
          return E;
        // A part that failed must not leave a file with the other parts.
        if (Code != ExitCode::Holds)
          return llvm::make_error<ReportedError>();
        return Code;
      });
  if (Written)
    return *Written;
  ExitCode Reported = (*Whole)->Diags.report(Written.takeError());
  return Code == ExitCode::Holds ? Reported : Code;
}
