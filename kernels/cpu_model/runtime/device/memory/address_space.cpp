// A reservation counts against `ulimit -v` as if it were used. So under a limit nothing is reserved: the arena lies in
// the middle of the widest gap between mappings, far from where the system puts new ones, and so do stacks and their
// guards. The layout is the same either way, and so are the findings.
#include "device/memory/address_space.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include <cstdio>

#include "device/memory/shortage.h"
#include "report/report.h"

namespace npuci {
namespace {

constexpr size_t kGuardBytes = 1 << 20;
constexpr size_t kMargin = size_t{1} << 40;  // On each side: for the stacks, and for what the system maps.

void* Reserve(size_t bytes, uintptr_t at = 0) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at == 0 ? 0 : MAP_FIXED);
  return mmap(reinterpret_cast<void*>(at), bytes, PROT_NONE, flags, -1, 0);
}

// 0 if there is no room.
uintptr_t MiddleOfWidestGap(size_t bytes) {
  FILE* const maps = std::fopen("/proc/self/maps", "r");
  if (maps == nullptr) return 0;
  uintptr_t gap = 0, width = 0, begin, end;
  // What lies in the upper half belongs to the system.
  for (uintptr_t last = 0; std::fscanf(maps, "%lx-%lx%*[^\n]", &begin, &end) == 2 && begin >> 63 == 0; last = end) {
    if (begin - last <= width) continue;
    gap = last;
    width = begin - last;
  }
  std::fclose(maps);
  return width < bytes + 4 * kMargin ? 0 : (gap + (width - bytes) / 2) & -kGuardBytes;
}

}  // namespace

AddressSpace::AddressSpace(size_t bytes) {
  rlimit limit;
  getrlimit(RLIMIT_AS, &limit);
  void* const reserved = limit.rlim_cur == RLIM_INFINITY ? Reserve(bytes) : MAP_FAILED;
  if (reserved != MAP_FAILED) {
    start_ = reinterpret_cast<uintptr_t>(reserved);
    return;
  }
  start_ = MiddleOfWidestGap(bytes);
  if (start_ == 0) Stop(Ending::kMachine, fact::AddressSpace(bytes >> 30));
  nextStack_ = start_ + bytes;
}

void AddressSpace::Unmap(uintptr_t begin, size_t bytes) const {
  const bool done =
      Reserves() ? Reserve(bytes, begin) != MAP_FAILED : munmap(reinterpret_cast<void*>(begin), bytes) == 0;
  if (!done) Short(0, fact::Tensors);
}

uint8_t* AddressSpace::NewStack(size_t bytes) {
  void* const guard = Reserves() ? Reserve(kGuardBytes + bytes) : reinterpret_cast<void*>(nextStack_);
  if (guard == MAP_FAILED) Short(bytes, fact::Stacks);
  if (!Reserves()) nextStack_ += kGuardBytes + bytes;
  uint8_t* const stack = static_cast<uint8_t*>(guard) + kGuardBytes;
  if (mmap(stack, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) ==
      MAP_FAILED)
    Short(bytes, fact::Stacks);
  return stack;
}

}  // namespace npuci
