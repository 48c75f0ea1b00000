//===- CheckNetwork.cpp - Checking a composition of peers -----------------===//
//
// Deadlock and synchronizability are decided on the members' own tables, where
// independent steps need not be interleaved. All else goes to the model
// checker, with the queues lowered to variables.
//
//===----------------------------------------------------------------------===//

#include "Findings.h"
#include "fvs/Check/CheckSystem.h"
#include "fvs/Transforms/Trim.h"

using namespace fvs;
using namespace fvs::peers;

namespace {

class NetworkCheck {
public:
  NetworkCheck(Module &M, const Network &N, const Unit &U,
               const CheckRequest &Request, QueueOptions Queues, Budget &Limits,
               unsigned Threads, FindingSink Report)
      : M(M), N(N), U(U), Request(Request), Queues(Queues), Limits(Limits),
        Threads(Threads), Report(Report), Mail(M.Ctx, N.Members),
        All(Ensemble::of(M, N, Mail, Queues.IsPairwise)) {}
  Error run();

private:
  Condition checkAutonomy() const;
  Error synchronizability(Finding &F, PeerFacts &Facts);
  Error deadlock(Finding &F, PeerFacts &Facts);
  bool readsState(ArrayRef<const Unit *> Rules) const;
  Error checkLowered(const CheckRequest &Part, bool IsRendezvous,
                     function_ref<bool(const Finding &)> Wanted);

  Module &M;
  const Network &N;
  const Unit &U;
  const CheckRequest &Request;
  QueueOptions Queues;
  Budget &Limits;
  unsigned Threads;
  FindingSink Report;
  Post Mail;
  std::unique_ptr<Ensemble> All;
  /// Whether every run with queues is, but for the times of its receives, one
  /// under rendezvous.
  bool IsSynchronous = false;
};

} // namespace

Condition NetworkCheck::checkAutonomy() const {
  for (const Member &Own : N.Members) {
    size_t Size = Own.Body->States.size();
    llvm::BitVector Acts(Size), Receives(Size);
    for (const Transition &T : Own.Body->Transitions)
      (T.IsReceive ? Receives : Acts).set(T.From);
    for (auto [Id, State] : llvm::enumerate(Own.Body->States))
      if (StringRef How = breachOfAutonomy(Acts[Id], Receives[Id], State.Final);
          !How.empty())
        return {"autonomy", false,
                (Own.Body->Name + " " + How + " at " + State.Name).str()};
  }
  return {"autonomy"};
}

/// Compatibility is checked with the data, and a member's own and internal
/// steps count as sends. So a member that has a message coming can do nothing
/// but take it, whether or not it has guards, and may as well do so at once.
Error NetworkCheck::synchronizability(Finding &F, PeerFacts &Facts) {
  Condition Autonomy = checkAutonomy();
  bool MayProve = *Autonomy.Holds && All->hasMailboxes();
  bool IsWanted = Request.wants(CheckKind::Synchronizability);
  if (!MayProve && !IsWanted)
    return Error::success();
  Expected<Product> Joined = synchronize(*All, nullptr, Limits);
  if (!Joined)
    return Joined.takeError();
  F.States = Joined->G.numStates();
  Facts.Conditions = {Joined->Compatible, Autonomy};
  IsSynchronous = MayProve && *Joined->Compatible.Holds;
  if (IsSynchronous || !IsWanted) {
    F.Result = Verdict::Holds;
    Facts.Argument = "conditions";
    return Error::success();
  }
  Graph Allowed;
  if (Error E = trim(std::move(Joined->G), Limits).moveInto(Allowed))
    return E;
  if (Error E =
          projectLetters(Allowed, Mail, NoMember, Limits).moveInto(Allowed))
    return E;
  Expected<SearchResult> Found =
      searchQueues(*All, Goal::Extra, Allowed, Queues.Bound, Limits);
  if (!Found)
    return Found.takeError();
  if (Allowed.Starts.empty() && Found->K == SearchResult::Exact) {
    F.IsWarning = true;
    return limitError("no conversation ends, so there are none to compare");
  }
  reportSearch(M, *All, *Found,
               "queues allow a conversation that rendezvous does not", F,
               Facts);
  return Error::success();
}

Error NetworkCheck::deadlock(Finding &F, PeerFacts &Facts) {
  Expected<SearchResult> Found =
      searchQueues(*All, Goal::Deadlock, Graph(), Queues.Bound, Limits);
  if (!Found)
    return Found.takeError();
  reportSearch(M, *All, *Found, "no step is possible after these", F, Facts);
  return Error::success();
}

bool NetworkCheck::readsState(ArrayRef<const Unit *> Rules) const {
  return llvm::any_of(Rules, [&](const Unit *R) {
    return llvm::any_of(signalsOf(M, *R), [](const Signal *S) {
      return S->K == Signal::Derived;
    });
  });
}

Error NetworkCheck::checkLowered(const CheckRequest &Part, bool IsRendezvous,
                                 function_ref<bool(const Finding &)> Wanted) {
  QueueOptions Options = Queues;
  Options.IsRendezvous = IsRendezvous;
  LoweredNetwork Lowered = lowerNetwork(M.Ctx, N, Options);
  if (IsRendezvous)
    Lowered.A->Invariants.clear();
  // A transition of the source is idle only if all that were made of it are.
  llvm::DenseMap<const char *, unsigned> Busy;
  for (const Transition &T : Lowered.A->Transitions)
    ++Busy[T.Loc.Start.getPointer()];
  bool CanSpin = llvm::any_of(Lowered.Actions, [](PeerAction A) {
    return A.K == PeerAction::Internal && A.Who != NoMember;
  });
  return checkSystem(M, *Lowered.A, Part, Limits, Threads, [&](Finding F) {
    if (!Wanted(F))
      return;
    if (F.Kind == CheckKind::Trigger && F.Loc.isValid()) {
      const char *Begin = F.Loc.Start.getPointer();
      if (--Busy[Begin])
        return;
      F.Name = StringRef(Begin, F.Loc.End.getPointer() - Begin)
                   .take_until(
                       [](char C) { return StringRef("([{;\r\n").contains(C); })
                   .rtrim();
    } else if (F.Kind == CheckKind::Trigger && F.Result == Verdict::Fails &&
               !M.findUnit(F.Name)) {
      return;
    }
    auto Facts = std::make_shared<PeerFacts>();
    Facts->Queues = Options;
    if (IsRendezvous || Lowered.Wires.isBounded())
      Facts->Queues.Bound = 0;
    // Receives and losses use up the queues, however long those are.
    if (F.Kind == CheckKind::Livelock && !CanSpin) {
      F.Result = Verdict::Holds;
      F.Detail.clear();
    }
    if (F.Result != Verdict::Unknown)
      Facts->Argument = IsRendezvous ? "rendezvous" : "search";
    if (F.Witness && F.Kind != CheckKind::Example)
      drawWitness(M, Lowered, F, *Facts);
    if (F.Kind != CheckKind::Trigger)
      F.Peers = Facts;
    Report(F);
  });
}

Error NetworkCheck::run() {
  SmallVector<const Unit *> Assumed;
  llvm::copy_if(Request.AllRules, std::back_inserter(Assumed),
                [](const Unit *R) { return R->Purpose == Role::Assumption; });
  bool KnowsDeadlock = false;
  // An assumption may excuse a deadlock, and only the model checker knows it.
  if (Request.wants(CheckKind::Deadlock) && Assumed.empty()) {
    Expected<Finding> F =
        decide(M, U, CheckKind::Deadlock, Queues,
               [&](auto &...Args) { return deadlock(Args...); });
    if (!F)
      return F.takeError();
    // Where a step meets an error, the model checker knows what still holds.
    KnowsDeadlock = !llvm::errorToBool(All->checkFaults());
    if (KnowsDeadlock)
      Report(*F);
    if (KnowsDeadlock && Request.Only)
      return Error::success();
  }
  if (Request.Only == CheckKind::Realizability)
    return Error::success();
  Expected<Finding> F =
      decide(M, U, CheckKind::Synchronizability, Queues,
             [&](auto &...Args) { return synchronizability(Args...); });
  if (!F)
    return F.takeError();
  if (Request.wants(F->Kind))
    Report(*F);
  if (Request.Only == F->Kind)
    return Error::success();

  auto IsNew = [&](const Finding &F) {
    return F.Kind != CheckKind::Deadlock || !KnowsDeadlock;
  };
  // What is enabled, and so what is fair, depends on the times of the receives.
  const auto &Whole = cast<GuardedAutomaton>(U);
  if (!IsSynchronous || !Whole.Fair.empty() || readsState(Assumed))
    return checkLowered(Request, /*IsRendezvous=*/false, IsNew);
  CheckRequest OnEvents = Request, OnState = Request;
  OnEvents.Rules = OnState.Rules = {};
  for (const RuleGroup &Group : groupByGhosts(M, Request.Rules))
    llvm::append_range((readsState(Group.Rules) ? OnState : OnEvents).Rules,
                       Group.Rules);
  if (Error E = checkLowered(OnEvents, /*IsRendezvous=*/true, IsNew))
    return E;
  if (OnState.Rules.empty() &&
      (Whole.Invariants.empty() || !Request.wants(CheckKind::Invariant)))
    return Error::success();
  return checkLowered(OnState, /*IsRendezvous=*/false, [&](const Finding &F) {
    return F.Kind == CheckKind::Invariant ||
           (F.Kind != CheckKind::Example &&
            llvm::any_of(OnState.Rules,
                         [&](const Unit *R) { return R->Name == F.Name; }));
  });
}

Error fvs::checkNetwork(Module &M, const Unit &U, const CheckRequest &Request,
                        QueueOptions Queues, Budget &Limits, unsigned Threads,
                        FindingSink Report) {
  return NetworkCheck(M, *networkOf(U), U, Request, Queues, Limits, Threads,
                      Report)
      .run();
}
