// Terabytes of addresses for the arena, of which a launch uses very little.
#pragma once

#include <cstddef>
#include <cstdint>

namespace npuci {

// The start of `bytes` addresses at which nothing else will be mapped, and which fault until they are mapped.
uintptr_t ClaimAddresses(size_t bytes);
// The lowest address of a stack that has a guard below it.
uint8_t* NewStack(size_t bytes);

}  // namespace npuci
