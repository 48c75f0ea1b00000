//===- Model.cpp - A system in the form that a theory has -----------------===//

#include "Model.h"
#include "BranchBuilder.h"
#include "fvs/Engine/Evaluator.h"
#include "fvs/IR/Composition.h"
#include "fvs/Support/Error.h"

using namespace fvs;
using namespace fvs::pvs;

Model::Model(Module &M, const Unit &Source, Allowance &Allowed)
    : M(M), Source(Source), Allowed(Allowed), L(M.Ctx),
      Events(M.Symbols.events()),
      Stopped(M.Ctx.create(Event{.Name = "stopped", .IsInternal = true})),
      KeepsGoing(stopsOnlyWhenStuck(Source)) {}

const Event *Model::stepEvent(const Event *Ev) {
  if (Ev && !Ev->IsInternal)
    return Ev;
  HasInternalSteps = true;
  if (!Ev && !Unnamed)
    Unnamed = M.Ctx.create(Event{.Name = "tau", .IsInternal = true});
  if (!Ev)
    Ev = Unnamed;
  if (!llvm::is_contained(
          ArrayRef(Events).drop_front(M.Symbols.events().size()), Ev))
    Events.push_back(Ev);
  return Ev;
}

StateId Model::errorPlace() {
  // finish() adds it, so that no branch list moves while it is being filled.
  return ErrorPlace = Places.size();
}

const Expr *Model::byEvent(const Expr *Test) {
  const Expr *Whole = L.atEvent(Test, nullptr);
  for (const Event *Ev : M.Symbols.events())
    if (mentions(Test, [&](const Expr &E) { return E.Ev == Ev; }))
      Whole = L.choice(L.isEvent(Ev), L.atEvent(Test, Ev), Whole);
  return Whole;
}

const Expr *Model::isAt(StateId S) {
  Expr *At = L.make(Expr::At, M.Ctx.boolType());
  At->Imm = S;
  return At;
}

const Expr *Model::isError() {
  return canFail() ? isAt(ErrorPlace) : L.boolean(false);
}

const Expr *Model::isInternal() {
  SmallVector<const Expr *> Tests;
  for (const Event *Ev : Events)
    if (Ev->IsInternal)
      Tests.push_back(L.isEvent(Ev));
  return L.any(Tests);
}

const Expr *Model::changes(ArrayRef<const Signal *> Watched) {
  SmallVector<const Expr *> Changes;
  for (const Signal *S : Watched) {
    if (S->isGhost() || !definition(*S))
      continue;
    const Expr *Val = lower(definition(*S));
    Changes.push_back(L.some(S->Params, L.negate(L.equal(Val, L.next(Val)))));
  }
  return L.any(Changes);
}

const Expr *Model::signalFault(const Signal &S) {
  return L.some(S.Params, L.fault(lower(definition(S))));
}

const Expr *Model::tabulate(Table T) {
  Expr *Entry = L.make(Expr::At, T.Ty);
  Entry->Imm = -2 - Value(Tables.size());
  // The place of errors, if there is one, comes after the listed ones.
  if (canFail() || T.Values.empty())
    T.Values.push_back(L.constant(T.Ty, M.Ctx.defaultValue(*T.Ty)));
  Tables.push_back(std::move(T));
  return Entry;
}

const Expr *Model::ghostAfter(const Signal &Ghost) {
  const Expr *Result = definition(Ghost);
  for (const GhostClause &Clause : llvm::reverse(Ghost.Clauses))
    Result = L.choice(lower(Clause.When), lower(Clause.Val), Result);
  return Result;
}

const Expr *Model::lower(const Expr *E) {
  return L.replace(E, [&](const Expr &Node) -> const Expr * {
    if (Node.K == Expr::Observe && Node.Sig && definition(*Node.Sig)) {
      const Expr *Val =
          Node.Imm ? ghostAfter(*Node.Sig) : lower(definition(*Node.Sig));
      return L.replace(Val, [&](const Expr &Leaf) -> const Expr * {
        for (auto [Param, Arg] : llvm::zip_equal(Node.Sig->Params, Node.Ops))
          if (Leaf.K == Expr::Read && Leaf.Var == Param)
            return lower(Arg);
        return nullptr;
      });
    }
    if (Node.K != Expr::Enabled || Node.Ev)
      return nullptr;
    SmallVector<const Expr *> Ways;
    const Expr *Label = lower(Node.Ops[0]);
    for (const Event *Ev : Events) {
      auto Names = [&](const Expr &Part) { return Part.Ev == Ev; };
      if (Ev->IsInternal && !mentions(Label, Names))
        continue;
      SolvedLabel Solved = L.solve(Label, *Ev);
      const Expr *Can = L.canTake(*Ev, Solved.Args);
      Ways.push_back(L.some(Solved.Open, L.all({Solved.Rest, Can})));
    }
    return L.any(Ways);
  });
}

void Model::addGhosts(ArrayRef<const Signal *> Wanted) {
  SmallVector<const Signal *> Ghosts(Wanted);
  auto ReadsUndefined = [&](const Signal *Ghost) {
    auto IsUndefined = [&](const Expr &E) {
      return E.Sig && !definition(*E.Sig) && !llvm::is_contained(Ghosts, E.Sig);
    };
    return llvm::any_of(Ghost->Clauses, [&](const GhostClause &C) {
      return mentions(C.When, IsUndefined) || mentions(C.Val, IsUndefined);
    });
  };
  for (auto *Bad = llvm::find_if(Ghosts, ReadsUndefined); Bad != Ghosts.end();
       Bad = llvm::find_if(Ghosts, ReadsUndefined))
    Ghosts.erase(Bad);

  // A ghost with parameters is a map from each of them in turn.
  auto Table = [&](const Signal &Ghost, const Expr *Val) {
    for (const Variable *Param : llvm::reverse(Ghost.Params))
      Val =
          L.bind(Expr::Tabulate, M.Ctx.mapType(Param->Ty, Val->Ty), Param, Val);
    return Val;
  };
  size_t First = Variables.size();
  for (const Signal *Ghost : Ghosts) {
    const Expr *Initial =
        Table(*Ghost, L.make(Expr::Convert, Ghost->Ty, Ghost->Initial));
    for (Branch &Start : Starts)
      Start.Updates.emplace_back(Variables.size(), Initial);
    const Expr *Val =
        L.read(Variables.emplace_back(L.variable(Ghost->Name, Initial->Ty)));
    for (const Variable *Param : Ghost->Params)
      Val = L.make(Expr::Index, Val->Ty->Element, {Val, L.read(Param)});
    Signals[Ghost] = Val;
  }
  for (auto [I, Ghost] : llvm::enumerate(Ghosts)) {
    const Expr *After = ghostAfter(*Ghost);
    for (Place &P : Places)
      for (Branch &B : P.Out) {
        const Expr *Val = L.replace(L.atEvent(After, B.Ev), [&](const Expr &E) {
          return E.K == Expr::Argument ? B.Args[E.Imm] : nullptr;
        });
        if (!B.Ev->IsInternal && B.To != ErrorPlace &&
            Val != definition(*Ghost))
          B.Updates.emplace_back(First + I, Table(*Ghost, Val));
      }
  }
}

/// Gives whether there are few steps, and PVS can evaluate each.
bool Model::listArguments() {
  auto CanRun = [&](const Branch &B) {
    for (auto [I, Given] : llvm::enumerate(B.Args)) {
      const Field &Param = B.Ev->Params[I];
      if (!isPlain(*Param.Ty) || !isComparable(*Param.Ty) ||
          (Given ? Given->K != Expr::Constant : !hasDomain(M.Ctx, *Param.Ty)))
        return false;
      ArrayRef<Value> All =
          Given ? ArrayRef(Given->Imm) : M.Ctx.allValues(*Param.Ty);
      ArgumentValues[&Param].insert(All.begin(), All.end());
    }
    return isExecutable(M.Ctx, B.Guard) &&
           llvm::all_of(B.Updates, [&](const auto &Update) {
             return isExecutable(M.Ctx, Update.second);
           });
  };
  for (const Place &P : Places)
    if (!isExecutable(M.Ctx, P.Final) || !llvm::all_of(P.Out, CanRun))
      return false;
  double Steps = 0;
  for (const Event *Ev : Events) {
    double Own = !Ev->Params.empty();
    for (const Field &Param : Ev->Params)
      Own *= ArgumentValues[&Param].size();
    Steps += Own;
  }
  return Steps <= MaxDomain;
}

void Model::finish() {
  if (canFail())
    Places.push_back({"Error", L.boolean(false), {}});
  Events.push_back(Stopped);
  IsRunnable =
      llvm::all_of(Variables,
                   [](const Variable *V) {
                     const Type &T = *V->Ty;
                     return isPlain(T) &&
                            isComparable(T.K == Type::List ? *T.Element : T);
                   }) &&
      listArguments();
}

/// The statements that give the variables of \p A their start values.
static std::vector<Stmt> initializers(Logic &L, const GuardedAutomaton &A) {
  std::vector<Stmt> Body;
  for (const StateVariable &V : A.Variables) {
    const Variable *Any = L.variable(V.Var->Name, V.Var->Ty);
    Stmt Set{.K = Stmt::Assign,
             .Place = L.read(V.Var),
             .Val = V.Initial ? V.Initial : L.read(Any)};
    if (!V.Initial)
      Set = {.K = Stmt::Choose,
             .Val = L.values(V.Var->Ty),
             .Var = Any,
             .Body = {Set}};
    Body.push_back({.K = Stmt::Step, .Body = {Set}});
    if (V.Where)
      Body.push_back({.K = Stmt::Require, .Val = V.Where});
  }
  return Body;
}

/// One copy of \p T for each value of its parameter, if its guard makes that an
/// index of a short list, as the loss of a message does; otherwise just \p T.
static std::vector<Transition> byIndex(Logic &L, const Transition &T) {
  if (!T.Guard || T.Args.size() != 1 || T.Args[0] || T.Returns)
    return {T};
  const Expr &First = T.Guard->K == Expr::And ? T.Guard->op(0) : *T.Guard;
  if (First.K != Expr::In || First.op(0).K != Expr::Argument ||
      First.op(0).Ty->K != Type::Int || First.op(1).K != Expr::Range)
    return {T};
  const Expr &Low = First.op(1).op(0), &High = First.op(1).op(1);
  if (Low.K != Expr::Constant || Low.Imm || High.K != Expr::Subtract ||
      High.op(1).K != Expr::Constant || High.op(1).Imm != 1 ||
      High.op(0).K != Expr::Length)
    return {T};
  const Type &List = *High.op(0).op(0).Ty;
  if (List.K != Type::List || uint64_t(List.High) > MaxDomain)
    return {T};
  std::vector<Transition> All(List.High, T);
  for (auto [I, Own] : llvm::enumerate(All)) {
    const Expr *Index = Own.Args[0] = L.integer(I);
    Own.Guard = L.replace(T.Guard, [&](const Expr &E) {
      return E.K == Expr::Argument && E.Ev == T.Ev ? Index : nullptr;
    });
  }
  return All;
}

Expected<Model> Model::of(Module &M, const GuardedAutomaton &A,
                          ArrayRef<const Signal *> Ghosts, Allowance &Allowed) {
  Model Sys(M, A, Allowed);
  Logic &L = Sys.L;
  for (const StateVariable &V : A.Variables)
    Sys.Variables.push_back(V.Var);
  for (const SignalDefinition &S : A.Signals)
    Sys.Signals[S.Sig] = S.Val;
  for (const Transition &T : A.Transitions)
    Sys.stepEvent(T.Ev);
  for (const ControlState &S : A.States)
    Sys.Places.push_back(
        {S.Name, S.Final ? Sys.lower(S.Final) : L.boolean(false), {}});

  Transition Start{.Body = initializers(L, A)};
  for (auto [I, S] : llvm::enumerate(A.States)) {
    Start.To = I;
    if (S.IsStart)
      if (Error E = BranchBuilder(Sys, Start, nullptr, Sys.Starts).build())
        return E;
  }
  for (const Transition &Written : A.Transitions)
    for (const Transition &T : byIndex(L, Written))
      if (Error E =
              BranchBuilder(Sys, T, Sys.stepEvent(T.Ev), Sys.Places[T.From].Out)
                  .build())
        return E;
  Sys.addGhosts(Ghosts);

  for (auto [I, P] : llvm::enumerate(Sys.Places))
    if (const Expr *Fault = L.fault(P.Final); !Logic::isFalse(Fault))
      Sys.StateFault = L.any({Sys.StateFault, L.all({Sys.isAt(I), Fault})});
  for (const SignalDefinition &S : A.Signals)
    Sys.StateFault = L.any({Sys.StateFault, Sys.signalFault(*S.Sig)});
  for (Invariant I : A.Invariants) {
    const Expr *Holds = Sys.lower(I.Holds);
    I.Holds = L.all({L.negate(L.fault(Holds)), Holds});
    Sys.StateFault = L.any({Sys.StateFault, L.fault(Holds)});
    Sys.Invariants.push_back(I);
    Sys.InvariantFaults.push_back(L.fault(Holds));
  }
  for (const Fairness &F : A.Fair) {
    for (const Variable *Param : F.Params)
      if (!hasDomain(M.Ctx, *Param->Ty))
        return limitError("it is fair to every value of '" + Param->Ty->str() +
                          "'");
    auto Add = [&](ArrayRef<Binding> Bindings) {
      const Expr *Steps = L.substitute(F.Steps, Bindings);
      Sys.Fair.push_back({F.IsStrong, Sys.lower(L.test(Expr::Enabled, Steps)),
                          Sys.lower(Steps)});
      return Error::success();
    };
    if (Error E = forEachBinding(M.Ctx, F.Params, Add))
      return E;
  }
  Sys.finish();
  return Sys;
}
