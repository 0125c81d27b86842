#include "../op_kernel/scaled_add_tiling_data.h"
#include "../op_kernel/scaled_add_tiling_key.h"
#include "log/log.h"
#include "op_host/work_split.h"
#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {

// Cores and tiles start on a multiple of this, which is a whole number of blocks in every dtype.
constexpr int64_t kGrain = 1024;
// float32 needs the most: three tensors, double buffered. The narrow types need 12 bytes, and 8 to compute in.
constexpr int64_t kUbBytesPerElement = 3 * 2 * sizeof(float);

struct ScaledAddCompileInfo {};

static ge::graphStatus TileScaledAdd(gert::TilingContext* context) {
  const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
  if (shape != context->GetInputShape(1)->GetStorageShape()) {
    OP_LOGE(context, "x1 and x2 must have the same shape");
    return ge::GRAPH_FAILED;
  }
  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  uint64_t ubBytes = 0;
  platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubBytes);
  const examples::WorkSplit split = examples::SplitWork(shape.GetShapeSize(), kGrain, platform.GetCoreNumAiv());

  auto* tiling = context->GetTilingData<ScaledAddTilingData>();
  tiling->total = shape.GetShapeSize();
  tiling->perCore = split.perCore;
  tiling->perTile = static_cast<uint32_t>(ubBytes / kUbBytesPerElement / kGrain * kGrain);
  tiling->alpha = *context->GetAttrs()->GetFloat(0);

  const uint64_t mode = tiling->alpha == 1.0f ? SCALED_ADD_PLAIN : SCALED_ADD_SCALED;
  context->SetTilingKey(GET_TPL_TILING_KEY(mode));
  context->SetBlockDim(split.cores);
  context->GetWorkspaceSizes(1)[0] = 0;
  return ge::GRAPH_SUCCESS;
}

static ge::graphStatus ParseScaledAdd(gert::TilingParseContext*) { return ge::GRAPH_SUCCESS; }

IMPL_OP_OPTILING(ScaledAdd).Tiling(TileScaledAdd).TilingParse<ScaledAddCompileInfo>(ParseScaledAdd);

}  // namespace optiling
