//===- Scenarios.cpp - Rules, in the notation of ω-FVS --------------------===//

#include "fvs/Draw/Draw.h"
#include "fvs/Draw/Spelling.h"
#include "fvs/IR/Precedence.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

using namespace fvs;
using namespace fvs::draw;

namespace {
class ClauseDrawing {
public:
  ClauseDrawing(Module &M, const Clause &C, Panel &P) : M(M), C(C), P(P) {}
  /// \p Number is 0 for the antecedent.
  void add(const Scenario &S, size_t Number);

private:
  unsigned nodeOf(PointId Id);
  /// \p Text in the colour of the scenario, after its number.
  Lines mark(Lines Text) const;
  void addLabels(const Scenario &S);
  void addLink(const Scenario &S, const Link &L);

  Module &M;
  const Clause &C;
  Panel &P;
  llvm::DenseMap<PointId, unsigned> Nodes;
  Ink Colour = Ink::Black;
  /// The number of the consequent that is being added.
  std::string Tag;
};
} // namespace

unsigned ClauseDrawing::nodeOf(PointId Id) {
  auto [Entry, IsNew] = Nodes.try_emplace(Id, P.Nodes.size());
  if (IsNew)
    P.Nodes.push_back({.K = Id == BeginPoint ? Node::Begin
                            : Id == EndPoint ? Node::End
                                             : Node::Point,
                       .Colour = Colour});
  if (IsNew && !C.Points[Id].Name.empty())
    P.Nodes.back().Below = {wrap(C.Points[Id].Name)[0].small().in(Colour)};
  return Entry->second;
}

Lines ClauseDrawing::mark(Lines Text) const {
  if (!Tag.empty() && Text.empty())
    Text.emplace_back(Tag);
  else if (!Tag.empty())
    Text[0] = Line(Tag + ": ") + Text[0];
  for (Line &L : Text)
    L = L.in(Colour);
  return Text;
}

void ClauseDrawing::addLabels(const Scenario &S) {
  llvm::SmallMapVector<PointId, SmallVector<const Expr *>, 8> Labels;
  for (PointId Id : S.Points)
    Labels[Id];
  for (auto [Id, Label] : S.Labels)
    Labels[Id].push_back(Label);
  for (auto &[Id, All] : Labels) {
    Lines Text;
    if (!All.empty())
      Text =
          wrapCode(M, spellLabel(M.Ctx, *ExprBuilder(M.Ctx).conjunction(All)));
    unsigned Index = nodeOf(Id);
    llvm::append_range(P.Nodes[Index].Text, mark(Text));
  }
}

/// Whether \p Order says which way round the ends of \p Gap are. The two are
/// then one arrow.
static bool directs(const Link &Order, const Link &Gap) {
  return Order.K == Link::NotAfter && Gap.K == Link::Unordered &&
         std::minmax(Order.From, Order.To) == std::minmax(Gap.From, Gap.To);
}

void ClauseDrawing::addLink(const Scenario &S, const Link &L) {
  if (llvm::any_of(S.Links, [&](const Link &By) { return directs(By, L); }))
    return;
  static constexpr StringRef Signs[] = {"", "≤", "=", "≠", ""};
  std::string Text = Signs[L.K].str();
  for (const Link &Gap : S.Links) {
    if (!Gap.Forbidden || (&Gap != &L && !directs(L, Gap)))
      continue;
    Text += Text.empty() ? "" : ", ";
    Text += Gap.Forbidden->isTrue() && L.K == Link::Before
                ? "next"
                : "no " + spellLabel(M.Ctx, *Gap.Forbidden, precedence::Unary);
  }
  P.Arrows.push_back({nodeOf(L.From), nodeOf(L.To),
                      mark(Text.empty() ? Lines() : wrapCode(M, Text)), Colour,
                      L.K == Link::NotAfter ? Arrow::Dashed
                      : L.K == Link::Same || L.K == Link::Different
                          ? Arrow::Dotted
                          : Arrow::Solid,
                      L.K <= Link::NotAfter});
}

void ClauseDrawing::add(const Scenario &S, size_t Number) {
  Colour = Number ? Ink::Grey : Ink::Black;
  Tag = Number ? std::to_string(Number) : "";
  addLabels(S);
  for (const Link &L : S.Links)
    addLink(S, L);
}

Error draw::drawRule(Picture &Whole, Module &M, const Rule &R,
                     const Options &Opts) {
  for (auto [Index, C] : llvm::enumerate(R.Clauses)) {
    size_t NumLinks = C.Antecedent.Links.size();
    for (const Scenario &Then : C.Consequents)
      NumLinks += Then.Links.size();
    if (!Opts.allows(C.Points.size() - (EndPoint + 1), NumLinks))
      return Opts.tooLarge(R.Name, "choose other rules with --rule");

    Panel &P = Whole.Panels.emplace_back();
    P.Title = Line(R.Purpose == Role::Assumption     ? "assume rule "
                   : R.Purpose == Role::InfiniteRule ? "infinite rule "
                                                     : "rule ") +
              wrap(R.Name)[0].bold();
    if (R.Clauses.size() > 1)
      P.Title = P.Title + Line(", part " + Twine(Index + 1) + " of " +
                               Twine(R.Clauses.size()));
    if (!R.Params.empty())
      P.Notes = wrapCode(M, "forall " + spellParameters(R.Params));
    if (C.Consequents.empty())
      P.Notes.emplace_back("never");
    ClauseDrawing Drawing(M, C, P);
    Drawing.add(C.Antecedent, 0);
    for (auto [Number, Then] : llvm::enumerate(C.Consequents)) {
      Drawing.add(Then, Number + 1);
      // It leaves no mark, and yet it makes the rule hold.
      if (Then.Points.empty() && Then.Labels.empty() && Then.Links.empty())
        P.Notes.push_back(Line(Twine(Number + 1) + ": true").in(Ink::Grey));
    }
  }
  return Error::success();
}

void draw::drawGhosts(Picture &Whole, Module &M, ArrayRef<const Rule *> Rules) {
  llvm::SetVector<const Signal *> Ghosts;
  for (const Rule *R : Rules)
    for (const Signal *Sig : R->signals())
      if (Sig->K == Signal::DefinedGhost)
        Ghosts.insert(Sig);
  for (const Signal *Ghost : Ghosts) {
    Panel &P = Whole.Panels.emplace_back();
    P.Title = Line("ghost ") + wrap(Ghost->Name)[0].italic().bold();
    if (!Ghost->Params.empty())
      P.Title = P.Title + Line("(") +
                wrapCode(M, spellParameters(Ghost->Params))[0] + Line(")");
    P.Notes = wrapCode(M, "starts as " + Ghost->Initial->str(M.Ctx));
    for (const GhostClause &On : Ghost->Clauses)
      llvm::append_range(P.Notes,
                         wrapCode(M, "on " + spellLabel(M.Ctx, *On.When) +
                                         " => " + On.Val->str(M.Ctx)));
    shorten(P.Notes, MostNotes);
  }
}
