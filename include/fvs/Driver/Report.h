//===- Report.h - Findings, for people and for scripts --------------------===//

#ifndef FVS_DRIVER_REPORT_H
#define FVS_DRIVER_REPORT_H

#include "fvs/Check/Finding.h"
#include "fvs/Support/Error.h"

namespace llvm::json {
class OStream;
} // namespace llvm::json

namespace fvs {

/// As --only and the JSON output spell them.
StringRef nameOf(CheckKind Kind);
StringRef nameOf(Verdict Result);
Expected<CheckKind> parseCheckKind(StringRef Name);
ArrayRef<StringRef> checkKindNames();

/// Prints the steps as a text log, so that they can be pasted into one.
void printTrace(raw_ostream &OS, Context &Ctx, const Trace &T,
                const std::multimap<size_t, std::string> &Remarks = {});
/// Adds "prefix" and "cycle" to the object that \p J is writing.
void addTrace(llvm::json::OStream &J, Context &Ctx, const Trace &T);

/// As in " (for Order = 2)"; empty if there are none.
std::string describeBounds(const Bounds &RestsOn);
/// Adds "bounds" to the object that \p J is writing, if there are any.
void addBounds(llvm::json::OStream &J, const Bounds &RestsOn);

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
