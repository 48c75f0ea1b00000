//===- PVS.h - Writing and checking PVS theories --------------------------===//

#ifndef FVS_DRIVER_PVS_H
#define FVS_DRIVER_PVS_H

#include "fvs/Check/Finding.h"
#include "fvs/Driver/Emit.h"

namespace fvs {

/// The backend. It warns of each formula that is not proved.
Error emitPVS(Compilation &C, const EmitOptions &Options, raw_ostream &OS);

/// The engine. A verdict stands only if PVS reports its theorem as
/// `proved - complete`.
Error checkWithPVS(Compilation &C, const CheckRequest &Request,
                   FindingSink Report);

} // namespace fvs

#endif // FVS_DRIVER_PVS_H
