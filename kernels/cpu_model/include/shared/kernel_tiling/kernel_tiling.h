// The tiling structs of the high-level APIs, as a kernel sees them. The host's classes come from the same lists.
// Where the documentation leaves a struct opaque, it holds only the shape, which is all that the model needs.
#pragma once

#include <cstdint>

// clang-format off
#define NPUCI_FIELDS_TCubeTiling(X) \
  X(int32_t, usedCoreNum) X(int32_t, M) X(int32_t, N) X(int32_t, Ka) X(int32_t, Kb) X(int32_t, singleCoreM) \
  X(int32_t, singleCoreN) X(int32_t, singleCoreK) X(int32_t, baseM) X(int32_t, baseN) X(int32_t, baseK) \
  X(int32_t, depthA1) X(int32_t, depthB1) X(int32_t, stepM) X(int32_t, stepN) X(int32_t, isBias) \
  X(int32_t, transLength) X(int32_t, iterateOrder) X(int32_t, shareMode) X(int32_t, shareL1Size) \
  X(int32_t, shareL0CSize) X(int32_t, shareUbSize) X(int32_t, batchM) X(int32_t, batchN) X(int32_t, singleBatchM) \
  X(int32_t, singleBatchN) X(int32_t, stepKa) X(int32_t, stepKb) X(int32_t, depthAL1CacheUB) \
  X(int32_t, depthBL1CacheUB) X(int32_t, dbL0A) X(int32_t, dbL0B) X(int32_t, dbL0C) X(int32_t, ALayoutInfoB) \
  X(int32_t, ALayoutInfoS) X(int32_t, ALayoutInfoN) X(int32_t, ALayoutInfoG) X(int32_t, ALayoutInfoD) \
  X(int32_t, BLayoutInfoB) X(int32_t, BLayoutInfoS) X(int32_t, BLayoutInfoN) X(int32_t, BLayoutInfoG) \
  X(int32_t, BLayoutInfoD) X(int32_t, CLayoutInfoB) X(int32_t, CLayoutInfoS1) X(int32_t, CLayoutInfoN) \
  X(int32_t, CLayoutInfoG) X(int32_t, CLayoutInfoS2) X(int32_t, BatchNum) X(int32_t, mxTypePara)

#define NPUCI_FIELDS_SoftMaxTiling(X) \
  X(uint32_t, srcM) X(uint32_t, srcK) X(uint32_t, srcSize) X(uint32_t, outMaxM) X(uint32_t, outMaxK) \
  X(uint32_t, outMaxSize) X(uint32_t, splitM) X(uint32_t, splitK) X(uint32_t, splitSize) X(uint32_t, reduceM) \
  X(uint32_t, reduceK) X(uint32_t, reduceSize) X(uint32_t, rangeM) X(uint32_t, tailM) X(uint32_t, tailSplitSize) \
  X(uint32_t, tailReduceSize)

#define NPUCI_FIELDS_LayerNormTiling(X) \
  X(uint32_t, bLength) X(uint32_t, sLength) X(uint32_t, hLength) X(uint32_t, originalHLength) \
  X(uint32_t, inputXSize) X(uint32_t, meanVarSize) X(float, lastDimValueBack)

#define NPUCI_FIELDS_LayerNormSeparateTiling(X) \
  X(uint32_t, aLength) X(uint32_t, rLength) X(uint32_t, inputXSize) X(uint32_t, meanVarSize) X(float, rValueBack)

#define NPUCI_FIELDS_RmsNormTiling(X) \
  X(uint32_t, bLength) X(uint32_t, sLength) X(uint32_t, hLength) X(uint32_t, originalHLength) \
  X(float, reciprocalOfHLength)

#define NPUCI_FIELDS_TopkTiling(X) \
  X(int32_t, tmpLocalSize) X(int32_t, allDataSize) X(int32_t, innerDataSize)

#define NPUCI_FIELDS_LogSoftMaxTiling NPUCI_FIELDS_SoftMaxTiling

#define NPUCI_API_TILINGS(X) \
  X(TCubeTiling) X(SoftMaxTiling) X(LogSoftMaxTiling) X(LayerNormTiling) X(LayerNormSeparateTiling) X(RmsNormTiling) \
  X(TopkTiling)
// clang-format on

#define NPUCI_PLAIN_FIELD(type, name) type name = 0;
#define NPUCI_PLAIN_TILING(name)           \
  namespace AscendC::tiling {              \
  struct alignas(8) name {                 \
    NPUCI_FIELDS_##name(NPUCI_PLAIN_FIELD) \
  };                                       \
  }                                        \
  using AscendC::tiling::name;

NPUCI_API_TILINGS(NPUCI_PLAIN_TILING)
