//===- Invariants.cpp - Theorems about every reachable state --------------===//
//
// The union of the nodes of a covering graph is inductive, and is as strong an
// invariant as the claim needs. Claims share one graph where they can.
//
//===----------------------------------------------------------------------===//

#include "GraphProof.h"

using namespace fvs;
using namespace fvs::pvs;

namespace {
struct StateClaim {
  Prover::Subject About;
  /// A test on s. For a deadlock, Holds leaves out "or some step is possible".
  std::string Test;
  const Expr *Holds = nullptr;
  bool IsDeadlock = false;

  /// What is proved of each node, for every value of Params, and the steps that
  /// bring the theorem to that form, with Actuals for them.
  std::string Goal;
  const Expr *Instance = nullptr;
  std::vector<const Variable *> Params;
  std::string Opening;
  Texts Actuals;
};
} // namespace

static constexpr StringRef HasStep = "NOT stuck?(s)";

static bool holdsEverywhere(StateGraph &G, const StateClaim &C) {
  for (auto [N, Node] : llvm::enumerate(G.Nodes))
    if (!(C.IsDeadlock && !Node.IsStuck) && !G.holdsAt(N, C.Instance))
      return false;
  return true;
}

static std::unique_ptr<StateGraph> cover(Model &Sys, ArrayRef<StateClaim> All,
                                         std::string &Reason) {
  Question Q = {.Params = All[0].Params};
  for (const StateClaim &C : All) {
    Q.Claim = Sys.L.test(Expr::And, {C.Instance, Sys.L.all(Q.Claim)});
    Q.FindsDeadlocks |= C.IsDeadlock;
  }
  auto Suffices = [&](StateGraph &G) {
    return llvm::all_of(
        All, [&](const StateClaim &C) { return holdsEverywhere(G, C); });
  };
  return StateGraph::cover(Sys, Q, Suffices, Reason);
}

/// Proves \p Each of every node k, as `cases_Number`.
static void evaluateCases(Theory &T, const StateClaim &C, size_t Number,
                          StringRef Each) {
  StringRef Goal = C.Goal;
  bool Moves = Goal.consume_back(HasStep);
  T.declare(cat("given_", Number, "(s): bool = ", Goal,
                Moves ? "can_step?(event_1, s)" : ""));
  T.lemma(cat("evaluating_", Number),
          cat("FORALL (k: below(size)): given_", Number, "(state_0(k))"),
          "(eval-formula)");
  T.lemma(cat("cases_", Number), cat("FORALL k: k < size IMPLIES ", Each),
          cat("(then (skolem 1 \"k\") (flatten) (skolem 1 \"s\") (flatten) ",
              GraphProof::atState(cat("evaluating_", Number)),
              "(expand \"given_", Number,
              "\") (lemma \"can_step\") (inst -1 \"event_1\" \"s\") (bddsimp) "
              "(assert))"));
}

/// The parameters of the claims must be bound.
static void prove(Prover &P, StateGraph &G, ArrayRef<StateClaim> All) {
  Theory T = P.startProof();
  std::string Name = P.nameProof(All[0].About.Name + "_proof");
  GraphProof Proof(P.Text, G, T);
  Proof.proveCover();
  T.lemma("inside",
          "FORALL s: reachable?(s) IMPLIES EXISTS k: k < size AND node(k)(s)",
          "(then (lemma \"covering\") (inst -1 \"node\" \"size\" "
          "\"firsts\" \"edges\") (spread (split -1) ((propax) (then (lemma "
          "\"starting\") (expand \"begun?\") (skolem 1 \"s\") (inst -1 \"s\") "
          "(prop)) (then (skolem 1 (\"k\" \"s\" \"e\" \"t\")) (lemma "
          "\"closing\") (inst -1 \"k\") (expand* \"closed?\" \"covers?\") "
          "(flatten) (split -1) (inst -1 \"s\" \"e\" \"t\") (prop)))))");
  for (auto [I, Claim] : llvm::enumerate(All)) {
    const StateClaim &C = Claim;
    std::string Cases = cat("cases_", I), Result = cat("result_", I);
    std::string Each = cat("(FORALL s: node(k)(s) IMPLIES ", C.Goal, ")");
    if (G.IsEvaluated)
      evaluateCases(T, C, I, Each);
    else
      T.byCases(Cases, G.Nodes.size(), "", Each, Proof.unfold({"stuck?"}),
                [&](size_t N) {
                  std::string Rest = cat("(replace*) ", Reduce);
                  return cat(
                      "(then (skolem 1 \"s\") (flatten) ", Proof.openNode(),
                      C.IsDeadlock ? Proof.unlessStuck(N, Rest) : Rest, ")");
                });
    T.lemma(Result, cat("FORALL s: reachable?(s) IMPLIES ", C.Goal),
            cat("(then (skolem 1 \"s\") (lemma \"inside\") (inst -1 \"s\") "
                "(flatten) (split -1) (skolem -1 \"k\") (lemma \"",
                Cases,
                "\") (inst -1 \"k\") (flatten) (split -1) (inst -1 \"s\") "
                "(bddsimp))"));
    P.proved(C.About, cat("(skolem 1 \"s\") (flatten) ", C.Opening,
                          Prover::cite(Name, C.Actuals, Result),
                          "(inst -1 \"s\") (bddsimp) ", Reduce));
  }
  P.addProof(T, Name, P.Text.declarations(G.Q.Params));
}

/// Tries again with a name for each opaque value that \p C is about: those that
/// it quantifies over, and those that variables hold.
static bool proveWithNames(Prover &P, StateClaim C, const Expr *Holds,
                           StringRef Predicate) {
  Logic &L = P.Sys.L;
  Syntax::Scope Inner(P.Text);
  SmallVector<const Expr *> Excuses = {P.Sys.isError()};
  C.Opening = cat("(expand \"", Predicate, "\") (flatten) ");
  for (;; Holds = Holds->Ops[1]) {
    if (Holds->K == Expr::Implies) {
      Excuses.push_back(L.negate(Holds->Ops[0]));
      continue;
    }
    if (Holds->K != Expr::Forall || Holds->Var->Ty->K != Type::Opaque ||
        (Holds->op(0).K != Expr::AllValues && Holds->op(0).Ty->K != Type::Set))
      break;
    C.Params.push_back(Holds->Var);
    C.Actuals.push_back(P.Text.bind(Holds->Var, Holds->Var->Name));
    C.Opening += cat("(expand \"everyone?\" + 1) (skolem + \"",
                     C.Actuals.back(), "\") (flatten) ");
    Excuses.push_back(
        L.negate(L.test(Expr::In, {L.read(Holds->Var), Holds->Ops[0]})));
  }
  const Expr *Whole = L.any({L.any(Excuses), Holds});
  for (const Variable *V : P.Sys.Variables) {
    const Expr *Held = L.read(V);
    if (V->Ty->K == Type::List && V->Ty->High == 1)
      Held = L.make(Expr::First, V->Ty->Element, Held);
    if (Held->Ty->K != Type::Opaque ||
        !mentions(Whole, [&](const Expr &E) { return E.Var == V; }))
      continue;
    C.Params.push_back(L.variable(V->Name, Held->Ty));
    P.Text.bind(C.Params.back(), V->Name);
    C.Actuals.push_back(P.Text.expr(Held));
    Whole = L.any({L.negate(L.equal(Held, L.read(C.Params.back()))), Whole});
  }
  if (C.Params.empty())
    return false;
  C.Instance = Whole;
  C.Goal = P.Text.expr(Whole, Syntax::Disjunct);
  C.Opening += "(expand \"error?\") ";
  std::string Reason;
  std::unique_ptr<StateGraph> G = cover(P.Sys, C, Reason);
  if (G)
    prove(P, *G, C);
  return G != nullptr;
}

static void proveByInduction(Prover &P, const StateClaim &C,
                             const Expr *Strong) {
  Theory T = P.startProof();
  T.comment("The invariant, strengthened.");
  T.declare("given(s): bool = " + P.Text.expr(Strong));
  std::string Finish =
      cat("(flatten) (install-rewrites :defs ! :exclude (\"given\")) ", Reduce,
          " (expand \"given\") (install-rewrites :defs !) ", Reduce, ")");
  T.lemma("starting", "FORALL s: has?[State](starts, s) IMPLIES given(s)",
          "(then (skolem 1 \"s\") " + Finish);
  T.lemma("stepping",
          "FORALL s, e, t: given(s) AND step?(s, e, t) IMPLIES given(t)",
          "(then (skolem 1 (\"s\" \"e\" \"t\")) " + Finish);
  T.lemma("ending", cat("FORALL s: given(s) IMPLIES ", C.Test),
          "(then (skolem 1 \"s\") " + Finish);
  T.lemma(
      "result", cat("FORALL s: reachable?(s) IMPLIES given(s)"),
      "(then (lemma \"invariance\") (inst -1 \"given\") (lemma \"starting\") "
      "(lemma \"stepping\") (prop))");
  std::string Name = P.nameProof(C.About.Name + "_proof");
  P.addProof(T, Name, {});
  P.proved(C.About, cat("(skolem 1 \"s\") ", Prover::cite(Name, {}, "result"),
                        "(inst -1 \"s\") ", Prover::cite(Name, {}, "ending"),
                        "(inst -1 \"s\") (bddsimp)"));
}

/// A state in which \p Fault holds, if that is given, refutes nothing.
static bool refute(Prover &P, const StateClaim &C, const Expr *Fault) {
  const Expr *Fails = P.Sys.L.negate(P.Sys.L.any({Fault, C.Holds}));
  std::optional<uint32_t> Goal;
  auto IsGoal = [&](StateGraph &G, uint32_t N) {
    if ((!C.IsDeadlock || G.Nodes[N].IsStuck) && G.holdsAt(N, Fails))
      Goal = N;
    return Goal.has_value();
  };
  std::unique_ptr<StateGraph> G = StateGraph::exact(
      P.Sys, {.Claim = Fails, .FindsDeadlocks = C.IsDeadlock}, IsGoal);
  if (!Goal)
    return false;

  GraphPath Parents(G->Nodes.size());
  for (uint32_t N = *Goal; N--;)
    for (const StateGraph::Arc &A : G->Nodes[N].Out)
      if (A.To > N)
        Parents[A.To] = {N, &A};
  GraphPath Path = {{*Goal, nullptr}};
  while (!llvm::is_contained(G->Firsts, Path.back().first)) {
    if (!Parents[Path.back().first].second)
      return false;
    Path.push_back(Parents[Path.back().first]);
  }
  std::reverse(Path.begin(), Path.end());

  Theory T = P.startProof();
  std::string Name = P.nameProof(C.About.Name + "_path");
  GraphProof Proof(P.Text, *G, T);
  Proof.declarePath(Path);
  size_t Last = Path.size() - 1;
  std::string Evaluate = cat("(skolem 1 \"s\") (flatten) ", Proof.openNode(),
                             "(replace*) ", Reduce);
  T.byCases(
      "stepping", Last, "",
      "(FORALL s: node(k)(s) IMPLIES can_move?(s, event(k), node(k + 1)))",
      Proof.unfold(), [&](size_t) { return cat("(then ", Evaluate, ")"); });
  T.declare(cat("given(s): bool = ", C.Test));
  T.lemma("ending", cat("FORALL s: node(", Last, ")(s) IMPLIES NOT given(s)"),
          cat("(then ", Proof.unfold(), " ", Evaluate, ")"));
  T.lemma(
      "failing", cat("EXISTS s: reachable?(s) AND NOT (", C.Test, ")"),
      cat("(then (lemma \"reaching\") (inst -1 \"event\" \"node\" \"", Last,
          "\") (spread (split -1) ((then (inst -1 \"", Last,
          "\") (split -1) (skolem -1 \"s\") (inst + \"s\") (lemma \"ending\") "
          "(inst -1 \"s\") (expand \"given\") (bddsimp) (assert)) (then "
          "(lemma \"starting\") (propax)) (then (skolem 1 (\"k\" \"s\")) "
          "(lemma \"stepping\") (inst -1 \"k\") (flatten) (split -1) (inst "
          "-1 \"s\") (prop) (assert)))))"));
  P.addProof(T, Name, {});
  P.refuted(C.About, cat("(flatten) ", Prover::cite(Name, {}, "failing"),
                         "(skolem -1 \"s\") (inst -2 \"s\") (bddsimp)"))
      .Witness = Proof.traceOf(Path, Path.size());
  return true;
}

/// What NoError says of a state; null if no error is conceivable.
static const Expr *errorFree(Model &Sys) {
  const Expr *Fault = Sys.L.any({Sys.isError(), Sys.StateFault});
  return Logic::isFalse(Fault) ? nullptr : Sys.L.negate(Fault);
}

static bool isUnreachable(Model &Sys, const Expr *Test) {
  StateClaim C;
  C.Instance = Sys.L.negate(Test);
  std::string Reason;
  return Logic::isFalse(Test) || cover(Sys, C, Reason) ||
         findInductive(Sys, C.Instance);
}

bool Prover::excludesErrors() {
  if (!ExcludesErrors)
    ExcludesErrors =
        isUnreachable(Sys, Sys.L.any({Sys.isError(), Sys.StateFault}));
  return *ExcludesErrors;
}

void pvs::proveInvariants(Prover &P) {
  Model &Sys = P.Sys;
  Logic &L = Sys.L;
  const Expr *IsError = Sys.isError();
  std::vector<StateClaim> Shared;
  auto Add = [&](CheckKind Kind, StringRef Name, StringRef Test,
                 const Expr *Holds, const Expr *Own = nullptr,
                 const Expr *Fault = nullptr) {
    std::string Whole = cat(
        Sys.canFail() && Kind != CheckKind::Error ? "error?(s) OR " : "", Test);
    StateClaim C = {
        {Kind, Name.str(), "FORALL (s: State): reachable?(s) IMPLIES " + Whole},
        Whole,
        Holds,
        Kind == CheckKind::Deadlock,
        Whole,
        Holds};
    std::string Reason;
    if (cover(Sys, C, Reason))
      return Shared.push_back(C);
    if (Own && proveWithNames(P, C, Own, Test.split('(').first))
      return;
    if (const Expr *Strong = C.IsDeadlock ? nullptr : findInductive(Sys, Holds))
      return proveByInduction(P, C, Strong);
    Offence Wanted = {.AtStart = Kind == CheckKind::Error};
    (C.IsDeadlock ? Wanted.End : Wanted.Arrive) =
        L.any({L.negate(Holds), Wanted.AtStart ? L.next(IsError) : nullptr});
    bool MayErr = Fault && !isUnreachable(Sys, Fault);
    if (P.MayExcuse
            ? MayErr || !proveByAutomaton(P, Kind, Name.str(), Wanted, Reason)
            : !refute(P, C, Fault))
      P.conjectured(C.About, MayErr ? "evaluating it may be an error" : Reason);
  };

  const Expr *Fault = L.any(Sys.StateFault), *IsFree = errorFree(Sys);
  if ((IsFree || P.isSecond()) && P.wants(CheckKind::Error)) {
    std::string Test = "NOT error?(s)";
    if (!Logic::isFalse(Fault))
      Test += " AND NOT " + P.Text.expr(Fault, Syntax::Compared);
    Add(CheckKind::Error, "NoError", Test, L.all(IsFree));
  }
  if (P.Options.Stalls && P.wants(CheckKind::Deadlock)) {
    bool IsEndless = Sys.Source.Shows.IsEndless;
    SmallVector<const Expr *> Excuses = {IsError};
    if (!IsEndless)
      Excuses.push_back(L.isFinal());
    Add(CheckKind::Deadlock, "NoDeadlock",
        cat(IsEndless ? "" : "final?(s) OR ", HasStep), L.any(Excuses));
  }
  for (auto [I, OwnFault] :
       llvm::zip_equal(Sys.Invariants, Sys.InvariantFaults)) {
    if (!P.wants(CheckKind::Invariant, I.Name))
      continue;
    std::string Test = P.Text.Ids.global(I.Name) + "?(s)";
    P.Definitions.blank();
    P.Definitions.declare(cat(Test, ": bool = ", P.Text.expr(I.Holds)));
    Add(CheckKind::Invariant, I.Name, Test, L.any({IsError, I.Holds}), I.Holds,
        OwnFault);
  }

  std::string Reason;
  if (Shared.empty())
    return;
  if (std::unique_ptr<StateGraph> G = cover(Sys, Shared, Reason))
    return prove(P, *G, Shared);
  for (const StateClaim &C : Shared)
    // Only a spent allowance keeps a graph from being found again.
    if (std::unique_ptr<StateGraph> G = cover(Sys, C, Reason))
      prove(P, *G, C);
}
