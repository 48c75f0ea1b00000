//===- Letters.cpp - The meaning of a label's dimensions ------------------===//

#include "fvs/IR/Letters.h"
#include "fvs/Support/Lexer.h"

using namespace fvs;

Letters::Letters(Context &Ctx, const Alphabet &Symbols)
    : Ctx(Ctx), Symbols(Symbols), Dimensions(1) {
  addDimension(0, INT32_MAX);
}

static const Type &wholeType(const Dimension &D) {
  return D.Ev ? *D.Ev->Params[D.Param].Ty : *D.Sig->Ty;
}

std::string Letters::name(DimId Id) const {
  const Dimension &D = describe(Id);
  if (D.K == Dimension::EventChoice)
    return "event";
  if (D.K == Dimension::Predicate)
    return D.Test->str(Ctx);
  std::string Name;
  llvm::raw_string_ostream OS(Name);
  if (D.Ev) {
    printName(OS, D.Ev->Name);
    printName(OS << '.', D.Ev->Params[D.Param].Name);
  } else {
    printInstance(OS, Ctx, D.Sig->Name, D.Sig->Params, D.Args);
  }
  const Type *T = &wholeType(D);
  for (Value Index : D.Path) {
    printName(OS << '.', T->Fields[Index].Name);
    T = T->Fields[Index].Ty;
  }
  return Name;
}

DimId Letters::find(Dimension D, const Type &Whole) {
  SmallVector<Value, 2> Key(D.Args.begin(), D.Args.end());
  Key.push_back(D.Param);
  Key.append(D.Path);
  const void *Owner = D.Ev ? static_cast<const void *>(D.Ev) : D.Sig;
  auto [Entry, IsNew] = Known.try_emplace({Owner, Key}, Dimensions.size());
  if (!IsNew)
    return Entry->second;

  D.Ty = &Whole;
  for (Value Index : D.Path)
    D.Ty = D.Ty->Fields[Index].Ty;
  assert(D.Ty->K != Type::Record && "a record has a dimension for each field");
  if (D.Ty->isInterval())
    addDimension(D.Ty->Low, D.Ty->High);
  else if (Ctx.canList(*D.Ty))
    addDimension(0, Ctx.allValues(*D.Ty).size() - 1);
  else
    addDimension(D.Ty->K == Type::Opaque ? Context::FreshOpaque : 0, INT64_MAX);
  Dimensions.push_back(std::move(D));
  return Entry->second;
}

DimId Letters::argument(const Event &E, unsigned Param, ArrayRef<Value> Path) {
  return find({.K = Dimension::Argument,
               .Ev = &E,
               .Param = Param,
               .Path = SmallVector<Value, 1>(Path)},
              *E.Params[Param].Ty);
}

DimId Letters::observation(const Signal &S, ArrayRef<Value> Args,
                           ArrayRef<Value> Path) {
  assert(S.K != Signal::DefinedGhost && "a defined ghost has no dimension");
  return find({.K = Dimension::Observation,
               .Sig = &S,
               .Args = SmallVector<Value, 1>(Args),
               .Path = SmallVector<Value, 1>(Path)},
              *S.Ty);
}

DimId Letters::predicate(const Expr &Test) {
  // The text leaves out bounds checks, and which variable a name means.
  std::string Key = Test.str(Ctx);
  llvm::raw_string_ostream OS(Key);
  Test.walk([&](const Expr &E) {
    OS << ' ' << int(E.K) << ':' << E.Var;
    if (E.K == Expr::Convert)
      E.Ty->print(OS);
  });
  auto [Entry, IsNew] = Predicates.try_emplace(Key, Dimensions.size());
  if (IsNew) {
    addDimension(0, 1);
    Dimensions.push_back(
        {.K = Dimension::Predicate, .Ty = Ctx.boolType(), .Test = &Test});
  }
  return Entry->second;
}

std::optional<Value> Letters::encode(DimId D, Value V) {
  const Type &T = *describe(D).Ty;
  if (!Ctx.contains(T, V))
    return std::nullopt;
  if (!T.isInterval() && Ctx.canList(T))
    return Ctx.rank(T, V);
  if (T.K <= Type::Opaque)
    return V;
  auto [Entry, IsNew] = MetCodes.try_emplace({D, V}, Met[D].size());
  if (IsNew)
    Met[D].push_back(V);
  return Entry->second;
}

std::optional<Value> Letters::decode(DimId D, Value Code) {
  const Type &T = *describe(D).Ty;
  if (!T.isInterval() && Ctx.canList(T))
    return Ctx.allValues(T)[Code];
  if (T.K <= Type::Opaque)
    return Code;
  if (uint64_t(Code) < Met[D].size())
    return Met[D][Code];
  return std::nullopt;
}

Label Letters::event(const Event *E) {
  if (!E)
    return between(EventDim, Symbols.events().size(), INT32_MAX);
  return E->IsInternal ? InternalLabel : equals(EventDim, E->Index);
}

Label Letters::matches(const Type &T, Value V, SmallVectorImpl<Value> &Path,
                       function_ref<DimId(ArrayRef<Value>)> DimAt) {
  if (T.K != Type::Record) {
    DimId D = DimAt(Path);
    std::optional<Value> Code = encode(D, V);
    return Code ? equals(D, *Code) : FalseLabel;
  }
  Label Result = TrueLabel;
  for (auto [Index, F] : llvm::enumerate(T.Fields)) {
    Path.push_back(Index);
    Result = conjoin(Result, matches(*F.Ty, Ctx.parts(V)[Index], Path, DimAt));
    Path.pop_back();
  }
  return Result;
}

Label Letters::argumentIs(const Event &E, unsigned Param, Value V) {
  SmallVector<Value> Path;
  auto DimAt = [&](ArrayRef<Value> P) { return argument(E, Param, P); };
  return conjoin(event(&E), matches(*E.Params[Param].Ty, V, Path, DimAt));
}

Label Letters::signalIs(const Signal &S, ArrayRef<Value> Args, Value V) {
  SmallVector<Value> Path;
  return matches(*S.Ty, V, Path,
                 [&](ArrayRef<Value> P) { return observation(S, Args, P); });
}

Label Letters::step(const Step &S) {
  Label Result = event(S.Ev);
  if (Result == InternalLabel)
    return Result;
  for (auto [Param, V] : llvm::enumerate(S.Args))
    Result = conjoin(Result, argumentIs(*S.Ev, Param, V));
  for (const SignalValue &Given : S.Signals)
    if (Given.Sig->K != Signal::DefinedGhost)
      Result = conjoin(Result, signalIs(*Given.Sig, Given.Args, Given.Val));
  return Result;
}

std::optional<Value> Letters::valueAt(DimId Id, const Step &S) {
  const Dimension &D = describe(Id);
  assert(D.K != Dimension::Predicate && "a predicate needs the evaluator");
  if (D.K == Dimension::EventChoice)
    return S.Ev ? S.Ev->Index : INT32_MAX;
  if (D.Ev && D.Ev != S.Ev)
    return std::nullopt;
  Value Whole = D.Ev ? S.Args[D.Param] : S.valueOf(Ctx, *D.Sig, D.Args);
  return encode(Id, Ctx.select(wholeType(D), Whole, D.Path));
}
