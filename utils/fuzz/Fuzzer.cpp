//===- Fuzzer.cpp - libFuzzer targets for every parser and reader ---------===//
//
// FVS_FUZZ names the target. What a reader accepts must verify and survive the
// text form; it then goes on to one command or backend, under a small budget.
//
//===----------------------------------------------------------------------===//

#include "fvs/Driver/Check.h"
#include "fvs/Driver/Compile.h"
#include "fvs/Driver/Load.h"
#include "fvs/Driver/Monitor.h"
#include "fvs/Driver/Test.h"
#include "fvs/IR/Text.h"
#include "fvs/IR/Verifier.h"
#include "fvs/Support/ParseJSON.h"
#include "fvs/Support/Process.h"
#include "fvs/Testing/Wire.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/xxhash.h"

using namespace fvs;

namespace {

/// A compilation that is silent, and gives up soon.
struct Run : Compilation {
  Run() {
    Diags.sources().setDiagHandler([](const llvm::SMDiagnostic &, void *) {});
    Limits.MaxStates = 200;
    Limits.Timeout = 0.05;
    Limits.MaxMemory = uint64_t(4) << 30;
  }

  Error load(const std::string &Path) {
    Options.Files = {Path};
    Error E = loadFiles(*this);
    // Reading DOT puts LLVM's crash handlers in place of libFuzzer's.
    llvm::sys::unregisterHandlers();
    return E;
  }
};

} // namespace

static std::string save(const Twine &Name, StringRef Text) {
  static std::unique_ptr<Workspace> Folder =
      llvm::cantFail(Workspace::create());
  // writeFile() would add to a list that LLVM never shortens.
  std::error_code Ignored;
  llvm::raw_fd_ostream(Folder->path(Name.str()), Ignored) << Text;
  return Folder->path(Name.str());
}

static void ignore(Expected<ExitCode> Code) {
  llvm::consumeError(Code.takeError());
}

static void checkTextForm(Module &M) {
  llvm::cantFail(verifyModule(M));
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  printModule(M, OS);
  Run Again;
  Again.M.Ctx.UnlimitedOpaque = M.Ctx.UnlimitedOpaque;
  llvm::cantFail(readModule(
      Again.M, Again.Diags,
      Again.Diags.addSource(llvm::MemoryBuffer::getMemBuffer(Text))));
}

static void fuzzSpecification(StringRef Extension, StringRef Text) {
  ArrayRef<Backend> Backends = allBackends();
  size_t Job = llvm::xxh3_64bits(Text) % (Backends.size() + 4);
  Run C;
  if (Job < Backends.size())
    prepareFor(C, Backends[Job].Name);
  if (llvm::errorToBool(C.load(save("input." + Extension, Text))))
    return;
  checkTextForm(C.M);
  if (Job < Backends.size())
    llvm::consumeError(compileTo(C, Backends[Job].Name, {}, llvm::nulls()));
  else if (Job == Backends.size())
    ignore(runTest(C, {}, llvm::nulls()));
  else
    ignore(runCheck(C, {.Engine = "native"}, llvm::nulls()));
}

/// What logs, suites, answers and pipelines are read against.
static void loadSubject(Run &C) { llvm::cantFail(C.load(FVS_FUZZ_SUBJECT)); }

static void fuzzLog(StringRef Extension, StringRef Text) {
  MonitorOptions Options = {.Log = {.Path = save("log." + Extension, Text)}};
  if (Text.contains("case"))
    Options.Log.KeyColumn = "case";
  Options.AsJSON = Text.size() % 2;
  Run C;
  C.M.Ctx.UnlimitedOpaque = true;
  C.Options.Rules = {"Closed", "Ready"};
  loadSubject(C);
  ignore(monitorLog(C, Options, llvm::nulls()));
}

static void fuzzSuite(StringRef, StringRef Text) {
  Run C;
  loadSubject(C);
  ignore(runTest(C, {.Replay = save("suite.jsonl", Text)}, llvm::nulls()));
}

/// A line from a program under test.
static void fuzzAnswer(StringRef, StringRef Text) {
  Expected<llvm::json::Value> Answer = parseJSON(Text);
  if (!Answer)
    return llvm::consumeError(Answer.takeError());
  Run C;
  loadSubject(C);
  llvm::json::OStream JSON(llvm::nulls());
  JSON.array([&] {
    for (const Type *T : C.M.Types)
      if (std::optional<Value> V = testing::readJSON(C.M.Ctx, *T, *Answer))
        testing::printJSON(JSON, C.M.Ctx, *T, *V);
  });
}

static void fuzzPipeline(StringRef, StringRef Text) {
  Expected<Pipeline> Passes = Pipeline::parse(Text);
  if (!Passes)
    return llvm::consumeError(Passes.takeError());
  Run C;
  loadSubject(C);
  if (!llvm::errorToBool(Passes->run(C)))
    checkTextForm(C.M);
}

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chose the name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *Data, size_t Size) {
  static const StringRef Target = getenv("FVS_FUZZ");
  llvm::StringSwitch<void (*)(StringRef, StringRef)>(Target)
      .Cases("trace", "csv", "jsonl", "xes", fuzzLog)
      .Case("suite", fuzzSuite)
      .Case("answer", fuzzAnswer)
      .Case("pipeline", fuzzPipeline)
      .Default(fuzzSpecification)(Target,
                                  {reinterpret_cast<const char *>(Data), Size});
  return 0;
}
