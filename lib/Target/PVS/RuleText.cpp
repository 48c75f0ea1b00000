//===- RuleText.cpp - A rule, stated over the positions of a trace --------===//

#include "RuleText.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;
using namespace fvs::pvs;

static Texts joined(ArrayRef<std::string> A, ArrayRef<std::string> B) {
  Texts Result = A.vec();
  llvm::append_range(Result, B);
  return Result;
}

bool pvs::readsFreeSignal(const Expr *E) {
  return mentions(E, [](const Expr &Node) { return Node.Sig; });
}

std::string pvs::typeOf(Syntax &Text, const Signal &S) {
  return S.Ty->K == Type::Range
             ? cat("subrange(", S.Ty->Low, ", ", S.Ty->High, ")")
             : Text.type(*S.Ty);
}

Texts pvs::namesOf(Syntax &Text, ArrayRef<const Signal *> Signals,
                   bool WithTypes) {
  Texts Result;
  for (const Signal *S : Signals) {
    Result.push_back(Text.nameOf(S));
    if (!WithTypes)
      continue;
    Texts Domain = {"nat"};
    for (const Variable *V : S->Params)
      Domain.push_back(Text.type(*V->Ty));
    Result.back() +=
        cat(": [", llvm::join(Domain, ", "), " -> ", typeOf(Text, *S), "]");
  }
  return Result;
}

Texts pvs::runAnd(Syntax &Text, ArrayRef<const Signal *> Signals,
                  bool WithTypes) {
  return joined({WithTypes ? "r: Run" : "r"},
                namesOf(Text, Signals, WithTypes));
}

std::set<unsigned> RuleText::Part::labels() const {
  std::set<unsigned> Numbers;
  for (const Match &M :
       llvm::concat<const Match>(ArrayRef(Antecedent), Consequents))
    for (const Condition &C : M.Conditions)
      if (C.K == Condition::Holds || C.K == Condition::Absent)
        Numbers.insert(C.LabelNumber);
  return Numbers;
}

unsigned RuleText::addLabel(const Expr *Label) {
  const Expr *Test = P.Sys.lower(Label);
  std::string Body = P.Text.expr(Test);
  auto [Entry, IsNew] = LabelNumbers.try_emplace(Body, Labels.size());
  if (!IsNew)
    return Entry->second;
  if (Test->isTrue()) {
    Labels.push_back({"anything", Test});
    return Entry->second;
  }
  Labels.push_back(
      {P.Text.Ids.global(cat(R.Name, "_label", Labels.size() + 1)), Test});
  std::string Head =
      readsFreeSignal(Test)
          ? arguments(joined(Params, namesOf(P.Text, Free, true))) + "(n: nat)"
          : arguments(Params);
  P.Definitions.declare(cat(Labels.back().Name, Head, "(s, e): bool = ", Body));
  return Entry->second;
}

RuleText::Match RuleText::conditionsOf(const Scenario &S) {
  Match M = {S.Points, {}};
  for (auto [Point, Label] : S.Labels)
    M.Conditions.push_back({Condition::Holds, Point, Point, addLabel(Label)});
  // The IR drops the label `true`, but no point may sit on an unseen position.
  for (PointId X : S.Points)
    if (!llvm::is_contained(llvm::make_first_range(S.Labels), X))
      M.Conditions.push_back(
          {Condition::Holds, X, X, addLabel(P.Sys.L.boolean(true))});
  auto Forbid = [&](PointId From, PointId To, const Expr *Label) {
    if (Label && From != EndPoint && To != BeginPoint)
      M.Conditions.push_back({Condition::Absent, From, To, addLabel(Label)});
  };
  for (const Link &L : S.Links) {
    auto Order = [](PointId X) {
      return X == BeginPoint ? 0 : X == EndPoint ? 2 : 1;
    };
    int Gap = Order(L.To) - Order(L.From);
    if (L.K == Link::Unordered)
      Forbid(L.To, L.From, L.Forbidden);
    else if (L.From > EndPoint && L.To > EndPoint)
      M.Conditions.push_back({Condition::Kind(L.K), L.From, L.To});
    else if (!(L.K == Link::Before     ? Gap > 0
               : L.K == Link::NotAfter ? Gap >= 0
                                       : (Gap == 0) == (L.K == Link::Same)))
      M.Conditions.push_back({});
    Forbid(L.From, L.To, L.Forbidden);
  }
  return M;
}

void RuleText::defineChanged() {
  // What is judged by its continuations needs no closing step to show a ghost.
  if (llvm::none_of(R.signals(), [&](const Signal *S) {
        return P.Sys.definition(*S) &&
               (R.Purpose == Role::Rule || !S->isGhost());
      }))
    return;
  Changed = P.Sys.changes(R.signals());
  ChangedName = P.Text.Ids.global(cat(R.Name, "_changed")) + "?";
  P.Definitions.declare(
      cat(ChangedName, "(s, t): bool = ", P.Text.expr(Changed)));
}

RuleText::RuleText(Prover &P, const Rule &R)
    : R(R), Name(P.Text.Ids.global(R.Name) + "?"), P(P) {
  Syntax &Text = P.Text;
  if (R.Clauses.empty())
    return;
  P.Definitions.blank();
  P.Definitions.comment(cat("The rule ", R.Name, "."));
  defineChanged();

  Syntax::Scope Inner(Text);
  llvm::copy_if(R.signals(), std::back_inserter(Free),
                [&](const Signal *S) { return !P.Sys.definition(*S); });
  Params = Text.bindAll(R.Params);
  ParamNames = Text.namesOf(R.Params);
  for (const Variable *V : R.Params)
    Reads.push_back(P.Sys.L.read(V));
  Typing = typing(Reads);

  std::string Head = arguments(
      joined({"tr: Trace"}, joined(Params, namesOf(Text, Free, true))));
  Texts Clauses;
  for (const Clause &C : R.Clauses) {
    Syntax::Scope Points(Text);
    Part &New = Parts.emplace_back();
    New.Name = R.Clauses.size() == 1
                   ? Name
                   : Text.Ids.global(cat(R.Name, "_part", Parts.size())) + "?";
    for (const Point &X : llvm::drop_begin(C.Points, 2))
      New.PointNames.push_back(Text.bind(&X, X.Name.empty() ? "p" : X.Name));
    New.Antecedent = conditionsOf(C.Antecedent);
    RuleNaming N = naming(New);
    Texts Options;
    for (const Scenario &S : C.Consequents)
      Options.push_back(
          exists(New.Consequents.emplace_back(conditionsOf(S)), N, "tr"));
    std::string Body = llvm::join(Options, "\n    OR ");
    std::string When = text(New.Antecedent, N, "tr");
    if (Options.empty())
      Body = cat("NOT (", When, ")");
    else if (!New.Antecedent.Conditions.empty())
      Body = cat(When, " IMPLIES\n    ", Body);
    P.Definitions.declare(
        cat(New.Name, Head, ": bool =\n  ",
            quantify("FORALL", pointsOf(New.Antecedent, N, "nat"), Body)));
    Clauses.push_back(applied(New.Name, N, "tr"));
  }
  if (R.Clauses.size() > 1)
    P.Definitions.declare(cat(Name, Head, ": bool = ", allOf(Clauses)));
}

RuleNaming RuleText::naming(const Part &C, ArrayRef<const Expr *> Args) const {
  RuleNaming N = naming(C);
  for (auto [Param, Arg] : llvm::zip_equal(N.Params, Args))
    Param = P.Text.expr(Arg);
  return N;
}

const Expr *RuleText::substitute(const Expr *E,
                                 ArrayRef<const Expr *> Args) const {
  return P.Sys.L.replace(E, [&](const Expr &Node) -> const Expr * {
    auto Param = llvm::find(R.Params, Node.Var);
    return Node.K == Expr::Read && Param != R.Params.end()
               ? Args[Param - R.Params.begin()]
               : nullptr;
  });
}

std::string RuleText::typing(ArrayRef<const Expr *> Args) const {
  SmallVector<const Expr *> Tests;
  for (auto [Param, Arg] : llvm::zip_equal(R.Params, Args))
    Tests.push_back(P.Sys.L.typed(Arg, *Param->Ty));
  return P.Text.expr(P.Sys.L.all(Tests), Syntax::Conjunct);
}

std::string RuleText::label(unsigned Number, const RuleNaming &N,
                            StringRef Position) const {
  const auto &[Name, Test] = Labels[Number];
  if (!readsFreeSignal(Test))
    return Test->isTrue() ? Name : Name + arguments(N.Params);
  return cat(Name, arguments(joined(N.Params, namesOf(P.Text, Free))),
             Position.empty() ? "" : cat("(", Position, ")"));
}

std::string RuleText::trace(const RuleNaming &N) const {
  std::string Plain =
      N.Closing.empty() ? "trace(r)"
                        : cat("watched(r, ", ChangedName, ", ", N.Closing, ")");
  return N.IsPadded ? cat("padded(", Plain, ")") : Plain;
}

std::string RuleText::applied(StringRef Predicate, const RuleNaming &N,
                              StringRef Trace) const {
  return cat(Predicate,
             arguments(joined({Trace.empty() ? trace(N) : Trace.str()},
                              joined(N.Params, namesOf(P.Text, Free)))));
}

std::string RuleText::text(const Condition &C, const RuleNaming &N,
                           StringRef Trace) const {
  static constexpr StringRef Operators[] = {" < ", " <= ", " = ", " /= "};
  const std::string &From = N.Points[C.From], &To = N.Points[C.To];
  if (C.K < Condition::Holds)
    return cat(From, Operators[C.K], To);
  if (C.K == Condition::Impossible)
    return "FALSE";
  std::string Head =
      cat("(", Trace.empty() ? trace(N) : Trace.str(), ", ",
          label(C.LabelNumber, N, C.K == Condition::Holds ? From : ""), ", ");
  if (C.K == Condition::Holds)
    return cat("at?", Head, From, ")");
  return C.To == EndPoint ? cat("none_after?", Head, From, ")")
                          : cat("none_between?", Head, From, ", ", To, ")");
}

std::string RuleText::text(const Match &M, const RuleNaming &N,
                           StringRef Trace) const {
  Texts All;
  for (const Condition &C : M.Conditions)
    All.push_back(text(C, N, Trace));
  return allOf(All);
}

std::string RuleText::exists(const Match &M, const RuleNaming &N,
                             StringRef Trace) const {
  return cat("(", quantify("EXISTS", pointsOf(M, N, "nat"), text(M, N, Trace)),
             ")");
}

Texts RuleText::pointsOf(const Match &M, const RuleNaming &N,
                         StringRef Type) const {
  Texts Result;
  for (PointId X : M.Points)
    Result.push_back(cat(N.Points[X], Type.empty() ? "" : ": ", Type));
  return Result;
}

std::string RuleText::everyInstance(const RuleNaming &N, Texts Bound,
                                    Texts Premises,
                                    StringRef Conclusion) const {
  llvm::append_range(Bound, Params);
  if (Typing != "TRUE")
    Premises.push_back(Typing);
  if (!N.Closing.empty()) {
    Bound.push_back(N.Closing + ": int");
    Premises.push_back(cat("settles?(", shown(), ", ", N.Closing, ")"));
  }
  return quantify("FORALL", Bound,
                  Premises.empty()
                      ? Conclusion.str()
                      : cat(allOf(Premises), " IMPLIES ", Conclusion));
}

std::string RuleText::byClauses(RuleNaming N,
                                ArrayRef<std::string> Closings) const {
  std::string Script = Parts.size() == 1
                           ? "(ground)"
                           : cat("(then (expand \"", Name, "\") (ground))");
  for (auto [Clause, Closing] : llvm::zip_equal(Parts, Closings)) {
    N.Points = Clause.PointNames;
    Script =
        cat("(spread (case \"", applied(Clause.Name, N), "\") (", Script,
            " (then (expand \"", Clause.Name, "\" 1) ",
            step("skolem 1", pointsOf(Clause.Antecedent, N)), Closing, ")))");
  }
  return Script;
}
