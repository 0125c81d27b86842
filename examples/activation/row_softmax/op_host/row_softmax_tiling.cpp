#include "../op_kernel/row_softmax_tiling_data.h"
#include "log/log.h"
#include "op_host/work_split.h"
#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {

// A tile holds whole rows. Four tiles of float32 fit into UB.
constexpr int64_t kElementsPerTile = 12 * 1024;
// In UB each row starts on a block. This many elements are whole blocks in every dtype.
constexpr int64_t kRowGrain = 16;

struct RowSoftmaxCompileInfo {};

static ge::graphStatus TileRowSoftmax(gert::TilingContext* context) {
  const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
  const int64_t columns = shape.GetDimNum() == 0 ? 0 : shape.GetDim(shape.GetDimNum() - 1);
  if (columns == 0 || columns > kElementsPerTile) {
    OP_LOGE(context, "the last axis of x must have 1 to %ld elements", kElementsPerTile);
    return ge::GRAPH_FAILED;
  }
  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  auto* tiling = context->GetTilingData<RowSoftmaxTilingData>();
  tiling->rows = shape.GetShapeSize() / columns;
  tiling->columns = columns;
  tiling->elementsPerTile = kElementsPerTile;
  tiling->rowsPerTile = kElementsPerTile / (examples::DivideUp(columns, kRowGrain) * kRowGrain);
  const examples::WorkSplit split = examples::SplitWork(tiling->rows, tiling->rowsPerTile, platform.GetCoreNumAiv());
  tiling->rowsPerCore = split.perCore;

  context->SetBlockDim(split.cores);
  context->GetWorkspaceSizes(1)[0] = 0;
  return ge::GRAPH_SUCCESS;
}

static ge::graphStatus ParseRowSoftmax(gert::TilingParseContext*) { return ge::GRAPH_SUCCESS; }

IMPL_OP_OPTILING(RowSoftmax).Tiling(TileRowSoftmax).TilingParse<RowSoftmaxCompileInfo>(ParseRowSoftmax);

}  // namespace optiling
