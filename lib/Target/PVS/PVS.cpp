//===- PVS.cpp - PVS theories, with their proofs --------------------------===//

#include "fvs/Target/PVS/PVS.h"
#include "Certificate.h"
#include "Prover.h"
#include "fvs/IR/Composition.h"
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
    ;

static constexpr char CertificateLibrary[] =
#include "Certificates.inc"
    ;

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

private:
  Error add(Expected<Model> Sys);
  Error addFlattened(const Unit &U, StringRef Obstacle);
  Error addCertificate(StringRef Name, Expected<Graph> Original);

  Module &M;
  const CheckRequest &Request;
  PVSOptions Options;
  Budget &Limits;
  Allowance Allowed{Limits};
  llvm::SetVector<const Signal *> Ghosts;
};
} // namespace

Error FileWriter::add(Expected<Model> Sys) {
  if (!Sys)
    return Sys.takeError();
  Names Tried = TheoryNames;
  Prover P(*Sys, Request, Options, Tried);
  Expected<std::string> Theories = P.run();
  if (!Theories)
    return Theories.takeError();
  TheoryNames = std::move(Tried);
  Text += *Theories;
  llvm::append_range(Claims, P.Claims);
  return Error::success();
}

Error FileWriter::addSystem(const Unit &U) {
  if (const auto *Flat = dyn_cast<Automaton>(&U))
    return add(Model::of(M, *Flat, Ghosts.getArrayRef(), Allowed));
  const auto *Guarded = dyn_cast<GuardedAutomaton>(&U);
  std::string Obstacle = "it is a composition";
  if (Guarded) {
    Error E = add(Model::of(M, *Guarded, Ghosts.getArrayRef(), Allowed));
    if (!E || Allowed.isSpent())
      return E;
    if (Error Other = takeLimit(std::move(E), Obstacle))
      return Other;
  }
  return addFlattened(U, Obstacle);
}

Error FileWriter::addFlattened(const Unit &U, StringRef Obstacle) {
  Expected<std::unique_ptr<Automaton>> Flat = explore(M, U, Limits);
  if (!Flat)
    return Flat.takeError();
  Bounds RestsOn;
  addBounds(M, U, RestsOn);
  Text += RestsOn.empty()
              ? "% The states of this system are listed one by one.\n"
              : "% The states of this system are listed one by one, so its "
                "theorems hold only\n% for the declared sizes of its opaque "
                "types.\n";
  // A flat automaton would stop in any final state.
  if (stopsOnlyWhenStuck(U) && !U.Shows.IsEndless) {
    Text += "% It has an endless part, so it is final only where no step is "
            "left.\n";
    Graph &G = (*Flat)->G;
    for (StateId S : G.states())
      G.setFinal(S, G.isFinal(S) && G.edges(S).empty());
  }
  size_t First = Claims.size();
  if (Error E = add(Model::of(M, **Flat, Ghosts.getArrayRef(), Allowed)))
    return E;
  for (PVSClaim &Claim : llvm::drop_begin(Claims, First))
    Claim.Outcome.RestsOn = RestsOn;

  // Those states no longer show what an invariant is about.
  if (!Request.wants(CheckKind::Invariant))
    return Error::success();
  std::vector<const Unit *> Work = {&U};
  while (!Work.empty()) {
    const Unit *Part = Work.back();
    Work.pop_back();
    if (const auto *Composed = dyn_cast<Composition>(Part))
      Composed->Root.forEachReference(
          [&](const fvs::Term &T) { Work.push_back(T.Target); });
    const auto *Guarded = dyn_cast<GuardedAutomaton>(Part);
    for (const Invariant &I :
         Guarded ? ArrayRef(Guarded->Invariants) : std::nullopt)
      if (llvm::none_of(
              llvm::drop_begin(Claims, First),
              [&](const PVSClaim &C) { return C.Outcome.Name == I.Name; }))
        Claims.push_back(
            {{.Kind = CheckKind::Invariant,
              .Name = I.Name.str(),
              .System = U.Name.str(),
              .Detail = cat("the system had to be flattened, as ", Obstacle)}});
  }
  return Error::success();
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
     << Library << File.Text;
  return std::move(File.Claims);
}
