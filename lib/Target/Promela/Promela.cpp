//===- Promela.cpp - Systems and rules for SPIN ---------------------------===//

#include "fvs/Target/Promela/Promela.h"
#include "Channels.h"
#include "Claims.h"
#include "Process.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;
using namespace fvs::promela;

PromelaModel::PromelaModel() = default;
PromelaModel::PromelaModel(PromelaModel &&) noexcept = default;
PromelaModel::~PromelaModel() = default;

/// Lets \p P take any step, and stop at any time.
static void allowEverything(Program &P) {
  P.declareControl({});
  P.Final = P.True;
  P.Starts.push_back({"", P.True, P.moment(Moment::Ready)});
  for (const Event *E : P.M.Symbols.events()) {
    P.Steps.push_back({"", P.True, P.eventCode(E), P.arguments(*E)});
    for (const Field &F : E->Params)
      P.checkChoosable(*F.Ty);
  }
  P.Steps.push_back({"", P.True, P.moment(Moment::Other)});
}

Expected<PromelaModel> PromelaModel::create(Module &M, const Unit *System,
                                            const CheckRequest &Request,
                                            PromelaOptions Options,
                                            Budget &Limits) {
  PromelaModel Model;
  Model.P = std::make_unique<Program>(M, Options.Capacity);
  Model.SystemName = System ? System->Name : "";
  const auto *Guarded = llvm::dyn_cast_or_null<GuardedAutomaton>(System);
  auto LowerPeers = [&](bool HasChannels) {
    Options.Queues.HasChannels = HasChannels;
    Model.Peers = lowerNetwork(M.Ctx, *Guarded->Peers, Options.Queues);
    return Model.Peers->A.get();
  };
  if (Guarded && Guarded->Peers) {
    const GuardedAutomaton *A = LowerPeers(/*HasChannels=*/true);
    Channels Queues(*Model.P, *Model.Peers);
    lowerGuarded(*Model.P, *A, &Queues);
  } else if (Guarded) {
    lowerGuarded(*Model.P, *Guarded, nullptr);
  } else if (!System) {
    allowEverything(*Model.P);
  }
  if (Guarded && Model.P->ok())
    packSteps(*Model.P, Model.Peers.has_value());
  Model.Obstacle = Model.P->ok() ? "" : Model.P->Obstacle;

  std::string Problem = System ? "" : Model.Obstacle;
  if (System && (!Guarded || !Model.Obstacle.empty())) {
    Model.P = std::make_unique<Program>(M, Options.Capacity);
    const Unit *Listed =
        Model.Peers ? LowerPeers(/*HasChannels=*/false) : System;
    if (Error E = takeLimit(tabulate(*Model.P, *Listed, Limits), Problem))
      return E;
    if (Problem.empty()) {
      packSteps(*Model.P, Model.Peers.has_value());
      Problem = Model.P->Obstacle;
    }
    if (Guarded && !Problem.empty() && Problem != Model.Obstacle)
      Problem = Model.Obstacle + ", and " + Problem;
  }
  if (!Problem.empty())
    return limitError("cannot write " +
                      (System ? "'" + System->Name + "'" : "the events") +
                      " in Promela: " + Problem);

  if (Error E =
          buildClaims(*Model.P, System, Request, Limits).moveInto(Model.Claims))
    return E;
  bool ReadsSteps = llvm::any_of(Model.Claims, [](const NeverClaim &C) {
    return C.Subject.Kind == CheckKind::Example;
  });
  for (const Unit *U : Request.AllRules)
    ReadsSteps |=
        Request.wants(CheckKind::Rule) || U->Purpose == Role::Assumption;
  Model.Process =
      printProcess(*Model.P, System && System->Shows.IsEndless,
                   Options.IsTraced, Options.IsTraced && !ReadsSteps);
  return Model;
}

std::vector<std::string> PromelaModel::compilerFlags() const {
  // A claim counts steps, so it is not invariant under stuttering.
  std::vector<std::string> Flags = {"-DNOREDUCE"};
  // With padding, a cell takes at most 8 bytes.
  size_t Bytes = 64 +
                 8 * (trailCells(*P).size() + P->Flags.size() +
                      P->Known.size() + 2 * P->Fair.size() + P->Peers.size()) +
                 P->ChannelBytes;
  if (Bytes > 1024)
    Flags.push_back("-DVECTORSZ=" + std::to_string(llvm::PowerOf2Ceil(Bytes)));
  return Flags;
}

/// \p Word, as a shell takes it for one word, and a comment can hold it.
static std::string quoteForShell(StringRef Word) {
  if (llvm::all_of(Word, [](char C) {
        return llvm::isAlnum(C) || StringRef("._-").contains(C);
      }))
    return (Word.starts_with("-") ? "./" : "") + Word.str();
  std::string Quoted = "'./";
  for (char C : Word)
    Quoted += C == '\'' ? "'\\''" : C == '*' ? "*''" : std::string(1, C);
  return Quoted + "'";
}

static void printClaimCommands(raw_ostream &OS, ArrayRef<NeverClaim> Claims) {
  for (const NeverClaim &C : Claims) {
    if (C.Text.empty())
      continue;
    OS << " *   ./pan -a -b -n -m1000000 -N " << C.Name;
    if (C.Match == NeverClaim::Confirms)
      OS << "   # must find a run";
    OS << '\n';
  }
}

void PromelaModel::print(raw_ostream &OS, ArrayRef<NeverClaim> Wanted,
                         StringRef File) const {
  OS << comment(SystemName.empty() ? "Any trace, for the rules' never claims"
                                   : "The system " + SystemName)
     << "\n\n/*\n * Written by fvs. To check it:\n *\n"
     << " *   spin -a " << quoteForShell(File) << '\n'
     << " *   gcc -O2 " << llvm::join(compilerFlags(), " ")
     << " -o pan pan.c\n";
  printClaimCommands(OS, Wanted);
  OS << R"( *
 * A check holds only if pan prints "errors: 0" and no "Search not completed";
 * its exit code says nothing. "depth limit reached" calls for a larger -m. An
 * error in the model, or data that outgrows its capacity, fails an assertion
 * under any claim. `./pan -r -N CLAIM` replays a failure.
 *
 * A formula of your own, appended as `ltl mine { ... }` and run with -N mine,
 * sees one state for each step, and can read:
 *
 *   event              e_NAME after that event, or a value listed below; a run
 *                      that has ended keeps its last value for ever
 *   arg_EVENT_PARAM    the arguments of the latest step
 *   signal_NAME        a signal at that step, so in the state before it
 *   state, v_NAME      the control state (at_NAME) and the variables after it
 *   k_NAME             an enumerator, or an opaque value
)";
  if (!P->Peers.empty())
    OS << " *   v_PEER, q_PEER     a peer's state (at_PEER_NAME), and its "
          "queue\n";
  if (!P->Fair.empty())
    OS << " *   fair_round         holds again and again on fair runs: write\n"
          " *                      `([] <> fair_round) -> ...`\n";
  OS << " */\n\n";
  if (!Obstacle.empty())
    OS << comment("The states are listed one by one, as " + Obstacle) << "\n\n";
  for (const std::string *Part :
       {&P->Defines, &P->Typedefs, &P->Variables, &P->Macros})
    if (!Part->empty())
      OS << *Part << '\n';
  OS << Process;
  for (const NeverClaim &C : Wanted) {
    OS << '\n';
    if (!C.Doubt.empty())
      OS << comment("No error from " + C.Name + " proves nothing: " + C.Doubt)
         << '\n';
    OS << C.Text;
  }
}
