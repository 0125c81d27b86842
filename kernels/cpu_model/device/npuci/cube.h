// The cube unit's product in L0C, and its way out through the Fixpipe.
#pragma once

#include "npuci/cube_load.h"

enum QuantMode_t : uint8_t { NoQuant, F322F16, F322BF16, DEQF16, VDEQF16, QF322B8_PRE, VQF322B8_PRE, REQ8, VREQ8 };
enum : uint8_t { UFMode0, UFMode2 = 2, UFMode3 };  // The values of a unit flag.

namespace AscendC {

struct MmadParams {
  uint16_t m = 0, n = 0, k = 0;
  uint8_t unitFlag = 0;
  bool cmatrixSource = false, cmatrixInitVal = true, isBias = false, kDirectionAlign = false;
  // This hardware ignores the rest.
  bool enSsparse = false, enWinogradA = false, enWinogradB = false;
  int32_t fmOffset = 0;

  NPUCI_API MmadParams() = default;
  NPUCI_API MmadParams(uint16_t rows, uint16_t columns, uint16_t depth, uint8_t flag, bool fromBias, bool fromZero)
      : m(rows), n(columns), k(depth), unitFlag(flag), cmatrixSource(fromBias), cmatrixInitVal(fromZero) {}
  NPUCI_API MmadParams(uint16_t rows, uint16_t columns, uint16_t depth, bool accumulate, int32_t, bool, bool, bool)
      : m(rows), n(columns), k(depth), isBias(accumulate) {}
};

enum class HF32Mode { DISABLE, ENABLE };
enum class HF32TransMode { NEAREST_EVEN, NEAREST_ZERO };

enum class CO2Layout : uint8_t { NZ, ROW_MAJOR };
struct FixpipeConfig {
  CO2Layout format;
};
constexpr FixpipeConfig CFG_NZ{CO2Layout::NZ};
constexpr FixpipeConfig CFG_ROW_MAJOR{CO2Layout::ROW_MAJOR};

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
};

struct QuantParams {
  QuantMode_t quantPre;
  uint64_t deqScalar;

  NPUCI_API QuantParams(QuantMode_t mode = NoQuant, uint64_t scalar = 0) : quantPre(mode), deqScalar(scalar) {}
};

struct Nz2NdParams {
  bool nz2ndEn = false;
  uint16_t ndNum = 1, srcNdStride = 0, dstNdStride = 0, originalNSize = 0;

  NPUCI_API Nz2NdParams() = default;
  NPUCI_API Nz2NdParams(bool on, uint16_t count, uint16_t srcMatrix, uint16_t dstMatrix, uint16_t columns)
      : nz2ndEn(on), ndNum(count), srcNdStride(srcMatrix), dstNdStride(dstMatrix), originalNSize(columns) {}
};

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

  NPUCI_API FixpipeParamsV220 NpuciCurrentForm(uint32_t dstBytes) const {
    const Nz2NdParams& nd = nz2ndParams;
    const uint16_t rows = burstLen / 2, columns = nd.nz2ndEn ? nd.originalNSize : cburstNum * BLOCK_CUBE;
    const uint16_t src = ((rows + BLOCK_CUBE - 1) / BLOCK_CUBE + srcStride) * BLOCK_CUBE;
    const uint32_t dst = nd.nz2ndEn ? dstStride : dstStride + burstLen * dstBytes / 4;
    return FixpipeParamsV220(columns, rows, src, dst, reluEn, quantParams.quantPre, quantParams.deqScalar, nd.ndNum,
                             nd.srcNdStride, nd.dstNdStride, unitFlag);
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

// `bias` and `factors` may be null.
NPUCI_CALL void Multiply(const Tensor& c, const Tensor& a, const Tensor& b, const Tensor* bias,
                         const AscendC::MmadParams& params);
NPUCI_CALL void Drain(const Tensor& dst, const Tensor& src, const Tensor* factors,
                      const AscendC::FixpipeParamsV220& params, bool toNd);
// Takes from the core's registers what its parameters lack.
NPUCI_CALL void DrainAsSet(const Tensor& dst, const Tensor& src, const AscendC::DataCopyCO12DstParams& params);
NPUCI_CALL void SetDrainMatrices(uint16_t count, uint16_t srcStride, uint16_t dstStride);
NPUCI_CALL void SetDrainFactor(uint64_t factor);
NPUCI_CALL void SetDrainFactors(const Tensor& factors);
NPUCI_CALL void SetHf32(bool on);
NPUCI_CALL void SetHf32Ties(bool towardZero);

}  // namespace npuci::cube

namespace AscendC {

template <class C, class A, class B>
NPUCI_API void Mmad(const LocalTensor<C>& c, const LocalTensor<A>& a, const LocalTensor<B>& b,
                    const MmadParams& params) {
  if ASCEND_IS_AIC
    npuci::cube::Multiply(c, a, b, nullptr, params);
}
template <class C, class A, class B, class Bias>
NPUCI_API void Mmad(const LocalTensor<C>& c, const LocalTensor<A>& a, const LocalTensor<B>& b,
                    const LocalTensor<Bias>& bias, const MmadParams& params) {
  if ASCEND_IS_AIC
    npuci::cube::Multiply(c, a, b, &bias, params);
}

NPUCI_API void SetHF32Mode(bool on) {
  if ASCEND_IS_AIC
    npuci::cube::SetHf32(on);
}
NPUCI_API void SetHF32Mode(HF32Mode mode) { SetHF32Mode(mode == HF32Mode::ENABLE); }
NPUCI_API void SetHF32TransMode(bool towardZero) {
  if ASCEND_IS_AIC
    npuci::cube::SetHf32Ties(towardZero);
}
NPUCI_API void SetHF32TransMode(HF32TransMode mode) { SetHF32TransMode(mode == HF32TransMode::NEAREST_ZERO); }

// These set only the order in which the fractals of a product are finished.
NPUCI_API void SetMMLayoutTransform(bool) {}
NPUCI_API void SetMMRowMajor() {}
NPUCI_API void SetMMColumnMajor() {}
// The flags between cube and vector cores need no memory here.
NPUCI_API void SetSyncBaseAddr(uint64_t) {}

template <class T, class U, const FixpipeConfig& config = CFG_ROW_MAJOR>
NPUCI_API void Fixpipe(const npuci::TypedTensor<T>& dst, const LocalTensor<U>& src, const FixpipeParamsV220& params) {
  if ASCEND_IS_AIC
    npuci::cube::Drain(dst, src, nullptr, params, config.format == CO2Layout::ROW_MAJOR);
}
template <class T, class U, const FixpipeConfig& config = CFG_ROW_MAJOR>
NPUCI_API void Fixpipe(const npuci::TypedTensor<T>& dst, const LocalTensor<U>& src,
                       const LocalTensor<uint64_t>& factors, const FixpipeParamsV220& params) {
  if ASCEND_IS_AIC
    npuci::cube::Drain(dst, src, &factors, params, config.format == CO2Layout::ROW_MAJOR);
}

template <class T, class U>
NPUCI_API void Fixpipe(const npuci::TypedTensor<T>& dst, const LocalTensor<U>& src, const FixpipeParams<U>& params) {
  if ASCEND_IS_AIC
    npuci::cube::Drain(dst, src, nullptr, params.NpuciCurrentForm(sizeof(T)), params.nz2ndParams.nz2ndEn);
}
template <class T, class U>
NPUCI_API void Fixpipe(const npuci::TypedTensor<T>& dst, const LocalTensor<U>& src,
                       const LocalTensor<uint64_t>& factors, const FixpipeParams<U>& params) {
  if ASCEND_IS_AIC
    npuci::cube::Drain(dst, src, &factors, params.NpuciCurrentForm(sizeof(T)), params.nz2ndParams.nz2ndEn);
}

template <class T, class U>
NPUCI_API void DataCopy(const npuci::TypedTensor<T>& dst, const LocalTensor<U>& src,
                        const DataCopyCO12DstParams& params) {
  if ASCEND_IS_AIC
    npuci::cube::DrainAsSet(dst, src, params);
}
NPUCI_API void SetFixpipeNz2ndFlag(uint16_t count, uint16_t srcStride, uint16_t dstStride) {
  if ASCEND_IS_AIC
    npuci::cube::SetDrainMatrices(count, srcStride, dstStride);
}
NPUCI_API void SetFixpipePreQuantFlag(uint64_t factor) {
  if ASCEND_IS_AIC
    npuci::cube::SetDrainFactor(factor);
}
template <class T, bool forRelu = false>
NPUCI_API void SetFixPipeConfig(const LocalTensor<T>& factors, bool = false) {
  if constexpr (g_coreType == AIC && !forRelu) npuci::cube::SetDrainFactors(factors);
}
template <class T>
NPUCI_API void SetFixPipeConfig(const LocalTensor<T>&, const LocalTensor<T>& factors, bool = false) {
  SetFixPipeConfig(factors);
}

}  // namespace AscendC
