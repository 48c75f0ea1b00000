//===- StateGraph.cpp - A finite graph of a system's states ---------------===//

#include "StateGraph.h"
#include "llvm/ADT/SetVector.h"

using namespace fvs;
using namespace fvs::pvs;

/// PVS checks every node of a covering graph, but only a path in an exact one.
static constexpr size_t MaxCoveringNodes = 4096, MaxExactNodes = 20000;
/// Evaluating a state is so much cheaper than rewriting a set of them, once
/// there are enough to pay for compiling the theory.
static constexpr size_t MaxEvaluatedNodes = 65536, EvaluationGain = 16,
                        FewNodes = 32;
static constexpr size_t MaxWorkPerNode = 64, MaxRefinements = 8,
                        FewLetters = 12;
static constexpr uint64_t MaxCandidates = 4096;

static constexpr StringRef NoInvariant =
    "no invariant was found that proves it";

static void addNames(Logic &L, const Expr *E, llvm::SetVector<Value> &Names) {
  if (!E)
    return;
  E->walk([&](const Expr &Node) {
    if (Node.K == Expr::Call && Node.Fn)
      addNames(L, Node.Fn->Body, Names);
    else if (Node.K == Expr::Constant && Node.Ty->K == Type::Opaque)
      Names.insert(Node.Imm);
    else if (Node.K == Expr::Constant && Node.Ty->K > Type::Opaque && Node.Imm)
      addNames(L, L.spellOut(*Node.Ty, Node.Imm), Names);
  });
}

StateGraph::StateGraph(Model &Sys, const Question &Q, VariableMask Tracked,
                       bool IsExact)
    : Sys(Sys), Q(Q), Eval(Sys), IsExact(IsExact), Tracked(Tracked),
      MaxNodes(IsExact ? MaxExactNodes : MaxCoveringNodes) {
  llvm::SetVector<Value> Names;
  auto AddBranch = [&](const Branch &B) {
    addNames(Sys.L, B.Guard, Names);
    for (const Expr *Arg : B.Args)
      addNames(Sys.L, Arg, Names);
    for (auto [Slot, Val] : B.Updates)
      addNames(Sys.L, Val, Names);
  };
  llvm::for_each(Sys.Starts, AddBranch);
  for (const Place &P : Sys.Places) {
    addNames(Sys.L, P.Final, Names);
    llvm::for_each(P.Out, AddBranch);
  }
  for (const Table &T : Sys.Tables)
    for (const Expr *Val : T.Values)
      addNames(Sys.L, Val, Names);
  for (const Expr *Atom : Q.Atoms)
    addNames(Sys.L, Atom, Names);
  addNames(Sys.L, Q.Claim, Names);
  for (const Type *T : Sys.M.Types)
    if (IsExact && T->K == Type::Opaque && Sys.M.Ctx.canList(*T))
      for (Value V : Sys.M.Ctx.allValues(*T))
        Names.insert(V);
  Constants.assign(Names.begin(), Names.end());
}

bool StateGraph::isFull() const {
  return Keys.size() > MaxNodes || Eval.IsOversized ||
         Work > std::max(MaxNodes, MaxCoveringNodes) * MaxWorkPerNode ||
         !Sys.Allowed.allows(Keys.size());
}

std::vector<Value> StateGraph::namedAt(uint32_t N) const {
  std::vector<Value> Named = Constants;
  for (auto [I, Param] : llvm::enumerate(Q.Params))
    if (Param->Ty->K == Type::Opaque && !IsExact &&
        Eval.valueOf(valueOf(N, Sys.Variables.size() + I)) == standIn(I))
      Named.push_back(standIn(I));
  return Named;
}

void StateGraph::enter(uint32_t N) {
  ++Work;
  Eval.Named = namedAt(N);
  Eval.Now = {placeOf(N), {}};
  Eval.Bindings.clear();
  for (size_t I = 0; I != Sys.Variables.size(); ++I)
    Eval.Now.Values.push_back(Eval.expand(valueOf(N, I), maskOf(I)));
  for (auto [I, Param] : llvm::enumerate(Q.Params))
    Eval.Bindings.emplace_back(
        Param, Eval.expand(valueOf(N, Sys.Variables.size() + I), 0));
}

bool StateGraph::holdsAt(uint32_t N, const Expr *E) {
  bool Holds = true;
  size_t Limit = Work + MaxCandidates;
  Eval.forEachCase([&] {
    enter(N);
    return Holds =
               Work < Limit && Sys.Allowed.allows(Keys.size()) && Eval.holds(E);
  });
  return Holds;
}

uint32_t StateGraph::nodeFor(const SymbolicState &S, ArrayRef<Term> Params) {
  SmallVector<uint32_t, 16> Key = {S.At};
  for (auto [I, V] : llvm::enumerate(Sys.Variables))
    Key.push_back(Tracked & maskOf(I) && S.At != Sys.ErrorPlace
                      ? Eval.summarize(S.Values[I], *V->Ty)
                      : Eval.Top);
  llvm::append_range(Key, Params);
  return Keys.insert(Key);
}

SmallVector<Value> StateGraph::candidates(const Type &T) const {
  Context &Ctx = Sys.M.Ctx;
  if (T.K == Type::Opaque && !IsExact && !Eval.Named.empty())
    return SmallVector<Value>(ArrayRef(Eval.Named));
  if (Ctx.countValues(T).value_or(UINT64_MAX) <= MaxCandidates)
    return SmallVector<Value>(Ctx.allValues(T));
  Value Default = Ctx.defaultValue(T);
  if (T.isInteger())
    return {Default, Default + 1, Default + 2, T.K == Type::Int ? -1 : T.High};
  return {Default};
}

/// Calls \p Visit, within a case, for each case of the parameters.
void StateGraph::addParameters(function_ref<void(ArrayRef<Term>)> Visit) {
  Eval.forEachCase([&] {
    ++Work;
    Eval.Named = Constants;
    Eval.Bindings.clear();
    SmallVector<Term> Params;
    for (auto [I, Param] : llvm::enumerate(Q.Params)) {
      const Type &T = *Param->Ty;
      Term V = Eval.symbol();
      if (IsExact) {
        SmallVector<Value> All = candidates(T);
        V = All.empty() ? V : Eval.constant(T, All[Eval.choose(All.size())]);
      } else if (T.K == Type::Opaque) {
        unsigned Choice = Eval.choose(Eval.Named.size() + 1);
        if (Choice == Eval.Named.size())
          Eval.Named.push_back(standIn(I));
        V = Eval.scalar(Eval.Named[Choice]);
      }
      Eval.Bindings.emplace_back(Param, V);
    }
    for (auto [I, Param] : llvm::enumerate(Q.Params)) {
      if (!Eval.holds(Sys.L.typed(Sys.L.read(Param), *Param->Ty)))
        return true;
      Params.push_back(Eval.summarize(Eval.Bindings[I].second, *Param->Ty));
    }
    if (!IsExact || !Eval.Guessed)
      Visit(Params);
    return !isFull();
  });
}

void StateGraph::addFirsts() {
  llvm::SetVector<uint32_t> Found;
  addParameters([&](ArrayRef<Term> Params) {
    if (Sys.Starts.empty())
      return;
    const Branch &B = Sys.Starts[Eval.choose(Sys.Starts.size())];
    Eval.Now = {};
    if (!Eval.holds(B.Guard))
      return;
    uint32_t N = nodeFor(Eval.after(B, Tracked), Params);
    if (!IsExact || !Eval.Guessed)
      Found.insert(N);
  });
  Firsts.assign(Found.begin(), Found.end());
}

void StateGraph::addArc(uint32_t From, const SymbolicState &To) {
  Eval.Next = To;
  SmallVector<uint32_t, 16> Letter;
  for (const Expr *Atom : Q.Atoms)
    Letter.push_back(Eval.holds(Atom));
  SmallVector<Term> Params(Keys[From].take_back(Q.Params.size()));
  Arc New = {Alphabet.insert(Letter), nodeFor(To, Params)};
  if (IsExact) {
    New.Ev = Eval.Ev;
    New.Args.assign(Eval.Args);
    if (Eval.Guessed ||
        !llvm::all_of(New.Args, [&](Term T) { return Eval.isKnown(T); }))
      return;
  }
  if (KnownArcs.insert({New.Letter, New.To}).second)
    Nodes[From].Out.push_back(std::move(New));
}

void StateGraph::addSteps(uint32_t N, const Branch &B) {
  Eval.forEachCase([&] {
    enter(N);
    Eval.Args.assign(B.Args.size(), Symbolic::NoTerm);
    for (auto [I, Param] : llvm::enumerate(B.Ev->Params)) {
      if (B.Args[I])
        continue;
      SmallVector<Value> All;
      if (IsExact)
        All = candidates(*Param.Ty);
      Eval.Args[I] =
          All.empty() ? Eval.symbol()
                      : Eval.constant(*Param.Ty, All[Eval.choose(All.size())]);
    }
    if (Eval.takes(B))
      addArc(N, Eval.after(B, Tracked));
    return !isFull();
  });
}

/// Looks, within one case, for arguments with which \p B is possible.
bool StateGraph::findEscape(uint32_t N, const Branch &B) {
  Logic &L = Sys.L;
  std::vector<SmallVector<Value>> Options;
  uint64_t Count = 1;
  for (auto [Index, Param] : llvm::enumerate(B.Ev->Params)) {
    auto IsRead = [I = Value(Index)](const Expr &E) {
      return E.K == Expr::Argument && E.Imm == I;
    };
    Options.push_back(candidates(*Param.Ty));
    if (!mentions(B.Guard, IsRead))
      Options.back().resize(1);
    Count = std::min(Count * Options.back().size(), MaxCandidates);
  }
  for (uint64_t Number = 0; Number != Count; ++Number) {
    std::vector<const Expr *> Args;
    Eval.Args.clear();
    uint64_t Digits = Number;
    for (auto [All, Param] : llvm::zip_equal(Options, B.Ev->Params)) {
      Value V = All[Digits % All.size()];
      Digits /= All.size();
      Args.push_back(Param.Ty->K == Type::Opaque && V <= standIn(0)
                         ? L.read(Q.Params[standIn(0) - V])
                         : L.constant(Param.Ty, V));
      Eval.Args.push_back(Eval.constant(*Param.Ty, V));
    }
    Eval.Ev = B.Ev;
    if (!Eval.holds(B.Guard))
      continue;
    for (auto [I, Given] : llvm::enumerate(B.Args))
      if (Given)
        Args[I] = L.replace(Given, [&](const Expr &E) {
          return E.K == Expr::Argument ? Args[E.Imm] : nullptr;
        });
    Nodes[N].Escapes.push_back(L.canTake(*B.Ev, Args));
    return true;
  }
  return false;
}

void StateGraph::findStuck(uint32_t N) {
  ArrayRef<Branch> Out = Sys.Places[placeOf(N)].Out;
  bool &IsStuck = Nodes[N].IsStuck;
  if (!IsExact) {
    Eval.forEachCase([&] {
      enter(N);
      IsStuck = isFull() || llvm::none_of(Out, [&](const Branch &B) {
                  return findEscape(N, B);
                });
      return !IsStuck;
    });
    return;
  }
  IsStuck = Nodes[N].Out.empty();
  for (const Branch &B : Out)
    Eval.forEachCase([&] {
      enter(N);
      Eval.Args.clear();
      for (const Expr *Given : B.Args)
        Eval.Args.push_back(Given ? Symbolic::NoTerm : Eval.symbol());
      return IsStuck = IsStuck && !isFull() && !Eval.takes(B);
    });
}

void StateGraph::expand(uint32_t N) {
  Nodes.resize(N + 1);
  KnownArcs.clear();
  const Place &P = Sys.Places[placeOf(N)];
  for (const Branch &B : P.Out)
    addSteps(N, B);
  if (!Q.WithStops && !Q.FindsDeadlocks)
    return;
  if (Sys.KeepsGoing || !P.Final->isTrue())
    findStuck(N);
  if (Q.WithStops)
    Eval.forEachCase([&] {
      enter(N);
      Eval.Ev = Sys.Stopped;
      Eval.Args.clear();
      if (Nodes[N].IsStuck || (!Sys.KeepsGoing && Eval.holds(P.Final)))
        addArc(N, SymbolicState(Eval.Now));
      return !isFull();
    });
}

VariableMask StateGraph::mostVaried() const {
  VariableMask Result = 0;
  size_t Most = 0;
  for (size_t Slot = 0; Slot != Sys.Variables.size(); ++Slot) {
    llvm::DenseSet<Term> Seen;
    for (uint32_t N = 0; N != Keys.size(); ++N)
      Seen.insert(valueOf(N, Slot));
    if (Tracked & maskOf(Slot) && Seen.size() > Most) {
      Most = Seen.size();
      Result = maskOf(Slot);
    }
  }
  return Result;
}

bool StateGraph::explore() {
  addFirsts();
  for (uint32_t N = 0; N != Keys.size() && !isFull(); ++N)
    expand(N);
  return !isFull();
}

std::unique_ptr<StateGraph>
StateGraph::cover(Model &Sys, const Question &Q,
                  function_ref<bool(StateGraph &)> Suffices,
                  std::string &Reason) {
  std::unique_ptr<StateGraph> Sets = abstract(Sys, Q, Suffices, Reason);
  auto CanRun = [&](const Expr *E) { return isExecutable(Sys.M.Ctx, E); };
  if (!Sys.IsRunnable || Q.IsRewritten || !Q.Params.empty() ||
      !CanRun(Q.Claim) || !llvm::all_of(Q.Atoms, CanRun) ||
      (Sets ? Sets->Nodes.size() <= FewNodes : Reason == NoInvariant))
    return Sets;
  auto G = std::make_unique<StateGraph>(Sys, Q, ~VariableMask(0), false);
  G->MaxNodes = Sets ? EvaluationGain * Sets->Nodes.size() : MaxEvaluatedNodes;
  G->IsEvaluated = G->explore();
  for (uint32_t N = 0; N != G->Nodes.size(); ++N)
    for (Term V : G->Keys[N].drop_front())
      G->IsEvaluated &= G->Eval.isKnown(V);
  if (G->IsEvaluated && Suffices(*G))
    return G;
  // The caller keeps what it made of the last graph that it was given.
  return Sets && Suffices(*Sets) ? std::move(Sets) : nullptr;
}

std::unique_ptr<StateGraph>
StateGraph::abstract(Model &Sys, const Question &Q,
                     function_ref<bool(StateGraph &)> Suffices,
                     std::string &Reason) {
  VariableMask Tracked = 0, Allowed = 0;
  for (size_t I = 0; I != Sys.Variables.size(); ++I)
    Allowed |= maskOf(I);
  bool HasTrackedAll = false;
  Reason = NoInvariant;
  for (size_t Round = 0; Round != MaxRefinements && !Sys.Allowed.isSpent();
       ++Round) {
    HasTrackedAll |= Tracked == Allowed;
    auto G = std::make_unique<StateGraph>(Sys, Q, Tracked, false);
    if (!G->explore()) {
      Reason = "its proof would need more than " +
               (G->Eval.IsOversized
                    ? std::to_string(MaxDomain) + " items in a list or a set"
                    : std::to_string(MaxCoveringNodes) + " sets of states");
      if (!HasTrackedAll && Tracked != Allowed) {
        // It may be the guesses that are too many.
        Tracked = Allowed;
      } else if (!Tracked) {
        break;
      } else {
        Allowed &= ~G->mostVaried();
        Tracked &= Allowed;
      }
      continue;
    }
    // Guesses that multiply the letters cost PVS more than tracking would.
    VariableMask More = G->Eval.Blamed & Allowed & ~Tracked;
    bool IsBlurred = More && G->numLetters() > FewLetters && Round < 3;
    // PVS may unfold the division of an unknown number for ever.
    if (VariableMask Divided = G->Eval.Divided & Allowed & ~Tracked) {
      More |= Divided;
      IsBlurred = true;
    }
    if (!IsBlurred && Suffices(*G))
      return G;
    if (Tracked == Allowed)
      break;
    Tracked = More && Round + 2 < MaxRefinements ? Tracked | More : Allowed;
  }
  return nullptr;
}

std::unique_ptr<StateGraph>
StateGraph::exact(Model &Sys, const Question &Q,
                  function_ref<bool(StateGraph &, uint32_t)> IsGoal) {
  auto G = std::make_unique<StateGraph>(Sys, Q, ~VariableMask(0), true);
  G->addFirsts();
  for (uint32_t N = 0; N != G->Keys.size() && !G->isFull(); ++N) {
    G->expand(N);
    if (IsGoal && IsGoal(*G, N))
      break;
  }
  G->Nodes.resize(G->Keys.size());
  return G;
}

std::unique_ptr<StateGraph> StateGraph::cases(Model &Sys, const Question &Q,
                                              bool IsExact) {
  auto G = std::make_unique<StateGraph>(Sys, Q, 0, IsExact);
  G->addParameters([&](ArrayRef<Term> Params) { G->nodeFor({}, Params); });
  G->Nodes.resize(G->Keys.size());
  return G->isFull() ? nullptr : std::move(G);
}

const Expr *StateGraph::literal(Term V, const Type &T, uint32_t N) {
  Logic &L = Sys.L;
  if (T.K == Type::Opaque && Eval.valueOf(V) <= standIn(0))
    return L.read(Q.Params[standIn(0) - Eval.valueOf(V)]);
  if (T.K <= Type::Opaque)
    return L.constant(&T, Eval.valueOf(V));
  SmallVector<Term, 8> Parts = Eval.parts(V);
  SmallVector<const Expr *> Ops;
  for (auto [I, Part] : llvm::enumerate(Parts))
    if (T.K != Type::Set || I)
      Ops.push_back(
          literal(Part, T.K == Type::Record ? *T.Fields[I].Ty : *T.Element, N));
  if (T.K != Type::Map)
    return L.make(Expr::Make, &T, Ops);
  Eval.Named = namedAt(N);
  const Variable *Key = L.variable("key", T.Key);
  const Expr *Entry = Ops.back();
  SmallVector<Term, 8> AllKeys = Eval.keys(*T.Key);
  for (auto [I, K] : llvm::enumerate(AllKeys))
    if (Parts[I] != Parts.back())
      Entry =
          L.choice(L.equal(L.read(Key), literal(K, *T.Key, N)), Ops[I], Entry);
  return L.bind(Expr::Tabulate, &T, Key, Entry);
}

const Expr *StateGraph::parameter(uint32_t N, size_t I) {
  return literal(valueOf(N, Sys.Variables.size() + I), *Q.Params[I]->Ty, N);
}

std::vector<const Expr *> StateGraph::argumentsOf(const Arc &A) {
  std::vector<const Expr *> Args;
  for (auto [Arg, Param] : llvm::zip_equal(A.Args, A.Ev->Params))
    Args.push_back(literal(Arg, *Param.Ty, A.To));
  return Args;
}
