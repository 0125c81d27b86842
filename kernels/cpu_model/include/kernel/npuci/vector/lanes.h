// Which lanes a vector instruction works on: a count, or a mask with repeats and strides.
#pragma once

#include "npuci/memory/tensor.h"

namespace npuci {

// The two spellings of a mask parameter: a number of leading lanes, or 128 bits.
struct Mask {
  uint64_t words[2];
  bool bitwise;

  template <class T, std::enable_if_t<kIsNumber<T>, int> = 0>
  NPUCI_API Mask(T lanes) : words{static_cast<uint64_t>(lanes), 0}, bitwise(false) {}
  NPUCI_API Mask(const uint64_t* bits) : words{bits[0], bits[1]}, bitwise(true) {}
};

// In blocks, from start to start.
struct Stride {
  uint32_t block, repeat;
};

struct Lanes {
  enum Form : uint8_t { kCount, kLeading, kBitwise };

  Form form;
  bool setsMask;  // Otherwise the core's mask register holds.
  uint32_t repeats;
  uint64_t mask[2];
  Stride strides[3];  // Of the destination, then of each source. A count means contiguous operands.

  NPUCI_API Lanes(int64_t count, bool setMask = true)
      : form(kCount), setsMask(setMask), repeats(1), mask{static_cast<uint64_t>(count), 0} {}
  NPUCI_API Lanes(const Mask& given, bool setMask, uint32_t repeatTime, Stride dst, Stride src0 = {}, Stride src1 = {})
      : form(given.bitwise ? kBitwise : kLeading),
        setsMask(setMask),
        repeats(repeatTime),
        mask{given.words[0], given.words[1]},
        strides{dst, src0, src1} {}
};

NPUCI_CALL void SetMaskMode(bool counter);
NPUCI_CALL void SetMask(const Mask& mask);

}  // namespace npuci

namespace AscendC {

struct UnaryRepeatParams {
  uint32_t blockNumber = DEFAULT_BLK_NUM;
  uint16_t dstBlkStride = 1, srcBlkStride = 1;
  uint8_t dstRepStride = 8, srcRepStride = 8;
  bool repeatStrideMode = false, strideSizeMode = false, halfBlock = false;

  NPUCI_API UnaryRepeatParams() = default;
  NPUCI_API UnaryRepeatParams(uint16_t dstBlk, uint16_t srcBlk, uint8_t dstRep, uint8_t srcRep, bool useHalf = false)
      : dstBlkStride(dstBlk), srcBlkStride(srcBlk), dstRepStride(dstRep), srcRepStride(srcRep), halfBlock(useHalf) {}

  NPUCI_API npuci::Lanes NpuciLanes(const npuci::Mask& mask, bool setMask, uint8_t repeats) const {
    return {mask, setMask, repeats, {dstBlkStride, dstRepStride}, {srcBlkStride, srcRepStride}};
  }
};

struct BinaryRepeatParams {
  uint32_t blockNumber = DEFAULT_BLK_NUM;
  uint8_t dstBlkStride = 1, src0BlkStride = 1, src1BlkStride = 1;
  uint8_t dstRepStride = 8, src0RepStride = 8, src1RepStride = 8;
  bool repeatStrideMode = false, strideSizeMode = false;

  NPUCI_API BinaryRepeatParams() = default;
  NPUCI_API BinaryRepeatParams(uint8_t dstBlk, uint8_t src0Blk, uint8_t src1Blk, uint8_t dstRep, uint8_t src0Rep,
                               uint8_t src1Rep)
      : dstBlkStride(dstBlk),
        src0BlkStride(src0Blk),
        src1BlkStride(src1Blk),
        dstRepStride(dstRep),
        src0RepStride(src0Rep),
        src1RepStride(src1Rep) {}

  NPUCI_API npuci::Lanes NpuciLanes(const npuci::Mask& mask, bool setMask, uint8_t repeats) const {
    return {mask,
            setMask,
            repeats,
            {dstBlkStride, dstRepStride},
            {src0BlkStride, src0RepStride},
            {src1BlkStride, src1RepStride}};
  }
};

enum class MaskMode : uint8_t { NORMAL, COUNTER };

NPUCI_API void SetMaskCount() { npuci::SetMaskMode(true); }
NPUCI_API void SetMaskNorm() { npuci::SetMaskMode(false); }
template <class T, MaskMode = MaskMode::NORMAL>
NPUCI_API void SetVectorMask(uint64_t high, uint64_t low) {
  const uint64_t bits[] = {low, high};
  npuci::SetMask(bits);
}
template <class T, MaskMode mode = MaskMode::NORMAL>
NPUCI_API void SetVectorMask(int32_t lanes) {
  if constexpr (mode == MaskMode::COUNTER) {
    SetVectorMask<T>(0, lanes);
  } else {
    npuci::SetMask(lanes);
  }
}
NPUCI_API void ResetMask() { SetVectorMask<half>(FULL_MASK, FULL_MASK); }

struct AscendCUtils {
  template <class T, bool isSetMask = true, class... Words>
  NPUCI_API static void SetMask(Words... words) {
    if constexpr (isSetMask) SetVectorMask<T>(words...);
  }
  NPUCI_API static void ResetMask() { AscendC::ResetMask(); }
  NPUCI_API static constexpr int32_t GetC0Size() { return ONE_BLK_SIZE; }
  NPUCI_API static constexpr int32_t GetC0Count(int32_t elementBytes) { return GetC0Size() / elementBytes; }
};

}  // namespace AscendC

NPUCI_API void set_mask_count() { AscendC::SetMaskCount(); }
NPUCI_API void set_mask_norm() { AscendC::SetMaskNorm(); }
NPUCI_API void set_vector_mask(uint64_t high, uint64_t low) { AscendC::SetVectorMask<half>(high, low); }
