//===- MonitorExplain.h - Where a log matched a rule ----------------------===//

#ifndef FVS_LIB_DRIVER_MONITOREXPLAIN_H
#define FVS_LIB_DRIVER_MONITOREXPLAIN_H

#include "fvs/IR/Rule.h"
#include "fvs/Monitor/Checker.h"

namespace fvs {

/// Keeps the start of a log, and searches it for the match behind a finding.
/// That costs far more than the verdict, so long traces get it only on request.
class LogExplainer {
public:
  LogExplainer(Module &M, bool IsUnlimited) : M(M), IsUnlimited(IsUnlimited) {}

  /// Must come before the batch is checked.
  void keep(const LogBatch &Batch);
  /// Prints the lines that matched the antecedent, and what was expected.
  void explain(const LogFinding &F, raw_ostream &OS);
  /// Whether that has been left out because the log is long.
  bool HasSkipped = false;

private:
  Module &M;
  bool IsUnlimited;
  std::vector<LogRow> Rows;
  /// One for each row, unless the log has no data.
  std::vector<Step> Steps;
  size_t LoopStart = SIZE_MAX;
};

/// A rule that a trace fails exactly if it triggers \p U; null if there is
/// none.
std::unique_ptr<Rule> negateTrigger(const Unit &U);

} // namespace fvs

#endif // FVS_LIB_DRIVER_MONITOREXPLAIN_H
