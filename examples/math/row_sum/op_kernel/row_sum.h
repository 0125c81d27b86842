// The sum of each row of x, accumulated in float32.
#ifndef ROW_SUM_H
#define ROW_SUM_H

#include "../inc/tile_io.h"
#include "kernel_operator.h"

namespace examples {
using namespace AscendC;

// A tile holds many short rows, or a piece of one long row.
enum class Rows { kShort, kLong };

template <typename T, Rows kRows>
class RowSum {
 public:
  __aicore__ inline void Init(TPipe& pipe, GM_ADDR x, GM_ADDR y, const RowSumTilingData& tiling) {
    const int64_t firstRow = GetBlockIdx() * tiling.rowsPerCore;
    rows_ = Smaller(tiling.rowsPerCore, tiling.rows - firstRow);
    columns_ = tiling.columns;
    rowsPerTile_ = tiling.rowsPerTile;
    perTile_ = tiling.elementsPerTile;
    x_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x) + firstRow * columns_, rows_ * columns_);
    y_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(y) + firstRow, rows_);
    pipe.InitBuffer(xQueue_, kDoubleBuffer, perTile_ * sizeof(T));
    pipe.InitBuffer(yQueue_, kDoubleBuffer, rowsPerTile_ * sizeof(T));
    pipe.InitBuffer(wide_, perTile_ * sizeof(float));
    pipe.InitBuffer(partial_, perTile_ * sizeof(float));
    pipe.InitBuffer(sums_, rowsPerTile_ * sizeof(float));
  }

  __aicore__ inline void Process() {
    for (int64_t row = 0; row < rows_; row += rowsPerTile_) {
      const uint32_t count = Smaller(rowsPerTile_, rows_ - row);
      LocalTensor<T> y = yQueue_.AllocTensor<T>();
      if constexpr (kNarrow) {
        LocalTensor<float> sums = sums_.Get<float>();
        SumRows(sums, row, count);
        Cast(y, sums, RoundMode::CAST_RINT, count);
        PipeBarrier<PIPE_V>();
      } else {
        SumRows(y, row, count);
      }
      yQueue_.EnQue(y);
      y = yQueue_.DeQue<T>();
      Store(y_[row], y, count);
      yQueue_.FreeTensor(y);
    }
  }

 private:
  static constexpr bool kNarrow = sizeof(T) < sizeof(float);

  __aicore__ inline void SumRows(const LocalTensor<float>& sums, int64_t firstRow, uint32_t count) {
    if constexpr (kRows == Rows::kShort) {
      SumShortRows(sums, firstRow, count);
    } else {
      for (uint32_t i = 0; i < count; ++i) {
        SumLongRow(sums[i], firstRow + i);
      }
    }
  }

  // Each row is one repeat. The mask keeps the padding behind a row out of its sum.
  __aicore__ inline void SumShortRows(const LocalTensor<float>& sums, int64_t firstRow, uint32_t count) {
    constexpr uint32_t kPerBlock = kBlockBytes / sizeof(T);
    const uint32_t pitch = (columns_ + kPerBlock - 1) / kPerBlock * kPerBlock;
    const int32_t blocksPerRow = pitch * sizeof(float) / kBlockBytes;
    LocalTensor<T> x = Load(firstRow * columns_, count, columns_);
    WholeReduceSum(sums, Widen(x, count * pitch), static_cast<int32_t>(columns_), count, 1, 1, blocksPerRow);
    PipeBarrier<PIPE_V>();
    xQueue_.FreeTensor(x);
  }

  // The pieces of the row are added lane by lane, and the lanes once at the end.
  __aicore__ inline void SumLongRow(const LocalTensor<float>& sum, int64_t row) {
    const int32_t lanes = Smaller(perTile_, columns_);
    LocalTensor<float> partial = partial_.Get<float>();
    Duplicate(partial, 0.0f, lanes);
    PipeBarrier<PIPE_V>();
    for (int64_t column = 0; column < columns_; column += perTile_) {
      const uint32_t count = Smaller(perTile_, columns_ - column);
      LocalTensor<T> x = Load(row * columns_ + column, 1, count);
      Add(partial, partial, Widen(x, count), count);
      PipeBarrier<PIPE_V>();
      xQueue_.FreeTensor(x);
    }
    ReduceSum(sum, partial, wide_.Get<float>(), lanes);
    PipeBarrier<PIPE_V>();
  }

  __aicore__ inline LocalTensor<T> Load(int64_t offset, uint16_t rows, uint32_t length) {
    LocalTensor<T> x = xQueue_.AllocTensor<T>();
    LoadRows(x, x_[offset], rows, length);
    xQueue_.EnQue(x);
    return xQueue_.DeQue<T>();
  }

  __aicore__ inline LocalTensor<float> Widen(const LocalTensor<T>& x, uint32_t count) {
    if constexpr (kNarrow) {
      LocalTensor<float> wide = wide_.Get<float>();
      Cast(wide, x, RoundMode::CAST_NONE, count);
      PipeBarrier<PIPE_V>();
      return wide;
    } else {
      return x;
    }
  }

  GlobalTensor<T> x_;
  GlobalTensor<T> y_;
  TQue<TPosition::VECIN, 1> xQueue_;
  TQue<TPosition::VECOUT, 1> yQueue_;
  TBuf<TPosition::VECCALC> wide_;
  TBuf<TPosition::VECCALC> partial_;
  TBuf<TPosition::VECCALC> sums_;
  int64_t rows_ = 0;
  int64_t columns_ = 0;
  uint32_t rowsPerTile_ = 0;
  uint32_t perTile_ = 0;
};

}  // namespace examples

#endif
