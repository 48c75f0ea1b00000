//===- Oracle.cpp - What a system allows a program to do ------------------===//

#include "fvs/Testing/Oracle.h"
#include "fvs/Engine/Models.h"
#include "fvs/Engine/Sampling.h"
#include "fvs/Engine/StateSpace.h"
#include "fvs/IR/Composition.h"
#include "fvs/Transforms/LowerRule.h"
#include "fvs/Transforms/Project.h"
#include "llvm/ADT/DenseSet.h"

using namespace fvs;
using namespace fvs::testing;
using Position = Oracle::Position;

Oracle::Oracle(System &Sys, StepTable &Steps, Budget &Limits)
    : Sys(Sys), Ctx(Sys.module().Ctx), Steps(Steps), Limits(Limits) {
  Sets.insert({});
  HasView = llvm::any_of(modelsOf(Sys.unit()),
                         [](auto *Model) { return !Model->Views.empty(); });
}

bool Oracle::check(Error E) {
  if (E)
    Limit = toString(std::move(E));
  return Limit.empty();
}

Error Oracle::takeError() {
  if (BadView)
    return inputError(BadView->Loc, "in a view: " + BadView->Message);
  return Limit.empty() ? Error::success() : limitError(Limit);
}

void Oracle::add(const Successor &Next, SmallVectorImpl<uint32_t> &Members) {
  if (Next.Fault) {
    if (Next.Fault->K != Failure::ModelError)
      Limit = Next.describeFault(Ctx);
    else
      Faults.push_back(Next);
    return;
  }
  auto [Entry, IsNew] = Numbers.try_emplace(Ctx.tuple(Next.To), States.size());
  if (IsNew)
    States.push_back(Entry->first);
  Members.push_back(Entry->second);
}

Position Oracle::close(SmallVectorImpl<uint32_t> &Members) {
  llvm::SmallDenseSet<uint32_t, 8> Seen;
  for (size_t I = 0; Sys.hasInternalSteps() && I != Members.size(); ++I) {
    if (!Seen.insert(Members[I]).second)
      continue;
    if (!check(
            Limits.check(Seen.size(), "one step of '" + Sys.unit().Name + "'")))
      return Nowhere;
    for (const Successor &Next :
         Sys.successors(state(Members[I]), StepFilter::internal()))
      add(Next, Members);
  }
  llvm::sort(Members);
  Members.erase(llvm::unique(Members), Members.end());
  return Sets.insert(Members);
}

Position Oracle::start() {
  if (Start)
    return Start;
  SmallVector<uint32_t> Members;
  check(Sys.forEachStart([&](const Successor &First) {
    add(First, Members);
    return Limits.check(Members.size(),
                        "the start of '" + Sys.unit().Name + "'");
  }));
  return Start = close(Members);
}

Position Oracle::take(Position At, StepId Id) {
  auto [Entry, IsNew] = Taken.try_emplace({At, Id});
  if (!IsNew)
    return Entry->second;
  SmallVector<uint32_t> Members;
  for (uint32_t Member : Sets[At])
    for (const Successor &Next :
         Sys.successors(state(Member), StepFilter::exactly(Steps[Id])))
      add(Next, Members);
  return Entry->second = close(Members);
}

const Expr *Oracle::labelFor(const Event &Ev,
                             ArrayRef<std::pair<unsigned, Value>> Fixed) {
  ExprBuilder B(Ctx);
  SmallVector<const Expr *> Tests = {B.isEvent(&Ev)};
  for (auto [Param, Arg] : Fixed)
    Tests.push_back(
        B.test(Expr::Equal,
               {B.argument(&Ev, Param), B.constant(Ev.Params[Param].Ty, Arg)}));
  return B.conjunction(Tests);
}

Oracle::Options Oracle::options(Position At, StepId Pattern) {
  auto [Entry, IsNew] = Known.try_emplace({At, Pattern});
  if (!IsNew)
    return Entry->second;
  const Expr *&Label = Labels[Pattern];
  if (!Label) {
    SmallVector<std::pair<unsigned, Value>> Fixed;
    for (Value Arg : Steps[Pattern].Args)
      Fixed.emplace_back(Fixed.size(), Arg);
    Label = labelFor(*Steps[Pattern].Ev, Fixed);
  }
  return Entry->second = matching(At, *Label);
}

Oracle::Options Oracle::list(Position At, const Event &Ev,
                             ArrayRef<std::pair<unsigned, Value>> Fixed) {
  return matching(At, *labelFor(Ev, Fixed));
}

Oracle::Options Oracle::matching(Position At, const Expr &Label) {
  Options Result;
  StepFilter Filter{.Internal = false, .Matching = &Label};
  for (uint32_t Member : Sets[At]) {
    State S = state(Member);
    WholeState Whole(Sys, S);
    Sys.forEachMove(Whole, Filter, [&](const Move &Made, ArrayRef<Write>) {
      if (!Made.Fault)
        Result.Listed.push_back(Steps.intern(*Made.Taken.Ev, Made.Taken.Args));
      else if (Made.Fault->K == Failure::ModelError)
        Faults.push_back(Made);
      else if (!Result.Unlisted)
        Result.Unlisted = &Excuses.emplace_back(Made);
    });
  }
  llvm::sort(Result.Listed);
  Result.Listed.erase(llvm::unique(Result.Listed), Result.Listed.end());
  return Result;
}

Oracle::Options Oracle::events(Position At) {
  Options All;
  for (const Event *Ev : Sys.unit().Shows.Observable) {
    Options Some = options(At, *Ev);
    All.Listed.append(Some.Listed);
    All.Unlisted = All.Unlisted ? All.Unlisted : Some.Unlisted;
  }
  return All;
}

bool Oracle::isFinal(Position At) {
  return llvm::any_of(Sets[At], [&](uint32_t Member) {
    return Sys.isFinal(state(Member)).Val;
  });
}

bool Oracle::owesEvent(Position At) {
  const Interface &Shows = Sys.unit().Shows;
  return !events(At).empty() &&
         (stopsOnlyWhenStuck(Sys.unit()) || !isFinal(At)) &&
         llvm::all_of(Shows.Offers,
                      [&](const Event *Ev) {
                        return Steps.isObservable(*Ev) ||
                               options(At, *Ev).empty();
                      }) &&
         // The program may be in any of the states, and one may be a dead end.
         llvm::none_of(states(At), [&](const State &S) {
           return Sets[At].size() > 1 && Sys.successors(S).empty();
         });
}

bool Oracle::forbids(Position At, StepId Id) {
  const Step &Wanted = Steps[Id];
  auto Sends = [&](const Unit *U) {
    return llvm::is_contained(U->Shows.Observable, Wanted.Ev);
  };
  bool HasSender = llvm::any_of(modelsOf(Sys.unit()), Sends);
  return llvm::all_of(states(At), [&](const State &S) {
    bool IsJudged = false, IsAllowed = false;
    forEachOperand(Sys, S, [&](System &Operand, StateView &View) {
      // A flat automaton may be a rule, or what a pass has made of a slice.
      const Unit &U = Operand.unit();
      if (isa<Automaton>(U) || (HasSender && !Sends(&U)) ||
          !llvm::is_contained(U.Shows.Offers, Wanted.Ev))
        return;
      IsJudged = true;
      Operand.forEachMove(
          View, StepFilter::exactly(Wanted),
          [&](const Move &, ArrayRef<Write>) { IsAllowed = true; });
    });
    return IsJudged && !IsAllowed;
  });
}

std::vector<State> Oracle::states(Position At) const {
  std::vector<State> Result;
  for (uint32_t Member : Sets[At])
    Result.push_back(state(Member));
  return Result;
}

Oracle::Route Oracle::findRoute(
    Position From, function_ref<bool(Position)> IsGoal,
    function_ref<void(Position, SmallVectorImpl<StepId> &)> StepsAt,
    size_t MaxTries) {
  llvm::DenseMap<Position, std::pair<Position, StepId>> Reached = {
      {From, {}}, {Nowhere, {}}};
  std::vector<Position> Work = {From};
  for (size_t I = 0; I != Work.size(); ++I) {
    SmallVector<StepId> Next;
    StepsAt(Work[I], Next);
    for (StepId On : Next) {
      if (!MaxTries-- ||
          !check(Limits.check(Work.size(), "the search for a final state")))
        return {.HasGivenUp = true};
      Position To = take(Work[I], On);
      if (!Reached.try_emplace(To, Work[I], On).second)
        continue;
      Work.push_back(To);
      if (!IsGoal(To))
        continue;
      Route Way;
      for (; To != From; To = Reached[To].first)
        Way.Steps.push_back(Reached[To].second);
      std::reverse(Way.Steps.begin(), Way.Steps.end());
      return Way;
    }
  }
  return {};
}

Position Oracle::narrow(Position At, function_ref<bool(View)> Fits) {
  SmallVector<uint32_t> Kept;
  for (uint32_t Member : Sets[At]) {
    SmallVector<std::pair<const Type *, Value>> Values;
    forEachOperand(Sys, state(Member), [&](System &Operand, StateView &S) {
      if (const auto *Model = dyn_cast<GuardedAutomaton>(&Operand.unit()))
        for (const Expr *E : Model->Views) {
          Answer Got = Operand.evaluate(*E, S);
          BadView = Got.Fault ? Got.Fault : BadView;
          Values.emplace_back(E->Ty, Got.Val);
        }
    });
    if (!BadView && Fits(Values))
      Kept.push_back(Member);
  }
  return Kept.size() == Sets[At].size() ? At : close(Kept);
}

std::vector<SignalValue> Oracle::signals(Position At,
                                         ArrayRef<const Signal *> Which) {
  std::vector<SignalValue> Values;
  for (const Signal *Sig : Which)
    check(forEachInstance(Ctx, *Sig, [&](ArrayRef<Value> Args) {
      if (Answer Got = Sys.signal(*Sig, Args, state(Sets[At][0])); !Got.Fault)
        Values.push_back({Sig, SmallVector<Value, 1>(Args), Got.Val});
      return Error::success();
    }));
  return Values;
}

/// Whether \p G accepts \p Test, with the signals \p Watched of the system.
static bool accepts(const Graph &G, Oracle &Model, const StepTable &Steps,
                    ArrayRef<const Signal *> Watched, ArrayRef<StepId> Test) {
  Module &M = Model.system().module();
  SmallVector<StateId, 4> Active(G.Starts.begin(), G.Starts.end());
  auto Advance = [&](const Step &Taken) {
    for (StateId S : std::exchange(Active, {}))
      for (Edge E : G.edges(S))
        if (!llvm::is_contained(Active, E.To) && holdsAt(M, E.On, Taken))
          Active.push_back(E.To);
  };
  Position At = Watched.empty() ? Oracle::Nowhere : Model.start();
  for (StepId Id : Test) {
    if (!At) {
      Advance(Steps[Id]);
      continue;
    }
    Advance({Steps[Id].Ev, Steps[Id].Args, Model.signals(At, Watched)});
    At = Model.take(At, Id);
  }
  if (At)
    Advance({.Signals = Model.signals(At, Watched)});
  return llvm::any_of(Active, [&](StateId S) { return G.isFinal(S); });
}

Expected<TriggerCoverage>
testing::findTriggered(Oracle &Model, const StepTable &Steps,
                       ArrayRef<const Unit *> Rules,
                       ArrayRef<std::vector<StepId>> Tests, Budget &Limits) {
  Module &M = Model.system().module();
  TriggerCoverage Result;
  for (const Unit *U : Rules) {
    const auto *R = dyn_cast<Rule>(U);
    if (!R || llvm::all_of(R->Clauses, [](const Clause &C) {
          return C.Consequents.empty() || C.Antecedent.Points.empty();
        }))
      continue;
    std::vector<const Signal *> Watched = R->signals();
    llvm::erase_if(Watched, [&](const Signal *Sig) {
      return !llvm::is_contained(Model.system().signals(), Sig);
    });
    bool IsTriggered = false;
    auto TryInstance = [&](ArrayRef<Binding> Bindings) -> Error {
      if (IsTriggered)
        return Error::success();
      auto Lowered = lowerInstance(M, *R, Bindings, Goal::Triggered, Limits);
      if (!Lowered)
        return Lowered.takeError();
      Expected<Graph> G = projectGhosts(M.Labels, Lowered->G);
      IsTriggered = G && llvm::any_of(Tests, [&](ArrayRef<StepId> Test) {
                      return accepts(*G, Model, Steps, Watched, Test);
                    });
      return G.takeError();
    };
    if (Error E = forEachBinding(M.Ctx, R->Params, TryInstance))
      return E;
    (IsTriggered ? Result.Triggered : Result.Missed).push_back(R->Name);
  }
  return Result;
}
