//===- Dispatch.cpp - The transitions that a state might take -------------===//

#include "Dispatch.h"
#include "fvs/Engine/Solve.h"
#include <numeric>

using namespace fvs;

/// Fewer transitions than this are simply tried.
static constexpr unsigned ManyKeyed = 32;

/// The slot and the constant, if \p T tests that the two are equal before it
/// does anything that could fail. The slot is 0 if not.
static std::pair<unsigned, Value> keyOf(const Transition &T,
                                        const SlotNumbers &SlotOf) {
  // Arguments come after the guard, but before the body.
  if (!T.Guard && llvm::any_of(T.Args, [](const Expr *Arg) { return Arg; }))
    return {};
  Conjuncts All;
  if (T.Guard)
    addConjuncts(T.Guard, All);
  else
    All = conditionsOf(T);
  const auto *Test = llvm::find_if_not(All, [](const Expr *E) {
    return (E->K == Expr::Not ? E->op(0) : *E).K == Expr::Read;
  });
  if (Test == All.end() || (*Test)->K != Expr::Equal)
    return {};
  const Expr *Read = (*Test)->Ops[0], *Constant = (*Test)->Ops[1];
  if (Read->K == Expr::Constant)
    std::swap(Read, Constant);
  if (Read->K != Expr::Read || Constant->K != Expr::Constant ||
      Read->Ty->K >= Type::Record)
    return {};
  return {SlotOf.lookup(Read->Var), Constant->Imm};
}

Dispatch::Dispatch(const GuardedAutomaton &A, const SlotNumbers &SlotOf)
    : Transitions(A.Transitions.size()), FirstBlocks(1) {
  // A counting sort by source, after which each entry is where one begins.
  std::vector<unsigned> Starts(A.States.size() + 2);
  for (const Transition &T : A.Transitions)
    ++Starts[T.From + 2];
  std::partial_sum(Starts.begin(), Starts.end(), Starts.begin());
  for (auto [Index, T] : llvm::enumerate(A.Transitions))
    Transitions[Starts[T.From + 1]++] = Index;
  for (size_t Control = 0; Control != A.States.size(); ++Control) {
    addBlocks({Starts[Control], Starts[Control + 1]}, A, SlotOf);
    FirstBlocks.push_back(Blocks.size());
  }
}

void Dispatch::addBlocks(Span All, const GuardedAutomaton &A,
                         const SlotNumbers &SlotOf) {
  if (All.End - All.Begin < ManyKeyed)
    return Blocks.push_back({All});
  std::vector<std::tuple<unsigned, Value, unsigned>> Sorted;
  llvm::DenseMap<unsigned, unsigned> Uses;
  for (unsigned I = All.Begin; I != All.End; ++I) {
    auto [Slot, Key] = keyOf(A.Transitions[Transitions[I]], SlotOf);
    Sorted.emplace_back(Slot, Key, Transitions[I]);
    ++Uses[Slot];
  }
  for (auto &[Slot, Key, Index] : Sorted)
    if (!Slot || Uses[Slot] < ManyKeyed)
      Key = Slot = 0;
  llvm::sort(Sorted);

  Keys.resize(Transitions.size());
  unsigned Next = All.Begin;
  for (auto [Slot, Key, Index] : Sorted) {
    if (Next == All.Begin || Blocks.back().Slot != Slot)
      Blocks.push_back({{Next, Next}, Slot});
    Keys[Next] = Key;
    Transitions[Next] = Index;
    Blocks.back().All.End = ++Next;
  }
}

Dispatch::Span Dispatch::withKey(const Block &B, Value Key) const {
  auto [Begin, End] = std::equal_range(Keys.begin() + B.All.Begin,
                                       Keys.begin() + B.All.End, Key);
  return {unsigned(Begin - Keys.begin()), unsigned(End - Keys.begin())};
}

void Dispatch::forEachKey(const Block &B,
                          function_ref<void(Span)> Visit) const {
  for (Span Same = {0, B.All.Begin}; Same.End != B.All.End;) {
    Same = B.Slot ? withKey(B, Keys[Same.End]) : B.All;
    Visit(Same);
  }
}

void Dispatch::forEachCandidate(StateView &S,
                                function_ref<void(unsigned)> Visit) const {
  auto Members = [&](unsigned Index) {
    auto [Begin, End] = candidates(Blocks[Index], S);
    return transitions().slice(Begin, End - Begin);
  };
  auto Own = blocksOf(S.read(0));
  ArrayRef<unsigned> Found = Members(*Own.begin());
  SmallVector<unsigned, 32> Merged;
  if (Own.size() > 1) {
    for (unsigned Index : Own)
      llvm::append_range(Merged, Members(Index));
    llvm::sort(Merged);
    Found = Merged;
  }
  llvm::for_each(Found, Visit);
}
