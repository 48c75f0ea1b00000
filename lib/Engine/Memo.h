//===- Memo.h - Results remembered by the bits that decide them -----------===//
//
// A job is a function of a state. Running it on the evaluator shows which
// digits it read, and any state with those digits has the same results. The
// readings of all jobs form one tree, grown on demand, in which jobs that read
// the same digit next share a table and the others fork. Looking up is free of
// locks and nearly of branches. Growing happens apart, on one thread and in a
// fixed order, so nothing depends on the number of threads.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_ENGINE_MEMO_H
#define FVS_LIB_ENGINE_MEMO_H

#include "fvs/Engine/Layout.h"

namespace fvs {

class Memo {
public:
  /// Adds the results of a job, none of which is 0.
  using Runner = std::function<void(unsigned Job, Layout::View &,
                                    SmallVectorImpl<uint32_t> &Results)>;

  Memo(const Layout &L, unsigned NumJobs, Runner Run);

  struct Hit {
    /// An index into the batch, and a result or an entry.
    uint32_t State, What;
  };
  /// The entry at Base plus a digit of the state; Base is 0 for none.
  struct Test {
    uint32_t Base;
    Digit On;
  };
  struct Pending {
    Test Next;
    uint32_t State;
  };
  /// Some states that lie back to back, and what was found for them.
  struct Batch {
    const Word *States = nullptr;
    uint32_t Size = 0;
    SmallVector<Hit, 0> Hits, Misses;
  };

  /// Finds what is known. Several threads may do this at once.
  void lookUp(Batch &B) const;
  /// Turns the misses into hits, while \p GoOn agrees.
  Error resolve(Batch &B, function_ref<Error()> GoOn);

  /// Once it is, results are no longer remembered.
  bool isFull() const { return Entries.size() > MaxEntries; }

private:
  static constexpr size_t MaxEntries = 1 << 22;
  static constexpr uint32_t Unbuilt = 1U << 31;

  struct Entry {
    Test Next = {};
    uint32_t Result = 0;
    /// Another entry that applies too; or Unbuilt plus an index into Waiting.
    uint32_t More = 0;
  };
  /// The jobs below a table, each of which has read Depth digits by then.
  struct Waiters {
    uint32_t First, Count, Depth;
  };

  void build(uint32_t Index, Batch &B, uint32_t State);

  const Layout &L;
  Runner Run;
  /// The root is first.
  SmallVector<Entry, 0> Entries;
  std::vector<Waiters> Waiting;
  std::vector<uint32_t> Jobs;
};

} // namespace fvs

#endif // FVS_LIB_ENGINE_MEMO_H
