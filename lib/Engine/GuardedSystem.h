//===- GuardedSystem.h - Running an automaton with variables --------------===//

#ifndef FVS_LIB_ENGINE_GUARDEDSYSTEM_H
#define FVS_LIB_ENGINE_GUARDEDSYSTEM_H

#include "Dispatch.h"
#include "fvs/Engine/Solve.h"

namespace fvs {

class GuardedSystem final : public System {
public:
  GuardedSystem(Module &M, const GuardedAutomaton &A);

  Error forEachStart(function_ref<Error(const Successor &)> Visit,
                     ArrayRef<Binding> Given) override;
  std::string controlName(Value Control) const override {
    return A.States.size() > 1 ? A.States[Control].Name.str() : "";
  }
  void forEachMove(StateView &S, StepFilter Filter, MoveSink Sink) override;
  Answer isFinal(StateView &S) override {
    const Expr *Final = A.States[S.read(0)].Final;
    return Final ? evaluate(*Final, S) : Answer();
  }
  Answer invariant(unsigned Index, StateView &S) override {
    return evaluate(*A.Invariants[Index].Holds, S);
  }
  Answer signal(const Signal &Sig, ArrayRef<Value> Args, StateView &S) override;
  Answer evaluate(const Expr &E, StateView &S) override {
    return answer({&E, {}}, S);
  }
  Expected<Pieces> split() override;
  void runAction(unsigned Index, StateView &S, MoveSink Sink) override;
  Answer invariantPart(unsigned Part, StateView &S) override {
    return answer(Parts[Part], S);
  }

private:
  class Attempt;

  static constexpr unsigned MaxNesting = 32;

  using Arguments = SmallVector<std::optional<Value>, 4>;

  /// A transition with some of its parameters, and its first choice, fixed.
  struct Action {
    unsigned Transition = 0;
    Arguments Args;
    std::optional<Value> Choice;
  };

  /// An expression, with values for its free variables.
  struct Instance {
    const Expr *E = nullptr;
    SmallVector<Binding, 1> Bindings;
  };

  static uint64_t countValues(const Context &Ctx, const Type &T) {
    return Ctx.countValues(T).value_or(UINT64_MAX);
  }
  static size_t numParams(const Transition &T) {
    return T.Ev ? T.Ev->Params.size() : 0;
  }
  static Failure tooManyValues(StringRef Name, const Type &T, Location Loc);

  Answer answer(const Instance &I, StateView &S);
  std::optional<Failure> startValues(const State &Earlier,
                                     ArrayRef<Binding> Given,
                                     SmallVectorImpl<Value> &Values);
  Error extendStart(Successor &Start, ArrayRef<Binding> Given,
                    function_ref<Error(const Successor &)> Visit);
  void splitInvariant(const Expr &E, SmallVector<Binding, 1> Bindings);
  void splitTransition(unsigned Index);
  ArrayRef<Action> actionsOf(Dispatch::Span Own) const {
    return {Actions.data() + FirstActions[Own.Begin],
            Actions.data() + FirstActions[Own.End]};
  }

  const GuardedAutomaton &A;
  SlotNumbers SlotOf;
  Dispatch Outgoing;
  /// In the order of Outgoing.transitions(), and where those of each start.
  std::vector<Action> Actions;
  std::vector<unsigned> FirstActions;
  /// By block: the most actions that its candidates can have.
  std::vector<unsigned> Widths;
  /// By transition, then by parameter.
  std::vector<SmallVector<Solution, 0>> Solutions;
  std::vector<Instance> Parts, FairSteps;
  /// How deep signals and `enabled` are inside one another.
  unsigned Nesting = 0;
};

/// Evaluates in one state, and finds the moves of one transition there.
class GuardedSystem::Attempt final : public Executor {
public:
  Attempt(GuardedSystem &Sys, StateView &View)
      : Executor(Sys, Sys.SlotOf, View), Sys(Sys) {}

  std::optional<Value> read(const Expr &Leaf, ArrayRef<Value> Args,
                            ArrayRef<Value> Path) override;
  /// The values of \p Ty that \p S leaves; false if it cannot be evaluated.
  bool solve(Solution S, const Type &Ty, SmallVectorImpl<Value> &Values);
  void fire(const Action &Fixed, MoveSink To);

  const Expr *Matching = nullptr;
  ArrayRef<Instance> FairSteps;

private:
  std::optional<Value> enabled(const Expr &Label);
  Solution solution(unsigned Param) const;
  void bindNext();
  void complete();
  void finish(Branch &B);
  Move makeMove() const;
  void report(Failure Why);

  GuardedSystem &Sys;
  const Action *Act = nullptr;
  const Transition *T = nullptr;
  Arguments Bound;
  MoveSink Sink;
};

} // namespace fvs

#endif // FVS_LIB_ENGINE_GUARDEDSYSTEM_H
