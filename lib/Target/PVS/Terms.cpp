//===- Terms.cpp - Partly known values, and tests on them -----------------===//

#include "Symbolic.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace fvs;
using namespace fvs::pvs;

static constexpr unsigned FreshOperation = 1000;

Symbolic::Symbolic(Model &Sys) : Sys(Sys), Ctx(Sys.M.Ctx) {
  False = scalar(0);
  True = scalar(1);
  Top = Terms.insert({Anything});
  Other = Terms.insert({Unnamed});
  for (auto [I, V] : llvm::enumerate(Sys.Variables))
    Slots[V] = I;
}

Term Symbolic::scalar(Value V) {
  return Terms.insert({Scalar, uint32_t(uint64_t(V) >> 32), uint32_t(V)});
}

Term Symbolic::tuple(ArrayRef<Term> Parts) {
  SmallVector<uint32_t, 16> Key = {Tuple};
  llvm::append_range(Key, Parts);
  return Terms.insert(Key);
}

Term Symbolic::symbol(VariableMask From) {
  return Terms.insert(
      {Symbol, From, GenericDepth != 0, FreshOperation, Symbols++});
}

Term Symbolic::derived(unsigned Operation, ArrayRef<Term> Operands) {
  SmallVector<uint32_t, 8> Key = {Symbol, 0, 0, Operation};
  SmallVector<Term, 8> Work(Operands);
  while (!Work.empty()) {
    Term T = Work.pop_back_val();
    if (kind(T) == Tuple)
      llvm::append_range(Work, parts(T));
    if (kind(T) == Symbol)
      for (unsigned Word : {FromWord, GenericWord})
        Key[Word] |= Terms[T][Word];
  }
  llvm::append_range(Key, Operands);
  return settled(Terms.insert(Key));
}

bool Symbolic::isKnown(Term T) const {
  return kind(T) == Scalar ||
         (kind(T) == Tuple &&
          llvm::all_of(parts(T), [&](Term Part) { return isKnown(Part); }));
}

Term Symbolic::constant(const Type &T, Value V) {
  if (T.K == Type::Opaque && !llvm::is_contained(Named, V))
    return derived(Expr::Constant, scalar(V));
  if (T.K <= Type::Opaque)
    return scalar(V);
  const Expr *&Parts = Spelled[{&T, V}];
  if (!Parts)
    Parts = Sys.L.spellOut(T, V);
  return evaluate(*Parts);
}

SmallVector<Term, 8> Symbolic::keys(const Type &Key) {
  SmallVector<Term, 8> Result;
  for (Value V : Key.K == Type::Opaque ? ArrayRef(Named) : Ctx.allValues(Key))
    Result.push_back(constant(Key, V));
  return Result;
}

void Symbolic::forEachCase(function_ref<bool()> Body) {
  Trail.clear();
  do {
    Depth = Symbols = 0;
    Guessed = false;
    Settled.clear();
    if (!Body())
      return;
    while (!Trail.empty() && ++Trail.back().first == Trail.back().second)
      Trail.pop_back();
  } while (!Trail.empty());
}

unsigned Symbolic::choose(unsigned Options) {
  if (Depth == Trail.size())
    Trail.emplace_back(0, Options);
  return Trail[Depth++].first;
}

Term Symbolic::settled(Term T) const {
  auto Found = Settled.find(T);
  return Found == Settled.end() ? T : Found->second;
}

bool Symbolic::mayGuess(Term T) {
  if (Terms[T][GenericWord] && GenericDepth) {
    Blurred = true;
    return false;
  }
  Guessed = true;
  Blamed |= Terms[T][FromWord];
  return true;
}

bool Symbolic::test(Term T) {
  T = settled(T);
  if (kind(T) == Symbol && mayGuess(T))
    T = Settled[T] = choose(2) ? True : False;
  return T == True;
}

Term Symbolic::identify(Term T) {
  if (kind(T) != Symbol || Settled.count(T) || !mayGuess(T))
    return settled(T);
  unsigned Choice = choose(Named.size() + 1);
  return Settled[T] = Choice == Named.size() ? T : scalar(Named[Choice]);
}

Term Symbolic::forTheRest(function_ref<Term(Term)> Body) {
  llvm::SaveAndRestore Inside(GenericDepth, GenericDepth + 1);
  llvm::SaveAndRestore Clear(Blurred, false);
  Term Rest = symbol();
  Settled[Rest] = Rest;
  Term Result = Body(Rest);
  return Blurred ? NoTerm : Result;
}

bool Symbolic::same(Term A, Term B, const Type &TA, const Type &TB) {
  A = settled(A);
  B = settled(B);
  auto Guess = [&] {
    return test(derived(Expr::Equal, {std::min(A, B), std::max(A, B)}));
  };
  if (TA.K == Type::Bool)
    return test(A) == test(B);
  if (A == B && (isPlain(TA) || isKnown(A)) && TA.K != Type::List)
    return true;
  if (TA.K == Type::Opaque) {
    A = identify(A);
    B = identify(B);
    return kind(A) == Scalar || kind(B) == Scalar ? A == B : Guess();
  }
  if (TA.K == Type::Set || TA.K == Type::Map) {
    const Type &Key = memberType(TA, TB);
    auto SameAt = [&](Term K) {
      return TA.K == Type::Set ? contains(A, K, TA) == contains(B, K, TB)
                               : same(lookup(A, K, TA), lookup(B, K, TB),
                                      *TA.Element, *TB.Element);
    };
    if (haveDomain(Ctx, TA, TB))
      return llvm::all_of(keys(Key), SameAt);
    if (Key.K != Type::Opaque)
      return Guess();
    return llvm::all_of(keys(Key), SameAt) &&
           (forTheRest([&](Term K) { return SameAt(K) ? True : False; }) ==
                True ||
            Guess());
  }
  if (kind(A) == Scalar && kind(B) == Scalar)
    return false;
  if (kind(A) != Tuple || kind(B) != Tuple)
    return Guess();
  SmallVector<Term, 8> Left = parts(A), Right = parts(B);
  if (TA.K == Type::List && (Left.empty() || Right.empty()))
    return A == B;
  // PVS compares two lists only where both are spelled out.
  if (TA.K == Type::List && !(isPlain(TA) && isKnown(A) && isKnown(B)))
    return Guess();
  if (TA.K == Type::List)
    return A == B;
  for (auto [I, F] : llvm::enumerate(TA.Fields))
    if (!same(Left[I], Right[I], *F.Ty, *F.Ty))
      return false;
  return true;
}

bool Symbolic::contains(Term Set, Term Member, const Type &T) {
  Member = T.Element->K == Type::Opaque ? identify(Member) : settled(Member);
  if (kind(Set) != Tuple)
    return test(derived(Expr::In, {Set, Member}));
  SmallVector<Term, 8> Parts = parts(Set);
  for (Term Known : llvm::drop_begin(Parts))
    if (same(Member, Known, *T.Element, *T.Element))
      return true;
  return Parts[0] != False && kind(Member) != Scalar &&
         test(derived(Expr::In, {Parts[0], Member}));
}

Term Symbolic::lookup(Term Map, Term Key, const Type &T) {
  Key = T.Key->K == Type::Opaque ? identify(Key)
        : T.Key->K == Type::Bool ? (test(Key) ? True : False)
                                 : settled(Key);
  if (kind(Map) != Tuple)
    return derived(Expr::Index, {Map, Key});
  SmallVector<Term, 8> Entries = parts(Map);
  if (T.Key->K == Type::Range && kind(Key) == Scalar &&
      Ctx.contains(*T.Key, valueOf(Key)))
    return settled(Entries[valueOf(Key) - T.Key->Low]);
  for (auto [I, K] : llvm::enumerate(keys(*T.Key)))
    if (K == Key)
      return settled(Entries[I]);
  if (T.Key->K == Type::Opaque && isKnown(Entries.back()))
    return Entries.back();
  return derived(Expr::Index, {Map, Key});
}

Term Symbolic::makeSet(const Type &Element, Term Rest, ArrayRef<Term> Members) {
  SmallVector<Term, 8> Parts = {Rest};
  for (Term Member : Members) {
    Member = Element.K == Type::Opaque ? identify(Member)
             : Element.K == Type::Bool ? (test(Member) ? True : False)
                                       : settled(Member);
    if (isKnown(Member) && isPlain(Element))
      Parts.push_back(Member);
    else
      Parts[0] = derived(Expr::Make, {Parts[0], Member});
  }
  llvm::sort(llvm::drop_begin(Parts));
  Parts.erase(std::unique(Parts.begin() + 1, Parts.end()), Parts.end());
  Term Set = tuple(Parts);
  return Parts[0] == False || Element.K == Type::Opaque
             ? Set
             : derived(Expr::Make, Set);
}

Term Symbolic::summarize(Term V, const Type &T) {
  V = settled(V);
  if (T.K == Type::Bool)
    return test(V) ? True : False;
  if (T.K == Type::Opaque)
    return V = identify(V), kind(V) == Scalar ? V : Other;
  if (kind(V) == Symbol) {
    Blamed |= Terms[V][FromWord];
    return Top;
  }
  if (kind(V) == Scalar)
    return V;
  SmallVector<Term, 8> Parts = parts(V);
  if (T.K == Type::List || T.K == Type::Set)
    IsOversized |= Parts.size() > MaxDomain + (T.K == Type::Set);
  if (T.K == Type::Set) {
    Parts[0] = Parts[0] == False ? False : Top;
    return tuple(Parts);
  }
  // The rest of a map can be stated only by spelling out the whole of it.
  bool HasRest = T.K == Type::Map && T.Key->K == Type::Opaque;
  for (size_t I = 0; I != Parts.size() - HasRest; ++I)
    Parts[I] =
        summarize(Parts[I], T.K == Type::Record ? *T.Fields[I].Ty : *T.Element);
  if (HasRest && !(isPlain(*T.Element) && isKnown(tuple(Parts))))
    Parts.back() = Top;
  return tuple(Parts);
}

Term Symbolic::expand(Term Summary, VariableMask From) {
  if (Summary == Top)
    return symbol(From);
  if (Summary == Other) {
    Term Result = symbol(From);
    return Settled[Result] = Result;
  }
  if (isKnown(Summary))
    return Summary;
  SmallVector<Term, 8> Parts = parts(Summary);
  for (Term &Part : Parts)
    Part = expand(Part, From);
  return tuple(Parts);
}
