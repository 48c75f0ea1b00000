//===- Solve.h - The conjunct that fixes an unknown -----------------------===//

#ifndef FVS_ENGINE_SOLVE_H
#define FVS_ENGINE_SOLVE_H

#include "fvs/IR/Automaton.h"

namespace fvs {

/// Up to here, trying every value of a type costs little.
constexpr uint64_t FewValues = 4096;
inline bool isLarge(const Context &Ctx, const Type &T) {
  return Ctx.countValues(T).value_or(UINT64_MAX) > FewValues;
}

using Conjuncts = SmallVector<const Expr *, 4>;
/// \p E may be null.
void addConjuncts(const Expr *E, Conjuncts &Result);
/// Those of the guard of \p T, and of the `require`s that its body starts with.
Conjuncts conditionsOf(const Transition &T);

/// Some unknown is Source, or with IsMember, is in it.
struct Solution {
  const Expr *Source = nullptr;
  bool IsMember = false;
};

/// A conjunct that fixes the unknown. Solving skips the errors that earlier
/// conjuncts would meet at other values, so it does not pass one that reads
/// the unknown unless \p IsLarge leaves no other way.
Solution findSolution(ArrayRef<const Expr *> All, bool IsLarge,
                      function_ref<bool(const Expr &)> IsUnknown);
Solution solveParameter(ArrayRef<const Expr *> All, bool IsLarge,
                        const Event &Ev, unsigned Param);

} // namespace fvs

#endif // FVS_ENGINE_SOLVE_H
