// A kernel must not change its inputs.
#pragma once

#include "checks/pending_writes.h"

namespace npuci {

class InputCheck {
 public:
  void On(const event::WriteToInput& write) {
    pending_.Add(write.call, {write.place.allocation, write.begin}, write.end - write.begin, nullptr);
  }
  void On(const event::Retire& retire) {
    if (!pending_.Empty()) ReportChanges(retire.call);
  }

 private:
  void ReportChanges(const Call& call);

  PendingWrites<std::nullptr_t> pending_;
};

}  // namespace npuci
