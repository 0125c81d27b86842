// y = x1 + alpha * x2, computed in float32.
#ifndef SCALED_ADD_H
#define SCALED_ADD_H

#include "../inc/tile_io.h"
#include "kernel_operator.h"
#include "scaled_add_tiling_data.h"

namespace examples {
using namespace AscendC;

template <typename T, bool kScaled>
class ScaledAdd {
 public:
  __aicore__ inline void Init(TPipe& pipe, GM_ADDR x1, GM_ADDR x2, GM_ADDR y, const ScaledAddTilingData& tiling) {
    const int64_t first = GetBlockIdx() * tiling.perCore;
    length_ = Smaller(tiling.perCore, tiling.total - first);
    perTile_ = tiling.perTile;
    alpha_ = tiling.alpha;
    x1_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x1) + first, length_);
    x2_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x2) + first, length_);
    y_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(y) + first, length_);
    pipe.InitBuffer(x1Queue_, kDoubleBuffer, perTile_ * sizeof(T));
    pipe.InitBuffer(x2Queue_, kDoubleBuffer, perTile_ * sizeof(T));
    pipe.InitBuffer(yQueue_, kDoubleBuffer, perTile_ * sizeof(T));
    if constexpr (kNarrow) {
      pipe.InitBuffer(wide1_, perTile_ * sizeof(float));
      pipe.InitBuffer(wide2_, perTile_ * sizeof(float));
    }
  }

  __aicore__ inline void Process() {
    for (int64_t offset = 0; offset < length_; offset += perTile_) {
      const uint32_t count = Smaller(perTile_, length_ - offset);
      CopyIn(offset, count);
      Compute(count);
      CopyOut(offset, count);
    }
  }

 private:
  static constexpr bool kNarrow = sizeof(T) < sizeof(float);

  __aicore__ inline void CopyIn(int64_t offset, uint32_t count) {
    LocalTensor<T> x1 = x1Queue_.AllocTensor<T>();
    LocalTensor<T> x2 = x2Queue_.AllocTensor<T>();
    LoadRows(x1, x1_[offset], 1, count);
    LoadRows(x2, x2_[offset], 1, count);
    x1Queue_.EnQue(x1);
    x2Queue_.EnQue(x2);
  }

  __aicore__ inline void Compute(uint32_t count) {
    LocalTensor<T> x1 = x1Queue_.DeQue<T>();
    LocalTensor<T> x2 = x2Queue_.DeQue<T>();
    LocalTensor<T> y = yQueue_.AllocTensor<T>();
    if constexpr (kNarrow) {
      LocalTensor<float> a = wide1_.Get<float>();
      LocalTensor<float> b = wide2_.Get<float>();
      Cast(a, x1, RoundMode::CAST_NONE, count);
      Cast(b, x2, RoundMode::CAST_NONE, count);
      PipeBarrier<PIPE_V>();
      Combine(a, a, b, count);
      Cast(y, a, RoundMode::CAST_RINT, count);
      PipeBarrier<PIPE_V>();
    } else {
      Combine(y, x1, x2, count);
    }
    yQueue_.EnQue(y);
    x1Queue_.FreeTensor(x1);
    x2Queue_.FreeTensor(x2);
  }

  __aicore__ inline void Combine(const LocalTensor<float>& sum, const LocalTensor<float>& a,
                                 const LocalTensor<float>& b, uint32_t count) {
    if constexpr (kScaled) {
      Muls(b, b, alpha_, count);
      PipeBarrier<PIPE_V>();
    }
    Add(sum, a, b, count);
    PipeBarrier<PIPE_V>();
  }

  __aicore__ inline void CopyOut(int64_t offset, uint32_t count) {
    LocalTensor<T> y = yQueue_.DeQue<T>();
    Store(y_[offset], y, count);
    yQueue_.FreeTensor(y);
  }

  GlobalTensor<T> x1_;
  GlobalTensor<T> x2_;
  GlobalTensor<T> y_;
  TQue<TPosition::VECIN, 1> x1Queue_;
  TQue<TPosition::VECIN, 1> x2Queue_;
  TQue<TPosition::VECOUT, 1> yQueue_;
  TBuf<TPosition::VECCALC> wide1_;
  TBuf<TPosition::VECCALC> wide2_;
  int64_t length_ = 0;
  uint32_t perTile_ = 0;
  float alpha_ = 1.0f;
};

}  // namespace examples

#endif
