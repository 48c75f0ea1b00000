//===- System.h - The states and steps of any system ----------------------===//
//
// The one successor interface. A kind of system implements the virtual
// functions, which see a state only through a StateView and describe a step by
// what it writes; that lets a search remember a result by the parts that were
// read. Monitors and simulators call the plain functions on whole states.
// Nothing here is thread-safe.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_ENGINE_SYSTEM_H
#define FVS_ENGINE_SYSTEM_H

#include "fvs/Engine/Evaluator.h"
#include "fvs/IR/Automaton.h"
#include "fvs/IR/Module.h"

namespace fvs {

/// One value for each of System::slots(). Context::tuple() makes a key of it.
using State = SmallVector<Value, 4>;

class StateView {
public:
  virtual ~StateView();
  /// The part at \p Path, as for Context::select(), of a slot.
  virtual Value read(unsigned Slot, ArrayRef<Value> Path = {}) = 0;
  /// The length of the list there, if this view keeps it apart from the
  /// elements. Only such a list gets a Write that edits it.
  virtual std::optional<Value> length(unsigned Slot, ArrayRef<Value> Path) {
    return std::nullopt;
  }
};

struct Write {
  unsigned Slot = 0;
  SmallVector<Value, 2> Path;
  Value Val = 0;
  /// If set, the list there loses so many elements at its front, and gains
  /// those of Val at its back. No other write touches it.
  std::optional<unsigned> Drops;

  /// Turns an edit into a plain write, by reading the whole list.
  void spellOut(Context &Ctx, StateView &Before);
};

/// What a system does in one step, apart from changing its state.
struct Move {
  static constexpr unsigned NoOrigin = UINT32_MAX;

  /// Without signals. Its event is null for an internal step with no name.
  Step Taken;
  /// The index in System::origins() of the transition that it comes from.
  unsigned Origin = NoOrigin;
  /// The fairness conditions that it serves; set only by runAction().
  SmallVector<unsigned, 2> Serves;
  /// A flat automaton's edge may also restrict signals, and have marks.
  Label On = TrueLabel;
  MarkSet Marks = 0;
  /// If set, this is no step: trying Taken, whose arguments may be missing, met
  /// an error in the model or (any other kind) something that cannot be listed.
  std::optional<Failure> Fault;

  bool isInternal() const { return !Taken.Ev || Taken.Ev->IsInternal; }
  /// As in "Pop: 'first' of an empty list".
  std::string describeFault(Context &Ctx) const {
    return (Taken.Ev ? Taken.str(Ctx) + ": " : "") + Fault->Message;
  }
};

struct Successor : Move {
  State To;
};

/// The steps that a caller wants; by default, all.
struct StepFilter {
  bool Internal = true, Visible = true;
  /// Only the visible steps with this event and these arguments.
  const Step *Exactly = nullptr;
  /// Only the steps at which this label, with no free variable, holds.
  const Expr *Matching = nullptr;

  static StepFilter internal() { return {.Visible = false}; }
  static StepFilter exactly(const Step &S) {
    return {.Internal = false, .Exactly = &S};
  }
};

/// The value of something in a state, or why it has none.
struct Answer {
  Value Val = 0;
  std::optional<Failure> Fault;
};

class System {
public:
  /// \p U must outlive the result.
  static Expected<std::unique_ptr<System>> create(Module &M, const Unit &U);
  virtual ~System();

  Module &module() const { return M; }
  const Unit &unit() const { return U; }

  struct Named {
    std::string Name;
    Location Loc;
  };
  /// The parts of a state. Slot 0 is the control state, and has no name.
  ArrayRef<const Variable *> slots() const { return Slots; }
  /// The transitions and invariants that the user wrote.
  ArrayRef<Named> origins() const { return Origins; }
  ArrayRef<Named> invariants() const { return Invariants; }
  /// The derived signals that it defines.
  ArrayRef<const Signal *> signals() const { return Signals; }
  /// False only if no state has an internal step.
  bool hasInternalSteps() const { return HasInternalSteps; }

  /// \name Whole states
  /// @{

  /// Visits each start state, or a Fault where making one fails, and stops at
  /// the first error of \p Visit. \p Given overrides start values.
  virtual Error forEachStart(function_ref<Error(const Successor &)> Visit,
                             ArrayRef<Binding> Given = {}) = 0;
  /// In the order of the transitions, then of the arguments; may repeat.
  std::vector<Successor> successors(const State &S, StepFilter Filter = {});
  Answer isFinal(const State &S);
  Answer invariant(unsigned Index, const State &S);
  Answer signal(const Signal &Sig, ArrayRef<Value> Args, const State &S);
  /// Of an expression over the state, `at`, `enabled` and derived signals.
  Answer evaluate(const Expr &E, const State &S);

  /// Empty if there is only one control state.
  virtual std::string controlName(Value Control) const = 0;
  /// As in "at s2, n = 1"; with \p Before, only the parts that differ from it.
  std::string describe(const State &S, const State *Before = nullptr) const;
  /// @}

  /// \name Views of states
  /// @{
  using MoveSink = function_ref<void(const Move &, ArrayRef<Write>)>;
  /// Writes apply in order.
  virtual void forEachMove(StateView &S, StepFilter Filter, MoveSink Sink) = 0;
  virtual Answer isFinal(StateView &S) = 0;
  virtual Answer invariant(unsigned Index, StateView &S) = 0;
  virtual Answer signal(const Signal &Sig, ArrayRef<Value> Args,
                        StateView &S) = 0;
  virtual Answer evaluate(const Expr &E, StateView &S) = 0;
  /// @}

  /// \name For searches, which want small pieces that read little
  /// @{
  struct Pieces {
    /// Together, the actions have the moves of forEachMove().
    unsigned NumActions = 0;
    /// For each part of an invariant, which one. An invariant has the value of
    /// its first part that is not true.
    std::vector<unsigned> InvariantOfPart;
    /// For each fairness condition, whether it is strong.
    std::vector<bool> IsStrong;
    /// What the marks of a fair infinite path must meet.
    Acceptance Accept = Acceptance::all();
  };
  /// Must come before the next two.
  virtual Expected<Pieces> split() = 0;
  virtual void runAction(unsigned Action, StateView &S, MoveSink Sink) = 0;
  virtual Answer invariantPart(unsigned Part, StateView &S) = 0;
  /// @}

protected:
  System(Module &M, const Unit &U, size_t NumControlStates);

  Module &M;
  const Unit &U;
  std::vector<const Variable *> Slots;
  std::vector<Named> Origins, Invariants;
  std::vector<const Signal *> Signals;
  bool HasInternalSteps = false;
};

class WholeState final : public StateView {
public:
  WholeState(const System &Sys, const State &S) : Sys(Sys), S(S) {}
  Value read(unsigned Slot, ArrayRef<Value> Path) override {
    return Sys.module().Ctx.select(*Sys.slots()[Slot]->Ty, S[Slot], Path);
  }

private:
  const System &Sys;
  const State &S;
};

} // namespace fvs

#endif // FVS_ENGINE_SYSTEM_H
