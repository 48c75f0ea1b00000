//===- Checker.h - Judging the traces of a log ----------------------------===//

#ifndef FVS_MONITOR_CHECKER_H
#define FVS_MONITOR_CHECKER_H

#include "fvs/Monitor/Log.h"
#include "fvs/Support/Budget.h"

namespace fvs {

/// A key, rule and binding that does not hold.
struct LogFinding {
  enum Kind : uint8_t {
    /// No continuation can mend it.
    Violated,
    /// The trace ends with an obligation open.
    Pending,
    /// An error in the model.
    Error,
    /// A limit keeps it from being judged.
    Unknown
  };
  /// The key of a finding about every trace.
  static constexpr uint32_t AllKeys = UINT32_MAX;

  Kind K = Violated;
  /// A rule or a system; or those of a group that are to blame.
  SmallVector<const Unit *, 1> Units;
  uint32_t Key = 0;
  /// The line of the step at which it was found; 0 if there is none.
  uint64_t Line = 0;
  /// Instances::Other stands for all the values that have no finding of their
  /// own and that nothing tells apart.
  SmallVector<Binding, 1> Bindings;
  /// For people; may be empty.
  std::string Detail;
  /// Where the error in the model is.
  Location Loc;
};

/// Adds \p Key to a set of keys, which grows as needed.
inline void addKey(llvm::BitVector &Keys, uint32_t Key) {
  if (Key >= Keys.size())
    Keys.resize(2 * Key + 1);
  Keys.set(Key);
}

/// Appends those of the arguments and signals of \p S.
void addValues(const Step &S, std::vector<Value> &Values);

class LogChecker {
public:
  /// Takes each finding as soon as it is certain.
  using Sink = function_ref<void(const LogFinding &)>;

  /// \p Rules has whole groups. A rule that reads derived signals gets them
  /// from those of \p Systems that define them, or else from any system that
  /// does. What is too large to monitor is an Unknown finding. The rules
  /// \p Counted get no findings.
  static Expected<std::unique_ptr<LogChecker>>
  create(Module &M, ArrayRef<const Unit *> Rules,
         ArrayRef<const Unit *> Systems, Budget &Limits, Sink Report,
         ArrayRef<const Unit *> Counted = {});
  virtual ~LogChecker();

  /// The free ghosts that the past does not determine.
  virtual ArrayRef<const Signal *> undetermined() const = 0;

  virtual Error consume(const LogBatch &Batch) = 0;
  /// Ends the \p NumTraces traces, some of which may have had no step. If
  /// \p IsOpen they are only prefixes, and nothing more is violated.
  virtual Error finish(uint64_t NumTraces, bool IsOpen) = 0;
  /// How many traces fail a counted rule; nothing if some were not judged.
  virtual std::optional<uint64_t> countFailures(const Unit &Counted) const = 0;
};

} // namespace fvs

#endif // FVS_MONITOR_CHECKER_H
