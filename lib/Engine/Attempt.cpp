//===- Attempt.cpp - The moves of one transition --------------------------===//
//
// A parameter is tried at every value only if nothing fixes it: an argument, or
// a conjunct `p == e` or `p in c` of the guard or of a leading `require`.
//
//===----------------------------------------------------------------------===//

#include "GuardedSystem.h"
#include "llvm/Support/MathExtras.h"

using namespace fvs;

Failure GuardedSystem::tooManyValues(StringRef Name, const Type &T,
                                     Location Loc) {
  return {
      Failure::TooLarge,
      ("'" + Name + ": " + T.str() + "' has too many values to try one by one")
          .str(),
      Loc};
}

std::optional<Value> GuardedSystem::Attempt::enabled(const Expr &Label) {
  std::optional<Failure> Fault;
  bool Found = false;
  Sys.Outgoing.forEachCandidate(View, [&](unsigned Index) {
    if (Found)
      return;
    Attempt Inner(Sys, View);
    Inner.Eval.Bindings = Eval.Bindings;
    Inner.Matching = &Label;
    Inner.fire({Index}, [&](const Move &Made, ArrayRef<Write>) {
      Found |= !Made.Fault;
      Fault = Fault ? Fault : Made.Fault;
    });
  });
  if (Found)
    return 1;
  if (Fault)
    return Eval.fail(Fault->K, Fault->Loc, Fault->Message);
  return 0;
}

std::optional<Value> GuardedSystem::Attempt::read(const Expr &Leaf,
                                                  ArrayRef<Value> Args,
                                                  ArrayRef<Value> Path) {
  if (Leaf.K == Expr::IsEvent)
    return T && T->Ev == Leaf.Ev;
  if (Leaf.K == Expr::Argument && T && T->Ev == Leaf.Ev) {
    std::optional<Value> Whole = Bound[Leaf.Imm];
    return Whole ? Ctx.select(*Leaf.Ty, *Whole, Path) : Whole;
  }
  bool IsSignal =
      Leaf.K == Expr::Observe && llvm::is_contained(Sys.Signals, Leaf.Sig);
  if (!IsSignal && Leaf.K != Expr::Enabled)
    return Executor::read(Leaf, Args, Path);
  if (Sys.Nesting == MaxNesting)
    return Eval.fail(Failure::ModelError, Leaf.Loc,
                     "'" + Leaf.str(Ctx) + "' depends on itself");
  ++Sys.Nesting;
  std::optional<Value> V;
  if (!IsSignal)
    V = enabled(Leaf.op(0));
  else if (Answer Got = Sys.signal(*Leaf.Sig, Args, View); Got.Fault)
    Eval.fail(Got.Fault->K, Got.Fault->Loc, Got.Fault->Message);
  else
    V = Ctx.select(*Leaf.Ty, Got.Val, Path);
  --Sys.Nesting;
  return V;
}

bool GuardedSystem::Attempt::solve(Solution S, const Type &Ty,
                                   SmallVectorImpl<Value> &Values) {
  if (!S.Source)
    return false;
  if (S.IsMember) {
    if (!Eval.members(*S.Source, Values))
      return false;
    llvm::sort(Values,
               [&](Value A, Value B) { return Ctx.compare(Ty, A, B) < 0; });
    Values.erase(llvm::unique(Values), Values.end());
  } else if (Evaluator::Result V = Eval.evaluate(*S.Source)) {
    Values.push_back(*V);
  } else {
    return false;
  }
  llvm::erase_if(Values, [&](Value V) { return !Ctx.contains(Ty, V); });
  return true;
}

Move GuardedSystem::Attempt::makeMove() const {
  Move Made{.Taken = {.Ev = T->Ev}, .Origin = Act->Transition};
  // A machine asks its other operands about as much of a fault as is known.
  if (Matching || !llvm::is_contained(Bound, std::nullopt))
    for (size_t I = 0; I != Bound.size() && Bound[I]; ++I)
      Made.Taken.Args.push_back(*Bound[I]);
  return Made;
}

void GuardedSystem::Attempt::report(Failure Why) {
  Move Made = makeMove();
  Made.Fault = std::move(Why);
  if (!Made.Fault->Loc.isValid())
    Made.Fault->Loc = T->Loc;
  Sink(Made, {});
}

void GuardedSystem::Attempt::fire(const Action &Fixed, MoveSink To) {
  Act = &Fixed;
  T = &Sys.A.Transitions[Fixed.Transition];
  Sink = To;
  Bound = Fixed.Args;
  Bound.resize(numParams(*T));
  if (Matching) {
    if (Eval.evaluate(*Matching) == 0)
      return;
    Conjuncts All;
    addConjuncts(Matching, All);
    for (auto [Param, Arg] : llvm::enumerate(Bound)) {
      Solution S = solveParameter(All, /*IsLarge=*/true, *T->Ev, Param);
      SmallVector<Value, 1> Values;
      if (Arg || S.IsMember || !solve(S, *T->Ev->Params[Param].Ty, Values))
        continue;
      if (Values.empty())
        return;
      Arg = Values[0];
    }
  }
  // An argument that cannot be evaluated is an error only where the guard
  // holds, which complete() finds out.
  for (auto [Param, Arg] : llvm::enumerate(T->Args))
    if (Evaluator::Result V = Arg ? Eval.evaluate(*Arg) : std::nullopt) {
      if (Bound[Param].value_or(*V) != *V)
        return;
      Bound[Param] = V;
    }
  bindNext();
}

Solution GuardedSystem::Attempt::solution(unsigned Param) const {
  return Sys.Solutions[Act->Transition][Param];
}

void GuardedSystem::Attempt::bindNext() {
  SmallVector<unsigned, 4> Open;
  for (unsigned Param = 0; Param + T->Returns < Bound.size(); ++Param)
    if (!Bound[Param])
      Open.push_back(Param);
  if (Open.empty())
    return complete();
  if (T->Guard && Eval.evaluate(*T->Guard) == 0)
    return;

  auto Try = [&](unsigned Param, ArrayRef<Value> Values) {
    for (Value V : Values) {
      Bound[Param] = V;
      bindNext();
    }
    Bound[Param].reset();
  };
  auto TypeOf = [&](unsigned P) -> const Type & {
    return *T->Ev->Params[P].Ty;
  };
  for (unsigned Param : Open) {
    SmallVector<Value, 4> Values;
    Solution S = solution(Param);
    if (solve(S, TypeOf(Param), Values))
      return Try(Param, Values);
    // Whatever should fix it fails, so one value is enough to meet that error.
    bool Fails = (S.Source && Eval.failure().K == Failure::ModelError) ||
                 (Param < T->Args.size() && T->Args[Param]);
    if (Fails && isLarge(Ctx, TypeOf(Param)))
      return Try(Param, Ctx.defaultValue(TypeOf(Param)));
  }
  unsigned Param = *llvm::min_element(Open, [&](unsigned A, unsigned B) {
    return Ctx.canList(TypeOf(A)) > Ctx.canList(TypeOf(B));
  });
  uint64_t Count = 1;
  for (unsigned Other : Open)
    if (!solution(Other).Source)
      Count = llvm::SaturatingMultiply(Count, countValues(Ctx, TypeOf(Other)));
  if (Count <= Context::MaxListedValues && Ctx.canList(TypeOf(Param)))
    return Try(Param, Ctx.allValues(TypeOf(Param)));
  Param = *llvm::max_element(Open, [&](unsigned A, unsigned B) {
    return countValues(Ctx, TypeOf(A)) < countValues(Ctx, TypeOf(B));
  });
  report(tooManyValues(T->Ev->Params[Param].Name, TypeOf(Param), T->Loc));
}

void GuardedSystem::Attempt::complete() {
  if (Matching && Eval.evaluate(*Matching) == 0)
    return;
  if (T->Guard) {
    Evaluator::Result Holds = Eval.evaluate(*T->Guard);
    if (!Holds)
      return report(Eval.failure());
    if (!*Holds)
      return;
  }
  for (auto [Param, Arg] : llvm::enumerate(T->Args))
    if (Arg && !Eval.evaluate(*Arg)) {
      std::optional<Value> Guess = std::exchange(Bound[Param], std::nullopt);
      report(Eval.failure());
      Bound[Param] = Guess;
      return;
    }

  if (Act->Choice)
    Eval.Bindings.emplace_back(T->Body[0].Var, *Act->Choice);
  Branches All = run(Act->Choice ? T->Body[0].Body : T->Body);
  if (Act->Choice)
    Eval.Bindings.pop_back();
  for (Failure &Why : std::exchange(Faults, {}))
    report(std::move(Why));
  for (Branch &B : All) {
    if (!T->Returns) {
      finish(B);
    } else if (!B.Returned) {
      report({Failure::ModelError, "the action ends without a result"});
    } else if (Bound.back().value_or(*B.Returned) == *B.Returned) {
      std::optional<Value> Wanted = std::exchange(Bound.back(), B.Returned);
      finish(B);
      Bound.back() = Wanted;
    }
  }
}

void GuardedSystem::Attempt::finish(Branch &B) {
  if (Evaluator::Result Holds = Matching ? Eval.evaluate(*Matching) : 1;
      Holds != 1)
    return Holds ? void() : report(Eval.failure());
  Move Made = makeMove();
  for (auto [Index, Steps] : llvm::enumerate(FairSteps)) {
    llvm::append_range(Eval.Bindings, Steps.Bindings);
    Evaluator::Result Serves = Eval.evaluate(*Steps.E);
    Eval.Bindings.clear();
    if (!Serves)
      report(Eval.failure());
    else if (*Serves)
      Made.Serves.push_back(Index);
  }
  SmallVector<Write, 4> Writes;
  if (T->To != T->From)
    Writes.push_back({.Val = T->To});
  for (auto [Slot, V] : B.Applied)
    Writes.push_back({Slot, {}, V});
  Writes.append(B.Pending);
  Sink(Made, Writes);
}
