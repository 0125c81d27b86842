// The cube core's part: one tile of x * weight^T at a time, into the workspace.
#ifndef FUSED_LINEAR_PRODUCT_H
#define FUSED_LINEAR_PRODUCT_H

#include "fused_linear_tile.h"

namespace examples {

using namespace AscendC;

template <typename T>
class Product {
  static constexpr uint16_t kStep = 128;  // Of k.
  static constexpr uint16_t kFractalColumns = 32 / sizeof(T), kFractal = BLOCK_CUBE * kFractalColumns;
  static constexpr uint32_t kOperandBytes = kTileSide * kStep * sizeof(T);

 public:
  __aicore__ inline Product(TPipe& pipe, GM_ADDR x, GM_ADDR weight, const FusedLinearTilingData& tiling)
      : tiling_(tiling), x_(Global<T>(x)), weight_(Global<T>(weight)) {
    pipe.InitBuffer(xL1_, kOperandBytes);
    pipe.InitBuffer(weightL1_, kOperandBytes);
    pipe.InitBuffer(xL0_, kOperandBytes);
    pipe.InitBuffer(weightL0_, kOperandBytes);
    pipe.InitBuffer(sums_, kTileSide * kTileSide * sizeof(float));
  }

  __aicore__ inline void Process(const GlobalTensor<float>& exchange) {
    SetHF32Mode(tiling_.hf32 ? HF32Mode::ENABLE : HF32Mode::DISABLE);
    for (int64_t index = GetBlockIdx(); index < tiling_.tiles; index += GetBlockNum()) {
      const Tile tile = TileAt(tiling_, index);
      // With m = 1, Mmad would read its left operand as a plain vector.
      const uint16_t m = tile.rows == 1 ? BLOCK_CUBE : tile.rows;
      for (int64_t first = 0; first < tiling_.k; first += kStep) {
        const uint16_t k = AtMost(tiling_.k - first, kStep);
        Stage(xL1_.Get<T>(), x_[tile.row * tiling_.k + first], tile.rows, k);
        Stage(weightL1_.Get<T>(), weight_[tile.column * tiling_.k + first], tile.columns, k);
        Order<HardEvent::MTE2_MTE1>();
        Load(m, tile.columns, k);
        Order<HardEvent::MTE1_MTE2>();
        Order<HardEvent::MTE1_M>();
        MmadParams params;
        params.m = m;
        params.n = tile.columns;
        params.k = k;
        params.cmatrixInitVal = first == 0;
        Mmad(sums_.Get<float>(), xL0_.Get<T>(), weightL0_.Get<T>(), params);
        Order<HardEvent::M_MTE1>();
      }
      CrossCoreWaitFlag(kEmptied);
      Order<HardEvent::M_FIX>();
      Fixpipe(exchange, sums_.Get<float>(),
              FixpipeParamsV220(tile.columns, tile.rows, AlignUp(m, BLOCK_CUBE), kTileSide, false));
      Order<HardEvent::FIX_M>();
      CrossCoreSetFlag<kAcrossBlock, PIPE_FIX>(kFilled);
    }
    CrossCoreWaitFlag(kEmptied);
    SetHF32Mode(HF32Mode::DISABLE);
  }

 private:
  // In L1, each column of fractals has room for all the rows of a tile.
  __aicore__ inline void Stage(const LocalTensor<T>& l1, const GlobalTensor<T>& source, uint16_t rows, uint16_t k) {
    DataCopy(l1, source, Nd2NzParams(1, rows, k, 0, tiling_.k, kTileSide, 1, 0));
  }

  // L0B takes its fractals step by step along k. So does L0A on npuArch 3510, and before that row by row.
  __aicore__ inline void Load(uint16_t m, uint16_t n, uint16_t k) {
    const uint8_t down = DivCeil(m, BLOCK_CUBE), across = DivCeil(n, BLOCK_CUBE), deep = DivCeil(k, kFractalColumns);
    constexpr uint16_t kColumn = kTileSide / BLOCK_CUBE;
#if __NPU_ARCH__ == 3510
    LoadData(xL0_.Get<T>(), xL1_.Get<T>(), LoadData2DParamsV2(0, 0, down, deep, kColumn, down, false, 0));
#else
    for (uint16_t row = 0; row < down; ++row) {
      LoadData(xL0_.Get<T>()[row * deep * kFractal], xL1_.Get<T>(),
               LoadData2DParams(row, deep, kColumn, 0, 0, false, 0));
    }
#endif
    for (uint16_t step = 0; step < deep; ++step) {
      const LoadData2DParams params(step * kColumn, across, 1, 0, 0, false, 0);
      LoadData(weightL0_.Get<T>()[step * across * kFractal], weightL1_.Get<T>(), params);
    }
  }

  const FusedLinearTilingData& tiling_;
  GlobalTensor<T> x_, weight_;
  TBuf<TPosition::A1> xL1_;
  TBuf<TPosition::B1> weightL1_;
  TBuf<TPosition::A2> xL0_;
  TBuf<TPosition::B2> weightL0_;
  TBuf<TPosition::CO1> sums_;
};

}  // namespace examples

#endif
