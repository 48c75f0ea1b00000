//===- GuardedSystem.cpp - Running an automaton with variables ------------===//

#include "GuardedSystem.h"
#include "Systems.h"

using namespace fvs;

static bool isInternal(const Transition &T) {
  return !T.Ev || T.Ev->IsInternal;
}

GuardedSystem::GuardedSystem(Module &M, const GuardedAutomaton &A)
    : System(M, A, A.States.size()), A(A), Outgoing(A.States.size()) {
  for (const StateVariable &V : A.Variables) {
    SlotOf[V.Var] = Slots.size();
    Slots.push_back(V.Var);
  }
  for (const Invariant &I : A.Invariants)
    Invariants.push_back({I.Name.str(), I.Loc});
  for (const SignalDefinition &D : A.Signals)
    Signals.push_back(D.Sig);
  for (auto [Index, T] : llvm::enumerate(A.Transitions)) {
    Outgoing[T.From].push_back(Index);
    HasInternalSteps |= isInternal(T);
    std::string Name = T.Ev ? T.Ev->Name.str() : "internal";
    if (A.States.size() > 1)
      Name.insert(0, controlName(T.From) + " -> " + controlName(T.To) + ": ");
    Origins.push_back({std::move(Name), T.Loc});

    Conjuncts All = conditionsOf(T);
    Solutions.emplace_back();
    for (unsigned Param = 0; Param != numParams(T); ++Param)
      Solutions.back().push_back(solveParameter(
          All, countValues(M.Ctx, *T.Ev->Params[Param].Ty) > FewValues, *T.Ev,
          Param));
  }
}

Answer GuardedSystem::answer(const Instance &I, StateView &S) {
  Attempt In(*this, S);
  llvm::append_range(In.Eval.Bindings, I.Bindings);
  Evaluator::Result V = In.Eval.evaluate(*I.E);
  return V ? Answer{*V} : Answer{0, In.Eval.failure()};
}

Answer GuardedSystem::signal(const Signal &Sig, ArrayRef<Value> Args,
                             StateView &S) {
  Instance I{A.Signals[llvm::find(Signals, &Sig) - Signals.begin()].Val};
  for (auto [Param, Arg] : llvm::zip_equal(Sig.Params, Args))
    I.Bindings.emplace_back(Param, Arg);
  return answer(I, S);
}

Error GuardedSystem::extendStart(Successor &Start, ArrayRef<Binding> Given,
                                 function_ref<Error(const Successor &)> Visit) {
  State &S = Start.To;
  if (S.size() == Slots.size())
    return Visit(Start);
  auto Report = [&](Failure Why) {
    return Visit({{.Fault = std::move(Why)}, {}});
  };
  const StateVariable &V = A.Variables[S.size() - 1];
  const Type &Ty = *V.Var->Ty;
  WholeState View(*this, S);
  SmallVector<Value, 1> Values;
  if (const Binding *Set = llvm::find_if(
          Given, [&](const Binding &B) { return B.first == V.Var; });
      Set != Given.end()) {
    Values.push_back(Set->second);
  } else if (V.Initial) {
    Answer Initial = evaluate(*V.Initial, View);
    if (Initial.Fault)
      return Report(*Initial.Fault);
    Values.push_back(Initial.Val);
  } else {
    Conjuncts All;
    addConjuncts(V.Where, All);
    Solution Fixed = findSolution(
        All, countValues(M.Ctx, Ty) > FewValues,
        [&](const Expr &E) { return E.K == Expr::Read && E.Var == V.Var; });
    if (!Attempt(*this, View).solve(Fixed, Ty, Values)) {
      if (!M.Ctx.canList(Ty))
        return Report(tooManyValues(V.Var->Name, Ty, V.Var->Loc));
      llvm::append_range(Values, M.Ctx.allValues(Ty));
    }
  }
  for (Value Candidate : Values) {
    S.push_back(Candidate);
    Answer Fits = V.Where ? evaluate(*V.Where, View) : Answer{1};
    if (Fits.Fault || Fits.Val)
      if (Error E = Fits.Fault ? Report(*Fits.Fault)
                               : extendStart(Start, Given, Visit))
        return E;
    S.pop_back();
  }
  return Error::success();
}

Error GuardedSystem::forEachStart(function_ref<Error(const Successor &)> Visit,
                                  ArrayRef<Binding> Given) {
  for (auto [Index, Control] : llvm::enumerate(A.States)) {
    if (!Control.IsStart)
      continue;
    Successor Start{{}, {Value(Index)}};
    if (Error E = extendStart(Start, Given, Visit))
      return E;
  }
  return Error::success();
}

void GuardedSystem::forEachMove(StateView &S, StepFilter Filter,
                                MoveSink Sink) {
  Attempt In(*this, S);
  In.Matching = Filter.Matching;
  // A machine takes its operands' moves from here, with their fairness.
  In.FairSteps = FairSteps;
  for (unsigned Index : Outgoing[S.read(0)]) {
    const Transition &T = A.Transitions[Index];
    if (!(isInternal(T) ? Filter.Internal : Filter.Visible))
      continue;
    Action Fixed{Index};
    if (Filter.Exactly && !isInternal(T)) {
      if (Filter.Exactly->Ev != T.Ev)
        continue;
      llvm::append_range(Fixed.Args, Filter.Exactly->Args);
    }
    In.fire(Fixed, Sink);
  }
}

/// The members of \p Collection, if it is small and reads no state.
static std::optional<SmallVector<Value, 16>>
constantMembers(Context &Ctx, const Expr &Collection,
                ArrayRef<Binding> Bindings, size_t Most) {
  Environment Nothing;
  Evaluator Eval(Ctx, Nothing);
  llvm::append_range(Eval.Bindings, Bindings);
  SmallVector<Value, 16> Members;
  if (!Eval.members(Collection, Members) || Members.size() > Most)
    return std::nullopt;
  return Members;
}

void GuardedSystem::splitInvariant(const Expr &E,
                                   SmallVector<Binding, 1> Bindings) {
  if (E.K == Expr::And) {
    for (const Expr *Op : E.Ops)
      splitInvariant(*Op, Bindings);
    return;
  }
  if (E.K == Expr::Forall && Parts.size() < FewValues)
    if (auto Members = constantMembers(M.Ctx, E.op(0), Bindings, FewValues)) {
      Bindings.emplace_back(E.Var, 0);
      for (Value Member : *Members) {
        Bindings.back().second = Member;
        splitInvariant(E.op(1), Bindings);
      }
      return;
    }
  Parts.push_back({&E, std::move(Bindings)});
}

void GuardedSystem::splitTransition(unsigned Index) {
  const Transition &T = A.Transitions[Index];
  std::vector<Action> All = {{Index, Arguments(numParams(T))}};
  auto Multiply = [&](ArrayRef<Value> Values, auto Place) {
    for (Action &Partial : std::exchange(All, {}))
      for (Value V : Values) {
        Place(Partial) = V;
        All.push_back(Partial);
      }
  };
  for (unsigned Param = 0; Param + T.Returns < numParams(T); ++Param) {
    const Type &Ty = *T.Ev->Params[Param].Ty;
    if ((Param < T.Args.size() && T.Args[Param]) ||
        Solutions[Index][Param].Source ||
        countValues(M.Ctx, Ty) > FewValues / All.size())
      continue;
    Multiply(M.Ctx.allValues(Ty),
             [&](Action &Act) -> auto & { return Act.Args[Param]; });
  }
  if (T.Body.size() == 1 && T.Body[0].K == Stmt::Choose)
    if (auto Members =
            constantMembers(M.Ctx, *T.Body[0].Val, {}, FewValues / All.size());
        Members && !Members->empty())
      Multiply(*Members, [](Action &Act) -> auto & { return Act.Choice; });
  llvm::append_range(Actions[T.From], All);
}

Expected<System::Pieces> GuardedSystem::split() {
  Pieces Result;
  Actions.assign(A.States.size(), {});
  Parts.clear();
  FairSteps.clear();
  for (auto [Index, T] : llvm::enumerate(A.Transitions)) {
    splitTransition(Index);
    Result.NumActions =
        std::max<size_t>(Result.NumActions, Actions[T.From].size());
  }
  for (auto [Index, I] : llvm::enumerate(A.Invariants)) {
    splitInvariant(*I.Holds, {});
    Result.InvariantOfPart.resize(Parts.size(), Index);
  }
  for (const Fairness &F : A.Fair)
    if (Error E = forEachBinding(M.Ctx, F.Params, [&](ArrayRef<Binding> B) {
          FairSteps.push_back({F.Steps, SmallVector<Binding, 1>(B)});
          Result.IsStrong.push_back(F.IsStrong);
          return Error::success();
        }))
      return E;
  return Result;
}

/// Actions are numbered within each control state, so that a state does not pay
/// for the transitions of the others.
void GuardedSystem::runAction(unsigned Index, StateView &S, MoveSink Sink) {
  ArrayRef<Action> Here = Actions[S.read(0)];
  if (Index >= Here.size())
    return;
  Attempt In(*this, S);
  In.FairSteps = FairSteps;
  In.fire(Here[Index], Sink);
}

std::unique_ptr<System> fvs::makeGuardedSystem(Module &M,
                                               const GuardedAutomaton &A) {
  return std::make_unique<GuardedSystem>(M, A);
}
