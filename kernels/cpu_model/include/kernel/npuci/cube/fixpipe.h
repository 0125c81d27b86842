// The way out of L0C, through the Fixpipe: to global memory, to L1 or, on npuArch 3510, to a vector core's UB.
#pragma once

#include "npuci/cube/stage.h"

// Each mode that scales comes with a V form, which has a factor for each column. The arguments are its two types.
// clang-format off
#define NPUCI_QUANT_MODES(X) \
  X(DEQF16, kInt32, kHalf) X(QF322B8_PRE, kFloat, kInt8) X(REQ8, kInt32, kInt8) X(QF322FP8_PRE, kFloat, kFloat8E4M3) \
  X(QF322HIF8_PRE, kFloat, kHiFloat8) X(QF322HIF8_PRE_HYBRID, kFloat, kHiFloat8) X(QS322BF16_PRE, kInt32, kBfloat16) \
  X(QF322F16_PRE, kFloat, kHalf) X(QF322BF16_PRE, kFloat, kBfloat16) X(QF322F32_PRE, kFloat, kFloat)
// clang-format on
#define NPUCI_X(name, from, to) name, V##name,
enum QuantMode_t : uint8_t { NoQuant, F322F16, F322BF16, NPUCI_QUANT_MODES(NPUCI_X) };
#undef NPUCI_X

namespace AscendC {

enum class ReluMode { NO_RELU, NORMAL_RELU, SCALAR_RELU, VECTOR_RELU };
enum class ClipReluMode { NOCLIP_RELU, CLIP_RELU };

enum class CO2Layout : uint8_t { NZ, ROW_MAJOR, COLUMN_MAJOR };
struct FixpipeConfig {
  CO2Layout format;
  bool isToUB = false;
};
constexpr FixpipeConfig CFG_NZ{CO2Layout::NZ};
constexpr FixpipeConfig CFG_ROW_MAJOR{CO2Layout::ROW_MAJOR};
constexpr FixpipeConfig CFG_COLUMN_MAJOR{CO2Layout::COLUMN_MAJOR};

}  // namespace AscendC

namespace npuci {

// What every form of Fixpipe comes to. The source's strides count rows of 16 elements, and the destination's elements.
struct Drainage {
  AscendC::CO2Layout layout;
  int64_t rows, columns, srcStride, dstStride;
  QuantMode_t mode;
  uint64_t factor;
  bool relu, splitsChannels;
  uint8_t unitFlag;
  int64_t matrices = 1, srcMatrix = 0, dstMatrix = 0, srcRow = 1;
  enum Share : uint8_t { kWhole, kByRows, kByColumns } share = kWhole;  // Between the UBs of two vector cores.
  int subBlock = 0;
};

}  // namespace npuci

namespace AscendC {

struct FixpipeParamsV220 {
  uint16_t nSize = 0, mSize = 0, srcStride = 0;
  uint32_t dstStride = 0;
  bool reluEn = false;
  QuantMode_t quantPre = NoQuant;
  uint64_t deqScalar = 0;
  uint16_t ndNum = 1, srcNdStride = 0, dstNdStride = 0;
  uint8_t unitFlag = 0;
  bool isChannelSplit = false;

  NPUCI_API FixpipeParamsV220() = default;
  NPUCI_API FixpipeParamsV220(uint16_t n, uint16_t m, uint16_t src, uint32_t dst, bool relu,
                              QuantMode_t quant = NoQuant, int64_t scalar = 0, uint16_t count = 1,
                              uint16_t srcMatrix = 0, uint16_t dstMatrix = 0, uint8_t flag = 0, bool split = false)
      : nSize(n),
        mSize(m),
        srcStride(src),
        dstStride(dst),
        reluEn(relu),
        quantPre(quant),
        deqScalar(scalar),
        ndNum(count),
        srcNdStride(srcMatrix),
        dstNdStride(dstMatrix),
        unitFlag(flag),
        isChannelSplit(split) {}

  NPUCI_API npuci::Drainage NpuciDrainage(CO2Layout layout, int dstBits) const {
    const bool nz = layout == CO2Layout::NZ;
    return {layout,
            mSize,
            nSize,
            srcStride,
            int64_t{dstStride} * (nz ? 256 / dstBits : 1),
            quantPre,
            deqScalar,
            reluEn,
            isChannelSplit,
            unitFlag,
            nz ? 1 : ndNum,
            srcNdStride * BLOCK_CUBE,
            dstNdStride};
  }
};
using FixpipeParamsM300 = FixpipeParamsV220;

struct QuantParams {
  QuantMode_t quantPre;
  uint64_t deqScalar;

  NPUCI_API QuantParams(QuantMode_t mode = NoQuant, uint64_t scalar = 0) : quantPre(mode), deqScalar(scalar) {}
};

struct Nz2NdParams {
  bool nz2ndEn = false;
  uint16_t ndNum = 1, srcNdStride = 0, originalNSize = 0;
  npuci::Widened<uint32_t> dstNdStride = 0;

  NPUCI_API Nz2NdParams() = default;
  NPUCI_API Nz2NdParams(uint16_t count, uint16_t srcMatrix, uint32_t dstMatrix)
      : ndNum(count), srcNdStride(srcMatrix), dstNdStride(dstMatrix) {}
  NPUCI_API Nz2NdParams(bool on, uint16_t count, uint16_t srcMatrix, uint16_t dstMatrix, uint16_t columns)
      : nz2ndEn(on), ndNum(count), srcNdStride(srcMatrix), originalNSize(columns), dstNdStride(dstMatrix) {}
};

struct Nz2DnParams {
  uint16_t dnNum, srcNzMatrixStride;
  uint32_t dstDnMatrixStride;
  uint16_t srcNzC0Stride;

  NPUCI_API Nz2DnParams(uint16_t count = 1, uint16_t srcMatrix = 0, uint32_t dstMatrix = 0, uint16_t srcRow = 0)
      : dnNum(count), srcNzMatrixStride(srcMatrix), dstDnMatrixStride(dstMatrix), srcNzC0Stride(srcRow) {}
};

template <CO2Layout layout = CO2Layout::ROW_MAJOR>
struct FixpipeParamsArch3510 {
  uint16_t nSize, mSize, srcStride;
  uint32_t dstStride;
  QuantMode_t quantPre = NoQuant;
  uint64_t deqScalar = 0;
  bool reluEn = false, subBlockId = false, isChannelSplit = false;
  uint8_t unitFlag = 0, dualDstCtl = 0;
  ReluMode preReluMode = ReluMode::NO_RELU;
  ClipReluMode preClipReluMode = ClipReluMode::NOCLIP_RELU;
  uint64_t reluScalar = 0, vectorRelu = 0;
  std::conditional_t<layout == CO2Layout::NZ, uint8_t,
                     std::conditional_t<layout == CO2Layout::ROW_MAJOR, Nz2NdParams, Nz2DnParams>>
      params{};

  NPUCI_API FixpipeParamsArch3510(uint16_t n = 0, uint16_t m = 0, uint16_t src = 0, uint32_t dst = 0)
      : nSize(n), mSize(m), srcStride(src), dstStride(dst) {}

  NPUCI_API npuci::Drainage NpuciDrainage(CO2Layout, int) const {
    npuci::Drainage all{layout,   mSize,     nSize,  srcStride,      dstStride,
                        quantPre, deqScalar, reluEn, isChannelSplit, unitFlag};
    if (preReluMode > ReluMode::NORMAL_RELU || preClipReluMode != ClipReluMode::NOCLIP_RELU)
      npuci::cube::Lacks("Fixpipe with a leaky or clipped ReLU");
    all.relu |= preReluMode == ReluMode::NORMAL_RELU;
    all.share = static_cast<npuci::Drainage::Share>(dualDstCtl), all.subBlock = subBlockId;
    if constexpr (layout == CO2Layout::ROW_MAJOR) {
      all.matrices = params.ndNum, all.srcMatrix = params.srcNdStride, all.dstMatrix = params.dstNdStride;
    } else if constexpr (layout == CO2Layout::COLUMN_MAJOR) {
      all.matrices = params.dnNum, all.srcMatrix = params.srcNzMatrixStride, all.dstMatrix = params.dstDnMatrixStride;
      all.srcRow = params.srcNzC0Stride;
    }
    return all;
  }
};
template <CO2Layout layout = CO2Layout::ROW_MAJOR>
using FixpipeParamsC310 = FixpipeParamsArch3510<layout>;

// The older form counts columns of fractals, their length in blocks, and the gaps between them.
template <class T = int32_t>
struct FixpipeParams {
  uint16_t cburstNum, burstLen, srcStride;
  uint32_t dstStride;
  QuantParams quantParams;
  Nz2NdParams nz2ndParams;
  bool reluEn = false;
  uint8_t unitFlag = 0;

  NPUCI_API FixpipeParams(uint16_t count = 1, uint16_t length = 1, uint16_t srcGap = 0, uint32_t dstGap = 0)
      : cburstNum(count), burstLen(length), srcStride(srcGap), dstStride(dstGap) {}

  NPUCI_API npuci::Drainage NpuciDrainage(CO2Layout, int dstBits) const {
    const Nz2NdParams& nd = nz2ndParams;
    const uint16_t rows = burstLen / 2, columns = nd.nz2ndEn ? nd.originalNSize : cburstNum * BLOCK_CUBE;
    const uint16_t src = ((rows + BLOCK_CUBE - 1) / BLOCK_CUBE + srcStride) * BLOCK_CUBE;
    const uint32_t dst = nd.nz2ndEn ? dstStride : dstStride + burstLen * dstBits / 32;
    return FixpipeParamsV220(columns, rows, src, dst, reluEn, quantParams.quantPre, quantParams.deqScalar, nd.ndNum,
                             nd.srcNdStride, nd.dstNdStride, unitFlag)
        .NpuciDrainage(nd.nz2ndEn ? CO2Layout::ROW_MAJOR : CO2Layout::NZ, dstBits);
  }
};

struct DataCopyCO12DstParams {
  uint16_t nSize = 0, mSize = 0;
  uint32_t dstStride = 0;
  uint16_t srcStride = 0;
  QuantMode_t quantPre = NoQuant;
  uint8_t reluPre = 0;
  bool channelSplit = false, nz2ndEn = false;
  uint8_t unitFlag = 0, sid = 0, clipReluPre = 0, eltWiseOp = 0;

  NPUCI_API DataCopyCO12DstParams() = default;
  NPUCI_API DataCopyCO12DstParams(uint16_t n, uint16_t m, uint32_t dst, uint16_t src, QuantMode_t quant, uint8_t relu,
                                  bool split, bool toNd)
      : nSize(n),
        mSize(m),
        dstStride(dst),
        srcStride(src),
        quantPre(quant),
        reluPre(relu),
        channelSplit(split),
        nz2ndEn(toNd) {}
};

}  // namespace AscendC

namespace npuci::cube {

// `factors` may be null.
NPUCI_CUBE_CALL void Drain(const Tensor& dst, const Tensor& src, const Tensor* factors, const Drainage& drainage);
// Takes from the core's registers what its parameters lack.
NPUCI_CUBE_CALL void DrainAsSet(const Tensor& dst, const Tensor& src, const AscendC::DataCopyCO12DstParams& params);
NPUCI_CUBE_CALL void SetDrainMatrices(uint16_t count, uint16_t srcStride, uint32_t dstStride);
NPUCI_CUBE_CALL void SetDrainFactor(uint64_t factor);
// Null leaves the factors as they are.
NPUCI_CUBE_CALL void SetDrainFactors(const Tensor* factors, bool clearsUnitFlags);

}  // namespace npuci::cube

namespace AscendC {

// The arguments are the type of the parameters.
#define NPUCI_FIXPIPE(...)                                                                                         \
  template <class T, class U, const FixpipeConfig& config = CFG_ROW_MAJOR>                                         \
  NPUCI_API void Fixpipe(const npuci::TypedTensor<T>& dst, const LocalTensor<U>& src, const __VA_ARGS__& params) { \
    if ASCEND_IS_AIC                                                                                               \
      npuci::cube::Drain(dst, src, nullptr, params.NpuciDrainage(config.format, npuci::kBitsOf<T>));               \
  }                                                                                                                \
  template <class T, class U, const FixpipeConfig& config = CFG_ROW_MAJOR>                                         \
  NPUCI_API void Fixpipe(const npuci::TypedTensor<T>& dst, const LocalTensor<U>& src,                              \
                         const LocalTensor<uint64_t>& factors, const __VA_ARGS__& params) {                        \
    if ASCEND_IS_AIC                                                                                               \
      npuci::cube::Drain(dst, src, &factors, params.NpuciDrainage(config.format, npuci::kBitsOf<T>));              \
  }
NPUCI_FIXPIPE(FixpipeParamsV220)
NPUCI_FIXPIPE(FixpipeParams<U>)
NPUCI_FIXPIPE(FixpipeParamsArch3510<config.format>)

template <class T, class U>
NPUCI_API void DataCopy(const npuci::TypedTensor<T>& dst, const LocalTensor<U>& src,
                        const DataCopyCO12DstParams& params) {
  if ASCEND_IS_AIC
    npuci::cube::DrainAsSet(dst, src, params);
}
NPUCI_API void SetFixpipeNz2ndFlag(uint16_t count, uint16_t srcStride, npuci::Widened<uint32_t> dstStride) {
  if ASCEND_IS_AIC
    npuci::cube::SetDrainMatrices(count, srcStride, dstStride);
}
NPUCI_API void SetFixpipePreQuantFlag(uint64_t factor) {
  if ASCEND_IS_AIC
    npuci::cube::SetDrainFactor(factor);
}
template <class T, bool forRelu = false>
NPUCI_API void SetFixPipeConfig(const LocalTensor<T>& factors, bool clearsUnitFlags = false) {
  if ASCEND_IS_AIC
    npuci::cube::SetDrainFactors(forRelu ? nullptr : &factors, clearsUnitFlags);
}
template <class T>
NPUCI_API void SetFixPipeConfig(const LocalTensor<T>&, const LocalTensor<T>& factors, bool clearsUnitFlags = false) {
  SetFixPipeConfig(factors, clearsUnitFlags);
}

}  // namespace AscendC
