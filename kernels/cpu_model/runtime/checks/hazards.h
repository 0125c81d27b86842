// Two accesses to the same bytes, of which one writes, must have a fixed order. This keeps each memory's `History`.
#pragma once

#include "checks/order_rules.h"
#include "checks/pending_writes.h"

namespace npuci {

class HazardCheck {
 public:
  [[gnu::always_inline]] void On(const event::Read& read) const {
    const Call& call = read.call;
    const Place place = read.place;
    // The scalar unit has its value before it issues the next instruction, so no later write can overtake its read.
    const bool remember = call.pipe != PIPE_S;
    place.Home().history.Read(read.begin, read.end, call.Made(), remember, [&](const Stamp& earlier) {
      if (Races(call, false, earlier, true)) ReportRead(call, place, earlier);
    });
  }

  [[gnu::always_inline]] void On(const event::Write& write) {
    const Call& call = write.call;
    const Allocation* const allocation = write.place.allocation;
    Stamp stamp = call.Made();
    stamp.atomic = call.atomic;
    stamp.raw = call.raw;
    // Only the bytes that both accesses touch can tell whether their order matters.
    const auto meet = [&](const Stamp& earlier, bool wrote, int64_t from, int64_t to) {
      if (Races(call, true, earlier, wrote)) pending_.Add(call, {allocation, from}, to - from, {earlier, wrote});
    };
    allocation->memory->history.Write(write.begin, write.end, stamp, meet);
  }

  void On(const event::ReadAhead& read) const;
  void On(const event::Retire& retire) {
    if (!pending_.Empty()) ReportWrites(retire.call);
  }

 private:
  struct Earlier {
    Stamp stamp;
    bool wrote;
  };

  static void ReportRead(const Call& call, Place place, const Stamp& earlier);
  void ReportWrites(const Call& call);

  PendingWrites<Earlier> pending_;
};

}  // namespace npuci
