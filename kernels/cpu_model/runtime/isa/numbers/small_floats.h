// The floats of 8 and 4 bits, as codes.
#pragma once

#include "isa/numbers/numbers.h"

namespace npuci {

bool IsSmallFloat(Type type);
// The value of each code.
const float* ValuesOf(Type type);
uint8_t CodeOf(Type type, float value, RoundMode mode, Overflow overflow);

}  // namespace npuci
