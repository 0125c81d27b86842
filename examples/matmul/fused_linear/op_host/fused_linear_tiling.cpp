#include <algorithm>

#include "../op_kernel/fused_linear_tiling_data.h"
#include "log/log.h"
#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {

// The copy into L1 takes the length of a row in 16 bits.
constexpr int64_t kLongestRow = UINT16_MAX;

struct FusedLinearCompileInfo {};

static ge::graphStatus TileFusedLinear(gert::TilingContext* context) {
  const gert::Shape& x = context->GetInputShape(0)->GetStorageShape();
  const gert::Shape& weight = context->GetInputShape(1)->GetStorageShape();
  if (x.GetDimNum() != 2 || weight.GetDimNum() != 2 || x[1] != weight[1] || x[1] > kLongestRow ||
      x.GetShapeSize() == 0 || weight.GetShapeSize() == 0 ||
      context->GetInputShape(2)->GetStorageShape().GetShapeSize() != weight[0]) {
    OP_LOGE(context, "x must be [m, k], weight [n, k] and bias [n], none empty, with k at most 65535");
    return ge::GRAPH_FAILED;
  }
  auto* tiling = context->GetTilingData<FusedLinearTilingData>();
  tiling->m = x[0];
  tiling->n = weight[0];
  tiling->k = x[1];
  tiling->tilesInRow = (tiling->n + kTileSide - 1) / kTileSide;
  tiling->tiles = (tiling->m + kTileSide - 1) / kTileSide * tiling->tilesInRow;
  tiling->slope = *context->GetAttrs()->GetFloat(0);
  tiling->hf32 = *context->GetAttrs()->GetBool(1);

  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  const int64_t cores = std::min<int64_t>(tiling->tiles, platform.GetCoreNumAic());
  context->SetBlockDim(cores);
  context->GetWorkspaceSizes(1)[0] = platform.GetLibApiWorkSpaceSize() + cores * kTileSide * kTileSide * sizeof(float);
  return ge::GRAPH_SUCCESS;
}

static ge::graphStatus ParseFusedLinear(gert::TilingParseContext*) { return ge::GRAPH_SUCCESS; }

IMPL_OP_OPTILING(FusedLinear).Tiling(TileFusedLinear).TilingParse<FusedLinearCompileInfo>(ParseFusedLinear);

}  // namespace optiling
