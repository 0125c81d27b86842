#pragma once

#include <cstdint>

#include "npuci/sizes.h"
#include "platform/soc_spec.h"

namespace fe {
class PlatFormInfos;
}

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };
enum class ReservedSize { RESERVED_SIZE_8K, RESERVED_SIZE_16K, RESERVED_SIZE_32K };

// clang-format off
enum class SocVersion {
  ASCEND910, ASCEND910B, ASCEND310P, ASCEND310B, ASCEND950, ASCEND910_55, AS31XM1, ASCEND031, ASCEND035, ASCEND310,
  ASCEND610, ASCEND610Lite, ASCEND910_93, BS9SX1A, BS9SX2A, HI3796CV300CS, HI3796CV300ES, MC61AM21A, MC62, SD3403,
  KIRINX90, KIRIN9030, MC32DM11A, ASCEND350,
  ASCEND910_95 = ASCEND950, MC62CM12A = MC62, RESERVED_VERSION = 99999,
};
// clang-format on

class PlatformAscendC {
 public:
  // There is one platform, whichever object stands for it.
  explicit PlatformAscendC(fe::PlatFormInfos*) {}

  uint32_t GetCoreNum() const;
  uint32_t GetCoreNumAic() const;
  uint32_t GetCoreNumAiv() const;
  // Only SoCs that are not modelled have such cores.
  uint32_t GetCoreNumVector() const { return 0; }
  uint32_t CalcTschNumBlocks(uint32_t slices, uint32_t cubeCores, uint32_t vectorCores) const;
  uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cubeCores, uint32_t vectorCores) const {
    return CalcTschNumBlocks(slices, cubeCores, vectorCores);
  }

  void GetCoreMemSize(const CoreMemType& memory, uint64_t& bytes) const;
  void GetCoreMemBw(const CoreMemType& memory, uint64_t& bytesPerCycle) const;
  void ReserveLocalMemory(ReservedSize size) { reservedBytes_ = 8192U << static_cast<int>(size); }
  uint32_t GetVecRegLen() const;

  uint32_t GetLibApiWorkSpaceSize() const { return npuci::kSystemWorkspaceBytes; }
  uint32_t GetResCubeGroupWorkSpaceSize() const { return 1 << 20; }
  uint32_t GetResGroupBarrierWorkSpaceSize() const { return 1 << 20; }

  SocVersion GetSocVersion() const;
  NpuArch GetCurNpuArch() const;

 private:
  uint32_t reservedBytes_ = 0;
};

class PlatformAscendCManager {
 public:
  static PlatformAscendC* GetInstance(const char* socVersion = nullptr);
};

}  // namespace platform_ascendc
