//===- Expressions.cpp - Expressions, in C++ ------------------------------===//
//
// Each result can be an operand as it stands. The functions that it calls are
// in Runtime/Data.inc.
//
//===----------------------------------------------------------------------===//

#include "Values.h"
#include "fvs/Engine/Order.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;
using namespace fvs::cpp;

std::string Values::local(const Variable *Var) {
  std::string Name = code("V$0", NumLocals++);
  if (Var)
    Locals[Var] = Name;
  return Name;
}

std::string Values::typed(const Expr &E) {
  if (E.K == Expr::Constant || E.Ty->isInteger())
    return expression(E);
  return code("static_cast<$0>($1)", type(*E.Ty), expression(E));
}

/// The code of \p E as a \p T, which a slice's variable is already.
std::string Values::codeOf(const Expr &E, const Type &T) {
  if (auto It = Sliced.find(E.Var);
      E.K == Expr::Read && It != Sliced.end() && !It->second.second)
    return code("Variables[$0]", It->second.first);
  return encode(T, expression(E));
}

std::string Values::read(const Expr &E) {
  if (auto It = Sliced.find(E.Var); It != Sliced.end())
    return decode(*E.Ty, code("known($0)", It->second.first));
  if (!Locals.contains(E.Var))
    return unsupported(E.Loc, "read '" + E.Var->Name + "'");
  return Locals[E.Var];
}

std::string Values::forAll(const Expr &Source, const Variable *Var,
                           function_ref<std::string()> Test) {
  const Type &T = *Source.Ty->Element;
  std::string Members;
  if (Source.K == Expr::Range)
    Members = binary(Source, "$0, $1");
  else if (Source.K != Expr::AllValues)
    Members = expression(Source);
  else if (T.isInteger())
    Members = code("$0, $1", integer(T.Low), integer(T.High));
  else if (Ctx.canList(T))
    Members = constant(*Source.Ty, Ctx.tuple(Ctx.allValues(T)));
  else
    return unsupported(Source.Loc, "list every value of '" + T.str() + "'");
  std::string Outer = Locals.lookup(Var), Name = local(Var), Body = Test();
  Locals[Var] = Outer;
  return code("all($0, [&]([[maybe_unused]] const $1 &$2) -> bool { $3 })",
              Members, type(T), Name, Body);
}

static bool holdsCollection(const Type &T) {
  return T.Element || llvm::any_of(T.Fields, [](const Field &F) {
           return holdsCollection(*F.Ty);
         });
}

/// Something whose `<` orders \p Text as the Evaluator does: a shorter
/// collection comes first.
static std::string sortKey(Values &Spell, const Type &T,
                           const std::string &Text, Location Loc) {
  if (!holdsCollection(T))
    return code("$0($1)", Spell.type(T), Text);
  if (T.K == Type::Map)
    return Spell.unsupported(Loc, "go through a set of maps in order");
  if (T.K == Type::Record) {
    SmallVector<std::string> Keys;
    for (auto [I, F] : llvm::enumerate(T.Fields))
      Keys.push_back(
          sortKey(Spell, *F.Ty, Text + "." + Spell.field(T, I), Loc));
    return code("std::make_tuple($0)", llvm::join(Keys, ", "));
  }
  std::string Name = Spell.local(nullptr);
  return code(
      "[](const auto &$0All) { auto $0Key = [](const $1 &$0) { return "
      "$2; }; std::vector<decltype($0Key({}))> $0Keys; for (const auto "
      "&$0One : $0All) $0Keys.push_back($0Key($0One)); $3return "
      "std::make_pair($0Keys.size(), $0Keys); }($4)",
      Name, Spell.type(*T.Element), sortKey(Spell, *T.Element, Name, Loc),
      T.K == Type::Set ? code("std::sort($0Keys.begin(), $0Keys.end()); ", Name)
                       : "",
      Text);
}

/// \p Source or, if std::set orders its members unlike the Evaluator, a list.
const Expr *Values::inOrder(const Expr *Source) {
  const Type &T = *Source->Ty->Element;
  if (Source->Ty->K != Type::Set || Source->K == Expr::AllValues ||
      !holdsCollection(T))
    return Source;
  const Variable *Sorted = Ctx.create(Variable{"", Ctx.listType(&T)});
  std::string Name = local(nullptr) + "List";
  std::string Text =
      code("[](const auto &$0Set) { $1 $0($0Set.begin(), $0Set.end()); "
           "std::sort($0.begin(), $0.end(), [](const $2 &$0A, const $2 &$0B) { "
           "return $3 < $4; }); return $0; }($5)",
           Name, type(*Sorted->Ty), type(T),
           sortKey(*this, T, Name + "A", Source->Loc),
           sortKey(*this, T, Name + "B", Source->Loc), expression(*Source));
  Locals[Sorted] = Text;
  return ExprBuilder(Ctx, Source->Loc).read(Sorted);
}

/// \p Test may be null for all members, and \p Image for the members as such.
std::string Values::collect(const Expr &Source, const Type &Result,
                            const Variable *Var, const Expr *Test,
                            const Expr *Image) {
  std::string Made = local(nullptr);
  std::string Loop =
      forAll(Result.K == Type::List ? *inOrder(&Source) : Source, Var, [&] {
        std::string Member = Locals[Var],
                    Entry = Image ? typed(*Image) : Member;
        if (isSparse(Result))
          return code("$0.set($1, $2); return true;", Made, Member, Entry);
        if (Result.K == Type::Map)
          Entry = code("{$0, $1}", Member, Entry);
        return code("if ($0) $1.insert($1.end(), $2); return true;",
                    Test ? expression(*Test) : "true", Made, Entry);
      });
  // A sparse map starts from a value within its bounds.
  std::string Start =
      isSparse(Result)
          ? constant(*Result.Element, Ctx.defaultValue(*Result.Element)) +
                ", {}"
          : "";
  return code("[&] { $0 $1{$3}; $2; return $1; }()", type(Result), Made, Loop,
              Start);
}

std::string Values::tabulate(const Expr &E) {
  bool ReadsKey = false;
  E.op(0).walk([&](const Expr &Part) { ReadsKey |= Part.Var == E.Var; });
  if (isSparse(*E.Ty) && !ReadsKey)
    return code("$0{$1, {}}", type(*E.Ty), typed(E.op(0)));
  return collect(
      *ExprBuilder(Ctx, E.Loc).make(Expr::AllValues, Ctx.listType(E.Ty->Key)),
      *E.Ty, E.Var, nullptr, E.Ops[0]);
}

std::string Values::membership(const Expr &E) {
  const Expr &Member = E.op(0), &Source = E.op(1);
  const Type &T = *Source.Ty->Element;
  if (Source.K == Expr::Range)
    return code("between($0, $1)", expression(Member),
                binary(Source, "$0, $1"));
  if (Source.K == Expr::AllValues) {
    std::string Name = local(nullptr);
    return code("[]([[maybe_unused]] const $0 &$1) { return $2; }($3)", type(T),
                Name, isWithin(T, Name), typed(Member));
  }
  if (Member.K == Expr::Read && Sliced.contains(Member.Var)) {
    const Variable *Each = Ctx.create(Variable{"", &T});
    return code("(!$0)", forAll(Source, Each, [&] {
                  return code("return $0 != $1;", encode(T, Locals[Each]),
                              codeOf(Member, T));
                }));
  }
  if (Source.Ty->K == Type::Set)
    return code("($0.count($1) != 0)", expression(Source), typed(Member));
  return binary(E, "contains($1, $0)");
}

std::string Values::binary(const Expr &E, StringRef Pattern) {
  return fill(Pattern, {expression(E.op(0)), expression(E.op(1))});
}

std::string Values::expression(const Expr &E) {
  auto Unary = [&](StringRef Pattern) {
    return fill(Pattern, expression(E.op(0)));
  };
  auto List = [&](StringRef Separator) {
    SmallVector<std::string> Operands;
    for (const Expr *Op : E.Ops)
      Operands.push_back(Separator == ", " ? typed(*Op) : expression(*Op));
    return llvm::join(Operands, Separator);
  };
  if (SystemLeaf &&
      (E.K == Expr::Observe || E.K == Expr::At || E.K == Expr::Enabled))
    return SystemLeaf(E);
  SmallVector<std::string> Parts;
  switch (E.K) {
  case Expr::Constant:
    return constant(*E.Ty, E.Imm);
  case Expr::Read:
    return read(E);
  case Expr::Observe:
    if (E.Sig->isGhost() && (E.Imm || !P.findGhost(*E.Sig)))
      return unsupported(E.Loc, "read the ghost '" + E.Sig->Name + "' here");
    for (auto [Param, Arg] : llvm::zip_equal(E.Sig->Params, E.Ops))
      Parts.push_back(codeOf(*Arg, *Param->Ty));
    return signal(*E.Sig, Parts);
  case Expr::IsEvent:
    return code("(Column == $0)", column(*E.Ev));
  case Expr::Argument:
    return code("argument<$0>($1, $2)", viewType(*E.Ty), column(*E.Ev), E.Imm);
  case Expr::Fail:
    return code("fail<$0>($1)", type(*E.Ty), quote(E.Text));
  case Expr::Convert: {
    std::string Name = local(nullptr);
    return code("[&](const $0 &$1) { return require($2, $1); }($3)",
                type(*E.Ty), Name, isWithin(*E.Ty, Name), typed(E.op(0)));
  }
  case Expr::Call: {
    std::string Args = List(", ");
    for (const Variable *Param : E.Fn->Params)
      Parts.push_back(code("[[maybe_unused]] const $0 &$1", type(*Param->Ty),
                           local(Param)));
    return code("[&]($0) -> $1 { return $2; }($3)", llvm::join(Parts, ", "),
                type(*E.Ty), typed(*E.Fn->Body), Args);
  }
  case Expr::Not:
    return Unary("(!$0)");
  case Expr::And:
  case Expr::Or:
    if (E.Ops.empty())
      return constant(*E.Ty, E.K == Expr::And);
    return code("($0)", List(E.K == Expr::And ? " && " : " || "));
  case Expr::Implies:
    return binary(E, "(!$0 || $1)");
  case Expr::Conditional:
    return code("($0 ? $1 : $2)", expression(E.op(0)), typed(E.op(1)),
                typed(E.op(2)));
  case Expr::Equal:
    if (E.op(0).K == Expr::Read && Sliced.contains(E.op(0).Var))
      return code("($0 == $1)", codeOf(E.op(0), *E.op(0).Ty),
                  codeOf(E.op(1), *E.op(0).Ty));
    [[fallthrough]];
  case Expr::NotEqual:
  case Expr::Less:
  case Expr::LessEqual:
  case Expr::Greater:
  case Expr::GreaterEqual: {
    // Through a function, or a compiler warns of what is always true.
    static constexpr StringRef Names[] = {"equal_to", "not_equal_to",
                                          "less",     "less_equal",
                                          "greater",  "greater_equal"};
    Headers.insert("functional");
    return code("std::$0<>()($1)", Names[E.K - Expr::Equal],
                binary(E, "$0, $1"));
  }
  case Expr::Negate:
    return Unary("subtract(0, $0)");
  case Expr::Add:
    return binary(E, "add($0, $1)");
  case Expr::Subtract:
    return binary(E, "subtract($0, $1)");
  case Expr::Multiply:
    return binary(E, "multiply($0, $1)");
  case Expr::Divide:
    return binary(E, "divide($0, $1)");
  case Expr::Remainder:
    return binary(E, "remainder($0, $1)");
  case Expr::Min:
  case Expr::Max:
    return code(E.op(0).Ty->isCollection()
                    ? "extreme($0, $1)"
                    : "extreme(std::initializer_list<Int>{$0}, $1)",
                List(", "), E.K == Expr::Max);
  case Expr::Make:
    return code("$0{$1}", type(*E.Ty), List(", "));
  case Expr::Field:
    return code("$0.$1", expression(E.op(0)),
                named(*E.op(0).Ty).Members[E.Imm]);
  case Expr::With: {
    std::string Name = local(nullptr), Part = named(*E.Ty).Members[E.Imm];
    return code("[&]($0 $1) { $1.$2 = $3; return $1; }($4)", type(*E.Ty), Name,
                Part, typed(E.op(1)), expression(E.op(0)));
  }
  case Expr::Index:
    if (E.op(0).Ty->K != Type::Map)
      return binary(E, "element($0, $1)");
    return code(isSparse(*E.op(0).Ty) ? "$0.get($1)" : "lookup($0, $1)",
                expression(E.op(0)), typed(E.op(1)));
  case Expr::In:
    return membership(E);
  case Expr::Join:
    return binary(E, "join($0, $1)");
  case Expr::Difference:
    return binary(E, "without($0, $1)");
  case Expr::Length:
    return Unary("size($0)");
  case Expr::First:
    return Unary("element($0, 0)");
  case Expr::Last:
    return Unary("last($0)");
  case Expr::Rest:
    return Unary("rest($0)");
  case Expr::Range:
  case Expr::AllValues:
    return collect(E, *E.Ty, Ctx.create(Variable{"", E.Ty->Element}), nullptr,
                   nullptr);
  case Expr::Forall:
  case Expr::Exists:
    return code(
        E.K == Expr::Forall ? "$0" : "(!$0)",
        forAll(showsOrder(E) ? *inOrder(E.Ops[0]) : E.op(0), E.Var, [&] {
          return code(E.K == Expr::Forall ? "return $0;" : "return !$0;",
                      expression(E.op(1)));
        }));
  case Expr::Collect:
    return collect(E.op(0), *E.Ty, E.Var, E.Ops[1], E.Ops[2]);
  case Expr::Tabulate:
    return tabulate(E);
  case Expr::At:
  case Expr::Enabled:
    break;
  }
  return unsupported(E.Loc, "evaluate '" + Expr::spelling(E.K) + "'");
}
