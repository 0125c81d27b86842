// The kernel side of Ascend C. Each header is a thin layer of templates over one part of the runtime, so that an
// operator compiles quickly and the work is done by code that was optimised once.
#pragma once

#include "kernel_tiling/kernel_tiling.h"
#include "npuci/cube/mmad.h"
#include "npuci/highlevel/axis.h"
#include "npuci/highlevel/maths.h"
#include "npuci/highlevel/normalise.h"
#include "npuci/highlevel/ranking.h"
#include "npuci/highlevel/scaling.h"
#include "npuci/highlevel/softmax.h"
#include "npuci/language/data_type_macros.h"
#include "npuci/language/entry.h"
#include "npuci/language/traits.h"
#include "npuci/memory/allocator.h"
#include "npuci/memory/copy.h"
#include "npuci/memory/queue.h"
#include "npuci/memory/retyped.h"
#include "npuci/memory/tensor_list.h"
#include "npuci/scalar/arithmetic.h"
#include "npuci/scalar/control.h"
#include "npuci/scalar/printing.h"
#include "npuci/scalar/sync.h"
#include "npuci/scalar/system.h"
#include "npuci/vector/compare.h"
#include "npuci/vector/elementwise.h"
#include "npuci/vector/intrinsics.h"
#include "npuci/vector/operators.h"
#include "npuci/vector/pointer_forms.h"
#include "npuci/vector/rearrange.h"
#include "npuci/vector/reduce.h"
#include "npuci/vector/sort.h"

#if __NPU_ARCH__ == 3510
#include "npuci/arch3510/atomics.h"
#include "npuci/arch3510/copy.h"
#include "npuci/arch3510/limits.h"
#include "npuci/arch3510/maths.h"
#include "npuci/arch3510/mutex.h"
#include "npuci/arch3510/rearrange.h"
#include "npuci/cube/bit_mode.h"
#include "npuci/language/layout.h"
#include "npuci/reg/reg.h"
#endif
#if NPUCI_SIMT_OP_SUPPORT
#include "npuci/simt/simt.h"
#else
#include "npuci/simt/absent.h"
#endif
