//===- Slicer.cpp - Which values of a variable a step can tell apart ------===//

#include "Slicer.h"
#include "llvm/ADT/SmallPtrSet.h"

using namespace fvs;

static bool readsVariable(const Expr &E) {
  bool Found = false;
  E.walk([&](const Expr &Part) { Found |= Part.K == Expr::Read; });
  return Found;
}

static const Expr *apply(Context &Ctx, const Expr *Body,
                         ArrayRef<const Variable *> Params,
                         ArrayRef<const Expr *> Args) {
  return ExprBuilder(Ctx).rewrite(Body, [&](const Expr &E) -> const Expr * {
    const auto *Param = llvm::find(Params, E.Var);
    if (E.K != Expr::Read || Param == Params.end())
      return nullptr;
    return Args[Param - Params.begin()];
  });
}

const Expr *fvs::expandDefinitions(Context &Ctx, const Expr *Root) {
  return ExprBuilder(Ctx).rewrite(Root, [&](const Expr &E) -> const Expr * {
    if (E.K == Expr::Call && readsVariable(E))
      return expandDefinitions(Ctx,
                               apply(Ctx, E.Fn->Body, E.Fn->Params, E.Ops));
    if (E.K != Expr::Observe || !E.Imm)
      return nullptr;
    ExprBuilder B(Ctx, E.Loc);
    const Expr *After = B.observe(E.Sig, E.Ops);
    for (const GhostClause &Clause : llvm::reverse(E.Sig->Clauses))
      After = B.make(Expr::Conditional, E.Ty,
                     {apply(Ctx, Clause.When, E.Sig->Params, E.Ops),
                      apply(Ctx, Clause.Val, E.Sig->Params, E.Ops), After});
    return expandDefinitions(Ctx, After);
  });
}

bool fvs::canTryAll(const Slice &S, ArrayRef<Slice> Slices) {
  uint64_t Bindings = 1;
  for (const Slice &Each : Slices)
    if (Each.IsShadowed && Each.Count)
      Bindings = llvm::SaturatingMultiply(Bindings, Each.Count);
  return S.IsShadowed && S.Count && Bindings <= Context::MaxListedValues;
}

Slicer::Slicer(const Plan &P, ArrayRef<const Variable *> Vars,
               std::vector<Slice> &Slices,
               ArrayRef<std::pair<unsigned, unsigned>> Distinct)
    : P(P), Ctx(P.M.Ctx), Slices(Slices), Distinct(Distinct),
      Unnamed(Vars.size()) {
  for (const Variable *Var : Vars)
    Slices.push_back(
        {.Var = Var,
         .Shadow = Ctx.create(*Var),
         .Count = Ctx.canList(*Var->Ty) ? *Ctx.countValues(*Var->Ty) : 0,
         .Columns = std::vector<Slice::Column>(P.numColumns())});
}

Slice *Slicer::sliceOf(const Expr &E) {
  for (Slice &S : Slices)
    if (E.K == Expr::Read && E.Var == S.Var)
      return &S;
  return nullptr;
}

/// Whether \p E has one value at a step, whatever the variables around it are.
bool Slicer::isStepData(const Expr &E) const {
  llvm::SmallPtrSet<const Variable *, 4> Own;
  bool IsClosed = true;
  E.walk([&](const Expr &Part) {
    if (Part.K == Expr::Read)
      IsClosed &= Own.contains(Part.Var);
    else if (Part.Var)
      Own.insert(Part.Var);
  });
  return IsClosed;
}

const Expr *Slicer::addTerm(Expr::Kind K, const Expr *Var, const Expr *Term) {
  // A term that reads an argument on every path has a value only then.
  const Event *Only = nullptr;
  bool IsLazy = false;
  Term->walk([&](const Expr &Part) {
    Only = Part.K == Expr::Argument ? Part.Ev : Only;
    IsLazy |= Part.Var || (Part.K >= Expr::And && Part.K <= Expr::Conditional);
  });
  std::string Text = Term->str(Ctx);
  for (auto [Column, Names] : llvm::enumerate(sliceOf(*Var)->Columns)) {
    auto &List = K == Expr::In ? Names.Collections : Names.Terms;
    if ((IsLazy || !Only || Only->Index == Column) &&
        llvm::none_of(List, [&](const Expr *E) { return E->str(Ctx) == Text; }))
      List.push_back(Term);
  }
  return ExprBuilder(Ctx, Term->Loc).test(K, {Var, Term});
}

/// `A == B` solved for a variable in \p A, or null.
const Expr *Slicer::rewriteEquality(const Expr *A, const Expr *B) {
  ExprBuilder Build(Ctx, A->Loc);
  Slice *Left = sliceOf(*A), *Right = sliceOf(*B);
  if (Left && Right) {
    std::pair<unsigned, unsigned> Pair(Left - Slices.data(),
                                       Right - Slices.data());
    if (Left == Right || llvm::is_contained(Distinct, Pair))
      return Build.boolean(Left == Right);
  }
  if (!isStepData(*B) || isStepData(*A))
    return nullptr;
  if (Left)
    return addTerm(Expr::Equal, A, B);
  if (A->K == Expr::Make && A->Ty->K == Type::Record) {
    SmallVector<const Expr *> Fields;
    for (auto [Index, Op] : llvm::enumerate(A->Ops)) {
      Expr *Part = Build.make(Expr::Field, B->Ty->Fields[Index].Ty, B);
      Part->Imm = Index;
      Fields.push_back(rewrite(Build.test(Expr::Equal, {Op, Part})));
    }
    return Build.conjunction(Fields);
  }
  if (A->K != Expr::Add && A->K != Expr::Subtract)
    return nullptr;
  const Expr *X = A->Ops[0], *Y = A->Ops[1];
  if (A->K == Expr::Add && isStepData(*X))
    std::swap(X, Y);
  if (isStepData(*X))
    return rewriteEquality(Y, Build.make(Expr::Subtract, A->Ty, {X, B}));
  Expr::Kind Inverse = A->K == Expr::Add ? Expr::Subtract : Expr::Add;
  return rewriteEquality(X, Build.make(Inverse, A->Ty, {B, Y}));
}

const Expr *Slicer::rewriteNode(const Expr &E) {
  ExprBuilder B(Ctx, E.Loc);
  if (Slice *S = sliceOf(E)) {
    S->IsShadowed = true;
    return B.read(S->Shadow);
  }
  if (E.K == Expr::Equal || E.K == Expr::NotEqual) {
    const Expr *Test = rewriteEquality(E.Ops[0], E.Ops[1]);
    if (!Test)
      Test = rewriteEquality(E.Ops[1], E.Ops[0]);
    return Test && E.K == Expr::NotEqual ? B.test(Expr::Not, Test) : Test;
  }
  if (E.K == Expr::In && sliceOf(E.op(0)) && isStepData(E.op(1)) &&
      E.op(1).K != Expr::Range && E.op(1).K != Expr::AllValues)
    return addTerm(Expr::In, E.Ops[0], E.Ops[1]);
  if (E.K != Expr::Observe)
    return nullptr;
  SmallVector<const Expr *> Args;
  for (auto [Position, Arg] : llvm::enumerate(E.Ops)) {
    Slice *S = sliceOf(*Arg);
    std::pair<const Signal *, unsigned> Table(E.Sig, Position);
    if (S && !llvm::is_contained(S->Tables, Table))
      S->Tables.push_back(Table);
    Args.push_back(S ? Arg : rewrite(Arg));
  }
  return B.observe(E.Sig, Args);
}

const Expr *Slicer::rewrite(const Expr *Root) {
  return ExprBuilder(Ctx).rewrite(
      Root, [&](const Expr &E) { return rewriteNode(E); });
}

/// \p L for a value that the step does not name.
Label Slicer::whenUnnamed(size_t Depth, Label L) {
  Letters &Labels = P.M.Labels;
  auto Meaning = [&](DimId D) -> std::optional<Label> {
    const Expr *Test = Labels.describe(D).Test;
    if (Test && (Test->K == Expr::Equal || Test->K == Expr::In) &&
        sliceOf(Test->op(0)) == &Slices[Depth])
      return FalseLabel;
    return std::nullopt;
  };
  return Labels.compose(L, Meaning, Unnamed[Depth]);
}

void Slicer::addMove(unsigned Column, Instances::Mask States, Label Moves,
                     ArrayRef<Label> Tests, ArrayRef<const Expr *> Values) {
  for (size_t Depth = 0; Depth != Slices.size(); ++Depth) {
    Slice &S = Slices[Depth];
    if (whenUnnamed(Depth, Moves) == FalseLabel)
      continue;
    Slice::Column &C = S.Columns[Column];
    C.Moving |= States;
    S.Movable |= States;

    SmallVector<Label> Left;
    for (Label Test : Tests)
      Left.push_back(whenUnnamed(Depth, Test));
    SmallVector<const Expr *> Read(Values);
    for (DimId D : P.M.Labels.support(Left))
      if (const Expr *Test = P.M.Labels.describe(D).Test)
        Read.push_back(Test);
    auto IsVar = [&](const Expr *Op) { return sliceOf(*Op) == &S; };
    for (const Expr *Root : Read)
      Root->walk([&](const Expr &E) {
        if (E.K == Expr::Observe && llvm::any_of(E.Ops, IsVar))
          C.NeedsTables |= States;
        if (E.K == Expr::Read && E.Var == S.Shadow && canTryAll(S, Slices))
          C.NeedsAll |= States;
      });
  }
}
