//===- Bounds.h - How many values a unit ranges over ----------------------===//

#ifndef FVS_ANALYSIS_BOUNDS_H
#define FVS_ANALYSIS_BOUNDS_H

#include "fvs/IR/Module.h"
#include <map>

namespace fvs {

/// The opaque types that \p U depends on, with their declared sizes: a search
/// says nothing of runs that need more values.
using Bounds = std::map<StringRef, uint64_t>;
void addBounds(const Module &M, const Unit &U, Bounds &Result);

/// The combinations of values of \p Params; UINT64_MAX if there are more.
uint64_t countInstances(const Context &Ctx, ArrayRef<const Variable *> Params);

} // namespace fvs

#endif // FVS_ANALYSIS_BOUNDS_H
