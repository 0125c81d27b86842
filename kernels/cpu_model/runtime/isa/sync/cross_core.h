// Barriers and flags between cores, and what the two halves of a mixed kernel share where the SoC has the capability
// MIX_KERNEL_SPLIT.
#pragma once

#include "device/core.h"

namespace npuci {

// Collects one arrival from each of a number of cores. Rounds follow each other.
class Meeting {
 public:
  // Gives what the round knows, to the arrival that completes it.
  std::optional<CoreClock> Arrive(size_t expected, pipe_t pipe);
  const std::vector<int>& LastArrivals() const { return last_.arrived; }

 private:
  struct Round {
    CoreClock known;
    std::vector<int> arrived;
  };
  std::map<int, size_t> arrivals_;
  std::deque<Round> open_;
  Round last_;
  size_t completed_ = 0;
};

struct CrossCoreFlags {
  using Signals = std::deque<CoreClock>;

  std::map<std::pair<int, int>, Signals> inboxes;  // By core and flag.
  std::map<size_t, Meeting> barriers;              // By the number of cores that meet.
  // By mode, flag, whether cube cores set it, and block.
  std::map<std::tuple<uint8_t, uint16_t, bool, int64_t>, Meeting> flagMeetings;
  // By core, and then by the tick of each flag that it has set: what was done by then.
  std::map<int, std::map<uint32_t, Clock>> sent;
  // A buffer as it lies in another core's memory.
  std::map<std::pair<const Allocation*, const Core*>, Allocation> twins;
};

// A vector core names its cube core's L1, and a cube core the UB of a vector core, by a tensor of its own with the same
// address. This gives the place that is meant. Any other place stays as it is.
Place OnItsCore(Place place, int subBlock = 0);

}  // namespace npuci
