//===- MonitorCpp.cpp - Choosing what a C++ monitor checks ----------------===//

#include "fvs/Driver/Monitor.h"
#include "fvs/Driver/Pass.h"
#include "fvs/Target/Cpp/Cpp.h"

using namespace fvs;

Error fvs::emitCpp(Compilation &C, const EmitOptions &Options,
                   raw_ostream &OS) {
  // The units that are left were selected, though a pass may have joined them.
  llvm::erase_if(C.Options.Systems,
                 [&](StringRef Name) { return !C.M.findUnit(Name); });
  Expected<std::vector<const Unit *>> Systems = C.selectedSystems();
  if (!Systems)
    return Systems.takeError();
  std::vector<const Unit *> Rules = C.allRules();
  if (Rules.empty() && Systems->empty())
    return inputError("there is no rule or system to make a monitor for");
  if (Error E = warnOfUndeterminedGhosts(C, Rules))
    return E;
  StringRef Namespace =
      Options.Namespace.empty() ? C.stem() : StringRef(Options.Namespace);
  return writeCppMonitor(C.M, Rules, *Systems, Namespace, C.Limits, OS);
}
