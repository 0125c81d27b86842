#ifndef SCALED_ADD_TILING_DATA_H
#define SCALED_ADD_TILING_DATA_H

#include <cstdint>

// Sizes are in elements.
struct ScaledAddTilingData {
  int64_t total;
  int64_t perCore;
  uint32_t perTile;
  float alpha;
};

#endif
