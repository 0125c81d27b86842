// The high-level APIs that work in registers or in their destination, and so ask for no scratch.
#pragma once

#include "graph/tensor.h"
#include "tiling/platform/platform_ascendc.h"

namespace AscendC {

#define NPUCI_NEEDS_NO_SCRATCH(name)                                                                                  \
  inline void Get##name##MaxMinTmpSize(const platform_ascendc::PlatformAscendC&, const ge::Shape&, uint32_t, bool,    \
                                       uint32_t& max, uint32_t& min) {                                                \
    max = min = 0;                                                                                                    \
  }                                                                                                                   \
  inline void Get##name##TmpBufferFactorSize(const platform_ascendc::PlatformAscendC&, uint32_t, uint32_t& liveNodes, \
                                             uint32_t& extraBytes) {                                                  \
    liveNodes = extraBytes = 0;                                                                                       \
  }
// clang-format off
NPUCI_NEEDS_NO_SCRATCH(BitwiseAnd) NPUCI_NEEDS_NO_SCRATCH(BitwiseNot) NPUCI_NEEDS_NO_SCRATCH(BitwiseOr)
NPUCI_NEEDS_NO_SCRATCH(BitwiseXor) NPUCI_NEEDS_NO_SCRATCH(Fma) NPUCI_NEEDS_NO_SCRATCH(IsInf)
NPUCI_NEEDS_NO_SCRATCH(IsNan) NPUCI_NEEDS_NO_SCRATCH(LogicalAnd) NPUCI_NEEDS_NO_SCRATCH(LogicalAnds)
NPUCI_NEEDS_NO_SCRATCH(LogicalNot) NPUCI_NEEDS_NO_SCRATCH(LogicalOr) NPUCI_NEEDS_NO_SCRATCH(LogicalOrs)
NPUCI_NEEDS_NO_SCRATCH(LogicalXor) NPUCI_NEEDS_NO_SCRATCH(Rint) NPUCI_NEEDS_NO_SCRATCH(SinCos)
#undef NPUCI_NEEDS_NO_SCRATCH

inline void GetSiluTmpSize(const ge::Shape&, uint32_t, bool, uint32_t& max, uint32_t& min) { max = min = 0; }
// clang-format on
inline void GetSwishTmpSize(const ge::Shape&, uint32_t, bool, uint32_t& max, uint32_t& min) { max = min = 0; }
inline void GetArangeMaxMinTmpSize(uint32_t& max, uint32_t& min) { max = min = 0; }
inline void GetArithProgressionMaxMinTmpSize(uint32_t& max, uint32_t& min) { max = min = 0; }

}  // namespace AscendC
