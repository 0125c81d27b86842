// Fills L0A and L0B of each cube core with a float16 value v, and all of L0C with their product, K * v * v.
// The operands pass through L1, so the L1 helper must come after this one.
#include "helper.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void clear_l0(GM_ADDR seed, GM_ADDR readback, GM_ADDR workspace, GM_ADDR tiling) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY);
  InitSocState();
  const helper::Sizes sizes = helper::ReadSizes(tiling);
  const uint32_t left = sizes.m * sizes.k, right = sizes.k * sizes.n, staged = left > right ? left : right;
  const uint32_t product = sizes.m * sizes.n, sums = sizes.bytes / sizeof(float);
  const LocalTensor<half> l1(TPosition::A1, 0, staged), a(TPosition::A2, 0, left), b(TPosition::B2, 0, right);
  const LocalTensor<float> c(TPosition::CO1, 0, sums);

  helper::Sow(l1, seed, staged * sizeof(half));
  helper::Order<HardEvent::MTE2_MTE1>();
  helper::Load(a, l1, left * sizeof(half));
  helper::Load(b, l1, right * sizeof(half));
  helper::Order<HardEvent::MTE1_M>();
  // On npuArch 2201 one product covers only half of L0C.
  for (uint32_t done = 0; done < sums; done += product) {
    const uint32_t start = sums - done < product ? sums - product : done;
    helper::Multiply(c[start], a, b, sizes.m, sizes.k, sizes.n);
    PipeBarrier<PIPE_M>();
  }
  if (readback != nullptr) {
    helper::Order<HardEvent::M_FIX>();
    // As a single column of fractals, L0C comes out in the order in which it lies.
    Fixpipe(helper::Share<float>(readback, sizes.bytes), c, helper::WholeMatrix(sums / BLOCK_CUBE, BLOCK_CUBE));
  }
  PipeBarrier<PIPE_ALL>();
}
