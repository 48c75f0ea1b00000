//===- Symbolic.cpp - Evaluation with unknown parts -----------------------===//

#include "Symbolic.h"
#include "fvs/Engine/Evaluator.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace fvs;
using namespace fvs::pvs;

/// More states than this, after a prefix, are too many to prove anything of.
static constexpr size_t MaxStatesAfter = 256;

Term Symbolic::with(const Variable *V, Term Val, const Expr &Body) {
  Bindings.emplace_back(V, Val);
  Term Result = evaluate(Body);
  Bindings.pop_back();
  return Result;
}

Term Symbolic::unknown(const Expr &E) {
  VariableMask From = 0;
  E.walk([&](const Expr &Node) {
    if (Node.K == Expr::Read && Slots.count(Node.Var))
      From |= maskOf(Slots[Node.Var]);
  });
  return symbol(From);
}

std::optional<SmallVector<Term, 8>> Symbolic::members(const Expr &Source) {
  const Type &T = *Source.Ty->Element;
  if (Source.K == Expr::AllValues || Source.Ty->K == Type::Set) {
    if (!hasDomain(Ctx, T))
      return std::nullopt;
    SmallVector<Term, 8> All = keys(T);
    if (Source.K == Expr::AllValues)
      return All;
    Term Set = evaluate(Source);
    llvm::erase_if(All, [&](Term X) { return !contains(Set, X, *Source.Ty); });
    return All;
  }
  Term List = evaluate(Source);
  return kind(List) == Tuple ? std::optional(parts(List)) : std::nullopt;
}

bool Symbolic::isMember(Term Member, const Expr &Source) {
  const Type &T = *Source.Ty->Element;
  if (Source.Ty->K == Type::Set)
    return contains(evaluate(Source), Member, *Source.Ty);
  if (Source.K == Expr::AllValues && isSplit(Ctx, T)) {
    SmallVector<Term, 8> All = keys(T);
    if (kind(Member) != Symbol || !mayGuess(Member))
      return llvm::any_of(All, [&](Term X) { return same(Member, X, T, T); });
    unsigned Choice = choose(All.size() + 1);
    if (Choice != All.size())
      Settled[Member] = All[Choice];
    return Choice != All.size();
  }
  if (Source.K == Expr::AllValues && T.K == Type::Set) {
    auto Fits = [&](Term X) { return isMember(X, *Sys.L.values(T.Element)); };
    return (isKnown(Member) &&
            llvm::all_of(llvm::drop_begin(parts(Member)), Fits)) ||
           test(derived(Expr::AllValues, Member));
  }
  if (Source.K == Expr::AllValues || Source.K == Expr::Range) {
    Logic &L = Sys.L;
    const Expr *X = L.read(L.variable("x", &T));
    return test(
        with(X->Var, Member,
             Source.K == Expr::AllValues
                 ? *L.typed(X, T)
                 : *L.all({L.test(Expr::LessEqual, {Source.Ops[0], X}),
                           L.test(Expr::LessEqual, {X, Source.Ops[1]})})));
  }
  Term List = evaluate(Source);
  if (kind(List) != Tuple)
    return test(derived(Expr::In, {List, Member}));
  return llvm::any_of(parts(List),
                      [&](Term X) { return same(Member, X, T, T); });
}

Term Symbolic::quantify(const Expr &E) {
  bool IsAll = E.K == Expr::Forall;
  Term Neutral = IsAll ? True : False, Decisive = IsAll ? False : True;
  auto Passes = [&](Term X) { return test(with(E.Var, X, E.op(1))) == IsAll; };
  const Expr &Source = E.op(0);
  if (auto All = members(Source))
    return llvm::all_of(*All, Passes) ? Neutral : Decisive;
  bool IsSet = Source.Ty->K == Type::Set;
  if (E.Var->Ty->K == Type::Opaque && (IsSet || Source.K == Expr::AllValues)) {
    auto Allows = [&](Term X) { return !isMember(X, Source) || Passes(X); };
    if (!llvm::all_of(keys(*E.Var->Ty), Allows))
      return Decisive;
    if (forTheRest([&](Term X) { return Allows(X) ? True : False; }) == True)
      return Neutral;
  } else if (IsSet) {
    Term Set = evaluate(Source);
    if (isKnown(Set) && llvm::all_of(llvm::drop_begin(parts(Set)), Passes))
      return Neutral;
  }
  return unknown(E);
}

Term Symbolic::collect(const Expr &E) {
  auto All = members(E.op(0));
  if (!All)
    return unknown(E);
  SmallVector<Term, 8> Kept;
  for (Term X : *All)
    if (test(with(E.Var, X, E.op(1))))
      Kept.push_back(with(E.Var, X, E.op(2)));
  return E.Ty->K == Type::Set ? makeSet(*E.Ty->Element, False, Kept)
                              : tuple(Kept);
}

Term Symbolic::tabulate(const Expr &E) {
  const Type &Key = *E.Ty->Key;
  if (Key.K != Type::Opaque && !(hasDomain(Ctx, Key) && isPlain(Key)))
    return unknown(E);
  auto At = [&](Term K) { return with(E.Var, K, E.op(0)); };
  SmallVector<Term, 8> Entries;
  for (Term K : keys(Key))
    Entries.push_back(At(K));
  if (Key.K == Type::Opaque) {
    Term Rest = forTheRest(At);
    Entries.push_back(Rest != NoTerm && isKnown(Rest) ? Rest : unknown(E));
  }
  return tuple(Entries);
}

/// Each write to a map wraps the last, so making each whole map would take time
/// exponential in the number of writes.
Term Symbolic::entryOf(const Expr &Map, Term Key) {
  const Type &T = *Map.Ty->Key;
  bool IsListed = T.K == Type::Opaque || (hasDomain(Ctx, T) && isPlain(T));
  return IsListed && llvm::is_contained(keys(T), settled(Key))
             ? with(Map.Var, settled(Key), Map.op(0))
             : lookup(tabulate(Map), Key, *Map.Ty);
}

Term Symbolic::combineSets(const Expr &E, Term A, Term B) {
  if (kind(A) != Tuple || kind(B) != Tuple)
    return derived(E.K, {A, B});
  SmallVector<Term, 8> Left = parts(A), Right = parts(B);
  Term Rest = Left[0];
  if (Right[0] != False && (E.K == Expr::Join || Rest != False))
    Rest = derived(E.K, {Rest, Right[0]});
  Left.erase(Left.begin());
  ArrayRef<Term> Others = ArrayRef(Right).drop_front();
  if (E.K == Expr::Join)
    llvm::append_range(Left, Others);
  else
    llvm::erase_if(Left, [&](Term X) { return llvm::is_contained(Others, X); });
  return makeSet(*E.Ty->Element, Rest, Left);
}

Term Symbolic::onList(const Expr &E, ArrayRef<Term> Ops) {
  bool IsJoin = E.K == Expr::Join, IsIndex = E.K == Expr::Index;
  if (kind(Ops[0]) != Tuple || (IsJoin && kind(Ops[1]) != Tuple) ||
      (IsIndex && kind(Ops[1]) != Scalar))
    return derived(E.K, Ops);
  SmallVector<Term, 8> List = parts(Ops[0]);
  if (IsJoin) {
    llvm::append_range(List, parts(Ops[1]));
    return tuple(List);
  }
  if (E.K == Expr::Rest)
    return tuple(ArrayRef(List).drop_front(!List.empty()));
  size_t I = IsIndex              ? valueOf(Ops[1])
             : E.K == Expr::First ? 0
                                  : List.size() - 1;
  return I < List.size() ? settled(List[I])
                         : constant(*E.Ty, Ctx.defaultValue(*E.Ty));
}

Term Symbolic::onIntegers(const Expr &E, ArrayRef<Term> Ops) {
  SmallVector<Expr, 2> Leaves;
  for (Term Op : Ops)
    if (kind(Op) == Scalar)
      Leaves.push_back({.Ty = Ctx.intType(), .Imm = valueOf(Op)});
  SmallVector<const Expr *, 2> Operands(llvm::make_pointer_range(Leaves));
  Environment Nothing;
  Evaluator Exact(Ctx, Nothing);
  if (!Ops.empty() && Leaves.size() == Ops.size() &&
      (E.K != Expr::Range ||
       double(Leaves[1].Imm) - double(Leaves[0].Imm) < MaxDomain))
    if (auto V = Exact.evaluate({.K = E.K, .Ty = E.Ty, .Ops = Operands}))
      return constant(*E.Ty, *V);
  if (E.K == Expr::Divide || E.K == Expr::Remainder)
    for (Term Op : Ops)
      Divided |= kind(Op) == Symbol ? Terms[Op][FromWord] : 0;
  // All four comparisons are one test, so that they can exclude each other.
  if (E.K < Expr::Less || E.K > Expr::GreaterEqual)
    return derived(E.K, Ops);
  bool Swaps = E.K == Expr::LessEqual || E.K == Expr::Greater;
  bool IsStrict = E.K == Expr::Less || E.K == Expr::Greater;
  return test(derived(Expr::Less, {Ops[Swaps], Ops[!Swaps]})) == IsStrict
             ? True
             : False;
}

bool Symbolic::takes(const Branch &B) {
  Ev = B.Ev;
  if (!holds(B.Guard))
    return false;
  for (auto [I, Given] : llvm::enumerate(B.Args)) {
    if (!Given)
      continue;
    Term Val = evaluate(*Given);
    if (Args[I] == NoTerm)
      Args[I] = Val;
    else if (!same(Args[I], Val, *Ev->Params[I].Ty, *Given->Ty))
      return false;
  }
  return true;
}

SymbolicState Symbolic::after(const Branch &B, VariableMask Tracked) {
  SymbolicState Result = {B.To, Now.Values};
  Result.Values.resize(Sys.Variables.size(), Top);
  for (auto [Slot, Val] : B.Updates)
    Result.Values[Slot] =
        Tracked & maskOf(Slot) ? evaluate(*Val) : symbol(maskOf(Slot));
  return Result;
}

void Symbolic::successors(const Expr &Step, ArrayRef<Term> StepArgs,
                          function_ref<bool(const Branch &)> Visit) {
  llvm::SaveAndRestore OuterEvent(Ev);
  llvm::SaveAndRestore OuterArgs(Args, SmallVector<Term, 4>(StepArgs));
  for (const Branch &B : Sys.Places[Now.At].Out)
    if (B.Ev == Step.Ev && takes(B) && !Visit(B))
      return;
}

bool Symbolic::accepts(const Expr &E) {
  llvm::SaveAndRestore Outer(Now);
  std::vector<SymbolicState> States, Later;
  for (const Branch &B : Sys.Starts)
    if (holds(B.Guard))
      States.push_back(after(B, ~VariableMask(0)));
  for (const Expr *Step : E.Ops) {
    SmallVector<Term, 4> StepArgs;
    for (const Expr *Arg : Step->Ops)
      StepArgs.push_back(evaluate(*Arg));
    for (const SymbolicState &S : States) {
      Now = S;
      successors(*Step, StepArgs, [&](const Branch &B) {
        Later.push_back(after(B, ~VariableMask(0)));
        return true;
      });
    }
    if (Later.size() > MaxStatesAfter)
      return test(symbol());
    States = std::exchange(Later, {});
  }
  return llvm::any_of(States, [&](const SymbolicState &S) {
    Now = S;
    return E.Imm ? S.At != Sys.ErrorPlace : holds(Sys.Places[S.At].Final);
  });
}

Term Symbolic::leaf(const Expr &E) {
  switch (E.K) {
  case Expr::Constant:
    return constant(*E.Ty, E.Imm);
  case Expr::Read:
    for (auto [Var, Val] : llvm::reverse(Bindings))
      if (Var == E.Var)
        return settled(Val);
    return settled(Now.Values[Slots[E.Var]]);
  case Expr::Observe: {
    llvm::SaveAndRestore Before(Now, Next);
    return evaluate(E.op(0));
  }
  case Expr::IsEvent:
    return Ev == E.Ev ? True : False;
  case Expr::Argument:
    return Ev == E.Ev ? settled(Args[E.Imm]) : symbol();
  case Expr::At:
    if (std::optional<size_t> Table = Model::tableOf(E))
      return evaluate(*Sys.Tables[*Table].Values[Now.At]);
    if (E.Imm < 0)
      return evaluate(*Sys.Places[Now.At].Final);
    return Now.At == E.Imm ? True : False;
  case Expr::Fail:
    return constant(*E.Ty, Ctx.defaultValue(*E.Ty));
  case Expr::Convert:
    return evaluate(E.op(0));
  default:
    break;
  }
  if (E.K == Expr::Call && !E.Fn)
    return accepts(E) ? True : False;
  SmallVector<Term, 4> Ops;
  for (const Expr *Op : E.Ops)
    Ops.push_back(evaluate(*Op));
  Term Result = False;
  if (E.K == Expr::Enabled) {
    successors(E, Ops, [&](const Branch &B) {
      Result = E.Imm && B.To == Sys.ErrorPlace ? False : True;
      return Result == False;
    });
    return Result;
  }
  for (auto [Param, Op] : llvm::zip_equal(E.Fn->Params, Ops))
    Bindings.emplace_back(Param, Op);
  Result = evaluate(*E.Fn->Body);
  Bindings.resize(Bindings.size() - Ops.size());
  return Result;
}

Term Symbolic::evaluate(const Expr &E) {
  auto Truth = [&](bool B) { return B ? True : False; };
  auto Holds = [&](const Expr *Op) { return holds(Op); };
  switch (E.K) {
  case Expr::Not:
    return Truth(!holds(E.Ops[0]));
  case Expr::And:
    return Truth(llvm::all_of(E.Ops, Holds));
  case Expr::Or:
    return Truth(llvm::any_of(E.Ops, Holds));
  case Expr::Implies:
    return Truth(!holds(E.Ops[0]) || holds(E.Ops[1]));
  case Expr::Conditional:
    return evaluate(E.op(holds(E.Ops[0]) ? 1 : 2));
  case Expr::In:
    return Truth(isMember(evaluate(E.op(0)), E.op(1)));
  case Expr::Forall:
  case Expr::Exists:
    return quantify(E);
  case Expr::Collect:
    return collect(E);
  case Expr::Tabulate:
    return tabulate(E);
  case Expr::Index:
    if (E.op(0).K == Expr::Tabulate)
      return entryOf(E.op(0), evaluate(E.op(1)));
    break;
  case Expr::AllValues:
  case Expr::Length:
  case Expr::Min:
  case Expr::Max: {
    const Expr &Source = E.Ops.empty() ? E : E.op(0);
    if (!Source.Ty->isCollection())
      break;
    auto All = members(Source);
    if (!All)
      return E.Ops.empty() ? symbol() : derived(E.K, evaluate(Source));
    return E.K == Expr::AllValues ? tuple(*All)
           : E.K == Expr::Length  ? scalar(All->size())
                                  : onIntegers(E, *All);
  }
  default:
    if (E.K <= Expr::Call)
      return leaf(E);
  }

  SmallVector<Term, 8> Ops;
  for (const Expr *Op : E.Ops)
    Ops.push_back(evaluate(*Op));
  switch (E.K) {
  case Expr::Equal:
  case Expr::NotEqual:
    return Truth(same(Ops[0], Ops[1], *E.op(0).Ty, *E.op(1).Ty) ==
                 (E.K == Expr::Equal));
  case Expr::Make:
    return E.Ty->K == Type::Set ? makeSet(*E.Ty->Element, False, Ops)
                                : tuple(Ops);
  case Expr::Field:
  case Expr::With: {
    SmallVector<Term, 8> Fields;
    for (size_t I = 0; I != E.op(0).Ty->Fields.size(); ++I)
      Fields.push_back(kind(Ops[0]) == Tuple
                           ? parts(Ops[0])[I]
                           : derived(Expr::Field, {Ops[0], scalar(I)}));
    if (E.K == Expr::Field)
      return settled(Fields[E.Imm]);
    Fields[E.Imm] = Ops[1];
    return tuple(Fields);
  }
  default:
    break;
  }
  const Type &Operand = *E.op(0).Ty;
  if (Operand.K == Type::Map)
    return lookup(Ops[0], Ops[1], Operand);
  if (Operand.K == Type::Set)
    return combineSets(E, Ops[0], Ops[1]);
  return Operand.K == Type::List ? onList(E, Ops) : onIntegers(E, Ops);
}
