//===- PVS.h - PVS theories, with their proofs ----------------------------===//
//
// Writes one file that stock PVS checks with nobody at the keyboard. It has no
// axiom, and a formula is a THEOREM only if it comes with a proof.
// docs/pvs.md describes the theories.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_TARGET_PVS_PVS_H
#define FVS_TARGET_PVS_PVS_H

#include "fvs/Check/Finding.h"
#include "fvs/Support/Budget.h"

namespace fvs {

/// What a file says of one example, invariant, rule or certificate.
struct PVSClaim {
  /// The verdict that follows once PVS has proved the formula; for a
  /// conjecture it is unknown, and Detail says why.
  Finding Outcome;
  /// Empty if nothing could be stated.
  std::string Theory, Formula;
  /// Whether the verdict rests on what is not proved. That is the Companion, if
  /// Formula has a proof.
  bool IsConjecture = false, HasProof = false;
  /// A second formula that the verdict needs, if there is one: a rule's theorem
  /// may leave out prefixes.
  std::string Companion;
  Bounds CompanionRestsOn;
};

struct PVSOptions {
  /// Also prove, of each system and rule, that minimizing keeps its language.
  bool Certify = false;
  /// Also state that there is no deadlock and no livelock.
  bool Stalls = false;
};

/// Writes a theory of each system in \p Request, with theorems for the checks
/// that it wants.
Expected<std::vector<PVSClaim>> writePVS(Module &M, const CheckRequest &Request,
                                         PVSOptions Options, Budget &Limits,
                                         raw_ostream &OS);

} // namespace fvs

#endif // FVS_TARGET_PVS_PVS_H
