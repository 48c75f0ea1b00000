//===- SuiteText.cpp - Suites and results, as text ------------------------===//

#include "fvs/Testing/SuiteText.h"
#include "fvs/IR/ParseStep.h"
#include "fvs/Support/ParseJSON.h"
#include "fvs/Testing/Wire.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

using namespace fvs;
using namespace fvs::testing;
namespace json = llvm::json;

static constexpr StringRef VerdictNames[] = {"passed", "failed", "inconclusive",
                                             "skipped"};

static Error readJSONTest(StepParser &Parser, StringRef Line,
                          std::vector<SavedTest> &Tests) {
  Location Loc = locationOf(Line.take_front());
  Expected<json::Value> Parsed = parseJSON(Line);
  if (!Parsed)
    return inputError(Loc,
                      "this line is not JSON: " + toString(Parsed.takeError()));
  const json::Object &Fields = *Parsed->getAsObject();
  SmallVector<const json::Value *> Lists = {Fields.get("steps")};
  if (const json::Object *Trace = Fields.getObject("trace"))
    Lists = {Trace->get("prefix"), Trace->get("cycle")};
  else if (Fields.get("check") || Fields.get("coverage"))
    return Error::success();
  SavedTest &Test = Tests.emplace_back();
  Test.System = Fields.getString("system").value_or("");
  Test.Name =
      Fields.getString("name").value_or(Fields.getString("check").value_or(""));
  for (const json::Value *List : Lists) {
    std::vector<std::string> Texts;
    json::Path::Root Root;
    if (!List || !json::fromJSON(*List, Texts, Root))
      return inputError(Loc, "a test needs \"steps\", a list of strings");
    for (const std::string &Text : Texts) {
      Expected<Step> S = Parser.parseStep(Text);
      if (!S)
        return inputError(Loc, "in '" + Text + "': " + toString(S.takeError()));
      Test.Steps.push_back(std::move(*S));
      Test.Places.push_back(Loc);
    }
  }
  return Error::success();
}

Expected<std::vector<SavedTest>> testing::readTests(Module &M, StringRef Text) {
  StepParser Parser(M.Ctx, M.Symbols);
  std::vector<SavedTest> Tests;
  while (!Text.empty()) {
    StringRef Line = Text.take_front(Text.find_first_of("\r\n"));
    Text = Text.substr(Line.size() + 1);
    Line = Line.trim();
    if (Line.empty() || Line[0] == '#' || Line.equals_insensitive("loop:"))
      continue;
    if (Line[0] == '[')
      return inputError(
          locationOf(Line.take_front()),
          "a suite in JSON has one object a line, and is no array");
    if (Line[0] == '{') {
      if (Error E = readJSONTest(Parser, Line, Tests))
        return E;
      continue;
    }
    if (Line.back() == ':' && !Line.contains('#')) {
      auto [Name, System] = Line.drop_back().split(" of ");
      Tests.push_back({Name.trim().str(), System.trim().str()});
      continue;
    }
    Expected<std::vector<Step>> Steps = Parser.parseSteps(Line);
    if (!Steps)
      return Steps.takeError();
    if (Steps->empty())
      continue;
    SavedTest &Test = Tests.empty() ? Tests.emplace_back() : Tests.back();
    llvm::append_range(Test.Steps, *Steps);
    Test.Places.resize(Test.Steps.size(), locationOf(Line));
  }
  return Tests;
}

SuiteWriter::Choices SuiteWriter::choicesIn(ArrayRef<StepId> Test) const {
  Choices Found;
  if (!G || G->HasChoice.find_first() < 0)
    return Found;
  StateId At = 0;
  for (auto [Index, Wanted] : llvm::enumerate(Test)) {
    SmallVector<StepId, 2> Others;
    if (G->HasChoice[At]) {
      for (EdgeId E : G->edges(At))
        Others.push_back(G->Arcs[E].On);
      Others.append(G->Unplanned.lookup(At));
    }
    llvm::erase_if(Others, [&, Planned = Wanted](StepId On) {
      return On == Planned || !Steps.canReplace(On, Planned);
    });
    if (!Others.empty())
      Found.emplace_back(Index, std::move(Others));
    At = G->Arcs[G->find(At, Wanted)].To;
  }
  return Found;
}

static json::Value jsonString(StringRef Text) {
  return json::isUTF8(Text) ? Text.str() : json::fixUTF8(Text);
}

/// Starts a line, or in JSON an item, for each step. A suite may have many
/// millions, so most are copied as a block of one size.
void SuiteWriter::writeEach(ArrayRef<StepId> Test) {
  constexpr size_t Block = 32, Capacity = 1 << 16;
  while (Spelt.size() != Steps.size()) {
    StringRef Text = Steps.text(Spelt.size());
    llvm::raw_string_ostream To(Spelt.emplace_back());
    AsJSON ? To << ',' << jsonString(Text) : To << "\n  " << Text;
    Spelt.back().append(Block, ' ');
  }
  Buffer.resize_for_overwrite(Capacity + Block);
  char *First = Buffer.data(), *End = First;
  for (StepId Id : Test) {
    StringRef Text(Spelt[Id].data(), Spelt[Id].size() - Block);
    if (LLVM_UNLIKELY(Text.size() > Block || End >= First + Capacity)) {
      OS.write(First, std::exchange(End, First) - First) << Text;
      continue;
    }
    std::memcpy(End, Text.data(), Block);
    End += Text.size();
  }
  OS.write(First, End - First);
}

void SuiteWriter::writeSteps(ArrayRef<StepId> Test) {
  OS << '[';
  if (!Test.empty()) {
    OS << jsonString(Steps.text(Test[0]));
    writeEach(Test.drop_front());
  }
  OS << ']';
}

void SuiteWriter::openJSON(StringRef Name, ArrayRef<StepId> Test) {
  OS << "{\"name\":" << jsonString(Name) << ",\"system\":" << jsonString(System)
     << ",\"steps\":";
  writeSteps(Test);
}

void SuiteWriter::writeTest(StringRef Name, ArrayRef<StepId> Test) {
  Choices All = choicesIn(Test);
  if (AsJSON) {
    openJSON(Name, Test);
    for (auto [Index, Choice] : llvm::enumerate(All)) {
      OS << (Index ? "," : ",\"choices\":[") << "{\"step\":" << Choice.first
         << ",\"or\":";
      writeSteps(Choice.second);
      OS << (Index + 1 == All.size() ? "}]" : "}");
    }
    OS << "}\n";
    return;
  }
  OS << Name << " of " << System << ':';
  size_t Done = 0;
  for (const auto &[Index, Others] : All) {
    writeEach(Test.slice(Done, Index + 1 - Done));
    Done = Index + 1;
    OS << "  #";
    for (StepId Other : Others)
      OS << " or " << Steps.text(Other);
  }
  writeEach(Test.drop_front(Done));
  OS << '\n';
}

static std::string count(size_t N, StringRef Noun) {
  return (Twine(N) + " " + Noun + (N == 1 ? "" : "s")).str();
}

std::string SuiteWriter::explain(const Outcome &Result) {
  std::string Text;
  llvm::raw_string_ostream To(Text);
  for (StepId Id : Result.Steps)
    To << "  " << Steps.text(Id) << '\n';
  if (Result.K != Outcome::Failed && !Result.Raced)
    return Text +
           "  # the program's choices led where no final state is in reach\n";
  if (Result.Raced)
    To << "  # time after time, an event may have ruled out the call at step "
       << Result.Raced->At + 1 << " while that was on its way\n";
  To << "  # expected: " << Result.Wanted << "\n  # got:      " << Result.Got
     << '\n';
  if (!Result.Errors.empty())
    for (StringRef Line : llvm::split(Result.Errors, '\n'))
      To << "  # stderr:   " << Line << '\n';
  return Text;
}

void SuiteWriter::writeOutcome(StringRef Name, const Outcome &Result) {
  if (AsJSON) {
    openJSON(Name, Result.Steps);
    OS << ",\"verdict\":\"" << VerdictNames[Result.K] << '"';
    if (Result.Diverged)
      OS << ",\"diverged\":true";
    if (Result.Raced)
      OS << ",\"race\":true";
    if (!Result.Got.empty())
      OS << ",\"expected\":" << jsonString(Result.Wanted)
         << ",\"got\":" << jsonString(Result.Got);
    if (!Result.Errors.empty())
      OS << ",\"stderr\":" << jsonString(Result.Errors);
    if (Result.ShrunkFrom)
      OS << ",\"shrunk_from\":" << Result.ShrunkFrom;
    OS << "}\n";
  } else if (Result.K == Outcome::Failed || Result.K == Outcome::Inconclusive) {
    OS << "# " << VerdictNames[Result.K] << " after "
       << count(Result.Steps.size(), "step");
    if (Result.ShrunkFrom)
      OS << ", shrunk from " << Result.ShrunkFrom;
    OS << '\n' << Name << " of " << System << ":\n" << explain(Result);
  }
}

void SuiteWriter::writeSummary(raw_ostream &To, const Coverage &Total,
                               size_t MaxGaps) {
  constexpr size_t MaxStepsBefore = 10;
  To << "# " << System << ": " << count(Total.NumTests, "test") << ", "
     << count(Total.NumSteps, "step");
  if (Total.NumEdges)
    To << ", " << Total.NumCovered << " of " << count(*Total.NumEdges, "edge");
  llvm::ListSeparator Comma;
  for (auto [Name, Number] : llvm::zip_equal(VerdictNames, Total.Verdicts))
    if (Number)
      To << (StringRef(Comma).empty() ? "; " : ", ") << Number << ' ' << Name;
  To << '\n';
  if (Total.IsApproximate)
    To << "#   the edges are those that the search by hyperstates finds\n";
  if (G && G->IsPairwise)
    To << "#   the edges are those of the calls that --pairwise keeps\n";
  if (G && G->EndsAnywhere)
    To << "#   it has no final state, so a test may end anywhere\n";
  if (Total.NumDiverged)
    To << "#   the program made choices of its own in "
       << count(Total.NumDiverged, "test") << '\n';
  if (Total.NumRaced)
    To << "#   " << count(Total.NumRaced, "test")
       << " ended where an event crossed a call that it rules out\n";
  if (Total.NumQueued)
    To << "#   " << count(Total.NumQueued, "event") << " left in the queue\n";
  if (!Total.Rules.Triggered.empty())
    To << "#   triggered: " << llvm::join(Total.Rules.Triggered, ", ") << '\n';
  if (!Total.Rules.Missed.empty())
    To << "#   not triggered: " << llvm::join(Total.Rules.Missed, ", ") << '\n';
  for (const Coverage::Gap &Gap : ArrayRef(Total.Gaps).take_front(MaxGaps)) {
    To << "#   cannot cover " << Gap.Step;
    if (Gap.At) {
      std::vector<StepId> Before = G->stepsOf(G->pathTo(*Gap.At));
      To << (Before.empty()                   ? " at the start"
             : Before.size() > MaxStepsBefore ? " after ..., "
                                              : " after ");
      llvm::interleaveComma(ArrayRef(Before).take_back(MaxStepsBefore), To,
                            [&](StepId Id) { To << Steps.text(Id); });
    }
    To << ": " << Gap.Reason << '\n';
  }
  if (Total.Gaps.size() > MaxGaps)
    To << "#   and " << Total.Gaps.size() - MaxGaps
       << " more, which --coverage lists\n";
}

void SuiteWriter::writeCoverage(const Coverage &Total, bool InFull) {
  constexpr size_t FewGaps = 10;
  if (!AsJSON)
    return writeSummary(OS, Total, InFull ? SIZE_MAX : FewGaps);
  if (!InFull) {
    std::string Text;
    llvm::raw_string_ostream To(Text);
    writeSummary(To, Total, FewGaps);
    OS.flush();
    llvm::errs() << Text;
    return;
  }
  json::Object Fields{{"tests", Total.NumTests},
                      {"steps", Total.NumSteps},
                      {"triggered", Total.Rules.Triggered},
                      {"not_triggered", Total.Rules.Missed}};
  json::Array Gaps;
  for (const Coverage::Gap &Gap : Total.Gaps) {
    json::Object One{{"step", jsonString(Gap.Step)},
                     {"reason", jsonString(Gap.Reason)}};
    json::Array Before;
    for (StepId Id : G->stepsOf(G->pathTo(Gap.At.value_or(0))))
      Before.push_back(jsonString(Steps.text(Id)));
    if (Gap.At)
      One["after"] = std::move(Before);
    Gaps.push_back(std::move(One));
  }
  if (Total.NumEdges) {
    Fields["edges"] = *Total.NumEdges;
    Fields["covered"] = Total.NumCovered;
    Fields["approximate"] = Total.IsApproximate || G->IsPairwise;
    Fields["uncoverable"] = std::move(Gaps);
  }
  OS << "{\"system\":" << jsonString(System)
     << ",\"coverage\":" << json::Value(std::move(Fields)) << "}\n";
}

static std::string escapeXML(StringRef Text) {
  std::string Result;
  llvm::raw_string_ostream OS(Result);
  llvm::printHTMLEscaped(makePrintable(Text), OS);
  return Result;
}

void JUnitReport::add(StringRef System, StringRef Name, const Outcome &Result,
                      StringRef Explanation, double Seconds) {
  if (Groups.empty() || Groups.back().Name != System)
    Groups.push_back({System.str()});
  Group &G = Groups.back();
  ++G.NumTests;
  llvm::raw_string_ostream OS(G.Cases);
  OS << "    <testcase classname=\"" << escapeXML(System) << "\" name=\""
     << escapeXML(Name) << "\" time=\"" << llvm::format("%.3f", Seconds)
     << "\">";
  if (Result.K == Outcome::Failed) {
    ++G.NumFailed;
    OS << "<failure message=\""
       << escapeXML("expected " + Result.Wanted + ", got " + Result.Got)
       << "\">" << escapeXML(Explanation) << "</failure>";
  } else if (Result.K != Outcome::Passed) {
    ++G.NumSkipped;
    OS << "<skipped message=\"" << VerdictNames[Result.K] << "\"/>";
  }
  OS << "</testcase>\n";
}

void JUnitReport::print(raw_ostream &OS) const {
  OS << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n";
  for (const Group &G : Groups)
    OS << "  <testsuite name=\"" << escapeXML(G.Name) << "\" tests=\""
       << G.NumTests << "\" failures=\"" << G.NumFailed << "\" skipped=\""
       << G.NumSkipped << "\">\n"
       << G.Cases << "  </testsuite>\n";
  OS << "</testsuites>\n";
}
