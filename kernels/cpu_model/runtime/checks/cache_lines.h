// A scalar store to global memory goes through its core's own cache, which later writes back the whole line. So cores
// that store to one line can undo each other, unless they store to the very same bytes.
#pragma once

#include "events.h"

namespace npuci {

class CacheLineCheck {
 public:
  void On(const event::ScalarStore& store);
  void On(const event::LaunchEnd&) const;

 private:
  struct Writer {
    Stamp last;
    uint64_t bytes;  // A bit for each.
  };
  using Line = std::vector<Writer>;            // In no order among each other.
  using Where = std::pair<uint32_t, int64_t>;  // The memory's allocation, and the line's number.

  static void ReportIfShared(Where where, const Line& line);

  std::map<Where, Line> lines_;
  std::map<Where, Line>::iterator recent_ = lines_.end();
};

}  // namespace npuci
