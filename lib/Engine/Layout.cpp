//===- Layout.cpp - States packed into words ------------------------------===//

#include "fvs/Engine/Layout.h"
#include "llvm/ADT/bit.h"
#include "llvm/Support/MathExtras.h"

using namespace fvs;

static constexpr unsigned MaxFieldBits = 32;
static constexpr unsigned FirstCodeBits = 10;

Layout::Layout(const System &Sys)
    : Ctx(Sys.module().Ctx), NumSlots(Sys.slots().size()) {
  for (const Variable *Slot : Sys.slots())
    Places.push_back({Slot->Ty});
  for (unsigned Slot = 0; Slot != NumSlots; ++Slot) {
    llvm::DenseMap<const Type *, Dictionary *> Shared;
    split(Slot, std::min<uint64_t>(4096, MaxFields / NumSlots), Shared);
  }
  assignBits();
}

/// The bits that intervals, and records of them, take; 64 for any other type.
unsigned Layout::plainWidth(const Type &T) const {
  unsigned Width = 0;
  if (T.isInterval())
    Width = llvm::bit_width(Word(T.High) - Word(T.Low));
  for (const Field &F : T.Fields)
    Width += plainWidth(*F.Ty);
  return Width <= MaxFieldBits && (T.isInterval() || !T.Fields.empty()) ? Width
                                                                        : 64;
}

void Layout::split(unsigned Index, uint64_t Room,
                   llvm::DenseMap<const Type *, Dictionary *> &Shared) {
  const Type &T = *Places[Index].Ty;
  if (T.K == Type::List && T.High > 0 && T.High < 64 &&
      uint64_t(T.High) * T.Element->Fields.size() < Room) {
    const Type *Length = Ctx.rangeType(T.Low, T.High);
    unsigned Width = T.High * plainWidth(*T.Element) + plainWidth(*Length);
    if (Width < 64) {
      unsigned First = Places.size();
      Places[Index] = {.Ty = &T,
                       .FirstPart = First,
                       .NumParts = unsigned(T.High) + 1,
                       .Width = Width};
      Places.insert(Places.end(), T.High, {T.Element});
      Places.push_back({Length});
      for (unsigned I = 0; I <= T.High; ++I)
        split(First + I, UINT64_MAX, Shared);
      return;
    }
  }
  uint64_t NumParts = T.K == Type::Map
                          ? Ctx.countValues(*T.Key).value_or(UINT64_MAX)
                          : T.Fields.size();
  if (NumParts && NumParts <= Room) {
    unsigned First = Places[Index].FirstPart = Places.size();
    Places[Index].NumParts = NumParts;
    for (unsigned I = 0; I != NumParts; ++I)
      Places.push_back({T.K == Type::Map ? T.Element : T.Fields[I].Ty});
    for (unsigned I = 0; I != NumParts; ++I)
      split(First + I, Room / NumParts, Shared);
    return;
  }
  unsigned Needed =
      llvm::bit_width(Ctx.countValues(T).value_or(UINT64_MAX) - 1);
  if (T.isInterval() && Needed <= MaxFieldBits) {
    Places[Index].Width = Needed;
    return;
  }
  Dictionary *&Names = Shared[&T];
  if (!Names) {
    Names = &Dictionaries.emplace_back();
    Names->Width = std::min(Needed, FirstCodeBits);
  }
  Places[Index].Names = Names;
}

void Layout::placeInList(unsigned Index, unsigned WordIndex, unsigned &Shift) {
  Place &P = Places[Index];
  P.IsInList = true;
  P.WordIndex = WordIndex;
  P.Shift = Shift % 64;
  for (unsigned I = 0; I != P.NumParts; ++I)
    placeInList(P.FirstPart + I, WordIndex, Shift);
  Shift += P.Width;
}

void Layout::assignBits() {
  // Bit 0 is always set, so that a table can mark a free slot with zero.
  SmallVector<unsigned> Used = {1};
  for (Place &P : Places) {
    if (P.Names)
      P.Width = P.Names->Width;
    if (!P.Width || P.IsInList)
      continue;
    auto *Room = llvm::find_if(
        Used, [&](unsigned Taken) { return Taken + P.Width <= 64; });
    if (Room == Used.end())
      Room = &Used.emplace_back(0);
    P.WordIndex = Room - Used.begin();
    P.Shift = std::exchange(*Room, *Room + P.Width);
    for (unsigned I = 0, Shift = P.Shift; I != P.NumParts; ++I)
      placeInList(P.FirstPart + I, P.WordIndex, Shift);
  }
  NumWords = Used.size();
}

void Layout::widen() {
  for (Dictionary &D : Dictionaries)
    while (D.Values.size() > uint64_t(1) << D.Width)
      D.Width = std::min(D.Width + 5, MaxFieldBits);
  assignBits();
  Overflowed = false;
}

unsigned Layout::find(unsigned Index, ArrayRef<Value> &Path) const {
  for (; !Path.empty() && Places[Index].NumParts; Path = Path.drop_front()) {
    const Type &T = *Places[Index].Ty;
    std::optional<uint64_t> Part =
        T.K == Type::Map ? Ctx.rank(*T.Key, Path[0]) : Path[0];
    if (!Part)
      break;
    Index = Places[Index].FirstPart + *Part;
  }
  return Index;
}

Value Layout::decode(const Place &P, Word Packed) const {
  Word Code = (Packed & P.mask()) >> P.Shift;
  return P.Names ? P.Names->Values[Code] : P.Ty->Low + Value(Code);
}

void Layout::store(const Place &P, Value V, Mask *Masks) {
  const Type &T = *P.Ty;
  Word &Keep = Masks[P.WordIndex].Keep, &Set = Masks[P.WordIndex].Set;
  Keep &= ~P.mask();
  Set &= ~P.mask();
  unsigned Count = P.NumParts;
  if (P.isList())
    store(Places[P.lastPart()], Count = Ctx.parts(V).size(), Masks);
  for (unsigned I = 0; I != Count; ++I) {
    Value Index = T.K == Type::Map ? Ctx.allValues(*T.Key)[I] : I;
    store(Places[P.FirstPart + I], Ctx.select(T, V, Index), Masks);
  }
  if (P.NumParts)
    return;
  assert((P.Names || Ctx.contains(T, V)) && "stored without a Convert");
  Word Code = Word(V) - Word(T.Low);
  if (Dictionary *D = P.Names) {
    auto [Entry, IsNew] = D->Codes.try_emplace({V, 0}, D->Values.size());
    if (IsNew)
      D->Values.push_back(V);
    Code = Entry->second;
    Overflowed |= Code >> P.Width != 0;
  }
  Set |= (Code << P.Shift) & P.mask();
}

void Layout::pack(const State &S, Word *Packed) {
  SmallVector<Mask, 2> Masks(NumWords);
  for (unsigned Slot = 0; Slot != NumSlots; ++Slot)
    store(Places[Slot], S[Slot], Masks.data());
  for (unsigned I = 0; I != NumWords; ++I)
    Packed[I] = Masks[I].Set | (I == 0);
}

State Layout::unpack(const Word *Packed) const {
  View Whole(*this, Packed);
  State S;
  for (unsigned Slot = 0; Slot != NumSlots; ++Slot)
    S.push_back(Whole.readPlace(Slot));
  return S;
}

/// Fails if the word already moves bits by another distance.
bool Layout::edit(const Write &W, View &From, Mask *Masks) {
  ArrayRef<Value> Path = W.Path;
  const Place &List = Places[find(W.Slot, Path)];
  Mask &M = Masks[List.WordIndex];
  Value Kept = From.readPlace(List.lastPart()) - *W.Drops;
  if (*W.Drops) {
    unsigned Step = plainWidth(*List.Ty->Element);
    if (M.Moved && M.Shift != Step)
      return false;
    M.Keep &= ~List.mask();
    M.Moved |= ((Word(1) << Kept * Step) - 1) << Step << List.Shift;
    M.Shift = Step;
  }
  for (Value Added : Ctx.parts(W.Val))
    store(Places[List.FirstPart + Kept++], Added, Masks);
  store(Places[List.lastPart()], Kept, Masks);
  return true;
}

void Layout::makeMasks(ArrayRef<Write> Writes, View &From, Mask *Masks) {
  std::fill_n(Masks, NumWords, Mask{.Keep = ~Word(0)});
  // A field that is written in parts is stored once, so that its dictionary
  // gets no value that is in no state.
  SmallVector<std::pair<unsigned, Value>, 8> Wholes;
  for (Write W : Writes) {
    if (W.Drops && edit(W, From, Masks))
      continue;
    W.spellOut(Ctx, From);
    ArrayRef<Value> Path = W.Path;
    unsigned Index = find(W.Slot, Path);
    const Place &P = Places[Index];
    if (Path.empty()) {
      Wholes.emplace_back(Index, W.Val);
      continue;
    }
    if (Wholes.empty() || Wholes.back().first != Index) {
      for (auto [Earlier, V] : std::exchange(Wholes, {}))
        store(Places[Earlier], V, Masks);
      if (Overflowed)
        return;
      const Mask &M = Masks[P.WordIndex];
      Wholes.emplace_back(Index, ~M.Keep & P.mask() ? decode(P, M.Set)
                                                    : From.readPlace(Index));
    }
    Wholes.back().second =
        Ctx.replace(*P.Ty, Wholes.back().second, Path, W.Val);
  }
  for (auto [Index, V] : Wholes)
    store(Places[Index], V, Masks);
}

std::optional<Value> Layout::View::length(unsigned Slot, ArrayRef<Value> Path) {
  const Place &P = L.Places[L.find(Slot, Path)];
  if (!Path.empty() || !P.isList())
    return std::nullopt;
  return readPlace(P.lastPart());
}

Value Layout::View::read(unsigned Slot, ArrayRef<Value> Path) {
  unsigned Index = L.find(Slot, Path);
  return L.Ctx.select(*L.Places[Index].Ty, readPlace(Index), Path);
}

void Layout::View::record(unsigned Index) {
  const Place &P = L.Places[Index];
  if (P.Width && Seen.try_emplace(Index).second)
    Fields.push_back(
        {uint16_t(P.WordIndex), uint8_t(P.Shift), uint8_t(P.Width)});
}

Value Layout::View::readPlace(unsigned Index, bool Records) {
  const Place &P = L.Places[Index];
  // A list that is narrow enough is read in one piece.
  if (Records && (!P.NumParts || (P.isList() && P.Width <= MaxFieldBits))) {
    record(Index);
    Records = false;
  }
  if (!P.NumParts)
    return L.decode(P, Packed[P.WordIndex]);
  if (P.Ty->K == Type::Map) {
    SmallVector<std::pair<Value, Value>, 16> Entries;
    for (auto [I, Key] : llvm::enumerate(L.Ctx.allValues(*P.Ty->Key)))
      Entries.emplace_back(Key, readPlace(P.FirstPart + I));
    return L.Ctx.makeMap(*P.Ty, 0, Entries);
  }
  SmallVector<Value, 8> Parts(P.isList() ? readPlace(P.lastPart(), Records)
                                         : P.NumParts);
  for (auto [I, Part] : llvm::enumerate(Parts))
    Part = readPlace(P.FirstPart + I, Records);
  return L.Ctx.tuple(Parts);
}
