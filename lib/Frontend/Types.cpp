//===- Types.cpp - Lowering and comparing types ---------------------------===//

#include "Sema.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace fvs;
using namespace fvs::frontend;

/// Of a type written out, where a list counts as its shortest value.
static constexpr uint64_t MaxTypeSize = 100'000;
static constexpr unsigned MaxTypeDepth = 100;

/// The types within must be the very same, if they have names of their own.
static bool arePartsAlike(const Type *A, const Type *B) {
  return A == B || (isSubtype(*A, *B) && isSubtype(*B, *A));
}

bool frontend::areAlike(const Type &A, const Type &B) {
  if (A.K != B.K || A.K < Type::Enum || A.K > Type::Record)
    return arePartsAlike(&A, &B);
  return A.Name == B.Name && A.Enumerators == B.Enumerators &&
         A.SearchSize == B.SearchSize &&
         std::ranges::equal(A.Fields, B.Fields, [](Field X, Field Y) {
           return X.Name == Y.Name && arePartsAlike(X.Ty, Y.Ty);
         });
}

bool frontend::hasOpaque(const Type &T) {
  bool Found = false;
  T.walk([&](const Type &Part) { Found |= Part.K == Type::Opaque; });
  return Found;
}

const Type *Sema::commonType(const Type *A, const Type *B) {
  if (isSubtype(*B, *A))
    return A;
  if (isSubtype(*A, *B))
    return B;
  Type Both = {.K = A->K,
               .Low = std::min(A->Low, B->Low),
               .High = std::max(A->High, B->High),
               .Key = A->Key};
  if (A->Element)
    Both.Element = commonType(A->Element, B->Element);
  return Ctx.create(Both);
}

void Sema::addType(const Type *T) {
  M.Types.push_back(T);
  for (StringRef Name : T->Enumerators)
    Enumerators[Name].push_back(T);
}

const Type *Sema::checkSize(const Type *T, Location Loc) {
  if (!T || TypeMeasures.contains(T))
    return T;
  Measure Own;
  auto Add = [&](const Type *Part, uint64_t Times) {
    Measure Inner = TypeMeasures.lookup(Part);
    Own.Size = llvm::SaturatingMultiplyAdd(Inner.Size, Times, Own.Size);
    Own.Depth = std::max(Own.Depth, Inner.Depth + 1);
  };
  for (const Type *Part : {T->Key, T->Element})
    if (Part)
      Add(Part, std::max<Value>(T->Low, 1));
  for (const Field &F : T->Fields)
    Add(F.Ty, 1);
  if (Own.Size > MaxTypeSize)
    return error(Loc,
                 "this type has more than " + Twine(MaxTypeSize) + " parts");
  if (Own.Depth > MaxTypeDepth)
    return error(Loc, "this type nests more than " + Twine(MaxTypeDepth) +
                          " levels deep");
  TypeMeasures[T] = Own;
  return T;
}

std::optional<Value> Sema::lowerInteger(const Node &N) {
  const Expr *E = fold(expect(N, {}, Ctx.intType()));
  if (E && E->K != Expr::Constant)
    E = error(N.loc(), "a bound must be quick to compute, and cannot depend on "
                       "the values of an opaque type");
  return E ? std::optional(E->Imm) : std::nullopt;
}

std::optional<std::pair<Value, Value>> Sema::lowerBounds(const Node &Low,
                                                         const Node &High) {
  std::optional<Value> From = lowerInteger(Low), To = lowerInteger(High);
  if (!From || !To)
    return std::nullopt;
  if (*From <= *To)
    return std::pair(*From, *To);
  error({Low.loc().Start, High.loc().End},
        "the range " + Twine(*From) + ".." + Twine(*To) + " is empty");
  return std::nullopt;
}

const Type *Sema::findType(StringRef Name, Location Use, bool &Exists) {
  Exists = true;
  if (Name == "bool" || Name == "int")
    return Name == "int" ? Ctx.intType() : Ctx.boolType();
  Symbol *S = find(Types, Name);
  Exists = S;
  return S && resolve(*S, Use) ? S->Ty : nullptr;
}

/// `list<T>`, `list<T, 1..3>`, `set<T>` or `map<K, V>`.
const Type *Sema::lowerGeneric(const Node &N) {
  const Node &Head = *N.expression(), *Second = N.find(Node::Type, 1);
  if (!Head.is("list") && !Head.is("set") && !Head.is("map"))
    return error(Head.loc(), "expected 'list', 'set' or 'map'" +
                                 suggest(Head.Source, {"list", "set", "map"}));
  if (Head.is("set") && Second)
    return error(Second->loc(), "a set has one type: set<T>");
  if (Head.is("map") && !Second)
    return error(N.loc(), "a map has two types: map<K, V>");
  const Type *First = lowerType(*N.find(Node::Type));
  if (Head.is("map")) {
    const Type *Element = lowerType(*Second);
    return First && Element ? Ctx.mapType(First, Element) : nullptr;
  }
  if (!First || !Second)
    return !First           ? nullptr
           : Head.is("set") ? Ctx.setType(First)
                            : Ctx.listType(First);
  const Node *Low = Second->expression();
  if (!Low || Second->has("<"))
    return error(Second->loc(), "expected a length, or a range of lengths");
  auto Lengths = lowerBounds(*Low, *Second->expression(Second->has("..")));
  if (Lengths && Lengths->first < 0)
    return error(Low->loc(), "a length cannot be negative");
  return Lengths ? Ctx.listType(First, Lengths->first, Lengths->second)
                 : nullptr;
}

/// An enumeration, an opaque type or a record, with no name yet.
Type *Sema::lowerDefinition(const Node &N) {
  Type *T = Ctx.create(Type{.K = Type::Record, .Loc = N.loc()});
  if (N.K == Node::EnumType) {
    llvm::StringMap<Location> Seen;
    for (const Node *Name : N.all(Node::Name))
      if (checkUnique(Seen, *Name))
        T->Enumerators.push_back(Name->Text);
    T->K = Type::Enum;
    T->High = T->Enumerators.size() - 1;
  } else if (N.K == Node::OpaqueType) {
    std::optional<Value> Size = lowerInteger(*N.expression());
    if (!Size)
      return nullptr;
    if (*Size < 1 || uint64_t(*Size) > Context::MaxListedValues)
      return error(N.expression()->loc(), "a size must be from 1 to " +
                                              Twine(Context::MaxListedValues));
    T->K = Type::Opaque;
    T->SearchSize = *Size;
  } else {
    Scope Unused;
    std::vector<const Variable *> Fields;
    if (!bindFields(N, Unused, Fields))
      return nullptr;
    for (const Variable *F : Fields)
      T->Fields.push_back({F->Name, F->Ty});
  }
  return T;
}

/// Backends need a name for every enumeration and record. Those without one
/// are the same type wherever they are spelt the same.
const Type *Sema::nameInlineType(Type *T, const Node &N) {
  if (T->K == Type::Opaque)
    return error(N.loc(), "an opaque type needs a name: 'type T = opaque 3;'");
  SmallVector<const Type *, 1> &Similar =
      InlineTypes[llvm::join(T->Enumerators, ",") +
                  llvm::join(namesOf(T->Fields), ":")];
  for (const Type *Known : Similar)
    if (T->Name = Known->Name; areAlike(*T, *Known))
      return Known;
  const Node *Owner = &N;
  while (Owner->K == Node::Type)
    Owner = Owner->Parent;
  std::string Name;
  do {
    unsigned Number = ++InlineTypeCounts[Owner->Text];
    Name = (Owner->Text + "_type" + (Number > 1 ? Twine(Number) : "")).str();
  } while (Types.contains(Name));
  T->Name = Ctx.save(Name);
  Types[Name] = {
      .K = Symbol::Kind::Type, .IsGiven = true, .Name = T->Name, .Ty = T};
  Similar.push_back(T);
  addType(T);
  return T;
}

const Type *Sema::lowerType(const Node &N) {
  Descent Level(*this, N.loc());
  if (!Level)
    return nullptr;
  const Node *First = N.expression();
  if (!First) {
    Type *T = lowerDefinition(*N.Children[0]);
    return checkSize(T ? nameInlineType(T, N) : nullptr, N.loc());
  }
  if (N.has("<"))
    return checkSize(lowerGeneric(N), N.loc());
  if (N.has("..")) {
    auto Bounds = lowerBounds(*First, *N.expression(1));
    return Bounds ? Ctx.rangeType(Bounds->first, Bounds->second) : nullptr;
  }
  if (First->K != Node::Reference)
    return error(N.loc(), "expected a type; a range is written 'low..high'");
  bool Exists;
  const Type *T = findType(First->Text, N.loc(), Exists);
  if (Exists)
    return T;
  if (First->is("opaque"))
    return error(N.loc(), "an opaque type needs a size, as in 'opaque 3'");
  if (const Symbol *Other = find(Values, First->Text))
    return error(N.loc(), "'" + Other->Name + "' is " + Other->describe() +
                              ", not a type");
  auto Names = llvm::to_vector(Types.keys());
  Names.append({"bool", "int"});
  return error(N.loc(), "unknown type '" + First->Text + "'" +
                            suggest(First->Text, Names));
}

const Type *Sema::declaredType(const Node &N, const Type *Default) {
  const Node *Written = N.find(Node::Type);
  return Written ? lowerType(*Written) : Default;
}

const Type *Sema::lowerNamedType(const Node &Decl) {
  const Node &Written = *Decl.find(Node::Type);
  Type *T = nullptr;
  if (!Written.expression()) {
    T = lowerDefinition(*Written.Children[0]);
  } else if (const Type *Other = lowerType(Written)) {
    // A copy of any of these would be another type.
    if (Other->K != Type::Range && Other->K < Type::List)
      return Other;
    T = Ctx.create(*Other);
  }
  if (!T)
    return nullptr;
  T->Name = Decl.Text;
  T->Loc = Decl.nameLoc();
  return checkSize(T, T->Loc);
}

const Expr *Sema::defaultValue(const Type *T, Location Loc) {
  ExprBuilder B(Ctx, Loc);
  if (T->K == Type::Opaque)
    return nullptr;
  if (T->K < Type::Record || T->K == Type::Set ||
      (T->K == Type::List && !T->Low))
    return B.constant(T, Ctx.defaultValue(*T));
  SmallVector<const Expr *> Parts;
  for (const Field &F : T->Fields)
    Parts.push_back(defaultValue(F.Ty, Loc));
  if (T->Element)
    Parts.assign(std::max<Value>(T->Low, 1), defaultValue(T->Element, Loc));
  if (llvm::is_contained(Parts, nullptr))
    return nullptr;
  Expr *E = B.make(T->Key ? Expr::Tabulate : Expr::Make, T, Parts);
  if (!T->Key)
    return fold(E);
  // This map lists no key, so it can be made before the opaque ones are known.
  if (Parts[0]->K == Expr::Constant && Parts[0]->Imm == 0)
    return B.constant(T, Ctx.makeMap(*T, 0));
  E->Var = Ctx.create(Variable{"k", T->Key, Loc});
  return fold(E);
}
