//===- Stepper.cpp - One step of a plan's machines and ghosts -------------===//

#include "Stepper.h"

using namespace fvs;
using Mask = Instances::Mask;

namespace {

/// What Instances::step() needs, from three functions.
template <typename LevelFn, typename NameFn, typename NextFn> struct Driver {
  LevelFn Level;
  NameFn Name;
  NextFn Next;

  Instances::Level level(size_t Depth) { return Level(Depth); }
  void name(size_t Depth, Mask Rest, std::vector<Value> &Values) {
    Name(Depth, Rest, Values);
  }
  Value next(const Value *Bound, Value Leaf) { return Next(Bound, Leaf); }
  bool isOpen(Value) { return false; }
};

} // namespace

template <typename LevelFn, typename NameFn, typename NextFn>
static void drive(Instances &Tree, LevelFn Level, NameFn Name, NextFn Next) {
  Driver<LevelFn, NameFn, NextFn> Functions{Level, Name, Next};
  Tree.step(Functions);
}

static auto levelsIn(ArrayRef<Slice> Slices, unsigned Column) {
  return [=](size_t Depth) {
    const Slice &S = Slices[Depth];
    return Instances::Level{S.Count, S.Movable, S.Columns[Column].Moving};
  };
}

static auto everyLevel(ArrayRef<Slice> Slices) {
  return [=](size_t Depth) {
    return Instances::Level{Slices[Depth].Count, ~Mask(0), ~Mask(0)};
  };
}

void Stepper::report(LogFinding::Kind K, const Machine &Mc,
                     const Value *Bound) {
  LogFinding &F = Found.emplace_back();
  F.K = K;
  F.Units = Mc.Units;
  for (auto [Param, Meaning] : Mc.Params) {
    Value V = Meaning->Imm;
    for (auto [Depth, S] : llvm::enumerate(Mc.Slices))
      if (S.Var == Meaning->Var)
        V = Bound ? Bound[Depth] : Instances::Other;
    F.Bindings.emplace_back(Param, V);
  }
}

void Stepper::reportFailure(const Machine &Mc, const Value *Bound) {
  const Failure &Why = Eval.failure();
  report(Why.K == Failure::ModelError ? LogFinding::Error : LogFinding::Unknown,
         Mc, Bound);
  Found.back().Detail = Why.Message;
  Found.back().Loc = Why.Loc;
}

void Stepper::reportDeath(const Machine &Mc, const Value *Bound) {
  if (Column != P.lookColumn())
    for (const Expr *Test : Mc.Fallible)
      if (!Eval.evaluate(*Test) && Eval.failure().K == Failure::ModelError)
        return reportFailure(Mc, Bound);
  report(LogFinding::Violated, Mc, Bound);
}

std::optional<Value> Stepper::read(const Expr &Leaf, ArrayRef<Value> Args,
                                   ArrayRef<Value> Path) {
  if (Leaf.K == Expr::Read)
    return Eval.fail(Failure::Unknown, Leaf.Loc,
                     "this depends on '" + Leaf.Var->Name +
                         "' other than by equality, before the log has given "
                         "it a value");
  if (Leaf.K != Expr::Observe || !Leaf.Sig->isGhost())
    return StepEnvironment(Ctx, *Current).read(Leaf, Args, Path);
  const GhostPlan *Ghost = P.findGhost(*Leaf.Sig);
  if (!Ghost || !Ghosts)
    return Eval.fail(Failure::Unknown, Leaf.Loc,
                     "the value of '" + Leaf.Sig->Name + "' is not known here");
  Value Whole = Ghosts->Now[Ghost - P.Ghosts.data()].lookup(Args.data());
  return Ctx.select(*Leaf.Ty, Whole, Path);
}

std::optional<Value> Stepper::valueOf(DimId D) {
  if (const Expr *Test = Labels.describe(D).Test)
    return Eval.evaluate(*Test);
  if (D >= Known.size())
    Known.resize(Labels.numDimensions());
  if (Known[D].first != Stamp) {
    std::optional<Value> V = Labels.valueAt(D, *Current);
    if (!V)
      return Eval.fail(Failure::Unknown, {},
                       "'" + Labels.name(D) + "' has no value here");
    Known[D] = {Stamp, *V};
  }
  return Known[D].second;
}

std::optional<uint32_t> Stepper::resolveNode(Label L) {
  while (!Labels.isLeaf(L)) {
    if (std::optional<Value> V = valueOf(Labels.dimension(L))) {
      L = Labels.child(L, *V);
      continue;
    }
    // A diagram may test a predicate before the guard that protects it.
    Failure Why = Eval.failure();
    std::optional<uint32_t> Common;
    for (const Diagram::Arc &A : Labels.arcs(L)) {
      std::optional<uint32_t> Leaf = resolve(A.Child);
      if (!Leaf || (Common && Common != Leaf))
        return Eval.fail(Why.K, Why.Loc, Why.Message);
      Common = Leaf;
    }
    return Common;
  }
  return Labels.leafNumber(L);
}

void Stepper::bind(ArrayRef<Slice> Slices, const Value *Bound) {
  Eval.Bindings.clear();
  for (auto [Depth, S] : llvm::enumerate(Slices)) {
    Eval.Bindings.emplace_back(S.Var, Bound[Depth]);
    if (Bound[Depth] != Instances::Other)
      Eval.Bindings.emplace_back(S.Shadow, Bound[Depth]);
  }
}

void Stepper::nameTables(const Slice &S, std::vector<Value> &Values) {
  for (auto [Sig, Position] : S.Tables) {
    if (const GhostPlan *Ghost = P.findGhost(*Sig))
      Ghosts->Now[Ghost - P.Ghosts.data()].values(Position, Values);
    for (const SignalValue &Given : Current->Signals)
      if (Given.Sig == Sig)
        Values.push_back(Given.Args[Position]);
  }
}

void Stepper::name(const Slice &S, Mask Rest, std::vector<Value> &Values) {
  const Slice::Column &C = S.Columns[Column];
  if (Rest & C.NeedsAll)
    return llvm::append_range(Values, Ctx.allValues(*S.Var->Ty));
  // A term without a value names nothing: what compares with it fails too.
  for (const Expr *Term : C.Terms)
    if (std::optional<Value> V = Eval.evaluate(*Term))
      Values.push_back(*V);
  for (const Expr *Collection : C.Collections)
    if (std::optional<Value> V = Eval.evaluate(*Collection))
      llvm::append_range(Values, Ctx.parts(*V));
  if (Rest & C.NeedsTables)
    nameTables(S, Values);
  llvm::erase_if(Values, [&](Value V) { return !Ctx.contains(*S.Var->Ty, V); });
}

StateId Stepper::next(const Machine &Mc, StateId S, const Value *Bound) {
  if (S == Machine::Dead)
    return S;
  bind(Mc.Slices, Bound);
  std::optional<StateId> To = resolve(Mc.next(S, Column));
  if (!To && Column == P.lookColumn())
    return S;
  if (To.value_or(Machine::Dead) == Machine::Dead && Mc.isRealBinding(Bound))
    To ? reportDeath(Mc, Bound) : reportFailure(Mc, Bound);
  return To.value_or(Machine::Dead);
}

void Stepper::step(const Machine &Mc, Instances &States) {
  drive(
      States, levelsIn(Mc.Slices, Column),
      [&](size_t Depth, Mask Rest, std::vector<Value> &Values) {
        name(Mc.Slices[Depth], Rest, Values);
      },
      [&](const Value *Bound, Value S) { return next(Mc, S, Bound); });
}

std::optional<Edge> Stepper::findEdge(const Machine &Mc, StateId S) {
  for (Edge E : Mc.Language.edges(S - 1))
    if (resolve(E.On) == 1U)
      return E;
  return std::nullopt;
}

void Stepper::stepAll(const Machine &Mc, Instances &States,
                      ArrayRef<std::vector<Value>> Listed,
                      function_ref<Value(Value Leaf, Edge Taken)> Take) {
  drive(
      States, everyLevel(Mc.Slices),
      [&](size_t Depth, Mask Rest, std::vector<Value> &Values) {
        const Slice &S = Mc.Slices[Depth];
        if (canTryAll(S, Mc.Slices)) {
          Values = Ctx.allValues(*S.Var->Ty);
          return;
        }
        Values = Listed[Depth];
        nameTables(S, Values);
        name(S, Rest, Values);
      },
      [&](const Value *Bound, Value Leaf) -> Value {
        if (StateId(Leaf) == Machine::Dead)
          return Leaf;
        bind(Mc.Slices, Bound);
        if (std::optional<Edge> Taken = findEdge(Mc, StateId(Leaf)))
          return Take(Leaf, *Taken);
        if (Mc.isRealBinding(Bound))
          reportFailure(Mc, Bound);
        return Machine::Dead;
      });
}

Expected<GhostTables> Stepper::startGhosts() {
  GhostTables Tables;
  for (const GhostPlan &Ghost : P.Ghosts) {
    std::optional<Failure> Why;
    drive(
        Tables.Now.emplace_back(Ghost.Slices.size(), 0, false),
        everyLevel(Ghost.Slices),
        [&](size_t Depth, Mask, std::vector<Value> &Values) {
          if (Ghost.InitialVaries)
            Values = Ctx.allValues(*Ghost.Slices[Depth].Var->Ty);
        },
        [&](const Value *Bound, Value) {
          bind(Ghost.Slices, Bound);
          std::optional<Value> V = Eval.evaluate(*Ghost.Initial);
          if (!V)
            Why = Eval.failure();
          return V.value_or(0);
        });
    if (Why)
      return inputError(Why->Loc, Why->Message);
  }
  Tables.After = Tables.Now;
  return Tables;
}

bool Stepper::prepareGhost(unsigned Index) {
  const GhostPlan &Ghost = P.Ghosts[Index];
  if (!Ghost.Affected[Column])
    return true;
  if (NumPrepared == Prepared.size())
    Prepared.emplace_back();
  Prepared[NumPrepared].first = Index;
  std::vector<std::vector<Value>> &Named = Prepared[NumPrepared++].second;
  Named.resize(Ghost.Slices.size());
  for (auto [S, Values] : llvm::zip_equal(Ghost.Slices, Named)) {
    Values.clear();
    name(S, ~Mask(0), Values);
  }

  std::optional<Failure> Why;
  drive(
      Ghosts->After[Index], levelsIn(Ghost.Slices, Column),
      [&](size_t Depth, Mask, std::vector<Value> &Values) {
        Values = Named[Depth];
      },
      [&](const Value *Bound, Value Old) {
        bind(Ghost.Slices, Bound);
        for (const GhostClause &Clause : Ghost.Clauses) {
          std::optional<Value> V = Eval.evaluate(*Clause.When);
          if (V == 0)
            continue;
          if (V)
            V = Eval.evaluate(*Clause.Val);
          if (V)
            return *V;
          Why = Eval.failure();
          break;
        }
        return Old;
      });
  if (Why)
    Eval.fail(Why->K, Why->Loc, Why->Message);
  return !Why;
}

void Stepper::commitGhosts() {
  for (const auto &Ghost :
       ArrayRef(Prepared).take_front(std::exchange(NumPrepared, 0)))
    drive(
        Ghosts->Now[Ghost.first],
        levelsIn(P.Ghosts[Ghost.first].Slices, Column),
        [&](size_t Depth, Mask, std::vector<Value> &Values) {
          Values = Ghost.second[Depth];
        },
        [&](const Value *Bound, Value) {
          return Ghosts->After[Ghost.first].lookup(Bound);
        });
}
