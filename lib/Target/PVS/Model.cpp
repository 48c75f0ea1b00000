//===- Model.cpp - A system in the form that a theory has -----------------===//

#include "Model.h"
#include "BranchBuilder.h"
#include "fvs/Engine/Evaluator.h"
#include "fvs/Support/Error.h"

using namespace fvs;
using namespace fvs::pvs;

Model::Model(Module &M, const Unit &Source, Allowance &Allowed)
    : M(M), Source(Source), Allowed(Allowed), L(M.Ctx),
      Events(M.Symbols.events()),
      Stopped(M.Ctx.create(Event{.Name = "stopped", .IsInternal = true})) {}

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

void Model::finish() {
  if (canFail())
    Places.push_back({"Error", L.boolean(false), {}});
  Events.push_back(Stopped);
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
  for (const Transition &T : A.Transitions)
    if (Error E =
            BranchBuilder(Sys, T, Sys.stepEvent(T.Ev), Sys.Places[T.From].Out)
                .build())
      return E;
  Sys.addGhosts(Ghosts);

  for (auto [I, P] : llvm::enumerate(Sys.Places))
    if (const Expr *Fault = L.fault(P.Final); !Logic::isFalse(Fault))
      Sys.StateFault = L.any({Sys.StateFault, L.all({Sys.isAt(I), Fault})});
  for (Invariant I : A.Invariants) {
    const Expr *Holds = Sys.lower(I.Holds);
    I.Holds = L.all({L.negate(L.fault(Holds)), Holds});
    Sys.StateFault = L.any({Sys.StateFault, L.fault(Holds)});
    Sys.Invariants.push_back(I);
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

/// Adds a branch to \p To for each cube of \p On.
static Error addBranches(Model &Sys, Label On, StateId To,
                         std::vector<Branch> &Out) {
  Letters &Labels = Sys.M.Labels;
  Logic &L = Sys.L;
  ArrayRef<const Event *> Events = Sys.M.Symbols.events();
  bool IsSpelled = Labels.forEachCube(On, [&](Diagram::Cube Tests) {
    Diagram::Interval Chosen = {0, INT64_MAX};
    SmallVector<const Expr *> Guard;
    for (auto [D, Range] : Tests) {
      const Dimension &Dim = Labels.describe(D);
      if (Dim.K == Dimension::EventChoice)
        Chosen = Range;
      if (Dim.K == Dimension::Predicate)
        return false;
      if (Dim.K != Dimension::Argument)
        continue;
      const Expr *Part = L.argument(Dim.Ev, Dim.Param);
      for (Value Field : Dim.Path)
        Part = L.field(Part, Field);
      if (double(Range.High) - double(Range.Low) > MaxDomain)
        return false;
      SmallVector<const Expr *> Options;
      for (Value I = 0; I <= Range.High - Range.Low; ++I)
        if (std::optional<Value> V = Labels.decode(D, Range.Low + I))
          Options.push_back(L.equal(Part, L.constant(Dim.Ty, *V)));
      Guard.push_back(L.any(Options));
    }
    for (Value I = Chosen.Low; I <= Chosen.High && size_t(I) < Events.size();
         ++I)
      llvm::cantFail(
          BranchBuilder(Sys, {.To = To, .Guard = L.all(Guard)}, Events[I], Out)
              .build());
    return true;
  });
  if (!IsSpelled)
    return limitError("one of its steps has too many values to list");
  return Error::success();
}

Expected<Model> Model::of(Module &M, const Automaton &A,
                          ArrayRef<const Signal *> Ghosts, Allowance &Allowed) {
  Model Sys(M, A, Allowed);
  Logic &L = Sys.L;
  const Graph &G = A.G;
  Sys.LacksFairness = G.Accept.kind() != Acceptance::True;
  for (StateId S : G.states())
    Sys.Places.push_back({A.StateNames.empty() ? "" : A.StateNames[S],
                          L.boolean(G.isFinal(S)),
                          {}});
  llvm::BitVector IsError(G.numStates());
  for (const Fault &F : A.Faults) {
    if (F.Invariant.empty()) {
      IsError.set(F.State);
      continue;
    }
    auto Known = llvm::find_if(Sys.Invariants, [&](const Invariant &I) {
      return I.Name == F.Invariant;
    });
    Invariant &I = Known != Sys.Invariants.end()
                       ? *Known
                       : Sys.Invariants.emplace_back(F.Invariant, F.Loc);
    I.Holds = L.all({I.Holds, L.negate(Sys.isAt(F.State))});
  }
  auto Target = [&](StateId S) { return IsError[S] ? Sys.errorPlace() : S; };
  for (StateId S : G.Starts)
    Sys.Starts.push_back({.To = Target(S), .Guard = L.boolean(true)});
  for (StateId S : G.states())
    for (Edge E : G.edges(S)) {
      if (!Allowed.allows(S))
        return Allowed.error();
      std::vector<Branch> &Out = Sys.Places[S].Out;
      if (E.On == InternalLabel)
        Out.push_back({Target(E.To), Sys.stepEvent(nullptr), L.boolean(true)});
      else if (Error Failure = addBranches(Sys, E.On, Target(E.To), Out))
        return Failure;
    }
  Sys.addGhosts(Ghosts);
  Sys.finish();
  return Sys;
}
