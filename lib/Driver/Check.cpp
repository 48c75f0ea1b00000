//===- Check.cpp - The check command --------------------------------------===//

#include "fvs/Driver/Check.h"
#include "fvs/Check/RuleCheck.h"
#include "fvs/Driver/PVS.h"
#include "fvs/Driver/Pass.h"
#include "fvs/Driver/Peers.h"
#include "fvs/Driver/Report.h"
#include "fvs/Driver/Spin.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;

static Error checkNatively(Compilation &C, const CheckRequest &Request,
                           FindingSink Report) {
  if (Request.Systems.empty())
    return checkRules(C.M, Request, C.Limits, Report);
  for (const Unit *U : Request.Systems)
    if (Error E = checkWithPeers(C, *U, Request, Report))
      return E;
  return Error::success();
}

namespace {
struct Engine {
  StringRef Name;
  Error (*Check)(Compilation &, const CheckRequest &, FindingSink);
};
} // namespace

static constexpr Engine Engines[] = {
    {"native", checkNatively},
    {"spin", checkWithSpin},
    {"pvs", checkWithPVS},
};

std::vector<StringRef> fvs::engineNames() {
  std::vector<StringRef> Names;
  for (const Engine &E : Engines)
    Names.push_back(E.Name);
  return Names;
}

static Expected<const Engine &> findEngine(StringRef Name) {
  for (const Engine &E : Engines)
    if (E.Name == Name)
      return E;
  return inputError("there is no engine named '" + Name +
                    "'; the engines are " + llvm::join(engineNames(), ", "));
}

Expected<CheckRequest> fvs::selectedUnits(const Compilation &C) {
  CheckRequest Request = {.AllRules = C.allRules()};
  if (Error E = C.selectedRules().moveInto(Request.Rules))
    return E;
  if (Error E = C.selectedSystems().moveInto(Request.Systems))
    return E;
  return Request;
}

Expected<ExitCode> fvs::runCheck(Compilation &C, const CheckOptions &Options,
                                 raw_ostream &OS) {
  Expected<const Engine &> Chosen = findEngine(Options.Engine);
  if (!Chosen)
    return Chosen.takeError();
  CheckRequest Request;
  if (Error E = selectedUnits(C).moveInto(Request))
    return E;
  if (!Options.Only.empty())
    if (Error E = parseCheckKind(Options.Only).moveInto(Request.Only))
      return E;
  if (C.M.Units.empty())
    return inputError("the input has no rule and no system to check");
  if (Error E = warnOfUndeterminedGhosts(C, Request.Rules, &Request.Products))
    return E;

  Expected<ChartWriter> Charts = ChartWriter::create(Options.Chart);
  if (!Charts)
    return Charts.takeError();
  Report Results(C.M.Ctx, OS, Options.AsJSON);
  if (Error E = Chosen->Check(C, Request, [&](Finding F) {
        C.Limits.clearProgress();
        if (F.Loc.isValid())
          F.Detail += " (" + C.Diags.describe(F.Loc) + ")";
        Results.add(F);
        Charts->add(F);
      }))
    return E;
  ExitCode Code = Results.finish();
  if (Error E = Charts->write(C))
    return E;
  return Code;
}
