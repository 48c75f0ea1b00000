//===- Bounds.cpp - How many values a unit ranges over --------------------===//

#include "fvs/Analysis/Bounds.h"
#include "fvs/IR/Automaton.h"
#include "fvs/IR/Composition.h"
#include "fvs/IR/Rule.h"

using namespace fvs;

namespace {

struct BoundsCollector {
  Bounds &Result;

  void add(const Type &Whole) {
    Whole.walk([&](const Type &T) {
      if (T.K == Type::Opaque)
        Result[T.Name.empty() ? "opaque" : T.Name] = T.SearchSize;
    });
  }
  void add(const Event &E) {
    for (const Field &Param : E.Params)
      add(*Param.Ty);
  }
  void add(const Expr *Root) {
    if (Root)
      Root->walk([&](const Expr &E) {
        add(*E.Ty);
        if (E.Fn)
          add(E.Fn->Body);
      });
  }
  void add(ArrayRef<Stmt> Body) {
    for (const Stmt &S : Body) {
      add(S.Val);
      add(S.Body);
      add(S.Else);
    }
  }
  void add(const Rule &R) {
    for (const Variable *Param : R.Params)
      add(*Param->Ty);
    for (const Clause &C : R.Clauses)
      C.forEachLabel([&](const Expr &E) { add(&E); });
    for (const Signal *S : R.signals())
      for (const GhostClause &Definition : S->Clauses) {
        add(Definition.When);
        add(Definition.Val);
      }
  }
  void add(const Module &M, const Composition &Whole) {
    Whole.Root.walk([&](const Term &T) {
      add(T.Test);
      if (T.Var)
        add(*T.Var->Ty);
      if (T.Target)
        addBounds(M, *T.Target, Result);
    });
  }
  void add(const GuardedAutomaton &A) {
    for (const StateVariable &V : A.Variables)
      add(*V.Var->Ty);
    for (const Transition &T : A.Transitions) {
      if (T.Ev)
        add(*T.Ev);
      add(T.Guard);
      add(T.Body);
    }
    for (const Invariant &I : A.Invariants)
      add(I.Holds);
  }
};

} // namespace

void fvs::addBounds(const Module &M, const Unit &U, Bounds &Result) {
  BoundsCollector Collector{Result};
  for (const Event *E : U.Shows.Offers)
    Collector.add(*E);
  if (const auto *R = dyn_cast<Rule>(&U))
    Collector.add(*R);
  else if (const auto *Guarded = dyn_cast<GuardedAutomaton>(&U))
    Collector.add(*Guarded);
  else if (const auto *Whole = dyn_cast<Composition>(&U))
    Collector.add(M, *Whole);
  else if (const auto *Flat = dyn_cast<Automaton>(&U))
    for (DimId D : M.Labels.support(Flat->G.labels())) {
      const Dimension &Meaning = M.Labels.describe(D);
      if (Meaning.Ty)
        Collector.add(*Meaning.Ty);
      Collector.add(Meaning.Test);
    }
}

uint64_t fvs::countInstances(const Context &Ctx,
                             ArrayRef<const Variable *> Params) {
  uint64_t Count = 1;
  for (const Variable *Param : Params)
    Count = llvm::SaturatingMultiply(
        Count, Ctx.countValues(*Param->Ty).value_or(UINT64_MAX));
  return Count;
}
