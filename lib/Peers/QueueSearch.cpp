//===- QueueSearch.cpp - The runs of peers over bounded queues ------------===//

#include "QueueSearch.h"
#include "fvs/Analysis/Emptiness.h"
#include "fvs/Support/InternTable.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace fvs;
using namespace fvs::peers;

namespace {

/// Numbers the contents of one queue; 0 is the empty one.
class Contents {
public:
  struct Entry {
    Letter Head = 0;
    uint32_t Rest = 0, Length = 0;
    /// The latest push, which saves most look-ups.
    uint32_t Pushed = 0, Longer = 0;
  };
  const Entry &operator[](uint32_t Id) const { return Entries[Id]; }

  uint32_t push(uint32_t Id, Letter L) {
    if (Entries[Id].Pushed != L) {
      uint32_t Found = findLonger(Id, L);
      Entries[Id].Pushed = L;
      Entries[Id].Longer = Found;
    }
    return Entries[Id].Longer;
  }

  struct Loss {
    uint32_t Place, Left;
  };
  /// The different contents that losing one message can leave.
  ArrayRef<Loss> losses(uint32_t Id) {
    auto [Known, IsNew] = Losses.try_emplace(Id);
    Letter Previous = 0;
    for (uint32_t Place = 0, Before = 0; IsNew && Id; ++Place) {
      Entry Here = Entries[Id];
      if (std::exchange(Previous, Here.Head) != Here.Head) {
        uint32_t Left = Before;
        for (uint32_t After = Here.Rest; After; After = Entries[After].Rest)
          Left = push(Left, Entries[After].Head);
        Known->second.push_back({Place, Left});
      }
      Before = push(Before, Here.Head);
      Id = Here.Rest;
    }
    return Known->second;
  }

private:
  uint32_t findLonger(uint32_t Id, Letter L) {
    uint64_t Key = uint64_t(Id) << 32 | L;
    if (uint32_t Known = Longer.lookup(Key))
      return Known;
    Entry Old = Entries[Id];
    Entry New = {Id ? Old.Head : L, Id ? push(Old.Rest, L) : 0, Old.Length + 1};
    Entries.push_back(New);
    return Longer[Key] = Entries.size() - 1;
  }

  llvm::DenseMap<uint32_t, SmallVector<Loss, 2>> Losses;
  std::vector<Entry> Entries = {{}};
  llvm::DenseMap<uint64_t, uint32_t> Longer;
};

/// A configuration is the state of each member, the contents of each queue, and
/// one more than the state of the allowed graph.
class Search {
public:
  Search(Ensemble &All, Goal Wanted, const Graph &Allowed, unsigned Bound)
      : All(All), Wanted(Wanted), Allowed(Allowed), Bound(Bound),
        NumMembers(All.Members.size()), Queues(All.Wires.Queues.size()),
        Width(llvm::alignTo(NumMembers + Queues.size() + 1, 4)), Now(Width),
        Next(Width) {
    for (auto [Q, Wired] : llvm::zip_equal(Queues, All.Wires.Queues)) {
      Q.Ends = Wired.Ends;
      Q.Longest = Q.Ends.Capacity ? Q.Ends.Capacity : Bound;
      Q.IsShared = Wired.Senders.size() > 1;
    }
  }
  Expected<SearchResult> run(Budget &Limits);

private:
  using Config = SmallVector<uint32_t, 32>;
  struct Option : RunStep {
    /// For a loss, the contents that are left.
    StateId To = NoState;
  };
  struct Queue : Contents {
    Channel Ends;
    unsigned Longest = 0;
    bool IsShared = false;
  };
  /// A run of forced steps is stored only at its end, or after this many.
  static constexpr size_t LongestChain = 64;

  template <typename Narrow> void packAs(const Config &C);
  void pack(const Config &C);
  void load(StateId S);
  template <typename Visitor>
  bool forEachOption(const Config &C, unsigned Who, Visitor Visit);
  void apply(const Option &O);
  void flush();
  void findOptions();
  void advance(const Option &First);
  bool isFinal();
  bool isJammed();
  SearchResult found(SearchResult::Kind K, StateId Last);

  Ensemble &All;
  Goal Wanted;
  const Graph &Allowed;
  unsigned Bound, NumMembers;
  std::vector<Queue> Queues;
  unsigned Width;

  InternTable Table;
  std::vector<StateId> Parents;
  Config Now, Next;
  SmallVector<Option, 16> Open;
  /// Whether the bound keeps a send out of Open.
  bool IsBlocked = false;
  /// If set, it gets the steps that advance() takes.
  std::vector<RunStep> *Chain = nullptr;
  /// Packed successors, which are looked up together, and what they follow.
  SmallVector<uint32_t, 0> Keys, KeyEnds, Sources, Ids;
  /// Only for Goal::ExtraOrStuck.
  Graph Steps;
  llvm::BitVector MayFinish;
};

} // namespace

template <typename Narrow> void Search::packAs(const Config &C) {
  size_t Size = Keys.size();
  Keys.resize_for_overwrite(Size + Width * sizeof(Narrow) / 4);
  char *To = reinterpret_cast<char *>(Keys.data() + Size);
  const uint32_t *From = C.data();
  for (size_t I = 0, End = Width; I != End; ++I) {
    Narrow Part = From[I];
    std::memcpy(To + I * sizeof(Narrow), &Part, sizeof(Narrow));
  }
}

/// The length of a key says how wide its fields are.
void Search::pack(const Config &C) {
  uint32_t Bits = 0;
  for (uint32_t Part : C)
    Bits |= Part;
  if (Bits <= UINT8_MAX)
    packAs<uint8_t>(C);
  else if (Bits <= UINT16_MAX)
    packAs<uint16_t>(C);
  else
    packAs<uint32_t>(C);
}

void Search::load(StateId S) {
  InternTable::Key K = Table[S];
  const char *From = reinterpret_cast<const char *>(K.data());
  auto Widen = [&](auto Part) {
    for (uint32_t &To : Now) {
      std::memcpy(&Part, From, sizeof(Part));
      From += sizeof(Part);
      To = Part;
    }
  };
  if (K.size() == Width / 4)
    Widen(uint8_t());
  else if (K.size() == Width / 2)
    Widen(uint16_t());
  else
    Widen(uint32_t());
}

/// Returns whether \p Who is alone: nothing that others do can change its
/// steps, or fail to commute with them. Sends never commute where their order
/// is judged.
template <typename Visitor>
LLVM_ATTRIBUTE_ALWAYS_INLINE bool
Search::forEachOption(const Config &C, unsigned Who, Visitor Visit) {
  Machine &Own = All.Members[Who];
  const uint32_t *Held = C.data() + NumMembers;
  StateId At = C[Who];
  const Machine::Local &Here = Own.at(At);
  bool IsAlone = Wanted == Goal::Deadlock || Here.Out.empty();
  for (unsigned Q : Here.Reads) {
    IsAlone &= Held[Q] && !Queues[Q].Ends.IsLossy;
    if (Held[Q])
      for (const Machine::Arc &A : Own.take(At, Queues[Q][Held[Q]].Head))
        Visit(PeerAction::Receive, Q, A);
  }
  for (const Machine::Arc &A : Here.Out) {
    if (A.Queue == NoMember) {
      Visit(A.On == InternalLabel ? PeerAction::Internal : PeerAction::Own,
            NoMember, A);
      continue;
    }
    const Queue &Q = Queues[A.Queue];
    bool Fits = Q[Held[A.Queue]].Length < Q.Longest;
    IsAlone &= Fits && !Q.IsShared;
    if (Fits)
      Visit(PeerAction::Send, A.Queue, A);
    else if (&C == &Now && !Q.Ends.Capacity)
      IsBlocked = true;
  }
  return IsAlone;
}

LLVM_ATTRIBUTE_ALWAYS_INLINE void Search::apply(const Option &O) {
  if (Chain)
    Chain->push_back(O);
  if (O.K != PeerAction::Lose)
    Next[O.Who] = O.To;
  if (O.Queue != NoMember) {
    uint32_t &Id = Next[NumMembers + O.Queue];
    Contents &Q = Queues[O.Queue];
    Id = O.K == PeerAction::Send      ? Q.push(Id, O.What)
         : O.K == PeerAction::Receive ? Q[Id].Rest
                                      : O.To;
  }
  if (Wanted != Goal::Deadlock &&
      (O.K == PeerAction::Send || O.K == PeerAction::Own))
    Next.back() = follow(Allowed, Next.back() - 1, O.What) + 1;
}

void Search::findOptions() {
  Open.clear();
  IsBlocked = false;
  size_t Begin = 0, End = 0;
  for (unsigned Who = 0; Who != NumMembers; ++Who) {
    size_t Before = Open.size();
    bool IsAlone = forEachOption(
        Now, Who, [&](PeerAction::Kind K, unsigned Q, const Machine::Arc &A) {
          Open.emplace_back() = {{{K, Who, Q}, A.On}, A.To};
        });
    if (!IsAlone || Open.size() == Before)
      continue;
    // Receivers go first, which keeps the queues short.
    bool OnlyReceives = Open.back().K == PeerAction::Receive;
    if (OnlyReceives || !End)
      std::tie(Begin, End) = std::pair(Before, Open.size());
    if (OnlyReceives)
      break;
  }
  if (End) {
    Open.truncate(End);
    Open.erase(Open.begin(), Open.begin() + Begin);
    IsBlocked = false;
    return;
  }
  for (unsigned Q = 0; Q != Queues.size(); ++Q)
    if (Queues[Q].Ends.IsLossy)
      for (auto [Place, Left] : Queues[Q].losses(Now[NumMembers + Q]))
        Open.push_back({{{PeerAction::Lose, NoMember, Q}, Place}, Left});
}

/// Makes Next from Now: \p First, and then the steps that it forces.
void Search::advance(const Option &First) {
  std::copy_n(Now.data(), Width, Next.data());
  std::array<unsigned, 2 * LongestChain> Woken;
  size_t NumWoken = 0;
  Option Taken = First;
  for (size_t Length = 0; Length != LongestChain; ++Length) {
    apply(Taken);
    if (Taken.K != PeerAction::Lose)
      Woken[NumWoken++] = Taken.Who;
    if (Taken.K == PeerAction::Send)
      Woken[NumWoken++] = Queues[Taken.Queue].Ends.To;
    for (bool IsForced = false; !IsForced;) {
      if (!NumWoken)
        return;
      unsigned Who = Woken[--NumWoken], Count = 0;
      if (All.Members[Who].at(Next[Who]).Out.size() > 1)
        continue;
      bool IsAlone = forEachOption(
          Next, Who,
          [&](PeerAction::Kind K, unsigned Q, const Machine::Arc &A) {
            Taken = {{{K, Who, Q}, A.On}, A.To};
            ++Count;
          });
      IsForced = IsAlone && Count == 1;
    }
  }
}

void Search::flush() {
  Ids.clear();
  Table.insertAll(Keys, KeyEnds, Ids);
  auto AddStates = [&](StateId End) {
    while (Steps.numStates() < End)
      Steps.addState(MayFinish[Steps.numStates()]);
  };
  for (auto [From, To] : llvm::zip_equal(Sources, Ids)) {
    if (To == Parents.size())
      Parents.push_back(From);
    if (Wanted == Goal::ExtraOrStuck) {
      AddStates(From + 1);
      Steps.addEdge(TrueLabel, To);
    }
  }
  AddStates(MayFinish.size());
  Keys.clear();
  KeyEnds.clear();
  Sources.clear();
}

bool Search::isFinal() {
  for (unsigned Q = 0; Q != Queues.size(); ++Q)
    if (Now[NumMembers + Q])
      return false;
  for (unsigned Who = 0; Who != NumMembers; ++Who)
    if (!All.Members[Who].at(Now[Who]).IsFinal)
      return false;
  return true;
}

/// Whether some member has a message to read, and can never move again.
bool Search::isJammed() {
  for (auto [Index, Q] : llvm::enumerate(All.Wires.Queues)) {
    bool CanMove = false;
    if (Now[NumMembers + Index] &&
        All.Members[Q.Ends.To].at(Now[Q.Ends.To]).Out.empty() &&
        forEachOption(Now, Q.Ends.To,
                      [&](const auto &...) { CanMove = true; }) &&
        !CanMove)
      return true;
  }
  return false;
}

SearchResult Search::found(SearchResult::Kind K, StateId Last) {
  SearchResult Result = {K, Table.size(), Bound};
  std::vector<RunStep> Taken;
  llvm::SaveAndRestore Tracing(Chain, &Taken);
  for (StateId S = Last; S != NoState && Parents[S] != NoState;
       S = Parents[S]) {
    load(Parents[S]);
    findOptions();
    for (const Option &O : Open) {
      Taken.clear();
      advance(O);
      Keys.clear();
      pack(Next);
      if (Table[S].equals(Keys))
        break;
    }
    Result.Run.insert(Result.Run.end(), Taken.rbegin(), Taken.rend());
  }
  std::reverse(Result.Run.begin(), Result.Run.end());
  return Result;
}

Expected<SearchResult> Search::run(Budget &Limits) {
  // Once failure is certain, a better witness is worth this many more states.
  constexpr StateId Patience = 1 << 16;
  constexpr size_t BatchSize = 128;
  constexpr StringRef What = "the search of the queues";
  if (Error E = All.forEachStart([&](ArrayRef<StateId> States) {
        llvm::copy(States, Now.begin());
        Now.back() = Allowed.Starts.empty() ? 0 : Allowed.Starts[0] + 1;
        Keys.clear();
        pack(Now);
        Table.insert(Keys);
        return Limits.check(Table.size(), What);
      }))
    return E;
  Parents.assign(Table.size(), NoState);
  Keys.clear();

  bool WantsStuck = Wanted == Goal::ExtraOrStuck, WasBlocked = false;
  StateId DeadEnd = NoState, Jammed = NoState, Strayed = NoState, S = 0;
  for (; S != Table.size(); ++S) {
    if (Error E = Limits.check(Table.size(), What))
      return E;
    if (S > Patience && S - Patience > std::min({DeadEnd, Jammed, Strayed}))
      break;
    load(S);
    bool IsFinal = isFinal();
    if (IsFinal && Wanted != Goal::Deadlock &&
        (!Now.back() || !Allowed.isFinal(Now.back() - 1)))
      return found(SearchResult::Extra, S);
    findOptions();
    WasBlocked |= IsBlocked;
    if (Open.empty() && !IsBlocked && !IsFinal && Wanted != Goal::Extra) {
      if (!WantsStuck)
        return found(SearchResult::DeadEnd, S);
      DeadEnd = std::min(DeadEnd, S);
    }
    if (WantsStuck) {
      MayFinish.push_back(IsFinal || IsBlocked);
      if (Jammed == NoState && isJammed())
        Jammed = S;
      if (Strayed == NoState && !Now.back())
        Strayed = S;
    }

    for (const Option &O : Open) {
      advance(O);
      pack(Next);
      KeyEnds.push_back(Keys.size());
      Sources.push_back(S);
    }
    if (Sources.size() >= BatchSize || S + 1 == Table.size())
      flush();
  }
  flush();

  if (DeadEnd != NoState)
    return found(SearchResult::DeadEnd, DeadEnd);
  if (WantsStuck) {
    while (Steps.numStates() != Table.size())
      Steps.addState(true);
    Expected<llvm::BitVector> Live = findLiveStates(Steps, true, Limits);
    if (!Live)
      return Live.takeError();
    if (StateId Stuck = std::min<StateId>(Jammed, Live->find_first_unset());
        Stuck != NoState)
      return found(SearchResult::Stuck, Stuck);
  }
  return found(Strayed != NoState ? SearchResult::Strays
               : WasBlocked       ? SearchResult::Blocked
                                  : SearchResult::Exact,
               Strayed);
}

Expected<SearchResult> peers::searchQueues(Ensemble &All, Goal Wanted,
                                           const Graph &Allowed, unsigned Bound,
                                           Budget &Limits) {
  std::optional<SearchResult> Strayed;
  for (unsigned Tried = Wanted == Goal::Deadlock ? Bound : 1;; ++Tried) {
    Expected<SearchResult> Found =
        Search(All, Wanted, Allowed, Tried).run(Limits);
    if (!Found && Strayed) {
      llvm::consumeError(Found.takeError());
      return *Strayed;
    }
    if (!Found)
      return Found;
    // An extra conversation is real whatever steps the tables lack.
    if (Found->K != SearchResult::Extra)
      if (Error E = All.checkFaults())
        return E;
    if (Found->K == SearchResult::Strays && !Strayed)
      Strayed = *Found;
    if (Found->K != SearchResult::Blocked && Found->K != SearchResult::Strays)
      return Found;
    if (Tried >= Bound)
      return Strayed.value_or(*Found);
  }
}
