//===- Assumptions.h - Assumptions, stated over positions -----------------===//

#ifndef FVS_LIB_TARGET_PVS_ASSUMPTIONS_H
#define FVS_LIB_TARGET_PVS_ASSUMPTIONS_H

#include "RuleText.h"
#include <deque>

namespace fvs::pvs {

/// Whether a step with no event can change a ghost of \p R. In a theory, only
/// events do.
bool movesOnOtherSteps(Model &Sys, const Rule &R);
/// Whether the rule \p U can be stated over the positions of a run.
bool hasPositions(Model &Sys, const Unit &U);
/// Whether \p R reads a free ghost, or a signal of another system.
bool readsUnknown(Model &Sys, const Rule &R);
/// Whether every finite trace can go on so as to satisfy \p R, along with any
/// other such rules: each clause can be met by events that come later.
bool excusesNoPrefix(const Rule &R);

struct Assumption {
  Assumption(Prover &P, const Rule &R) : RT(P, R) {}

  RuleText RT;
  /// The test that a run keeps it.
  std::string Name;
  /// Whether it says nothing of a finite run.
  bool IsEndless = false;

  /// For \p N, which is how a rule would be named.
  RuleNaming adapt(RuleNaming N) const;
};

/// An instance of a clause of an assumption.
struct Promised : Instance {
  const Assumption *By;
};

class Assumptions {
public:
  /// Defines `assumed?`. It leaves out what cannot be stated, which only makes
  /// a theorem stronger.
  explicit Assumptions(Prover &P);

  /// The instances that may help to prove a rule with the parameters \p Params.
  std::vector<Promised> instancesFor(ArrayRef<const Expr *> Params) const;
  /// Every instance that speaks of an infinite run, or of a finite one, if
  /// there are few and `assumed?` leaves nothing out.
  std::optional<std::vector<Promised>> everyInstance(bool OnInfinite) const;
  /// That the run r keeps them all.
  std::string premise() const;
  /// That it keeps \p A.
  std::string premise(const Assumption &A) const;

  std::deque<Assumption> Stated;
  /// The free signals that they read.
  std::vector<const Signal *> Signals;

private:
  bool addInstances(const Assumption &A, ArrayRef<const Expr *> Params,
                    std::vector<Promised> &All) const;

  Prover &P;
};

} // namespace fvs::pvs

#endif // FVS_LIB_TARGET_PVS_ASSUMPTIONS_H
