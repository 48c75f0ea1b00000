//===- History.h - Judging a trace again, from its steps ------------------===//
//
// Most verdicts need only a machine's state. The rules to blame in a group, and
// a lasso under a nondeterministic graph, need the trace itself.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_MONITOR_HISTORY_H
#define FVS_LIB_MONITOR_HISTORY_H

#include "fvs/Monitor/Plan.h"
#include "fvs/Support/InternTable.h"

namespace fvs {

/// Numbers the distinct steps of a log.
class StepTable {
public:
  uint32_t insert(const Step &S) {
    if (!S.Ev || !S.Args.empty() || !S.Signals.empty())
      return insertAny(S);
    if (S.Ev->Index >= Bare.size())
      Bare.resize(S.Ev->Index + 1);
    std::optional<uint32_t> &Id = Bare[S.Ev->Index];
    return Id ? *Id : Id.emplace(insertAny(S));
  }
  const Step &operator[](uint32_t Id) const { return Steps[Id]; }
  size_t size() const { return Keys.size(); }

private:
  uint32_t insertAny(const Step &S);

  /// By event, its step without data.
  std::vector<std::optional<uint32_t>> Bare;
  InternTable Keys;
  std::deque<Step> Steps;
};

/// A trace, as numbers from a StepTable. If it is Open, more steps may follow.
struct History {
  /// A longer trace is not kept.
  static constexpr size_t MaxSteps = 1 << 20;

  ArrayRef<uint32_t> Prefix, Cycle;
  bool IsOpen = false;
};

class Replayer {
public:
  Replayer(Module &M, const StepTable &Steps, Budget &Limits)
      : M(M), Steps(Steps), Limits(Limits) {}

  /// Whether \p G accepts \p Lasso.
  Expected<bool> acceptsLasso(const Graph &G, const History &Lasso);

  /// Rules of \p Group that \p Failed fails together, and of which none can be
  /// left out, as far as the limits allow to tell.
  SmallVector<const Unit *, 1> blame(ArrayRef<const Unit *> Group,
                                     const History &Failed);
  /// The steps have been given new numbers.
  void forgetSteps() {
    for (Subgroup &Rules : llvm::make_second_range(Subgroups))
      Rules.Next.clear();
  }

private:
  /// Some rules together, with the subsets of states that traces have reached.
  struct Subgroup {
    std::optional<Graph> G;
    InternTable Subsets;
    llvm::DenseMap<std::pair<uint32_t, uint32_t>, uint32_t> Next;
  };

  uint32_t follow(Subgroup &Rules, uint32_t Subset, uint32_t StepId);
  bool fails(ArrayRef<const Unit *> Rules, const History &H);

  Module &M;
  const StepTable &Steps;
  Budget &Limits;
  std::map<std::vector<const Unit *>, Subgroup> Subgroups;
};

} // namespace fvs

#endif // FVS_LIB_MONITOR_HISTORY_H
