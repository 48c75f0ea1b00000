//===- Program.h - A system, as guarded assignments -----------------------===//
//
// Each process is one loop. Each turn of it is one atomic step, which picks one
// of the options. A guard is exact, so no step is ever begun and abandoned.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_TARGET_PROMELA_PROGRAM_H
#define FVS_LIB_TARGET_PROMELA_PROGRAM_H

#include "Symbolic.h"
#include "fvs/IR/Network.h"
#include "fvs/Support/Budget.h"
#include "llvm/ADT/MapVector.h"
#include <functional>
#include <set>

namespace fvs::promela {

/// What `event` holds besides an event: these come after the last of those.
enum class Moment : uint8_t {
  /// A step with no declared event, which no system takes.
  Other,
  Internal,
  /// In a start state, before any step.
  Ready,
  Stopped,
  Deadlock,
  Error,
  Overflow,
  Starting
};

struct Stored {
  const Type *Ty = nullptr;
  Datum Cells;
};

struct Option {
  std::string Remark;
  Term Guard = nullptr;
  /// What `event` becomes.
  Term Event = nullptr;
  /// These get any value first. They are all zeros before.
  std::vector<Stored> Chosen;
  /// Simultaneous.
  std::vector<Assignment> Writes;
  /// It reports that a signal or an invariant has no value, and so is no step
  /// that could keep a state from being a deadlock.
  bool IsAside = false;
  /// The index of its transition.
  std::optional<unsigned> Origin;
  /// The member whose process has it, and what it then does to a channel.
  unsigned Who = NoMember;
  std::string Transfer;
  /// If it stands for a row of the tables, its Origin.
  Term OriginOfRow = nullptr;
};

/// An array of constants, which is no part of the state.
struct ConstantTable {
  std::string Name;
  std::vector<Value> Values;
};

class Program : public Data {
public:
  /// The most options that SPIN and gcc take in reasonable time.
  static constexpr size_t MostOptions = 8000;
  /// The most steps before packSteps(), and the most entries in all tables.
  static constexpr size_t MostSteps = 500'000, MostConstants = 4'000'000;

  Program(Module &M, unsigned Capacity);

  Value code(Moment At) const { return M.Symbols.events().size() + Value(At); }
  Term moment(Moment At) const { return Codes[code(At)]; }
  Term eventCode(const Event *E) const {
    return E && !E->IsInternal ? Codes[E->Index] : moment(Moment::Internal);
  }

  /// These declare their variables when first asked.
  const std::vector<Stored> &arguments(const Event &E);
  /// One variable for all the instances, as a map for each parameter.
  Stored signal(const Signal &S);
  /// The cells of a dimension that is an argument or a signal; or, with
  /// \p InThisState, the terms that define that signal.
  Datum cellsOf(const Dimension &Dim, bool InThisState = false);
  /// Declares `state`, unless there is only one, and its constants.
  void declareControl(ArrayRef<std::string> Names);
  Term at(StateId S) { return equal(Control, ControlCodes[S]); }
  /// Whether the control state is one of \p Sorted.
  Term among(ArrayRef<StateId> Sorted);
  /// Declares an array, and returns what gives its element at an index.
  std::function<Term(const Twine &Index)>
  declareTable(const Twine &Name, std::vector<Value> Values);
  void declareKnown(const Signal &S, Term HasValue);
  void declareFairness(const std::vector<bool> &IsStrong);
  /// Whether some option sets `event` to \p At.
  bool canBe(Moment At) const;
  bool hasInternalSteps() const { return canBe(Moment::Internal); }
  /// A cell that has the value of the condition \p T after each step: a macro,
  /// or if that would be too large, a variable.
  Term named(StringRef Name, Term T);
  /// Gives up unless Promela can pick every value of \p T.
  void checkChoosable(const Type &T);
  /// Counts one symbolic run, and gives up after too many. Returns ok().
  bool spend() {
    return ++Runs <= MostSteps
               ? ok()
               : giveUp("its steps have too many cases to spell out");
  }
  /// Makes the options so far, which must all be troubles, count as no steps.
  void setTroublesAside();
  /// Adds an option that ends the run, unless there is one with that guard.
  void addTrouble(std::vector<Option> &List, const Trouble &T);

  std::vector<Term> Codes;
  Term EventCell = nullptr, Control = nullptr;
  std::vector<Term> ControlCodes;
  std::vector<std::string> ControlNames;
  std::vector<std::pair<const Variable *, Stored>> StateVariables;
  llvm::MapVector<const Event *, std::vector<Stored>> Arguments;
  llvm::MapVector<const Signal *, Stored> Signals;

  std::vector<Option> Starts, Steps;
  std::vector<ConstantTable> Tables;
  /// The events of the steps that are in those.
  llvm::DenseSet<Term> PackedEvents;
  /// The signals that the system defines, with their values in this state.
  llvm::MapVector<const Signal *, Datum> Defined;
  Term Final = False;
  /// For each of those that may meet an error: a cell that says whether it had
  /// a value at the latest step, and where it has one in this state.
  llvm::MapVector<const Signal *, Assignment> Known;
  struct Check {
    std::string Name;
    Term Broken = nullptr;
    /// Whether there may be a state in which it has no value.
    bool MayErr = false;
  };
  std::vector<Check> Invariants;

  struct Condition {
    bool IsStrong = false;
    Term Enabled = nullptr;
    /// A cell, which a step that serves the condition clears.
    Term Waiting = nullptr;
  };
  std::vector<Condition> Fair;
  /// A cell with the index of the condition whose turn it is.
  Term FairTurn = nullptr;
  /// For a flat automaton: a cell with the index in MarkSets of the last step's
  /// marks, or null if they do not matter.
  Term Marks = nullptr;
  std::vector<MarkSet> MarkSets = {0};
  Acceptance Accept = Acceptance::all();

  /// The processes besides the system's own, one for each member.
  std::vector<std::string> Peers;
  /// For each process, what it must do after a step to see the heads of the
  /// channels that it has changed.
  std::map<unsigned, std::set<std::string>> Peeks;
  /// The most that the channels add to a state.
  size_t ChannelBytes = 0;

  std::string Macros;
  /// The variables that named() has made.
  std::vector<Assignment> Flags;
  /// A free signal with many values takes only those next to a bound in some
  /// claim, unless a predicate reads it.
  struct ByValue {
    bool operator()(Term A, Term B) const { return A->Low < B->Low; }
  };
  llvm::DenseMap<Term, std::set<Term, ByValue>> Cuts;
  llvm::DenseSet<Term> FullyChosen;
  /// What each printed option that ends a run in trouble stands for.
  std::vector<std::string> Messages;

  /// How often addTrouble() has been called.
  size_t NumTroubles = 0;

private:
  llvm::DenseSet<std::pair<Term, Term>> KnownTroubles;
  size_t Runs = 0, NumConstants = 0;
};

class Channels;

/// Fills \p P with the variables and guards of \p A, or gives up. \p Queues are
/// those of a composition, and may be null.
void lowerGuarded(Program &P, const GuardedAutomaton &A, Channels *Queues);

/// Fills \p P with the reachable states of any system, one by one.
Error tabulate(Program &P, const Unit &System, Budget &Limits);

/// If many steps go from one control state and write only constants, this puts
/// them in tables. It gives up if too many options are left.
void packSteps(Program &P, bool KeepsOrigins);

} // namespace fvs::promela

#endif // FVS_LIB_TARGET_PROMELA_PROGRAM_H
