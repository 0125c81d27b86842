#include "shadow/origins.h"

#include <limits>

#include "device/core.h"

namespace npuci {

Origin Origins::OfRead(Site site, const std::function<Facts()>& facts) {
  if (site >= ofReads_.size()) ofReads_.resize(site + 1);
  if (ofReads_[site] == kClean)
    ofReads_[site] = Number({launch_, site, StackAt(site), fact::OnCore(facts(), core->Name()), std::nullopt});
  return ofReads_[site];
}

Origin Origins::OfHazard(Site site, Severity severity, const std::function<Facts()>& facts) {
  Origin& origin = ofHazards_[{site, severity}];
  if (origin == kClean) origin = Number({launch_, site, StackAt(site), facts(), severity});
  return origin;
}

void Origins::StartLaunch(int number, const Arena& arena) {
  // Valid kernels compute on padding all the time, so a long series of launches would use up the numbers.
  constexpr size_t kFreeEvery = 4096;
  launch_ = number;
  ofReads_.clear();
  ofHazards_.clear();
  if (numberedSinceFreeing_ >= kFreeEvery) FreeUnused(arena);
}

Origin Origins::Number(Source source) {
  ++numberedSinceFreeing_;
  if (free_.empty()) {
    if (kFirst + sources_.size() > std::numeric_limits<Origin>::max())
      NotModelled("a launch that reads undefined data at more than 65534 places");
    free_.push_back(kFirst + sources_.size());
    sources_.emplace_back();
  }
  const Origin origin = free_.back();
  free_.pop_back();
  sources_[origin - kFirst] = std::move(source);
  return origin;
}

// A local memory is cleared before its next use, so only global ones keep an origin.
void Origins::FreeUnused(const Arena& arena) {
  std::vector<bool> used(kFirst + sources_.size());
  arena.ForEach([&](Memory& memory) {
    if (memory.Global()) memory.staleness.MarkOrigins(used);
  });
  free_.clear();
  for (size_t origin = used.size() - 1; origin >= kFirst; --origin) {
    if (!used[origin]) free_.push_back(origin);
  }
  numberedSinceFreeing_ = 0;
}

}  // namespace npuci
