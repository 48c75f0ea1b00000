//===- TestGraph.h - What a tester can do and see -------------------------===//
//
// A tester sees steps and not states, so tests are planned on a deterministic
// graph of concrete steps. Each of its states is a set of the system's, closed
// under internal steps.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_TESTING_TESTGRAPH_H
#define FVS_TESTING_TESTGRAPH_H

#include "fvs/Engine/System.h"
#include "fvs/Support/Budget.h"
#include "fvs/Support/InternTable.h"
#include "llvm/ADT/DenseSet.h"
#include <deque>

namespace fvs::testing {

class Oracle;

using StepId = uint32_t;
constexpr EdgeId NoEdge = UINT32_MAX;

/// Numbers the steps of one system. A step may lack its last arguments, and
/// then stands for all that begin like it.
class StepTable {
public:
  StepTable(Context &Ctx, const Unit &Tested) : Ctx(Ctx), Tested(Tested) {}

  StepId intern(const Event &Ev, ArrayRef<Value> Args = {});
  size_t size() const { return Entries.size(); }
  const Step &operator[](StepId Id) const { return Entries[Id].Taken; }
  /// As in a text log.
  StringRef text(StepId Id);

  /// Whether the program takes such a step by itself.
  bool isObservable(const Event &Ev) const {
    return llvm::is_contained(Tested.Shows.Observable, &Ev);
  }
  bool isObservable(StepId Id) const { return Entries[Id].IsObservable; }
  /// Whether the program gives the last argument, as the result of a call.
  bool hasResult(const Event &Ev) const {
    return !Ev.Params.empty() && Ev.Params.back().Name == "result" &&
           !isObservable(Ev);
  }
  /// The parameters that a call gives values to.
  ArrayRef<Field> argumentsOf(const Event &Ev) const {
    return ArrayRef(Ev.Params).drop_back(hasResult(Ev));
  }
  /// The step without its result.
  StepId callOf(StepId Id) const { return Entries[Id].Call; }
  /// Whether a program may take \p Other where a test wants \p Wanted.
  bool canReplace(StepId Other, StepId Wanted) const {
    return isObservable(Other) || callOf(Other) == callOf(Wanted);
  }

private:
  struct Entry {
    Step Taken;
    StepId Call;
    bool IsObservable;
    std::string Text;
  };

  Context &Ctx;
  const Unit &Tested;
  InternTable Keys;
  std::deque<Entry> Entries;
};

/// Whether \p U has no final state at all, like one that is read from HOA.
bool neverStops(const Unit &U);

struct TestGraph {
  struct Options {
    /// Of the calls of an action in a state, keep only enough to have each pair
    /// of argument values.
    bool IsPairwise = false;
    /// Follow only the runs that the search for hyperstates does.
    bool ByHyperstates = false;
    unsigned Threads = 1;
  };
  static Expected<TestGraph> build(Oracle &Model, StepTable &Steps,
                                   Options Wanted, Budget &Limits);

  struct Arc {
    StateId From;
    StepId On;
    StateId To;
  };
  /// States are numbered breadth first from the start, 0. Arcs are in the order
  /// of their sources, and then of their steps.
  std::vector<Arc> Arcs;
  std::vector<EdgeId> Ends = {0};
  llvm::BitVector Final;
  /// The system is made never to stop, so all its states count as final here.
  bool EndsAnywhere = false;
  /// The states in which the program has a say in the next step.
  llvm::BitVector HasChoice;
  /// For each state, the last edge of a shortest path to it, and the first of a
  /// shortest path from it to a final state; or NoEdge.
  std::vector<EdgeId> FromStart, ToFinal;
  /// The steps that meet an error in the model, each with its state.
  std::vector<std::pair<StateId, Move>> Faults;

  /// \name Where only some runs are followed
  /// @{
  /// Whether pairs may have left out some calls.
  bool IsPairwise = false;
  /// What the program may do in a state, though it has no edge for that.
  llvm::DenseMap<StateId, SmallVector<StepId>> Unplanned;
  /// The states from which a final state may be in reach, but none was found.
  llvm::DenseSet<StateId> Unsettled;
  /// Pairs of argument values for which no call was found, and one may exist.
  struct Missing {
    StateId At;
    const Event *Ev;
    size_t NumPairs;
  };
  std::vector<Missing> MissingPairs;
  /// @}

  StateId numStates() const { return Final.size(); }
  auto edges(StateId S) const { return llvm::seq(Ends[S], Ends[S + 1]); }
  EdgeId find(StateId S, StepId On) const;
  /// Whether a test that takes \p E can still end in a final state.
  bool isCoverable(EdgeId E) const {
    return Final[Arcs[E].To] || ToFinal[Arcs[E].To] != NoEdge;
  }
  std::vector<EdgeId> pathTo(StateId S) const;
  /// The edges of \p Test, as far as the graph has them.
  std::vector<EdgeId> follow(ArrayRef<StepId> Test) const;
  std::vector<StepId> stepsOf(ArrayRef<EdgeId> Path) const;
  /// For each state, the first edge of a shortest path to one of \p Goals.
  std::vector<EdgeId> waysTo(const llvm::BitVector &Goals) const;

private:
  static Expected<TestGraph> buildWhole(System &Sys, StepTable &Steps,
                                        unsigned Threads, Budget &Limits);
};

} // namespace fvs::testing

#endif // FVS_TESTING_TESTGRAPH_H
