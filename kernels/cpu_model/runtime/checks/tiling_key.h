// A device finds a kernel by its tiling key, and launches nothing for a key that the build made none for.
#pragma once

#include <vector>

#include "npuci/language/tiling_key.h"

namespace npuci {

// Stops the launch unless the module of some kind of core knows its key.
void RequireKernelForKey(uint64_t tilingKey, const std::vector<const KnownKeys*>& modules);

}  // namespace npuci
