//===- XPath.cpp - XPath over XML of bounded size -------------------------===//

#include "XPath.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace fvs;
using namespace fvs::wsat;

static constexpr uint64_t MaxSize = 1'000'000;
static constexpr unsigned MaxDepth = 400;

const Expr *XPath::make(Expr::Kind K, const Type *Ty,
                        ArrayRef<const Expr *> Ops) {
  std::pair<uint64_t, unsigned> Measure = {1, 1};
  for (const Expr *Op : Ops) {
    auto [Size, Depth] = Measures.lookup(Op);
    Measure = {Measure.first + Size + 1, std::max(Measure.second, Depth + 1)};
  }
  if (Measure.first > MaxSize || Measure.second > MaxDepth || ++Work > MaxSize)
    In.fail(Here, "this is too large, once its node sets are written out");
  const Expr *E = builder().make(K, Ty, Ops);
  Measures[E] = Measure;
  return E;
}

const Expr *XPath::anyOf(ArrayRef<const Expr *> Tests) {
  if (Tests.empty() || llvm::is_contained(Tests, nullptr))
    return builder().boolean(!Tests.empty());
  return Tests.size() == 1 ? Tests[0] : test(Expr::Or, Tests);
}

/// The condition of \p I, for a use that does not read its value, and so would
/// not notice that its message was never sent.
const Expr *XPath::presence(const Item &I) {
  const Node *Top = I.At;
  while (Top && Top->Parent)
    Top = Top->Parent;
  return both(Top ? Top->Sent : nullptr, I.When);
}

const Expr *XPath::count(ArrayRef<Item> Set, Value Start) {
  const Expr *Sum =
      number(Start + llvm::count_if(Set, [](Item I) { return !I.When; }));
  for (const Item &I : Set)
    if (I.When)
      Sum = make(Expr::Add, Ctx.intType(),
                 {Sum, make(Expr::Conditional, Ctx.intType(),
                            {I.When, number(1), number(0)})});
  return Sum;
}

void XPath::addChildren(Node &Parent, ArrayRef<const Expr *> Fields,
                        const Expr *Exists,
                        SmallVectorImpl<const Expr *> *Valid) {
  Items Chosen;
  bool MayBeEmpty = false;
  auto Require = [&](const Expr *Given, const Expr *Holds) {
    if (Valid)
      Valid->push_back(Given ? test(Expr::Implies, {Given, Holds}) : Holds);
  };
  for (auto [Def, All] : llvm::zip_equal(Parent.Def->Children, Fields)) {
    bool IsList = Def.FieldTy != Def.Ty;
    const Expr *Length =
        IsList ? make(Expr::Length, Ctx.intType(), All) : nullptr;
    if (Parent.Def->IsChoice) {
      Chosen.push_back({test(Expr::Greater, {Length, number(0)})});
      MayBeEmpty |= !Def.Min;
      if (Def.Min > 1)
        Require(both(Exists, Chosen.back().When),
                test(Expr::GreaterEqual, {Length, number(Def.Min)}));
    }
    for (Value I = 0; I != Def.Max; ++I) {
      Node &Child = *Ctx.create(Node{&Def, &Parent, ++NumNodes});
      Parent.Children.push_back(&Child);
      if (IsList && I >= Def.FieldTy->Low)
        Child.Present = test(Expr::Greater, {Length, number(I)});
      const Expr *Val =
          IsList ? make(Expr::Index, Def.Ty, {All, number(I)}) : All;
      SmallVector<const Expr *> Parts;
      for (auto [Index, F] : llvm::enumerate(Def.Ty->Fields)) {
        Expr *Part = builder().make(Expr::Field, F.Ty, Val);
        Part->Imm = Index;
        Parts.push_back(Part);
      }
      Child.Val = Parts.empty() ? Val : nullptr;
      addChildren(Child, Parts, both(Exists, Child.Present), Valid);
    }
  }
  if (Parent.Def->IsChoice)
    Require(Exists, test(MayBeEmpty ? Expr::LessEqual : Expr::Equal,
                         {count(Chosen), number(1)}));
}

Node *XPath::unfold(const Element &Root, ArrayRef<const Expr *> Params,
                    SmallVectorImpl<const Expr *> *Valid) {
  Here = In.peek();
  Node &Top = *Ctx.create(Node{&Root, nullptr, ++NumNodes});
  if (Root.Children.empty())
    Top.Val = Params.empty() ? nullptr : Params[0];
  else
    addChildren(Top, Params, nullptr, Valid);
  return &Top;
}

static bool isBoolean(const Item &I) {
  return I.Val && I.Val->Ty->K == Type::Bool;
}

const Expr *XPath::truth(const Items &Set) {
  SmallVector<const Expr *> Cases;
  for (const Item &I : Set)
    Cases.push_back(
        isBoolean(I) ? both(I.When, I.Val)
        : I.At       ? presence(I)
                     : both(I.When, test(Expr::NotEqual, {I.Val, number(0)})));
  return anyOf(Cases);
}

Items XPath::read(const Node *Root) {
  llvm::SaveAndRestore Outer(Now, {Root});
  return binary(0);
}

Items XPath::combine(StringRef Operator, Expr::Kind K, const Items &Left,
                     const Items &Right) {
  Here = Operator;
  if (K == Expr::And || K == Expr::Or)
    return {{nullptr, test(K, {truth(Left), truth(Right)})}};
  bool IsTest = K <= Expr::GreaterEqual;
  Items Result;
  for (const Item &A : Left)
    for (const Item &B : Right) {
      if (!A.Val || !B.Val)
        In.fail(Operator, "'" + Operator + "' needs values, but the element '" +
                              (A.Val ? B : A).At->Def->Name + "' has none");
      else if (isBoolean(A) != isBoolean(B) ||
               (isBoolean(A) && K != Expr::Equal && K != Expr::NotEqual))
        In.fail(Operator,
                "'" + Operator + "' needs two numbers" +
                    (K <= Expr::NotEqual ? " or two truth values" : ""));
      if (!In.ok())
        return {};
      Result.push_back(
          {both(A.When, B.When),
           make(K, IsTest ? Ctx.boolType() : Ctx.intType(), {A.Val, B.Val})});
    }
  return IsTest ? Items{{nullptr, truth(Result)}} : Result;
}

Items XPath::binary(unsigned Level) {
  struct Operator {
    StringRef Spelling;
    unsigned Level;
    Expr::Kind K;
  };
  static constexpr Operator Operators[] = {
      {"or", 0, Expr::Or},        {"and", 1, Expr::And},
      {"=", 2, Expr::Equal},      {"!=", 2, Expr::NotEqual},
      {"<", 3, Expr::Less},       {"<=", 3, Expr::LessEqual},
      {">", 3, Expr::Greater},    {">=", 3, Expr::GreaterEqual},
      {"+", 4, Expr::Add},        {"-", 4, Expr::Subtract},
      {"*", 5, Expr::Multiply},   {"div", 5, Expr::Divide},
      {"mod", 5, Expr::Remainder}};
  for (Items Left = unary();;) {
    const Operator *Op = llvm::find_if(
        Operators, [&](Operator O) { return O.Spelling == In.peek(); });
    if (In.peek() == "|")
      In.fail(In.peek(), "XPath's '|' is not supported");
    if (Op == std::end(Operators) || Op->Level < Level)
      return Left;
    StringRef Written = In.take();
    Items Right = binary(Op->Level + 1);
    Left = combine(Written, Op->K, Left, Right);
  }
}

Items XPath::unary() {
  llvm::SaveAndRestore Deeper(Nesting, Nesting + 1);
  StringRef First = Here = In.peek();
  if (Nesting > MaxNesting)
    In.fail(First, "this nests more than " + Twine(MaxNesting) + " deep");
  if (!In.ok())
    return {};
  if (In.accept("-"))
    return combine(First, Expr::Subtract, {{nullptr, number(0)}}, unary());
  if (In.accept("not"))
    return {{nullptr, test(Expr::Not, truth(unary()))}};
  if (!First.empty() && llvm::isDigit(First[0]))
    return {{nullptr, number(In.number())}};
  if (In.atName()) {
    In.take();
    if (In.peek() == "(" || First == "true" || First == "false")
      return call(First);
    In.rewind(First);
  }
  return path();
}

Items XPath::call(StringRef Name) {
  const Expr *Val = nullptr;
  bool HasParentheses = In.accept("(");
  if (Name == "true" || Name == "false") {
    Val = builder().boolean(Name == "true");
  } else if (Name == "count") {
    Items Set = binary(0);
    // The nodes are of one message, so the first can test it for all.
    if (!Set.empty())
      Set[0].When = presence(Set[0]);
    Val = count(Set);
  } else if (Name != "position" && Name != "last") {
    In.fail(Name, "the XPath function '" + Name + "' is not supported");
  } else {
    Val = Name == "last" ? Now.Last : Now.Position;
  }
  if (!Val)
    In.fail(Name, "'" + Name + "()' has a value only in a predicate");
  if (HasParentheses)
    In.expect(")");
  return In.ok() ? Items{{nullptr, Val}} : Items();
}

Items XPath::path() {
  StringRef First = In.peek();
  Items Set;
  if (In.accept("(")) {
    Set = binary(0);
    In.expect(")");
    if (In.peek() == "[")
      filter(Set, true);
  } else if (In.accept("$")) {
    if (const Node *Root = Latest(In.name("a message")))
      Set = {{nullptr, Root->Val, Root, number(1)}};
    filter(Set, false);
  } else if (!In.atName() && !llvm::is_contained<StringRef>(
                                 {"/", "//", ".", "..", "*"}, First)) {
    if (First == "@" || First == "'" || First == "\"")
      In.fail(First, "XPath's attributes and strings are not supported");
    In.unexpected("an expression");
  } else if (!Now.At) {
    In.fail(First, "a path must start at a message here, as in '$order//id'");
  } else {
    const Node *From = Now.At;
    bool IsAbsolute = First == "/" || First == "//";
    if (IsAbsolute)
      In.take();
    // WSAT writes `/.` for the context node.
    while (IsAbsolute && From->Parent && !(First == "/" && In.peek() == "."))
      From = From->Parent;
    Set = step({{nullptr, From->Val, From, Now.Position}}, First == "//");
  }
  while (In.peek() == "/" || In.peek() == "//")
    Set = step(Set, In.take() == "//");
  return Set;
}

/// The nodes that one step takes \p From to.
Items XPath::select(const Item &From, StringRef Name) {
  const Node &At = *From.At;
  if (Name == ".")
    return {From};
  Items Set;
  if (Name == ".." && At.Parent)
    Set.push_back({nullptr, nullptr, At.Parent, number(1)});
  for (const Node *Child : At.Children)
    if (Name == "*" || Child->Def->Name == Name)
      Set.push_back(
          {Child->Present, Child->Val, Child,
           Name == "*" ? count(Set, 1) : number(Value(Set.size()) + 1)});
  // `$m` stands both for the document and for its one element.
  if (Set.empty() && !At.Parent && At.Def->Name == Name)
    Set.push_back({nullptr, At.Val, &At, number(1)});
  return Set;
}

Items XPath::step(const Items &Start, bool IsDeep) {
  StringRef Name = Here = In.peek();
  if (Name == "@")
    In.fail(Name, "XPath's attributes are not supported");
  if (!In.accept(".") && !In.accept("..") && !In.accept("*"))
    In.name("the name of an element");
  if (In.peek() == "::")
    In.fail(Name, "XPath's axes are not supported");
  Items From = Start;
  if (In.accept("(")) {
    In.expect(")");
    if (IsDeep || !llvm::is_contained<StringRef>(
                      {"position", "int", "bool", "text"}, Name))
      In.fail(Name, "'" + Name + "()' is not supported as a step here");
    for (Item &I : From) {
      I.Val = Name == "position" ? I.Position : I.Val;
      if (!I.Val)
        In.fail(Name, "'" + Name + "()' has no value for this node");
    }
    if (Name == "position")
      llvm::for_each(From, [&](Item &I) {
        I = {presence(I), I.Val, nullptr, I.Position};
      });
    return In.ok() ? From : Items();
  }
  if (llvm::any_of(From, [](Item I) { return !I.At; }))
    In.fail(Name, "a step needs nodes, and not a value");
  if (!In.ok())
    return {};
  for (size_t I = 0; IsDeep && I != From.size(); ++I)
    for (const Node *Child : From[I].At->Children)
      From.push_back({both(From[I].When, Child->Present), Child->Val, Child});

  StringRef Predicates = In.peek();
  Items Result;
  for (const Item &Parent : unite(std::move(From))) {
    Item Certain = Parent;
    Certain.When = nullptr;
    Items Set = select(Certain, Name);
    if (Set.empty())
      continue;
    In.rewind(Predicates);
    filter(Set, Now.IsMixed || Name == "*" || (IsDeep && Name == "."));
    for (Item &I : Set)
      I.When = both(Parent.When, I.When);
    llvm::append_range(Result, Set);
  }
  if (Result.empty() && (!Now.IsMixed || Predicates == "["))
    In.fail(Name, "the message's type has no element '" + Name + "' here");
  return unite(std::move(Result));
}

void XPath::filter(Items &Set, bool IsMixed) {
  while (!Set.empty() && In.accept("[")) {
    StringRef Begin = In.peek();
    const Items Before = Set;
    const Expr *Last = count(Before);
    for (auto [Index, I] : llvm::enumerate(Set)) {
      if (!I.At)
        return In.fail(Begin, "a predicate needs nodes, and not a value");
      llvm::SaveAndRestore Outer(
          Now,
          {I.At, count(ArrayRef(Before).take_front(Index), 1), Last, IsMixed});
      In.rewind(Begin);
      Items Test = binary(0);
      if (!Test.empty() && !Test[0].At && !isBoolean(Test[0]))
        Test = combine(Begin, Expr::Equal, Test, {{nullptr, Now.Position}});
      I.When = both(I.When, truth(Test));
    }
    In.expect("]");
  }
}

/// Each node once, in the order of the document.
Items XPath::unite(Items Set) {
  llvm::sort(Set, [](Item A, Item B) { return A.At->Order < B.At->Order; });
  Items Result;
  for (const Item &I : Set)
    if (Result.empty() || Result.back().At != I.At)
      Result.push_back(I);
    else
      Result.back().When = anyOf({Result.back().When, I.When});
  return Result;
}
