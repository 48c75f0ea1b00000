//===- Findings.h - What a check on peers reports -------------------------===//

#ifndef FVS_LIB_PEERS_FINDINGS_H
#define FVS_LIB_PEERS_FINDINGS_H

#include "QueueSearch.h"

namespace fvs::peers {

/// The finding about \p U that \p Decide fills in. A limit leaves it unknown.
Expected<Finding> decide(const Module &M, const Unit &U, CheckKind Kind,
                         QueueOptions Queues,
                         function_ref<Error(Finding &, PeerFacts &)> Decide);

/// Gives \p F and \p Facts the verdict, the witness and the chart of \p Found.
/// \p Detail says what its run shows.
void reportSearch(const Module &M, const Ensemble &All,
                  const SearchResult &Found, const Twine &Detail, Finding &F,
                  PeerFacts &Facts);

} // namespace fvs::peers

#endif // FVS_LIB_PEERS_FINDINGS_H
