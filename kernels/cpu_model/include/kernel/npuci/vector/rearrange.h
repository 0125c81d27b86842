// Vector instructions that move elements about, and those that generate indices.
#pragma once

#include "npuci/vector/lanes.h"

namespace AscendC {

struct BrcbRepeatParams {
  uint16_t dstRepStride = 8, dstBlkStride = 1;

  NPUCI_API BrcbRepeatParams() = default;
  NPUCI_API BrcbRepeatParams(uint16_t block, uint16_t repeat) : dstRepStride(repeat), dstBlkStride(block) {}
};

struct GatherRepeatParams {
  uint16_t dstRepStride = 8;
  uint8_t dstBlkStride = 1;

  NPUCI_API GatherRepeatParams() = default;
  NPUCI_API GatherRepeatParams(uint8_t block, uint8_t repeat) : dstRepStride(repeat), dstBlkStride(block) {}
};

enum class GatherMaskMode : uint8_t { VERSION_V1, VERSION_V2 };

struct GatherMaskParams {
  uint8_t src0BlockStride = 1;
  uint16_t repeatTimes = 0, src0RepeatStride = 8;
  uint8_t src1RepeatStride = 8;

  NPUCI_API GatherMaskParams() = default;
  NPUCI_API GatherMaskParams(uint8_t block, uint16_t repeats, uint16_t repeat, uint8_t patternRepeat)
      : src0BlockStride(block), repeatTimes(repeats), src0RepeatStride(repeat), src1RepeatStride(patternRepeat) {}
};

struct TransDataTo5HDParams {
  bool dstHighHalf = false, srcHighHalf = false;
  uint8_t repeatTimes = 1;
  uint16_t dstRepStride = 0, srcRepStride = 0;

  NPUCI_API constexpr TransDataTo5HDParams() = default;
  NPUCI_API constexpr TransDataTo5HDParams(bool dstHigh, bool srcHigh, uint8_t repeats, uint16_t dstRepeat,
                                           uint16_t srcRepeat)
      : dstHighHalf(dstHigh),
        srcHighHalf(srcHigh),
        repeatTimes(repeats),
        dstRepStride(dstRepeat),
        srcRepStride(srcRepeat) {}
};

enum class TransposeType : uint8_t {
  TRANSPOSE_TYPE_NONE,
  TRANSPOSE_NZ2ND_0213,
  TRANSPOSE_NZ2NZ_0213,
  TRANSPOSE_NZ2NZ_012_WITH_N,
  TRANSPOSE_NZ2ND_012_WITH_N,
  TRANSPOSE_NZ2ND_012_WITHOUT_N,
  TRANSPOSE_NZ2NZ_012_WITHOUT_N,
  TRANSPOSE_ND2ND_ONLY,
  TRANSPOSE_ND_UB_GM,
  TRANSPOSE_GRAD_ND_UB_GM,
  TRANSPOSE_ND2ND_B16,
  TRANSPOSE_NCHW2NHWC,
  TRANSPOSE_NHWC2NCHW
};

struct TransposeParamsExt {
  uint16_t nSize = 0, cSize = 0, hSize = 0, wSize = 0;
  TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;

  NPUCI_API TransposeParamsExt() = default;
  NPUCI_API TransposeParamsExt(uint16_t n, uint16_t c, uint16_t h, uint16_t w, TransposeType type)
      : nSize(n), cSize(c), hSize(h), wSize(w), transposeType(type) {}
};

}  // namespace AscendC

namespace npuci {

// `indexed` is addressed by the byte offsets; `linear` is walked by the lanes.
NPUCI_CALL void MoveByOffsets(bool scatter, const Tensor& linear, const Tensor& indexed, const Tensor& offsets,
                              uint32_t base, const Lanes& lanes);
NPUCI_CALL void GatherBlocks(const Tensor& dst, const Tensor& src, const Tensor& offsets, uint32_t repeats,
                             Stride stride);
NPUCI_CALL uint64_t Compress(const Tensor& dst, const Tensor& src, const Tensor* pattern, uint8_t builtInPattern,
                             bool counter, uint32_t count, const AscendC::GatherMaskParams& params);
NPUCI_CALL void FillBlocks(const Tensor& dst, const Tensor& src, uint32_t repeats, Stride stride);
NPUCI_CALL void TransposeBlocks(Type type, const uint64_t* dst, const uint64_t* src,
                                const AscendC::TransDataTo5HDParams& params);
NPUCI_CALL void TransposeMatrices(const Tensor& dst, const Tensor& src, const AscendC::TransposeParamsExt& params);
NPUCI_CALL void Expand(const Tensor& dst, const Tensor& src, const uint32_t* dstShape, const uint32_t* srcShape,
                       int rank);
// A long double holds any int64_t.
NPUCI_CALL void Progression(const Tensor& dst, long double first, long double step, const Lanes& lanes);

}  // namespace npuci

namespace AscendC {

template <class T>
NPUCI_API void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
                      uint32_t base, uint32_t count) {
  npuci::MoveByOffsets(false, dst, src, offsets, base, count);
}
template <class T>
NPUCI_API void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
                      uint32_t base, npuci::Mask mask, uint8_t repeats, uint16_t dstRepStride) {
  npuci::MoveByOffsets(false, dst, src, offsets, base, {mask, true, repeats, {1, dstRepStride}});
}
template <class T>
NPUCI_API void Scatter(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
                       uint32_t base, uint32_t count) {
  npuci::MoveByOffsets(true, src, dst, offsets, base, count);
}
template <class T>
NPUCI_API void Scatter(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
                       uint32_t base, npuci::Mask mask, uint8_t repeats, uint8_t srcRepStride) {
  npuci::MoveByOffsets(true, src, dst, offsets, base, {mask, true, repeats, {1, srcRepStride}});
}
template <class T>
NPUCI_API void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
                       uint8_t repeats, const GatherRepeatParams& params) {
  npuci::GatherBlocks(dst, src, offsets, repeats, {params.dstBlkStride, params.dstRepStride});
}

template <class T, class U, GatherMaskMode = GatherMaskMode::VERSION_V2>
NPUCI_API void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& pattern,
                          bool counter, uint32_t count, const GatherMaskParams& params, uint64_t& kept) {
  kept = npuci::Compress(dst, src, &pattern, 0, counter, count, params);
}
template <class T, GatherMaskMode = GatherMaskMode::VERSION_V2>
NPUCI_API void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t pattern, bool counter,
                          uint32_t count, const GatherMaskParams& params, uint64_t& kept) {
  kept = npuci::Compress(dst, src, nullptr, pattern, counter, count, params);
}

template <class T>
NPUCI_API void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t repeats,
                    const BrcbRepeatParams& params) {
  npuci::FillBlocks(dst, src, repeats, {params.dstBlkStride, params.dstRepStride});
}

template <class T>
NPUCI_API void TransDataTo5HD(const uint64_t* dst, const uint64_t* src, const TransDataTo5HDParams& params) {
  npuci::TransposeBlocks(npuci::kTypeOf<T>, dst, src, params);
}
template <class T>
NPUCI_API void TransDataTo5HD(const LocalTensor<uint64_t>& dst, const LocalTensor<uint64_t>& src,
                              const TransDataTo5HDParams& params) {
  TransDataTo5HD<T>(reinterpret_cast<uint64_t*>(dst.npuciData), reinterpret_cast<uint64_t*>(src.npuciData), params);
}
template <class T>
NPUCI_API void TransDataTo5HD(const LocalTensor<T> (&dst)[16], const LocalTensor<T> (&src)[16],
                              const TransDataTo5HDParams& params) {
  uint64_t addresses[2][16];
  for (int i = 0; i < 16; ++i) {
    addresses[0][i] = dst[i].GetPhyAddr();
    addresses[1][i] = src[i].GetPhyAddr();
  }
  TransDataTo5HD<T>(addresses[0], addresses[1], params);
}

template <class T>
NPUCI_API void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src) {
  npuci::TransposeMatrices(dst, src, {});
}
template <class T>
NPUCI_API void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>&,
                         const TransposeParamsExt& params) {
  npuci::TransposeMatrices(dst, src, params);
}

#define NPUCI_BROADCAST(Name)                                                                          \
  template <class T, int32_t rank, int32_t axis, bool = false, class... Scratch>                       \
  NPUCI_API void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t dstShape[], \
                      const uint32_t srcShape[], const LocalTensor<Scratch>&...) {                     \
    npuci::Expand(dst, src, dstShape, srcShape, rank);                                                 \
  }
NPUCI_BROADCAST(Broadcast)
NPUCI_BROADCAST(BroadCast)

template <class T>
NPUCI_API void CreateVecIndex(LocalTensor<T> dst, const T& first, uint32_t count) {
  npuci::Progression(dst, first, 1, count);
}
template <class T>
NPUCI_API void CreateVecIndex(const LocalTensor<T>& dst, const T& first, npuci::Mask mask, uint8_t repeats,
                              uint16_t blockStride, uint8_t repeatStride) {
  npuci::Progression(dst, first, 1, {mask, true, repeats, {blockStride, repeatStride}});
}
template <class T>
NPUCI_API void Arange(const LocalTensor<T>& dst, const T first, const T step, int32_t count) {
  npuci::Progression(dst, first, step, count);
}
template <class T>
NPUCI_API void ArithProgression(const LocalTensor<T>& dst, const T first, const T step, int32_t count) {
  Arange(dst, first, step, count);
}

}  // namespace AscendC
