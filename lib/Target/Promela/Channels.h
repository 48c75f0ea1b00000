//===- Channels.h - The queues of a composition, as channels --------------===//
//
// A message is its event's code and then the cells of its arguments. No Promela
// expression can read those from a channel, so variables hold a copy of the
// head. They are a function of the channel, and add no states.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_TARGET_PROMELA_CHANNELS_H
#define FVS_LIB_TARGET_PROMELA_CHANNELS_H

#include "Program.h"
#include "fvs/Engine/LowerNetwork.h"

namespace fvs::promela {

class Channels {
public:
  /// Declares the channels of \p Peers, which was lowered to have them.
  Channels(Program &P, const LoweredNetwork &Peers);

  /// Null unless \p V is part of a QueueView.
  const Datum *cellsOf(const Variable *V) const {
    auto It = Views.find(V);
    return It == Views.end() ? nullptr : &It->second;
  }
  /// Gives each option to its member, with its send, receive or loss.
  void connect();

private:
  struct Channel {
    std::string Name;
    /// The fields after the event's code.
    size_t Width = 0;
    /// These call an `inline`; they are empty if there is no need.
    std::string Peek, Lose;
  };

  std::string fields(const Channel &C, const Twine &Code, ArrayRef<Term> Cells,
                     StringRef Filler) const;
  void declare(const Wiring::Queue &Q, const QueueView &View);
  void defineLoss(Channel &C);
  void connect(Option &O);

  Program &P;
  const LoweredNetwork &Peers;
  const Network &N;
  std::vector<Channel> All;
  llvm::DenseMap<const Variable *, Datum> Views;
};

} // namespace fvs::promela

#endif // FVS_LIB_TARGET_PROMELA_CHANNELS_H
