//===- Examine.cpp - Looking for counterexamples in a search --------------===//

#include "Checker.h"
#include "Explain.h"

using namespace fvs;
using Note = StateSpace::Note;

static std::string describeInstance(Context &Ctx, const Subject &S) {
  std::string Text;
  for (auto [Var, V] : S.Bindings)
    Text += (Text.empty() ? "for " : ", ") + Var->Name.str() + " = " +
            Ctx.str(*Var->Ty, V);
  return Text.empty() ? Text : Text + ": ";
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
  return All ? findRunTo(*Kinds, *All, Wanted, Limits) : All.takeError();
}

FoundRun Checker::findEndless(bool OnlyInternal, Subject *S, Subject::Kind K) {
  auto All = watchers(/*Endless=*/true, S, K);
  return All ? findEndlessRun(*Kinds, *All, OnlyInternal, Limits)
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
    bool Stops = Run.Cycle.empty() && Ends[Run.last()];
    StringRef How = Spins ? "a run that ends in a livelock fails it"
                    : !Run.Cycle.empty() ? "a fair run that never ends fails it"
                    : Stops              ? "a run that ends here fails it"
                                         : "these steps violate it";
    if (fail(Q, Run, describeInstance(M.Ctx, S) + How)) {
      Shortest = Run.length();
      Q.F.Ends = Spins ? Ending::Livelock : Stops ? Ending::Stop : Ending::Open;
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
