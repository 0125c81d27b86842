#include "fused_linear_epilogue.h"
#include "fused_linear_product.h"

extern "C" __global__ __aicore__ void fused_linear(GM_ADDR x, GM_ADDR weight, GM_ADDR bias, GM_ADDR y,
                                                   GM_ADDR workspace, GM_ADDR tiling) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
  REGISTER_TILING_DEFAULT(FusedLinearTilingData);
  GET_TILING_DATA_WITH_STRUCT(FusedLinearTilingData, tilingData, tiling);
  AscendC::TPipe pipe;
  const int64_t block = AscendC::GetBlockIdx() / AscendC::GetTaskRation();
  const auto exchange = examples::Global<float>(AscendC::GetUserWorkspace(workspace))[block * kTileSide * kTileSide];
  if ASCEND_IS_AIC {
    examples::Product<DTYPE_X>(pipe, x, weight, tilingData).Process(exchange);
  } else {
    examples::Epilogue<DTYPE_X>(pipe, bias, y, tilingData).Process(exchange);
  }
}
