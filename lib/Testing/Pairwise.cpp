//===- Pairwise.cpp - Calls that cover the pairs of argument values -------===//
//
// Few calls are listed, and then thinned. Many are never listed: each call is
// built greedily round a pair that is still missing, as in Cohen, Dalal,
// Fredman and Patton, "The AETG system" (1997), and the model says whether it
// is possible.
//
//===----------------------------------------------------------------------===//

#include "Pairwise.h"
#include "llvm/ADT/DenseSet.h"
#include <queue>
#include <random>

using namespace fvs;
using namespace fvs::testing;

static constexpr uint64_t FewCalls = 4096, MaxValues = 4096;
static constexpr unsigned NumGuesses = 64;

/// Some of \p Calls, which are of one action, with every pair of argument
/// values that any has. Each next one is the call that adds the most pairs.
static std::vector<StepId> coverPairs(const StepTable &Steps,
                                      ArrayRef<StepId> Calls) {
  using Pair = std::tuple<size_t, size_t, Value, Value>;
  llvm::DenseSet<Pair> Covered;
  auto CountNew = [&](StepId Call, bool Cover) {
    ArrayRef<Value> Args = Steps[Call].Args;
    size_t Count = 0;
    for (size_t I = 0; I != Args.size(); ++I)
      for (size_t J = 0; J != I; ++J) {
        Pair P(I, J, Args[I], Args[J]);
        Count += Cover ? Covered.insert(P).second : !Covered.contains(P);
      }
    return Count;
  };
  // A gain only shrinks, so it is enough to bring the best one up to date.
  std::priority_queue<std::pair<size_t, int64_t>> Gains;
  for (StepId Call : Calls)
    Gains.emplace(CountNew(Call, false), -int64_t(Call));
  std::vector<StepId> Chosen;
  while (!Gains.empty()) {
    auto [Gain, Negated] = Gains.top();
    Gains.pop();
    if (size_t Now = CountNew(-Negated, false); Now == Gain) {
      CountNew(-Negated, true);
      Chosen.push_back(-Negated);
    } else if (Now) {
      Gains.emplace(Now, Negated);
    }
  }
  llvm::sort(Chosen);
  return Chosen;
}

namespace {
/// Which pairs some calls have. The values of all the parameters are numbered
/// in one sequence, and a row has one such number for each parameter.
class PairTable {
public:
  using Row = SmallVector<uint32_t>;
  PairTable(Context &Ctx, ArrayRef<Field> Params);

  /// \p R may be a whole row, or just a pair.
  void cover(const Row &R);
  /// Visits each pair that is still missing when its turn comes.
  void forEachMissing(function_ref<void(uint32_t, uint32_t)> Visit);
  /// A row with \p A and \p B, and the other values that add the most pairs.
  Row build(uint32_t A, uint32_t B);
  /// \p R with \p A and \p B, and about \p NumChanges values drawn at random.
  Row vary(Row R, uint32_t A, uint32_t B, size_t NumChanges);
  SmallVector<Value> argumentsOf(const Row &R) const;
  Row rowOf(ArrayRef<Value> Args) const;
  std::pair<unsigned, Value> meaningOf(uint32_t A) const {
    return {Owners[A], Values[A]};
  }

private:
  uint32_t width(unsigned Param) const {
    return Firsts[Param + 1] - Firsts[Param];
  }

  SmallVector<Value> Values;
  SmallVector<uint32_t> Firsts = {0}, Owners;
  llvm::BitVector Covered;
  /// It starts afresh in each state, so that like states get the same calls.
  std::minstd_rand Random;
};
} // namespace

PairTable::PairTable(Context &Ctx, ArrayRef<Field> Params) {
  for (auto [Index, Param] : llvm::enumerate(Params)) {
    llvm::append_range(Values, Ctx.allValues(*Param.Ty));
    Owners.resize(Values.size(), Index);
    Firsts.push_back(Values.size());
  }
  Covered.resize(Values.size() * Values.size());
}

void PairTable::cover(const Row &R) {
  for (uint32_t A : R)
    for (uint32_t B : R)
      Covered.set(A * Values.size() + B);
}

void PairTable::forEachMissing(function_ref<void(uint32_t, uint32_t)> Visit) {
  for (uint32_t A = 0; A != Values.size(); ++A)
    for (uint32_t B = Firsts[Owners[A] + 1]; B != Values.size(); ++B)
      if (!Covered[A * Values.size() + B])
        Visit(A, B);
}

PairTable::Row PairTable::build(uint32_t A, uint32_t B) {
  Row R = {A, B};
  for (unsigned Param = 0; Param + 1 != Firsts.size(); ++Param) {
    if (Param == Owners[A] || Param == Owners[B])
      continue;
    std::pair<int64_t, uint32_t> Best(-1, 0);
    for (uint32_t I = 0, Offset = Random(); I != width(Param); ++I) {
      uint32_t C = Firsts[Param] + (Offset + I) % width(Param);
      int64_t Gain = llvm::count_if(
          R, [&](uint32_t D) { return !Covered[D * Values.size() + C]; });
      if (Gain > Best.first)
        Best = {Gain, C};
    }
    R.push_back(Best.second);
  }
  llvm::sort(R);
  return R;
}

PairTable::Row PairTable::vary(Row R, uint32_t A, uint32_t B,
                               size_t NumChanges) {
  while (NumChanges--) {
    unsigned Param = Random() % R.size();
    R[Param] = Firsts[Param] + Random() % width(Param);
  }
  R[Owners[A]] = A;
  R[Owners[B]] = B;
  return R;
}

SmallVector<Value> PairTable::argumentsOf(const Row &R) const {
  return llvm::to_vector(
      llvm::map_range(R, [&](uint32_t A) { return Values[A]; }));
}

PairTable::Row PairTable::rowOf(ArrayRef<Value> Args) const {
  Row R;
  for (auto [Param, Arg] : llvm::enumerate(Args))
    R.push_back(llvm::find(llvm::drop_begin(Values, Firsts[Param]), Arg) -
                Values.begin());
  return R;
}

bool Pairwise::isLarge(const Event &Ev) const {
  Context &Ctx = Model.system().module().Ctx;
  uint64_t NumCalls = 1, NumValues = 0;
  for (const Field &Param : Steps.argumentsOf(Ev)) {
    uint64_t Count = Ctx.countValues(*Param.Ty).value_or(UINT64_MAX);
    NumCalls = llvm::SaturatingMultiply(NumCalls, Count);
    NumValues = llvm::SaturatingAdd(NumValues, Count);
  }
  return thins(Steps, Ev) && NumCalls > FewCalls && NumValues <= MaxValues;
}

Pairwise::Choice Pairwise::thin(Oracle::Options All) {
  std::vector<StepId> Calls;
  for (StepId On : All.Listed)
    Calls.push_back(Steps.callOf(On));
  llvm::sort(Calls);
  Calls.erase(llvm::unique(Calls), Calls.end());
  auto [Entry, IsNew] = Covers.try_emplace(Calls);
  std::vector<StepId> &Kept = Entry->second;
  if (IsNew)
    Kept = coverPairs(Steps, Calls);
  llvm::erase_if(All.Listed, [&](StepId On) {
    return !llvm::binary_search(Kept, Steps.callOf(On));
  });
  return {std::move(All)};
}

Pairwise::Choice Pairwise::choose(Oracle::Position At, const Event &Ev) {
  if (!thins(Steps, Ev))
    return {Model.options(At, Ev)};
  if (!isLarge(Ev))
    return thin(Model.list(At, Ev));
  using Row = PairTable::Row;
  PairTable Table(Model.system().module().Ctx, Steps.argumentsOf(Ev));
  std::vector<Row> &Array = Arrays[&Ev];
  if (Array.empty()) {
    PairTable Free = Table;
    Free.forEachMissing([&](uint32_t A, uint32_t B) {
      Free.cover(Array.emplace_back(Free.build(A, B)));
    });
  }

  Choice Result;
  std::vector<Row> Possible;
  auto StepsOf = [&](const Row &R) {
    return Model.options(At, Steps.intern(Ev, Table.argumentsOf(R)));
  };
  auto Try = [&](const Row &R) {
    Oracle::Options Some = StepsOf(R);
    if (Some.empty())
      return false;
    Result.Unlisted = Result.Unlisted ? Result.Unlisted : Some.Unlisted;
    Result.Listed.append(Some.Listed);
    Table.cover(Possible.emplace_back(R));
    return true;
  };
  for (auto [Index, R] : llvm::enumerate(Array))
    // Where few calls are possible, the guard may let them be listed.
    if (!Try(R) && Possible.empty() &&
        Index + 1 == std::min<size_t>(NumGuesses, Array.size()))
      if (Oracle::Options All = Model.list(At, Ev); !All.Unlisted)
        return thin(std::move(All));

  // The pairs that no call has go first, or every row would be built round
  // them.
  llvm::DenseMap<std::pair<uint32_t, uint32_t>, Row> Witnesses;
  Table.forEachMissing([&](uint32_t A, uint32_t B) {
    Row &R = Witnesses[{A, B}];
    // Every other guess stays near a call that is known to be possible.
    for (unsigned Guess = 0; Guess != NumGuesses; ++Guess) {
      R = Guess % 2 || Possible.empty()
              ? Table.vary(Array[0], A, B, 4 * Array[0].size())
              : Table.vary(Possible[Guess / 2 % Possible.size()], A, B,
                           Guess / 16);
      if (!StepsOf(R).empty())
        return;
    }
    Oracle::Options All =
        Model.list(At, Ev, {Table.meaningOf(A), Table.meaningOf(B)});
    if (All.Listed.empty()) {
      Result.NumMissing += All.Unlisted != nullptr;
      return Table.cover({A, B});
    }
    R = Table.rowOf(Steps[Steps.callOf(All.Listed[0])].Args);
  });
  Table.forEachMissing([&](uint32_t A, uint32_t B) {
    for (unsigned Guess = 0; Guess != NumGuesses; ++Guess)
      if (Try(Table.vary(Table.build(A, B), A, B, Guess / 8)))
        return;
    Try(Witnesses[{A, B}]);
  });
  return Result;
}
