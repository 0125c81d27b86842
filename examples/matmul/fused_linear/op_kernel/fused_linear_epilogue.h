// A vector core's part: the bias and the activation, on its half of each tile.
#ifndef FUSED_LINEAR_EPILOGUE_H
#define FUSED_LINEAR_EPILOGUE_H

#include "fused_linear_tile.h"

namespace examples {

using namespace AscendC;

template <typename T>
class Epilogue {
  static constexpr uint16_t kRows = kTileSide / 2;

 public:
  __aicore__ inline Epilogue(TPipe& pipe, GM_ADDR bias, GM_ADDR y, const FusedLinearTilingData& tiling)
      : tiling_(tiling), bias_(Global<float>(bias)), y_(Global<T>(y)) {
    pipe.InitBuffer(sums_, kRows * kTileSide * sizeof(float));
    pipe.InitBuffer(biasRow_, kTileSide * sizeof(float));
    pipe.InitBuffer(narrow_, kRows * kTileSide * sizeof(T));
  }

  __aicore__ inline void Process(const GlobalTensor<float>& exchange) {
    const int64_t skipped = GetSubBlockIdx() * kRows;
    CrossCoreSetFlag<kAcrossBlock, PIPE_MTE2>(kEmptied);
    for (int64_t index = GetBlockIdx() / GetTaskRation(); index < tiling_.tiles; index += GetBlockNum()) {
      const Tile tile = TileAt(tiling_, index);
      const uint16_t rows = AtMost(tile.rows - skipped, kRows);
      CrossCoreWaitFlag(kFilled);
      if (rows > 0) DataCopy(sums_.Get<float>(), exchange[skipped * kTileSide], rows * kTileSide);
      CrossCoreSetFlag<kAcrossBlock, PIPE_MTE2>(kEmptied);
      if (rows > 0) Finish({tile.row + skipped, tile.column, rows, tile.columns});
    }
  }

 private:
  // It computes on whole rows of the tile, and stores only the columns that y has.
  __aicore__ inline void Finish(const Tile& part) {
    const LocalTensor<float> sums = sums_.Get<float>(), bias = biasRow_.Get<float>();
    const DataCopyExtParams biasExtent{1, static_cast<uint32_t>(part.columns * sizeof(float)), 0, 0, 0};
    DataCopyPad(bias, bias_[part.column], biasExtent, DataCopyPadExtParams<float>{false, 0, 0, 0});
    Order<HardEvent::MTE2_V>();
    // A repeat is one row, and each adds the same bias.
    Add(sums, sums, bias, static_cast<uint64_t>(kTileSide), part.rows, BinaryRepeatParams(1, 1, 1, 8, 8, 0));
    PipeBarrier<PIPE_V>();
    LeakyRelu(sums, sums, tiling_.slope, part.rows * kTileSide);
    LocalTensor<T> result = sums_.Get<T>();
    if constexpr (!IsSameType<T, float>::value) {
      result = narrow_.Get<T>();
      PipeBarrier<PIPE_V>();
      Cast(result, sums, RoundMode::CAST_RINT, part.rows * kTileSide);
    }
    Order<HardEvent::V_MTE3>();
    const uint32_t bytes = part.columns * sizeof(T), unusedBlocks = (kTileSide * sizeof(T) - bytes) / ONE_BLK_SIZE;
    const DataCopyExtParams extent{part.rows, bytes, unusedBlocks, static_cast<uint32_t>(tiling_.n * sizeof(T) - bytes),
                                   0};
    DataCopyPad(y_[part.row * tiling_.n + part.column], result, extent);
    Order<HardEvent::MTE3_MTE2>();
  }

  const FusedLinearTilingData& tiling_;
  GlobalTensor<float> bias_;
  GlobalTensor<T> y_;
  TBuf<TPosition::VECCALC> sums_, biasRow_, narrow_;
};

}  // namespace examples

#endif
