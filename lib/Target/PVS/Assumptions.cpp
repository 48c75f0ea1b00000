//===- Assumptions.cpp - Assumptions, stated over positions ---------------===//

#include "Assumptions.h"

using namespace fvs;
using namespace fvs::pvs;

static constexpr size_t MaxInstances = 64;

/// Whether some event meets \p Label, whatever came before.
static bool canHappen(const Expr *Label) {
  auto FixesArgument = [](const Expr *E) {
    return E->K == Expr::Equal && E->op(0).K == Expr::Argument &&
           E->op(1).K <= Expr::Read && isSubtype(*E->op(1).Ty, *E->op(0).Ty);
  };
  if (Label->K == Expr::Or)
    return llvm::any_of(Label->Ops, canHappen);
  if (Label->K == Expr::And && Label->Ops.size() == 2)
    return Label->op(0).K == Expr::IsEvent && FixesArgument(Label->Ops[1]);
  return Label->K == Expr::IsEvent;
}

bool pvs::excusesNoPrefix(const Rule &R) {
  auto IsEventually = [](const Scenario &S) {
    auto IsNew = [&](PointId X) { return llvm::is_contained(S.Points, X); };
    return S.Points.size() == 1 && S.Labels.size() == 1 &&
           IsNew(S.Labels[0].first) && canHappen(S.Labels[0].second) &&
           llvm::all_of(S.Links, [&](const Link &L) {
             return L.K <= Link::NotAfter && !L.Forbidden && IsNew(L.To) &&
                    !IsNew(L.From) && L.From != EndPoint;
           });
  };
  return llvm::all_of(R.Clauses, [&](const Clause &C) {
    return llvm::any_of(C.Consequents, IsEventually);
  });
}

bool pvs::movesOnOtherSteps(Model &Sys, const Rule &R) {
  return llvm::any_of(R.signals(), [&](const Signal *S) {
    return llvm::any_of(S->Clauses, [&](const GhostClause &Clause) {
      return !Logic::isFalse(Sys.L.atEvent(Clause.When, nullptr));
    });
  });
}

bool pvs::hasPositions(Model &Sys, const Unit &U) {
  const auto *R = dyn_cast<Rule>(&U);
  return R &&
         llvm::none_of(R->signals(),
                       [&](const Signal *S) {
                         return S->K == Signal::DefinedGhost &&
                                !Sys.definition(*S);
                       }) &&
         !(R->reads(Signal::Derived) && Sys.HasInternalSteps &&
           movesOnOtherSteps(Sys, *R));
}

bool pvs::readsUnknown(Model &Sys, const Rule &R) {
  return llvm::any_of(R.signals(), [&](const Signal *S) {
    return S->K != Signal::Free && !Sys.definition(*S);
  });
}

RuleNaming Assumption::adapt(RuleNaming N) const {
  if (IsEndless)
    N.Closing.clear();
  return N;
}

Assumptions::Assumptions(Prover &P) : P(P) {
  for (const Unit *U : P.Assumptions) {
    if (!hasPositions(P.Sys, *U) || readsUnknown(P.Sys, cast<Rule>(*U))) {
      P.MayExcuse = true;
      continue;
    }
    Assumption &A = Stated.emplace_back(P, cast<Rule>(*U));
    const RuleText &RT = A.RT;
    A.Name = P.Text.Ids.global(cat(U->Name, "_kept")) + "?";
    // Internal steps that change a signal can make a finite run's trace
    // infinite.
    A.IsEndless =
        excusesNoPrefix(RT.R) && !(RT.Changed && P.Sys.HasInternalSteps);
    P.MayExcuse |= !A.IsEndless;
    for (const Signal *S : RT.Free)
      if (!llvm::is_contained(Signals, S))
        Signals.push_back(S);
    RuleNaming N = A.adapt(RT.naming({}));
    Texts Head = runAnd(P.Text, RT.Free, /*WithTypes=*/true);
    std::string Each =
        A.IsEndless
            ? RT.applied(RT.Name, N)
            : cat("can_meet?(", RT.trace(N),
                  ", LAMBDA (tr: Trace): ", RT.applied(RT.Name, N, "tr"), ")");
    P.Definitions.declare(cat(A.Name, arguments(Head), ": bool = ",
                              A.IsEndless ? "infinite?(r) IMPLIES " : "",
                              RT.everyInstance(N, {}, {}, Each)));
  }
  Texts Head = runAnd(P.Text, Signals, /*WithTypes=*/true), Each;
  for (const Assumption &A : Stated)
    Each.push_back(premise(A));
  P.Definitions.declare(
      cat("assumed?", arguments(Head), ": bool = ", allOf(Each)));
}

std::string Assumptions::premise() const {
  return "assumed?" + arguments(runAnd(P.Text, Signals));
}

std::string Assumptions::premise(const Assumption &A) const {
  return A.Name + arguments(runAnd(P.Text, A.RT.Free));
}

/// Gives whether the instances that it adds are all that there are.
bool Assumptions::addInstances(const Assumption &A,
                               ArrayRef<const Expr *> Params,
                               std::vector<Promised> &All) const {
  Logic &L = P.Sys.L;
  bool IsWhole = true;
  std::vector<std::vector<const Expr *>> Lists(1);
  for (const Variable *V : A.RT.R.Params) {
    SmallVector<const Expr *> Terms;
    llvm::copy_if(Params, std::back_inserter(Terms),
                  [&](const Expr *Param) { return Param->Ty == V->Ty; });
    bool IsListed = V->Ty->K < Type::Opaque && hasDomain(L.Ctx, *V->Ty);
    IsWhole &= IsListed;
    if (IsListed || V->Ty->K == Type::Opaque)
      for (Value X :
           IsListed ? L.Ctx.allValues(*V->Ty) : L.Ctx.namedValues(*V->Ty))
        Terms.push_back(L.constant(V->Ty, X));
    for (const std::vector<const Expr *> &Args : std::exchange(Lists, {}))
      for (const Expr *Term : Terms) {
        IsWhole &= Lists.size() != MaxInstances;
        if (Lists.size() != MaxInstances)
          Lists.emplace_back(Args).push_back(Term);
      }
  }
  for (const std::vector<const Expr *> &Args : Lists)
    for (const RuleText::Part &Clause : A.RT.Parts)
      All.push_back({{&A.RT, &Clause, Args}, &A});
  return IsWhole;
}

std::vector<Promised>
Assumptions::instancesFor(ArrayRef<const Expr *> Params) const {
  std::vector<Promised> All;
  if (P.FaultyAssumption.empty())
    for (const Assumption &A : Stated)
      addInstances(A, Params, All);
  return All;
}

std::optional<std::vector<Promised>>
Assumptions::everyInstance(bool OnInfinite) const {
  std::vector<Promised> All;
  if (Stated.size() != P.Assumptions.size() || !P.FaultyAssumption.empty() ||
      !llvm::all_of(Stated, [&](const Assumption &A) {
        return (A.IsEndless && !OnInfinite) || addInstances(A, {}, All);
      }))
    return std::nullopt;
  return All;
}
