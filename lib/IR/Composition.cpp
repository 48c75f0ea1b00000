//===- Composition.cpp - Operators over other units -----------------------===//

#include "fvs/IR/Composition.h"
#include "fvs/IR/Module.h"

using namespace fvs;
using llvm::BitVector;

void Term::walk(function_ref<void(const Term &)> Visit) const {
  Visit(*this);
  for (const Term &Operand : Operands)
    Operand.walk(Visit);
}

void Term::forEachReference(function_ref<void(const Term &)> Visit) const {
  walk([&](const Term &T) {
    if (T.K == Reference)
      Visit(T);
  });
}

void Term::updateReferences(function_ref<void(Term &)> Update) {
  if (K == Reference)
    Update(*this);
  for (Term &Operand : Operands)
    Operand.updateReferences(Update);
}

/// A label that does not name its events, such as `!a`, offers all.
static BitVector namedBy(const Expr &Test, size_t NumEvents) {
  BitVector Result(NumEvents, Test.K != Expr::IsEvent && Test.K != Expr::Or);
  if (Test.K == Expr::IsEvent)
    Result.set(Test.Ev->Index);
  for (const Expr *Op : Test.Ops) {
    if (Test.K == Expr::And)
      Result &= namedBy(*Op, NumEvents);
    else if (Test.K == Expr::Or)
      Result |= namedBy(*Op, NumEvents);
  }
  return Result;
}

BitVector Term::offers(const Alphabet &Symbols) const {
  size_t NumEvents = Symbols.events().size();
  if (K == Step)
    return namedBy(*Test, NumEvents);
  BitVector Result(NumEvents,
                   K == Synchronous || (Target && !Target->isSystem()));
  for (const Event *E : Target ? Target->Shows.Offers : Events)
    Result.set(E->Index);
  for (const Term &Operand : Operands) {
    if (K == Synchronous)
      Result &= Operand.offers(Symbols);
    else
      Result |= Operand.offers(Symbols);
  }
  return Result;
}

void Composition::deriveInterface(const Alphabet &Symbols) {
  BitVector Offered = Root.offers(Symbols), Observable(Offered.size());
  bool AllEndless = true;
  Root.walk([&](const Term &T) {
    AllEndless &= T.K != Term::Step;
    if (!T.Target || !T.Target->isSystem())
      return;
    AllEndless &= T.Target->Shows.IsEndless;
    for (const Event *E : T.Target->Shows.Observable)
      Observable.set(E->Index);
  });
  Shows = {.IsEndless = AllEndless};
  for (unsigned Index : Offered.set_bits()) {
    Shows.Offers.push_back(Symbols.events()[Index]);
    if (Observable[Index])
      Shows.Observable.push_back(Symbols.events()[Index]);
  }
}

bool fvs::stopsOnlyWhenStuck(const Unit &U) {
  bool Result = U.Shows.IsEndless || U.Shows.KeepsGoing;
  if (const auto *Whole = dyn_cast<Composition>(&U))
    Whole->Root.forEachReference([&](const Term &T) {
      Result = Result || stopsOnlyWhenStuck(*T.Target);
    });
  return Result;
}

UnitReplacer::UnitReplacer(Module &M) {
  for (std::unique_ptr<Unit> &U : M.Units)
    if (const auto *Whole = dyn_cast<Composition>(U.get()))
      Whole->Root.forEachReference([&](const Term &T) {
        if (auto &Own = Users[T.Target]; Own.empty() || Own.back() != &U)
          Own.push_back(&U);
      });
}

void UnitReplacer::replace(std::unique_ptr<Unit> &Old,
                           std::unique_ptr<Unit> New) {
  auto Places = std::exchange(Users[Old.get()], {});
  for (std::unique_ptr<Unit> *Place : Places)
    if (auto *Whole = dyn_cast<Composition>(Place->get()))
      Whole->Root.updateReferences([&](Term &T) {
        if (T.Target == Old.get())
          T.Target = New.get();
      });
  Users[New.get()] = std::move(Places);
  Old = std::move(New);
}
