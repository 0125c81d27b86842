// y[i] = table[indices[i]], on SIMT threads. A negative index counts from the end, and one out of range gives zeros.
#ifndef TAKE_ROWS_H
#define TAKE_ROWS_H

#include "kernel_operator.h"
#include "simt_api/asc_simt.h"
#include "take_rows_tiling_data.h"

namespace examples {

using namespace AscendC;

constexpr int64_t kNoRow = -1;

// The threads first work out where each row starts, and share that through UB. Then they take an element each in turn.
template <class T>
__simt_vf__ __launch_bounds__(kThreads) inline void TakeTile(__gm__ T* table, __gm__ int32_t* indices, __gm__ T* y,
                                                             __ubuf__ int64_t* starts, int64_t tableRows, uint32_t rows,
                                                             uint32_t columns, uint32_t magic, uint32_t shift) {
  for (uint32_t row = threadIdx.x; row < rows; row += blockDim.x) {
    const int64_t given = indices[row];
    const int64_t index = given < 0 ? given + tableRows : given;
    starts[row] = index >= 0 && index < tableRows ? index * columns : kNoRow;
  }
  asc_syncthreads();
  for (uint32_t element = threadIdx.x; element < rows * columns; element += blockDim.x) {
    const uint32_t row = Simt::UintDiv(element, magic, shift);
    const int64_t start = starts[row];
    const T value = start == kNoRow ? T{0} : table[start + element - row * columns];
    y[element] = value;
  }
}

template <class T>
__aicore__ inline void TakeRows(__gm__ T* table, __gm__ int32_t* indices, __gm__ T* y,
                                const TakeRowsTilingData& tiling) {
  TPipe pipe;
  TBuf<TPosition::VECCALC> buffer;
  pipe.InitBuffer(buffer, kTileRows * sizeof(int64_t));
  auto* starts = reinterpret_cast<__ubuf__ int64_t*>(buffer.Get<int64_t>().GetPhyAddr());
  uint32_t magic, shift;
  GetUintDivMagicAndShift(magic, shift, tiling.columns);

  const int64_t first = GetBlockIdx() * tiling.perCore;
  const int64_t end = first + tiling.perCore < tiling.rows ? first + tiling.perCore : tiling.rows;
  for (int64_t row = first; row < end; row += kTileRows) {
    const uint32_t rows = end - row < kTileRows ? end - row : kTileRows;
    asc_vf_call<TakeTile<T>>(dim3(kThreads), table, indices + row, y + row * tiling.columns, starts, tiling.tableRows,
                             rows, tiling.columns, magic, shift);
  }
}

}  // namespace examples

#endif
