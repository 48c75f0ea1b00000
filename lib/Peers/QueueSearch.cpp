//===- QueueSearch.cpp - The runs of peers over bounded queues ------------===//

#include "QueueSearch.h"
#include "fvs/Analysis/Emptiness.h"
#include "fvs/Support/InternTable.h"

using namespace fvs;
using namespace fvs::peers;

namespace {

/// Numbers the contents of one queue; 0 is the empty one.
class Contents {
public:
  struct Entry {
    Letter Head = 0;
    uint32_t Rest = 0, Length = 0;
  };
  const Entry &operator[](uint32_t Id) const { return Entries[Id]; }

  uint32_t push(uint32_t Id, Letter L) {
    uint64_t Key = uint64_t(Id) << 32 | L;
    if (uint32_t Known = Longer.lookup(Key))
      return Known;
    Entry Old = Entries[Id];
    Entry New = {Id ? Old.Head : L, Id ? push(Old.Rest, L) : 0, Old.Length + 1};
    Entries.push_back(New);
    return Longer[Key] = Entries.size() - 1;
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
        Next(Width) {}
  Expected<SearchResult> run(Budget &Limits);

private:
  using Config = SmallVector<uint32_t, 32>;
  struct Option : RunStep {
    /// For a loss, the contents that are left.
    StateId To = NoState;
  };
  using Options = SmallVector<Option, 16>;
  /// A run of forced steps is stored only at its end, or after this many.
  static constexpr size_t LongestChain = 64;

  template <typename Narrow> void packAs(const Config &C);
  void pack(const Config &C);
  void load(StateId S);
  bool addOptions(const Config &C, unsigned Who, Options &Into);
  bool isAlone(const Config &C, unsigned Who, bool MaySend);
  void apply(Config &C, const Option &O);
  void findOptions();
  void advance(const Option &First);
  bool isFinal();
  bool isJammed();
  SearchResult found(SearchResult::Kind K, StateId Last);

  Ensemble &All;
  Goal Wanted;
  const Graph &Allowed;
  unsigned Bound, NumMembers;
  std::vector<Contents> Queues;
  unsigned Width;

  InternTable Table;
  std::vector<StateId> Parents;
  Config Now, Next;
  Options Open, Forced;
  /// Whether the bound keeps a send out of Open.
  bool IsBlocked = false;
  SmallVector<RunStep, LongestChain> Chain;
  /// Packed configurations, back to back.
  SmallVector<uint32_t, 0> Keys;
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

/// Returns whether the bound blocks a send.
bool Search::addOptions(const Config &C, unsigned Who, Options &Into) {
  Machine &Own = All.Members[Who];
  const Machine::Local &Here = Own.at(C[Who]);
  for (unsigned Q : Here.Reads)
    if (uint32_t Id = C[NumMembers + Q])
      for (Machine::Arc A : Own.take(C[Who], Queues[Q][Id].Head))
        Into.push_back({{{PeerAction::Receive, Who, Q}, A.On}, A.To});
  bool Blocks = false;
  for (Machine::Arc A : Here.Out) {
    PeerAction::Kind K = A.Queue != NoMember     ? PeerAction::Send
                         : A.On == InternalLabel ? PeerAction::Internal
                                                 : PeerAction::Own;
    if (K == PeerAction::Send) {
      unsigned Capacity = All.Wires.Queues[A.Queue].Ends.Capacity;
      if (Queues[A.Queue][C[NumMembers + A.Queue]].Length >=
          (Capacity ? Capacity : Bound)) {
        Blocks |= !Capacity;
        continue;
      }
    }
    Into.push_back({{{K, Who, A.Queue}, A.On}, A.To});
  }
  return Blocks;
}

/// Whether nothing that others do can change the steps of \p Who, or fail to
/// commute with them. Sends never commute where their order is judged.
bool Search::isAlone(const Config &C, unsigned Who, bool MaySend) {
  const Machine::Local &Here = All.Members[Who].at(C[Who]);
  if (!MaySend && !Here.Out.empty())
    return false;
  for (unsigned Q : Here.Reads)
    if (!C[NumMembers + Q] || All.Wires.Queues[Q].Ends.IsLossy)
      return false;
  return llvm::all_of(Here.Out, [&](Machine::Arc A) {
    if (A.Queue == NoMember)
      return true;
    const Wiring::Queue &Q = All.Wires.Queues[A.Queue];
    return Q.Senders.size() == 1 &&
           Queues[A.Queue][C[NumMembers + A.Queue]].Length <
               (Q.Ends.Capacity ? Q.Ends.Capacity : Bound);
  });
}

void Search::apply(Config &C, const Option &O) {
  Chain.push_back(O);
  if (O.K != PeerAction::Lose)
    C[O.Who] = O.To;
  if (O.Queue != NoMember) {
    uint32_t &Id = C[NumMembers + O.Queue];
    Contents &Q = Queues[O.Queue];
    Id = O.K == PeerAction::Send      ? Q.push(Id, O.What)
         : O.K == PeerAction::Receive ? Q[Id].Rest
                                      : O.To;
  }
  if (Wanted != Goal::Deadlock &&
      (O.K == PeerAction::Send || O.K == PeerAction::Own))
    C.back() = follow(Allowed, C.back() - 1, O.What) + 1;
}

void Search::findOptions() {
  Open.clear();
  IsBlocked = false;
  // Receivers go first, which keeps the queues short.
  for (bool MaySend : {false, true})
    for (unsigned Who = 0; Who != NumMembers; ++Who) {
      if (MaySend && Wanted != Goal::Deadlock)
        break;
      if (isAlone(Now, Who, MaySend))
        addOptions(Now, Who, Open);
      if (!Open.empty())
        return;
    }
  for (unsigned Who = 0; Who != NumMembers; ++Who)
    IsBlocked |= addOptions(Now, Who, Open);
  for (unsigned Q = 0; Q != Queues.size(); ++Q)
    if (All.Wires.Queues[Q].Ends.IsLossy)
      for (auto [Place, Left] : Queues[Q].losses(Now[NumMembers + Q]))
        Open.push_back({{{PeerAction::Lose, NoMember, Q}, Place}, Left});
}

/// Makes Next from Now: \p First, and then the steps that it forces.
void Search::advance(const Option &First) {
  std::copy_n(Now.data(), Width, Next.data());
  Chain.clear();
  SmallVector<unsigned, 8> Woken;
  auto Take = [&](const Option &O) {
    apply(Next, O);
    if (O.K != PeerAction::Lose)
      Woken.push_back(O.Who);
    if (O.K == PeerAction::Send)
      Woken.push_back(All.Wires.Queues[O.Queue].Ends.To);
  };
  for (Take(First); !Woken.empty() && Chain.size() < LongestChain;) {
    unsigned Who = Woken.pop_back_val();
    if (!isAlone(Next, Who, Wanted == Goal::Deadlock))
      continue;
    Forced.clear();
    addOptions(Next, Who, Forced);
    if (Forced.size() == 1)
      Take(Forced[0]);
  }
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
    if (!Now[NumMembers + Index] || !isAlone(Now, Q.Ends.To, false))
      continue;
    Forced.clear();
    addOptions(Now, Q.Ends.To, Forced);
    if (Forced.empty())
      return true;
  }
  return false;
}

SearchResult Search::found(SearchResult::Kind K, StateId Last) {
  SearchResult Result = {K, Table.size(), Bound};
  for (StateId S = Last; S != NoState && Parents[S] != NoState;
       S = Parents[S]) {
    load(Parents[S]);
    findOptions();
    for (const Option &O : Open) {
      advance(O);
      Keys.clear();
      pack(Next);
      if (Table[S].equals(Keys))
        break;
    }
    Result.Run.insert(Result.Run.end(), Chain.rbegin(), Chain.rend());
  }
  std::reverse(Result.Run.begin(), Result.Run.end());
  return Result;
}

Expected<SearchResult> Search::run(Budget &Limits) {
  // Once failure is certain, a better witness is worth this many more states.
  constexpr StateId Patience = 1 << 16;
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

  // Its final states are those from which the peers finish, or may.
  Graph Steps;
  bool WantsStuck = Wanted == Goal::ExtraOrStuck, WasBlocked = false;
  StateId DeadEnd = NoState, Jammed = NoState, Strayed = NoState, S = 0;
  struct Waiting {
    uint32_t End, Hash;
  };
  SmallVector<Waiting, 32> Batch;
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
      Steps.addState(IsFinal || IsBlocked);
      if (Jammed == NoState && isJammed())
        Jammed = S;
      if (Strayed == NoState && !Now.back())
        Strayed = S;
    }

    Keys.clear();
    Batch.clear();
    for (const Option &O : Open) {
      advance(O);
      size_t Begin = Keys.size();
      pack(Next);
      uint32_t Hash = InternTable::hash(ArrayRef(Keys).drop_front(Begin));
      Table.prefetch(Hash);
      Batch.push_back({uint32_t(Keys.size()), Hash});
    }
    uint32_t Begin = 0;
    for (Waiting W : Batch) {
      StateId To =
          Table.insert({Keys.data() + Begin, Keys.data() + W.End}, W.Hash);
      Begin = W.End;
      if (To == Parents.size())
        Parents.push_back(S);
      if (WantsStuck)
        Steps.addEdge(TrueLabel, To);
    }
  }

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

Chart peers::drawRun(const Module &M, const Post &Mail, const Wiring &Wires,
                     ArrayRef<RunStep> Run, size_t CycleLength) {
  Chart C;
  std::vector<unsigned> LaneOf(Mail.Members.size());
  for (unsigned Who : Mail.inOrder(M)) {
    LaneOf[Who] = C.Lanes.size();
    C.Lanes.push_back(Mail.name(Who));
  }
  if (CycleLength)
    C.LoopStart = Run.size() - CycleLength;
  std::vector<std::vector<Chart::Row>> Waiting(Wires.Queues.size());
  unsigned Sent = 0;
  for (const RunStep &S : Run) {
    if (S.K == PeerAction::Send) {
      C.Rows.push_back({S.K, LaneOf[S.Who], LaneOf[Mail[S.What].To], ++Sent,
                        Mail.text(S.What)});
      Waiting[S.Queue].push_back(C.Rows.back());
    } else if (S.K == PeerAction::Receive || S.K == PeerAction::Lose) {
      auto Taken =
          Waiting[S.Queue].begin() + (S.K == PeerAction::Lose ? S.What : 0);
      C.Rows.push_back(*Taken);
      C.Rows.back().K = S.K;
      Waiting[S.Queue].erase(Taken);
    } else {
      C.Rows.push_back(
          {S.K, LaneOf[S.Who], LaneOf[S.Who], 0,
           S.K == PeerAction::Own ? Mail.text(S.What) : "an internal step"});
    }
  }
  return C;
}

std::string peers::describeUnread(const Chart &C) {
  std::string Text;
  std::vector<const Chart::Row *> Unread = C.unread();
  for (auto [Lane, Name] : llvm::enumerate(C.Lanes)) {
    std::string Separator = "; " + Name + " has not read ";
    for (const Chart::Row *R : Unread)
      if (R->To == Lane)
        Text += std::exchange(Separator, ", ") + R->Text;
  }
  return Text;
}

void peers::reportSearch(const Module &M, const Ensemble &All,
                         const SearchResult &Found, const Twine &Detail,
                         Finding &F, PeerFacts &Facts) {
  F.States = Found.States;
  Facts.Queues.Bound = All.Wires.isBounded() ? 0 : Found.Bound;
  if (Found.K == SearchResult::Blocked) {
    F.Detail = "nothing goes wrong with queues of up to " +
               std::to_string(Found.Bound) +
               ", but they can grow longer (--queue-bound)";
    return;
  }
  Facts.Argument = "search";
  F.Result = Found.hasRun() ? Verdict::Fails : Verdict::Holds;
  if (!Found.hasRun())
    return;
  F.Witness.emplace();
  for (const RunStep &S : Found.Run)
    if (S.K == PeerAction::Send || S.K == PeerAction::Own)
      F.Witness->Prefix.push_back(All.Mail[S.What].Sent);
  Facts.Run = drawRun(M, All.Mail, All.Wires, Found.Run);
  F.Detail = Detail.str() + describeUnread(*Facts.Run);
}
