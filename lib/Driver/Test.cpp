//===- Test.cpp - The test command ----------------------------------------===//

#include "fvs/Driver/Test.h"
#include "TestPeer.h"
#include "fvs/Driver/Peers.h"
#include "fvs/Driver/Tool.h"
#include "fvs/Testing/Suite.h"
#include "fvs/Testing/SuiteText.h"
#include <malloc.h>

using namespace fvs;
using namespace fvs::testing;

/// An on-line test starts again after so many steps, to keep failures short.
static constexpr uint64_t WalkLength = 500;
static constexpr unsigned MaxShrunk = 10;

namespace {

/// What the tests of all systems share.
struct Session {
  Compilation &C;
  const TestOptions &Options;
  raw_ostream &OS;
  RunOptions Running;
  std::vector<const Unit *> Rules;
  std::vector<SavedTest> Saved;
  JUnitReport JUnit;
  size_t NumNamed = 0, NumFailed = 0;
  bool HasModelError = false, IsUndecided = false;

  std::string nextName() { return "test-" + std::to_string(++NumNamed); }
  bool hasStopped() const { return NumFailed && !Options.KeepsGoing; }
  Error readTimeouts();
  Error readSaved(std::vector<const Unit *> &Systems);
};

/// Plans and runs the tests of one system.
class Tester {
public:
  Tester(Session &S, System &Sys)
      : S(S), Sys(Sys), Name(Sys.unit().Name), Steps(S.C.M.Ctx, Sys.unit()),
        Model(Sys, Steps, S.C.Limits) {}
  Error run();

private:
  Error generate();
  void findGaps();
  /// Whether the system is one peer of a composition, and the others unseen.
  bool hasOtherPeers() const {
    return !S.Options.Peer.empty() &&
           Sys.unit().kind() == Unit::Kind::Composition;
  }
  Error takeSaved();
  Error execute(SuiteWriter &Out);
  Error record(StringRef Test, function_ref<Expected<Outcome>()> Run,
               Runner &Program, SuiteWriter &Out);

  Session &S;
  System &Sys;
  StringRef Name;
  StepTable Steps;
  Oracle Model;
  std::optional<TestGraph> G;
  std::vector<std::string> Names;
  /// As planned, and after a run, as they went.
  std::vector<std::vector<StepId>> Tests;
  Coverage Total;
};

} // namespace

Error Session::readTimeouts() {
  SmallVector<StringRef> Known = {"reset", "view"};
  for (const Event *Ev : C.M.Symbols.events())
    Known.push_back(Ev->Name);
  for (StringRef Text : Options.Timeouts) {
    size_t Split = Text.rfind('=');
    StringRef Action = Text.take_front(Split + 1).drop_back(Split != Text.npos);
    std::optional<double> Seconds = parseSeconds(Text.substr(Split + 1));
    if (!Seconds)
      return inputError("--action-timeout takes a time such as 2, 500ms or "
                        "Push=1m, not '" +
                        Text + "'");
    if (!Action.empty() && !llvm::is_contained(Known, Action))
      return inputError("--action-timeout names no action: '" + Action + "'" +
                        suggest(Action, Known));
    (Action.empty() ? Running.Timeout : Running.Timeouts[Action]) = *Seconds;
  }
  return Error::success();
}

/// Gives each saved test its system, and leaves only those in \p Systems.
Error Session::readSaved(std::vector<const Unit *> &Systems) {
  Expected<StringRef> Text = C.Diags.loadText(Options.Replay);
  if (!Text)
    return Text.takeError();
  if (Error E = readTests(C.M, *Text).moveInto(Saved))
    return E;
  if (Saved.empty())
    return inputError("'" + Options.Replay + "' has no test and no trace");
  auto OwnSystem = [&](const SavedTest &Test) -> const Unit * {
    const Unit *U = C.M.findUnit(Test.System);
    bool IsWanted = C.Options.Systems.empty() || llvm::is_contained(Systems, U);
    return U && U->isSystem() && IsWanted ? U : nullptr;
  };
  // --system narrows a suite that has that system, and moves any other to it.
  if (!C.Options.Systems.empty() && llvm::any_of(Saved, OwnSystem))
    llvm::erase_if(Saved, std::not_fn(OwnSystem));
  std::vector<const Unit *> Used;
  for (SavedTest &Test : Saved) {
    const Unit *U = OwnSystem(Test);
    if (!U && Systems.size() != 1)
      return inputError(Test.Places.empty() ? Location() : Test.Places[0],
                        "this test names none of the systems; choose one "
                        "with --system");
    U = U ? U : Systems[0];
    Test.System = U->Name;
    if (!llvm::is_contained(Used, U))
      Used.push_back(U);
  }
  Systems = std::move(Used);
  return Error::success();
}

void Tester::findGaps() {
  Context &Ctx = S.C.M.Ctx;
  llvm::DenseSet<const Event *> Seen;
  for (const auto &[At, Made] : G->Faults) {
    const Step &Taken = Made.Taken;
    Seen.insert(Taken.Ev);
    Total.Gaps.push_back({At, Taken.Ev ? Taken.str(Ctx) : "a step",
                          "an error in the model: " + Made.Fault->Message});
    S.HasModelError = true;
  }
  llvm::BitVector IsUsed(Steps.size());
  for (auto [E, A] : llvm::enumerate(G->Arcs)) {
    IsUsed.set(A.On);
    if (G->isCoverable(E))
      continue;
    bool IsUnsettled = G->Unsettled.contains(A.To);
    S.IsUndecided |= IsUnsettled;
    Total.Gaps.push_back({A.From, Steps.text(A.On).str(),
                          IsUnsettled
                              ? "a limited search found no final state after it"
                              : "no final state can be reached after it"});
  }
  if (hasOtherPeers() && Total.Gaps.size() != G->Faults.size())
    S.C.Diags.warning({}, "some steps lead to no final state; the other peers "
                          "stop sending once a queue is full, so a larger "
                          "--queue-bound may cover them");
  for (auto [At, Ev, NumPairs] : G->MissingPairs) {
    Seen.insert(Ev);
    S.IsUndecided = true;
    Total.Gaps.push_back({At, Ev->Name.str(),
                          "a limited search found no call for " +
                              std::to_string(NumPairs) + " of its pairs"});
  }
  for (StepId Id : IsUsed.set_bits())
    Seen.insert(Steps[Id].Ev);
  // A slice leaves actions out on purpose.
  if (Sys.unit().kind() != Unit::Kind::Composition)
    for (const Event *Ev : Sys.unit().Shows.Offers)
      if (!Seen.contains(Ev))
        Total.Gaps.push_back(
            {{},
             Ev->Name.str(),
             Total.IsApproximate || S.Options.IsPairwise
                 ? "it is enabled in no state that the search went on from"
                 : "it is never enabled"});
}

Error Tester::generate() {
  Budget &Limits = S.C.Limits;
  const auto *Declared = dyn_cast<GuardedAutomaton>(&Sys.unit());
  Total.IsApproximate = S.Options.ByHyperstates.value_or(
      Declared && !Declared->Hyperstates.empty());
  TestGraph::Options Wanted{S.Options.IsPairwise, Total.IsApproximate,
                            S.C.Options.Threads};
  if (Error E = TestGraph::build(Model, Steps, Wanted, Limits).moveInto(G))
    return llvm::handleErrors(std::move(E), [&](const LimitError &Limit) {
      return limitError(
          Limit.getMessage() +
          (hasOtherPeers()
               ? "; to test the peer without the others, first write it out "
                 "with 'fvs compile --peer NAME --to air'"
               : "; a slice, --hyperstates or --online tests a part"));
    });
  Expected<Suite> Paths = S.Options.IsShort ? planShortSuite(*G, Limits)
                                            : planLongSuite(*G, Limits);
  if (!Paths)
    return Paths.takeError();
  Tests = std::move(*Paths);
  while (Names.size() != Tests.size())
    Names.push_back(S.nextName());
  Total.NumEdges = G->Arcs.size();
  Total.NumCovered =
      llvm::count_if(llvm::seq<EdgeId>(G->Arcs.size()),
                     [&](EdgeId E) { return G->isCoverable(E); });
  findGaps();
  return Error::success();
}

Error Tester::takeSaved() {
  for (const SavedTest &Saved : S.Saved) {
    if (Saved.System != Name)
      continue;
    Names.push_back(Saved.Name.empty() ? S.nextName() : Saved.Name);
    std::vector<StepId> &Test = Tests.emplace_back();
    Oracle::Position At = Model.start();
    for (auto [Taken, Loc] : llvm::zip_equal(Saved.Steps, Saved.Places)) {
      Model.Faults.clear();
      if (Taken.Ev)
        At = Model.take(At,
                        Test.emplace_back(Steps.intern(*Taken.Ev, Taken.Args)));
      if (Error E = Model.takeError())
        return E;
      if (!At || !Taken.Ev)
        return inputError(
            Loc,
            "'" + Name + "' does not allow '" + Taken.str(S.C.M.Ctx) +
                "' as step " + Twine(Test.size() + !Taken.Ev) + " of " +
                Names.back() +
                (Model.Faults.empty() ? ""
                                      : ": " + Model.Faults[0].Fault->Message));
    }
  }
  return Error::success();
}

Error Tester::record(StringRef Test, function_ref<Expected<Outcome>()> Run,
                     Runner &Program, SuiteWriter &Out) {
  auto Start = std::chrono::steady_clock::now();
  Outcome Result{Outcome::Skipped};
  if (!S.hasStopped())
    if (Error E = Run().moveInto(Result))
      return E;
  std::chrono::duration<double> Spent =
      std::chrono::steady_clock::now() - Start;
  Tests.push_back(Result.Steps);
  ++Total.Verdicts[Result.K];
  Total.NumDiverged += Result.Diverged;
  Total.NumRaced += Result.Raced.has_value();
  Total.NumQueued += Result.K == Outcome::Passed ? Result.NumQueued : 0;
  S.IsUndecided |= Result.K == Outcome::Inconclusive;
  if (Result.K == Outcome::Failed && ++S.NumFailed <= MaxShrunk &&
      !Result.ShrunkFrom)
    Result = Program.shrink(std::move(Result));
  S.C.Limits.clearProgress();
  Out.writeOutcome(Test, Result);
  if (!S.Options.JUnit.empty())
    S.JUnit.add(Name, Test, Result,
                Result.K == Outcome::Failed ? Out.explain(Result) : "",
                Spent.count());
  return Error::success();
}

Error Tester::execute(SuiteWriter &Out) {
  Runner Program(Model, Steps, G ? &*G : nullptr, S.Running, S.C.Limits);
  std::vector<std::vector<StepId>> Plans = std::exchange(Tests, {});
  for (size_t I = 0; I != Plans.size(); ++I)
    if (Error E = record(
            Names[I], [&] { return Program.run(Plans[I]); }, Program, Out))
      return E;
  while (!S.NumFailed && Program.hasMissed())
    if (Error E = record(
            S.nextName(), [&] { return Program.runMissed(); }, Program, Out))
      return E;
  std::mt19937_64 Random(S.Options.Seed);
  for (uint64_t Left = S.Options.IsOnline ? S.Options.NumSteps : 0;
       Left && !S.hasStopped() &&
       Total.Verdicts[Outcome::Inconclusive] != MaxShrunk;) {
    size_t NumRaced = Total.NumRaced;
    auto Walk = [&] {
      return Program.walk(Random, std::min(Left, WalkLength));
    };
    if (Error E = record(S.nextName(), Walk, Program, Out))
      return E;
    uint64_t Length = Tests.back().size() + (Total.NumRaced - NumRaced);
    Left -= Length ? std::min(Length, Left) : Left;
  }
  if (S.Options.IsOnline && !Model.Faults.empty()) {
    const Move &Made = Model.Faults[0];
    S.C.Diags.error(Made.Fault->Loc, Made.describeFault(S.C.M.Ctx));
    S.HasModelError = true;
  }
  if (std::optional<Outcome> Crash = Program.finish(); Crash && !S.NumFailed)
    if (Error E = record("shutdown", [&] { return *Crash; }, Program, Out))
      return E;
  Total.NumCovered = Program.covered().count();
  for (EdgeId E = 0; G && !S.NumFailed && E != G->Arcs.size(); ++E)
    if (G->isCoverable(E) && !Program.covered()[E])
      Total.Gaps.push_back({G->Arcs[E].From, Steps.text(G->Arcs[E].On).str(),
                            "the program did not take it in any test"});
  return Error::success();
}

Error Tester::run() {
  if (!S.Options.IsOnline)
    if (Error E = S.Saved.empty() ? generate() : takeSaved())
      return E;
  S.C.Limits.clearProgress();
  SuiteWriter Out(S.OS, S.Options.AsJSON, Name, Steps, G ? &*G : nullptr);
  if (!S.Options.Command)
    for (auto [Test, Plan] : llvm::zip_equal(Names, Tests))
      Out.writeTest(Test, Plan);
  else if (Error E = execute(Out))
    return E;
  Total.NumTests = Tests.size();
  for (ArrayRef<StepId> Test : Tests)
    Total.NumSteps += Test.size();
  std::string Reason;
  if (Error E =
          takeLimit(findTriggered(Model, Steps, S.Rules, Tests, S.C.Limits)
                        .moveInto(Total.Rules),
                    Reason))
    return E;
  if (!Reason.empty())
    S.C.Diags.warning({}, "cannot tell which rules are triggered: " + Reason);
  Out.writeCoverage(Total, S.Options.ShowsCoverage);
  // A run of no tests says nothing about the program.
  S.IsUndecided |= S.Options.Command && !Total.NumSteps && S.Saved.empty();
  return Error::success();
}

static Error checkUsage(const Compilation &C, const TestOptions &Options) {
  if (Options.Command && StringRef(*Options.Command).trim().empty())
    return inputError("--run needs a command");
  if (!Options.Command && (Options.IsOnline || !Options.JUnit.empty()))
    return inputError("--online and --junit need --run");
  if (Options.IsOnline && !Options.Replay.empty())
    return inputError("--online and --replay exclude each other");
  return C.checkOutput(Options.JUnit);
}

/// Lets each phase reuse the pages of the last, since fresh ones cost a third
/// of the time.
static void keepFreedMemory() {
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
  mallopt(M_TOP_PAD, 16 << 20);
}

Expected<ExitCode> fvs::runTest(Compilation &C, const TestOptions &Options,
                                raw_ostream &OS) {
  Session S{C, Options, OS, {Options.Command.value_or("")}};
  std::vector<const Unit *> Systems;
  keepFreedMemory();
  C.Inputs.push_back(Options.Replay);
  if (Error E = checkUsage(C, Options))
    return E;
  if (!Options.Peer.empty())
    if (Error E = putPeerUnderTest(C, Options.Peer))
      return E;
  if (Error E = S.readTimeouts())
    return E;
  if (Error E = C.selectedRules().moveInto(S.Rules))
    return E;
  if (Error E = C.selectedSystems().moveInto(Systems))
    return E;
  if (Systems.empty())
    return inputError(
        Twine("there is no system to test") +
        (S.Rules.empty()
             ? ""
             : "; to test the traces that a rule allows, write 'machine M { " +
                   S.Rules[0]->Name.str() + " }' in a .model file"));
  if (!Options.Replay.empty())
    if (Error E = S.readSaved(Systems))
      return E;
  if (!Options.IsOnline && S.Saved.empty())
    lowerQueues(C, /*IsBounded=*/true);
  for (const Unit *U : Systems) {
    auto Sys = System::create(C.M, *U);
    if (!Sys)
      return Sys.takeError();
    std::string Reason;
    if (Error E = takeLimit(Tester(S, **Sys).run(), Reason))
      return E;
    // A limit must not hide a failure that has been found.
    if (!Reason.empty() && !S.NumFailed)
      return limitError(Reason);
    if (S.hasStopped() || !Reason.empty())
      break;
  }
  if (!Options.JUnit.empty())
    if (Error E = C.writeOutput(Options.JUnit, [&](raw_ostream &To) {
          S.JUnit.print(To);
          return Error::success();
        }))
      return E;
  return S.NumFailed || S.HasModelError ? ExitCode::Fails
         : S.IsUndecided                ? ExitCode::Undecided
                                        : ExitCode::Holds;
}
