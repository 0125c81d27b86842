// What the two halves of a mixed kernel share where the SoC has the capability MIX_KERNEL_SPLIT.
#pragma once

#include "isa/instruction.h"

namespace npuci {

// A vector core names its cube core's L1, and a cube core the UB of a vector core, by a tensor of its own with the same
// address. This gives the place that is meant. Any other place stays as it is.
Place OnItsCore(Place place, int subBlock = 0);

// Whether this core has waited for another core's `earlier` access only on pipes that `pipe` does not follow.
bool OnlyOtherPipesWaited(pipe_t pipe, const Stamp& earlier);

}  // namespace npuci
