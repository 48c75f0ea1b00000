//===- Matcher.cpp - Observing a run that breaks one clause ---------------===//

#include "Matcher.h"
#include "llvm/ADT/MapVector.h"

using namespace fvs;
using namespace fvs::pvs;

static constexpr size_t MaxConsequentMoves = 512;

Matcher::Matcher(Readings &Read, const Instance &Of)
    : Of(Of), Read(Read), Words(Read.Words), RT(*Of.RT) {
  for (unsigned Number : Of.Clause->labels())
    LabelHolds[Number] = Read.label(RT, Number, Of.Args);
}

const Expr *Matcher::fault() const {
  Logic &L = Read.P.Sys.L;
  SmallVector<const Expr *> Faults;
  for (unsigned Number : llvm::make_first_range(LabelHolds))
    Faults.push_back(L.fault(RT.substitute(RT.Labels[Number].Test, Of.Args)));
  return L.any(Faults);
}

Formula Matcher::passed(const RuleNaming &N, PointId X, bool After) {
  if (X <= EndPoint)
    return Formula::of(X == BeginPoint);
  std::string Test = cat("passed(", N.Points[X], ")");
  return After ? Words.next(Test) : Words.now(Test);
}

/// What \p C asks of one position, given the points before it and up to it.
Formula Matcher::local(const Condition &C, const RuleNaming &N, Placed Before,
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
    return Here(C.From).implies(Read.visible(RT, N) &
                                LabelHolds[C.LabelNumber]);
  case Condition::Absent:
    return (Before(C.From) & !After(C.To))
        .implies(!(Read.visible(RT, N) & LabelHolds[C.LabelNumber]));
  default:
    return Formula::of(false);
  }
}

void Matcher::observeMatch(Observer &O, const RuleText::Match &M,
                           const RuleNaming &N) {
  Formula AllPassed;
  std::string Beyond = "n + 1";
  for (PointId X : M.Points) {
    Read.addMark(O, cat("passed(", N.Points[X], ")"));
    AllPassed = AllPassed & passed(N, X, false);
    Beyond += " + " + N.Points[X];
  }
  O.Justice.push_back(
      {AllPassed, "TRUE",
       cat("(flatten) (expand \"often?\") (skolem + \"n\") (inst + \"", Beyond,
           "\") ", Read.unfoldPositions())});
  for (const Condition &C : M.Conditions) {
    std::string Script = "(flatten) ";
    if (C.K == Condition::Absent)
      Script += "(expand* \"none_between?\" \"none_after?\") (inst - \"n\") ";
    if (C.K == Condition::Holds)
      Script += cat("(case-replace \"", N.Points[C.From], " = n\") ");
    O.Laws.push_back({local(
                          C, N, [&](PointId X) { return passed(N, X, false); },
                          [&](PointId X) { return passed(N, X, true); }),
                      RT.text(C, N), Script + Read.unfoldPositions()});
  }
}

/// Proves that positions which pass `local` everywhere are a match, and that
/// one more position can be put in front of those that `ahead` covers.
void Matcher::proveCompletion(Observer &O, Theory &T, size_t Number,
                              const RuleNaming &N, const Theory &Blocked) {
  const RuleText::Match &M = Of.Clause->Consequents[Number];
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
                Read.unfoldPositions(), ")"));
    Parts += cat("(lemma \"", Name, "\") ", step("inst -1", Points));
  }
  O.Openings.push_back({Words.now(cat("blocked_", Number, "_0")),
                        "NOT " + RT.exists(M, N),
                        cat("(expand \"blocked_", Number, "_0\") (flatten) ",
                            step("skolem -", Points), step("inst +", Points),
                            Parts, "(bddsimp) (assert)")});
}

bool Matcher::observeBlocked(Observer &O, Theory &T, size_t Number,
                             const RuleNaming &N) {
  const RuleText::Match &M = Of.Clause->Consequents[Number];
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
    O.Opaque.push_back(Name);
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
  proveCompletion(O, T, Number, N, Definitions);
  return true;
}

bool Matcher::observeBreach(Observer &O, Theory &T, const RuleNaming &N) {
  observeMatch(O, Of.Clause->Antecedent, N);
  return llvm::all_of(llvm::seq(Of.Clause->Consequents.size()),
                      [&](size_t I) { return observeBlocked(O, T, I, N); });
}
