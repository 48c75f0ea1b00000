//===- Promise.cpp - Observing that a run keeps an assumption -------------===//

#include "Promise.h"
#include <array>

using namespace fvs;
using namespace fvs::pvs;

/// Takes from \p Left the conditions that pass \p Test.
static std::vector<Condition> take(std::vector<Condition> &Left,
                                   function_ref<bool(const Condition &)> Test) {
  std::vector<Condition> Taken;
  llvm::copy_if(Left, std::back_inserter(Taken), Test);
  llvm::erase_if(Left, Test);
  return Taken;
}

/// Gives \p From its labels and its children. A point that nothing ties to the
/// tree is left in \p Unplaced.
void Promise::grow(Node &From, std::vector<Condition> &Left,
                   std::vector<PointId> &Unplaced) {
  PointId X = From.X;
  llvm::erase(Unplaced, X);
  for (const Condition &C : take(Left, [&](const Condition &C) {
         return C.K == Condition::Holds && C.From == X;
       }))
    From.Labels.push_back(C.LabelNumber);
  for (const Condition &C : take(Left, [&](const Condition &C) {
         return C.K == Condition::Absent &&
                (C.From == BeginPoint ? C.To == X || C.To == EndPoint
                                      : C.From == X && C.To == EndPoint);
       })) {
    bool Before = C.From == BeginPoint, After = C.To == EndPoint;
    From.Children.push_back({.Number = Read.fresh(),
                             .Before = Before,
                             .Same = Before && After,
                             .After = After,
                             .Ties = {C},
                             .IsBanned = true,
                             .Labels = {C.LabelNumber}});
  }
  for (PointId Y : std::vector(Unplaced)) {
    if (!llvm::is_contained(Unplaced, Y))
      continue;
    std::vector<Condition> Ties = take(Left, [&](const Condition &C) {
      return (C.From == X && C.To == Y) || (C.From == Y && C.To == X);
    });
    if (Ties.empty())
      continue;
    Node Child = {.Number = Read.fresh(), .X = Y, .Ties = Ties};
    for (const Condition &C : Ties) {
      bool IsLater = C.To == Y;
      if (C.K == Condition::Absent)
        (IsLater ? Child.BarredAfter : Child.BarredBefore)
            .push_back(C.LabelNumber);
      if (C.K <= Condition::Same)
        (IsLater ? Child.Before : Child.After) = false;
      if (C.K == Condition::Same)
        Child.Before = Child.After = false;
      if (C.K == Condition::Before || C.K == Condition::Different)
        Child.Same = false;
    }
    grow(Child, Left, Unplaced);
    From.Children.push_back(std::move(Child));
  }
}

bool Promise::addRoot(const RuleText::Match &M, PointId Anchor) {
  std::vector<Condition> Left = M.Conditions;
  std::vector<PointId> Unplaced = M.Points;
  Node Root = {.Number = Read.fresh(), .X = Anchor};
  grow(Root, Left, Unplaced);
  while (!Unplaced.empty()) {
    Root.Children.push_back({.Number = Read.fresh(), .X = Unplaced.back()});
    grow(Root.Children.back(), Left, Unplaced);
  }
  Roots.push_back(std::move(Root));
  return Left.empty();
}

std::optional<Promise> Promise::of(Readings &Read, const Promised &Kept) {
  const RuleText::Part &Clause = *Kept.Clause;
  ArrayRef<PointId> Points = Clause.Antecedent.Points;
  // A last point makes the others' marks look back, which needs no guess.
  PointId Anchor = Points.empty() ? Clause.PointNames.size() : Points.back();
  for (const RuleText::Match &M : Clause.Consequents)
    for (const Condition &C : M.Conditions)
      for (PointId X : {C.From, C.To})
        if (llvm::is_contained(Points, X))
          Anchor = X;
  Promise Result(Read, Kept);
  if (!Result.addRoot(Clause.Antecedent, Anchor) ||
      !llvm::all_of(Clause.Consequents, [&](const RuleText::Match &M) {
        return Result.addRoot(M, Anchor);
      }))
    return std::nullopt;
  Result.N = Kept.By->adapt(Kept.naming());
  if (!Result.N.Closing.empty())
    Result.N.Closing = Result.Roots[0].name("z_1");
  Result.N.Points.resize(Clause.PointNames.size() + 1);
  // The letters of a graph must be known before any observer is made.
  Read.visible(*Kept.RT, Result.N);
  for (unsigned Number : Clause.labels())
    Result.LabelHolds[Number] = Read.label(*Kept.RT, Number, Kept.Args);
  return Result;
}

/// The assumption holds of the trace Whole. That is the run's own if it is
/// infinite, and otherwise goes on from it, so the laws hold until it is Over.
class Promise::Writer {
public:
  Writer(const Promise &Own, Observer &O, Theory &T, StringRef Keeps,
         StringRef Typing)
      : Own(Own), Read(Own.Read), Words(Read.Words), RT(*Own.Kept.RT),
        Root(Own.Roots[0]), O(O), T(T), N(Own.N), Typing(Typing),
        Hypothesis(cat(Keeps, " AND ", Typing)), Whole(Root.name("tr")) {}
  void run();

private:
  std::string at(unsigned Label, StringRef Trace) const {
    return cat("at?(", Trace, ", ", RT.label(Label, N, "n"), ", n)");
  }
  Formula sees(unsigned Label) const {
    return Read.visible(RT, N) & Own.LabelHolds.at(Label);
  }
  /// The points are named after their nodes, but \p Here is n.
  void namePoints(const Node &X, PointId Here);
  Formula define(const Node &X);
  Formula defineTie(const Node &Parent, const Node &X);
  void proveTie(const Node &X);
  Formula addBit(const Node &X, bool IsPast, const Formula &Here);
  std::string eliminate(const Node &X) const;
  std::string introduce(const Node &X) const;
  void proveBridge();
  void proveGranted();
  void proveSeen();
  void proveLaws();

  const Promise &Own;
  Readings &Read;
  Vocabulary &Words;
  const RuleText &RT;
  const Node &Root;
  Observer &O;
  Theory &T;
  RuleNaming N;
  std::string Typing, Hypothesis, Whole, Over;
  Formula Going, Laws;
  /// For the proof of the laws: lemmas about a position, and what to expand.
  Texts Facts, Expanded;
  std::vector<std::pair<const Node *, Formula>> Owed;
};

void Promise::Writer::namePoints(const Node &X, PointId Here) {
  if (!X.IsBanned)
    N.Points[X.X] = X.X == Here ? "n" : X.name("w");
  for (const Node &Child : X.Children)
    namePoints(Child, Here);
}

/// Defines that \p X can be at n, and gives that in the observer's terms.
Formula Promise::Writer::define(const Node &X) {
  Formula Here;
  Texts Parts;
  for (unsigned Label : X.Labels) {
    Here = Here & sees(Label);
    Parts.push_back(at(Label, Whole));
  }
  for (const Node &Child : X.Children) {
    Here = Here & defineTie(X, Child);
    Parts.push_back(Child.name("tied") + "(n)");
  }
  T.declare(cat(Expanded.emplace_back(X.name("holds_at")),
                "(n): bool = ", allOf(Parts)));
  return Here;
}

/// Defines that, with \p Parent at n, there is a place for \p X.
Formula Promise::Writer::defineTie(const Node &Parent, const Node &X) {
  Formula Here = define(X);
  namePoints(Parent, Parent.X);
  Texts Parts;
  for (const Condition &C : X.Ties)
    Parts.push_back(RT.text(C, N, Whole));
  if (!X.IsBanned)
    Parts.push_back(cat(X.name("holds_at"), "(", X.name("w"), ")"));
  T.declare(cat(X.name("tied"), "(n): bool = ",
                quantify("EXISTS",
                         X.IsBanned ? Texts() : Texts{X.name("w") + ": nat"},
                         allOf(Parts))));
  proveTie(X);
  Formula Any = X.Same ? Here : Formula::of(false);
  if (X.Before)
    Any = Any | addBit(X, /*IsPast=*/true, Here);
  if (X.After)
    Any = Any | addBit(X, /*IsPast=*/false, Here);
  return X.IsBanned ? !Any : Any;
}

/// Proves what a tie asks of the positions before n, of n, and of those after.
void Promise::Writer::proveTie(const Node &X) {
  std::string Holds = X.name("holds_at"), Past = X.name("so_far"),
              Future = X.name("to_come"), Tied = X.name("tied");
  Texts Bars = {X.name("bar_before"), X.name("bar_after")};
  for (auto [Bar, Labels] :
       llvm::zip_equal(Bars, std::array{X.BarredBefore, X.BarredAfter})) {
    Texts Parts;
    for (unsigned Label : Labels)
      Parts.push_back(at(Label, Whole));
    T.declare(cat(Expanded.emplace_back(Bar), "(n): bool = ", anyOf(Parts)));
  }
  T.declare(cat(Past, "(n): bool = came_earlier(", Bars[0], ", ", Holds,
                ")(n)\n", Future, "(n): bool = comes_later(", Bars[1], ", ",
                Holds, ")(n)"));
  Texts Args, Ways;
  for (const auto &[IsOpen, Way] :
       {std::pair(X.Before, Past + "(n)"), std::pair(X.Same, Holds + "(n)"),
        std::pair(X.After, Future + "(1 + n)")}) {
    Args.push_back(IsOpen ? "TRUE" : "FALSE");
    if (IsOpen)
      Ways.push_back(Way);
  }
  Args.insert(Args.end(), {Bars[0], Bars[1], Holds});
  std::string Left = cat("(", X.IsBanned ? "NOT " : "", Tied, "(n))");
  Texts Open = {Tied,    "close_by?",     Bars[0],
                Bars[1], "none_between?", "none_after?"};
  if (X.IsBanned)
    Open.push_back(Holds);
  T.lemma(X.name("tying"),
          cat("FORALL n: ", Left, " IFF close_by?", arguments(Args), "(n)"),
          cat("(then (skolem 1 \"n\") ", step("expand*", Open),
              "(split 1) (flatten) (skolem * \"m\") (inst * \"m\") (flatten) "
              "(split +) (try (skolem + \"k\") (then (repeat (inst - \"k\")) "
              "(ground)) (ground)))"));
  Args.push_back("n");
  T.lemma(Facts.emplace_back(X.name("stepping")),
          cat("FORALL n: (", Left, " IFF (", anyOf(Ways), ")) AND (", Past,
              "(1 + n) IFF (", Holds, "(n) OR (NOT ", Bars[0], "(n) AND ", Past,
              "(n)))) AND (", Future, "(n) IFF (", Holds, "(n) OR (NOT ",
              Bars[1], "(n) AND ", Future, "(1 + n))))"),
          cat("(then (skolem 1 \"n\") ", use({X.name("tying")}, {"n"}),
              use({"close_by"}, Args),
              use({"recalling"}, {Bars[0], Holds, "n"}),
              use({"coming"}, {Bars[1], Holds, "n"}),
              step("expand*", {Past, Future}), "(bddsimp) (assert))"));
}

/// Gives that \p X is somewhere before n, or after it.
Formula Promise::Writer::addBit(const Node &X, bool IsPast,
                                const Formula &Here) {
  std::string Name = X.name(IsPast ? "known" : "owed");
  Texts Parts = {X.name(IsPast ? "so_far" : "to_come") + "(n)"};
  // A mark starts false, so this one says nothing at position 0.
  if (!IsPast)
    Parts.push_back("passed(0)(n)");
  if (!Over.empty())
    Parts.push_back(cat("NOT ", Over, "(n)"));
  T.declare(cat(Name, "(n): bool = ", allOf(Parts)));
  Expanded.push_back(Name);
  O.Opaque.push_back(Name);
  Formula Now = Words.now(Name), Next = Words.next(Name), Clear;
  for (unsigned Label : IsPast ? X.BarredBefore : X.BarredAfter)
    Clear = Clear & !sees(Label);
  Laws = Laws & Next.implies(Going);
  if (IsPast) {
    Laws = Laws & Going.implies(Next.iff(Here | (Clear & Now)));
  } else {
    Formula Begun = Words.now("passed(0)");
    if (O.addMark(Words, "passed(0)"))
      O.Laws.push_back(
          {Words.next("passed(0)"), "TRUE", Read.unfoldPositions()});
    Laws = Laws & (Going & Begun).implies(Now.iff(Here | (Clear & Next)));
    Owed.emplace_back(&X, (Going & Now).implies(Here));
  }
  O.addMark(Words, Name);
  O.Openings.push_back(
      {!Now, "TRUE",
       step("expand*", {Name, X.name("so_far"), "came_earlier", "passed"}) +
           "(skosimp*) (assert)"});
  return IsPast ? Now : Next;
}

/// From the hypothesis that \p X can be where it is, to a match below it.
std::string Promise::Writer::eliminate(const Node &X) const {
  std::string Script =
      cat("(expand \"", X.name("holds_at"), "\" -) (flatten) ");
  for (const Node &Child : X.Children) {
    Script += cat("(expand \"", Child.name("tied"), "\" -) ");
    if (!Child.IsBanned)
      Script += cat("(skolem - \"", Child.name("w"), "\") (flatten) ",
                    eliminate(Child));
  }
  return Script;
}

/// The other way round.
std::string Promise::Writer::introduce(const Node &X) const {
  std::string Script = cat("(expand \"", X.name("holds_at"), "\" +) (prop) ");
  for (const Node &Child : X.Children) {
    Script += cat("(expand \"", Child.name("tied"), "\" +) ");
    if (!Child.IsBanned)
      Script +=
          cat("(inst + \"", Child.name("w"), "\") (prop) ", introduce(Child));
  }
  return Script;
}

/// Proves that the clause says, of each position, what the trees do.
void Promise::Writer::proveBridge() {
  const RuleText::Part &Clause = *Own.Kept.Clause;
  for (const Node &Each : Own.Roots)
    namePoints(Each, Root.X);
  Texts Options, Lemmas;
  for (auto [M, X] :
       llvm::zip_equal(Clause.Consequents, llvm::drop_begin(Own.Roots))) {
    Options.push_back(X.name("holds_at") + "(n)");
    T.lemma(
        Lemmas.emplace_back(X.name("completing")),
        cat("FORALL n: ", RT.exists(M, N, Whole), " IMPLIES ", Options.back()),
        cat("(then (skolem 1 \"n\") (flatten) ",
            step("skolem -1", RT.pointsOf(M, N)), "(flatten) ", introduce(X),
            "(ground))"));
  }
  T.lemma(Facts.emplace_back(Root.name("bridging")),
          cat("FORALL n: ", RT.applied(RT.Name, N, Whole), " AND ",
              Root.name("holds_at"), "(n) IMPLIES ", anyOf(Options)),
          cat("(then (skolem 1 \"n\") (flatten) ", eliminate(Root),
              "(spread (case \"", RT.applied(Clause.Name, N, Whole),
              "\") ((then (expand \"", Clause.Name, "\" -1) ",
              step("inst -1", RT.pointsOf(Clause.Antecedent, N)),
              use(Lemmas, {"n"}), "(bddsimp) (assert)) (then (expand \"",
              RT.Name, "\" -) (ground)))))"));
}

/// Defines Whole, and proves that the assumption holds of it.
void Promise::Writer::proveGranted() {
  const Assumption &A = *Own.Kept.By;
  std::string Seen = RT.trace(N), Holds = RT.applied(RT.Name, N, Whole), Use;
  Texts Args = N.Params;
  if (!N.Closing.empty())
    Args.push_back(N.Closing);
  if (A.IsEndless) {
    T.declare(cat(Whole, ": Trace = ", Seen));
  } else {
    Texts Choice = {Seen,
                    "LAMBDA (tr: Trace): " + RT.applied(RT.Name, N, "tr")};
    T.declare(cat(Whole, ": Trace = going_on", arguments(Choice)));
    Holds += cat(" AND continues?(", Whole, ", ", Seen, ")");
    Use = use({"went_on"}, Choice);
  }
  T.lemma(Root.name("typed"),
          cat(Typing, " IMPLIES ", RT.typing(Own.Kept.Args)),
          cat("(then (prop) (grind :if-match nil :rewrites (",
              quoted(Read.P.Text.Rewrites), ")))"));
  T.lemma(Root.name("granted"), cat(Hypothesis, " IMPLIES ", Holds),
          cat("(then (flatten) (expand \"", A.Name, "\") ",
              A.IsEndless ? "(split -1) " : "", step("inst -1", Args),
              use({Root.name("typed")}), Use, "(expand \"", Whole,
              "\") (bddsimp) (assert))"));
}

/// Proves that what a label says of Whole, it says of the run.
void Promise::Writer::proveSeen() {
  Texts Parts;
  std::string Seen = RT.trace(N), Use;
  for (unsigned Label : llvm::make_first_range(Own.LabelHolds)) {
    Parts.push_back(
        cat("(", at(Label, Whole), " IFF (", Words.print(sees(Label)), "))"));
    if (!Over.empty())
      Use += use({"agreeing"}, {Whole, Seen, RT.label(Label, N, "n"), "n"});
  }
  T.lemma(
      Facts.emplace_back(Root.name("seeing")),
      cat("FORALL n: ",
          Over.empty() ? ""
                       : cat("continues?(", Whole, ", ", Seen, ") AND NOT ",
                             Over, "(1 + n) IMPLIES "),
          allOf(Parts)),
      cat("(then (skolem 1 \"n\") ",
          Over.empty() ? cat("(expand \"", Whole, "\") ") : Use + "(bddsimp) ",
          Read.unfoldPositions(), ")"));
}

void Promise::Writer::proveLaws() {
  std::string Keeping = Root.name("keeping");
  Texts Parts = {cat("(", Words.print(Laws), ")")};
  for (const auto &[X, Paid] : Owed)
    Parts.push_back(cat("(", X->name("holds_at"), "(n) OR NOT ",
                        X->name("to_come"), "(n) IMPLIES ", Words.print(Paid),
                        ")"));
  T.lemma(Keeping, cat("FORALL n: ", Hypothesis, " IMPLIES ", allOf(Parts)),
          cat("(then (skolem 1 \"n\") ", use({Root.name("granted")}),
              use(Facts, {"n"}),
              Over.empty()
                  ? ""
                  : use({"being_over"}, {RT.trace(N) + "`visible", "n"}),
              "(spread (case \"passed(0)(1 + n)\") ((then ",
              step("expand*", Texts(Expanded.rbegin(), Expanded.rend())),
              "(bddsimp) (assert)) (then (expand \"passed\" 1) (assert)))))"));
  O.Laws.push_back(
      {Laws, Hypothesis, use({Keeping}, {"n"}) + "(bddsimp) (assert)"});
  for (const auto &[X, Paid] : Owed)
    O.Justice.push_back(
        {Paid, Hypothesis,
         cat("(flatten) ",
             use({"coming_often"}, {X->name("bar_after"), X->name("holds_at")}),
             Weaken, use({Keeping}, {"m"}), "(expand \"", X->name("to_come"),
             "\") (bddsimp) (assert)")});
}

void Promise::Writer::run() {
  if (std::optional<Settling> Shown = Read.closing(RT, N)) {
    Read.addSettling(O, *Shown);
    Hypothesis += cat(" AND settles?(", Shown->Test, ", ", N.Closing, ")");
  }
  if (Own.Kept.By->IsEndless) {
    Hypothesis += " AND infinite?(r)";
  } else {
    Over = Read.addEnd(O, RT, N);
    Going = !Words.next(Over);
  }
  proveGranted();
  Formula When = define(Root), Then = Formula::of(false);
  for (const Node &Each : llvm::drop_begin(Own.Roots))
    Then = Then | define(Each);
  Laws = Laws & (Going & When).implies(Then);
  proveBridge();
  proveSeen();
  proveLaws();
}

void Promise::observe(Observer &O, Theory &T, StringRef Keeps,
                      StringRef Typing) const {
  Writer(*this, O, T, Keeps, Typing).run();
}
