#pragma once

#include <cstdint>

// clang-format off
#define NPUCI_NPU_ARCHS(X) \
  X(1001) X(2002) X(2102) X(2201) X(3002) X(3003) X(3004) X(3102) X(3103) X(3113) X(3505) X(3510) X(5102) X(5162) \
  X(9201) X(9202)
// clang-format on

#define NPUCI_ARCH_ENUMERATOR(number) DAV_##number = number,
enum class NpuArch : uint32_t { NPUCI_NPU_ARCHS(NPUCI_ARCH_ENUMERATOR) DAV_RESV = 0xFFFF };
