//===- DataMachines.cpp - Code for the rules that read data ---------------===//
//
// The diagrams become tables, and their dimensions and the ghosts' clauses the
// members of a struct Eval. It steps them just as lib/Monitor's Stepper does.
//
//===----------------------------------------------------------------------===//

#include "Parts.h"
#include "RuntimeText.inc"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;
using namespace fvs::cpp;

namespace {

class DataEmitter {
public:
  DataEmitter(const Plan &P, Values &Spell, Parts &Out)
      : P(P), Labels(P.M.Labels), Spell(Spell), Out(Out) {}

  void addGhost(const GhostPlan &Ghost, uint32_t Reader);
  void addMachine(const NamedMachine &One, size_t Index);
  void addSignal(const Signal &S);
  void finish();

private:
  int32_t diagram(Label L);
  /// Returns the position of the first in the table of slices.
  size_t addSlices(ArrayRef<Slice> New, ArrayRef<std::string> Trees);
  std::string naming(const Slice &S);
  std::string allValues(const Type &T, StringRef Into);
  std::string inColumns(const llvm::BitVector &Columns) const;
  std::string clauses(const GhostPlan &Ghost,
                      function_ref<std::string(const Expr &)> Result);
  /// Records that \p Statement adds to `Used` some codes of type \p T.
  void keep(const Type &T, const std::string &Statement) {
    if (!T.isInterval())
      Kept[Spell.pool(T)] += "      " + Statement + "\n";
  }

  const Plan &P;
  Letters &Labels;
  Values &Spell;
  Parts &Out;

  llvm::DenseMap<Label, int32_t> Numbers;
  std::vector<std::string> Nodes, Arcs, SliceRows;
  /// For each dimension that is tested, where its last arc starts.
  std::map<DimId, Value> Dimensions;
  std::vector<const Slice *> Slices;
  std::map<std::string, std::string> Kept;
  /// Definitions, members of Eval, and the phases of its functions.
  std::string Tables, Methods, Start, Prepare, Step, Commit, Look, Finish;
};

} // namespace

static std::string mask(Instances::Mask Bits) {
  return Bits ? "0x" + llvm::utohexstr(Bits) + "u" : "0";
}

int32_t DataEmitter::diagram(Label L) {
  if (Labels.isLeaf(L))
    return Labels.leafNumber(L);
  if (auto It = Numbers.find(L); It != Numbers.end())
    return It->second;
  SmallVector<std::string> Own;
  for (const Diagram::Arc &A : Labels.arcs(L))
    Own.push_back(code("{$0, $1}", integer(A.Low), diagram(A.Child)));
  Value &Last = Dimensions[Labels.dimension(L)];
  Last = std::max(Last, Labels.arcs(L).back().Low);
  Nodes.push_back(
      code("{$0, $1, $2}", Labels.dimension(L), Arcs.size(), Own.size()));
  llvm::append_range(Arcs, Own);
  return Numbers[L] = ~int32_t(Nodes.size() - 1);
}

std::string DataEmitter::inColumns(const llvm::BitVector &Columns) const {
  SmallVector<std::string> Tests;
  for (unsigned Column : Columns.set_bits())
    if (Column != P.lookColumn())
      Tests.push_back(code("Column == $0", Column));
  if (Tests.size() == P.lookColumn() || Tests.size() > 8)
    return "";
  return code("if ($0) ", Tests.empty() ? "false" : llvm::join(Tests, " || "));
}

size_t DataEmitter::addSlices(ArrayRef<Slice> New,
                              ArrayRef<std::string> Trees) {
  for (auto [Depth, S] : llvm::enumerate(New)) {
    SmallVector<std::string> Columns;
    for (const Slice::Column &C : S.Columns)
      Columns.push_back(code("{$0, $1, $2}", mask(C.Moving),
                             mask(C.NeedsTables), mask(C.NeedsAll)));
    SliceRows.push_back(code("{$0, $1, $2, $3}", Spell.bind(S), S.Count,
                             mask(S.Movable), braces(Columns)));
    Slices.push_back(&S);
    for (const std::string &Tree : Trees)
      keep(*S.Var->Ty, code("State.$0.values($1, Used);", Tree, Depth));
  }
  return Slices.size() - New.size();
}

/// A statement that appends the code of every value of \p T.
std::string DataEmitter::allValues(const Type &T, StringRef Into) {
  if (T.isInterval())
    return code("all($0, $1, [&](Int Each) { $2.push_back(Each); return true; "
                "});",
                integer(T.Low), integer(T.High), Into);
  std::string Text;
  for (Value V : P.M.Ctx.allValues(T))
    Text +=
        code("$0.push_back($1); ", Into, Spell.encode(T, Spell.constant(T, V)));
  return Text;
}

/// The statements that append to `Values` what a step names for \p S.
std::string DataEmitter::naming(const Slice &S) {
  const Type &T = *S.Var->Ty;
  std::string Text;
  auto Uses = [&](Instances::Mask Slice::Column::*Need) {
    return llvm::any_of(S.Columns, [&](auto &C) { return C.*Need != 0; });
  };
  if (Uses(&Slice::Column::NeedsAll))
    Text += code("      if (Rest & Here.NeedsAll) { $0 }\n",
                 allValues(T, "Values"));

  llvm::MapVector<std::pair<const Expr *, int>, llvm::BitVector> Terms;
  for (auto [Column, C] : llvm::enumerate(S.Columns))
    for (bool IsCollection : {false, true})
      for (const Expr *Term : IsCollection ? C.Collections : C.Terms)
        Terms.try_emplace({Term, IsCollection}, S.Columns.size())
            .first->second.set(Column);
  for (const auto &[Term, Columns] : Terms) {
    std::string Value = Spell.expression(*Term.first);
    Text += "      " + inColumns(Columns);
    if (Term.second)
      Text += code("all($0, [&](const $1 &Each) { Values.push_back($2); "
                   "return true; });\n",
                   Value, Spell.type(T), Spell.encode(T, "Each"));
    else
      Text +=
          code("offer(Values, [&] { return $0; });\n", Spell.encode(T, Value));
  }

  for (auto [Sig, Position] : S.Tables) {
    if (!Uses(&Slice::Column::NeedsTables))
      break;
    Text += "      if (Rest & Here.NeedsTables) { ";
    if (Sig->isGhost())
      Text +=
          code("State.$0.values($1, Values);", Spell.member(*Sig), Position);
    else if (Spell.arraySize(*Sig))
      Text += allValues(*Sig->Params[Position]->Ty, "Values");
    else
      Text += code("for (const auto &Entry : State.$0) "
                   "Values.push_back(Entry.first[$1]);",
                   Spell.member(*Sig), Position);
    Text += " }\n";
  }
  if (T.K == Type::Range)
    Text += code("      keepBetween(Values, $0, $1);\n", integer(T.Low),
                 integer(T.High));
  return Text;
}

/// The statements that return the value of the first clause that matches.
std::string
DataEmitter::clauses(const GhostPlan &Ghost,
                     function_ref<std::string(const Expr &)> Result) {
  std::string Text;
  for (const GhostClause &Clause : Ghost.Clauses)
    Text += code("    if (bool($0))\n      return $1;\n",
                 Spell.expression(*Clause.When), Result(*Clause.Val));
  return Text;
}

void DataEmitter::addGhost(const GhostPlan &Ghost, uint32_t Reader) {
  const Type &T = *Ghost.Sig->Ty;
  std::string Name = Spell.member(*Ghost.Sig), Ty = Spell.type(T);
  std::string Check = code("if (Failure) stop($0, Failure);", Reader);
  size_t Depth = Ghost.Slices.size();
  if (!Depth) {
    Spell.Headers.insert("optional");
    auto Result = [&](const Expr &E) {
      return code("static_cast<$0>($1)", Ty, Spell.expression(E));
    };
    Out.Members += code("  $0 $1{};\n", Ty, Name);
    Methods += code("  std::optional<$0> after$1() {\n    Failure = nullptr;\n"
                    "$2    return std::nullopt;\n  }\n",
                    Ty, Name, clauses(Ghost, Result));
    Start += code("    To.$0 = $1;\n", Name, Result(*Ghost.Initial));
    Prepare += code("    auto New$0 = after$0();\n    $1\n", Name, Check);
    Commit += code("    if (New$0) To.$0 = std::move(*New$0);\n", Name);
    return;
  }

  size_t First = addSlices(Ghost.Slices, Name);
  keep(T, code("State.$0.forEach([&](const Int *, Int Code) { "
               "Used.push_back(Code); });",
               Name));
  auto Result = [&](const Expr &E) {
    return Spell.encode(T, Spell.expression(E));
  };
  Out.Members += code("  Instances $0{$1, 0, false}, $0After{$1, 0, false};\n",
                      Name, Depth);
  Methods += code("  Int after$0(Int Old) {\n$1    return Old;\n  }\n", Name,
                  clauses(Ghost, Result));
  Start += code("    std::vector<Int> All$0[$1];\n", Name, Depth);
  for (auto [I, S] : llvm::enumerate(Ghost.Slices))
    if (Ghost.InitialVaries)
      Start +=
          code("    $0\n", allValues(*S.Var->Ty, code("All$0[$1]", Name, I)));
  Start += code("    start(To.$0, $1, All$0, [&](const Int *Bound, Int) -> Int "
                "{ bind($1, $2, Bound); return $3; });\n"
                "    To.$0After = To.$0;\n",
                Name, First, Depth, Result(*Ghost.Initial));
  std::string When = inColumns(Ghost.Affected);
  Prepare += code("    std::vector<Int> Named$0[$2];\n"
                  "    $3{\n"
                  "      for (std::size_t I = 0; I != $2; ++I)\n"
                  "        name($1 + I, ~Instances::Mask(), Named$0[I]);\n"
                  "      update(To.$0After, $1, Named$0, [&](const Int *Bound, "
                  "Int Old) {\n"
                  "        bind($1, $2, Bound);\n"
                  "        const Int New = after$0(Old);\n"
                  "        $4\n"
                  "        return New;\n"
                  "      });\n"
                  "    }\n",
                  Name, First, Depth, When, Check);
  Commit += code("    $2update(To.$0, $1, Named$0, [&](const Int *Bound, Int) "
                 "{ return To.$0After.lookup(Bound); });\n",
                 Name, First, When);
}

void DataEmitter::addMachine(const NamedMachine &One, size_t Index) {
  const Machine &Mc = *One.Mc;
  SmallVector<int32_t> Rows;
  for (StateId S : llvm::seq(Mc.numStates()))
    for (unsigned Column : llvm::seq(P.numColumns()))
      Rows.push_back(diagram(Mc.next(S, Column)));
  auto Finals = llvm::map_range(llvm::seq(Mc.numStates()), [&](StateId S) {
    return std::string(Mc.Final[S] ? "true" : "false");
  });
  std::string Dying = "nullptr", Pending = std::to_string(One.Name);
  if (!One.Dying.empty()) {
    Dying = code("GroupDying$0", Index);
    Pending = code("GroupPending$0[State.At$0]", Index);
    Tables += code("inline constexpr Name $0[] = $1, GroupPending$2[] = $3;\n",
                   Dying, numbers(One.Dying), Index, numbers(One.Pending));
  }
  Tables += code("inline constexpr Diagram Rows$0[] = $1;\n"
                 "inline constexpr bool Final$0[] = $2;\n"
                 "inline constexpr Machine Machine$0 = {Rows$0, Final$0, $3, "
                 "$4, $5};\n",
                 Index, numbers(Rows), braces(llvm::to_vector(Finals)), Dying,
                 One.Name, Mc.NeedsClosingStep && Mc.Affected[P.otherColumn()]);

  std::string Advance, IsPending;
  if (Mc.Slices.empty()) {
    Out.Members += code("  Diagram At$0 = $1;\n", Index, Mc.Start);
    Advance = code("To.At$0 = next(Machine$0, To.At$0);\n", Index);
    IsPending = code("isPending(Machine$0, State.At$0)", Index);
  } else {
    std::string Tree = code("Tree$0", Index), Counts = "EveryBinding()";
    SmallVector<std::string> Tests;
    for (auto [A, B] : Mc.Distinct)
      Tests.push_back(code(
          "(Bound[$0] != Bound[$1] || Bound[$0] == Instances::Other)", A, B));
    if (!Tests.empty())
      Counts = code("[](const Int *Bound) { return $0; }",
                    llvm::join(Tests, " && "));
    std::string Rest = code("$0, $1, $2, $3", Tree, addSlices(Mc.Slices, Tree),
                            Mc.Slices.size(), Counts);
    Out.Members += code("  Instances $0{$1, $2, $3};\n", Tree, Mc.Slices.size(),
                        Mc.Start, Mc.isOpen(Mc.Start));
    Advance = code("step(Machine$0, To.$1);\n", Index, Rest);
    IsPending = code("isPending(Machine$0, State.$1)", Index, Rest);
  }
  Step += "    " + inColumns(Mc.Affected) + Advance;
  if (Mc.Affected[P.lookColumn()])
    Look += "    " + Advance;
  Finish += code("    if ($0) blame(Pending, $1);\n", IsPending, Pending);
}

void DataEmitter::addSignal(const Signal &S) {
  if (S.Params.empty() || Spell.arraySize(S))
    return;
  for (auto [I, Param] : llvm::enumerate(S.Params))
    keep(*Param->Ty, code("for (const auto &Entry : State.$0) "
                          "Used.push_back(Entry.first[$1]);",
                          Spell.member(S), I));
}

/// The text between the braces of the namespace in Instances.h.
static StringRef instancesClass() {
  return StringRef(InstancesText)
      .split("namespace fvs {\n\n")
      .second.rsplit("} // namespace fvs")
      .first;
}

void DataEmitter::finish() {
  std::string Cases, Names, Collect;
  for (auto [D, Last] : Dimensions)
    Cases +=
        code("    case $0:\n      return $1;\n", D, Spell.dimension(D, Last));
  for (auto [Index, S] : llvm::enumerate(Slices))
    Names += code("    case $0:\n$1      break;\n", Index, naming(*S));
  for (StringRef Pool : llvm::make_second_range(Spell.Pools))
    Collect += code("    if (To.$0.isFull()) {\n      std::vector<Int> Used;\n"
                    "$1      To.$0.keep(Used);\n    }\n",
                    Pool, Kept[Pool.str()]);
  // An array cannot be empty.
  Nodes.emplace_back("{0, 0, 0}");
  Arcs.emplace_back("{0, 0}");
  Out.Tables += code("\n$0inline constexpr Node Nodes[] = $1;\n"
                     "inline constexpr Arc Arcs[] = $2;\n",
                     Tables, braces(Nodes), braces(Arcs));
  if (!Slices.empty()) {
    Spell.Headers.insert({"type_traits", "unordered_map", "vector"});
    Out.Tables += code("\n$0$1\ninline constexpr Slice Slices[] = $2;\n",
                       instancesClass(), SlicesText, braces(SliceRows));
    Methods += code(
        "\n  Int Variables[$0] = {};\n"
        "  void name(std::size_t Which, [[maybe_unused]] Instances::Mask "
        "Rest,\n"
        "            [[maybe_unused]] std::vector<Int> &Values) {\n"
        "    [[maybe_unused]] const Slice::Reach &Here = "
        "Slices[Which].Columns[Column];\n"
        "    switch (Which) {\n$1    default:\n      break;\n    }\n  }\n$2",
        Spell.numVariables(), Names, TreesText);
  }

  Out.Functions += code(R"(struct Eval : Operations {
  const Core &State;

  Eval(const Core &Of, std::size_t In, const void *const *Given)
      : Operations{In, Given}, State(Of) {}

  Int dimension(std::uint32_t Which) {
    switch (Which) {
$0    default:
      return 0;
    }
  }
$1
$2
  void reset([[maybe_unused]] Core &To) {
$3  }
  void advance(Core &To) {
$4$5$6    Column = NumColumns;
$7$8    blame(To.Blamed, Blamed);
    To.Error = Error;
  }
  void finish(Name &Pending) {
$9  }
};

)",
                        Cases, Methods, ResolveText, Start, Prepare, Step,
                        Commit, Look, Collect, Finish);
  Out.Start += "  Eval(State, NumColumns, nullptr).reset(State);\n";
  Out.Step += "  Eval(State, Column, Arguments).advance(State);\n";
  Out.Finish += "  Eval(State, NumColumns - 1, nullptr).finish(Pending);\n";
}

void cpp::addDataMachines(const Plan &P, ArrayRef<NamedMachine> Machines,
                          ArrayRef<const Signal *> Signals, Values &Spell,
                          Parts &Out) {
  DataEmitter Emitter(P, Spell, Out);
  for (auto [Index, Ghost] : llvm::enumerate(P.Ghosts)) {
    const auto *Reader =
        llvm::find_if(Machines, [I = Index](const NamedMachine &One) {
          return llvm::is_contained(One.Mc->Ghosts, I);
        });
    if (Reader != Machines.end())
      Emitter.addGhost(Ghost, Reader->Name);
  }
  for (auto [Index, One] : llvm::enumerate(Machines))
    Emitter.addMachine(One, Index);
  for (const Signal *S : Signals)
    Emitter.addSignal(*S);
  Emitter.finish();
}
