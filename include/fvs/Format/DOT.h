//===- DOT.h - Pictures for Graphviz --------------------------------------===//

#ifndef FVS_FORMAT_DOT_H
#define FVS_FORMAT_DOT_H

#include "fvs/IR/Automaton.h"
#include "fvs/IR/Module.h"

namespace fvs {

/// Writes one digraph, with one arrow for each source, target and set of marks.
void writeDOT(Module &M, const Automaton &A, raw_ostream &OS);

} // namespace fvs

#endif // FVS_FORMAT_DOT_H
