#ifndef ROW_SOFTMAX_TILING_DATA_H
#define ROW_SOFTMAX_TILING_DATA_H

#include <cstdint>

struct RowSoftmaxTilingData {
  int64_t rows;
  int64_t rowsPerCore;
  uint32_t columns;
  uint32_t rowsPerTile;
  uint32_t elementsPerTile;
};

#endif
