// A core must leave no flag set, no mutex locked and no mode on: the next kernel would find them so.
#pragma once

#include "events.h"

namespace npuci {

class LeftoverCheck {
 public:
  void On(const event::CoreEnd&) const;
};

}  // namespace npuci
