//===- Explain.cpp - A run in the user's own terms ------------------------===//

#include "Explain.h"
#include "fvs/Check/FailedMatch.h"
#include "fvs/Check/Retrace.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;

static size_t positionOfStart(System &Sys, const State &Start) {
  size_t Position = 0;
  bool IsFound = false;
  llvm::cantFail(Sys.forEachStart([&](const Successor &Each) {
    IsFound |= !Each.Fault && Each.To == Start;
    Position += !IsFound && !Each.Fault;
    return Error::success();
  }));
  return Position;
}

/// See Finding::Path.
static std::vector<size_t> pathOf(StateSpace &Space, const SystemRun &Run,
                                  const Trace &Witness) {
  System &Sys = Space.system();
  State Now = Space.state(Run.Start);
  std::vector<size_t> Path = {Space.numStarts() > 1 ? positionOfStart(Sys, Now)
                                                    : 0};
  size_t NumSteps = 0;
  for (const SystemRun::Leg &L :
       llvm::concat<const SystemRun::Leg>(Run.Prefix, Run.Cycle)) {
    const Move &Made = Space.moves()[L.Made];
    std::vector<Successor> Moves = movesBefore(Sys, Now, Witness, NumSteps);
    Now = Space.state(L.To);
    auto Own = llvm::find_if(Moves, [&](const Successor &Each) {
      return !Each.Fault && Each.To == Now && Each.Origin == Made.Origin &&
             Each.Taken.Ev == Made.Taken.Ev &&
             Each.Taken.Args == Made.Taken.Args && Each.Marks == Made.Marks;
    });
    Path.push_back(Own - Moves.begin());
    NumSteps += !Made.isInternal();
  }
  return Path;
}

void fvs::explainRun(StateSpace &Space, const SystemRun &Run, Finding &F) {
  System &Sys = Space.system();
  F.Witness.emplace();
  F.Remarks.clear();
  F.Run.clear();
  F.Path.clear();
  F.CycleLength = Run.Cycle.size();
  if (Run.Start == NoState)
    return;
  State Now = Space.state(Run.Start);
  if (Space.numStarts() > 1)
    F.Remarks.emplace(0, "first: " + Sys.describe(Now));

  size_t Index = 0;
  auto Follow = [&](ArrayRef<SystemRun::Leg> Legs, std::vector<Step> &Steps,
                    StringRef Internally) {
    for (const SystemRun::Leg &L : Legs) {
      State Before = std::exchange(Now, Space.state(L.To));
      std::string Change = Sys.describe(Now, &Before);
      const Move &Made = Space.moves()[L.Made];
      F.Run.emplace_back(Made.Origin, Made.Taken);
      if (Made.isInternal()) {
        std::string Text = Internally.str();
        if (Made.Taken.Ev)
          Text += " " + Made.Taken.str(Sys.module().Ctx);
        if (!Change.empty())
          Text += ": " + Change;
        F.Remarks.emplace(Index, Text);
        continue;
      }
      Steps.push_back(L.Taken);
      if (!Change.empty())
        F.Remarks.emplace(Index, Change);
      ++Index;
    }
  };
  Follow(Run.Prefix, F.Witness->Prefix, "after internal step");
  bool Spins = llvm::all_of(Run.Cycle, [&](const SystemRun::Leg &L) {
    return Space.moves()[L.Made].isInternal();
  });
  if (std::string Last = Sys.describe(Now); Spins && !Last.empty())
    F.Remarks.emplace(Index, "now: " + Last);
  Follow(Run.Cycle, F.Witness->Cycle,
         Spins ? "then for ever, internal step" : "after internal step");
  F.Path = pathOf(Space, Run, *F.Witness);
}

void fvs::explainMatch(StateSpace &Space, const SystemRun &Run, const Rule &R,
                       ArrayRef<Binding> Bindings, Finding &F) {
  System &Sys = Space.system();
  Context &Ctx = Sys.module().Ctx;
  std::vector<const Signal *> Read = R.signals();
  // The steps that the rule sees, and where in the witness each one is.
  Trace Seen;
  std::vector<std::pair<size_t, StringRef>> Places;
  size_t Index = 0;
  auto See = [&](Step S, StateId From, std::vector<Step> &Steps) {
    State Before = Space.state(From);
    for (const Signal *Sig : Sys.signals())
      if (llvm::is_contained(Read, Sig))
        llvm::consumeError(
            forEachInstance(Ctx, *Sig, [&](ArrayRef<Value> Args) {
              S.Signals.push_back({Sig, SmallVector<Value, 1>(Args),
                                   Sys.signal(*Sig, Args, Before).Val});
              return Error::success();
            }));
    Places.emplace_back(Index, S.Ev ? "" : " just before");
    Index += S.Ev != nullptr;
    Steps.push_back(std::move(S));
  };
  StateId At = Run.Start;
  for (auto [Legs, Steps] :
       {std::pair(&Run.Prefix, &Seen.Prefix), {&Run.Cycle, &Seen.Cycle}})
    for (const SystemRun::Leg &L : *Legs)
      if (StateId From = std::exchange(At, L.To); L.IsSeen)
        See(L.Taken, From, *Steps);
  if (Seen.Cycle.empty() &&
      (R.reads(Signal::Derived) || R.reads(Signal::DefinedGhost))) {
    See({}, At, Seen.Prefix);
    Places.back().second = " in the last state";
  }

  std::map<std::pair<size_t, StringRef>, std::vector<std::string>> Names;
  for (const MatchedPoint &P : findFailedMatch(Ctx, R, Bindings, Seen))
    Names[Places[P.Position]].push_back(P.Name);
  for (auto &[Place, Points] : Names)
    F.Remarks.emplace(Place.first, "matches " + llvm::join(Points, " and ") +
                                       Place.second.str());
}
