//===- Examples.cpp - The valid and invalid traces of a system ------------===//

#include "Examples.h"
#include "fvs/Check/FailedMatch.h"
#include "fvs/Engine/Walk.h"

using namespace fvs;

/// Whether \p Labels match a path, which ends in a final state unless
/// \p IsPrefix. \p Paths goes as far as they do.
static Expected<bool> follow(Walk &Paths, ArrayRef<const Expr *> Labels,
                             bool IsPrefix) {
  Expected<bool> Moved = Paths.start();
  for (; Moved && *Moved && !Labels.empty(); Labels = Labels.drop_front())
    Moved = Paths.advance({.Internal = false, .Matching = Labels[0]});
  if (!Moved || !*Moved || IsPrefix)
    return Moved;
  return Paths.canStop();
}

static std::string describeFailure(Context &Ctx, const Example &Ex,
                                   ArrayRef<const Expr *> Labels,
                                   size_t Taken) {
  if (!Ex.IsValid)
    return Ex.IsPrefix ? "the system can take these steps"
                       : "the system accepts this trace";
  if (Taken == Labels.size())
    return "the system takes these steps, but cannot stop after them";
  return "step " + std::to_string(Taken + 1) + ", '" +
         quoteLabel(Ctx, *Labels[Taken]) + "', is not possible";
}

Error fvs::checkExample(System &Sys, const Example &Ex, Budget &Limits,
                        Finding &F) {
  Context &Ctx = Sys.module().Ctx;
  F.Result = Verdict::Holds;
  Error Stopped = forEachBinding(Ctx, Ex.Params, [&](auto Bindings) -> Error {
    if (F.Result == Verdict::Fails)
      return Error::success();
    SmallVector<const Expr *> Labels;
    for (const Expr *Label : Ex.Steps)
      Labels.push_back(ExprBuilder(Ctx).substitute(Label, Bindings));
    Walk Paths(Sys, Limits);
    Expected<bool> Matches = follow(Paths, Labels, Ex.IsPrefix);
    F.States += Paths.numStates();
    if (!Matches)
      return Matches.takeError();
    if (!*Matches && Paths.Fault) {
      F.Result = Verdict::Unknown;
      F.Detail = Paths.Fault->describeFault(Ctx);
    } else if (*Matches != Ex.IsValid) {
      F.Result = Verdict::Fails;
      F.Witness = {Paths.steps(), {}};
      F.Detail = describeFailure(Ctx, Ex, Labels, F.Witness->Prefix.size());
    }
    return Error::success();
  });
  if (Stopped)
    F.Result = Verdict::Unknown;
  return takeLimit(std::move(Stopped), F.Detail);
}
