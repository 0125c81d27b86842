// Most high-level functions come with and without a scratch tensor, of which the model has no need.
#pragma once

#include "npuci/memory/tensor.h"

#define NPUCI_NO_SCRATCH()
#define NPUCI_SCRATCH() const AscendC::LocalTensor<uint8_t>&,
// `Forms` writes `SCRATCH()` before the parameter that follows the tensor.
#define NPUCI_WITH_AND_WITHOUT_SCRATCH(Forms) Forms(NPUCI_NO_SCRATCH) Forms(NPUCI_SCRATCH)
