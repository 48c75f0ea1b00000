//===- LowerGuarded.cpp - Keeping variables and guards --------------------===//

#include "Attempt.h"
#include "Channels.h"
#include "fvs/Engine/Evaluator.h"

using namespace fvs;
using namespace fvs::promela;

namespace {

class Lowering {
public:
  Lowering(Program &P, const GuardedAutomaton &A, Channels *Queues)
      : P(P), A(A), Queues(Queues) {}
  void run();

private:
  /// Runs \p Evaluate in the present state, and returns where that succeeds.
  Term inState(function_ref<void(Attempt &)> Evaluate);
  Datum tabulateSignal(Attempt &In, const SignalDefinition &Definition,
                       const Type &T, size_t Param);
  void addFairness();
  void addStarts();
  void addTransition(const Transition &T);
  void addObservations();

  Program &P;
  const GuardedAutomaton &A;
  Channels *Queues;
  std::vector<std::pair<const Expr *, std::vector<Binding>>> Fair;
};

} // namespace

Term Lowering::inState(function_ref<void(Attempt &)> Evaluate) {
  Attempt In(P, A);
  Evaluate(In);
  for (const Trouble &T : In.Troubles)
    P.addTrouble(P.Steps, T);
  return In.Alive;
}

void Lowering::addFairness() {
  std::vector<bool> IsStrong;
  for (const Fairness &F : A.Fair)
    if (Error E = forEachBinding(P.Ctx, F.Params, [&](ArrayRef<Binding> Bound) {
          Fair.emplace_back(F.Steps, Bound);
          IsStrong.push_back(F.IsStrong);
          return Error::success();
        }))
      P.giveUp(toString(std::move(E)));
  P.declareFairness(IsStrong);
  for (auto [Own, Condition] : llvm::zip(Fair, P.Fair)) {
    Attempt In(P, A);
    In.bind(Own.second);
    std::vector<Trouble> Met;
    Condition.Enabled = In.enabled(*Own.first, Met);
    // With more capacity the step might exist, and must not be passed over.
    for (const Trouble &T : Met)
      if (T.IsOverflow)
        Condition.Enabled = P.either(Condition.Enabled, T.When);
  }
}

void Lowering::addStarts() {
  Attempt(P, A).forEachStart([&](Attempt &Way, ArrayRef<Stored> Chosen) {
    for (const Trouble &T : Way.Troubles)
      P.addTrouble(P.Starts, T);
    // Every cell starts as 0.
    llvm::erase_if(Way.Writes,
                   [](Assignment W) { return W.second->isFalse(); });
    for (auto [I, S] : llvm::enumerate(A.States)) {
      if (!S.IsStart || Way.Alive->isFalse())
        continue;
      P.Starts.push_back(
          {"", Way.Alive, P.moment(Moment::Ready), Chosen, Way.Writes});
      if (!P.Control->isConstant())
        P.Starts.back().Writes.emplace_back(P.Control, P.ControlCodes[I]);
    }
  });
}

void Lowering::addTransition(const Transition &T) {
  std::string Remark = T.Ev ? T.Ev->Name.str() : "internal";
  if (A.States.size() > 1)
    Remark =
        P.ControlNames[T.From] + " -> " + P.ControlNames[T.To] + ": " + Remark;
  auto Serve = [&](Attempt &Way) {
    for (auto [Own, Condition] : llvm::zip(Fair, P.Fair)) {
      Way.bind(Own.second);
      Term Serves = Way.test(*Own.first);
      Way.Bindings.clear();
      if (!Serves->isFalse())
        Way.Writes.emplace_back(Condition.Waiting,
                                P.both(Condition.Waiting, P.negate(Serves)));
    }
  };
  Attempt(P, A).forEachWay(
      T, Serve, [&](Attempt &Way, ArrayRef<Stored> Chosen) {
        if (!Way.Alive->isFalse())
          P.Steps.push_back({std::exchange(Remark, ""), Way.Alive,
                             P.eventCode(T.Ev), Chosen, Way.Writes, false,
                             &T - A.Transitions.data()});
        for (const Trouble &Met : Way.Troubles)
          P.addTrouble(P.Steps, Met);
      });
}

Datum Lowering::tabulateSignal(Attempt &In, const SignalDefinition &Definition,
                               const Type &T, size_t Param) {
  if (Param == Definition.Sig->Params.size())
    return In.evaluate(*Definition.Val);
  Datum Map = P.zero(T);
  for (auto [Key, Part] : llvm::zip_equal(Map.Keys, Map.Parts)) {
    In.bind(Binding(Definition.Sig->Params[Param], Key));
    Part = tabulateSignal(In, Definition, *T.Element, Param + 1);
    In.Bindings.pop_back();
  }
  return Map;
}

void Lowering::addObservations() {
  for (const SignalDefinition &Definition : A.Signals) {
    const Signal &Sig = *Definition.Sig;
    P.declareKnown(
        Sig, inState([&](Attempt &In) {
          Stored Place = P.signal(Sig);
          P.Defined[&Sig] = tabulateSignal(In, Definition, *Place.Ty, 0);
          std::vector<Assignment> Unused;
          In.raise(P.store(*Place.Ty, Place.Cells, P.Defined[&Sig], Unused),
                   "'" + Sig.Name + "' outgrows the capacity",
                   /*IsOverflow=*/true);
        }));
  }
  auto Test = [&](Term Where, const Expr &E, bool Wanted) {
    Term Holds = nullptr;
    Term Succeeds = inState([&](Attempt &In) {
      In.require(Where);
      Holds = In.test(E);
    });
    return P.both(Succeeds, Wanted ? Holds : P.negate(Holds));
  };
  for (const Invariant &I : A.Invariants) {
    size_t Before = P.NumTroubles;
    Term Broken = Test(P.True, *I.Holds, false);
    P.Invariants.push_back({I.Name.str(), Broken, P.NumTroubles != Before});
  }
  P.setTroublesAside();
  SmallVector<Term> Finals;
  std::vector<StateId> Always;
  for (auto [I, S] : llvm::enumerate(A.States))
    if (S.Final && S.Final->isTrue())
      Always.push_back(I);
    else if (S.Final)
      Finals.push_back(Test(P.at(I), *S.Final, true));
  Finals.push_back(P.among(Always));
  P.Final = P.any(Finals);
}

void Lowering::run() {
  std::vector<std::string> Names;
  for (auto [I, S] : llvm::enumerate(A.States))
    Names.push_back(S.Name.empty() ? std::to_string(I) : S.Name.str());
  P.declareControl(Names);
  for (const StateVariable &V : A.Variables) {
    const Type &T = *V.Var->Ty;
    const Datum *Given = Queues ? Queues->cellsOf(V.Var) : nullptr;
    P.StateVariables.emplace_back(
        V.Var,
        Stored{&T, Given ? *Given
                         : P.declare(T, P.identifier("v_", V.Var->Name),
                                     (V.Var->Name + ": " + T.str()).str())});
  }
  for (const Transition &T : A.Transitions)
    if (T.Ev)
      P.arguments(*T.Ev);
  if (!P.ok())
    return;
  addFairness();
  addStarts();
  addObservations();
  for (const Transition &T : A.Transitions)
    addTransition(T);
  if (Queues && P.ok())
    Queues->connect();
}

void promela::lowerGuarded(Program &P, const GuardedAutomaton &A,
                           Channels *Queues) {
  Lowering(P, A, Queues).run();
}
