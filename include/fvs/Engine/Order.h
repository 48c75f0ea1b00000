//===- Order.h - The order in which a set is gone through -----------------===//
//
// A set is stored in the order of its members' numbers. The number of an opaque
// value is an accident of the files or the log, so no verdict may rest on it.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_ENGINE_ORDER_H
#define FVS_ENGINE_ORDER_H

#include "fvs/IR/Context.h"

namespace fvs {

/// Whether \p T is a set with opaque values in its members.
bool hasNamedOrder(const Type &T);

/// Sorts \p Members as Context::compare() does, but opaque values by their
/// bytes.
void sortByName(const Context &Ctx, const Type &Element,
                llvm::MutableArrayRef<Value> Members);

} // namespace fvs

#endif // FVS_ENGINE_ORDER_H
