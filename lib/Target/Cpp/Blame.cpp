//===- Blame.cpp - Which rules of a group a step breaks -------------------===//
//
// A generated monitor keeps no trace, so it blames by state. This walks the
// group's machine beside each rule's own automaton, with the ghosts that all
// the rules allow, and notes the rules that stand in the way of each step.
//
//===----------------------------------------------------------------------===//

#include "Parts.h"
#include "fvs/Analysis/Properties.h"
#include "fvs/Support/InternTable.h"
#include "fvs/Transforms/LowerRule.h"
#include "fvs/Transforms/Trim.h"

using namespace fvs;
using namespace fvs::cpp;

static constexpr size_t MaxTuples = 20'000;

/// A set of the rules that allow none of \p Steps together, where each rule
/// allows \p Allowed; all of them if the conflict shows only later.
static llvm::BitVector findConflict(Diagram &D, Label Steps,
                                    ArrayRef<Label> Allowed) {
  llvm::BitVector Needed(Allowed.size());
  while (Steps != FalseLabel) {
    // The rule that completes a conflict is part of it.
    Label Left = Steps;
    const Label *Last = llvm::find_if(Allowed, [&](Label One) {
      return (Left = D.conjoin(Left, One)) == FalseLabel;
    });
    if (Last == Allowed.end())
      return Needed.set();
    Needed.set(Last - Allowed.begin());
    Steps = D.conjoin(Steps, *Last);
  }
  return Needed;
}

/// The graph of each rule, and then that of all together.
static std::optional<std::vector<Graph>>
lowerApart(Module &M, ArrayRef<const Unit *> Rules, Budget &Limits) {
  std::vector<Graph> Graphs;
  for (size_t I = 0; I <= Rules.size(); ++I) {
    Expected<Graph> G =
        lowerTogether(M, I == Rules.size() ? Rules : Rules[I], Limits);
    std::optional<Graph> Live = llvm::expectedToOptional(
        G ? trim(std::move(*G), Limits) : std::move(G));
    if (!Live || Live->Starts.empty() || !isDeterministic(M.Labels, *Live))
      return std::nullopt;
    Graphs.push_back(std::move(*Live));
  }
  return Graphs;
}

std::optional<GroupBlame> cpp::blameByState(const Plan &P, const Machine &Mc,
                                            Budget &Limits) {
  Letters &L = P.M.Labels;
  size_t NumRules = Mc.Units.size(), Columns = P.lookColumn();
  auto Graphs = lowerApart(P.M, Mc.Units, Limits);
  if (!Graphs)
    return std::nullopt;
  GroupBlame Result;
  Result.Dying.assign(Mc.numStates() * Columns, llvm::BitVector(NumRules));
  Result.Pending.assign(Mc.numStates(), llvm::BitVector(NumRules));

  // The state of each graph, and then that of the machine.
  using Tuple = SmallVector<uint32_t, 32>;
  InternTable Tuples(NumRules + 2);
  Tuple Start;
  for (const Graph &G : *Graphs)
    Start.push_back(G.Starts[0]);
  Start.push_back(Mc.Start);
  Tuples.insert(Start);
  for (uint32_t Id = 0; Id != Tuples.size(); ++Id) {
    Tuple Now(Tuples[Id]);
    std::vector<std::pair<Tuple, Label>> Moves = {{Now, TrueLabel}};
    SmallVector<Label> Allowed(NumRules + 1, FalseLabel);
    for (size_t I : llvm::reverse(llvm::seq(NumRules + 1))) {
      const Graph &G = (*Graphs)[I];
      for (Edge E : G.edges(Now[I]))
        Allowed[I] = L.disjoin(Allowed[I], E.On);
      if (I != NumRules && !G.isFinal(Now[I]))
        Result.Pending[Now.back()].set(I);
      for (const auto &[To, On] : std::exchange(Moves, {}))
        for (Edge E : G.edges(Now[I]))
          if (Label Both = L.conjoin(On, E.On); Both != FalseLabel)
            Moves.emplace_back(To, Both).first[I] = E.To;
      if (Tuples.size() + Moves.size() > MaxTuples)
        return std::nullopt;
    }
    Allowed.pop_back();
    for (unsigned Column : llvm::seq<unsigned>(Columns)) {
      Label Steps = L.event(
          Column == P.otherColumn() ? nullptr : P.M.Symbols.events()[Column]);
      for (auto [Next, Where] : L.split(Mc.next(Now.back(), Column))) {
        Label Taken = L.conjoin(Steps, Where);
        if (Next == Machine::Dead)
          Result.Dying[Now.back() * Columns + Column] |=
              findConflict(L, Taken, Allowed);
        for (auto &[To, On] : Moves)
          if (Next != Machine::Dead && L.intersects(On, Taken)) {
            To.back() = Next;
            Tuples.insert(To);
          }
      }
    }
  }
  return Result;
}
