// Scratch sizes and tilings for the high-level vector APIs.
//
// The model's kernels need no scratch. The sizes are estimates of the vendor's, so that tiles come out alike.
#pragma once

#include "graph/tensor.h"
#include "npuci/api_options.h"
#include "npuci/api_tiling_data.h"
#include "tiling/platform/platform_ascendc.h"

// Each API with the copies of its input that it needs on npuArch 2201: for 2-byte elements, and for 4-byte ones.
// clang-format off
#define NPUCI_ELEMENTWISE_SCRATCH(X) \
  X(Acos, 6, 2) X(Acosh, 2, 1) X(Asin, 6, 2) X(Asinh, 3, 3) X(Atan, 12, 5) X(Atanh, 4, 1) X(Axpy, 4, 1) \
  X(Ceil, 2, 1) X(Clamp, 1, 1) X(Cos, 8, 3) X(Cosh, 6, 2) X(Digamma, 16, 7) X(Erf, 8, 3) X(Erfc, 16, 7) \
  X(Exp, 8, 3) X(Floor, 2, 0) X(Fmod, 8, 3) X(Frac, 4, 0) X(GeGLU, 4, 0) X(Lgamma, 13, 8) X(Log, 0, 0) \
  X(Log10, 0, 0) X(Log2, 2, 0) X(ReGlu, 6, 1) X(Round, 1, 0) X(Sigmoid, 1, 1) X(Sign, 3, 3) X(Sin, 8, 3) \
  X(Sinh, 4, 1) X(SwiGLU, 6, 0) X(Tan, 10, 4) X(Tanh, 4, 1) X(Trunc, 2, 1) X(Xor, 1, 1)
#define NPUCI_REDUCTIONS(X) X(All) X(Any) X(Max) X(Mean) X(Min) X(Prod) X(Sum)
// clang-format on

namespace AscendC {

using TensorShape = ge::Shape;
using TensorDataType = ge::DataType;

constexpr uint32_t BLOCK_CUBE = 16;
constexpr uint32_t ONE_BLK_SIZE = 32;
constexpr int32_t CUBE_MAX_SIZE = 256;

#define NPUCI_DECLARE_ELEMENTWISE(name, ...)                                                                          \
  bool Get##name##MaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, bool reuse, uint32_t& max, uint32_t& min); \
  void Get##name##TmpBufferFactorSize(uint32_t typeSize, uint32_t& liveNodes, uint32_t& extraBytes);
NPUCI_ELEMENTWISE_SCRATCH(NPUCI_DECLARE_ELEMENTWISE)

#define NPUCI_WITH_CONFIG(name)                                                                                    \
  inline bool Get##name##MaxMinTmpSize(const name##Config&, const ge::Shape& shape, uint32_t typeSize, bool reuse, \
                                       uint32_t& max, uint32_t& min) {                                             \
    return Get##name##MaxMinTmpSize(shape, typeSize, reuse, max, min);                                             \
  }                                                                                                                \
  inline void Get##name##TmpBufferFactorSize(const name##Config&, uint32_t typeSize, uint32_t& liveNodes,          \
                                             uint32_t& extraBytes) {                                               \
    Get##name##TmpBufferFactorSize(typeSize, liveNodes, extraBytes);                                               \
  }
NPUCI_WITH_CONFIG(Cos)
NPUCI_WITH_CONFIG(Sin)

// Unlike the others, it takes `reuse` last.
inline void GetSwiGLUMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, uint32_t& max, uint32_t& min,
                                   bool reuse) {
  GetSwiGLUMaxMinTmpSize(shape, typeSize, reuse, max, min);
}

#define NPUCI_DECLARE_REDUCTION(name)                                                                                \
  void GetReduce##name##MaxMinTmpSize(const ge::Shape& shape, ge::DataType type, ReducePattern pattern, bool padded, \
                                      bool reuse, uint32_t& max, uint32_t& min);
NPUCI_REDUCTIONS(NPUCI_DECLARE_REDUCTION)

void GetPowerMaxMinTmpSize(const ge::Shape& base, const ge::Shape& exponent, bool integer, uint32_t typeSize,
                           bool reuse, uint32_t& max, uint32_t& min);
void GetPowerTmpBufferFactorSize(bool baseIsTensor, bool exponentIsTensor, bool integer, uint32_t typeSize,
                                 uint32_t& liveNodes, uint32_t& extraBytes);
void GetBroadCastMaxMinTmpSize(const platform_ascendc::PlatformAscendC& platform, const ge::Shape& source,
                               const ge::Shape& destination, uint32_t typeSize, bool reuse, uint32_t& max,
                               uint32_t& min);

void GetCumSumMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, bool lastAxis, bool reuse, uint32_t& max,
                            uint32_t& min);
void GetDropOutMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, bool reuse, uint32_t& max, uint32_t& min);
void GetSumMaxMinTmpSize(uint32_t count, uint32_t typeSize, bool reuse, uint32_t& max, uint32_t& min);
void GetMeanMaxMinTmpSize(uint32_t count, uint32_t typeSize, uint32_t sumTypeSize, bool reuse, uint32_t& max,
                          uint32_t& min);

void GetAscendQuantMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, uint32_t& max, uint32_t& min);
void GetAscendDequantMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, uint32_t& max, uint32_t& min);
void GetAscendAntiQuantMaxMinTmpSize(const ge::Shape& shape, const ge::Shape& scales, bool transposed,
                                     ge::DataType from, ge::DataType to, uint32_t& max, uint32_t& min);

uint32_t GetConcatTmpSize(const platform_ascendc::PlatformAscendC& platform, uint32_t count, uint32_t typeSize);
uint32_t GetSortTmpSize(const platform_ascendc::PlatformAscendC& platform, uint32_t count, uint32_t typeSize);
void GetSortMaxMinTmpSize(const ge::Shape& shape, ge::DataType valueType, ge::DataType indexType, bool reuse,
                          const SortConfig& config, uint32_t& max, uint32_t& min);
bool GetTopKMaxMinTmpSize(const platform_ascendc::PlatformAscendC& platform, int32_t inner, int32_t outer, bool reuse,
                          bool hasIndices, TopKMode mode, bool largest, uint32_t typeSize, uint32_t& max,
                          uint32_t& min);
bool GetTopKMaxMinTmpSize(int32_t inner, int32_t outer, int32_t k, bool reuse, bool hasIndices, TopKMode mode,
                          bool largest, ge::DataType type, const TopKConfig& config, uint32_t& max, uint32_t& min);
bool TopKTilingFunc(const platform_ascendc::PlatformAscendC& platform, int32_t inner, int32_t outer, int32_t k,
                    uint32_t typeSize, bool hasIndices, TopKMode mode, bool largest,
                    npuci::host::TopkTilingResult tiling);

uint32_t GetSoftMaxMaxTmpSize(const ge::Shape& shape, uint32_t typeSize, bool reuse);
uint32_t GetSoftMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, bool reuse);
uint32_t GetLogSoftMaxMaxTmpSize(const ge::Shape& shape, uint32_t typeSize, bool reuse);
uint32_t GetLogSoftMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, bool reuse);
uint32_t GetSoftMaxGradMaxTmpSize(const ge::Shape& shape, uint32_t typeSize, bool front, bool reuse);
uint32_t GetSoftMaxGradMinTmpSize(const ge::Shape& shape, uint32_t typeSize, bool front, bool reuse);
uint32_t GetSoftMaxFlashV2MaxTmpSize(const ge::Shape& shape, uint32_t typeSize, uint32_t sumTypeSize, bool update,
                                     bool basicBlock = false, bool broadcast = false);
uint32_t GetSoftMaxFlashV2MinTmpSize(const ge::Shape& shape, uint32_t typeSize, uint32_t sumTypeSize, bool update,
                                     bool basicBlock = false, bool broadcast = false);
void SoftMaxTilingFunc(const ge::Shape& shape, uint32_t typeSize, uint32_t scratchBytes,
                       npuci::host::SoftMaxTilingResult tiling);
void LogSoftMaxTilingFunc(const ge::Shape& shape, uint32_t typeSize, uint32_t scratchBytes,
                          npuci::host::LogSoftMaxTilingResult tiling);
void SoftMaxGradTilingFunc(const ge::Shape& shape, uint32_t typeSize, uint32_t scratchBytes,
                           npuci::host::SoftMaxTilingResult tiling, bool front = false);
void SoftMaxFlashV2TilingFunc(const ge::Shape& shape, uint32_t typeSize, uint32_t sumTypeSize, uint32_t scratchBytes,
                              npuci::host::SoftMaxTilingResult tiling, bool update, bool basicBlock = false,
                              bool broadcast = false);

void GetLayerNormMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, bool reuse, uint32_t& max, uint32_t& min);
void GetLayerNormMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, bool reuse, bool rstd, bool onlyOutput,
                               uint32_t& max, uint32_t& min);
void GetLayerNormNDTilingInfo(const ge::Shape& shape, uint32_t scratchBytes, uint32_t typeSize, bool reuse,
                              npuci::host::LayerNormTilingResult tiling);
void GetLayerNormNDTilingInfo(const ge::Shape& shape, uint32_t scratchBytes, uint32_t typeSize, bool reuse, bool rstd,
                              npuci::host::LayerNormSeparateTilingResult tiling);
void GetNormalizeMaxMinTmpSize(const ge::Shape& shape, uint32_t gammaTypeSize, uint32_t typeSize, bool reuse, bool rstd,
                               bool onlyOutput, uint32_t& max, uint32_t& min);
void GetWelfordUpdateMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, uint32_t meanTypeSize, bool reuse,
                                   bool inPlace, uint32_t& max, uint32_t& min);
void GetWelfordFinalizeMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, bool reuse, uint32_t& max,
                                     uint32_t& min);
bool GetRmsNormMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, uint32_t& max, uint32_t& min,
                             bool basicBlock = false);
bool GetRmsNormTilingInfo(const ge::Shape& shape, const ge::Shape& unpadded, uint32_t scratchBytes, uint32_t typeSize,
                          npuci::host::RmsNormTilingResult tiling, bool basicBlock = false);

}  // namespace AscendC
