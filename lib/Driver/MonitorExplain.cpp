//===- MonitorExplain.cpp - Where a log matched a rule --------------------===//

#include "MonitorExplain.h"
#include "fvs/Check/FailedMatch.h"
#include "fvs/Draw/Spelling.h"
#include "fvs/IR/Precedence.h"
#include "fvs/IR/Sweeper.h"
#include "fvs/Monitor/Instances.h"
#include "fvs/Support/Lexer.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;

static constexpr size_t MaxRows = 20'000, MaxTraceLength = 500;

void LogExplainer::keep(const LogBatch &Batch) {
  if (!IsUnlimited && Rows.size() > MaxRows)
    return;
  if (Batch.InLoop)
    LoopStart = std::min(LoopStart, Rows.size());
  llvm::append_range(Rows, Batch.Rows);
  if (!Batch.Steps)
    return;
  std::vector<Value> Values;
  for (const Step &S : ArrayRef(Batch.Steps, Batch.Rows.size()))
    addValues(Steps.emplace_back(S), Values);
  Sweeper::keep(M.Ctx, Values);
}

/// A consequent, as it could be written.
static std::string spell(Context &Ctx, const Clause &C, const Scenario &Then) {
  auto Enclose = [&](const Expr &Test) {
    return draw::spellLabel(Ctx, Test, precedence::Unary);
  };
  SmallVector<std::string> Chains;
  SmallVector<bool> IsShown(Then.Labels.size());
  // A point has its labels where it first comes.
  auto Point = [&](PointId P) {
    std::string Text = C.Points[P].Name.str();
    for (auto [Label, Shown] : llvm::zip_equal(Then.Labels, IsShown))
      if (Label.first == P && (!std::exchange(Shown, true) || Text.empty()))
        Text += (Text.empty() ? "" : ": ") + Enclose(*Label.second);
    return Text;
  };
  std::optional<PointId> Last;
  for (const Link &L : Then.Links) {
    static constexpr StringRef Arrows[] = {"->", "<=", "==", "!=", "-"};
    if (Last != L.From)
      Chains.push_back(Point(L.From));
    Chains.back() += " ";
    if (L.Forbidden)
      Chains.back() += L.Forbidden->isTrue()
                           ? "-[next]"
                           : "-[no " + Enclose(*L.Forbidden) + "]";
    Chains.back() += Arrows[L.K].str() + " " + Point(L.To);
    Last = L.To;
  }
  for (auto [Label, Shown] : llvm::zip_equal(Then.Labels, IsShown))
    if (!Shown)
      Chains.push_back(Point(Label.first));
  return llvm::join(Chains, ", ");
}

/// Whether the log alone says where the points of \p R are.
static bool readsOnlyTheLog(const Rule &R) {
  return !R.reads(Signal::Derived) && !R.reads(Signal::FreeGhost);
}

static bool isPointName(const Rule &R, StringRef Name) {
  return llvm::any_of(R.Clauses, [&](const Clause &C) {
    return llvm::any_of(C.Points,
                        [&](const Point &P) { return P.Name == Name; });
  });
}

void LogExplainer::explain(const LogFinding &F, raw_ostream &OS) {
  const auto *R = dyn_cast<Rule>(F.Units[0]);
  bool IsLasso = LoopStart != SIZE_MAX && !F.Detail.empty();
  if (!R || F.K > LogFinding::Pending || !readsOnlyTheLog(*R) || Rows.empty() ||
      llvm::is_contained(llvm::make_second_range(F.Bindings), Instances::Other))
    return;
  if (Rows.back().Line < F.Line) {
    HasSkipped = true;
    return;
  }
  SmallVector<size_t> Own;
  for (auto [I, Row] : llvm::enumerate(Rows))
    if (Row.Key == F.Key && (IsLasso || Row.Line <= F.Line))
      Own.push_back(I);
  bool IsTooLong = !IsUnlimited && Own.size() > MaxTraceLength;
  HasSkipped |= IsTooLong;
  if (Own.empty() || IsTooLong)
    return;

  ArrayRef<const Event *> Events = M.Symbols.events();
  auto StepAt = [&](size_t I) {
    uint32_t Column = Rows[I].Column;
    return Steps.empty()
               ? Step{Column < Events.size() ? Events[Column] : nullptr}
               : Steps[I];
  };
  Trace T;
  for (size_t I : Own)
    (IsLasso && I >= LoopStart ? T.Cycle : T.Prefix).push_back(StepAt(I));
  if (!IsLasso && R->reads(Signal::DefinedGhost))
    T.Prefix.push_back({.Signals = T.Prefix.back().Signals});

  std::vector<MatchedPoint> Match = findFailedMatch(M.Ctx, *R, F.Bindings, T);
  for (const MatchedPoint &P : Match) {
    bool IsClosing = P.Position >= Own.size();
    OS << (IsClosing ? "  the state after line " : "  line ")
       << (IsClosing ? F.Line : Rows[Own[P.Position]].Line);
    // A point without a name would only repeat the step.
    if (IsClosing || isPointName(*R, StringRef(P.Name).trim('\'')))
      OS << " matches " << P.Name;
    OS << (IsClosing ? "" : ": " + StepAt(Own[P.Position]).str(M.Ctx)) << '\n';
  }
  const Clause &C = R->Clauses[0];
  if (R->Clauses.size() == 1 && (!Match.empty() || C.Antecedent.Points.empty()))
    for (auto [I, Then] : llvm::enumerate(C.Consequents))
      OS << (I ? "  or " : "  expected ") << spell(M.Ctx, C, Then) << '\n';
}

std::unique_ptr<Rule> fvs::negateTrigger(const Unit &U) {
  const auto *R = dyn_cast<Rule>(&U);
  if (!R || !readsOnlyTheLog(*R))
    return nullptr;
  auto Bare = std::make_unique<Rule>(*R);
  Bare->Purpose = Role::Rule;
  for (Clause &C : Bare->Clauses)
    C.Consequents.clear();
  return Bare;
}
