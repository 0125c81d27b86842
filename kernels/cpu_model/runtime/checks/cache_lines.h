// A scalar store to global memory goes through its core's own cache, which later writes back the whole line. So cores
// that store to one line can undo each other, unless they store to the very same bytes.
#pragma once

#include "isa/instruction.h"

namespace npuci {

void NoteScalarStore(const Stamp& store, Place place, int64_t bytes);
// After the launch: judges the lines that are still shared.
void InspectCacheLines();

}  // namespace npuci
