//===- Spin.h - SPIN, as a backend and as an engine -----------------------===//

#ifndef FVS_DRIVER_SPIN_H
#define FVS_DRIVER_SPIN_H

#include "fvs/Check/Finding.h"
#include "fvs/Driver/Emit.h"

namespace fvs {

/// Writes the one selected system, or else any trace, with every rule's claim.
Error emitPromela(Compilation &C, const EmitOptions &Options, raw_ostream &OS);

/// Decides the checks on each system by running spin, gcc and pan.
Error checkWithSpin(Compilation &C, const CheckRequest &Request,
                    FindingSink Report);

} // namespace fvs

#endif // FVS_DRIVER_SPIN_H
