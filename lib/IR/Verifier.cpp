//===- Verifier.cpp - Checking a module's invariants ----------------------===//

#include "fvs/IR/Verifier.h"
#include "TextSyntax.h"
#include "VerifyExpr.h"
#include "fvs/IR/Composition.h"
#include "fvs/IR/Network.h"
#include "fvs/IR/Rule.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/SaveAndRestore.h"
#include <set>

using namespace fvs;

namespace {

class Verifier : public ExprVerifier {
public:
  using ExprVerifier::ExprVerifier;
  void checkModule();

private:
  static constexpr unsigned RuleLabel =
      Events | Signals | DefinedGhosts | AllGhosts;
  static constexpr unsigned State = Control | Signals | Enabledness;

  void checkDeclarations();
  void checkEndpoint(const Event &E, Endpoint End);
  void checkSignal(const Signal &S);
  void checkInterface(const Unit &U);
  void checkScenario(const Rule &R, const Clause &C, const Scenario &S,
                     std::vector<const Scenario *> &Owners);
  void checkRule(const Rule &R);
  void checkTerm(const Term &T);
  bool checkPlace(const Expr *Place, Location Loc);
  bool checkBlock(ArrayRef<Stmt> Body, const Transition &T);
  void checkTransition(const Transition &T);
  void checkGuarded(const GuardedAutomaton &A);
  void checkNetwork(const Network &N, Location Loc);
  void checkLabel(Label Root, Location Loc);
  void checkAutomaton(const Automaton &A);

  llvm::DenseSet<const Unit *> Earlier;
  /// Each node that has been checked, with the one event that leads to it.
  llvm::DenseSet<std::pair<Label, const Event *>> GoodNodes;
  llvm::DenseSet<DimId> GoodPredicates;
};

} // namespace

static ArrayRef<const Variable *> paramsOf(const Unit &U) {
  if (const auto *R = dyn_cast<Rule>(&U))
    return R->Params;
  if (const auto *C = dyn_cast<Composition>(&U))
    return C->Params;
  if (const auto *A = dyn_cast<GuardedAutomaton>(&U))
    return A->Params;
  return {};
}

static bool offers(const Interface &Shows, const Event &E) {
  return !E.IsInternal &&
         llvm::binary_search(Shows.Offers, &E, [](auto *A, auto *B) {
           return A->Index < B->Index;
         });
}

void Verifier::checkEndpoint(const Event &E, Endpoint End) {
  if (End.P &&
      !require(M.Symbols.findPeer(End.P->Name) == End.P, E.Loc,
               "the peer '" + End.P->Name + "' is not in the alphabet"))
    return;
  Scope Arguments(*this);
  Known = &E;
  if (require(bool(End.Index) == (End.P && End.P->IndexTy), E.Loc,
              "a family of peers needs an index, and a single peer has none") &&
      End.Index)
    checkValue(End.Index, *End.P->IndexTy, Nothing, E.Loc);
}

void Verifier::checkSignal(const Signal &S) {
  Scope Params(*this);
  bind(S.Params, S.Loc);
  if (S.K != Signal::DefinedGhost) {
    require(!S.Initial && S.Clauses.empty(), S.Loc,
            "only a defined ghost has a definition");
    return;
  }
  if (require(S.Initial, S.Loc, "'" + S.Name + "' has no definition"))
    checkValue(S.Initial, *S.Ty, Nothing, S.Loc);
  unsigned Allowed = Events | Signals | DefinedGhosts;
  for (const GhostClause &C : S.Clauses) {
    Scope Matched(*this);
    if (!checkTest(C.When, Allowed, S.Loc))
      return;
    assume(*C.When, true);
    checkValue(C.Val, *S.Ty, Allowed, S.Loc);
  }
}

void Verifier::checkDeclarations() {
  llvm::StringSet<> TypeNames, FunctionNames, PeerNames;
  auto CheckName = [&](llvm::StringSet<> &Names, const auto &Named) {
    require(!Named.Name.empty() && Names.insert(Named.Name).second, Named.Loc,
            "the name '" + Named.Name + "' is empty, or declared twice");
  };
  llvm::DenseSet<const void *> Later(M.Types.begin(), M.Types.end());
  Later.insert(M.Functions.begin(), M.Functions.end());
  auto CheckOrder = [&](const auto &User, const auto *Used) {
    if (Later.contains(Used))
      require(false, User.Loc,
              "'" + User.Name + "' comes before '" + Used->Name +
                  "', which it uses");
  };
  for (const Type *T : M.Types) {
    if (!checkType(T, {}))
      return;
    CheckName(TypeNames, *T);
    Later.erase(T);
    T->walk([&](const Type &Part) { CheckOrder(*T, &Part); });
  }
  for (const Function *F : M.Functions) {
    if (!checkFunction(*F))
      return;
    CheckName(FunctionNames, *F);
    Later.erase(F);
    F->Body->walk([&](const Expr &E) { CheckOrder(*F, E.Fn); });
  }
  for (const Peer *P : M.Symbols.peers()) {
    CheckName(PeerNames, *P);
    if (P->IndexTy)
      checkType(P->IndexTy, P->Loc);
  }
  llvm::StringSet<> EventNames, SignalNames;
  for (const Event *E : M.Symbols.events()) {
    CheckName(EventNames, *E);
    checkFields(E->Params, E->Loc);
    require(E->Sender.P || !E->Receiver.P, E->Loc,
            "a message with a receiver needs a sender");
  }
  for (const Signal *S : M.Symbols.signals()) {
    Scope Params(*this);
    CheckName(SignalNames, *S);
    checkType(S->Ty, S->Loc);
    bind(S->Params, S->Loc);
  }
  for (const Event *E : M.Symbols.events()) {
    checkEndpoint(*E, E->Sender);
    checkEndpoint(*E, E->Receiver);
  }
  for (const Signal *S : M.Symbols.signals())
    checkSignal(*S);
}

void Verifier::checkInterface(const Unit &U) {
  const Interface &I = U.Shows;
  require(U.isSystem() || (I.Offers.empty() && I.Observable.empty() &&
                           !I.IsEndless && !I.KeepsGoing && I.Examples.empty()),
          U.Loc, "only a system has an interface");
  const Event *Previous = nullptr;
  for (const Event *E : I.Offers) {
    if (!checkEvent(E, U.Loc))
      return;
    require(!E->IsInternal && (!Previous || Previous->Index < E->Index), U.Loc,
            "offered events must be visible, distinct and in order");
    Previous = E;
  }
  for (const Event *E : I.Observable)
    if (checkEvent(E, U.Loc))
      require(offers(I, *E), U.Loc,
              "'" + E->Name + "' is observable, but not offered");
  for (const Example &E : I.Examples) {
    Scope Params(*this);
    bind(E.Params, E.Loc);
    for (const Expr *Step : E.Steps)
      checkTest(Step, Events | Signals, E.Loc);
  }
}

void Verifier::checkScenario(const Rule &R, const Clause &C, const Scenario &S,
                             std::vector<const Scenario *> &Owners) {
  for (PointId P : S.Points) {
    if (!require(P < Owners.size() && !Owners[P], R.Loc,
                 "point " + Twine(P) + " does not exist, or is added twice"))
      return;
    Owners[P] = &S;
  }
  auto CheckPoint = [&](PointId P, Location Loc) {
    require(P < Owners.size() &&
                (Owners[P] == &S || Owners[P] == &C.Antecedent),
            Loc.isValid() ? Loc : R.Loc,
            "point " + Twine(P) + " is not in this scenario");
  };
  for (auto [P, Test] : S.Labels) {
    if (!checkTest(Test, RuleLabel, R.Loc))
      return;
    CheckPoint(P, Test->Loc);
    require(P > EndPoint, Test->Loc, "'begin' and 'end' have no labels");
  }
  for (const Link &L : S.Links) {
    CheckPoint(L.From, L.Loc);
    CheckPoint(L.To, L.Loc);
    require(L.K == Link::Before ||
                (L.K == Link::Unordered) == bool(L.Forbidden),
            L.Loc,
            "an unordered link forbids a label, a 'before' link may, and no "
            "other does");
    if (L.Forbidden)
      checkTest(L.Forbidden, RuleLabel, L.Loc);
  }
}

void Verifier::checkRule(const Rule &R) {
  for (const Clause &C : R.Clauses) {
    if (!require(C.Points.size() > EndPoint, R.Loc,
                 "a clause starts with the points 'begin' and 'end'"))
      return;
    std::vector<const Scenario *> Owners(C.Points.size());
    Owners[BeginPoint] = Owners[EndPoint] = &C.Antecedent;
    checkScenario(R, C, C.Antecedent, Owners);
    for (const Scenario &S : C.Consequents)
      checkScenario(R, C, S, Owners);
    require(!llvm::is_contained(Owners, nullptr), R.Loc,
            "a point belongs to no scenario");
  }
}

void Verifier::checkTerm(const Term &T) {
  if (T.K != Term::Reference) {
    Scope Nested(*this);
    size_t Count = T.Operands.size();
    if (T.K < Term::Step)
      require(Count >= 2 && !T.Target && T.Args.empty(), T.Loc,
              "an operator has two operands or more, and nothing else");
    else
      require(Count == (T.K != Term::Step), T.Loc,
              "this operator has one operand");
    require(T.K != Term::Permutation || Count <= Term::MaxPermuted, T.Loc,
            "a permutation has too many operands");
    require(T.Min <= T.Max, T.Loc, "the bounds of a repetition are reversed");
    if (T.K == Term::Step)
      checkTest(T.Test, Events, T.Loc);
    if (T.K == Term::Let)
      bind(T.Var, T.Loc);
    for (const Event *E : T.Events)
      if (checkEvent(E, T.Loc))
        require(!E->IsInternal, T.Loc, "an internal action cannot be offered");
    for (const Term &Operand : T.Operands)
      checkTerm(Operand);
    return;
  }
  if (!require(Earlier.contains(T.Target) && T.Operands.empty(), T.Loc,
               "a term must refer to an earlier unit"))
    return;
  // A rule's parameters range over all their values.
  ArrayRef<const Variable *> Params;
  if (!isa<Rule>(T.Target))
    Params = paramsOf(*T.Target);
  if (require(T.Args.size() == Params.size(), T.Loc,
              "expected " + Twine(Params.size()) + " arguments"))
    for (auto [Arg, Param] : llvm::zip_equal(T.Args, Params))
      checkValue(Arg, *Param->Ty, Nothing, T.Loc);
}

bool Verifier::checkPlace(const Expr *Place, Location Loc) {
  if (!checkExpr(Place, State, Loc))
    return false;
  for (;; Place = Place->Ops[0]) {
    const Type *Own = air::impliedType(M.Ctx, *Place);
    if (!require(Own && isSubtype(*Place->Ty, *Own), Loc,
                 "a place has the type that it was declared with"))
      return false;
    if (Place->K != Expr::Field && Place->K != Expr::Index)
      break;
  }
  return require(Place->K == Expr::Read && isStateVariable(Place->Var), Loc,
                 "only a state variable, or a part of one, can be set");
}

/// Returns whether every path through \p Body ends at a Return, or fails.
bool Verifier::checkBlock(ArrayRef<Stmt> Body, const Transition &T) {
  bool Returns = false;
  for (const Stmt &S : Body) {
    Scope Inner(*this);
    Location Loc = S.Loc.isValid() ? S.Loc : T.Loc;
    bool Binds = S.K == Stmt::Let || S.K == Stmt::Forall || S.K == Stmt::Choose;
    bool IsStep = S.K == Stmt::Step || S.K == Stmt::Fixpoint;
    if (!require(bool(S.Place) == (S.K == Stmt::Assign) &&
                     bool(S.Var) == Binds && bool(S.Val) != IsStep &&
                     (S.Body.empty() || Binds || IsStep || S.K == Stmt::If) &&
                     (S.Else.empty() || S.K == Stmt::If),
                 Loc, "this statement has the wrong parts for its kind"))
      return true;
    if (S.K == Stmt::Assign) {
      if (checkPlace(S.Place, Loc))
        checkValue(S.Val, *S.Place->Ty, State, Loc);
    } else if (S.K == Stmt::Return) {
      if (require(T.Returns, Loc, "this transition returns nothing"))
        checkValue(S.Val, *T.Ev->Params.back().Ty, State, Loc);
    } else if (S.K == Stmt::Let) {
      if (checkType(S.Var->Ty, Loc))
        checkValue(S.Val, *S.Var->Ty, State, Loc);
    } else if (Binds) {
      if (checkExpr(S.Val, State, Loc) && checkType(S.Var->Ty, Loc))
        checkMembers(*S.Val, *S.Var);
    } else if (!IsStep) {
      checkTest(S.Val, State, Loc);
    }
    if (Binds)
      bind(S.Var, Loc);
    bool Then = checkBlock(S.Body, T), Else = checkBlock(S.Else, T);
    bool Fails =
        S.K == Stmt::Require &&
        (S.Val->K == Expr::Fail || (S.Val->K == Expr::Constant && !S.Val->Imm));
    Returns |= S.K == Stmt::Return || Fails ||
               (Then && (S.K == Stmt::If
                             ? Else
                             : S.K != Stmt::Forall && S.K != Stmt::Fixpoint));
  }
  return Returns;
}

void Verifier::checkTransition(const Transition &T) {
  Scope Arguments(*this);
  size_t NumParams = T.Ev ? T.Ev->Params.size() : 0;
  if (!require(std::max(T.From, T.To) < Owner->States.size(), T.Loc,
               "there is no state " + Twine(std::max(T.From, T.To))) ||
      (T.Ev && !checkEvent(T.Ev, T.Loc)) ||
      !require(T.Args.size() == NumParams, T.Loc,
               "expected " + Twine(NumParams) + " arguments") ||
      !require(!T.Returns || NumParams, T.Loc,
               "the event has no parameter for a result"))
    return;
  require(!T.IsReceive || (T.Ev && T.Ev->Receiver.P), T.Loc,
          "only a message can be received");
  if (T.Ev && !T.Ev->IsInternal && !T.IsReceive)
    require(offers(Owner->Shows, *T.Ev), T.Loc,
            "the system does not offer '" + T.Ev->Name + "'");
  for (auto [I, Arg] : llvm::enumerate(T.Args))
    if (Arg)
      checkValue(Arg, *T.Ev->Params[I].Ty, State, T.Loc);
  Known = T.Ev;
  if (T.Guard)
    checkTest(T.Guard, State, T.Loc);
  require(checkBlock(T.Body, T) || !T.Returns, T.Loc,
          "some path through this transition returns nothing");
}

void Verifier::checkGuarded(const GuardedAutomaton &A) {
  llvm::SaveAndRestore Within(Owner, &A);
  for (const StateVariable &V : A.Variables) {
    if (!require(V.Var, A.Loc, "a variable is missing") ||
        !checkType(V.Var->Ty, V.Var->Loc))
      return;
    if (V.Initial)
      checkValue(V.Initial, *V.Var->Ty, Nothing, V.Var->Loc);
    bind(V.Var, A.Loc, /*AreState=*/true);
    if (V.Where && require(!V.Initial, V.Var->Loc, "'where' goes with 'any'"))
      checkTest(V.Where, Nothing, V.Var->Loc);
  }
  for (const ControlState &S : A.States)
    if (S.Final)
      checkTest(S.Final, State, S.Loc);
  for (const Transition &T : A.Transitions)
    checkTransition(T);
  for (const Invariant &I : A.Invariants)
    checkTest(I.Holds, State, I.Loc);
  llvm::DenseSet<const Signal *> Defined;
  for (const SignalDefinition &D : A.Signals) {
    Scope Params(*this);
    if (require(D.Sig && M.Symbols.findSignal(D.Sig->Name) == D.Sig &&
                    D.Sig->K == Signal::Derived && Defined.insert(D.Sig).second,
                A.Loc, "a system defines only derived signals, each once") &&
        bind(D.Sig->Params, A.Loc))
      checkValue(D.Val, *D.Sig->Ty, State, A.Loc);
  }
  for (const Fairness &F : A.Fair) {
    Scope Params(*this);
    if (bind(F.Params, F.Loc))
      checkTest(F.Steps, State | Events | InternalActions, F.Loc);
  }
  for (const Expr *E : llvm::concat<const Expr *const>(A.Views, A.Hyperstates))
    checkExpr(E, State, A.Loc);
  for (const Expr *E : A.Goals)
    checkValue(E, *M.Ctx.intType(), State, A.Loc);
  if (A.Peers)
    checkNetwork(*A.Peers, A.Loc);
}

void Verifier::checkNetwork(const Network &N, Location Loc) {
  std::set<std::pair<const Peer *, Value>> Present;
  for (const Member &Own : N.Members) {
    if (!require(Own.P && Own.Body && Own.Control &&
                     Present.emplace(Own.P, Own.Index).second &&
                     Present.size() <= MaxMembers,
                 Loc, "a member is incomplete, repeated, or one too many"))
      return;
    const Type &Control = *Own.Control->Ty;
    require(Control.K == Type::Range && !Control.Low &&
                size_t(Control.High) + 1 == Own.Body->States.size(),
            Own.Body->Loc, "a member's control variable numbers its states");
    Scope Private(*this);
    checkInterface(*Own.Body);
    checkGuarded(*Own.Body);
  }
  auto IsPresent = [&](const Peer *P) {
    return !P || llvm::is_contained(llvm::make_first_range(Present), P);
  };
  for (const Member &Own : N.Members) {
    for (const Transition &T : Own.Body->Transitions)
      if (T.Ev && T.Ev->Sender.P)
        require((T.IsReceive ? T.Ev->Receiver : T.Ev->Sender).P == Own.P &&
                    IsPresent(T.Ev->Sender.P) && IsPresent(T.Ev->Receiver.P),
                T.Loc, "this step is not on its event's route between members");
    for (const StateVariable &V : Own.Body->Variables)
      bind(V.Var, Loc);
    bind(Own.Control, Loc);
  }
  for (const Channel &C : N.Channels)
    require(std::max(C.From, C.To) < N.Members.size(), Loc,
            "a channel joins two members");
  require(N.Whole.Variables.empty() && N.Whole.States.empty(), Loc,
          "the whole of a network has no state of its own");
  checkInterface(N.Whole);
  checkGuarded(N.Whole);
}

void Verifier::checkLabel(Label Root, Location Loc) {
  Letters &L = M.Labels;
  if (!require(Root < L.numNodes(), Loc, "an edge has no label"))
    return;
  ArrayRef<const Event *> All = M.Symbols.events();
  SmallVector<std::pair<Label, const Event *>> Work = {{Root, nullptr}};
  while (!Work.empty()) {
    auto [Node, Ev] = Work.pop_back_val();
    if (L.isLeaf(Node)) {
      require(Node <= TrueLabel, Loc, "a label is not a set of letters");
      continue;
    }
    if (!GoodNodes.insert({Node, Ev}).second)
      continue;
    DimId Id = L.dimension(Node);
    const Dimension &D = L.describe(Id);
    if (D.Ev && D.Ev != Ev)
      require(false, Loc,
              "a label tests '" + L.name(Id) + "' outside its event");
    if (D.Test && GoodPredicates.insert(Id).second)
      checkTest(D.Test, RuleLabel | Unbound, Loc);
    for (auto [I, A] : llvm::enumerate(L.arcs(Node))) {
      if (Id == Letters::EventDim) {
        require(size_t(A.Low) <= All.size(), Loc,
                "a label tells other steps apart");
        bool IsOne =
            L.values(Node, I).High == A.Low && size_t(A.Low) < All.size();
        Ev = IsOne ? All[A.Low] : nullptr;
      }
      Work.emplace_back(A.Child, Ev);
    }
  }
}

void Verifier::checkAutomaton(const Automaton &A) {
  const Graph &G = A.G;
  auto CheckState = [&](StateId S, Location Loc) {
    return S < G.numStates() ||
           require(false, Loc, "there is no state " + Twine(S));
  };
  for (StateId S : G.Starts)
    CheckState(S, A.Loc);
  for (Edge E : G.edges())
    CheckState(E.To, A.Loc);
  for (Label L : G.labels())
    checkLabel(L, A.Loc);
  require(A.StateNames.empty() || A.StateNames.size() == G.numStates(), A.Loc,
          "there must be a name for every state, or for none");
  for (const fvs::Fault &F : A.Faults)
    if (CheckState(F.State, F.Loc) && F.Invariant.empty())
      require(!G.isFinal(F.State) && G.edgeIds(F.State).empty(), F.Loc,
              "a state that stands for an error is not final, and has no edge");
}

void Verifier::checkModule() {
  checkDeclarations();
  llvm::StringSet<> Names;
  for (const std::unique_ptr<Unit> &U : M.Units) {
    Scope Params(*this);
    bool IsRule = isa<Rule>(*U);
    if (!require(Names.insert(U->Name).second, U->Loc,
                 "there are two units named '" + U->Name + "'") ||
        !require(isa<Automaton>(*U) || IsRule != U->isSystem(), U->Loc,
                 IsRule ? "a scenario is no system"
                        : "this must be a system") ||
        !bind(paramsOf(*U), U->Loc))
      return;
    checkInterface(*U);
    if (const auto *R = dyn_cast<Rule>(U.get()))
      checkRule(*R);
    else if (const auto *C = dyn_cast<Composition>(U.get()))
      checkTerm(C->Root);
    else if (const auto *A = dyn_cast<GuardedAutomaton>(U.get()))
      checkGuarded(*A);
    else
      checkAutomaton(cast<Automaton>(*U));
    Earlier.insert(U.get());
  }
}

Error fvs::verifyModule(Module &M) {
  Verifier V(M);
  V.checkModule();
  return V.takeError();
}
