// What a cube core and its two vector cores agree on.
#ifndef FUSED_LINEAR_TILE_H
#define FUSED_LINEAR_TILE_H

#include "fused_linear_tiling_data.h"
#include "kernel_operator.h"

namespace examples {

// Flags between the cores of one block, about its tile of workspace.
constexpr uint8_t kAcrossBlock = 2;
constexpr uint16_t kFilled = 0, kEmptied = 1;

__aicore__ inline uint16_t AtMost(int64_t left, int64_t most) { return left < 0 ? 0 : left < most ? left : most; }

struct Tile {
  int64_t row, column;
  uint16_t rows, columns;
};

__aicore__ inline Tile TileAt(const FusedLinearTilingData& tiling, int64_t index) {
  const int64_t row = index / tiling.tilesInRow * kTileSide, column = index % tiling.tilesInRow * kTileSide;
  return {row, column, AtMost(tiling.m - row, kTileSide), AtMost(tiling.n - column, kTileSide)};
}

template <typename T>
__aicore__ inline AscendC::GlobalTensor<T> Global(GM_ADDR address) {
  AscendC::GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address));
  return tensor;
}

template <AscendC::HardEvent event>
__aicore__ inline void Order() {
  const int32_t id = GetTPipePtr()->FetchEventID(event);
  AscendC::SetFlag<event>(id);
  AscendC::WaitFlag<event>(id);
}

}  // namespace examples

#endif
