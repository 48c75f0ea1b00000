//===- Monitor.cpp - Checking a log, and the report on it -----------------===//

#include "fvs/Driver/Monitor.h"
#include "MonitorExplain.h"
#include "fvs/Analysis/RuleGroups.h"
#include "fvs/Driver/Pass.h"
#include "fvs/IR/Automaton.h"
#include "fvs/IR/Composition.h"
#include "fvs/Monitor/Checker.h"
#include "fvs/Monitor/Instances.h"
#include "fvs/Support/Lexer.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Locale.h"

using namespace fvs;

/// How many findings of one kind for one rule, and names in a list, people get.
static constexpr uint64_t MaxFindings = 10, MaxNames = 50;
static constexpr StringRef KindNames[] = {"violated", "pending", "error",
                                          "unknown"};

namespace {

class LogReport {
public:
  LogReport(Compilation &C, const MonitorOptions &Options,
            const LogSummary &Log, ArrayRef<const Unit *> Subjects,
            raw_ostream &OS)
      : C(C), Options(Options), Log(Log), OS(OS),
        Explainer(C.M, Options.Explains) {
    for (const Unit *U : Subjects)
      Tallies[U] = {};
  }

  /// Makes rules that a trace fails if it triggers one of \p Rules.
  std::vector<const Unit *> countTriggers(ArrayRef<const Unit *> Rules);
  void keep(const LogBatch &Batch) {
    if (!Options.AsJSON)
      Explainer.keep(Batch);
  }

  void add(const LogFinding &F);
  ExitCode finish(const LogChecker &Checker);

private:
  struct Tally {
    /// The findings of each kind.
    std::array<uint64_t, 4> Counts = {};
    /// The traces with a finding.
    llvm::BitVector Flawed;
    /// Whether it is judged on no trace, and whether to trigger it is to fail.
    bool IsUnjudged = false, IsNever = false;
    std::unique_ptr<Rule> Trigger;
  };

  bool hasKey(const LogFinding &F) const {
    return Log.HasKeys && F.Key != LogFinding::AllKeys;
  }
  std::string spell(Binding B, bool QuoteNames) const;
  std::string detail(const LogFinding &F) const;
  void printJSON(const LogFinding &F, const Unit &U);
  void printText(const LogFinding &F);
  void printTable(const LogChecker &Checker);
  void printNames(StringRef Title, ArrayRef<StringRef> Names);

  Compilation &C;
  const MonitorOptions &Options;
  const LogSummary &Log;
  raw_ostream &OS;
  LogExplainer Explainer;
  llvm::MapVector<const Unit *, Tally> Tallies;
  /// By key.
  llvm::BitVector Failed, Excused;
  uint64_t NumShown = 0, NumHidden = 0;
  bool IsUndecided = false;
};

} // namespace

std::string LogReport::spell(Binding B, bool QuoteNames) const {
  const Type &T = *B.first->Ty;
  if (B.second == Instances::Other)
    return C.M.Ctx.text(Context::FreshOpaque).str();
  if (T.K == Type::Opaque && !QuoteNames)
    return C.M.Ctx.text(B.second).str();
  if (T.K == Type::Enum && !QuoteNames)
    return T.Enumerators[B.second].str();
  return C.M.Ctx.str(T, B.second);
}

std::string LogReport::detail(const LogFinding &F) const {
  std::string Where = F.Loc.isValid() ? C.Diags.describe(F.Loc) : "";
  return Where.empty() ? F.Detail : F.Detail + " (" + Where + ")";
}

void LogReport::printJSON(const LogFinding &F, const Unit &U) {
  llvm::json::OStream J(OS);
  J.object([&] {
    J.attribute("key", hasKey(F) ? llvm::json::Value(Log.key(F.Key)) : nullptr);
    J.attribute("name", U.Name);
    J.attribute("verdict", KindNames[F.K]);
    J.attribute("line", F.Line);
    J.attributeObject("bindings", [&] {
      for (Binding B : F.Bindings)
        J.attribute(B.first->Name, spell(B, false));
    });
    if (F.Units.size() > 1)
      J.attributeArray("rules", [&] {
        for (const Unit *Blamed : F.Units)
          J.value(Blamed->Name);
      });
    if (U.Purpose == Role::Assumption)
      J.attribute("assumption", true);
    if (std::string Text = detail(F); !Text.empty())
      J.attribute("detail",
                  llvm::json::isUTF8(Text) ? Text : llvm::json::fixUTF8(Text));
  });
  OS << '\n';
}

void LogReport::printText(const LogFinding &F) {
  C.Limits.clearProgress();
  OS << (Options.Log.Path == "-" ? "<stdin>" : Options.Log.Path) << ':';
  if (F.Line)
    OS << F.Line << ':';
  OS << ' ' << KindNames[F.K] << ": ";
  if (F.Units[0]->Purpose == Role::Assumption)
    OS << "the assumption ";
  llvm::interleaveComma(F.Units, OS, [&](const Unit *U) { OS << U->Name; });
  if (F.Units.size() > 1)
    OS << " together";
  llvm::ListSeparator Comma;
  OS << (hasKey(F) || !F.Bindings.empty() ? " for " : "");
  if (hasKey(F))
    printString(OS << Comma << "key ", Log.key(F.Key));
  for (Binding B : F.Bindings)
    OS << Comma << B.first->Name << " = " << spell(B, true);
  if (!F.Detail.empty())
    OS << ": " << detail(F);
  OS << '\n';
  Explainer.explain(F, OS);
  ++NumShown;
}

std::vector<const Unit *>
LogReport::countTriggers(ArrayRef<const Unit *> Rules) {
  std::vector<const Unit *> Made;
  for (const Unit *U : Rules) {
    Tally &Own = Tallies[U];
    const auto *R = dyn_cast<Rule>(U);
    Own.IsNever = R && llvm::all_of(R->Clauses, [](const Clause &C) {
                    return C.Consequents.empty();
                  });
    if (!Own.IsNever)
      Own.Trigger = negateTrigger(*U);
    if (Own.Trigger)
      Made.push_back(Own.Trigger.get());
  }
  return Made;
}

void LogReport::add(const LogFinding &F) {
  if (F.K == LogFinding::Unknown)
    IsUndecided = true;
  else if (F.K != LogFinding::Pending || !Options.IsOpen)
    addKey(Failed, F.Key);
  if (F.K == LogFinding::Violated && F.Units[0]->Purpose == Role::Assumption)
    addKey(Excused, F.Key);
  bool IsShown = Options.ShowAll || Options.AsJSON;
  for (const Unit *U : F.Units) {
    Tally &Own = Tallies[U];
    IsShown |= ++Own.Counts[F.K] <= MaxFindings;
    if (F.Key == LogFinding::AllKeys)
      Own.IsUnjudged = true;
    else
      addKey(Own.Flawed, F.Key);
    if (Options.AsJSON)
      printJSON(F, *U);
  }
  if (!Options.AsJSON && IsShown)
    printText(F);
  NumHidden += !IsShown;
}

void LogReport::printTable(const LogChecker &Checker) {
  using Row = SmallVector<std::string, 8>;
  std::vector<Row> Rows = {{"name", "triggered", "held"}};
  for (StringRef Kind : KindNames)
    Rows[0].push_back(Kind.str());
  bool IsUsed[] = {false, false, true, true, true, false, false};
  for (auto &[U, Own] : Tallies) {
    std::optional<uint64_t> Triggered;
    if (Own.Trigger)
      Triggered = Checker.countFailures(*Own.Trigger);
    else if (Own.IsNever && !Own.Counts[LogFinding::Error] &&
             !Own.Counts[LogFinding::Unknown])
      Triggered = Own.Flawed.count();
    IsUsed[1] |= Triggered.has_value();
    uint64_t Held = Log.numTraces() - (Own.Flawed |= Excused).count();
    Row &Cells = Rows.emplace_back(
        Row{U->Name.str(), Triggered ? std::to_string(*Triggered) : "-",
            std::to_string(Own.IsUnjudged ? 0 : Held)});
    for (uint64_t Count : Own.Counts) {
      IsUsed[Cells.size()] |= Count != 0;
      Cells.push_back(std::to_string(Count));
    }
  }
  auto WidthOf = [](const Row &Cells) {
    return std::max(llvm::sys::locale::columnWidth(Cells[0]), 0);
  };
  int Width = 0;
  for (const Row &Cells : Rows)
    Width = std::max(Width, WidthOf(Cells));
  for (const Row &Cells : Rows) {
    (OS << Cells[0]).indent(Width - WidthOf(Cells));
    for (auto [Cell, Used] : llvm::zip_equal(Cells, IsUsed))
      if (Used)
        OS << ' ' << llvm::right_justify(Cell, 9);
    OS << '\n';
  }
}

void LogReport::printNames(StringRef Title, ArrayRef<StringRef> Names) {
  if (Names.empty())
    return;
  size_t Shown = Options.ShowAll ? Names.size() : MaxNames;
  OS << Title << ": ";
  llvm::interleaveComma(Names.take_front(Shown), OS,
                        [&](StringRef Name) { printName(OS, Name); });
  if (Names.size() > Shown)
    OS << " and " << Names.size() - Shown << " more";
  OS << '\n';
}

ExitCode LogReport::finish(const LogChecker &Checker) {
  C.Limits.clearProgress();
  std::vector<StringRef> Unseen;
  for (const Event *E : C.M.Symbols.events())
    if (!Log.Seen[E->Index])
      Unseen.push_back(E->Name);
  if (Options.AsJSON) {
    llvm::json::OStream J(OS);
    J.object([&] {
      J.attribute("events", Log.NumSteps);
      J.attribute("traces", Log.numTraces());
      J.attribute("failed", Failed.count());
      J.attribute("ignored", Log.NumIgnored);
      J.attribute("undeclared", llvm::json::Array(Log.Undeclared));
      J.attribute("unseen", llvm::json::Array(Unseen));
    });
    OS << '\n';
  } else {
    if (NumHidden)
      OS << "and " << NumHidden << " more; --all shows them\n";
    if (Explainer.HasSkipped)
      OS << "--explain shows the lines that matched, in long logs too\n";
    OS << (NumShown ? "\n" : "");
    printTable(Checker);
    OS << '\n' << Log.NumSteps << (Log.NumSteps == 1 ? " event" : " events");
    if (Log.NumIgnored)
      OS << " (and " << Log.NumIgnored << " ignored)";
    OS << " in " << Log.numTraces()
       << (Log.numTraces() == 1 ? " trace: " : " traces: ") << Failed.count()
       << " failed"
       << (IsUndecided ? ", but not everything was judged\n" : "\n");
    printNames("undeclared events", Log.Undeclared);
    printNames("declared but never seen", Unseen);
  }
  if (Failed.any())
    return ExitCode::Fails;
  return IsUndecided ? ExitCode::Undecided : ExitCode::Holds;
}

/// The signals that a log must give for \p Subjects and their operands.
static std::vector<const Signal *>
freeSignalsOf(const Module &M, ArrayRef<const Unit *> Subjects) {
  llvm::SetVector<const Unit *> Units(Subjects.begin(), Subjects.end());
  std::vector<const Signal *> Needed;
  for (size_t I = 0; I != Units.size(); ++I)
    if (const auto *Whole = dyn_cast<Composition>(Units[I]))
      Whole->Root.forEachReference([&](const Term &T) {
        Units.insert(T.Lowered ? T.Lowered : T.Target);
      });
    else if (isa<Rule, Automaton>(Units[I]))
      for (const Signal *S : signalsOf(M, *Units[I]))
        if (S->K == Signal::Free && !llvm::is_contained(Needed, S))
          Needed.push_back(S);
  return Needed;
}

Expected<ExitCode> fvs::monitorLog(Compilation &C, MonitorOptions Options,
                                   raw_ostream &OS) {
  if (Options.Log.Path == "-" && llvm::is_contained(C.Options.Files, "-"))
    return inputError("the rules and the log cannot both be standard input");
  C.Inputs.push_back(Options.Log.Path);
  // Naming only rules leaves out the systems, and the other way round.
  std::vector<const Unit *> Rules, Systems;
  if (!C.Options.Rules.empty() || C.Options.Systems.empty())
    if (Error E = C.selectedRules().moveInto(Rules))
      return E;
  if (!C.Options.Systems.empty() || C.Options.Rules.empty())
    if (Error E = C.selectedSystems().moveInto(Systems))
      return E;
  if (Rules.empty() && Systems.empty())
    return inputError("there is no rule or system to check the log against");
  // A rule is judged only under the assumptions, whether they are named or not.
  for (const Unit *U : C.allRules())
    if (U->Purpose == Role::Assumption && !Rules.empty() &&
        !llvm::is_contained(Rules, U))
      Rules.push_back(U);

  Options.Log.Threads = C.Options.Threads;
  LogSummary Log;
  std::vector<const Unit *> Subjects = Rules;
  llvm::append_range(Subjects, Systems);
  Options.Log.NeededSignals = freeSignalsOf(C.M, Subjects);
  LogReport Results(C, Options, Log, Subjects, OS);
  std::vector<const Unit *> Triggers;
  if (!Options.AsJSON)
    Triggers = Results.countTriggers(Rules);
  auto Add = [&](const LogFinding &F) { Results.add(F); };
  auto Checker =
      LogChecker::create(C.M, Rules, Systems, C.Limits, Add, Triggers);
  if (!Checker)
    return Checker.takeError();
  if (!(*Checker)->undetermined().empty())
    if (Error E = warnOfUndeterminedGhosts(C, Rules))
      return E;

  bool IsLive = Options.Log.Path == "-" ||
                !llvm::sys::fs::is_regular_file(Options.Log.Path);
  if (Error E = readLog(C.M, Options.Log, Log, [&](const LogBatch &Batch) {
        Results.keep(Batch);
        Error Failure = (*Checker)->consume(Batch);
        if (IsLive)
          OS.flush();
        return Failure;
      }))
    return E;
  if (!Log.NumSteps)
    C.Diags.warning({}, "the log has no step");
  for (const Signal *S : Log.Absent)
    C.Diags.warning({}, "no step gives the signal '" + S->Name +
                            "', so it has its default throughout; --column "
                            "names its field");
  if (Error E = (*Checker)->finish(Log.numTraces(), Options.IsOpen))
    return E;
  return Results.finish(**Checker);
}
