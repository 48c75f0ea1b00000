//===- Examples.cpp - Theorems about valid and invalid traces -------------===//
//
// The system's definition is executable, so PVS proves an example by running
// it, with symbols for the values that the example leaves open. Internal steps
// make that endless: a proof then gives the ones to take, or the states that
// each step of the example can lead to.
//
//===----------------------------------------------------------------------===//

#include "GraphProof.h"
#include "llvm/ADT/SetVector.h"

using namespace fvs;
using namespace fvs::pvs;

namespace {
/// That some trace matches an example, or that none does.
class Sentence {
public:
  /// \p Values, unless it is empty, replaces the parameters.
  Sentence(Prover &P, const Example &X, ArrayRef<const Expr *> Values = {});

  bool isStated() const { return Matches; }
  std::string statement(bool IsMatched);
  /// Writes the proof, and gives the script that brings in statement(). The
  /// parameters must be bound.
  std::optional<std::string> prove(bool IsMatched);

private:
  std::unique_ptr<StateGraph> holdsAlways(const Expr *Claim);
  const Expr *declared() const;
  Question question() const;
  StringRef goal() const {
    return X.IsPrefix ? "LAMBDA t: NOT error?(t)" : "final?";
  }
  const Expr *goalTest() const;
  std::string spell(ArrayRef<const Expr *> Path);
  std::optional<std::vector<const Expr *>> findPath();
  std::optional<std::string> byPath(Theory &T);
  std::optional<std::string> byLayers(Theory &T);

  Prover &P;
  Logic &L;
  const Example &X;
  /// Open are the arguments that the steps leave to be anything.
  std::vector<const Variable *> Params, Open;
  std::vector<const Expr *> Labels, Steps;
  const Expr *Matches = nullptr;
};
} // namespace

Sentence::Sentence(Prover &P, const Example &X, ArrayRef<const Expr *> Values)
    : P(P), L(P.Sys.L), X(X) {
  if (Values.empty())
    Params = X.Params;
  SmallVector<const Expr *> Tests;
  for (const Expr *Label : X.Steps) {
    for (auto [Param, Val] : llvm::zip(X.Params, Values))
      Label = L.replace(Label, Param, Val);
    const Event *Ev = nullptr;
    bool IsSimple = !mentions(Label, [&](const Expr &E) {
      if (E.K == Expr::IsEvent && !Ev)
        Ev = E.Ev;
      return E.K == Expr::Observe || (E.K == Expr::IsEvent && E.Ev != Ev);
    });
    if (!IsSimple || !Ev || !Logic::isFalse(L.atEvent(Label, nullptr)))
      return;
    SolvedLabel Solved = L.solve(Label, *Ev);
    llvm::append_range(Open, Solved.Open);
    Labels.push_back(Label);
    Steps.push_back(L.canTake(*Ev, Solved.Args));
    Tests.push_back(Solved.Rest);
  }
  Tests.push_back(L.accepts(Steps, X.IsPrefix));
  Matches = L.some(Open, L.all(Tests));
}

/// That the opaque parameters have values for which the system has steps.
const Expr *Sentence::declared() const {
  SmallVector<const Expr *> Tests;
  for (const Variable *V : Params) {
    if (!P.Sys.IsListed || V->Ty->K != Type::Opaque || !L.Ctx.canList(*V->Ty))
      continue;
    SmallVector<const Expr *> Options;
    for (Value Name : L.Ctx.allValues(*V->Ty))
      Options.push_back(L.equal(L.read(V), L.constant(V->Ty, Name)));
    Tests.push_back(L.any(Options));
  }
  return L.all(Tests);
}

std::string Sentence::statement(bool IsMatched) {
  SmallVector<const Expr *> Tests = {declared()};
  for (const Variable *V : Params)
    Tests.push_back(L.typed(L.read(V), *V->Ty));
  const Expr *Typing = L.all(Tests);
  const Expr *Claim = IsMatched ? Matches : L.negate(Matches);
  return P.Text.expr(Typing->isTrue() ? Claim
                                      : L.test(Expr::Implies, {Typing, Claim}));
}

std::unique_ptr<StateGraph> Sentence::holdsAlways(const Expr *Claim) {
  Claim = L.any({L.negate(declared()), Claim});
  Question Q = {.Params = Params, .Claim = Claim};
  auto Try = [&]() -> std::unique_ptr<StateGraph> {
    auto G = StateGraph::cases(P.Sys, Q, false);
    for (size_t N = 0; G && N != G->Nodes.size(); ++N)
      if (!G->holdsAt(N, Claim))
        return nullptr;
    return G;
  };
  if (auto G = Try())
    return G;
  // A `_` needs values to try, and a proof tries those that it can name.
  for (const Variable *V : Open)
    if (V->Ty->K == Type::Opaque && L.Ctx.canList(*V->Ty))
      for (Value Name : L.Ctx.allValues(*V->Ty).take_back(Open.size()))
        Q.Atoms.push_back(L.constant(V->Ty, Name));
  return Q.Atoms.empty() ? nullptr : Try();
}

/// Atom k is step k of the example, and the last says that a step is internal.
Question Sentence::question() const {
  Question Q = {.Params = Params, .Atoms = Labels, .IsRewritten = true};
  Q.Atoms.push_back(P.Sys.isInternal());
  return Q;
}

const Expr *Sentence::goalTest() const {
  return X.IsPrefix ? L.negate(P.Sys.isError()) : L.isFinal();
}

std::string Sentence::spell(ArrayRef<const Expr *> Path) {
  Texts Events;
  for (const Expr *Step : Path)
    Events.push_back(P.Text.event(*Step->Ev, Step->Ops));
  return listOf("Event", Events);
}

/// The steps of the example, with the internal ones that it needs between them.
std::optional<std::vector<const Expr *>> Sentence::findPath() {
  std::unique_ptr<StateGraph> G = StateGraph::exact(P.Sys, question());
  llvm::SetVector<std::pair<uint32_t, size_t>> Seen;
  std::vector<std::pair<size_t, const StateGraph::Arc *>> Parents;
  for (uint32_t First : G->Firsts)
    Seen.insert({First, 0});
  Parents.resize(Seen.size());
  for (size_t I = 0; I != Seen.size(); ++I) {
    auto [N, Done] = Seen[I];
    if (Done == Steps.size() && G->holdsAt(N, goalTest())) {
      std::vector<const Expr *> Path;
      for (; const StateGraph::Arc *A = Parents[I].second; I = Parents[I].first)
        Path.insert(Path.begin(), A->Ev->IsInternal
                                      ? L.canTake(*A->Ev, G->argumentsOf(*A))
                                      : Steps[--Done]);
      return Path;
    }
    for (const StateGraph::Arc &A : G->Nodes[N].Out) {
      bool IsNext = !A.Ev->IsInternal && Done != Steps.size() &&
                    G->letterHas(A.Letter, Done);
      if ((IsNext || A.Ev->IsInternal) && Seen.insert({A.To, Done + IsNext}))
        Parents.emplace_back(I, &A);
    }
  }
  return std::nullopt;
}

std::optional<std::string> Sentence::byPath(Theory &T) {
  std::optional<std::vector<const Expr *>> Path = findPath();
  std::unique_ptr<StateGraph> G =
      Path ? holdsAlways(L.accepts(*Path, X.IsPrefix)) : nullptr;
  if (!G)
    return std::nullopt;
  return cat(
      "(then (flatten) (lemma \"read_from\") (inst -1 ",
      quoted({goal().str(), spell(*Path)}),
      ") (expand* \"IsValidSentence?\" \"IsValidPrefix?\") (spread (split -1) "
      "((then "
      "(auto-rewrite \"visible_of\" \"internal?\") (assert)) (then (hide 2) ",
      GraphProof(P.Text, *G, T).unfold(), Reduce, "))))");
}

std::optional<std::string> Sentence::byLayers(Theory &T) {
  std::vector<llvm::SetVector<uint32_t>> Layers;
  auto Suffices = [&](StateGraph &G) {
    Layers.assign(Steps.size() + 1, {});
    Layers[0].insert(G.Firsts.begin(), G.Firsts.end());
    for (size_t K = 0; K != Layers.size(); ++K)
      for (size_t I = 0; I != Layers[K].size(); ++I)
        for (const StateGraph::Arc &A : G.Nodes[Layers[K][I]].Out)
          if (G.letterHas(A.Letter, Steps.size()))
            Layers[K].insert(A.To);
          else if (K != Steps.size() && G.letterHas(A.Letter, K))
            Layers[K + 1].insert(A.To);
    return llvm::all_of(Layers.back(), [&](uint32_t N) {
      return G.holdsAt(N, L.negate(goalTest()));
    });
  };
  std::string Reason;
  std::unique_ptr<StateGraph> G =
      StateGraph::cover(P.Sys, question(), Suffices, Reason);
  if (!G)
    return std::nullopt;
  GraphProof Proof(P.Text, *G, T);
  std::string Table = "layer(k)(s): bool =";
  for (auto [K, Layer] : llvm::enumerate(Layers)) {
    Texts Nodes;
    for (uint32_t N : Layer)
      Nodes.push_back(cat("(", Proof.facts(N, true), ")"));
    Table +=
        cat(K ? "\n  ELSIF" : "\n  IF", " k = ", K, " THEN ", anyOf(Nodes));
  }
  T.declare(Table + "\n  ELSE FALSE ENDIF");
  // A goal about a layer stays folded until the step is known.
  std::string Finish = cat(Proof.unfold({"layer"}), "(replace*) ", Reduce,
                           " (expand \"layer\") ", Reduce);
  T.lemma("layering",
          cat("layered?(", goal(), ", layer, 0, ", spell(Steps), ")"),
          cat("(then (auto-rewrite \"layered?\") (assert) (split 1) (skosimp) "
              "(expand \"layer\" -1) "
              "(split -1) (flatten) ",
              Proof.substituteSets(), Finish, ")"));
  T.lemma(
      "starting",
      cat("FORALL s: ", Proof.typing(),
          " AND has?[State](starts, s) IMPLIES layer(0)(s)"),
      cat("(then (skosimp) (auto-rewrite \"equal_pointwise\") ", Finish, ")"));
  return cat("(then (expand* \"IsValidSentence?\" \"IsValidPrefix?\") "
             "(flatten) (skolem - \"s\") "
             "(flatten) (lemma \"unread\") (inst -1 ",
             quoted({goal().str(), "layer", "s", spell(Steps)}),
             ") (split -1) (inst -1 \"0\") (lemma \"layering\") (lemma "
             "\"starting\") (inst -1 \"s\") (ground))");
}

std::optional<std::string> Sentence::prove(bool IsMatched) {
  Theory T = P.startProof();
  std::string Statement = statement(IsMatched);
  std::optional<std::string> Script;
  if (!P.Sys.HasInternalSteps) {
    if (auto G = holdsAlways(IsMatched ? Matches : L.negate(Matches)))
      Script = cat("(then ", GraphProof(P.Text, *G, T).unfold(), Reduce, ")");
  } else if (Matches->K == Expr::Call) {
    Script = IsMatched ? byPath(T) : byLayers(T);
  }
  if (!Script)
    return std::nullopt;
  T.lemma("result", Statement, *Script);
  std::string Name = P.nameProof(cat(X.Name, "_proof"));
  P.addProof(T, Name, P.Text.declarations(Params));
  return Prover::cite(Name, P.Text.namesOf(Params), "result") +
         "(bddsimp) (assert)";
}

static void proveExample(Prover &P, const Example &X) {
  Sentence Whole(P, X);
  if (!Whole.isStated())
    return P.unstated(CheckKind::Example, X.Name,
                      "one of its steps is not a single event");
  Syntax::Scope Inner(P.Text);
  Texts Params = P.Text.bindAll(X.Params);
  Prover::Subject About = {
      CheckKind::Example, X.Name.str(),
      quantify("FORALL", Params, Whole.statement(X.IsValid))};
  if (std::optional<std::string> Script = Whole.prove(X.IsValid))
    return P.proved(About,
                    step("skolem 1", P.Text.namesOf(X.Params)) + *Script);

  auto Cases = StateGraph::cases(P.Sys, {.Params = X.Params}, true);
  for (size_t N = 0; Cases && N != std::min(Cases->Nodes.size(), MaxDomain);
       ++N) {
    SmallVector<const Expr *> Values;
    Texts Spelled;
    for (size_t I = 0; I != X.Params.size(); ++I)
      Spelled.push_back(
          P.Text.expr(Values.emplace_back(Cases->parameter(N, I))));
    if (auto Script = Sentence(P, X, Values).prove(!X.IsValid)) {
      P.refuted(About, cat("(flatten) ", step("inst -1", Spelled), *Script,
                           " (hide -) (grind :if-match nil :rewrites (",
                           quoted(P.Text.Rewrites), "))"));
      return;
    }
  }
  P.conjectured(About, "running it does not settle it");
}

void pvs::proveExamples(Prover &P) {
  for (const Example &X : P.Sys.Source.Shows.Examples) {
    if (!P.wants(CheckKind::Example, X.Name))
      continue;
    proveExample(P, X);
    Finding &F = P.Claims.back().Outcome;
    bool IsUnmatched =
        F.Result == (X.IsValid ? Verdict::Fails : Verdict::Holds);
    if (IsUnmatched && P.Sys.canFail() && !P.excludesErrors()) {
      F.Result = Verdict::Unknown;
      F.Detail = "an error may be what stops its steps";
    }
  }
}
