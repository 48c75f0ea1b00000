//===- Report.cpp - Findings, for people and for scripts ------------------===//

#include "fvs/Driver/Report.h"
#include "fvs/Peers/Peers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Unicode.h"

using namespace fvs;

static constexpr StringRef KindNames[] = {
    "consistency", "trigger",       "redundancy",       "deadlock",
    "livelock",    "error",         "invariant",        "example",
    "rule",        "realizability", "synchronizability"};

StringRef fvs::nameOf(CheckKind Kind) { return KindNames[unsigned(Kind)]; }

ArrayRef<StringRef> fvs::checkKindNames() { return KindNames; }

StringRef fvs::nameOf(Verdict Result) {
  static constexpr StringRef Names[] = {"holds", "fails", "unknown"};
  return Names[unsigned(Result)];
}

Expected<CheckKind> fvs::parseCheckKind(StringRef Name) {
  const StringRef *Found = llvm::find(KindNames, Name);
  if (Found == std::end(KindNames))
    return inputError("there is no check named '" + Name +
                      "'; the checks are " +
                      llvm::join(ArrayRef(KindNames), ", "));
  return CheckKind(Found - KindNames);
}

void Report::add(const Finding &F) {
  if (!F.IsWarning && F.Result == Verdict::Fails)
    Code = ExitCode::Fails;
  if (!F.IsWarning && F.Result == Verdict::Unknown && Code == ExitCode::Holds)
    Code = ExitCode::Undecided;
  if (AsJSON)
    printJSON(F);
  else
    Findings.push_back(F);
}

void fvs::addTrace(llvm::json::OStream &J, Context &Ctx, const Trace &T) {
  auto AddSteps = [&](StringRef Key, ArrayRef<Step> Steps) {
    J.attributeArray(Key, [&] {
      for (const Step &S : Steps)
        J.value(S.str(Ctx));
    });
  };
  AddSteps("prefix", T.Prefix);
  AddSteps("cycle", T.Cycle);
}

std::string fvs::describeBounds(const Bounds &RestsOn) {
  SmallVector<std::string> Sizes;
  for (auto [Name, Size] : RestsOn)
    Sizes.push_back((Name + " = " + Twine(Size)).str());
  return Sizes.empty() ? "" : " (for " + llvm::join(Sizes, ", ") + ")";
}

void fvs::addBounds(llvm::json::OStream &J, const Bounds &RestsOn) {
  if (!RestsOn.empty())
    J.attributeObject("bounds", [&] {
      for (auto [Name, Size] : RestsOn)
        J.attribute(Name, Size);
    });
}

void Report::printJSON(const Finding &F) {
  llvm::json::OStream J(OS);
  J.object([&] {
    J.attribute("check", nameOf(F.Kind));
    if (!F.Name.empty())
      J.attribute("name", F.Name);
    if (!F.System.empty())
      J.attribute("system", F.System);
    J.attribute("verdict", nameOf(F.Result));
    if (F.IsWarning)
      J.attribute("warning", true);
    J.attribute("states", F.States);
    addBounds(J, F.RestsOn);
    if (!F.Rules.empty())
      J.attribute("rules", llvm::json::Array(F.Rules));
    if (!F.Detail.empty())
      J.attribute("detail", F.Detail);
    if (F.Peers)
      F.Peers->addTo(J);
    if (F.Witness)
      J.attributeObject("trace", [&] { addTrace(J, Ctx, *F.Witness); });
    if (F.Witness && !F.Remarks.empty())
      J.attributeArray("remarks", [&] {
        for (const auto &[Index, Text] : F.Remarks)
          J.value(llvm::json::Object{{"step", Index}, {"text", Text}});
      });
    if (F.Ends != Ending::Open)
      J.attribute("ends", F.Ends == Ending::Stop ? "stop" : "livelock");
    if (!F.Path.empty())
      J.attribute("path", llvm::json::Array(F.Path));
  });
  (OS << '\n').flush();
}

static size_t widthOf(StringRef Text) {
  int Width = llvm::sys::unicode::columnWidthUTF8(Text);
  return Width < 0 ? Text.size() : Width;
}

/// Whether the table only counts \p F, as there is one such for every rule.
static bool isRoutine(const Finding &F) {
  return F.Result == Verdict::Holds &&
         (F.Kind == CheckKind::Trigger || F.Kind == CheckKind::Redundancy);
}

static std::string verdictText(const Finding &F) {
  std::string Text = F.IsWarning && F.Result == Verdict::Fails
                         ? "warning"
                         : nameOf(F.Result).str();
  if (F.Peers)
    Text += " (" + F.Peers->summary() + ")";
  return F.Result == Verdict::Unknown ? Text : Text + describeBounds(F.RestsOn);
}

void Report::printTable() {
  using Row = std::array<std::string, 4>;
  std::vector<Row> Rows = {{"system", "check", "name", "verdict"}};
  std::map<std::pair<StringRef, CheckKind>, std::pair<size_t, size_t>> Routine;
  for (const Finding &F : Findings) {
    if (isRoutine(F)) {
      auto &[Index, Count] =
          Routine.try_emplace({F.System, F.Kind}, Rows.size(), 0).first->second;
      if (++Count > 1) {
        Rows[Index][2] = "(" + std::to_string(Count) + " rules)";
        continue;
      }
    }
    Rows.push_back({F.System, nameOf(F.Kind).str(), F.Name, verdictText(F)});
  }

  std::array<size_t, 4> Widths = {};
  for (const Row &R : Rows)
    for (auto [Width, Cell] : llvm::zip_equal(Widths, R))
      Width = std::max(Width, widthOf(Cell));
  bool HasSystems = llvm::any_of(
      Findings, [](const Finding &F) { return !F.System.empty(); });
  for (const Row &R : Rows) {
    for (size_t Column = !HasSystems; Column + 1 != R.size(); ++Column)
      (OS << R[Column]).indent(Widths[Column] - widthOf(R[Column]) + 2);
    OS << R.back() << '\n';
  }
}

void fvs::printTrace(raw_ostream &OS, Context &Ctx, const Trace &T,
                     const std::multimap<size_t, std::string> &Remarks) {
  std::vector<std::string> Lines;
  size_t Width = 0;
  for (const Step &S : llvm::concat<const Step>(T.Prefix, T.Cycle))
    Width = std::max(Width, widthOf(Lines.emplace_back(S.str(Ctx))));
  auto RemarksAt = [&](size_t Index) {
    return llvm::join(
        llvm::make_second_range(llvm::make_range(Remarks.equal_range(Index))),
        "; ");
  };
  for (auto [Index, Line] : llvm::enumerate(Lines)) {
    if (Index == T.Prefix.size())
      OS << "  loop:\n";
    OS << "    " << Line;
    if (Remarks.count(Index))
      OS.indent(Width - widthOf(Line) + 2) << "# " << RemarksAt(Index);
    OS << '\n';
  }
  if (Lines.empty())
    OS << "    # the empty trace\n";
  if (Remarks.count(Lines.size()))
    OS << "    # " << RemarksAt(Lines.size()) << '\n';
}

void Report::printDetails(const Finding &F) {
  OS << '\n' << nameOf(F.Kind);
  if (!F.Name.empty())
    OS << ' ' << F.Name;
  if (!F.System.empty())
    OS << (F.Name.empty() ? " of " : " on ") << F.System;
  if (F.Result == Verdict::Holds)
    OS << " holds, for example on";
  else if (F.Result == Verdict::Unknown)
    OS << " is unknown";
  else if (!F.IsWarning)
    OS << " fails";
  OS << (F.Detail.empty() ? ":" : ": ") << F.Detail << '\n';
  if (!F.Witness)
    return;
  printTrace(OS, Ctx, *F.Witness, F.Remarks);
}

ExitCode Report::finish() {
  if (AsJSON)
    return Code;
  if (Findings.empty()) {
    OS << "nothing to check\n";
    return Code;
  }
  printTable();
  for (const Finding &F : Findings)
    if (F.Result != Verdict::Holds ||
        (F.Kind == CheckKind::Consistency && F.Witness)) {
      printDetails(F);
      if (F.Peers)
        F.Peers->printDetails(OS);
    }
  return Code;
}
