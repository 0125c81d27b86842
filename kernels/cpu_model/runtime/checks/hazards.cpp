#include "checks/hazards.h"

#include "device/device.h"

namespace npuci {
namespace {

Facts FactsOfRace(const Call& call, Place place, bool writes, const Stamp& earlier, bool earlierWrote) {
  const Use access = call.Used(writes), other = UseOf(earlier, earlierWrote);
  const int64_t offset = place.OffsetInAllocation();
  if (earlier.core != core->id) {
    const auto& variant = core->pipes.AfterOtherCore(earlier) ? fact::OtherPipeWaited : fact::CoresWrite;
    return variant(access, place.allocation, offset, other);
  }
  const Facts cure = earlier.pipe == call.pipe
                         ? fact::Barrier(NameOf(call.pipe))
                         : fact::Flag(NameOfEvent(EventOf(static_cast<pipe_t>(earlier.pipe), call.pipe)));
  const Facts why = AutoSyncCovers(call, earlier) ? fact::AutoSyncOff
                    : call.raw || earlier.raw     ? fact::RawPointer
                                                  : fact::NoRemark;
  return fact::Hazard(access, place.allocation, offset, other, cure, why);
}

// `unfenced`: the earlier write is a store of the same pipe, with no LocalMemBar after it.
[[gnu::noinline]] Origin OriginOfRace(const Call& call, Place place, const Stamp& earlier, bool unfenced) {
  return device->origins.OfHazard(call.site, unfenced ? Severity::kWarning : SeverityOfRace(call, earlier), [&] {
    const Place at = core->buffers.InItsBuffer(place);
    if (!unfenced) return FactsOfRace(call, at, false, earlier, true);
    return fact::NoLocalMemBar(call.Used(false), at.allocation, at.OffsetInAllocation(), UseOf(earlier, true));
  });
}

}  // namespace

void HazardCheck::On(const event::ReadAhead& read) const {
  const Call& call = read.call;
  const Place place = read.place;
  uint32_t finished = 0;  // The tick of a write that is known to be in order.
  place.Home().history.ReadAhead(
      read.begin, read.end, call.Made(), [&](const Stamp& earlier, int64_t from, int64_t to) {
        const bool unfenced = earlier.pipe == call.pipe && earlier.tick > read.landed;
        if (!unfenced && (earlier.tick == finished || !Races(call, false, earlier, true))) {
          finished = earlier.tick;
          return false;
        }
        const Origin origin = OriginOfRace(call, {place.allocation, from}, earlier, unfenced);
        read.origins.Assign(from - place.offset, to - place.offset, origin);
        return !unfenced;
      });
}

void HazardCheck::ReportRead(const Call& call, Place place, const Stamp& earlier) {
  const auto facts = [&] { return FactsOfRace(call, place, false, earlier, true); };
  Find(Kind::kMissingSync, SeverityOfRace(call, earlier), call.site, facts, 0);
}

void HazardCheck::ReportWrites(const Call& call) {
  pending_.Retire(call, [&](Place place, int64_t, const Earlier& earlier) {
    const Kind kind = earlier.stamp.core == core->id ? Kind::kMissingSync : Kind::kCoreRace;
    const auto facts = [&] { return FactsOfRace(call, place, true, earlier.stamp, earlier.wrote); };
    Find(kind, SeverityOfRace(call, earlier.stamp), call.site, facts, 0);
  });
}

}  // namespace npuci
