//===- Watchers.cpp - The automata that follow a system's run -------------===//

#include "fvs/Check/Watchers.h"
#include "fvs/Analysis/Emptiness.h"
#include "fvs/Transforms/Complement.h"
#include "fvs/Transforms/Degeneralize.h"
#include "fvs/Transforms/Determinize.h"
#include "fvs/Transforms/Product.h"
#include "fvs/Transforms/Project.h"

using namespace fvs;

static Expected<std::vector<const Signal *>>
findWatched(const System &Sys, const RuleGroup &Group) {
  const Module &M = Sys.module();
  std::vector<const Signal *> Watched;
  for (const Unit *R : Group.Rules)
    for (const Signal *Sig : signalsOf(M, *R))
      if (Sig->K == Signal::Derived && !llvm::is_contained(Watched, Sig))
        Watched.push_back(Sig);
  if (Watched.empty() || !isa<Automaton>(Sys.unit()))
    return Watched;
  for (const Signal *Sig : signalsOf(M, Sys.unit()))
    if (llvm::is_contained(Watched, Sig))
      return limitError("a flat automaton does not say what '" + Sig->Name +
                        "' is in each state; check the system that it came "
                        "from");
  return Watched;
}

Expected<std::vector<Subject>> Subject::of(const System &Sys,
                                           const RuleGroup &Group,
                                           Budget &Limits,
                                           const GroupProducts &Built) {
  Module &M = Sys.module();
  auto Watched = findWatched(Sys, Group);
  if (!Watched)
    return Watched.takeError();
  std::vector<Subject> Result;
  auto Add = [&]() -> Subject & {
    Result.push_back(Subject(M, Limits));
    Result.back().Watched = *Watched;
    return Result.back();
  };

  const auto *Alone = dyn_cast<Rule>(Group.Rules[0]);
  if (Alone && Group.FreeGhosts.empty()) {
    if (Error E = forEachBinding(M.Ctx, Alone->Params, [&](auto Bindings) {
          auto Lowered =
              lowerInstance(M, *Alone, Bindings, Goal::Satisfied, Limits);
          if (Lowered) {
            Subject &S = Add();
            S.Instantiates = Alone;
            llvm::append_range(S.Bindings, Bindings);
            S.Meaning = std::move(Lowered->G);
            S.Fault = Lowered->Fault;
          }
          return Lowered.takeError();
        }))
      return E;
    return Result;
  }

  Subject &Whole = Add();
  for (const Unit *R : Group.Rules) {
    auto Lowered = lowerRule(M, *R, Limits);
    if (!Lowered)
      return Lowered.takeError();
    if (Lowered->Fault) {
      Whole.Fault = Lowered->Fault;
      Whole.Fallible.push_back(cast<Rule>(R));
    }
  }
  auto Known = Built.find({Group.Rules.begin(), Group.Rules.end()});
  Expected<Graph> Together = Known != Built.end()
                                 ? Known->second
                                 : lowerTogether(M, Group.Rules, Limits);
  if (!Together)
    return Together.takeError();
  if (Error E = projectGhosts(M.Labels, *Together).moveInto(Whole.Meaning))
    return E;
  return Result;
}

/// The finite traces that the deterministic \p G rejects. Its last state is
/// that of the prefixes with no path.
static Graph rejectedBy(Diagram &D, const Graph &G) {
  Graph Result;
  StateId Sink = G.numStates();
  Result.Starts = {G.Starts.empty() ? Sink : G.Starts[0]};
  for (StateId S : G.states()) {
    Result.addState(!G.isFinal(S));
    SmallVector<Label> Labels;
    for (Edge E : G.edges(S)) {
      Result.addEdge(E.On, E.To);
      Labels.push_back(E.On);
    }
    Result.addEdge(D.negate(D.disjoin(Labels)), Sink);
  }
  Result.addState(true);
  Result.addEdge(TrueLabel, Sink);
  return Result;
}

Expected<Graph> Subject::lower(Goal Wanted) {
  if (Instantiates) {
    auto Lowered = lowerInstance(*M, *Instantiates, Bindings, Wanted, *Limits);
    if (!Lowered)
      return Lowered.takeError();
    return std::move(Lowered->G);
  }
  if (Wanted == Goal::Violated)
    return complement(M->Labels, Meaning, *Limits);
  assert(Wanted == Goal::Faulty && "only an instance is triggered");
  Graph Any;
  for (const Rule *R : Fallible)
    if (Error E = forEachBinding(M->Ctx, R->Params, [&](auto B) -> Error {
          auto One = lowerInstance(*M, *R, B, Wanted, *Limits);
          if (!One)
            return One.takeError();
          return unite(std::move(Any), std::move(One->G), *Limits)
              .moveInto(Any);
        }))
      return E;
  return Any;
}

Expected<Graph> Subject::build(Kind K) {
  switch (K) {
  case Allowed:
    return buildPrefixAutomaton(M->Labels, Meaning, *Limits);
  case Satisfied:
    return toBuchi(Meaning, *Limits);
  case FailedFinitely: {
    Expected<const Watcher &> Prefixes = get(Allowed);
    if (!Prefixes)
      return Prefixes.takeError();
    return rejectedBy(M->Labels, Prefixes->G);
  }
  case Faulty:
    return lower(Goal::Faulty);
  default:
    Expected<Graph> G = lower(K == Violated ? Goal::Violated : Goal::Triggered);
    return G ? toBuchi(std::move(*G), *Limits) : std::move(G);
  }
}

Expected<const Watcher &> Subject::get(Kind K) {
  if (Made[K])
    return *Made[K];
  auto W = std::make_unique<Watcher>();
  if (Error E = build(K).moveInto(W->G))
    return E;
  const Graph &G = W->G;
  W->Watched = Watched;
  W->Certain.resize(G.numStates());
  for (StateId S : G.finalStates().set_bits())
    if (K == FailedFinitely)
      W->Certain[S] = S + 1 == G.numStates();
    else
      W->Certain[S] =
          K == Faulty || llvm::any_of(G.edges(S), [&](Edge E) {
            return E.On == TrueLabel && E.To == S && G.Accept.accepts(E.Marks);
          });
  return *(Made[K] = std::move(W));
}

Expected<bool> Subject::needsLiveness() {
  if (IsLive)
    return *IsLive;
  Expected<const Watcher &> Prefixes = get(Allowed);
  if (!Prefixes)
    return Prefixes.takeError();
  Expected<const Watcher &> Failing = get(Violated);
  if (!Failing)
    return Failing.takeError();
  Expected<Graph> Both = product(M->Labels, Prefixes->G, Failing->G, *Limits);
  if (!Both)
    return Both.takeError();
  auto Lasso = findInfiniteRun(*Both, *Limits);
  if (!Lasso)
    return Lasso.takeError();
  return *(IsLive = Lasso->has_value());
}
