#include "npuci/vector/intrinsics.h"

#include "device/core.h"

namespace npuci {

int64_t CountedLanes() {
  const Registers& registers = core->registers;
  return registers.counterMask ? int64_t{static_cast<uint32_t>(registers.mask[0])} : -1;
}

uint64_t& KeptCount() { return core->registers.keptCount; }

}  // namespace npuci
