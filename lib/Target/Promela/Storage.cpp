//===- Storage.cpp - Names and variables ----------------------------------===//
//
// Every name gets a prefix, as Promela's keywords, pan's C and the preprocessor
// each reserve words that users like.
//
//===----------------------------------------------------------------------===//

#include "Data.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;
using namespace fvs::promela;

/// A list type with a longer bound is given the capacity instead.
static constexpr Value LongestDeclared = 64;
/// The most cells in one variable.
static constexpr size_t MostCells = 16384;

std::string promela::comment(const Twine &Text) {
  std::string Result = "/* ";
  for (char C : Text.str()) {
    char Last = Result.back();
    if ((C == '/' && Last == '*') || (C == '*' && Last == '/') ||
        (C == '?' && Last == '?'))
      Result += ' ';
    Result += llvm::isASCII(C) && !llvm::isPrint(C) ? ' ' : C;
  }
  return Result + " */";
}

/// \p Taken has, for each name, the last number that was put after it.
static std::string uniqueName(StringRef Prefix, const Twine &Name,
                              llvm::StringMap<unsigned> &Taken) {
  std::string Stem = Prefix.str();
  for (char C : Name.str())
    if (Stem.size() < 60 && (llvm::isAlnum(C) || !Stem.ends_with('_')))
      Stem += llvm::isAlnum(C) ? C : '_';
  std::string Result = Stem;
  while (!Taken.try_emplace(Result, 1).second)
    Result = Stem + "_" + std::to_string(++Taken[Stem]);
  return Result;
}

std::string Data::identifier(StringRef Prefix, const Twine &Name) {
  return uniqueName(Prefix, Name, Taken);
}

Term Data::define(StringRef Name, Value V, StringRef Remark) {
  Defines += ("#define " + Name + " " + Twine(V)).str();
  Defines += Remark.empty() || Name.ends_with(Remark)
                 ? "\n"
                 : " " + comment(Remark) + "\n";
  return constant(V, Name);
}

Term Data::scalar(const Type &T, Value V) {
  if (T.K == Type::Bool)
    return V ? True : False;
  if (T.isInteger())
    return -IntCapacity <= V && V <= IntCapacity
               ? constant(V)
               : constant(giveUp(Twine(V) + " is too large for Promela"));
  std::vector<Term> &Named = Constants[&T];
  if (Named.empty()) {
    Defines += "\n" + comment(T.str()) + "\n";
    for (auto [I, Each] : llvm::enumerate(valuesOf(T))) {
      StringRef Name = T.K == Type::Enum ? T.Enumerators[I] : Ctx.text(Each);
      Named.push_back(define(identifier("k_", Name), I, Name));
    }
  }
  std::optional<uint64_t> Rank = ok() ? Ctx.rank(T, V) : std::nullopt;
  return Rank ? Named[*Rank]
              : constant(giveUp("a value of '" + T.str() + "' has no name"));
}

Value Data::slots(const Type &List) const {
  Value Wanted = std::max<Value>(List.Low, Capacity);
  return List.High <= LongestDeclared ? List.High : std::min(List.High, Wanted);
}

StringRef promela::scalarType(Value Low, Value High) {
  if (Low >= 0 && High <= UINT8_MAX)
    return "byte";
  return Low >= INT16_MIN && High <= INT16_MAX ? "short" : "int";
}

/// The name of a typedef for \p T. Promela has no arrays of arrays, so a set or
/// a map within one is wrapped as its member `at`.
std::string Data::structure(const Type &T) {
  SmallVector<std::string> Members;
  if (T.K == Type::Record) {
    llvm::StringMap<unsigned> Used;
    std::vector<std::string> Names;
    for (const Field &F : T.Fields) {
      Names.push_back(uniqueName("f_", F.Name, Used));
      Members.push_back(declarator(*F.Ty, Names.back()));
    }
    FieldNames[&T] = std::move(Names);
  } else if (T.K == Type::List) {
    Members.push_back(scalarType(0, slots(T)).str() + " length");
    if (slots(T))
      Members.push_back(declarator(
          *Ctx.mapType(Ctx.rangeType(1, slots(T)), T.Element), "at"));
  } else {
    Members.push_back(declarator(T, "at"));
  }
  std::string Body =
      Members.empty() ? "bool unused" : llvm::join(Members, "; ");
  std::string &Name = Structures[Body];
  if (Name.empty()) {
    Name = identifier("Type_", T.str());
    Typedefs += "typedef " + Name + " { " + Body + " }\n";
  }
  return Name;
}

static bool isArray(const Type &T) {
  return T.K == Type::Set || T.K == Type::Map;
}

std::string Data::declarator(const Type &T, StringRef Name) {
  if (T.K == Type::Bool)
    return "bool " + Name.str();
  if (T.K <= Type::Opaque) {
    if (!T.isInteger())
      scalar(T, Ctx.defaultValue(T));
    Value High = T.K == Type::Opaque ? Value(valuesOf(T).size()) - 1 : T.High;
    return (scalarType(T.Low, High) + " " + Name).str();
  }
  if (!isArray(T))
    return structure(T) + " " + Name.str();
  const Type &Key = T.K == Type::Set ? *T.Element : *T.Key;
  const Type &Entry = T.K == Type::Set ? *Ctx.boolType() : *T.Element;
  if (Key.K == Type::Enum || Key.K == Type::Opaque)
    scalar(Key, Ctx.defaultValue(Key));
  std::string Sized =
      (Name + "[" + Twine(std::max<size_t>(valuesOf(Key).size(), 1)) + "]")
          .str();
  return isArray(Entry) ? structure(Entry) + " " + Sized
                        : declarator(Entry, Sized);
}

/// Within a list, a cell is 0 while it is past the end.
Datum Data::cells(const Type &T, const std::string &Name, bool MayBeZero) {
  auto Scalar = [&](const std::string &Text, Value Low, Value High) {
    if (Low > IntCapacity || High < -IntCapacity)
      giveUp("'" + T.str() + "' is too large for Promela");
    Low = std::clamp(Low, -IntCapacity, IntCapacity);
    High = std::clamp(High, -IntCapacity, IntCapacity);
    return cell(Text, MayBeZero ? std::min<Value>(Low, 0) : Low,
                MayBeZero ? std::max<Value>(High, 0) : High);
  };
  if (T.isInterval())
    return {Scalar(Name, T.Low, T.High)};
  if (T.K == Type::Opaque)
    return {Scalar(Name, 0, std::max<Value>(valuesOf(T).size(), 1) - 1)};
  Datum D;
  for (auto [I, F] : llvm::enumerate(T.Fields))
    D.Parts.push_back(cells(*F.Ty, Name + "." + FieldNames[&T][I], MayBeZero));
  if (T.K == Type::Record)
    return D;
  bool IsList = T.K == Type::List;
  if (IsList)
    D.Scalar = Scalar(Name + ".length", T.Low, slots(T));
  else
    D.Keys = valuesOf(T.K == Type::Set ? *T.Element : *T.Key);
  const Type &Entry = T.K == Type::Set ? *Ctx.boolType() : *T.Element;
  size_t Count = IsList ? slots(T) : D.Keys.size(), Before = size();
  for (size_t I = 0; I != Count && ok(); ++I) {
    D.Parts.push_back(cells(Entry,
                            Name + (IsList ? ".at[" : "[") + std::to_string(I) +
                                (isArray(Entry) ? "].at" : "]"),
                            MayBeZero || IsList));
    if (size() - Before > MostCells)
      giveUp("'" + T.str() + "' is too large to spell out");
  }
  return ok() ? D : zero(T);
}

Datum Data::declare(const Type &T, StringRef Name, StringRef Remark,
                    bool MayBeZero) {
  std::string Line = declarator(T, Name) + ";";
  Variables += Line + (Remark.empty() ? "" : " " + comment(Remark)) + "\n";
  return cells(T, Name.str(), MayBeZero);
}

Term Data::store(const Type &T, const Datum &Cells, const Datum &D,
                 std::vector<Assignment> &Out) {
  if (!ok())
    return False;
  if (Cells.Scalar && Cells.Scalar != D.Scalar)
    Out.emplace_back(Cells.Scalar, D.Scalar);
  Term Overflows = T.K == Type::List && slots(T) < T.High
                       ? less(constant(slots(T)), D.Scalar)
                       : False;
  for (auto [I, Cell] : llvm::enumerate(Cells.Parts)) {
    if (T.K == Type::Set) {
      store(*Ctx.boolType(), Cell, {presence(T, D, Cells.Keys[I])}, Out);
      continue;
    }
    const Type &Part = T.K == Type::Record ? *T.Fields[I].Ty : *T.Element;
    Overflows = either(Overflows, I < D.Parts.size()
                                      ? store(Part, Cell, D.Parts[I], Out)
                                      : store(Part, Cell, zero(Part), Out));
  }
  return Overflows;
}

void Data::forEachTerm(const Datum &D, function_ref<void(Term)> Visit) {
  if (D.Scalar)
    Visit(D.Scalar);
  for (const Datum &Part : D.Parts)
    forEachTerm(Part, Visit);
}
