//===- Peers.h - What the commands do about peers and queues --------------===//

#ifndef FVS_DRIVER_PEERS_H
#define FVS_DRIVER_PEERS_H

#include "fvs/Check/Finding.h"
#include "fvs/Driver/Compilation.h"

namespace fvs {

/// Lowers each composition of peers again, for the network of the options; with
/// \p IsBounded, for their bound on queues too.
void lowerQueues(Compilation &C, bool IsBounded);

/// Runs the model checker, and the checks on peers that apply to \p U.
Error checkWithPeers(Compilation &C, const Unit &U, const CheckRequest &Request,
                     FindingSink Report);

/// Replaces all units by the peer \p Name of the one selected system.
Error projectOnPeer(Compilation &C, StringRef Name);

/// Writes Promela that suits partial-order reduction, and returns true, if
/// \p Request is about one composition with small peers, and needs no claim.
Expected<bool> emitProctypes(Compilation &C, const CheckRequest &Request,
                             raw_ostream &OS);

/// Writes the charts of findings to a .svg or .mmd file, and from the second on
/// to files that have -2, -3 and so on before the extension.
class ChartWriter {
public:
  /// An empty \p Path writes nothing.
  static Expected<ChartWriter> create(StringRef Path);
  void add(const Finding &F);
  Error write(const Compilation &C) const;

private:
  StringRef Path;
  std::vector<std::shared_ptr<const PeerFacts>> Found;
};

} // namespace fvs

#endif // FVS_DRIVER_PEERS_H
