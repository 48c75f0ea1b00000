//===- PrintTextExpr.cpp - Types and expressions in .air text -------------===//

#include "TextPrinter.h"
#include "TextSyntax.h"
#include "fvs/Support/Lexer.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;
using namespace fvs::air;

std::string air::spellName(StringRef Name) {
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  bool IsOdd = Name.empty() || Name.find_first_of("\r\n") != StringRef::npos;
  (IsOdd ? printString : printName)(OS, Name);
  return Text;
}

template <typename Range, typename Function>
static std::string commas(Range &&Items, Function Spell) {
  std::string Text;
  llvm::ListSeparator Comma;
  for (auto &&Item : Items) {
    Text += StringRef(Comma);
    Text += Spell(Item);
  }
  return Text;
}

/// A reference to something that has no name of its own in the module.
std::string Printer::numbered(StringRef Name, llvm::StringMap<unsigned> &Used) {
  return (Name.empty() ? "" : spellName(Name)) + "#" +
         std::to_string(++Used[Name]);
}

std::string Printer::fields(ArrayRef<Field> Fields) {
  return commas(
      Fields, [&](Field F) { return spellName(F.Name) + ": " + type(*F.Ty); });
}

std::string Printer::definition(const Type &T) {
  auto Bounds = [&] {
    return std::to_string(T.Low) + ".." + std::to_string(T.High);
  };
  switch (T.K) {
  case Type::Bool:
    return "bool";
  case Type::Int:
    return "int";
  case Type::Range:
    return Bounds();
  case Type::Enum:
    return "enum { " + commas(T.Enumerators, spellName) + " }";
  case Type::Opaque: {
    std::string Named =
        commas(M.Ctx.namedValues(T), [&](Value V) { return spellValue(T, V); });
    return "opaque " + std::to_string(T.SearchSize) +
           (Named.empty() ? "" : " { " + Named + " }");
  }
  case Type::Record:
    return "{ " + fields(T.Fields) + " }";
  case Type::List:
    return "list<" + type(*T.Element) +
           (T.Low || T.High != Type::Unbounded ? ", " + Bounds() : "") + ">";
  case Type::Set:
    return "set<" + type(*T.Element) + ">";
  case Type::Map:
    break;
  }
  std::string Key = type(*T.Key);
  return "map<" + Key + ", " + type(*T.Element) + ">";
}

std::string Printer::type(const Type &T) {
  if (T.Name.empty() && !isNominal(T))
    return definition(T);
  if (auto It = References.find(&T); It != References.end())
    return It->second;
  bool IsListed = Listed.contains(&T);
  if (!IsListed)
    for (const Type *Other : llvm::concat<const Type *>(M.Types, Aliases))
      if (sameType(*Other, T))
        return type(*Other);
  std::string Definition = definition(T);
  std::string Name = IsListed ? spellName(T.Name) : numbered(T.Name, TypeNames);
  if (llvm::is_contained(TypeKeywords, T.Name))
    Name.replace(0, T.Name.size(), "`" + T.Name.str() + "`");
  if (!IsListed && !isNominal(T))
    Aliases.push_back(&T);
  Types += "type " + Name + " = " + Definition + "\n";
  return References[&T] = Name;
}

std::string Printer::bind(const Variable &V) {
  std::string Reference = "%" + spellName(V.Name);
  const unsigned *Outer = Bound.Hidden.find(V.Name);
  if (unsigned Hidden = Bound.Hidden.bind(V.Name, Outer ? *Outer + 1 : 0))
    Reference += "#" + std::to_string(Hidden);
  Bound.References.bind(&V, Reference);
  return Reference + ": " + type(*V.Ty);
}

std::string Printer::bindAll(ArrayRef<const Variable *> Params) {
  if (Params.empty())
    return "";
  return "(" + commas(Params, [&](const Variable *V) { return bind(*V); }) +
         ")";
}

std::string Printer::variable(const Variable &V) {
  if (const std::string *Reference = Bound.References.find(&V))
    return *Reference;
  return "%" + spellName(V.Name) + "#unbound";
}

std::string Printer::function(const Function &F) {
  if (auto It = References.find(&F); It != References.end())
    return It->second;
  auto Outer = std::exchange(Bound, {});
  std::string Params = bindAll(F.Params), Body = expr(*F.Body);
  Bound = std::move(Outer);
  std::string Name =
      Listed.contains(&F) ? spellName(F.Name) : numbered(F.Name, FunctionNames);
  Functions += "fn " + Name + Params + " = " + Body + "\n";
  return References[&F] = Name;
}

std::string Printer::spellEvent(const Event *E) {
  if (!E)
    return "@_";
  if (!E->IsInternal)
    return "@" + spellName(E->Name);
  if (auto It = References.find(E); It != References.end())
    return It->second;
  std::string Name = "@" + numbered(E->Name, ActionNames);
  Actions += "action " + Name +
             (E->Params.empty() ? "" : "(" + fields(E->Params) + ")") + "\n";
  return References[E] = Name;
}

std::string Printer::spellValue(const Type &T, Value V) {
  std::string Text = M.Ctx.str(T, V);
  // The numbers of opaque values decide the order of sets, so the text has to
  // keep their order.
  if (StringRef(Text).contains('"')) {
    Lexer Tokens(Text);
    for (Token Tok = Tokens.next(); Tok.K != Token::End; Tok = Tokens.next())
      if (Tok.K == Token::String &&
          Tok.value() != M.Ctx.text(Context::FreshOpaque))
        OpaqueValues.insert(M.Ctx.opaque(Tok.value()));
  }
  return Text;
}

LabelFormulas::Formula Printer::spellDimension(DimId Id) {
  const Dimension &D = M.Labels.describe(Id);
  if (D.K == Dimension::Predicate)
    return {"?" + std::to_string(Predicates.lookup(Id))};
  if (D.Sig)
    for (auto [Param, V] : llvm::zip_equal(D.Sig->Params, D.Args))
      spellValue(*Param->Ty, V);
  return {(D.Ev ? "@" : "$") + M.Labels.name(Id)};
}

std::string Printer::exprs(ArrayRef<const Expr *> List) {
  return "(" + commas(List, [&](const Expr *E) { return E ? expr(*E) : "_"; }) +
         ")";
}

/// The general form, `kind(operands)`.
std::string Printer::call(const Expr &E) {
  Scope Inner(*this);
  SmallVector<std::string> Parts;
  ArrayRef<const Expr *> Ops = E.Ops;
  if (E.K == Expr::Tabulate) {
    Parts.push_back(bind(*E.Var));
  } else if (bindsVariable(E.K)) {
    std::string Source = expr(*Ops.front());
    Parts.push_back(bind(*E.Var) + " in " + Source);
    Ops = Ops.drop_front();
  } else if (E.K == Expr::At) {
    Parts = {std::to_string(E.Imm), spellName(E.Text)};
  } else if (E.K == Expr::Fail) {
    llvm::raw_string_ostream OS(Parts.emplace_back());
    printString(OS, E.Text);
    OS << (E.Imm ? " limit" : "");
  }
  for (const Expr *Op : Ops)
    Parts.push_back(expr(*Op));
  if (E.K == Expr::With)
    Parts[1].insert(0, spellName(E.Ty->Fields[E.Imm].Name) + ": ");
  return kindName(E.K) + "(" + llvm::join(Parts, ", ") + ")";
}

static bool printsInfix(const Expr &E) {
  return isInfix(E.K) && E.Ops.size() >= 2;
}

std::string Printer::bareExpr(const Expr &E) {
  auto Base = [&] {
    std::string Text = expr(E.op(0), true);
    return Text[0] == '<' ? "(" + Text + ")" : Text;
  };
  switch (E.K) {
  case Expr::Read:
    return variable(*E.Var);
  case Expr::Observe:
    return "$" + spellName(E.Sig->Name) + (E.Imm ? "'" : "") +
           (E.Ops.empty() ? "" : exprs(E.Ops));
  case Expr::IsEvent:
    return spellEvent(E.Ev);
  case Expr::Argument:
    return spellEvent(E.Ev) + "." + spellName(E.Ev->Params[E.Imm].Name);
  case Expr::Call: {
    std::string Name = function(*E.Fn);
    return "call " + Name + exprs(E.Ops);
  }
  case Expr::Not:
    return "!" + expr(E.op(0), true);
  case Expr::Field:
    return Base() + "." + spellName(E.op(0).Ty->Fields[E.Imm].Name);
  case Expr::Index: {
    std::string Text = Base();
    return Text + "[" + expr(E.op(1)) + "]";
  }
  default:
    break;
  }
  if (!printsInfix(E))
    return call(E);
  std::string Text;
  for (const Expr *Op : E.Ops) {
    if (!Text.empty())
      Text += " " + Expr::spelling(E.K).str() + " ";
    Text += expr(*Op, true);
  }
  return Text;
}

std::string Printer::expr(const Expr &E, bool IsOperand) {
  if (E.K == Expr::Constant) {
    bool IsPlain = E.Ty->K <= Type::Int && E.Ty->Name.empty();
    std::string Prefix = IsPlain ? "" : "<" + type(*E.Ty) + ">";
    return Prefix + spellValue(*E.Ty, E.Imm);
  }
  const Type *Implied = impliedType(M.Ctx, E);
  if (Implied && sameType(*Implied, *E.Ty))
    return IsOperand && printsInfix(E) ? "(" + bareExpr(E) + ")" : bareExpr(E);
  std::string Prefix = "<" + type(*E.Ty) + ">";
  return Prefix + (Implied ? "(" + bareExpr(E) + ")" : bareExpr(E));
}
