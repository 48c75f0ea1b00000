//===- Lifting.cpp - From graphs over traces to ones over runs ------------===//

#include "ClaimBuilder.h"
#include "fvs/Transforms/Complement.h"
#include "fvs/Transforms/Degeneralize.h"
#include "fvs/Transforms/Determinize.h"
#include "fvs/Transforms/Product.h"
#include "fvs/Transforms/Project.h"

using namespace fvs;
using namespace fvs::promela;

/// Each is a branch of the claim, and gcc takes minutes for more.
static constexpr uint64_t MostInstances = 4096;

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
        Clear = Printer.condition(
            P.identifier("clear_", S->Name),
            P.both(Before, P.either(P.negate(IsInternal), After)));
      }
      V.Closes = true;
      V.Clear = L.conjoin(V.Clear, Clear);
      Changed = L.disjoin(Changed, Changes);
    }
  V.Shown = L.conjoin(
      V.Clear, L.disjoin(Printer.upTo(Moment::Other), L.conjoin(Own, Changed)));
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
  // The signals of the state that a step reaches may violate it already.
  std::vector<Label> Doomed(G.numStates(), FalseLabel);
  for (StateId S = 0; V.Closes && S != G.numStates(); ++S) {
    Label Allowed = FalseLabel;
    for (Edge E : G.edges(S))
      Allowed = L.disjoin(Allowed, E.On);
    Doomed[S] = Printer.rulingOut(Allowed);
  }
  auto AddEdge = [&](Label On, StateId To) {
    Prefixes.addEdge(L.subtract(On, Doomed[To]), To);
    if (Violating)
      Prefixes.addEdge(L.conjoin(On, Doomed[To]), Violated);
  };
  for (StateId S : G.states()) {
    Prefixes.addState(!Violating);
    Label Refused = V.Shown;
    for (Edge E : G.edges(S)) {
      AddEdge(L.conjoin(E.On, V.Shown), E.To);
      Refused = L.subtract(Refused, E.On);
    }
    AddEdge(L.disjoin(V.Silent, L.negate(Printer.upTo(Moment::Internal))), S);
    if (Violating)
      Prefixes.addEdge(Refused, Violated);
  }
  if (!Violating) {
    Prefixes.Accept = Acceptance::all();
    return Prefixes;
  }
  Prefixes.addState(true);
  if (G.Starts.empty()) {
    // The assumptions must see the start state first.
    Prefixes.Starts = {Prefixes.addState(false)};
    Prefixes.addEdge(only(Moment::Ready), Violated);
  }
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
        return limitError(
            "a flat automaton does not say what '" + S->Name +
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
    if (countInstances(M.Ctx, R->Params) > MostInstances)
      return limitError("'" + R->Name + "' has more than " +
                        Twine(MostInstances) + " instances; narrow its types");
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
