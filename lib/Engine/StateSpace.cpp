//===- StateSpace.cpp - The reachable states of a system ------------------===//
//
// A round takes some chunks of the frontier. Threads expand a chunk each, and
// sort the successors by shard; then they fill a shard each, taking the chunks
// in order. The sizes are fixed, so the threads' number changes nothing.
//
//===----------------------------------------------------------------------===//

#include "fvs/Engine/StateSpace.h"
#include "Effects.h"
#include "StateTable.h"
#include "fvs/Engine/Growth.h"
#include "fvs/Support/HugePages.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/Parallel.h"

using namespace fvs;

static constexpr unsigned NumShards = StateTable::NumShards;
static constexpr size_t ChunksPerRound = 32;

/// Makes room for \p More items at the end of a large array.
template <typename T> static T *extend(SmallVector<T, 0> &Items, size_t More) {
  size_t Size = Items.size();
  if (Size + More > Items.capacity()) {
    Items.reserve(Size + More);
    adviseHugePages(Items.data(), Items.capacity_in_bytes());
  }
  Items.resize_for_overwrite(Size + More);
  return Items.data() + Size;
}

class StateSpace::Search {
public:
  Search(StateSpace &Space, Options Wanted, Budget &Limits)
      : Space(Space), Wanted(Wanted), Limits(Limits), L(Space.Sys),
        What(("'" + Space.Sys.unit().Name + "'").str()),
        ChunkSize(std::clamp((1U << 18) / std::max(Space.Pieces.NumActions, 1U),
                             16U, 1024U)) {}

  Error grow(uint64_t Enough);
  Path pathTo(StateId S);
  Expected<std::vector<uint32_t>>
  observe(function_ref<uint32_t(StateView &)> Probe);
  State state(StateId S) const { return L.unpack(packed(S)); }

private:
  struct alignas(64) Chunk : Memo::Batch {
    StateId First = 0;
    bool IsSorted = false;
    /// The successors, and their ids, by shard.
    std::array<SmallVector<Word, 0>, NumShards> Targets;
    std::array<SmallVector<uint32_t, 0>, NumShards> Ids;
    /// By state.
    SmallVector<uint32_t, 0> Degrees;
    SmallVector<uint8_t, 0> Final;
    /// For each hit that is a step, its shard.
    SmallVector<uint8_t, 0> Shards;
    SmallVector<Memo::Hit, 0> Remarks;
    std::vector<Note> Notes;
  };

  const Word *packed(StateId S) const {
    return States.data() + size_t(S) * L.numWords();
  }
  void forEach(size_t Count, bool IsLarge, function_ref<void(size_t)> Body);
  Error start();
  Error expandRound();
  void sortByShard(Chunk &C);
  void takeNotes(Chunk &C);
  Error insert(llvm::MutableArrayRef<Chunk> Round);
  Error storeArcs(llvm::MutableArrayRef<Chunk> Round);
  void keep(Note N);

  StateSpace &Space;
  Options Wanted;
  Budget &Limits;
  Layout L;
  std::string What;
  size_t ChunkSize;
  std::optional<Effects> Does;
  std::optional<StateTable> Table;
  SmallVector<Word, 0> States;
  std::vector<Chunk> Chunks;
  std::array<StateTable::Added, NumShards> Added;
  /// The final id of each shard's first new state, less the round's first.
  std::array<uint32_t, NumShards> Offsets = {};
  llvm::DenseSet<std::pair<unsigned, unsigned>> Noted;
};

void StateSpace::Search::forEach(size_t Count, bool IsLarge,
                                 function_ref<void(size_t)> Body) {
  if (IsLarge && Wanted.Threads > 1)
    return llvm::parallelFor(0, Count, Body);
  for (size_t I = 0; I != Count; ++I)
    Body(I);
}

void StateSpace::Search::keep(Note N) {
  unsigned Sort = N.K;
  if (N.K == Note::Fault)
    Sort += Space.Moves[N.Made].Fault->K != Failure::ModelError;
  if (Wanted.KeepGraph || Noted.insert({Sort, N.Invariant}).second)
    Space.Notes.push_back(N);
}

Error StateSpace::Search::start() {
  L.widen();
  Space.NumStates = Space.NumExpanded = 0;
  Space.Levels = {0};
  Space.Moves.clear();
  Space.Notes.clear();
  Space.Arcs.clear();
  Space.ArcStarts = {0};
  Space.Final.clear();
  States.clear();
  Noted.clear();
  Does.emplace(Space.Sys, Space.Pieces, L, Space.Moves);
  Table.emplace(L.numWords(), Wanted.KeepGraph);

  Chunk Starts;
  SmallVector<Word> Packed(L.numWords());
  uint64_t Count = 0;
  if (Error E = Space.Sys.forEachStart([&](const Successor &Start) {
        if (Start.Fault) {
          keep({.K = Note::Fault, .Made = Does->intern(Start)});
          return Limits.check(Count, What);
        }
        L.pack(Start.To, Packed.data());
        uint64_t Hash = StateTable::hash(Packed.data(), Packed.size());
        Starts.Targets[StateTable::shardOf(Hash)].append(Packed);
        return Limits.check(++Count, What);
      }))
    return E;
  if (L.hasOverflowed())
    return start();
  if (Error E = insert(Starts))
    return E;
  Space.Levels.push_back(Space.NumStates);
  Space.HasStarted = true;
  return Error::success();
}

void StateSpace::Search::sortByShard(Chunk &C) {
  for (auto &Targets : C.Targets)
    Targets.clear();
  C.Degrees.assign(C.Size, 0);
  C.Final.assign(C.Size, Space.Sys.unit().Shows.IsEndless);
  C.Shards.resize_for_overwrite(C.Hits.size());
  C.Remarks.clear();
  withWidth(L.numWords(), [&](auto Width) {
    const Word *From = C.States;
    const Mask *Masks = Does->masks();
    uint32_t *Degrees = C.Degrees.data();
    uint8_t *Shard = C.Shards.data();
    std::array<Word, 2> Narrow;
    SmallVector<Word, 0> Wide(Width > 2 ? size_t(Width) : 0);
    Word *To = Width > 2 ? Wide.data() : Narrow.data();
    for (Memo::Hit H : C.Hits) {
      if (LLVM_UNLIKELY(H.What & Effects::RemarkBit)) {
        if (H.What == Effects::IsFinal)
          C.Final[H.State] = true;
        else
          C.Remarks.push_back(H);
        continue;
      }
      const Mask *Effect = Masks + size_t(H.What) * Width;
      for (size_t I = 0; I != Width; ++I)
        To[I] = Effect[I].apply(From[H.State * Width + I]);
      unsigned Index = StateTable::shardOf(StateTable::hash(To, Width));
      for (size_t I = 0; I != Width; ++I)
        C.Targets[Index].push_back(To[I]);
      ++Degrees[H.State];
      *Shard++ = Index;
    }
  });
  takeNotes(C);
  C.IsSorted = true;
}

void StateSpace::Search::takeNotes(Chunk &C) {
  auto Order = [&](Memo::Hit H) {
    const Effects::Remark &R = Does->remark(H.What);
    return std::tuple(H.State, R.Says.Invariant, R.Part, H.What);
  };
  llvm::sort(C.Remarks,
             [&](Memo::Hit A, Memo::Hit B) { return Order(A) < Order(B); });
  C.Notes.clear();
  bool IsEndless = Space.Sys.unit().Shows.IsEndless;
  const Memo::Hit *Next = C.Remarks.begin();
  for (uint32_t S = 0; S != C.Size; ++S) {
    bool IsStuck = !C.Degrees[S] && (IsEndless || !C.Final[S]);
    // An invariant has the value of its first part that is not true.
    for (unsigned Last = Note::NoInvariant;
         Next != C.Remarks.end() && Next->State == S; ++Next) {
      const Effects::Remark &R = Does->remark(Next->What);
      IsStuck &= !R.Excuses;
      if (std::exchange(Last, R.Says.Invariant) == R.Says.Invariant &&
          Last != Note::NoInvariant)
        continue;
      C.Notes.push_back(R.Says);
      C.Notes.back().At = C.First + S;
    }
    if (IsStuck)
      C.Notes.push_back({.At = C.First + S});
  }
}

Error StateSpace::Search::insert(llvm::MutableArrayRef<Chunk> Round) {
  size_t Words = L.numWords(), Total = 0;
  StateTable::Counts Coming = {};
  for (const Chunk &C : Round)
    for (unsigned Shard = 0; Shard != NumShards; ++Shard)
      Coming[Shard] += C.Targets[Shard].size();
  for (size_t &Count : Coming)
    if (Count)
      Total += Count /= Words;
  if (States.size() + Total * Words > Budget::MostStates)
    return limitError(What + " has too many states to number");
  if (Error E = Table->reserve(
          Coming,
          [&](size_t Bytes) {
            return Bytes < 1 << 20 ? Error::success()
                                   : Limits.poll(Space.NumStates, What, Bytes);
          },
          [&](size_t Count, function_ref<void(size_t)> Body) {
            forEach(Count, Space.NumStates > 1 << 15, Body);
          }))
    return E;

  forEach(NumShards, Total > 1 << 14, [&](size_t Shard) {
    StateTable::Added &New = Added[Shard];
    New.States.clear();
    New.Ids.clear();
    for (Chunk &C : Round) {
      if (C.Targets[Shard].empty())
        continue;
      if (Wanted.KeepGraph)
        C.Ids[Shard].resize_for_overwrite(C.Targets[Shard].size() / Words);
      Table->insert(Shard, C.Targets[Shard], New, Space.NumStates,
                    Wanted.KeepGraph ? C.Ids[Shard].data() : nullptr);
    }
  });
  uint32_t Count = 0;
  for (auto [Offset, New] : llvm::zip_equal(Offsets, Added)) {
    Offset = Count;
    if (New.States.empty())
      continue;
    llvm::copy(New.States, extend(States, New.States.size()));
    Count += New.States.size() / Words;
  }
  if (Wanted.KeepGraph)
    forEach(NumShards, Count > 1 << 14, [&](size_t Shard) {
      StateTable::renumber(Added[Shard], Space.NumStates + Offsets[Shard]);
    });
  Space.NumStates += Count;
  return Error::success();
}

Error StateSpace::Search::storeArcs(llvm::MutableArrayRef<Chunk> Round) {
  uint64_t End = Space.Arcs.size();
  for (Chunk &C : Round) {
    uint32_t *Ends = extend(Space.ArcStarts, C.Size);
    // From here on, Degrees says where each state's next arc goes.
    for (uint32_t S = 0; S != C.Size; ++S)
      Ends[S] = End += std::exchange(C.Degrees[S], End);
    llvm::append_range(Space.Final, C.Final);
  }
  if (End > Budget::MostStates)
    return limitError(What + " has too many steps to store");
  extend(Space.Arcs, End - Space.Arcs.size());
  StateId FirstNew = Space.NumStates - Offsets.back() - Added.back().Ids.size();
  forEach(Round.size(), Round.size() > 2, [&](size_t Index) {
    Chunk &C = Round[Index];
    std::array<const uint32_t *, NumShards> Next;
    for (unsigned Shard = 0; Shard != NumShards; ++Shard)
      Next[Shard] = C.Ids[Shard].data();
    const uint8_t *Shard = C.Shards.data();
    for (Memo::Hit H : C.Hits) {
      if (H.What & Effects::RemarkBit)
        continue;
      StateId To = *Next[*Shard]++;
      To += Offsets[*Shard++] & -uint32_t(To >= FirstNew);
      Space.Arcs[C.Degrees[H.State]++] = {Does->move(H.What), To};
    }
  });
  return Error::success();
}

Error StateSpace::Search::expandRound() {
  StateId First = Space.NumExpanded;
  size_t Count =
      std::min<size_t>(Space.Levels.back() - First, ChunksPerRound * ChunkSize);
  size_t NumChunks = llvm::divideCeil(Count, ChunkSize);
  if (Chunks.size() < NumChunks)
    Chunks.resize(NumChunks);
  auto Round = llvm::MutableArrayRef(Chunks).take_front(NumChunks);
  Does->forgetPassing();
  forEach(NumChunks, NumChunks > 2, [&](size_t Index) {
    Chunk &C = Round[Index];
    C.First = First + Index * ChunkSize;
    C.States = packed(C.First);
    C.Size = std::min(ChunkSize, Count - Index * ChunkSize);
    C.IsSorted = false;
    Does->Known->lookUp(C);
    if (C.Misses.empty())
      sortByShard(C);
  });
  size_t Unsorted = 0;
  for (Chunk &C : Round) {
    Unsorted += !C.IsSorted;
    if (Error E = Does->Known->resolve(
            C, [&] { return Limits.check(Space.NumStates, What); }))
      return E;
  }
  if (L.hasOverflowed())
    return start();
  forEach(NumChunks, Unsorted > 2, [&](size_t Index) {
    if (!Round[Index].IsSorted)
      sortByShard(Round[Index]);
  });

  if (Error E = insert(Round))
    return E;
  if (Error E = Wanted.KeepGraph ? storeArcs(Round) : Error::success())
    return E;
  for (const Chunk &C : Round)
    for (Note N : C.Notes)
      keep(N);
  Space.NumExpanded += Count;
  if (Space.NumExpanded == Space.Levels.back())
    Space.Levels.push_back(Space.NumStates);
  return Count < ChunkSize ? Limits.check(Space.NumStates, What)
                           : Limits.poll(Space.NumStates, What);
}

Error StateSpace::Search::grow(uint64_t Enough) {
  if (Error E = Space.HasStarted ? Error::success() : start())
    return E;
  while (!Space.isComplete() && (Space.NumExpanded < Enough ||
                                 Space.NumExpanded != Space.Levels.end()[-2]))
    if (Error E = expandRound())
      return E;
  if (Space.isComplete()) {
    Table.reset();
    Chunks.clear();
  }
  return Error::success();
}

StateSpace::Path StateSpace::Search::pathTo(StateId S) {
  Path Result{{S}, {}};
  size_t Words = L.numWords();
  size_t Level = llvm::upper_bound(Space.Levels, S) - Space.Levels.begin() - 1;
  Memo::Batch B;
  for (; Level; --Level) {
    const Word *Target = packed(Result.States.back());
    std::optional<Arc> Best;
    for (StateId First = Space.Levels[Level - 1]; !Best; First += B.Size) {
      assert(First < Space.Levels[Level] && "a state has a parent");
      B.States = packed(First);
      B.Size = std::min<size_t>(ChunkSize, Space.Levels[Level] - First);
      Does->forgetPassing();
      Does->Known->lookUp(B);
      llvm::cantFail(Does->Known->resolve(B, Error::success));
      for (Memo::Hit H : B.Hits) {
        if (H.What & Effects::RemarkBit)
          continue;
        const Word *From = B.States + H.State * Words;
        const Mask *Effect = Does->masks() + Words * H.What;
        size_t I = 0;
        while (I != Words && Effect[I].apply(From[I]) == Target[I])
          ++I;
        // Going backwards, taking the last move puts the path in written order.
        if (I == Words &&
            (!Best || Space.isBefore(Best->Made, Does->move(H.What))))
          Best = {Does->move(H.What), First + H.State};
      }
    }
    Result.States.push_back(Best->To);
    Result.Moves.push_back(Best->Made);
  }
  std::reverse(Result.States.begin(), Result.States.end());
  std::reverse(Result.Moves.begin(), Result.Moves.end());
  return Result;
}

Expected<std::vector<uint32_t>>
StateSpace::Search::observe(function_ref<uint32_t(StateView &)> Probe) {
  Memo Known(L, 1, [&](unsigned, Layout::View &S, auto &Results) {
    Results.push_back(Probe(S) + 1);
  });
  std::vector<uint32_t> Values(Space.NumStates);
  Memo::Batch B;
  for (StateId First = 0; First != Space.NumStates; First += B.Size) {
    B.States = packed(First);
    B.Size = std::min<size_t>(1024, Space.NumStates - First);
    Known.lookUp(B);
    if (Error E = Known.resolve(B, [&] { return Limits.check(0, What); }))
      return E;
    for (Memo::Hit H : B.Hits)
      Values[First + H.State] = H.What - 1;
  }
  return Values;
}

StateSpace::StateSpace(System &Sys, System::Pieces Pieces)
    : Sys(Sys), Pieces(std::move(Pieces)) {}
StateSpace::~StateSpace() = default;

Expected<std::unique_ptr<StateSpace>>
StateSpace::create(System &Sys, Options Wanted, Budget &Limits) {
  if (Sys.slots().size() > Layout::MaxFields)
    return limitError("'" + Sys.unit().Name + "' has more than " +
                      Twine(Layout::MaxFields - 1) +
                      " variables, which is too many to search");
  Expected<System::Pieces> Pieces = Sys.split();
  if (!Pieces)
    return Pieces.takeError();
  if (Wanted.Threads > 1)
    llvm::parallel::strategy = llvm::hardware_concurrency(Wanted.Threads);
  std::unique_ptr<StateSpace> Space(new StateSpace(Sys, std::move(*Pieces)));
  Space->Impl = std::make_unique<Search>(*Space, Wanted, Limits);
  return Space;
}

Error StateSpace::grow(uint64_t Enough) {
  return llvm::handleErrors(Impl->grow(Enough), [&](const LimitError &E) {
    return limitError(
        E.getMessage() +
        describeGrowth(Sys, NumStates, [&](size_t S) { return state(S); }));
  });
}

State StateSpace::state(StateId S) const { return Impl->state(S); }
StateSpace::Path StateSpace::pathTo(StateId S) { return Impl->pathTo(S); }

Expected<std::vector<uint32_t>>
StateSpace::observe(function_ref<uint32_t(StateView &)> Probe) {
  return Impl->observe(Probe);
}

bool StateSpace::isBefore(MoveId A, MoveId B) const {
  const Move &Left = Moves[A], &Right = Moves[B];
  if (Left.Origin != Right.Origin || Left.Taken.Ev != Right.Taken.Ev)
    return std::pair(Left.Origin, A) < std::pair(Right.Origin, B);
  return Left.Taken.Args < Right.Taken.Args;
}
