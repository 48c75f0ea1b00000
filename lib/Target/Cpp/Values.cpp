//===- Values.cpp - Types and values, in C++ ------------------------------===//

#include "Values.h"
#include "RuntimeText.inc"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;
using namespace fvs::cpp;

/// The most collections that a dimension tells apart one by one.
static constexpr Value MaxCases = 4096;

std::string cpp::fill(StringRef Pattern, ArrayRef<std::string> Args) {
  std::string Result;
  for (size_t I = 0; I != Pattern.size(); ++I)
    if (Pattern[I] == '$')
      Result += Args[Pattern[++I] - '0'];
    else
      Result += Pattern[I];
  return Result;
}

std::string cpp::integer(Value V) {
  return V == INT64_MIN ? "Min" : V == INT64_MAX ? "Max" : code("Int{$0}", V);
}

Values::Values(const Plan &P, const std::string &Namespace)
    : P(P), Ctx(P.M.Ctx), Namespace("::" + Namespace) {
  Globals.reserve(FixedNames);
}

std::vector<std::string> Values::declare(Scope &Within,
                                         ArrayRef<StringRef> Names) {
  std::vector<std::string> Result = Within.add(Names);
  UserNames.insert(Result.begin(), Result.end());
  return Result;
}

std::string Values::unsupported(Location Loc, const Twine &What) {
  if (!Problem)
    Problem = {Loc, ("a C++ monitor cannot " + What).str()};
  return "";
}

Error Values::takeError() {
  return Problem ? inputError(Problem->first, Problem->second)
                 : Error::success();
}

const Values::Named &Values::named(const Type &T) {
  if (Types.contains(&T))
    return Types[&T];
  SmallVector<std::string> FieldTypes;
  SmallVector<StringRef> Members(T.Enumerators.begin(), T.Enumerators.end());
  for (const Field &F : T.Fields) {
    FieldTypes.push_back(type(*F.Ty));
    Members.push_back(F.Name);
  }
  StringRef Kind = T.K == Type::Enum ? "Enum" : "Record";
  Named N{declare(Globals, T.Name.empty() ? Kind : T.Name)[0]};
  Scope Inside;
  if (T.K == Type::Record)
    Inside.reserve({N.Name, "tied", "Them"});
  N.Members = declare(Inside, Members);
  if (T.K == Type::Enum) {
    N.Definition =
        code("enum class $0 { $1 };\n", N.Name, llvm::join(N.Members, ", "));
  } else {
    Headers.insert("tuple");
    N.Definition = code("struct $0 {\n", N.Name);
    for (auto [Ty, Name] : llvm::zip_equal(FieldTypes, N.Members))
      N.Definition += code("  $0 $1{};\n", Ty, Name);
    N.Definition += code("\n  auto tied() const { return std::tie($0); }\n",
                         llvm::join(N.Members, ", "));
    for (StringRef Operator : {"==", "!=", "<"})
      N.Definition += code("  bool operator$1(const $0 &Them) const { return "
                           "tied() $1 Them.tied(); }\n",
                           N.Name, Operator);
    N.Definition += "};\n";
  }
  return Types[&T] = std::move(N);
}

bool Values::isSparse(const Type &T) const {
  return T.K == Type::Map &&
         Ctx.countValues(*T.Key).value_or(UINT64_MAX) > uint64_t(MaxCases);
}

void Values::printTypes(raw_ostream &OS) const {
  if (HasSparseMaps)
    OS << "namespace detail {\n" << MapText << "} // namespace detail\n\n";
  for (const auto &Entry : Types)
    OS << Entry.second.Definition << '\n';
}

std::string Values::type(const Type &T) {
  switch (T.K) {
  case Type::Bool:
    return "bool";
  case Type::Int:
  case Type::Range:
    return "std::int64_t";
  case Type::Opaque:
    Headers.insert({"string", "string_view"});
    return "std::string";
  case Type::List:
    Headers.insert("vector");
    return code("std::vector<$0>", type(*T.Element));
  case Type::Set:
    Headers.insert("set");
    return code("std::set<$0>", type(*T.Element));
  case Type::Map:
    Headers.insert("map");
    if (!isSparse(T))
      return code("std::map<$0, $1>", type(*T.Key), type(*T.Element));
    Headers.insert({"algorithm", "tuple"});
    HasSparseMaps = true;
    return code("$0::detail::Map<$1, $2, $3>", Namespace, type(*T.Key),
                type(*T.Element),
                Ctx.canList(*T.Key) ? *Ctx.countValues(*T.Key) : 0);
  default:
    // In full, as the monitor's own names may hide the user's.
    return Namespace + "::" + named(T).Name;
  }
}

std::string Values::sparseConstant(const Type &T, Value V) {
  Value Default = Ctx.parts(V)[0];
  ArrayRef<Value> Pairs = Ctx.parts(V).drop_front();
  if (Ctx.countValues(*T.Key) == Pairs.size() / 2)
    Default = Pairs[1];
  SmallVector<std::string> Entries;
  for (; !Pairs.empty(); Pairs = Pairs.drop_front(2))
    if (Pairs[1] != Default)
      Entries.push_back(code("{$0, $1}", constant(*T.Key, Pairs[0]),
                             constant(*T.Element, Pairs[1])));
  return code("$0{$1, {$2}}", type(T), constant(*T.Element, Default),
              llvm::join(Entries, ", "));
}

std::string Values::constant(const Type &T, Value V) {
  SmallVector<std::string> Parts;
  switch (T.K) {
  case Type::Bool:
    return V ? "true" : "false";
  case Type::Int:
  case Type::Range:
    return integer(V);
  case Type::Enum:
    return type(T).append("::").append(named(T).Members[V]);
  case Type::Opaque:
    return code("$0($1)", type(T), quote(Ctx.text(V)));
  case Type::Map:
    if (isSparse(T))
      return sparseConstant(T, V);
    for (Value Key : Ctx.allValues(*T.Key))
      Parts.push_back(code("{$0, $1}", constant(*T.Key, Key),
                           constant(*T.Element, Ctx.lookup(T, V, Key))));
    break;
  default:
    for (auto [I, Part] : llvm::enumerate(Ctx.parts(V)))
      Parts.push_back(constant(T.Element ? *T.Element : *T.Fields[I].Ty, Part));
  }
  return code("$0{$1}", type(T), llvm::join(Parts, ", "));
}

std::string Values::isWithin(const Type &T, const std::string &Text) {
  SmallVector<std::string> Tests;
  auto Bound = [&](const std::string &Number) {
    Tests.push_back(code("Operations::between($0, $1, $2)", Number,
                         integer(T.Low), integer(T.High)));
  };
  if (T.K == Type::Range || T.K == Type::Enum)
    Bound(encode(T, Text));
  if (T.K == Type::List && (T.Low || T.High != Type::Unbounded))
    Bound(code("Operations::size($0)", Text));
  for (auto [I, F] : llvm::enumerate(T.Fields))
    Tests.push_back(isWithin(*F.Ty, Text + "." + named(T).Members[I]));
  if (T.isCollection()) {
    std::string Member = local(nullptr), Test = isWithin(*T.Element, Member);
    if (Test != "true")
      Tests.push_back(
          code("Operations::all($0, [](const $1 &$2) { return $3; })", Text,
               type(*T.Element), Member, Test));
  }
  if (T.K == Type::Map) {
    std::string Entry = local(nullptr);
    std::string Test = isWithin(*T.Element, Entry + ".second");
    if (isSparse(T))
      Tests.push_back(isWithin(*T.Element, Text + ".Default"));
    if (Test != "true")
      Tests.push_back(
          code("Operations::all($0$1, [](const auto &$2) { return $3; })", Text,
               isSparse(T) ? ".Entries" : "", Entry, Test));
  }
  llvm::erase(Tests, "true");
  return Tests.empty() ? "true" : llvm::join(Tests, " && ");
}

std::string Values::pool(const Type &T) {
  Headers.insert({"deque", "functional", "map", "vector"});
  return Pools.insert({type(T), code("Pool$0", Pools.size())}).first->second;
}

std::string Values::encode(const Type &T, const std::string &Text) {
  if (T.isInterval())
    return T.isInteger() ? Text : code("static_cast<Int>($0)", Text);
  return code("State.$0.code($1)", pool(T), Text);
}

std::string Values::decode(const Type &T, const std::string &Code) {
  if (T.isInterval())
    return T.isInteger() ? Code : code("static_cast<$0>($1)", type(T), Code);
  return code("State.$0[$1]", pool(T), Code);
}

size_t Values::bind(const Slice &S) {
  auto [Entry, IsNew] = Sliced.try_emplace(S.Var, NumVariables, false);
  NumVariables += IsNew;
  size_t Position = Entry->second.first;
  Sliced[S.Shadow] = {Position, true};
  return Position;
}

size_t Values::column(const Event &E) {
  if (!E.IsInternal)
    return E.Index;
  return P.numColumns() + Hidden.try_emplace(&E, Hidden.size()).first->second;
}

std::string Values::member(const Signal &S) const {
  ArrayRef<const Signal *> All = P.M.Symbols.signals();
  return code(S.isGhost() ? "Ghost$0" : "Signal$0",
              llvm::find(All, &S) - All.begin());
}

uint64_t Values::arraySize(const Signal &S) const {
  uint64_t Size = 1;
  for (const Variable *Param : S.Params) {
    if (!Param->Ty->isInterval() || !Ctx.canList(*Param->Ty))
      return 0;
    Size = llvm::SaturatingMultiply(Size, *Ctx.countValues(*Param->Ty));
  }
  return Size <= uint64_t(MaxCases) ? Size : 0;
}

std::string Values::arrayIndex(const Signal &S,
                               ArrayRef<std::string> Codes) const {
  std::string Index = "0";
  for (auto [Param, Code] : llvm::zip_equal(S.Params, Codes))
    Index = code("($0 * $1 + static_cast<std::size_t>($2 - $3))", Index,
                 *Ctx.countValues(*Param->Ty), Code, integer(Param->Ty->Low));
  return Index;
}

std::string Values::signal(const Signal &S, ArrayRef<std::string> Codes) {
  std::string Member = "State." + member(S);
  if (Codes.empty())
    return Member;
  std::string Key =
      code("std::array<Int, $0>{{$1}}", Codes.size(), llvm::join(Codes, ", "));
  Headers.insert("array");
  if (S.isGhost())
    return decode(*S.Ty, code("$0.lookup($1.data())", Member, Key));
  std::string Default = constant(*S.Ty, Ctx.defaultValue(*S.Ty));
  if (!arraySize(S))
    return code("[&]() -> $0 { auto Found = $1.find($2); return Found == "
                "$1.end() ? $3 : Found->second; }()",
                type(*S.Ty), Member, Key, Default);
  // An argument may be one that stands for all values without a name.
  SmallVector<std::string> Tests, Named;
  for (auto [I, Param] : llvm::enumerate(S.Params)) {
    Named.push_back(code("Key[$0]", I));
    Tests.push_back(code("between($0, $1, $2)", Named.back(),
                         integer(Param->Ty->Low), integer(Param->Ty->High)));
  }
  return code("[&](std::array<Int, $0> Key) -> $1 { return $2 ? $3[$4] : $5; "
              "}($6)",
              Codes.size(), type(*S.Ty), llvm::join(Tests, " && "), Member,
              arrayIndex(S, Named), Default, Key);
}

/// Unlike a comparison with constant(), this allocates nothing for a list.
std::string Values::isConstant(const Type &T, const std::string &Text,
                               Value V) {
  if (T.K == Type::Opaque)
    return code("$0 == $1", Text, quote(Ctx.text(V)));
  if (T.isInterval() || T.K == Type::Map)
    return code("$0 == $1", Text, constant(T, V));
  SmallVector<std::string> Tests;
  if (T.isCollection())
    Tests.push_back(code("$0.size() == $1", Text, Ctx.parts(V).size()));
  for (auto [I, Part] : llvm::enumerate(Ctx.parts(V)))
    if (T.K == Type::Set)
      Tests.push_back(code("$0.count($1)", Text, constant(*T.Element, Part)));
    else if (T.K == Type::List)
      Tests.push_back(isConstant(*T.Element, code("$0[$1]", Text, I), Part));
    else
      Tests.push_back(
          isConstant(*T.Fields[I].Ty, Text + "." + named(T).Members[I], Part));
  return Tests.empty() ? "true" : llvm::join(Tests, " && ");
}

const Expr *cpp::partOf(Context &Ctx, const Dimension &Meaning) {
  ExprBuilder B(Ctx);
  SmallVector<const Expr *> Args;
  for (auto [I, Arg] : llvm::enumerate(Meaning.Args))
    Args.push_back(B.constant(Meaning.Sig->Params[I]->Ty, Arg));
  const Expr *Part = Meaning.Ev ? B.argument(Meaning.Ev, Meaning.Param)
                                : B.observe(Meaning.Sig, Args);
  for (Value Index : Meaning.Path) {
    Expr *Inner = B.make(Expr::Field, Part->Ty->Fields[Index].Ty, Part);
    Inner->Imm = Index;
    Part = Inner;
  }
  return Part;
}

std::string Values::dimension(DimId D, Value Last) {
  Letters &Labels = P.M.Labels;
  const Dimension &Meaning = Labels.describe(D);
  if (Meaning.Test)
    return expression(*Meaning.Test);
  const Expr *Part = partOf(Ctx, Meaning);
  const Type &T = *Meaning.Ty;
  if (T.isInterval())
    return encode(T, expression(*Part));

  // Every value that has no number yet takes the last arc.
  if (Last > MaxCases)
    return unsupported(Part->Loc,
                       "tell apart so many values of '" + Labels.name(D) + "'");
  std::string Cases;
  for (Value Code = 0; Code < Last; ++Code)
    Cases += code("if ($0) return $1; ",
                  isConstant(T, "Part", *Labels.decode(D, Code)), Code);
  return code("[]([[maybe_unused]] const $0 &Part) -> Int { $1return $2; }($3)",
              viewType(T), Cases, Last, expression(*Part));
}
