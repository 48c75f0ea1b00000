//===- DOT.h - Pictures for Graphviz --------------------------------------===//

#ifndef FVS_FORMAT_DOT_H
#define FVS_FORMAT_DOT_H

#include "fvs/IR/Automaton.h"
#include "fvs/IR/Module.h"

namespace fvs {

/// As in "{0, 2}"; empty for no marks.
std::string describeMarks(MarkSet Marks);
/// As in "infinite runs: Inf(0)".
std::string describeAcceptance(const Acceptance &Accept);

/// Writes one digraph, with one arrow for each source, target and set of marks.
void writeDOT(Module &M, const Automaton &A, raw_ostream &OS);

} // namespace fvs

#endif // FVS_FORMAT_DOT_H
