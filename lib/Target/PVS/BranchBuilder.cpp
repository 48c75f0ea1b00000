//===- BranchBuilder.cpp - From statements to guarded assignments ---------===//

#include "BranchBuilder.h"
#include "fvs/Support/Error.h"

using namespace fvs;
using namespace fvs::pvs;

static constexpr size_t MaxPaths = 4096;

static bool isSame(const Expr &A, const Expr &B) {
  auto Head = [](const Expr &E) {
    return std::tuple(E.K, E.Ty->K, E.Imm, E.Var, E.Fn, E.Ev, E.Sig,
                      E.K == Expr::AllValues ? E.Ty : nullptr);
  };
  return Head(A) == Head(B) &&
         std::equal(
             A.Ops.begin(), A.Ops.end(), B.Ops.begin(), B.Ops.end(),
             [](const Expr *X, const Expr *Y) { return isSame(*X, *Y); });
}

const Expr *BranchBuilder::current(const Path &P, const Expr *E) {
  return L.replace(E, [&](const Expr &Node) -> const Expr * {
    if (Node.K == Expr::Argument)
      return P.Args[Node.Imm];
    return Node.K == Expr::Read ? P.Values.lookup(Node.Var) : nullptr;
  });
}

void BranchBuilder::emit(const Path &P, const Expr *Also, Branch B) {
  SmallVector<const Expr *> Guard;
  for (auto [I, Arg] : llvm::enumerate(P.Args))
    if (!Arg && !(T.Returns && I + 1 == P.Args.size()))
      Guard.push_back(L.typed(L.argument(Ev, I), *Ev->Params[I].Ty));
  llvm::append_range(Guard, P.Conditions);
  Guard.push_back(Also);
  B.Ev = Ev;
  B.Args = P.Args;
  B.Guard = L.all(Guard);
  if (!Logic::isFalse(B.Guard))
    Out.push_back(std::move(B));
}

void BranchBuilder::failIf(Path &P, const Expr *Condition) {
  // One step often reads the same thing twice.
  Condition = L.replace(Condition, [&](const Expr &Part) -> const Expr * {
    auto IsPart = [&](const Expr *Known) { return isSame(Part, *Known); };
    return llvm::any_of(P.Excluded, IsPart) ? L.boolean(false) : nullptr;
  });
  if (Logic::isFalse(Condition))
    return;
  llvm::append_range(P.Excluded, Condition->K == Expr::Or
                                     ? Condition->Ops
                                     : ArrayRef(Condition));
  emit(P, Condition, {.To = Sys.errorPlace()});
  P.Conditions.push_back(L.negate(Condition));
}

const Expr *BranchBuilder::evaluate(Path &P, const Expr *E, const Expr *When) {
  E = Sys.lower(E);
  failIf(P, L.all({When, current(P, L.fault(E))}));
  return current(P, E);
}

void BranchBuilder::assign(Path &P, const Stmt &S, const Expr *When) {
  Assignment New{.Val = evaluate(P, S.Val, When), .When = When};
  evaluate(P, S.Place, When);
  const Expr *Node = S.Place;
  for (; Node->K != Expr::Read; Node = Node->Ops[0])
    New.Selectors.insert(New.Selectors.begin(),
                         {Node, Node->K == Expr::Field
                                    ? L.integer(Node->Imm)
                                    : current(P, Node->Ops[1])});
  New.Var = Node->Var;

  for (const Assignment &Old : P.Pending) {
    if (Old.Var != New.Var)
      continue;
    bool IsNewOuter = New.Selectors.size() < Old.Selectors.size();
    const Assignment &Outer = IsNewOuter ? New : Old;
    const Assignment &Inner = IsNewOuter ? Old : New;
    SmallVector<const Expr *> Clash = {Old.When, New.When};
    const Expr *Part = Outer.Val;
    for (auto [I, Selector] : llvm::enumerate(Inner.Selectors))
      if (I < Outer.Selectors.size())
        Clash.push_back(L.equal(Selector.second, Outer.Selectors[I].second));
      else if (Selector.first->K == Expr::Field)
        Part = L.field(Part, Selector.first->Imm);
      else
        Part = L.make(Expr::Index, Selector.first->Ty, {Part, Selector.second});
    Clash.push_back(L.negate(L.equal(Part, Inner.Val)));
    failIf(P, L.all(Clash));
  }
  P.Pending.push_back(std::move(New));
}

const Expr *BranchBuilder::updated(const Expr *Whole, const Assignment &A,
                                   size_t Depth) {
  if (Depth == A.Selectors.size())
    return L.choice(A.When, A.Val, Whole);
  auto [Node, Key] = A.Selectors[Depth];
  const Type *Ty = Node->op(0).Ty;
  if (Node->K == Expr::Field) {
    Expr *Record =
        L.make(Expr::With, Ty,
               {Whole, updated(L.field(Whole, Node->Imm), A, Depth + 1)});
    Record->Imm = Node->Imm;
    return Record;
  }
  bool IsMap = Ty->K == Type::Map;
  const Variable *K = L.variable("key", IsMap ? Ty->Key : L.Ctx.intType());
  const Expr *Here = L.equal(L.read(K), Key);
  Assignment Always = A;
  Always.When = L.boolean(true);
  const Expr *Entry = L.choice(
      L.all({A.When, Here}),
      updated(L.make(Expr::Index, Node->Ty, {Whole, Key}), Always, Depth + 1),
      L.make(Expr::Index, Node->Ty, {Whole, L.read(K)}));
  if (IsMap)
    return L.bind(Expr::Tabulate, Ty, K, Entry);
  const Expr *Last =
      L.make(Expr::Subtract, K->Ty, {L.length(Whole), L.integer(1)});
  const Expr *Indices =
      L.make(Expr::Range, L.Ctx.listType(K->Ty), {L.integer(0), Last});
  return L.bind(Expr::Collect, Ty, K, {Indices, L.boolean(true), Entry});
}

void BranchBuilder::apply(Path &P) {
  for (const Assignment &A : P.Pending) {
    const Expr *New = updated(current(P, L.read(A.Var)), A, 0);
    P.Values[A.Var] = New;
  }
  P.Pending.clear();
}

Expected<BranchBuilder::Members> BranchBuilder::members(const Expr *Source) {
  Members Result;
  const Type &Ty = *Source->Ty;
  const Expr *Yes = L.boolean(true);
  if (Source->K == Expr::Range && Source->op(0).K == Expr::Constant &&
      Source->op(1).K == Expr::Constant &&
      double(Source->op(1).Imm) - double(Source->op(0).Imm) < MaxDomain) {
    for (Value I = 0; I <= Source->op(1).Imm - Source->op(0).Imm; ++I)
      Result.emplace_back(L.integer(Source->op(0).Imm + I), Yes);
  } else if (Source->K == Expr::Constant) {
    for (Value V : L.Ctx.parts(Source->Imm))
      Result.emplace_back(L.constant(Ty.Element, V), Yes);
  } else if (Source->K == Expr::Make) {
    for (const Expr *Op : Source->Ops)
      Result.emplace_back(Op, Yes);
  } else if (hasDomain(L.Ctx, *Ty.Element)) {
    for (Value V : L.Ctx.allValues(*Ty.Element)) {
      const Expr *Member = L.constant(Ty.Element, V);
      Result.emplace_back(Member, Source->K == Expr::AllValues
                                      ? Yes
                                      : L.test(Expr::In, {Member, Source}));
    }
  } else if (Ty.K == Type::List && uint64_t(Ty.High) <= MaxDomain) {
    for (Value I = 0; I != Ty.High; ++I)
      Result.emplace_back(
          L.make(Expr::Index, Ty.Element, {Source, L.integer(I)}),
          L.test(Expr::Less, {L.integer(I), L.length(Source)}));
  } else {
    return limitError("it goes through the values of '" + Ty.Element->str() +
                      "' one by one");
  }
  return Result;
}

/// Whether \p S can run under a condition, with no path of its own.
static bool isStraight(const Stmt &S) {
  return S.K != Stmt::Choose && S.K < Stmt::Return &&
         llvm::all_of(S.Body, isStraight) && llvm::all_of(S.Else, isStraight);
}

Error BranchBuilder::run(ArrayRef<Stmt> Body, const Expr *When, Paths &All) {
  for (const Stmt &S : Body) {
    Paths Next;
    for (Path &P : All) {
      if (P.HasReturned)
        Next.push_back(std::move(P));
      else if (Error E = run(S, When, std::move(P), Next))
        return E;
      if (Next.size() > MaxPaths)
        return limitError("one of its steps has too many choices");
    }
    All = std::move(Next);
  }
  return Error::success();
}

Error BranchBuilder::run(const Stmt &S, const Expr *When, Path P, Paths &Next) {
  if (S.K == Stmt::Fixpoint)
    return limitError("it uses 'step until fixpoint'");
  const Expr *Val =
      S.Val && S.K != Stmt::Assign ? evaluate(P, S.Val, When) : nullptr;
  Paths Own = {std::move(P)};
  // Runs a body where Test holds, and leaves the other paths as they are.
  auto Under = [&](const Expr *Test, ArrayRef<Stmt> Then,
                   ArrayRef<Stmt> Else) -> Error {
    if (isStraight(S)) {
      if (Error E = run(Then, L.all({When, Test}), Own))
        return E;
      return run(Else, L.all({When, L.negate(Test)}), Own);
    }
    Paths Others = Test->isTrue() ? Paths() : Own;
    for (Path &Taken : Own)
      Taken.Conditions.push_back(Test);
    for (Path &Other : Others)
      Other.Conditions.push_back(L.negate(Test));
    if (Error E = run(Then, When, Own))
      return E;
    Error E = run(Else, When, Others);
    llvm::append_range(Own, Others);
    return E;
  };

  switch (S.K) {
  case Stmt::Assign:
    assign(Own[0], S, When);
    break;
  case Stmt::Require:
    Own[0].Conditions.push_back(L.any({L.negate(When), Val}));
    break;
  case Stmt::Return:
    Own[0].Args.back() = Val;
    Own[0].HasReturned = true;
    break;
  case Stmt::If:
    if (Error E = Under(Val, S.Body, S.Else))
      return E;
    break;
  case Stmt::Forall:
  case Stmt::Choose: {
    Expected<Members> All = members(Val);
    if (!All)
      return All.takeError();
    for (auto [Member, IsMember] : *All) {
      for (Path &Each : Own)
        Each.Values[S.Var] = Member;
      if (S.K == Stmt::Forall) {
        if (Error E = Under(IsMember, S.Body, {}))
          return E;
        continue;
      }
      Paths Chosen = Own;
      Chosen[0].Conditions.push_back(IsMember);
      if (Error E = run(S.Body, When, Chosen))
        return E;
      llvm::append_range(Next, Chosen);
    }
    if (S.K == Stmt::Choose)
      return Error::success();
    break;
  }
  default:
    if (S.K == Stmt::Let)
      Own[0].Values[S.Var] = Val;
    if (Error E = run(S.Body, When, Own))
      return E;
    if (S.K == Stmt::Step)
      for (Path &Each : Own)
        apply(Each);
  }
  llvm::move(Own, std::back_inserter(Next));
  return Error::success();
}

Error BranchBuilder::build() {
  const Expr *Always = L.boolean(true);
  Path P;
  P.Args.resize(Ev ? Ev->Params.size() : 0);
  if (T.Guard)
    P.Conditions.push_back(evaluate(P, T.Guard, Always));
  std::vector<const Expr *> Args = P.Args;
  for (auto [Arg, Given] : llvm::zip(Args, T.Args))
    if (Given)
      Arg = evaluate(P, Given, Always);
  P.Args = std::move(Args);
  for (const Expr *&Condition : P.Conditions)
    Condition = current(P, Condition);

  Paths All = {std::move(P)};
  if (Error E = run(T.Body, Always, All))
    return E;
  for (Path &Each : All) {
    apply(Each);
    Branch B{.To = T.To};
    for (auto [I, Var] : llvm::enumerate(Sys.Variables))
      if (const Expr *Val = Each.Values.lookup(Var))
        B.Updates.emplace_back(I, Val);
    emit(Each, Always, std::move(B));
  }
  return Error::success();
}
