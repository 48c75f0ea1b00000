//===- ListValues.cpp - Counting and listing the values of a type ---------===//

#include "fvs/IR/Context.h"
#include "fvs/IR/Sweeper.h"
#include "llvm/Support/MathExtras.h"

using namespace fvs;
using llvm::SaturatingAdd;
using llvm::SaturatingMultiply;

static uint64_t saturatingPower(uint64_t Base, uint64_t Exponent) {
  uint64_t Result = 1;
  for (; Exponent && Base > 1 && Result != UINT64_MAX; --Exponent)
    Result = SaturatingMultiply(Result, Base);
  return Result;
}

static uint64_t countLists(const Type &List, uint64_t Elements) {
  if (Elements == 1)
    return List.High - List.Low + 1;
  uint64_t Count = 0;
  for (Value N = List.Low; N <= List.High && Count != UINT64_MAX; ++N)
    Count = SaturatingAdd(Count, saturatingPower(Elements, N));
  return Count;
}

std::optional<uint64_t> Context::countValues(const Type &T) const {
  if (T.K == Type::Int || (T.K == Type::Opaque && UnlimitedOpaque) ||
      (T.K == Type::List && T.High == Type::Unbounded))
    return std::nullopt;
  if (T.isInterval())
    return SaturatingAdd<uint64_t>(uint64_t(T.High) - uint64_t(T.Low), 1);
  if (T.K == Type::Opaque)
    return namedValues(T).size() + T.SearchSize;
  if (T.K == Type::Record) {
    uint64_t Count = 1;
    for (const Field &F : T.Fields) {
      std::optional<uint64_t> Choices = countValues(*F.Ty);
      if (!Choices)
        return std::nullopt;
      Count = SaturatingMultiply(Count, *Choices);
    }
    return Count;
  }
  std::optional<uint64_t> Elements = countValues(*T.Element);
  if (!Elements)
    return std::nullopt;
  if (T.K == Type::List)
    return countLists(T, *Elements);
  if (T.K == Type::Set)
    return saturatingPower(2, *Elements);
  if (std::optional<uint64_t> Keys = countValues(*T.Key))
    return saturatingPower(*Elements, *Keys);
  return std::nullopt;
}

/// Calls \p Visit with every way to take one value from each of \p Choices.
static void forEachTuple(ArrayRef<ArrayRef<Value>> Choices,
                         function_ref<void(ArrayRef<Value>)> Visit) {
  SmallVector<size_t> Indices(Choices.size());
  SmallVector<Value> Parts(Choices.size());
  for (size_t Carried = 0; Carried <= Choices.size();) {
    for (size_t I = 0; I != Choices.size(); ++I)
      Parts[I] = Choices[I][Indices[I]];
    Visit(Parts);
    for (Carried = 0; Carried != Choices.size(); ++Carried) {
      if (++Indices[Carried] != Choices[Carried].size())
        break;
      Indices[Carried] = 0;
    }
    Carried += Carried == Choices.size();
  }
}

std::vector<Value> Context::listOpaque(const Type &T) {
  std::vector<Value> Values = namedValues(T).vec();
  std::string Stem = T.Name.empty() ? "value" : T.Name.lower();
  for (unsigned Added = 0, Number = 1; Added != T.SearchSize; ++Number) {
    Value V = opaque(Stem + std::to_string(Number));
    if (!llvm::is_contained(namedValues(T), V)) {
      Values.push_back(V);
      ++Added;
    }
  }
  return Values;
}

std::vector<Value> Context::listValues(const Type &T) {
  std::vector<Value> Values;
  SmallVector<ArrayRef<Value>> Choices;
  auto AddTuple = [&](ArrayRef<Value> P) { Values.push_back(tuple(P)); };
  switch (T.K) {
  case Type::Opaque:
    return listOpaque(T);
  case Type::Record:
    for (const Field &F : T.Fields)
      Choices.push_back(allValues(*F.Ty));
    forEachTuple(Choices, AddTuple);
    break;
  case Type::List:
    for (Value N = T.Low; N <= T.High; ++N) {
      if (N)
        Choices.assign(N, allValues(*T.Element));
      forEachTuple(Choices, AddTuple);
    }
    break;
  case Type::Set: {
    ArrayRef<Value> Members = allValues(*T.Element);
    Choices.assign(Members.size(), allValues(*BoolTy));
    forEachTuple(Choices, [&](ArrayRef<Value> Taken) {
      SmallVector<Value> Parts;
      for (auto [Member, IsTaken] : llvm::zip_equal(Members, Taken))
        if (IsTaken)
          Parts.push_back(Member);
      AddTuple(Parts);
    });
    break;
  }
  case Type::Map: {
    if (countValues(*T.Element) == 1U)
      return {defaultValue(T)};
    ArrayRef<Value> Keys = allValues(*T.Key);
    Choices.assign(Keys.size(), allValues(*T.Element));
    forEachTuple(Choices, [&](ArrayRef<Value> Images) {
      SmallVector<std::pair<Value, Value>> Entries;
      for (auto [Key, Image] : llvm::zip_equal(Keys, Images))
        Entries.emplace_back(Key, Image);
      Values.push_back(makeMap(T, 0, Entries));
    });
    break;
  }
  default:
    for (uint64_t I = 0, N = *countValues(T); I != N; ++I)
      Values.push_back(T.Low + Value(I));
  }
  return Values;
}

ArrayRef<Value> Context::allValues(const Type &T) {
  if (auto It = Listed.find(&T); It != Listed.end())
    return It->second;
  assert(canList(T) && "too many values to list");
  std::vector<Value> Values = listValues(T);
  llvm::sort(Values, [&](Value A, Value B) { return compare(T, A, B) < 0; });
  Sweeper::keep(*this, Values);
  return Listed[&T] = copy<Value>(Values);
}

std::optional<uint64_t> Context::rank(const Type &T, Value V) {
  if (T.isInterval()) {
    if (!contains(T, V))
      return std::nullopt;
    return uint64_t(V) - uint64_t(T.Low);
  }
  ArrayRef<Value> Values = allValues(T);
  const Value *Found = llvm::partition_point(
      Values, [&](Value Other) { return compare(T, Other, V) < 0; });
  if (Found == Values.end() || *Found != V)
    return std::nullopt;
  return Found - Values.begin();
}
