// Fills the UB of each vector core.
#include "helper.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void clear_ub(GM_ADDR seed, GM_ADDR readback, GM_ADDR workspace, GM_ADDR tiling) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  InitSocState();
  const uint32_t bytes = helper::ReadSizes(tiling).bytes;
  const LocalTensor<int8_t> ub(TPosition::VECCALC, 0, bytes);
  helper::Sow(ub, seed, bytes);
  if (readback != nullptr) {
    helper::Order<HardEvent::MTE2_MTE3>();
    DataCopy(helper::Share<int8_t>(readback, bytes), ub, bytes);
  }
  PipeBarrier<PIPE_ALL>();
}
