//===- Oracle.h - What a system allows a program to do --------------------===//
//
// Follows a system as far as tests go, so it need not be finite, and remembers
// each answer. A position is the set of states that fit the steps so far.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_TESTING_ORACLE_H
#define FVS_TESTING_ORACLE_H

#include "fvs/Testing/TestGraph.h"

namespace fvs::testing {

class Oracle {
public:
  using Position = uint32_t;
  /// The empty set: the system does not allow the steps.
  static constexpr Position Nowhere = 0;

  Oracle(System &Sys, StepTable &Steps, Budget &Limits);

  System &system() const { return Sys; }
  Position start();
  Position take(Position At, StepId Taken);

  struct Options {
    SmallVector<StepId, 2> Listed;
    /// If set, why there may be more: arguments that are too many to list.
    const Move *Unlisted = nullptr;

    bool empty() const { return Listed.empty() && !Unlisted; }
  };
  /// The steps that begin like \p Pattern.
  Options options(Position At, StepId Pattern);
  Options options(Position At, const Event &Ev) {
    return options(At, Steps.intern(Ev));
  }
  /// The steps with these values at these parameters. It remembers nothing.
  Options list(Position At, const Event &Ev,
               ArrayRef<std::pair<unsigned, Value>> Fixed = {});
  /// The steps that the program may take by itself.
  Options events(Position At);
  bool isFinal(Position At);
  /// Whether a program that takes no step by itself is at fault.
  bool owesEvent(Position At);
  /// Whether the models refuse a step, and not merely a slice of them.
  bool forbids(Position At, StepId Id);

  std::vector<State> states(Position At) const;

  struct Route {
    /// Empty if none was found.
    std::vector<StepId> Steps;
    bool HasGivenUp = false;
  };
  /// A shortest way of at least one step to a goal. It tries at most
  /// \p MaxTries of the steps that \p StepsAt lists.
  Route
  findRoute(Position From, function_ref<bool(Position)> IsGoal,
            function_ref<void(Position, SmallVectorImpl<StepId> &)> StepsAt,
            size_t MaxTries);

  bool hasView() const { return HasView; }
  /// The values of the `view` expressions of the models that are running.
  using View = ArrayRef<std::pair<const Type *, Value>>;
  /// The states whose view passes \p Fits.
  Position narrow(Position At, function_ref<bool(View)> Fits);

  /// The derived signals, in one of the states.
  std::vector<SignalValue> signals(Position At, ArrayRef<const Signal *> Which);

  /// The errors in the model that have kept steps from being taken.
  std::vector<Move> Faults;
  /// What has cut an answer short, which is then worthless.
  Error takeError();

private:
  State state(uint32_t Number) const {
    return State(Ctx.parts(States[Number]));
  }
  void add(const Successor &Next, SmallVectorImpl<uint32_t> &Members);
  Position close(SmallVectorImpl<uint32_t> &Members);
  const Expr *labelFor(const Event &Ev,
                       ArrayRef<std::pair<unsigned, Value>> Fixed);
  Options matching(Position At, const Expr &Label);
  bool check(Error E);

  System &Sys;
  Context &Ctx;
  StepTable &Steps;
  Budget &Limits;
  bool HasView = false;
  Position Start = Nowhere;
  /// Each is a tuple of the Context.
  std::vector<Value> States;
  llvm::DenseMap<Value, uint32_t> Numbers;
  InternTable Sets;
  llvm::DenseMap<std::pair<Position, StepId>, Position> Taken;
  llvm::DenseMap<std::pair<Position, StepId>, Options> Known;
  llvm::DenseMap<StepId, const Expr *> Labels;
  std::deque<Move> Excuses;
  std::string Limit;
  std::optional<Failure> BadView;
};

/// Which rules some tests trigger.
struct TriggerCoverage {
  std::vector<StringRef> Triggered, Missed;
};
/// A rule with no antecedent or no consequent is in neither list.
Expected<TriggerCoverage> findTriggered(Oracle &Model, const StepTable &Steps,
                                        ArrayRef<const Unit *> Rules,
                                        ArrayRef<std::vector<StepId>> Tests,
                                        Budget &Limits);

} // namespace fvs::testing

#endif // FVS_TESTING_ORACLE_H
