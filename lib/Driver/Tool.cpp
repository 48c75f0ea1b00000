//===- Tool.cpp - What the command-line tools share -----------------------===//

#include "fvs/Driver/Tool.h"
#include "fvs/Driver/Endings.h"
#include "fvs/Driver/Help.h"
#include "fvs/Driver/Load.h"
#include "fvs/IR/Network.h"
#include "fvs/Support/Output.h"
#include "fvs/Support/Parallel.h"
#include "llvm/Support/BuryPointer.h"

using namespace fvs;
namespace cl = llvm::cl;

cl::OptionCategory &fvs::toolOptions() {
  static cl::OptionCategory Category("Options");
  return Category;
}

namespace {
/// The modifier of an option that every tool and subcommand has.
struct Shared {
  void apply(cl::Option &O) const {
    O.addCategory(toolOptions());
    O.addSubCommand(cl::SubCommand::getAll());
  }
};
/// The same for a positional option, which LLVM gives only to the subcommands
/// that exist by then.
struct InEachCommand {
  void apply(cl::Option &O) const {
    O.addCategory(toolOptions());
    for (cl::SubCommand *Sub : cl::getRegisteredSubcommands())
      O.addSubCommand(*Sub);
  }
};
} // namespace

static std::optional<cl::list<std::string>> Files;
static cl::opt<std::string> Output("o", cl::init("-"), cl::value_desc("file"),
                                   cl::desc("Write the results to this file"),
                                   Shared());
static cl::opt<std::string>
    From("from", cl::value_desc("extension"),
         cl::desc("Read the files as if they had this extension"), Shared());
static cl::list<std::string> Defines("D", cl::Prefix,
                                     cl::value_desc("name=value"),
                                     cl::desc("Override a constant"), Shared());
static cl::list<std::string> Systems("system", cl::value_desc("name"),
                                     cl::desc("Work on this system only"),
                                     Shared());
static cl::list<std::string>
    Rules("rule", cl::value_desc("name"),
          cl::desc("Work on this rule only, and those that share its ghosts"),
          Shared());
static cl::opt<bool>
    Certify("certify",
            cl::desc("In PVS, also prove that minimizing keeps each language"),
            Shared());
static cl::opt<std::string> Namespace(
    "namespace", cl::value_desc("name"),
    cl::desc("The namespace of generated C++ (default: the file's stem)"),
    Shared());
static cl::opt<uint64_t>
    MaxStates("max-states", cl::init(Budget::MostStates), cl::value_desc("n"),
              cl::desc("Give up on an automaton with more states"), Shared());
static cl::opt<std::string> MaxMemory(
    "max-memory", cl::value_desc("size"),
    cl::desc("Give up past this much memory, such as 500M or 2G (default: "
             "half of the machine's)"),
    Shared());
static cl::opt<std::string>
    Timeout("timeout", cl::value_desc("seconds"),
            cl::desc("Give up after this long, such as 30, 5m or 1h"),
            Shared());
static cl::opt<unsigned>
    Threads("threads", cl::value_desc("n"),
            cl::desc("Use this many threads (default: one a core)"), Shared());
static cl::opt<std::string> NetworkKind(
    "network", cl::init("mailbox"), cl::value_desc("mailbox|p2p"),
    cl::desc("A queue for each peer (mailbox, the default) or each pair (p2p)"),
    Shared());
static cl::opt<unsigned> QueueBound(
    "queue-bound", cl::init(InputOptions().QueueBound), cl::value_desc("n"),
    cl::desc("The longest queue that a search tries (default: 4)"), Shared());
static cl::opt<std::string>
    IntRange("int-range", cl::value_desc("low..high"),
             cl::desc("The values of xsd:int in a .spec file (default: 0..1)"),
             Shared());

void fvs::parseCommandLine(int Argc, char **Argv, StringRef Tool,
                           StringRef Overview) {
  // The shell's completion and the build ask for these; people do not.
  StringRef First = Argc > 1 ? Argv[1] : "";
  if (First == "--complete" || First == "--man-page") {
    Error E = writeFile("-", [&](raw_ostream &OS) {
      if (First == "--complete")
        printCompletions(SmallVector<StringRef>(Argv + 2, Argv + Argc), OS);
      else
        printManPage(Tool, Overview, OS);
      return Error::success();
    });
    std::exit(E ? int(Diagnostics().report(std::move(E))) : 0);
  }
  Files.emplace(cl::Positional, cl::desc("<files>"), InEachCommand());
  cl::HideUnrelatedOptions(toolOptions());
  cl::SetVersionPrinter([](raw_ostream &OS) { OS << "fvs " FVS_VERSION "\n"; });
  if (!cl::ParseCommandLineOptions(Argc, Argv, Overview, &llvm::errs()))
    std::exit(int(ExitCode::BadInput));
}

/// A positive number, times the factor of the unit that follows it.
static std::optional<double>
parseQuantity(StringRef Text, ArrayRef<std::pair<StringRef, double>> Units) {
  StringRef Number = Text.take_front(Text.find_first_not_of("0123456789."));
  StringRef Suffix = Text.drop_front(Number.size()).trim();
  double Amount = 0;
  if (Number.empty() || Number.getAsDouble(Amount) || Amount <= 0)
    return std::nullopt;
  for (auto [Name, Factor] : Units)
    if (Suffix.equals_insensitive(Name))
      return std::min(Amount * Factor, 1e18);
  return std::nullopt;
}

std::optional<double> fvs::parseSeconds(StringRef Text) {
  return parseQuantity(
      Text, {{"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"h", 3600}});
}

static Error readLimits(Budget &Limits) {
  Limits.MaxStates = std::min<uint64_t>(MaxStates, Budget::MostStates);
  Limits.ShowProgress = llvm::errs().is_displayed();
  if (Timeout.getNumOccurrences()) {
    std::optional<double> Seconds = parseSeconds(Timeout);
    if (!Seconds)
      return inputError("--timeout takes a time such as 30, 5m or 1h, not '" +
                        Timeout + "'");
    Limits.Timeout = *Seconds;
  }
  if (MaxMemory.getNumOccurrences()) {
    StringRef Size = MaxMemory;
    if (!Size.consume_back_insensitive("ib") &&
        Size.find_first_of("kKmMgG") != StringRef::npos)
      Size.consume_back_insensitive("b");
    std::optional<double> Bytes = parseQuantity(
        Size, {{"", 0x1p20}, {"k", 0x1p10}, {"m", 0x1p20}, {"g", 0x1p30}});
    if (!Bytes)
      return inputError("--max-memory takes a size such as 500M or 2G, not '" +
                        MaxMemory + "'");
    Limits.MaxMemory = std::max(*Bytes, 1.0);
  }
  enforceLimits(Limits);
  return Error::success();
}

Expected<std::unique_ptr<Compilation>> fvs::makeCompilation() {
  if (Files->empty())
    return inputError("no input files; '-' stands for standard input");
  llvm::parallel::strategy = llvm::hardware_concurrency(Threads);
  auto C = std::make_unique<Compilation>();
  C->Options = {
      {Files->begin(), Files->end()},   StringRef(From).ltrim('.').lower(),
      {Defines.begin(), Defines.end()}, {Systems.begin(), Systems.end()},
      {Rules.begin(), Rules.end()},     numThreads()};
  C->Options.IsPairwise = StringRef(NetworkKind).equals_insensitive("p2p");
  if (!C->Options.IsPairwise &&
      !StringRef(NetworkKind).equals_insensitive("mailbox"))
    return inputError("--network takes mailbox or p2p, not '" + NetworkKind +
                      "'");
  C->Options.IntRange = IntRange;
  C->Options.QueueBound = QueueBound;
  if (!QueueBound || QueueBound > MaxQueueLength)
    return inputError("--queue-bound takes a number from 1 to " +
                      Twine(MaxQueueLength));
  if (Error E = readLimits(C->Limits))
    return E;
  return C;
}

EmitOptions fvs::emitOptions() { return {Output, Namespace, Certify}; }

Expected<ExitCode>
fvs::withOutput(const Compilation &C,
                function_ref<Expected<ExitCode>(raw_ostream &)> Job) {
  ExitCode Code = ExitCode::Holds;
  if (Error E = C.writeOutput(
          Output, [&](raw_ostream &OS) { return Job(OS).moveInto(Code); }))
    return E;
  return Code;
}

ExitCode fvs::runJob(Job Run, function_ref<Error(Compilation &)> Load) {
  Expected<std::unique_ptr<Compilation>> Made = makeCompilation();
  if (!Made)
    return Diagnostics().report(Made.takeError());
  Compilation &C = **Made;
  // Freeing it all just before the process ends would only cost time.
  llvm::BuryPointer(std::move(*Made));
  if (Error E = Load ? Load(C) : Error::success())
    return C.Diags.report(std::move(E));
  Expected<ExitCode> Code =
      withOutput(C, [&](raw_ostream &OS) { return Run(C, OS); });
  C.Limits.clearProgress();
  return Code ? *Code : C.Diags.report(Code.takeError());
}

ExitCode fvs::runOnFiles(Job Run, function_ref<void(Compilation &)> Prepare) {
  return runJob(Run, [&](Compilation &C) {
    if (Prepare)
      Prepare(C);
    return loadFiles(C);
  });
}
