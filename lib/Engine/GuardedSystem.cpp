//===- GuardedSystem.cpp - Running an automaton with variables ------------===//

#include "GuardedSystem.h"
#include "Systems.h"
#include "llvm/ADT/SmallString.h"

using namespace fvs;

static bool isInternal(const Transition &T) {
  return !T.Ev || T.Ev->IsInternal;
}

/// Slot 0 is the control state.
static SlotNumbers numberSlots(const GuardedAutomaton &A) {
  SlotNumbers SlotOf;
  for (auto [Index, V] : llvm::enumerate(A.Variables))
    SlotOf[V.Var] = Index + 1;
  return SlotOf;
}

GuardedSystem::GuardedSystem(Module &M, const GuardedAutomaton &A)
    : System(M, A, A.States.size()), A(A), SlotOf(numberSlots(A)),
      Outgoing(A, SlotOf) {
  for (const StateVariable &V : A.Variables)
    Slots.push_back(V.Var);
  for (const Invariant &I : A.Invariants)
    Invariants.push_back({I.Name.str(), I.Loc});
  for (const SignalDefinition &D : A.Signals)
    Signals.push_back(D.Sig);
  Origins.reserve(A.Transitions.size());
  Solutions.reserve(A.Transitions.size());
  for (const Transition &T : A.Transitions) {
    HasInternalSteps |= isInternal(T);
    llvm::SmallString<64> Name;
    if (A.States.size() > 1)
      Name = {A.States[T.From].Name, " -> ", A.States[T.To].Name, ": "};
    Name += T.Ev ? T.Ev->Name : "internal";
    Origins.push_back({std::string(Name), T.Loc});

    Conjuncts All = conditionsOf(T);
    Solutions.emplace_back();
    for (unsigned Param = 0; Param != numParams(T); ++Param)
      Solutions.back().push_back(solveParameter(
          All, isLarge(M.Ctx, *T.Ev->Params[Param].Ty), *T.Ev, Param));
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

/// The values to try for the variable that comes after \p Earlier.
std::optional<Failure>
GuardedSystem::startValues(const State &Earlier, ArrayRef<Binding> Given,
                           SmallVectorImpl<Value> &Values) {
  const StateVariable &V = A.Variables[Earlier.size() - 1];
  const Type &Ty = *V.Var->Ty;
  WholeState View(*this, Earlier);
  for (auto [Var, Set] : Given)
    if (Var == V.Var) {
      Values.push_back(Set);
      return std::nullopt;
    }
  if (V.Initial) {
    Answer Initial = evaluate(*V.Initial, View);
    if (!Initial.Fault)
      Values.push_back(Initial.Val);
    return Initial.Fault;
  }
  Conjuncts All;
  addConjuncts(V.Where, All);
  Solution Fixed = findSolution(All, isLarge(M.Ctx, Ty), [&](const Expr &E) {
    return E.K == Expr::Read && E.Var == V.Var;
  });
  if (Attempt(*this, View).solve(Fixed, Ty, Values))
    return std::nullopt;
  if (!M.Ctx.canList(Ty))
    return tooManyValues(V.Var->Name, Ty, V.Var->Loc);
  llvm::append_range(Values, M.Ctx.allValues(Ty));
  return std::nullopt;
}

/// Gives the variables their values in every way, by backtracking.
Error GuardedSystem::extendStart(Successor &Start, ArrayRef<Binding> Given,
                                 function_ref<Error(const Successor &)> Visit) {
  State &S = Start.To;
  // For each variable so far: its values, and how many have been tried.
  std::vector<std::pair<SmallVector<Value, 1>, size_t>> Open;
  auto Report = [&](Failure Why) {
    return Visit({{.Fault = std::move(Why)}, {}});
  };
  auto Descend = [&]() -> Error {
    if (S.size() == Slots.size())
      return Visit(Start);
    std::optional<Failure> Why =
        startValues(S, Given, Open.emplace_back().first);
    return Why ? Report(*Why) : Error::success();
  };
  if (Error E = Descend())
    return E;
  while (!Open.empty()) {
    auto &[Values, Tried] = Open.back();
    if (Tried == Values.size()) {
      Open.pop_back();
      continue;
    }
    S.truncate(Open.size());
    S.push_back(Values[Tried++]);
    const Expr *Where = A.Variables[Open.size() - 1].Where;
    Answer Fits = Where ? System::evaluate(*Where, S) : Answer{1};
    if (Fits.Fault || Fits.Val)
      if (Error E = Fits.Fault ? Report(*Fits.Fault) : Descend())
        return E;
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
  Outgoing.forEachCandidate(S, [&](unsigned Index) {
    const Transition &T = A.Transitions[Index];
    if (!(isInternal(T) ? Filter.Internal : Filter.Visible))
      return;
    Action Fixed{Index};
    if (Filter.Exactly && !isInternal(T)) {
      if (Filter.Exactly->Ev != T.Ev)
        return;
      llvm::append_range(Fixed.Args, Filter.Exactly->Args);
    }
    In.fire(Fixed, Sink);
  });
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
  SmallVector<Action, 1> All = {{Index, Arguments(numParams(T))}};
  auto Multiply = [&](ArrayRef<Value> Values, auto Place) {
    for (Action &Partial : std::exchange(All, {}))
      for (Value V : Values) {
        Place(Partial) = V;
        All.push_back(Partial);
      }
  };
  SmallVector<unsigned, 4> Free;
  uint64_t Count = 1;
  for (unsigned Param = 0; Param + T.Returns < numParams(T); ++Param)
    if (!(Param < T.Args.size() && T.Args[Param]) &&
        !Solutions[Index][Param].Source) {
      Free.push_back(Param);
      Count = llvm::SaturatingMultiply(
          Count, countValues(M.Ctx, *T.Ev->Params[Param].Ty));
    }
  for (unsigned Param : Free) {
    const Type &Ty = *T.Ev->Params[Param].Ty;
    // In pieces, too many combinations would slip under the limit on each.
    if (Count > Context::MaxListedValues ||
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
  llvm::append_range(Actions, All);
}

Expected<System::Pieces> GuardedSystem::split() {
  Pieces Result;
  Actions.clear();
  Actions.reserve(A.Transitions.size());
  FirstActions = {0};
  Parts.clear();
  FairSteps.clear();
  for (unsigned Index : Outgoing.transitions()) {
    splitTransition(Index);
    FirstActions.push_back(Actions.size());
  }
  Widths.assign(Outgoing.blocks().size(), 0);
  for (StateId Control = 0; Control != A.States.size(); ++Control) {
    unsigned Total = 0;
    for (unsigned B : Outgoing.blocksOf(Control)) {
      Outgoing.forEachKey(Outgoing.blocks()[B], [&](Dispatch::Span Same) {
        Widths[B] = std::max<size_t>(Widths[B], actionsOf(Same).size());
      });
      Total += Widths[B];
    }
    Result.NumActions = std::max(Result.NumActions, Total);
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

/// Actions are numbered among a state's candidates, so that it does not pay for
/// the other transitions. Each block has numbers of its own, so that an action
/// reads no other block's key.
void GuardedSystem::runAction(unsigned Index, StateView &S, MoveSink Sink) {
  for (unsigned B : Outgoing.blocksOf(S.read(0))) {
    if (Index >= Widths[B]) {
      Index -= Widths[B];
      continue;
    }
    ArrayRef<Action> Here =
        actionsOf(Outgoing.candidates(Outgoing.blocks()[B], S));
    if (Index >= Here.size())
      return;
    Attempt In(*this, S);
    In.FairSteps = FairSteps;
    return In.fire(Here[Index], Sink);
  }
}

std::unique_ptr<System> fvs::makeGuardedSystem(Module &M,
                                               const GuardedAutomaton &A) {
  return std::make_unique<GuardedSystem>(M, A);
}
