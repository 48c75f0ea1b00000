//===- HugePages.h - Memory for large arrays and arenas -------------------===//
//
// On small pages, filling an array costs a fault for every 4 kB, and reading it
// in no order a miss in the TLB for every look-up.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_SUPPORT_HUGEPAGES_H
#define FVS_SUPPORT_HUGEPAGES_H

#include "llvm/Support/AllocatorBase.h"
#include <cstdint>
#include <vector>

namespace fvs {

constexpr size_t HugePage = 2 << 20;

/// Asks for huge pages, unless the stretch is too short for one.
void adviseHugePages(void *Start, size_t Bytes);

/// \p Count copies of \p Initial.
template <typename T>
std::vector<T> onHugePages(size_t Count, const T &Initial = {}) {
  std::vector<T> Table;
  Table.reserve(Count);
  adviseHugePages(Table.data(), Count * sizeof(T));
  Table.resize(Count, Initial);
  return Table;
}

/// Gives an arena its slabs.
struct HugePageAllocator : llvm::AllocatorBase<HugePageAllocator> {
  // NOLINTBEGIN(readability-identifier-naming): LLVM fixes the names.
  void *Allocate(size_t Bytes, size_t Alignment);
  void Deallocate(const void *Start, size_t Bytes, size_t Alignment);
  // NOLINTEND(readability-identifier-naming)
};

} // namespace fvs

#endif // FVS_SUPPORT_HUGEPAGES_H
