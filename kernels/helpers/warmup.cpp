// Takes each vector core once through its three pipes, so that the first kernel under test does not start them.
#include "helper.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void warmup(GM_ADDR seed, GM_ADDR readback, GM_ADDR workspace, GM_ADDR tiling) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  InitSocState();
  const uint32_t bytes = helper::ReadSizes(tiling).bytes, count = bytes / sizeof(int32_t);
  const LocalTensor<int32_t> ub(TPosition::VECCALC, 0, count);
  helper::Sow(ub, seed, bytes);
  helper::Order<HardEvent::MTE2_V>();
  Adds(ub, ub, 1, count);
  if (readback != nullptr) {
    helper::Order<HardEvent::V_MTE3>();
    DataCopy(helper::Share<int32_t>(readback, bytes), ub, count);
  }
  PipeBarrier<PIPE_ALL>();
}
