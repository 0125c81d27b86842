#include "shadow/pool.h"

#include <sys/mman.h>

#include <algorithm>
#include <utility>

#include "device/memory/shortage.h"
#include "facts_table.h"

namespace npuci {

void* NewShadow(size_t bytes) {
  static size_t slab = 1 << 18, left = 0;
  static uint8_t* next;
  if (left < bytes) {
    // Slabs grow, so that a small launch pays for no huge page.
    left = slab = std::max<size_t>(bytes, std::min<size_t>(2 * slab, 8 * kHugePage));
    next = static_cast<uint8_t*>(mmap(nullptr, slab, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (next == MAP_FAILED) Short(slab, fact::Shadow);
    if (slab >= kHugePage) madvise(next, slab, MADV_HUGEPAGE);
  }
  left -= bytes;
  return std::exchange(next, next + bytes);
}

}  // namespace npuci
