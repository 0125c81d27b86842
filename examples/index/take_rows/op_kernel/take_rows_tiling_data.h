#ifndef TAKE_ROWS_TILING_DATA_H
#define TAKE_ROWS_TILING_DATA_H

#include <cstdint>

constexpr uint32_t kThreads = 512;
constexpr uint32_t kTileRows = 2048;

struct TakeRowsTilingData {
  int64_t tableRows;
  int64_t rows;  // Of the output.
  int64_t perCore;
  uint32_t columns;
};

#endif
