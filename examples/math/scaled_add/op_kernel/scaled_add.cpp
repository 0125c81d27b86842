#include "scaled_add.h"

#include "scaled_add_tiling_key.h"

template <uint32_t mode>
__global__ __aicore__ void scaled_add(GM_ADDR x1, GM_ADDR x2, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  REGISTER_TILING_DEFAULT(ScaledAddTilingData);
  GET_TILING_DATA_WITH_STRUCT(ScaledAddTilingData, tilingData, tiling);
  AscendC::TPipe pipe;
  examples::ScaledAdd<DTYPE_X1, mode == SCALED_ADD_SCALED> op;
  op.Init(pipe, x1, x2, y, tilingData);
  op.Process();
}
