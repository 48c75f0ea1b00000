//===- DefinedGhosts.cpp - Putting defined ghosts into the states ---------===//

#include "DefinedGhosts.h"
#include "fvs/Engine/LabelLowering.h"
#include "fvs/Engine/Sampling.h"
#include "fvs/Support/InternTable.h"
#include <set>

using namespace fvs;

/// Each combination of values costs a lowering of the rule, so a counter with
/// no bound would take minutes to reach the memory limit.
static constexpr size_t MaxValuations = 1 << 17, MaxInstances = 1 << 10;

static const Signal *definedGhostIn(const Dimension &D) {
  const Signal *Found = nullptr;
  if (D.Test)
    D.Test->walk([&](const Expr &E) {
      if (E.Sig && E.Sig->K == Signal::DefinedGhost)
        Found = E.Sig;
    });
  return Found;
}

namespace {

class GhostExpander {
public:
  GhostExpander(Module &M, const Rule &R, ArrayRef<Binding> Bindings,
                const Graph &G, Budget &Limits)
      : M(M), L(M.Labels), R(R), Bindings(Bindings), G(G), Limits(Limits) {}

  /// Which instances of a ghost are read shows only on the way. When a new one
  /// does, this gives nothing, and must be called again.
  Expected<std::optional<LoweredRule>> expand(bool KeepFaults);

private:
  struct Instance {
    const Signal *Ghost;
    SmallVector<Value, 2> Args;
    Value Initial;
  };
  /// What the rule's labels mean, and what follows, for one valuation.
  struct Valuation {
    llvm::DenseMap<DimId, Label> Predicates;
    Diagram::Memo Composed;
    /// Edges to valuations.
    SmallVector<Edge> Steps;
    Label LabelFaults = FalseLabel, UpdateFaults = FalseLabel;
    std::vector<std::pair<Label, Failure>> Faults;
  };

  Value valueOf(const Signal &Ghost, ArrayRef<Value> Args,
                ArrayRef<Value> Current);
  uint32_t intern(ArrayRef<Value> Values);
  Error describe(uint32_t Id, Valuation &Result);
  Error findSteps(LabelLowering &Lowering, size_t NumInstances,
                  Valuation &Result);
  Error tooManyValues() const;
  static Error unbounded(const Signal &Ghost);

  Module &M;
  Letters &L;
  const Rule &R;
  ArrayRef<Binding> Bindings;
  const Graph &G;
  Budget &Limits;
  std::vector<DimId> Dims;
  std::deque<Instance> Instances;
  std::map<std::pair<const Signal *, SmallVector<Value, 2>>, size_t> Indices;
  std::optional<Failure> BadStart;
  /// Valuations are tuples of the context.
  llvm::DenseMap<Value, uint32_t> ValuationIds;
  std::vector<Value> Tuples;
};

} // namespace

Value GhostExpander::valueOf(const Signal &Ghost, ArrayRef<Value> Args,
                             ArrayRef<Value> Current) {
  SmallVector<Value, 2> Copy(Args);
  auto [Entry, IsNew] = Indices.try_emplace({&Ghost, Copy}, Instances.size());
  if (IsNew) {
    Environment Nothing;
    Evaluator Eval(M.Ctx, Nothing);
    for (auto [Param, Arg] : llvm::zip_equal(Ghost.Params, Args))
      Eval.Bindings.emplace_back(Param, Arg);
    Value Default = M.Ctx.defaultValue(*Ghost.Ty);
    Evaluator::Result Initial =
        Ghost.Initial ? Eval.evaluate(*Ghost.Initial) : Default;
    if (!Initial)
      BadStart = Eval.failure();
    Instances.push_back({&Ghost, Copy, Initial.value_or(Default)});
  }
  size_t Index = Entry->second;
  return Index < Current.size() ? Current[Index] : Instances[Index].Initial;
}

uint32_t GhostExpander::intern(ArrayRef<Value> Values) {
  Value Tuple = M.Ctx.tuple(Values);
  auto [Entry, IsNew] = ValuationIds.try_emplace(Tuple, Tuples.size());
  if (IsNew)
    Tuples.push_back(Tuple);
  return Entry->second;
}

Error GhostExpander::unbounded(const Signal &Ghost) {
  return limitError("the ghost '" + Ghost.Name +
                    "' takes too many values for an automaton; a narrower type "
                    "would help");
}

/// Blames the ghost that has taken the most values.
Error GhostExpander::tooManyValues() const {
  std::pair<size_t, size_t> Most;
  for (size_t I = 0; I != M.Ctx.parts(Tuples[0]).size(); ++I) {
    std::set<Value> Taken;
    for (Value Tuple : Tuples)
      Taken.insert(M.Ctx.parts(Tuple)[I]);
    Most = std::max(Most, {Taken.size(), I});
  }
  return unbounded(*Instances[Most.second].Ghost);
}

Error GhostExpander::findSteps(LabelLowering &Lowering, size_t NumInstances,
                               Valuation &Result) {
  std::vector<std::pair<SmallVector<Value>, Label>> Partial = {{{}, TrueLabel}};
  for (size_t I = 0; I != NumInstances; ++I) {
    const Signal &Ghost = *Instances[I].Ghost;
    std::optional<LabelLowering::Cases> Values =
        Lowering.ghostAfter(Ghost, Instances[I].Args);
    if (!Values)
      return unbounded(Ghost);
    for (auto &[Earlier, On] : std::exchange(Partial, {})) {
      for (auto [V, Case] : *Values)
        if (Label Both = L.conjoin(On, Case); Both != FalseLabel)
          Partial.emplace_back(Earlier, Both).first.push_back(V);
      if (Partial.size() > MaxValuations)
        return unbounded(Ghost);
    }
  }
  for (auto &[Values, On] : Partial)
    Result.Steps.push_back({On, intern(Values)});
  mergeParallel(L, Result.Steps);
  return Error::success();
}

Error GhostExpander::describe(uint32_t Id, Valuation &Result) {
  ArrayRef<Value> Current = M.Ctx.parts(Tuples[Id]);
  LabelLowering Lowering(M, Bindings);
  Lowering.GhostValue = [&](const Signal &Ghost, ArrayRef<Value> Args) {
    return valueOf(Ghost, Args, Current);
  };
  auto AllFaults = [&] {
    return L.disjoin(llvm::to_vector(llvm::make_first_range(Lowering.Faults)));
  };
  SmallVector<Label> Used;
  for (DimId D : Dims)
    Used.push_back(Result.Predicates[D] = Lowering.lower(*L.describe(D).Test));
  // An atom's error is real only where the label around it evaluates it.
  Lowering.Faults.clear();
  for (const Clause &C : R.Clauses)
    C.forEachLabel([&](const Expr &E) { Lowering.lower(E); });
  Result.LabelFaults = AllFaults();
  if (Error E = findSteps(Lowering, Current.size(), Result))
    return E;
  Result.UpdateFaults = AllFaults();
  Result.Faults = std::move(Lowering.Faults);

  for (Edge &E : Result.Steps)
    Used.push_back(E.On = L.subtract(E.On, Result.UpdateFaults));
  for (DimId D : L.support(Used))
    if (const Signal *Ghost = definedGhostIn(L.describe(D)))
      return unbounded(*Ghost);
  if (BadStart)
    return BadStart->K == Failure::ModelError
               ? inputError(BadStart->Loc, BadStart->Message)
               : limitError(BadStart->Message);
  if (Instances.size() > MaxInstances)
    return unbounded(*Instances.back().Ghost);
  return Tuples.size() > MaxValuations ? tooManyValues() : Error::success();
}

Expected<std::optional<LoweredRule>> GhostExpander::expand(bool KeepFaults) {
  Dims = L.support(G.labels());
  llvm::erase_if(Dims, [&](DimId D) { return !definedGhostIn(L.describe(D)); });
  ValuationIds.clear();
  Tuples.clear();
  SmallVector<Value> Initial;
  for (const Instance &I : Instances)
    Initial.push_back(I.Initial);
  intern(Initial);

  LoweredRule Result;
  Result.G.Accept = G.Accept;
  InternTable States(2);
  for (StateId S : G.Starts)
    Result.G.Starts.push_back(States.insert({S, 0}));
  llvm::DenseMap<uint32_t, std::unique_ptr<Valuation>> Described;
  for (StateId Id = 0; Id != States.size(); ++Id) {
    if (Error E = Limits.check(States.size(), "the rule with its ghosts"))
      return E;
    uint32_t S = States[Id][0], Number = States[Id][1];
    if (S == NoState) {
      Result.G.addState(true, Edge{TrueLabel, Id});
      continue;
    }
    std::unique_ptr<Valuation> &Slot = Described[Number];
    if (!Slot)
      if (Error E = describe(Number, *(Slot = std::make_unique<Valuation>())))
        return E;
    if (Instances.size() != Initial.size())
      return std::nullopt;

    Valuation &Now = *Slot;
    auto Meaning = [&](DimId D) -> std::optional<Label> {
      auto It = Now.Predicates.find(D);
      return It == Now.Predicates.end() ? std::optional<Label>() : It->second;
    };
    Result.G.addState(!KeepFaults && G.isFinal(S));
    Label Faulty = Now.LabelFaults;
    for (Edge E : G.edges(S)) {
      Label On = L.compose(E.On, Meaning, Now.Composed);
      Faulty = L.disjoin(Faulty, L.conjoin(On, Now.UpdateFaults));
      for (Edge Step : Now.Steps)
        if (Label Both = L.conjoin(On, Step.On); Both != FalseLabel)
          Result.G.addEdge(Both, States.insert({E.To, Step.To}), E.Marks);
    }
    for (auto &[On, Why] : Now.Faults)
      if (!Result.Fault && L.intersects(On, Faulty))
        Result.Fault = Why;
    if (KeepFaults && Faulty != FalseLabel)
      Result.G.addEdge(Faulty, States.insert({NoState, 0}));
  }
  if (KeepFaults)
    Result.G.dropMarks(false);
  return Result;
}

Expected<LoweredRule> fvs::expandGhosts(Module &M, const Rule &R,
                                        ArrayRef<Binding> Bindings,
                                        const Graph &G, bool KeepFaults,
                                        Budget &Limits) {
  GhostExpander Expander(M, R, Bindings, G, Limits);
  while (true) {
    Expected<std::optional<LoweredRule>> Result = Expander.expand(KeepFaults);
    if (!Result)
      return Result.takeError();
    if (*Result)
      return std::move(**Result);
  }
}

Graph fvs::addClosingStep(Module &M, const Graph &G) {
  Letters &L = M.Labels;
  // For each state, the signals with which an other step leads to a final one.
  std::vector<Label> Closes(G.numStates(), FalseLabel);
  auto IsChosen = [&](DimId D) {
    return D == Letters::EventDim || L.describe(D).isGhost();
  };
  Diagram::Memo Done;
  for (StateId S : G.states())
    for (Edge E : G.edges(S))
      if (G.isFinal(E.To))
        Closes[S] =
            L.disjoin(Closes[S], L.exists(L.conjoin(E.On, L.event(nullptr)),
                                          IsChosen, Done));

  Graph Result;
  Result.Accept = G.Accept;
  InternTable States(2);
  for (StateId S : G.Starts)
    Result.Starts.push_back(States.insert({S, holdsAt(M, Closes[S], Step())}));
  for (StateId Id = 0; Id != States.size(); ++Id) {
    Result.addState(States[Id][1]);
    for (Edge E : G.edges(States[Id][0]))
      for (bool IsFinal : {true, false}) {
        Label On = IsFinal ? L.conjoin(E.On, Closes[E.To])
                           : L.subtract(E.On, Closes[E.To]);
        if (On != FalseLabel)
          Result.addEdge(On, States.insert({E.To, IsFinal}), E.Marks);
      }
  }
  return Result;
}
