//===- Draw.cpp - What `fvs draw` does ------------------------------------===//

#include "fvs/Driver/Draw.h"
#include "fvs/IR/ParseStep.h"
#include "fvs/Monitor/Log.h"
#include "fvs/Support/JSON.h"
#include "fvs/Support/ParseJSON.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Path.h"

using namespace fvs;
using draw::Counterexample;

static constexpr size_t MaxTraceLength = 100'000;
/// A picture may have this many times the nodes of one panel.
static constexpr uint64_t PanelsOfNodes = 5;
static constexpr double DefaultSeconds = 60;

static Expected<std::string> chooseFormat(const DrawOptions &Options) {
  std::string Format =
      !Options.Format.empty()
          ? StringRef(Options.Format).lower()
          : llvm::sys::path::extension(Options.OutputPath).ltrim('.').lower();
  if (Format.empty())
    return "svg";
  if (llvm::is_contained({"svg", "png", "pdf", "dot", "gv"}, Format))
    return Format == "gv" ? "dot" : Format;
  return inputError("cannot draw to '" + Format +
                    "'; the output's extension, or --to, must be svg, png, pdf "
                    "or dot");
}

static Expected<Counterexample> readTrace(Compilation &C, StringRef Path) {
  Counterexample Result = {
      .Title = Path == "-" ? "trace" : llvm::sys::path::filename(Path).str()};
  LogSummary Summary;
  ArrayRef<const Event *> Events = C.M.Symbols.events();
  auto Consume = [&](const LogBatch &Batch) -> Error {
    Trace &T = Result.Steps;
    for (auto [I, Row] : llvm::enumerate(Batch.Rows))
      (Batch.InLoop ? T.Cycle : T.Prefix)
          .push_back(Batch.Steps                  ? Batch.Steps[I]
                     : Row.Column < Events.size() ? Step{Events[Row.Column]}
                                                  : Step());
    if (T.Prefix.size() + T.Cycle.size() <= MaxTraceLength)
      return Error::success();
    return limitError("the trace has more than " + Twine(MaxTraceLength) +
                      " steps");
  };
  if (Error E = readLog(C.M, {.Path = Path.str()}, Summary, Consume)) {
    if (!E.isA<InputError>() ||
        !llvm::sys::path::extension(Path).starts_with_insensitive(".json"))
      return E;
    C.Diags.report(std::move(E));
    C.Diags.note({}, "--counterexample takes the output of 'fvs check --json'");
    return llvm::make_error<ReportedError>();
  }
  for (StringRef Name : Summary.Undeclared)
    C.Diags.warning({}, "the trace has the undeclared event '" + Name + "'");
  return Result;
}

static Error readSteps(Module &M, const llvm::json::Array *Texts, StringRef Row,
                       std::vector<Step> &Steps) {
  if (!Texts)
    return inputError(locationOf(Row), "a trace needs a prefix and a cycle");
  StepParser Parser(M.Ctx, M.Symbols);
  for (const llvm::json::Value &Text : *Texts) {
    if (!Text.getAsString())
      return inputError(locationOf(Row), "each step must be a string");
    if (Error E = Parser.parseStep(*Text.getAsString())
                      .moveInto(Steps.emplace_back()))
      return inputError(locationOf(Row), toString(std::move(E)));
  }
  return Error::success();
}

/// The first failure with a trace that --system and --rule allow. They are
/// then set to what it is about.
static Expected<Counterexample> readFindings(Compilation &C, StringRef Path) {
  Expected<StringRef> Text = C.Diags.loadText(Path);
  if (!Text)
    return Text.takeError();
  SmallVector<StringRef> Rows;
  llvm::SplitString(*Text, Rows, "\r\n");
  for (StringRef Whole : Rows) {
    if (Whole.trim().empty())
      continue;
    StringRef Row = Whole.ltrim().take_front();
    std::optional<llvm::json::Value> Parsed =
        llvm::expectedToOptional(parseJSON(Whole));
    const llvm::json::Object *F = Parsed ? Parsed->getAsObject() : nullptr;
    if (!F || !F->getString("check"))
      return inputError(locationOf(Row), "expected a line of 'fvs check "
                                         "--json'; --trace takes a log");
    auto Get = [&](StringRef Key) {
      return F->getString(Key).value_or("").str();
    };
    auto Allows = [](ArrayRef<std::string> Names, const std::string &Name) {
      return Names.empty() || llvm::is_contained(Names, Name);
    };
    std::string Check = Get("check"), Name = Get("name"), Of = Get("system");
    const llvm::json::Object *Steps = F->getObject("trace");
    if (!Steps || Get("verdict") != "fails" || Of.empty() ||
        !Allows(C.Options.Systems, Of) ||
        !Allows(C.Options.Rules, Check == "rule" ? Name : ""))
      continue;

    Counterexample Result = {
        .Title =
            Name.empty() ? Check : (Twine(Check) + " " + Name + " fails").str(),
        .Detail = Get("detail"),
        .Ends = llvm::StringSwitch<Counterexample::Goal>(
                    Check == "rule" ? Get("ends") : Check)
                    .Case("stop", Counterexample::End)
                    .Case("deadlock", Counterexample::Deadlock)
                    .Case("livelock", Counterexample::Livelock)
                    .Case("error", Counterexample::Fault)
                    .Case("invariant", Counterexample::Invariant)
                    .Default(Counterexample::Anywhere),
        .InvariantName = Name};
    if (Error E =
            readSteps(C.M, Steps->getArray("prefix"), Row, Result.Steps.Prefix))
      return E;
    if (Error E =
            readSteps(C.M, Steps->getArray("cycle"), Row, Result.Steps.Cycle))
      return E;
    if (const llvm::json::Array *Positions = F->getArray("path"))
      for (const llvm::json::Value &Position : *Positions)
        Result.Path.push_back(integerOf(Position).value_or(-1));
    C.Options.Systems = {Of};
    if (Check == "rule" && C.M.findUnit(Name))
      C.Options.Rules = {Name};
    return Result;
  }
  return inputError("'" + Path + "' has no counterexample on a system" +
                    (C.Options.Rules.empty() && C.Options.Systems.empty()
                         ? ""
                         : " for that --rule or --system"));
}

/// Unlike a verdict, a picture of a rule does not need the rest of its group.
static Expected<std::vector<const Unit *>> chooseUnits(Compilation &C,
                                                       bool HasTrace) {
  const InputOptions &Named = C.Options;
  std::vector<const Unit *> Units, Rules;
  if (HasTrace || Named.Rules.empty() || !Named.Systems.empty())
    if (Error E = C.selectedSystems().moveInto(Units))
      return E;
  if (HasTrace && Units.size() != 1)
    return inputError(Units.empty()
                          ? "a trace is shown on a system, and there is none"
                          : "choose the trace's system with --system");
  if (Error E = C.selectedRules().moveInto(Rules))
    return E;
  for (const Unit *U : Rules)
    if (Named.Rules.empty() ? !HasTrace && Named.Systems.empty()
                            : llvm::is_contained(Named.Rules, U->Name))
      Units.push_back(U);
  if (Units.empty())
    return inputError("the input has no rule and no system to draw");
  return Units;
}

static Error compose(Compilation &C, const DrawOptions &Options,
                     draw::Picture &P) {
  std::optional<Counterexample> Shown;
  if (!Options.TracePath.empty() && !Options.FindingsPath.empty())
    return inputError("give --trace or --counterexample, but not both");
  if (!Options.TracePath.empty() || !Options.FindingsPath.empty())
    if (Error E =
            (Options.TracePath.empty() ? readFindings(C, Options.FindingsPath)
                                       : readTrace(C, Options.TracePath))
                .moveInto(Shown))
      return E;
  Expected<std::vector<const Unit *>> Units = chooseUnits(C, Shown.has_value());
  if (!Units)
    return Units.takeError();

  SmallVector<const Rule *> Rules;
  uint64_t NumNodes = 0, MostNodes = PanelsOfNodes * Options.MaxNodes;
  for (const Unit *U : *Units) {
    size_t Before = P.Panels.size();
    const auto *R = dyn_cast<Rule>(U);
    if (Error E = R ? drawRule(P, C.M, *R, Options)
                    : drawSystem(P, C.M, *U, Options,
                                 Shown && U->isSystem() ? &*Shown : nullptr,
                                 C.Limits))
      return E;
    if (R)
      Rules.push_back(R);
    for (const draw::Panel &Added : llvm::drop_begin(P.Panels, Before))
      NumNodes += std::max<size_t>(Added.Nodes.size(), 1);
    if (NumNodes > MostNodes)
      return limitError("the picture has more than " + Twine(MostNodes) +
                        " nodes, too many to read; choose with --rule or "
                        "--system, or raise --max-nodes");
  }
  drawGhosts(P, C.M, Rules);
  return Error::success();
}

Error fvs::runDraw(Compilation &C, DrawOptions Options, raw_ostream &OS) {
  Expected<std::string> Format = chooseFormat(Options);
  if (!Format)
    return Format.takeError();
  if (Options.OutputPath == "-" && OS.is_displayed() && *Format != "dot")
    return inputError("name the picture's file, as in -o picture." + *Format);
  if (Options.Depth && Options.As == draw::View::Source)
    return inputError("--depth counts steps between states, so it cannot go "
                      "with --as source");
  C.Inputs.insert(C.Inputs.end(), {Options.TracePath, Options.FindingsPath});
  Options.IsPairwise = C.Options.IsPairwise;
  draw::Picture P = {.Flow = Options.Flow};
  if (Error E = compose(C, Options, P))
    return E;
  C.Limits.clearProgress();
  if (*Format == "dot") {
    P.printDOT(OS, llvm::to_vector(llvm::seq(P.Panels.size())));
    return Error::success();
  }
  Expected<std::string> File =
      P.render(*Format, C.Limits.Timeout ? C.Limits.Timeout : DefaultSeconds);
  if (!File)
    return File.takeError();
  OS << *File;
  return Error::success();
}
