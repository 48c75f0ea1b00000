//===- MachineSystem.h - Running a composition lazily ---------------------===//
//
// Slot 0 numbers a tuple of cells, which says how far each operator has got,
// and the slots of the operand systems follow. A step is found in two stages.
// For one event, the operators give plans: the operands that move together, the
// labels that must hold, and the next cells. Then one operand lists the steps
// that match a plan, and the others follow. So a slice can fix an argument that
// a model could never list, and the other way round.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_ENGINE_MACHINESYSTEM_H
#define FVS_LIB_ENGINE_MACHINESYSTEM_H

#include "fvs/Engine/System.h"
#include "fvs/IR/Composition.h"
#include "fvs/Support/Error.h"
#include <map>

namespace fvs {

class MachineSystem final : public System {
public:
  MachineSystem(Module &M, const Composition &C) : System(M, C, 1) {}
  Error initialize();

  Error forEachStart(function_ref<Error(const Successor &)> Visit,
                     ArrayRef<Binding> Given) override;
  std::string controlName(Value Control) const override;
  void forEachMove(StateView &S, StepFilter Filter, MoveSink Sink) override;
  Answer isFinal(StateView &S) override;
  Answer invariant(unsigned Index, StateView &S) override;
  Answer signal(const Signal &Sig, ArrayRef<Value> Args, StateView &S) override;
  Answer evaluate(const Expr &E, StateView &S) override {
    return {0, Failure{.Message = "a machine has no variables of its own"}};
  }
  Expected<Pieces> split() override;
  void runAction(unsigned Action, StateView &S, MoveSink Sink) override;
  Answer invariantPart(unsigned Index, StateView &S) override;

  void forEachOperand(StateView &S,
                      function_ref<void(System &, StateView &)> Visit);

private:
  /// A system that the machine uses, however often.
  struct Operand {
    std::unique_ptr<System> Sys;
    std::vector<Successor> Starts;
    /// The state of one that is not running.
    State AtRest;
    bool IsNullable = false;
    unsigned FirstOrigin = 0, FirstInvariant = 0;
    Pieces Split;
    /// For a rule, the signals of the machine that it reads.
    SmallVector<const Signal *, 0> Watched;
  };
  /// One use of an operand.
  struct Leaf {
    Operand *Of = nullptr;
    unsigned FirstSlot = 0;
    /// Whether it runs from start to end, and takes every visible step.
    bool TakesAll = false;
    /// Whether it is in a `|||`, so that steps may pass it by.
    bool IsInterleaved = false;
    unsigned FirstCondition = 0, FirstMark = 0;
    /// The marks for its moves, and for its being left behind.
    MarkSet Moved = 0, Left = 0;
  };
  /// A term, with the machines that it names written out. Operands that never
  /// run at once share cells, and cells are 0 before a part starts.
  struct Part {
    Term::Kind K = Term::Reference;
    std::vector<Part> Operands;
    unsigned Cell = 0, EndCell = 0, LeafIndex = 0;
    llvm::BitVector Offers;
    /// Whether it can be final before any step, and whether it always is.
    bool IsNullable = false, IsEndless = false;
    uint32_t Min = 0, Max = 0;
    const Expr *Test = nullptr;
    /// The variables of Test, each with the cell of its `let`.
    SmallVector<std::pair<const Variable *, unsigned>, 1> Reads;
  };
  /// In the first cell of a part that is final and can take no more steps.
  static constexpr Value Done = -1;
  static constexpr unsigned NoCell = UINT32_MAX;

  struct Plan {
    SmallVector<Value, 8> Cells;
    /// The leaves that start or stop before the step; a later entry wins.
    SmallVector<std::pair<unsigned, const State *>, 2> Placed;
    SmallVector<unsigned, 2> Movers;
    /// The rules beside an internal step, which see it if it changes a signal.
    SmallVector<unsigned, 0> Watchers;
    SmallVector<const Part *, 2> Steps;
    SmallVector<Binding, 1> Bindings;
    /// Variables with too many values to try, which the step itself must give.
    SmallVector<std::pair<const Variable *, unsigned>, 0> Open;
    MarkSet Marks = 0;
    const Failure *Fault = nullptr;
  };
  using Plans = std::vector<Plan>;
  /// A move of some of a plan's operands.
  struct Joint {
    Move Made;
    SmallVector<Write, 2> Writes;
  };
  using Joints = SmallVector<Joint, 2>;
  class LeafView;
  struct Names;

  // MachineSystem.cpp: the parts, and what is asked of a state.
  Error build(const Term &T, Names &Known, unsigned Cell, bool TakesAll,
              Part &P);
  Error buildReference(const Term &T, Names &Known, bool TakesAll, Part &P);
  Error addOperand(const Unit &Used, Operand &O);
  void addSlots();
  Plan planAt(StateView &S) const;
  /// Whether slot 0 is the tuple of cells itself, which a monitor can forget.
  /// A search wants small numbers.
  bool holdsTuple() const { return HasControl && M.Ctx.UnlimitedOpaque; }
  Value number(ArrayRef<Value> Cells);
  Answer askRunning(StateView &S,
                    function_ref<Answer(Operand &, StateView &)> Ask);

  // MachinePlans.cpp: the operators.
  void forEachRunning(const Part &T, ArrayRef<Value> Cells,
                      function_ref<void(unsigned)> Visit) const;
  Plans enter(const Part &T, Plan P);
  void leave(const Part &T, Plan &P);
  void finish(const Part &T, Plan &P);
  bool isFinal(const Part &T, const Plan &P);
  bool isLeafFinal(unsigned Index, const Plan &P);
  Plans step(const Part &T, const Plan &P);
  Plans startWithStep(const Part &T, Plan P);
  Plans stepPattern(const Part &T, Plan P);
  Plans stepParallel(const Part &T, const Plan &P);
  Plans stepSequence(const Part &T, Plan P);
  Plans stepPermutation(const Part &T, Plan P);
  Plans stepRepeat(const Part &T, Plan P);
  Plans stepInside(const Part &T, const Plan &P);
  Plans expand(Plans From, function_ref<Plans(Plan &)> Next);

  // MachineMoves.cpp: from plans to moves.
  void movesOf(const Event *Ev, StateView &S, StepFilter Filter, MoveSink Sink);
  const Expr *labelFor(const Plan &P, const Expr *Also,
                       ArrayRef<Value> Args = {});
  Joints movesOfLeaf(unsigned Index, const Plan &P, StepFilter Filter);
  void lead(const Plan &P, const Expr *Matching, MoveSink Sink);
  void follow(Plan P, Joint First, std::optional<unsigned> Leader,
              MoveSink Sink);
  Answer matches(Plan &P, const Step &Taken);
  MarkSet marksOf(const Leaf &L, MarkSet Own) const {
    return (Own & L.Of->Split.Accept.marks()) << L.FirstMark | L.Moved;
  }
  void joinWith(Joints &All, const Joints &Own);
  void takeInternal(const Plan &P, StepFilter Filter, MoveSink Sink);
  SmallVector<Write, 8> writesOf(const Plan &P, const Joint &J);
  void emit(const Plan &P, const Joint &J, MoveSink Sink);

  // MachineSignals.cpp: what the rules see of the state.
  void findWatched(Operand &O);
  Answer signalIn(const Plan &P, const Signal &Sig, ArrayRef<Value> Args);
  std::vector<SignalValue> signalsIn(const Plan &P,
                                     ArrayRef<const Signal *> Which,
                                     std::optional<Failure> &Fault);
  Label withSignals(Label On, Step Taken, const Plan &P,
                    std::optional<Failure> &Fault);
  bool changesSignals(const Plan &P, const Joint &J, const Operand &Rule);
  bool breaksRule(const Plan &P, ArrayRef<Write> Writes);
  Joints otherSteps(unsigned Index, const Plan &P);

  Part Root;
  std::vector<std::unique_ptr<Operand>> Operands;
  std::vector<Leaf> Leaves;
  /// Lists the steps of a plan that has no system in it.
  GuardedAutomaton Anything;
  std::unique_ptr<System> AnySteps;
  /// The values of slot 0.
  std::vector<Value> Tuples;
  llvm::DenseMap<Value, Value> Numbers;
  /// A label with a constant for each argument and binding, which each use
  /// sets.
  struct Form {
    const Expr *Whole = nullptr;
    SmallVector<Expr *, 2> Blanks;
  };
  std::map<std::vector<Value>, Form> Labels;
  std::vector<std::pair<const Operand *, unsigned>> InvariantParts;
  bool HasControl = false;

  /// The question in progress: its state, its event (null for internal steps),
  /// and what has gone wrong.
  StateView *From = nullptr;
  const Event *Wanted = nullptr;
  std::optional<Failure> Trouble;
};

/// A leaf's part of a state, once a plan has started and stopped its leaves.
class MachineSystem::LeafView final : public StateView {
public:
  LeafView(const MachineSystem &Sys, unsigned Index, StateView &Whole,
           const Plan &P);
  Value read(unsigned Slot, ArrayRef<Value> Path) override;

private:
  const Leaf &L;
  StateView &Whole;
  const State *Placed = nullptr;
};

} // namespace fvs

#endif // FVS_LIB_ENGINE_MACHINESYSTEM_H
