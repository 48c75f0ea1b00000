//===- Scenario.cpp - Scenario rules and patterns -------------------------===//

#include "Units.h"
#include "fvs/IR/Rule.h"

using namespace fvs;
using namespace fvs::frontend;

namespace {

/// Lowers the `when`, `then`, `or` and `never` lines of one rule or pattern.
class ClauseLowering {
public:
  ClauseLowering(Sema &S, const Scope &Where, const Node &Decl)
      : S(S), Where(Where), Decl(Decl) {}
  Clause lower();

private:
  bool checkOrder();
  void lowerScenario(const Node &N, Scenario &Into);
  void namePoint(const Node &Name, Scenario &Into);
  PointId addPoint(StringRef Name, Location Loc, Scenario &Into);
  std::optional<PointId> findPoint(const Node &N);
  PointId lowerPoint(const Node &N, Scenario &Into);
  const Expr *lowerLabel(const Node &N);
  Link lowerLink(const Node &N, PointId From, PointId To);
  bool warnIfImpossible(const Scenario &Own, const Scenario &Given);

  Sema &S;
  const Scope &Where;
  const Node &Decl;
  Clause Result;
  llvm::StringMap<PointId> Names;
  bool HasErrors = false;
};

} // namespace

bool ClauseLowering::checkOrder() {
  StringRef Last;
  for (const Node *N : Decl.all(Node::Scenario)) {
    const Node &Word = *N->Children[0];
    StringRef Problem;
    if (!Last.empty() && (Last == "never" || Word.is("never")))
      Problem = "'never' stands alone in its rule";
    else if (Word.is("when") && !Last.empty())
      Problem = "a rule has one 'when', which comes first; commas join chains";
    else if (Word.is("then") && !Last.empty() && Last != "when")
      Problem = "a rule has one 'then'; write 'or' for another consequent, or "
                "join chains with commas";
    else if (Word.is("or") && (Last.empty() || Last == "when"))
      Problem = "the first consequent starts with 'then'";
    if (!Problem.empty()) {
      S.error(Word.loc(), Problem);
      return false;
    }
    Last = Word.Text;
  }
  if (!Last.empty() && Last != "when")
    return true;
  S.error(Decl.nameLoc(), "'" + Decl.Text + "' needs a 'then' or a 'never'");
  return false;
}

PointId ClauseLowering::addPoint(StringRef Name, Location Loc, Scenario &Into) {
  Into.Points.push_back(Result.Points.size());
  Result.Points.push_back({Name, Loc});
  return Into.Points.back();
}

void ClauseLowering::namePoint(const Node &Name, Scenario &Into) {
  if (Name.K != Node::Reference || Name.is("true") || Name.is("false")) {
    S.error(Name.loc(), "expected a point's name before the ':'");
    return;
  }
  if (Name.is("begin") || Name.is("end")) {
    S.error(Name.loc(), "'" + Name.Text + "' is no step, and has no label");
    return;
  }
  if (Names.contains(Name.Text))
    return;
  Names[Name.Text] = addPoint(Name.Text, Name.loc(), Into);
  std::optional<Location> Other;
  for (const Local *L = Where.Locals; L; L = L->Outer)
    if (L->Name == Name.Text)
      Other = L->Loc;
  // A pattern cannot know the names of the files that use it.
  if (const Symbol *Sym = Sema::find(S.Values, Name.Text);
      Sym && Decl.K == Node::RuleDecl)
    Other = Sym->Loc;
  if (Other) {
    S.error(Name.loc(), "a point cannot take the name '" + Name.Text +
                            "', which is in use");
    S.note(*Other, "it is declared here");
  }
}

std::optional<PointId> ClauseLowering::findPoint(const Node &N) {
  Scope Inner = Where;
  const Node &Meant = Sema::unwrap(N, Inner);
  // An argument is a label if it can be one; the library takes only labels.
  bool IsLabel = &Meant != &N && (S.Values.contains(Meant.Text) ||
                                  PatternLibrary::contains(N.loc()));
  if (!IsLabel && (Meant.is("begin") || Meant.is("end")))
    return Meant.is("begin") ? BeginPoint : EndPoint;
  if (auto It = Names.find(N.Text); N.K == Node::Reference && It != Names.end())
    return It->second;
  return std::nullopt;
}

const Expr *ClauseLowering::lowerLabel(const Node &N) {
  const Expr *Label = nullptr;
  bool IsUnknown = N.K == Node::Reference && !S.isValue(N.Text, Where) &&
                   !S.Values.contains(N.Text);
  auto IsNamed = [&](const Point &P) { return P.Name == N.Text; };
  if (findPoint(N) && (IsUnknown || N.is("begin") || N.is("end")))
    S.error(N.loc(), "expected a label, but '" + N.Text + "' is a point");
  else if (IsUnknown && llvm::any_of(Result.Points, IsNamed))
    S.error(N.loc(),
            "the point '" + N.Text + "' belongs to another consequent");
  else if (IsUnknown && !N.is("true") && !N.is("false") &&
           !suggest(N.Text, llvm::to_vector(Names.keys())).empty())
    S.unknownName(N, "name", Where, llvm::to_vector(Names.keys()));
  else
    Label = S.test(N, Where);
  HasErrors |= !Label;
  return Label;
}

PointId ClauseLowering::lowerPoint(const Node &N, Scenario &Into) {
  const Node &First = *N.expression(), *Second = N.expression(1);
  std::optional<PointId> Known = findPoint(First);
  if (Known && *Known <= EndPoint && Decl.K == Node::RuleDecl &&
      S.Values.contains(First.Text))
    S.warning(First.loc(), "'" + First.Text +
                               "' is a bound of the trace here; write `" +
                               First.Text + "` for the one that is declared");
  if (Known && !Second)
    return *Known;
  PointId P = Known ? *Known : addPoint("", N.loc(), Into);
  const Expr *Label = lowerLabel(Second ? *Second : First);
  if (Label && !Label->isTrue())
    Into.Labels.emplace_back(P, Label);
  return P;
}

Link ClauseLowering::lowerLink(const Node &N, PointId From, PointId To) {
  Link L = {.From = From, .To = To, .Loc = N.loc()};
  if (N.has("-[")) {
    L.K = N.has("-") ? Link::Unordered : Link::Before;
    L.Forbidden = N.expression() ? lowerLabel(*N.expression())
                                 : ExprBuilder(S.Ctx, N.loc()).boolean(true);
    return L;
  }
  L.K = N.is("<=")   ? Link::NotAfter
        : N.is("==") ? Link::Same
        : N.is("!=") ? Link::Different
                     : Link::Before;
  return L;
}

void ClauseLowering::lowerScenario(const Node &N, Scenario &Into) {
  for (const Node *Chain : N.all(Node::Chain))
    for (const Node *Written : Chain->all(Node::Point))
      if (Written->expression(1))
        namePoint(*Written->expression(), Into);

  for (const Node *Chain : N.all(Node::Chain)) {
    ArrayRef<const Node *> Parts = Chain->Children;
    PointId From = BeginPoint;
    for (size_t I = 0; I < Parts.size(); I += 2) {
      auto IsNamed = [&](size_t J) {
        return findPoint(*Parts[J]->expression());
      };
      auto Compares = [&](size_t J) {
        return Parts[J]->is("<=") || Parts[J]->is("==") || Parts[J]->is("!=");
      };
      // Most likely this is `mode == red`, whose sides are no labels.
      if (I + 1 < Parts.size() && Compares(I + 1) &&
          !(IsNamed(I) && IsNamed(I + 2))) {
        S.error(Parts[I + 1]->loc(),
                "'" + Parts[I + 1]->Source +
                    "' links two points with names; a comparison of values "
                    "needs parentheses");
        HasErrors = true;
        break;
      }
      PointId To = lowerPoint(*Parts[I], Into);
      if (I)
        Into.Links.push_back(lowerLink(*Parts[I - 1], From, To));
      From = To;
    }
  }
}

/// Looks for links in \p Own and \p Given that no match can satisfy.
bool ClauseLowering::warnIfImpossible(const Scenario &Own,
                                      const Scenario &Given) {
  auto Warn = [&](const Link &L, StringRef Why) {
    S.warning(L.Loc, "this scenario can never match: " + Why);
    return true;
  };
  // Consequents share the clause's points, but only their own are linked.
  llvm::SmallDenseMap<PointId, unsigned, 8> Ids;
  auto Id = [&](PointId P) {
    return Ids.try_emplace(P, Ids.size()).first->second;
  };
  SmallVector<std::pair<unsigned, unsigned>> Edges;
  for (const Link &L : llvm::concat<const Link>(Own.Links, Given.Links)) {
    bool IsOrdered = L.K <= Link::Same;
    if (IsOrdered && (L.From != L.To || L.K == Link::Before)) {
      if (L.To == BeginPoint || (L.K == Link::Same && L.From == BeginPoint))
        return Warn(L, "every step is after 'begin'");
      if (L.From == EndPoint || (L.K == Link::Same && L.To == EndPoint))
        return Warn(L, "every step is before 'end'");
    }
    unsigned From = Id(L.From), To = Id(L.To);
    if (IsOrdered)
      Edges.emplace_back(From, To);
    if (L.K == Link::Same)
      Edges.emplace_back(To, From);
  }
  std::vector<unsigned> Component = findComponents(Ids.size(), Edges);
  for (const Link &L : llvm::concat<const Link>(Own.Links, Given.Links))
    if ((L.K == Link::Before || L.K == Link::Different) &&
        Component[Id(L.From)] == Component[Id(L.To)])
      return Warn(L, L.K == Link::Before
                         ? "its links form a cycle"
                         : "other links put these points at the same step");
  return false;
}

Clause ClauseLowering::lower() {
  if (!checkOrder())
    return Result;
  bool IsImpossible = false;
  for (const Node *N : Decl.all(Node::Scenario)) {
    bool IsAntecedent = N->has("when") || N->has("never");
    Scenario &Into =
        IsAntecedent ? Result.Antecedent : Result.Consequents.emplace_back();
    lowerScenario(*N, Into);
    if (IsAntecedent) {
      IsImpossible = !HasErrors && warnIfImpossible(Into, {});
      continue;
    }
    if (!HasErrors && !IsImpossible)
      warnIfImpossible(Into, Result.Antecedent);
    for (PointId P : Into.Points)
      Names.erase(Result.Points[P].Name);
  }
  return std::move(Result);
}

static void lowerBody(Sema &S, const Node &Decl, const Scope &Where,
                      std::vector<Clause> &Clauses);

/// A user's pattern hides the library's, but not from the library itself.
static const Node *findPattern(Sema &S, const Node &Name) {
  const Symbol *Own = Sema::find(S.Patterns, Name.Text);
  if (Own && !PatternLibrary::contains(Name.loc()))
    return Own->Decls[0];
  const Node *BuiltIn = S.Library.find(Name.Text);
  if (BuiltIn && S.Library.IsImported)
    return BuiltIn;
  SmallVector<StringRef> Known;
  if (S.Library.IsImported)
    Known = PatternLibrary::names();
  llvm::append_range(Known, S.Patterns.keys());
  return S.error(Name.loc(), "unknown pattern '" + Name.Text + "'" +
                                 (BuiltIn ? "; 'import <patterns>;' has it"
                                          : suggest(Name.Text, Known)));
}

/// Lowers uses of patterns, joined by `&&`.
static void lowerUses(Sema &S, const Node &N, const Scope &Where,
                      std::vector<Clause> &Clauses) {
  Sema::Descent Level(S, N.loc());
  if (!Level)
    return;
  if (N.K == Node::Parenthesized || (N.K == Node::Infix && N.Text == "&&")) {
    for (const Node *Part : N.expressions())
      lowerUses(S, *Part, Where, Clauses);
    return;
  }
  const Node &Head = N.K == Node::Call ? *N.expression() : N;
  if (Head.K != Node::Reference) {
    S.error(N.loc(), "expected patterns, joined by '&&'");
    return;
  }
  const Node *Pattern = findPattern(S, Head);
  if (!Pattern)
    return;
  const Node &Decl = *Pattern;
  S.expand(Decl, N.loc(), Where, [&](Scope Body) {
    if (S.bindParameters(Decl, {Head, N.find(Node::Arguments), false, N.loc()},
                         Where, Body))
      lowerBody(S, Decl, Body, Clauses);
  });
}

static void lowerBody(Sema &S, const Node &Decl, const Scope &Where,
                      std::vector<Clause> &Clauses) {
  if (const Node *Uses = Decl.expression())
    lowerUses(S, *Uses, Where, Clauses);
  else
    Clauses.push_back(ClauseLowering(S, Where, Decl).lower());
}

void frontend::checkPattern(Sema &S, const Node &Decl) {
  std::vector<Clause> Unused;
  S.checkTemplate(Decl,
                  [&](const Scope &Body) { lowerBody(S, Decl, Body, Unused); });
}

std::unique_ptr<Unit> frontend::lowerRule(Sema &S, const Node &Decl) {
  auto R = std::make_unique<Rule>();
  R->Purpose = Decl.has("assume")     ? Role::Assumption
               : Decl.has("infinite") ? Role::InfiniteRule
                                      : Role::Rule;
  Scope Where = {.Place = "a rule", .May = RuleAccess};
  S.bindFields(Decl, Where, R->Params);
  lowerBody(S, Decl, Where, R->Clauses);
  return R;
}

void frontend::checkAssumptions(Sema &S) {
  SmallVector<Rule *> Rules = S.M.all<Rule>();
  auto IsAssumed = [](const Rule *R) { return R->Purpose == Role::Assumption; };
  if (llvm::none_of(Rules, IsAssumed))
    return;
  llvm::DenseMap<const Signal *, const Rule *> Readers;
  for (const Rule *R : Rules)
    if (!IsAssumed(R))
      for (const Signal *Sig : R->signals())
        if (Sig->K == Signal::FreeGhost)
          Readers.try_emplace(Sig, R);
  for (const Rule *R : llvm::make_filter_range(Rules, IsAssumed))
    for (const Signal *Sig : R->signals())
      if (const Rule *Other = Readers.lookup(Sig)) {
        S.error(R->Loc, "the assumption '" + R->Name +
                            "' shares the free ghost '" + Sig->Name +
                            "' with a rule");
        S.note(Other->Loc, "'" + Other->Name + "' reads it too");
      }
}
