#ifndef FUSED_LINEAR_TILING_DATA_H
#define FUSED_LINEAR_TILING_DATA_H

#include <cstdint>

// y is cut into square tiles, which the blocks take in turn. Each block has one tile of workspace.
constexpr int64_t kTileSide = 64;

struct FusedLinearTilingData {
  int64_t m, n, k;
  int64_t tiles, tilesInRow;
  float slope;
  uint32_t hf32;
};

#endif
