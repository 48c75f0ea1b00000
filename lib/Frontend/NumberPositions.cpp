//===- NumberPositions.cpp - A grammar's position, in a variable ----------===//
//
// After `A1 -> A2 | a A2; A2 -> A3 | b A3; ...` each state has the terminals of
// all later ones, so listing them takes quadratic room. Here the states are the
// values of a variable, and a terminal's guard names those that have it, as
// ranges. A chain or a tree needs one range for each terminal (Agrawal, Borgida
// and Jagadish, "Efficient management of transitive relationships", 1989). The
// steps are the same as if they were listed, and none is internal. But a search
// must try each guard in each state, so this is only for what cannot be listed.
//
//===----------------------------------------------------------------------===//

#include "Places.h"

using namespace fvs;
using namespace fvs::frontend;

/// The most ranges that are merged, for each place and each symbol.
static constexpr size_t RangesPerPart = 8;

namespace {

/// Positions, from the first to the last.
using Range = std::pair<StateId, StateId>;
using Ranges = SmallVector<Range, 1>;

class Numbering {
public:
  explicit Numbering(const PlaceGraph &Graph)
      : Graph(Graph), Component(Graph.idleComponents()),
        PositionOf(Graph.Places.size(), NoState) {}

  /// False if the ranges are too many.
  bool findRanges();
  /// How many transitions there are, if each position lists its own.
  uint64_t countListed() const;
  Positions build(GuardedAutomaton &A);

private:
  PlaceId restingPlace(PlaceId P) const;
  const Expr *canBeAt(PlaceId P, const Variable &Position, Location Loc) const;

  const PlaceGraph &Graph;
  std::vector<unsigned> Component;
  std::vector<StateId> PositionOf;
  StateId NumPositions = 0;
  /// By component: the positions from which idle moves lead to it.
  std::vector<Ranges> Sources;
};

} // namespace

/// Where a step to \p P leaves the grammar: at the next nonterminal, if that is
/// near and nothing else can follow.
PlaceId Numbering::restingPlace(PlaceId P) const {
  constexpr unsigned Near = 32;
  for (unsigned I = 0;
       I != Near && !Graph.Places[P].IsEntry && Graph.onlyMove(P); ++I)
    P = Graph.onlyMove(P)->To;
  return P;
}

/// Sorts \p All, and joins those that touch.
static void merge(Ranges &All) {
  llvm::sort(All);
  Ranges Merged;
  for (Range Next : All) {
    if (Merged.empty() || Merged.back().second + 1 < Next.first)
      Merged.push_back(Next);
    Merged.back().second = std::max(Merged.back().second, Next.second);
  }
  All = std::move(Merged);
}

bool Numbering::findRanges() {
  size_t Size = Graph.Places.size();
  std::vector<SmallVector<PlaceId, 1>> Resting(Size);
  std::vector<SmallVector<unsigned, 1>> Before(Size);
  std::vector<std::pair<unsigned, unsigned>> Backwards;
  Resting[Component[PlaceGraph::Start]].push_back(PlaceGraph::Start);
  for (auto [P, Own] : llvm::enumerate(Graph.Places))
    for (Move Out : Own.Moves) {
      if (!Out.isEmpty()) {
        PlaceId To = restingPlace(Out.To);
        Resting[Component[To]].push_back(To);
      } else if (Component[P] != Component[Out.To]) {
        Before[Component[Out.To]].push_back(Component[P]);
        Backwards.emplace_back(Component[Out.To], Component[P]);
      }
    }
  // These edges have no cycle, so this is the order in which a depth-first
  // search leaves the components. What lies behind one then comes right before
  // it, unless the search has met that by another way.
  std::vector<unsigned> Order(Size);
  for (auto [C, Rank] : llvm::enumerate(findComponents(Size, Backwards)))
    Order[Rank] = C;

  Sources.resize(Size);
  size_t Work = 0, MostWork = RangesPerPart * (Size + Graph.numSymbols());
  for (unsigned C : Order) {
    for (PlaceId P : Resting[C])
      if (PositionOf[P] == NoState) {
        Sources[C].emplace_back(NumPositions, NumPositions);
        PositionOf[P] = NumPositions++;
      }
    for (unsigned Earlier : Before[C]) {
      Sources[C].append(Sources[Earlier]);
      Work += Sources[Earlier].size();
      if (Work > MostWork)
        return false;
    }
    merge(Sources[C]);
  }
  // Each move gets a copy of its place's ranges.
  for (auto [P, Own] : llvm::enumerate(Graph.Places))
    Work += Own.Moves.size() * Sources[Component[P]].size();
  return Work <= MostWork;
}

uint64_t Numbering::countListed() const {
  uint64_t Count = 0;
  for (auto [P, Own] : llvm::enumerate(Graph.Places)) {
    uint64_t Terminals =
        llvm::count_if(Own.Moves, [](Move Out) { return !Out.isEmpty(); });
    for (auto [First, Last] : Sources[Component[P]])
      Count += Terminals * (Last - First + 1);
  }
  return Count;
}

/// Whether idle moves lead from the position to \p P.
const Expr *Numbering::canBeAt(PlaceId P, const Variable &Position,
                               Location Loc) const {
  ExprBuilder B(Graph.S.Ctx, Loc);
  auto Compare = [&](Expr::Kind K, StateId Bound) {
    return B.test(K, {B.read(&Position), B.constant(Position.Ty, Bound)});
  };
  SmallVector<const Expr *> Tests;
  for (auto [First, Last] : Sources[Component[P]])
    Tests.push_back(
        First == Last
            ? Compare(Expr::Equal, First)
            : B.conjunction(
                  {First ? Compare(Expr::GreaterEqual, First) : nullptr,
                   Compare(Expr::LessEqual, Last)}));
  if (Tests.empty())
    return B.boolean(false);
  return Tests.size() == 1 ? Tests[0] : B.test(Expr::Or, Tests);
}

Positions Numbering::build(GuardedAutomaton &A) {
  Context &Ctx = Graph.S.Ctx;
  Location Loc = A.States[0].Loc;
  const Variable &Position = *Ctx.create(
      Variable{"grammar.position", Ctx.rangeType(0, NumPositions - 1), Loc});
  auto Constant = [&](PlaceId P) {
    return ExprBuilder(Ctx, Loc).constant(Position.Ty, PositionOf[P]);
  };
  A.Variables.push_back({&Position, Constant(PlaceGraph::Start)});
  A.States = {{"main", Loc, /*IsStart=*/true,
               canBeAt(PlaceGraph::Accept, Position, Loc)}};
  A.Transitions.clear();
  for (auto [P, Own] : llvm::enumerate(Graph.Places))
    for (Move Out : Own.Moves) {
      if (Out.isEmpty() || Sources[Component[P]].empty())
        continue;
      Transition &T = A.Transitions.emplace_back(Out.Via->Template);
      ExprBuilder B(Ctx, T.Loc);
      T.Guard = B.conjunction({canBeAt(P, Position, T.Loc), T.Guard});
      T.Body.push_back({.K = Stmt::Assign,
                        .Loc = T.Loc,
                        .Place = B.read(&Position),
                        .Val = Constant(restingPlace(Out.To))});
    }
  return {Graph.standing(std::move(PositionOf)), &Position};
}

std::optional<Positions> frontend::numberPositions(const PlaceGraph &Graph,
                                                   uint64_t MostListed,
                                                   GuardedAutomaton &A) {
  Numbering Numbers(Graph);
  if (!Numbers.findRanges() || Numbers.countListed() <= MostListed)
    return std::nullopt;
  return Numbers.build(A);
}
