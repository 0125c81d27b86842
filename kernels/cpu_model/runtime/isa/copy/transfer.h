// The step that every copy is made of.
#pragma once

#include "isa/instruction.h"

namespace npuci {

// Moves bytes or, into global memory under an atomic mode, combines them with what is there.
void Transfer(Instruction& copy, Place dst, Place src, int64_t bytes);
// The same for elements that the instruction has made itself. Null origins are clean.
void Deliver(Instruction& copy, Place dst, const uint8_t* data, int64_t count, int bits, const Origin* origins);

}  // namespace npuci
