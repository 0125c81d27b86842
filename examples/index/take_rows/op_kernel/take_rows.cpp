#include "take_rows.h"

__global__ __aicore__ void take_rows(GM_ADDR table, GM_ADDR indices, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  REGISTER_TILING_DEFAULT(TakeRowsTilingData);
  GET_TILING_DATA_WITH_STRUCT(TakeRowsTilingData, tilingData, tiling);
  examples::TakeRows(reinterpret_cast<__gm__ DTYPE_TABLE*>(table), reinterpret_cast<__gm__ int32_t*>(indices),
                     reinterpret_cast<__gm__ DTYPE_TABLE*>(y), tilingData);
}
