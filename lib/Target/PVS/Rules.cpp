//===- Rules.cpp - Theorems about rules -----------------------------------===//

#include "Breach.h"
#include "fvs/Analysis/RuleGroups.h"
#include <deque>

using namespace fvs;
using namespace fvs::pvs;

static constexpr StringRef FaultyLabel =
    "a label or a ghost of it may be an error";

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

/// Adds \p RT if it is `when x: p; then x -> q`, or with `<=`.
static void addPromises(const RuleText &RT, std::vector<Promise> &Promises) {
  if (!RT.R.Params.empty() || RT.Changed || RT.Parts.size() != 1)
    return;
  const RuleText::Part &C = RT.Parts[0];
  if (C.Antecedent.Points.size() != 1 || C.Antecedent.Conditions.size() != 1 ||
      C.Consequents.size() != 1 || C.Consequents[0].Points.size() != 1 ||
      C.Consequents[0].Conditions.size() != 2)
    return;
  const Condition &Trigger = C.Antecedent.Conditions[0];
  const Condition &Answer = C.Consequents[0].Conditions[0],
                  &Order = C.Consequents[0].Conditions[1];
  if (Trigger.K == Condition::Holds && Answer.K == Condition::Holds &&
      Order.K <= Condition::NotAfter && Order.From == Trigger.From &&
      Order.To == Answer.From && Order.From != Order.To)
    Promises.push_back({RT.Name, RT.Labels[Trigger.LabelNumber],
                        RT.Labels[Answer.LabelNumber],
                        Order.K == Condition::NotAfter});
}

/// Whether every finite trace can go on so as to satisfy \p R, along with any
/// other such rules: each clause can be met by events that come later.
static bool excusesNoPrefix(const Rule &R) {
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

/// Whether the rule \p U can be stated over the positions of a run.
static bool hasPositions(Model &Sys, const Unit &U) {
  const auto *R = dyn_cast<Rule>(&U);
  if (!R)
    return false;
  bool ReadsState = R->reads(Signal::Derived);
  for (const Signal *S : R->signals()) {
    if (S->K == Signal::DefinedGhost && !Sys.definition(*S))
      return false;
    for (const GhostClause &Clause : S->Clauses)
      if (ReadsState && Sys.HasInternalSteps &&
          !Logic::isFalse(Sys.L.atEvent(Clause.When, nullptr)))
        return false;
  }
  return true;
}

static void defineFairness(Prover &P) {
  Logic &L = P.Sys.L;
  Texts All;
  P.Definitions.blank();
  for (auto [I, F] : llvm::enumerate(P.Sys.Fair)) {
    // No run is unfair for leaving out a step that is an error.
    if (P.Sys.canFail() && !P.excludesErrors())
      F.Ready = L.replace(F.Ready, [&](const Expr &E) {
        return E.K == Expr::Enabled ? L.canTake(*E.Ev, E.Ops, /*Safely=*/true)
                                    : nullptr;
      });
    P.Definitions.declare(
        cat("ready_", I, "(s, e, t): bool = ", P.Text.expr(F.Ready)));
    P.Definitions.declare(
        cat("taken_", I, "(s, e, t): bool = ", P.Text.expr(F.Taken)));
    All.push_back(cat(F.IsStrong ? "strongly" : "weakly", "_fair?(r, ready_", I,
                      ", taken_", I, ")"));
  }
  P.Definitions.declare("fair?(r: Run): bool = " + allOf(All));
}

/// That every instance of the rule holds on the run r.
static std::string everyInstance(const RuleText &RT, Texts Bound,
                                 Texts Premises, StringRef Conclusion) {
  llvm::append_range(Bound, RT.instance());
  llvm::append_range(Premises, RT.premises());
  return quantify("FORALL", Bound,
                  Premises.empty()
                      ? Conclusion.str()
                      : cat(allOf(Premises), " IMPLIES ", Conclusion));
}

static std::string holdsOnRun(const RuleText &RT) {
  return RT.applied(RT.Name, {RT.ParamNames, {}});
}

static std::string conclusionOf(const RuleText &RT) {
  if (RT.R.Purpose == Role::Rule)
    return holdsOnRun(RT);
  Texts Args = RT.ParamNames;
  Args.insert(Args.begin(), "trace(r2)");
  llvm::append_range(Args, RT.FreeNames);
  return cat("\n    IF infinite?(r) THEN ", holdsOnRun(RT),
             "\n    ELSE EXISTS (r2: Run): continues?(r2, r) AND ", RT.Name,
             arguments(Args), " ENDIF");
}

/// Gives the script, if every clause can be proved.
static std::optional<std::string> prove(Prover &P, const RuleText &RT,
                                        ArrayRef<Promise> Promises) {
  std::string Reason;
  // A prefix that violates a rule counts, even if no run that is assumed has
  // it.
  bool IsLiveness = excusesNoPrefix(RT.R);
  if (!IsLiveness)
    Promises = {};
  bool IsInfinite = RT.R.Purpose != Role::Rule;
  std::string Script = RT.Parts.size() == 1
                           ? "(ground)"
                           : cat("(then (expand \"", RT.Name, "\") (ground))");
  for (const RuleText::Part &Clause : RT.Parts) {
    std::optional<std::string> Closing =
        Breach(P, RT, Clause, IsInfinite ? Runs::Infinite : Runs::All, Promises,
               IsLiveness || !P.Sys.HasAcceptance)
            .exclude(Reason);
    if (!Closing)
      return std::nullopt;
    RuleNaming N = RT.naming(Clause);
    Script = cat("(spread (case \"", RT.applied(Clause.Name, N), "\") (",
                 Script, " (then (expand \"", Clause.Name, "\" 1) ",
                 step("skolem 1", RT.pointsOf(Clause.Antecedent, N)), *Closing,
                 ")))");
  }
  if (IsInfinite) {
    RuleText::Part Anything = {.PointNames = {"-1", ""}};
    std::optional<std::string> Closing =
        Breach(P, RT, Anything, Runs::Finite, {}, !P.Sys.HasAcceptance)
            .exclude(Reason);
    if (!Closing)
      return std::nullopt;
    Script = cat("(spread (case \"infinite?(r)\") (", Script, " (then ",
                 *Closing, ")))");
  }
  Texts Skolems = RT.ParamNames;
  Skolems.insert(Skolems.begin(), "r");
  if (RT.Changed)
    Skolems.push_back("z");
  return step("skolem 1", Skolems) + "(flatten) " + Script;
}

/// The statement of rules that read signals or ghosts that the system does not
/// define: whatever the signals, some choice of the ghosts satisfies them all.
static std::string stateGroup(ArrayRef<const RuleText *> Group,
                              const Texts &Premises) {
  Texts Signals = {"r: Run"}, Ghosts, Each;
  for (const RuleText *RT : Group) {
    for (auto [S, Param] : llvm::zip_equal(RT->Free, RT->FreeParams))
      if (Texts &List = S->isGhost() ? Ghosts : Signals;
          !llvm::is_contained(List, Param))
        List.push_back(Param);
    Each.push_back(
        cat("(", everyInstance(*RT, {}, {}, conclusionOf(*RT)), ")"));
  }
  return quantify("FORALL", Signals,
                  cat(allOf(Premises), " IMPLIES ",
                      quantify("EXISTS", Ghosts, allOf(Each))));
}

/// Proves or refutes the rule as it is stated, if it can.
static bool proveOverPositions(Prover &P, const RuleText &RT,
                               const Prover::Subject &About,
                               ArrayRef<Promise> Promises) {
  Syntax::Scope Inner(P.Text);
  for (auto [Param, Name] : llvm::zip_equal(RT.R.Params, RT.ParamNames))
    P.Text.bind(Param, Name);
  Prover::Checkpoint Before = P.checkpoint();
  if (std::optional<std::string> Script = prove(P, RT, Promises)) {
    // The proof leaves out a run that breaks the rule and then meets an error.
    if (P.excludesErrors())
      P.proved(About, *Script);
    else
      P.rollBack(Before);
    return P.excludesErrors();
  }
  P.rollBack(Before);
  bool IsInfinite = RT.R.Purpose != Role::Rule;
  bool IsAssuming = !P.Assumptions.empty();
  if (P.Sys.LacksFairness || P.MayExcuse || (IsInfinite && IsAssuming))
    return false;
  // These assumptions say nothing of a finite run, so only such a run will do.
  Runs Among = IsInfinite   ? Runs::Infinite
               : IsAssuming ? Runs::Finite
                            : Runs::All;
  for (const RuleText::Part &Clause : RT.Parts) {
    if (Breach(P, RT, Clause, Among).exhibit(About))
      return true;
    P.rollBack(Before);
  }
  return false;
}

/// A livelock breaks the rule that has no clause, among the spinning runs.
static void proveNoLivelock(Prover &P, Texts Premises) {
  Rule None;
  None.Name = "NoLivelock";
  RuleText RT(P, None);
  RuleText::Part Anything = {.PointNames = {"-1", ""}};
  Premises.push_back("moving?(r)");
  Prover::Subject About = {
      CheckKind::Livelock, None.Name.str(),
      everyInstance(RT, {"r: Run"}, Premises, "infinite?(r)")};
  std::string Reason;
  if (auto Closing = Breach(P, RT, Anything, Runs::Spinning).exclude(Reason))
    return P.proved(About, "(skolem 1 \"r\") (flatten) " + *Closing);
  bool IsPlain = !P.Sys.LacksFairness && !P.MayExcuse;
  if (!(IsPlain && Breach(P, RT, Anything, Runs::Spinning).exhibit(About)) &&
      !proveByAutomaton(P, About.Kind, About.Name, {.Spins = true}, Reason))
    P.conjectured(About, Reason);
}

/// \p Members is empty if the rules cannot be stated over positions.
static void proveGroup(Prover &P, const RuleGroup &Group,
                       ArrayRef<const RuleText *> Members,
                       const Texts &Premises, ArrayRef<Promise> Promises,
                       bool MayErr) {
  Prover::Subject About = {CheckKind::Rule, Group.Rules[0]->Name.str()};
  if (!Members.empty() && Members[0]->Free.empty()) {
    const RuleText &RT = *Members[0];
    About.Formula = everyInstance(RT, {"r: Run"}, Premises, conclusionOf(RT));
    if (!MayErr && proveOverPositions(P, RT, About, Promises))
      return;
  } else if (!Members.empty()) {
    About.Formula = stateGroup(Members, Premises);
  }
  Texts Names;
  for (const Unit *U : Group.Rules)
    Names.push_back(U->Name.str());
  std::string Reason = FaultyLabel.str();
  if (!MayErr &&
      proveByAutomaton(P, About.Kind, Names, {.Rules = &Group}, Reason))
    return;
  for (const std::string &Name : Names) {
    About.Name = Name;
    if (Members.empty())
      P.unstated(About.Kind, Name, Reason);
    else
      P.conjectured(About, Reason);
  }
}

/// Gives whether \p Group may meet an error; if so, that check is left open.
static bool noteErrors(Prover &P, const RuleGroup &Group) {
  if (!mayErr(P.Sys, Group))
    return false;
  if (!P.isSecond())
    P.unstated(CheckKind::Error, Group.Rules[0]->Name, FaultyLabel);
  return true;
}

void pvs::proveRules(Prover &P) {
  defineFairness(P);
  for (const RuleGroup &Group : groupByGhosts(P.Sys.M, P.Assumptions))
    if (noteErrors(P, Group)) {
      P.FaultyAssumption = Group.Rules[0]->Name;
      P.MayExcuse = true;
    }
  std::deque<RuleText> All;
  Texts Assumed;
  std::vector<Promise> Promises;
  std::vector<const Unit *> Judged;
  for (const Unit *U : P.Request.AllRules) {
    if (U->Purpose != Role::Assumption) {
      if ((P.wants(CheckKind::Rule, U->Name) ||
           P.Request.Only == CheckKind::Error) &&
          llvm::is_contained(P.Request.Rules, U))
        Judged.push_back(U);
      continue;
    }
    // Leaving an assumption out only makes a theorem stronger.
    bool IsStated = hasPositions(P.Sys, *U) &&
                    All.emplace_back(P, cast<Rule>(*U)).Free.empty();
    if (IsStated)
      Assumed.push_back(cat(
          "(", everyInstance(All.back(), {}, {}, holdsOnRun(All.back())), ")"));
    if (IsStated)
      addPromises(All.back(), Promises);
    P.MayExcuse |= !IsStated || !excusesNoPrefix(cast<Rule>(*U));
  }
  P.Definitions.declare(cat("assumed?(r: Run): bool = ",
                            Assumed.empty() ? "" : "infinite?(r) IMPLIES ",
                            allOf(Assumed)));
  Texts Premises = {"run?(r)", "fair?(r)"};
  if (!Assumed.empty())
    Premises.push_back("assumed?(r)");

  if (P.Options.Stalls && P.Sys.HasInternalSteps &&
      P.wants(CheckKind::Livelock))
    proveNoLivelock(P, Premises);
  for (const RuleGroup &Group : groupByGhosts(P.Sys.M, Judged)) {
    bool MayErr = noteErrors(P, Group);
    if (!P.Request.wants(CheckKind::Rule))
      continue;
    SmallVector<const RuleText *> Members;
    if (llvm::all_of(Group.Rules,
                     [&](const Unit *U) { return hasPositions(P.Sys, *U); }))
      for (const Unit *U : Group.Rules)
        Members.push_back(&All.emplace_back(P, cast<Rule>(*U)));
    proveGroup(P, Group, Members, Premises, Promises, MayErr);
  }
}
