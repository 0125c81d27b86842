// The kernel side of Ascend C. Each header is a thin layer of templates over one part of the runtime, so that an
// operator compiles quickly and the work is done by code that was optimised once.
#pragma once

#include "kernel_tiling/kernel_tiling.h"
#include "npuci/allocator.h"
#include "npuci/axis.h"
#include "npuci/compare.h"
#include "npuci/control.h"
#include "npuci/copy.h"
#include "npuci/cube.h"
#include "npuci/data_type_macros.h"
#include "npuci/elementwise.h"
#include "npuci/entry.h"
#include "npuci/intrinsics.h"
#include "npuci/maths.h"
#include "npuci/normalise.h"
#include "npuci/operators.h"
#include "npuci/pointer_forms.h"
#include "npuci/printing.h"
#include "npuci/queue.h"
#include "npuci/ranking.h"
#include "npuci/rearrange.h"
#include "npuci/reduce.h"
#include "npuci/retyped.h"
#include "npuci/scalar.h"
#include "npuci/scaling.h"
#include "npuci/softmax.h"
#include "npuci/sort.h"
#include "npuci/sync.h"
#include "npuci/system.h"
#include "npuci/tensor_list.h"
#include "npuci/traits.h"

#if __NPU_ARCH__ == 3510
#include "npuci/arch3510/atomics.h"
#include "npuci/arch3510/copy.h"
#include "npuci/arch3510/limits.h"
#include "npuci/arch3510/maths.h"
#include "npuci/arch3510/mutex.h"
#include "npuci/arch3510/rearrange.h"
#include "npuci/cube_bit_mode.h"
#include "npuci/layout.h"
#include "npuci/reg/reg.h"
#endif
#if NPUCI_SIMT_OP_SUPPORT
#include "npuci/simt/simt.h"
#else
#include "npuci/simt/absent.h"
#endif
