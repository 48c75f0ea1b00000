//===- Executor.cpp - Running the statements of a transition --------------===//

#include "Executor.h"
#include "fvs/Engine/Order.h"
#include "fvs/IR/Walk.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace fvs;

/// The most branches of one step, and the most states inside one fixpoint.
static constexpr size_t MaxBranches = 1 << 18;

Value Executor::current(const Branch *B, unsigned Slot, ArrayRef<Value> Path) {
  if (B)
    for (auto [Changed, Whole] : B->Applied)
      if (Changed == Slot)
        return Ctx.select(*Slots[Slot]->Ty, Whole, Path);
  return View.read(Slot, Path);
}

std::optional<Value> Executor::read(const Expr &Leaf, ArrayRef<Value> Args,
                                    ArrayRef<Value> Path) {
  if (Leaf.K == Expr::Length)
    return length(*Leaf.Var, Path);
  if (Leaf.K == Expr::At)
    return View.read(0) == Leaf.Imm;
  if (Leaf.K == Expr::Read)
    if (auto It = SlotOf.find(Leaf.Var); It != SlotOf.end())
      return current(Current, It->second, Path);
  return Eval.fail(Failure::Unknown, Leaf.Loc,
                   "'" + Leaf.str(Ctx) + "' has no value in a system's state");
}

std::optional<Value> Executor::length(const Variable &V, ArrayRef<Value> Path) {
  auto It = SlotOf.find(&V);
  if (It == SlotOf.end() || (Current && !Current->Applied.empty()))
    return std::nullopt;
  return View.length(It->second, Path);
}

bool Executor::locate(const Expr &Place, Write &W) {
  if (Place.K == Expr::Read) {
    W.Slot = SlotOf.at(Place.Var);
    return true;
  }
  if (!locate(Place.op(0), W))
    return false;
  // Reading an element of a list checks its index.
  if (Place.op(0).Ty->K == Type::List && !Eval.evaluate(Place))
    return false;
  Evaluator::Result Index =
      Place.K == Expr::Field ? Place.Imm : Eval.evaluate(Place.op(1));
  if (Index)
    W.Path.push_back(*Index);
  return Index.has_value();
}

/// Makes \p W an edit, which does not read the elements, if \p S is `q = q +
/// e`, `q = rest(q)` or `q = rest(q) + e` and meets no error.
bool Executor::findEdit(const Stmt &S, Write &W) {
  const Type &List = *S.Place->Ty;
  const Expr *Old = S.Val, *Added = nullptr;
  if (Old->K == Expr::Convert)
    Old = Old->Ops[0];
  if (List.K != Type::List)
    return false;
  if (Old->K == Expr::Join)
    Added = std::exchange(Old, Old->Ops[0])->Ops[1];
  unsigned Drops = Old->K == Expr::Rest;
  Old = Drops ? Old->Ops[0] : Old;
  Write From;
  if (rootOf(*Old) != Slots[W.Slot] || !locate(*Old, From) ||
      From.Path != W.Path)
    return false;
  std::optional<Value> Length = length(*Slots[W.Slot], W.Path);
  if (Length.value_or(-1) < Value(Drops))
    return false;
  Evaluator::Result Back = Added ? Eval.evaluate(*Added) : 0;
  if (!Back)
    return false;
  ArrayRef<Value> More = Ctx.parts(*Back);
  Value NewLength = *Length - Drops + More.size();
  if (NewLength < List.Low || NewLength > List.High ||
      !llvm::all_of(More,
                    [&](Value V) { return Ctx.contains(*List.Element, V); }))
    return false;
  W.Val = *Back;
  W.Drops = Drops;
  return true;
}

/// Whether two writes to one slot of type \p Whole leave no doubt.
static bool agree(Context &Ctx, StateView &View, const Type &Whole,
                  Write &Outer, Write &Inner) {
  if (Outer.Path.size() > Inner.Path.size())
    return agree(Ctx, View, Whole, Inner, Outer);
  if (!llvm::equal(Outer.Path,
                   ArrayRef(Inner.Path).take_front(Outer.Path.size())))
    return true;
  Outer.spellOut(Ctx, View);
  Inner.spellOut(Ctx, View);
  const Type *T = &Whole;
  Value V = Outer.Val;
  for (auto [Depth, Index] : llvm::enumerate(Inner.Path)) {
    if (Depth >= Outer.Path.size()) {
      if (T->K == Type::List && uint64_t(Index) >= Ctx.parts(V).size())
        return false;
      V = Ctx.select(*T, V, Index);
    }
    T = T->K == Type::Record ? T->Fields[Index].Ty : T->Element;
  }
  return V == Inner.Val;
}

/// Whether \p B is neither within \p A nor before it.
static bool liesAfter(const Write &A, const Write &B) {
  if (A.Slot != B.Slot)
    return A.Slot < B.Slot;
  auto [InA, InB] =
      std::mismatch(A.Path.begin(), A.Path.end(), B.Path.begin(), B.Path.end());
  return InA != A.Path.end() && InB != B.Path.end() && *InA < *InB;
}

bool Executor::assign(const Stmt &S, Branch &B) {
  Write W;
  if (!locate(*S.Place, W))
    return false;
  Evaluator::Result V = findEdit(S, W) ? W.Val : Eval.evaluate(*S.Val);
  if (!V)
    return false;
  W.Val = *V;
  // A loop over a map's keys need not compare each write with all the others.
  B.IsAscending =
      B.Pending.empty() || (B.IsAscending && liesAfter(B.Pending.back(), W));
  auto Conflicts = [&](Write &Earlier) {
    return Earlier.Slot == W.Slot &&
           !agree(Ctx, View, *Slots[W.Slot]->Ty, Earlier, W);
  };
  if (!B.IsAscending && llvm::any_of(B.Pending, Conflicts)) {
    Eval.fail(Failure::ModelError, S.Loc,
              "'" + S.Place->str(Ctx) +
                  "' is given two different values in one step");
    return false;
  }
  B.Pending.push_back(std::move(W));
  return true;
}

void Executor::apply(Branch &B) {
  for (Write &W : B.Pending) {
    W.spellOut(Ctx, View);
    Value Old = current(&B, W.Slot, {});
    Value New = Ctx.replace(*Slots[W.Slot]->Ty, Old, W.Path, W.Val);
    auto *It = llvm::partition_point(
        B.Applied, [&](auto Entry) { return Entry.first < W.Slot; });
    if (It == B.Applied.end() || It->first != W.Slot)
      It = B.Applied.insert(It, {W.Slot, New});
    It->second = New;
  }
  B.Pending.clear();
}

/// Replaces each branch that has not returned by those that \p Run makes of it.
void Executor::advance(Branches &All,
                       function_ref<void(Branch, Branches &)> Run) {
  Branches Next;
  for (Branch &B : All) {
    if (Next.size() > MaxBranches) {
      Faults.push_back({Failure::TooLarge, "one step has too many choices"});
      Next.clear();
      break;
    }
    if (B.Returned)
      Next.push_back(std::move(B));
    else
      Run(std::move(B), Next);
  }
  All = std::move(Next);
}

Executor::Branches Executor::run(ArrayRef<Stmt> Body, Branch From) {
  Branches All;
  All.push_back(std::move(From));
  for (const Stmt &S : Body)
    advance(All, [&](Branch B, Branches &Out) { run(S, std::move(B), Out); });
  return All;
}

void Executor::runWith(const Stmt &S, Value V, Branch B, Branches &Out) {
  Eval.Bindings.emplace_back(S.Var, V);
  for (Branch &Done : run(S.Body, std::move(B)))
    Out.push_back(std::move(Done));
  Eval.Bindings.pop_back();
}

void Executor::runFixpoint(const Stmt &S, Branch B, Branches &Out) {
  llvm::DenseSet<Value> Seen, InRound;
  Branches Round;
  Round.push_back(std::move(B));
  for (size_t Rounds = 0; !Round.empty(); ++Rounds) {
    // A path with more rounds than there are states has come back to one.
    if (Rounds > Seen.size()) {
      Faults.push_back(
          {Failure::ModelError, "'step until fixpoint' may never end", S.Loc});
      return;
    }
    if (Seen.size() > MaxBranches) {
      Faults.push_back({Failure::TooLarge,
                        "'step until fixpoint' passes too many states", S.Loc});
      return;
    }
    InRound.clear();
    advance(Round, [&](const Branch &From, Branches &Next) {
      size_t FaultsBefore = Faults.size();
      Branches After = run(S.Body, From);
      if (After.empty() && Faults.size() == FaultsBefore)
        Out.push_back(From);
      for (Branch &To : After) {
        apply(To);
        SmallVector<Value, 8> Parts;
        bool Changed = false;
        for (auto [Slot, V] : To.Applied) {
          Parts.append({Slot, V});
          Changed |= V != current(&From, Slot, {});
        }
        if (!Changed || To.Returned) {
          Out.push_back(std::move(To));
          continue;
        }
        Value Key = Ctx.tuple(Parts);
        Seen.insert(Key);
        if (InRound.insert(Key).second)
          Next.push_back(std::move(To));
      }
    });
  }
}

void Executor::run(const Stmt &S, Branch B, Branches &Out) {
  if (S.K == Stmt::Fixpoint)
    return runFixpoint(S, std::move(B), Out);

  Evaluator::Result V = 0;
  SmallVector<Value, 8> Members;
  {
    llvm::SaveAndRestore<const Branch *> Reading(Current, &B);
    if (S.K == Stmt::Assign)
      V = assign(S, B) ? V : std::nullopt;
    else if (S.K == Stmt::Forall || S.K == Stmt::Choose)
      V = Eval.members(*S.Val, Members) ? V : std::nullopt;
    else if (S.K != Stmt::Step)
      V = Eval.evaluate(*S.Val);
  }
  if (!V)
    return Faults.push_back(Eval.failure());

  Branches All;
  switch (S.K) {
  case Stmt::Let:
    return runWith(S, *V, std::move(B), Out);
  case Stmt::Choose:
    for (Value Member : Members)
      runWith(S, Member, B, Out);
    return;
  case Stmt::If:
    All = run(*V ? S.Body : S.Else, std::move(B));
    break;
  case Stmt::Step:
    All = run(S.Body, std::move(B));
    for (Branch &Done : All)
      apply(Done);
    break;
  case Stmt::Forall:
    if (hasNamedOrder(*S.Val))
      sortByName(Ctx, *S.Val->Ty->Element, Members);
    All.push_back(std::move(B));
    for (Value Member : Members)
      advance(All, [&](Branch From, Branches &Next) {
        runWith(S, Member, std::move(From), Next);
      });
    break;
  default:
    if (S.K == Stmt::Return)
      B.Returned = V;
    if (S.K != Stmt::Require || *V)
      Out.push_back(std::move(B));
  }
  for (Branch &Done : All)
    Out.push_back(std::move(Done));
}
