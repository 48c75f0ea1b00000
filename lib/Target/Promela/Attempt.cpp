//===- Attempt.cpp - One symbolic run of a transition ---------------------===//
//
// An argument stays a variable unless a condition depends on it. Then, as for
// each `choose`, the transition is run once for each value.
//
//===----------------------------------------------------------------------===//

#include "Attempt.h"

using namespace fvs;
using namespace fvs::promela;

/// How deep signals and `enabled` may refer to one another.
static constexpr unsigned MaxNesting = 8;

size_t Script::choose(size_t Count) {
  if (Position == Choices.size())
    Choices.emplace_back(0, Count);
  return Choices[Position++].first;
}

bool Script::next() {
  Position = 0;
  while (!Choices.empty() && ++Choices.back().first == Choices.back().second)
    Choices.pop_back();
  return !Choices.empty();
}

Attempt::Attempt(Program &P, const GuardedAutomaton &A, unsigned Nesting)
    : Symbolic(P), P(P), A(A), Nesting(Nesting), Returned(P.False) {
  if (Nesting > MaxNesting)
    P.giveUp("its signals depend on themselves");
}

/// One that starts again from the state before the step.
Attempt Attempt::fresh() {
  Attempt Inner(P, A, Nesting + 1);
  Inner.Bindings = Bindings;
  return Inner;
}

Datum Attempt::observe(const Expr &E, ArrayRef<Datum> Ops) {
  for (const SignalDefinition &Definition : A.Signals) {
    if (Definition.Sig != E.Sig)
      continue;
    Attempt Inner = fresh();
    for (auto [Param, Arg] : llvm::zip_equal(E.Sig->Params, Ops))
      Inner.Bindings.emplace_back(Param, Arg);
    Datum Val = Inner.evaluate(*Definition.Val);
    for (const Trouble &T : Inner.Troubles)
      raise(T.When, T.Message, T.IsOverflow);
    return Val;
  }
  return unknown(E);
}

Datum Attempt::leaf(const Expr &E, ArrayRef<Datum> Ops) {
  switch (E.K) {
  case Expr::Read:
    for (auto [Slot, V] : llvm::enumerate(A.Variables))
      if (V.Var == E.Var)
        return Current.contains(Slot) ? Current[Slot]
                                      : P.StateVariables[Slot].second.Cells;
    return unknown(E);
  case Expr::At:
    return {P.at(E.Imm)};
  case Expr::IsEvent:
    return {E.Ev == Ev ? P.True : P.False};
  case Expr::Argument:
    return E.Ev == Ev ? Args[E.Imm] : unknown(E);
  case Expr::Observe:
    return observe(E, Ops);
  default:
    break;
  }
  std::vector<Trouble> Met;
  Term Found = enabled(E.op(0), Met);
  for (const Trouble &T : Met)
    raise(P.both(T.When, P.negate(Found)), T.Message, T.IsOverflow);
  return {Found};
}

Term Attempt::enabled(const Expr &Steps, std::vector<Trouble> &Met) {
  SmallVector<Term> Ways;
  for (const Transition &T : A.Transitions) {
    Attempt Probe = fresh();
    Probe.Ev = T.Ev;
    if (T.Ev)
      for (const Stored &Arg : P.arguments(*T.Ev))
        Probe.Args.push_back(Arg.Cells);
    if (Probe.test(Steps)->isFalse())
      continue;
    auto Match = [&](Attempt &Way) {
      Attempt Label = Way.fresh();
      Label.Ev = T.Ev;
      Label.Args = Way.Args;
      Term Matches = Label.test(Steps);
      for (Trouble &Own : Way.Troubles)
        Own.When = P.both(Own.When, Matches);
      for (const Trouble &Other : Label.Troubles)
        Way.raise(Other.When, Other.Message, Other.IsOverflow);
      Way.require(Matches);
    };
    forEachWay(T, Match, [&](Attempt &Way, ArrayRef<Stored>) {
      Ways.push_back(Way.Alive);
      llvm::append_range(Met, Way.Troubles);
    });
  }
  return P.any(Ways);
}

void Attempt::locate(const Expr &Place, Update &U) {
  if (Place.K == Expr::Read) {
    auto IsRoot = [&](const StateVariable &V) { return V.Var == Place.Var; };
    U.Slot = llvm::find_if(A.Variables, IsRoot) - A.Variables.begin();
    return;
  }
  locate(Place.op(0), U);
  U.Path.push_back(Place.K == Expr::Field ? Datum{P.constant(Place.Imm)}
                                          : evaluate(Place.op(1)));
  if (Place.op(0).Ty->K == Type::List)
    checkIndex(evaluate(Place.op(0)), U.Path.back().Scalar, Place);
}

/// Where two updates of one variable give some part of it different values.
Term Attempt::conflict(const Update &Outer, const Update &Inner) {
  if (Outer.Path.size() > Inner.Path.size())
    return conflict(Inner, Outer);
  const Type *T = A.Variables[Outer.Slot].Var->Ty;
  Term Overlap = P.both(Outer.When, Inner.When), IsOutside = P.False;
  Datum Val = Outer.Val;
  for (auto [Depth, Index] : llvm::enumerate(Inner.Path)) {
    if (Depth < Outer.Path.size()) {
      const Type &Key = T->K == Type::Map ? *T->Key : *P.Ctx.intType();
      Overlap = P.both(Overlap, P.same(Key, Outer.Path[Depth], Index));
    } else {
      if (T->K == Type::List)
        IsOutside = P.either(IsOutside, P.atMost(Val.Scalar, Index.Scalar));
      Val = P.part(*T, Val, Index);
    }
    if (Overlap->isFalse())
      return Overlap;
    T = &partType(*T, Index);
  }
  return P.both(Overlap,
                P.either(IsOutside, P.negate(P.same(*T, Val, Inner.Val))));
}

void Attempt::assign(const Stmt &S) {
  Update U = {.When = Reached};
  locate(*S.Place, U);
  U.Val = evaluate(*S.Val);
  for (const Update &Earlier : Pending)
    if (Earlier.Slot == U.Slot && P.ok())
      if (Term When = conflict(Earlier, U); !When->isFalse())
        raise(When, "'" + S.Place->str(P.Ctx) +
                        "' is given two different values in one step");
  Pending.push_back(std::move(U));
}

/// Applies the pending updates where this code is reached.
void Attempt::apply() {
  for (Update &U : Pending) {
    const auto &[T, Cells] = P.StateVariables[U.Slot].second;
    Datum &Whole = Current.try_emplace(U.Slot, Cells).first->second;
    if (P.ok())
      P.update(*T, Whole, U.Path, U.Val, P.both(Reached, U.When));
    U.When = P.both(U.When, P.negate(Reached));
  }
  llvm::erase_if(Pending, [](const Update &U) { return U.When->isFalse(); });
}

void Attempt::run(ArrayRef<Stmt> Body) {
  for (const Stmt &S : Body)
    if (!Alive->isFalse())
      where(P.negate(Returned), [&] { run(S); });
}

void Attempt::runWith(const Stmt &S, const Datum &Val) {
  Bindings.emplace_back(S.Var, Val);
  run(S.Body);
  Bindings.pop_back();
}

void Attempt::run(const Stmt &S) {
  switch (S.K) {
  case Stmt::Assign:
    return assign(S);
  case Stmt::Require:
    return require(test(*S.Val));
  case Stmt::Let:
    return runWith(S, evaluate(*S.Val));
  case Stmt::If: {
    Term If = test(*S.Val);
    where(If, [&] { run(S.Body); });
    return where(P.negate(If), [&] { run(S.Else); });
  }
  case Stmt::Forall:
    for (const Member &X : members(*S.Val))
      where(X.first, [&] { runWith(S, X.second); });
    return;
  case Stmt::Choose: {
    std::vector<Member> All = members(*S.Val);
    if (All.empty())
      return require(P.False);
    size_t Index = Choices->choose(All.size());
    // Where this is not reached, the first choice stands for them all.
    if (Index)
      Alive = P.both(Alive, Reached);
    require(All[Index].first);
    return runWith(S, All[Index].second);
  }
  case Stmt::Return:
    Result = P.pick(*Ev->Params.back().Ty, Reached, evaluate(*S.Val), Result);
    Returned = P.either(Returned, Reached);
    return;
  case Stmt::Step:
    run(S.Body);
    return apply();
  case Stmt::Fixpoint:
    P.giveUp("'step until fixpoint' is a loop with no known bound");
    return;
  }
}

void Attempt::storeVariables() {
  for (const auto &[Slot, Val] : std::exchange(Current, {})) {
    const auto &[Var, Place] = P.StateVariables[Slot];
    raise(P.store(*Place.Ty, Place.Cells, Val, Writes),
          "'" + Var->Name + "' outgrows the capacity of " + Twine(P.Capacity),
          /*IsOverflow=*/true);
  }
}

void Attempt::fire(const Transition &T, ArrayRef<bool> IsOpen,
                   ArrayRef<Datum> Open) {
  Ev = T.Ev;
  Alive = P.at(T.From);
  for (size_t I = 0, Next = 0; I != IsOpen.size(); ++I)
    Args.push_back(IsOpen[I] ? Open[Next++] : P.zero(*Ev->Params[I].Ty));
  SmallVector<bool> IsKnown(IsOpen);
  auto Settle = [&](size_t I, const Datum &Val) {
    if (std::exchange(IsKnown[I], true))
      require(P.same(*Ev->Params[I].Ty, Args[I], Val));
    else
      Args[I] = Val;
  };
  if (T.Guard)
    require(test(*T.Guard));
  for (auto [I, Arg] : llvm::enumerate(T.Args))
    if (Arg)
      Settle(I, evaluate(*Arg));
  if (T.Returns)
    Result = P.zero(*Ev->Params.back().Ty);
  run(T.Body);
  if (T.Returns) {
    raise(P.negate(Returned), "the action ends without a result");
    Settle(Args.size() - 1, Result);
  }
  apply();
  if (T.From != T.To)
    Writes.emplace_back(P.Control, P.ControlCodes[T.To]);
  for (auto [I, Arg] : llvm::enumerate(Args)) {
    Stored Place = P.arguments(*Ev)[I];
    raise(P.store(*Place.Ty, Place.Cells, Arg, Writes),
          "an argument of '" + Ev->Name + "' outgrows the capacity of " +
              Twine(P.Capacity),
          /*IsOverflow=*/true);
  }
  storeVariables();
}

/// \p Open has a null type where \p Values has been fixed.
void Attempt::specialize(std::vector<Stored> Open, std::vector<Datum> Values,
                         Runner Run, Visitor Visit) {
  std::vector<Attempt> Ways;
  llvm::DenseSet<Term> Read;
  Script Choice;
  do {
    Attempt &Way = Ways.emplace_back(fresh());
    Way.Choices = &Choice;
    Run(Way, Values);
    collect(Way.Alive, Read);
    for (const Trouble &T : Way.Troubles)
      collect(T.When, Read);
    if (Ways.size() > Program::MostOptions)
      P.giveUp("one step has too many choices to spell out");
  } while (P.ok() && Choice.next());

  std::vector<Stored> Chosen;
  for (auto [I, Unknown] : llvm::enumerate(Open)) {
    if (!Unknown.Ty)
      continue;
    bool Matters = false;
    Data::forEachTerm(Unknown.Cells,
                      [&](Term C) { Matters |= Read.contains(C); });
    if (!Matters) {
      Chosen.push_back(Unknown);
      continue;
    }
    const Type &T = *std::exchange(Unknown.Ty, nullptr);
    Ways.clear();
    for (Value V : P.valuesOf(T)) {
      Values[I] = P.datum(T, V);
      if (P.ok())
        specialize(Open, Values, Run, Visit);
    }
    return;
  }
  for (const Stored &Unknown : Chosen)
    P.checkChoosable(*Unknown.Ty);
  for (Attempt &Way : Ways)
    if (P.spend())
      Visit(Way, Chosen);
}

static bool readsArgument(const Expr *Root, const Event *Ev, Value Index) {
  bool Found = false;
  if (Root)
    Root->walk([&](const Expr &E) {
      Found |= E.K == Expr::Argument && E.Ev == Ev && E.Imm == Index;
    });
  return Found;
}

static bool readsArgument(ArrayRef<Stmt> Body, const Event *Ev, Value Index) {
  return llvm::any_of(Body, [&](const Stmt &S) {
    return readsArgument(S.Place, Ev, Index) ||
           readsArgument(S.Val, Ev, Index) ||
           readsArgument(S.Body, Ev, Index) || readsArgument(S.Else, Ev, Index);
  });
}

void Attempt::forEachWay(const Transition &T,
                         function_ref<void(Attempt &)> Extra, Visitor Visit) {
  SmallVector<bool> IsOpen;
  std::vector<Stored> Open;
  std::vector<Datum> Values;
  for (auto [I, Arg] : llvm::enumerate(T.Args)) {
    bool IsResult = T.Returns && I + 1 == T.Args.size();
    // One that is read before it is computed must be guessed.
    IsOpen.push_back(readsArgument(T.Guard, T.Ev, I) ||
                     (!Arg && (!IsResult || readsArgument(T.Body, T.Ev, I))));
    if (!IsOpen.back())
      continue;
    Open.push_back(P.arguments(*T.Ev)[I]);
    Values.push_back(Open.back().Cells);
  }
  auto Run = [&](Attempt &Way, ArrayRef<Datum> Given) {
    Way.fire(T, IsOpen, Given);
    Extra(Way);
  };
  specialize(Open, Values, Run, Visit);
}

void Attempt::forEachStart(Visitor Visit) {
  std::vector<Stored> Open;
  std::vector<Datum> Values;
  for (auto [Slot, V] : llvm::enumerate(A.Variables)) {
    if (V.Initial)
      continue;
    Open.push_back(P.StateVariables[Slot].second);
    Values.push_back(Open.back().Cells);
  }
  auto Run = [&](Attempt &Way, ArrayRef<Datum> Given) {
    size_t Next = 0;
    for (auto [Slot, V] : llvm::enumerate(A.Variables)) {
      Datum Start = V.Initial ? Way.evaluate(*V.Initial) : Given[Next++];
      Way.Current[Slot] = std::move(Start);
      if (V.Where)
        Way.require(Way.test(*V.Where));
    }
    Way.storeVariables();
  };
  specialize(Open, Values, Run, Visit);
}
