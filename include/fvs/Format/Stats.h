//===- Stats.h - The size of an automaton, as JSON ------------------------===//

#ifndef FVS_FORMAT_STATS_H
#define FVS_FORMAT_STATS_H

#include "fvs/IR/Automaton.h"

namespace fvs {

/// Writes one object on one line.
void writeStats(const Automaton &A, raw_ostream &OS);

} // namespace fvs

#endif // FVS_FORMAT_STATS_H
