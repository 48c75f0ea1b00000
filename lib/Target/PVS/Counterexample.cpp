//===- Counterexample.cpp - Proving that a run breaks a rule --------------===//
//
// The run is a lasso, and a finite one repeats `stopped`. Theories show that it
// is a run, that it is fair and matches the antecedent, that a consequent has
// no match, and that it keeps each assumption. The last two are proofs that a
// rule holds, with the lasso for a system.
//
//===----------------------------------------------------------------------===//

#include "Breach.h"

using namespace fvs;
using namespace fvs::pvs;

/// Each such signal doubles the searches.
static constexpr size_t MaxSteady = 4;

namespace fvs::pvs {
class Counterexample {
public:
  /// The run must keep \p Kept; other assumptions may not speak of \p Among.
  Counterexample(const Setting &In, const RuleText::Part &Clause, Runs Among,
                 ArrayRef<Promised> Kept);

  bool exhibit(const Prover::Subject &About);

  /// The values of the rule's parameters, once a lasso is found.
  std::vector<const Expr *> Args;
  /// The signals to which it cannot give values step by step.
  ArrayRef<const Signal *> loose() const { return Read.loose(); }

private:
  std::string place(StringRef At) const {
    return cat("place(size, ", Loop, ", ", At, ")");
  }
  size_t recurrence(const Formula &F) const;
  bool find();
  void addLeaf(const Formula &Leaf, function_ref<bool(size_t)> Holds);
  int placeMark(const Observer &O, StringRef Function, StringRef Name);
  bool defineSignals(Theory &T);
  bool provePath();
  void proveMoments(Theory &T);
  void proveTimeline();
  std::optional<std::string> exclude(Observer &O, Theory &T, StringRef Stem,
                                     Texts Params);
  std::optional<std::string> excludeConsequent(const RuleText::Match &M);
  std::optional<std::string> proveKept(const Assumption &A);

  const Setting &In;
  Prover &P;
  Breach B;
  Readings &Read;
  Vocabulary &Words;
  const RuleText &RT;
  std::deque<Matcher> Assumed;
  std::unique_ptr<StateGraph> G;
  Product::Lasso Lasso;
  GraphPath Path;
  size_t Loop = 0;
  /// With the values of the parameters, and the positions of the points.
  RuleNaming N;
  /// The position of each settling's mark, or -1.
  std::vector<int> Marks;
  /// The leaves that each place of the lasso settles, and their values there.
  std::vector<Formula> Leaves;
  std::vector<std::vector<bool>> Values;
  /// The theories so far, and the test that r is this run.
  std::string PathName, TimelineName, IsRun;
  Trace Steps;
};
} // namespace fvs::pvs

Counterexample::Counterexample(const Setting &In, const RuleText::Part &Clause,
                               Runs Among, ArrayRef<Promised> Kept)
    : In(In), P(In.P), B(In, Clause, Among, Kept), Read(B.Read),
      Words(Read.Words), RT(In.RT), N(RT.naming(Clause)) {
  for (const Promised &Each : Kept) {
    Assumed.emplace_back(Read, Each);
    Read.visible(*Each.RT, Each.By->adapt(Each.naming()));
  }
}

/// A place on the cycle where \p F holds.
size_t Counterexample::recurrence(const Formula &F) const {
  std::vector<Formula::Kind> Known(Words.size(), Formula::Leaf);
  for (size_t K = Loop; K != Path.size(); ++K) {
    for (auto [Leaf, V] : llvm::zip_equal(Leaves, Values[K]))
      Known[Leaf.Number] = Formula::of(V).K;
    if (F.evaluate(Known) == Formula::True)
      return K;
  }
  llvm_unreachable("the lasso meets every condition");
}

void Counterexample::addLeaf(const Formula &Leaf,
                             function_ref<bool(size_t)> Holds) {
  Leaves.push_back(Leaf);
  for (auto [K, Row] : llvm::enumerate(Values))
    Row.push_back(Holds(K));
}

/// Gives the position at which `Function(Name)` turns true, or -1.
int Counterexample::placeMark(const Observer &O, StringRef Function,
                              StringRef Name) {
  unsigned Leaf = Words.now(cat(Function, "(", Name, ")")).Number;
  size_t Bit = llvm::find_if(O.Bits,
                             [&](const Observer::Bit &Each) {
                               return Each.Now.Number == Leaf;
                             }) -
               O.Bits.begin();
  size_t At = llvm::find_if(Lasso.Links,
                            [&](const auto &Link) { return Link.Bits[Bit]; }) -
              Lasso.Links.begin();
  int Position = At == Path.size() ? -1 : int(At);
  std::string Test = cat(Function, "(", Position, ")");
  addLeaf(Words.now(Test), [&](size_t K) { return At < K; });
  addLeaf(Words.next(Test), [&](size_t K) { return At <= K; });
  return Position;
}

bool Counterexample::find() {
  Theory Unused;
  std::optional<Observer> O =
      B.observe(Unused, B.allPromises(), /*ForCounterexample=*/true);
  // A guess must stand for values that the signals can really have.
  if (!O || B.FaultAtom || !Read.loose().empty() ||
      (!O->Guesses.empty() && !P.Sys.Restrictions.empty()))
    return false;
  G = StateGraph::exact(P.Sys, Read.question(RT.R.Params));
  std::unique_ptr<Product> Pairs = B.productWith(*O, *G);
  std::optional<Product::Lasso> Found =
      Pairs ? Pairs->findLasso(P.Sys.Allowed) : std::nullopt;
  if (!Found)
    return false;
  Lasso = std::move(*Found);
  Loop = Lasso.Loop;
  for (const Product::Lasso::Link &Link : Lasso.Links)
    Path.emplace_back(Link.Node, &G->Nodes[Link.Node].Out[Link.Arc]);
  Values.resize(Path.size());
  for (size_t I = 0; I != Read.Inputs.size(); ++I)
    addLeaf(Read.Inputs[I],
            [&](size_t K) { return G->letterHas(Path[K].second->Letter, I); });
  for (unsigned I : llvm::make_first_range(Read.sensed()))
    addLeaf(Read.guess(I),
            [&](size_t K) { return Lasso.Links[K].Guessed >> I & 1; });

  for (PointId X : B.Clause.Antecedent.Points)
    N.Points[X] = cat(placeMark(*O, "passed", N.Points[X]));
  for (const Settling &S : B.Settlings)
    Marks.push_back(placeMark(*O, "reached", S.Mark));
  if (RT.Changed)
    N.Closing = cat(Marks[0]);
  for (auto [I, Param] : llvm::enumerate(RT.R.Params)) {
    Args.push_back(In.Args == RT.Reads ? G->parameter(Path[0].first, I)
                                       : In.Args[I]);
    N.Params[I] = P.Text.expr(Args[I], Syntax::Tightest);
    P.Text.alias(Param, N.Params[I]);
  }
  return true;
}

/// Gives each free signal a value at each position, as the lasso guessed.
bool Counterexample::defineSignals(Theory &T) {
  for (const Signal *S : In.Signals) {
    std::string Type = typeOf(P.Text, *S);
    std::string Body = P.Text.value(
        *S->Ty, In.Steady.contains(S) ? In.Steady.at(S)
                                      : P.Sys.M.Ctx.defaultValue(*S->Ty));
    Texts Params = {"n: nat"};
    for (auto [I, Param] : llvm::enumerate(S->Params))
      Params.push_back(cat("w_", I, ": ", P.Text.type(*Param->Ty)));
    llvm::StringSet<> Places;
    for (const Readings::Cell &C : Read.cells()) {
      if (C.Place->Sig != S)
        continue;
      Texts Tests, Entries;
      for (auto [I, Arg] : llvm::enumerate(C.Place->Ops)) {
        if (!isPlain(*Arg->Ty))
          return false;
        Tests.push_back(cat("w_", I, " = ", P.Text.expr(Arg, Syntax::Summand)));
      }
      // The guesses took two arguments to differ.
      if (!Places.insert(allOf(Tests)).second)
        return false;
      for (const Product::Lasso::Link &Link : Lasso.Links)
        Entries.push_back(P.Text.value(*S->Ty, C.valueFor(Link.Guessed)));
      std::string Table = cat("state_at_", Read.fresh());
      T.table(Table, "k", Type, Entries);
      Table += cat("(", place("n"), ")");
      Body = Tests.empty() ? Table
                           : cat("IF ", allOf(Tests), " THEN ", Table, " ELSE ",
                                 Body, " ENDIF");
    }
    std::string Name = P.Text.Ids.global(cat(RT.R.Name, "_", S->Name));
    T.declare(cat(Name, arguments(Params), ": ", Type, " = ", Body));
    P.Text.alias(S, Name);
  }
  return true;
}

bool Counterexample::provePath() {
  Theory T = P.startProof();
  PathName = P.nameProof(cat(RT.R.Name, "_path"));
  IsRun = P.Text.Ids.global(cat(RT.R.Name, "_broken")) + "?";
  Read.declareAtoms(T);
  GraphProof Proof(P.Text, *G, T);
  Proof.proveLasso(Path, Loop, IsRun);
  if (!defineSignals(T))
    return false;
  P.addProof(T, PathName, {});
  Steps = Proof.traceOf(Path, Loop);
  return true;
}

/// Proves `timely`: at each position, the leaves are as its place says.
void Counterexample::proveMoments(Theory &T) {
  Texts Moments, Sensing;
  for (const std::vector<bool> &Row : Values) {
    Formula All;
    for (auto [Leaf, V] : llvm::zip_equal(Leaves, Row))
      All = All & (V ? Leaf : !Leaf);
    Moments.push_back("LAMBDA n: " + Words.print(All));
  }
  Read.declareGuesses(T);
  Texts Closed = Read.atomNames();
  Closed.insert(Closed.end(),
                {"place", "run?", "often?", "settles?", "successors"});
  for (const auto &[Guess, Law] : Read.sensed()) {
    Closed.push_back(Readings::guessName(Guess));
    T.lemma(Sensing.emplace_back(cat("sensing_", Guess)),
            "FORALL n: " + Words.print(Law.F),
            cat("(then (skolem 1 \"n\") ",
                In.Steady.empty() ? ""
                                  : "(install-rewrites :defs ! :exclude "
                                    "(\"place\" \"successors\")) ",
                Law.Script, ")"));
  }
  T.table("moment", "k", "pred[nat]", Moments);
  auto Bounds = use({"place_bounds"}, {cat(Loop), "n", "size"});
  T.byCases(
      "timing", Path.size(), "n",
      cat("NOT (", IsRun, "(r) AND ", place("n"), " = k) OR moment(k)(n)"),
      "(skip)", [&](size_t) {
        return cat("(then (flatten) (expand* \"", IsRun,
                   "\" \"follows?\") (flatten) (inst - \"n\") ", Bounds,
                   use(Sensing, {"n"}),
                   "(replace*) (install-rewrites :defs ! :exclude (",
                   quoted(Closed), ")) ", Reduce, ")");
      });
  T.lemma("timely",
          cat("FORALL n: ", IsRun, "(r) IMPLIES moment(", place("n"), ")(n)"),
          cat("(then (skolem 1 \"n\") ", use({"timing"}, {"n", place("n")}),
              Bounds, "(ground))"));
}

void Counterexample::proveTimeline() {
  Theory T = P.startProof(PathName);
  TimelineName = P.nameProof(cat(RT.R.Name, "_timeline"));
  proveMoments(T);

  // Whatever is claimed of one position follows by cases on its place.
  Texts Closed = {"place", "run?", "often?", "settles?", "successors", IsRun};
  for (const RuleText::LabelText &Label : RT.Labels)
    if (!Label.Test->isTrue())
      Closed.push_back(Label.Name);
  auto At = [&](const std::string &Position) {
    return cat(use({"timely"}, {Position}),
               "(replace*) (install-rewrites :defs ! :exclude (",
               quoted(Closed), ")) ", Reduce);
  };
  auto Recurs = [&](const Formula &F) {
    return cat(use({"place_recurs"}, {cat(recurrence(F)), cat(Loop), "size"}),
               "(assert) ", Weaken, "(flatten) ", At("m"));
  };
  Texts Lemmas;
  auto Add = [&](StringRef Statement, StringRef Script) {
    T.lemma(Lemmas.emplace_back(cat("premise_", Lemmas.size())),
            cat(IsRun, "(r) IMPLIES ", Statement),
            cat("(then (flatten) ", Script, ")"));
  };
  Add("run?(r)",
      cat("(lemma \"unerring\") (inst -1 \"r\") (spread (split -1) ((propax) "
          "(then (expand* \"",
          IsRun, "\" \"follows?\") (prop)) (then (hide 2) (skolem 1 \"n\") ",
          At("n"), ")))"));
  std::string Typing = RT.typing(Args);
  Add(Typing, cat("(hide -1) (grind :if-match nil :rewrites (",
                  quoted(P.Text.Rewrites), "))"));
  for (const Condition &C : B.Clause.Antecedent.Conditions)
    Add(RT.text(C, N),
        C.K == Condition::Holds ? At(N.Points[C.From])
        : C.K == Condition::Absent
            ? "(expand* \"none_between?\" \"none_after?\") (skolem + \"k\") " +
                  At("k")
            : "(assert)");
  for (const auto &[F, Hypothesis] : B.Recurring)
    Add(Hypothesis,
        "(expand* \"weakly_fair?\" \"infinite?\" \"moving?\") " + Recurs(F));
  for (auto [S, Mark] : llvm::zip_equal(B.Settlings, Marks)) {
    if (Mark < 0) {
      Add(cat("often?(", S.Then, ")"), Recurs(S.ThenNow));
      continue;
    }
    std::string Settles = cat("settles?(", S.Test, ", ", Mark, ")");
    Add(Settles, "(expand \"settles?\") (skolem + \"k\") " + At("k"));
    Add(cat("(", Settles, " IMPLIES NOT often?(", S.Test, "))"),
        use({"settled_rarely"}, {S.Test, cat(Mark)}) + "(assert)");
  }
  Texts Premises = {"run?(r)", "fair?(r)", Typing,
                    RT.text(B.Clause.Antecedent, N)};
  if (RT.Changed)
    Premises.push_back(cat("settles?(", RT.shown(), ", ", N.Closing, ")"));
  if (B.Among != Runs::All)
    Premises.push_back(B.Among == Runs::Infinite ? "infinite?(r)"
                                                 : "NOT infinite?(r)");
  if (B.Among == Runs::Spinning)
    Premises.push_back("moving?(r)");
  T.lemma("matched", cat(IsRun, "(r) IMPLIES ", allOf(Premises)),
          cat("(then ", use(Lemmas),
              "(expand* \"fair?\" \"strongly_fair?\" \"settles?\" "
              "\"infinite?\") (bddsimp) (assert))"));
  P.addProof(T, TimelineName, {"r: Run"});
}

/// Proves that the lasso is not as \p O assumes, and gives the script that
/// closes a goal which says that it is.
std::optional<std::string>
Counterexample::exclude(Observer &O, Theory &T, StringRef Stem, Texts Params) {
  O.Inputs = Leaves;
  llvm::append_range(O.Opaque, Read.allNames());
  auto Has = [&](uint32_t K, size_t I) -> bool { return Values[K][I]; };
  std::unique_ptr<Product> Pairs = Product::of(
      O, Words, LetterGraph::lasso(Path.size(), Loop, Has), P.Sys.Allowed);
  if (!Pairs || !Pairs->descends())
    return std::nullopt;
  auto Walk = [&] {
    T.declare(cat("node_at(k)(n): bool = ", place("n"),
                  " = k\nletter_at(k)(n): bool = moment(k)(n)\nedges(k): "
                  "list[Edge] = (: (k, following(size, ",
                  Loop, ", k)) :)\nfirsts: list[nat] = (: 0 :)"));
    T.lemma("beginning", "given IMPLIES begins?(firsts, node_at)",
            "(then (flatten) (hide -1) (grind :if-match nil))");
    T.lemma(
        "walking", "given IMPLIES walks?(size, edges, letter_at, node_at)",
        "(then (expand* \"given\" \"walks?\") (flatten) (skolem + (\"k\" "
        "\"n\")) (lemma \"timely\") (inst -1 \"n\") (auto-rewrite \"edges\" "
        "\"any?[Edge]\" \"node_at\" \"letter_at\") (use \"place_next\") "
        "(ground))");
  };
  return conclude(P, T, cat(RT.R.Name, "_", Stem), std::move(Params), O,
                  {IsRun + "(r)"}, Walk, *Pairs, "moment") +
         "(bddsimp) (assert)";
}

/// Gives the script that closes a goal in which formula -1 says that there is a
/// match of the consequent \p M.
std::optional<std::string>
Counterexample::excludeConsequent(const RuleText::Match &M) {
  Observer O;
  B.Match.observeMatch(O, M, N);
  Theory T = P.startProof(TimelineName + "[r]");
  std::optional<std::string> Script =
      exclude(O, T, "unmet", RT.pointsOf(M, N, "nat"));
  if (!Script)
    return std::nullopt;
  return step("skolem -1", RT.pointsOf(M, N)) + *Script;
}

/// Gives the script that proves formula 1, which says that r keeps \p A.
std::optional<std::string> Counterexample::proveKept(const Assumption &A) {
  const RuleText &Own = A.RT;
  RuleNaming Named = A.adapt(Own.naming({}));
  Named.IsPadded = !A.IsEndless;
  Texts Skolems = Own.ParamNames, Cases, Scripts, Closings;
  if (!Named.Closing.empty())
    Skolems.push_back(Named.Closing);
  for (Matcher &Each : Assumed) {
    if (Each.Of.RT != &Own)
      continue;
    Named.Params = Each.Of.naming().Params;
    Named.Points = Each.Of.Clause->PointNames;
    Observer O;
    Theory T = P.startProof(TimelineName + "[r]");
    RuleNaming Plain = Named;
    Plain.IsPadded = false;
    if (std::optional<Settling> Shown = Read.closing(Own, Named))
      Read.addSettling(O, *Shown);
    if (Named.IsPadded)
      Read.addEnd(O, Own, Named);
    std::optional<std::string> Closing;
    if (Each.observeBreach(O, T, Named))
      Closing = exclude(O, T, cat("keeps_", Own.R.Name),
                        Own.pointsOf(Each.Of.Clause->Antecedent, Named, "nat"));
    if (!Closing)
      return std::nullopt;
    Closings.push_back(*Closing);
    if (Closings.size() != Own.Parts.size())
      continue;
    Texts Equal;
    for (auto [Param, Term] : llvm::zip_equal(Own.ParamNames, Named.Params))
      Equal.push_back(cat(Param, " = ", Term));
    Cases.push_back(cat("(", allOf(Equal), ")"));
    std::string Pad =
        use({"padding"},
            {Own.trace(Plain),
             "LAMBDA (tr: Trace): " + Own.applied(Own.Name, Named, "tr")});
    Scripts.push_back(cat(Named.IsPadded ? Pad : "",
                          Own.byClauses(Named, std::exchange(Closings, {}))));
  }
  std::string Script = Scripts[0];
  if (!Own.ParamNames.empty()) {
    std::string Replace = "(flatten) ";
    for (size_t I = 0; I != Own.ParamNames.size(); ++I)
      Replace += "(replace -1 :hide? t) ";
    Script = "(prop)";
    for (auto [Case, Each] : llvm::zip_equal(Cases, Scripts))
      Script = cat("(spread (case \"", Case, "\") ((then ", Replace, Each, ") ",
                   Script, "))");
    Script = cat("(spread (case \"", Own.Typing, " IMPLIES ", anyOf(Cases),
                 "\") (", Script, " (then (hide-all-but 1) (grind))))");
  }
  return cat("(expand \"", A.Name, "\" 1) (flatten) ",
             step("skolem 1", Skolems), "(flatten) ", Script);
}

bool Counterexample::exhibit(const Prover::Subject &About) {
  Syntax::Scope Aliases(P.Text);
  if (!find() || !provePath())
    return false;
  proveTimeline();
  std::string Script = "(then (bddsimp) (assert))";
  for (const RuleText::Match &M : B.Clause.Consequents) {
    std::optional<std::string> Unmet = excludeConsequent(M);
    if (!Unmet)
      return false;
    Script = cat("(spread (case \"", RT.exists(M, N), "\") ((then ", *Unmet,
                 ") ", Script, "))");
  }
  if (B.Among != Runs::Spinning)
    Script = cat("(spread (case \"", RT.applied(B.Clause.Name, N),
                 "\") ((then (expand \"", B.Clause.Name, "\" -1) ",
                 step("inst -1", RT.pointsOf(B.Clause.Antecedent, N)), Script,
                 ") (then ",
                 RT.Parts.size() == 1 ? "" : cat("(expand \"", RT.Name, "\") "),
                 "(bddsimp) (assert))))");

  Texts Instance = runAnd(P.Text, In.Signals);
  llvm::append_range(Instance, N.Params);
  if (RT.Changed)
    Instance.push_back(N.Closing);
  for (const Assumption &A : In.Assumed.Stated) {
    std::optional<std::string> Kept =
        A.IsEndless && B.Among != Runs::Infinite
            ? cat("(expand \"", A.Name, "\" 1) (prop)")
            : proveKept(A);
    if (!Kept)
      return false;
    Script = cat("(spread (case \"", In.Assumed.premise(A), "\") (", Script,
                 " (then ", *Kept, ")))");
  }
  Finding &Failed = P.refuted(
      About, cat("(flatten) ", Prover::cite(PathName, {}, "witnessed"),
                 "(skolem -1 \"r\") ", step("inst -2", Instance),
                 Prover::cite(TimelineName, {"r"}, "matched"),
                 "(expand \"assumed?\") ", Script));
  if (Read.sensed().empty())
    Failed.Witness = Steps;
  return true;
}

/// The first or the last value of \p T, or one far out.
static Value extremeOf(Context &Ctx, const Type &T, bool IsHigh) {
  constexpr Value Far = 1 << 30;
  if (T.isInteger())
    return T.K == Type::Int ? (IsHigh ? Far : -Far) : IsHigh ? T.High : T.Low;
  return IsHigh && Ctx.countValues(T).value_or(UINT64_MAX) <= MaxDomain
             ? Ctx.allValues(T).back()
             : Ctx.defaultValue(T);
}

/// Tries \p In, and then what would let it give the free signals values.
static bool search(const Setting &In, const RuleText::Part &Clause,
                   const Prover::Subject &About, Runs Among,
                   ArrayRef<Promised> Kept) {
  Prover::Checkpoint Before = In.P.checkpoint();
  Counterexample First(In, Clause, Among, Kept);
  if (First.exhibit(About))
    return true;
  In.P.rollBack(Before);
  Setting Next = In;
  // With values for the parameters, it is known which signals are the same.
  if (!First.Args.empty() && In.Args == In.RT.Reads && !In.Signals.empty()) {
    Next.Args = First.Args;
    return search(Next, Clause, About, Among, Kept);
  }
  if (First.loose().empty())
    return false;
  for (bool IsHigh : {false, true}) {
    Next.Steady[First.loose()[0]] =
        extremeOf(In.P.Sys.M.Ctx, *First.loose()[0]->Ty, IsHigh);
    if (In.Steady.size() < MaxSteady &&
        search(Next, Clause, About, Among, Kept))
      return true;
  }
  return false;
}

/// At the closing step of a rule with a defined ghost, free signals keep their
/// values. A theorem allows any, so a finite run may refute only the theorem.
static bool holdsSignalsAtEnd(const RuleText &RT) {
  return !RT.Free.empty() && RT.R.reads(Signal::DefinedGhost);
}

bool pvs::refute(const Setting &In, const RuleText::Part &Clause,
                 const Prover::Subject &About, Runs Among) {
  Prover &P = In.P;
  auto Try = [&](Runs Kind) {
    std::optional<std::vector<Promised>> Kept =
        In.Assumed.everyInstance(/*OnInfinite=*/Kind == Runs::Infinite);
    return Kept && search(In, Clause, About, Kind, *Kept);
  };
  if (P.Sys.LacksFairness)
    return false;
  bool MayEnd = !holdsSignalsAtEnd(In.RT) &&
                llvm::none_of(In.Assumed.Stated, [&](const Assumption &A) {
                  // A padded trace would keep such a ghost still.
                  return holdsSignalsAtEnd(A.RT) ||
                         (!A.IsEndless && movesOnOtherSteps(P.Sys, A.RT.R));
                });
  if (Among != Runs::All || (MayEnd && P.Assumptions.empty()))
    return (MayEnd || Among == Runs::Infinite) && Try(Among);
  return (MayEnd && Try(Runs::Finite)) || Try(Runs::Infinite);
}
