//===- Constants.cpp - Limits on expressions, and constant folding --------===//

#include "Sema.h"
#include "fvs/Engine/Evaluator.h"
#include "llvm/Support/MathExtras.h"

using namespace fvs;
using namespace fvs::frontend;
using llvm::SaturatingAdd;

/// A constant that would take more steps is left for the engine to evaluate.
static constexpr uint64_t MaxWork = 20'000'000;
/// The guess at the length of a collection that is yet to be computed.
static constexpr uint64_t TypicalLength = 256;

uint64_t Sema::countMembers(const Expr &Source) {
  switch (Source.K) {
  case Expr::Constant:
    return Ctx.parts(Source.Imm).size();
  case Expr::Make:
    return Source.Ops.size();
  case Expr::Collect:
  case Expr::Convert:
  case Expr::Difference:
  case Expr::Rest:
    return countMembers(Source.op(0));
  case Expr::Call:
    return countMembers(*Source.Fn->Body);
  case Expr::Join:
    return SaturatingAdd(countMembers(Source.op(0)),
                         countMembers(Source.op(1)));
  case Expr::AllValues:
  case Expr::Range:
    return Ctx.countValues(*Source.Ty->Element).value_or(TypicalLength);
  default:
    return TypicalLength;
  }
}

/// The operands have been measured before, so this does not recurse far.
Sema::Measure Sema::measure(const Expr &E) {
  if (E.Ops.empty() && E.K != Expr::Call && E.Ty->K < Type::Record)
    return {};
  if (auto It = Measures.find(&E); It != Measures.end())
    return It->second;
  uint64_t Times = 1;
  if (E.K == Expr::Tabulate)
    Times = Ctx.canList(*E.Ty->Key) ? *Ctx.countValues(*E.Ty->Key) : 1;
  else if (E.K >= Expr::Forall)
    Times = countMembers(E.op(0));

  Measure Own;
  if (E.K == Expr::AllValues || E.K == Expr::Range)
    Own.Work = std::min(countMembers(E), Context::MaxListedValues);
  else if (E.K == Expr::Difference)
    Own.Work = llvm::SaturatingMultiply(countMembers(E), countMembers(E.op(1)));
  else if (E.K == Expr::In && E.op(1).K != Expr::Range)
    Own.Work = std::min(countMembers(E.op(1)), Context::MaxListedValues);
  Own.ListsOpaque = (E.K == Expr::AllValues && hasOpaque(*E.Ty)) ||
                    (E.K == Expr::Tabulate && hasOpaque(*E.Ty->Key));
  auto Add = [&](const Expr &Part, uint64_t Repeats) {
    Measure Inner = measure(Part);
    Own.Size = SaturatingAdd(Own.Size, Inner.Size);
    Own.Work = llvm::SaturatingMultiplyAdd(Inner.Work, Repeats, Own.Work);
    Own.Depth = std::max(Own.Depth, Inner.Depth + 1);
    Own.ListsOpaque |= Inner.ListsOpaque;
  };
  for (auto [I, Op] : llvm::enumerate(E.Ops))
    Add(*Op, I || E.K == Expr::Tabulate ? Times : 1);
  if (E.Fn)
    Add(*E.Fn->Body, 1);
  return Measures[&E] = Own;
}

const Expr *Sema::checkSize(const Expr *E, Location Loc) {
  if (!E)
    return nullptr;
  Measure Own = measure(*E);
  if (Own.Depth > 2 * MaxNesting)
    return giveUpOnDepth(Loc);
  if (Own.Size > MaxExpansion)
    return giveUpOnSize(Loc);
  return E;
}

const Expr *Sema::fold(const Expr *E) {
  if (!E || E->K == Expr::Constant)
    return E;
  Measure Own = measure(*E);
  if (Own.ListsOpaque || Own.Work > MaxWork)
    return E;
  Environment Nothing;
  Evaluator Eval(Ctx, Nothing);
  if (Evaluator::Result V = Eval.evaluate(*E)) {
    const Expr *Folded = ExprBuilder(Ctx, E->Loc).constant(E->Ty, *V);
    // Code that walks the value takes as long as it would on the expression.
    if (E->Ty->K >= Type::Record)
      Measures[Folded] = Own;
    return Folded;
  }
  const Failure &Why = Eval.failure();
  if (Why.K != Failure::ModelError)
    return E;
  return error(Why.Loc.isValid() ? Why.Loc : E->Loc, Why.Message);
}
