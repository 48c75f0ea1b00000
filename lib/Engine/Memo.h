//===- Memo.h - Results remembered by the bits that decide them -----------===//
//
// A job is a function of a state. Running it on the evaluator shows which
// fields it read, and any state with those fields has the same results. The
// readings of all jobs form one tree, grown on demand, in which jobs that read
// the same field next share a table and the others fork. Looking up is free of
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
    /// An index into the batch, and a result.
    uint32_t State, What;
  };
  /// Leads to the entry at Base plus the value of a narrow field, or to that
  /// which Base and a wide field have in Hashed. Base is 0 for none.
  struct Test {
    uint32_t Base;
    Bits On;
  };
  struct Pending {
    Test Next;
    uint32_t State;
  };
  /// Some states that lie back to back, and what was found for them.
  struct Batch {
    const Word *States = nullptr;
    uint32_t Size = 0;
    SmallVector<Hit, 0> Hits;
    SmallVector<Pending, 0> Misses;
  };

  /// Finds what is known. Several threads may do this at once.
  void lookUp(Batch &B) const;
  /// Turns the misses into hits, while \p GoOn agrees.
  Error resolve(Batch &B, function_ref<Error()> GoOn);

  /// Once it is, results are no longer remembered.
  bool isFull() const { return Entries.size() + NumHashed > MaxEntries; }

private:
  static constexpr size_t MaxEntries = 1 << 22;
  static constexpr unsigned MaxNarrowBits = 5;
  static constexpr uint32_t Unbuilt = 1U << 31;

  struct Entry {
    Test Next = {};
    uint32_t Result = 0;
    /// Another entry that applies too; or Unbuilt plus an index into Waiting.
    uint32_t More = 0;
  };
  /// The jobs below a table, each of which has read Depth fields by then.
  struct Waiters {
    uint32_t First, Count, Depth;
  };

  struct Slot {
    /// 0 if it is free.
    uint64_t Key = 0;
    Entry Built;
  };

  static uint64_t keyOf(Test T, const Word *Packed) {
    return uint64_t(T.Base) << 32 | T.On.of(Packed);
  }
  size_t homeOf(uint64_t Key) const {
    return Key * 0x9E3779B97F4A7C15ULL >> HashShift;
  }
  size_t slotOf(uint64_t Key) const {
    size_t I = homeOf(Key);
    while (Hashed[I].Key != Key && Hashed[I].Key)
      I = (I + 1) & (Hashed.size() - 1);
    return I;
  }
  /// A value of a wide field that is not built has the entry at Base.
  const Entry &follow(Test T, const Word *Packed) const {
    if (T.On.Width <= MaxNarrowBits)
      return Entries[T.Base + T.On.of(Packed)];
    const Slot &S = Hashed[slotOf(keyOf(T, Packed))];
    return S.Key ? S.Built : Entries[T.Base];
  }
  void set(Test T, const Word *Packed, Entry Built);
  void build(Test From, Batch &B, uint32_t State);

  const Layout &L;
  Runner Run;
  /// The root is first.
  SmallVector<Entry, 0> Entries;
  std::vector<Slot> Hashed = std::vector<Slot>(16);
  unsigned HashShift = 60;
  size_t NumHashed = 0;
  std::vector<Waiters> Waiting;
  std::vector<uint32_t> Jobs;
};

} // namespace fvs

#endif // FVS_LIB_ENGINE_MEMO_H
