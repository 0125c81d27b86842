#include "../inc/tile_io.h"
#include "row_softmax_registers.h"
#include "row_softmax_tiling_data.h"

using namespace AscendC;
using namespace examples;

__global__ __aicore__ void row_softmax(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  REGISTER_TILING_DEFAULT(RowSoftmaxTilingData);
  GET_TILING_DATA_WITH_STRUCT(RowSoftmaxTilingData, plan, tiling);
  using T = DTYPE_X;
  GlobalTensor<T> source, target;
  source.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x));
  target.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(y));
  TPipe pipe;
  TQue<TPosition::VECOUT, 1> yQueue;
  TQue<TPosition::VECIN, 1> xQueue;
  pipe.InitBuffer(yQueue, kDoubleBuffer, plan.elementsPerTile * sizeof(T));
  pipe.InitBuffer(xQueue, kDoubleBuffer, plan.elementsPerTile * sizeof(T));

  const uint32_t rowBytes = plan.columns * sizeof(T);
  const uint32_t pitch = (rowBytes + kBlockBytes - 1) / kBlockBytes * kBlockBytes / sizeof(T);
  const int64_t first = GetBlockIdx() * plan.rowsPerCore, end = Smaller(first + plan.rowsPerCore, plan.rows);
  for (int64_t row = first; row < end; row += plan.rowsPerTile) {
    const uint16_t rows = Smaller(plan.rowsPerTile, end - row);
    LocalTensor<T> in = xQueue.AllocTensor<T>();
    LoadRows(in, source[row * plan.columns], rows, plan.columns);
    xQueue.EnQue(in);

    in = xQueue.DeQue<T>();
    LocalTensor<T> out = yQueue.AllocTensor<T>();
    asc_vf_call<SoftmaxRows<T>>((__ubuf__ T*)out.GetPhyAddr(), (__ubuf__ T*)in.GetPhyAddr(), rows, plan.columns, pitch);
    yQueue.EnQue(out);
    xQueue.FreeTensor(in);

    out = yQueue.DeQue<T>();
    DataCopyPad(target[row * plan.columns], out, DataCopyExtParams{rows, rowBytes, 0, 0, 0});
    yQueue.FreeTensor(out);
  }
}
