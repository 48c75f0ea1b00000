//===- Hiding.cpp - One peer's view, with no value spelt out --------------===//
//
// The other peers' messages become internal steps. Where one of them picks a
// value that cannot be listed, such as a token, the choice is put off: the
// value is a symbol, which variables may hold and pass on, until a step of the
// peer shows it. A state of the result is a state of the protocol with what
// each variable holds in this way. Hidden copies are put off too, so that most
// hidden steps do nothing, and can be erased.
//
//===----------------------------------------------------------------------===//

#include "Conversation.h"
#include "fvs/Engine/Evaluator.h"
#include "fvs/Engine/Solve.h"
#include "fvs/IR/Walk.h"
#include "llvm/ADT/DenseSet.h"
#include <map>

using namespace fvs;
using namespace fvs::peers;

const Type *peers::findOpaque(const Type &T) {
  const Type *Opaque = nullptr;
  T.walk([&](const Type &Part) {
    if (Part.K == Type::Opaque)
      Opaque = &Part;
  });
  return Opaque;
}

bool peers::canSpellOut(Context &Ctx, const Type &T) {
  return !findOpaque(T) && Ctx.canList(T);
}

static void replaceArguments(ExprBuilder B, Transition &T,
                             ArrayRef<const Expr *> Values) {
  forEachExpr(T, [&](const Expr *&Root) {
    Root = B.rewrite(Root, [&](const Expr &E) {
      return E.K == Expr::Argument ? Values[E.Imm] : nullptr;
    });
  });
}

/// Drops the constant parts of \p Whole, which is null if nothing is left, and
/// returns whether it can hold.
static bool foldTest(Context &Ctx, const Expr *&Whole) {
  Conjuncts Tests;
  addConjuncts(Whole, Tests);
  Environment Nothing;
  bool CanHold = true;
  llvm::erase_if(Tests, [&](const Expr *Test) {
    std::optional<Value> Known = Evaluator(Ctx, Nothing).evaluate(*Test);
    CanHold &= Known != 0;
    return Known.has_value();
  });
  Whole = Tests.empty() ? nullptr : ExprBuilder(Ctx).conjunction(Tests);
  return CanHold;
}

Expected<GuardedAutomaton> peers::fixRoutes(Context &Ctx,
                                            const GuardedAutomaton &A) {
  GuardedAutomaton Result = A;
  Result.Transitions.clear();
  ExprBuilder B(Ctx);
  for (const Transition &Given : A.Transitions) {
    SmallVector<unsigned, 2> Routing;
    if (Given.Ev)
      Routing = routingArguments(*Given.Ev);
    SmallVector<const Variable *> Params;
    for (unsigned Index : Routing) {
      const Field &F = Given.Ev->Params[Index];
      Params.push_back(Ctx.create(Variable{F.Name, F.Ty, Given.Loc}));
    }
    if (Error E =
            forEachBinding(Ctx, Params, [&](ArrayRef<Binding> Bound) -> Error {
              Transition T = Given;
              SmallVector<const Expr *> Values(T.Args.size()),
                  Tests = {T.Guard};
              for (auto [Index, Own] : llvm::zip_equal(Routing, Bound)) {
                Values[Index] = B.constant(Own.first->Ty, Own.second);
                const Expr *Old = std::exchange(T.Args[Index], Values[Index]);
                if (Old && Old->K != Expr::Constant)
                  Tests.push_back(B.test(Expr::Equal, {Old, Values[Index]}));
                else if (Old && Old->Imm != Own.second)
                  return Error::success();
              }
              if (Tests.size() > 1)
                T.Guard = B.conjunction(Tests);
              replaceArguments(B, T, Values);
              if (foldTest(Ctx, T.Guard))
                Result.Transitions.push_back(std::move(T));
              return Error::success();
            }))
      return E;
  }
  return Result;
}

namespace {

class Hiding {
public:
  Hiding(const Skeleton &S, Post &Mail, unsigned Who)
      : S(S), Mail(Mail), Ctx(Mail.Ctx), B(Ctx), Who(Who) {}
  Expected<std::optional<GuardedAutomaton>> run(Budget &Limits);

private:
  /// What each of Movable stands for, in place of its own value; or null.
  using Holdings = std::vector<const Expr *>;

  bool isSymbol(const Expr *E) const {
    return E && E->K == Expr::Read && Symbols.contains(E->Var);
  }
  bool hasSymbol(const Expr *Root) const;
  bool isCopy(const Expr &E) const;
  const Expr *expand(const Expr *Root, const Holdings &Held);
  StateId number(StateId At, Holdings Held);
  void findNeeded();
  void findMovable();
  void findTested();
  bool isNeeded(const Stmt &Part) const;
  void hide(Transition &T);
  bool bind(const Expr *Symbol, const Expr *Val, Transition &T, Holdings &Held);
  void bindSymbols(Transition &T, Holdings &Held);
  bool addStep(StateId From, Edge E);
  const Expr *whenFinal(StateId At);

  const Skeleton &S;
  Post &Mail;
  Context &Ctx;
  ExprBuilder B;
  unsigned Who;
  /// The variables whose updates can be put off, and their indices.
  std::vector<const Variable *> Movable;
  llvm::DenseMap<const Variable *, unsigned> Slots;
  llvm::DenseSet<const Variable *> Needed, Symbols;
  /// Read by hidden guards and by `accepting`, which constants may decide.
  llvm::DenseSet<const Variable *> Tested;
  std::vector<std::pair<StateId, Holdings>> States;
  std::map<std::vector<uintptr_t>, StateId> Numbers;
  GuardedAutomaton Result;
};

} // namespace

bool Hiding::hasSymbol(const Expr *Root) const {
  bool Found = false;
  if (Root)
    Root->walk([&](const Expr &E) { Found |= isSymbol(&E); });
  return Found;
}

/// There are only so many of these, which keeps the states finite.
bool Hiding::isCopy(const Expr &E) const {
  if (E.K == Expr::Make)
    return E.Ty->K == Type::List && E.Ops.size() == 1 && isCopy(E.op(0));
  return E.K == Expr::Read || E.K == Expr::Constant ||
         (E.K == Expr::First && E.op(0).K == Expr::Read && !isSymbol(E.Ops[0]));
}

const Expr *Hiding::expand(const Expr *Root, const Holdings &Held) {
  return B.rewrite(Root, [&](const Expr &E) -> const Expr * {
    if (auto It = Slots.find(E.Var); It != Slots.end())
      return Held[It->second];
    if (E.K != Expr::First)
      return nullptr;
    const Expr *List = expand(E.Ops[0], Held);
    return List->K == Expr::Make && List->Ops.size() == 1 ? List->Ops[0]
                                                          : nullptr;
  });
}

StateId Hiding::number(StateId At, Holdings Held) {
  std::vector<uintptr_t> Key = {At};
  llvm::DenseMap<const Variable *, unsigned> Ranks;
  for (const Expr *Root : Held) {
    if (Root)
      Root->walk([&](const Expr &E) {
        Key.insert(
            Key.end(),
            {uintptr_t(E.K) + 1, uintptr_t(E.Imm),
             isSymbol(&E) ? Ranks.try_emplace(E.Var, Ranks.size()).first->second
                          : reinterpret_cast<uintptr_t>(E.Var),
             reinterpret_cast<uintptr_t>(isSymbol(&E) ? E.Ty : nullptr)});
      });
    Key.push_back(0);
  }
  auto [Entry, IsNew] = Numbers.try_emplace(std::move(Key), States.size());
  if (IsNew)
    States.emplace_back(At, std::move(Held));
  return Entry->second;
}

bool Hiding::isNeeded(const Stmt &Part) const {
  return Part.K != Stmt::Assign || Needed.contains(rootOf(*Part.Place));
}

/// A variable that only invariants or signals read has no bearing on the steps.
void Hiding::findNeeded() {
  auto Add = [&](const Expr *Root) {
    if (Root)
      Root->walk([&](const Expr &E) { Needed.insert(E.Var); });
  };
  for (const ControlState &State : S.A.States)
    Add(State.Final);
  for (size_t Before = SIZE_MAX;
       std::exchange(Before, Needed.size()) != Needed.size();)
    for (Transition T : S.A.Transitions) {
      llvm::erase_if(T.Body, [&](const Stmt &Part) { return !isNeeded(Part); });
      forEachExpr(T, Add);
    }
}

/// Those are the variables that every update replaces outright.
void Hiding::findMovable() {
  llvm::DenseSet<const Variable *> Fixed;
  std::function<void(const Stmt &, bool)> Visit = [&](const Stmt &Part,
                                                      bool IsTop) {
    if (Part.Place && (!IsTop || Part.Place->K != Expr::Read))
      Fixed.insert(rootOf(*Part.Place));
    for (const Stmt &Inner : llvm::concat<const Stmt>(Part.Body, Part.Else))
      Visit(Inner, false);
  };
  for (const Transition &T : S.A.Transitions)
    for (const Stmt &Part : T.Body)
      Visit(Part, true);
  for (const StateVariable &V : S.A.Variables)
    if (!Fixed.contains(V.Var)) {
      Slots[V.Var] = Movable.size();
      Movable.push_back(V.Var);
    }
}

void Hiding::findTested() {
  auto Add = [&](const Expr *Test) {
    if (Test)
      Test->walk([&](const Expr &Part) { Tested.insert(Part.Var); });
  };
  for (Edge E : S.G.edges())
    if (!Mail.involves(S.letter(E.On), Who))
      Add(S.transition(E.On).Guard);
  for (const ControlState &State : S.A.States)
    Add(State.Final);
}

/// Makes \p T internal. It keeps only the parameters that are left to choose.
void Hiding::hide(Transition &T) {
  const Event &Given = *T.Ev;
  Event *Own = Ctx.create(Event{.Name = Ctx.save("unseen_" + Given.Name.str()),
                                .Loc = Given.Loc,
                                .IsInternal = true});
  llvm::BitVector IsRead(Given.Params.size());
  forEachExpr(T, [&](const Expr *&Root) {
    Root->walk([&](const Expr &E) {
      if (E.K == Expr::Argument)
        IsRead.set(E.Imm);
    });
  });
  std::vector<const Expr *> Values = std::exchange(T.Args, {});
  for (unsigned Index : IsRead.set_bits()) {
    const Field &Param = Given.Params[Index];
    if (Values[Index])
      continue;
    if (!canSpellOut(Ctx, *Param.Ty)) {
      const Variable *Symbol = Ctx.create(Variable{Param.Name, Param.Ty});
      Symbols.insert(Symbol);
      Values[Index] = B.read(Symbol);
      continue;
    }
    Own->Params.push_back(Param);
    Values[Index] = B.argument(Own, Own->Params.size() - 1);
  }
  replaceArguments(B, T, Values);
  T.Args.resize(Own->Params.size());
  T.Ev = Own->Params.empty() ? nullptr : Own;
}

/// Settles \p Symbol as \p Val, if it is one, and could be any such value.
bool Hiding::bind(const Expr *Symbol, const Expr *Val, Transition &T,
                  Holdings &Held) {
  if (!isSymbol(Symbol) || (hasSymbol(Val) && !isSymbol(Val)) ||
      !isSubtype(*Val->Ty, *Symbol->Ty))
    return false;
  auto Replace = [&](const Expr *&Root) {
    if (Root)
      Root = B.rewrite(Root, [&](const Expr &E) {
        return E.Var == Symbol->Var ? Val : nullptr;
      });
  };
  forEachExpr(T, Replace);
  llvm::for_each(Held, Replace);
  return true;
}

void Hiding::bindSymbols(Transition &T, Holdings &Held) {
  Conjuncts Tests;
  addConjuncts(T.Guard, Tests);
  for (auto [Index, Arg] : llvm::enumerate(T.Args))
    if (hasSymbol(Arg))
      Tests.push_back(B.test(
          Expr::Equal, {std::exchange(Arg, nullptr), B.argument(T.Ev, Index)}));
  // As statements, the tests are rewritten with all else.
  size_t First = T.Body.size();
  for (const Expr *Test : Tests)
    T.Body.push_back({.Val = Test});
  for (Stmt &Test : llvm::drop_begin(T.Body, First))
    if (const Expr *E = Test.Val;
        E->K == Expr::Equal && (bind(E->Ops[0], E->Ops[1], T, Held) ||
                                bind(E->Ops[1], E->Ops[0], T, Held)))
      Test.Val = B.boolean(true);
  Tests.clear();
  for (const Stmt &Test : llvm::drop_begin(T.Body, First))
    Tests.push_back(Test.Val);
  T.Body.resize(First);
  T.Guard = B.conjunction(Tests);
}

/// Returns false if the step needs the value of a symbol.
bool Hiding::addStep(StateId From, Edge E) {
  Holdings Held = States[From].second;
  Transition T = withoutControl(Ctx, S.transition(E.On));
  bool IsSeen = Mail.involves(S.letter(E.On), Who), IsExact = !T.Returns;
  llvm::erase_if(T.Body, [&](const Stmt &Part) { return !isNeeded(Part); });
  SmallVector<const Expr *> Replaced;
  for (Stmt &Part : T.Body) {
    IsExact &= Part.K != Stmt::Step && Part.K != Stmt::Fixpoint;
    bool IsWhole =
        Part.K == Stmt::Assign && Slots.contains(rootOf(*Part.Place));
    Replaced.push_back(IsWhole ? std::exchange(Part.Place, nullptr) : nullptr);
  }
  forEachExpr(T, [&](const Expr *&Root) { Root = expand(Root, Held); });
  if (!IsSeen && T.Ev)
    hide(T);
  bindSymbols(T, Held);
  if (!foldTest(Ctx, T.Guard))
    return true;

  std::vector<Stmt> Kept;
  for (auto [Part, Place] : llvm::zip_equal(T.Body, Replaced)) {
    if (Place)
      Held[Slots.at(Place->Var)] = Part.Val;
    else
      Kept.push_back(std::move(Part));
  }
  // A copy must be made before its original can change.
  auto CanWait = [&](const Expr *Val) { return !Val || isCopy(*Val); };
  bool MustStore = IsSeen || !Kept.empty() || !llvm::all_of(Held, CanWait);
  for (auto [V, Val] : llvm::zip_equal(Movable, Held))
    if (Val && MustStore && !(hasSymbol(Val) && isCopy(*Val)) &&
        !(Val->K == Expr::Constant && Tested.contains(V)))
      Kept.push_back(
          {Stmt::Assign, T.Loc, B.read(V), std::exchange(Val, nullptr)});
  T.Body = std::move(Kept);
  forEachExpr(T, [&](const Expr *&Root) { IsExact &= !hasSymbol(Root); });
  T.From = From;
  T.To = number(E.To, std::move(Held));
  Result.Transitions.push_back(std::move(T));
  return IsExact;
}

const Expr *Hiding::whenFinal(StateId At) {
  const auto &[Original, Held] = States[At];
  const Expr *Final = S.A.States[S.Controls[Original]].Final;
  if (!Final)
    return nullptr;
  Final = expand(Final, Held);
  if (!foldTest(Ctx, Final))
    return nullptr;
  return Final ? Final : B.boolean(true);
}

Expected<std::optional<GuardedAutomaton>> Hiding::run(Budget &Limits) {
  constexpr size_t MostStates = 1 << 18;
  Result.Variables = S.A.Variables;
  findNeeded();
  findMovable();
  findTested();
  Holdings AtStart(Movable.size());
  for (const StateVariable &V : S.A.Variables)
    if (Slots.contains(V.Var) && Tested.contains(V.Var) && V.Initial &&
        V.Initial->K == Expr::Constant)
      AtStart[Slots.at(V.Var)] = V.Initial;
  for (StateId Start : S.G.Starts)
    number(Start, AtStart);
  for (StateId From = 0; From != States.size(); ++From) {
    if (Error E = Limits.check(States.size(), "a peer's projection"))
      return E;
    StateId At = States[From].first;
    Result.States.push_back({Ctx.save("s" + std::to_string(From)),
                             {},
                             From < S.G.Starts.size(),
                             whenFinal(From)});
    if (From == MostStates || hasSymbol(Result.States.back().Final) ||
        !llvm::all_of(S.G.edges(At), [&](Edge E) { return addStep(From, E); }))
      return std::nullopt;
  }
  return std::move(Result);
}

Expected<std::optional<GuardedAutomaton>>
peers::hideOthers(const Skeleton &S, Post &Mail, unsigned Who, Budget &Limits) {
  return Hiding(S, Mail, Who).run(Limits);
}
