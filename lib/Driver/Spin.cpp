//===- Spin.cpp - SPIN, as a backend and as an engine ---------------------===//
//
// pan exits with 0 whatever it finds, and prints "errors: 0" after a search
// that it cut short. So only a complete search, as its output shows one,
// counts.
//
//===----------------------------------------------------------------------===//

#include "fvs/Driver/Spin.h"
#include "fvs/Driver/Check.h"
#include "fvs/Driver/Peers.h"
#include "fvs/Driver/Report.h"
#include "fvs/Driver/Tool.h"
#include "fvs/Peers/Peers.h"
#include "fvs/Support/Process.h"
#include "fvs/Target/Promela/Promela.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace fvs;
namespace cl = llvm::cl;
using Clock = std::chrono::steady_clock;

static cl::opt<unsigned>
    Capacity("capacity", cl::init(PromelaOptions().Capacity),
             cl::value_desc("n"),
             cl::desc("The length of an unbounded list in Promela"),
             cl::sub(cl::SubCommand::getAll()), cl::cat(toolOptions()));

/// pan allocates its whole stack at once, so a search starts with a small one.
static constexpr uint64_t FirstDepth = 100'000, MostDepth = 100'000'000;
static constexpr uint64_t BytesPerLevel = 64;
static constexpr StringRef ModelFile = "model.pml";

static PromelaOptions optionsOf(const Compilation &C, bool IsTraced) {
  unsigned Bound = C.Options.QueueBound;
  if (Capacity.getNumOccurrences())
    Bound = std::max(Bound, std::min<unsigned>(Capacity, MaxQueueLength));
  return {Capacity, IsTraced, {C.Options.IsPairwise, Bound}};
}

Error fvs::emitPromela(Compilation &C, const EmitOptions &Options,
                       raw_ostream &OS) {
  CheckRequest Request;
  if (Error E = selectedUnits(C).moveInto(Request))
    return E;
  if (Request.Systems.size() > 1)
    return inputError(
        Request.Systems[1]->Loc,
        "a Promela file holds one system; choose it with --system");
  if (Expected<bool> IsDone = emitProctypes(C, Request, OS); !IsDone || *IsDone)
    return IsDone.takeError();
  Expected<PromelaModel> Model = PromelaModel::create(
      C.M, Request.Systems.empty() ? nullptr : Request.Systems[0], Request,
      optionsOf(C, /*IsTraced=*/false), C.Limits);
  if (!Model)
    return Model.takeError();
  for (const NeverClaim &Claim : Model->claims())
    if (Claim.Text.empty())
      return limitError("cannot write the claim " + Claim.Name + ": " +
                        Claim.Doubt);
  if (Model->claims().size() > PromelaModel::MostClaims)
    return limitError("SPIN takes at most " + Twine(PromelaModel::MostClaims) +
                      " claims in one file; choose some rules with --rule");
  std::vector<NeverClaim> Wanted;
  llvm::copy_if(Model->claims(), std::back_inserter(Wanted),
                [](const NeverClaim &N) {
                  // A system with no way to err, or no internal step, needs no
                  // such claim.
                  return N.CanMatch || !N.Subject.Name.empty() ||
                         N.Match == NeverClaim::Confirms;
                });
  bool HasPath = !Options.OutputPath.empty() && Options.OutputPath != "-";
  Model->print(OS, Wanted,
               HasPath ? llvm::sys::path::filename(Options.OutputPath).str()
                       : C.stem().str() + ".pml");
  return Error::success();
}

namespace {

/// What one claim's search gave.
struct Outcome {
  bool Matched = false;
  /// If set, the search settled nothing.
  std::string Doubt;
  Finding Found;
};

class SpinRun {
public:
  SpinRun(Compilation &C, const PromelaModel &Model, const Workspace &Folder)
      : C(C), Model(Model), Folder(Folder) {}

  /// Makes the program `pan` for \p Claims.
  Error build(ArrayRef<NeverClaim> Claims);
  Error search(const NeverClaim &Claim, Outcome &Result);

private:
  Expected<ProcessResult> run(StringRef Program, ArrayRef<StringRef> Args);

  Compilation &C;
  const PromelaModel &Model;
  const Workspace &Folder;
  Clock::time_point Start = Clock::now();
};

} // namespace

Expected<ProcessResult> SpinRun::run(StringRef Program,
                                     ArrayRef<StringRef> Args) {
  // This also settles the default of MaxMemory.
  if (Error E = C.Limits.poll(0, "SPIN", /*Reserve=*/1))
    return E;
  std::chrono::duration<double> Spent = Clock::now() - Start;
  double Left = std::max(C.Limits.Timeout - Spent.count(), 1e-3);
  Expected<ProcessResult> Result =
      Folder.run(Program, Args, C.Limits.Timeout > 0 ? Left : 0);
  if (Result && Result->TimedOut)
    return limitError("the time ran out in " +
                      llvm::sys::path::filename(Program));
  return Result;
}

static Error failure(StringRef Program, const ProcessResult &Result) {
  StringRef Output = Result.Output;
  size_t At = Output.find_insensitive("error");
  size_t Start = At == StringRef::npos ? 0 : Output.rfind('\n', At) + 1;
  return limitError(Program +
                    " failed: " + Output.substr(Start).split('\n').first);
}

Error SpinRun::build(ArrayRef<NeverClaim> Claims) {
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  Model.print(OS, Claims, ModelFile);
  if (Error E = Folder.write(ModelFile, Text))
    return E;
  Expected<ProcessResult> Result = run("spin", {"-a", ModelFile});
  if (!Result)
    return Result.takeError();
  if (Result->Status || StringRef(Result->Output).contains("Error"))
    return failure("spin", *Result);

  // Optimizing takes longer than most searches.
  std::vector<std::string> Flags = Model.compilerFlags();
  Flags.push_back("-DMEMLIM=" + std::to_string(C.Limits.MaxMemory >> 20));
  SmallVector<StringRef> Args = {"-O0", "-w", "-o", "pan", "pan.c"};
  llvm::append_range(Args, Flags);
  Result = run("gcc", Args);
  if (!Result)
    return Result.takeError();
  return Result->Status ? failure("gcc", *Result) : Error::success();
}

/// The number before \p Words on its line; pan writes large ones as 1.2e+08.
static uint64_t numberBefore(StringRef Output, StringRef Words) {
  double Number = 0;
  if (Output.contains(Words))
    Output.split(Words).first.rsplit('\n').second.trim().getAsDouble(Number);
  return uint64_t(Number);
}

Error SpinRun::search(const NeverClaim &Claim, Outcome &Result) {
  std::string Pan = Folder.path("pan");
  for (uint64_t Depth = FirstDepth;; Depth *= 10) {
    std::string Stack = "-m" + std::to_string(Depth);
    Expected<ProcessResult> Ran =
        run(Pan, {"-a", "-n", "-w20", Stack, "-N", Claim.Name});
    if (!Ran)
      return Ran.takeError();
    StringRef Output = Ran->Output;
    Result.Found.States = numberBefore(Output, "states, stored");
    Result.Matched = Output.contains("pan:1: acceptance cycle") ||
                     Output.contains("pan:1: assertion violated 0 ");
    if (Result.Matched)
      break;
    if (Output.contains("-DMEMLIM bound") || Output.contains("out of memory"))
      return limitError("pan ran out of memory");
    if (Ran->Status || !Output.contains("errors: 0") ||
        Output.contains("Search not completed"))
      return failure("pan", *Ran);
    if (Result.Found.States > C.Limits.MaxStates)
      return limitError("pan passed the limit of " + Twine(C.Limits.MaxStates) +
                        " states");
    if (!Output.contains("max search depth too small"))
      return Error::success();
    if (Depth == MostDepth || Depth * 20 * BytesPerLevel > C.Limits.MaxMemory)
      return limitError("pan's search went deeper than " + Twine(Depth) +
                        " moves");
  }
  Expected<ProcessResult> Replay = run(Pan, {"-r", "-S", "-N", Claim.Name});
  if (!Replay)
    return Replay.takeError();
  return Model.readTrail(Replay->Output, Result.Found);
}

static Error searchAll(Compilation &C, const PromelaModel &Model,
                       std::vector<Outcome> &Outcomes) {
  Expected<std::unique_ptr<Workspace>> Folder = Workspace::create();
  if (!Folder)
    return Folder.takeError();
  SpinRun Run(C, Model, **Folder);
  std::string Unbuilt;
  for (auto [I, Claim] : llvm::enumerate(Model.claims())) {
    if (I % PromelaModel::MostClaims == 0) {
      Unbuilt.clear();
      ArrayRef<NeverClaim> Batch =
          Model.claims().drop_front(I).take_front(PromelaModel::MostClaims);
      if (Error E = takeLimit(Run.build(Batch), Unbuilt))
        return E;
    }
    Outcome &Result =
        Outcomes.emplace_back(Outcome{false, Unbuilt, Claim.Subject});
    if (Unbuilt.empty() && !Claim.Text.empty() && Claim.CanMatch)
      if (Error E = takeLimit(Run.search(Claim, Result), Result.Doubt))
        return E;
    Result.Matched &= Result.Doubt.empty();
    if (!Result.Matched && Result.Doubt.empty())
      Result.Doubt = Claim.Doubt;
  }
  return Error::success();
}

static StringRef describeFailure(const NeverClaim &Claim, const Finding &F) {
  switch (F.Kind) {
  case CheckKind::Deadlock:
    return "no step is left after these";
  case CheckKind::Livelock:
    return "internal steps can go on for ever after";
  case CheckKind::Invariant:
    return "it is false after";
  case CheckKind::Consistency:
    return "assumptions and fairness leave no run";
  case CheckKind::Example:
    return Claim.Match == NeverClaim::Confirms ? "the system has no such trace"
                                               : "the system has this trace";
  default:
    return "SPIN found this trace";
  }
}

/// Turns the outcomes into findings. The claims for overflow and errors come
/// first, as they bear on the others.
static std::vector<Finding> judge(const PromelaModel &Model,
                                  std::vector<Outcome> &Outcomes) {
  std::vector<Finding> Findings;
  std::string ForAll, ForRules;
  for (auto [Claim, Result] : llvm::zip_equal(Model.claims(), Outcomes)) {
    Finding &F = Result.Found;
    if (Claim.Match == NeverClaim::Overflows) {
      ForAll = Result.Matched ? F.Detail : Result.Doubt;
      continue;
    }
    if (F.Kind == CheckKind::Error)
      ForRules =
          Result.Matched ? "the model has an error: " + F.Detail : Result.Doubt;
    StringRef Doubt = Result.Doubt.empty() ? ForAll : Result.Doubt;
    if (Doubt.empty() && Claim.DependsOnErrors)
      Doubt = ForRules;
    bool Confirms = Claim.Match == NeverClaim::Confirms;
    F.Result = Result.Matched == Confirms ? Verdict::Holds : Verdict::Fails;
    if (!Result.Matched && !Doubt.empty()) {
      F.Result = Verdict::Unknown;
      F.Detail = Doubt;
    } else if (F.Result == Verdict::Holds) {
      F.Witness.reset();
    } else if (F.Kind != CheckKind::Error) {
      F.Detail = describeFailure(Claim, F);
    }
    // The instances of an example make one finding, with the worst verdict.
    if (Findings.empty() || F.Kind != CheckKind::Example ||
        Findings.back().Kind != F.Kind || Findings.back().Name != F.Name)
      Findings.push_back(std::move(F));
    else if (Findings.back().Result != Verdict::Fails &&
             F.Result != Verdict::Holds)
      Findings.back() = std::move(F);
  }
  return Findings;
}

static void addPeerFacts(Compilation &C, const LoweredNetwork &Peers,
                         Finding &F) {
  auto Facts = std::make_shared<PeerFacts>();
  Facts->Queues = optionsOf(C, /*IsTraced=*/true).Queues;
  if (Peers.Wires.isBounded())
    Facts->Queues.Bound = 0;
  if (F.Result != Verdict::Unknown)
    Facts->Argument = "search";
  if (F.Witness && F.Kind != CheckKind::Example)
    drawWitness(C.M, Peers, F, *Facts);
  F.Peers = Facts;
}

static void report(Module &M, const Unit &System, const CheckRequest &Request,
                   Finding &F, FindingSink Report) {
  F.System = System.Name;
  addBounds(M, System, F.RestsOn);
  bool IsRoutine = F.Kind == CheckKind::Consistency && !Request.Only &&
                   F.Result != Verdict::Fails;
  for (const Unit *U : Request.AllRules)
    if (U->Purpose == Role::Assumption) {
      addBounds(M, *U, F.RestsOn);
      IsRoutine = false;
    }
  if (IsRoutine)
    return;
  // Each rule of a group has the group's verdict.
  std::vector<std::string> Names =
      F.Rules.empty() ? std::vector{F.Name} : F.Rules;
  if (F.Result != Verdict::Fails)
    F.Rules.clear();
  for (const std::string &Name : Names) {
    F.Name = Name;
    Report(F);
  }
}

Error fvs::checkWithSpin(Compilation &C, const CheckRequest &Request,
                         FindingSink Report) {
  if (Request.Systems.empty())
    return inputError(
        "the engine 'spin' checks systems, and the input has none; "
        "rules and HOA automata on their own need the native engine");
  for (CheckKind K : {CheckKind::Trigger, CheckKind::Redundancy,
                      CheckKind::Realizability, CheckKind::Synchronizability})
    if (Request.Only == K)
      return inputError("the engine 'spin' does not check " + nameOf(K));
  for (StringRef Program : {"spin", "gcc"})
    if (Expected<std::string> Path = findProgram(Program); !Path)
      return Path.takeError();
  for (const Unit *System : Request.Systems) {
    Expected<PromelaModel> Model = PromelaModel::create(
        C.M, System, Request, optionsOf(C, /*IsTraced=*/true), C.Limits);
    std::vector<Finding> Findings;
    if (Model) {
      std::vector<Outcome> Outcomes;
      if (Error E = searchAll(C, *Model, Outcomes))
        return E;
      Findings = judge(*Model, Outcomes);
      if (const LoweredNetwork *Peers = Model->peers())
        for (Finding &F : Findings)
          addPeerFacts(C, *Peers, F);
    } else {
      Finding &F = Findings.emplace_back(
          Finding{Request.Only.value_or(CheckKind::Error)});
      if (Error E = takeLimit(Model.takeError(), F.Detail))
        return E;
    }
    llvm::stable_sort(Findings,
                      [](auto &A, auto &B) { return A.Kind < B.Kind; });
    for (Finding &F : Findings)
      if (Request.wants(F.Kind))
        report(C.M, *System, Request, F, Report);
  }
  return Error::success();
}
