//===- Rules.cpp - Theorems about rules -----------------------------------===//

#include "Breach.h"
#include "fvs/Analysis/RuleGroups.h"
#include "llvm/ADT/SetVector.h"

using namespace fvs;
using namespace fvs::pvs;

static constexpr StringRef FaultyLabel =
    "a label or a ghost of it may be an error";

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

/// That the run r is judged.
static Texts judged(const Assumptions &Assumed) {
  Texts Premises = {"run?(r)", "fair?(r)"};
  if (!Assumed.Stated.empty())
    Premises.push_back(Assumed.premise());
  return Premises;
}

/// That \p Conclusion holds of the runs that are judged and meet \p More.
static std::string onEveryRun(const Setting &In, ArrayRef<std::string> More,
                              StringRef Conclusion) {
  Texts Premises = judged(In.Assumed);
  llvm::append_range(Premises, More);
  return In.RT.everyInstance(In.RT.naming({}),
                             runAnd(In.P.Text, In.Signals, /*WithTypes=*/true),
                             Premises, Conclusion);
}

static Texts premisesOf(const Rule &R) {
  return R.Purpose == Role::Rule ? Texts() : Texts{"infinite?(r)"};
}

/// The statement of rules that read free ghosts: whatever the signals, some
/// choice of the ghosts satisfies them all.
static std::string stateGroup(Prover &P, const Assumptions &Assumed,
                              const RuleGroup &Group) {
  llvm::SetVector<const Signal *> Signals, Ghosts;
  Signals.insert(Assumed.Signals.begin(), Assumed.Signals.end());
  Texts Each;
  for (const Unit *U : Group.Rules) {
    RuleText RT(P, cast<Rule>(*U));
    for (const Signal *S : RT.Free)
      (S->isGhost() ? Ghosts : Signals).insert(S);
    RuleNaming N = RT.naming({});
    Each.push_back(cat(
        "(", RT.everyInstance(N, {}, premisesOf(RT.R), RT.applied(RT.Name, N)),
        ")"));
  }
  Texts Chosen = namesOf(P.Text, Ghosts.getArrayRef(), /*WithTypes=*/true);
  return quantify("FORALL",
                  runAnd(P.Text, Signals.getArrayRef(), /*WithTypes=*/true),
                  cat(allOf(judged(Assumed)), " IMPLIES ",
                      quantify("EXISTS", Chosen, allOf(Each))));
}

/// The steps that open a formula of onEveryRun().
static std::string openRun(const Setting &In) {
  Texts Skolems = runAnd(In.P.Text, In.Signals);
  llvm::append_range(Skolems, In.RT.ParamNames);
  if (In.RT.Changed)
    Skolems.push_back("z");
  return step("skolem 1", Skolems) + "(flatten) ";
}

namespace {
/// Looks for the proof of a rule over positions.
class RuleProof {
public:
  /// With \p MayAssume, it may use assumptions and an acceptance condition.
  RuleProof(const Setting &In, bool MayAssume);

  std::optional<std::string> run();
  /// Whether the proof may have left out a run that is judged: a finite one, or
  /// one that takes internal steps for ever.
  bool mayMissRun() const;

  const bool MayAssume;
  llvm::SetVector<const Assumption *> Used;

private:
  std::optional<std::string> exclude(const RuleText::Part &Clause, Runs Among);
  std::optional<std::string> exclude(const RuleText::Part &Clause);

  const Setting &In;
  std::vector<Promised> Offered;
  bool IsFair;
};
} // namespace

RuleProof::RuleProof(const Setting &In, bool MayAssume)
    : MayAssume(MayAssume), In(In),
      IsFair(MayAssume || !In.P.Sys.HasAcceptance) {
  if (MayAssume)
    Offered = In.Assumed.instancesFor(In.RT.Reads);
}

std::optional<std::string> RuleProof::exclude(const RuleText::Part &Clause,
                                              Runs Among) {
  std::optional<std::vector<Promised>> Needed = std::vector<Promised>();
  if (!Offered.empty())
    Needed = Breach(In, Clause, Among, Offered).select();
  if (!Needed)
    return std::nullopt;
  for (const Promised &Each : *Needed)
    Used.insert(Each.By);
  std::string Reason;
  return Breach(In, Clause, Among, *Needed, IsFair).exclude(Reason);
}

std::optional<std::string> RuleProof::exclude(const RuleText::Part &Clause) {
  if (In.RT.R.Purpose != Role::Rule)
    return exclude(Clause, Runs::Infinite);
  if (std::optional<std::string> Script = exclude(Clause, Runs::All))
    return Script;
  if (llvm::none_of(Offered, [](const Promised &X) { return X.By->IsEndless; }))
    return std::nullopt;
  std::optional<std::string> Infinite = exclude(Clause, Runs::Infinite);
  std::optional<std::string> Finite =
      Infinite ? exclude(Clause, Runs::Finite) : std::nullopt;
  if (!Finite)
    return std::nullopt;
  return cat("(spread (case \"infinite?(r)\") ((then ", *Infinite, ") (then ",
             *Finite, ")))");
}

bool RuleProof::mayMissRun() const {
  // Internal steps that change a signal can make a finite run's trace infinite.
  if (In.RT.R.Purpose != Role::Rule)
    return In.RT.Changed && In.P.Sys.HasInternalSteps;
  return llvm::any_of(Used, [](const Assumption *A) { return !A->IsEndless; });
}

std::optional<std::string> RuleProof::run() {
  Prover::Checkpoint Before = In.P.checkpoint();
  Texts Closings;
  for (const RuleText::Part &Clause : In.RT.Parts) {
    std::optional<std::string> Closing = exclude(Clause);
    if (!Closing) {
      In.P.rollBack(Before);
      return std::nullopt;
    }
    Closings.push_back(*Closing);
  }
  return openRun(In) + In.RT.byClauses(In.RT.naming({}), Closings);
}

/// A rule's theorem is about whole runs. This states, as NAME_prefixes, that
/// no prefix fails it either, or else that one does.
static void provePrefixes(const Setting &In, const RuleGroup &Group,
                          const Prover::Subject &About, StringRef Script,
                          Prover::Checkpoint Before, const RuleProof &Proof) {
  Prover &P = In.P;
  Prover::Subject Prefixes = {About.Kind, About.Name + "_prefixes"};
  std::string Reason;
  if (In.RT.R.Purpose != Role::Rule && !Proof.MayAssume && P.excludesErrors()) {
    // Then each prefix is part of an infinite run.
    Rule None;
    None.Name = In.RT.R.Name;
    RuleText Empty(P, None);
    Setting Plain(P, In.Assumed, Empty);
    if (auto Closing = Breach(Plain, {}, Runs::Finite, {}, !P.Sys.HasAcceptance)
                           .exclude(Reason)) {
      Prefixes.Formula = onEveryRun(Plain, {}, "infinite?(r)");
      P.proved(About, Script);
      return P.accompany(Prefixes, openRun(Plain) + *Closing);
    }
  }
  Prover::Checkpoint After = P.checkpoint();
  // The automaton has a livelock among its infinite paths.
  Offence Wanted = {.Rules = &Group,
                    .IsFinite =
                        !(Proof.mayMissRun() && P.Sys.HasInternalSteps)};
  // Fewer assumptions make a smaller automaton, and a stronger theorem.
  std::vector<const Unit *> Few;
  for (const Assumption *A : Proof.Used)
    Few.push_back(&A->RT.R);
  std::optional<Attempt> Found;
  for (ArrayRef<const Unit *> Assumed :
       {ArrayRef(Few), ArrayRef(P.Assumptions)}) {
    P.rollBack(After);
    Found = attemptByAutomaton(P, About.Name, Wanted, Assumed, Reason);
    if ((Found && Found->Holds) || Few.size() == P.Assumptions.size())
      break;
  }
  if (Found && Found->Script && !Found->Holds) {
    P.drop(Before, After);
    P.refuted({About.Kind, About.Name, Found->Formula, Found->Remark},
              *Found->Script)
        .Witness = Found->Witness;
    return;
  }
  P.proved(About, Script);
  if (!Found)
    return P.leaveOpen(nullptr, Reason);
  Prefixes.Formula = Found->Formula;
  Prefixes.Remark = Found->Remark;
  if (!Found->Script)
    return P.leaveOpen(&Prefixes, Reason);
  P.accompany(Prefixes, *Found->Script, Found->RestsOn);
}

/// Proves or refutes the rule as it is stated, if it can.
static bool proveOverPositions(const Setting &In, const RuleGroup &Group,
                               const Prover::Subject &About) {
  Prover &P = In.P;
  const RuleText &RT = In.RT;
  Syntax::Scope Inner(P.Text);
  for (auto [Param, Name] : llvm::zip_equal(RT.R.Params, RT.ParamNames))
    P.Text.bind(Param, Name);
  Prover::Checkpoint Before = P.checkpoint();
  for (bool MayAssume : {false, true}) {
    if (MayAssume && In.Assumed.Stated.empty() && !P.Sys.HasAcceptance)
      break;
    RuleProof Proof(In, MayAssume);
    std::optional<std::string> Script = Proof.run();
    if (!Script)
      continue;
    bool IsInfinite = RT.R.Purpose != Role::Rule;
    bool MayMissPrefix = !excusesNoPrefix(RT.R) &&
                         (MayAssume || IsInfinite || !P.excludesErrors());
    if (Proof.mayMissRun() || MayMissPrefix)
      provePrefixes(In, Group, About, *Script, Before, Proof);
    else
      P.proved(About, *Script);
    return true;
  }
  return llvm::any_of(RT.Parts, [&](const RuleText::Part &Clause) {
    return refute(In, Clause, About,
                  RT.R.Purpose == Role::Rule ? Runs::All : Runs::Infinite);
  });
}

/// A livelock breaks the rule that has no clause, among the spinning runs.
static void proveNoLivelock(Prover &P, const Assumptions &Assumed) {
  Rule None;
  None.Name = "NoLivelock";
  RuleText RT(P, None);
  Setting In(P, Assumed, RT);
  Prover::Subject About = {CheckKind::Livelock, None.Name.str(),
                           onEveryRun(In, {"moving?(r)"}, "infinite?(r)")};
  std::string Reason;
  if (auto Closing = Breach(In, {}, Runs::Spinning).exclude(Reason))
    return P.proved(About, openRun(In) + *Closing);
  if ((P.MayExcuse || !refute(In, {}, About, Runs::Spinning)) &&
      !proveByAutomaton(P, About.Kind, About.Name, {.Spins = true}, Reason))
    P.conjectured(About, Reason);
}

static void proveGroup(Prover &P, const Assumptions &Assumed,
                       const RuleGroup &Group, bool MayErr) {
  const Unit &First = *Group.Rules[0];
  Prover::Subject About = {CheckKind::Rule, First.Name.str()};
  bool IsStated = llvm::all_of(
      Group.Rules, [&](const Unit *U) { return hasPositions(P.Sys, *U); });
  // Only free ghosts make a group of several.
  if (IsStated && !readsUnknown(P.Sys, cast<Rule>(First))) {
    RuleText RT(P, cast<Rule>(First));
    Setting In(P, Assumed, RT);
    About.Formula =
        onEveryRun(In, premisesOf(RT.R), RT.applied(RT.Name, RT.naming({})));
    if (!MayErr && proveOverPositions(In, Group, About))
      return;
  }
  Texts Names;
  for (const Unit *U : Group.Rules)
    Names.push_back(U->Name.str());
  std::string Reason = FaultyLabel.str();
  if (!MayErr &&
      proveByAutomaton(P, About.Kind, Names, {.Rules = &Group}, Reason))
    return;
  if (IsStated && About.Formula.empty())
    About.Formula = stateGroup(P, Assumed, Group);
  for (const std::string &Name : Names) {
    About.Name = Name;
    if (IsStated)
      P.conjectured(About, Reason);
    else
      P.unstated(About.Kind, Name, Reason);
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
  Syntax::Scope Signals(P.Text);
  std::vector<const Unit *> Judged;
  for (const Unit *U : P.Request.AllRules) {
    if (const auto *R = dyn_cast<Rule>(U))
      for (const Signal *S : R->signals())
        if (!P.Sys.definition(*S) && P.Text.nameOf(S).empty())
          P.Text.bind(S, S->Name);
    if (U->Purpose != Role::Assumption &&
        (P.wants(CheckKind::Rule, U->Name) ||
         P.Request.Only == CheckKind::Error) &&
        llvm::is_contained(P.Request.Rules, U))
      Judged.push_back(U);
  }
  Assumptions Assumed(P);
  if (P.Options.Stalls && P.Sys.HasInternalSteps &&
      P.wants(CheckKind::Livelock))
    proveNoLivelock(P, Assumed);
  for (const RuleGroup &Group : groupByGhosts(P.Sys.M, Judged)) {
    bool MayErr = noteErrors(P, Group);
    if (P.Request.wants(CheckKind::Rule))
      proveGroup(P, Assumed, Group, MayErr);
  }
}
