#include "suspicion.h"

#include <set>
#include <utility>

#include "core.h"

namespace npuci {
namespace {

struct StaleRead {
  CallStack stack;
  std::string message;
  bool reachedScalar = false;
  Site site = 0;
  std::optional<Severity> hazard = {};
};

constexpr Origin kFirstRead = kUnwritten + 1;
std::vector<StaleRead> reads;

void Suspect(const char* kind, const CallStack& stack, const std::string& message, const std::string& more = "") {
  Emit("suspicion",
       "\"kind\":" + Quoted(kind) + ",\"stack\":" + Listed(stack) + ",\"message\":" + Quoted(message) + more);
}

// A hazard needs no other launch to prove it.
void Blame(const StaleRead& read, const std::string& more = "") {
  if (!read.hazard) return Suspect("stale-read", read.stack, read.message, more);
  if (Count("missing-sync", *read.hazard, read.site, 0)) Report("missing-sync", *read.hazard, read.stack, read.message);
}

struct Extent {
  int64_t first, bytes = 0;
};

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

Origin OriginAt(Site site, const std::function<std::string()>& message) {
  static Origin bySite[1 << 16];
  if (bySite[site] == kClean) {
    bySite[site] = kFirstRead + reads.size();
    reads.push_back({StackAt(site), message() + ", " + core->Name()});
  }
  return bySite[site];
}

Origin HazardAt(Site site, Severity severity, const std::function<std::string()>& message) {
  static std::map<std::pair<Site, Severity>, Origin> known;
  Origin& origin = known[{site, severity}];
  if (origin == kClean) {
    origin = kFirstRead + reads.size();
    reads.push_back({StackAt(site), message(), false, site, severity});
  }
  return origin;
}

void SuspectScalar(Origin origin) {
  StaleRead& read = reads[origin - kFirstRead];
  if (!std::exchange(read.reachedScalar, true)) Blame(read);
}

void Suspect(const char* kind, Site site, const std::function<std::string()>& message) {
  static std::set<std::pair<Site, std::string_view>> known;
  if (known.insert({site, kind}).second) Suspect(kind, StackAt(site), message());
}

void SuspectRace(const char* api, Site site, const Stamp& earlier, bool write) {
  Suspect("core-race", site, [&] {
    return Format("%s on %s %s global memory that %s %s at %s, with no barrier between them", api, core->Name().c_str(),
                  write ? "writes" : "reads", cores[earlier.core]->Name().c_str(), write ? "reads" : "writes",
                  Mention(earlier.site).c_str());
  });
}

void InspectOutputs() {
  for (const auto& memory : arena.Memories()) {
    if (memory->role != Role::kOutput && memory->role != Role::kInOut) continue;
    for (const auto& [origin, extent] : StaleExtents(*memory)) {
      const std::string where =
          ",\"tensor\":" + Quoted(memory->name) + Format(",\"first\":%ld,\"bytes\":%ld", extent.first, extent.bytes);
      if (origin == kUnwritten) {
        const bool touched = memory->lastWrite != 0;
        Suspect("unwritten-output", StackAt(touched ? memory->lastWrite : memory->lastEmptyCopy),
                touched ? "the last write to it" : "a copy to it moves no bytes",
                where + Format(",\"touched\":%d", touched));
      } else {
        Blame(reads[origin - kFirstRead], where);
      }
    }
  }
}

}  // namespace npuci
