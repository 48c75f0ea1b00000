//===- MachineMoves.cpp - From the plans of a machine to its moves --------===//

#include "MachineSystem.h"

using namespace fvs;

static void forEachConjunct(const Expr &E,
                            function_ref<void(const Expr &)> Visit) {
  if (E.K != Expr::And)
    return Visit(E);
  for (const Expr *Op : E.Ops)
    forEachConjunct(*Op, Visit);
}

/// What the plan asks of a step, but for what reads a variable that is open.
/// The step's arguments must begin with \p Args. The result is good until the
/// next call.
const Expr *MachineSystem::labelFor(const Plan &P, const Expr *Also,
                                    ArrayRef<Value> Args) {
  auto Address = [](const void *X) { return reinterpret_cast<intptr_t>(X); };
  std::vector<Value> Key = {Wanted->Index, Address(Also), Value(P.Steps.size()),
                            Value(Args.size())};
  for (const Part *Pattern : P.Steps)
    Key.push_back(Address(Pattern));
  SmallVector<Value> Given(Args);
  for (auto [Var, Val] : P.Bindings) {
    Key.push_back(Address(Var));
    Given.push_back(Val);
  }
  Form &Label = Labels[Key];
  auto Fill = [&] {
    for (auto [Blank, Val] : llvm::zip_equal(Label.Blanks, Given))
      Blank->Imm = Val;
    return Label.Whole;
  };
  if (Label.Whole)
    return Fill();

  ExprBuilder B(M.Ctx, U.Loc);
  auto AddBlank = [&](const Type *Ty) {
    return Label.Blanks.emplace_back(B.make(Expr::Constant, Ty));
  };
  SmallVector<const Expr *> All = {B.isEvent(Wanted), Also};
  for (size_t Param = 0; Param != Args.size(); ++Param)
    All.push_back(B.test(Expr::Equal, {B.argument(Wanted, Param),
                                       AddBlank(Wanted->Params[Param].Ty)}));
  llvm::SmallDenseMap<const Variable *, const Expr *> Bound;
  for (const Variable *Var : llvm::make_first_range(P.Bindings))
    Bound[Var] = AddBlank(Var->Ty);
  for (const Part *Pattern : P.Steps)
    forEachConjunct(*Pattern->Test, [&](const Expr &E) {
      bool IsOpen = false;
      E.walk([&](const Expr &Leaf) {
        IsOpen |= llvm::is_contained(llvm::make_first_range(P.Open), Leaf.Var);
      });
      if (!IsOpen)
        All.push_back(B.rewrite(&E, [&](const Expr &Leaf) {
          return Leaf.K == Expr::Read ? Bound.lookup(Leaf.Var) : nullptr;
        }));
    });
  Label.Whole = B.conjunction(All);
  return Fill();
}

/// Whether the patterns of \p P match \p Taken, which binds what is open.
Answer MachineSystem::matches(Plan &P, const Step &Taken) {
  StepEnvironment Env(M.Ctx, Taken);
  Evaluator Eval(M.Ctx, Env);
  llvm::append_range(Eval.Bindings, P.Bindings);
  for (auto [Var, Cell] : P.Open) {
    std::optional<Value> Val;
    for (const Part *Pattern : P.Steps)
      forEachConjunct(*Pattern->Test, [&, Open = Var](const Expr &E) {
        for (unsigned Side = 0; E.K == Expr::Equal && Side != 2; ++Side) {
          const Expr *Place = E.Ops[Side];
          while (Place->K == Expr::Convert)
            Place = Place->Ops[0];
          if (!Val && Place->K == Expr::Read && Place->Var == Open)
            Val = Eval.evaluate(E.op(1 - Side));
        }
      });
    if (!Val)
      return {0, Failure{Failure::TooLarge,
                         ("'" + Var->Name + ": " + Var->Ty->str() +
                          "' has too many values to try, so its first use "
                          "must be a whole argument")
                             .str(),
                         Var->Loc}};
    if (!M.Ctx.contains(*Var->Ty, *Val))
      return {};
    Eval.Bindings.emplace_back(Var, *Val);
    if (Cell != NoCell)
      P.Cells[Cell + 1] = *Val;
  }
  Answer Result{1};
  for (const Part *Pattern : P.Steps) {
    Evaluator::Result Holds = Eval.evaluate(*Pattern->Test);
    if (Holds == 0)
      return {};
    if (!Holds)
      Result = {0, Eval.failure()};
  }
  return Result;
}

MachineSystem::Joints MachineSystem::movesOfLeaf(unsigned Index, const Plan &P,
                                                 StepFilter Filter) {
  const Leaf &L = Leaves[Index];
  Joints Result;
  LeafView View(*this, Index, *From, P);
  L.Of->Sys->forEachMove(View, Filter, [&](const Move &Made, auto Writes) {
    Joint &J = Result.emplace_back(Joint{Made, SmallVector<Write, 2>(Writes)});
    for (Write &W : J.Writes)
      W.Slot += L.FirstSlot;
    for (unsigned &Condition : J.Made.Serves)
      Condition += L.FirstCondition;
    if (Made.Origin != Move::NoOrigin)
      J.Made.Origin += L.Of->FirstOrigin;
    J.Made.Marks = marksOf(L, Made.Marks);
  });
  return Result;
}

SmallVector<Write, 8> MachineSystem::writesOf(const Plan &P, const Joint &J) {
  SmallVector<Write, 8> Writes = {{.Val = number(P.Cells)}};
  for (auto [Index, S] : P.Placed)
    for (auto [Slot, Val] : llvm::enumerate(*S))
      Writes.push_back({Leaves[Index].FirstSlot + unsigned(Slot), {}, Val});
  Writes.append(J.Writes);
  return Writes;
}

void MachineSystem::emit(const Plan &P, const Joint &J, MoveSink Sink) {
  Move Made = J.Made;
  if (P.Fault)
    Made.Fault = *P.Fault;
  Made.On = withSignals(Made.On, Made.Taken, P, Made.Fault);
  if (Made.On == FalseLabel)
    return;
  if (Made.Fault)
    return Sink(Made, {});
  Made.Marks |= P.Marks;
  if (SmallVector<Write, 8> Writes = writesOf(P, J); !breaksRule(P, Writes))
    Sink(Made, Writes);
}

void MachineSystem::joinWith(Joints &All, const Joints &Own) {
  for (const Joint &SoFar : std::exchange(All, {}))
    for (const Joint &More : Own) {
      Move &Made = All.emplace_back(SoFar).Made;
      All.back().Writes.append(More.Writes);
      Made.Origin = std::min(Made.Origin, More.Made.Origin);
      Made.Serves.append(More.Made.Serves);
      Made.On = M.Labels.conjoin(Made.On, More.Made.On);
      Made.Marks |= More.Made.Marks;
      Made.Fault = Made.Fault ? Made.Fault : More.Made.Fault;
    }
}

void MachineSystem::takeInternal(const Plan &P, StepFilter Filter,
                                 MoveSink Sink) {
  for (const Joint &First : movesOfLeaf(
           P.Movers[0], P, {.Visible = false, .Matching = Filter.Matching})) {
    Joints All = {First};
    for (unsigned Index : P.Watchers)
      if (!First.Made.Fault && changesSignals(P, First, *Leaves[Index].Of))
        joinWith(All, otherSteps(Index, P));
    for (const Joint &J : All)
      emit(P, J, Sink);
  }
}

/// Has the rest of the plan take the step of \p First. An error in one operand
/// counts only at a step that the others allow.
void MachineSystem::follow(Plan P, Joint First, std::optional<unsigned> Leader,
                           MoveSink Sink) {
  Step Taken = First.Made.Taken;
  Answer Matches = matches(P, Taken);
  if (Matches.Fault)
    First.Made.Fault = Matches.Fault;
  else if (!Matches.Val)
    return;
  Joints All = {std::move(First)};
  for (unsigned Index : P.Movers)
    if (Index != Leader)
      joinWith(All, movesOfLeaf(Index, P, StepFilter::exactly(Taken)));
  for (const Joint &J : All)
    emit(P, J, Sink);
}

/// Finds an operand that can list the steps of the plan.
void MachineSystem::lead(const Plan &P, const Expr *Matching, MoveSink Sink) {
  StepFilter Filter{.Internal = false, .Matching = labelFor(P, Matching)};
  auto IsVague = [&](const Joint &J) {
    return J.Made.Fault && (J.Made.Taken.Ev != Wanted ||
                            J.Made.Taken.Args.size() != Wanted->Params.size());
  };
  auto IsModelError = [&](const Joint &J) {
    return IsVague(J) && J.Made.Fault->K == Failure::ModelError;
  };
  // Systems go first, since a rule allows far more steps.
  SmallVector<unsigned, 2> Movers;
  for (bool IsSystem : {true, false})
    for (unsigned Index : P.Movers)
      if (Leaves[Index].Of->Sys->unit().isSystem() == IsSystem)
        Movers.push_back(Index);
  Joints Best;
  std::optional<unsigned> Leader;
  bool IsExact = false;
  for (unsigned Index : Movers) {
    Joints Own = movesOfLeaf(Index, P, Filter);
    IsExact = llvm::none_of(Own, IsVague);
    if (IsExact || !Leader || llvm::any_of(Own, IsModelError)) {
      Best = std::move(Own);
      Leader = Index;
    }
    if (IsExact)
      break;
  }
  if (!IsExact && llvm::none_of(Movers, [&](unsigned Index) {
        return isa<GuardedAutomaton>(Leaves[Index].Of->Sys->unit());
      })) {
    Best.clear();
    Leader.reset();
    for (Move &Made : AnySteps->successors({0}, Filter)) {
      Made.Origin = Move::NoOrigin;
      Best.push_back({std::move(Made)});
    }
  }
  for (Joint &J : Best) {
    if (!IsVague(J)) {
      follow(P, std::move(J), Leader, Sink);
      continue;
    }
    Filter.Matching = labelFor(P, Matching, J.Made.Taken.Args);
    if (llvm::none_of(Movers, [&](unsigned Index) {
          return Index != Leader && movesOfLeaf(Index, P, Filter).empty();
        }))
      Sink(J.Made, {});
  }
}

/// The moves with the event \p Ev; the internal ones if it is null.
void MachineSystem::movesOf(const Event *Ev, StateView &S, StepFilter Filter,
                            MoveSink Sink) {
  if (Ev && Ev->Index >= Root.Offers.size())
    return;
  From = &S;
  Wanted = Ev;
  Trouble.reset();
  Plans All = step(Root, planAt(S));
  if (Trouble)
    Sink({.Fault = Trouble}, {});
  for (const Plan &P : All) {
    if (!Ev) {
      takeInternal(P, Filter, Sink);
    } else if (Filter.Exactly) {
      follow(P, {{.Taken = {Ev, Filter.Exactly->Args}}}, std::nullopt, Sink);
    } else {
      lead(P, Filter.Matching, Sink);
    }
  }
}

void MachineSystem::forEachMove(StateView &S, StepFilter Filter,
                                MoveSink Sink) {
  if (Filter.Visible && Filter.Exactly) {
    if (Filter.Exactly->Ev)
      movesOf(Filter.Exactly->Ev, S, Filter, Sink);
  } else if (Filter.Visible) {
    const Event *Only = nullptr;
    if (Filter.Matching)
      forEachConjunct(*Filter.Matching, [&](const Expr &E) {
        Only = E.K == Expr::IsEvent ? E.Ev : Only;
      });
    for (const Event *Ev : U.Shows.Offers)
      if (!Only || Ev == Only)
        movesOf(Ev, S, Filter, Sink);
  }
  if (Filter.Internal && HasInternalSteps)
    movesOf(nullptr, S, Filter, Sink);
}

void MachineSystem::runAction(unsigned Action, StateView &S, MoveSink Sink) {
  ArrayRef<const Event *> Events = U.Shows.Offers;
  movesOf(Action < Events.size() ? Events[Action] : nullptr, S, {}, Sink);
}
