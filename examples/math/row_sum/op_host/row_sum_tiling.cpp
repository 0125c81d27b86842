#include "row_sum_tiling.h"

#include "log/log.h"
#include "op_host/work_split.h"
#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {

constexpr uint64_t kShortRowsKey = 1;
constexpr uint64_t kLongRowsKey = 2;
// A short row fits into one repeat of a float32 vector instruction.
constexpr int64_t kShortRow = 64;
// One instruction sums all short rows of a tile, and it has at most 255 repeats.
constexpr uint32_t kRowsPerTile = 64;
// With this many rows, no two cores write into the same block of y.
constexpr int64_t kGrain = 16;

static ge::graphStatus TileRowSum(gert::TilingContext* context) {
  const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
  const int64_t columns = shape.GetDimNum() == 0 ? 0 : shape.GetDim(shape.GetDimNum() - 1);
  if (columns == 0) {
    OP_LOGE(context, "x must have a last axis that is not empty");
    return ge::GRAPH_FAILED;
  }
  const int64_t rows = shape.GetShapeSize() / columns;
  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  const examples::WorkSplit split = examples::SplitWork(rows, kGrain, platform.GetCoreNumAiv());

  RowSumTilingData tiling;
  tiling.set_rows(rows);
  tiling.set_columns(columns);
  tiling.set_rowsPerCore(split.perCore);
  tiling.set_rowsPerTile(kRowsPerTile);
  tiling.set_elementsPerTile(kRowsPerTile * kShortRow);
  tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
  context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());

  context->SetTilingKey(columns <= kShortRow ? kShortRowsKey : kLongRowsKey);
  context->SetBlockDim(split.cores);
  context->GetWorkspaceSizes(1)[0] = 0;
  return ge::GRAPH_SUCCESS;
}

static ge::graphStatus ParseRowSum(gert::TilingParseContext*) { return ge::GRAPH_SUCCESS; }

IMPL_OP_OPTILING(RowSum).Tiling(TileRowSum).TilingParse<RowSumCompileInfo>(ParseRowSum);

}  // namespace optiling
