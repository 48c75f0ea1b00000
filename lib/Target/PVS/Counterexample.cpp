//===- Counterexample.cpp - Proving that a run breaks a rule --------------===//
//
// The run is a lasso, and a finite one repeats `stopped`. Three kinds of theory
// show that it is a run, that it is fair and matches the antecedent, and that a
// consequent has no match. The last is the proof that a `never` rule holds,
// with the lasso for a system.
//
//===----------------------------------------------------------------------===//

#include "Breach.h"

using namespace fvs;
using namespace fvs::pvs;

struct Breach::Example {
  std::unique_ptr<StateGraph> G;
  GraphPath Path;
  size_t Loop = 0;
  /// With the values of the parameters, and the positions of the points.
  RuleNaming N;
  std::string Typing;
  /// The position of each settling's mark, or -1.
  std::vector<int> Marks;
  /// The leaves that each place of the lasso settles, and their values there.
  std::vector<Formula> Leaves;
  std::vector<std::vector<bool>> Values;
  /// The theories so far, and the test that r is this run.
  std::string PathName, TimelineName, IsRun;
  Trace Steps;

  std::string place(StringRef At) const {
    return cat("place(size, ", Loop, ", ", At, ")");
  }
  /// A place on the cycle where \p F holds.
  size_t recurrence(const Formula &F, size_t NumLeaves) const {
    std::vector<Formula::Kind> Known(NumLeaves, Formula::Leaf);
    for (size_t K = Loop; K != Path.size(); ++K) {
      for (auto [Leaf, V] : llvm::zip_equal(Leaves, Values[K]))
        Known[Leaf.Number] = V ? Formula::True : Formula::False;
      if (F.evaluate(Known) == Formula::True)
        return K;
    }
    llvm_unreachable("the lasso meets every condition");
  }
};

void Breach::provePath(Example &X) {
  Theory T = P.startProof();
  X.PathName = P.nameProof(cat(RT.R.Name, "_path"));
  X.IsRun = P.Text.Ids.global(cat(RT.R.Name, "_broken")) + "?";
  declareAtoms(T, X.N);
  GraphProof Proof(P.Text, *X.G, T);
  Proof.proveLasso(X.Path, X.Loop, X.IsRun);
  P.addProof(T, X.PathName, {});
  X.Steps = Proof.traceOf(X.Path, X.Loop);
}

void Breach::proveTimeline(Example &X) {
  Theory T = P.startProof(X.PathName);
  X.TimelineName = P.nameProof(cat(RT.R.Name, "_timeline"));
  std::string IsRun = X.IsRun + "(r)";
  Texts Moments;
  for (const std::vector<bool> &Values : X.Values) {
    Formula All;
    for (auto [Leaf, V] : llvm::zip_equal(X.Leaves, Values))
      All = All & (V ? Leaf : !Leaf);
    Moments.push_back("LAMBDA n: " + Words.print(All));
  }
  T.table("moment", "k", "pred[nat]", Moments);
  auto Bounds = [&](StringRef At) {
    return cat("(lemma \"place_bounds\") (inst -1 \"", X.Loop, "\" \"", At,
               "\" \"size\") ");
  };
  Texts Closed = {"place", "run?", "often?", "settles?", "successors"};
  T.byCases("timing", X.Path.size(), "n",
            cat("NOT (", IsRun, " AND ", X.place("n"), " = k) OR moment(k)(n)"),
            "(skip)", [&](size_t) {
              return cat("(then (flatten) (expand* \"", X.IsRun,
                         "\" \"follows?\") (flatten) (inst - \"n\") ",
                         Bounds("n"),
                         "(replace*) (install-rewrites :defs ! :exclude (",
                         quoted(Closed), " ",
                         quoted(ArrayRef(Opaque).slice(3, Atoms.size())), ")) ",
                         Reduce, ")");
            });
  T.lemma("timely",
          cat("FORALL n: ", IsRun, " IMPLIES moment(", X.place("n"), ")(n)"),
          cat("(then (skolem 1 \"n\") (lemma \"timing\") (inst -1 \"n\" \"",
              X.place("n"), "\") ", Bounds("n"), "(ground))"));

  // Whatever is claimed of one position follows by cases on its place.
  Closed.push_back(X.IsRun);
  for (const RuleText::LabelText &Label : RT.Labels)
    if (!Label.Test->isTrue())
      Closed.push_back(Label.Name);
  auto At = [&](StringRef Position) {
    return cat("(lemma \"timely\") (inst -1 \"", Position,
               "\") (replace*) (install-rewrites :defs ! :exclude (",
               quoted(Closed), ")) ", Reduce);
  };
  auto Recurs = [&](const Formula &F) {
    return cat(
        "(lemma \"place_recurs\") (inst -1 \"", X.recurrence(F, Words.size()),
        "\" \"", X.Loop,
        "\" \"size\") (assert) (expand \"often?\") (skolem + \"n\") (inst "
        "-1 \"n\") (skolem -1 \"m\") (inst + \"m\") (flatten) ",
        At("m"));
  };
  std::string Uses;
  size_t Count = 0;
  auto Add = [&](StringRef Statement, StringRef Script) {
    std::string Name = cat("premise_", Count++);
    T.lemma(Name, cat(IsRun, " IMPLIES ", Statement),
            cat("(then (flatten) ", Script, ")"));
    Uses += cat("(lemma \"", Name, "\") ");
  };
  Add("run?(r)",
      cat("(lemma \"unerring\") (inst -1 \"r\") (spread (split -1) ((propax) "
          "(then (expand* \"",
          X.IsRun, "\" \"follows?\") (prop)) (then (hide 2) (skolem 1 \"n\") ",
          At("n"), ")))"));
  Add(X.Typing, cat("(hide -1) (grind :if-match nil :rewrites (",
                    quoted(P.Text.Rewrites), "))"));
  for (const Condition &C : Clause.Antecedent.Conditions)
    Add(RT.text(C, X.N),
        C.K == Condition::Holds ? At(X.N.Points[C.From])
        : C.K == Condition::Absent
            ? "(expand* \"none_between?\" \"none_after?\") (skolem + \"k\") " +
                  At("k")
            : "(assert)");
  for (const auto &[F, Hypothesis] : Recurring)
    Add(Hypothesis,
        "(expand* \"weakly_fair?\" \"infinite?\" \"moving?\") " + Recurs(F));
  for (auto [S, Mark] : llvm::zip_equal(Settlings, X.Marks)) {
    if (Mark < 0) {
      Add(cat("often?(", S.Then, ")"), Recurs(S.ThenNow));
      continue;
    }
    std::string Settles = cat("settles?(", S.Test, ", ", Mark, ")");
    Add(Settles, "(expand \"settles?\") (skolem + \"k\") " + At("k"));
    Add(cat("(", Settles, " IMPLIES NOT often?(", S.Test, "))"),
        cat("(lemma \"settled_rarely\") (inst -1 ", quoted({S.Test, cat(Mark)}),
            ") (assert)"));
  }
  Texts Premises = {"run?(r)", "fair?(r)", X.Typing,
                    RT.text(Clause.Antecedent, X.N)};
  if (RT.Changed)
    Premises.push_back(
        cat("settles?(", Settlings[0].Test, ", ", X.N.Closing, ")"));
  if (Among != Runs::All)
    Premises.push_back(Among == Runs::Infinite ? "infinite?(r)"
                                               : "NOT infinite?(r)");
  if (Among == Runs::Spinning)
    Premises.push_back("moving?(r)");
  T.lemma("matched", cat(IsRun, " IMPLIES ", allOf(Premises)),
          cat("(then ", Uses,
              "(expand* \"fair?\" \"strongly_fair?\" \"settles?\" "
              "\"infinite?\") (bddsimp) (assert))"));
  P.addProof(T, X.TimelineName, {"r: Run"});
}

/// Gives the script that closes a goal in which formula -1 says that there is a
/// match of the consequent.
std::optional<std::string> Breach::excludeConsequent(const Example &X,
                                                     size_t Number) {
  const RuleText::Match &M = Clause.Consequents[Number];
  Observer O = {X.Leaves};
  observeMatch(O, M, X.N);
  auto Has = [&](uint32_t K, size_t I) -> bool { return X.Values[K][I]; };
  LetterGraph Lasso = {{}, {0}, Has};
  for (uint32_t K = 0; K != X.Path.size(); ++K)
    Lasso.Arcs.push_back({{K, K + 1 == X.Path.size() ? X.Loop : K + 1}});
  std::unique_ptr<Product> Pairs = Product::of(O, Words, Lasso, P.Sys.Allowed);
  if (!Pairs || !Pairs->descends())
    return std::nullopt;

  Theory T = P.startProof(X.TimelineName + "[r]");
  auto Walk = [&] {
    T.declare(cat("node_at(k)(n): bool = ", X.place("n"),
                  " = k\nletter_at(k)(n): bool = moment(k)(n)\nedges(k): "
                  "list[Edge] = (: (k, following(size, ",
                  X.Loop, ", k)) :)\nfirsts: list[nat] = (: 0 :)"));
    T.lemma("beginning", "given IMPLIES begins?(firsts, node_at)",
            "(then (flatten) (hide -1) (grind :if-match nil))");
    T.lemma(
        "walking", "given IMPLIES walks?(size, edges, letter_at, node_at)",
        "(then (expand* \"given\" \"walks?\") (flatten) (skolem + (\"k\" "
        "\"n\")) (lemma \"timely\") (inst -1 \"n\") (auto-rewrite \"edges\" "
        "\"any?[Edge]\" \"node_at\" \"letter_at\") (use \"place_next\") "
        "(ground))");
  };
  conclude(T, O, {X.IsRun + "(r)"}, Walk, *Pairs, "moment");
  Texts Params = RT.pointsOf(M, X.N, "nat"), Actuals = RT.pointsOf(M, X.N);
  std::string Script = step("skolem -1", Actuals);
  Params.insert(Params.begin(), "r: Run");
  Actuals.insert(Actuals.begin(), "r");
  std::string Name = P.nameProof(cat(RT.R.Name, "_unmet"));
  P.addProof(T, Name, Params);
  return Script + Prover::cite(Name, Actuals, "refuted");
}

bool Breach::exhibit(const Prover::Subject &About) {
  Theory Unused;
  std::optional<Observer> O = observe(Unused, RT.naming(Clause));
  // The definitions of that observer go into no theory.
  Opaque.resize(3 + Atoms.size());
  if (!O || FaultAtom)
    return false;
  Example X = {StateGraph::exact(P.Sys, question())};
  std::unique_ptr<Product> Pairs = productWith(*O, *X.G);
  std::optional<Product::Lasso> Lasso =
      Pairs ? Pairs->findLasso(P.Sys.Allowed) : std::nullopt;
  if (!Lasso)
    return false;
  X.Loop = Lasso->Loop;
  X.Leaves = Inputs;
  for (const Product::Lasso::Link &Link : Lasso->Links) {
    const StateGraph::Arc &A = X.G->Nodes[Link.Node].Out[Link.Arc];
    X.Path.emplace_back(Link.Node, &A);
    X.Values.emplace_back();
    for (size_t I = 0; I != Atoms.size(); ++I)
      X.Values.back().push_back(X.G->letterHas(A.Letter, I));
  }

  // The marks are the antecedent's points, and then the settlings.
  X.N = RT.naming(Clause);
  ArrayRef<PointId> Points = Clause.Antecedent.Points;
  size_t Marks = 0;
  for (auto [Index, Bit] : llvm::enumerate(O->Bits)) {
    if (!Bit.IsMark)
      continue;
    int At =
        llvm::find_if(Lasso->Links,
                      [I = Index](const auto &Link) { return Link.Bits[I]; }) -
        Lasso->Links.begin();
    At = size_t(At) == X.Path.size() ? -1 : At;
    bool IsPoint = Marks < Points.size();
    if (IsPoint)
      X.N.Points[Points[Marks]] = cat(At);
    else
      X.Marks.push_back(At);
    ++Marks;
    std::string Test = cat(IsPoint ? "passed(" : "reached(", At, ")");
    X.Leaves.insert(X.Leaves.end(), {Words.now(Test), Words.next(Test)});
    for (auto [K, Values] : llvm::enumerate(X.Values))
      Values.insert(Values.end(),
                    {At >= 0 && At < int(K), At >= 0 && At <= int(K)});
  }
  SmallVector<const Expr *> Typing;
  for (auto [I, Param] : llvm::enumerate(RT.R.Params)) {
    const Expr *Val = X.G->parameter(X.Path[0].first, I);
    X.N.Params[I] = P.Text.expr(Val);
    Typing.push_back(P.Sys.L.typed(Val, *Param->Ty));
  }
  X.Typing = P.Text.expr(P.Sys.L.all(Typing), Syntax::Conjunct);
  Texts Instance = {"r"};
  llvm::append_range(Instance, X.N.Params);
  if (RT.Changed)
    Instance.push_back(X.N.Closing = cat(X.Marks[0]));

  provePath(X);
  proveTimeline(X);
  constexpr StringRef Close = "(bddsimp) (assert)";
  std::string Script = cat("(then ", Close, ")");
  for (auto [I, M] : llvm::enumerate(Clause.Consequents)) {
    std::optional<std::string> Unmet = excludeConsequent(X, I);
    if (!Unmet)
      return false;
    Script = cat("(spread (case \"", RT.exists(M, X.N), "\") ((then ", *Unmet,
                 Close, ") ", Script, "))");
  }
  if (Among != Runs::Spinning)
    Script = cat("(spread (case \"", RT.applied(Clause.Name, X.N),
                 "\") ((then (expand \"", Clause.Name, "\" -1) ",
                 step("inst -1", RT.pointsOf(Clause.Antecedent, X.N)), Script,
                 ") (then ",
                 RT.Parts.size() == 1 ? "" : cat("(expand \"", RT.Name, "\") "),
                 Close, ")))");
  P.refuted(About, cat("(flatten) ", Prover::cite(X.PathName, {}, "witnessed"),
                       "(skolem -1 \"r\") ", step("inst -2", Instance),
                       Prover::cite(X.TimelineName, {"r"}, "matched"),
                       "(expand \"assumed?\") ", Script))
      .Witness = X.Steps;
  return true;
}
