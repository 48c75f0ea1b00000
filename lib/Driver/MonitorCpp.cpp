//===- MonitorCpp.cpp - Choosing what a C++ monitor checks ----------------===//

#include "fvs/Driver/Monitor.h"
#include "fvs/Driver/Pass.h"
#include "fvs/IR/Composition.h"
#include "fvs/Target/Cpp/Cpp.h"

using namespace fvs;

Error fvs::emitCpp(Compilation &C, const EmitOptions &Options,
                   raw_ostream &OS) {
  // What is left was requested, or made by a pass, or is only an operand.
  for (StringRef Name : C.Requested)
    if (const Unit *U = C.M.findUnit(Name); U && U->isSystem())
      C.Options.Systems.push_back(Name.str());
  Expected<std::vector<const Unit *>> Systems = C.selectedSystems();
  if (!Systems)
    return Systems.takeError();
  std::vector<const Unit *> Rules = C.allRules();
  for (const Composition *Whole : C.M.all<Composition>())
    Whole->Root.forEachReference([&](const Term &T) {
      if (!C.Requested.empty() &&
          !llvm::is_contained(C.Requested, T.Target->Name))
        llvm::erase(Rules, T.Target);
    });
  if (Rules.empty() && Systems->empty())
    return inputError("there is no rule or system to make a monitor for");
  if (Error E = warnOfUndeterminedGhosts(C, Rules))
    return E;
  StringRef Namespace =
      Options.Namespace.empty() ? C.stem() : StringRef(Options.Namespace);
  return writeCppMonitor(C.M, Rules, *Systems, Namespace, C.Limits, OS);
}
