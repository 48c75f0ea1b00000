//===- Places.h - A grammar as places and moves ---------------------------===//
//
// Thompson's construction gives places joined by terminals and by empty moves.
// A nonterminal is built once for each place at which it can go on, which is
// finite because it recurs only at one end of a production.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_FRONTEND_PLACES_H
#define FVS_LIB_FRONTEND_PLACES_H

#include "Grammar.h"

namespace fvs::frontend {

using PlaceId = unsigned;

/// It takes a terminal, enters a nonterminal, or, with no Via, does nothing.
struct Move {
  PlaceId To;
  const Occurrence *Via = nullptr;

  bool isEmpty() const { return !Via || Via->Callee; }
  /// Whether it is empty, and passes no argument.
  bool isIdle() const { return !Via || (Via->Callee && Via->Args.empty()); }
};

struct Place {
  /// The nonterminal that it lies in, and whether it is at the start of that.
  unsigned Owner = 0;
  bool IsEntry = false;
  SmallVector<Move, 1> Moves;
};

class PlaceGraph {
public:
  /// It is incomplete if \p S has given up.
  PlaceGraph(Sema &S, const Grammar &G, const Node &Body);

  static constexpr PlaceId Accept = 0, Start = 1;

  /// Counts work; false once there has been too much, which is reported.
  bool spend(uint64_t Amount = 1);
  uint64_t allowance() const { return Allowance; }
  /// How many symbols it has, with its nonterminals written out.
  size_t numSymbols() const { return NumSymbols; }

  /// The empty move from \p P, if there is no other move.
  const Move *onlyMove(PlaceId P) const;
  /// For each place, its strongly connected component under idle moves. A
  /// component comes after those that it leads to.
  std::vector<unsigned> idleComponents() const;
  /// \p States has the state of each place, or NoState.
  StatesAt standing(std::vector<StateId> States) const;

  Sema &S;
  const Grammar &G;
  const Node &Body;
  std::vector<Place> Places;

private:
  PlaceId addPlace(unsigned Owner);
  PlaceId enter(unsigned X, PlaceId Next);
  void buildNonterminal(unsigned X, PlaceId Entry, PlaceId Next);
  void buildChoice(ArrayRef<Sequence> Choice, PlaceId From, PlaceId To);
  void buildItem(const Item &I, PlaceId From, PlaceId To);

  uint64_t Allowance;
  size_t NumSymbols = 0;
  llvm::DenseMap<std::pair<unsigned, PlaceId>, PlaceId> Entries;
  std::vector<std::pair<PlaceId, PlaceId>> Unbuilt;
  llvm::DenseMap<unsigned, SmallVector<unsigned, 1>> LeftCycles;
  /// While a left-linear cycle is built: the place after each nonterminal.
  llvm::SmallDenseMap<unsigned, PlaceId> After;
};

/// Replaces the states and transitions of \p A by one state, and a transition
/// for each terminal. The grammar must have no slot. It gives nothing, and
/// changes nothing, if there are no more than \p MostListed transitions to
/// list, or if the guards would be large too.
std::optional<Positions> numberPositions(const PlaceGraph &Graph,
                                         uint64_t MostListed,
                                         GuardedAutomaton &A);

} // namespace fvs::frontend

#endif // FVS_LIB_FRONTEND_PLACES_H
