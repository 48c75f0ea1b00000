//===- Certificate.h - Proofs that two automata are equivalent ------------===//
//
// Finite traces are covered by subsets, whatever the automata. For infinite
// traces one automaton follows the other step by step, and rankings show that
// it accepts when the other does; that needs it to be deterministic, or to
// simulate the other. PVS evaluates both certificates.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_TARGET_PVS_CERTIFICATE_H
#define FVS_LIB_TARGET_PVS_CERTIFICATE_H

#include "Theory.h"
#include "fvs/IR/Graph.h"
#include "fvs/Target/PVS/PVS.h"

namespace fvs::pvs {

/// Gives the theory \p TheoryName, which says that \p Original and \p Minimized
/// have the same traces. Both must be trimmed and have no internal edge.
Expected<std::string> certify(Module &M, const Graph &Original,
                              const Graph &Minimized, StringRef TheoryName,
                              std::vector<PVSClaim> &Claims);

} // namespace fvs::pvs

#endif // FVS_LIB_TARGET_PVS_CERTIFICATE_H
