//===- Finding.h - The result of one check --------------------------------===//

#ifndef FVS_CHECK_FINDING_H
#define FVS_CHECK_FINDING_H

#include "fvs/Analysis/Bounds.h"
#include "fvs/Analysis/RuleGroups.h"
#include "fvs/IR/Graph.h"
#include <map>

namespace fvs {

struct PeerFacts;

enum class Verdict : uint8_t { Holds, Fails, Unknown };

enum class CheckKind : uint8_t {
  Consistency,
  Trigger,
  Redundancy,
  Deadlock,
  Livelock,
  Error,
  Invariant,
  Example,
  Rule,
  Realizability,
  Synchronizability
};

/// What a run that fails a rule does after the last step of its witness.
enum class Ending : uint8_t { Open, Stop, Livelock };

struct Finding {
  CheckKind Kind = CheckKind::Rule;
  /// Either may be empty.
  std::string Name, System;
  Verdict Result = Verdict::Unknown;
  /// A warning is reported, but never changes the exit code.
  bool IsWarning = false;
  /// How many states were searched.
  uint64_t States = 0;
  /// One sentence for people; for an unknown verdict, the reason.
  std::string Detail;
  /// What the detail is about, if that is one place in a file.
  Location Loc;
  /// The rules to blame.
  std::vector<std::string> Rules;
  Bounds RestsOn;
  /// A counterexample, or an example of success.
  std::optional<Trace> Witness;
  /// Remarks for people, each on the step of that index in the witness; the
  /// cycle's steps are numbered after the prefix's. A remark at the index past
  /// the last step is on the end of the trace.
  std::multimap<size_t, std::string> Remarks;
  /// The run behind the witness, internal steps included: each with the index
  /// of its transition. The last CycleLength of them repeat.
  std::vector<std::pair<unsigned, Step>> Run;
  size_t CycleLength = 0;
  /// Tells that run from others with the same witness. It has the position of
  /// the start among the system's, and then that of each move among those that
  /// are internal or take the witness's next step. It may be empty.
  std::vector<size_t> Path;
  Ending Ends = Ending::Open;
  /// For a verdict about peers: how it was reached, and its chart.
  std::shared_ptr<const PeerFacts> Peers;
};

/// Takes each finding as soon as it is known.
using FindingSink = function_ref<void(const Finding &)>;

/// What lowerTogether() gave for the rules of some groups.
using GroupProducts = std::map<std::vector<const Unit *>, Graph>;

/// What `fvs check` is asked about.
struct CheckRequest {
  /// Every rule and assumption in the module.
  std::vector<const Unit *> AllRules;
  /// Those to report on. Whole groups are in it, or not.
  std::vector<const Unit *> Rules;
  std::vector<const Unit *> Systems;
  std::optional<CheckKind> Only;
  /// Those that have been built already.
  GroupProducts Products;

  bool wants(CheckKind K) const { return !Only || Only == K; }
};

} // namespace fvs

#endif // FVS_CHECK_FINDING_H
