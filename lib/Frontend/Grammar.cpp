//===- Grammar.cpp - Checking the productions of a grammar ----------------===//

#include "Grammar.h"
#include "Units.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;
using namespace fvs::frontend;

static bool isEmpty(const Node &N) {
  return N.K == Node::Step && isEmptyWord(N);
}

static SmallVector<Item, 4> itemsOf(const Node &Written) {
  SmallVector<Item, 4> Items;
  for (const Node *N : Written.Children) {
    if (N->K != Node::Word) {
      Items.push_back({N});
      continue;
    }
    Items.back().Repeats |= !N->is("?");
    Items.back().IsOptional |= !N->is("+");
  }
  llvm::erase_if(Items, [](Item I) { return isEmpty(*I.N); });
  return Items;
}

static void forEachStep(const Node &Choice,
                        function_ref<void(const Node &)> Visit) {
  for (const Node *Written : Choice.all(Node::Sequence))
    for (const Node *N : Written->Children)
      if (N->K == Node::Group)
        forEachStep(*N, Visit);
      else if (N->K == Node::Step && !isEmpty(*N))
        Visit(*N);
}

static void declareTerminalsOf(Sema &S, const Node &Body) {
  llvm::StringSet<> Heads;
  for (const Node *Production : Body.all(Node::Production))
    Heads.insert(Production->Text);
  SmallVector<const Node *> Terminals;
  for (const Node *Production : Body.all(Node::Production))
    forEachStep(*Production, [&](const Node &Step) {
      if (!S.Values.contains(Step.Text) && !Heads.contains(Step.Text)) {
        S.declareImplicitEvent(Step);
        Terminals.push_back(&Step);
      }
    });
  // A nonterminal whose production is missing would pass for an event.
  auto IsCapital = [](StringRef Name) { return llvm::isUpper(Name[0]); };
  auto IsSmall = [](const Node *N) { return llvm::isLower(N->Text[0]); };
  if (llvm::all_of(Heads.keys(), IsCapital) && llvm::any_of(Terminals, IsSmall))
    for (const Node *Step : Terminals)
      if (IsCapital(Step->Text))
        S.warning(Step->nameLoc(),
                  "'" + Step->Text + "' has no production, and so is an event");
}

void frontend::declareTerminals(Sema &S, const Node &File) {
  if (File.find(Node::EventDecl) || File.find(Node::MessageDecl))
    return;
  declareTerminalsOf(S, File);
  for (const Node *Decl : File.all(Node::GrammarDecl))
    declareTerminalsOf(S, *Decl);
}

namespace {

class GrammarLowering : public SystemLowering {
public:
  GrammarLowering(Sema &S, const Node &Body)
      : SystemLowering(S, Body, StateAccess) {}
  std::unique_ptr<Unit> lower();
  const Expr *lowerAt(const Node &State, Location Loc) override;
  const Expr *readEarlier(const Node &Step, const Event &Ev, unsigned Index,
                          Location Loc) override;

private:
  const Slot *addSlot(const Twine &Name, const Type *Ty, Location Loc);
  void declare(const Node &Production);
  void lowerChoice(const Node &Choice, const Scope &Where,
                   const Occurrence &Place, SmallVectorImpl<Sequence> &Into);
  void lowerSymbol(Occurrence &O, Scope &Where);
  void checkRecursion();
  std::string describeCycle(const Occurrence &Through) const;
  void warnOfUnused();

  Grammar G;
  llvm::StringMap<unsigned> Ids;
  std::vector<StringRef> Names;
  std::deque<Slot> Slots;
  /// By Step node, the terminals whose arguments a later symbol can read.
  llvm::DenseMap<const Node *, Occurrence *> Readable;
  /// For each nonterminal, those that it uses, and the states that are at it.
  std::vector<SmallVector<unsigned, 2>> Callees;
  std::optional<Positions> Standing;
};

} // namespace

const Slot *GrammarLowering::addSlot(const Twine &Name, const Type *Ty,
                                     Location Loc) {
  const Slot &Added = Slots.emplace_back(makeSlot(Name, Ty, Loc));
  return G.SlotOf[Added.Var] = &Added;
}

const Expr *GrammarLowering::readEarlier(const Node &Step, const Event &Ev,
                                         unsigned Index, Location Loc) {
  Occurrence &O = *Readable[&Step];
  O.Saved.resize(Ev.Params.size());
  if (!O.Saved[Index])
    O.Saved[Index] = addSlot(Ev.Name + "." + Ev.Params[Index].Name,
                             Ev.Params[Index].Ty, Step.nameLoc());
  return O.Saved[Index]->read(ExprBuilder(Ctx, Loc));
}

const Expr *GrammarLowering::lowerAt(const Node &State, Location Loc) {
  auto It = Ids.find(State.Text);
  if (State.K != Node::Reference || It == Ids.end())
    return S.error(State.loc(), "unknown nonterminal '" + State.Source + "'" +
                                    suggest(State.Source, Names));
  if (!Standing)
    return nullptr;
  ExprBuilder B(Ctx, Loc);
  SmallVector<const Expr *> Tests;
  for (StateId Id : Standing->At(It->second)) {
    const Variable *V = Standing->Var;
    Tests.push_back(V ? B.test(Expr::Equal, {B.read(V), B.constant(V->Ty, Id)})
                      : isAt(Id, Loc));
  }
  if (Tests.empty())
    return S.error(State.loc(), "the grammar is never at '" + State.Text +
                                    "' alone: it is one choice among others");
  return Tests.size() == 1 ? Tests[0] : B.test(Expr::Or, Tests);
}

void GrammarLowering::declare(const Node &Production) {
  auto [Entry, IsNew] = Ids.try_emplace(Production.Text, Names.size());
  std::vector<const Variable *> Params;
  Scope Unused;
  bool IsGood = S.bindFields(Production, Unused, Params);
  if (IsNew) {
    Names.push_back(Production.Text);
    Nonterminal &X = G.Nonterminals.emplace_back();
    X.Name = Production.Text;
    X.Params = Params;
    for (const Variable *V : Params)
      X.Slots.push_back(V ? addSlot(X.Name + "." + V->Name, V->Ty, V->Loc)
                          : nullptr);
    if (const Event *Ev = S.M.Symbols.findEvent(X.Name)) {
      S.error(Production.nameLoc(), "'" + X.Name + "' is already an event");
      S.note(Ev->Loc, "it is declared here");
    }
    if (Production.Children[0]->is("empty"))
      S.error(Production.nameLoc(), "'empty' needs backticks to be a name");
  }
  Nonterminal &X = G.Nonterminals[Entry->second];
  auto IsSame = [](const Variable *P, const Variable *Q) {
    return !Q || areAlike(*P->Ty, *Q->Ty);
  };
  if (!IsGood || std::ranges::equal(Params, X.Params, IsSame)) {
    if (Params.size() == X.Params.size())
      X.Productions.push_back(&Production);
    return;
  }
  S.error(Production.nameLoc(),
          "every production of '" + X.Name + "' must have the same parameters");
  S.note(X.Productions[0]->nameLoc(), "the first one is here");
}

/// Lowers \p O, and adds to \p Where what it binds for the symbols after it.
void GrammarLowering::lowerSymbol(Occurrence &O, Scope &Where) {
  const Node &Step = *O.Step;
  auto It = Ids.find(Step.Text);
  if (It == Ids.end()) {
    std::optional<Transition> T = lowerStep(Step, Where, Names);
    if (!T)
      return;
    O.Template = std::move(*T);
    if (const Event *Ev = O.Template.Ev; !Ev->Params.empty()) {
      Readable[&Step] = &O;
      Where = S.with(Where, {.Loc = Step.nameLoc(),
                             .Ev = Ev,
                             .NumParams = unsigned(Ev->Params.size()),
                             .Earlier = &Step});
    }
    return;
  }
  O.Callee = It->second;
  Callees[O.Owner].push_back(It->second);
  if (Step.expression() || Step.find(Node::Block))
    S.error(Step.loc(), "a guard or an update goes on an event, and '" +
                            Step.Text + "' is a nonterminal");
  ArrayRef<const Variable *> Params = G.Nonterminals[It->second].Params;
  if (!llvm::is_contained(Params, nullptr))
    S.lowerArguments(
        Params,
        {*Step.Children[0], Step.find(Node::Arguments), false, Step.loc()},
        Where, O.Args);
}

/// \p Place says where \p Choice stands in its production.
void GrammarLowering::lowerChoice(const Node &Choice, const Scope &Outer,
                                  const Occurrence &Place,
                                  SmallVectorImpl<Sequence> &Into) {
  for (const Node *Written : Choice.all(Node::Sequence)) {
    Scope Where = Outer;
    SmallVector<Item, 4> Items = itemsOf(*Written);
    for (Item &I : Items) {
      Occurrence Own = {I.N, Place.Owner,
                        Place.IsFirst && !I.Repeats && &I == Items.begin(),
                        Place.IsLast && !I.Repeats && &I == &Items.back()};
      if (I.N->K == Node::Group) {
        SmallVector<Sequence> Inner;
        lowerChoice(*I.N, Where, Own, Inner);
        I.Alternatives = ArrayRef(Inner).copy(G.Arena);
        continue;
      }
      Occurrence &O = G.Occurrences.emplace_back(Own);
      I.Symbol = &O;
      // A step that may not have happened binds nothing.
      Scope Unused = Where;
      lowerSymbol(O, I.IsOptional ? Unused : Where);
    }
    Into.push_back(ArrayRef(Items).copy(G.Arena));
  }
}

/// A shortest cycle that uses \p Through, as "A -> B -> A".
std::string GrammarLowering::describeCycle(const Occurrence &Through) const {
  llvm::DenseMap<unsigned, unsigned> From = {{*Through.Callee, Through.Owner}};
  std::vector<unsigned> Queue = {*Through.Callee};
  for (size_t Next = 0; !From.contains(Through.Owner); ++Next)
    for (unsigned Callee : Callees[Queue[Next]])
      if (From.try_emplace(Callee, Queue[Next]).second)
        Queue.push_back(Callee);
  SmallVector<StringRef> Cycle = {Names[Through.Owner]};
  unsigned X = Through.Owner;
  do {
    X = From[X];
    Cycle.push_back(Names[X]);
  } while (X != Through.Owner);
  if (Cycle.size() > 12)
    *Cycle.erase(Cycle.begin() + 5, Cycle.end() - 6) = "...";
  return llvm::join(llvm::reverse(Cycle), " -> ");
}

/// Nonterminals that recur through each other must all do so at the end of a
/// production, or all at the start.
void GrammarLowering::checkRecursion() {
  std::vector<std::pair<unsigned, unsigned>> Edges;
  for (const Occurrence &O : G.Occurrences)
    if (O.Callee)
      Edges.emplace_back(O.Owner, *O.Callee);
  std::vector<unsigned> Components = findComponents(Names.size(), Edges);

  struct Witnesses {
    const Occurrence *NotFirst = nullptr, *NotLast = nullptr;
  };
  llvm::MapVector<unsigned, Witnesses> Cycles;
  for (const Occurrence &O : G.Occurrences) {
    if (!O.Callee || Components[O.Owner] != Components[*O.Callee])
      continue;
    Witnesses &W = Cycles[Components[O.Owner]];
    bool IsWorse = !O.IsFirst && !O.IsLast && W.NotFirst != W.NotLast;
    if (!O.IsFirst && (!W.NotFirst || IsWorse))
      W.NotFirst = &O;
    if (!O.IsLast && (!W.NotLast || IsWorse))
      W.NotLast = &O;
  }
  for (auto [Component, W] : Cycles) {
    if (!W.NotFirst || !W.NotLast)
      continue;
    S.error(W.NotLast->Step->loc(),
            "this recursion is not regular: " + describeCycle(*W.NotLast) +
                "; '" + W.NotLast->Step->Text + "' must end its production");
    if (W.NotFirst != W.NotLast)
      S.note(W.NotFirst->Step->loc(),
             "this use keeps the cycle from being left-linear instead");
  }
  for (auto [X, Component] : llvm::zip_equal(G.Nonterminals, Components)) {
    Witnesses W = Cycles.lookup(X.Component = Component);
    X.IsLeftRecursive = W.NotLast && !W.NotFirst;
    if (X.IsLeftRecursive && !X.Params.empty())
      S.error(X.Productions[0]->nameLoc(),
              "'" + X.Name +
                  "' is left-recursive, and so cannot have parameters");
  }
}

void GrammarLowering::warnOfUnused() {
  std::vector<bool> IsUsed(Names.size());
  for (SmallVector<unsigned> Work = {0}; !Work.empty();)
    if (unsigned X = Work.pop_back_val(); !IsUsed[X]) {
      IsUsed[X] = true;
      Work.append(Callees[X]);
    }
  unsigned Left = 20;
  for (size_t X = 0; X != Names.size() && Left; ++X)
    if (!IsUsed[X]) {
      --Left;
      S.warning(G.Nonterminals[X].Productions[0]->nameLoc(),
                "'" + Names[X] + "' cannot be reached from the start symbol '" +
                    Names[0] + "'");
    }
}

std::unique_ptr<Unit> GrammarLowering::lower() {
  const Node *Start = Body.find(Node::Production);
  if (!Start)
    return S.error(Body.nameLoc(), "'" + Body.Text + "' has no production");
  if (Start->find(Node::Field))
    S.error(Start->nameLoc(), "the start symbol cannot have parameters");
  declareMembers();
  for (const Node *Production : Body.all(Node::Production))
    declare(*Production);
  Callees.resize(Names.size());
  for (auto [Id, X] : llvm::enumerate(G.Nonterminals)) {
    SmallVector<Sequence> Alternatives;
    for (const Node *Production : X.Productions) {
      Scope Where = scope("a production", ReadsMessages);
      for (auto [Param, Kept] :
           llvm::zip(Production->all(Node::Field), X.Slots))
        Where = S.with(Where,
                       {.Name = Param->Text,
                        .Loc = Param->nameLoc(),
                        .Val = Kept ? Kept->read(ExprBuilder(Ctx, Param->loc()))
                                    : nullptr});
      lowerChoice(*Production, Where, {nullptr, unsigned(Id), true, true},
                  Alternatives);
    }
    X.Alternatives = ArrayRef(Alternatives).copy(G.Arena);
  }
  checkRecursion();

  if (!hasErrors() && !S.hasGivenUp()) {
    warnOfUnused();
    Standing = buildAutomaton(S, G, Body, *A);
  }
  return finish();
}

std::unique_ptr<Unit> frontend::lowerGrammar(Sema &S, const Node &Body) {
  return GrammarLowering(S, Body).lower();
}
