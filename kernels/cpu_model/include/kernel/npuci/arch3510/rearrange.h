// The ways of moving elements about in UB that only npuArch 3510 has.
#pragma once

#include "npuci/scalar/system.h"
#include "npuci/vector/rearrange.h"

namespace npuci {

// `count` is that of each destination. Without `src1`, `src0` holds both halves.
NPUCI_CALL void Weave(bool together, const Tensor& dst0, const Tensor& dst1, const Tensor& src0, const Tensor* src1,
                      uint32_t count);

}  // namespace npuci

namespace AscendC {

template <class T>
NPUCI_API void Interleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src0,
                          const LocalTensor<T>& src1, int32_t count) {
  npuci::Weave(true, dst0, dst1, src0, &src1, count);
}
template <class T>
NPUCI_API void DeInterleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src0,
                            const LocalTensor<T>& src1, int32_t count) {
  npuci::Weave(false, dst0, dst1, src0, &src1, count);
}
template <class T>
NPUCI_API void DeInterleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src,
                            int32_t count) {
  npuci::Weave(false, dst0, dst1, src, nullptr, count / 2);
}

// The shapes that count are those that the tiling was made for.
struct BroadcastTiling {
  uint32_t oriRank, oriSrcShape[9], oriDstShape[9];
};

template <class T, int = -1, uint32_t* = nullptr, uint32_t* = nullptr>
NPUCI_API void GetBroadcastTilingInfo(uint32_t rank, const uint32_t* dstShape, const uint32_t* srcShape,
                                      bool srcInnerPad, BroadcastTiling& tiling) {
  if (srcInnerPad || rank - 1 >= 9) npuci::NotModelled("Broadcast of padded rows, or with a rank outside 1 to 9");
  tiling.oriRank = rank;
  __builtin_memcpy(tiling.oriDstShape, dstShape, rank * sizeof(uint32_t));
  __builtin_memcpy(tiling.oriSrcShape, srcShape, rank * sizeof(uint32_t));
}
template <class T, int = -1, uint32_t* = nullptr, uint32_t* = nullptr, bool = false>
NPUCI_API void Broadcast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t*, const uint32_t*,
                         const BroadcastTiling* tiling) {
  npuci::Expand(dst, src, tiling->oriDstShape, tiling->oriSrcShape, tiling->oriRank);
}

}  // namespace AscendC
