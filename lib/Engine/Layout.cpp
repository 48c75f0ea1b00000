//===- Layout.cpp - States packed into words ------------------------------===//

#include "fvs/Engine/Layout.h"
#include "llvm/ADT/bit.h"
#include "llvm/Support/MathExtras.h"

using namespace fvs;

static constexpr unsigned MaxFieldBits = 32;
static constexpr unsigned FirstCodeBits = 10;
/// Bits name one of 2^16 words, and a word has at least two fields.
static constexpr uint64_t MaxFields = 1 << 15;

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

void Layout::split(unsigned Index, uint64_t Room,
                   llvm::DenseMap<const Type *, Dictionary *> &Shared) {
  const Type &T = *Places[Index].Ty;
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

void Layout::assignBits() {
  // Bit 0 is always set, so that a table can mark a free slot with zero.
  SmallVector<unsigned> Used = {1};
  for (Place &P : Places) {
    if (P.Names)
      P.Width = P.Names->Width;
    if (!P.Width)
      continue;
    auto *Room = llvm::find_if(
        Used, [&](unsigned Taken) { return Taken + P.Width <= 64; });
    if (Room == Used.end())
      Room = &Used.emplace_back(0);
    P.WordIndex = Room - Used.begin();
    P.Shift = std::exchange(*Room, *Room + P.Width);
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

Value Layout::decode(const Place &P, const Word *Packed) const {
  Word Code = (Packed[P.WordIndex] & P.mask()) >> P.Shift;
  return P.Names ? P.Names->Values[Code] : P.Ty->Low + Value(Code);
}

void Layout::store(const Place &P, Value V, Word *Keep, Word *Set) {
  const Type &T = *P.Ty;
  for (unsigned I = 0; I != P.NumParts; ++I) {
    Value Index = T.K == Type::Map ? Ctx.allValues(*T.Key)[I] : I;
    store(Places[P.FirstPart + I], Ctx.select(T, V, Index), Keep, Set);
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
  Keep[P.WordIndex] &= ~P.mask();
  Set[P.WordIndex] &= ~P.mask();
  Set[P.WordIndex] |= (Code << P.Shift) & P.mask();
}

void Layout::pack(const State &S, Word *Packed) {
  std::fill_n(Packed, NumWords, 0);
  Packed[0] = 1;
  for (unsigned Slot = 0; Slot != NumSlots; ++Slot)
    store(Places[Slot], S[Slot], Packed, Packed);
}

State Layout::unpack(const Word *Packed) const {
  View Whole(*this, Packed);
  State S;
  for (unsigned Slot = 0; Slot != NumSlots; ++Slot)
    S.push_back(Whole.readPlace(Slot));
  return S;
}

void Layout::makeMasks(ArrayRef<Write> Writes, View &From, Word *Keep,
                       Word *Set) {
  std::fill_n(Keep, NumWords, ~Word(0));
  std::fill_n(Set, NumWords, 0);
  // A field that is written in parts is stored once, so that its dictionary
  // gets no value that is in no state.
  SmallVector<std::pair<unsigned, Value>, 8> Wholes;
  for (const Write &W : Writes) {
    ArrayRef<Value> Path = W.Path;
    unsigned Index = find(W.Slot, Path);
    if (Path.empty()) {
      Wholes.emplace_back(Index, W.Val);
      continue;
    }
    if (!Wholes.empty() && Wholes.back().first == Index) {
      Value &Whole = Wholes.back().second;
      Whole = Ctx.replace(*Places[Index].Ty, Whole, Path, W.Val);
      continue;
    }
    for (auto [Earlier, V] : std::exchange(Wholes, {}))
      store(Places[Earlier], V, Keep, Set);
    if (Overflowed)
      return;
    const Place &P = Places[Index];
    bool IsWritten = !P.NumParts && (~Keep[P.WordIndex] & P.mask());
    Value Old = IsWritten ? decode(P, Set) : From.readPlace(Index);
    Wholes.emplace_back(Index, Ctx.replace(*P.Ty, Old, Path, W.Val));
  }
  for (auto [Index, V] : Wholes)
    store(Places[Index], V, Keep, Set);
}

Value Layout::View::read(unsigned Slot, ArrayRef<Value> Path) {
  unsigned Index = L.find(Slot, Path);
  return L.Ctx.select(*L.Places[Index].Ty, readPlace(Index), Path);
}

Value Layout::View::readPlace(unsigned Index) {
  const Place &P = L.Places[Index];
  if (P.Ty->K == Type::Map && P.NumParts) {
    SmallVector<std::pair<Value, Value>, 16> Entries;
    for (auto [I, Key] : llvm::enumerate(L.Ctx.allValues(*P.Ty->Key)))
      Entries.emplace_back(Key, readPlace(P.FirstPart + I));
    return L.Ctx.makeMap(*P.Ty, 0, Entries);
  }
  if (P.NumParts) {
    SmallVector<Value, 8> Parts;
    for (unsigned I = 0; I != P.NumParts; ++I)
      Parts.push_back(readPlace(P.FirstPart + I));
    return L.Ctx.tuple(Parts);
  }
  if (P.Width && Seen.try_emplace(Index).second)
    Fields.push_back(
        {uint16_t(P.WordIndex), uint8_t(P.Shift), uint8_t(P.Width)});
  return L.decode(P, Packed);
}
