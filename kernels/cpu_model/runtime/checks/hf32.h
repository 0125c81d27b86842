// Notes the first product in HF32, which matters to a case that does not ask for it.
#pragma once

#include "events.h"

namespace npuci {

class Hf32Check {
 public:
  void On(const event::CubeWork& work) {
    if (!work.hf32 || std::exchange(noted_, true)) return;
    Suspect(Kind::kHf32, work.call.site, [] { return fact::Hf32Used; });
  }

 private:
  bool noted_ = false;
};

}  // namespace npuci
