//===- System.cpp - The states and steps of any system --------------------===//

#include "Systems.h"
#include "fvs/Engine/Describe.h"
#include "fvs/IR/Network.h"
#include "fvs/Support/Error.h"
#include "fvs/Support/Lexer.h"

using namespace fvs;

StateView::~StateView() = default;
System::~System() = default;

void Write::spellOut(Context &Ctx, StateView &Before) {
  if (!Drops)
    return;
  SmallVector<Value, 8> List(
      Ctx.parts(Before.read(Slot, Path)).drop_front(*Drops));
  llvm::append_range(List, Ctx.parts(Val));
  Val = Ctx.tuple(List);
  Drops.reset();
}

System::System(Module &M, const Unit &U, size_t NumControlStates) : M(M), U(U) {
  Value Last = std::max<Value>(NumControlStates, 1) - 1;
  Slots.push_back(M.Ctx.create(Variable{.Ty = M.Ctx.rangeType(0, Last)}));
}

Expected<std::unique_ptr<System>> System::create(Module &M, const Unit &U) {
  if (const auto *Flat = dyn_cast<Automaton>(&U))
    return makeFlatSystem(M, *Flat);
  if (const auto *Whole = dyn_cast<Composition>(&U))
    return makeMachineSystem(M, *Whole);
  const auto *Guarded = dyn_cast<GuardedAutomaton>(&U);
  if (!Guarded)
    return inputError(U.Loc, "'" + U.Name +
                                 "' is not an automaton, so it cannot be run");
  if (!Guarded->Params.empty())
    return inputError(U.Loc, "'" + U.Name +
                                 "' has parameters, so it cannot run alone");
  return makeGuardedSystem(M, *Guarded);
}

std::vector<Successor> System::successors(const State &S, StepFilter Filter) {
  std::vector<Successor> Result;
  WholeState View(*this, S);
  forEachMove(View, Filter, [&](const Move &Made, ArrayRef<Write> Writes) {
    Result.push_back({Made, S});
    State &To = Result.back().To;
    for (const Write &W : Writes)
      To[W.Slot] = M.Ctx.replace(*Slots[W.Slot]->Ty, To[W.Slot], W.Path, W.Val);
  });
  return Result;
}

Answer System::isFinal(const State &S) {
  WholeState View(*this, S);
  return isFinal(View);
}

Answer System::invariant(unsigned Index, const State &S) {
  WholeState View(*this, S);
  return invariant(Index, View);
}

Answer System::signal(const Signal &Sig, ArrayRef<Value> Args, const State &S) {
  WholeState View(*this, S);
  return signal(Sig, Args, View);
}

Answer System::evaluate(const Expr &E, const State &S) {
  WholeState View(*this, S);
  return evaluate(E, View);
}

std::string System::describe(const State &S, const State *Before) const {
  // One that was read as text need not have the layout that lowering gives.
  if (const auto *A = dyn_cast<GuardedAutomaton>(&U);
      A && A->Peers && !Before && Slots.size() > 1 &&
      Slots[1] == A->Peers->Members[0].Control)
    return describeNetwork(M.Ctx, *A->Peers, Slots, S);
  return describeState(M.Ctx, controlName(S[0]), Slots, S,
                       Before ? *Before : ArrayRef<Value>());
}
