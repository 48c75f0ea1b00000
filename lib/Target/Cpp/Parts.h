//===- Parts.h - The parts of a generated monitor -------------------------===//

#ifndef FVS_LIB_TARGET_CPP_PARTS_H
#define FVS_LIB_TARGET_CPP_PARTS_H

#include "Values.h"

namespace fvs::cpp {

/// For a group: the rules to blame, by state and column, and by state.
struct GroupBlame {
  std::vector<llvm::BitVector> Dying, Pending;
};
/// Nothing if the rules are too many or not deterministic.
std::optional<GroupBlame> blameByState(const Plan &P, const Machine &Mc,
                                       Budget &Limits);

/// A machine, and the position of its name in the monitor's list.
struct NamedMachine {
  const Machine *Mc;
  uint32_t Name;
  /// For a group, the names for its GroupBlame; otherwise empty.
  std::vector<uint32_t> Dying, Pending;
};

/// What some machines add to each place in the header.
struct Parts {
  /// Before the struct Core, its members, and what follows it.
  std::string Tables, Members, Functions;
  /// Statements on `State`: for reset(), for a step in `Column` with
  /// `Arguments`, and for setting `Pending`.
  std::string Start, Step, Finish;
  /// The body of a function that takes `Count` `Events`, and returns false if
  /// they violate a rule.
  std::string Skip;
};

/// For machines that read only events. Returns whether it uses vector kernels.
bool addBanks(const Plan &P, ArrayRef<NamedMachine> Machines, Parts &Out);

/// For all the others. \p Signals are those that Core holds.
void addDataMachines(const Plan &P, ArrayRef<NamedMachine> Machines,
                     ArrayRef<const Signal *> Signals, Values &Spell,
                     Parts &Out);

/// Adds code that runs \p Systems, each with the position of its name, as the
/// trace goes by.
Error addSystems(Module &M, ArrayRef<std::pair<const Unit *, uint32_t>> Systems,
                 Values &Spell, Parts &Out);

/// The narrowest unsigned type that holds \p Most.
StringRef unsignedType(uint64_t Most);

/// \p Items between braces, on lines of a usual width.
std::string braces(ArrayRef<std::string> Items);
template <typename Range> std::string numbers(const Range &Numbers) {
  SmallVector<std::string> Items;
  for (auto Number : Numbers)
    Items.push_back(std::to_string(Number));
  return braces(Items);
}

} // namespace fvs::cpp

#endif // FVS_LIB_TARGET_CPP_PARTS_H
