//===- Rule.h - Scenario rules --------------------------------------------===//

#ifndef FVS_IR_RULE_H
#define FVS_IR_RULE_H

#include "fvs/IR/Unit.h"

namespace fvs {

/// An index into Clause::Points.
using PointId = unsigned;
/// Just before the first step, and after every step. They have no labels.
constexpr PointId BeginPoint = 0, EndPoint = 1;

struct Point {
  /// Empty if it has none.
  StringRef Name;
  Location Loc;
};

struct Link {
  enum Kind : uint8_t {
    /// From -> To
    Before,
    /// From <= To
    NotAfter,
    /// From == To
    Same,
    /// From != To
    Different,
    /// From -[no L]- To
    Unordered
  };

  Kind K = Before;
  PointId From = BeginPoint, To = EndPoint;
  /// If set, a label that is false at every step strictly between the two. An
  /// Unordered link has one, a Before link may, and `next` forbids `true`.
  const Expr *Forbidden = nullptr;
  Location Loc;
};

struct Scenario {
  /// The points that this scenario adds, without `begin` and `end`.
  std::vector<PointId> Points;
  /// A consequent may also label, and link, the antecedent's points.
  std::vector<std::pair<PointId, const Expr *>> Labels;
  std::vector<Link> Links;
};

/// Every match of the antecedent extends to a match of some consequent.
struct Clause {
  std::vector<Point> Points = {{"begin", {}}, {"end", {}}};
  Scenario Antecedent;
  /// None, for `never`.
  std::vector<Scenario> Consequents;

  /// Calls \p Visit on every label, forbidden ones included.
  void forEachLabel(function_ref<void(const Expr &)> Visit) const;
};

class Rule : public Unit {
public:
  Rule() : Unit(Kind::Rule, Role::Rule) {}
  static bool classof(const Unit *U) { return U->kind() == Kind::Rule; }

  /// `forall`: the rule stands for one instance for each value of these.
  std::vector<const Variable *> Params;
  /// All must hold. There are several where patterns are joined by `&&`.
  std::vector<Clause> Clauses;

  /// The signals and ghosts that it reads, also through a ghost's definition.
  std::vector<const Signal *> signals() const;
  bool reads(Signal::Kind K) const;
};

} // namespace fvs

#endif // FVS_IR_RULE_H
