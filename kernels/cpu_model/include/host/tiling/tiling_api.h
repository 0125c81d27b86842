// The host's part of the high-level APIs.
#pragma once

#include "npuci/matmul_tiling.h"
#include "npuci/scratchless_apis.h"
#include "npuci/vector_api_tiling.h"
