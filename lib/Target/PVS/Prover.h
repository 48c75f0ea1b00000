//===- Prover.h - The theories of one system ------------------------------===//

#ifndef FVS_LIB_TARGET_PVS_PROVER_H
#define FVS_LIB_TARGET_PVS_PROVER_H

#include "StateGraph.h"
#include "Syntax.h"
#include "fvs/Analysis/Bounds.h"
#include "fvs/Analysis/RuleGroups.h"
#include "fvs/Target/PVS/PVS.h"

namespace fvs::pvs {

/// A system becomes NAME_model, which defines it, a theory for each proof, and
/// NAME_theorems, which states the results.
class Prover {
public:
  /// With \p First, it is about the claims that that one has left open.
  Prover(Model &Sys, const CheckRequest &Request, PVSOptions Options,
         Names &TheoryNames, const Prover *First = nullptr);

  /// Looks for the proofs. Fails with a LimitError if something in the system
  /// cannot be written or the allowance is spent.
  Error run();
  bool hasOpenClaims() const;
  /// Replaces each open claim that \p Other has settled, if there is any.
  bool takeSettled(const Prover &Other);
  /// The text of all the theories.
  std::string str();
  bool wants(CheckKind Kind, StringRef Name = "") const;
  /// Whether no error is conceivable, or else NoError can be proved.
  bool excludesErrors();
  bool isSecond() const { return First; }

  /// The statement \p Formula about \p Subject is true, is false, or is open.
  struct Subject {
    CheckKind Kind;
    std::string Name, Formula;
    /// A comment for it; may be empty.
    std::string Remark;
  };
  void proved(const Subject &S, StringRef Script);
  Finding &refuted(const Subject &S, StringRef Script);
  /// The verdict of the last theorem needs the theorem \p S too.
  void accompany(const Subject &S, StringRef Script,
                 const Bounds &RestsOn = {});
  /// It needs \p S, which is a conjecture, or what cannot be stated.
  void leaveOpen(const Subject *S, StringRef Reason);
  void conjectured(const Subject &S, StringRef Reason);
  void unstated(CheckKind Kind, StringRef Name, StringRef Reason);

  /// A theory with the usual variables, on top of \p Base or else the model.
  Theory startProof(StringRef Base = "") const;
  std::string nameProof(StringRef Stem);
  void addProof(const Theory &T, StringRef Name, ArrayRef<std::string> Params);
  /// For dropping the theories of a proof that could not be finished.
  using Checkpoint = std::pair<size_t, size_t>;
  Checkpoint checkpoint() const { return {Proofs.size(), Imports.size()}; }
  void rollBack(Checkpoint To) { drop(To, checkpoint()); }
  void drop(Checkpoint From, Checkpoint To) {
    Proofs.erase(From.first, To.first - From.first);
    Imports.erase(Imports.begin() + From.second, Imports.begin() + To.second);
  }
  /// The proof step that brings in a lemma of an instance of a theory.
  static std::string cite(StringRef Theory, ArrayRef<std::string> Actuals,
                          StringRef Lemma);

  Model &Sys;
  const CheckRequest &Request;
  PVSOptions Options;
  Syntax Text;
  /// The end of NAME_model.
  Theory Definitions;
  std::vector<PVSClaim> Claims;
  std::vector<const Unit *> Assumptions;
  /// Whether an assumption may excuse a finite run.
  bool MayExcuse = false;
  /// Whether a theory imports those of Watchers.pvs, or of Promises.pvs.
  bool NeedsWatchers = false, NeedsPromises = false;
  /// An assumption that may meet an error, and so cut any run short.
  std::string FaultyAssumption;

private:
  /// Gives the name of the formula.
  std::string declare(const Subject &S, StringRef Name, StringRef Kind,
                      StringRef Formula);
  PVSClaim &state(const Subject &S, StringRef Name, StringRef Kind,
                  StringRef Formula);

  Names &TheoryNames;
  const Prover *First;
  std::optional<bool> ExcludesErrors;
  Names Formulas;
  std::string ModelName, TheoremsName, Proofs;
  Texts Imports;
  Theory Steps;
  /// The text of each claim.
  std::vector<Theory> Theorems;
};

/// What a path must do to fail a check; one of these is set.
struct Offence {
  const RuleGroup *Rules = nullptr;
  /// A step at which Arrive holds, or an end at which End does.
  const Expr *Arrive = nullptr, *End = nullptr;
  /// Internal steps for ever.
  bool Spins = false;
  /// With Arrive: a start that is an error fails too.
  bool AtStart = false;
  /// With Rules: only a prefix or a finite run counts.
  bool IsFinite = false;
};

/// A statement through an automaton, and what was made of it.
struct Attempt {
  std::string Formula, Remark;
  /// The proof of it or, unless it Holds, of its negation.
  std::optional<std::string> Script;
  bool Holds = false;
  std::optional<Trace> Witness;
  Bounds RestsOn;
};

/// Writes the automaton of the paths that commit \p Wanted and that none
/// of \p Assumed excuses, and a proof if it finds one. \p Reason says why there
/// is no automaton, or no proof.
std::optional<Attempt> attemptByAutomaton(Prover &P,
                                          ArrayRef<std::string> Subjects,
                                          const Offence &Wanted,
                                          ArrayRef<const Unit *> Assumed,
                                          std::string &Reason);

/// States that, with every assumption, for each of \p Subjects. Gives false if
/// there is no automaton.
bool proveByAutomaton(Prover &P, CheckKind Kind, ArrayRef<std::string> Subjects,
                      const Offence &Wanted, std::string &Reason);

/// The events, states and steps.
void defineSystem(Syntax &Text, Theory &T);
/// The rest of the system, from `successors` on, once the proofs are known.
void defineRuns(Syntax &Text, Theory &T);
void proveExamples(Prover &P);
/// Also that there is no error and no deadlock.
void proveInvariants(Prover &P);
/// An inductive invariant that implies \p Claim, made of it, other invariants
/// and bounds on the numbers; null if there is none.
const Expr *findInductive(Model &Sys, const Expr *Claim);
/// Whether a label or a ghost of \p Group may be an error on some run. A
/// theory's functions are total, so its theorems would not tell.
bool mayErr(Model &Sys, const RuleGroup &Group);
void proveRules(Prover &P);

} // namespace fvs::pvs

#endif // FVS_LIB_TARGET_PVS_PROVER_H
