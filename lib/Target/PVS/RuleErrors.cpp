//===- RuleErrors.cpp - Whether a rule can meet an error ------------------===//

#include "RuleText.h"
#include "fvs/Check/Watchers.h"
#include "fvs/IR/Rule.h"

using namespace fvs;
using namespace fvs::pvs;

/// The steps at which a label of \p R, or the update of a ghost, is an error.
/// The errors of the system's own signals are left to NoError.
static const Expr *faultOf(Logic &L, const Rule &R) {
  SmallVector<const Expr *> Faults;
  for (const Clause &C : R.Clauses)
    C.forEachLabel([&](const Expr &On) { Faults.push_back(L.fault(&On)); });
  for (const Signal *S : R.signals()) {
    if (S->K != Signal::DefinedGhost)
      continue;
    auto Storing = [&](const Expr *Val) {
      return L.fault(L.make(Expr::Convert, S->Ty, Val));
    };
    const Expr *Fault = L.boolean(false);
    for (const GhostClause &C : llvm::reverse(S->Clauses))
      Fault = L.any({L.fault(C.When), L.all({C.When, Storing(C.Val)}),
                     L.all({L.negate(C.When), Fault})});
    Faults.push_back(L.some(S->Params, L.any({Storing(S->Initial), Fault})));
  }
  return L.any(Faults);
}

/// Whether the sets of states show that \p U meets no error.
static bool staysClear(Model &Sys, const Unit &U) {
  const auto *R = dyn_cast<Rule>(&U);
  if (!R)
    return false;
  const Expr *Fault = Sys.lower(faultOf(Sys.L, *R));
  if (Logic::isFalse(Fault))
    return true;
  if (readsFreeSignal(Fault))
    return false;
  auto Suffices = [](StateGraph &G) {
    return llvm::none_of(llvm::seq(G.numLetters()), [&](uint32_t Letter) {
      return G.letterHas(Letter, 0);
    });
  };
  Question Q = {.Params = R->Params, .Atoms = {Fault}, .WithStops = true};
  std::string Reason;
  return StateGraph::cover(Sys, Q, Suffices, Reason) != nullptr;
}

bool pvs::mayErr(Model &Sys, const RuleGroup &Group) {
  if (llvm::all_of(Group.Rules,
                   [&](const Unit *U) { return staysClear(Sys, *U); }))
    return false;
  // The rule's automaton knows which labels are tested where.
  auto Running = llvm::expectedToOptional(System::create(Sys.M, Sys.Source));
  if (!Running)
    return true;
  auto Instances = llvm::expectedToOptional(
      Subject::of(**Running, Group, Sys.Allowed.Limits));
  return !Instances || llvm::any_of(*Instances, [](const Subject &S) {
    return bool(S.Fault);
  });
}
