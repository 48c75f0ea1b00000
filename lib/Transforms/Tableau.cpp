//===- Tableau.cpp - From a scenario rule to a graph ----------------------===//

#include "fvs/Transforms/Tableau.h"
#include "Situations.h"

using namespace fvs;

/// With k endings, the deterministic graph has k + 2^k marks.
static constexpr unsigned MaxTrackedEndings = 5;
/// Beyond that it guesses a subset of them.
static constexpr unsigned MaxGuessedEndings = 20;

static Error checkEndings(const Situations &All, unsigned Most) {
  if (All.endings().size() <= Most)
    return Error::success();
  return limitError("the consequents forbid more than " + Twine(Most) +
                    " different labels up to 'end'");
}

namespace {

/// A state is the set of open situations, with a breakpoint set for each choice
/// of the endings that stop happening. Its key is a guess, and then each set
/// after its size.
class TableauBuilder {
public:
  TableauBuilder(Diagram &D, Situations &All, Budget &Limits)
      : All(All), Limits(Limits), NumEndings(All.endings().size()),
        MustGuess(NumEndings > MaxTrackedEndings), Classes(D) {}
  Expected<Graph> build();

private:
  using Set = SmallVector<Situations::Id, 4>;
  /// A state that has guessed has its choice of endings, plus 1.
  static constexpr uint32_t NoGuess = 0;

  Acceptance acceptance() const;
  StateId intern(uint32_t Guess, ArrayRef<Set> Sets);
  Error expand(StateId Id);
  void addEdges(Label On, uint32_t Guess, MarkSet Fired);
  bool advanceBreakpoint(Set &Waiting, MarkSet Choice, bool IsRestarted);

  Situations &All;
  Budget &Limits;
  unsigned NumEndings;
  bool MustGuess;
  LocalClasses Classes;
  InternTable States;
  Graph Result;
  /// The sets of the state that is being reached.
  SmallVector<Set, 2> Next;
};

} // namespace

Acceptance TableauBuilder::acceptance() const {
  if (MustGuess)
    return Acceptance::inf(0);
  Acceptance Any = Acceptance::none();
  for (MarkSet Choice = 0; Choice != markBit(NumEndings); ++Choice) {
    Acceptance Case = Acceptance::inf(NumEndings + Choice);
    for (unsigned Ending = 0; Ending != NumEndings; ++Ending)
      if (Choice & markBit(Ending))
        Case = Case & Acceptance::fin(Ending);
    Any = Any | Case;
  }
  return Any;
}

StateId TableauBuilder::intern(uint32_t Guess, ArrayRef<Set> Sets) {
  SmallVector<uint32_t, 32> Key = {Guess};
  for (const Set &S : Sets) {
    Key.push_back(S.size());
    Key.append(S);
  }
  return States.insert(Key);
}

/// Drops from \p Waiting what a consequent among \p Choice has answered. If
/// nothing is left it refills the set, and returns true.
bool TableauBuilder::advanceBreakpoint(Set &Waiting, MarkSet Choice,
                                       bool IsRestarted) {
  auto IsOpen = [&](Situations::Id S) {
    return All[S].IsMatched && !(All[S].Complete & Choice);
  };
  llvm::erase_if(Waiting, std::not_fn(IsOpen));
  if (!Waiting.empty() && !IsRestarted) {
    All.keepHardest(Waiting);
    return false;
  }
  Waiting.clear();
  llvm::copy_if(Next[0], std::back_inserter(Waiting), IsOpen);
  return true;
}

void TableauBuilder::addEdges(Label On, uint32_t Guess, MarkSet Fired) {
  if (llvm::any_of(Next[0], [&](Situations::Id S) { return All[S].IsDoomed; }))
    return;
  All.keepHardest(Next[0]);
  if (!MustGuess) {
    // A choice whose endings fire is not met yet, so its set may start anew.
    MarkSet Marks = Fired;
    for (auto [Choice, Waiting] : llvm::enumerate(llvm::drop_begin(Next)))
      if (advanceBreakpoint(Waiting, Choice, Fired & Choice))
        Marks |= markBit(NumEndings + Choice);
    Result.addEdge(On, intern(NoGuess, Next), Marks);
  } else if (Guess == NoGuess) {
    Result.addEdge(On, intern(NoGuess, Next));
    for (MarkSet Choice = 0; Choice != markBit(NumEndings); ++Choice)
      if (!(Fired & Choice))
        Result.addEdge(On, intern(Choice + 1, {Next[0], {}}));
  } else if (!(Fired & (Guess - 1))) {
    bool Emptied = advanceBreakpoint(Next[1], Guess - 1, false);
    Result.addEdge(On, intern(Guess, Next), Emptied);
  }
}

Error TableauBuilder::expand(StateId Id) {
  SmallVector<uint32_t, 32> Key(States[Id]);
  SmallVector<Label, 32> Labels(All.endings());
  // For each label past the endings: a set, and a situation that joins it.
  SmallVector<std::pair<uint32_t, Situations::Id>, 32> Targets;
  uint32_t NumSets = 0;
  bool IsFinal = true;
  for (size_t I = 1; I != Key.size(); I += 1 + Key[I], ++NumSets)
    for (Situations::Id S : ArrayRef(Key).slice(I + 1, Key[I])) {
      IsFinal &= NumSets || !All[S].FailsAtEnd;
      Expected<ArrayRef<Edge>> Steps = All.steps(S, Limits);
      if (!Steps)
        return Steps.takeError();
      for (Edge E : *Steps) {
        Labels.push_back(E.On);
        Targets.emplace_back(NumSets, E.To);
      }
    }

  Result.addState(IsFinal);
  Next.resize(NumSets);
  return Classes.forEach(Labels, [&](Label On, ArrayRef<uint32_t> Positions) {
    MarkSet Fired = 0;
    for (Set &S : Next)
      S.clear();
    for (uint32_t Position : Positions) {
      if (Position < NumEndings) {
        Fired |= markBit(Position);
        continue;
      }
      auto [Index, To] = Targets[Position - NumEndings];
      Next[Index].push_back(To);
    }
    addEdges(On, Key[0], Fired);
  });
}

Expected<Graph> TableauBuilder::build() {
  std::optional<Situations::Id> Start = All.start();
  if (!Start)
    return Graph::universal();
  Result.Accept = acceptance();
  Next.resize(MustGuess ? 1 : 1 + markBit(NumEndings));
  Next[0] = {*Start};
  for (auto [Choice, Waiting] : llvm::enumerate(llvm::drop_begin(Next)))
    advanceBreakpoint(Waiting, Choice, true);
  Result.Starts = {intern(NoGuess, Next)};
  for (StateId Id = 0; Id != States.size(); ++Id) {
    if (Error E = Limits.check(States.size(), "the tableau"))
      return E;
    if (Error E = expand(Id))
      return E;
  }
  return std::move(Result);
}

Expected<Graph> fvs::buildTableau(Diagram &D, const Clause &C,
                                  LabelFunction Lower, Budget &Limits) {
  Situations All(D, C, Lower);
  if (Error E = checkEndings(All, MaxGuessedEndings))
    return E;
  return TableauBuilder(D, All, Limits).build();
}

Expected<Graph> fvs::buildNegatedTableau(Diagram &D, const Clause &C,
                                         LabelFunction Lower, Budget &Limits) {
  Situations All(D, C, Lower);
  if (Error E = checkEndings(All, MaxMarks - 1))
    return E;
  // A match must last, and each ending must recur or never be reached.
  unsigned NumEndings = All.endings().size();
  Graph Result;
  Result.Accept = Acceptance::all();
  for (unsigned Mark = 0; Mark <= NumEndings; ++Mark)
    Result.Accept = Result.Accept & Acceptance::inf(Mark);

  InternTable States(1);
  if (std::optional<Situations::Id> Start = All.start())
    Result.Starts = {States.insert(*Start)};
  LocalClasses Classes(D);
  for (StateId Id = 0; Id != States.size(); ++Id) {
    Situations::Id S = States[Id][0];
    Expected<ArrayRef<Edge>> Steps = All.steps(S, Limits);
    if (!Steps)
      return Steps.takeError();
    Result.addState(All[S].FailsAtEnd);
    for (Edge Step : *Steps) {
      const Situations::Info &To = All[Step.To];
      SmallVector<Label> Watched;
      for (auto [Index, Ending] : llvm::enumerate(All.endings()))
        Watched.push_back(
            To.IsMatched && To.Complete & markBit(Index) ? Ending : TrueLabel);
      auto AddEdge = [&](Label On, ArrayRef<uint32_t> Fired) {
        MarkSet Marks = markBit(NumEndings);
        for (uint32_t Index : Fired)
          Marks |= markBit(Index);
        if (D.intersects(On, Step.On))
          Result.addEdge(D.conjoin(On, Step.On), States.insert(Step.To),
                         To.IsMatched ? Marks : 0);
      };
      if (Error E = Classes.forEach(Watched, AddEdge))
        return E;
    }
  }
  return Result;
}
