//===- Guards.cpp - What each peer must know of a protocol's data ---------===//
//
// A variable is live for a peer if one of its sends may yet depend on the
// variable's value. The peer can keep it by itself if every update that it is
// live after is on a message that the peer sends or receives, and if the peer
// does the same for all the transitions that it cannot tell apart. For an
// exact projection, its receives count as its sends do.
//
//===----------------------------------------------------------------------===//

#include "Conversation.h"
#include "fvs/IR/Walk.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSet.h"

using namespace fvs;
using namespace fvs::peers;
using llvm::BitVector;

namespace {

class GuardCheck {
public:
  GuardCheck(const Skeleton &S, Post &Mail, Budget &Limits, Condition &Result,
             bool IsExact = false);
  /// With \p MayGuess, steps that differ stay apart, though they look alike.
  Error project(unsigned Who, std::vector<GuardedAutomaton> *Bodies,
                bool MayGuess = false);

private:
  /// A statement at the top of a body.
  struct Update {
    BitVector Reads, Writes, Replaces;
  };
  struct Step {
    Transition T;
    /// What the guard and the arguments read.
    BitVector Reads;
    std::vector<Update> Updates;
    StateId From = NoState, To = NoState;
  };

  /// Whether \p Who keeps the guard and the arguments of \p L.
  bool tests(unsigned Who, Label L) const {
    return Mail.involves(S.letter(L), Who) &&
           (IsExact || Mail[S.letter(L)].From == Who);
  }
  void refute(StateId At, const Twine &Detail);
  std::string nameOf(Label L) const;
  void addReads(const Expr *E, BitVector &Into) const;
  void summarize(const Stmt &Part, Update &U, Label L, bool IsTop);
  void addStep(StateId From, Edge E);
  void findLive(unsigned Who);
  void blame(unsigned Who, Label Writer, unsigned Var);
  BitVector checkStart(unsigned Who);
  Transition slice(unsigned Who, Label L, const BitVector &Wanted) const;
  void addVariables(GuardedAutomaton &Body, const BitVector &Kept) const;

  const Skeleton &S;
  const GuardedAutomaton &A;
  Post &Mail;
  Context &Ctx;
  Budget &Limits;
  Condition &Result;
  bool IsExact;
  llvm::DenseMap<const Variable *, unsigned> Numbers;
  BitVector None;
  /// By label, and by state.
  std::vector<Step> Steps;
  std::vector<SmallVector<Label, 2>> Incoming;
  std::vector<BitVector> Live;
  /// The member that picks the start value of each variable that has a choice.
  std::vector<unsigned> Pickers;
};

} // namespace

void GuardCheck::refute(StateId At, const Twine &Detail) {
  if (*Result.Holds)
    Result = {Result.Name, false, Detail.str(),
              pathTo(S.withLetters(), At, Mail)};
}

std::string GuardCheck::nameOf(Label L) const {
  const Transition &T = S.transition(L);
  return ("'" + A.States[T.From].Name + " -> " + A.States[T.To].Name + ": " +
          (T.Ev ? T.Ev->Name : "internal") + "'")
      .str();
}

void GuardCheck::addReads(const Expr *E, BitVector &Into) const {
  if (E)
    E->walk([&](const Expr &Part) {
      if (auto It = Numbers.find(Part.Var); It != Numbers.end())
        Into.set(It->second);
    });
}

void GuardCheck::summarize(const Stmt &Part, Update &U, Label L, bool IsTop) {
  if (Part.K == Stmt::Assign) {
    unsigned Var = Numbers.at(rootOf(*Part.Place));
    U.Writes.set(Var);
    if (IsTop && Part.Place->K == Expr::Read)
      U.Replaces.set(Var);
    else
      addReads(Part.Place, U.Reads);
  } else if (Part.K != Stmt::If && Part.K != Stmt::Let &&
             Part.K != Stmt::Forall) {
    refute(Steps[L].From, nameOf(L) + " does more than update variables");
  }
  addReads(Part.Val, U.Reads);
  for (const Stmt &Inner : llvm::concat<const Stmt>(Part.Body, Part.Else))
    summarize(Inner, U, L, false);
}

Transition peers::withoutControl(Context &Ctx, Transition T) {
  ExprBuilder B(Ctx);
  std::function<const Expr *(const Expr &)> Simplify =
      [&](const Expr &Part) -> const Expr * {
    if (Part.K == Expr::At)
      return B.boolean(Part.Imm == T.From);
    if (Part.K == Expr::Conditional && Part.op(2).K == Expr::Fail)
      return B.rewrite(Part.Ops[1], Simplify);
    return nullptr;
  };
  forEachExpr(T, [&](const Expr *&X) { X = B.rewrite(X, Simplify); });
  return T;
}

void GuardCheck::addStep(StateId From, Edge E) {
  Step &New = Steps[E.On] = {
      withoutControl(Ctx, S.transition(E.On)), None, {}, From, E.To};
  Incoming[E.To].push_back(E.On);
  addReads(New.T.Guard, New.Reads);
  for (const Expr *Arg : New.T.Args)
    addReads(Arg, New.Reads);
  for (const Stmt &Part : New.T.Body)
    summarize(Part, New.Updates.emplace_back(Update{None, None, None}), E.On,
              true);
  if (New.T.Guard && S.letter(E.On) == InternalLabel)
    refute(From, nameOf(E.On) + " has a guard, and no peer to decide it");
}

GuardCheck::GuardCheck(const Skeleton &S, Post &Mail, Budget &Limits,
                       Condition &Result, bool IsExact)
    : S(S), A(S.A), Mail(Mail), Ctx(Mail.Ctx), Limits(Limits), Result(Result),
      IsExact(IsExact), None(A.Variables.size()),
      Steps(FirstLetter + A.Transitions.size()), Incoming(S.G.numStates()),
      Pickers(A.Variables.size(), NoMember) {
  Result = {"deterministic_guards"};
  for (auto [Index, V] : llvm::enumerate(A.Variables))
    Numbers[V.Var] = Index;
  for (StateId From : S.G.states())
    for (Edge E : S.G.edges(From))
      addStep(From, E);
  for (const ControlState &State : A.States)
    if (State.Final && !State.Final->isTrue())
      refute(S.G.Starts[0], "whether it may stop depends on data");
}

void GuardCheck::findLive(unsigned Who) {
  Live.assign(S.G.numStates(), None);
  std::vector<StateId> Work;
  llvm::append_range(Work, S.G.states());
  while (!Work.empty()) {
    StateId To = Work.back();
    Work.pop_back();
    for (Label L : Incoming[To]) {
      bool Sees = Mail.involves(S.letter(L), Who);
      BitVector Before = Live[To];
      for (const Update &U : Steps[L].Updates)
        Before.reset(U.Replaces);
      for (const Update &U : Steps[L].Updates)
        if (Sees && U.Writes.anyCommon(Live[To]))
          Before |= U.Reads;
      if (tests(Who, L))
        Before |= Steps[L].Reads;
      if (Before.test(Live[Steps[L].From])) {
        Live[Steps[L].From] |= Before;
        Work.push_back(Steps[L].From);
      }
    }
  }
}

/// Names the nearest step of \p Who that reads what \p Writer left in \p Var.
void GuardCheck::blame(unsigned Who, Label Writer, unsigned Var) {
  llvm::SetVector<StateId> Reached;
  Reached.insert(Steps[Writer].To);
  for (size_t Next = 0; Next != Reached.size(); ++Next)
    for (Edge E : S.G.edges(Reached[Next])) {
      const Step &Reader = Steps[E.On];
      if (Mail.involves(S.letter(E.On), Who) &&
          ((Reader.Reads[Var] && tests(Who, E.On)) ||
           llvm::any_of(Reader.Updates, [&](const Update &U) {
             return U.Reads[Var] && U.Writes.anyCommon(Live[E.To]);
           })))
        return refute(Reader.From,
                      nameOf(E.On) + " reads '" + A.Variables[Var].Var->Name +
                          "', which " + Mail.name(Who) +
                          " cannot know: it has no part in " + nameOf(Writer));
      if (Live[E.To][Var])
        Reached.insert(E.To);
    }
}

/// Returns the variables whose start values \p Who needs.
BitVector GuardCheck::checkStart(unsigned Who) {
  BitVector Needed = None;
  for (StateId Start : S.G.Starts)
    Needed |= Live[Start];
  for (unsigned Var : llvm::reverse(llvm::seq<unsigned>(None.size()))) {
    const StateVariable &V = A.Variables[Var];
    // A `where` can also rule out start values of the variables that it reads.
    if (IsExact && V.Where)
      Needed.set(Var);
    if (!Needed[Var])
      continue;
    addReads(V.Initial ? V.Initial : V.Where, Needed);
    if (!V.Initial && Pickers[Var] != NoMember)
      refute(S.G.Starts[0], Mail.name(Pickers[Var]) + " and " + Mail.name(Who) +
                                " cannot both know how '" + V.Var->Name +
                                "' starts");
    Pickers[Var] = Who;
  }
  return Needed;
}

/// What \p Who does for the transition \p L, to keep \p Wanted.
Transition GuardCheck::slice(unsigned Who, Label L,
                             const BitVector &Wanted) const {
  Transition T = Steps[L].T;
  T.IsReceive = Mail[S.letter(L)].From != Who;
  if (!tests(Who, L)) {
    T.Guard = nullptr;
    llvm::for_each(T.Args, [](const Expr *&Arg) { Arg = nullptr; });
  }
  T.Body.clear();
  for (auto [Part, U] : llvm::zip_equal(Steps[L].T.Body, Steps[L].Updates))
    if (U.Writes.anyCommon(Wanted))
      T.Body.push_back(Part);
  return T;
}

static void addBinders(ArrayRef<Stmt> Body, llvm::StringSet<> &Names) {
  for (const Stmt &Part : Body) {
    if (Part.Var)
      Names.insert(Part.Var->Name);
    addBinders(Part.Body, Names);
    addBinders(Part.Else, Names);
  }
}

/// Adds the names in \p Root that a variable would hide, or be hidden by.
static void addNames(const Expr *Root, llvm::StringSet<> &Names) {
  if (!Root)
    return;
  Root->walk([&](const Expr &E) {
    if (E.Var && E.K != Expr::Read)
      Names.insert(E.Var->Name);
    E.Ty->walk([&](const Type &T) {
      if (T.K == Type::Enum)
        Names.insert(T.Enumerators.begin(), T.Enumerators.end());
    });
  });
}

/// Gives \p Body copies of its own, with names that a user could have written.
void GuardCheck::addVariables(GuardedAutomaton &Body,
                              const BitVector &Kept) const {
  llvm::StringSet<> Taken;
  BitVector Used = Kept;
  for (Transition &T : Body.Transitions) {
    forEachExpr(T, [&](const Expr *&E) {
      addReads(E, Used);
      addNames(E, Taken);
    });
    addBinders(T.Body, Taken);
    for (const Field &F : T.Ev->Params)
      Taken.insert(F.Name);
  }
  for (unsigned Var : Used.set_bits()) {
    addNames(A.Variables[Var].Initial, Taken);
    addNames(A.Variables[Var].Where, Taken);
  }
  llvm::DenseMap<const Variable *, const Variable *> Copies;
  ExprBuilder B(Ctx);
  auto Rename = [&](const Expr *&E) {
    if (E)
      E = B.rewrite(E, [&](const Expr &Part) {
        const Variable *Copy = Copies.lookup(Part.Var);
        return Copy ? B.read(Copy) : nullptr;
      });
  };
  for (unsigned Var : Used.set_bits()) {
    StateVariable V = A.Variables[Var];
    std::string Name = V.Var->Name.str();
    if (Name.starts_with('$'))
      Name.replace(0, 1, "last_");
    std::replace(Name.begin(), Name.end(), '.', '_');
    while (!Taken.insert(Name).second)
      Name += '_';
    const Type *Ty = V.Var->Ty;
    const Variable *Copy = Ctx.create(Variable{Ctx.save(Name), Ty, V.Var->Loc});
    Copies[std::exchange(V.Var, Copy)] = Copy;
    // It is written before it is read.
    if (!Kept[Var] && !(V.Initial && V.Initial->Ops.empty() && !V.Initial->Var))
      V = {Copy, B.constant(Ty, Ctx.defaultValue(*Ty))};
    Rename(V.Initial);
    Rename(V.Where);
    Body.Variables.push_back(V);
  }
  for (Transition &T : Body.Transitions)
    forEachExpr(T, Rename);
}

Error GuardCheck::project(unsigned Who, std::vector<GuardedAutomaton> *Bodies,
                          bool MayGuess) {
  findLive(Who);
  for (Edge E : S.G.edges())
    for (const Update &U : Steps[E.On].Updates)
      for (unsigned Var : U.Writes.set_bits())
        if (*Result.Holds && Live[E.To][Var] &&
            !Mail.involves(S.letter(E.On), Who))
          blame(Who, E.On, Var);
  for (Edge E : S.G.edges())
    if (const Expr *Guard = Steps[E.On].T.Guard;
        IsExact && Guard && !Guard->isTrue() && !tests(Who, E.On))
      refute(Steps[E.On].From,
             Mail.name(Who) + " has no part in the guard of " + nameOf(E.On));
  BitVector AtStart = checkStart(Who);

  llvm::StringMap<Label> Labels;
  std::vector<Transition> Actions;
  auto Merge = [&](ArrayRef<Label> Merged) {
    BitVector Wanted = None;
    for (Label L : Merged)
      Wanted |= Live[Steps[L].To];
    Transition T = slice(Who, Merged[0], Wanted);
    std::string Text = spell(Ctx, T);
    for (Label L : Merged.drop_front())
      if (*Result.Holds && spell(Ctx, slice(Who, L, Wanted)) != Text)
        refute(Steps[L].From, Mail.name(Who) + " cannot tell " +
                                  nameOf(Merged[0]) + " from " + nameOf(L) +
                                  ", but their guards, arguments or updates "
                                  "differ");
    auto [Entry, IsNew] =
        Labels.try_emplace(Text, FirstLetter + Actions.size());
    if (IsNew)
      Actions.push_back(std::move(T));
    return Entry->second;
  };
  auto Rename = [&](Label L) {
    if (!Mail.involves(S.letter(L), Who))
      return InternalLabel;
    return MayGuess ? Merge(L) : S.letter(L);
  };
  Expected<Graph> G = MayGuess ? determinizeLetters(S.G, Rename, Limits)
                               : determinizeLetters(S.G, Rename, Limits, Merge);
  if (!G || !Bodies || !*Result.Holds)
    return G.takeError();
  if (Error E = minimizeLetters(*G, Limits).moveInto(*G))
    return E;
  Bodies->push_back(
      makePeer(Ctx, *G, [&](Label L) { return Actions[L - FirstLetter]; }));
  addVariables(Bodies->back(), AtStart);
  return Error::success();
}

Expected<std::optional<GuardedAutomaton>>
peers::projectExactly(const Skeleton &S, Post &Mail, unsigned Who,
                      Budget &Limits, bool MayGuess) {
  Condition Knows;
  std::vector<GuardedAutomaton> Bodies;
  if (Error E = GuardCheck(S, Mail, Limits, Knows, /*IsExact=*/true)
                    .project(Who, &Bodies, MayGuess))
    return E;
  if (Bodies.empty())
    return std::nullopt;
  return std::move(Bodies[0]);
}

Error peers::checkGuards(const Skeleton &S, Post &Mail, Budget &Limits,
                         Condition &Result,
                         std::vector<GuardedAutomaton> *Bodies) {
  GuardCheck Check(S, Mail, Limits, Result);
  for (unsigned Who = 0; Who != Mail.Members.size() && *Result.Holds; ++Who)
    if (Error E = Check.project(Who, Bodies))
      return E;
  return Error::success();
}
