//===- Pairwise.h - Calls that cover the pairs of argument values ---------===//

#ifndef FVS_LIB_TESTING_PAIRWISE_H
#define FVS_LIB_TESTING_PAIRWISE_H

#include "fvs/Testing/Oracle.h"
#include <map>

namespace fvs::testing {

class Pairwise {
public:
  Pairwise(Oracle &Model, StepTable &Steps) : Model(Model), Steps(Steps) {}

  /// Whether pairs can leave out some calls of \p Ev.
  static bool thins(const StepTable &Steps, const Event &Ev) {
    return !Steps.isObservable(Ev) &&
           Ev.Params.size() > 2U + Steps.hasResult(Ev);
  }
  /// Whether \p Ev has too many calls to try them all in each state.
  bool isLarge(const Event &Ev) const;

  struct Choice : Oracle::Options {
    /// The pairs for which a search found no call, though there may be one.
    size_t NumMissing = 0;
  };
  /// Steps of \p Ev with each pair of argument values that is possible at
  /// \p At, and every result of those calls.
  Choice choose(Oracle::Position At, const Event &Ev);

private:
  Choice thin(Oracle::Options All);

  Oracle &Model;
  StepTable &Steps;
  std::map<std::vector<StepId>, std::vector<StepId>> Covers;
  /// For a large event, calls that have all the pairs if all are possible.
  llvm::DenseMap<const Event *, std::vector<SmallVector<uint32_t>>> Arrays;
};

} // namespace fvs::testing

#endif // FVS_LIB_TESTING_PAIRWISE_H
