//===- Systems.cpp - Systems that a monitor runs as the trace goes by -----===//
//
// A system that is too large for a table becomes a tree of terms, which
// Runtime/Runner.inc follows as lib/Monitor's Follower does. Its leaves are
// automata with variables; step patterns and flat automata are made into such.
//
//===----------------------------------------------------------------------===//

#include "Automata.h"
#include "Parts.h"
#include "RuntimeText.inc"
#include "fvs/Engine/System.h"
#include "fvs/IR/Composition.h"
#include "fvs/Monitor/SafeStates.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;
using namespace fvs::cpp;

namespace {

/// A Term of the runtime.
struct Row {
  StringRef Kind = "Leaf";
  size_t First = 0, Size = 0, Which = 0;
  Value Least = 0, Greatest = 0;
  bool IsNullable = false, IsEndless = false;
  llvm::BitVector Offers;
};

class SystemWriter {
public:
  SystemWriter(Module &M, Values &Spell) : M(M), Ctx(M.Ctx), Spell(Spell) {}

  Error add(const Unit &U, uint32_t Name, Parts &Out);
  void finish(Parts &Out);

private:
  const Expr *exprOf(Label L);
  GuardedAutomaton withGuards(const Automaton &Flat);
  size_t addLeaf(const GuardedAutomaton &A);
  Expected<Row> operand(const Unit &U);
  Row binding(const Row &Pattern, const Expr &Test, const Variable &Var);
  Row pattern(const Term &T);
  Expected<Row> build(const Term &T);
  const Expr *withArguments(const Expr *E);
  /// Returns the position of the first.
  size_t addRows(ArrayRef<Row> More);
  std::string digits(const llvm::BitVector &Bits, size_t Size) const;

  Module &M;
  Context &Ctx;
  Values &Spell;
  std::vector<std::string> Rows;
  llvm::DenseMap<const Unit *, Row> Operands;
  /// What a machine's parameters and `let` variables stand for.
  llvm::DenseMap<const Variable *, const Expr *> Meanings;
  llvm::DenseMap<const Variable *, size_t> Lets;
  size_t NumLeaves = 0, NumSystems = 0;
  bool HasHiddenSteps = false;
  std::string Functions, ValueCases;
};

} // namespace

std::string SystemWriter::digits(const llvm::BitVector &Bits,
                                 size_t Size) const {
  std::string Text(Size, '0');
  for (unsigned I : Bits.set_bits())
    Text[I] = '1';
  return quote(Text);
}

size_t SystemWriter::addRows(ArrayRef<Row> More) {
  for (const Row &R : More)
    Rows.push_back(code("{Term::$0, $1, $2, $3, $4, $5, $6, $7, $8}", R.Kind,
                        R.First, R.Size, R.Which, integer(R.Least),
                        integer(R.Greatest), R.IsNullable, R.IsEndless,
                        digits(R.Offers, M.Symbols.events().size())));
  return Rows.size() - More.size();
}

/// \p L, which does not test the event.
const Expr *SystemWriter::exprOf(Label L) {
  Letters &Labels = M.Labels;
  ExprBuilder B(Ctx);
  if (Labels.isLeaf(L))
    return B.boolean(L == TrueLabel);
  DimId D = Labels.dimension(L);
  Dimension Meaning = Labels.describe(D);
  auto Choose = [&](const Expr *Test, Label Then, const Expr *Else) {
    return B.test(Expr::Conditional, {Test, exprOf(Then), Else});
  };
  if (Meaning.Test)
    return Choose(Meaning.Test, Labels.child(L, 1), exprOf(Labels.child(L, 0)));
  const Expr *Part = partOf(Ctx, Meaning);
  SmallVector<Diagram::Arc> Arcs(Labels.arcs(L));
  const Expr *Result = exprOf(Arcs.back().Child);
  if (Meaning.Ty->isInterval()) {
    for (size_t I = Arcs.size() - 1; I; --I)
      Result = Choose(
          B.test(Expr::Less, {Part, B.constant(Meaning.Ty, Arcs[I].Low)}),
          Arcs[I - 1].Child, Result);
    return Result;
  }
  for (Value Code = 0; Code < Arcs.back().Low; ++Code)
    if (Labels.child(L, Code) != Arcs.back().Child)
      Result = Choose(
          B.test(Expr::Equal,
                 {Part, B.constant(Meaning.Ty, *Labels.decode(D, Code))}),
          Labels.child(L, Code), Result);
  return Result;
}

GuardedAutomaton SystemWriter::withGuards(const Automaton &Flat) {
  ExprBuilder B(Ctx, Flat.Loc);
  Letters &Labels = M.Labels;
  GuardedAutomaton A;
  A.Loc = Flat.Loc;
  for (StateId S : Flat.G.states()) {
    A.States.push_back({.IsStart = llvm::is_contained(Flat.G.Starts, S),
                        .Final = B.boolean(Flat.G.isFinal(S))});
    for (Edge E : Flat.G.edges(S)) {
      if (E.On == InternalLabel) {
        A.Transitions.push_back({S, E.To});
        continue;
      }
      for (const Event *Ev : M.Symbols.events()) {
        Label On = Labels.dimension(E.On) == Letters::EventDim
                       ? Labels.child(E.On, Ev->Index)
                       : E.On;
        if (On != FalseLabel)
          A.Transitions.push_back({S, E.To, {}, Ev, false, false, exprOf(On)});
      }
    }
  }
  for (const Fault &F : Flat.Faults)
    if (F.Invariant.empty()) {
      Expr *Fails = B.make(Expr::Fail, Ctx.boolType());
      Fails->Text = F.Message;
      A.Transitions.push_back({.From = F.State, .Guard = Fails});
    }
  return A;
}

size_t SystemWriter::addLeaf(const GuardedAutomaton &A) {
  Functions += spellAutomaton(M, A, NumLeaves, Spell);
  return NumLeaves++;
}

Expected<Row> SystemWriter::operand(const Unit &U) {
  if (Operands.contains(&U))
    return Operands[&U];
  Expected<std::unique_ptr<System>> Sys = System::create(M, U);
  if (!Sys)
    return Sys.takeError();
  HasHiddenSteps |= (*Sys)->hasInternalSteps();
  Row R;
  uint64_t NumStarts = 0;
  if (Error E = (*Sys)->forEachStart([&](const Successor &Start) -> Error {
        if (++NumStarts > Context::MaxListedValues)
          return limitError("'" + U.Name + "' has too many start states");
        if (Start.Fault && Start.Fault->K != Failure::ModelError)
          return limitError(Start.Fault->Message);
        R.IsNullable |= !Start.Fault && (*Sys)->isFinal(Start.To).Val;
        return Error::success();
      }))
    return E;
  const auto *Flat = dyn_cast<Automaton>(&U);
  R.Which =
      Flat ? addLeaf(withGuards(*Flat)) : addLeaf(cast<GuardedAutomaton>(U));
  return Operands[&U] = R;
}

/// \p Pattern, with the label \p Test, after it has given \p Var a value. If
/// there are too many to try, that is the one that the step has for it.
Row SystemWriter::binding(const Row &Pattern, const Expr &Test,
                          const Variable &Var) {
  Solution Fixed;
  Conjuncts All;
  addConjuncts(&Test, All);
  for (const Expr *E : All)
    for (unsigned Side = 0; E->K == Expr::Equal && Side != 2; ++Side) {
      const Expr *Place = E->Ops[Side];
      while (Place->K == Expr::Convert)
        Place = Place->Ops[0];
      if (!Fixed.Source && Place->K == Expr::Read && Place->Var == &Var)
        Fixed.Source = E->Ops[1 - Side];
    }
  auto Offer = [&](StringRef Each) {
    return code("To(Config::of<$0>($1));", Spell.type(*Var.Ty), Each);
  };
  std::string Text =
      code("fail<bool>($0);",
           quote(("'" + Var.Name +
                  "' has too many values to try, so its first use must be a "
                  "whole argument")
                     .str()));
  if (bool IsLarge = isLarge(Ctx, *Var.Ty); !IsLarge || Fixed.Source)
    Text =
        forEachValue(Ctx, Spell, IsLarge ? Fixed : Solution(), *Var.Ty, Offer);
  Row R = Pattern;
  R.Kind = "Binds";
  R.First = addRows(Pattern);
  R.Size = 1;
  R.Which = Lets[&Var];
  ValueCases += code("case $0:\n$1\nbreak;\n", R.First, Text);
  return R;
}

const Expr *SystemWriter::withArguments(const Expr *E) {
  return ExprBuilder(Ctx, E->Loc).rewrite(E, [&](const Expr &Leaf) {
    return Leaf.K == Expr::Read ? Meanings.lookup(Leaf.Var) : nullptr;
  });
}

Row SystemWriter::pattern(const Term &T) {
  const Expr *Test = withArguments(T.Test);
  Row R{.Offers = T.offers(M.Symbols)};
  GuardedAutomaton A;
  A.Loc = T.Loc;
  A.States = {{.IsStart = true}, {.Final = ExprBuilder(Ctx).boolean(true)}};
  for (unsigned Index : R.Offers.set_bits())
    A.Transitions.push_back(
        {.To = 1, .Ev = M.Symbols.events()[Index], .Guard = Test});
  R.Which = addLeaf(A);
  SmallVector<const Variable *> Read;
  Test->walk([&](const Expr &E) {
    if (E.K == Expr::Read && Lets.contains(E.Var) &&
        !llvm::is_contained(Read, E.Var))
      Read.push_back(E.Var);
  });
  for (const Variable *Var : llvm::reverse(Read))
    R = binding(R, *Test, *Var);
  return R;
}

Expected<Row> SystemWriter::build(const Term &T) {
  if (T.K == Term::Step)
    return pattern(T);
  if (T.K == Term::Reference || T.K == Term::Offering) {
    const auto *Inner = llvm::dyn_cast_if_present<Composition>(T.Target);
    for (size_t I = 0; Inner && I != T.Args.size(); ++I) {
      const Expr *Val = withArguments(T.Args[I]);
      Meanings[Inner->Params[I]] = Val;
    }
    Expected<Row> R = Inner       ? build(Inner->Root)
                      : !T.Target ? build(T.Operands[0])
                                  : operand(T.Lowered ? *T.Lowered : *T.Target);
    if (!R)
      return R;
    R->IsEndless |= Inner && Inner->Shows.IsEndless;
    R->IsNullable |= R->IsEndless;
    R->Offers = T.offers(M.Symbols);
    return R;
  }
  static constexpr StringRef Kinds[] = {
      "",       "Together", "Shared", "Interleaved", "Permutation",
      "Choice", "Sequence", "",       "Let",         "Repeat"};
  Row R{.Kind = Kinds[T.K],
        .Size = T.Operands.size(),
        .Least = T.Min,
        .Greatest = T.Max == Term::Unbounded ? INT64_MAX : T.Max,
        .Offers = T.offers(M.Symbols)};
  if (T.K == Term::Let) {
    // Each copy of a machine has variables of its own.
    const Variable *Own = Ctx.create(*T.Var);
    Meanings[T.Var] = ExprBuilder(Ctx, T.Loc).read(Own);
    R.Which = Lets.size();
    Lets[Own] = R.Which;
    Spell.Locals[Own] = code("let<$0>($1)", Spell.type(*Own->Ty), R.Which);
  }
  SmallVector<Row> Inner;
  for (const Term &Operand : T.Operands)
    if (Error E = build(Operand).moveInto(Inner.emplace_back()))
      return E;
  size_t NumNullable = llvm::count_if(Inner, std::mem_fn(&Row::IsNullable));
  R.IsNullable = (T.K == Term::Repeat && !T.Min) ||
                 NumNullable >= (T.K == Term::Choice ? 1 : Inner.size());
  R.First = addRows(Inner);
  return R;
}

Error SystemWriter::add(const Unit &U, uint32_t Name, Parts &Out) {
  // This refuses a machine that is too large to write out.
  if (Error E = System::create(M, U).takeError())
    return E;
  Row Root;
  if (Error E = build({.Target = &U}).moveInto(Root))
    return E;
  llvm::BitVector Safe = findSafeStates(M.Ctx, U);
  std::string Follow = code("  if (Systems Run(State, $0, $1); !Run.",
                            addRows(Root), digits(Safe, Safe.size()));
  std::string Stop = code("    stopSystem(State, $0, Run.Fault);\n", Name);
  size_t Index = NumSystems++;
  Out.Members += code("  Runs System$0;\n", Index);
  Out.Start += code("$0start(State.System$1))\n$2", Follow, Index, Stop);
  Out.Step += code("$0advance(State.System$1, Column, Arguments))\n$2", Follow,
                   Index, Stop);
  Out.Finish += code(
      "  if (!State.System$0.IsFinal)\n    blame(Pending, $1);\n", Index, Name);
  return Error::success();
}

/// \p Text, with each line indented by the braces that are open.
static std::string indent(StringRef Text) {
  std::string Result;
  ptrdiff_t Depth = 0;
  for (StringRef Line : llvm::split(Text, '\n')) {
    if (!Line.empty())
      Result.append(2 * std::max<ptrdiff_t>(Depth - (Line[0] == '}'), 0), ' ');
    Result += Line.str() + "\n";
    Depth += Line.count('{') - Line.count('}');
  }
  return Result;
}

void SystemWriter::finish(Parts &Out) {
  Spell.Headers.insert({"functional", "map", "memory", "optional", "set",
                        "type_traits", "vector"});
  Out.Tables += code("\n$0\n$1\ninline constexpr Term AllTerms[] = $2;\n",
                     StatementsText, RunnerText, braces(Rows));
  auto Cases = [&](StringRef Call) {
    std::string Text;
    for (size_t I : llvm::seq(NumLeaves))
      Text += code("case $0: return $1;\n", I, code(Call, I));
    return Text;
  };
  Out.Functions += indent(code(
      R"(struct Systems final : Runner {
const Core &State;
Systems(const Core &Of, std::size_t Top, const char *Safe)
    : Runner(AllTerms, Top, Safe, $0), State(Of) {}

$1bool hasHiddenSteps() const override { return $2; }
void startLeaf(std::size_t Which, const Sink &To) override {
switch (Which) {
$3default: break;
}
}
void moveLeaf(std::size_t Which, const Config &Before, const Sink &To) override {
switch (Which) {
$4default: break;
}
}
bool isLeafFinal(std::size_t Which, const Config &Before) override {
switch (Which) {
$5default: return false;
}
}
void offerValues(std::size_t Which, [[maybe_unused]] const Sink &To) override {
switch (Which) {
$6default: break;
}
}
};

inline void stopSystem(Core &State, Name System, const char *Why) {
blame(State.Blamed, System);
State.Error = State.Error ? State.Error : Why;
}
)",
      Lets.size(), Functions, HasHiddenSteps, Cases("start$0(To)"),
      Cases("move$0(Before, To)"), Cases("isFinal$0(Before)"), ValueCases));
}

Error cpp::addSystems(Module &M,
                      ArrayRef<std::pair<const Unit *, uint32_t>> Systems,
                      Values &Spell, Parts &Out) {
  SystemWriter Writer(M, Spell);
  for (auto [U, Name] : Systems)
    if (Error E = Writer.add(*U, Name, Out))
      return E;
  Writer.finish(Out);
  return Error::success();
}
