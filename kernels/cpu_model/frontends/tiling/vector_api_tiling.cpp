#include "npuci/vector_api_tiling.h"

#include <algorithm>

namespace AscendC {
namespace {

using platform_ascendc::PlatformAscendC;

constexpr uint32_t kRepeatBytes = 256;
constexpr uint32_t kSortedPairBytes = 8;

// From npuArch 3510 on, intermediate results stay in registers.
bool NeedsScratch() { return PlatformAscendC(nullptr).GetCurNpuArch() == NpuArch::DAV_2201; }

uint32_t WholeBlocks(uint64_t bytes) { return (bytes + ONE_BLK_SIZE - 1) / ONE_BLK_SIZE * ONE_BLK_SIZE; }
uint32_t Elements(const ge::Shape& shape) { return std::max<int64_t>(shape.GetShapeSize(), 0); }
uint32_t Columns(const ge::Shape& shape) { return shape.GetDim(shape.GetDimNum() - 1); }
uint32_t Rows(const ge::Shape& shape) { return Elements(shape) / std::max(Columns(shape), 1U); }

// The least is `copies` of one repeat, and the most `copies` of the whole input.
void Scratch(uint32_t copies, uint64_t bytes, uint32_t& max, uint32_t& min) {
  min = (NeedsScratch() ? copies : std::min(copies, 1U)) * kRepeatBytes;
  max = NeedsScratch() ? std::max(min, copies * WholeBlocks(bytes)) : min;
}

// The least is `copies` of one row in float, and the most `copies` of all rows.
void RowScratch(uint32_t copies, const ge::Shape& shape, uint32_t& max, uint32_t& min) {
  min = NeedsScratch() ? copies * WholeBlocks(Columns(shape) * sizeof(float)) : kRepeatBytes;
  max = NeedsScratch() ? min * std::max(Rows(shape), 1U) : min;
}

// Softmax widens a 2-byte row to float, and keeps a block and a repeat for its reductions.
uint32_t SoftMaxRowBytes(const ge::Shape& shape, uint32_t floatCopies) {
  return floatCopies * Columns(shape) * sizeof(float) + ONE_BLK_SIZE + kRepeatBytes;
}

uint32_t PowerCopies(bool integer, uint32_t typeSize) { return integer ? 6 : typeSize == 2 ? 14 : 4; }

// One piece, since the model's softmax does not split rows.
template <class Tiling>
Tiling SoftMaxOf(const ge::Shape& shape, uint32_t typeSize) {
  Tiling tiling;
  tiling.srcM = tiling.splitM = tiling.outMaxM = tiling.reduceM = Rows(shape);
  tiling.srcK = tiling.splitK = Columns(shape);
  tiling.srcSize = tiling.splitSize = Elements(shape);
  tiling.outMaxK = tiling.reduceK = ONE_BLK_SIZE / std::max(typeSize, 1U);
  tiling.outMaxSize = tiling.reduceSize = tiling.outMaxM * tiling.outMaxK;
  tiling.rangeM = 1;
  return tiling;
}

}  // namespace

#define NPUCI_DEFINE_ELEMENTWISE(name, narrow, wide)                                                             \
  bool Get##name##MaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, bool, uint32_t& max, uint32_t& min) { \
    Scratch(typeSize < 4 ? narrow : wide, Elements(shape) * typeSize, max, min);                                 \
    return true;                                                                                                 \
  }                                                                                                              \
  void Get##name##TmpBufferFactorSize(uint32_t typeSize, uint32_t& liveNodes, uint32_t& extraBytes) {            \
    liveNodes = !NeedsScratch() ? 0 : typeSize < 4 ? narrow : wide;                                              \
    extraBytes = 0;                                                                                              \
  }
NPUCI_ELEMENTWISE_SCRATCH(NPUCI_DEFINE_ELEMENTWISE)

// Adding halves takes half the input, unless that may be overwritten or a row fits in one repeat.
#define NPUCI_DEFINE_REDUCTION(name)                                                                                 \
  void GetReduce##name##MaxMinTmpSize(const ge::Shape& shape, ge::DataType type, ReducePattern pattern, bool,        \
                                      bool reuse, uint32_t& max, uint32_t& min) {                                    \
    const bool shortRows = pattern == ReducePattern::AR && ge::GetSizeInBytes(Columns(shape), type) <= kRepeatBytes; \
    max = min = reuse || shortRows ? 0 : WholeBlocks(ge::GetSizeInBytes(Elements(shape), type) / 2);                 \
  }
NPUCI_REDUCTIONS(NPUCI_DEFINE_REDUCTION)

void GetPowerMaxMinTmpSize(const ge::Shape& base, const ge::Shape& exponent, bool integer, uint32_t typeSize, bool,
                           uint32_t& max, uint32_t& min) {
  Scratch(PowerCopies(integer, typeSize), std::max(Elements(base), Elements(exponent)) * typeSize, max, min);
}

void GetPowerTmpBufferFactorSize(bool, bool, bool integer, uint32_t typeSize, uint32_t& liveNodes,
                                 uint32_t& extraBytes) {
  liveNodes = NeedsScratch() ? PowerCopies(integer, typeSize) : 0;
  extraBytes = 0;
}

void GetBroadCastMaxMinTmpSize(const PlatformAscendC&, const ge::Shape&, const ge::Shape& destination, uint32_t, bool,
                               uint32_t& max, uint32_t& min) {
  Scratch(1, Rows(destination) * ONE_BLK_SIZE, max, min);
}

// Along the last axis it transposes 16 rows at a time, in float.
void GetCumSumMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, bool lastAxis, bool, uint32_t& max,
                            uint32_t& min) {
  RowScratch(lastAxis ? 2 : typeSize < 4, shape, max, min);
  if (lastAxis) max = std::max(max, min *= BLOCK_CUBE);
}

void GetDropOutMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, bool, uint32_t& max, uint32_t& min) {
  Scratch(1, Elements(shape) * typeSize, max, min);
}

// One partial sum for each repeat.
void GetSumMaxMinTmpSize(uint32_t count, uint32_t typeSize, bool, uint32_t& max, uint32_t& min) {
  max = min = WholeBlocks((count * typeSize + kRepeatBytes - 1) / kRepeatBytes * typeSize);
}

void GetMeanMaxMinTmpSize(uint32_t count, uint32_t typeSize, uint32_t sumTypeSize, bool reuse, uint32_t& max,
                          uint32_t& min) {
  GetSumMaxMinTmpSize(count, sumTypeSize, reuse, max, min);
  if (sumTypeSize > typeSize) max = min += WholeBlocks(count * sumTypeSize);
}

void GetAscendQuantMaxMinTmpSize(const ge::Shape& shape, uint32_t, uint32_t& max, uint32_t& min) {
  Scratch(1, Elements(shape) * sizeof(uint16_t), max, min);
}

void GetAscendDequantMaxMinTmpSize(const ge::Shape& shape, uint32_t, uint32_t& max, uint32_t& min) {
  RowScratch(2, shape, max, min);
}

void GetAscendAntiQuantMaxMinTmpSize(const ge::Shape& shape, const ge::Shape&, bool, ge::DataType, ge::DataType to,
                                     uint32_t& max, uint32_t& min) {
  RowScratch(to == ge::DT_BF16 ? 3 : 0, shape, max, min);
}

uint32_t GetConcatTmpSize(const PlatformAscendC&, uint32_t, uint32_t) { return 0; }
uint32_t GetSortTmpSize(const PlatformAscendC&, uint32_t count, uint32_t) { return count * kSortedPairBytes; }

void GetSortMaxMinTmpSize(const ge::Shape& shape, ge::DataType, ge::DataType, bool, const SortConfig&, uint32_t& max,
                          uint32_t& min) {
  max = min = WholeBlocks(Elements(shape) * kSortedPairBytes);
}

bool GetTopKMaxMinTmpSize(const PlatformAscendC&, int32_t inner, int32_t, bool, bool, TopKMode, bool, uint32_t,
                          uint32_t& max, uint32_t& min) {
  max = min = WholeBlocks(inner * kSortedPairBytes);
  return true;
}

bool GetTopKMaxMinTmpSize(int32_t inner, int32_t outer, int32_t, bool reuse, bool hasIndices, TopKMode mode,
                          bool largest, ge::DataType, const TopKConfig&, uint32_t& max, uint32_t& min) {
  return GetTopKMaxMinTmpSize(PlatformAscendC(nullptr), inner, outer, reuse, hasIndices, mode, largest, 0, max, min);
}

bool TopKTilingFunc(const PlatformAscendC&, int32_t inner, int32_t outer, int32_t, uint32_t typeSize, bool, TopKMode,
                    bool, npuci::host::TopkTilingResult tiling) {
  const int32_t pairs = inner * kSortedPairBytes / std::max(typeSize, 1U);
  tiling.Set({pairs, inner * outer, pairs});
  return true;
}

uint32_t GetSoftMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, bool) {
  return SoftMaxRowBytes(shape, typeSize < 4);
}
uint32_t GetSoftMaxMaxTmpSize(const ge::Shape& shape, uint32_t typeSize, bool reuse) {
  return Rows(shape) * GetSoftMaxMinTmpSize(shape, typeSize, reuse);
}
uint32_t GetLogSoftMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, bool reuse) {
  return GetSoftMaxMinTmpSize(shape, typeSize, reuse);
}
uint32_t GetLogSoftMaxMaxTmpSize(const ge::Shape& shape, uint32_t typeSize, bool reuse) {
  return GetSoftMaxMaxTmpSize(shape, typeSize, reuse);
}
uint32_t GetSoftMaxGradMinTmpSize(const ge::Shape& shape, uint32_t typeSize, bool, bool) {
  return SoftMaxRowBytes(shape, typeSize < 4 ? 3 : 1);
}
uint32_t GetSoftMaxGradMaxTmpSize(const ge::Shape& shape, uint32_t typeSize, bool front, bool reuse) {
  return Rows(shape) * GetSoftMaxGradMinTmpSize(shape, typeSize, front, reuse);
}
uint32_t GetSoftMaxFlashV2MinTmpSize(const ge::Shape& shape, uint32_t typeSize, uint32_t, bool, bool, bool) {
  return GetSoftMaxMinTmpSize(shape, typeSize, false);
}
uint32_t GetSoftMaxFlashV2MaxTmpSize(const ge::Shape& shape, uint32_t typeSize, uint32_t, bool, bool, bool) {
  return GetSoftMaxMaxTmpSize(shape, typeSize, false);
}

void SoftMaxTilingFunc(const ge::Shape& shape, uint32_t typeSize, uint32_t, npuci::host::SoftMaxTilingResult tiling) {
  tiling.Set(SoftMaxOf<SoftMaxTiling>(shape, typeSize));
}

void LogSoftMaxTilingFunc(const ge::Shape& shape, uint32_t typeSize, uint32_t,
                          npuci::host::LogSoftMaxTilingResult tiling) {
  tiling.Set(SoftMaxOf<LogSoftMaxTiling>(shape, typeSize));
}

void SoftMaxGradTilingFunc(const ge::Shape& shape, uint32_t typeSize, uint32_t, npuci::host::SoftMaxTilingResult tiling,
                           bool) {
  tiling.Set(SoftMaxOf<SoftMaxTiling>(shape, typeSize));
}

void SoftMaxFlashV2TilingFunc(const ge::Shape& shape, uint32_t, uint32_t sumTypeSize, uint32_t,
                              npuci::host::SoftMaxTilingResult tiling, bool, bool, bool) {
  tiling.Set(SoftMaxOf<SoftMaxTiling>(shape, sumTypeSize));
}

void GetLayerNormMaxMinTmpSize(const ge::Shape& shape, uint32_t, bool, uint32_t& max, uint32_t& min) {
  RowScratch(2, shape, max, min);
}
void GetLayerNormMaxMinTmpSize(const ge::Shape& shape, uint32_t, bool, bool, bool, uint32_t& max, uint32_t& min) {
  RowScratch(2, shape, max, min);
}
void GetNormalizeMaxMinTmpSize(const ge::Shape& shape, uint32_t, uint32_t, bool, bool, bool, uint32_t& max,
                               uint32_t& min) {
  RowScratch(2, shape, max, min);
}

void GetWelfordUpdateMaxMinTmpSize(const ge::Shape& shape, uint32_t, uint32_t, bool, bool, uint32_t& max,
                                   uint32_t& min) {
  Scratch(1, Elements(shape) * sizeof(float), max, min);
}

void GetWelfordFinalizeMaxMinTmpSize(const ge::Shape& shape, uint32_t, bool, uint32_t& max, uint32_t& min) {
  Scratch(2, Elements(shape) * sizeof(float), max, min);
}

bool GetRmsNormMaxMinTmpSize(const ge::Shape& shape, uint32_t, uint32_t& max, uint32_t& min, bool) {
  RowScratch(1, shape, max, min);
  return true;
}

// The shape is B, S and H, and then H without its padding.
void GetLayerNormNDTilingInfo(const ge::Shape& shape, uint32_t, uint32_t, bool,
                              npuci::host::LayerNormTilingResult tiling) {
  const uint32_t b = shape.GetDim(0), s = shape.GetDim(1), h = shape.GetDim(2), unpadded = Columns(shape);
  tiling.Set({b, s, h, unpadded, b * s * h, b * s, 1.0F / unpadded});
}

void GetLayerNormNDTilingInfo(const ge::Shape& shape, uint32_t, uint32_t, bool, bool,
                              npuci::host::LayerNormSeparateTilingResult tiling) {
  tiling.Set({Rows(shape), Columns(shape), Elements(shape), Rows(shape), 1.0F / Columns(shape)});
}

bool GetRmsNormTilingInfo(const ge::Shape& shape, const ge::Shape& unpadded, uint32_t, uint32_t,
                          npuci::host::RmsNormTilingResult tiling, bool) {
  const uint32_t b = shape.GetDim(0), s = shape.GetDim(1);
  tiling.Set({b, s, Columns(shape), Columns(unpadded), 1.0F / Columns(unpadded)});
  return true;
}

}  // namespace AscendC
