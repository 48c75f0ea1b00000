//===- MachineSignals.cpp - What the rules in a machine see of its state --===//

#include "MachineSystem.h"
#include "fvs/Engine/LookAhead.h"
#include "fvs/Engine/StateSpace.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace fvs;

namespace {
/// A state, once some writes have been made to it.
class LaterView final : public StateView {
public:
  LaterView(const System &Sys, StateView &Before, ArrayRef<Write> Writes)
      : Sys(Sys), Before(Before), Writes(Writes) {}

  Value read(unsigned Slot, ArrayRef<Value> Path) override {
    if (llvm::none_of(Writes, [&](const Write &W) { return W.Slot == Slot; }))
      return Before.read(Slot, Path);
    Context &Ctx = Sys.module().Ctx;
    const Type &T = *Sys.slots()[Slot]->Ty;
    Value Whole = Before.read(Slot);
    for (const Write &W : Writes)
      if (W.Slot == Slot)
        Whole = Ctx.replace(T, Whole, W.Path, W.Val);
    return Ctx.select(T, Whole, Path);
  }

private:
  const System &Sys;
  StateView &Before;
  ArrayRef<Write> Writes;
};
} // namespace

/// Adds those of \p Among that \p D depends on.
static void addSignalsOf(const Dimension &D, ArrayRef<const Signal *> Among,
                         SmallVectorImpl<const Signal *> &Found) {
  for (const Signal *Sig : Among)
    if (!llvm::is_contained(Found, Sig) &&
        dependsOn(D, [&](const Signal *Read) { return Read == Sig; }))
      Found.push_back(Sig);
}

void MachineSystem::findWatched(Operand &O) {
  const auto *Flat = dyn_cast<Automaton>(&O.Sys->unit());
  if (!Flat || Flat->isSystem() || Signals.empty())
    return;
  for (DimId D : M.Labels.support(Flat->G.labels()))
    addSignalsOf(M.Labels.describe(D), Signals, O.Watched);
}

/// A signal is that of the first leaf to define it among those that move, then
/// those that run, and then all.
Answer MachineSystem::signalIn(const Plan &P, const Signal &Sig,
                               ArrayRef<Value> Args) {
  SmallVector<unsigned> Order(P.Movers.begin(), P.Movers.end());
  forEachRunning(Root, planAt(*From).Cells,
                 [&](unsigned Index) { Order.push_back(Index); });
  llvm::append_range(Order, llvm::seq<unsigned>(Leaves.size()));
  unsigned Index = *llvm::find_if(Order, [&](unsigned I) {
    return llvm::is_contained(Leaves[I].Of->Sys->signals(), &Sig);
  });
  LeafView View(*this, Index, *From, P);
  return Leaves[Index].Of->Sys->signal(Sig, Args, View);
}

/// Every instance of each signal.
std::vector<SignalValue>
MachineSystem::signalsIn(const Plan &P, ArrayRef<const Signal *> Which,
                         std::optional<Failure> &Fault) {
  std::vector<SignalValue> Values;
  for (const Signal *Sig : Which)
    if (Error E = forEachInstance(M.Ctx, *Sig, [&](ArrayRef<Value> Args) {
          Answer Got = signalIn(P, *Sig, Args);
          Fault = Got.Fault ? Got.Fault : Fault;
          Values.push_back({Sig, SmallVector<Value, 1>(Args), Got.Val});
          return Error::success();
        }))
      Fault = {Failure::TooLarge, toString(std::move(E)), Sig->Loc};
  return Values;
}

/// What is left of \p On at the step \p Taken, once the machine's own signals
/// have their values.
Label MachineSystem::withSignals(Label On, Step Taken, const Plan &P,
                                 std::optional<Failure> &Fault) {
  if (Signals.empty())
    return On;
  Letters &L = M.Labels;
  auto IsOwn = [&](const Signal *Sig) {
    return llvm::is_contained(Signals, Sig);
  };
  SmallVector<DimId> Decided;
  SmallVector<const Signal *> InPredicates;
  for (DimId D : L.support(On)) {
    const Dimension &Meaning = L.describe(D);
    if (!dependsOn(Meaning, IsOwn) || dependsOn(Meaning, std::not_fn(IsOwn)))
      continue;
    Decided.push_back(D);
    if (Meaning.Test)
      addSignalsOf(Meaning, Signals, InPredicates);
    else if (Answer Got = signalIn(P, *Meaning.Sig, Meaning.Args); Got.Fault)
      Fault = Got.Fault;
    else
      On = L.conjoin(On, L.signalIs(*Meaning.Sig, Meaning.Args, Got.Val));
  }
  Taken.Signals = signalsIn(P, InPredicates, Fault);
  StepEnvironment Env(M.Ctx, Taken);
  for (DimId D : Decided)
    if (const Expr *Test = L.describe(D).Test; Test && !Fault)
      On = L.conjoin(
          On, L.equals(D, Evaluator(M.Ctx, Env).evaluate(*Test).value_or(0)));
  Diagram::Memo Known;
  return L.exists(
      On, [&](DimId D) { return llvm::is_contained(Decided, D); }, Known);
}

bool MachineSystem::changesSignals(const Plan &P, const Joint &J,
                                   const Operand &Rule) {
  // A signal that fails is reported where the search finds that state.
  std::optional<Failure> Fault;
  std::vector<SignalValue> Old = signalsIn(P, Rule.Watched, Fault);
  SmallVector<Write, 8> Writes = writesOf(P, J);
  LaterView After(*this, *From, Writes);
  llvm::SaveAndRestore<StateView *> Later(From, &After);
  std::vector<SignalValue> New = signalsIn({}, Rule.Watched, Fault);
  if (Fault)
    return Fault->K != Failure::ModelError;
  return llvm::any_of(llvm::zip_equal(Old, New), [](auto Both) {
    return std::get<0>(Both).Val != std::get<1>(Both).Val;
  });
}

/// Whether the signals after a step leave some rule no way to go on or to end.
bool MachineSystem::breaksRule(const Plan &P, ArrayRef<Write> Writes) {
  if (Signals.empty())
    return false;
  LaterView After(*this, *From, Writes);
  llvm::SaveAndRestore<StateView *> Later(From, &After);
  bool IsBroken = false;
  forEachRunning(Root, P.Cells, [&](unsigned Index) {
    const Leaf &L = Leaves[Index];
    if (L.Of->Watched.empty() || L.IsInterleaved)
      return;
    std::optional<Failure> Fault;
    std::vector<SignalValue> Shown = signalsIn({}, L.Of->Watched, Fault);
    const Graph &G = cast<Automaton>(L.Of->Sys->unit()).G;
    IsBroken |= !Fault && llvm::none_of(G.edges(After.read(L.FirstSlot, {})),
                                        [&](Edge E) {
                                          return canHoldWith(M, E.On, Shown);
                                        });
  });
  return IsBroken;
}

/// The moves of a rule at a step with no event.
MachineSystem::Joints MachineSystem::otherSteps(unsigned Index, const Plan &P) {
  const Leaf &L = Leaves[Index];
  Joints Result;
  StateId At = LeafView(*this, Index, *From, P).read(0, {});
  for (Edge E : cast<Automaton>(L.Of->Sys->unit()).G.edges(At)) {
    Move Made{.Marks = marksOf(L, E.Marks)};
    Label Other = M.Labels.conjoin(E.On, M.Labels.event(nullptr));
    // No trace shows this step, so the free signals may be as the rule likes.
    if (withSignals(Other, {}, P, Made.Fault) != FalseLabel)
      Result.push_back({Made, {{L.FirstSlot, {}, E.To}}});
  }
  return Result;
}
