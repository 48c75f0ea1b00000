//===- HOA.h - The Hanoi Omega-Automata format ----------------------------===//
//
// docs/formats.md says which propositions stand for a letter.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_FORMAT_HOA_H
#define FVS_FORMAT_HOA_H

#include "fvs/IR/Graph.h"
#include "fvs/IR/Module.h"

namespace fvs {

/// Writes the infinite traces of \p G, which has no internal edges, as HOA v1.
/// \p StateNames has a name for every state, or none.
void writeHOA(Module &M, const Graph &G, StringRef Name,
              ArrayRef<StringRef> StateNames, raw_ostream &OS);

} // namespace fvs

#endif // FVS_FORMAT_HOA_H
