//===- Memo.cpp - Results remembered by the bits that decide them ---------===//

#include "Memo.h"

using namespace fvs;

Memo::Memo(const Layout &L, unsigned NumJobs, Runner Run)
    : L(L), Run(std::move(Run)) {
  Entries.push_back({.More = Unbuilt});
  Waiting.push_back({0, NumJobs, 0});
  llvm::append_range(Jobs, llvm::seq(NumJobs));
}

namespace {
/// Appends to a vector without branching on whether to.
template <typename T> class Appender {
  static_assert(std::is_trivial_v<T>, "finish() must not overwrite the items");

public:
  explicit Appender(SmallVector<T, 0> &Items) : Items(Items) {
    End = Items.end();
  }
  void makeRoom(size_t More) {
    if (LLVM_LIKELY(End + More <= Items.data() + Items.capacity()))
      return;
    finish();
    Items.reserve(Items.size() + More);
    End = Items.end();
  }
  void appendIf(bool Wanted, T Item) {
    *End = Item;
    End += Wanted;
  }
  void restart() { End = Items.data(); }
  void finish() { Items.resize_for_overwrite(End - Items.data()); }

private:
  SmallVector<T, 0> &Items;
  T *End;
};
} // namespace

void Memo::lookUp(Batch &B) const {
  B.Hits.clear();
  B.Misses.clear();
  const Entry *Table = Entries.data();
  const Word *States = B.States;
  const size_t Stride = L.numWords();
  const uint32_t Size = B.Size;
  if (Table->More & Unbuilt) {
    for (uint32_t S = 0; S != Size; ++S)
      B.Misses.push_back({{}, S});
    return;
  }

  SmallVector<Pending, 0> Now, Later;
  Appender<Hit> Hits(B.Hits);
  Appender<Pending> Queue(Later);
  // There is room for one result and one test of this state, and Left others.
  auto Visit = [&](Test T, uint32_t S,
                   size_t Left) __attribute__((always_inline)) {
    const Word *Packed = States + S * Stride;
    for (const Entry *E = LLVM_LIKELY(T.On.Width <= MaxNarrowBits)
                              ? Table + T.Base + T.On.of(Packed)
                              : &follow(T, Packed);
         ; E = Table + E->More) {
      Hits.appendIf(E->Result, {S, E->Result});
      Queue.appendIf(E->Next.Base, {E->Next, S});
      if (LLVM_LIKELY(!E->More))
        return;
      if (E->More & Unbuilt)
        return B.Misses.push_back({T, S});
      Hits.makeRoom(Left);
      Queue.makeRoom(Left);
    }
  };
  // Each test of the root is followed to its end before the next, which keeps
  // the queue in the nearest cache.
  for (const Entry *Root = Table;; Root = Table + Root->More) {
    if (Root->Result) {
      Hits.makeRoom(Size);
      for (uint32_t S = 0; S != Size; ++S)
        Hits.appendIf(true, {S, Root->Result});
    }
    if (Test First = Root->Next; First.Base) {
      Hits.makeRoom(Size);
      Queue.makeRoom(Size);
      for (uint32_t S = 0; S != Size; ++S)
        Visit(First, S, Size);
    }
    for (Queue.finish(); !Later.empty(); Queue.finish()) {
      Now.swap(Later);
      Queue.restart();
      size_t Count = Now.size();
      Hits.makeRoom(Count);
      Queue.makeRoom(Count);
      if (NumHashed > 1 << 14)
        for (const Pending &P : Now)
          if (P.Next.On.Width > MaxNarrowBits)
            __builtin_prefetch(
                &Hashed[homeOf(keyOf(P.Next, States + P.State * Stride))]);
      for (const Pending &P : Now)
        Visit(P.Next, P.State, Count);
    }
    if (!Root->More)
      break;
  }
  Hits.finish();
}

void Memo::set(Test T, const Word *Packed, Entry Built) {
  if (T.On.Width <= MaxNarrowBits) {
    Entries[T.Base + T.On.of(Packed)] = Built;
    return;
  }
  // A small table is kept sparse, since a second probe costs a wrong guess.
  if (++NumHashed * (HashShift > 48 ? 6 : 2) > Hashed.size()) {
    --HashShift;
    for (const Slot &S :
         std::exchange(Hashed, std::vector<Slot>(2 * Hashed.size())))
      if (S.Key)
        Hashed[slotOf(S.Key)] = S;
  }
  uint64_t Key = keyOf(T, Packed);
  Hashed[slotOf(Key)] = {Key, Built};
}

/// Runs the jobs that wait at an entry, and grows the tree along one state.
void Memo::build(Test From, Batch &B, uint32_t State) {
  struct Outcome {
    uint32_t Job;
    SmallVector<Bits, 16> Fields;
    SmallVector<uint32_t, 2> Results;
  };
  const Word *Packed = B.States + size_t(State) * L.numWords();
  Waiters Here = Waiting[follow(From, Packed).More & ~Unbuilt];
  bool Remembers = !isFull();
  SmallVector<Outcome, 4> Outcomes;
  for (uint32_t Job : ArrayRef(Jobs).slice(Here.First, Here.Count)) {
    Layout::View View(L, Packed);
    Outcome &Got = Outcomes.emplace_back();
    Got.Job = Job;
    Run(Job, View, Got.Results);
    Got.Fields = std::move(View.Fields);
    for (uint32_t Result : Got.Results)
      B.Hits.push_back({State, Result});
  }
  if (!Remembers)
    return;

  struct Task {
    Test From;
    uint32_t Depth;
    SmallVector<const Outcome *, 4> Members;
  };
  SmallVector<Task, 4> Tasks = {{From, Here.Depth, {}}};
  for (const Outcome &Got : Outcomes)
    Tasks[0].Members.push_back(&Got);
  while (!Tasks.empty()) {
    Task T = Tasks.pop_back_val();
    SmallVector<uint32_t, 4> Results;
    std::map<Bits, SmallVector<const Outcome *, 4>> Forks;
    for (const Outcome *Got : T.Members)
      if (Got->Fields.size() == T.Depth)
        Results.append(Got->Results);
      else
        Forks[Got->Fields[T.Depth]].push_back(Got);

    SmallVector<Test, 4> Tests;
    for (auto &[On, Members] : Forks) {
      Tests.push_back({uint32_t(Entries.size()), On});
      Entries.append(On.Width <= MaxNarrowBits ? 1 << On.Width : 1,
                     {.More = Unbuilt | uint32_t(Waiting.size())});
      Waiting.push_back(
          {uint32_t(Jobs.size()), uint32_t(Members.size()), T.Depth + 1});
      for (const Outcome *Got : Members)
        Jobs.push_back(Got->Job);
      Tasks.push_back({Tests.back(), T.Depth + 1, std::move(Members)});
    }
    size_t Length = std::max({Results.size(), Tests.size(), size_t(1)});
    Results.resize(Length);
    Tests.resize(Length);
    auto EntryAt = [&, First = uint32_t(Entries.size())](uint32_t I) {
      return Entry{Tests[I], Results[I], I + 1 == Length ? 0 : First + I};
    };
    set(T.From, Packed, EntryAt(0));
    for (uint32_t I = 1; I != Length; ++I)
      Entries.push_back(EntryAt(I));
  }
}

Error Memo::resolve(Batch &B, function_ref<Error()> GoOn) {
  SmallVector<Test, 16> Stack;
  for (const Pending &Miss : B.Misses) {
    const Word *Packed = B.States + size_t(Miss.State) * L.numWords();
    // An earlier miss may have built this entry, and some below it.
    for (Stack.push_back(Miss.Next); !Stack.empty();) {
      Test T = Stack.pop_back_val();
      Entry E = follow(T, Packed);
      if (E.More & Unbuilt) {
        if (Error Stop = GoOn())
          return Stop;
        build(T, B, Miss.State);
        continue;
      }
      if (E.Result)
        B.Hits.push_back({Miss.State, E.Result});
      if (E.More)
        Stack.push_back({E.More, {}});
      if (E.Next.Base)
        Stack.push_back(E.Next);
    }
  }
  B.Misses.clear();
  return Error::success();
}
