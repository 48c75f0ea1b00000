//===- Automata.cpp - Automata with variables, in C++ ---------------------===//
//
// A transition becomes a function that takes it with given arguments, and one
// that lists them. They do what lib/Engine's Attempt and Executor do, through
// Runtime/Statements.inc. `Before` is the state before the step, and `Now` the
// one that expressions read.
//
//===----------------------------------------------------------------------===//

#include "Automata.h"
#include "fvs/Engine/Evaluator.h"
#include "fvs/IR/Walk.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;
using namespace fvs::cpp;

static constexpr StringRef ReadsBefore =
    "[[maybe_unused]] const Config &Now = Before;";

std::string cpp::forEachValue(Context &Ctx, Values &Spell, Solution Fixed,
                              const Type &T,
                              function_ref<std::string(StringRef)> Body) {
  ExprBuilder B(Ctx, T.Loc);
  const Expr *Source = Fixed.Source;
  if (!Source)
    Source = B.make(Expr::AllValues, Ctx.listType(&T));
  else if (!Fixed.IsMember)
    Source = B.make(Expr::Make, Ctx.listType(Source->Ty), Source);
  const Variable *Each = Ctx.create(Variable{"", &T});
  auto Visit = [&] {
    std::string Name = Spell.Locals[Each];
    return code("if (!Failure && $0) { $1 } return !Failure;",
                Spell.isWithin(T, Name), Body(Name));
  };
  return Spell.forAll(*Source, Each, Visit) + ";";
}

namespace {

class AutomatonWriter {
public:
  AutomatonWriter(Module &M, const GuardedAutomaton &A, size_t Number,
                  Values &Spell)
      : Ctx(M.Ctx), A(A), Number(Number), Spell(Spell), B(M.Ctx, A.Loc) {}

  std::string write();

private:
  size_t slotOf(const Variable *Var) const;
  std::string leaf(const Expr &E);
  std::string signal(const Expr &E);
  std::string enabled(const Expr &Label);
  std::string rulesOut(const Expr *Test);

  std::string assign(const Stmt &S);
  std::string statement(const Stmt &S, StringRef All);
  std::string statements(ArrayRef<Stmt> Body, StringRef All);
  void countWrites(ArrayRef<Stmt> Body, unsigned Times);
  std::string take(size_t Index);
  std::string bindNext(const Transition &T, const Expr *Matching,
                       SmallVector<bool> IsBound, StringRef Given,
                       const std::string &Inner);
  std::string list(const Transition &T, const Expr *Matching,
                   const std::string &Inner);
  std::string starts(size_t Slot);

  Context &Ctx;
  const GuardedAutomaton &A;
  size_t Number;
  Values &Spell;
  ExprBuilder B;
  /// By variable: more than 1 if one step may write it twice.
  llvm::DenseMap<const Variable *, unsigned> Writes;
  /// The signals and `enabled`s that are being spelled.
  llvm::DenseSet<const Expr *> Open;
};

/// Knows only the event.
class EventEnvironment : public Environment {
public:
  explicit EventEnvironment(const Event *Ev) : Ev(Ev) {}
  std::optional<Value> read(const Expr &Leaf, ArrayRef<Value>,
                            ArrayRef<Value>) override {
    if (Leaf.K == Expr::IsEvent)
      return Leaf.Ev == Ev;
    return std::nullopt;
  }

private:
  const Event *Ev;
};

} // namespace

static size_t numParams(const Transition &T) {
  return T.Ev ? T.Ev->Params.size() : 0;
}

size_t AutomatonWriter::slotOf(const Variable *Var) const {
  return llvm::find_if(A.Variables, [&](auto &V) { return V.Var == Var; }) -
         A.Variables.begin();
}

std::string AutomatonWriter::signal(const Expr &E) {
  SmallVector<std::string> Args, Params;
  const auto Own =
      llvm::find_if(A.Signals, [&](auto &D) { return D.Sig == E.Sig; });
  for (const Expr *Arg : E.Ops)
    Args.push_back(Own == A.Signals.end()
                       ? Spell.encode(*Arg->Ty, Spell.expression(*Arg))
                       : Spell.typed(*Arg));
  std::string Ty = Spell.type(*E.Ty);
  if (E.Sig->K == Signal::Free)
    return code("(IsAhead ? fail<$0>(\"not known yet\") : $0($1))", Ty,
                Spell.signal(*E.Sig, Args));
  if (Own == A.Signals.end())
    return Spell.unsupported(A.Loc, "run a machine with unlimited data in "
                                    "which a rule reads the signal '" +
                                        E.Sig->Name + "'");
  auto Outer = Spell.Locals;
  for (const Variable *Param : E.Sig->Params)
    Params.push_back(code("[[maybe_unused]] const $0 &$1",
                          Spell.type(*Param->Ty), Spell.local(Param)));
  std::string Val = Spell.typed(*Own->Val);
  Spell.Locals = std::move(Outer);
  return code("[&]($0) -> $1 { $2 return $3; }($4)", llvm::join(Params, ", "),
              Ty, ReadsBefore, Val, llvm::join(Args, ", "));
}

std::string AutomatonWriter::enabled(const Expr &Label) {
  SmallVector<std::string> Tries;
  for (auto [Index, T] : llvm::enumerate(A.Transitions)) {
    EventEnvironment Env(T.Ev);
    if (Evaluator(Ctx, Env).evaluate(Label) == 0)
      continue;
    std::string Take = code(
        "if (!$0) take$1x$2(Before, [&](const Config &) { const bool Holds = "
        "$3; Found = Found || (Holds && !Failure); });",
        rulesOut(&Label), Number, Index, Spell.expression(Label));
    Tries.push_back(code("[&](bool &Found) { $0 if (Now.Number == $1) $2 }",
                         ReadsBefore, T.From, list(T, &Label, Take)));
  }
  return code("enabled({$0})", llvm::join(Tries, ", "));
}

std::string AutomatonWriter::leaf(const Expr &E) {
  if (E.K == Expr::At)
    return code("(Now.Number == $0)", E.Imm);
  if (!Open.insert(&E).second)
    return code("fail<$0>($1)", Spell.type(*E.Ty),
                quote("'" + E.str(Ctx) + "' depends on itself"));
  std::string Text = E.K == Expr::Observe ? signal(E) : enabled(E.op(0));
  Open.erase(&E);
  return Text;
}

/// Whether \p Test, which may be null, is false without an error.
std::string AutomatonWriter::rulesOut(const Expr *Test) {
  if (!Test || Test->isTrue())
    return "false";
  return code("rulesOut([&]() -> bool { return $0; })",
              Spell.expression(*Test));
}

/// The body of a function of `B` and `Now`.
std::string AutomatonWriter::assign(const Stmt &S) {
  const Variable *Root = rootOf(*S.Place);
  SmallVector<const Expr *> Path;
  for (const Expr *E = S.Place; E->K != Expr::Read; E = E->Ops[0])
    Path.insert(Path.begin(), E);
  std::string Slot = code("B.Next.Parts[$0]", slotOf(Root));
  std::string Whole = Spell.type(*Root->Ty), Val = Spell.local(nullptr);

  // Each part on the way is taken out, and put back once it has changed.
  std::string Keys, Changes, Back, Place = code("$0.own<$1>()", Slot, Whole);
  std::string Stored = Spell.Locals[Root];
  for (const Expr *E : Path) {
    const Type &Outer = *E->op(0).Ty;
    if (E->K == Expr::Field) {
      Place += "." + Spell.field(Outer, E->Imm);
      Stored += "." + Spell.field(Outer, E->Imm);
      continue;
    }
    std::string Key = Spell.local(nullptr), Part = Spell.local(nullptr);
    Keys += code("const auto $0 = $1; ", Key, Spell.typed(E->op(1)));
    StringRef Get = "$2lookup($0, $1)", Put = "$0[$1] = std::move($2); ";
    if (Outer.K == Type::List) {
      Keys += code("element($0, $1); ", Spell.expression(E->op(0)), Key);
      Get = "$2element($0, $1)";
      Put = "store($0, $1, std::move($2)); ";
    } else if (Spell.isSparse(Outer)) {
      Get = "$0.get($1)";
      Put = "$0.set($1, $2); ";
    }
    Changes += code("auto $0 = $1; ", Part, code(Get, Place, Key, ""));
    Back.insert(0, code(Put, Place, Key, Part));
    Stored = code(Get, Stored, Key, "With.");
    Place = Part;
  }
  bool MayClash = Writes[Root] > 1;
  std::string Given = MayClash ? Val : code("std::move($0)", Val);
  Changes += Path.empty()
                 ? code("$0 = Config::of<$1>($2); ", Slot, Whole, Given)
                 : code("$0 = $1; $2", Place, Given, Back);
  if (MayClash)
    Changes += code("agree(B, [=]([[maybe_unused]] Operations &With, const "
                    "Config &Now) { return $0 == $1; }); ",
                    Stored, Val);
  return code("$0$1 $2 = $3; if (Failure) return false; $4return true;", Keys,
              Spell.type(*S.Place->Ty), Val, Spell.typed(*S.Val), Changes);
}

/// Runs \p S on the branches in the variable \p All.
std::string AutomatonWriter::statement(const Stmt &S, StringRef All) {
  auto Each = [&](const std::string &Body) {
    return code("each($0, [&]([[maybe_unused]] Branch &B, [[maybe_unused]] "
                "const Config &Now) -> bool { $1 });\n",
                All, Body);
  };
  std::string Own = Spell.local(nullptr);
  // Body runs on Own, which starts as one branch.
  auto Fork = [&](const std::string &Body) {
    return code("fork($0, [&](const Branch &B, [[maybe_unused]] const Config "
                "&Now, Branches &Out) {\nBranches $1(1, B);\n$2append(Out, "
                "$1); });\n",
                All, Own, Body);
  };
  switch (S.K) {
  case Stmt::Assign:
    return Each(assign(S));
  case Stmt::Require:
    return Each(code("return $0;", Spell.expression(*S.Val)));
  case Stmt::Return:
    return Each(code("B.Result = Config::of<$0>($1); return true;",
                     Spell.type(*S.Val->Ty), Spell.typed(*S.Val)));
  case Stmt::Step:
    return Fork(statements(S.Body, Own) +
                code("for (Branch &Done : $0) Done.apply();\n", Own));
  case Stmt::Fixpoint:
    return code("fixpoint($0, [&]([[maybe_unused]] Branches &$1) {\n$2});\n",
                All, Own, statements(S.Body, Own));
  case Stmt::If:
    return Fork(code("if (bool($0)) {\n$1} else {\n$2}\n",
                     Spell.expression(*S.Val), statements(S.Body, Own),
                     statements(S.Else, Own)));
  case Stmt::Let: {
    std::string Val = Spell.typed(*S.Val), Name = Spell.local(S.Var);
    return Fork(code("[[maybe_unused]] const $0 $1 = $2;\n$3",
                     Spell.type(*S.Var->Ty), Name, Val,
                     statements(S.Body, Own)));
  }
  case Stmt::Forall:
  case Stmt::Choose:
    break;
  }
  auto Round = [&] {
    return code(S.K == Stmt::Forall
                    ? "\n$1return !Failure;"
                    : "\n$0.assign(1, B);\n$1append(Out, $0); return !Failure;",
                Own, statements(S.Body, Own));
  };
  return Fork(Spell.forAll(*S.Val, S.Var, Round) + ";\n" +
              (S.K == Stmt::Choose ? Own + ".clear();\n" : ""));
}

std::string AutomatonWriter::statements(ArrayRef<Stmt> Body, StringRef All) {
  std::string Text;
  for (const Stmt &S : Body)
    Text += statement(S, All);
  return Text;
}

void AutomatonWriter::countWrites(ArrayRef<Stmt> Body, unsigned Times) {
  for (const Stmt &S : Body) {
    if (S.K == Stmt::Assign)
      Writes[rootOf(*S.Place)] += Times;
    countWrites(S.Body, S.K == Stmt::Forall ? 2 : Times);
    countWrites(S.Else, Times);
  }
}

std::string AutomatonWriter::take(size_t Index) {
  const Transition &T = A.Transitions[Index];
  Writes.clear();
  countWrites(T.Body, 1);
  // An argument that cannot be evaluated is an error only where the guard
  // holds.
  std::string Text;
  SmallVector<const Expr *> Tests = {T.Guard};
  for (auto [Param, Arg] : llvm::enumerate(T.Args))
    if (Arg) {
      Tests.push_back(B.test(Expr::Equal, {B.argument(T.Ev, Param), Arg}));
      Text += code("if ($0) return;\n", rulesOut(Tests.back()));
    }
  Text +=
      code("if (Failure || !bool($0) || Failure) return;\n"
           "Branches All = begin(Before);\n$1",
           Spell.expression(*B.conjunction(Tests)), statements(T.Body, "All"));
  std::string Finish = "finish";
  if (T.Returns) {
    const Type &Result = *T.Ev->Params.back().Ty;
    Finish = code("finishWithResult<$0, $1, $2>", Spell.type(Result),
                  Spell.viewType(Result), numParams(T));
  }
  return code("void take$0x$1(const Config &Before, const Sink &To) {\n$2\n"
              "$3$4(All, $5, To);\n}\n",
              Number, Index, ReadsBefore, Text, Finish, T.To);
}

/// Runs \p Inner for each way to fill the rest of the array \p Given.
std::string AutomatonWriter::bindNext(const Transition &T, const Expr *Matching,
                                      SmallVector<bool> IsBound,
                                      StringRef Given,
                                      const std::string &Inner) {
  auto IsKnown = [&](const Expr *E) {
    bool Known = true;
    E->walk([&](const Expr &Part) {
      Known &= Part.K != Expr::Argument || Part.Ev != T.Ev || IsBound[Part.Imm];
    });
    return Known;
  };
  Conjuncts Wanted, All = conditionsOf(T);
  addConjuncts(Matching, Wanted);
  std::optional<unsigned> Next;
  Solution Fixed;
  uint64_t Count = 1;
  for (unsigned Param = 0; Param + T.Returns < numParams(T); ++Param) {
    const Type &Ty = *T.Ev->Params[Param].Ty;
    if (IsBound[Param])
      continue;
    Solution S = {Param < T.Args.size() ? T.Args[Param] : nullptr};
    if (!S.Source)
      S = solveParameter(Wanted, /*IsLarge=*/true, *T.Ev, Param);
    if (!S.Source)
      S = solveParameter(All, isLarge(Ctx, Ty), *T.Ev, Param);
    if (S.Source && IsKnown(S.Source)) {
      Next = Param;
      Fixed = S;
      break;
    }
    if (!S.Source)
      Count = llvm::SaturatingMultiply(
          Count, Ctx.countValues(Ty).value_or(UINT64_MAX));
    if (!Next || (!Ctx.canList(*T.Ev->Params[*Next].Ty) && Ctx.canList(Ty)))
      Next = Param;
  }
  if (!Next)
    return Inner;
  const Field &Param = T.Ev->Params[*Next];
  if (!Fixed.Source &&
      (Count > Context::MaxListedValues || !Ctx.canList(*Param.Ty)))
    return code("if (!$0) fail<bool>($1);", rulesOut(T.Guard),
                quote(("the arguments of '" + T.Ev->Name +
                       "' have too many values to try one by one")
                          .str()));

  // What can be tested already may protect the solution from an error.
  llvm::erase_if(All, std::not_fn(IsKnown));
  std::string IsRuledOut =
      rulesOut(Fixed.Source ? B.conjunction(All) : T.Guard);
  IsBound[*Next] = true;
  auto Try = [&](StringRef Each) {
    return code("const $0 $1Given = $1; const Setting<const void *> "
                "$1Bound($2[$3], &$1Given);\n$4",
                Spell.viewType(*Param.Ty), Each, Given, *Next,
                bindNext(T, Matching, IsBound, Given, Inner));
  };
  return code("if (!$0) $1", IsRuledOut,
              forEachValue(Ctx, Spell, Fixed, *Param.Ty, Try));
}

/// A block that runs \p Inner for each of the arguments that \p T may have.
std::string AutomatonWriter::list(const Transition &T, const Expr *Matching,
                                  const std::string &Inner) {
  std::string Given = Spell.local(nullptr);
  return code(
      "{\nconst void *$0[$1] = {};\n"
      "const Setting<const void *const *> $0Given(Arguments, $0);\n"
      "const Setting<std::size_t> $0In(Column, std::size_t{$2});\n"
      "$3\n}",
      Given, std::max<size_t>(numParams(T), 1),
      T.Ev ? std::to_string(Spell.column(*T.Ev)) : "Hidden",
      bindNext(T, Matching, SmallVector<bool>(numParams(T)), Given, Inner));
}

/// Gives `Before` each start value of the variables from \p Slot on.
std::string AutomatonWriter::starts(size_t Slot) {
  std::string Text;
  for (; Slot != A.Variables.size() && A.Variables[Slot].Initial; ++Slot)
    Text += code("Before.Parts[$0] = Config::of<$1>($2);\n", Slot,
                 Spell.type(*A.Variables[Slot].Var->Ty),
                 Spell.typed(*A.Variables[Slot].Initial));
  if (Slot == A.Variables.size())
    return Text + "if (!Failure) To(Before);\n";
  const StateVariable &V = A.Variables[Slot];
  const Type &Ty = *V.Var->Ty;
  Conjuncts All;
  addConjuncts(V.Where, All);
  Solution Fixed = findSolution(All, isLarge(Ctx, Ty), [&](const Expr &E) {
    return E.K == Expr::Read && E.Var == V.Var;
  });
  return Text + forEachValue(Ctx, Spell, Fixed, Ty, [&](StringRef Each) {
           return code("Before.Parts[$0] = Config::of<$1>($2);\n"
                       "if (bool($3)) {\n$4}",
                       Slot, Spell.type(Ty), Each,
                       V.Where ? Spell.expression(*V.Where) : "true",
                       starts(Slot + 1));
         });
}

std::string AutomatonWriter::write() {
  Spell.SystemLeaf = [this](const Expr &E) { return leaf(E); };
  for (auto [Slot, V] : llvm::enumerate(A.Variables))
    Spell.Locals[V.Var] =
        code("Now.Parts[$0].get<$1>()", Slot, Spell.type(*V.Var->Ty));

  std::string Text, MoveCases, FinalCases;
  std::vector<std::string> Moves(A.States.size()), Firsts;
  for (auto [Index, T] : llvm::enumerate(A.Transitions)) {
    Text += take(Index);
    std::string Take = code("take$0x$1(Before, To);", Number, Index);
    if (!T.Ev || T.Ev->IsInternal)
      Moves[T.From] +=
          code("if (Column == Hidden) $0\n", list(T, nullptr, Take));
    else if (!numParams(T))
      Moves[T.From] += code("if (Column == $0) $1\n", T.Ev->Index, Take);
    else
      Moves[T.From] += code("if (Column == $0 && !IsListing) $1\n"
                            "if (Column == $0 && IsListing) $2\n",
                            T.Ev->Index, Take, list(T, nullptr, Take));
  }
  for (auto [Index, S] : llvm::enumerate(A.States)) {
    MoveCases += code("case $0:\n$1break;\n", Index, Moves[Index]);
    if (S.Final)
      FinalCases +=
          code("case $0: return $1;\n", Index, Spell.expression(*S.Final));
    if (S.IsStart)
      Firsts.push_back(std::to_string(Index));
  }
  Text += code(R"(void start$0(const Sink &To) {
for (Int Control : std::initializer_list<Int>{$1}) {
Config Before;
Before.Number = Control;
Before.Parts.resize($2);
$3
$4}
}
void move$0(const Config &Before, [[maybe_unused]] const Sink &To) {
$3
switch (Now.Number) {
$5default:
break;
}
}
bool isFinal$0(const Config &Before) {
$3
switch (Now.Number) {
$6default:
return false;
}
}

)",
               Number, llvm::join(Firsts, ", "), A.Variables.size(),
               ReadsBefore, starts(0), MoveCases, FinalCases);
  Spell.SystemLeaf = nullptr;
  return Text;
}

std::string cpp::spellAutomaton(Module &M, const GuardedAutomaton &A,
                                size_t Number, Values &Spell) {
  return AutomatonWriter(M, A, Number, Spell).write();
}
