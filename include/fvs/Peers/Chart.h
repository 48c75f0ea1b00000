//===- Chart.h - Message sequence charts ----------------------------------===//
//
// A send and its receive are separate rows, so that a chart shows how long a
// message waited, and what overtook it.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_PEERS_CHART_H
#define FVS_PEERS_CHART_H

#include "fvs/Engine/LowerNetwork.h"

namespace fvs {

struct Chart {
  struct Row {
    PeerAction::Kind K = PeerAction::Internal;
    /// Lanes. They are the same for a step that is no message.
    unsigned From = 0, To = 0;
    /// Messages are numbered from 1, as they are sent.
    unsigned Number = 0;
    std::string Text;
  };

  std::vector<std::string> Lanes;
  std::vector<Row> Rows;
  /// The rows from here on repeat for ever.
  size_t LoopStart = SIZE_MAX;

  /// The sends that are neither received nor lost.
  std::vector<const Row *> unread() const;
  /// As in "B receives 2. ask(1)".
  std::string describe(const Row &R) const;

  void printText(raw_ostream &OS, unsigned Indent) const;
  void printMermaid(raw_ostream &OS) const;
  void printSVG(raw_ostream &OS) const;
};

} // namespace fvs

#endif // FVS_PEERS_CHART_H
