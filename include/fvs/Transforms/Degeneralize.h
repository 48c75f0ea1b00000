//===- Degeneralize.h - Simpler acceptance conditions ---------------------===//

#ifndef FVS_TRANSFORMS_DEGENERALIZE_H
#define FVS_TRANSFORMS_DEGENERALIZE_H

#include "fvs/IR/Graph.h"
#include "fvs/Support/Budget.h"

namespace fvs {

/// Drops the marks that make no difference, and numbers the rest from 0. The
/// states and edges stay as they are.
void simplifyMarks(Graph &G);

/// Gives each edge the marks that every cycle through it has at one of its
/// ends, and takes them from edges on no accepted cycle, so that more states
/// look alike. The language stays.
Error spreadMarks(Graph &G, Budget &Limits);

/// The same traces, with the condition Inf(0), True or False. A deterministic
/// generalized Büchi graph stays deterministic; removing Fin needs a guess.
Expected<Graph> toBuchi(Graph G, Budget &Limits);

} // namespace fvs

#endif // FVS_TRANSFORMS_DEGENERALIZE_H
