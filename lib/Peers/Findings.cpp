//===- Findings.cpp - What a check on peers reports -----------------------===//

#include "Findings.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"
#include <utility>

using namespace fvs;
using namespace fvs::peers;

Expected<Finding>
peers::decide(const Module &M, const Unit &U, CheckKind Kind,
              QueueOptions Queues,
              function_ref<Error(Finding &, PeerFacts &)> Decide) {
  Finding F = {.Kind = Kind, .System = U.Name.str()};
  addBounds(M, U, F.RestsOn);
  auto Facts = std::make_shared<PeerFacts>();
  Facts->Queues.IsPairwise = Queues.IsPairwise;
  F.Peers = Facts;
  if (Error E = takeLimit(Decide(F, *Facts), F.Detail))
    return E;
  return F;
}

/// The last \p CycleLength steps of \p Run repeat for ever.
static Chart drawRun(const Module &M, const Post &Mail, const Wiring &Wires,
                     ArrayRef<RunStep> Run, size_t CycleLength = 0) {
  Chart C;
  std::vector<unsigned> LaneOf(Mail.Members.size());
  for (unsigned Who : Mail.inOrder(M)) {
    LaneOf[Who] = C.Lanes.size();
    C.Lanes.push_back(Mail.name(Who));
  }
  if (CycleLength)
    C.LoopStart = Run.size() - CycleLength;
  std::vector<std::vector<Chart::Row>> Waiting(Wires.Queues.size());
  unsigned Sent = 0;
  for (const RunStep &S : Run) {
    if (S.K == PeerAction::Send) {
      C.Rows.push_back({S.K, LaneOf[S.Who], LaneOf[Mail[S.What].To], ++Sent,
                        Mail.text(S.What)});
      Waiting[S.Queue].push_back(C.Rows.back());
    } else if (S.K == PeerAction::Receive || S.K == PeerAction::Lose) {
      auto Taken =
          Waiting[S.Queue].begin() + (S.K == PeerAction::Lose ? S.What : 0);
      C.Rows.push_back(*Taken);
      C.Rows.back().K = S.K;
      Waiting[S.Queue].erase(Taken);
    } else {
      C.Rows.push_back(
          {S.K, LaneOf[S.Who], LaneOf[S.Who], 0,
           S.K == PeerAction::Own ? Mail.text(S.What) : "an internal step"});
    }
  }
  return C;
}

/// As in "; B has not read ask(1), stop"; empty if the queues are.
static std::string describeUnread(const Chart &C) {
  std::string Text;
  std::vector<const Chart::Row *> Unread = C.unread();
  for (auto [Lane, Name] : llvm::enumerate(C.Lanes)) {
    std::string Separator = "; " + Name + " has not read ";
    for (const Chart::Row *R : Unread)
      if (R->To == Lane)
        Text += std::exchange(Separator, ", ") + R->Text;
  }
  return Text;
}

void peers::reportSearch(const Module &M, const Ensemble &All,
                         const SearchResult &Found, const Twine &Detail,
                         Finding &F, PeerFacts &Facts) {
  F.States = Found.States;
  Facts.Queues.Bound = All.Wires.isBounded() ? 0 : Found.Bound;
  if (Found.K == SearchResult::Blocked) {
    F.Detail = "nothing goes wrong with queues of up to " +
               std::to_string(Found.Bound) +
               ", but they can grow longer (--queue-bound)";
    return;
  }
  Facts.Argument = "search";
  F.Result = Found.hasRun() ? Verdict::Fails : Verdict::Holds;
  if (!Found.hasRun())
    return;
  F.Witness.emplace();
  for (const RunStep &S : Found.Run)
    if (S.K == PeerAction::Send || S.K == PeerAction::Own)
      F.Witness->Prefix.push_back(All.Mail[S.What].Sent);
  Facts.Run = drawRun(M, All.Mail, All.Wires, Found.Run);
  F.Detail = Detail.str() + describeUnread(*Facts.Run);
}

void fvs::drawWitness(Module &M, const LoweredNetwork &Lowered, Finding &F,
                      PeerFacts &Facts) {
  Post Mail(M.Ctx, Lowered.A->Peers->Members);
  std::vector<RunStep> Run;
  for (auto &[Origin, Taken] : F.Run) {
    RunStep &S = Run.emplace_back(RunStep{Lowered.Actions[Origin]});
    if (S.K == PeerAction::Lose)
      S.What = Taken.Args[0];
    else if (S.K == PeerAction::Send || S.K == PeerAction::Own)
      S.What = *Mail.letter(Taken);
  }
  Facts.Run = drawRun(M, Mail, Lowered.Wires, Run, F.CycleLength);
  // It counts the moves of this lowering, which no other command has.
  F.Path.clear();
  std::erase_if(F.Remarks, [](const auto &Remark) {
    return !StringRef(Remark.second).starts_with("matches ");
  });
  if (F.Kind == CheckKind::Deadlock)
    F.Detail += describeUnread(*Facts.Run);
}

static StringRef networkName(QueueOptions Queues) {
  return Queues.IsPairwise ? "p2p" : "mailbox";
}

std::string PeerFacts::summary() const {
  return (Argument.empty() ? "" : "by " + Argument.str() + ", ") +
         networkName(Queues).str() +
         (Queues.Bound ? ", bound " + std::to_string(Queues.Bound) : "");
}

void PeerFacts::addTo(llvm::json::OStream &J) const {
  if (!Argument.empty())
    J.attribute("argument", Argument);
  J.attribute("network", networkName(Queues));
  if (Queues.Bound)
    J.attribute("queue_bound", Queues.Bound);
  if (!Conditions.empty())
    J.attributeObject("conditions", [&] {
      for (const Condition &C : Conditions)
        J.attribute(C.Name, C.Holds);
    });
  auto Failed = llvm::make_filter_range(
      Conditions, [](const Condition &C) { return C.Holds == false; });
  if (!Failed.empty())
    J.attributeObject("witnesses", [&] {
      for (const Condition &C : Failed)
        J.attribute(C.Name,
                    llvm::json::Object{{"detail", C.Detail},
                                       {"after", llvm::json::Array(C.After)}});
    });
  if (Run)
    J.attributeArray("run", [&] {
      for (const Chart::Row &R : Run->Rows)
        J.value(Run->describe(R));
    });
}

void PeerFacts::printDetails(raw_ostream &OS) const {
  if (Run && !Run->Rows.empty())
    Run->printText(OS << '\n', 4);
  StringRef Before = "\n";
  for (const Condition &C : Conditions) {
    if (C.Holds != false)
      continue;
    std::string Name = C.Name.str();
    std::replace(Name.begin(), Name.end(), '_', ' ');
    OS << std::exchange(Before, "") << "  no " << Name << ": " << C.Detail;
    if (!C.After.empty())
      OS << " (after " << llvm::join(C.After, ", ") << ')';
    OS << '\n';
  }
}
