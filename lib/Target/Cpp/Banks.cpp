//===- Banks.cpp - Tables for the rules that read only events -------------===//
//
// Small machines are multiplied into banks of up to 16 states, the most that a
// byte shuffle can step. So the tables grow with the sum of the rules, and not
// with their product. Where events are too many for a shuffle, the machines
// that few of them move have tables for only those.
//
//===----------------------------------------------------------------------===//

#include "Parts.h"
#include "RuntimeText.inc"
#include "fvs/Support/InternTable.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;
using namespace fvs::cpp;

/// With the dead one.
static constexpr size_t MaxShuffleStates = 17;
/// An event must fit a byte.
static constexpr size_t MaxShuffleColumns = 256;
/// Steps are taken in pairs if the rows for that fit in the first-level cache.
static constexpr size_t MaxPairRows = 1024;

namespace {

/// State 0 is dead. A name of 0 is none.
struct Bank {
  StateId Start = 0;
  /// By state and column.
  std::vector<uint32_t> Next, Dying;
  std::vector<uint32_t> Pending;
};

} // namespace

static uint32_t firstName(uint32_t A, uint32_t B) {
  return A && B ? std::min(A, B) : A + B;
}

static uint32_t pendingName(const NamedMachine &One, StateId S) {
  return !One.Mc->isOpen(S)    ? 0
         : One.Pending.empty() ? One.Name
                               : One.Pending[S];
}

/// The next state, and the rule that dies on the way there.
static std::pair<StateId, uint32_t>
follow(const Plan &P, const NamedMachine &One, StateId S, unsigned Column) {
  StateId To = P.M.Labels.leafNumber(One.Mc->next(S, Column));
  if (S == Machine::Dead || To != Machine::Dead)
    return {To, 0};
  return {To, One.Dying.empty()
                  ? One.Name
                  : One.Dying[size_t(S) * P.lookColumn() + Column]};
}

static Bank bankOf(const Plan &P, const NamedMachine &One) {
  Bank B{One.Mc->Start};
  for (StateId S : llvm::seq(One.Mc->numStates())) {
    B.Pending.push_back(pendingName(One, S));
    for (unsigned Column : llvm::seq(P.lookColumn())) {
      auto [To, Dying] = follow(P, One, S, Column);
      B.Next.push_back(To);
      B.Dying.push_back(Dying);
    }
  }
  return B;
}

static bool isSparse(const Plan &P, const Machine &Mc) {
  return P.lookColumn() > MaxShuffleColumns && Mc.Affected.any() &&
         8 * Mc.Affected.count() <= P.lookColumn();
}

static void addSparse(const Plan &P, ArrayRef<const NamedMachine *> Machines,
                      Parts &Out) {
  std::vector<SmallVector<std::pair<uint32_t, uint32_t>, 2>> Visits(
      P.lookColumn());
  std::vector<uint32_t> Starts, Next, Dying, Pending;
  size_t NumPending = 0;
  for (auto [Index, One] : llvm::enumerate(Machines)) {
    const Machine &Mc = *One->Mc;
    uint32_t Base = Pending.size();
    for (StateId S : llvm::seq(Mc.numStates()))
      Pending.push_back(pendingName(*One, S));
    Starts.push_back(Base + Mc.Start);
    NumPending += Mc.isOpen(Mc.Start);
    for (unsigned Column : Mc.Affected.set_bits()) {
      Visits[Column].emplace_back(Index, Next.size() - Base);
      for (StateId S : llvm::seq(Mc.numStates())) {
        auto [To, Name] = follow(P, *One, S, Column);
        Next.push_back(Base + To);
        Dying.push_back(Name);
      }
    }
  }
  std::vector<uint32_t> First = {0}, Which, Offsets;
  for (const auto &OfColumn : Visits) {
    llvm::append_range(Which, llvm::make_first_range(OfColumn));
    llvm::append_range(Offsets, llvm::make_second_range(OfColumn));
    First.push_back(Which.size());
  }

  StringRef State = unsignedType(Pending.size());
  SmallVector<std::string> Lists;
  for (const auto *List : {&First, &Which, &Offsets, &Next, &Dying, &Pending})
    Lists.push_back(numbers(*List));
  Out.Tables +=
      code("$0\ninline constexpr Sparse<$1, $2, $3, $4> Many = {$5};\n",
           SparseText, State, Which.size(), Next.size(), Pending.size(),
           llvm::join(Lists, ",\n    "));
  Out.Members += code("  $0 Each[$1] = $2;\n  std::size_t NumPending = $3;\n",
                      State, Starts.size(), numbers(Starts), NumPending);
  Out.Step +=
      "  Many.step(State.Each, State.NumPending, Column, State.Blamed);\n";
  Out.Finish +=
      "  blame(Pending, Many.firstPending(State.Each, State.NumPending));\n";
  Out.Skip += "  if (!Many.run(State.Each, State.NumPending, Events, Count))\n "
              "   return false;\n";
}

/// Nothing if it has too many states.
static std::optional<Bank> multiply(const Bank &A, const Bank &B,
                                    size_t Columns) {
  InternTable Pairs(2);
  auto Number = [&](uint32_t Left, uint32_t Right) {
    return Left && Right ? Pairs.insert({Left, Right}) : Pairs.insert({0, 0});
  };
  Number(0, 0);
  Bank Both{Number(A.Start, B.Start)};
  for (uint32_t S = 0; S != Pairs.size(); ++S) {
    if (S == MaxShuffleStates)
      return std::nullopt;
    uint32_t Left = Pairs[S][0], Right = Pairs[S][1];
    Both.Pending.push_back(firstName(A.Pending[Left], B.Pending[Right]));
    for (size_t Column : llvm::seq(Columns)) {
      size_t I = Left * Columns + Column, J = Right * Columns + Column;
      Both.Next.push_back(Number(A.Next[I], B.Next[J]));
      Both.Dying.push_back(firstName(A.Dying[I], B.Dying[J]));
    }
  }
  return Both;
}

static void addBank(Bank B, size_t Index, size_t Columns, Parts &Out) {
  for (uint32_t &S : B.Next)
    S *= Columns;
  uint32_t Only = *llvm::max_element(B.Dying);
  std::string Dying = "nullptr";
  if (llvm::any_of(B.Dying, [&](uint32_t N) { return N && N != Only; })) {
    Dying = code("Dying$0", Index);
    Out.Tables +=
        code("inline constexpr Name $0[] = $1;\n", Dying, numbers(B.Dying));
  }
  StringRef State = unsignedType(B.Next.size() - Columns);
  Out.Tables +=
      code("inline constexpr Bank<$0, $1> Bank$2 = {$3, $4, $5, $6};\n", State,
           B.Pending.size(), Index, numbers(B.Next), numbers(B.Pending), Dying,
           Only);
  Out.Members += code("  $0 Row$1 = $2;\n", State, Index, B.Start * Columns);
  Out.Step +=
      code("  Bank$0.step(State.Row$0, Column, State.Blamed);\n", Index);
  Out.Finish += code(
      "  blame(Pending, Bank$0.Pending[State.Row$0 / NumColumns]);\n", Index);
}

bool cpp::addBanks(const Plan &P, ArrayRef<NamedMachine> Machines, Parts &Out) {
  size_t Columns = P.lookColumn();
  std::vector<Bank> Banks;
  std::vector<const NamedMachine *> Sparse;
  for (const NamedMachine &One : Machines) {
    if (isSparse(P, *One.Mc)) {
      Sparse.push_back(&One);
      continue;
    }
    Bank Own = bankOf(P, One);
    if (auto Both =
            Banks.empty() ? std::nullopt : multiply(Banks.back(), Own, Columns))
      Banks.back() = std::move(*Both);
    else
      Banks.push_back(std::move(Own));
  }
  if (!Sparse.empty())
    addSparse(P, Sparse, Out);
  if (!Banks.empty())
    Out.Tables += BankText + std::string("\n");

  std::string Shuffles, Scalar, Vector;
  size_t NumSmall = 0;
  for (auto [Index, B] : llvm::enumerate(Banks)) {
    addBank(B, Index, Columns, Out);
    std::string Run = code("Bank$0.run(State.Row$0, Events, Count) && ", Index);
    Scalar += Run;
    if (B.Pending.size() > MaxShuffleStates || Columns > MaxShuffleColumns) {
      Vector += Run;
      continue;
    }
    ++NumSmall;
    Shuffles += code("inline constexpr Shuffles Shuffles$0(Bank$0);\n", Index);
    Vector += code("Steps.run(Shuffles$0, State.Row$0) && ", Index);
  }
  if (NumSmall) {
    Out.Tables += code("\n#ifdef FVS_MONITOR_SHUFFLES\n"
                       "inline constexpr std::size_t Stride = $0;\n\n$1\n$2"
                       "#endif\n",
                       NumSmall * Columns * Columns <= MaxPairRows ? 2 : 1,
                       ShuffleText, Shuffles);
    Out.Skip += code("#ifdef FVS_MONITOR_SHUFFLES\n"
                     "  if (__builtin_cpu_supports(\"ssse3\")) {\n"
                     "    const Block Steps(Events, Count);\n"
                     "    return $0true;\n"
                     "  }\n"
                     "#endif\n",
                     Vector);
  }
  Out.Skip += code("  return $0true;\n", Scalar);
  return NumSmall;
}
