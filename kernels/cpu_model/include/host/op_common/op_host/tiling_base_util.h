// For operators that are built without their utility library.
#pragma once

#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace Ops::Base {

// Whether the vector unit computes in registers.
inline bool IsRegbaseSocVersion(const gert::ExtendedKernelContext*) {
  return platform_ascendc::PlatformAscendC(nullptr).GetCurNpuArch() == NpuArch::DAV_3510;
}

inline const gert::Shape& EnsureNotScalar(const gert::Shape& shape) {
  static const gert::Shape oneElement{1};
  return shape.IsScalar() ? oneElement : shape;
}

}  // namespace Ops::Base
