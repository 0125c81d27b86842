// The step that every copy is made of.
#pragma once

#include "instruction.h"

namespace npuci {

// Moves bytes or, into global memory under an atomic mode, combines them with what is there.
void Transfer(Instruction& copy, Place dst, Place src, int64_t bytes);

}  // namespace npuci
