//===- Plan.h - Rules and systems, as a monitor runs them -----------------===//
//
// `fvs monitor` interprets a plan, and the C++ backend compiles one. Rules stay
// apart unless they share a free ghost. Where the data is small, each instance
// of a rule is an exact automaton with the ghosts in its states. Otherwise one
// automaton serves all instances: it asks about the bindings and the ghosts
// through predicates, and so may see late that a trace is lost.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_MONITOR_PLAN_H
#define FVS_MONITOR_PLAN_H

#include "fvs/IR/Graph.h"
#include "fvs/IR/Module.h"
#include "fvs/Monitor/Instances.h"
#include "fvs/Support/Budget.h"

namespace fvs {

/// A variable with too many values to give each an automaton: one level of an
/// Instances tree.
struct Slice {
  /// Var is read only where Instances::Other gives the right answer for every
  /// value that the step does not name. Shadow is the same variable anywhere
  /// else, and has no value for Other.
  const Variable *Var = nullptr, *Shadow = nullptr;
  /// As in Instances::Level.
  uint64_t Count = 0;
  Instances::Mask Movable = 0;
  /// Whether Shadow is read.
  bool IsShadowed = false;

  struct Column {
    /// The step names the value of each term, and the members of each
    /// collection.
    SmallVector<const Expr *, 1> Terms, Collections;
    Instances::Mask Moving = 0;
    /// If Other is in one of these states, the step also names the values that
    /// Tables list, or every value.
    Instances::Mask NeedsTables = 0, NeedsAll = 0;
  };
  std::vector<Column> Columns;
  /// The signals and ghosts of which Var is an argument, and which argument.
  SmallVector<std::pair<const Signal *, unsigned>, 1> Tables;
};

/// Whether it is feasible to give \p S, one of \p Slices, every value in turn.
bool canTryAll(const Slice &S, ArrayRef<Slice> Slices);

/// A defined ghost whose values are computed as the trace goes by.
struct GhostPlan {
  const Signal *Sig = nullptr;
  std::vector<Slice> Slices;
  /// The value before the first step, and the clauses, in terms of Slices.
  const Expr *Initial = nullptr;
  std::vector<GhostClause> Clauses;
  /// Whether Initial reads a parameter; they can then all be listed.
  bool InitialVaries = false;
  /// By column: whether some clause can match.
  llvm::BitVector Affected;
};

/// A deterministic automaton for a rule, an instance, a group or a system.
struct Machine {
  /// The state of a trace that nothing can mend. State S of the graph is S + 1.
  static constexpr StateId Dead = 0;

  /// One, or the rules that share free ghosts.
  SmallVector<const Unit *, 1> Units;
  /// The rule's `forall` variables, each a constant or a Read of a slice's Var.
  SmallVector<std::pair<const Variable *, const Expr *>, 1> Params;
  std::vector<Slice> Slices;
  /// A binding that gives both of these slices one value is another machine's.
  SmallVector<std::pair<unsigned, unsigned>, 0> Distinct;

  StateId Start = Dead;
  llvm::BitVector Final;
  /// Where each span of columns starts that its labels do not tell apart. That
  /// keeps the tables of many rules from growing with their square.
  std::vector<unsigned> Spans;
  /// By state and span, a diagram whose leaves are the next states.
  std::vector<Label> Next;
  /// By column: whether some state can change.
  llvm::BitVector Affected;
  /// Whether every diagram is a leaf, and nothing else needs the step's data.
  bool ReadsOnlyEvents = false;
  /// Whether a finite trace ends with one more other step that Final leaves
  /// out.
  bool NeedsClosingStep = false;
  /// Whether every trace has a next step, so that the look ahead applies.
  bool LooksAhead = false;

  /// The traces that it accepts. If this is not deterministic, the states of
  /// the machine are not those of the graph.
  Graph Language;
  bool FollowsLanguage = true;

  /// Positions in Plan::Ghosts of those that its predicates read.
  SmallVector<unsigned, 0> Ghosts;
  /// Not empty if an error in the model also leads to Dead: these are the
  /// labels, and evaluating them finds it.
  std::vector<const Expr *> Fallible;

  StateId numStates() const { return Final.size(); }
  Label next(StateId S, unsigned Column) const {
    size_t Span = Spans.size() == Affected.size()
                      ? Column
                      : llvm::upper_bound(Spans, Column) - Spans.begin() - 1;
    return Next[S * Spans.size() + Span];
  }
  bool isOpen(StateId S) const { return S != Dead && !Final[S]; }
  bool isRealBinding(const Value *Bound) const {
    return llvm::none_of(Distinct, [&](auto Pair) {
      return Bound[Pair.first] == Bound[Pair.second] &&
             Bound[Pair.first] != Instances::Other;
    });
  }
};

/// The columns of a table are the events, the other step, and a look ahead: no
/// step, but a check after each one whether the ghosts leave any next step.
struct Plan {
  explicit Plan(Module &M) : M(M) {}

  unsigned otherColumn() const { return M.Symbols.events().size(); }
  unsigned lookColumn() const { return otherColumn() + 1; }
  unsigned numColumns() const { return otherColumn() + 2; }

  /// Adds machines for a rule, a flat automaton, or the rules of one group. If
  /// this fails with a LimitError, no machine is added.
  Error add(ArrayRef<const Unit *> Units, Budget &Limits);
  /// Adds a machine for \p U, whose traces are those of \p G.
  Error add(const Unit &U, Graph G, Budget &Limits);

  const GhostPlan *findGhost(const Signal &S) const;

  Module &M;
  std::vector<Machine> Machines;
  std::vector<GhostPlan> Ghosts;
  /// The free ghosts that the past does not determine.
  std::vector<const Signal *> Undetermined;
  /// Whether only finite traces will be judged, which allows fewer states. It
  /// also leaves out the ghosts that serve only to explain an error.
  bool FiniteOnly = false;
};

/// The traces that satisfy all of \p Rules for some choice of the free ghosts,
/// trimmed. \p Undetermined may get a ghost that the past does not determine.
Expected<Graph> lowerGroup(Module &M, ArrayRef<const Unit *> Rules,
                           Budget &Limits,
                           const Signal **Undetermined = nullptr);

} // namespace fvs

#endif // FVS_MONITOR_PLAN_H
