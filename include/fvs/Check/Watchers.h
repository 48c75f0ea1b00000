//===- Watchers.h - The automata that follow a system's run ---------------===//

#ifndef FVS_CHECK_WATCHERS_H
#define FVS_CHECK_WATCHERS_H

#include "fvs/Check/Finding.h"
#include "fvs/Engine/System.h"
#include "fvs/Transforms/LowerRule.h"

namespace fvs {

/// A graph over the steps that one rule sees.
struct Watcher {
  /// Its condition is Inf(0), True or False.
  Graph G;
  /// The states after which every continuation is accepted.
  llvm::BitVector Certain;
  /// The derived signals that the rule names. If there are any, it sees the
  /// closing step, and the internal steps that change one.
  std::vector<const Signal *> Watched;
};

/// One instance of a rule, or else a whole group that free ghosts link.
class Subject {
public:
  static Expected<std::vector<Subject>> of(const System &Sys,
                                           const RuleGroup &Group,
                                           Budget &Limits,
                                           const GroupProducts &Built = {});

  enum Kind : uint8_t {
    /// Has a path for each prefix that does not violate it, and accepts the
    /// finite traces that satisfy it.
    Allowed,
    Satisfied,
    /// Accepts the finite traces that fail it, and is Certain once violated.
    FailedFinitely,
    Violated,
    Triggered,
    /// Certain once a label or a ghost has met an error.
    Faulty
  };
  /// Makes it on first use.
  Expected<const Watcher &> get(Kind K);

  /// Whether some infinite trace fails it, with no prefix that violates it.
  Expected<bool> needsLiveness();

  /// Null for a group, or for a rule that was given as an automaton.
  const Rule *Instantiates = nullptr;
  SmallVector<Binding, 1> Bindings;
  /// One of the errors that its labels can meet.
  std::optional<Failure> Fault;
  bool IsAssumed = false;

private:
  Subject(Module &M, Budget &Limits) : M(&M), Limits(&Limits) {}
  Expected<Graph> build(Kind K);
  Expected<Graph> lower(Goal Wanted);

  Module *M;
  Budget *Limits;
  std::vector<const Signal *> Watched;
  Graph Meaning;
  /// The rules of a group whose labels can meet an error.
  std::vector<const Rule *> Fallible;
  std::array<std::unique_ptr<Watcher>, Faulty + 1> Made;
  std::optional<bool> IsLive;
};

} // namespace fvs

#endif // FVS_CHECK_WATCHERS_H
