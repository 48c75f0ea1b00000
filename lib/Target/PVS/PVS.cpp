//===- PVS.cpp - PVS theories, with their proofs --------------------------===//

#include "fvs/Target/PVS/PVS.h"
#include "Certificate.h"
#include "Prover.h"
#include "fvs/IR/Rule.h"
#include "fvs/Support/Error.h"
#include "fvs/Transforms/Explore.h"
#include "fvs/Transforms/LowerRule.h"
#include "fvs/Transforms/Minimize.h"
#include "fvs/Transforms/Project.h"
#include "fvs/Transforms/Trim.h"
#include "llvm/ADT/SetVector.h"

using namespace fvs;
using namespace fvs::pvs;

static constexpr char Library[] =
#include "Library.inc"
#include "System.inc"
    ;

static constexpr char WatcherLibrary[] =
#include "Watchers.inc"
    ;

static constexpr char PromiseLibrary[] =
#include "Promises.inc"
    ;

static constexpr char CertificateLibrary[] =
#include "Certificates.inc"
    ;

/// A system that has a theory without a list of states gets no longer one.
static constexpr uint64_t MaxListedByChoice = 20000;

namespace {
class FileWriter {
public:
  FileWriter(Module &M, const CheckRequest &Request, PVSOptions Options,
             Budget &Limits)
      : M(M), Request(Request), Options(Options), Limits(Limits) {
    for (const Unit *U : Request.AllRules)
      if (const auto *R = dyn_cast<Rule>(U))
        for (const Signal *S : R->signals())
          if (S->K == Signal::DefinedGhost)
            Ghosts.insert(S);
  }

  Error addSystem(const Unit &U);
  Error addCertificates();

  std::string Text;
  std::vector<PVSClaim> Claims;
  Names TheoryNames;
  bool NeedsWatchers = false, NeedsPromises = false;

private:
  void add(Prover &P);
  Expected<bool> succeeds(Error Attempt);
  Error addGuarded(const GuardedAutomaton &A, bool MayList);
  /// With \p First, only for what that has left open.
  Error addListed(const Unit &U, uint64_t MaxStates, Prover *First = nullptr);
  Error addCertificate(StringRef Name, Expected<Graph> Original);

  Module &M;
  const CheckRequest &Request;
  PVSOptions Options;
  Budget &Limits;
  Allowance Allowed{Limits};
  llvm::SetVector<const Signal *> Ghosts;
};
} // namespace

void FileWriter::add(Prover &P) {
  Text += P.str();
  NeedsWatchers |= P.NeedsWatchers;
  NeedsPromises |= P.NeedsPromises;
}

Error FileWriter::addListed(const Unit &U, uint64_t MaxStates, Prover *First) {
  Expected<Model> Sys =
      Model::listed(M, U, Ghosts.getArrayRef(), Allowed, MaxStates);
  if (!Sys)
    return Sys.takeError();
  Prover P(*Sys, Request, Options, TheoryNames, First);
  if (Error E = P.run())
    return E;
  if (First && !First->takeSettled(P))
    return Error::success();
  Bounds RestsOn;
  addBounds(M, U, RestsOn);
  Text += cat("% The states of this system are listed one by one",
              RestsOn.empty() ? ""
                              : ", so its theorems hold only\n% for the "
                                "declared sizes of its opaque types",
              ".\n");
  add(P);
  for (PVSClaim &Claim : P.Claims)
    Claim.Outcome.RestsOn.insert(RestsOn.begin(), RestsOn.end());
  if (!First)
    llvm::append_range(Claims, P.Claims);
  return Error::success();
}

/// Gives whether \p Attempt worked. It may meet a limit, but not the user's.
Expected<bool> FileWriter::succeeds(Error Attempt) {
  if (!Attempt)
    return true;
  std::string Obstacle;
  if (Error E = Allowed.isSpent() ? std::move(Attempt)
                                  : takeLimit(std::move(Attempt), Obstacle))
    return E;
  return false;
}

Error FileWriter::addGuarded(const GuardedAutomaton &A, bool MayList) {
  Expected<Model> Sys = Model::of(M, A, Ghosts.getArrayRef(), Allowed);
  if (!Sys)
    return Sys.takeError();
  Names Before = TheoryNames;
  Prover P(*Sys, Request, Options, TheoryNames);
  if (Error E = Sys->L.OverstatesFaults && !P.excludesErrors()
                    ? limitError("an error depends on the order of a set")
                    : P.run()) {
    TheoryNames = std::move(Before);
    return E;
  }
  if (MayList && P.hasOpenClaims())
    if (Error E = succeeds(addListed(A, MaxListedByChoice, &P)).takeError())
      return E;
  add(P);
  llvm::append_range(Claims, P.Claims);
  return Error::success();
}

Error FileWriter::addSystem(const Unit &U) {
  if (const auto *Guarded = dyn_cast<GuardedAutomaton>(&U)) {
    // A list of states says nothing of more opaque values than were declared.
    Bounds RestsOn;
    addBounds(M, U, RestsOn);
    // The variables that stand for queues are no easier to read than a list.
    bool IsListed = Guarded->Peers && RestsOn.empty();
    Expected<bool> IsDone =
        IsListed ? succeeds(addListed(U, MaxListedByChoice)) : false;
    if (IsDone && !*IsDone)
      IsDone = succeeds(addGuarded(*Guarded, RestsOn.empty() && !IsListed));
    if (!IsDone || *IsDone)
      return IsDone.takeError();
  }
  return addListed(U, UINT64_MAX);
}

Error FileWriter::addCertificate(StringRef Name, Expected<Graph> Original) {
  if (Original)
    Original = trim(std::move(*Original), Limits);
  if (!Original)
    return Original.takeError();
  Expected<Graph> Minimized = minimize(M.Labels, *Original, Limits);
  if (!Minimized)
    return Minimized.takeError();
  Expected<std::string> Theory =
      certify(M, *Original, *Minimized,
              TheoryNames.global(cat(Name, "_certificate")), Claims);
  if (!Theory)
    return Theory.takeError();
  Text += *Theory;
  return Error::success();
}

Error FileWriter::addCertificates() {
  Text += CertificateLibrary;
  for (const Unit *U : Request.Systems) {
    Expected<std::unique_ptr<Automaton>> Flat = explore(M, *U, Limits);
    if (!Flat)
      return Flat.takeError();
    if (Error E =
            addCertificate(U->Name, removeInternalEdges((*Flat)->G, Limits)))
      return E;
  }
  for (const Unit *U : Request.Rules)
    if (Error E = addCertificate(U->Name, lowerTogether(M, U, Limits)))
      return E;
  if (!Request.Systems.empty() || Request.Rules.size() < 2)
    return Error::success();
  Expected<Graph> All = lowerTogether(M, Request.Rules, Limits);
  return addCertificate("all_rules",
                        All ? projectGhosts(M.Labels, *All) : std::move(All));
}

Expected<std::vector<PVSClaim>> fvs::writePVS(Module &M,
                                              const CheckRequest &Request,
                                              PVSOptions Options,
                                              Budget &Limits, raw_ostream &OS) {
  FileWriter File(M, Request, Options, Limits);
  for (const Unit *U : Request.Systems)
    if (Error E = File.addSystem(*U))
      return E;
  if (Options.Certify)
    if (Error E = File.addCertificates())
      return E;
  OS << "% Written by fvs. To check every proof, run `proveit FILE.pvs`.\n"
        "% A system's theory NAME_model defines it, and NAME_theorems states "
        "the results.\n\n"
     << Library << (File.NeedsWatchers ? WatcherLibrary : "")
     << (File.NeedsPromises ? PromiseLibrary : "") << File.Text;
  return std::move(File.Claims);
}
