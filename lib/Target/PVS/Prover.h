//===- Prover.h - The theories of one system ------------------------------===//

#ifndef FVS_LIB_TARGET_PVS_PROVER_H
#define FVS_LIB_TARGET_PVS_PROVER_H

#include "StateGraph.h"
#include "Syntax.h"
#include "fvs/Target/PVS/PVS.h"

namespace fvs::pvs {

/// A system becomes NAME_model, which defines it, a theory for each proof, and
/// NAME_theorems, which states the results.
class Prover {
public:
  Prover(Model &Sys, const CheckRequest &Request, PVSOptions Options,
         Names &TheoryNames);

  /// Gives the text of all the theories, or a LimitError if something in the
  /// system cannot be written or the allowance is spent.
  Expected<std::string> run();

  /// The statement \p Formula about \p Subject is true, is false, or is open.
  struct Subject {
    CheckKind Kind;
    std::string Name, Formula;
  };
  void proved(const Subject &S, StringRef Script);
  Finding &refuted(const Subject &S, StringRef Script);
  /// To be asked of a run that breaks \p S, before refuted(). If an assumption
  /// may excuse the run, this makes \p S a conjecture and gives true.
  bool doubted(const Subject &S);
  void conjectured(const Subject &S, StringRef Reason);
  void unstated(CheckKind Kind, StringRef Name, StringRef Reason);

  /// A theory with the usual variables, on top of \p Base or else the model.
  Theory startProof(StringRef Base = "") const;
  std::string nameProof(StringRef Stem);
  void addProof(const Theory &T, StringRef Name, ArrayRef<std::string> Params);
  /// For dropping the theories of a proof that could not be finished.
  using Checkpoint = std::pair<size_t, size_t>;
  Checkpoint checkpoint() const { return {Proofs.size(), Imports.size()}; }
  void rollBack(Checkpoint To) {
    Proofs.resize(To.first);
    Imports.resize(To.second);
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
  /// Why a counterexample may not be a run that is judged; empty if it is one.
  std::string Doubt;
  /// A rule with no theorem, one of whose labels may be an error.
  std::string FaultyRule;
  /// What excludesErrors() gives, once a rule has needed it.
  std::optional<bool> ExcludesErrors;

private:
  PVSClaim &state(const Subject &S, StringRef Name, StringRef Kind,
                  StringRef Formula);

  Names &TheoryNames;
  Names Formulas;
  std::string ModelName, TheoremsName, Proofs;
  Texts Imports;
  Theory Theorems;
};

/// The events, states and steps.
void defineSystem(Syntax &Text, Theory &T);
void proveExamples(Prover &P);
/// Also that there is no error and no deadlock.
void proveInvariants(Prover &P);
/// Whether no error is conceivable, or else NoError can be proved.
bool excludesErrors(Model &Sys);
void proveRules(Prover &P);

} // namespace fvs::pvs

#endif // FVS_LIB_TARGET_PVS_PROVER_H
