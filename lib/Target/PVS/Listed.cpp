//===- Listed.cpp - A system whose states are listed one by one -----------===//
//
// Whatever the search can explore has a theory. Each reachable state becomes a
// place, and what invariants, signals and fairness read of it becomes a table.
//
//===----------------------------------------------------------------------===//

#include "Model.h"
#include "fvs/Engine/Models.h"
#include "fvs/Engine/StateSpace.h"
#include "fvs/Support/Error.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

using namespace fvs;
using namespace fvs::pvs;

/// Beyond this many states, nobody reads their names.
static constexpr StateId MaxNamedStates = 1 << 12;

namespace fvs::pvs {
class Lister {
public:
  Lister(Model &Sys, StateSpace &Space)
      : Sys(Sys), L(Sys.L), Space(Space), Running(Space.system()) {}
  Error run();

private:
  /// One of the times that a model runs in a state, which may be none.
  struct Copy {
    const GuardedAutomaton *Of;
    unsigned Number;
    std::string Prefix;
    std::map<const Variable *, const Expr *> Variables;
  };

  Branch branch(const Move &Made, StateId To);
  Error addPlaces();
  const Expr *ofState(const Twine &Name, const Type *T,
                      function_ref<Value(const State &)> Ask);
  const Expr *ofStep(const Twine &Name, function_ref<bool(const Move &)> Test);
  const Expr *ofCopy(const Copy &C, const Twine &Name, const Type *T,
                     const Expr *E);
  const Expr *restate(Copy &C, const Expr *E);
  const Expr *invariantFault(StringRef Name);
  void addInvariants();
  Error addSignals();
  bool isMarkedAlike(MarkSet Marks) const;
  void addFairness();
  void addRestrictions();

  Model &Sys;
  Logic &L;
  StateSpace &Space;
  System &Running;
  std::vector<State> States;
};
} // namespace fvs::pvs

Branch Lister::branch(const Move &Made, StateId To) {
  Branch B = {To, Sys.stepEvent(Made.isInternal() ? nullptr : Made.Taken.Ev),
              L.boolean(true)};
  for (auto [Param, Arg] : llvm::zip(B.Ev->Params, Made.Taken.Args))
    B.Args.push_back(L.constant(Param.Ty, Arg));
  return B;
}

Error Lister::addPlaces() {
  for (const Move &Made : Space.moves())
    if (Made.Fault && Made.Fault->K != Failure::ModelError)
      return limitError(Made.Fault->Message);
  for (StateId S = 0; S != Space.size(); ++S) {
    if (!Sys.Allowed.allows(S))
      return Sys.Allowed.error();
    States.push_back(Space.state(S));
    StringRef Name;
    if (Space.size() <= MaxNamedStates)
      Name = L.Ctx.save(Running.describe(States.back()));
    Name.consume_front("at ");
    Sys.Places.push_back({Name, L.boolean(Space.isFinal(S)), {}});
    for (auto [Made, To] : Space.arcs(S))
      Sys.Places.back().Out.push_back(branch(Space.moves()[Made], To));
  }
  for (StateId S = 0; S != Space.numStarts(); ++S)
    Sys.Starts.push_back({.To = S, .Guard = L.boolean(true)});
  llvm::BitVector Erring(Space.size()), Dead(Space.size());
  for (const StateSpace::Note &N : Space.notes())
    if (N.At == NoState)
      Sys.Starts.push_back({.To = Sys.errorPlace(), .Guard = L.boolean(true)});
    else if (N.K != StateSpace::Note::Broken)
      (N.K == StateSpace::Note::Fault ? Erring : Dead).set(N.At);
  // An error in a signal or an invariant is no way out of a deadlock.
  for (StateId S : Erring.set_bits())
    if (Dead[S])
      Sys.StateFault = L.any({Sys.StateFault, Sys.isAt(S)});
    else
      Sys.Places[S].Out.push_back(branch({}, Sys.errorPlace()));
  return Error::success();
}

const Expr *Lister::ofState(const Twine &Name, const Type *T,
                            function_ref<Value(const State &)> Ask) {
  std::map<Value, const Expr *> Known;
  std::vector<const Expr *> Values;
  for (const State &S : States) {
    auto [Entry, IsNew] = Known.try_emplace(Ask(S));
    if (IsNew)
      Entry->second = L.constant(T, Entry->first);
    Values.push_back(Entry->second);
  }
  return Sys.tabulate({Name.str(), T, std::move(Values)});
}

/// That some move with this event and this target passes \p Test.
const Expr *Lister::ofStep(const Twine &Name,
                           function_ref<bool(const Move &)> Test) {
  std::vector<const Expr *> Values;
  for (StateId S = 0; S != Space.size(); ++S) {
    SmallVector<const Expr *> Steps;
    for (auto [Arc, B] : llvm::zip(Space.arcs(S), Sys.Places[S].Out)) {
      if (!Test(Space.moves()[Arc.Made]))
        continue;
      SmallVector<const Expr *> Tests = {L.isEvent(B.Ev)};
      for (auto [I, Arg] : llvm::enumerate(B.Args))
        Tests.push_back(L.equal(L.argument(B.Ev, I), Arg));
      Tests.push_back(L.next(Sys.isAt(B.To)));
      Steps.push_back(L.all(Tests));
    }
    Values.push_back(L.any(Steps));
  }
  return Sys.tabulate({Name.str(), L.Ctx.boolType(), std::move(Values), true});
}

/// The table of \p E, which has its default where \p C is not running.
const Expr *Lister::ofCopy(const Copy &C, const Twine &Name, const Type *T,
                           const Expr *E) {
  return ofState(C.Prefix + Name, T, [&](const State &S) {
    Value Result = L.Ctx.defaultValue(*T);
    unsigned Seen = 0;
    forEachOperand(Running, S, [&](System &Operand, StateView &View) {
      if (&Operand.unit() != C.Of || Seen++ != C.Number)
        return;
      if (Answer Got = Operand.evaluate(*E, View); !Got.Fault)
        Result = Got.Val;
    });
    return Result;
  });
}

/// \p E over tables of the variables. A part that PVS could not run, or would
/// take over more opaque values than were explored, is a table itself.
const Expr *Lister::restate(Copy &C, const Expr *E) {
  auto NeedsSystem = [](const Expr &Part) {
    return Part.K == Expr::Enabled || Part.K == Expr::At ||
           Part.K == Expr::Observe;
  };
  if (isExecutable(L.Ctx, E) && !mentions(E, NeedsSystem))
    return L.replace(E, [&](const Expr &Part) -> const Expr * {
      auto IsRead = [&](const StateVariable &V) { return V.Var == Part.Var; };
      if (Part.K != Expr::Read || llvm::none_of(C.Of->Variables, IsRead))
        return nullptr;
      if (!C.Variables.contains(Part.Var))
        C.Variables[Part.Var] = ofCopy(C, Part.Var->Name, Part.Ty, &Part);
      return C.Variables[Part.Var];
    });
  auto IsScalar = [](const Expr *Op) { return Op->Ty->K <= Type::Opaque; };
  if (E->K < Expr::Not || E->K > Expr::Remainder ||
      !llvm::all_of(E->Ops, IsScalar))
    return ofCopy(C, StringRef(E->str(L.Ctx)).take_front(40), E->Ty, E);
  SmallVector<const Expr *> Ops;
  for (const Expr *Op : E->Ops)
    Ops.push_back(restate(C, Op));
  return L.make(E->K, E->Ty, Ops);
}

/// The states in which an invariant of that name cannot be evaluated.
const Expr *Lister::invariantFault(StringRef Name) {
  llvm::BitVector Faulty(Space.size());
  for (auto [Index, I] : llvm::enumerate(Running.invariants()))
    for (const StateSpace::Note &N : Space.notes())
      if (N.K == StateSpace::Note::Fault && N.Invariant == Index &&
          I.Name == Name)
        Faulty.set(N.At);
  if (Faulty.none())
    return L.boolean(false);
  StateId S = 0;
  return ofState(Name + "_error", L.Ctx.boolType(),
                 [&](const State &) { return Faulty.test(S++); });
}

void Lister::addInvariants() {
  // Two operands may each have an invariant of one name.
  llvm::MapVector<StringRef, SmallVector<const Expr *, 1>> Claims;
  for (const GuardedAutomaton *A : modelsOf(Sys.Source)) {
    if (A->Invariants.empty())
      continue;
    unsigned Most = 0, Least = UINT_MAX;
    for (const State &S : States) {
      unsigned Count = 0;
      forEachOperand(Running, S, [&](System &Operand, StateView &) {
        Count += &Operand.unit() == A;
      });
      Most = std::max(Most, Count);
      Least = std::min(Least, Count);
    }
    for (const Invariant &I : A->Invariants)
      Claims[I.Name];
    for (unsigned Number = 0; Number != Most; ++Number) {
      Copy C = {A, Number};
      if (A != &Sys.Source)
        C.Prefix = (A->Name + (Most > 1 ? Twine(Number + 1) : "") + "_").str();
      const Expr *Rests = Number < Least
                              ? nullptr
                              : L.negate(ofCopy(C, "running", L.Ctx.boolType(),
                                                L.boolean(true)));
      for (const Invariant &I : A->Invariants)
        Claims[I.Name].push_back(L.any({Rests, restate(C, I.Holds)}));
    }
  }
  for (auto [Index, I] : llvm::enumerate(Running.invariants()))
    if (!Claims.contains(I.Name))
      // That of a flat automaton, which knows only where it is false.
      Claims[L.Ctx.save(I.Name)].push_back(
          ofState(I.Name + "_kept", L.Ctx.boolType(),
                  [&, Which = Index](const State &S) {
                    return Running.invariant(Which, S).Val;
                  }));
  for (auto &[Name, Parts] : Claims) {
    const Expr *Fault = invariantFault(Name);
    Parts.insert(Parts.begin(), L.negate(Fault));
    Sys.Invariants.push_back({Name, {}, L.all(Parts)});
    Sys.InvariantFaults.push_back(Fault);
  }
}

Error Lister::addSignals() {
  for (const Signal *Sig : Running.signals()) {
    const Expr *Whole = nullptr;
    if (Error E = forEachInstance(L.Ctx, *Sig, [&](ArrayRef<Value> Args) {
          bool MayErr = false;
          const Expr *Table = ofState(Sig->Name, Sig->Ty, [&](const State &S) {
            Answer Got = Running.signal(*Sig, Args, S);
            MayErr |= Got.Fault.has_value();
            return Got.Fault ? L.Ctx.defaultValue(*Sig->Ty) : Got.Val;
          });
          auto Errs = [&](const State &S) -> Value {
            return Running.signal(*Sig, Args, S).Fault.has_value();
          };
          if (MayErr)
            Table =
                L.choice(ofState(Sig->Name + "_error", L.Ctx.boolType(), Errs),
                         L.make(Expr::Fail, Sig->Ty), Table);
          SmallVector<const Expr *> Tests;
          for (auto [Param, Arg] : llvm::zip_equal(Sig->Params, Args))
            Tests.push_back(L.equal(L.read(Param), L.constant(Param->Ty, Arg)));
          Whole = Whole ? L.choice(L.all(Tests), Table, Whole) : Table;
          return Error::success();
        }))
      return E;
    Sys.Signals[Sig] = Whole;
  }
  return Error::success();
}

/// Whether the moves that a theory cannot tell apart agree on \p Marks. They
/// may differ in others, since a run can take each of them in turn.
bool Lister::isMarkedAlike(MarkSet Marks) const {
  for (StateId S = 0; S != Space.size(); ++S)
    for (auto [First, To] : Space.arcs(S))
      for (auto [Second, OtherTo] : Space.arcs(S)) {
        const Move &A = Space.moves()[First], &B = Space.moves()[Second];
        if (To == OtherTo &&
            (A.Marks ^ B.Marks) & (A.On == B.On ? Marks : ~MarkSet(0)) &&
            (A.isInternal()
                 ? B.isInternal()
                 : A.Taken.Ev == B.Taken.Ev && A.Taken.Args == B.Taken.Args))
          return false;
      }
  return true;
}

void Lister::addFairness() {
  for (auto [Index, IsStrong] : llvm::enumerate(Space.pieces().IsStrong)) {
    auto Serves = [I = Index](const Move &Made) {
      return llvm::is_contained(Made.Serves, I);
    };
    StateId S = 0;
    const Expr *Ready =
        ofState("offered", L.Ctx.boolType(), [&](const State &) {
          return llvm::any_of(Space.arcs(S++), [&](StateSpace::Arc A) {
            return Serves(Space.moves()[A.Made]);
          });
        });
    Sys.Fair.push_back({IsStrong, Ready, ofStep("serving", Serves)});
  }

  // An acceptance condition is fairness too, if it is a Streett condition.
  const Acceptance &Accept = Space.pieces().Accept;
  if (Accept == Acceptance::all())
    return;
  Sys.HasAcceptance = true;
  Sys.LacksFairness = !isMarkedAlike(Accept.finMarks());
  auto Marked = [&](MarkSet Marks) {
    return ofStep("marked", [&](const Move &M) { return M.Marks & Marks; });
  };
  auto Split = [](const Acceptance &A, Acceptance::Kind K) {
    return A.kind() == K ? A.operands() : ArrayRef(A);
  };
  for (const Acceptance &Pair : Split(Accept, Acceptance::And)) {
    MarkSet Owed = Pair.finMarks();
    Sys.LacksFairness |=
        llvm::popcount(Owed) > 1 ||
        llvm::any_of(Split(Pair, Acceptance::Or), [&](const Acceptance &Part) {
          return Part.kind() == Acceptance::And ||
                 (Part.kind() == Acceptance::Inf && Part.marks() & Owed);
        });
    if (!Sys.LacksFairness)
      Sys.Fair.push_back({Owed != 0, Owed ? Marked(Owed) : L.boolean(true),
                          Marked(Pair.marks() & ~Owed)});
  }
}

void Lister::addRestrictions() {
  llvm::SetVector<Label> All;
  for (const Move &Made : Space.moves())
    All.insert(Made.On);
  if (llvm::all_of(All, [](Label On) { return On == TrueLabel; }))
    return;
  for (Label On : All)
    Sys.Restrictions.emplace_back(
        On, ofStep("edge", [&](const Move &Made) { return Made.On == On; }));
}

Error Lister::run() {
  if (Error E = addPlaces())
    return E;
  addInvariants();
  addFairness();
  addRestrictions();
  return addSignals();
}

Expected<Model> Model::listed(Module &M, const Unit &U,
                              ArrayRef<const Signal *> Ghosts,
                              Allowance &Allowed, uint64_t MaxStates) {
  auto Running = System::create(M, U);
  if (!Running)
    return Running.takeError();
  auto Space =
      StateSpace::create(**Running, {.KeepGraph = true}, Allowed.Limits);
  if (!Space)
    return Space.takeError();
  if (Error E = (*Space)->grow(MaxStates))
    return E;
  if (!(*Space)->isComplete())
    return limitError("it has too many states to list");
  Model Sys(M, U, Allowed);
  Sys.IsListed = true;
  if (Error E = Lister(Sys, **Space).run())
    return E;
  Sys.addGhosts(Ghosts);
  Sys.finish();
  return Sys;
}
