// Fills the L1 of each cube core.
//
// npuArch 3510 has no copy from L1 to global memory, so the read-back multiplies the bytes, as int8, by the identity.
// That is exact for every value, and overwrites L0: only a launch without a read-back leaves L0 as it was.
#include "helper.h"

using namespace AscendC;

constexpr uint32_t kSide = 32, kRows = 512;
// A scale of 1.0f, and a signed result.
constexpr uint64_t kUnchanged = 0x3F800000 | uint64_t{1} << 46;

extern "C" __global__ __aicore__ void clear_l1(GM_ADDR seed, GM_ADDR readback, GM_ADDR workspace, GM_ADDR tiling) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY);
  InitSocState();
  const uint32_t bytes = helper::ReadSizes(tiling).bytes;
  const LocalTensor<int8_t> l1(TPosition::A1, 0, bytes);
  const LocalTensor<int8_t> a(TPosition::A2, 0, kRows * kSide), identity(TPosition::B2, 0, kSide * kSide);
  const LocalTensor<int32_t> c(TPosition::CO1, 0, kRows * kSide);

  if (readback != nullptr) {
    helper::Sow(l1, seed + helper::kSeedBytes, kSide * kSide);
    helper::Order<HardEvent::MTE2_MTE1>();
    helper::Load(identity, l1, kSide * kSide);
    PipeBarrier<PIPE_ALL>();
  }
  helper::Sow(l1, seed, bytes);
  PipeBarrier<PIPE_ALL>();

  FixpipeParamsV220 toBytes = helper::WholeMatrix(kRows, kSide);
  toBytes.quantPre = QuantMode_t::REQ8;
  toBytes.deqScalar = kUnchanged;
  for (uint32_t done = 0; readback != nullptr && done < bytes; done += kRows * kSide) {
    helper::Load(a, l1[done], kRows * kSide);
    helper::Order<HardEvent::MTE1_M>();
    helper::Multiply(c, a, identity, kRows, kSide, kSide);
    helper::Order<HardEvent::M_FIX>();
    Fixpipe(helper::Share<int8_t>(readback, bytes)[done], c, toBytes);
    PipeBarrier<PIPE_ALL>();
  }
}
