// The register-level vector API of npuArch 3510, which kernels also call MicroAPI.
#pragma once

#include "npuci/reg/arithmetic.h"
#include "npuci/reg/intrinsics.h"
#include "npuci/reg/load.h"
#include "npuci/reg/masks.h"
#include "npuci/reg/rearrange.h"
#include "npuci/reg/reduce.h"
#include "npuci/reg/store.h"
