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
  Texts All = joined(Params, FreeParams);
  if (!Free.empty())
    All.push_back("n: nat");
  P.Definitions.declare(
      cat(Labels.back().Name, arguments(All), "(s, e): bool = ", Body));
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
  if (llvm::none_of(R.signals(),
                    [&](const Signal *S) { return P.Sys.definition(*S); }))
    return;
  Changed = P.Sys.changes(R.signals());
  ChangedName = P.Text.Ids.global(cat(R.Name, "_changed")) + "?";
  P.Definitions.declare(
      cat(ChangedName, "(s, t): bool = ", P.Text.expr(Changed)));
}

RuleText::RuleText(Prover &P, const Rule &R)
    : R(R), Name(P.Text.Ids.global(R.Name) + "?"), P(P) {
  Syntax &Text = P.Text;
  Logic &L = P.Sys.L;
  if (R.Clauses.empty())
    return;
  P.Definitions.blank();
  P.Definitions.comment(cat("The rule ", R.Name, "."));
  defineChanged();

  Syntax::Scope Inner(Text);
  for (const Signal *S : R.signals()) {
    if (P.Sys.definition(*S))
      continue;
    Texts Domain = {"nat"};
    for (const Variable *V : S->Params)
      Domain.push_back(Text.type(*V->Ty));
    Free.push_back(S);
    FreeNames.push_back(Text.bind(S, S->Name));
    FreeParams.push_back(cat(FreeNames.back(), ": [", llvm::join(Domain, ", "),
                             " -> ", Text.type(*S->Ty), "]"));
  }
  Params = Text.bindAll(R.Params);
  ParamNames = Text.namesOf(R.Params);
  SmallVector<const Expr *> Tests;
  for (const Variable *V : R.Params)
    Tests.push_back(L.typed(L.read(V), *V->Ty));
  Typing = Text.expr(L.all(Tests), Syntax::Conjunct);

  std::string Head =
      arguments(joined({"tr: Trace"}, joined(Params, FreeParams)));
  Texts Clauses;
  for (const Clause &C : R.Clauses) {
    Syntax::Scope Points(Text);
    Part &New = Parts.emplace_back();
    New.Name = R.Clauses.size() == 1
                   ? Name
                   : Text.Ids.global(cat(R.Name, "_part", Parts.size())) + "?";
    New.PointNames = {"-1", ""};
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
    Clauses.push_back(New.Name +
                      arguments(joined({"tr"}, joined(ParamNames, FreeNames))));
  }
  if (R.Clauses.size() > 1)
    P.Definitions.declare(cat(Name, Head, ": bool = ", allOf(Clauses)));
}

std::string RuleText::label(unsigned Number, const RuleNaming &N) const {
  if (Labels[Number].Test->isTrue())
    return Labels[Number].Name;
  Texts Args = joined(N.Params, FreeNames);
  if (!Free.empty())
    Args.push_back("n");
  return Labels[Number].Name + arguments(Args);
}

std::string RuleText::trace(const RuleNaming &N) const {
  return Changed ? cat("watched(r, ", ChangedName, ", ", N.Closing, ")")
                 : "trace(r)";
}

std::string RuleText::applied(StringRef Predicate, const RuleNaming &N) const {
  return cat(Predicate,
             arguments(joined({trace(N)}, joined(N.Params, FreeNames))));
}

std::string RuleText::text(const Condition &C, const RuleNaming &N,
                           StringRef Trace) const {
  static constexpr StringRef Operators[] = {" < ", " <= ", " = ", " /= "};
  const std::string &From = N.Points[C.From], &To = N.Points[C.To];
  if (C.K < Condition::Holds)
    return cat(From, Operators[C.K], To);
  if (C.K == Condition::Impossible)
    return "FALSE";
  std::string Head = cat("(", Trace.empty() ? trace(N) : Trace.str(), ", ",
                         label(C.LabelNumber, N), ", ");
  // A label that reads a free signal needs the position too.
  if (!Free.empty() && C.K == Condition::Holds)
    return cat("(LET n = ", From, " IN at?", Head, "n))");
  if (!Free.empty())
    return cat("(FORALL n: ", From, " < n", To.empty() ? "" : " AND n < ", To,
               " IMPLIES NOT at?", Head, "n))");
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

Texts RuleText::instance() const {
  return joined(Params, Changed ? Texts{"z: int"} : Texts());
}

Texts RuleText::premises() const {
  Texts Result;
  if (Typing != "TRUE")
    Result.push_back(Typing);
  if (Changed)
    Result.push_back(cat("settles?(shown(r, ", ChangedName, "), z)"));
  return Result;
}
