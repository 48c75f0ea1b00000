//===- SuiteText.h - Suites and results, as text --------------------------===//

#ifndef FVS_TESTING_SUITETEXT_H
#define FVS_TESTING_SUITETEXT_H

#include "fvs/Testing/Runner.h"

namespace fvs::testing {

struct SavedTest {
  /// Either may be empty.
  std::string Name, System;
  std::vector<Step> Steps;
  std::vector<Location> Places;
};

/// Reads what SuiteWriter and `fvs check --json` write, or a text log. A cycle
/// is taken once.
Expected<std::vector<SavedTest>> readTests(Module &M, StringRef Text);

struct Coverage {
  size_t NumTests = 0, NumSteps = 0;
  /// By Outcome::Kind; all 0 if no test ran.
  std::array<size_t, 4> Verdicts = {};
  size_t NumDiverged = 0, NumRaced = 0, NumQueued = 0;
  /// Nothing if the system was not explored.
  std::optional<size_t> NumEdges;
  size_t NumCovered = 0;
  bool IsApproximate = false;
  TriggerCoverage Rules;

  /// An edge or an action that no test can cover.
  struct Gap {
    std::optional<StateId> At;
    std::string Step, Reason;
  };
  std::vector<Gap> Gaps;
};

/// Writes the tests of one system, for people or as JSON Lines.
class SuiteWriter {
public:
  /// With \p G, which may be null, it also says what else the program may do.
  SuiteWriter(raw_ostream &OS, bool AsJSON, StringRef System, StepTable &Steps,
              const TestGraph *G)
      : OS(OS), AsJSON(AsJSON), System(System), Steps(Steps), G(G) {}

  void writeTest(StringRef Name, ArrayRef<StepId> Test);
  /// For people, it says nothing of a test that simply passed.
  void writeOutcome(StringRef Name, const Outcome &Result);
  /// JSON has a line for this only \p InFull; if not, it goes to standard
  /// error.
  void writeCoverage(const Coverage &Total, bool InFull);

  /// The steps of a test that did not pass, and what went wrong.
  std::string explain(const Outcome &Result);

private:
  using Choices = std::vector<std::pair<size_t, SmallVector<StepId, 2>>>;
  Choices choicesIn(ArrayRef<StepId> Test) const;
  void writeEach(ArrayRef<StepId> Test);
  void writeSteps(ArrayRef<StepId> Test);
  void openJSON(StringRef Name, ArrayRef<StepId> Test);
  void writeSummary(raw_ostream &To, const Coverage &Total, size_t MaxGaps);

  raw_ostream &OS;
  bool AsJSON;
  StringRef System;
  StepTable &Steps;
  const TestGraph *G;
  /// Each step as it is written, with what comes before it, and padding.
  std::vector<std::string> Spelt;
  SmallVector<char, 0> Buffer;
};

class JUnitReport {
public:
  void add(StringRef System, StringRef Name, const Outcome &Result,
           StringRef Explanation, double Seconds);
  void print(raw_ostream &OS) const;

private:
  struct Group {
    std::string Name, Cases;
    size_t NumTests = 0, NumFailed = 0, NumSkipped = 0;
  };
  std::vector<Group> Groups;
};

} // namespace fvs::testing

#endif // FVS_TESTING_SUITETEXT_H
