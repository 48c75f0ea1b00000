//===- LabelPrinter.cpp - Labels as Boolean formulas ----------------------===//

#include "fvs/IR/LabelPrinter.h"
#include "fvs/Support/Lexer.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;
using Interval = Diagram::Interval;

/// A formula with more atoms gets a name.
static constexpr size_t MostAtomsInline = 16;

LabelFormulas::~LabelFormulas() = default;

LabelFormulas::Formula LabelFormulas::join(ArrayRef<Formula> Parts,
                                           Formula::Shape Operator) const {
  bool IsAnd = Operator == Formula::Conjunction;
  if (Parts.empty())
    return {(IsAnd ? TrueText : FalseText).str()};
  if (Parts.size() == 1)
    return Parts[0];
  Formula Result = {"", Operator, 0};
  for (const Formula &Part : Parts) {
    if (Result.Size)
      Result.Text += IsAnd ? AndText : OrText;
    Result.Text += Part.Top > Operator ? "(" + Part.Text + ")" : Part.Text;
    Result.Size += Part.Size;
  }
  return Result;
}

LabelFormulas::Formula LabelFormulas::negate(const Formula &F) {
  return {F.Top == Formula::Atom ? "!" + F.Text : "!(" + F.Text + ")",
          Formula::Atom, F.Size};
}

uint64_t LabelFormulas::countTests(DimId D, Intervals Values) {
  uint64_t Count = 0;
  Value Other = M.Symbols.events().size();
  for (auto [Low, High] : Values) {
    if (D == Letters::EventDim)
      High = std::min(High, Other);
    Count =
        llvm::SaturatingAdd<uint64_t>(Count, uint64_t(High) - uint64_t(Low), 1);
  }
  return Count;
}

/// The letters that go from \p L to \p Child. The test must hold \p Inside, and
/// must not \p Outside.
LabelFormulas::Formula LabelFormulas::buildTerm(Label L, Label Child,
                                                Intervals Inside,
                                                Intervals Outside) {
  DimId D = M.Labels.dimension(L);
  SmallVector<Formula, 2> Factors, Tests;
  ArrayRef<const Event *> Events = M.Symbols.events();
  bool IsEvent = D == Letters::EventDim;
  if (IsEvent && Inside.size() == 1 && Inside[0].Low == Inside[0].High &&
      uint64_t(Inside[0].Low) < Events.size())
    if (std::optional<Formula> F = withArguments(*Events[Inside[0].Low], Child))
      Factors.push_back(std::move(*F));

  if (Factors.empty() && !Outside.empty()) {
    // People name events, and a Boolean by its true value. They would rather
    // say which events do not happen than speak of the other step.
    uint64_t For = countTests(D, Inside), Against = countTests(D, Outside);
    bool IsNegative = Against < For;
    if (IsEvent)
      IsNegative = Inside.back().High == M.Labels.domain(D).High
                       ? Against <= For + 2
                       : Against + 2 < For;
    else if (M.Labels.describe(D).Ty->K == Type::Bool)
      IsNegative = Inside[0].Low == 0;
    addTests(D, IsNegative ? Outside : Inside, Tests);
    Formula Test = join(Tests, Formula::Disjunction);
    Factors.push_back(IsNegative ? negate(Test) : Test);
  }
  if (Child != TrueLabel)
    Factors.push_back(formula(Child));
  return join(Factors, Formula::Conjunction);
}

LabelFormulas::Formula LabelFormulas::build(Label L) {
  if (L <= TrueLabel)
    return {(L ? TrueText : FalseText).str()};
  llvm::MapVector<Label, SmallVector<Interval, 2>> Groups;
  ArrayRef<Diagram::Arc> Arcs = M.Labels.arcs(L);
  for (auto [I, A] : llvm::enumerate(Arcs))
    if (A.Child != FalseLabel)
      Groups[A.Child].push_back(M.Labels.values(L, I));

  SmallVector<Formula> Terms;
  for (auto &[Child, Inside] : Groups) {
    // Where the label is true anyway, a term may hold or not: `p || q`.
    SmallVector<Interval> Outside;
    for (auto [I, A] : llvm::enumerate(Arcs))
      if (A.Child != Child && A.Child != TrueLabel)
        Outside.push_back(M.Labels.values(L, I));
    Formula Term = buildTerm(L, Child, Inside, Outside);
    Terms.insert(Child == TrueLabel ? Terms.begin() : Terms.end(), Term);
  }
  return join(Terms, Formula::Disjunction);
}

const LabelFormulas::Formula &LabelFormulas::formula(Label L) {
  if (auto It = Known.find(L); It != Known.end())
    return It->second;
  Formula F = build(L);
  if (F.Size > MostAtomsInline)
    F = {define(F.Text)};
  return Known[L] = std::move(F);
}

std::string LabelPrinter::spellEvent(const Event *E) {
  std::string Text = E ? "" : "_";
  llvm::raw_string_ostream OS(Text);
  if (E)
    printName(OS, E->Name);
  return Text;
}

LabelFormulas::Formula LabelPrinter::spellDimension(DimId D) {
  if (M.Labels.describe(D).K == Dimension::Predicate)
    return {"(" + M.Labels.name(D) + ")"};
  return {M.Labels.name(D)};
}

uint64_t LabelPrinter::countTests(DimId D, Intervals Values) {
  if (D == Letters::EventDim)
    return LabelFormulas::countTests(D, Values);
  const Type &T = *M.Labels.describe(D).Ty;
  if (T.isInteger()) {
    // One value is simpler than a range of them.
    auto IsRange = [](Interval I) { return I.Low != I.High; };
    return 2 * Values.size() + llvm::count_if(Values, IsRange);
  }
  if (Values.back().High == INT64_MAX)
    return UINT64_MAX;
  return LabelFormulas::countTests(D, Values);
}

void LabelPrinter::addTests(DimId D, Intervals Values,
                            SmallVectorImpl<Formula> &Tests) {
  if (D == Letters::EventDim) {
    ArrayRef<const Event *> Events = M.Symbols.events();
    Value Other = Events.size();
    for (auto [Low, High] : Values)
      for (Value V = Low; V <= std::min(High, Other); ++V)
        Tests.push_back({spellEvent(V == Other ? nullptr : Events[V])});
    return;
  }
  const Type &T = *M.Labels.describe(D).Ty;
  Formula Place = spellDimension(D);
  if (T.K == Type::Bool)
    return Tests.push_back(Place);
  auto Add = [&](StringRef Operator, const Twine &Right) {
    Tests.push_back(
        {(Place.Text + Operator + Right).str(), Formula::Comparison});
    if (Operator == " == ")
      Opposites[Tests.back().Text] = (Place.Text + " != " + Right).str();
  };
  for (auto [Low, High] : Values) {
    if (!T.isInteger())
      for (Value Code = Low; Code <= High; ++Code)
        Add(" == ", spellValue(T, *M.Labels.decode(D, Code)));
    else if (Low == High)
      Add(" == ", Twine(Low));
    else if (Low == T.Low)
      Add(" <= ", Twine(High));
    else if (High == T.High)
      Add(" >= ", Twine(Low));
    else
      Add(" in ", Twine(Low) + ".." + Twine(High));
  }
  // Such values are numbered as they were met, which means nothing.
  if (!T.isInterval() && !M.Ctx.canList(T))
    llvm::sort(Tests, [](auto &A, auto &B) { return A.Text < B.Text; });
}

std::optional<LabelFormulas::Formula>
LabelPrinter::withArguments(const Event &E, Label &Rest) {
  SmallVector<std::string> Args(E.Params.size(), "_");
  Label Start = Rest;
  while (!M.Labels.isLeaf(Rest)) {
    DimId D = M.Labels.dimension(Rest);
    const Dimension &Meaning = M.Labels.describe(D);
    ArrayRef<Diagram::Arc> Arcs = M.Labels.arcs(Rest);
    auto IsTaken = [](Diagram::Arc A) { return A.Child != FalseLabel; };
    const Diagram::Arc *Taken = llvm::find_if(Arcs, IsTaken);
    if (Meaning.Ev != &E || !Meaning.Path.empty() ||
        llvm::count_if(Arcs, IsTaken) != 1 ||
        M.Labels.values(Rest, Taken - Arcs.begin()).High != Taken->Low)
      break;
    Args[Meaning.Param] =
        spellValue(*Meaning.Ty, *M.Labels.decode(D, Taken->Low));
    Rest = Taken->Child;
  }
  if (Rest == Start)
    return std::nullopt;
  return Formula{spellEvent(&E) + "(" + llvm::join(Args, ", ") + ")"};
}

std::string LabelPrinter::define(StringRef Text) {
  std::string Name = "^" + std::to_string(Definitions.size() + 1);
  Definitions.push_back((Name + " = " + Text).str());
  return Name;
}

LabelFormulas::Formula LabelPrinter::negate(const Formula &F) {
  if (auto It = Opposites.find(F.Text); It != Opposites.end())
    return {It->second, Formula::Comparison};
  return LabelFormulas::negate(F);
}
