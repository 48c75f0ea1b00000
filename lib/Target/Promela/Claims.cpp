//===- Claims.cpp - The runs that fail each check -------------------------===//
//
// A claim sees every run as infinite: internal steps are there, and a run that
// has ended repeats its last letter. So each graph over traces is first lifted
// to one over such runs, and the claim is a product of those.
//
//===----------------------------------------------------------------------===//

#include "Claims.h"
#include "ClaimPrinter.h"
#include "fvs/Engine/LabelLowering.h"
#include "fvs/Transforms/Complement.h"
#include "fvs/Transforms/Degeneralize.h"
#include "fvs/Transforms/Determinize.h"
#include "fvs/Transforms/LowerRule.h"
#include "fvs/Transforms/Product.h"
#include "fvs/Transforms/Project.h"
#include "fvs/Transforms/Quotient.h"
#include "fvs/Transforms/Trim.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;
using namespace fvs::promela;

namespace {

/// Which moments of a run are steps to one rule.
struct View {
  Label Shown = FalseLabel, Silent = FalseLabel;
  /// It reads the system's signals, so a finite trace ends with a closing step.
  bool Closes = false;
  /// Where those signals have values. The rule cannot go past any other moment.
  Label Clear = TrueLabel;
};

class Builder {
public:
  Builder(Program &P, const CheckRequest &Request, Budget &Limits)
      : P(P), M(P.M), L(P.M.Labels), Request(Request), Limits(Limits),
        Printer(P), Internal(only(Moment::Internal)),
        Ended(Printer.moments(Moment::Stopped, Moment::Deadlock)) {}
  Error run(const Unit *System);

  std::vector<NeverClaim> Claims;

private:
  Label only(Moment At) { return Printer.moments(At, At); }
  View viewOf(ArrayRef<const Unit *> Rules);
  Expected<Graph> liftRuns(Graph G, const View &V);
  Expected<Graph> liftPrefixes(Graph G, const View &V, bool Violating);
  Graph reaching(Label Target);
  Expected<std::vector<Graph>> lower(const RuleGroup &Group, Goal Wanted);
  Error prepareFairness();
  Error prepareAssumptions();

  /// Adds the product of \p G and \p Conditions to the claim being built.
  Error addBranch(Expected<Graph> G, ArrayRef<Graph> Conditions);
  Error addRule(const RuleGroup &Group);
  Error addExample(const Example &E, ArrayRef<Binding> Bindings);
  Error addExamples(const Unit &System);
  Error addRules();
  Error claim(const Twine &Name, Finding Subject, NeverClaim::Meaning Match,
              function_ref<Error()> AddBranches);

  Program &P;
  Module &M;
  Letters &L;
  const CheckRequest &Request;
  Budget &Limits;
  ClaimPrinter Printer;
  Label Internal, Ended;
  /// For each signal, where an internal step changes it, and where it is clear.
  llvm::DenseMap<const Signal *, std::pair<Label, Label>> Watched;
  /// The derived signals on the edges of a flat automaton.
  std::vector<const Signal *> Unstated;
  bool AssumptionsMayErr = false;
  std::optional<Label> IsFinal;
  /// What a run must meet to be judged, and a prefix to count.
  std::vector<Graph> Fairness, ForRuns, ForPrefixes;
  std::vector<Graph> Branches;
  /// Why no claim can be made, or why the one being built may miss a run.
  std::string Obstacle, Doubt;
};

} // namespace

View Builder::viewOf(ArrayRef<const Unit *> Rules) {
  Label Own = P.hasInternalSteps() ? Internal : FalseLabel;
  Label Changed = FalseLabel;
  View V;
  for (const Unit *U : Rules)
    for (const Signal *S : signalsOf(M, *U)) {
      if (!P.Defined.contains(S))
        continue;
      auto [Entry, IsNew] = Watched.try_emplace(S, FalseLabel, TrueLabel);
      auto &[Changes, Clear] = Entry->second;
      if (IsNew && Own != FalseLabel) {
        auto [T, Cells] = P.signal(*S);
        Changes = Printer.condition(P.identifier("changed_", S->Name),
                                    P.negate(P.same(*T, Cells, P.Defined[S])));
      }
      if (IsNew && P.Known.contains(S)) {
        auto [Before, After] = P.Known[S];
        Term IsInternal = P.equal(P.EventCell, P.moment(Moment::Internal));
        Clear = Printer.condition(P.identifier("clear_", S->Name),
                                  P.both(Before, P.either(P.negate(IsInternal), After)));
      }
      V.Closes = true;
      V.Clear = L.conjoin(V.Clear, Clear);
      Changed = L.disjoin(Changed, Changes);
    }
  V.Shown = L.conjoin(V.Clear, L.disjoin(Printer.upTo(Moment::Other),
                                         L.conjoin(Own, Changed)));
  V.Silent = L.conjoin(V.Clear, L.subtract(Own, Changed));
  return V;
}

/// The whole runs whose traces \p G accepts.
Expected<Graph> Builder::liftRuns(Graph G, const View &V) {
  if (Error E = toBuchi(std::move(G), Limits).moveInto(G))
    return E;
  Graph Runs;
  Runs.Accept = Acceptance::inf(0);
  StateId Done = G.numStates();
  Label Over = L.disjoin(V.Silent, L.conjoin(V.Clear, Ended));
  for (StateId S : G.states()) {
    Runs.addState(false);
    Label MayEnd = !V.Closes && G.isFinal(S) ? TrueLabel : FalseLabel;
    for (Edge E : G.edges(S)) {
      Runs.addEdge(L.conjoin(E.On, V.Shown), E.To, G.Accept.accepts(E.Marks));
      if (V.Closes && G.isFinal(E.To))
        MayEnd = L.disjoin(MayEnd, E.On);
    }
    Runs.addEdge(V.Silent, S);
    Runs.addEdge(L.conjoin(MayEnd, Over), Done);
  }
  Runs.addState(false, Edge{Over, Done, 1});
  Runs.Starts = {Runs.addState(false)};
  for (StateId S : G.Starts)
    Runs.addEdge(only(Moment::Ready), S);
  return Runs;
}

/// The prefixes that violate \p G, or else those that do not.
Expected<Graph> Builder::liftPrefixes(Graph G, const View &V, bool Violating) {
  if (Error E = buildPrefixAutomaton(L, std::move(G), Limits).moveInto(G))
    return E;
  Graph Prefixes;
  Prefixes.Starts = G.Starts;
  StateId Violated = G.numStates();
  for (StateId S : G.states()) {
    Prefixes.addState(!Violating);
    Label Refused = V.Shown;
    for (Edge E : G.edges(S)) {
      Prefixes.addEdge(L.conjoin(E.On, V.Shown), E.To);
      Refused = L.subtract(Refused, E.On);
    }
    Prefixes.addEdge(L.disjoin(V.Silent, L.negate(Printer.upTo(Moment::Internal))), S);
    if (Violating)
      Prefixes.addEdge(Refused, Violated);
  }
  if (!Violating) {
    Prefixes.Accept = Acceptance::all();
    return Prefixes;
  }
  Prefixes.addState(true);
  if (G.Starts.empty())
    Prefixes.Starts = {Violated};
  return Prefixes;
}

Graph Builder::reaching(Label Target) {
  Graph G;
  G.Starts = {0};
  G.addState(false, {{Target, 1}, {L.negate(Target), 0}});
  G.addState(true);
  return G;
}

/// A graph for each instance of a rule, or one for a whole group. A graph has
/// no edge at an error, so none that could be mistaken for a violation is
/// given.
Expected<std::vector<Graph>> Builder::lower(const RuleGroup &Group,
                                            Goal Wanted) {
  for (const Unit *U : Group.Rules)
    for (const Signal *S : signalsOf(M, *U))
      if (llvm::is_contained(Unstated, S))
        return limitError("a flat automaton does not say what '" + S->Name +
                          "' is in each state; check the system that it came from");
  std::vector<Graph> Graphs;
  auto Add = [&](const Unit &U, Expected<LoweredRule> One) -> Error {
    if (!One)
      return One.takeError();
    if (One->Fault)
      Doubt =
          "'" + U.Name.str() + "' may meet an error: " + One->Fault->Message;
    if (!One->Fault || Wanted == Goal::Violated)
      Graphs.push_back(std::move(One->G));
    return Error::success();
  };
  const auto *R = dyn_cast<Rule>(Group.Rules[0]);
  if (R && Group.FreeGhosts.empty()) {
    if (Error E =
            forEachBinding(M.Ctx, R->Params, [&](ArrayRef<Binding> Bound) {
              return Add(*R, lowerInstance(M, *R, Bound, Wanted, Limits));
            }))
      return E;
    return Graphs;
  }
  for (const Unit *U : Group.Rules)
    if (Error E = Add(*U, lowerRule(M, *U, Limits)))
      return E;
  if (!Doubt.empty())
    return limitError(Doubt);
  SmallVector<const Graph *> Parts(llvm::make_pointer_range(Graphs));
  Expected<Graph> All = intersect(L, Parts, Limits);
  if (All)
    All = projectGhosts(L, *All);
  if (All && Wanted == Goal::Violated)
    All = complement(L, std::move(*All), Limits);
  if (!All)
    return All.takeError();
  return std::vector{std::move(*All)};
}

Error Builder::prepareFairness() {
  if (P.Fair.empty() && P.Accept == Acceptance::all())
    return Error::success();
  Graph G;
  G.Starts = {0};
  G.addState(false);
  Label Going = L.negate(Ended), Round = TrueLabel;
  // A flat automaton has marks, and any other system conditions.
  if (!P.Fair.empty())
    Round = Printer.condition("fair_round",
                              P.equal(P.FairTurn, P.constant(P.Fair.size())));
  unsigned Free = P.Accept.numMarks();
  if (Free + 2 > MaxMarks)
    return limitError("the system has too many acceptance marks");
  for (auto [I, Marks] : llvm::enumerate(P.MarkSets)) {
    Label Those = Going;
    if (P.Marks)
      Those =
          L.conjoin(Going, Printer.condition("marked_" + std::to_string(I),
                                             P.equal(P.Marks, P.constant(I))));
    MarkSet Own = Marks & P.Accept.marks();
    G.addEdge(L.conjoin(Those, Round), 0, Own | markBit(Free));
    G.addEdge(L.subtract(Those, Round), 0, Own);
  }
  G.Accept = P.Accept & Acceptance::inf(Free);
  if (Error E = toBuchi(std::move(G), Limits).moveInto(G))
    return E;

  // A run that ends is fair.
  Graph &Fair = Fairness.emplace_back();
  Fair.Accept = Acceptance::inf(0);
  Fair.Starts = G.Starts;
  StateId Waiting = G.numStates(), Done = Waiting + 1;
  for (StateId S : G.states()) {
    Fair.addState(false, Edge{Ended, Done, 1});
    for (Edge E : G.edges(S))
      Fair.addEdge(E.On, E.To, G.Accept.accepts(E.Marks));
  }
  Fair.addState(false, {{Going, Waiting}, {Ended, Done, 1}});
  Fair.addState(false, Edge{Ended, Done, 1});
  if (P.Fair.empty())
    Fair.Starts.push_back(Waiting);
  ForRuns.push_back(Fair);
  return Error::success();
}

Error Builder::prepareAssumptions() {
  for (const RuleGroup &Group : groupByGhosts(M, Request.AllRules)) {
    if (Group.Rules[0]->Purpose != Role::Assumption)
      continue;
    Expected<std::vector<Graph>> Parts = lower(Group, Goal::Satisfied);
    if (!Parts)
      return Parts.takeError();
    View V = viewOf(Group.Rules);
    AssumptionsMayErr |= V.Clear != TrueLabel;
    for (const Graph &G : *Parts) {
      if (Error E = liftRuns(G, V).moveInto(ForRuns.emplace_back()))
        return E;
      if (Error E =
              liftPrefixes(G, V, false).moveInto(ForPrefixes.emplace_back()))
        return E;
    }
  }
  return Doubt.empty() ? Error::success() : limitError(Doubt);
}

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
    uint64_t Count = 1;
    for (const Variable *Param : E.Params)
      Count = llvm::SaturatingMultiply(
          Count, M.Ctx.countValues(*Param->Ty).value_or(UINT64_MAX));
    auto Claim = [&]() -> Error {
      if (!E.IsValid)
        return claim("invalid_" + E.Name, Subject, NeverClaim::Refutes, AddAll);
      if (Count > Data::MostValues)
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
  C.DependsOnErrors = AssumptionsMayErr || C.Subject.Kind == CheckKind::Rule || C.Subject.Kind == CheckKind::Example;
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
