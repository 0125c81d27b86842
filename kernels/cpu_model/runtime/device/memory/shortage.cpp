#include "device/memory/shortage.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "report/report.h"

namespace npuci {
namespace {

constexpr size_t kSpareBytes = 256 << 10;
constexpr size_t kHeapStep = 1 << 20;  // The heap grows by up to this much more than it is asked for.

void* spare;

bool CanMap(size_t bytes) {
  void* const mapped = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return mapped != MAP_FAILED && munmap(mapped, bytes) == 0;
}

bool IsOverBudget(size_t bytes) {
  rlimit budget;
  getrlimit(RLIMIT_DATA, &budget);
  if (bytes > budget.rlim_cur) return LiftBudget();
  return !CanMap(bytes + kHeapStep) && LiftBudget() && CanMap(bytes + kHeapStep);
}

}  // namespace

void PrepareForShortage() { spare = std::malloc(kSpareBytes); }

bool LiftBudget() {
  rlimit limit;
  getrlimit(RLIMIT_DATA, &limit);
  return std::exchange(limit.rlim_cur, limit.rlim_max) < limit.rlim_max && setrlimit(RLIMIT_DATA, &limit) == 0;
}

void Short(size_t bytes, const Variant<0>& what) {
  if (spare == nullptr) _exit(EXIT_FAILURE);  // The report itself has run short.
  const Ending ending = IsOverBudget(bytes) ? Ending::kOverBudget : Ending::kMachine;
  std::free(std::exchange(spare, nullptr));
  Stop(ending, what);
}

}  // namespace npuci

// The standard one would abort, which looks like a crash of the kernel.
void* operator new(size_t bytes) {
  void* const memory = std::malloc(std::max<size_t>(bytes, 1));
  if (memory == nullptr) npuci::Short(bytes, npuci::fact::Heap);
  return memory;
}
