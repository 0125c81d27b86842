#include "checks/stale_data.h"

#include <limits>
#include <set>
#include <utility>

#include "device/core.h"

namespace npuci {
namespace {

struct StaleRead {
  CallStack stack;
  Facts facts;
  bool reachedScalar = false;
  Site site = 0;
  std::optional<Severity> hazard = {};
};

constexpr Origin kFirstRead = kUnwritten + 1;
std::vector<StaleRead> reads;

void Suspect(Kind kind, const CallStack& stack, const Facts& facts, const std::string& more = "") {
  Emit("suspicion", Members(kind, stack, facts) + more);
}

struct Extent {
  int64_t first, bytes = 0;
};

// What decides whether a suspicion about an output is reported, and how gravely.
std::string Members(const Memory& output, const Extent& extent) {
  return ",\"tensor\":" + Json(output.name) + ",\"bytes\":" + Json(extent.bytes) +
         ",\"touched\":" + Json(output.lastWrite != 0);
}

// A hazard needs no other launch to prove it.
void ReportHazard(const StaleRead& read) {
  if (Count(Kind::kMissingSync, *read.hazard, read.site, 0))
    Report(Kind::kMissingSync, *read.hazard, read.stack, read.facts);
}

void SuspectStale(const StaleRead& read, const Memory& output, const Extent& extent) {
  if (read.hazard) return ReportHazard(read);
  Suspect(Kind::kStaleRead, read.stack, fact::StaleOutput(extent.bytes, arena.Allocated(output.whole), read.facts),
          Members(output, extent));
}

void SuspectUnwritten(const Memory& output, const Extent& extent) {
  const Site site = output.lastWrite != 0 ? output.lastWrite : output.lastEmptyCopy;
  Facts facts = fact::Unwritten(extent.bytes, arena.Allocated(output.whole), extent.first);
  if (IsInOperator(site)) facts = (output.lastWrite != 0 ? fact::AtLastWrite : fact::AtEmptyCopy)(facts);
  Suspect(Kind::kUnwrittenOutput, StackAt(site), facts, Members(output, extent));
}

Origin Number(StaleRead read) {
  if (kFirstRead + reads.size() > std::numeric_limits<Origin>::max())
    NotModelled("a launch that reads undefined data at more than 65534 places");
  reads.push_back(std::move(read));
  return kFirstRead + reads.size() - 1;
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

Origin OriginAt(Site site, const std::function<Facts()>& facts) {
  static Origin bySite[1 << 16];
  if (bySite[site] == kClean) bySite[site] = Number({StackAt(site), fact::OnCore(facts(), core->Name())});
  return bySite[site];
}

Origin HazardAt(Site site, Severity severity, const std::function<Facts()>& facts) {
  static std::map<std::pair<Site, Severity>, Origin> known;
  Origin& origin = known[{site, severity}];
  if (origin == kClean) origin = Number({StackAt(site), facts(), false, site, severity});
  return origin;
}

void SuspectScalar(Origin origin) {
  StaleRead& read = reads[origin - kFirstRead];
  if (std::exchange(read.reachedScalar, true)) return;
  read.hazard ? ReportHazard(read) : Suspect(Kind::kStaleRead, read.stack, fact::StaleScalar(read.facts));
}

void Suspect(Kind kind, Site site, const std::function<Facts()>& facts) {
  static std::set<std::pair<Site, Kind>> known;
  if (known.insert({site, kind}).second) Suspect(kind, StackAt(site), facts());
}

void SuspectRace(const Use& access, const Stamp& earlier) {
  Suspect(Kind::kCoreRace, access.site, [&] { return fact::CoresRace(access, UseOf(earlier, !*access.writes)); });
}

void InspectOutputs() {
  for (const auto& memory : arena.Memories()) {
    if (memory->role != Role::kOutput && memory->role != Role::kInOut) continue;
    for (const auto& [origin, extent] : StaleExtents(*memory)) {
      origin == kUnwritten ? SuspectUnwritten(*memory, extent)
                           : SuspectStale(reads[origin - kFirstRead], *memory, extent);
    }
  }
}

}  // namespace npuci
