//===- ReadTextExpr.cpp - Reading the types and expressions of .air -------===//

#include "TextReader.h"
#include "TextSyntax.h"

using namespace fvs;
using namespace fvs::air;

/// These keep the code that recurses on trees within its stack, and quick.
static constexpr unsigned MaxDepth = 1024;
static constexpr size_t MaxTypeSize = 4096;

static constexpr Expr::Kind AllKinds[] = {
#define FVS_EXPR(Name, Spelling, Arity) Expr::Name,
#include "fvs/IR/Expr.def"
};

Reader::Scope::Scope(Reader &R) : R(R), Size(R.Bound.size()), Depth(R.Depth) {
  R.deepen();
}

Reader::Scope::~Scope() {
  R.Bound.truncate(Size);
  R.Depth = Depth;
}

void Reader::deepen() {
  if (++Depth > MaxDepth)
    fail(Tok.location(),
         "this is nested more than " + Twine(MaxDepth) + " deep");
}

std::optional<unsigned> Reader::acceptAny(ArrayRef<StringRef> Keywords) {
  for (auto [I, Keyword] : llvm::enumerate(Keywords))
    if (accept(Keyword))
      return I;
  return std::nullopt;
}

StringRef Reader::readText() {
  return Ctx.save(Tok.K == Token::String ? advance().value() : readName());
}

Reader::Reference Reader::readReference() {
  Reference Ref = {.Loc = Tok.location()};
  if (!Tok.is("#"))
    Ref.Name = readText();
  Ref.Key =
      Ref.Name.contains('#') ? "`" + Ref.Name.str() + "`" : Ref.Name.str();
  if (accept("#")) {
    Ref.IsNumbered = true;
    Ref.Key += "#" + std::to_string(readInteger(1));
  }
  return Ref;
}

const Event *Reader::readEvent() {
  expect("@");
  return find(Events, "event");
}

std::vector<Field> Reader::readFields(StringRef Close) {
  std::vector<Field> Fields;
  readList(Close, [&] {
    StringRef Name = readText();
    expect(":");
    Fields.push_back({Name, readType()});
  });
  return Fields;
}

unsigned Reader::readField(ArrayRef<Field> Fields) {
  Location Loc = Tok.location();
  StringRef Name = readText();
  for (auto [I, F] : llvm::enumerate(Fields))
    if (F.Name == Name)
      return I;
  fail(Loc, "there is no field or parameter '" + Name + "' here");
  return 0;
}

Type Reader::readDefinition() {
  Scope Nested(*this);
  Type T = {.Loc = Tok.location()};
  auto ReadBounds = [&](Value Least) {
    T.Low = readInteger(Least);
    expect("..");
    T.High = readInteger(T.Low);
  };
  if (Tok.is("bool") || Tok.is("int")) {
    T = advance().is("bool") ? *Ctx.boolType() : *Ctx.intType();
  } else if (accept("enum")) {
    T.K = Type::Enum;
    expect("{");
    do
      T.Enumerators.push_back(readText());
    while (accept(","));
    expect("}");
    T.High = T.Enumerators.size() - 1;
  } else if (accept("opaque")) {
    T.K = Type::Opaque;
    T.SearchSize = readInteger(1, Context::MaxListedValues);
  } else if (accept("{")) {
    T.K = Type::Record;
    T.Fields = readFields("}");
  } else if (std::optional<unsigned> K = acceptAny({"list", "set", "map"})) {
    T.K = Type::Kind(Type::List + *K);
    expect("<");
    if (T.K == Type::Map) {
      T.Key = readType();
      expect(",");
    }
    T.Element = readType();
    if (T.K == Type::List)
      T.High = Type::Unbounded;
    if (T.K == Type::List && accept(","))
      ReadBounds(0);
    expect(">");
  } else if (Tok.is("-") || Tok.K == Token::Integer) {
    T.K = Type::Range;
    ReadBounds(INT64_MIN);
  } else {
    expected("a type");
  }
  size_t Size = 0;
  T.walk([&](const Type &) { ++Size; });
  if (Size > MaxTypeSize)
    fail(T.Loc, "this type has more than " + Twine(MaxTypeSize) + " parts");
  return ok() ? T : *Ctx.boolType();
}

const Type *Reader::readType() {
  if (accept("bool"))
    return Ctx.boolType();
  if (accept("int"))
    return Ctx.intType();
  if (Tok.is("#") ||
      (Tok.isName() && !llvm::is_contained(TypeKeywords, Tok.Text))) {
    const Type *Named = find(Types, "type");
    return Named ? Named : Ctx.boolType();
  }
  const Type *T = Ctx.create(readDefinition());
  if (isNominal(*T))
    fail(T->Loc, "this kind of type needs a 'type' line of its own");
  return T;
}

std::pair<std::string, const Variable *> Reader::readVariable() {
  expect("%");
  Reference Ref = readReference();
  expect(":");
  return {Ref.Key, Ctx.create(Variable{Ref.Name, readType(), Ref.Loc})};
}

const Variable *Reader::bindVariable() {
  auto [Key, Var] = readVariable();
  return Bound.bind(Key, Var);
}

std::vector<const Variable *> Reader::bindParams() {
  std::vector<const Variable *> Params;
  if (accept("("))
    readList(")", [&] { Params.push_back(bindVariable()); });
  return Params;
}

/// Gives \p E its operands, and its implied type if it has none.
Expr *Reader::finish(Expr E, ArrayRef<const Expr *> Ops) {
  E.Ops = Ctx.copy(Ops);
  if (int Arity = arity(E.K); Arity >= 0 && size_t(Arity) != Ops.size())
    fail(E.Loc, "'" + kindName(E.K) + "' takes " + Twine(Arity) +
                    " operands, not " + Twine(Ops.size()));
  if (ok() && !E.Ty)
    E.Ty = impliedType(Ctx, E);
  if (!E.Ty)
    fail(E.Loc, "the type of this expression must be stated, as in '<T>'");
  return Ctx.create(ok() ? E : Expr{.Ty = Ctx.boolType()});
}

std::vector<const Expr *> Reader::readExprs(bool AllowAny) {
  std::vector<const Expr *> List;
  expect("(");
  readList(")", [&] {
    List.push_back(AllowAny && accept("_") ? nullptr : readExpr());
  });
  return List;
}

/// The general form, `kind(operands)`.
Expr *Reader::readCall(const Type *Stated) {
  Scope Inner(*this);
  Expr E = {.Ty = Stated, .Loc = Tok.location()};
  const auto *Kind = llvm::find_if(AllKinds, [&](Expr::Kind K) {
    bool HasOwnForm = K < Expr::At || K == Expr::Call || K == Expr::Field;
    return !HasOwnForm && Tok.is(kindName(K));
  });
  if (Kind == std::end(AllKinds)) {
    expected("an expression");
    return finish(E);
  }
  E.K = *Kind;
  advance();
  expect("(");
  SmallVector<const Expr *> Ops;
  if (bindsVariable(E.K)) {
    auto [Key, Var] = readVariable();
    if (E.K != Expr::Tabulate) {
      expect("in");
      Ops.push_back(readExpr());
    }
    E.Var = Bound.bind(Key, Var);
    expect(",");
  } else if (E.K == Expr::With) {
    Ops.push_back(readExpr());
    expect(",");
    E.Imm = readField(Ops[0]->Ty->Fields);
    expect(":");
  } else if (E.K == Expr::At) {
    E.Imm = readInteger(0);
    expect(",");
  }
  if (E.K == Expr::At || E.K == Expr::Fail)
    E.Text = readText();
  if (E.K == Expr::Fail)
    E.Imm = accept("limit");
  readList(")", [&] { Ops.push_back(readExpr()); });
  return finish(E, Ops);
}

Expr *Reader::readPrimary() {
  Expr E = {.Loc = Tok.location()};
  std::vector<const Expr *> Ops;
  if (accept("(")) {
    Expr *Inner = readInfix(nullptr);
    expect(")");
    return Inner;
  }
  if (accept("<")) {
    E.Ty = readType();
    expect(">");
    if (accept("(")) {
      Expr *Inner = readInfix(E.Ty);
      expect(")");
      return Inner;
    }
    StringRef After(Tok.Text.end(), Text.end() - Tok.Text.end());
    if (Tok.K == Token::Name && After.starts_with("("))
      return readCall(E.Ty);
    E.Imm = readValue(*E.Ty);
  } else if (Tok.is("true") || Tok.is("false")) {
    E.Imm = readValue(*(E.Ty = Ctx.boolType()));
  } else if (Tok.is("-") || Tok.K == Token::Integer) {
    E.Imm = readValue(*(E.Ty = Ctx.intType()));
  } else if (accept("%")) {
    Reference Ref = readReference();
    E.K = Expr::Read;
    if (const Variable *const *Var = Bound.find(Ref.Key))
      E.Var = *Var;
    else
      fail(Ref.Loc, "unknown variable '" + Ref.Key + "'");
  } else if (Tok.is("@")) {
    E.Ev = readEvent();
    E.K = accept(".") ? Expr::Argument : Expr::IsEvent;
    if (E.K == Expr::Argument && ok())
      E.Imm = readField(E.Ev->Params);
  } else if (accept("$")) {
    E.K = Expr::Observe;
    E.Sig = find(Signals, "signal");
    E.Imm = accept("'");
    if (Tok.is("("))
      Ops = readExprs();
  } else if (accept("call")) {
    E.K = Expr::Call;
    E.Fn = find(Functions, "function");
    Ops = readExprs();
  } else {
    return readCall(nullptr);
  }
  return finish(E, Ops);
}

Expr *Reader::readOperand() {
  Scope Nested(*this);
  Location Loc = Tok.location();
  if (accept("!"))
    return finish({.K = Expr::Not, .Loc = Loc}, readOperand());
  for (Expr *E = readPrimary();; deepen()) {
    Loc = Tok.location();
    if (accept(".")) {
      Value Index = readField(E->Ty->Fields);
      E = finish({.K = Expr::Field, .Loc = Loc, .Imm = Index}, E);
    } else if (accept("[")) {
      if (!E->Ty->Element)
        fail(Loc, "a '" + E->Ty->str() + "' has no elements");
      E = finish({.K = Expr::Index, .Loc = Loc}, {E, readExpr()});
      expect("]");
    } else {
      return E;
    }
  }
}

/// Operators have no precedence: an operand that has one is in parentheses.
Expr *Reader::readInfix(const Type *Stated) {
  Expr *First = readOperand();
  Location Loc = Tok.location();
  auto AcceptOperator = [&]() -> std::optional<Expr::Kind> {
    if (accept(">"))
      return !Tok.AfterSpace && accept("=") ? Expr::GreaterEqual
                                            : Expr::Greater;
    for (Expr::Kind K : AllKinds)
      if (isInfix(K) && accept(Expr::spelling(K)))
        return K;
    return std::nullopt;
  };
  SmallVector<const Expr *> Ops = {First};
  std::optional<Expr::Kind> K = AcceptOperator();
  for (std::optional<Expr::Kind> Next = K; Next; Next = AcceptOperator()) {
    if (Next != K || (Ops.size() > 1 && arity(*K) > 0))
      fail(Loc, "these operators need parentheses");
    Ops.push_back(readOperand());
  }
  if (K)
    return finish({.K = *K, .Ty = Stated, .Loc = Loc}, Ops);
  if (Stated && First->K == Expr::Constant)
    fail(First->Loc, "a constant follows its type without parentheses");
  if (Stated && ok())
    First->Ty = Stated;
  return First;
}

const Expr *Reader::readExpr() { return readInfix(nullptr); }
