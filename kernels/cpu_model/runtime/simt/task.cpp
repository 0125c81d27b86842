// The start of a SIMT task: its limits on threads, and the DCache that UB leaves it.
#include <cstring>

#include "core.h"
#include "simt/block.h"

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
  const auto message = [&](const std::string& limit) {
    return Format("the SIMT function is started with %.0f threads, and %s", threads, limit.c_str());
  };
  if (threads > kMostThreads) Fail("invalid-argument", site, message(Format("a block has at most %ld", kMostThreads)));
  if (bound > kMostThreads) {
    Find("invalid-argument", Severity::kError, site, [&] {
      return Format("the SIMT function has a launch bound of %ld, and the most is %ld", bound, kMostThreads);
    });
  } else if (threads > (bound ? bound : kDefaultBound)) {
    Find("invalid-argument", Severity::kError, site, [&] {
      return message(bound ? Format("its launch bound is %ld", bound)
                           : Format("without a launch bound it takes %ld", kDefaultBound));
    });
  }
}

// The DCache is the end of UB, beyond the size that tiling declares and beyond the buffers.
void CheckDCache(Site site) {
  const int64_t declared = launch.declaredUbBytes, allocated = core->buffers.Used(Hardware::UB);
  const int64_t taken = declared ? declared : allocated;
  const int64_t dcache = std::clamp<int64_t>(launch.localBytes[static_cast<int>(Hardware::UB)] - taken, 0, kMostDCache);
  core->work.dcacheBytes = std::min(core->work.dcacheBytes.value_or(dcache), dcache);
  if (dcache < kLeastDCache) {
    Find("dcache", Severity::kError, site, [&] {
      return Format("%s %ld bytes of UB, which leaves this SIMT task a DCache of %ld bytes, and it needs %ld",
                    declared ? "tiling declares" : "the buffers take", taken, dcache, kLeastDCache);
    });
  } else if (allocated > taken) {
    Find("dcache", Severity::kWarning, site, [&] {
      return Format("the buffers take %ld bytes of UB and tiling declares %ld, so the rest may lie in the DCache",
                    allocated, declared);
    });
  }
}

// The buffers of UB that the arguments point into, by address. None if one of them points elsewhere in UB.
std::vector<const Allocation*> BuffersOf(const Function& function) {
  std::vector<const Allocation*> buffers;
  for (const Argument& argument : function.arguments) {
    for (size_t at = 0; at + sizeof(void*) <= argument.bytes; at += sizeof(void*)) {
      const uint8_t* pointer;
      std::memcpy(&pointer, static_cast<const uint8_t*>(argument.value) + at, sizeof(pointer));
      const Memory* memory = arena.Find(pointer);
      if (memory == nullptr || memory->hardware != Hardware::UB) continue;
      const Allocation* buffer = arena.Allocated(core->buffers.Holding(pointer - memory->data));
      if (buffer == nullptr) return {};
      buffers.push_back(buffer);
    }
  }
  std::sort(buffers.begin(), buffers.end(), [](auto* a, auto* b) { return a->begin < b->begin; });
  return buffers;
}

}  // namespace

void RunTask(const Dim3& threads, const Function& function) {
  if (core->cube) return;
  const Site site = NPUCI_SITE;
  CheckThreads(threads, function, site);
  CheckDCache(site);
  core->work.simtThreads += threads.x * threads.y * threads.z;
  RunBlock(threads, function, BuffersOf(function), __builtin_return_address(0));
}

}  // namespace npuci::simt
