//===- Claims.cpp - The runs that fail each check -------------------------===//

#include "Claims.h"
#include "ClaimBuilder.h"
#include "fvs/Engine/LabelLowering.h"
#include "fvs/Transforms/Degeneralize.h"
#include "fvs/Transforms/Product.h"
#include "fvs/Transforms/Quotient.h"
#include "fvs/Transforms/Trim.h"

using namespace fvs;
using namespace fvs::promela;

Error Builder::addBranch(Expected<Graph> G, ArrayRef<Graph> Conditions) {
  for (const Graph &Condition : Conditions)
    if (G)
      G = product(L, *G, Condition, Limits);
  if (G)
    G = trim(std::move(*G), Limits);
  if (G && !G->Accept.isConstant())
    G = toBuchi(std::move(*G), Limits);
  if (G)
    G = quotient(L, *G, Limits);
  if (!G)
    return G.takeError();
  Branches.push_back(std::move(*G));
  return Error::success();
}

Error Builder::addRule(const RuleGroup &Group) {
  View V = viewOf(Group.Rules);
  std::vector<Graph> Satisfied, Violated;
  if (Error E = lower(Group, Goal::Satisfied).moveInto(Satisfied))
    return E;
  if (Error E = lower(Group, Goal::Violated).moveInto(Violated))
    return E;
  // Prefixes come first, so that a search prefers a finite counterexample.
  for (Graph &G : Satisfied)
    if (Error E = addBranch(liftPrefixes(std::move(G), V, true), ForPrefixes))
      return E;
  for (Graph &G : Violated)
    if (Error E = addBranch(liftRuns(std::move(G), V), ForRuns))
      return E;
  return Error::success();
}

Error Builder::addExample(const Example &E, ArrayRef<Binding> Bindings) {
  LabelLowering Lowering(M, Bindings);
  if (!IsFinal)
    IsFinal = Printer.condition("is_final", P.Final);
  Label Idle = Printer.moments(Moment::Internal, Moment::Ready);
  Label Done = E.IsPrefix ? TrueLabel : *IsFinal;
  StateId Last = E.Steps.size();
  Graph G;
  G.Starts = {0};
  for (StateId S = 0; S <= Last; ++S) {
    G.addState(false, Edge{Idle, S});
    Label On = S == Last ? Idle
                         : L.conjoin(Lowering.lower(*E.Steps[S]),
                                     Printer.upTo(Moment::Other));
    if (S != Last)
      G.addEdge(On, S + 1);
    if (S + 1 >= Last)
      G.addEdge(L.conjoin(On, Done), Last + 1);
  }
  G.addState(true);
  if (!Lowering.Faults.empty())
    return limitError("it may meet an error: " +
                      Lowering.Faults[0].second.Message);
  return addBranch(std::move(G), {});
}

Error Builder::addExamples(const Unit &System) {
  for (const Example &E : System.Shows.Examples) {
    Finding Subject = {.Kind = CheckKind::Example, .Name = E.Name.str()};
    auto AddInstance = [&](ArrayRef<Binding> Bindings) {
      return addExample(E, Bindings);
    };
    auto AddAll = [&] { return forEachBinding(M.Ctx, E.Params, AddInstance); };
    auto Claim = [&]() -> Error {
      if (!E.IsValid)
        return claim("invalid_" + E.Name, Subject, NeverClaim::Refutes, AddAll);
      if (countInstances(M.Ctx, E.Params) > Data::MostValues)
        return claim("valid_" + E.Name, Subject, NeverClaim::Confirms,
                     [] { return limitError("it has too many instances"); });
      return forEachBinding(M.Ctx, E.Params, [&](ArrayRef<Binding> Bindings) {
        return claim("valid_" + E.Name, Subject, NeverClaim::Confirms,
                     [&] { return AddInstance(Bindings); });
      });
    };
    if (Error Failed = Claim())
      return Failed;
  }
  return Error::success();
}

Error Builder::addRules() {
  for (const RuleGroup &Group : groupByGhosts(M, Request.Rules)) {
    if (Group.Rules[0]->Purpose == Role::Assumption)
      continue;
    Finding Subject = {.Kind = CheckKind::Rule,
                       .Name = Group.Rules[0]->Name.str()};
    for (const Unit *U : Group.Rules) {
      addBounds(M, *U, Subject.RestsOn);
      if (Group.Rules.size() > 1)
        Subject.Rules.push_back(U->Name.str());
    }
    if (Error E = claim("rule_" + Subject.Name, Subject, NeverClaim::Refutes,
                        [&] { return addRule(Group); }))
      return E;
  }
  return Error::success();
}

Error Builder::claim(const Twine &Name, Finding Subject,
                     NeverClaim::Meaning Match,
                     function_ref<Error()> AddBranches) {
  if (Match != NeverClaim::Overflows && Subject.Kind != CheckKind::Error &&
      !Request.wants(Subject.Kind))
    return Error::success();
  NeverClaim &C = Claims.emplace_back(
      NeverClaim{P.identifier("", Name), std::move(Subject), Match, Obstacle});
  C.DependsOnErrors = AssumptionsMayErr || C.Subject.Kind == CheckKind::Rule ||
                      C.Subject.Kind == CheckKind::Example ||
                      !Request.wants(CheckKind::Error);
  Branches.clear();
  Doubt.clear();
  if (C.Doubt.empty())
    if (Error E = takeLimit(AddBranches(), C.Doubt))
      return E;
  if (!C.Doubt.empty())
    return Error::success();
  C.Text = Printer.print(C.Name, Branches);
  C.Doubt = Doubt;
  C.CanMatch =
      llvm::any_of(Branches, [](const Graph &G) { return !G.Starts.empty(); });
  if (!P.ok()) {
    C.Text.clear();
    C.Doubt = std::exchange(P.Obstacle, "");
    Printer.forget();
  }
  return Error::success();
}

Error Builder::run(const Unit *System) {
  if (llvm::isa_and_present<Automaton>(System))
    llvm::copy_if(signalsOf(M, *System), std::back_inserter(Unstated),
                  [](const Signal *S) { return S->K == Signal::Derived; });
  if (Error E = takeLimit(prepareFairness(), Obstacle))
    return E;
  if (Error E = takeLimit(prepareAssumptions(), Obstacle))
    return E;
  auto Reach = [&](const Twine &Name, Finding Subject, Label Target,
                   NeverClaim::Meaning Match = NeverClaim::Refutes) {
    return claim(Name, std::move(Subject), Match,
                 [&] { return addBranch(reaching(Target), ForPrefixes); });
  };
  auto IfPossible = [&](Moment At) {
    return P.canBe(At) ? only(At) : FalseLabel;
  };
  if (P.canBe(Moment::Overflow))
    if (Error E = claim("overflow", {}, NeverClaim::Overflows, [&] {
          return addBranch(reaching(only(Moment::Overflow)), {});
        }))
      return E;
  if (!System)
    return addRules();
  if (Error E =
          Reach("model_error", {CheckKind::Error}, IfPossible(Moment::Error)))
    return E;
  if (Error E =
          Reach("deadlock", {CheckKind::Deadlock}, only(Moment::Deadlock)))
    return E;
  if (Error E =
          claim("livelock", {CheckKind::Livelock}, NeverClaim::Refutes, [&] {
            Graph G;
            G.Starts = {0};
            G.Accept = Acceptance::inf(0);
            Label On = IfPossible(Moment::Internal);
            G.addState(false, {{On, 1}, {TrueLabel, 0}});
            G.addState(false, Edge{On, 1, 1});
            std::vector<Graph> Conditions = ForPrefixes;
            llvm::append_range(Conditions, Fairness);
            return addBranch(std::move(G), Conditions);
          }))
    return E;
  for (auto &[Name, Broken, MayErr] : P.Invariants) {
    Label Target =
        L.conjoin(Printer.condition(P.identifier("broken_", Name), Broken),
                  Printer.upTo(Moment::Ready));
    if (Error E =
            Reach("invariant_" + Name, {CheckKind::Invariant, Name}, Target))
      return E;
    if (Request.wants(CheckKind::Invariant))
      Claims.back().DependsOnErrors |= MayErr;
  }
  auto AddAnyRun = [&] {
    if (Error E = addBranch(reaching(IfPossible(Moment::Error)), ForPrefixes))
      return E;
    return addBranch(liftRuns(Graph::universal(), viewOf({})), ForRuns);
  };
  if (Error E = claim("some_run", {CheckKind::Consistency},
                      NeverClaim::Confirms, AddAnyRun))
    return E;
  if (Error E = addExamples(*System))
    return E;
  return addRules();
}

Expected<std::vector<NeverClaim>>
promela::buildClaims(Program &P, const Unit *System,
                     const CheckRequest &Request, Budget &Limits) {
  Builder Claims(P, Request, Limits);
  if (Error E = Claims.run(System))
    return E;
  return std::move(Claims.Claims);
}
