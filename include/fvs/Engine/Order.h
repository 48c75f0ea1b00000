//===- Order.h - The order in which a set is gone through -----------------===//
//
// A set is stored in the order of its members' numbers. The number of an opaque
// value is an accident of the files or the log, so no verdict may rest on it.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_ENGINE_ORDER_H
#define FVS_ENGINE_ORDER_H

#include "fvs/IR/Context.h"
#include "fvs/IR/Expr.h"

namespace fvs {

bool holdsOpaque(const Type &T);
/// Whether \p Source, a set or a type, has opaque values in its members.
bool hasNamedOrder(const Expr &Source);
/// Whether the order shows in what the quantifier or comprehension \p E gives:
/// in a list, or in whether an error comes before the answer.
bool showsOrder(const Expr &E);

/// Sorts \p Members as Context::compare() does, but opaque values by their
/// bytes.
void sortByName(const Context &Ctx, const Type &Element,
                llvm::MutableArrayRef<Value> Members);

} // namespace fvs

#endif // FVS_ENGINE_ORDER_H
