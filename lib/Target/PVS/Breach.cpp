//===- Breach.cpp - The observer of one clause of a rule ------------------===//

#include "Breach.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;
using namespace fvs::pvs;

static constexpr size_t MaxConsequentMoves = 512;

static constexpr StringRef Visible =
    "LAMBDA (n: nat): NOT internal?(r`event(n))";

/// From `often?(A)`, formula -1, to `often?(B)`, where A implies B.
static constexpr StringRef Weaken =
    "(expand \"often?\") (skolem + \"n\") (inst -1 \"n\") (skolem -1 \"m\") "
    "(inst + \"m\") ";

Formula Breach::addAtom(Atom New) {
  Opaque.push_back(cat("atom_", Atoms.size()));
  Atoms.push_back(std::move(New));
  return Inputs.emplace_back(Words.now(cat("during(r, ", Opaque.back(), ")")));
}

Breach::Breach(Prover &P, const RuleText &RT, const RuleText::Part &Clause,
               Runs Among, ArrayRef<Promise> Promises, bool IsFair)
    : P(P), RT(RT), Clause(Clause), Among(Among) {
  Model &Sys = P.Sys;
  Logic &L = Sys.L;

  IsShown = IsEvent =
      addAtom({L.negate(Sys.isInternal()), {}, "NOT internal?(e)"});
  IsStopped = addAtom({L.isEvent(Sys.Stopped), {}, "e = stopped"});
  if (Sys.canFail())
    IsError = addAtom({L.next(Sys.isError()), {}, "error?(t)"});
  if (RT.Changed) {
    IsShown = IsShown | addAtom({RT.Changed, {}, RT.ChangedName + "(s, t)"});
    std::string Shown = cat("shown(r, ", RT.ChangedName, ")");
    Settlings.push_back({"z", Shown, Shown, "", IsShown, IsShown});
  }

  SmallVector<const Expr *> Faults;
  auto AddLabels = [&](const RuleText::Match &M) {
    for (const Condition &C : M.Conditions) {
      if ((C.K != Condition::Holds && C.K != Condition::Absent) ||
          LabelHolds.count(C.LabelNumber))
        continue;
      const Expr *Test = RT.Labels[C.LabelNumber].Test;
      LabelHolds[C.LabelNumber] =
          Test->isTrue() ? Formula() : addAtom({Test, C.LabelNumber, ""});
      Faults.push_back(L.fault(Test));
    }
  };
  AddLabels(Clause.Antecedent);
  llvm::for_each(Clause.Consequents, AddLabels);
  if (const Expr *Fault = L.any(Faults); !Logic::isFalse(Fault)) {
    FaultAtom = Atoms.size();
    addAtom({Fault, {}, P.Text.expr(Fault)});
  }

  for (auto [I, F] : llvm::enumerate(Sys.Fair)) {
    if (!IsFair)
      break;
    std::string Ready = cat("ready_", I), Taken = cat("taken_", I);
    Formula IsReady = addAtom({F.Ready, {}, Ready + "(s, e, t)"});
    Formula IsServed = IsStopped | addAtom({F.Taken, {}, Taken + "(s, e, t)"});
    std::string Args = cat("_fair?(r, ", Ready, ", ", Taken, ")");
    if (F.IsStrong)
      Settlings.push_back({cat("z_", I), cat("during(r, ", Ready, ")"),
                           cat("served(r, ", Taken, ")"), "strongly" + Args,
                           IsReady, IsServed});
    else
      Recurring.emplace_back(IsServed | !IsReady, "weakly" + Args);
  }
  auto Sees = [&](const RuleText::LabelText &Label) {
    return IsEvent & addAtom({Label.Test, {}, Label.Name + "(s, e)"});
  };
  for (const Promise &Each : Promises) {
    Formula Trigger = Sees(Each.Trigger);
    Kept.emplace_back(Each, Trigger, Sees(Each.Answer));
  }
  if (!Promises.empty())
    Settlings.push_back(
        {"z_0_1", Visible.str(), Visible.str(), "", IsEvent, IsEvent});
  if (Among == Runs::Infinite)
    Recurring.emplace_back(IsEvent, "infinite?(r)");
  if (Among == Runs::Spinning)
    Recurring.emplace_back(!IsStopped, "moving?(r)");
  if (Among >= Runs::Finite)
    Settlings.push_back({"z_0_0", Visible.str(), "LAMBDA (n: nat): FALSE",
                         "NOT infinite?(r)", IsEvent, Formula::of(false)});
}

void Breach::declareAtoms(Theory &T, const RuleNaming &N) const {
  for (auto [I, A] : llvm::enumerate(Atoms))
    T.declare(
        cat("atom_", I, "(s, e, t): bool = ",
            A.LabelNumber ? RT.label(*A.LabelNumber, N) + "(s, e)" : A.Text));
}

/// Unfolds positions and atoms, but no label.
std::string Breach::unfoldPositions() const {
  Texts Names = {"at?",    "during",   "trace",  "watched", "shown",
                 "served", "anything", "passed", "reached", "ended"};
  for (size_t I = 0; I != Atoms.size(); ++I)
    Names.push_back(cat("atom_", I));
  return step("auto-rewrite", Names) + Reduce.str();
}

Formula Breach::visible(const RuleNaming &N) {
  std::string Closing = cat("reached(", N.Closing, ")");
  return RT.Changed ? IsShown | (Words.next(Closing) & !Words.now(Closing))
                    : IsShown;
}

Formula Breach::passed(const RuleNaming &N, PointId X, bool After) {
  if (X <= EndPoint)
    return Formula::of(X == BeginPoint);
  std::string Test = cat("passed(", N.Points[X], ")");
  return After ? Words.next(Test) : Words.now(Test);
}

/// What \p C asks of one position, given the points before it and up to it.
Formula Breach::local(const Condition &C, const RuleNaming &N, Placed Before,
                      Placed After) {
  auto Here = [&](PointId X) { return After(X) & !Before(X); };
  switch (C.K) {
  case Condition::Before:
    return After(C.To).implies(Before(C.From));
  case Condition::NotAfter:
    return After(C.To).implies(After(C.From));
  case Condition::Same:
    return After(C.To).implies(After(C.From)) &
           After(C.From).implies(After(C.To));
  case Condition::Different:
    return !(Here(C.From) & Here(C.To));
  case Condition::Holds:
    return Here(C.From).implies(visible(N) & LabelHolds[C.LabelNumber]);
  case Condition::Absent:
    return (Before(C.From) & !After(C.To))
        .implies(!(visible(N) & LabelHolds[C.LabelNumber]));
  default:
    return Formula::of(false);
  }
}

void Breach::addMark(Observer &O, const std::string &Test) {
  O.Bits.push_back({Words.now(Test), Words.next(Test), true});
  O.Laws.push_back(
      {Words.now(Test).implies(Words.next(Test)), "TRUE", unfoldPositions()});
}

void Breach::observeMatch(Observer &O, const RuleText::Match &M,
                          const RuleNaming &N) {
  Formula AllPassed;
  std::string Beyond = "n + 1";
  for (PointId X : M.Points) {
    addMark(O, cat("passed(", N.Points[X], ")"));
    AllPassed = AllPassed & passed(N, X, false);
    Beyond += " + " + N.Points[X];
  }
  O.Justice.push_back(
      {AllPassed, "TRUE",
       cat("(flatten) (expand \"often?\") (skolem + \"n\") (inst + \"", Beyond,
           "\") ", unfoldPositions())});
  for (const Condition &C : M.Conditions) {
    std::string Script = "(flatten) ";
    if (C.K == Condition::Absent)
      Script += "(expand* \"none_between?\" \"none_after?\") (inst - \"n\") ";
    if (C.K == Condition::Holds)
      Script += cat("(case-replace \"", N.Points[C.From], " = n\") ");
    O.Laws.push_back({local(
                          C, N, [&](PointId X) { return passed(N, X, false); },
                          [&](PointId X) { return passed(N, X, true); }),
                      RT.text(C, N), Script + unfoldPositions()});
  }
}

void Breach::observeRun(Observer &O) {
  Formula Ended = Words.now("ended(r)"), Ends = Words.next("ended(r)");
  O.Bits.push_back({Ended, Ends, false, IsStopped});
  O.Laws.push_back(
      {IsStopped.implies(Ends) & Ended.implies(IsStopped) & !IsError, "run?(r)",
       "(flatten) (expand \"run?\") (flatten) (inst - \"n\") " +
           unfoldPositions()});
  constexpr StringRef Open = "(expand* \"weakly_fair?\" \"strongly_fair?\" "
                             "\"infinite?\" \"moving?\") (flatten) ";
  for (const auto &[F, Hypothesis] : Recurring)
    O.Justice.push_back({F, Hypothesis, cat(Open, Weaken, unfoldPositions())});
  for (const Settling &S : Settlings) {
    std::string Reached = cat("reached(", S.Mark, ")");
    std::string Settles = cat("settles?(", S.Test, ", ", S.Mark, ")");
    addMark(O, Reached);
    O.Laws.push_back(
        {Words.next(Reached).implies(!S.TestNow), Settles,
         cat("(flatten) (expand* \"settles?\" \"reached\") (flatten) (assert) "
             "(inst - \"n\") ",
             unfoldPositions())});
    O.Justice.push_back(
        {Words.now(Reached) | S.ThenNow,
         S.Hypothesis.empty() ? Settles : cat(Settles, " AND ", S.Hypothesis),
         cat(Open, "(lemma \"settled_often\") (inst -1 ",
             quoted({S.Test, S.Then, S.Mark}),
             ") (spread (split -1) ((then (hide-all-but (-1 1)) ", Weaken,
             unfoldPositions(), ") (prop) (prop)))")});
  }
}

void Breach::observePromises(Observer &O, Theory &T) {
  for (auto [I, Each] : llvm::enumerate(Kept)) {
    const auto &[Assumed, Trigger, Answer] = Each;
    const std::string &Owed = Opaque.emplace_back(cat("owed_", I));
    T.declare(cat(
        Owed,
        "(n): bool = infinite?(r) IMPLIES EXISTS m: m >= n AND at?(trace(r), ",
        Assumed.Answer.Name, ", m)"));
    Formula Raised = Assumed.MayCoincide ? Trigger & !Answer : Trigger;
    Formula Unpaid = Words.now(Owed) & !Answer;
    O.Bits.push_back(
        {Words.now(Owed), Words.next(Owed), false, Raised | Unpaid});
    std::string Open =
        cat("(flatten) (expand \"", Owed, "\") (flatten) (assert) ");
    std::string Use =
        "(skolem - \"m\") (inst + \"m\") (case-replace \"m = n\") " +
        unfoldPositions();
    O.Laws.push_back(
        {Raised.implies(Words.next(Owed)),
         cat("(infinite?(r) IMPLIES ", Assumed.Name, "(trace(r)))"),
         cat(Open, "(expand \"", Assumed.Name,
             "\") (inst -1 \"n\") (spread (split -1) ((then ", Use, ") (then ",
             unfoldPositions(), ")))")});
    O.Laws.push_back({Unpaid.implies(Words.next(Owed)), "TRUE", Open + Use});
    // A finite run owes nothing.
    O.Justice.push_back(
        {Words.now("reached(z_0_1)") | !Unpaid,
         cat("settles?(", Visible, ", z_0_1)"),
         cat("(flatten) (expand \"often?\" 1) (skolem 1 \"n\") (expand "
             "\"settles?\") (spread (case \"z_0_1 < 0\") "
             "((spread (case \"",
             Owed, "(n)\") ((then (expand* \"", Owed,
             "\" \"infinite?\") (assert) (assert) (skolem -1 \"m\") (inst + "
             "\"m\") ",
             unfoldPositions(),
             ") (then (inst + \"n\") (ground)))) (then (inst + \"n + z_0_1 + "
             "1\") ",
             unfoldPositions(), ")))")});
  }
}

/// Proves that positions which pass `local` everywhere are a match, and that
/// one more position can be put in front of those that `ahead` covers.
void Breach::proveCompletion(Theory &T, size_t Number, const RuleNaming &N,
                             const Theory &Blocked) {
  const RuleText::Match &M = Clause.Consequents[Number];
  Texts Points = RT.pointsOf(M, N), Later, Near, Alike;
  std::string Local = cat("local_", Number), Ahead = cat("ahead_", Number);
  auto With = [](StringRef First, Texts Rest) {
    Rest.insert(Rest.begin(), First.str());
    return Rest;
  };
  Formula All;
  for (const Condition &C : M.Conditions)
    All = All & local(
                    C, N, [&](PointId X) { return passed(N, X, false); },
                    [&](PointId X) { return passed(N, X, true); });
  Texts Bound = With("n: nat", RT.pointsOf(M, N, "int"));
  T.declare(cat(Local, arguments(Bound), ": bool = ", Words.print(All)));
  T.declare(cat(Ahead, arguments(Bound), ": bool = FORALL m: m >= n IMPLIES ",
                Local, arguments(With("m", Points))));
  T.Text += Blocked.Text;

  Texts Skolems = With("n", Points);
  for (auto [I, X] : llvm::enumerate(Points)) {
    const std::string &Y = Later.emplace_back(cat("w_", I));
    Bound.push_back(Y + ": int");
    Skolems.push_back(Y);
    Near.push_back(
        cat("(", X, " = ", Y, " OR (", X, " <= n AND ", Y, " <= n))"));
    for (StringRef At : {"m", "1 + m"})
      Alike.push_back(
          cat("(passed(", X, ")(", At, ") IFF passed(", Y, ")(", At, "))"));
  }
  T.lemma(
      cat("extending_", Number),
      quantify("FORALL", Bound,
               cat(allOf(Near), " AND ", Local, arguments(With("n", Points)),
                   " AND ", Ahead, arguments(With("1 + n", Later)), " IMPLIES ",
                   Ahead, arguments(With("n", Points)))),
      cat("(then ", step("skolem 1", Skolems), "(flatten) (expand \"", Ahead,
          "\") (skolem + \"m\") (inst - \"m\") (flatten) (spread (case "
          "\"m = n\") ((then (replace -1) (assert)) (spread (case \"",
          allOf(Alike), "\") ((then (expand \"", Local,
          "\") (assert) (bddsimp) (assert)) (then (expand \"passed\" 1) "
          "(split 1) (ground)))))))"));

  std::string Parts;
  for (auto [I, C] : llvm::enumerate(M.Conditions)) {
    std::string Name = cat("part_", Number, "_", I), Where;
    if (C.K == Condition::Absent)
      Where = "(expand* \"none_between?\" \"none_after?\") (skolem + \"k\") "
              "(flatten) (inst - \"k\") ";
    else if (C.K == Condition::Same)
      Where = cat("(inst-cp -1 \"", N.Points[C.From], "\") (inst -1 \"",
                  N.Points[C.To], "\") ");
    else
      Where = step("inst -1",
                   {C.K == Condition::Impossible ? "0" : N.Points[C.To]});
    T.lemma(Name,
            quantify("FORALL", RT.pointsOf(M, N, "nat"),
                     cat(Ahead, arguments(With("0", Points)), " IMPLIES ",
                         RT.text(C, N))),
            cat("(then ", step("skolem 1", Points), "(flatten) (expand \"",
                Ahead, "\") ", Where, "(expand \"", Local, "\") ",
                unfoldPositions(), ")"));
    Parts += cat("(lemma \"", Name, "\") ", step("inst -1", Points));
  }
  T.lemma(cat("opening_", Number),
          cat("NOT ", RT.exists(M, N), " IMPLIES blocked_", Number, "_0(0)"),
          cat("(then (expand \"blocked_", Number, "_0\") (flatten) ",
              step("skolem -", Points), step("inst +", Points), Parts,
              "(bddsimp) (assert))"));
}

bool Breach::observeBlocked(Observer &O, Theory &T, size_t Number,
                            const RuleNaming &N) {
  const RuleText::Match &M = Clause.Consequents[Number];
  if (M.Points.size() >= 64)
    return false;
  // A set of this consequent's points, one bit each.
  using Set = uint64_t;
  const Set Full = (Set(1) << M.Points.size()) - 1;
  // What the conditions ask of a step from one set to another, in which the
  // points from number Open on may or may not be placed.
  auto Asked = [&](Set From, Set To, size_t Open) {
    auto In = [&](PointId X, Set S, bool After) {
      size_t I = llvm::find(M.Points, X) - M.Points.begin();
      bool IsIn = I != M.Points.size() && (S >> I & 1);
      return I == M.Points.size() || (After && I >= Open && !IsIn)
                 ? passed(N, X, After)
                 : Formula::of(IsIn);
    };
    Formula All;
    for (const Condition &C : M.Conditions)
      All = All & local(
                      C, N, [&](PointId X) { return In(X, From, false); },
                      [&](PointId X) { return In(X, To, true); });
    return All;
  };
  // A term for each point: -1 once it is placed, and n as it is being placed.
  auto Terms = [&](Set From, Set To, bool WithPlaced) {
    Texts Result;
    for (auto [I, X] : llvm::enumerate(M.Points))
      if (WithPlaced || !(From >> I & 1))
        Result.push_back(From >> I & 1 ? "-1"
                         : To >> I & 1 ? "n"
                                       : N.Points[X]);
    return Result;
  };

  llvm::MapVector<Set, size_t> Bits;
  Theory Definitions;
  auto NameOf = [&](Set S) {
    auto [Entry, IsNew] = Bits.try_emplace(S, O.Bits.size());
    std::string Name = cat("blocked_", Number, "_", Entry - Bits.begin());
    if (!IsNew)
      return Name;
    O.Bits.push_back({Words.now(Name), Words.next(Name), false,
                      Formula::of(false), /*AtStart=*/S == 0});
    Opaque.push_back(Name);
    Texts Bound, Tests, Args = Terms(S, S, true);
    for (const std::string &X : Terms(S, S, false)) {
      Bound.push_back(X + ": nat");
      Tests.push_back(X + " >= n");
    }
    Args.insert(Args.begin(), "n");
    Tests.push_back(cat("ahead_", Number, arguments(Args)));
    Definitions.declare(cat(Name, "(n): bool = NOT (",
                            quantify("EXISTS", Bound, allOf(Tests)), ")"));
    return Name;
  };
  std::string Finish =
      cat("(expand* \"local_", Number, "\" \"passed\") ", Reduce);
  size_t Moves = 0;
  NameOf(0);
  for (size_t Index = 0; Index != Bits.size(); ++Index) {
    Set From = (Bits.begin() + Index)->first;
    std::vector<std::pair<Set, size_t>> Work = {{From, 0}};
    while (!Work.empty()) {
      auto [To, Open] = Work.back();
      Work.pop_back();
      Formula When = Asked(From, To, Open);
      if (When.K == Formula::False)
        continue;
      if (Open != M.Points.size()) {
        Work.emplace_back(To, Open + 1);
        if (!(To >> Open & 1))
          Work.emplace_back(To | Set(1) << Open, Open + 1);
        continue;
      }
      if (++Moves > MaxConsequentMoves)
        return false;
      std::string Source = NameOf(From), Target = NameOf(To);
      When = Words.now(Source) & When;
      O.Bits[Bits[To]].Cause = O.Bits[Bits[To]].Cause | When;
      Texts Instance = {"n"};
      llvm::append_range(Instance, Terms(From, To, true));
      llvm::append_range(Instance, Terms(To, To, true));
      O.Laws.push_back(
          {When.implies(Words.next(Target)), "TRUE",
           cat("(flatten) ", step("expand*", {Source, Target}), "(flatten) ",
               step("skolem -", Terms(To, To, false)),
               step("inst +", Terms(From, To, false)), "(lemma \"extending_",
               Number, "\") ", step("inst -1", Instance), Finish)});
    }
  }
  // Once every point is placed, only a forbidden label can still block it.
  if (Bits.count(Full)) {
    std::string Name = NameOf(Full);
    O.Justice.push_back(
        {!(Words.now(Name) & Asked(Full, Full, M.Points.size())), "TRUE",
         cat("(flatten) (expand \"often?\") (skolem + \"n\") (spread (case \"",
             Name, "(n)\") ((then (expand \"", Name, "\" -1) (expand \"ahead_",
             Number, "\") (flatten) (skolem + \"m\") (inst + \"m\") ", Finish,
             ") (then (inst + \"n\") (ground))))")});
  }
  proveCompletion(T, Number, N, Definitions);
  O.Openings.push_back(cat("opening_", Number));
  return true;
}

std::optional<Observer> Breach::observe(Theory &T, const RuleNaming &N) {
  Observer O = {Inputs};
  observeMatch(O, Clause.Antecedent, N);
  observeRun(O);
  observePromises(O, T);
  for (size_t I = 0; I != Clause.Consequents.size(); ++I)
    if (!observeBlocked(O, T, I, N))
      return std::nullopt;
  return O;
}

Question Breach::question() const {
  Question Q = {.Params = RT.R.Params, .WithStops = true};
  for (const Atom &A : Atoms)
    Q.Atoms.push_back(A.Test);
  return Q;
}

std::unique_ptr<Product> Breach::productWith(const Observer &O,
                                             const StateGraph &G) const {
  auto Has = [&](uint32_t Letter, size_t I) { return G.letterHas(Letter, I); };
  LetterGraph Letters = {{}, G.Firsts, Has};
  for (const StateGraph::Node &Node : G.Nodes) {
    Letters.Arcs.emplace_back();
    for (const StateGraph::Arc &A : Node.Out)
      Letters.Arcs.back().emplace_back(A.Letter, A.To);
  }
  return Product::of(O, Words, Letters, P.Sys.Allowed);
}

void Breach::conclude(Theory &T, const Observer &O, Texts Given,
                      function_ref<void()> Walk, const Product &Pairs,
                      StringRef Letters) {
  for (const Observer::Fact &F :
       llvm::concat<const Observer::Fact>(O.Laws, O.Justice))
    if (F.Hypothesis != "TRUE" && !llvm::is_contained(Given, F.Hypothesis))
      Given.push_back(F.Hypothesis);
  T.declare("given: bool = " + allOf(Given));
  Walk();
  Pairs.prove(T, Opaque, Letters);
  T.lemma("refuted", cat("NOT (", allOf(Given), ")"),
          "(then (lemma \"impossible_run\") (expand \"given\") (bddsimp) "
          "(assert))");
}

std::optional<std::string> Breach::exclude(std::string &Reason) {
  RuleNaming N = RT.naming(Clause);
  Theory T = P.startProof();
  declareAtoms(T, N);
  std::optional<Observer> O = observe(T, N);
  Reason = "the rule is too large";
  if (!O)
    return std::nullopt;
  std::unique_ptr<Product> Pairs;
  auto Suffices = [&](StateGraph &G) {
    for (uint32_t Letter = 0; FaultAtom && Letter != G.numLetters(); ++Letter)
      if (G.letterHas(Letter, *FaultAtom))
        return false;
    Pairs = productWith(*O, G);
    return Pairs && Pairs->descends();
  };
  std::unique_ptr<StateGraph> G =
      StateGraph::cover(P.Sys, question(), Suffices, Reason);
  if (!G)
    return std::nullopt;

  GraphProof Proof(P.Text, *G, T);
  Proof.proveCover();
  Texts Given = {"run?(r)", RT.Typing};
  for (const RuleText::Match &M : Clause.Consequents)
    Given.push_back("NOT " + RT.exists(M, N));
  auto Walk = [&] { Proof.proveWalk(); };
  conclude(T, *O, Given, Walk, *Pairs, "letter");

  Texts Params = {"r: Run"}, Actuals = {"r"};
  llvm::append_range(Params, RT.Params);
  llvm::append_range(Actuals, N.Params);
  llvm::append_range(Params, RT.pointsOf(Clause.Antecedent, N, "nat"));
  llvm::append_range(Actuals, RT.pointsOf(Clause.Antecedent, N));
  std::string Script;
  for (const Settling &S : Settlings) {
    Params.push_back(S.Mark + ": int");
    Actuals.push_back(S.Mark);
    if (S.Mark != N.Closing)
      Script += cat("(lemma \"settles\") (inst -1 \"", S.Test,
                    "\") (skolem -1 \"", S.Mark, "\") ");
  }
  std::string Name = P.nameProof(cat(RT.R.Name, "_proof"));
  P.addProof(T, Name, Params);
  return Script + Prover::cite(Name, Actuals, "refuted") +
         "(expand* \"fair?\" \"assumed?\") (bddsimp) (assert)";
}
