//===- GrammarAutomaton.cpp - From productions to states ------------------===//
//
// The empty moves between a grammar's places are removed, since as internal
// steps they would commit to a choice, and so add deadlocks. Arguments on the
// way are substituted. A slot is cleared as soon as nothing can read it, so
// that it does not multiply the states.
//
//===----------------------------------------------------------------------===//

#include "Places.h"
#include "llvm/ADT/SmallPtrSet.h"

using namespace fvs;
using namespace fvs::frontend;

/// With more slots than this, those that are never live together share a
/// variable, or each state would be as large as the grammar.
static constexpr size_t MaxNamedSlots = 64;
/// Chains of empty moves are shortened if one is longer than this, and a place
/// then takes over the moves of another that has no more than this.
static constexpr size_t LongChain = 32;
/// With more transitions than this, and than so many for each symbol, it is
/// worth finding out whether all of them would be past the limit.
static constexpr size_t ManyTransitions = 50'000, TransitionsPerSymbol = 2;
/// The work that a transition counts for, at least.
static constexpr uint64_t TransitionCost = 4;

namespace {

/// A value that a slot was given within one transition, and those before it.
struct Given {
  const Slot *Target;
  const Expr *Val;
  const Occurrence *By;
  const Given *Earlier;
};

class Builder : PlaceGraph {
public:
  Builder(Sema &S, const Grammar &G, const Node &Body, GuardedAutomaton &A)
      : PlaceGraph(S, G, Body), Ctx(S.Ctx), A(A) {}
  std::optional<Positions> build();

private:
  ArrayRef<const Slot *> stores(const Occurrence &O) const;
  void findLiveSlots();
  void shareSlots();
  const Variable *homeOf(const Slot *Kept) const;
  void dropUnusedSlots();

  void addShortcut(PlaceId P, ArrayRef<PlaceId> Cycle);
  void findShortcuts();
  ArrayRef<Move> movesOf(PlaceId P) const {
    return Shortcuts.empty() ? Places[P].Moves : Shortcuts[P];
  }

  StateId stateAt(PlaceId P);
  const Given *lookup(const Given *Values, const Slot *Target);
  const Expr *substitute(const Expr *E, const Given *Values);
  const Given *pass(const Occurrence *Call, const Given *Values);
  bool readsUpdate(const Occurrence &Call, const Transition &T) const;
  void addTransition(PlaceId From, Move Step, const Given *Values);
  void addTransitions(PlaceId From);

  Context &Ctx;
  GuardedAutomaton &A;

  /// By place: the slots that may be read before they are next stored.
  std::vector<SmallVector<const Slot *, 0>> LiveAt;
  /// The variable that stands in for a slot's own, if slots share variables.
  llvm::DenseMap<const Variable *, const Variable *> Homes;

  /// For each place, moves that do what its own do; empty if no chain is long.
  std::vector<SmallVector<Move, 1>> Shortcuts;
  /// Whether a place that only leads on may share the state that it leads to.
  bool SharesStates = false;

  std::vector<StateId> StateOfPlace;
  std::vector<PlaceId> StatePlaces;
  llvm::StringMap<unsigned> StateNames;
};

} // namespace

ArrayRef<const Slot *> Builder::stores(const Occurrence &O) const {
  return O.Callee ? G.Nonterminals[*O.Callee].Slots : O.Saved;
}

void Builder::findLiveSlots() {
  LiveAt.resize(Places.size());
  if (G.SlotOf.empty())
    return;
  std::vector<SmallVector<Move, 1>> Sources(Places.size());
  std::vector<std::pair<PlaceId, const Slot *>> Work;
  for (PlaceId P = 0; P != Places.size(); ++P) {
    auto AddReads = [&](const Expr *Root) {
      Root->walk([&](const Expr &E) {
        if (const Slot *Read = G.SlotOf.lookup(E.Var); spend() && Read)
          Work.emplace_back(P, Read);
      });
    };
    for (Move Out : Places[P].Moves) {
      Sources[Out.To].push_back({P, Out.Via});
      if (!Out.Via || S.hasGivenUp())
        continue;
      Transition Copy = Out.Via->Template;
      forEachExpr(Copy, AddReads);
      llvm::for_each(Out.Via->Args, AddReads);
    }
  }
  llvm::DenseSet<std::pair<PlaceId, const Slot *>> Known;
  while (!Work.empty() && spend()) {
    auto [P, Live] = Work.back();
    Work.pop_back();
    if (!Known.insert({P, Live}).second)
      continue;
    LiveAt[P].push_back(Live);
    for (Move In : Sources[P])
      if (!In.Via || !llvm::is_contained(stores(*In.Via), Live))
        Work.emplace_back(In.To, Live);
  }
}

/// Greedy colouring, as in register allocation.
void Builder::shareSlots() {
  llvm::MapVector<const Slot *, SmallVector<PlaceId, 2>> Ranges;
  for (PlaceId P = 0; P != Places.size(); ++P)
    for (const Slot *Live : LiveAt[P])
      Ranges[Live].push_back(P);
  if (Ranges.size() <= MaxNamedSlots)
    return;
  SmallVector<const Variable *> Pool;
  for (auto &[Own, Range] : Ranges) {
    llvm::SmallPtrSet<const Variable *, 8> Taken;
    for (PlaceId P : Range) {
      if (!spend(LiveAt[P].size() + Pool.size()))
        return;
      for (const Slot *Other : LiveAt[P])
        Taken.insert(Homes.lookup(Other->Var));
    }
    const Variable &V = *Own->Var;
    auto *Home = llvm::find_if(Pool, [&](const Variable *Shared) {
      return !Taken.contains(Shared) && areAlike(*Shared->Ty, *V.Ty);
    });
    if (Home == Pool.end()) {
      StringRef Name = Ctx.save(("argument." + Twine(Pool.size() + 1)).str());
      Home = &Pool.emplace_back(Ctx.create(Variable{Name, V.Ty, V.Loc}));
      A.Variables.push_back({*Home, Own->Unset});
    }
    Homes[&V] = *Home;
  }
}

const Variable *Builder::homeOf(const Slot *Kept) const {
  const Variable *Shared = Homes.lookup(Kept->Var);
  return Shared ? Shared : Kept->Var;
}

/// Most slots only carry a value within one transition.
void Builder::dropUnusedSlots() {
  llvm::DenseSet<const Slot *> Used;
  for (PlaceId P : StatePlaces)
    Used.insert(LiveAt[P].begin(), LiveAt[P].end());
  llvm::erase_if(A.Variables, [&](const StateVariable &V) {
    const Slot *Own = G.SlotOf.lookup(V.Var);
    return Own && (!Used.contains(Own) || !Homes.empty());
  });
}

/// Gives \p P the moves of all of \p Cycle, which idle moves join.
void Builder::addShortcut(PlaceId P, ArrayRef<PlaceId> Cycle) {
  // Terminals that are written alike are the same, unless they read a slot.
  llvm::SmallDenseSet<std::tuple<PlaceId, StringRef, const Occurrence *>> Known;
  SmallVector<Move, 1> Own;
  auto Add = [&](Move Out) {
    PlaceId To = Out.To;
    for (size_t I = 0; I != LongChain && !Places[To].IsEntry && onlyMove(To) &&
                       onlyMove(To)->isIdle();
         ++I)
      To = onlyMove(To)->To;
    bool IsText = !Out.isEmpty() && Out.Via->Saved.empty() &&
                  (G.SlotOf.empty() || Out.Via->Step->Children.size() == 1);
    if (Known
            .insert({To, IsText ? Out.Via->Step->Source : "",
                     IsText || Out.isIdle() ? nullptr : Out.Via})
            .second)
      Own.push_back(Out);
  };
  for (PlaceId Member : Cycle)
    for (Move Out : Places[Member].Moves) {
      ArrayRef<Move> Next = Shortcuts[Out.To];
      if (!Out.isIdle() || Next.empty() || Next.size() > LongChain)
        Add(Out);
      else
        llvm::for_each(Next, Add);
    }
  llvm::erase_if(Own, [&](Move Out) { return Out.isIdle() && Out.To == P; });
  Shortcuts[P] = std::move(Own);
}

/// Without these, each state on a chain would walk all the rest of it.
void Builder::findShortcuts() {
  std::vector<unsigned> Component = idleComponents();
  std::vector<SmallVector<PlaceId, 1>> Members(Places.size());
  for (auto [P, C] : llvm::enumerate(Component))
    Members[C].push_back(P);
  std::vector<size_t> Lengths(Places.size());
  for (auto [Length, Cycle] : llvm::zip_equal(Lengths, Members)) {
    size_t Longest = 0;
    for (PlaceId P : Cycle)
      for (Move Out : Places[P].Moves)
        if (Out.isIdle())
          Longest = std::max(Longest, Lengths[Component[Out.To]]);
    Length = Longest + Cycle.size();
  }
  if (*llvm::max_element(Lengths) <= LongChain)
    return;

  Shortcuts.resize(Places.size());
  for (ArrayRef<PlaceId> Cycle : Members) {
    if (Cycle.empty())
      break;
    for (PlaceId P : Cycle.drop_front())
      Shortcuts[P] = {{Cycle[0]}};
    addShortcut(Cycle[0], Cycle);
  }
  SharesStates = true;
  Body.walk([&](const Node &N) { SharesStates &= N.Text != "at"; });
}

StateId Builder::stateAt(PlaceId P) {
  if (StateOfPlace[P] != NoState)
    return StateOfPlace[P];
  const Place &Own = Places[P];
  // A state within a production is named after its nonterminal: A.1, A.2.
  const Nonterminal &X = G.Nonterminals[Own.Owner];
  StringRef Stem = P == Accept ? "end" : X.Name;
  std::string Name = Stem.str();
  if ((!Own.IsEntry && P != Accept) || !StateNames.try_emplace(Name).second) {
    unsigned &Count = StateNames[(Stem + ".").str()];
    do
      Name = (Stem + "." + Twine(++Count)).str();
    while (!StateNames.try_emplace(Name).second);
  }
  A.States.push_back({Ctx.save(Name), X.Productions[0]->nameLoc()});
  StatePlaces.push_back(P);
  return StateOfPlace[P] = A.States.size() - 1;
}

const Given *Builder::lookup(const Given *Values, const Slot *Target) {
  while (Values && Values->Target != Target && spend())
    Values = Values->Earlier;
  return Values;
}

const Expr *Builder::substitute(const Expr *Root, const Given *Values) {
  if (!Values || S.hasGivenUp())
    return Root;
  const Expr *Result =
      ExprBuilder(Ctx).rewrite(Root, [&](const Expr &E) -> const Expr * {
        const Slot *Read =
            G.SlotOf.lookup(E.K == Expr::First ? E.op(0).Var : E.Var);
        const Given *Found = spend() && Read && Read->isReadBy(E)
                                 ? lookup(Values, Read)
                                 : nullptr;
        return Found ? Found->Val : nullptr;
      });
  return S.checkSize(Result, Root->Loc) ? Result : Root;
}

/// \p Values, and the arguments of \p Call, which may be null.
const Given *Builder::pass(const Occurrence *Call, const Given *Values) {
  const Given *Result = Values;
  if (Call)
    for (auto [Param, Arg] : llvm::zip_equal(stores(*Call), Call->Args))
      Result = Ctx.create(Given{Param, substitute(Arg, Values), Call, Result});
  return Result;
}

static bool updates(ArrayRef<Stmt> Body, const Variable *V) {
  return llvm::any_of(Body, [&](const Stmt &S) {
    return (S.Place && rootOf(*S.Place) == V) || updates(S.Body, V) ||
           updates(S.Else, V);
  });
}

/// Whether the arguments of \p Call must wait until \p T has been taken.
bool Builder::readsUpdate(const Occurrence &Call, const Transition &T) const {
  bool Found = false;
  for (const Expr *Arg : Call.Args)
    Arg->walk([&](const Expr &E) {
      Found |= E.K == Expr::Read && !G.SlotOf.contains(E.Var) &&
               (E.Var->Name.starts_with("$") || updates(T.Body, E.Var));
    });
  return Found;
}

void Builder::addTransition(PlaceId From, Move Step, const Given *Values) {
  Transition T = Step.Via->Template;
  ExprBuilder B(Ctx, T.Loc);
  forEachExpr(T, [&](const Expr *&E) { E = substitute(E, Values); });
  for (auto [I, Saved] : llvm::enumerate(Step.Via->Saved))
    if (Saved)
      Values = Ctx.create(Given{Saved, B.argument(T.Ev, I), Step.Via, Values});

  // Go on to the next nonterminal, so that its productions share one state.
  PlaceId To = Step.To;
  size_t Left = Shortcuts.empty() ? SIZE_MAX : LongChain;
  while (const Move *Next = Places[To].IsEntry ? nullptr : onlyMove(To)) {
    if ((Next->Via && readsUpdate(*Next->Via, T)) || !Left-- || !spend())
      break;
    Values = pass(Next->Via, Values);
    To = Next->To;
  }
  if (ArrayRef<Move> On = movesOf(To);
      SharesStates && On.size() == 1 && On[0].isIdle())
    To = On[0].To;

  llvm::SmallPtrSet<const void *, 8> Kept;
  for (const Slot *Live : LiveAt[To]) {
    const Given *Found = lookup(Values, Live);
    Kept.insert(homeOf(Live));
    Kept.insert(Found);
    if (Found && !Live->isReadBy(*Found->Val))
      T.Body.push_back(Live->store(B, Found->Val));
  }
  for (const Slot *Old : LiveAt[From])
    if (!Kept.contains(homeOf(Old)))
      T.Body.push_back(Old->clear(B));
  // An argument that is out of range is an error even if nothing reads it.
  for (const Given *V = Values; V && spend(); V = V->Earlier) {
    const Expr &Val = *V->Val;
    bool CannotFail =
        Val.Ops.empty() ||
        (Val.K == Expr::First && G.SlotOf.contains(Val.op(0).Var) &&
         G.SlotOf.lookup(Val.op(0).Var)->IsList);
    if (!CannotFail && !Kept.contains(V))
      T.Body.push_back(
          {.K = Stmt::Let,
           .Loc = Val.Loc,
           .Val = &Val,
           .Var = Ctx.create(Variable{"unread", Val.Ty, Val.Loc})});
  }
  if (!Homes.empty())
    forEachExpr(T, [&](const Expr *&Root) {
      Root = B.rewrite(Root, [&](const Expr &E) {
        const Variable *Home = Homes.lookup(E.Var);
        return Home ? B.read(Home) : nullptr;
      });
    });
  spend(TransitionCost + T.Body.size() + Kept.size());
  T.From = stateAt(From);
  T.To = stateAt(To);
  A.Transitions.push_back(std::move(T));
}

void Builder::addTransitions(PlaceId From) {
  using Position = std::pair<PlaceId, const Given *>;
  llvm::SmallDenseSet<Position, 8> Seen = {{From, nullptr}};
  SmallVector<Position, 8> Queue = {{From, nullptr}};
  llvm::SmallPtrSet<const Occurrence *, 8> Called;
  for (size_t Next = 0; Next != Queue.size(); ++Next) {
    auto [P, Values] = Queue[Next];
    if (P == Accept)
      A.States[StateOfPlace[From]].Final = ExprBuilder(Ctx).boolean(true);
    for (Move Out : movesOf(P)) {
      if (!spend())
        return;
      if (!Out.isEmpty()) {
        addTransition(From, Out, Values);
        continue;
      }
      bool IsAgain = !Out.isIdle() && !Called.insert(Out.Via).second;
      for (const Given *V = Values; V && IsAgain && spend(); V = V->Earlier)
        if (V->By == Out.Via && Seen.contains({Out.To, V})) {
          S.giveUp(
              Out.Via->Step->loc(),
              "'" + Out.Via->Step->Text +
                  "' is given arguments again and again with no event between");
          return;
        }
      Position Reached = {Out.To, pass(Out.Via, Values)};
      if (Seen.insert(Reached).second)
        Queue.push_back(Reached);
    }
  }
}

std::optional<Positions> Builder::build() {
  findLiveSlots();
  shareSlots();
  findShortcuts();

  StateOfPlace.assign(Places.size(), NoState);
  A.Transitions.reserve(G.Occurrences.size());
  StateId First = stateAt(Start);
  A.States[First].IsStart = true;
  bool MayNumber = G.SlotOf.empty();
  for (size_t Next = 0; Next != StatePlaces.size() && spend(); ++Next) {
    addTransitions(StatePlaces[Next]);
    if (A.Transitions.size() >
            ManyTransitions + TransitionsPerSymbol * numSymbols() &&
        std::exchange(MayNumber, false))
      if (std::optional<Positions> Numbered = numberPositions(
              *this, A.Transitions.size() + allowance() / (TransitionCost + 1),
              A))
        return Numbered;
  }
  dropUnusedSlots();
  if (S.hasGivenUp())
    return std::nullopt;
  return Positions{standing(std::move(StateOfPlace))};
}

std::optional<Positions> frontend::buildAutomaton(Sema &S, const Grammar &G,
                                                  const Node &Body,
                                                  GuardedAutomaton &A) {
  return Builder(S, G, Body, A).build();
}
