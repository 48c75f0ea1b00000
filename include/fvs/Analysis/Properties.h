//===- Properties.h - The shape of a graph --------------------------------===//

#ifndef FVS_ANALYSIS_PROPERTIES_H
#define FVS_ANALYSIS_PROPERTIES_H

#include "fvs/Analysis/Components.h"
#include "fvs/Support/Budget.h"

namespace fvs {

/// At most one start, no internal edge, and no letter on two edges of a state.
bool isDeterministic(Diagram &D, const Graph &G);

/// What the cycles of one component do.
enum class Cycles : uint8_t { None, Accepted, Rejected };

/// For each component of \p G, whether its cycles are accepted, provided that
/// they agree in every component: G is then inherently weak. A deterministic
/// graph is so exactly when its infinite traces are an obligation language.
Expected<std::optional<std::vector<Cycles>>>
classifyWeak(const Graph &G, const Components &All, Budget &Limits);

} // namespace fvs

#endif // FVS_ANALYSIS_PROPERTIES_H
