//===- Allowance.h - The user's limits, as a search for proofs sees them --===//

#ifndef FVS_LIB_TARGET_PVS_ALLOWANCE_H
#define FVS_LIB_TARGET_PVS_ALLOWANCE_H

#include "fvs/Support/Budget.h"
#include "fvs/Support/Error.h"

namespace fvs::pvs {

/// A search that passes a limit gives up as if it had found nothing, and so
/// does every later one. Whoever began them must then report error().
class Allowance {
public:
  explicit Allowance(Budget &Limits) : Limits(Limits) {}

  /// Whether work may go on, now that it has \p States states.
  bool allows(uint64_t States) {
    if (!isSpent())
      note(Limits.check(States, "the PVS theory"));
    return !isSpent();
  }
  /// Takes what a call that was given Limits returned.
  void note(Error E) {
    if (E)
      Reason = llvm::toString(std::move(E));
  }
  bool isSpent() const { return !Reason.empty(); }
  Error error() const { return limitError(Reason); }

  Budget &Limits;

private:
  std::string Reason;
};

} // namespace fvs::pvs

#endif // FVS_LIB_TARGET_PVS_ALLOWANCE_H
