//===- Realizability.cpp - Whether peers can carry out a protocol ---------===//
//
// The conditions are those of Fu, Bultan and Su, "Realizability of conversation
// protocols with message contents" (2004). They are reported for the skeleton,
// but the verdict rests on the protocol with its data spelt out: that meets the
// first three whenever the skeleton meets all four and can always finish, and
// it needs no fourth.
//
//===----------------------------------------------------------------------===//

#include "Findings.h"

using namespace fvs;
using namespace fvs::peers;

static bool hasData(const GuardedAutomaton &A) {
  return !A.Variables.empty() ||
         llvm::any_of(A.Transitions, [](const Transition &T) {
           return T.Guard || (T.Ev && !T.Ev->Params.empty());
         });
}

static Error checkSkeleton(Module &M, const GuardedAutomaton &A, Budget &Limits,
                           std::vector<Condition> &Conditions) {
  Post Mail(M.Ctx);
  Expected<std::optional<Skeleton>> Bare = Skeleton::of(A, Mail, Limits);
  if (!Bare || !*Bare)
    return Bare.takeError();
  Expected<Analysis> Found = Analysis::of(**Bare, Mail, Limits);
  if (Found)
    Conditions = std::move(Found->Conditions);
  return Found.takeError();
}

static StringRef describe(SearchResult::Kind K) {
  switch (K) {
  case SearchResult::Extra:
    return "the peers can hold a conversation that the protocol lacks";
  case SearchResult::DeadEnd:
    return "the peers are stuck after these messages";
  case SearchResult::Stuck:
    return "the peers can never finish after these messages";
  default:
    return "the peers can send these messages, which begin no conversation of "
           "the protocol";
  }
}

static Error realize(Module &M, const Unit &U, QueueOptions Queues,
                     Budget &Limits, Finding &F, PeerFacts &Facts) {
  if (const auto *A = dyn_cast<GuardedAutomaton>(&U); A && hasData(*A))
    if (Error E = checkSkeleton(M, *A, Limits, Facts.Conditions))
      return E;
  Post Mail(M.Ctx);
  Expected<Explored> Flat = exploreConversations(M, U, Mail, Limits);
  if (!Flat)
    return Flat.takeError();
  F.States = Flat->G.numStates();
  if (Flat->G.Starts.empty()) {
    F.IsWarning = true;
    return limitError("no conversation ends in a final state");
  }
  Expected<Analysis> Found =
      Analysis::of(Flat->G, Mail, Queues.IsPairwise, Limits);
  if (!Found)
    return Found.takeError();
  if (Facts.Conditions.empty()) {
    Facts.Conditions = Found->Conditions;
    Facts.Conditions.push_back({"deterministic_guards"});
  }
  if (Found->CanAlwaysFinish && Found->Peers->hasMailboxes()) {
    F.Result = Verdict::Holds;
    bool IsShown = llvm::all_of(
        Facts.Conditions, [](const Condition &C) { return C.Holds == true; });
    Facts.Argument = IsShown ? "conditions" : "conditions with data";
    return Error::success();
  }
  Expected<SearchResult> Run = searchQueues(
      *Found->Peers, Goal::ExtraOrStuck, Found->Protocol, Queues.Bound, Limits);
  if (!Run)
    return Run.takeError();
  reportSearch(M, *Found->Peers, *Run, describe(Run->K), F, Facts);
  return Error::success();
}

Expected<Finding> fvs::checkRealizability(Module &M, const Unit &U,
                                          QueueOptions Queues, Budget &Limits) {
  return decide(M, U, CheckKind::Realizability, Queues,
                [&](Finding &F, PeerFacts &Facts) {
                  return realize(M, U, Queues, Limits, F, Facts);
                });
}
