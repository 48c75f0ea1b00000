//===- RandomRules.h - Seeded random rules and traces ---------------------===//

#ifndef FVS_UNITTESTS_ORACLE_RANDOMRULES_H
#define FVS_UNITTESTS_ORACLE_RANDOMRULES_H

#include "fvs/IR/Module.h"
#include "fvs/IR/Rule.h"
#include <random>

namespace fvs::oracle {

struct RuleFeatures {
  bool FreeGhosts = false, DefinedGhosts = false, Forall = false;
};

/// A module with the events a, b and c(x: 0..1) and the signal p, and as the
/// features ask, the free ghost g and the defined ghosts n: 0..2 and seen(x).
class RandomRules {
public:
  explicit RandomRules(unsigned Seed, RuleFeatures Features = {});

  /// Adds a rule to M. Now and then it has two clauses.
  Rule &addRule(Role Purpose = Role::Rule);

  /// These list p, and g if there is one.
  Step step();
  Trace finiteTrace(unsigned MaxLength = 6);
  Trace lasso(unsigned MaxPrefix = 3, unsigned MaxCycle = 3);

  /// A number below \p Bound.
  unsigned below(unsigned Bound) { return Random() % Bound; }

  /// The module and \p T as text, for a failure's message.
  std::string describe(const Trace &T = {});

  Module M;

private:
  void addDefinedGhosts();
  const Expr *index();
  const Expr *atom();
  const Expr *label(unsigned Depth = 2);
  Scenario scenario(Clause &C, unsigned NumPoints, ArrayRef<PointId> Inherited);

  std::mt19937 Random;
  RuleFeatures Features;
  ExprBuilder Build;
  const Type *Bit;
  const Variable *Param = nullptr;
};

} // namespace fvs::oracle

#endif // FVS_UNITTESTS_ORACLE_RANDOMRULES_H
