//===- SystemPasses.cpp - The passes that search systems ------------------===//

#include "SystemPasses.h"
#include "fvs/Driver/Peers.h"
#include "fvs/IR/Composition.h"
#include "fvs/IR/Rule.h"
#include "fvs/Transforms/Explore.h"
#include "fvs/Transforms/Hyperstates.h"
#include "fvs/Transforms/Slicing.h"
#include "llvm/ADT/SmallPtrSet.h"

using namespace fvs;
using UnitSet = llvm::SmallPtrSet<const Unit *, 8>;
using Lowered = Expected<std::unique_ptr<Automaton>>;

/// The units that are there only for the sake of a machine.
static UnitSet mereOperands(const Compilation &C) {
  UnitSet Result;
  for (const Composition *Whole : C.M.all<Composition>()) {
    if (needsArguments(*Whole) && C.Requested.empty())
      Result.insert(Whole);
    Whole->Root.forEachReference([&](const Term &T) {
      if (C.Requested.empty()
              ? T.Target->isSystem()
              : !llvm::is_contained(C.Requested, T.Target->Name))
        Result.insert(T.Target);
    });
  }
  return Result;
}

static Error lowerSystems(Compilation &C,
                          function_ref<Lowered(const Unit &)> Lower) {
  lowerQueues(C, /*IsBounded=*/true);
  UnitSet Dropped = mereOperands(C);
  UnitReplacer Units(C.M);
  // Machines come after their operands, and need them as they were.
  for (std::unique_ptr<Unit> &U : llvm::reverse(C.M.Units))
    if (!isa<Rule, Automaton>(*U) && !Dropped.contains(U.get())) {
      Lowered Flat = Lower(*U);
      if (!Flat)
        return Flat.takeError();
      Units.replace(U, std::move(*Flat));
    }
  llvm::erase_if(C.M.Units, [&](auto &U) { return Dropped.contains(U.get()); });
  return Error::success();
}

Error fvs::runExplore(Compilation &C, StringRef) {
  return lowerSystems(C, [&](const Unit &U) {
    return explore(C.M, U, C.Limits, C.Options.Threads);
  });
}

Error fvs::runHyperstates(Compilation &C, StringRef) {
  return lowerSystems(C, [&](const Unit &U) -> Lowered {
    auto Sys = System::create(C.M, U);
    if (!Sys)
      return Sys.takeError();
    HyperstateSearch Search(**Sys);
    if (Error E = Search.run(C.Limits))
      return E;
    C.Diags.note({}, "the hyperstates of '" + U.Name +
                         "' are an approximation: they may miss links, and "
                         "may have paths that no run follows");
    return Search.abstraction();
  });
}

Error fvs::runParallelProduct(Compilation &C, StringRef Operator) {
  if (Operator != "shared" && Operator != "interleave")
    return inputError("'product' takes <shared> or <interleave>, not <" +
                      Operator + ">");
  lowerQueues(C, /*IsBounded=*/true);
  auto Whole = std::make_unique<Composition>();
  Whole->Root.K = Operator == "shared" ? Term::Shared : Term::Interleaved;
  UnitSet Dropped = mereOperands(C);
  for (const Unit *U : C.M.all<Unit>())
    if (!Dropped.contains(U))
      Whole->Root.Operands.push_back({.Loc = U->Loc, .Target = U});
  if (Whole->Root.Operands.size() < 2)
    return runExplore(C);
  Whole->Name = C.M.Ctx.save(C.stem());
  Whole->Loc = Whole->Root.Operands[0].Loc;
  Whole->deriveInterface(C.M.Symbols);
  const Composition &Added = C.M.add(std::move(Whole));
  if (Error E = lowerSlicingRules(C.M, C.Limits))
    return E;
  Lowered Flat = explore(C.M, Added, C.Limits, C.Options.Threads);
  if (!Flat)
    return Flat.takeError();
  C.M.Units.clear();
  C.M.add(std::move(*Flat));
  return Error::success();
}
