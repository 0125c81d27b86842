// Which pairs of accesses to the same bytes a device keeps in order, and how grave it is where it does not.
#pragma once

#include "events.h"

namespace npuci {

// For accesses that the clocks do not order. Where auto-sync or polling does, this advances the clocks.
bool RacesUnordered(const Call& call, bool writes, const Stamp& earlier, bool earlierWrote);

inline bool Races(const Call& call, bool writes, const Stamp& earlier, bool earlierWrote) {
  const bool ordered =
      earlier.core == core->id && (earlier.tick == call.Made().tick || core->pipes.After(call.pipe, earlier));
  return !ordered && RacesUnordered(call, writes, earlier, earlierWrote);
}

// Whether auto-sync orders the two, if it is on.
bool AutoSyncCovers(const Call& call, const Stamp& earlier);
Severity SeverityOfRace(const Call& call, const Stamp& earlier);

}  // namespace npuci
