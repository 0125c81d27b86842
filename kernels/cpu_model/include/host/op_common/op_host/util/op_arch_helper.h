// Registration by npuArch, for operators that are built without their utility library.
#pragma once

#include "register/op_def.h"

namespace Ops::Base {
#define NPUCI_ARCH_CONSTANT(number) constexpr NpuArch DAV_##number = NpuArch::DAV_##number;
NPUCI_NPU_ARCHS(NPUCI_ARCH_CONSTANT)
}  // namespace Ops::Base

namespace opbase {

struct ArchConfigHelper {
  static void AddConfigByArch(ops::OpAICoreDef& core, NpuArch arch, const ops::OpAICoreConfig& config = {}) {
    core.AddConfigByArch(arch, config);
  }
};

}  // namespace opbase
