//===- System.cpp - The states and steps of any system --------------------===//

#include "Systems.h"
#include "fvs/Support/Error.h"
#include "fvs/Support/Lexer.h"
#include "llvm/ADT/StringExtras.h"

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

/// Adds "place = value" for each smallest part in which the values differ.
static void describeChange(Context &Ctx, const std::string &Place,
                           const Type &T, Value Old, Value New,
                           std::vector<std::string> &Parts) {
  if (Old == New)
    return;
  if (T.K != Type::Map || !Ctx.canList(*T.Key)) {
    Parts.push_back(Place + " = " + Ctx.str(T, New));
    return;
  }
  for (Value Key : Ctx.allValues(*T.Key))
    describeChange(Ctx, Place + "[" + Ctx.str(*T.Key, Key) + "]", *T.Element,
                   Ctx.lookup(T, Old, Key), Ctx.lookup(T, New, Key), Parts);
}

/// Whether \p V is a message's field or a nonterminal's parameter that is kept
/// in a list, which is empty while it has no value.
static bool isOptional(const Variable &V) {
  bool HasOpaque = false;
  V.Ty->walk([&](const Type &T) { HasOpaque |= T.K == Type::Opaque; });
  return HasOpaque && V.Name.contains('.') && V.Ty->K == Type::List &&
         V.Ty->Low == 0 && V.Ty->High == 1;
}

std::string System::describe(const State &S, const State *Before) const {
  std::vector<std::string> Parts;
  if (std::string Name = controlName(S[0]);
      !Name.empty() && (!Before || (*Before)[0] != S[0]))
    Parts.push_back("at " + Name);
  for (size_t I = 1; I != Slots.size(); ++I) {
    const Variable &V = *Slots[I];
    if (isOptional(V)) {
      if (S[I] && (!Before || (*Before)[I] != S[I]))
        Parts.push_back(V.Name.str() + " = " +
                        M.Ctx.str(*V.Ty->Element, M.Ctx.parts(S[I])[0]));
      continue;
    }
    if (V.Name.empty())
      continue;
    if (Before)
      describeChange(M.Ctx, V.Name.str(), *V.Ty, (*Before)[I], S[I], Parts);
    else
      Parts.push_back(V.Name.str() + " = " + M.Ctx.str(*V.Ty, S[I]));
  }
  return llvm::join(Parts, ", ");
}
