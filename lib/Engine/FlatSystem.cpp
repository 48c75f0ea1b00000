//===- FlatSystem.cpp - Running an automaton without variables ------------===//

#include "Systems.h"
#include "fvs/Engine/LookAhead.h"
#include "fvs/Engine/Sampling.h"
#include "fvs/IR/Sweeper.h"
#include "llvm/ADT/DenseSet.h"

using namespace fvs;

namespace {

class FlatSystem final : public System {
public:
  FlatSystem(Module &M, const Automaton &A);

  Error forEachStart(function_ref<Error(const Successor &)> Visit,
                     ArrayRef<Binding> Given) override {
    for (StateId Start : A.G.Starts)
      if (Error E = Visit({{}, {Start}}))
        return E;
    return Error::success();
  }
  std::string controlName(Value Control) const override {
    return A.StateNames.empty() ? std::to_string(Control)
                                : A.StateNames[Control].str();
  }
  void forEachMove(StateView &S, StepFilter Filter, MoveSink Sink) override;
  Answer isFinal(StateView &S) override { return {A.G.isFinal(S.read(0))}; }
  Answer invariant(unsigned Index, StateView &S) override {
    return {!Broken.contains({Index, S.read(0)})};
  }
  Answer signal(const Signal &Sig, ArrayRef<Value> Args,
                StateView &S) override {
    llvm_unreachable("a flat automaton defines no signal");
  }
  Answer evaluate(const Expr &E, StateView &S) override {
    return {0, Failure{.Message = "a flat automaton has no variables"}};
  }
  Expected<Pieces> split() override {
    auto All = llvm::seq<unsigned>(Invariants.size());
    return Pieces{1, {All.begin(), All.end()}, {}, A.G.Accept};
  }
  void runAction(unsigned Action, StateView &S, MoveSink Sink) override {
    forEachMove(S, {}, Sink);
  }
  Answer invariantPart(unsigned Part, StateView &S) override {
    return invariant(Part, S);
  }

private:
  ArrayRef<Move> movesIn(Label On);
  void forEachStep(Label On, StepFilter Filter, function_ref<void(Move)> Visit);

  const Automaton &A;
  llvm::DenseSet<std::pair<unsigned, StateId>> Broken;
  llvm::DenseMap<StateId, const Fault *> Errors;
  llvm::DenseMap<Label, std::vector<Move>> Listed;
};

} // namespace

FlatSystem::FlatSystem(Module &M, const Automaton &A)
    : System(M, A, A.G.numStates()), A(A) {
  HasInternalSteps = A.G.hasInternalEdges();
  llvm::StringMap<unsigned> Numbers;
  for (const Fault &F : A.Faults) {
    if (F.Invariant.empty()) {
      Errors[F.State] = &F;
      continue;
    }
    auto [Entry, IsNew] = Numbers.try_emplace(F.Invariant, Invariants.size());
    if (IsNew)
      Invariants.push_back({F.Invariant.str(), F.Loc});
    Broken.insert({Entry->second, F.State});
  }
}

/// One move for each event and arguments in \p On.
ArrayRef<Move> FlatSystem::movesIn(Label On) {
  constexpr size_t MaxSteps = 1 << 14;
  auto [Entry, IsNew] = Listed.try_emplace(On);
  std::vector<Move> &Moves = Entry->second;
  if (!IsNew)
    return Moves;
  Letters &L = M.Labels;
  for (Label Left = L.subtract(On, L.event(nullptr)); Left != FalseLabel;) {
    std::optional<Step> Sample = sampleStep(M, Left);
    if (Sample)
      Sample->Signals.clear();
    Label Those = Sample ? L.conjoin(Left, L.step(*Sample)) : FalseLabel;
    if (Those == FalseLabel || Moves.size() == MaxSteps) {
      Moves.push_back(
          {.Fault = Failure{Failure::TooLarge,
                            "an edge has too many steps to list", A.Loc}});
      break;
    }
    Sweeper::keep(M.Ctx, Sample->Args);
    Moves.push_back({.Taken = *Sample, .On = Those});
    Left = L.subtract(Left, Those);
  }
  return Moves;
}

void FlatSystem::forEachStep(Label On, StepFilter Filter,
                             function_ref<void(Move)> Visit) {
  if (Filter.Exactly) {
    Step Bare{Filter.Exactly->Ev, Filter.Exactly->Args};
    if (!Bare.Ev)
      return;
    // The signals stay open, for the caller to compare.
    std::vector<DimId> Dims = M.Labels.support(On);
    size_t NumDims = Dims.size();
    llvm::erase_if(Dims, [&](DimId D) {
      return dependsOn(M.Labels.describe(D),
                       [](const Signal *) { return true; });
    });
    // A label for each step of a log would never be freed.
    Label Those = Dims.size() != NumDims
                      ? M.Labels.conjoin(On, letterOf(M, Bare, Dims))
                  : holdsAt(M, On, Bare) ? TrueLabel
                                         : FalseLabel;
    if (Those != FalseLabel)
      Visit({.Taken = Bare, .On = Those});
    return;
  }
  for (const Move &Made : movesIn(On)) {
    StepEnvironment Env(M.Ctx, Made.Taken);
    if (!Filter.Matching || Made.Fault ||
        Evaluator(M.Ctx, Env).evaluate(*Filter.Matching) == 1)
      Visit(Made);
  }
}

void FlatSystem::forEachMove(StateView &S, StepFilter Filter, MoveSink Sink) {
  StateId From = S.read(0);
  if (const Fault *F = Errors.lookup(From))
    return Sink(
        {.Fault = Failure{Failure::ModelError, F->Message.str(), F->Loc}}, {});
  for (Edge E : A.G.edges(From)) {
    auto Take = [&](Move Made) {
      Made.Marks = E.Marks;
      Sink(Made, Write{.Val = E.To});
    };
    if (E.On != InternalLabel && Filter.Visible)
      forEachStep(E.On, Filter, Take);
    else if (E.On == InternalLabel && Filter.Internal && !Filter.Matching)
      Take({});
  }
}

std::unique_ptr<System> fvs::makeFlatSystem(Module &M, const Automaton &A) {
  return std::make_unique<FlatSystem>(M, A);
}
