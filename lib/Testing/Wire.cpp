//===- Wire.cpp - Values as JSON ------------------------------------------===//

#include "fvs/Testing/Wire.h"
#include "fvs/Support/JSON.h"
#include "fvs/Support/ParseJSON.h"
#include <map>

using namespace fvs;
using namespace fvs::testing;
namespace json = llvm::json;

static bool isScalar(const Type &T) { return T.K <= Type::Opaque; }

static std::string scalarText(Context &Ctx, const Type &T, Value V) {
  return T.K == Type::Enum     ? T.Enumerators[V].str()
         : T.K == Type::Opaque ? Ctx.text(V).str()
                               : Ctx.str(T, V);
}

static void printMap(json::OStream &OS, Context &Ctx, const Type &T, Value V) {
  SmallVector<Value> Keys;
  if (Ctx.canList(*T.Key))
    llvm::append_range(Keys, Ctx.allValues(*T.Key));
  else
    for (size_t I = 1; I < Ctx.parts(V).size(); I += 2)
      Keys.push_back(Ctx.parts(V)[I]);
  auto PrintValue = [&](Value Key) {
    printJSON(OS, Ctx, *T.Element, Ctx.lookup(T, V, Key));
  };
  if (isScalar(*T.Key))
    return OS.object([&] {
      for (Value Key : Keys) {
        OS.attributeBegin(scalarText(Ctx, *T.Key, Key));
        PrintValue(Key);
        OS.attributeEnd();
      }
    });
  OS.array([&] {
    for (Value Key : Keys)
      OS.array([&] {
        printJSON(OS, Ctx, *T.Key, Key);
        PrintValue(Key);
      });
  });
}

void testing::printJSON(json::OStream &OS, Context &Ctx, const Type &T,
                        Value V) {
  if (T.K == Type::Bool)
    return OS.value(V != 0);
  if (T.isInteger())
    return OS.value(V);
  if (isScalar(T))
    return OS.value(scalarText(Ctx, T, V));
  if (T.K == Type::Map)
    return printMap(OS, Ctx, T, V);
  if (T.isCollection())
    return OS.array([&] {
      for (Value Member : Ctx.parts(V))
        printJSON(OS, Ctx, *T.Element, Member);
    });
  OS.object([&] {
    for (auto [F, Part] : llvm::zip_equal(T.Fields, Ctx.parts(V))) {
      OS.attributeBegin(F.Name);
      printJSON(OS, Ctx, *F.Ty, Part);
      OS.attributeEnd();
    }
  });
}

bool testing::readFields(Context &Ctx, ArrayRef<Field> Fields,
                         const json::Object &JSON,
                         SmallVectorImpl<Value> &Values) {
  for (const Field &F : Fields) {
    const json::Value *Member = JSON.get(F.Name);
    std::optional<Value> V =
        Member ? readJSON(Ctx, *F.Ty, *Member) : std::nullopt;
    if (!V)
      return false;
    Values.push_back(*V);
  }
  return JSON.size() == Fields.size();
}

static std::optional<Value> readMap(Context &Ctx, const Type &T,
                                    const json::Value &JSON) {
  std::map<Value, Value> Entries;
  auto Add = [&](const json::Value &Key, const json::Value &Element) {
    std::optional<Value> K = readJSON(Ctx, *T.Key, Key),
                         V = readJSON(Ctx, *T.Element, Element);
    return K && V && Entries.emplace(*K, *V).second;
  };
  auto AddMember = [&](const auto &Member) {
    StringRef Key = Member.first;
    if (T.Key->K >= Type::Enum)
      return Add(Key, Member.second);
    auto Parsed = llvm::expectedToStdOptional(parseJSON(Key));
    return Parsed && Add(*Parsed, Member.second);
  };
  auto AddPair = [&](const json::Value &Item) {
    const json::Array *Pair = Item.getAsArray();
    return Pair && Pair->size() == 2 && Add((*Pair)[0], (*Pair)[1]);
  };
  const json::Object *Members = JSON.getAsObject();
  const json::Array *Pairs = JSON.getAsArray();
  if (!(Members && llvm::all_of(*Members, AddMember)) &&
      !(Pairs && llvm::all_of(*Pairs, AddPair)))
    return std::nullopt;
  return Ctx.makeMap(
      T, Ctx.defaultValue(*T.Element),
      SmallVector<std::pair<Value, Value>>(Entries.begin(), Entries.end()));
}

static std::optional<Value> readUnchecked(Context &Ctx, const Type &T,
                                          const json::Value &JSON) {
  if (T.K == Type::Bool)
    return JSON.getAsBoolean();
  if (T.isInteger())
    return integerOf(JSON);
  if (T.K == Type::Map)
    return readMap(Ctx, T, JSON);
  if (std::optional<StringRef> Text = JSON.getAsString(); Text && isScalar(T))
    return T.K == Type::Opaque
               ? Ctx.opaque(*Text)
               : llvm::find(T.Enumerators, *Text) - T.Enumerators.begin();
  SmallVector<Value> Parts;
  if (T.K == Type::Record && JSON.getAsObject() &&
      readFields(Ctx, T.Fields, *JSON.getAsObject(), Parts))
    return Ctx.tuple(Parts);
  if (!T.isCollection() || !JSON.getAsArray())
    return std::nullopt;
  for (const json::Value &Item : *JSON.getAsArray()) {
    std::optional<Value> Member = readJSON(Ctx, *T.Element, Item);
    if (!Member)
      return std::nullopt;
    Parts.push_back(*Member);
  }
  return T.K == Type::Set ? Ctx.makeSet(T, Parts) : Ctx.tuple(Parts);
}

std::optional<Value> testing::readJSON(Context &Ctx, const Type &T,
                                       const json::Value &JSON) {
  std::optional<Value> V = readUnchecked(Ctx, T, JSON);
  return V && Ctx.contains(T, *V) ? V : std::nullopt;
}

std::string testing::makePrintable(StringRef Text) {
  std::string Result = json::isUTF8(Text) ? Text.str() : json::fixUTF8(Text);
  for (char &C : Result)
    if (uint8_t(C) < ' ' && C != '\n')
      C = ' ';
  return Result;
}
