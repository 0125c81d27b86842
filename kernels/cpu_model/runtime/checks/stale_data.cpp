#include "checks/stale_data.h"

#include "device/launch.h"

namespace npuci {
namespace {

struct Extent {
  int64_t first, bytes = 0;
};

// What decides whether a suspicion about an output is reported, and how gravely.
std::string Members(const Memory& output, const Extent& extent) {
  return ",\"tensor\":" + Json(output.name) + ",\"bytes\":" + Json(extent.bytes) +
         ",\"touched\":" + Json(output.lastWrite != 0);
}

// A hazard needs no other launch to prove it.
void ReportHazard(const Origins::Source& read) {
  if (reporter->CountFinding(Kind::kMissingSync, *read.hazard, read.site, 0))
    reporter->SendFinding(Kind::kMissingSync, *read.hazard, read.stack, read.facts);
}

void SuspectStale(const Origins::Source& read, const Memory& output, const Extent& extent) {
  if (read.hazard) return ReportHazard(read);
  const Allocation* const whole = device->arena.Allocated(output.whole);
  const Facts facts = read.launch == launch->number
                          ? fact::StaleOutput(extent.bytes, whole, read.facts)
                          : fact::StaleOutputOfEarlierLaunch(extent.bytes, whole, read.launch, read.facts);
  reporter->SendSuspicion(Kind::kStaleRead, read.stack, facts, Members(output, extent));
}

void SuspectUnwritten(const Memory& output, const Extent& extent) {
  const Site site = output.lastWrite != 0 ? output.lastWrite : output.lastEmptyCopy;
  Facts facts = fact::Unwritten(extent.bytes, device->arena.Allocated(output.whole), extent.first);
  if (IsInOperator(site)) facts = (output.lastWrite != 0 ? fact::AtLastWrite : fact::AtEmptyCopy)(facts);
  reporter->SendSuspicion(Kind::kUnwrittenOutput, StackAt(site), facts, Members(output, extent));
}

std::map<Origin, Extent> StaleExtents(Memory& memory) {
  std::map<Origin, Extent> extents;
  Origin origins[4096];
  for (int64_t begin = memory.staleness.FindStale(0, memory.bytes); begin < memory.bytes; begin += std::size(origins)) {
    const int64_t count = std::min<int64_t>(std::size(origins), memory.bytes - begin);
    if (memory.staleness.FindStale(begin, begin + count) == begin + count) continue;
    memory.staleness.Load(begin, begin + count, origins);
    Extent* extent = nullptr;
    for (int64_t i = 0; i < count; ++i) {
      if (origins[i] == kClean) continue;
      if (i == 0 || origins[i] != origins[i - 1])
        extent = &extents.try_emplace(origins[i], Extent{begin + i}).first->second;
      ++extent->bytes;
    }
  }
  return extents;
}

}  // namespace

void StaleDataCheck::On(const event::StaleScalar& scalar) {
  if (scalar.origin >= reachedScalar_.size()) reachedScalar_.resize(scalar.origin + 1);
  if (reachedScalar_[scalar.origin]) return;
  reachedScalar_[scalar.origin] = true;
  const Origins::Source& read = device->origins[scalar.origin];
  if (read.hazard) return ReportHazard(read);
  const Facts facts = read.launch == launch->number ? fact::StaleScalar(read.facts)
                                                    : fact::StaleScalarOfEarlierLaunch(read.launch, read.facts);
  reporter->SendSuspicion(Kind::kStaleRead, read.stack, facts);
}

void StaleDataCheck::On(const event::LaunchEnd&) const {
  for (const auto& [output, role] : launch->request.buffers) {
    if (role != Role::kOutput && role != Role::kInOut) continue;
    for (const auto& [origin, extent] : StaleExtents(*output)) {
      if (origin == kUnwritten) {
        SuspectUnwritten(*output, extent);
      } else {
        SuspectStale(device->origins[origin], *output, extent);
      }
    }
  }
}

}  // namespace npuci
