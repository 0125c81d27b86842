#include "../op_kernel/take_rows_tiling_data.h"
#include "log/log.h"
#include "op_host/work_split.h"
#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {

// Threads number the elements of a tile in 31 bits.
constexpr int64_t kMostColumns = INT32_MAX / kTileRows;

struct TakeRowsCompileInfo {};

static ge::graphStatus TileTakeRows(gert::TilingContext* context) {
  const gert::Shape& table = context->GetInputShape(0)->GetStorageShape();
  const int64_t elements = table.GetShapeSize();
  if (table.GetDimNum() == 0 || elements == 0 || elements / table.GetDim(0) > kMostColumns) {
    OP_LOGE(context, "table must have rows, of 1 to %ld elements each", kMostColumns);
    return ge::GRAPH_FAILED;
  }
  auto* tiling = context->GetTilingData<TakeRowsTilingData>();
  tiling->tableRows = table.GetDim(0);
  tiling->columns = static_cast<uint32_t>(elements / tiling->tableRows);
  tiling->rows = context->GetInputShape(1)->GetStorageShape().GetShapeSize();

  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  const int64_t grain = examples::DivideUp(kThreads, tiling->columns);
  const examples::WorkSplit split = examples::SplitWork(tiling->rows, grain, platform.GetCoreNumAiv());
  tiling->perCore = split.perCore;
  context->SetBlockDim(split.cores);
  // The rest of UB is the DCache, through which the threads read the table.
  context->SetLocalMemorySize(kTileRows * sizeof(int64_t));
  context->GetWorkspaceSizes(1)[0] = 0;
  return ge::GRAPH_SUCCESS;
}

static ge::graphStatus ParseTakeRows(gert::TilingParseContext*) { return ge::GRAPH_SUCCESS; }

IMPL_OP_OPTILING(TakeRows).Tiling(TileTakeRows).TilingParse<TakeRowsCompileInfo>(ParseTakeRows);

}  // namespace optiling
