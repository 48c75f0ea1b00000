//===- TestPeer.h - Testing one peer of a protocol ------------------------===//

#ifndef FVS_LIB_DRIVER_TESTPEER_H
#define FVS_LIB_DRIVER_TESTPEER_H

#include "fvs/Driver/Compilation.h"

namespace fvs {

/// Makes the one selected system a model of the peer \p Name: the tester sends
/// what the peer receives, and observes the rest.
Error putPeerUnderTest(Compilation &C, StringRef Name);

} // namespace fvs

#endif // FVS_LIB_DRIVER_TESTPEER_H
