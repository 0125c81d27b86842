#include "row_sum.h"

extern "C" __global__ __aicore__ void row_sum(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  GET_TILING_DATA(tilingData, tiling);
  AscendC::TPipe pipe;
  if (TILING_KEY_IS(1)) {
    examples::RowSum<DTYPE_X, examples::Rows::kShort> op;
    op.Init(pipe, x, y, tilingData);
    op.Process();
  } else if (TILING_KEY_IS(2)) {
    examples::RowSum<DTYPE_X, examples::Rows::kLong> op;
    op.Init(pipe, x, y, tilingData);
    op.Process();
  }
}
