//===- Peers.cpp - What the commands do about peers and queues ------------===//

#include "fvs/Driver/Peers.h"
#include "fvs/Check/CheckSystem.h"
#include "fvs/Peers/Peers.h"
#include "llvm/Support/Path.h"

using namespace fvs;
namespace path = llvm::sys::path;

void fvs::lowerQueues(Compilation &C, bool IsBounded) {
  for (GuardedAutomaton *A : C.M.all<GuardedAutomaton>())
    if (A->Peers && (IsBounded || C.Options.IsPairwise))
      *A = std::move(*lowerNetwork(C.M.Ctx, *A->Peers,
                                   {C.Options.IsPairwise,
                                    IsBounded ? C.Options.QueueBound : 0})
                          .A);
}

Error fvs::checkWithPeers(Compilation &C, const Unit &U,
                          const CheckRequest &Request, FindingSink Report) {
  QueueOptions Queues = {C.Options.IsPairwise, C.Options.QueueBound};
  if (networkOf(U))
    return checkNetwork(C.M, U, Request, Queues, C.Limits, C.Options.Threads,
                        Report);
  bool IsAsked = Request.Only == CheckKind::Realizability;
  if (!IsAsked)
    if (Error E =
            checkSystem(C.M, U, Request, C.Limits, C.Options.Threads, Report))
      return E;
  if (!Request.wants(CheckKind::Realizability) || !isConversation(U, IsAsked))
    return Error::success();
  Expected<Finding> F = checkRealizability(C.M, U, Queues, C.Limits);
  if (F)
    Report(*F);
  return F.takeError();
}

Error fvs::projectOnPeer(Compilation &C, StringRef Name) {
  Expected<std::vector<const Unit *>> Systems = C.selectedSystems();
  if (!Systems)
    return Systems.takeError();
  if (Systems->size() != 1)
    return inputError(Systems->empty()
                          ? "the input has no protocol to project"
                          : "choose the system to project with --system");
  Name = Name.trim().trim('`');
  Expected<const Network &> N =
      projectPeers(C.M, *Systems->front(), C.Limits, Name);
  if (!N)
    return N.takeError();
  auto Alone = isolatePeer(C.M, *N, Name);
  if (!Alone)
    return Alone.takeError();
  C.M.Units.clear();
  C.M.add(std::move(*Alone));
  C.Options.Systems.clear();
  C.Options.Rules.clear();
  return Error::success();
}

Expected<bool> fvs::emitProctypes(Compilation &C, const CheckRequest &Request,
                                  raw_ostream &OS) {
  const Network *N =
      Request.Systems.size() == 1 ? networkOf(*Request.Systems[0]) : nullptr;
  if (!N || !Request.AllRules.empty())
    return false;
  const auto &Whole = cast<GuardedAutomaton>(*Request.Systems[0]);
  if (!Whole.Invariants.empty() || !Whole.Shows.Examples.empty())
    return false;
  std::string TooLarge;
  if (Error E = takeLimit(
          writeProctypes(C.M, *N, {C.Options.IsPairwise, C.Options.QueueBound},
                         C.Limits, OS),
          TooLarge))
    return E;
  return TooLarge.empty();
}

static bool isSVG(StringRef Path) {
  return path::extension(Path).equals_insensitive(".svg");
}

Expected<ChartWriter> ChartWriter::create(StringRef Path) {
  if (!Path.empty() && !isSVG(Path) &&
      !path::extension(Path).equals_insensitive(".mmd"))
    return inputError("--chart takes a file that ends in .svg or .mmd, not '" +
                      Path + "'");
  ChartWriter Result;
  Result.Path = Path;
  return Result;
}

void ChartWriter::add(const Finding &F) {
  if (!Path.empty() && F.Peers && F.Peers->Run)
    Found.push_back(F.Peers);
}

Error ChartWriter::write(const Compilation &C) const {
  StringRef Extension = path::extension(Path);
  for (auto [Index, Facts] : llvm::enumerate(Found)) {
    const Chart &Run = *Facts->Run;
    std::string Name = Path.drop_back(Extension.size()).str() +
                       (Index ? "-" + std::to_string(Index + 1) : "") +
                       Extension.str();
    if (Error E = C.writeOutput(Name, [&](raw_ostream &OS) {
          isSVG(Path) ? Run.printSVG(OS) : Run.printMermaid(OS);
          return Error::success();
        }))
      return E;
  }
  return Error::success();
}
