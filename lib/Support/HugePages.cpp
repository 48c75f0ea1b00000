//===- HugePages.cpp - Memory for large arrays and arenas -----------------===//

#include "fvs/Support/HugePages.h"
#include "llvm/Support/MemAlloc.h"
#include <sys/mman.h>
#include <unistd.h>

using namespace fvs;

void fvs::adviseHugePages(void *Start, size_t Bytes) {
#ifdef MADV_HUGEPAGE
  if (Bytes < HugePage)
    return;
  size_t Before = reinterpret_cast<uintptr_t>(Start) % getpagesize();
  madvise(static_cast<char *>(Start) - Before, Bytes + Before, MADV_HUGEPAGE);
#endif
}

static size_t slabAlignment(size_t Bytes, size_t Alignment) {
  return Bytes < HugePage ? Alignment : HugePage;
}

void *HugePageAllocator::Allocate(size_t Bytes, size_t Alignment) {
  void *Start = llvm::allocate_buffer(Bytes, slabAlignment(Bytes, Alignment));
  adviseHugePages(Start, Bytes);
  return Start;
}

void HugePageAllocator::Deallocate(const void *Start, size_t Bytes,
                                   size_t Alignment) {
  llvm::deallocate_buffer(const_cast<void *>(Start), Bytes,
                          slabAlignment(Bytes, Alignment));
}
