//===- MachineSystem.cpp - The parts and the states of a machine ----------===//

#include "MachineSystem.h"
#include "Systems.h"
#include "fvs/Engine/Models.h"
#include "fvs/IR/Sweeper.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace fvs;

static constexpr size_t MaxParts = 200'000, MaxDepth = 2000;
/// Beyond this many control states, an operand's are shown as numbers.
static constexpr Value MaxNamedStates = 4096;

/// What is known while the parts are built.
struct MachineSystem::Names {
  llvm::DenseMap<const Variable *, const Expr *> Values;
  llvm::DenseMap<const Variable *, unsigned> Cells;
  llvm::DenseMap<const Unit *, Operand *> Operands;
  size_t NumParts = 0, Depth = 0;
  bool IsInterleaved = false;

  const Expr *apply(Context &Ctx, const Expr *E) const {
    return ExprBuilder(Ctx, E->Loc).rewrite(E, [&](const Expr &Leaf) {
      return Leaf.K == Expr::Read ? Values.lookup(Leaf.Var) : nullptr;
    });
  }
};

MachineSystem::LeafView::LeafView(const MachineSystem &Sys, unsigned Index,
                                  StateView &Whole, const Plan &P)
    : L(Sys.Leaves[Index]), Whole(Whole) {
  for (auto [Which, S] : P.Placed)
    if (Which == Index)
      Placed = S;
}

Value MachineSystem::LeafView::read(unsigned Slot, ArrayRef<Value> Path) {
  if (Placed)
    return WholeState(*L.Of->Sys, *Placed).read(Slot, Path);
  return Whole.read(L.FirstSlot + Slot, Path);
}

static Error listStarts(System &Sys, ArrayRef<Binding> Given,
                        std::vector<Successor> &Starts) {
  Starts.clear();
  return Sys.forEachStart(
      [&](const Successor &Start) -> Error {
        if (Starts.size() == Context::MaxListedValues)
          return limitError("'" + Sys.unit().Name +
                            "' has too many start states");
        Starts.push_back(Start);
        return Error::success();
      },
      Given);
}

Error MachineSystem::addOperand(const Unit &Used, Operand &O) {
  if (Error E = System::create(M, Used).moveInto(O.Sys))
    return E;
  if (Error E = listStarts(*O.Sys, {}, O.Starts))
    return E;
  for (const Successor &Start : O.Starts) {
    if (Start.Fault)
      continue;
    if (O.AtRest.empty())
      O.AtRest = Start.To;
    O.IsNullable = O.IsNullable || O.Sys->isFinal(Start.To).Val;
  }
  for (const Variable *Slot : O.Sys->slots().drop_front(O.AtRest.size()))
    O.AtRest.push_back(M.Ctx.defaultValue(*Slot->Ty));

  O.FirstOrigin = Origins.size();
  O.FirstInvariant = Invariants.size();
  llvm::append_range(Origins, O.Sys->origins());
  llvm::append_range(Invariants, O.Sys->invariants());
  for (const Signal *Sig : O.Sys->signals())
    if (!llvm::is_contained(Signals, Sig))
      Signals.push_back(Sig);
  HasInternalSteps |= O.Sys->hasInternalSteps();
  return Error::success();
}

Error MachineSystem::buildReference(const Term &T, Names &Known, bool TakesAll,
                                    Part &P) {
  if (const auto *Machine = dyn_cast<Composition>(T.Target)) {
    for (auto [Param, Arg] : llvm::zip_equal(Machine->Params, T.Args)) {
      const Expr *Val = Known.apply(M.Ctx, Arg);
      Known.Values[Param] = Val;
    }
    Error E = build(Machine->Root, Known, P.Cell, TakesAll, P);
    P.IsEndless |= Machine->Shows.IsEndless;
    P.IsNullable |= P.IsEndless;
    return E;
  }
  const Unit *Used = T.Lowered ? T.Lowered : T.Target;
  Operand *&O = Known.Operands[Used];
  if (!O) {
    O = Operands.emplace_back(std::make_unique<Operand>()).get();
    if (Error E = addOperand(*Used, *O))
      return E;
  }
  P.LeafIndex = Leaves.size();
  P.IsNullable = O->IsNullable;
  Leaves.push_back(
      {.Of = O, .TakesAll = TakesAll, .IsInterleaved = Known.IsInterleaved});
  return Error::success();
}

Error MachineSystem::build(const Term &T, Names &Known, unsigned Cell,
                           bool TakesAll, Part &P) {
  if (++Known.NumParts > MaxParts || ++Known.Depth > MaxDepth)
    return inputError(U.Loc, "'" + U.Name + "' is too large to write out");
  auto Leave = llvm::make_scope_exit([&] { --Known.Depth; });
  P = {.K = T.K, .Cell = Cell, .Min = T.Min, .Max = T.Max};
  P.EndCell =
      Cell + 1 +
      (T.K == Term::Let || T.K == Term::Repeat || T.K == Term::Permutation);
  if (T.K == Term::Reference || T.K == Term::Offering) {
    Error E = T.Target ? buildReference(T, Known, TakesAll, P)
                       : build(T.Operands[0], Known, Cell, TakesAll, P);
    P.Offers = T.offers(M.Symbols);
    return E;
  }
  P.Offers = T.offers(M.Symbols);
  if (T.K == Term::Let) {
    // Each copy of a machine has variables of its own.
    const Variable *Own = M.Ctx.create(*T.Var);
    Known.Values[T.Var] = ExprBuilder(M.Ctx, T.Loc).read(Own);
    Known.Cells[Own] = Cell;
  } else if (T.K == Term::Step) {
    P.Test = Known.apply(M.Ctx, T.Test);
    P.Test->walk([&](const Expr &E) {
      if (E.K == Expr::Read && Known.Cells.contains(E.Var))
        P.Reads.emplace_back(E.Var, Known.Cells[E.Var]);
    });
  }

  bool IsParallel = T.K <= Term::Interleaved;
  HasControl |= !IsParallel;
  llvm::SaveAndRestore Inside(Known.IsInterleaved,
                              Known.IsInterleaved || T.K == Term::Interleaved);
  unsigned Shared = P.EndCell;
  for (const Term &Inner : T.Operands) {
    Part &Built = P.Operands.emplace_back();
    if (Error E = build(Inner, Known, IsParallel ? P.EndCell : Shared,
                        TakesAll && T.K == Term::Synchronous, Built))
      return E;
    P.EndCell = std::max(P.EndCell, Built.EndCell);
  }
  size_t NumNullable =
      llvm::count_if(P.Operands, [](const Part &O) { return O.IsNullable; });
  P.IsNullable = (T.K == Term::Repeat && !T.Min) ||
                 (NumNullable &&
                  (T.K == Term::Choice || NumNullable == P.Operands.size()));
  return Error::success();
}

/// The type of the control states of \p Sys, with their names if it has any.
static const Type *controlType(System &Sys) {
  Context &Ctx = Sys.module().Ctx;
  const Type *Numbers = Sys.slots()[0]->Ty;
  if (!Numbers->High || Numbers->High >= MaxNamedStates ||
      Sys.controlName(0) == "0")
    return Numbers;
  Type Named{.K = Type::Enum, .Name = Sys.unit().Name, .High = Numbers->High};
  for (Value Control = 0; Control <= Numbers->High; ++Control)
    Named.Enumerators.push_back(Ctx.save(Sys.controlName(Control)));
  return Ctx.create(std::move(Named));
}

void MachineSystem::addSlots() {
  if (HasControl)
    Slots[0] = M.Ctx.create(Variable{.Ty = M.Ctx.intType()});
  llvm::StringMap<unsigned> Uses;
  for (const std::unique_ptr<Operand> &O : Operands)
    for (const Variable *V : O->Sys->slots())
      ++Uses[V->Name];
  for (Leaf &L : Leaves) {
    System &Sys = *L.Of->Sys;
    const Unit &Owner = Sys.unit();
    const Type *Control = controlType(Sys);
    L.FirstSlot = Slots.size();
    // Reports leave out a slot with no name.
    Slots.push_back(M.Ctx.create(
        Variable{Control->High ? Owner.Name : "", Control, Owner.Loc}));
    for (const Variable *V : Sys.slots().drop_front()) {
      Variable Own = *V;
      if (Uses[V->Name] > 1)
        Own.Name = M.Ctx.save((Owner.Name + "." + V->Name).str());
      Slots.push_back(M.Ctx.create(Own));
    }
  }
}

Error MachineSystem::initialize() {
  Names Known;
  if (Error E = build(cast<Composition>(U).Root, Known, 0, true, Root))
    return E;
  Root.IsEndless |= U.Shows.IsEndless;
  addSlots();
  for (const std::unique_ptr<Operand> &O : Operands)
    findWatched(*O);
  Anything.States.push_back({.IsStart = true});
  for (const Event *E : M.Symbols.events())
    Anything.Transitions.push_back({.Loc = U.Loc, .Ev = E});
  AnySteps = makeGuardedSystem(M, Anything);
  return Error::success();
}

MachineSystem::Plan MachineSystem::planAt(StateView &S) const {
  Plan P;
  Value Control = S.read(0);
  llvm::append_range(P.Cells,
                     M.Ctx.parts(holdsTuple() ? Control : Tuples[Control]));
  return P;
}

Value MachineSystem::number(ArrayRef<Value> Cells) {
  if (holdsTuple())
    return M.Ctx.tuple(Cells);
  auto [Entry, IsNew] = Numbers.try_emplace(M.Ctx.tuple(Cells), Tuples.size());
  if (IsNew) {
    Tuples.push_back(Entry->first);
    Sweeper::keep(M.Ctx, Entry->first);
  }
  return Entry->second;
}

std::string MachineSystem::controlName(Value Control) const {
  return HasControl ? "#" + std::to_string(Control) : "";
}

Error MachineSystem::forEachStart(function_ref<Error(const Successor &)> Visit,
                                  ArrayRef<Binding> Given) {
  llvm::DenseMap<Operand *, SmallVector<Binding>> Overrides;
  for (const Leaf &L : Leaves)
    for (auto [Index, V] : llvm::enumerate(L.Of->Sys->slots()))
      for (auto [Var, Val] : Given)
        if (Var == Slots[L.FirstSlot + Index])
          Overrides[L.Of].emplace_back(V, Val);
  for (auto &[O, Bindings] : Overrides)
    if (Error E = listStarts(*O->Sys, Bindings, O->Starts))
      return E;

  Plan Empty;
  Empty.Cells.resize(Root.EndCell);
  Trouble.reset();
  Plans All = enter(Root, std::move(Empty));
  if (Trouble)
    return Visit({{.Fault = Trouble}, {}});
  for (const Plan &P : All) {
    Successor Start{{}, {number(P.Cells)}};
    for (const Leaf &L : Leaves)
      Start.To.append(L.Of->AtRest);
    for (auto [Index, S] : P.Placed)
      llvm::copy(*S, Start.To.begin() + Leaves[Index].FirstSlot);
    if (Error E = Visit(P.Fault ? Successor{{.Fault = *P.Fault}, {}} : Start))
      return E;
  }
  return Error::success();
}

Answer MachineSystem::isFinal(StateView &S) {
  From = &S;
  Trouble.reset();
  bool IsFinal = isFinal(Root, planAt(S));
  return {IsFinal && !Trouble, Trouble};
}

void MachineSystem::forEachOperand(
    StateView &S, function_ref<void(System &, StateView &)> Visit) {
  Plan P = planAt(S);
  forEachRunning(Root, P.Cells, [&](unsigned Index) {
    LeafView View(*this, Index, S, P);
    Visit(*Leaves[Index].Of->Sys, View);
  });
}

/// The first answer of a running operand that is not true.
Answer
MachineSystem::askRunning(StateView &S,
                          function_ref<Answer(Operand &, StateView &)> Ask) {
  Plan P = planAt(S);
  Answer Result{1};
  forEachRunning(Root, P.Cells, [&](unsigned Index) {
    LeafView View(*this, Index, S, P);
    if (Result.Val)
      Result = Ask(*Leaves[Index].Of, View);
  });
  return Result;
}

Answer MachineSystem::invariant(unsigned Index, StateView &S) {
  return askRunning(S, [&](Operand &O, StateView &View) {
    unsigned Own = Index - O.FirstInvariant;
    return Own < O.Sys->invariants().size() ? O.Sys->invariant(Own, View)
                                            : Answer{1};
  });
}

Answer MachineSystem::invariantPart(unsigned Index, StateView &S) {
  return askRunning(S, [&](Operand &O, StateView &View) {
    auto [Owner, Own] = InvariantParts[Index];
    return Owner == &O ? O.Sys->invariantPart(Own, View) : Answer{1};
  });
}

Answer MachineSystem::signal(const Signal &Sig, ArrayRef<Value> Args,
                             StateView &S) {
  From = &S;
  return signalIn({}, Sig, Args);
}

Expected<System::Pieces> MachineSystem::split() {
  Pieces Result{.NumActions = unsigned(U.Shows.Offers.size() + 1)};
  InvariantParts.clear();
  for (const std::unique_ptr<Operand> &O : Operands) {
    if (Error E = O->Sys->split().moveInto(O->Split))
      return E;
    for (auto [Own, Which] : llvm::enumerate(O->Split.InvariantOfPart)) {
      Result.InvariantOfPart.push_back(O->FirstInvariant + Which);
      InvariantParts.emplace_back(O.get(), Own);
    }
  }
  unsigned Next = 0;
  for (Leaf &L : Leaves) {
    L.FirstCondition = Result.IsStrong.size();
    llvm::append_range(Result.IsStrong, L.Of->Split.IsStrong);
    const Acceptance &Own = L.Of->Split.Accept;
    if (Own == Acceptance::all())
      continue;
    L.FirstMark = Next;
    Next += Own.numMarks();
    if (Next + 2 > MaxMarks)
      return limitError("'" + U.Name + "' needs more than " + Twine(MaxMarks) +
                        " marks");
    Acceptance Accept = Own.shifted(L.FirstMark);
    // An operand judges only the infinite runs that it goes on taking part in.
    if (!L.TakesAll || HasInternalSteps) {
      L.Moved = markBit(Next);
      Accept = Accept | Acceptance::fin(Next++);
    }
    if (!L.TakesAll) {
      L.Left = markBit(Next);
      Accept = Accept | Acceptance::inf(Next++);
    }
    Result.Accept = Result.Accept & Accept;
  }
  return Result;
}

Expected<std::unique_ptr<System>> fvs::makeMachineSystem(Module &M,
                                                         const Composition &C) {
  if (needsArguments(C))
    return inputError(C.Loc, "'" + C.Name +
                                 "' has parameters, so it cannot run alone");
  auto Sys = std::make_unique<MachineSystem>(M, C);
  if (Error E = Sys->initialize())
    return E;
  return Sys;
}

void fvs::forEachOperand(System &Sys, const State &S,
                         function_ref<void(System &, StateView &)> Visit) {
  WholeState View(Sys, S);
  if (isa<Composition>(Sys.unit()))
    static_cast<MachineSystem &>(Sys).forEachOperand(View, Visit);
  else
    Visit(Sys, View);
}

SmallVector<const GuardedAutomaton *> fvs::modelsOf(const Unit &U) {
  SmallVector<const GuardedAutomaton *> Models;
  llvm::SetVector<const Unit *> Used;
  Used.insert(&U);
  for (size_t I = 0; I != Used.size(); ++I) {
    if (const auto *Model = dyn_cast<GuardedAutomaton>(Used[I]))
      Models.push_back(Model);
    else if (const auto *Whole = dyn_cast<Composition>(Used[I]))
      Whole->Root.forEachReference(
          [&](const Term &T) { Used.insert(T.Target); });
  }
  return Models;
}
