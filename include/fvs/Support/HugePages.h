//===- HugePages.h - Large arrays that are read in no order ---------------===//

#ifndef FVS_SUPPORT_HUGEPAGES_H
#define FVS_SUPPORT_HUGEPAGES_H

#include <cstdint>
#include <sys/mman.h>
#include <vector>

namespace fvs {

/// \p Count copies of \p Initial. On small pages, each look-up would cost a
/// miss in the TLB.
template <typename T>
std::vector<T> onHugePages(size_t Count, const T &Initial = {}) {
  std::vector<T> Table;
  Table.reserve(Count);
#ifdef MADV_HUGEPAGE
  constexpr size_t HugePage = 2 << 20;
  if (size_t Bytes = Count * sizeof(T); Bytes >= 2 * HugePage) {
    auto *First = reinterpret_cast<char *>(Table.data());
    size_t Skipped = -reinterpret_cast<uintptr_t>(First) % HugePage;
    madvise(First + Skipped, (Bytes - Skipped) / HugePage * HugePage,
            MADV_HUGEPAGE);
  }
#endif
  Table.resize(Count, Initial);
  return Table;
}

} // namespace fvs

#endif // FVS_SUPPORT_HUGEPAGES_H
