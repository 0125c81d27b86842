// Writes that are a fault unless they change no byte, which is known only once their instruction retires.
#pragma once

#include "events.h"

namespace npuci {

// `Detail` is what the check will need for its finding.
template <class Detail>
class PendingWrites {
 public:
  bool Empty() const { return writes_.empty(); }

  [[gnu::noinline]] void Add(const Call& call, Place place, int64_t bytes, Detail detail) {
    writes_.push_back({&call, place, {place.As(), place.As() + bytes}, detail});
  }

  // Calls report(place, bytes, detail) for each write of `call` that has changed a byte. Another core may be in the
  // middle of an instruction, whose writes stay.
  template <class Report>
  void Retire(const Call& call, Report report) {
    const auto own = [&](const Write& write) { return write.call == &call; };
    for (const Write& write : writes_) {
      if (!own(write)) continue;
      if (call.blind || !std::equal(write.before.begin(), write.before.end(), write.place.As()))
        report(write.place, write.before.size(), write.detail);
    }
    writes_.erase(std::remove_if(writes_.begin(), writes_.end(), own), writes_.end());
  }

 private:
  struct Write {
    const Call* call;
    Place place;
    std::vector<uint8_t> before;
    Detail detail;
  };

  std::vector<Write> writes_;
};

}  // namespace npuci
