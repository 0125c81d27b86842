// Moving tiles of any length between global memory and UB.
#ifndef EXAMPLES_OP_KERNEL_TILE_IO_H
#define EXAMPLES_OP_KERNEL_TILE_IO_H

#include "kernel_operator.h"

namespace examples {

constexpr uint32_t kBlockBytes = 32;
constexpr uint8_t kDoubleBuffer = 2;

__aicore__ inline int64_t Smaller(int64_t a, int64_t b) { return a < b ? a : b; }

// Reads `rows` adjacent rows of `length` elements. In UB each row starts on a block of its own.
template <typename T>
__aicore__ inline void LoadRows(const AscendC::LocalTensor<T>& tile, const AscendC::GlobalTensor<T>& source,
                                uint16_t rows, uint32_t length) {
  const AscendC::DataCopyExtParams extent{rows, static_cast<uint32_t>(length * sizeof(T)), 0, 0, 0};
  const AscendC::DataCopyPadExtParams<T> noPadding{false, 0, 0, 0};
  AscendC::DataCopyPad(tile, source, extent, noPadding);
}

// Writes exactly `length` elements, where DataCopy would round down to whole blocks.
template <typename T>
__aicore__ inline void Store(const AscendC::GlobalTensor<T>& target, const AscendC::LocalTensor<T>& tile,
                             uint32_t length) {
  const AscendC::DataCopyExtParams extent{1, static_cast<uint32_t>(length * sizeof(T)), 0, 0, 0};
  AscendC::DataCopyPad(target, tile, extent);
}

}  // namespace examples

#endif
