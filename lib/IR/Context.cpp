//===- Context.cpp - Types, and the representation of values --------------===//
//
// A map is the tuple (default, key, value, key, value, ...), with the keys in
// order and no value equal to the default. Where the keys can be listed the
// default is the word 0, so that equal maps are equal tuples.
//
//===----------------------------------------------------------------------===//

#include "fvs/IR/Context.h"
#include "fvs/IR/Sweeper.h"
#include "fvs/Support/Lexer.h"

using namespace fvs;

Context::Context()
    : BoolTy(create(Type{.K = Type::Bool, .High = 1})),
      IntTy(create(Type{.K = Type::Int, .Low = INT64_MIN, .High = INT64_MAX})),
      Tuples(1) {}

const Type *Context::rangeType(Value Low, Value High) {
  assert(Low <= High && "a type has at least one value");
  return create(Type{.K = Type::Range, .Low = Low, .High = High});
}

const Type *Context::listType(const Type *Element, Value MinLength,
                              Value MaxLength) {
  return create(Type{.K = Type::List,
                     .Low = MinLength,
                     .High = MaxLength,
                     .Element = Element});
}

const Type *Context::setType(const Type *Element) {
  return create(Type{.K = Type::Set, .Element = Element});
}

const Type *Context::mapType(const Type *Key, const Type *Element) {
  return create(Type{.K = Type::Map, .Element = Element, .Key = Key});
}

Value Context::opaque(StringRef Text) {
  auto [Entry, IsNew] = TextIds.try_emplace(Text, Texts.size());
  if (IsNew && Sweeps)
    Entry->second = Sweeps->addText(Entry->getKey());
  else if (IsNew)
    Texts.push_back(Entry->getKey());
  return Entry->second;
}

StringRef Context::text(Value Opaque) const {
  return Opaque == FreshOpaque ? "(any other)" : Texts[Opaque];
}

bool Context::nameOpaque(const Type &T, Value V) {
  if (auto It = Listed.find(&T); It != Listed.end())
    return llvm::is_contained(It->second, V);
  std::vector<Value> &Values = Named[&T];
  auto Position = llvm::lower_bound(Values, V);
  if (Position == Values.end() || *Position != V)
    Values.insert(Position, V);
  return true;
}

ArrayRef<Value> Context::namedValues(const Type &T) const {
  auto It = Named.find(&T);
  return It == Named.end() ? ArrayRef<Value>() : ArrayRef(It->second);
}

Value Context::tuple(ArrayRef<Value> Parts) {
  if (Parts.empty())
    return 0;
  if (auto It = TupleIds.find(Parts); It != TupleIds.end())
    return It->second;
  if (Sweeps)
    return Sweeps->addTuple(Parts);
  Tuples.push_back(copy(Parts));
  return TupleIds[Tuples.back()] = Tuples.size() - 1;
}

Value Context::makeSet(const Type &Set, SmallVectorImpl<Value> &Members) {
  llvm::sort(Members,
             [&](Value A, Value B) { return compare(*Set.Element, A, B) < 0; });
  Members.erase(llvm::unique(Members), Members.end());
  return tuple(Members);
}

Value Context::makeMap(const Type &Map, Value Default,
                       ArrayRef<std::pair<Value, Value>> Entries) {
  SmallVector<std::pair<Value, Value>, 16> Sorted(Entries);
  if (Default != 0 && canList(*Map.Key)) {
    for (Value Key : allValues(*Map.Key))
      Sorted.emplace_back(Key, Default);
    Default = 0;
  }
  llvm::stable_sort(Sorted, [&](auto A, auto B) {
    return compare(*Map.Key, A.first, B.first) < 0;
  });
  SmallVector<Value, 32> Parts = {Default};
  for (auto [I, Entry] : llvm::enumerate(Sorted))
    if (Entry.second != Default && (!I || Sorted[I - 1].first != Entry.first))
      Parts.append({Entry.first, Entry.second});
  return tuple(Parts);
}

/// The position in the map \p Parts of the first key that is not below \p Key.
static size_t findKey(const Context &Ctx, const Type &Map,
                      ArrayRef<Value> Parts, Value Key) {
  auto Entries = llvm::seq<size_t>(0, Parts.size() / 2);
  auto Found = llvm::partition_point(Entries, [&](size_t I) {
    return Ctx.compare(*Map.Key, Parts[1 + 2 * I], Key) < 0;
  });
  return 1 + 2 * (Found - Entries.begin());
}

Value Context::lookup(const Type &Map, Value M, Value Key) const {
  ArrayRef<Value> Parts = parts(M);
  size_t I = findKey(*this, Map, Parts, Key);
  return I < Parts.size() && Parts[I] == Key ? Parts[I + 1] : Parts[0];
}

static const Type &partType(const Type &T, Value Index) {
  return T.K == Type::Record ? *T.Fields[Index].Ty : *T.Element;
}

Value Context::select(const Type &T, Value V, ArrayRef<Value> Path) const {
  if (Path.empty())
    return V;
  Value Part = T.K == Type::Map ? lookup(T, V, Path[0]) : parts(V)[Path[0]];
  return select(partType(T, Path[0]), Part, Path.drop_front());
}

Value Context::replace(const Type &T, Value V, ArrayRef<Value> Path,
                       Value Part) {
  if (Path.empty())
    return Part;
  Value Index = Path[0];
  Part =
      replace(partType(T, Index), select(T, V, Index), Path.drop_front(), Part);
  SmallVector<Value, 32> Parts(parts(V));
  if (T.K != Type::Map) {
    Parts[Index] = Part;
    return tuple(Parts);
  }
  auto *Entry = Parts.begin() + findKey(*this, T, Parts, Index);
  if (Entry != Parts.end() && *Entry == Index)
    Entry = Parts.erase(Entry, Entry + 2);
  if (Part != Parts[0])
    Parts.insert(Entry, {Index, Part});
  return tuple(Parts);
}

/// The type of the part at \p Index in the tuple that stands for a value.
static const Type &slotType(const Type &T, size_t Index) {
  return T.K == Type::Map && Index % 2 ? *T.Key : partType(T, Index);
}

int Context::compare(const Type &T, Value A, Value B) const {
  if (A == B)
    return 0;
  if (T.K <= Type::Opaque)
    return A < B ? -1 : 1;
  ArrayRef<Value> Left = parts(A), Right = parts(B);
  if (Left.size() != Right.size())
    return Left.size() < Right.size() ? -1 : 1;
  size_t I = std::mismatch(Left.begin(), Left.end(), Right.begin()).first -
             Left.begin();
  return compare(slotType(T, I), Left[I], Right[I]);
}

bool Context::contains(const Type &T, Value V) const {
  if (T.isInterval())
    return T.Low <= V && V <= T.High;
  if (T.K == Type::Opaque)
    return true;
  ArrayRef<Value> Parts = parts(V);
  Value Size = Parts.size();
  if (T.K == Type::List && (Size < T.Low || Size > T.High))
    return false;
  // The default of a map counts only if some key is left to have it.
  bool SkipFirst =
      T.K == Type::Map && countValues(*T.Key) == uint64_t(Size / 2);
  for (Value I = SkipFirst; I != Size; ++I)
    if (!contains(slotType(T, I), Parts[I]))
      return false;
  return true;
}

Value Context::defaultValue(const Type &T) {
  SmallVector<Value> Parts;
  switch (T.K) {
  case Type::Range:
    return T.Low;
  case Type::Opaque:
    return canList(T) ? allValues(T).front() : FreshOpaque;
  case Type::Record:
    for (const Field &F : T.Fields)
      Parts.push_back(defaultValue(*F.Ty));
    return tuple(Parts);
  case Type::List:
    if (T.Low)
      Parts.assign(T.Low, defaultValue(*T.Element));
    return tuple(Parts);
  case Type::Map:
    return makeMap(T, defaultValue(*T.Element));
  default:
    return 0;
  }
}

void Context::printMap(raw_ostream &OS, const Type &T, Value V) {
  ArrayRef<Value> Parts = parts(V);
  SmallVector<Value> Keys;
  bool ListsAll = countValues(*T.Key).value_or(UINT64_MAX) <=
                  std::max<uint64_t>(64, Parts.size() / 2);
  // The made-up keys of an opaque type do not stand for the real ones.
  if (Parts.size() == 1)
    T.Key->walk([&](const Type &Part) { ListsAll &= Part.K != Type::Opaque; });
  if (ListsAll)
    llvm::append_range(Keys, allValues(*T.Key));
  else
    for (size_t I = 1; I < Parts.size(); I += 2)
      Keys.push_back(Parts[I]);
  OS << '[';
  llvm::interleaveComma(Keys, OS, [&](Value Key) {
    print(OS, *T.Key, Key);
    OS << ": ";
    print(OS, *T.Element, lookup(T, V, Key));
  });
  if (!ListsAll) {
    OS << (Keys.empty() ? "_: " : ", _: ");
    print(OS, *T.Element, Parts[0]);
  }
  OS << ']';
}

void Context::print(raw_ostream &OS, const Type &T, Value V) {
  switch (T.K) {
  case Type::Bool:
    OS << (V ? "true" : "false");
    break;
  case Type::Int:
  case Type::Range:
    OS << V;
    break;
  case Type::Enum:
    printName(OS, T.Enumerators[V]);
    break;
  case Type::Opaque:
    printString(OS, text(V));
    break;
  case Type::Record:
    if (!T.Name.empty())
      printName(OS, T.Name);
    OS << '{';
    llvm::interleaveComma(llvm::zip_equal(T.Fields, parts(V)), OS, [&](auto P) {
      auto [F, Part] = P;
      printName(OS, F.Name);
      OS << ": ";
      print(OS, *F.Ty, Part);
    });
    OS << '}';
    break;
  case Type::List:
  case Type::Set:
    OS << (T.K == Type::List ? '[' : '{');
    llvm::interleaveComma(parts(V), OS,
                          [&](Value Part) { print(OS, *T.Element, Part); });
    OS << (T.K == Type::List ? ']' : '}');
    break;
  case Type::Map:
    printMap(OS, T, V);
    break;
  }
}

std::string Context::str(const Type &T, Value V) {
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  print(OS, T, V);
  return Text;
}
