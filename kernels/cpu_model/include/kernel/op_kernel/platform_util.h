// Stands in for a source library's header of this name, where the run is given no such library.
#pragma once

#include "npuci/language/dialect.h"

namespace Ops::Base {

constexpr uint32_t GetUbBlockSize() { return AscendC::ONE_BLK_SIZE; }
constexpr uint32_t GetVRegSize() { return AscendC::VECTOR_REG_WIDTH; }

}  // namespace Ops::Base
