//===- Minimize.h - The smallest graph for a language ---------------------===//

#ifndef FVS_TRANSFORMS_MINIMIZE_H
#define FVS_TRANSFORMS_MINIMIZE_H

#include "fvs/IR/Graph.h"
#include "fvs/Support/Budget.h"

namespace fvs {

/// Where the infinite traces are none, a safety language or an obligation, this
/// is the minimal deterministic graph, after Löding, "Efficient minimization of
/// deterministic weak ω-automata" (2001). Otherwise it is a reduction by
/// simulation, or past 4,096 states by bisimulation, which never has more
/// states than \p G. So it is, too, for an obligation given by a graph that is
/// not weak and that determinizing would make far larger. G has no internal
/// edges.
Expected<Graph> minimize(Diagram &D, Graph G, Budget &Limits);

/// The same traces with the condition Inf(0), True or False, and reduced by
/// simulation. A Büchi automaton never grows. G has no internal edges.
Expected<Graph> reduceToBuchi(Diagram &D, Graph G, Budget &Limits);

} // namespace fvs

#endif // FVS_TRANSFORMS_MINIMIZE_H
