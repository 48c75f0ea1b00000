//===- Constellations.cpp - Bisimulation in O(m log n) --------------------===//
//
// After Jansen, Groote, Keiren and Wijs, "An O(m log n) algorithm for branching
// bisimilarity on labelled transition systems" (TACAS 2020); without silent
// edges it is Paige and Tarjan's. Blocks are grouped into constellations, and
// a choice is an action with the constellation that it leads to. A silent edge
// within a constellation is no choice. A state is at the bottom if it has no
// silent edge within its block, and a block is stable if each such state has
// every choice that any of its states has.
//
// A small block leaves its constellation, and the blocks with edges into it
// are split. Each split searches for both parts in step, and moves the one that
// is found first, so that it costs no more than the lighter part weighs.
//
//===----------------------------------------------------------------------===//

#include "Refine.h"
#include "llvm/ADT/MapVector.h"
#include <map>

using namespace fvs;

namespace {

/// Actions that no label has. A final state has a loop with the last.
enum : uint32_t { Silent = UINT32_MAX - 4, Diverges, Ends };

/// An action above a constellation.
using Choice = uint64_t;
constexpr Choice NoChoice = UINT64_MAX;
Choice choiceOf(uint32_t Action, uint32_t Constellation) {
  return Choice(Action) << 32 | Constellation;
}

/// Gives one state after another, and then NoState.
using Seeds = function_ref<StateId()>;

class Splitter {
public:
  Splitter(const Graph &G, ArrayRef<uint32_t> Actions, bool IsBranching,
           std::vector<uint32_t> &BlockOf);
  Error run(Budget &Limits);

private:
  struct Move {
    StateId From, To;
    uint32_t Action;
    /// Its slice, and its position there.
    Choice In = NoChoice;
    uint32_t Position = 0;
  };
  struct State {
    SmallVector<EdgeId, 2> Out, In;
    uint32_t NumInert = 0, Position = 0;
    /// During a split: its inert edges into the part without the choice, and
    /// whether it is known to be in the other.
    uint32_t NumLost = 0;
    bool Reaches = false;
  };
  /// The moves that give one block one choice.
  struct Slice {
    SmallVector<EdgeId, 2> Moves;
    uint32_t Position = 0;
  };
  struct Block {
    uint32_t Constellation = 0;
    SmallVector<StateId, 2> Bottom, Upper;
    SmallVector<Choice, 2> Choices;
    size_t size() const { return Bottom.size() + Upper.size(); }
  };

  void place(EdgeId Id);
  void displace(EdgeId Id);
  void enter(StateId S);
  void leave(StateId S);
  void suspect(StateId S);
  void moveOut(uint32_t B, ArrayRef<StateId> Part);
  void split(Seeds With, Seeds Without, function_ref<bool(StateId)> Has);
  void splitBy(uint32_t B, Choice Wanted);
  void splitOff(ArrayRef<StateId> Bottom, ArrayRef<Choice> Own);
  void stabilize();
  void detach(uint32_t B);

  std::vector<uint32_t> &BlockOf;
  std::vector<Move> Moves;
  std::vector<State> States;
  std::vector<Block> Blocks;
  /// The blocks of each constellation, and those that have several.
  std::vector<SmallVector<uint32_t, 2>> Constellations;
  std::vector<uint32_t> Compound;
  llvm::DenseMap<std::pair<uint32_t, Choice>, Slice> Slices;
  /// How many moves give a state a choice.
  llvm::DenseMap<std::pair<StateId, Choice>, uint32_t> Counts;
  /// The states that are new at the bottom, and so may lack any choice.
  std::vector<StateId> Suspects;
};

} // namespace

Splitter::Splitter(const Graph &G, ArrayRef<uint32_t> Actions, bool IsBranching,
                   std::vector<uint32_t> &BlockOf)
    : BlockOf(BlockOf), States(G.numStates()),
      Blocks(*llvm::max_element(BlockOf) + 1),
      Constellations{llvm::to_vector<2>(llvm::seq<uint32_t>(Blocks.size()))} {
  auto Add = [&](StateId From, StateId To, uint32_t Action) {
    States[From].Out.push_back(Moves.size());
    States[To].In.push_back(Moves.size());
    States[From].NumInert += Action == Silent && BlockOf[From] == BlockOf[To];
    Moves.push_back({From, To, Action});
    place(Moves.size() - 1);
  };
  for (StateId S : G.states()) {
    for (EdgeId Id : G.edgeIds(S)) {
      Edge E = G.edge(Id);
      uint32_t Action = Actions.empty() ? E.On : Actions[Id];
      if (IsBranching && Action == InternalLabel)
        Action = E.To == S ? Diverges : Silent;
      Add(S, E.To, Action);
    }
    if (G.isFinal(S))
      Add(S, S, Ends);
    enter(S);
    suspect(S);
  }
  if (Blocks.size() > 1)
    Compound.push_back(0);
}

/// Puts a move into the slice that it belongs to now, if any.
void Splitter::place(EdgeId Id) {
  Move &M = Moves[Id];
  Block &B = Blocks[BlockOf[M.From]];
  uint32_t Target = Blocks[BlockOf[M.To]].Constellation;
  if (M.Action == Silent && Target == B.Constellation)
    return;
  M.In = choiceOf(M.Action, Target);
  ++Counts[{M.From, M.In}];
  Slice &Own = Slices[{BlockOf[M.From], M.In}];
  if (Own.Moves.empty()) {
    Own.Position = B.Choices.size();
    B.Choices.push_back(M.In);
  }
  M.Position = Own.Moves.size();
  Own.Moves.push_back(Id);
}

void Splitter::displace(EdgeId Id) {
  Move &M = Moves[Id];
  Choice Old = std::exchange(M.In, NoChoice);
  if (Old == NoChoice)
    return;
  if (auto Count = Counts.find({M.From, Old}); !--Count->second)
    Counts.erase(Count);
  uint32_t B = BlockOf[M.From];
  auto It = Slices.find({B, Old});
  auto &[List, Position] = It->second;
  Moves[List[M.Position] = List.back()].Position = M.Position;
  List.pop_back();
  if (!List.empty())
    return;
  auto &Choices = Blocks[B].Choices;
  Slices.find({B, Choices[Position] = Choices.back()})->second.Position =
      Position;
  Choices.pop_back();
  Slices.erase(It);
}

void Splitter::enter(StateId S) {
  Block &B = Blocks[BlockOf[S]];
  auto &List = States[S].NumInert ? B.Upper : B.Bottom;
  States[S].Position = List.size();
  List.push_back(S);
}

void Splitter::leave(StateId S) {
  Block &B = Blocks[BlockOf[S]];
  auto &List = States[S].NumInert ? B.Upper : B.Bottom;
  uint32_t Position = States[S].Position;
  States[List[Position] = List.back()].Position = Position;
  List.pop_back();
}

void Splitter::suspect(StateId S) {
  if (!States[S].NumInert)
    Suspects.push_back(S);
}

/// Makes \p Part of block \p B a new block.
void Splitter::moveOut(uint32_t B, ArrayRef<StateId> Part) {
  uint32_t New = Blocks.size(), Constellation = Blocks[B].Constellation;
  Blocks.push_back({Constellation});
  Constellations[Constellation].push_back(New);
  if (Constellations[Constellation].size() == 2)
    Compound.push_back(Constellation);
  for (StateId S : Part) {
    leave(S);
    for (EdgeId Id : States[S].Out)
      displace(Id);
    BlockOf[S] = New;
    for (EdgeId Id : States[S].Out)
      place(Id);
    enter(S);
  }
  for (StateId S : Part)
    for (EdgeId Id : llvm::concat<EdgeId>(States[S].Out, States[S].In)) {
      const Move &M = Moves[Id];
      if (M.Action != Silent || BlockOf[M.From == S ? M.To : M.From] != B)
        continue;
      leave(M.From);
      --States[M.From].NumInert;
      enter(M.From);
      suspect(M.From);
    }
}

/// Parts the states of a block that reach, by inert edges, one for which \p Has
/// holds from those that do not. \p With gives all for which it holds, and
/// \p Without those at the bottom for which it does not.
void Splitter::split(Seeds With, Seeds Without,
                     function_ref<bool(StateId)> Has) {
  struct Search {
    SmallVector<StateId> Found;
    size_t Next = 0;
    uint64_t Work = 0;
    bool isIdle() const { return Next == Found.size(); }
  } Reaching, Lacking;
  auto WorkAfterStep = [&](const Search &Side) {
    if (Side.isIdle())
      return Side.Work + 1;
    const State &S = States[Side.Found[Side.Next]];
    return Side.Work + 1 + S.Out.size() + S.In.size();
  };
  auto Reach = [&](StateId S) {
    if (!std::exchange(States[S].Reaches, true))
      Reaching.Found.push_back(S);
  };
  SmallVector<StateId> Lacks, Touched;
  auto Lose = [&](StateId S) {
    if (!States[S].NumLost++)
      Touched.push_back(S);
    if (States[S].NumLost == States[S].NumInert)
      Lacking.Found.push_back(S);
  };

  bool IsReaching = false;
  while (true) {
    IsReaching = WorkAfterStep(Reaching) < WorkAfterStep(Lacking);
    Search &Side = IsReaching ? Reaching : Lacking;
    Side.Work = WorkAfterStep(Side);
    if (Side.isIdle()) {
      StateId S = IsReaching ? With() : Without();
      if (S == NoState)
        break;
      IsReaching ? Reach(S) : Lacking.Found.push_back(S);
      continue;
    }
    StateId S = Side.Found[Side.Next++];
    // A state that fails here ends up at the bottom, which it does only once.
    if (!IsReaching && Has(S))
      continue;
    if (!IsReaching)
      Lacks.push_back(S);
    for (EdgeId Id : States[S].In)
      if (const Move &M = Moves[Id];
          M.Action == Silent && BlockOf[M.From] == BlockOf[S])
        IsReaching ? Reach(M.From) : Lose(M.From);
  }
  for (StateId S : Reaching.Found)
    States[S].Reaches = false;
  for (StateId S : Touched)
    States[S].NumLost = 0;
  ArrayRef<StateId> Part = IsReaching ? Reaching.Found : Lacks;
  if (!Part.empty() && Part.size() != Blocks[BlockOf[Part[0]]].size())
    moveOut(BlockOf[Part[0]], Part);
}

/// The states at the bottom that have the choice are paid for by the caller.
void Splitter::splitBy(uint32_t B, Choice Wanted) {
  auto It = Slices.find({B, Wanted});
  if (It == Slices.end())
    return;
  ArrayRef<EdgeId> With = It->second.Moves;
  ArrayRef<StateId> Bottom = Blocks[B].Bottom;
  auto Has = [&](StateId S) { return Counts.contains({S, Wanted}); };
  size_t NextWith = 0, NextBottom = 0;
  split(
      [&] {
        return NextWith == With.size() ? NoState : Moves[With[NextWith++]].From;
      },
      [&] {
        while (NextBottom != Bottom.size())
          if (StateId S = Bottom[NextBottom++]; !Has(S))
            return S;
        return NoState;
      },
      Has);
}

/// Splits off the states that reach only the choices \p Own. \p Bottom has all
/// those that are at the bottom.
void Splitter::splitOff(ArrayRef<StateId> Bottom, ArrayRef<Choice> Own) {
  uint32_t B = BlockOf[Bottom[0]];
  ArrayRef<Choice> Left = Blocks[B].Choices;
  if (Left.size() == Own.size())
    return;
  auto IsOther = [&](Choice C) {
    return C != NoChoice && !std::binary_search(Own.begin(), Own.end(), C);
  };
  ArrayRef<EdgeId> With;
  size_t NextBottom = 0;
  split(
      [&] {
        for (; With.empty() && !Left.empty(); Left = Left.drop_front())
          if (IsOther(Left[0]))
            With = Slices.find({B, Left[0]})->second.Moves;
        return With.empty()
                   ? NoState
                   : Moves[std::exchange(With, With.drop_front())[0]].From;
      },
      [&] {
        return NextBottom == Bottom.size() ? NoState : Bottom[NextBottom++];
      },
      [&](StateId S) {
        return llvm::any_of(States[S].Out,
                            [&](EdgeId Id) { return IsOther(Moves[Id].In); });
      });
}

/// Takes the suspects with the fewest choices first. Each other state at the
/// bottom of their block then has a choice that they lack.
void Splitter::stabilize() {
  std::map<std::pair<size_t, std::vector<Choice>>, std::vector<StateId>> Groups;
  while (!Suspects.empty() || !Groups.empty()) {
    for (StateId S : std::exchange(Suspects, {})) {
      std::vector<Choice> Own;
      for (EdgeId Id : States[S].Out)
        if (Moves[Id].In != NoChoice)
          Own.push_back(Moves[Id].In);
      llvm::sort(Own);
      Own.erase(llvm::unique(Own), Own.end());
      Groups[{Own.size(), Own}].push_back(S);
    }
    auto Group = Groups.extract(Groups.begin());
    llvm::sort(Group.mapped(),
               [&](StateId A, StateId B) { return BlockOf[A] < BlockOf[B]; });
    for (ArrayRef<StateId> Left = Group.mapped(); !Left.empty();) {
      ArrayRef<StateId> Together = Left.take_while(
          [&](StateId S) { return BlockOf[S] == BlockOf[Left[0]]; });
      Left = Left.drop_front(Together.size());
      splitOff(Together, Group.key().second);
    }
  }
}

/// Gives block \p B, which has left its constellation, one of its own.
void Splitter::detach(uint32_t B) {
  uint32_t Rest = std::exchange(Blocks[B].Constellation, Constellations.size());
  Constellations.push_back({B});
  std::vector<std::pair<Choice, StateId>> Gained;
  auto Renew = [&](EdgeId Id) {
    displace(Id);
    place(Id);
    if (Moves[Id].In != NoChoice)
      Gained.emplace_back(Moves[Id].In, Moves[Id].From);
  };
  for (StateId S : llvm::concat<StateId>(Blocks[B].Bottom, Blocks[B].Upper)) {
    llvm::for_each(States[S].In, Renew);
    for (EdgeId Id : States[S].Out)
      if (Moves[Id].In == NoChoice)
        Renew(Id);
  }
  llvm::sort(Gained);

  for (ArrayRef Left = Gained; !Left.empty();) {
    Choice New = Left[0].first;
    llvm::SmallMapVector<uint32_t, StateId, 4> Affected;
    for (; !Left.empty() && Left[0].first == New; Left = Left.drop_front())
      Affected.insert({BlockOf[Left[0].second], Left[0].second});
    for (auto [Own, Member] : Affected) {
      splitBy(Own, New);
      // Those that lack the new choice must have what is left of the old one.
      if (uint32_t(New) != Rest)
        splitBy(BlockOf[Member], choiceOf(New >> 32, Rest));
    }
  }
}

Error Splitter::run(Budget &Limits) {
  for (stabilize(); !Compound.empty(); stabilize()) {
    if (Error E = Limits.check(Blocks.size(), "the minimal automaton"))
      return E;
    auto &Members = Constellations[Compound.back()];
    if (Blocks[Members.back()].size() > Blocks[Members.front()].size())
      std::swap(Members.back(), Members.front());
    uint32_t Small = Members.pop_back_val();
    if (Members.size() == 1)
      Compound.pop_back();
    detach(Small);
  }
  return Error::success();
}

Error fvs::refineByConstellations(const Graph &G, ArrayRef<uint32_t> Actions,
                                  bool IsBranching,
                                  std::vector<uint32_t> &Blocks,
                                  Budget &Limits) {
  return Splitter(G, Actions, IsBranching, Blocks).run(Limits);
}
