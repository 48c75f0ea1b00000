//===- BitPlanes.h - Many small automata, stepped at once -----------------===//
//
// Bit J of the state of machine I is bit I of plane J. One step of 128 machines
// is then a few dozen vector operations and no branch, whatever the event
// affects. State 0 is dead, and stays so.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_MONITOR_BITPLANES_H
#define FVS_LIB_MONITOR_BITPLANES_H

#include "fvs/Monitor/Log.h"
#include "fvs/Monitor/Plan.h"

namespace fvs {

using Lanes = uint64_t __attribute__((vector_size(16)));

template <unsigned NumPlanes> class BitPlanes {
public:
  static constexpr unsigned MaxStates = 1 << NumPlanes, Width = 128;

  /// Gives the machines \p Numbers of \p P a lane each, in that order.
  void build(const Plan &P, std::vector<unsigned> Numbers) {
    Machines = std::move(Numbers);
    NumBlocks = llvm::divideCeil(Machines.size(), Width);
    // Unless a column affects it, a machine keeps its state.
    Block Same;
    for (StateId S = 1; S != MaxStates; ++S)
      for (unsigned J = 0; J != NumPlanes; ++J)
        Same.To[S - 1][J] = S >> J & 1 ? ~Lanes{} : Lanes{};
    Table.assign(size_t(P.numColumns()) * NumBlocks, Same);
    Open.resize(NumBlocks);
    Died.resize(NumBlocks);
    Quiet.resize(NumBlocks);
    for (auto [Lane, Number] : llvm::enumerate(Machines)) {
      const Machine &Mc = P.Machines[Number];
      for (StateId S : llvm::seq<StateId>(1, Mc.numStates())) {
        put(Open[Lane / Width].To[S - 1], Lane, Mc.isOpen(S));
        for (unsigned Column : Mc.Affected.set_bits())
          put(Table[Column * NumBlocks + Lane / Width].To[S - 1], Lane,
              P.M.Labels.leafNumber(Mc.next(S, Column)));
      }
    }
  }

  /// From now on, step() does not tell of this machine's death.
  void silence(unsigned Lane) {
    Quiet[Lane / Width][Lane / 64 % 2] |= uint64_t(1) << Lane % 64;
  }

  /// How many Lanes the states take.
  size_t size() const { return NumBlocks * NumPlanes; }

  StateId get(const Lanes *States, unsigned Lane) const {
    StateId S = 0;
    for (unsigned J = 0; J != NumPlanes; ++J)
      S |=
          (States[Lane / Width * NumPlanes + J][Lane / 64 % 2] >> Lane % 64 & 1)
          << J;
    return S;
  }
  void set(Lanes *States, unsigned Lane, StateId S) const {
    put(States + Lane / Width * NumPlanes, Lane, S);
  }

  /// Returns whether a machine died; forEachDeath() then says which.
  [[gnu::always_inline]] bool step(Lanes *States, unsigned Column) {
    const Block *Row = Table.data() + Column * NumBlocks;
    Lanes Any = {};
    for (size_t B = 0, End = NumBlocks; B != End; ++B, States += NumPlanes) {
      Lanes Next[NumPlanes], Before = {}, After = {};
      apply(Row[B], States, Next);
#pragma GCC unroll 8
      for (unsigned J = 0; J != NumPlanes; ++J) {
        Before |= States[J];
        After |= States[J] = Next[J];
      }
      Any |= Died[B] = Before & ~(After | Quiet[B]);
    }
    return (Any[0] | Any[1]) != 0;
  }

  /// For one block, in records of a Lanes for the line and then the planes:
  /// takes \p Rows up to the first at which a machine dies, and counts them.
  size_t run(Lanes *Records, ArrayRef<LogRow> Rows) const {
    constexpr size_t Stride = 1 + NumPlanes, Ahead = 24;
    const Block *Columns = Table.data();
    const Lanes Silent = Quiet[0];
    const LogRow *Row = Rows.begin();
    for (; Rows.end() - Row > ptrdiff_t(Ahead); ++Row) {
      __builtin_prefetch(Records + Row[Ahead].Key * Stride);
      __builtin_prefetch(Records + Row[Ahead].Key * Stride + NumPlanes);
      Lanes *Record = Records + Row->Key * Stride;
      Lanes Next[NumPlanes], Before = {}, After = Silent;
      apply(Columns[Row->Column], Record + 1, Next);
#pragma GCC unroll 8
      for (unsigned J = 0; J != NumPlanes; ++J) {
        Before |= Record[1 + J];
        After |= Next[J];
      }
      if (Lanes Lost = Before & ~After; Lost[0] | Lost[1])
        break;
      std::memcpy(Record, &Row->Line, sizeof(Row->Line));
      std::copy_n(Next, NumPlanes, Record + 1);
    }
    return Row - Rows.begin();
  }

  template <typename Visitor> void forEachDeath(Visitor Visit) const {
    for (size_t B = 0; B != NumBlocks; ++B)
      forEachLane(B, Died[B], Visit);
  }
  template <typename Visitor>
  void forEachQuietDeath(const Lanes *States, Visitor Visit) const {
    for (size_t B = 0; B != NumBlocks; ++B) {
      Lanes Dead = Quiet[B];
      for (unsigned J = 0; J != NumPlanes; ++J)
        Dead &= ~*States++;
      forEachLane(B, Dead, Visit);
    }
  }
  /// Visits the machines that are neither final nor dead.
  template <typename Visitor>
  void forEachOpen(const Lanes *States, Visitor Visit) const {
    for (size_t B = 0; B != NumBlocks; ++B) {
      Lanes IsOpen[NumPlanes];
      apply(Open[B], States + B * NumPlanes, IsOpen);
      forEachLane(B, IsOpen[0], Visit);
    }
  }

private:
  /// A function on the states of 128 machines: the planes of each image.
  struct Block {
    Lanes To[MaxStates - 1][NumPlanes] = {};
  };

  static void put(Lanes *Planes, unsigned Lane, StateId S) {
    for (unsigned J = 0; J != NumPlanes; ++J) {
      uint64_t Word = Planes[J][Lane / 64 % 2] & ~(uint64_t(1) << Lane % 64);
      Planes[J][Lane / 64 % 2] = Word | uint64_t(S >> J & 1) << Lane % 64;
    }
  }

  [[gnu::always_inline]] static void apply(const Block &F, const Lanes *States,
                                           Lanes (&Result)[NumPlanes]) {
#pragma GCC unroll 8
    for (unsigned S = 1; S != MaxStates; ++S) {
      Lanes InState = ~Lanes{};
#pragma GCC unroll 8
      for (unsigned J = 0; J != NumPlanes; ++J)
        InState &= S >> J & 1 ? States[J] : ~States[J];
#pragma GCC unroll 8
      for (unsigned J = 0; J != NumPlanes; ++J)
        Result[J] = (S == 1 ? Lanes{} : Result[J]) | (InState & F.To[S - 1][J]);
    }
  }

  template <typename Visitor>
  void forEachLane(size_t B, Lanes Set, Visitor &Visit) const {
    for (unsigned Half : {0, 1})
      for (uint64_t Bits = Set[Half]; Bits; Bits &= Bits - 1)
        Visit(Machines[B * Width + Half * 64 + llvm::countr_zero(Bits)]);
  }

  std::vector<unsigned> Machines;
  size_t NumBlocks = 0;
  /// By column, and then by block.
  std::vector<Block> Table;
  std::vector<Block> Open;
  std::vector<Lanes> Died, Quiet;
};

} // namespace fvs

#endif // FVS_LIB_MONITOR_BITPLANES_H
