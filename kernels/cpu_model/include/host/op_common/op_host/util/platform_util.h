// Sizes of the hardware, for operators that are built without their utility library.
#pragma once

#include "op_common/log/log.h"
#include "tiling/platform/platform_ascendc.h"

namespace Ops::Base {

inline uint32_t GetAivCoreNum(const void*) { return platform_ascendc::PlatformAscendC(nullptr).GetCoreNumAiv(); }
inline uint32_t GetAicCoreNum(const void*) { return platform_ascendc::PlatformAscendC(nullptr).GetCoreNumAic(); }

inline uint32_t GetUbSize(const void*) {
  uint64_t bytes = 0;
  platform_ascendc::PlatformAscendC(nullptr).GetCoreMemSize(platform_ascendc::CoreMemType::UB, bytes);
  return bytes;
}

inline uint32_t GetWorkspaceSize(const void*) {
  return platform_ascendc::PlatformAscendC(nullptr).GetLibApiWorkSpaceSize();
}

// Templates, since some operators name the context's type.
#define NPUCI_HARDWARE_CONSTANT(name, value) \
  template <class Context>                   \
  uint32_t name(const Context*) {            \
    return value;                            \
  }
NPUCI_HARDWARE_CONSTANT(GetUbBlockSize, 32)
NPUCI_HARDWARE_CONSTANT(GetVRegSize, 256)
NPUCI_HARDWARE_CONSTANT(GetCacheLineSize, 256)
NPUCI_HARDWARE_CONSTANT(GetSectorCacheLineSize, 128)
NPUCI_HARDWARE_CONSTANT(GetNddmaDcacheSize, 8 << 10)
NPUCI_HARDWARE_CONSTANT(GetSimtMaxThreadNum, 2048)
NPUCI_HARDWARE_CONSTANT(GetSimtMaxDCacheSize, 128 << 10)
#undef NPUCI_HARDWARE_CONSTANT

}  // namespace Ops::Base
