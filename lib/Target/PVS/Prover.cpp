//===- Prover.cpp - The theories of one system ----------------------------===//

#include "Prover.h"
#include "fvs/Support/Error.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;
using namespace fvs::pvs;

static constexpr StringRef Variables = "s, t: VAR State\n"
                                       "e: VAR Event\n"
                                       "k, m, n: VAR nat";

Prover::Prover(Model &Sys, const CheckRequest &Request, PVSOptions Options,
               Names &TheoryNames, const Prover *First)
    : Sys(Sys), Request(Request), Options(Options), Text(Sys),
      TheoryNames(TheoryNames), First(First), ModelName(nameProof("model")),
      TheoremsName(nameProof("theorems")) {
  llvm::copy_if(Request.AllRules, std::back_inserter(Assumptions),
                [](const Unit *U) { return U->Purpose == Role::Assumption; });
}

std::string Prover::declare(const Subject &S, StringRef Name, StringRef Kind,
                            StringRef Formula) {
  std::string Own = Formulas.global(cat(Name, isLemmaName(Name) ? "_" : ""));
  Theorems.back().comment(S.Remark);
  Theorems.back().declare(cat(Own, ": ", Kind, "\n  ", Formula));
  return Own;
}

PVSClaim &Prover::state(const Subject &S, StringRef Name, StringRef Kind,
                        StringRef Formula) {
  PVSClaim &Claim = Claims.emplace_back();
  Claim.Outcome.Kind = S.Kind;
  Claim.Outcome.System = Sys.Source.Name;
  if (S.Kind >= CheckKind::Invariant)
    Claim.Outcome.Name = S.Name;
  Claim.Theory = TheoremsName;
  Claim.Formula = declare(S, Name, Kind, Formula);
  return Claim;
}

void Prover::proved(const Subject &S, StringRef Script) {
  Theorems.emplace_back().blank();
  PVSClaim &Claim = state(S, S.Name, "THEOREM", S.Formula);
  Claim.HasProof = true;
  Claim.Outcome.Result = Verdict::Holds;
  if (S.Kind != CheckKind::Example && !FaultyAssumption.empty()) {
    Claim.Outcome.Result = Verdict::Unknown;
    Claim.Outcome.Detail =
        cat("the assumption ", FaultyAssumption, " may meet an error");
  }
  Theorems.back().proof(Claim.Formula, cat("(then ", Script, ")"));
}

Finding &Prover::refuted(const Subject &S, StringRef Script) {
  Theorems.emplace_back().blank();
  PVSClaim &Claim =
      state(S, S.Name + "_fails", "THEOREM", cat("NOT (", S.Formula, ")"));
  Claim.HasProof = true;
  Claim.Outcome.Result = Verdict::Fails;
  Theorems.back().proof(Claim.Formula, cat("(then ", Script, ")"));
  return Claim.Outcome;
}

void Prover::accompany(const Subject &S, StringRef Script,
                       const Bounds &RestsOn) {
  PVSClaim &Claim = Claims.back();
  Theorems.back().blank();
  Claim.Companion = declare(S, S.Name, "THEOREM", S.Formula);
  Claim.CompanionRestsOn = RestsOn;
  Theorems.back().proof(Claim.Companion, cat("(then ", Script, ")"));
}

void Prover::leaveOpen(const Subject *S, StringRef Reason) {
  PVSClaim &Claim = Claims.back();
  Claim.IsConjecture = true;
  Claim.Outcome.Result = Verdict::Unknown;
  Claim.Outcome.Detail = Reason;
  Theorems.back().blank();
  Theorems.back().comment(cat("Not proved for prefixes: ", Reason, "."));
  if (S)
    Claim.Companion = declare(*S, S->Name, "CONJECTURE", S->Formula);
}

void Prover::conjectured(const Subject &S, StringRef Reason) {
  Theorems.emplace_back().blank();
  Theorems.back().comment(cat("Not proved: ", Reason, "."));
  PVSClaim &Claim = state(S, S.Name, "CONJECTURE", S.Formula);
  Claim.IsConjecture = true;
  Claim.Outcome.Detail = Reason;
}

void Prover::unstated(CheckKind Kind, StringRef Name, StringRef Reason) {
  Theorems.emplace_back().blank();
  Theorems.back().comment(
      cat(Kind == CheckKind::Error ? "Freedom from errors of " : "", Name,
          " is not stated: ", Reason, "."));
  Claims.push_back({{.Kind = Kind,
                     .Name = Name.str(),
                     .System = Sys.Source.Name.str(),
                     .Detail = Reason.str()}});
}

Theory Prover::startProof(StringRef Base) const {
  Theory T;
  T.declare(cat("IMPORTING ", Base.empty() ? ModelName : Base));
  T.declare(Variables);
  return T;
}

std::string Prover::nameProof(StringRef Stem) {
  return TheoryNames.global(
      cat(Sys.Source.Name, First ? "_listed_" : "_", Stem));
}

void Prover::addProof(const Theory &T, StringRef Name,
                      ArrayRef<std::string> Params) {
  Imports.push_back(Name.str());
  Proofs += T.str(Params.empty() ? Name.str()
                                 : cat(Name, "[(IMPORTING ", ModelName, ") ",
                                       llvm::join(Params, ", "), "]"));
}

std::string Prover::cite(StringRef Theory, ArrayRef<std::string> Actuals,
                         StringRef Lemma) {
  return cat("(lemma \"", Theory,
             Actuals.empty() ? "" : cat("[", llvm::join(Actuals, ", "), "]"),
             ".", Lemma, "\") ");
}

static bool isOpen(const PVSClaim &C) {
  return C.IsConjecture || C.Formula.empty();
}

static bool isAbout(const PVSClaim &C, CheckKind Kind, StringRef Name) {
  return C.Outcome.Kind == Kind && C.Outcome.Name == Name;
}

bool Prover::wants(CheckKind Kind, StringRef Name) const {
  // Other verdicts may not stand if there can be an error.
  if (!First)
    return Request.wants(Kind) ||
           (Kind == CheckKind::Error && Request.Only != CheckKind::Example);
  return llvm::any_of(First->Claims, [&](const PVSClaim &C) {
    return isOpen(C) && isAbout(C, Kind, Name);
  });
}

bool Prover::hasOpenClaims() const { return llvm::any_of(Claims, isOpen); }

bool Prover::takeSettled(const Prover &Other) {
  bool HasTaken = false;
  for (auto [Claim, Own] : llvm::zip_equal(Claims, Theorems))
    for (const PVSClaim &New : Other.Claims) {
      if (!isOpen(Claim) || isOpen(New) ||
          !isAbout(Claim, New.Outcome.Kind, New.Outcome.Name))
        continue;
      Claim = New;
      Own = {};
      Own.blank();
      Own.comment(cat(New.Formula, " is in ", New.Theory, "."));
      HasTaken = true;
    }
  return HasTaken;
}

Error Prover::run() {
  defineSystem(Text, Steps);
  if (Text.Unsupported.empty() && !Sys.Allowed.isSpent()) {
    // Rules come first: they say whether an assumption can excuse a run.
    proveRules(*this);
    proveInvariants(*this);
    proveExamples(*this);
  }
  if (Sys.Allowed.isSpent())
    return Sys.Allowed.error();
  if (!Text.Unsupported.empty())
    return limitError(Text.Unsupported);
  return Error::success();
}

std::string Prover::str() {
  Theory Language;
  defineRuns(Text, Language);
  Theory Whole;
  Whole.declare("IMPORTING fvs_numbers, fvs_list, fvs_gather");
  Whole.Text +=
      cat("\n", Text.Prelude.Text, Steps.Text, Language.Text, Definitions.Text);
  Whole.proof("*_TCC*", "(grind)");
  Theory Results;
  Imports.insert(Imports.begin(), ModelName);
  Results.declare("IMPORTING " + llvm::join(Imports, ", "));
  for (const Theory &Own : Theorems)
    Results.Text += Own.Text;
  return Whole.str(ModelName) + Proofs + Results.str(TheoremsName);
}
