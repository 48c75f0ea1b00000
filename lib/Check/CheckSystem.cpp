//===- CheckSystem.cpp - The model checker --------------------------------===//
//
// The system is searched once, for all questions. The search pauses at growing
// sizes, and each open question looks for a counterexample among the states so
// far, so that a shallow one is found even in a system with no end of states.
//
//===----------------------------------------------------------------------===//

#include "fvs/Check/CheckSystem.h"
#include "Checker.h"
#include "Examples.h"
#include "fvs/IR/Composition.h"

using namespace fvs;
using Note = StateSpace::Note;

/// From this size on, a failure is reported without waiting for the rest.
static constexpr StateId LongSearch = 1 << 22;

Question &Checker::ask(CheckKind Kind, StringRef Name,
                       std::function<Error(Question &)> Examine) {
  Question &Q = Questions.emplace_back();
  Q.F = {.Kind = Kind, .Name = Name.str(), .System = Sys.unit().Name.str()};
  Q.Examine = std::move(Examine);
  if (!SystemBounds)
    addBounds(M, Sys.unit(), SystemBounds.emplace());
  Q.F.RestsOn = *SystemBounds;
  return Q;
}

Error Checker::loadAssumptions() {
  std::vector<const Unit *> Assumed;
  for (const Unit *R : Request.AllRules)
    if (R->Purpose == Role::Assumption)
      Assumed.push_back(R);
  for (const RuleGroup &Group : groupByGhosts(M, Assumed)) {
    Judged &J = Assumptions.emplace_back(Judged{Group, {}});
    if (Error E = Subject::of(Sys, Group, Limits, Request.Products)
                      .moveInto(J.Subjects))
      return E;
    for (Subject &S : J.Subjects)
      S.IsAssumed = true;
  }
  return Error::success();
}

void Checker::askAboutStates() {
  auto AskNotes = [&](CheckKind Kind, StringRef Name, auto Matches) {
    return &ask(Kind, Name, [this, Matches](Question &Q) {
      return examineNotes(Q, Matches);
    });
  };
  if (Request.wants(CheckKind::Consistency))
    ask(CheckKind::Consistency, "", [this](Question &Q) {
      return examineConsistency(Q);
    }).Otherwise = Verdict::Fails;
  if (Request.wants(CheckKind::Deadlock))
    AskNotes(CheckKind::Deadlock, "",
             [](const Note &N) { return N.K == Note::Deadlock; });
  if (Request.wants(CheckKind::Livelock))
    ask(CheckKind::Livelock, "", [this](Question &Q) {
      FoundRun Run = findEndless(/*OnlyInternal=*/true);
      if (Run && *Run)
        fail(Q, **Run, "after these steps it can take internal ones for ever");
      return Run.takeError();
    });

  Errors.push_back(AskNotes(CheckKind::Error, "", [this](const Note &N) {
    return N.K == Note::Fault &&
           Space->moves()[N.Made].Fault->K == Failure::ModelError;
  }));
  for (Judged &J : Assumptions)
    Errors.push_back(
        &ask(CheckKind::Error, J.Group.Rules[0]->Name,
             [this, &J](Question &Q) { return examineFaults(Q, J); }));

  if (!Request.wants(CheckKind::Invariant))
    return;
  for (auto [Number, Invariant] : llvm::enumerate(Sys.invariants()))
    ask(CheckKind::Invariant, Invariant.Name,
        [this, Index = Number](Question &Q) {
          for (const Note &N : Space->notes())
            if (N.Invariant == Index && N.K == Note::Fault && Q.Doubt.empty())
              Q.Doubt = "it cannot be evaluated: " +
                        Space->moves()[N.Made].Fault->Message;
          return examineNotes(Q, [&](const Note &N) {
            return N.Invariant == Index && N.K == Note::Broken;
          });
        });
}

/// Whether it has a `when` and a `then`.
static bool canIdle(const Rule &R) {
  return llvm::all_of(R.Clauses, [](const Clause &C) {
    return !C.Consequents.empty() && !C.Antecedent.Points.empty();
  });
}

Error Checker::askAbout(const RuleGroup &Group) {
  Judged &J = Rules.emplace_back(Judged{Group, {}});
  std::string Reason;
  if (Error E = takeLimit(Subject::of(Sys, Group, Limits, Request.Products)
                              .moveInto(J.Subjects),
                          Reason))
    return E;
  StringRef Name = Group.Rules[0]->Name;
  const Question &Faults =
      ask(CheckKind::Error, Name, [this, &J, Reason](Question &Q) {
        return Reason.empty() ? examineFaults(Q, J) : limitError(Reason);
      });
  if (Request.wants(CheckKind::Rule)) {
    Question &Q = ask(CheckKind::Rule, Name, [this, &J, &Faults](Question &Q) {
      return examineRule(Q, J, Faults);
    });
    Q.IsSettled = !Reason.empty();
    Q.F.Detail = Reason;
    for (const Unit *R : Group.Rules) {
      addBounds(M, *R, Q.F.RestsOn);
      if (Group.Rules.size() > 1)
        Q.F.Rules.push_back(R->Name.str());
    }
  }
  const Rule *Alone = J.Subjects.empty() ? nullptr : J.Subjects[0].Instantiates;
  if (Request.wants(CheckKind::Trigger) && Alone && canIdle(*Alone)) {
    Question &Q = ask(CheckKind::Trigger, Name,
                      [this, &J](Question &Q) { return examineTrigger(Q, J); });
    Q.F.IsWarning = true;
    Q.F.Detail = "no run matches its antecedent";
    Q.Otherwise = Verdict::Fails;
  }
  return Error::success();
}

Error Checker::examineAll(bool IsLast) {
  Kinds.emplace(*Space);
  Ends.clear();
  Ends.resize(Space->size());
  bool KeepsGoing = stopsOnlyWhenStuck(Sys.unit());
  if (KeepsGraph && !Sys.unit().Shows.IsEndless)
    for (StateId S = 0; S != Space->numExpanded(); ++S)
      Ends[S] = Space->isFinal(S) && (!KeepsGoing || Space->arcs(S).empty());
  for (const Note &N : Space->notes()) {
    if (N.K == Note::Deadlock)
      Ends.set(N.At);
    if (const Move &Made = N.K == Note::Fault ? Space->moves()[N.Made] : Move();
        Made.Fault && Made.Fault->K != Failure::ModelError && CutShort.empty())
      CutShort = Made.describeFault(M.Ctx);
  }
  for (Question &Q : Questions) {
    if (Q.IsSettled)
      continue;
    Q.Doubt.clear();
    if (Error E = takeLimit(Q.Examine(Q), Q.Doubt))
      return E;
    if (Q.F.Result != Verdict::Fails)
      Q.F.States = Space->size();
  }
  if (!IsLast && Space->size() >= LongSearch)
    for (Question &Q : Questions)
      if (Q.IsSettled && Q.F.Result == Verdict::Fails)
        report(Q);
  return Error::success();
}

/// Whether the user asked for its verdict, whatever that is.
static bool isWanted(const CheckRequest &Request, const Finding &F) {
  return Request.wants(F.Kind) && (!F.IsWarning || Request.Only) &&
         (F.Kind != CheckKind::Error || F.Name.empty());
}

Error Checker::search(unsigned Threads) {
  bool NeedsGraph =
      !Assumptions.empty() || !Rules.empty() || isa<Automaton>(Sys.unit()) ||
      (Sys.hasInternalSteps() && Request.wants(CheckKind::Livelock));
  // Only a graph gives the fewest visible steps, and a small one costs little.
  KeepsGraph = NeedsGraph || Sys.hasInternalSteps();
  if (Error E = StateSpace::create(Sys, {KeepsGraph, Threads}, Limits)
                    .moveInto(Space))
    return E;
  // Looking at a graph costs about as much as making it, so that is done
  // rarely.
  for (uint64_t Enough = 1 << 10;;) {
    std::string Limit;
    if (Error E = takeLimit(Space->grow(Enough), Limit))
      return E;
    bool IsLast = !Limit.empty() || Space->isComplete();
    if (Error E = examineAll(IsLast))
      return E;
    if (!Limit.empty())
      CutShort = Limit;
    bool IsOpen = Request.Only == CheckKind::Trigger ||
                  llvm::any_of(Questions, [&](const Question &Q) {
                    return !Q.IsSettled && isWanted(Request, Q.F);
                  });
    if (IsLast || !IsOpen)
      return Error::success();
    if (KeepsGraph && !NeedsGraph && Enough >= 1 << 14) {
      KeepsGraph = false;
      if (Error E = StateSpace::create(Sys, {KeepsGraph, Threads}, Limits)
                        .moveInto(Space))
        return E;
    }
    uint64_t Factor = !KeepsGraph ? 2 : Enough < 1 << 18 ? 16 : 64;
    Enough = std::max<uint64_t>(Enough * Factor, Space->numExpanded() + 1);
  }
}

void Checker::conclude(Question &Q) {
  if (Q.IsSettled || Q.F.Result == Verdict::Fails)
    return;
  std::string Doubt = CutShort.empty() ? Q.Doubt : CutShort;
  if (Doubt.empty() && !Space->isComplete())
    Doubt = "the search stopped early";
  // The runs that an error cuts off are not judged. Where --only leaves the
  // error itself out, nothing else would tell of it.
  bool NeedsWholeRuns = Q.F.Kind == CheckKind::Rule || Q.F.IsWarning ||
                        (Request.Only && Q.F.Kind != CheckKind::Error);
  for (const Question *Faults : Errors)
    if (Doubt.empty() && Faults != &Q &&
        (NeedsWholeRuns ||
         (Faults != Errors[0] && Q.F.Kind != CheckKind::Error)))
      Doubt = Faults->F.Result == Verdict::Fails
                  ? "a run meets an error: " + Faults->F.Detail
                  : Faults->Doubt;
  Q.F.Result = Doubt.empty() ? Q.Otherwise : Verdict::Unknown;
  if (!Doubt.empty())
    Q.F.Detail = Doubt;
}

void Checker::report(Question &Q) {
  bool Fails = Q.F.Result == Verdict::Fails;
  // Under --only, no rule's verdict tells that its errors were not looked for.
  bool IsOmitted = Request.Only == CheckKind::Error && !Q.Doubt.empty();
  if (std::exchange(Q.IsReported, true) || !Request.wants(Q.F.Kind) ||
      (!Fails && !IsOmitted && !isWanted(Request, Q.F)))
    return;
  if (Q.F.Kind == CheckKind::Consistency && !Fails && !Request.Only &&
      Assumptions.empty())
    return;
  Limits.clearProgress();
  for (const Judged &J : Assumptions)
    for (const Unit *R : J.Group.Rules) {
      addBounds(M, *R, Q.F.RestsOn);
      if (Fails && Q.F.Kind == CheckKind::Consistency)
        Q.F.Rules.push_back(R->Name.str());
    }
  if (Q.F.Kind != CheckKind::Rule || Q.F.Rules.empty())
    return Report(Q.F);
  // Each rule of a group has the group's verdict.
  Finding Member = Q.F;
  if (!Fails)
    Member.Rules.clear();
  for (const std::string &Name : Q.F.Rules) {
    Member.Name = Name;
    Report(Member);
  }
}

void Checker::warnOfIdleTransitions() {
  // A machine leaves transitions out on purpose.
  if (isa<Composition>(Sys.unit()))
    return;
  llvm::BitVector Fired(Sys.origins().size());
  for (const Move &Made : Space->moves()) {
    // An error may be what keeps a transition from firing.
    if (Made.Fault)
      return;
    if (Made.Origin != Move::NoOrigin)
      Fired.set(Made.Origin);
  }
  for (unsigned Index : Fired.flip().set_bits()) {
    Question &Q = ask(CheckKind::Trigger, Sys.origins()[Index].Name, nullptr);
    Q.F.Result = Verdict::Fails;
    Q.F.IsWarning = Q.IsSettled = true;
    Q.F.States = Space->size();
    Q.F.Loc = Sys.origins()[Index].Loc;
    Q.F.Detail = "this transition never fires";
  }
}

Error Checker::run(unsigned Threads) {
  if (Error E = takeLimit(loadAssumptions(), CutShort))
    return E;
  askAboutStates();
  if (Request.wants(CheckKind::Example))
    for (const Example &Ex : Sys.unit().Shows.Examples) {
      Question &Q = ask(CheckKind::Example, Ex.Name, nullptr);
      Q.IsSettled = true;
      if (Error E = checkExample(Sys, Ex, Limits, Q.F))
        return E;
    }
  if (Request.wants(CheckKind::Rule) || Request.wants(CheckKind::Trigger) ||
      Request.wants(CheckKind::Error))
    for (const RuleGroup &Group : groupByGhosts(M, Request.Rules))
      if (Group.Rules[0]->Purpose != Role::Assumption)
        if (Error E = askAbout(Group))
          return E;

  bool NeedsSearch = Request.wants(CheckKind::Trigger) ||
                     llvm::any_of(Questions, [&](const Question &Q) {
                       return !Q.IsSettled && isWanted(Request, Q.F);
                     });
  if (NeedsSearch && CutShort.empty())
    if (Error E = takeLimit(search(Threads), CutShort))
      return E;
  if (!NeedsSearch)
    CutShort = "there was no search";
  if (CutShort.empty() && Space->isComplete())
    warnOfIdleTransitions();
  for (Question &Q : Questions) {
    conclude(Q);
    report(Q);
  }
  return Error::success();
}

Error fvs::checkSystem(Module &M, const Unit &U, const CheckRequest &Request,
                       Budget &Limits, unsigned Threads, FindingSink Report) {
  auto Sys = System::create(M, U);
  if (!Sys)
    return Sys.takeError();
  return Checker(**Sys, Request, Limits, Report).run(Threads);
}
