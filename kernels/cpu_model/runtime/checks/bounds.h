// An access must stay in its allocation.
#pragma once

#include "events.h"

namespace npuci {

class BoundsCheck {
 public:
  void On(const event::Access& access) const {
    const Place place = access.place;
    if (place.offset < place.allocation->begin || place.offset + access.bytes > place.allocation->end)
      ReportOverrun(access.call, place, access.bytes, access.writes);
  }

 private:
  static void ReportOverrun(const Call& call, Place place, int64_t bytes, bool writes);
};

}  // namespace npuci
