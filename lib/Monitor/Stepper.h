//===- Stepper.h - One step of a plan's machines and ghosts ---------------===//

#ifndef FVS_LIB_MONITOR_STEPPER_H
#define FVS_LIB_MONITOR_STEPPER_H

#include "fvs/Engine/Evaluator.h"
#include "fvs/Monitor/Checker.h"
#include "fvs/Monitor/Plan.h"

namespace fvs {

/// The values of a plan's ghosts on one trace. Every clause reads Now, so a
/// step is first made on After, and then copied.
struct GhostTables {
  std::vector<Instances> Now, After;
};

class Stepper : private Environment {
public:
  explicit Stepper(const Plan &P)
      : P(P), Ctx(P.M.Ctx), Labels(P.M.Labels), Eval(Ctx, *this) {}

  /// Findings, without their key and line, in the order in which they came.
  std::vector<LogFinding> Found;
  void report(LogFinding::Kind K, const Machine &Mc, const Value *Bound);
  /// As report(), for the failure that stopped the last evaluation.
  void reportFailure(const Machine &Mc, const Value *Bound);
  /// As report(), for a step to Dead: a violation, or an error in the model.
  void reportDeath(const Machine &Mc, const Value *Bound);

  /// Makes \p S, which is in \p Column, the step that all the rest reads.
  void show(const Step &S, unsigned Column, GhostTables *Tables = nullptr) {
    Current = &S;
    this->Column = Column;
    Ghosts = Tables;
    ++Stamp;
  }

  /// The number that the step has in \p D.
  std::optional<Value> valueOf(DimId D);
  /// The leaf that the step leads to. It is unknown only if it depends on a
  /// predicate that fails.
  std::optional<uint32_t> resolve(Label L) {
    return Labels.isLeaf(L) ? Labels.leafNumber(L) : resolveNode(L);
  }

  /// The edge of the language that the step takes from the state \p S of \p Mc.
  std::optional<Edge> findEdge(const Machine &Mc, StateId S);

  /// The next state of one instance. What makes it Dead is reported.
  StateId next(const Machine &Mc, StateId S, const Value *Bound = nullptr);
  void step(const Machine &Mc, Instances &States);
  /// For the marks of an infinite trace: this takes the edges of the language,
  /// and shows \p Take each instance and its edge. \p Listed has, by depth, the
  /// values that were listed before the first such step.
  void stepAll(const Machine &Mc, Instances &States,
               ArrayRef<std::vector<Value>> Listed,
               function_ref<Value(Value Leaf, Edge Taken)> Take);

  /// The ghosts before the first step; fails on an error in the model.
  Expected<GhostTables> startGhosts();
  /// Steps the ghost numbered \p Index in After; false if that fails.
  bool prepareGhost(unsigned Index);
  /// Copies to Now each ghost that has been prepared since the last call.
  void commitGhosts();

private:
  std::optional<Value> read(const Expr &Leaf, ArrayRef<Value> Args,
                            ArrayRef<Value> Path) override;
  std::optional<uint32_t> resolveNode(Label L);

  void bind(ArrayRef<Slice> Slices, const Value *Bound);
  void nameTables(const Slice &S, std::vector<Value> &Values);
  void name(const Slice &S, Instances::Mask Rest, std::vector<Value> &Values);

  const Plan &P;
  Context &Ctx;
  Letters &Labels;
  Evaluator Eval;
  const Step *Current = nullptr;
  unsigned Column = 0;
  GhostTables *Ghosts = nullptr;
  /// By dimension: its value, and the Stamp of the step that has it.
  std::vector<std::pair<uint64_t, Value>> Known;
  uint64_t Stamp = 0;
  /// The ghosts to commit, and by depth the values that their step named.
  std::vector<std::pair<unsigned, std::vector<std::vector<Value>>>> Prepared;
  size_t NumPrepared = 0;
};

} // namespace fvs

#endif // FVS_LIB_MONITOR_STEPPER_H
