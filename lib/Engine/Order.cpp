//===- Order.cpp - The order in which a set is gone through ---------------===//

#include "fvs/Engine/Order.h"
#include <map>

using namespace fvs;

bool fvs::holdsOpaque(const Type &T) {
  bool HasNames = false;
  T.walk([&](const Type &Part) { HasNames |= Part.K == Type::Opaque; });
  return HasNames;
}

bool fvs::hasNamedOrder(const Expr &Source) {
  return (Source.Ty->K == Type::Set || Source.K == Expr::AllValues) &&
         holdsOpaque(*Source.Ty);
}

/// False only if \p Root plainly meets no error in the model.
static bool mayFail(const Expr &Root) {
  bool May = false;
  Root.walk([&](const Expr &E) {
    bool IsTotal = E.Ops.empty() ? E.K != Expr::Fail && E.K != Expr::Call
                   : E.K == Expr::Index
                       ? E.op(0).Ty->K == Type::Map
                       : (E.K >= Expr::Not && E.K <= Expr::GreaterEqual) ||
                             llvm::is_contained(
                                 {Expr::Field, Expr::In, Expr::Length}, E.K);
    May |= !IsTotal;
  });
  return May;
}

bool fvs::showsOrder(const Expr &E) {
  return E.K == Expr::Collect ? E.Ty->K == Type::List : mayFail(E.op(1));
}

using SortKey = std::vector<std::pair<Value, StringRef>>;

static SortKey sortKey(const Context &Ctx, const Type &T, Value V) {
  if (T.K <= Type::Opaque)
    return {T.K == Type::Opaque ? std::pair(Value(0), Ctx.text(V))
                                : std::pair(V, StringRef())};
  std::vector<SortKey> Parts;
  for (auto [I, Part] : llvm::enumerate(Ctx.parts(V)))
    if (T.K != Type::Map)
      Parts.push_back(
          sortKey(Ctx, T.Element ? *T.Element : *T.Fields[I].Ty, Part));
    else if (I % 2 || !I)
      Parts.push_back(sortKey(Ctx, I ? *T.Key : *T.Element, Part));
    else
      llvm::append_range(Parts.back(), sortKey(Ctx, *T.Element, Part));
  if (T.K == Type::Set || T.K == Type::Map)
    llvm::sort(llvm::drop_begin(Parts, T.K == Type::Map));
  SortKey Key = {{Parts.size(), ""}};
  for (const SortKey &Part : Parts)
    llvm::append_range(Key, Part);
  return Key;
}

void fvs::sortByName(const Context &Ctx, const Type &Element,
                     llvm::MutableArrayRef<Value> Members) {
  if (Element.K == Type::Opaque)
    return llvm::sort(
        Members, [&](Value A, Value B) { return Ctx.text(A) < Ctx.text(B); });
  std::map<SortKey, Value> Sorted;
  for (Value Member : Members)
    Sorted[sortKey(Ctx, Element, Member)] = Member;
  llvm::copy(llvm::make_second_range(Sorted), Members.begin());
}
