//===- MoveKinds.h - The moves that rules cannot tell apart ---------------===//

#ifndef FVS_LIB_CHECK_MOVEKINDS_H
#define FVS_LIB_CHECK_MOVEKINDS_H

#include "fvs/Engine/StateSpace.h"

namespace fvs {

/// A protocol has a move for each transition.
/// Rules and fairness see only the step, the marks and the conditions served.
class MoveKinds {
public:
  /// Of the moves that \p Space has so far.
  explicit MoveKinds(StateSpace &Space);

  uint32_t size() const { return Samples.size(); }
  uint32_t of(MoveId Id) const { return Kinds[Id]; }
  /// One move of that kind.
  const Move &operator[](uint32_t Kind) const { return *Samples[Kind]; }
  auto samples() const { return llvm::make_pointee_range(Samples); }

  StateSpace &Space;

private:
  std::vector<uint32_t> Kinds;
  std::vector<const Move *> Samples;
};

} // namespace fvs

#endif // FVS_LIB_CHECK_MOVEKINDS_H
