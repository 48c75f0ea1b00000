//===- Composition.h - Operators over other units -------------------------===//
//
// A composition keeps its structure, so that a search can walk it lazily and a
// backend can show it.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_IR_COMPOSITION_H
#define FVS_IR_COMPOSITION_H

#include "fvs/IR/Unit.h"
#include "llvm/ADT/BitVector.h"

namespace fvs {

class Automaton;
class Module;

struct Term {
  enum Kind : uint8_t {
    /// The unit Target, with Args for its parameters.
    Reference,
    /// A || B: both take every step.
    Synchronous,
    /// A |?| B: together on the events that both offer, apart on the rest.
    Shared,
    /// A ||| B: any interleaving.
    Interleaved,
    /// A & B: one after the other, in any order.
    Permutation,
    /// A | B
    Choice,
    /// A ; B: B starts where A is final.
    Sequence,
    /// One step at which the label Test holds. It has no operand, and each of
    /// the kinds below has one.
    Step,
    /// Var keeps one value through the operand.
    Let,
    /// The operand, from Min to Max times.
    Repeat,
    /// The operand, which also offers Events.
    Offering
  };
  static constexpr uint32_t Unbounded = UINT32_MAX;
  static constexpr unsigned MaxPermuted = 60;

  Kind K = Reference;
  Location Loc;
  std::vector<Term> Operands;
  const Unit *Target = nullptr;
  std::vector<const Expr *> Args;
  const Expr *Test = nullptr;
  const Variable *Var = nullptr;
  uint32_t Min = 0, Max = Unbounded;
  std::vector<const Event *> Events;
  /// What runs in place of a Target that is a rule; see lowerSlicingRules().
  const Automaton *Lowered = nullptr;

  /// Calls \p Visit on every term, parents first.
  void walk(function_ref<void(const Term &)> Visit) const;
  void forEachReference(function_ref<void(const Term &)> Visit) const;
  void updateReferences(function_ref<void(Term &)> Update);

  /// The events that it offers, by their index.
  llvm::BitVector offers(const Alphabet &Symbols) const;
};

class Composition : public Unit {
public:
  Composition() : Unit(Kind::Composition, Role::System) {}
  static bool classof(const Unit *U) { return U->kind() == Kind::Composition; }

  std::vector<const Variable *> Params;
  /// It refers only to units that come earlier in the module.
  Term Root;

  /// Sets Shows from Root.
  void deriveInterface(const Alphabet &Symbols);
};

/// Whether \p U is a composition that can only be an operand of another.
inline bool needsArguments(const Unit &U) {
  const auto *C = dyn_cast<Composition>(&U);
  return C && !C->Params.empty();
}

/// Whether \p U is endless, or is a machine with an endless operand, which
/// stops in a final state only when no step is left.
bool stopsOnlyWhenStuck(const Unit &U);

/// Replaces units of a module, to which none is added meanwhile.
class UnitReplacer {
public:
  explicit UnitReplacer(Module &M);
  /// Puts \p New in the place \p Old, and in every term that names it.
  void replace(std::unique_ptr<Unit> &Old, std::unique_ptr<Unit> New);

private:
  /// For each unit, the places of the compositions that name it.
  llvm::DenseMap<const Unit *, SmallVector<std::unique_ptr<Unit> *, 1>> Users;
};

} // namespace fvs

#endif // FVS_IR_COMPOSITION_H
