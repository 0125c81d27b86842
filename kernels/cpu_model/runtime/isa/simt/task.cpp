// The start of a SIMT task: its limits on threads, and the DCache that UB leaves it.
#include <cstring>

#include "device/launch.h"
#include "isa/simt/block.h"

namespace npuci::simt {
namespace {

constexpr int64_t kMostThreads = 2048, kDefaultBound = 1024;
constexpr int64_t kLeastDCache = 32 << 10, kMostDCache = 128 << 10;

// The instances of a template share a section, so the largest of their bounds counts. 0 if it declares none.
int64_t BoundOf(const Function& function) {
  int64_t threads = 0;
  for (const LaunchBound* bound = function.bounds; bound != function.boundsEnd; ++bound) {
    if (function.address >= bound->begin && function.address < bound->end) threads = std::max(threads, bound->threads);
  }
  return threads;
}

void CheckThreads(const Dim3& extent, const Function& function, Site site) {
  const double threads = 1.0 * extent.x * extent.y * extent.z;
  const int64_t bound = BoundOf(function);
  if (threads > kMostThreads) Fail(Kind::kInvalidArgument, site, fact::TooManyThreads(threads, kMostThreads));
  if (bound > kMostThreads) {
    Find(Kind::kInvalidArgument, Severity::kError, site,
         [&] { return fact::LaunchBoundTooLarge(bound, kMostThreads); });
  } else if (threads > (bound ? bound : kDefaultBound)) {
    Find(Kind::kInvalidArgument, Severity::kError, site, [&] {
      return bound ? fact::PastLaunchBound(threads, bound) : fact::PastDefaultBound(threads, kDefaultBound);
    });
  }
}

// The DCache is the end of UB. A device refuses a launch by the sizes that it is told. Buffers beyond those may do no
// harm, unless the threads use them.
void CheckDCache(Site site, const std::vector<const Allocation*>& given) {
  const int64_t ub = device->spec.BytesOf(Hardware::UB), statics = core->staticArrays.bytes;
  const int64_t declared = launch->request.declaredUbBytes, allocated = core->buffers.Used(Hardware::UB);
  const int64_t taken = (declared ? declared : allocated) + statics;
  const int64_t dcache = std::clamp<int64_t>(ub - taken, 0, kMostDCache);
  Notify(event::DCacheLeft{dcache});
  if (dcache < kLeastDCache) {
    const bool used = std::any_of(given.begin(), given.end(), [&](const Allocation* buffer) {
      return buffer->site != 0 && buffer->end > ub - kLeastDCache;
    });
    Find(Kind::kDcache, declared || statics || used ? Severity::kError : Severity::kWarning, site, [&] {
      const Facts use = (declared ? fact::UbDeclared : fact::UbAllocated)(taken - statics);
      return fact::DCacheTooSmall(statics ? fact::WithStaticArrays(use, statics) : use, dcache, kLeastDCache);
    });
  } else if (declared != 0 && allocated > declared) {
    Find(Kind::kDcache, Severity::kWarning, site, [&] { return fact::PastDeclaredUb(allocated, declared); });
  }
}

// The buffers of UB that the arguments point into, or all of UB if one of them points elsewhere in it.
std::vector<const Allocation*> BuffersOf(const Function& function) {
  std::vector<const Allocation*> buffers;
  for (const Argument& argument : function.arguments) {
    for (size_t at = 0; at + sizeof(void*) <= argument.bytes; at += sizeof(void*)) {
      const uint8_t* pointer;
      std::memcpy(&pointer, static_cast<const uint8_t*>(argument.value) + at, sizeof(pointer));
      const Memory* memory = device->arena.Find(pointer);
      if (memory == nullptr || memory->hardware != Hardware::UB) continue;
      const Allocation* buffer = device->arena.Allocated(core->buffers.Holding(pointer - memory->data));
      buffers.push_back(buffer ? buffer : device->arena.Allocated(memory->whole));
    }
  }
  return buffers;
}

}  // namespace

void RunTask(const Dim3& threads, const Function& function) {
  if (core->cube) return;
  const Site site = NPUCI_SITE;
  if (!(core->registers.control >> kKeepsInfinities & 1)) NotModelled("SIMT threads in the mode that saturates floats");
  CheckThreads(threads, function, site);
  std::vector<const Allocation*> buffers = BuffersOf(function);
  CheckDCache(site, buffers);
  Notify(event::SimtTask{threads.x * threads.y * threads.z});
  RunBlock(threads, function, std::move(buffers), __builtin_return_address(0));
}

void* StaticMemory(const void* key, int64_t bytes) {
  StaticArrays& arrays = core->staticArrays;
  const Allocation*& array = arrays.byKey[key];
  Memory& ub = core->Local(Hardware::UB);
  if (array == nullptr) {
    const Site site = NPUCI_SITE;
    arrays.bytes += RoundUp(bytes, kBlock);
    // A block between two arrays lets an overrun show.
    const int64_t begin = ub.bytes - arrays.bytes - kBlock * arrays.byKey.size();
    if (begin < 0) Fail(Kind::kBufferCapacity, site, fact::StaticArraysTooLarge(arrays.bytes));
    array = device->arena.Allocated(device->arena.Allocate({&ub, begin, begin + bytes, site}));
    CheckDCache(site, {});
  }
  launch->footprint.Admit(array);
  return ub.data + array->begin;
}

}  // namespace npuci::simt
