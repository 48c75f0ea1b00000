//===- Tabulate.cpp - A system, state by state ----------------------------===//
//
// For flat automata, and for whatever Promela's variables cannot express. The
// states come from the engine, so SPIN then checks the rules but not the steps.
//
//===----------------------------------------------------------------------===//

#include "Attempt.h"
#include "fvs/Engine/Overgrown.h"
#include "fvs/Engine/System.h"
#include "fvs/IR/Composition.h"
#include "llvm/ADT/SetVector.h"

// Within the namespace, its own Term hides that of machines.
namespace fvs::promela {
namespace {

class Table {
public:
  Table(Program &P, System &Sys, System::Pieces Pieces)
      : P(P), Sys(Sys), Pieces(std::move(Pieces)) {}
  Error run(Budget &Limits);

private:
  struct Arc {
    StateId From, To;
    Move Made;
  };

  StateId number(const State &S);
  State state(StateId S) const { return State(P.Ctx.parts(Keys[S])); }
  Error search(Budget &Limits);

  /// Whether \p Got has a value. If not, the state has an option for that.
  bool accept(StateId S, const Answer &Got);
  Term where(function_ref<Answer(const State &)> Ask, bool Wanted);
  Datum tabulateSignal(const Signal &Sig, const Type &T,
                       SmallVector<Value> Args);
  void addArc(const Arc &Step);

  Program &P;
  System &Sys;
  System::Pieces Pieces;
  std::vector<Value> Keys;
  llvm::DenseMap<Value, StateId> Numbers;
  /// From is NoState for a start.
  std::vector<Arc> Arcs;
  /// Where the signal at hand has no value.
  std::set<StateId> Blind;
};

} // namespace

static Trouble troubleOf(Term When, const Failure &Why) {
  return {When, Why.K != Failure::ModelError, Why.Message};
}

StateId Table::number(const State &S) {
  auto [Entry, IsNew] = Numbers.try_emplace(P.Ctx.tuple(S), Keys.size());
  if (IsNew)
    Keys.push_back(Entry->first);
  return Entry->second;
}

Error Table::search(Budget &Limits) {
  std::optional<Failure> Overgrown;
  auto Check = [&]() -> Error {
    if (Overgrown)
      return limitError(Overgrown->Message);
    if (Arcs.size() > Program::MostSteps)
      return limitError("it has more than " + Twine(Program::MostSteps) +
                        " steps to list");
    return Limits.check(Keys.size(), "'" + Sys.unit().Name + "'");
  };
  if (Error E = Sys.forEachStart([&](const Successor &Start) {
        Arcs.push_back(
            {NoState, Start.Fault ? NoState : number(Start.To), Start});
        return Check();
      }))
    return E;
  for (StateId Id = 0; Id != Keys.size(); ++Id) {
    State From = state(Id);
    WholeState View(Sys, From);
    for (unsigned Action = 0; Action != Pieces.NumActions; ++Action)
      Sys.runAction(Action, View,
                    [&](const Move &Made, ArrayRef<Write> Writes) {
                      if (!Overgrown)
                        Overgrown = findOvergrown(Sys, Writes);
                      State To = From;
                      for (const Write &W : Writes)
                        To[W.Slot] = P.Ctx.replace(*Sys.slots()[W.Slot]->Ty,
                                                   To[W.Slot], W.Path, W.Val);
                      Arcs.push_back({Id, number(To), Made});
                    });
    if (Error E = Check())
      return E;
  }
  return Error::success();
}

bool Table::accept(StateId S, const Answer &Got) {
  if (Got.Fault)
    P.addTrouble(P.Steps, troubleOf(P.at(S), *Got.Fault));
  return !Got.Fault;
}

Term Table::where(function_ref<Answer(const State &)> Ask, bool Wanted) {
  std::vector<StateId> Found;
  for (StateId S = 0; S != Keys.size(); ++S)
    if (Answer Got = Ask(state(S)); accept(S, Got) && Got.Val == Wanted)
      Found.push_back(S);
  return P.among(Found);
}

Datum Table::tabulateSignal(const Signal &Sig, const Type &T,
                            SmallVector<Value> Args) {
  Datum Result = P.zero(T);
  if (Args.size() != Sig.Params.size()) {
    Args.emplace_back();
    for (auto [Key, Part] : llvm::zip_equal(Result.Keys, Result.Parts)) {
      Args.back() = Key;
      Part = tabulateSignal(Sig, *T.Element, Args);
    }
    return Result;
  }
  std::map<Value, std::vector<StateId>> Cases;
  for (StateId S = 0; S != Keys.size(); ++S)
    if (Answer Got = Sys.signal(Sig, Args, state(S)); accept(S, Got))
      Cases[Got.Val].push_back(S);
    else
      Blind.insert(S);
  for (const auto &[V, States] : Cases)
    Result = P.pick(T, P.among(States), P.datum(T, V), Result);
  return Result;
}

void Table::addArc(const Arc &Step) {
  const Move &Made = Step.Made;
  bool IsStart = Step.From == NoState;
  std::vector<Option> &List = IsStart ? P.Starts : P.Steps;
  Term Guard = IsStart ? P.True : P.at(Step.From);
  if (Made.Fault)
    return P.addTrouble(List, troubleOf(Guard, *Made.Fault));

  Option Base = {"", Guard,
                 IsStart ? P.moment(Moment::Ready)
                         : P.eventCode(Made.Taken.Ev)};
  if (!IsStart)
    Base.Origin = Made.Origin;
  auto Store = [&](Option &O, const Type &T, const Datum &Cells, Value V) {
    if (!P.store(T, Cells, P.datum(T, V), O.Writes)->isFalse())
      P.giveUp("a list is longer than the capacity of " + Twine(P.Capacity));
  };
  if (Step.To != Step.From && !P.Control->isConstant())
    Base.Writes.emplace_back(P.Control, P.ControlCodes[Step.To]);
  // A chart needs to know which message was lost.
  const auto *A = dyn_cast<GuardedAutomaton>(&Sys.unit());
  if (Made.Taken.Ev && (!Made.isInternal() || (A && A->Peers)))
    for (auto [Place, V] :
         llvm::zip(P.arguments(*Made.Taken.Ev), Made.Taken.Args))
      Store(Base, *Place.Ty, Place.Cells, V);
  for (unsigned Served : Made.Serves)
    Base.Writes.emplace_back(P.Fair[Served].Waiting, P.False);
  if (P.Marks) {
    size_t Index = llvm::find(P.MarkSets, Made.Marks) - P.MarkSets.begin();
    Base.Writes.emplace_back(P.Marks, P.constant(Index));
  }

  // The edge of a flat automaton may also fix signals.
  Letters &L = P.M.Labels;
  L.forEachCube(Made.On, [&](Diagram::Cube Tests) {
    Script Values;
    do {
      Option &O = List.emplace_back(Base);
      for (auto [Dim, Range] : Tests) {
        const Dimension &Meaning = L.describe(Dim);
        uint64_t Span = uint64_t(Range.High) - uint64_t(Range.Low);
        if (Meaning.Test || (Meaning.Sig && Span >= Data::MostValues))
          return P.giveUp("'" + L.name(Dim) + "' cannot be spelled out");
        if (Meaning.Sig)
          Store(O, *Meaning.Ty, P.cellsOf(Meaning),
                *L.decode(Dim, Range.Low + Values.choose(Span + 1)));
      }
      if (List.size() > Program::MostSteps)
        return P.giveUp("its steps have too many cases to spell out");
    } while (Values.next());
    return true;
  });
}

Error Table::run(Budget &Limits) {
  if (Error E = search(Limits))
    return E;
  std::vector<std::string> Names;
  for (StateId S = 0; S != Keys.size(); ++S) {
    std::string Name = Sys.describe(state(S));
    Names.push_back(Name.substr(StringRef(Name).starts_with("at ") ? 3 : 0));
  }
  P.declareControl(Names);
  P.declareFairness(Pieces.IsStrong);
  std::vector<llvm::SetVector<StateId>> Enabled(P.Fair.size());
  for (const Arc &Step : Arcs) {
    if (!llvm::is_contained(P.MarkSets, Step.Made.Marks))
      P.MarkSets.push_back(Step.Made.Marks);
    if (P.ok())
      for (unsigned Served : Step.Made.Serves)
        Enabled[Served].insert(Step.From);
  }
  for (auto [Condition, States] : llvm::zip_equal(P.Fair, Enabled))
    Condition.Enabled = P.among(States.getArrayRef());
  P.Accept = Pieces.Accept;
  if (!P.Accept.isConstant())
    P.Marks = P.declare(*P.Ctx.rangeType(0, P.MarkSets.size()), "marks",
                        "which acceptance marks the latest step has")
                  .Scalar;

  for (const Signal *Sig : Sys.signals()) {
    Stored Place = P.signal(*Sig);
    std::vector<Assignment> Unused;
    P.Defined[Sig] = tabulateSignal(*Sig, *Place.Ty, {});
    if (!P.store(*Place.Ty, Place.Cells, P.Defined[Sig], Unused)->isFalse())
      P.giveUp("'" + Sig->Name + "' outgrows the capacity");
    P.declareKnown(
        *Sig, P.negate(P.among(llvm::to_vector(std::exchange(Blind, {})))));
  }
  for (size_t I = 0; I != Sys.invariants().size(); ++I) {
    size_t Before = P.NumTroubles;
    Term Broken =
        where([&](const State &S) { return Sys.invariant(I, S); }, false);
    P.Invariants.push_back(
        {Sys.invariants()[I].Name, Broken, P.NumTroubles != Before});
  }
  P.setTroublesAside();
  bool KeepsGoing =
      !Sys.unit().Shows.IsEndless && stopsOnlyWhenStuck(Sys.unit());
  P.Final = where(
      [&](const State &S) {
        return KeepsGoing && !Sys.successors(S).empty() ? Answer()
                                                        : Sys.isFinal(S);
      },
      true);
  for (const Arc &Step : Arcs)
    if (P.ok())
      addArc(Step);
  return P.ok() ? Error::success() : limitError(P.Obstacle);
}

Error tabulate(Program &P, const Unit &U, Budget &Limits) {
  Expected<std::unique_ptr<System>> Sys = System::create(P.M, U);
  if (!Sys)
    return Sys.takeError();
  Expected<System::Pieces> Pieces = (*Sys)->split();
  if (!Pieces)
    return Pieces.takeError();
  return Table(P, **Sys, std::move(*Pieces)).run(Limits);
}

} // namespace fvs::promela
