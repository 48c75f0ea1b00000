//===- CheckSystem.cpp - The model checker --------------------------------===//
//
// The system is searched once, for all questions. The search pauses at growing
// sizes, and each open question looks for a counterexample among the states so
// far, so that a shallow one is found even in a system with no end of states.
//
//===----------------------------------------------------------------------===//

#include "fvs/Check/CheckSystem.h"
#include "Examples.h"
#include "Explain.h"

using namespace fvs;
using Note = StateSpace::Note;

/// From this size on, a failure is reported without waiting for the rest.
static constexpr StateId LongSearch = 1 << 22;

namespace {
struct Question {
  Finding F;
  /// Looks among the states so far; may set F.Result, and IsSettled.
  std::function<Error(Question &)> Examine;
  /// The verdict if a complete search settles nothing.
  Verdict Otherwise = Verdict::Holds;
  bool IsSettled = false, IsReported = false;
  /// If not empty, why the last look was not thorough.
  std::string Doubt;
};

struct Judged {
  RuleGroup Group;
  std::vector<Subject> Subjects;
};

class Checker {
public:
  Checker(System &Sys, const CheckRequest &Request, Budget &Limits,
          FindingSink Report)
      : Sys(Sys), M(Sys.module()), Request(Request), Limits(Limits),
        Report(Report) {}
  Error run(unsigned Threads);

private:
  Question &ask(CheckKind Kind, StringRef Name,
                std::function<Error(Question &)> Examine);
  Error loadAssumptions();
  void askAboutStates();
  Error askAbout(const RuleGroup &Group);
  Error search(unsigned Threads);
  Error examineAll(bool IsLast);
  void conclude(Question &Q);
  void report(Question &Q);
  void warnOfIdleTransitions();

  Expected<std::vector<const Watcher *>> watchers(bool Endless, Subject *S,
                                                  Subject::Kind K);
  FoundRun findFinite(Destination Wanted, Subject *S = nullptr,
                      Subject::Kind K = Subject::Allowed);
  FoundRun findEndless(bool OnlyInternal, Subject *S = nullptr,
                       Subject::Kind K = Subject::Allowed);
  bool fail(Question &Q, const SystemRun &Run, const Twine &Detail);
  Error examineNotes(Question &Q, function_ref<bool(const Note &)> Matches);
  Error examineConsistency(Question &Q);
  Error examineFaults(Question &Q, Judged &J);
  Error examineRule(Question &Q, Judged &J, const Question &Faults);
  Error examineTrigger(Question &Q, Judged &J);

  System &Sys;
  Module &M;
  const CheckRequest &Request;
  Budget &Limits;
  FindingSink Report;

  std::unique_ptr<StateSpace> Space;
  std::deque<Judged> Assumptions, Rules;
  std::deque<Question> Questions;
  /// The errors of the system, and then those of each assumption.
  SmallVector<const Question *> Errors;
  /// The states in which a run can end.
  llvm::BitVector Ends;
  bool KeepsGraph = false;
  /// Why not every run was searched.
  std::string CutShort;
};
} // namespace

static std::string describeInstance(Context &Ctx, const Subject &S) {
  std::string Text;
  for (auto [Var, V] : S.Bindings)
    Text += (Text.empty() ? "for " : ", ") + Var->Name.str() + " = " +
            Ctx.str(*Var->Ty, V);
  return Text.empty() ? Text : Text + ": ";
}

Question &Checker::ask(CheckKind Kind, StringRef Name,
                       std::function<Error(Question &)> Examine) {
  Question &Q = Questions.emplace_back();
  Q.F = {.Kind = Kind, .Name = Name.str(), .System = Sys.unit().Name.str()};
  Q.Examine = std::move(Examine);
  addBounds(M, Sys.unit(), Q.F.RestsOn);
  return Q;
}

Expected<std::vector<const Watcher *>>
Checker::watchers(bool Endless, Subject *S, Subject::Kind K) {
  std::vector<std::pair<Subject *, Subject::Kind>> Wanted;
  for (Judged &J : Assumptions)
    for (Subject &Assumed : J.Subjects)
      // An assumption has no edge where it meets an error, so it would hide
      // one.
      if (!S || !S->IsAssumed || !Assumed.Fault)
        Wanted.emplace_back(&Assumed,
                            Endless ? Subject::Satisfied : Subject::Allowed);
  if (S)
    Wanted.emplace_back(S, K);
  std::vector<const Watcher *> Result;
  for (auto [Of, Kind] : Wanted) {
    Expected<const Watcher &> W = Of->get(Kind);
    if (!W)
      return W.takeError();
    Result.push_back(&*W);
  }
  return Result;
}

FoundRun Checker::findFinite(Destination Wanted, Subject *S, Subject::Kind K) {
  auto All = watchers(/*Endless=*/false, S, K);
  return All ? findRunTo(*Space, *All, Wanted, Limits) : All.takeError();
}

FoundRun Checker::findEndless(bool OnlyInternal, Subject *S, Subject::Kind K) {
  auto All = watchers(/*Endless=*/true, S, K);
  return All ? findEndlessRun(*Space, *All, OnlyInternal, Limits)
             : All.takeError();
}

/// Returns whether the run is a counterexample.
bool Checker::fail(Question &Q, const SystemRun &Run, const Twine &Detail) {
  if (!Run.IsReal) {
    Q.Doubt = "a run may fail it, but no values were found for its signals";
    return false;
  }
  Q.F.Result = Verdict::Fails;
  Q.F.Detail = Detail.str();
  Q.F.States = Space->size();
  explainRun(*Space, Run, Q.F);
  // A shorter run may pass through states that are still to come.
  Q.IsSettled = !Run.Cycle.empty() || Run.length() <= Space->depth();
  return true;
}

Error Checker::examineNotes(Question &Q,
                            function_ref<bool(const Note &)> Matches) {
  const Note *First = llvm::find_if(Space->notes(), Matches);
  if (First == Space->notes().end())
    return Error::success();
  std::optional<SystemRun> Run;
  if (First->At == NoState) {
    Run.emplace();
  } else if (KeepsGraph && (!Assumptions.empty() || Sys.hasInternalSteps())) {
    llvm::BitVector Noted(Space->size());
    for (const Note &N : Space->notes())
      if (Matches(N))
        Noted.set(N.At);
    Destination Wanted;
    (First->K == Note::Deadlock ? Wanted.End : Wanted.Arrive) = &Noted;
    if (Error E = takeLimit(findFinite(Wanted).moveInto(Run), Q.Doubt))
      return E;
  }
  if (!Run && Assumptions.empty()) {
    StateSpace::Path Path = Space->pathTo(First->At);
    Run = {.Start = Path.States[0]};
    for (auto [Index, Id] : llvm::enumerate(Path.Moves)) {
      const Move &Made = Space->moves()[Id];
      Run->Prefix.push_back({Id, Path.States[Index + 1],
                             Made.isInternal() ? Step() : Made.Taken});
    }
  }
  if (!Run)
    return Error::success();
  const Note &Reached = *llvm::find_if(Space->notes(), [&](const Note &N) {
    return N.At == Run->last() && Matches(N);
  });
  if (Reached.K == Note::Fault) {
    const Move &Faulty = Space->moves()[Reached.Made];
    if (fail(Q, *Run, Faulty.describeFault(M.Ctx)))
      Q.F.Loc = Faulty.Fault->Loc;
  } else {
    fail(Q, *Run,
         Reached.K == Note::Deadlock ? "no step is possible after these"
                                     : "it is false after these steps");
  }
  return Error::success();
}

Error Checker::examineConsistency(Question &Q) {
  // Fairness alone leaves a run from every state.
  bool Found = Space->numStarts() && Assumptions.empty() &&
               Space->pieces().Accept == Acceptance::all();
  llvm::BitVector Faulty(Space->size());
  for (const Note &N : Space->notes())
    if (N.K == Note::Fault && N.At == NoState)
      Found = true;
    else if (N.K == Note::Fault)
      Faulty.set(N.At);
  for (bool Endless : {false, true}) {
    if (Found || !KeepsGraph)
      break;
    FoundRun Run = Endless ? findEndless(/*OnlyInternal=*/false)
                           : findFinite({.Arrive = &Faulty, .End = &Ends});
    if (!Run)
      return Run.takeError();
    Found = *Run && (*Run)->IsReal;
    if (*Run && !Found)
      Q.Doubt = "no values were found for the signals of a run";
  }
  Q.IsSettled = Found;
  Q.F.Result = Found ? Verdict::Holds : Verdict::Unknown;
  Q.F.Detail = Found                 ? ""
               : !Space->numStarts() ? "the system has no start state"
                                     : "assumptions and fairness leave no run";
  return Error::success();
}

Error Checker::examineFaults(Question &Q, Judged &J) {
  for (Subject &S : J.Subjects) {
    if (!S.Fault)
      continue;
    FoundRun Run =
        findFinite({.End = &Ends, .Certainty = true}, &S, Subject::Faulty);
    if (!Run)
      return Run.takeError();
    if (*Run && S.Fault->K != Failure::ModelError)
      return limitError(S.Fault->Message);
    if (*Run && fail(Q, **Run, describeInstance(M.Ctx, S) + S.Fault->Message)) {
      Q.F.Loc = S.Fault->Loc;
      break;
    }
  }
  return Error::success();
}

Error Checker::examineRule(Question &Q, Judged &J, const Question &Faults) {
  // The graph of what satisfies a rule cannot tell an error from a violation.
  bool MayErr = Faults.F.Result == Verdict::Fails || !Faults.Doubt.empty();
  if (MayErr)
    Q.Doubt = Faults.Doubt.empty() ? "the rule meets an error" : Faults.Doubt;
  if (MayErr && !J.Subjects[0].Instantiates)
    return Error::success();
  std::optional<size_t> Shortest;
  auto Consider = [&](Subject &S, FoundRun Found) {
    if (!Found)
      return takeLimit(Found.takeError(), Q.Doubt);
    if (!*Found || (Shortest && *Shortest <= (*Found)->length()))
      return Error(Error::success());
    const SystemRun &Run = **Found;
    bool Spins = !Run.Cycle.empty() &&
                 llvm::none_of(Run.Cycle, [](auto &L) { return L.Taken.Ev; });
    StringRef How = Spins ? "a run that ends in a livelock fails it"
                    : !Run.Cycle.empty() ? "a fair run that never ends fails it"
                    : Ends[Run.last()]   ? "a run that ends here fails it"
                                         : "these steps violate it";
    if (fail(Q, Run, describeInstance(M.Ctx, S) + How)) {
      Shortest = Run.length();
      if (S.Instantiates)
        explainMatch(*Space, Run, *S.Instantiates, S.Bindings, Q.F);
    }
    return Error(Error::success());
  };

  for (Subject &S : J.Subjects)
    if (Error E = Consider(S, findFinite({.End = &Ends, .Certainty = true}, &S,
                                         MayErr && S.Fault
                                             ? Subject::Violated
                                             : Subject::FailedFinitely)))
      return E;
  // A livelock gives a finite trace too, which may be shorter.
  bool HasFinite = Shortest.has_value();
  for (Subject &S : J.Subjects) {
    if (Shortest && (!HasFinite || !Sys.hasInternalSteps()))
      break;
    Expected<bool> IsLive = HasFinite ? false : S.needsLiveness();
    if (!IsLive)
      return IsLive.takeError();
    bool OnlyInternal = !*IsLive && !(MayErr && !HasFinite);
    if (Error E = Consider(S, findEndless(OnlyInternal, &S, Subject::Violated)))
      return E;
  }
  return Error::success();
}

Error Checker::examineTrigger(Question &Q, Judged &J) {
  for (bool Endless : {false, true})
    for (Subject &S : J.Subjects) {
      FoundRun Run =
          Endless ? findEndless(/*OnlyInternal=*/false, &S, Subject::Triggered)
                  : findFinite({.End = &Ends, .Certainty = true}, &S,
                               Subject::Triggered);
      if (!Run)
        return Run.takeError();
      if (*Run) {
        Q.F.Result = Verdict::Holds;
        Q.F.Detail.clear();
        Q.IsSettled = true;
        return Error::success();
      }
    }
  return Error::success();
}

Error Checker::loadAssumptions() {
  std::vector<const Unit *> Assumed;
  for (const Unit *R : Request.AllRules)
    if (R->Purpose == Role::Assumption)
      Assumed.push_back(R);
  for (const RuleGroup &Group : groupByGhosts(M, Assumed)) {
    Judged &J = Assumptions.emplace_back(Judged{Group, {}});
    if (Error E = Subject::of(Sys, Group, Limits).moveInto(J.Subjects))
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
  if (Error E = takeLimit(Subject::of(Sys, Group, Limits).moveInto(J.Subjects),
                          Reason))
    return E;
  StringRef Name = Group.Rules[0]->Name;
  const Question &Faults = ask(CheckKind::Error, Name, [this, &J](Question &Q) {
    return examineFaults(Q, J);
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
  Ends.clear();
  Ends.resize(Space->size());
  if (KeepsGraph && !Sys.unit().Shows.IsEndless)
    for (StateId S = 0; S != Space->numExpanded(); ++S)
      Ends[S] = Space->isFinal(S);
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
  // The runs that an error cuts off are not judged.
  bool NeedsWholeRuns = Q.F.Kind == CheckKind::Rule || Q.F.IsWarning;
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
  if (std::exchange(Q.IsReported, true) || !Request.wants(Q.F.Kind) ||
      (!Fails && !isWanted(Request, Q.F)))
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
