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
// Half of the addresses of a 64-bit process. Only a workspace of tens of GiB calls for more.
constexpr size_t kMostBytes = size_t{1} << 46;

uintptr_t nextStack = 0;  // 0 where addresses are reserved.

void* Reserve(size_t bytes) {
  return mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

// 0 if there is no room.
uintptr_t MiddleOfWidestGap(size_t bytes) {
  FILE* const maps = std::fopen("/proc/self/maps", "r");
  if (maps == nullptr) return 0;
  uintptr_t gap = 0, width = 0, begin, end;
  // What lies in the upper half belongs to the system.
  for (uintptr_t last = 0; std::fscanf(maps, "%lx-%lx%*[^\n]", &begin, &end) == 2 && begin >> 63 == 0; last = end) {
    if (begin - last > width) gap = last, width = begin - last;
  }
  std::fclose(maps);
  return width < bytes + 4 * kMargin ? 0 : (gap + (width - bytes) / 2) & -kGuardBytes;
}

}  // namespace

uintptr_t ClaimAddresses(size_t bytes) {
  rlimit limit;
  getrlimit(RLIMIT_AS, &limit);
  if (limit.rlim_cur == RLIM_INFINITY) {
    if (void* const reserved = Reserve(bytes); reserved != MAP_FAILED) return reinterpret_cast<uintptr_t>(reserved);
  }
  const uintptr_t start = MiddleOfWidestGap(bytes);
  if (start == 0) Stop(bytes > kMostBytes ? Ending::kOverBudget : Ending::kMachine, fact::AddressSpace(bytes >> 30));
  nextStack = start + bytes;
  return start;
}

uint8_t* NewStack(size_t bytes) {
  const bool reserves = nextStack == 0;
  void* const guard = reserves ? Reserve(kGuardBytes + bytes) : reinterpret_cast<void*>(nextStack);
  if (guard == MAP_FAILED) Short(bytes, fact::Stacks);
  if (!reserves) nextStack += kGuardBytes + bytes;
  uint8_t* const stack = static_cast<uint8_t*>(guard) + kGuardBytes;
  if (mmap(stack, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) ==
      MAP_FAILED)
    Short(bytes, fact::Stacks);
  return stack;
}

}  // namespace npuci
