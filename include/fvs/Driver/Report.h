//===- Report.h - Findings, for people and for scripts --------------------===//

#ifndef FVS_DRIVER_REPORT_H
#define FVS_DRIVER_REPORT_H

#include "fvs/Check/Finding.h"
#include "fvs/Support/Error.h"

namespace fvs {

/// As --only and the JSON output spell them.
StringRef nameOf(CheckKind Kind);
StringRef nameOf(Verdict Result);
Expected<CheckKind> parseCheckKind(StringRef Name);

class Report {
public:
  Report(Context &Ctx, raw_ostream &OS, bool AsJSON)
      : Ctx(Ctx), OS(OS), AsJSON(AsJSON) {}

  /// JSON is printed at once. People get one table, from finish().
  void add(const Finding &F);
  ExitCode finish();

private:
  void printJSON(const Finding &F);
  void printTable();
  void printDetails(const Finding &F);

  Context &Ctx;
  raw_ostream &OS;
  bool AsJSON;
  std::vector<Finding> Findings;
  ExitCode Code = ExitCode::Holds;
};

} // namespace fvs

#endif // FVS_DRIVER_REPORT_H
