//===- Data.cpp - Values of any type, as scalar terms ---------------------===//

#include "Data.h"
#include "fvs/Engine/Order.h"

using namespace fvs;
using namespace fvs::promela;

bool Data::giveUp(const Twine &Why) {
  if (Obstacle.empty())
    Obstacle = Why.str();
  return false;
}

ArrayRef<Value> Data::valuesOf(const Type &T) {
  if (Ctx.countValues(T).value_or(UINT64_MAX) <= MostValues)
    return Ctx.allValues(T);
  giveUp("'" + T.str() + "' has too many values to spell out");
  return {};
}

Datum Data::zero(const Type &T) {
  Datum D;
  if (T.K <= Type::Opaque || T.K == Type::List)
    D.Scalar = T.K == Type::Bool ? False : constant(0);
  for (const Field &F : T.Fields)
    D.Parts.push_back(zero(*F.Ty));
  if (T.K == Type::Map) {
    D.Keys = valuesOf(*T.Key);
    D.Parts.assign(D.Keys.size(), zero(*T.Element));
  }
  return D;
}

Datum Data::datum(const Type &T, Value V) {
  if (T.K <= Type::Opaque)
    return {scalar(T, V)};
  Datum D = zero(T);
  if (T.K == Type::Map) {
    for (auto [Key, Part] : llvm::zip_equal(D.Keys, D.Parts))
      Part = datum(*T.Element, Ctx.lookup(T, V, Key));
    return D;
  }
  ArrayRef<Value> Parts = Ctx.parts(V);
  for (auto [I, Part] : llvm::enumerate(Parts))
    if (T.K == Type::Record)
      D.Parts[I] = datum(*T.Fields[I].Ty, Part);
    else
      D.Parts.push_back(T.K == Type::Set ? Datum{True}
                                         : datum(*T.Element, Part));
  if (T.K == Type::Set)
    D.Keys = Parts;
  if (T.K == Type::List)
    D.Scalar = constant(Parts.size());
  return D;
}

std::optional<Value> Data::valueOf(const Type &T, const Datum &D,
                                   Lookup Known) {
  std::optional<Value> Scalar = D.Scalar ? Known(D.Scalar) : D.Parts.size();
  if (!Scalar || T.isInterval())
    return Scalar;
  if (T.K == Type::Opaque) {
    ArrayRef<Value> All = valuesOf(T);
    return uint64_t(*Scalar) < All.size() ? std::optional(All[*Scalar])
                                          : std::nullopt;
  }
  SmallVector<Value> Parts;
  SmallVector<std::pair<Value, Value>> Entries;
  for (auto [I, Part] :
       llvm::enumerate(ArrayRef(D.Parts).take_front(*Scalar))) {
    std::optional<Value> V = valueOf(T.K == Type::Record ? *T.Fields[I].Ty
                                     : T.K == Type::Set  ? *Ctx.boolType()
                                                         : *T.Element,
                                     Part, Known);
    if (!V)
      return V;
    if (T.K == Type::Map)
      Entries.emplace_back(D.Keys[I], *V);
    else if (T.K != Type::Set || *V)
      Parts.push_back(T.K == Type::Set ? D.Keys[I] : *V);
  }
  return T.K == Type::Map ? Ctx.makeMap(T, 0, Entries) : Ctx.tuple(Parts);
}

static auto keyOrder(const Context &Ctx, const Type &Key) {
  return [&](Value A, Value B) { return Ctx.compare(Key, A, B) < 0; };
}

Term Data::presence(const Type &Set, const Datum &D, Value Key) {
  auto It = llvm::lower_bound(D.Keys, Key, keyOrder(Ctx, *Set.Element));
  return It != D.Keys.end() && *It == Key ? D.Parts[It - D.Keys.begin()].Scalar
                                          : False;
}

std::vector<Value> Data::allKeys(const Type &Set,
                                 ArrayRef<const Datum *> Sets) {
  std::vector<Value> Keys;
  for (const Datum *D : Sets)
    llvm::append_range(Keys, D->Keys);
  llvm::sort(Keys, keyOrder(Ctx, *Set.Element));
  Keys.erase(llvm::unique(Keys), Keys.end());
  return Keys;
}

/// The one of \p Options, of which there are some, at \p Index.
Datum Data::select(const Type &T, Term Index, ArrayRef<const Datum *> Options) {
  if (Index->isConstant())
    return *Options[std::clamp<Value>(Index->Low, 0, Options.size() - 1)];
  auto Scalars = [&](auto Get) {
    SmallVector<Term> List = llvm::to_vector(llvm::map_range(Options, Get));
    // Two options read best as a condition.
    return List.size() == 2 && Index->K == Node::Choice &&
                   Index->Ops[1] == constant(0) && Index->Ops[2] == constant(1)
               ? choice(Index->Ops[0], List[0], List[1])
               : element(Index, List);
  };
  Datum Result;
  if (Options[0]->Scalar)
    Result.Scalar = Scalars([](const Datum *D) { return D->Scalar; });
  if (T.K == Type::Set) {
    Result.Keys = allKeys(T, Options);
    for (Value Key : Result.Keys)
      Result.Parts.push_back(
          {Scalars([&](const Datum *D) { return presence(T, *D, Key); })});
    return Result;
  }
  Result.Keys = Options[0]->Keys;
  size_t Size = 0;
  for (const Datum *D : Options)
    Size = std::max(Size, D->Parts.size());
  Datum Padding = T.K == Type::List ? zero(*T.Element) : Datum();
  for (size_t I = 0; I != Size; ++I) {
    SmallVector<const Datum *> Parts;
    for (const Datum *D : Options)
      Parts.push_back(I < D->Parts.size() ? &D->Parts[I] : &Padding);
    Result.Parts.push_back(select(
        T.K == Type::Record ? *T.Fields[I].Ty : *T.Element, Index, Parts));
  }
  return Result;
}

Datum Data::pick(const Type &T, Term If, const Datum &Then, const Datum &Else) {
  if (T.K <= Type::Opaque)
    return {choice(If, Then.Scalar, Else.Scalar)};
  return select(T, choice(If, constant(0), constant(1)), {&Then, &Else});
}

Term Data::same(const Type &T, const Datum &A, const Datum &B) {
  Term Result = A.Scalar ? equal(A.Scalar, B.Scalar) : True;
  if (T.K == Type::Set) {
    for (Value Key : allKeys(T, {&A, &B}))
      Result = both(Result, equal(presence(T, A, Key), presence(T, B, Key)));
    return Result;
  }
  for (size_t I = 0; I < std::min(A.Parts.size(), B.Parts.size()); ++I)
    Result =
        both(Result, same(T.K == Type::Record ? *T.Fields[I].Ty : *T.Element,
                          A.Parts[I], B.Parts[I]));
  return Result;
}

/// The index in Whole.Parts of what \p Key selects.
Term Data::position(const Type &T, const Datum &Whole, const Datum &Key) {
  if (T.K != Type::Map || T.Key->K == Type::Opaque)
    return Key.Scalar;
  if (T.Key->isInterval())
    return plus(Key.Scalar, -T.Key->Low);
  Term Index = constant(0);
  for (auto [I, V] : llvm::enumerate(Whole.Keys))
    Index = choice(same(*T.Key, Key, datum(*T.Key, V)), constant(I), Index);
  return Index;
}

Datum Data::part(const Type &T, const Datum &Whole, const Datum &Index) {
  if (Whole.Parts.empty())
    return zero(partType(T, Index));
  SmallVector<const Datum *> Options(llvm::make_pointer_range(Whole.Parts));
  return select(partType(T, Index), position(T, Whole, Index), Options);
}

void Data::update(const Type &T, Datum &Whole, ArrayRef<Datum> Path,
                  const Datum &New, Term When) {
  if (When->isFalse())
    return;
  if (Path.empty()) {
    Whole = pick(T, When, New, Whole);
    return;
  }
  Term Index = position(T, Whole, Path[0]);
  Value Last = std::min<Value>(Index->High, Value(Whole.Parts.size()) - 1);
  for (Value I = std::max<Value>(Index->Low, 0); I <= Last; ++I)
    update(partType(T, Path[0]), Whole.Parts[I], Path.drop_front(), New,
           both(When, equal(Index, constant(I))));
}

std::vector<Member> Data::members(const Type &T, const Datum &Collection) {
  std::vector<Member> Result;
  if (T.K == Type::List) {
    for (auto [I, Part] : llvm::enumerate(Collection.Parts))
      Result.emplace_back(less(constant(I), Collection.Scalar), Part);
  } else {
    std::vector<Value> Keys = Collection.Keys;
    if (holdsOpaque(T))
      sortByName(Ctx, *T.Element, Keys);
    for (Value Key : Keys)
      if (Term IsIn = presence(T, Collection, Key); !IsIn->isFalse())
        Result.emplace_back(IsIn, datum(*T.Element, Key));
  }
  llvm::erase_if(Result, [](const Member &X) { return X.first->isFalse(); });
  return Result;
}

Term Data::contains(const Type &T, const Datum &Collection, const Datum &X) {
  SmallVector<Term> Cases;
  for (const auto &[IsIn, Y] : members(T, Collection))
    Cases.push_back(both(IsIn, same(*T.Element, X, Y)));
  return any(Cases);
}

void Data::insert(const Type &T, Datum &Collection, const Member &X) {
  const auto &[IsIn, New] = X;
  if (IsIn->isFalse())
    return;
  const Type &Element = *T.Element;
  Datum Single;
  if (T.K == Type::List) {
    Single.Scalar = choice(IsIn, constant(1), constant(0));
    Single.Parts = {pick(Element, IsIn, New, zero(Element))};
  } else if (std::optional<Value> V = valueOf(Element, New, [](Term S) {
               return S->isConstant() ? std::optional(S->Low) : std::nullopt;
             })) {
    Single.Keys = {*V};
  } else if (Element.isInterval()) {
    Single.Keys = valuesOf(*Ctx.rangeType(New.Scalar->Low, New.Scalar->High));
    llvm::erase_if(Single.Keys,
                   [&](Value Key) { return !Ctx.contains(Element, Key); });
  } else {
    Single.Keys = valuesOf(Element);
  }
  for (Value Key : Single.Keys)
    Single.Parts.push_back(
        {both(IsIn, same(Element, New, datum(Element, Key)))});
  Collection = join(T, std::move(Collection), Single);
}

Datum Data::join(const Type &T, Datum A, const Datum &B) {
  if (T.K == Type::Set) {
    Datum Union = {.Keys = allKeys(T, {&A, &B})};
    for (Value Key : Union.Keys)
      Union.Parts.push_back({either(presence(T, A, Key), presence(T, B, Key))});
    return Union;
  }
  size_t Size = A.Parts.size() + B.Parts.size();
  if (Size > MostValues && !giveUp("a list grows too long to spell out"))
    return A;
  Value Longest = std::min<Value>(A.Scalar->High, A.Parts.size());
  A.Parts.resize(Size, zero(*T.Element));
  for (Value Length = A.Scalar->Low; Length <= Longest && ok(); ++Length)
    for (auto [I, Part] : llvm::enumerate(B.Parts))
      update(*T.Element, A.Parts[Length + I], {}, Part,
             equal(A.Scalar, constant(Length)));
  A.Scalar = arithmetic(Node::Add, A.Scalar, B.Scalar);
  return A;
}

Term Data::fits(const Type &T, const Datum &D) {
  if (T.isInteger())
    return within(D.Scalar, T.Low, T.High);
  Term Result = T.K == Type::List ? within(D.Scalar, T.Low, T.High) : True;
  if (T.isCollection())
    for (const auto &[IsIn, X] : members(T, D))
      Result = both(Result, either(negate(IsIn), fits(*T.Element, X)));
  if (T.K == Type::Map)
    for (const Datum &Part : D.Parts)
      Result = both(Result, fits(*T.Element, Part));
  return Result;
}
