//===- HOA.cpp - The Hanoi Omega-Automata format --------------------------===//
//
// A dimension that is not Boolean has a proposition for each class of its
// values. The alias @letter, which is part of every label, says that these and
// the events exclude each other, so the rest of a label need not.
//
//===----------------------------------------------------------------------===//

#include "fvs/Format/HOA.h"
#include "Bulk.h"
#include "fvs/IR/LabelPrinter.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringSet.h"

using namespace fvs;

/// A dimension with more values is cut only where some label cuts it.
static constexpr uint64_t MostValuesNamed = 64;

template <typename Stream> static void printQuoted(Stream &OS, StringRef Text) {
  OS << '"';
  for (char C : Text)
    OS << (C == '"' || C == '\\' ? "\\" : "") << C;
  OS << '"';
}

namespace {

class Encoding : public LabelFormulas {
public:
  Encoding(Module &M, ArrayRef<Label> Labels);

  /// What stands between an edge's brackets.
  std::string edgeLabel(Label L);

  std::vector<std::string> Propositions;
  std::string Aliases;

private:
  /// The proposition First + I holds from Lows[I] up to the next. A Boolean
  /// has one proposition, and no Lows.
  struct Classes {
    unsigned First = 0;
    std::vector<Value> Lows;
  };

  void addTests(DimId D, Intervals Values,
                SmallVectorImpl<Formula> &Tests) override;
  uint64_t countTests(DimId D, Intervals Values) override;
  std::string define(StringRef Text) override;

  void addProposition(std::string Name);
  void findCuts(ArrayRef<Label> Labels);
  void addDimension(DimId D);
  std::string describe(DimId D, Value Low, Value High);
  /// Formulas for "none holds" and "exactly one holds".
  std::pair<Formula, Formula> count(unsigned First, unsigned Size);
  Formula shorten(const Formula &F) {
    return F.Size > 8 ? Formula{define(F.Text)} : F;
  }

  llvm::DenseMap<DimId, Classes> Dims;
  llvm::StringSet<> Taken;
  unsigned NumAliases = 0;
  Formula NoEvent;
  bool IsConstrained = false;
};

} // namespace

std::string Encoding::define(StringRef Text) {
  std::string Name = "@a" + std::to_string(NumAliases++);
  Aliases += ("Alias: " + Name + " " + Text + "\n").str();
  return Name;
}

void Encoding::addProposition(std::string Name) {
  while (!Taken.insert(Name).second)
    Name += '\'';
  Propositions.push_back(std::move(Name));
}

std::pair<LabelFormulas::Formula, LabelFormulas::Formula>
Encoding::count(unsigned First, unsigned Size) {
  if (Size == 0)
    return {{"t"}, {"f"}};
  if (Size == 1)
    return {{"!" + std::to_string(First)}, {std::to_string(First)}};
  auto [NoLeft, OneLeft] = count(First, Size / 2);
  auto [NoRight, OneRight] = count(First + Size / 2, Size - Size / 2);
  Formula Left = join({OneLeft, NoRight}, Formula::Conjunction);
  Formula Right = join({NoLeft, OneRight}, Formula::Conjunction);
  return {shorten(join({NoLeft, NoRight}, Formula::Conjunction)),
          shorten(join({Left, Right}, Formula::Disjunction))};
}

void Encoding::findCuts(ArrayRef<Label> Labels) {
  llvm::DenseSet<Label> Seen;
  for (SmallVector<Label> Work(Labels); !Work.empty();) {
    Label L = Work.pop_back_val();
    if (M.Labels.isLeaf(L) || !Seen.insert(L).second)
      continue;
    for (Diagram::Arc A : M.Labels.arcs(L)) {
      if (M.Labels.dimension(L) != Letters::EventDim)
        Dims[M.Labels.dimension(L)].Lows.push_back(A.Low);
      Work.push_back(A.Child);
    }
  }
}

std::string Encoding::describe(DimId D, Value Low, Value High) {
  const Type &T = *M.Labels.describe(D).Ty;
  auto Spell = [&](Value Code) {
    return M.Ctx.str(T, *M.Labels.decode(D, Code));
  };
  if (!T.isInterval() && High == INT64_MAX)
    return " == any other";
  if (Low == High)
    return " == " + Spell(Low);
  if (Low == INT64_MIN)
    return " <= " + Spell(High);
  return High == INT64_MAX ? " >= " + Spell(Low)
                           : " in " + Spell(Low) + ".." + Spell(High);
}

void Encoding::addDimension(DimId D) {
  const Dimension &Meaning = M.Labels.describe(D);
  Classes &Own = Dims[D];
  Own.First = Propositions.size();
  if (Meaning.Ty->K == Type::Bool) {
    Own.Lows.clear();
    bool IsPlain = Meaning.Sig && Meaning.Args.empty() && Meaning.Path.empty();
    return addProposition(IsPlain ? Meaning.Sig->Name.str() : M.Labels.name(D));
  }
  auto [Low, High] = M.Labels.domain(D);
  if (uint64_t(High) - uint64_t(Low) < MostValuesNamed)
    for (Value I = 0; I <= High - Low; ++I)
      Own.Lows.push_back(Low + I);
  llvm::sort(Own.Lows);
  Own.Lows.erase(llvm::unique(Own.Lows), Own.Lows.end());
  for (auto [I, From] : llvm::enumerate(Own.Lows))
    addProposition(M.Labels.name(D) + describe(D, From,
                                               I + 1 == Own.Lows.size()
                                                   ? High
                                                   : Own.Lows[I + 1] - 1));
}

Encoding::Encoding(Module &M, ArrayRef<Label> Labels) : LabelFormulas(M) {
  AndText = " & ";
  OrText = " | ";
  TrueText = "t";
  FalseText = "f";

  SmallVector<Formula> Constraints;
  ArrayRef<const Event *> Events = M.Symbols.events();
  for (const Event *E : Events)
    addProposition(E->Name.str());
  auto [None, One] = count(0, Events.size());
  NoEvent = None;
  if (Events.size() > 1)
    Constraints.push_back(join({None, One}, Formula::Disjunction));

  std::vector<DimId> Order;
  for (const Signal *S : M.Symbols.signals())
    if (!S->isGhost() && S->Ty->K == Type::Bool && S->Params.empty())
      Order.push_back(M.Labels.observation(*S));
  llvm::DenseSet<DimId> Plain(Order.begin(), Order.end());
  for (DimId D : M.Labels.support(Labels))
    if (D != Letters::EventDim && !Plain.contains(D))
      Order.push_back(D);
  findCuts(Labels);

  for (DimId D : Order) {
    addDimension(D);
    unsigned First = Dims[D].First;
    bool IsBool = Dims[D].Lows.empty();
    auto [Unset, Set] = count(First, Propositions.size() - First);
    if (const Event *E = M.Labels.describe(D).Ev) {
      // An argument has no value at the steps of other events.
      Formula Own = {std::to_string(E->Index)};
      Constraints.push_back(
          IsBool ? join({Own, Unset}, Formula::Disjunction)
                 : join({join({Own, Set}, Formula::Conjunction),
                         join({negate(Own), Unset}, Formula::Conjunction)},
                        Formula::Disjunction));
    } else if (!IsBool) {
      Constraints.push_back(Set);
    }
  }
  IsConstrained = !Constraints.empty();
  if (IsConstrained)
    Aliases +=
        "Alias: @letter " + join(Constraints, Formula::Conjunction).Text + "\n";
}

uint64_t Encoding::countTests(DimId D, Intervals Values) {
  if (D == Letters::EventDim)
    return LabelFormulas::countTests(D, Values);
  const std::vector<Value> &Lows = Dims[D].Lows;
  uint64_t Count = 0;
  for (auto [Low, High] : Values)
    Count += llvm::upper_bound(Lows, High) - llvm::lower_bound(Lows, Low);
  return Count;
}

void Encoding::addTests(DimId D, Intervals Values,
                        SmallVectorImpl<Formula> &Tests) {
  if (D == Letters::EventDim) {
    Value Other = M.Symbols.events().size();
    for (auto [Low, High] : Values)
      for (Value V = Low; V <= std::min(High, Other); ++V)
        Tests.push_back(V == Other ? NoEvent : Formula{std::to_string(V)});
    return;
  }
  const Classes &Own = Dims[D];
  if (Own.Lows.empty())
    return Tests.push_back({std::to_string(Own.First)});
  for (auto [Low, High] : Values)
    for (auto It = llvm::lower_bound(Own.Lows, Low);
         It != Own.Lows.end() && *It <= High; ++It)
      Tests.push_back({std::to_string(Own.First + (It - Own.Lows.begin()))});
}

std::string Encoding::edgeLabel(Label L) {
  if (!IsConstrained)
    return text(L).str();
  if (L == TrueLabel)
    return "@letter";
  // With an alias for each label, a reader does this conjunction only once.
  return define(join({formula(L), {"@letter"}}, Formula::Conjunction).Text);
}

static void printAcceptance(raw_ostream &OS, const Acceptance &Accept) {
  if (Accept.isConstant())
    OS << "acc-name: " << (Accept == Acceptance::all() ? "all\n" : "none\n");
  else if (Accept == Acceptance::inf(0))
    OS << "acc-name: Buchi\n";
  else if (Accept == Acceptance::fin(0))
    OS << "acc-name: co-Buchi\n";
  Accept.print(OS << "Acceptance: " << Accept.numMarks() << ' ');
  OS << '\n';
}

void fvs::writeHOA(Module &M, const Graph &G, StringRef Name,
                   ArrayRef<StringRef> StateNames, raw_ostream &OS) {
  assert(!G.hasInternalEdges() && "HOA has no internal steps");
  std::vector<Label> Labels = G.labels();
  Encoding Code(M, Labels);
  llvm::DenseMap<Label, std::string> Texts(Labels.size());
  for (Label L : Labels)
    Texts[L] = "[" + Code.edgeLabel(L) + "] ";

  printQuoted(OS << "HOA: v1\nname: ", Name);
  OS << "\nStates: " << G.numStates() << '\n';
  for (StateId S : G.Starts)
    OS << "Start: " << S << '\n';
  OS << "AP: " << Code.Propositions.size();
  for (const std::string &Proposition : Code.Propositions)
    printQuoted(OS << ' ', Proposition);
  OS << '\n' << Code.Aliases;
  printAcceptance(OS, G.Accept);
  OS << "properties: trans-labels explicit-labels trans-acc\n--BODY--\n";
  MarkSet Used = G.Accept.marks();
  writeStates(G, OS, [&](LineWriter &Out, StateId S) {
    Out << "State: " << S;
    if (!StateNames.empty())
      printQuoted(Out << ' ', StateNames[S]);
    Out << '\n';
    for (Edge E : G.edges(S)) {
      Out << Texts.at(E.On) << E.To;
      MarkSet Marks = E.Marks & Used;
      for (MarkSet Left = Marks; Left; Left &= Left - 1)
        Out << (Left == Marks ? " {" : " ")
            << uint32_t(llvm::countr_zero(Left));
      Out << (Marks ? "}\n" : "\n");
    }
  });
  OS << "--END--\n";
}
