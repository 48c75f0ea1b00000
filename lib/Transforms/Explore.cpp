//===- Explore.cpp - From a system to a flat automaton --------------------===//

#include "fvs/Transforms/Explore.h"
#include "fvs/Engine/StateSpace.h"
#include "fvs/IR/Composition.h"

using namespace fvs;
using Note = StateSpace::Note;

/// Beyond this many states, nobody reads their names.
static constexpr StateId MaxNamedStates = 1 << 12;

namespace {
class Flattener {
public:
  Flattener(StateSpace &Space, Automaton &Result)
      : Space(Space), Sys(Space.system()), M(Sys.module()), Result(Result) {}
  Error run(Budget &Limits);

private:
  void rankMoves();
  Error findSignals();
  Error setFairness();
  MarkSet marksOf(const Move &Made) const;
  StateId number(StateId S);
  StateId errorState(MoveId Made);
  void addState(StateId S);

  StateSpace &Space;
  System &Sys;
  Module &M;
  Automaton &Result;
  /// By move.
  std::vector<Label> Steps;
  std::vector<uint32_t> Ranks;
  /// By state of the search; empty if there are no signals.
  std::vector<Label> Signals;
  std::vector<StateId> Numbers;
  /// What each state of the result stands for: a state, or else a fault.
  std::vector<std::pair<StateId, MoveId>> Order;
  llvm::DenseMap<MoveId, StateId> ErrorStates;
  /// Each condition's mark for being served. A strong one's next mark is for
  /// being enabled.
  std::vector<unsigned> FirstMarks;
  MarkSet Weak = 0, Strong = 0;
};
} // namespace

void Flattener::rankMoves() {
  // Moves are large, and most differ in their origins.
  std::vector<std::pair<unsigned, MoveId>> Sorted;
  for (const Move &Made : Space.moves())
    Sorted.emplace_back(Made.Origin, Sorted.size());
  llvm::stable_sort(Sorted, [&](auto A, auto B) {
    return A.first != B.first ? A.first < B.first
                              : Space.isBefore(A.second, B.second);
  });
  Ranks.resize(Sorted.size());
  for (auto [Rank, Entry] : llvm::enumerate(Sorted))
    Ranks[Entry.second] = Rank;
}

Error Flattener::findSignals() {
  for (const Signal *Sig : Sys.signals()) {
    Signals.resize(Space.size(), TrueLabel);
    if (Error E = forEachInstance(M.Ctx, *Sig, [&](ArrayRef<Value> Args) {
          auto Labels = Space.observe([&](StateView &S) {
            Answer Got = Sys.signal(*Sig, Args, S);
            return Got.Fault ? FalseLabel
                             : M.Labels.signalIs(*Sig, Args, Got.Val);
          });
          if (Labels)
            for (auto [All, One] : llvm::zip_equal(Signals, *Labels))
              All = M.Labels.conjoin(All, One);
          return Labels.takeError();
        }))
      return E;
  }
  return Error::success();
}

Error Flattener::setFairness() {
  Acceptance &Accept = Result.G.Accept = Space.pieces().Accept;
  unsigned Next = Accept.numMarks();
  for (bool IsStrong : Space.pieces().IsStrong) {
    if (Next + IsStrong >= MaxMarks)
      return limitError("the fairness of '" + Result.Name +
                        "' needs more than " + Twine(MaxMarks) + " marks");
    FirstMarks.push_back(Next);
    (IsStrong ? Strong : Weak) |= markBit(Next);
    Accept =
        Accept & (Acceptance::inf(Next) |
                  (IsStrong ? Acceptance::fin(Next + 1) : Acceptance::none()));
    Next += 1 + IsStrong;
  }
  return Error::success();
}

MarkSet Flattener::marksOf(const Move &Made) const {
  MarkSet Marks = Made.Marks;
  for (unsigned Condition : Made.Serves)
    Marks |= markBit(FirstMarks[Condition]);
  return Marks;
}

StateId Flattener::number(StateId S) {
  if (Numbers[S] == NoState) {
    Numbers[S] = Order.size();
    Order.emplace_back(S, 0);
  }
  return Numbers[S];
}

StateId Flattener::errorState(MoveId Made) {
  auto [Entry, IsNew] = ErrorStates.try_emplace(Made, Order.size());
  if (IsNew)
    Order.emplace_back(NoState, Made);
  return Entry->second;
}

void Flattener::addState(StateId S) {
  StateId Id = Result.G.addState(Space.isFinal(S));
  SmallVector<StateSpace::Arc, 32> Arcs(Space.arcs(S));
  llvm::sort(Arcs, [&](auto A, auto B) {
    return std::pair(Ranks[A.Made], A.To) < std::pair(Ranks[B.Made], B.To);
  });
  MarkSet Enabled = 0;
  if (Weak | Strong)
    for (auto [Made, To] : Arcs)
      Enabled |= marksOf(Space.moves()[Made]);
  MarkSet OfState = (Weak & ~Enabled) | (Strong & Enabled) << 1;
  Edge Last;
  for (auto [Made, To] : Arcs) {
    Label On = Steps[Made];
    if (On != InternalLabel && !Signals.empty())
      On = M.Labels.conjoin(On, Signals[S]);
    if (On == FalseLabel)
      continue;
    Edge E{On, number(To), marksOf(Space.moves()[Made]) | OfState};
    if (std::exchange(Last, E) != E)
      Result.G.addEdge(E);
  }

  ArrayRef<Note> Notes = Space.notes();
  for (const Note *N = llvm::partition_point(
           Notes, [&](const Note &A) { return A.At == NoState || A.At < S; });
       N != Notes.end() && N->At == S; ++N)
    if (N->K == Note::Fault) {
      Result.G.addEdge(InternalLabel, errorState(N->Made));
    } else if (N->K == Note::Broken) {
      const System::Named &Broken = Sys.invariants()[N->Invariant];
      Result.Faults.push_back({Id, M.Ctx.save(Broken.Name), {}, Broken.Loc});
    }
}

Error Flattener::run(Budget &Limits) {
  for (const Move &Made : Space.moves()) {
    if (Made.Fault && Made.Fault->K != Failure::ModelError)
      return limitError(Made.Fault->Message);
    Steps.push_back(Made.Fault || Made.isInternal()
                        ? InternalLabel
                        : M.Labels.conjoin(M.Labels.step(Made.Taken), Made.On));
  }
  rankMoves();
  if (Error E = setFairness())
    return E;
  if (Error E = findSignals())
    return E;

  Numbers.assign(Space.size(), NoState);
  std::vector<std::pair<State, StateId>> Starts;
  for (StateId S = 0; S != Space.numStarts(); ++S)
    Starts.emplace_back(Space.state(S), S);
  llvm::sort(Starts);
  for (StateId S : llvm::make_second_range(Starts))
    Result.G.Starts.push_back(number(S));
  for (const Note &N : Space.notes())
    if (N.At == NoState && !ErrorStates.contains(N.Made))
      Result.G.Starts.push_back(errorState(N.Made));

  for (StateId Id = 0; Id != Order.size(); ++Id) {
    if (Error E = Limits.check(Id, "'" + Result.Name + "'"))
      return E;
    auto [S, Made] = Order[Id];
    if (Space.size() <= MaxNamedStates) {
      std::string Name = S == NoState ? "error" : Sys.describe(Space.state(S));
      StringRef Bare = Name;
      Bare.consume_front("at ");
      Result.StateNames.push_back(M.Ctx.save(Bare));
    }
    if (S != NoState) {
      addState(S);
      continue;
    }
    const Failure &Why = *Space.moves()[Made].Fault;
    Result.Faults.push_back(
        {Result.G.addState(false), {}, M.Ctx.save(Why.Message), Why.Loc});
  }
  return Error::success();
}

Expected<std::unique_ptr<Automaton>>
fvs::explore(Module &M, const Unit &U, Budget &Limits, unsigned Threads) {
  auto Sys = System::create(M, U);
  if (!Sys)
    return Sys.takeError();
  auto Space = StateSpace::create(**Sys, {/*KeepGraph=*/true, Threads}, Limits);
  if (!Space)
    return Space.takeError();
  if (Error E = (*Space)->grow())
    return E;
  auto Result = std::make_unique<Automaton>();
  Result->Name = U.Name;
  Result->Loc = U.Loc;
  Result->Shows = U.Shows;
  Result->Shows.KeepsGoing = stopsOnlyWhenStuck(U) && !U.Shows.IsEndless;
  if (Error E = Flattener(**Space, *Result).run(Limits))
    return E;
  return Result;
}
