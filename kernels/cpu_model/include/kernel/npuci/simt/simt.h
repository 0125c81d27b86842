// The SIMT API, for the SoCs that have SIMT_OP_SUPPORT.
#pragma once

#include "npuci/simt/atomics.h"
#include "npuci/simt/conversions.h"
#include "npuci/simt/integers.h"
#include "npuci/simt/maths.h"
#include "npuci/simt/narrow_maths.h"
#include "npuci/simt/philox.h"
#include "npuci/simt/threads.h"
#include "npuci/simt/warp.h"
