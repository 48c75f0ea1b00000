//===- Composition.h - Operators over other units -------------------------===//
//
// A composition keeps its structure, so that a search can walk it lazily and a
// backend can show it.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_IR_COMPOSITION_H
#define FVS_IR_COMPOSITION_H

#include "fvs/IR/Unit.h"

namespace fvs {

struct Term {
  enum Kind : uint8_t {
    /// The unit Target, with Args for its parameters.
    Reference,
    /// A || B: both take every step.
    Synchronous,
    /// A |?| B: together on the events that both offer, apart on the rest.
    Shared,
    /// A ||| B: any interleaving.
    Interleaved
  };

  Kind K = Reference;
  Location Loc;
  const Unit *Target = nullptr;
  std::vector<const Expr *> Args;
  std::vector<Term> Operands;

  void forEachReference(function_ref<void(const Term &)> Visit) const {
    if (K == Reference)
      Visit(*this);
    for (const Term &Operand : Operands)
      Operand.forEachReference(Visit);
  }
};

class Composition : public Unit {
public:
  Composition() : Unit(Kind::Composition, Role::System) {}
  static bool classof(const Unit *U) { return U->kind() == Kind::Composition; }

  std::vector<const Variable *> Params;
  /// It refers only to units that come earlier in the module.
  Term Root;
};

} // namespace fvs

#endif // FVS_IR_COMPOSITION_H
