//===- PVS.cpp - Writing and checking PVS theories ------------------------===//

#include "fvs/Driver/PVS.h"
#include "fvs/Check/CheckSystem.h"
#include "fvs/Driver/Check.h"
#include "fvs/Support/Process.h"
#include "fvs/Target/PVS/PVS.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace fvs;

static constexpr uint64_t MaxConsistencyStates = 20000;

/// Every theorem is true of a system with no run, so a short search looks for
/// one. As in the native engine, only assumptions make success worth a word.
static std::vector<Finding> checkConsistency(Compilation &C,
                                             CheckRequest Request) {
  Request.Only = CheckKind::Consistency;
  bool IsAssuming = llvm::any_of(Request.AllRules, [](const Unit *U) {
    return U->Purpose == Role::Assumption;
  });
  Budget Limits = C.Limits;
  Limits.MaxStates = std::min(Limits.MaxStates, MaxConsistencyStates);
  Limits.ShowProgress = false;
  std::vector<Finding> All;
  for (const Unit *U : Request.Systems) {
    Finding F = {.Kind = CheckKind::Consistency, .System = U->Name.str()};
    // A theory can have what no search can list; the verdict is then unknown.
    llvm::consumeError(checkSystem(C.M, *U, Request, Limits, /*Threads=*/1,
                                   [&](const Finding &Found) { F = Found; }));
    if (F.Result == Verdict::Unknown)
      F.Detail = "a short search found no run that the assumptions allow";
    if (IsAssuming || F.Result == Verdict::Fails)
      All.push_back(std::move(F));
  }
  return All;
}

Error fvs::emitPVS(Compilation &C, const EmitOptions &Options,
                   raw_ostream &OS) {
  CheckRequest Request;
  if (Error E = selectedUnits(C).moveInto(Request))
    return E;
  if (Request.Systems.empty() && (!Options.Certify || Request.Rules.empty()))
    return inputError("a PVS theory needs a system; for rules alone, "
                      "--certify proves that their automata are right");
  Expected<std::vector<PVSClaim>> Claims =
      writePVS(C.M, Request, {.Certify = Options.Certify}, C.Limits, OS);
  if (!Claims)
    return Claims.takeError();
  C.Limits.clearProgress();
  for (const Finding &F : checkConsistency(C, Request))
    if (F.Result != Verdict::Holds)
      C.Diags.warning(Location(), "the theorems about '" + F.System +
                                      "' may be vacuous: " + F.Detail);
  for (const PVSClaim &Claim : *Claims) {
    const Finding &F = Claim.Outcome;
    auto Bounded = [&](StringRef Formula, const Bounds &RestsOn) {
      C.Diags.warning(Location(), Claim.Theory + "." + Formula +
                                      " is only about the declared size of '" +
                                      RestsOn.begin()->first + "'");
    };
    if (Claim.IsConjecture && Claim.HasProof && Claim.Companion.empty())
      C.Diags.warning(Location(), "no theorem about '" + F.System +
                                      "' covers the prefixes that fail '" +
                                      F.Name + "': " + F.Detail);
    else if (Claim.IsConjecture)
      C.Diags.warning(Location(),
                      Claim.Theory + "." +
                          (Claim.HasProof ? Claim.Companion : Claim.Formula) +
                          " is a CONJECTURE: " + F.Detail);
    else if (Claim.Formula.empty() && F.Kind == CheckKind::Error)
      C.Diags.warning(Location(), "no theorem about '" + F.System +
                                      "' covers errors in '" + F.Name +
                                      "': " + F.Detail);
    else if (Claim.Formula.empty())
      C.Diags.warning(Location(), "'" + F.Name + "' is not stated for '" +
                                      F.System + "': " + F.Detail);
    else if (!F.RestsOn.empty())
      Bounded(Claim.Formula, F.RestsOn);
    else if (!Claim.CompanionRestsOn.empty())
      Bounded(Claim.Companion, Claim.CompanionRestsOn);
  }
  return Error::success();
}

static Expected<std::string> findProveit(StringRef Given) {
  if (Given.empty()) {
    if (auto Path = llvm::expectedToOptional(findProgram("proveit")))
      return *Path;
    return inputError("--engine pvs needs PVS, and its 'proveit' is not on "
                      "PATH; install PVS 8, or name it with --pvs");
  }
  llvm::SmallString<128> Path(Given);
  if (llvm::sys::fs::is_directory(Path))
    llvm::sys::path::append(Path, "proveit");
  if (!llvm::sys::fs::can_execute(Path) || llvm::sys::fs::make_absolute(Path))
    return inputError("--pvs names no program: cannot run '" + Path + "'");
  return std::string(Path);
}

/// The status of each "theory.formula" in the summary that proveit writes.
static llvm::StringMap<StringRef> readSummary(StringRef Summary) {
  llvm::StringMap<StringRef> Status;
  StringRef Theory;
  for (StringRef Line : llvm::split(Summary, '\n')) {
    Line = Line.trim();
    if (Line.consume_front("Proof summary for theory ")) {
      Theory = Line;
      continue;
    }
    auto [Formula, Rest] = Line.split('.');
    Status[(Theory + "." + Formula).str()] =
        Rest.ltrim('.').split('[').first.trim();
  }
  return Status;
}

/// Why the run of PVS gave no summary.
static std::string explainFailure(const ProcessResult &Run) {
  if (Run.TimedOut)
    return "PVS ran out of time";
  StringRef Output = StringRef(Run.Output).trim();
  size_t Error = Output.find("Error");
  StringRef Line = Error == StringRef::npos
                       ? Output.substr(Output.rfind('\n') + 1)
                       : Output.substr(Error).split('\n').first;
  return ("PVS did not check it, and ended with code " + Twine(Run.Status) +
          (Line.empty() ? "" : ": ") + Line.take_front(200))
      .str();
}

Error fvs::checkWithPVS(Compilation &C, const CheckRequest &Request,
                        FindingSink Report) {
  if (Request.Systems.empty())
    return inputError("--engine pvs checks a system, and the input has none");
  if (!llvm::any_of(std::array{CheckKind::Deadlock, CheckKind::Livelock,
                               CheckKind::Error, CheckKind::Invariant,
                               CheckKind::Example, CheckKind::Rule},
                    [&](CheckKind K) { return Request.wants(K); }))
    return inputError(
        "--engine pvs checks only deadlock, livelock, error, invariant, "
        "example and rule");
  Expected<std::string> Proveit = findProveit(C.Options.Proveit);
  if (!Proveit)
    return Proveit.takeError();
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  Expected<std::vector<PVSClaim>> Claims =
      writePVS(C.M, Request, {.Stalls = true}, C.Limits, OS);
  if (!Claims)
    return Claims.takeError();
  if (Request.wants(CheckKind::Consistency))
    llvm::for_each(checkConsistency(C, Request), Report);

  // PVS would reuse what an earlier run left beside the file.
  Expected<std::unique_ptr<Workspace>> Folder = Workspace::create();
  if (!Folder)
    return Folder.takeError();
  if (Error E = (*Folder)->write("checks.pvs", Text))
    return E;
  Expected<ProcessResult> Run =
      (*Folder)->run(*Proveit, {"checks.pvs"}, C.Limits.Timeout);
  if (!Run)
    return Run.takeError();
  std::string Summary =
      llvm::expectedToOptional((*Folder)->read("checks.summary")).value_or("");
  llvm::StringMap<StringRef> Status = readSummary(Summary);

  llvm::StringMap<bool> MayFail;
  for (PVSClaim &Claim : *Claims) {
    Finding &F = Claim.Outcome;
    for (const std::string &Formula : {Claim.Formula, Claim.Companion}) {
      StringRef Said = Status.lookup(Claim.Theory + "." + Formula);
      if (F.Result == Verdict::Unknown || Formula.empty() ||
          Said == "proved - complete")
        continue;
      F.Result = Verdict::Unknown;
      F.Detail = Said.empty()
                     ? explainFailure(*Run)
                     : "PVS reports " + Formula + " as '" + Said.str() + "'";
    }
    F.RestsOn.insert(Claim.CompanionRestsOn.begin(),
                     Claim.CompanionRestsOn.end());
    if (F.Result == Verdict::Fails)
      F.Detail = "PVS proves " + Claim.Formula +
                 (F.Witness ? " from these steps"
                            : "; the native engine can show a run");
    if (F.Kind == CheckKind::Error && F.Name.empty())
      MayFail[F.System] = F.Result != Verdict::Holds;
  }
  for (PVSClaim &Claim : *Claims) {
    Finding &F = Claim.Outcome;
    // A rule's theorem is about the runs that meet no error. Where --only
    // leaves the error out, nothing else would tell of it.
    bool NeedsWholeRuns = F.Kind == CheckKind::Rule ||
                          (Request.Only && F.Kind != CheckKind::Example);
    if (NeedsWholeRuns && F.Result == Verdict::Holds &&
        MayFail.lookup(F.System)) {
      F.Result = Verdict::Unknown;
      F.Detail = "the system may reach an error";
    }
    if (F.Result == Verdict::Unknown)
      F.Witness.reset();
    if (Request.wants(F.Kind))
      Report(F);
  }
  return Error::success();
}
