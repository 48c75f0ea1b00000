//===- BuildChecker.cpp - Choosing how each rule is monitored -------------===//

#include "CheckerImpl.h"
#include "fvs/Analysis/RuleGroups.h"

using namespace fvs;

LogChecker::~LogChecker() = default;

Error CheckerImpl::unlessLimited(ArrayRef<const Unit *> Units, Error E) {
  LogFinding F{.K = LogFinding::Unknown,
               .Units = llvm::to_vector<1>(Units),
               .Key = LogFinding::AllKeys};
  E = takeLimit(std::move(E), F.Detail);
  if (!F.Detail.empty() && !count(F))
    Report(F);
  return E;
}

Expected<System *> CheckerImpl::systemFor(const Unit &U) {
  std::unique_ptr<System> &Sys = Created[&U];
  if (!Sys)
    if (Error E = System::create(M, U).moveInto(Sys))
      return E;
  return Sys.get();
}

static bool isDerived(const Signal &S) { return S.K == Signal::Derived; }

Error CheckerImpl::addSystem(const Unit &U, std::vector<Watch> &Watches) {
  const auto *Flat = dyn_cast<Automaton>(&U);
  if (Flat && Flat->Faults.empty())
    return P.add(U, Flat->G, Limits);
  return systemFor(U).moveInto(Watches.emplace_back().Sys);
}

Error CheckerImpl::addGroup(ArrayRef<const Unit *> Rules,
                            ArrayRef<const Unit *> Systems,
                            std::vector<Watch> &Watches) {
  std::vector<const Signal *> Derived;
  for (const Unit *R : Rules)
    for (const Signal *S : signalsOf(M, *R))
      if (isDerived(*S) && !llvm::is_contained(Derived, S))
        Derived.push_back(S);
  if (Derived.empty())
    return P.add(Rules, Limits);

  SmallVector<System *> Sources;
  auto Consider = [&](const Unit &U) -> Error {
    Expected<System *> Sys = systemFor(U);
    if (Sys && llvm::all_of(Derived, [&](const Signal *S) {
          return llvm::is_contained((*Sys)->signals(), S);
        }))
      Sources.push_back(*Sys);
    return Sys.takeError();
  };
  for (const Unit *U : Systems)
    if (Error E = Consider(*U))
      return E;
  // A system comes after those that it uses.
  for (const std::unique_ptr<Unit> &U : llvm::reverse(M.Units))
    if (Sources.empty() && U->isSystem())
      llvm::consumeError(Consider(*U));
  if (Sources.empty())
    return limitError("no one system defines all the signals that it reads");

  size_t First = P.Machines.size();
  if (Error E = P.add(Rules, Limits))
    return E;
  if (llvm::any_of(llvm::drop_begin(P.Machines, First), [](const Machine &Mc) {
        return Mc.LooksAhead || !Mc.Slices.empty();
      })) {
    P.Machines.resize(First);
    return limitError("it reads both a system's signals and unlimited data");
  }
  for (size_t Machine : llvm::seq(First, P.Machines.size()))
    for (System *Sys : Sources)
      Watches.push_back({Sys, Machine, Derived});
  return Error::success();
}

CheckerImpl::Candidate CheckerImpl::describe(unsigned Machine,
                                             unsigned Column) const {
  Candidate C{Machine, Places[Machine].Index};
  const fvs::Machine &Mc = P.Machines[Machine];
  if (!Mc.Slices.empty())
    return C;
  Letters &Labels = M.Labels;
  for (StateId S : llvm::seq<StateId>(1, Mc.numStates())) {
    Label Next = Mc.next(S, Column), Stay = Labels.leaf(S);
    DimId Dim = Labels.dimension(Next);
    if (C.Dim == Diagram::NoDim && Dim != C.Dim && !Labels.describe(Dim).Test)
      C.Dim = Dim;
    if (Dim != C.Dim || Labels.isLeaf(Next)) {
      C.Anyway |= Next == Stay ? 0 : Instances::bit(S);
      continue;
    }
    // A state that most values change would widen the range for all the others.
    ArrayRef<Diagram::Arc> Arcs = Labels.arcs(Next);
    if (Arcs.front().Child != Stay && Arcs.back().Child != Stay) {
      C.Anyway |= Instances::bit(S);
      continue;
    }
    for (size_t I : llvm::seq(Arcs.size()))
      if (Arcs[I].Child != Stay) {
        C.Low = std::min(C.Low, Labels.values(Next, I).Low);
        C.High = std::max(C.High, Labels.values(Next, I).High);
      }
  }
  return C;
}

void CheckerImpl::place(ArrayRef<Watch> Watches) {
  llvm::BitVector IsWatched(P.Machines.size());
  for (const Watch &W : Watches)
    if (W.Machine) {
      IsWatched.set(*W.Machine);
      Watched.insert(P.Machines[*W.Machine].Units[0]);
    }
  auto Fits = [](const Machine &Mc, unsigned MaxStates) {
    return Mc.ReadsOnlyEvents && !Mc.NeedsClosingStep &&
           Mc.numStates() <= MaxStates;
  };
  // One block of wide lanes is cheaper than one of each kind.
  auto CountFitting = [&](unsigned MaxStates) {
    return llvm::count_if(
        P.Machines, [&](const Machine &Mc) { return Fits(Mc, MaxStates); });
  };
  bool AllWide = CountFitting(Wide.MaxStates) <= Wide.Width &&
                 CountFitting(Wide.MaxStates) != CountFitting(Narrow.MaxStates);

  std::vector<unsigned> InNarrow, InWide;
  std::map<std::vector<Label>, unsigned> Quiet;
  Affected.resize(P.numColumns());
  for (auto [Index, Mc] : llvm::enumerate(P.Machines)) {
    Place &At = Places.emplace_back();
    Twins.push_back(Index);
    bool IsCounted = Tallies.contains(Mc.Units[0]);
    if (IsCounted)
      Tallies[Mc.Units[0]].Machines.push_back(Index);
    KeepsSignals |= Mc.NeedsClosingStep || IsWatched[Index];
    if (IsWatched[Index])
      continue;
    bool IsQuiet = IsCounted && Fits(Mc, Wide.MaxStates) &&
                   Mc.Final.count() + 1 == Mc.numStates();
    if (IsQuiet) {
      std::vector<Label> Table = Mc.Next;
      Table.insert(Table.begin(), {Mc.Start, Mc.numStates()});
      llvm::append_range(Table, Mc.Spans);
      Twins[Index] = Quiet.try_emplace(Table, Index).first->second;
    }
    if (Twins[Index] != Index) {
      At = Places[Twins[Index]];
      continue;
    }
    if (Mc.Start == Machine::Dead && !IsQuiet)
      Hopeless.push_back(Index);
    if (Fits(Mc, Wide.MaxStates)) {
      bool IsNarrow = Fits(Mc, Narrow.MaxStates) && !AllWide;
      std::vector<unsigned> &Lanes = IsNarrow ? InNarrow : InWide;
      At = {IsNarrow ? Place::Narrow : Place::Wide, unsigned(Lanes.size())};
      Lanes.push_back(Index);
      continue;
    }
    Others.push_back(Index);
    if (Mc.Slices.empty()) {
      At = {Place::Number, unsigned(FreshNumbers.size())};
      FreshNumbers.push_back(Mc.Start);
    } else {
      At = {Place::Tree, unsigned(Fresh.Trees.size())};
      Fresh.Trees.emplace_back(Mc.Slices.size(), Mc.Start, false);
    }
    for (unsigned Column : Mc.Affected.set_bits())
      Affected[Column].push_back(describe(Index, Column));
  }
  Narrow.build(P, std::move(InNarrow));
  Wide.build(P, std::move(InWide));
  for (unsigned Index : llvm::make_second_range(Quiet))
    if (Places[Index].K == Place::Narrow)
      Narrow.silence(Places[Index].Index);
    else
      Wide.silence(Places[Index].Index);
  DeadKeys.resize(P.Machines.size());
  Stride = 1 + Narrow.size() + Wide.size();
  FreshRecord.resize(Stride);
  for (auto [At, Mc] : llvm::zip_equal(Places, P.Machines))
    if (At.K == Place::Narrow)
      Narrow.set(&FreshRecord[1], At.Index, Mc.Start);
    else if (At.K == Place::Wide)
      Wide.set(&FreshRecord[1 + Narrow.size()], At.Index, Mc.Start);
}

Error CheckerImpl::build(ArrayRef<const Unit *> Rules,
                         ArrayRef<const Unit *> Systems,
                         ArrayRef<const Unit *> Counted) {
  std::vector<Watch> Watches;
  for (const RuleGroup &Group : groupByGhosts(M, Rules))
    if (Error E =
            unlessLimited(Group.Rules, addGroup(Group.Rules, Systems, Watches)))
      return E;
  for (const Unit *U : Systems)
    if (Error E = unlessLimited(U, addSystem(*U, Watches)))
      return E;
  for (const Unit *U : Counted) {
    Tallies[U] = {};
    if (Error E = unlessLimited(U, P.add(U, Limits)))
      return E;
  }
  llvm::erase_if(Watches, [](const Watch &W) { return !W.Sys; });
  place(Watches);
  for (const Watch &W : Watches)
    Followers.emplace_back(P, *W.Sys,
                           W.Machine ? &P.Machines[*W.Machine] : nullptr,
                           W.Signals, Steps, Limits, Machines.Found);
  FirstFollower = FreshNumbers.size();
  NumNumbers = FirstFollower + Followers.size();
  FreshNumbers.resize(NumNumbers);

  for (const Event *E : M.Symbols.events())
    BareSteps.push_back({.Ev = E});
  BareSteps.emplace_back();
  return Machines.startGhosts().moveInto(Fresh.Ghosts);
}

Expected<std::unique_ptr<LogChecker>>
LogChecker::create(Module &M, ArrayRef<const Unit *> Rules,
                   ArrayRef<const Unit *> Systems, Budget &Limits, Sink Report,
                   ArrayRef<const Unit *> Counted) {
  auto Result = std::make_unique<CheckerImpl>(M, Limits, Report);
  if (Error E = Result->build(Rules, Systems, Counted))
    return E;
  return Result;
}
