//===- JSONValues.cpp - Values of a type, from JSON -----------------------===//

#include "LogBuilder.h"
#include "fvs/Support/JSON.h"
#include "llvm/Support/FormatVariadic.h"

using namespace fvs;
namespace json = llvm::json;

static Expected<Value> recordOf(LogBuilder &Out, const Type &T,
                                const json::Object &Given) {
  SmallVector<Value> Parts;
  for (const Field &F : T.Fields) {
    const json::Value *Part = Given.get(F.Name);
    for (const auto &[Name, Other] : Given)
      if (!Part && foldName(Name) == foldName(F.Name))
        Part = &Other;
    if (!Part)
      return inputError("an object has no field '" + F.Name + "'");
    if (Error E = Out.valueOfJSON(*F.Ty, *Part).moveInto(Parts.emplace_back()))
      return E;
  }
  return Out.M.Ctx.tuple(Parts);
}

/// A key that is left out has the default value.
static Expected<Value> mapOf(LogBuilder &Out, const Type &T,
                             const json::Object &Given) {
  SmallVector<std::pair<Value, Value>> Entries;
  for (const auto &[Name, Part] : Given) {
    auto &[Key, Val] = Entries.emplace_back();
    if (Error E = Out.value(*T.Key, trimCell(Name)).moveInto(Key))
      return E;
    if (Error E = Out.valueOfJSON(*T.Element, Part).moveInto(Val))
      return E;
  }
  return Out.M.Ctx.makeMap(T, Out.M.Ctx.defaultValue(*T.Element), Entries);
}

Expected<Value> LogBuilder::valueOfJSON(const Type &T,
                                        const json::Value &Given) {
  const json::Object *Object = Given.getAsObject();
  const json::Array *Array = Given.getAsArray();
  if (std::optional<StringRef> Text = Given.getAsString())
    return value(T, trimCell(*Text));
  if (Object && T.K == Type::Record)
    return recordOf(*this, T, *Object);
  if (Object && T.K == Type::Map)
    return mapOf(*this, T, *Object);

  std::optional<Value> Result, Integer = integerOf(Given);
  if (Array && T.isCollection()) {
    SmallVector<Value> Members;
    for (const json::Value &Member : *Array)
      if (Error E =
              valueOfJSON(*T.Element, Member).moveInto(Members.emplace_back()))
        return E;
    Result =
        T.K == Type::Set ? M.Ctx.makeSet(T, Members) : M.Ctx.tuple(Members);
  } else if (T.K == Type::Opaque && Integer) {
    Result = M.Ctx.opaque(std::to_string(*Integer));
  } else if (T.K == Type::Bool && Given.getAsBoolean()) {
    Result = *Given.getAsBoolean();
  } else if (T.isInterval() && T.K != Type::Enum) {
    Result = Integer;
  }
  if (Result && M.Ctx.contains(T, *Result))
    return *Result;
  return inputError(
      llvm::formatv("{0} is not a value of '{1}'", Given, T.str()).str());
}
