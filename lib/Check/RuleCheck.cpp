//===- RuleCheck.cpp - Checking rules against each other ------------------===//
//
// Every question is whether some trace meets a goal and satisfies a set of
// rules. Where none does, rules are left out one at a time until each that
// remains is needed.
//
//===----------------------------------------------------------------------===//

#include "fvs/Check/RuleCheck.h"
#include "CommonTrace.h"
#include "fvs/IR/Automaton.h"
#include "fvs/Transforms/Complement.h"
#include "fvs/Transforms/LowerRule.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;

namespace {

/// One graph for each instance of a rule.
using Instances = std::vector<Requirement>;

struct CheckedRule {
  const Unit *U;
  Instances Allowed;
  std::optional<Failure> Fault;
  /// Why it could not be lowered, if so. What the other rules rule out is then
  /// still ruled out, but no trace is known to be allowed.
  std::string Limit;
};

using RuleSet = std::vector<CheckedRule *>;

/// A trace, or else the rules that leave none.
struct Answer {
  std::optional<Trace> Witness;
  RuleSet Core;
};

class RuleChecker {
public:
  RuleChecker(Module &M, const CheckRequest &Request, Budget &Limits,
              FindingSink Report)
      : M(M), Request(Request), Limits(Limits), Report(Report) {}
  Error run();

private:
  Expected<Instances> lower(const Unit &U, Goal Wanted,
                            std::optional<Failure> *Fault = nullptr);
  Expected<Answer> search(Instances &Goals, const RuleSet &Rules,
                          const RuleSet &Fixed, size_t MostTaken = SIZE_MAX);
  Expected<Answer> explain(Instances &Goals, const RuleSet &Rules,
                           const RuleSet &Fixed = {});
  Error check(CheckKind Kind, StringRef Name,
              function_ref<Error(Finding &)> Decide);
  Error checkConsistency(Finding &F);
  Expected<Answer> findEventfulTrace();
  Error checkTrigger(CheckedRule &R, Finding &F);
  Error checkRedundancy(CheckedRule &R, Finding &F);
  Error checkErrors(CheckedRule &R, Finding &F);
  RuleSet allBut(const CheckedRule *Excluded);

  Module &M;
  const CheckRequest &Request;
  Budget &Limits;
  FindingSink Report;
  std::vector<CheckedRule> All;
  SmallVector<TraceKind, 2> Kinds = {TraceKind::Finite, TraceKind::Infinite};
  Bounds RestsOn;
  uint64_t States = 0, NumInstances = 0;
  bool IsInconsistent = false;
};

} // namespace

/// Every instance is kept as a graph, and reads every trace that is tried.
static constexpr uint64_t MostInstances = 1 << 18;

/// A `forall` that cannot be listed has its own error, and counts for nothing.
static uint64_t instancesOf(Context &Ctx, const Unit &U) {
  const auto *R = dyn_cast<Rule>(&U);
  uint64_t Count = R ? countInstances(Ctx, R->Params) : 1;
  return Count > Context::MaxListedValues ? 0 : Count;
}

Expected<Instances> RuleChecker::lower(const Unit &U, Goal Wanted,
                                       std::optional<Failure> *Fault) {
  if (NumInstances > MostInstances &&
      instancesOf(M.Ctx, U) > MostInstances / Request.AllRules.size())
    return limitError("a `forall` has too many values: the rules have " +
                      Twine(NumInstances) + " instances, and the limit is " +
                      Twine(MostInstances) + "; narrow its type");
  Instances Result;
  auto Add = [&](Expected<LoweredRule> One) -> Error {
    if (!One)
      return One.takeError();
    if (Fault && !*Fault)
      *Fault = One->Fault;
    Result.emplace_back(std::move(One->G));
    return Error::success();
  };
  if (const auto *R = dyn_cast<Rule>(&U)) {
    if (Error E = forEachBinding(M.Ctx, R->Params, [&](ArrayRef<Binding> B) {
          return Add(lowerInstance(M, *R, B, Wanted, Limits));
        }))
      return E;
    return Result;
  }
  Expected<LoweredRule> Flat = lowerRule(M, U, Limits);
  if (Flat && Wanted == Goal::Violated)
    if (Error E = complement(M.Labels, Flat->G, Limits).moveInto(Flat->G))
      return E;
  if (Error E = Add(std::move(Flat)))
    return E;
  return Result;
}

RuleSet RuleChecker::allBut(const CheckedRule *Excluded) {
  RuleSet Result;
  for (CheckedRule &R : All)
    if (&R != Excluded)
      Result.push_back(&R);
  return Result;
}

/// Looks for a trace that meets one of \p Goals. \p Fixed count as \p Rules do,
/// but are never in the core.
Expected<Answer> RuleChecker::search(Instances &Goals, const RuleSet &Rules,
                                     const RuleSet &Fixed, size_t MostTaken) {
  std::vector<Requirement *> Pool;
  RuleSet Owners;
  std::string Open, Unlowered;
  for (CheckedRule *R : llvm::concat<CheckedRule *const>(Fixed, Rules)) {
    llvm::append_range(Pool, llvm::make_pointer_range(R->Allowed));
    Owners.resize(Pool.size(), R);
    if (!R->Limit.empty())
      Unlowered = ("in rule '" + R->U->Name + "', " + R->Limit).str();
  }
  llvm::SmallPtrSet<CheckedRule *, 8> Needed;
  for (TraceKind Kind : Kinds)
    for (Requirement &Wanted : Goals) {
      auto Found =
          findCommonTrace(M, Wanted, Pool, Kind, Limits, States, MostTaken);
      if (!Found) {
        // A limit on one way leaves the others to try.
        if (Error E = takeLimit(Found.takeError(), Open))
          return E;
        continue;
      }
      if (Found->Witness && !Unlowered.empty())
        return limitError(Unlowered);
      if (Found->Witness)
        return Answer{std::move(Found->Witness)};
      for (size_t Position : Found->Core)
        Needed.insert(Owners[Position]);
    }
  if (!Open.empty())
    return limitError(Open);
  Answer Result;
  llvm::copy_if(Rules, std::back_inserter(Result.Core),
                [&](CheckedRule *R) { return Needed.contains(R); });
  return Result;
}

/// As search(), with a core from which no rule can be left out.
Expected<Answer> RuleChecker::explain(Instances &Goals, const RuleSet &Rules,
                                      const RuleSet &Fixed) {
  Expected<Answer> Result = search(Goals, Rules, Fixed);
  if (!Result)
    return Result;
  for (CheckedRule *R : RuleSet(Result->Core)) {
    RuleSet Fewer = Result->Core;
    llvm::erase(Fewer, R);
    if (Fewer.size() == Result->Core.size())
      continue;
    Expected<Answer> Without = search(Goals, Fewer, Fixed);
    if (std::string Ignored; !Without) {
      if (Error E = takeLimit(Without.takeError(), Ignored))
        return E;
    } else if (!Without->Witness) {
      Result->Core = std::move(Without->Core);
    }
  }
  return Result;
}

/// Fills in \p F, and returns the rules to blame, as "A, B and C".
static std::string record(Answer &A, Finding &F) {
  F.Result = A.Witness ? Verdict::Holds : Verdict::Fails;
  F.Witness = std::move(A.Witness);
  for (CheckedRule *R : A.Core)
    F.Rules.push_back(R->U->Name.str());
  if (F.Rules.size() < 2)
    return llvm::join(F.Rules, "");
  return llvm::join(ArrayRef(F.Rules).drop_back(), ", ") + " and " +
         F.Rules.back();
}

/// The traces with a step in \p Wanted.
static Graph eventually(Diagram &D, Label Wanted) {
  Graph G;
  G.Starts = {0};
  G.Accept = Acceptance::inf(0);
  G.addState(false, {{Wanted, 1}, {D.negate(Wanted), 0}});
  G.addState(true, Edge{TrueLabel, 1, markBit(0)});
  return G;
}

static bool canBeTriggered(const Unit &U) {
  const auto *R = dyn_cast<Rule>(&U);
  return R && llvm::any_of(R->Clauses, [](const Clause &C) {
           return !C.Consequents.empty();
         });
}

Expected<Answer> RuleChecker::findEventfulTrace() {
  // Any event will do, so the search may turn to each value of a `forall` in
  // turn. One instance's trigger keeps it to one.
  constexpr size_t MostTaken = 64;
  Letters &L = M.Labels;
  for (Label Wanted : {L.negate(L.event(nullptr)), TrueLabel}) {
    Instances Goals = {Requirement(eventually(L, Wanted))};
    Expected<Answer> Found = search(Goals, allBut(nullptr), {}, MostTaken);
    if (Found && !Found->Witness)
      continue;
    if (Found)
      return Found;
    auto First = llvm::find_if(
        All, [](const CheckedRule &R) { return canBeTriggered(*R.U); });
    if (First == All.end())
      return Found;
    std::string Ignored;
    if (Error E = takeLimit(Found.takeError(), Ignored))
      return E;
    if (Error E = lower(*First->U, Goal::Triggered).moveInto(Goals))
      return E;
    return search(Goals, allBut(nullptr), {});
  }
  return Answer();
}

Error RuleChecker::checkConsistency(Finding &F) {
  Instances Anything = {Requirement(Graph::universal())};
  Expected<Answer> Found = explain(Anything, allBut(nullptr));
  if (!Found)
    return Found.takeError();
  std::string Blamed = record(*Found, F);
  if (!F.Witness) {
    IsInconsistent = true;
    F.Detail = Kinds.size() == 1 ? "no infinite trace" : "no trace";
    F.Detail += " satisfies " + Blamed;
    F.Detail += F.Rules.size() > 1 ? " together" : "";
    return Error::success();
  }

  // An example says more if something happens in it.
  Expected<Answer> Better = findEventfulTrace();
  if (std::string Ignored; !Better)
    return takeLimit(Better.takeError(), Ignored);
  if (Better->Witness)
    F.Witness = std::move(Better->Witness);
  return Error::success();
}

Error RuleChecker::checkTrigger(CheckedRule &R, Finding &F) {
  Expected<Instances> Goals = lower(*R.U, Goal::Triggered);
  if (!Goals)
    return Goals.takeError();
  Expected<Answer> Found = explain(*Goals, allBut(&R), {&R});
  if (!Found)
    return Found.takeError();
  std::string Blamed = record(*Found, F);
  if (!F.Witness)
    F.Detail = "its antecedent matches in no trace that satisfies it" +
               (Blamed.empty() ? "" : " together with " + Blamed);
  return Error::success();
}

Error RuleChecker::checkRedundancy(CheckedRule &R, Finding &F) {
  F.IsWarning = true;
  Expected<Instances> Goals = lower(*R.U, Goal::Violated);
  if (!Goals)
    return Goals.takeError();
  Expected<Answer> Found = explain(*Goals, allBut(&R));
  if (!Found)
    return Found.takeError();
  std::string Blamed = record(*Found, F);
  if (!F.Witness)
    F.Detail = Blamed.empty() ? "every trace satisfies it"
                              : "it follows from " + Blamed;
  return Error::success();
}

Error RuleChecker::checkErrors(CheckedRule &R, Finding &F) {
  Expected<Instances> Goals = lower(*R.U, Goal::Faulty);
  if (!Goals)
    return Goals.takeError();
  // An error counts at the end of any prefix that no rule has refused.
  std::vector<CheckedRule> Prefixes;
  for (CheckedRule &Other : All) {
    Expected<Instances> Graphs =
        Other.Fault ? lower(*Other.U, Goal::Faulty) : Other.Allowed;
    if (!Graphs)
      return Graphs.takeError();
    Prefixes.push_back({Other.U, {}, {}, Other.Limit});
    for (const Requirement &Whole : *Graphs) {
      Graph G = Whole.graph();
      for (StateId S : G.states())
        G.setFinal(S, true);
      Prefixes.back().Allowed.emplace_back(std::move(G));
    }
  }
  auto OldKinds = std::exchange(Kinds, {TraceKind::Finite});
  auto Rules = llvm::make_pointer_range(Prefixes);
  Expected<Answer> Found = search(*Goals, {Rules.begin(), Rules.end()}, {});
  Kinds = OldKinds;
  if (!Found)
    return Found.takeError();
  F.Result = Found->Witness ? Verdict::Fails : Verdict::Holds;
  F.Witness = std::move(Found->Witness);
  if (F.Witness)
    F.Detail =
        "a label or a ghost can meet an error, such as: " + R.Fault->Message;
  return Error::success();
}

Error RuleChecker::check(CheckKind Kind, StringRef Name,
                         function_ref<Error(Finding &)> Decide) {
  if (!Request.wants(Kind))
    return Error::success();
  Finding F = {.Kind = Kind, .Name = Name.str(), .RestsOn = RestsOn};
  States = 0;
  if (Error E = takeLimit(Decide(F), F.Detail))
    return E;
  F.States = States;
  F.IsWarning &= F.Result == Verdict::Fails;
  Report(F);
  return Error::success();
}

Error RuleChecker::run() {
  for (const Unit *U : Request.AllRules)
    NumInstances += instancesOf(M.Ctx, *U);
  for (const Unit *U : Request.AllRules) {
    CheckedRule &R = All.emplace_back(CheckedRule{U});
    if (Error E = takeLimit(
            lower(*U, Goal::Satisfied, &R.Fault).moveInto(R.Allowed), R.Limit))
      return E;
    if (U->Purpose != Role::Rule)
      Kinds = {TraceKind::Infinite};
    addBounds(M, *U, RestsOn);
  }
  if (Error E = check(CheckKind::Consistency, "",
                      [&](Finding &F) { return checkConsistency(F); }))
    return E;

  llvm::SmallPtrSet<const Unit *, 16> Selected(Request.Rules.begin(),
                                               Request.Rules.end());
  auto CheckEach = [&](CheckKind Kind, auto Method, auto Applies) -> Error {
    for (CheckedRule &R : All)
      if (Selected.contains(R.U) && Applies(R))
        if (Error E = check(Kind, R.U->Name,
                            [&](Finding &F) { return (this->*Method)(R, F); }))
          return E;
    return Error::success();
  };
  if (Error E = CheckEach(CheckKind::Error, &RuleChecker::checkErrors,
                          [](auto &R) { return R.Fault.has_value(); }))
    return E;
  // After a conflict, every rule would fail both of these for the same reason.
  if (IsInconsistent)
    return Error::success();
  if (Error E = CheckEach(CheckKind::Trigger, &RuleChecker::checkTrigger,
                          [](auto &R) { return canBeTriggered(*R.U); }))
    return E;
  return CheckEach(CheckKind::Redundancy, &RuleChecker::checkRedundancy,
                   [](auto &) { return true; });
}

Error fvs::checkRules(Module &M, const CheckRequest &Request, Budget &Limits,
                      FindingSink Report) {
  return RuleChecker(M, Request, Limits, Report).run();
}
