// The way to the cube unit: from global memory through L1, in fractals of 16 rows by 32 bytes, to L0A and L0B.
#pragma once

#include "npuci/copy.h"
#include "npuci/system.h"

enum pad_t { PAD_NONE };

namespace AscendC {

enum class BlockMode : uint8_t {
  BLOCK_MODE_NORMAL,
  BLOCK_MODE_MATRIX,
  BLOCK_MODE_VECTOR,
  BLOCK_MODE_SMALL_CHANNEL,
  BLOCK_MODE_DEPTHWISE
};
enum class DeqScale : uint8_t { DEQ_NONE, DEQ, VDEQ, DEQ8, VDEQ8, DEQ16, VDEQ16 };

// For the path from L0C to UB of older SoCs. Headers that serve those too name it.
struct DataCopyEnhancedParams {
  BlockMode blockMode = BlockMode::BLOCK_MODE_NORMAL;
  DeqScale deqScale = DeqScale::DEQ_NONE;
  uint64_t deqValue = 0, padValue = 0, deqTensorAddr = 0;
  uint8_t sidStoreMode = 0;
  bool isRelu = false;
  pad_t padMode = PAD_NONE;

  NPUCI_API DataCopyEnhancedParams() = default;
  NPUCI_API DataCopyEnhancedParams(BlockMode, DeqScale, uint64_t, uint8_t, bool, pad_t, uint64_t) {}
};

struct Nd2NzParams {
  uint16_t ndNum = 0, nValue = 0, dValue = 0, srcNdMatrixStride = 0, srcDValue = 0;
  uint16_t dstNzC0Stride = 0, dstNzNStride = 0, dstNzMatrixStride = 0;

  NPUCI_API Nd2NzParams() = default;
  NPUCI_API Nd2NzParams(uint16_t count, uint16_t rows, uint16_t columns, uint16_t srcMatrix, uint16_t srcRow,
                        uint16_t dstColumns, uint16_t dstRow, uint16_t dstMatrix)
      : ndNum(count),
        nValue(rows),
        dValue(columns),
        srcNdMatrixStride(srcMatrix),
        srcDValue(srcRow),
        dstNzC0Stride(dstColumns),
        dstNzNStride(dstRow),
        dstNzMatrixStride(dstMatrix) {}
};

struct Nz2NdParamsFull {
  uint16_t ndNum = 1, nValue = 0, dValue = 0, srcNdMatrixStride = 1, srcNStride = 0;
  uint16_t dstDStride = 0, dstNdMatrixStride = 1;

  NPUCI_API Nz2NdParamsFull() = default;
  NPUCI_API Nz2NdParamsFull(uint16_t count, uint16_t rows, uint16_t columns, uint16_t srcMatrix, uint16_t srcColumns,
                            uint16_t dstRow, uint16_t dstMatrix)
      : ndNum(count),
        nValue(rows),
        dValue(columns),
        srcNdMatrixStride(srcMatrix),
        srcNStride(srcColumns),
        dstDStride(dstRow),
        dstNdMatrixStride(dstMatrix) {}
};

struct LoadData2DParams {
  uint16_t startIndex = 0, srcStride = 0, dstGap = 0;
  uint8_t repeatTimes = 0, sid = 0, addrMode = 0;
  bool ifTranspose = false;

  NPUCI_API LoadData2DParams() = default;
  NPUCI_API LoadData2DParams(uint16_t start, uint8_t repeats, uint16_t stride, uint8_t, uint16_t gap, bool transpose,
                             uint8_t backwards)
      : startIndex(start),
        srcStride(stride),
        dstGap(gap),
        repeatTimes(repeats),
        addrMode(backwards),
        ifTranspose(transpose) {}
};
using LoadData2dParams = LoadData2DParams;

struct LoadData2dTransposeParams {
  uint16_t startIndex = 0, srcStride = 0, dstGap = 0, dstFracGap = 0;
  uint8_t repeatTimes = 0, addrMode = 0;

  NPUCI_API LoadData2dTransposeParams() = default;
  NPUCI_API LoadData2dTransposeParams(uint16_t start, uint8_t repeats, uint16_t stride, uint16_t gap,
                                      uint16_t fractalGap, uint8_t backwards = 0)
      : startIndex(start),
        srcStride(stride),
        dstGap(gap),
        dstFracGap(fractalGap),
        repeatTimes(repeats),
        addrMode(backwards) {}
};

template <class T>
struct InitConstValueParams {
  uint16_t repeatTimes = 0, blockNum = 0, dstGap = 0;
  T initValue = 0;

  NPUCI_API InitConstValueParams() = default;
  NPUCI_API InitConstValueParams(uint16_t repeats, uint16_t blocks, uint16_t gap, T value)
      : repeatTimes(repeats), blockNum(blocks), dstGap(gap), initValue(value) {}
};

struct LoadDataRepeatParam {
  uint16_t repeatStride;
  uint8_t repeatTime, repeatMode;

  NPUCI_API LoadDataRepeatParam(uint16_t stride = 0, uint8_t repeats = 1, uint8_t mode = 0)
      : repeatStride(stride), repeatTime(repeats), repeatMode(mode) {}
};

struct IsResetLoad3dConfig {
  bool isSetFMatrix = true, isSetPadding = true;
};
constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG;

enum class FmatrixMode : uint8_t { FMATRIX_LEFT, FMATRIX_RIGHT };

}  // namespace AscendC

namespace npuci {

// The part of a feature map's image-to-column matrix that a 3D load takes.
struct Window {
  uint16_t channelSize = 0, kExtension = 0, mExtension = 0, kStartPt = 0, mStartPt = 0;
  uint8_t strideW = 1, strideH = 1, filterW = 1, filterH = 1, dilationFilterW = 1, dilationFilterH = 1;
  bool enTranspose = false, enSmallK = false, filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
};

NPUCI_CALL void NdToNz(const Tensor& dst, const Tensor& src, const AscendC::Nd2NzParams& params);
NPUCI_CALL void CopyNzToNd(const Tensor& dst, const Tensor& src, const AscendC::Nz2NdParamsFull& params);

// A kernel that calls into this namespace needs cube cores. So only its build for them may do so.
namespace cube {

NPUCI_CALL void LoadFractals(const Tensor& dst, const Tensor& src, const AscendC::LoadData2DParams& params);
NPUCI_CALL void LoadSquares(const Tensor& dst, const Tensor& src, const AscendC::LoadData2dTransposeParams& params);
NPUCI_CALL void LoadWindow(const Tensor& dst, const Tensor& src, const Window& window);
NPUCI_CALL void LoadHalfBias(const Tensor& dst, const Tensor& src, const AscendC::DataCopyParams& params);
NPUCI_CALL void FillBlocks(const Tensor& dst, const AscendC::InitConstValueParams<uint64_t>& params);
NPUCI_CALL void SetFeatureMap(bool right, uint16_t height, uint16_t width, const uint8_t* padding);
NPUCI_CALL void SetWindowPadding(uint64_t value);

}  // namespace cube
}  // namespace npuci

namespace AscendC {

template <class T>
struct LoadData3DParamsV2 : npuci::Window {
  uint8_t padList[4] = {};
  uint16_t l1H = 0, l1W = 0;
  T padValue = 0;

  NPUCI_API LoadData3DParamsV2() = default;
  NPUCI_API LoadData3DParamsV2(const uint8_t padding[4], uint16_t height, uint16_t width, uint16_t channels, uint16_t k,
                               uint16_t m, uint16_t kStart, uint16_t mStart, uint8_t stepW, uint8_t stepH,
                               uint8_t sizeW, uint8_t sizeH, uint8_t dilationW, uint8_t dilationH, bool transpose,
                               bool smallK, T value, bool wide = false, bool tall = false, bool right = false)
      : Window{channels, k,         m,         kStart,    mStart, stepW, stepH, sizeW,
               sizeH,    dilationW, dilationH, transpose, smallK, wide,  tall,  right},
        padList{padding[0], padding[1], padding[2], padding[3]},
        l1H(height),
        l1W(width),
        padValue(value) {}
};

struct LoadData3DParamsV2Pro {
  uint16_t channelSize = 0;
  bool enTranspose = false, enSmallK = false, filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
  uint64_t extConfig = 0, filterConfig = 0x010101010101;

  NPUCI_API LoadData3DParamsV2Pro() = default;
  NPUCI_API LoadData3DParamsV2Pro(uint16_t channels, bool transpose, bool smallK, bool wide, bool tall, bool right,
                                  uint64_t extents, uint64_t filter)
      : channelSize(channels),
        enTranspose(transpose),
        enSmallK(smallK),
        filterSizeW(wide),
        filterSizeH(tall),
        fMatrixCtrl(right),
        extConfig(extents),
        filterConfig(filter) {}
};

template <class T>
NPUCI_API void DataCopy(const LocalTensor<T>& dst, const npuci::TypedTensor<T>& src, const Nd2NzParams& params) {
  npuci::NdToNz(dst, src, params);
}
template <class T>
NPUCI_API void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Nz2NdParamsFull& params) {
  if ASCEND_IS_AIV
    npuci::CopyNzToNd(dst, src, params);
}
NPUCI_API void DataCopy(const npuci::Tensor&, const npuci::Tensor&, const DataCopyParams&,
                        const DataCopyEnhancedParams&) {
  npuci::NotModelled("DataCopy with DataCopyEnhancedParams");
}
template <class T, class Params>
NPUCI_API void DataCopyPad(const LocalTensor<T>&, const LocalTensor<T>&, const Params&, const Nd2NzParams&) {
  npuci::NotModelled("DataCopyPad from UB to L1");
}
template <class T, std::enable_if_t<std::is_same_v<T, float>, int> = 0>
NPUCI_API void DataCopy(const LocalTensor<T>& dst, const LocalTensor<half>& src, const DataCopyParams& params) {
  if ASCEND_IS_AIC
    npuci::cube::LoadHalfBias(dst, src, params);
}

template <class T>
NPUCI_API void Fill(const LocalTensor<T>& dst, const InitConstValueParams<npuci::Given<T>>& params) {
  const uint64_t value = npuci::BitsOfScalar(params.initValue);
  if ASCEND_IS_AIC
    npuci::cube::FillBlocks(dst, {params.repeatTimes, params.blockNum, params.dstGap, value});
}
template <class T>
NPUCI_API void InitConstValue(const LocalTensor<T>& dst, const InitConstValueParams<npuci::Given<T>>& params) {
  Fill(dst, params);
}

template <class T>
NPUCI_API void LoadData(const LocalTensor<T>& dst, const npuci::TypedTensor<T>& src, const LoadData2DParams& params) {
  if ASCEND_IS_AIC
    npuci::cube::LoadFractals(dst, src, params);
}
template <class T>
NPUCI_API void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                                     const LoadData2dTransposeParams& params) {
  if ASCEND_IS_AIC
    npuci::cube::LoadSquares(dst, src, params);
}

NPUCI_API void SetFmatrix(uint16_t height, uint16_t width, const uint8_t padding[4], FmatrixMode mode) {
  if ASCEND_IS_AIC
    npuci::cube::SetFeatureMap(mode == FmatrixMode::FMATRIX_RIGHT, height, width, padding);
}
NPUCI_API void Load3DSetFMatrixCal(uint16_t height, uint16_t width, const uint8_t padding[4]) {
  SetFmatrix(height, width, padding, FmatrixMode::FMATRIX_LEFT);
}
template <class T>
NPUCI_API void SetLoadDataPaddingValue(T value) {
  if ASCEND_IS_AIC
    npuci::cube::SetWindowPadding(npuci::BitsOfScalar(value));
}
NPUCI_API void SetLoadDataRepeat(const LoadDataRepeatParam& params) {
  if (params.repeatTime != 1) npuci::NotModelled("SetLoadDataRepeat");
}
NPUCI_API void SetLoadDataBoundary(uint32_t boundary) {
  if (boundary != 0) npuci::NotModelled("SetLoadDataBoundary");
}

template <class T, const IsResetLoad3dConfig& config = IS_RESER_LOAD3D_DEFAULT_CONFIG, class U = T>
NPUCI_API void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2<U>& params) {
  if (config.isSetFMatrix) SetFmatrix(params.l1H, params.l1W, params.padList, FmatrixMode::FMATRIX_LEFT);
  if (config.isSetPadding) SetLoadDataPaddingValue(params.padValue);
  if ASCEND_IS_AIC
    npuci::cube::LoadWindow(dst, src, params);
}
template <class T>
NPUCI_API void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2Pro& params) {
  const auto extent = [&](int index) { return static_cast<uint16_t>(params.extConfig >> 16 * index); };
  const auto filter = [&](int index) { return static_cast<uint8_t>(params.filterConfig >> 8 * index); };
  const npuci::Window window{params.channelSize, extent(0),          extent(1),          extent(2),
                             extent(3),          filter(0),          filter(1),          filter(2),
                             filter(3),          filter(4),          filter(5),          params.enTranspose,
                             params.enSmallK,    params.filterSizeW, params.filterSizeH, params.fMatrixCtrl};
  if ASCEND_IS_AIC
    npuci::cube::LoadWindow(dst, src, window);
}

}  // namespace AscendC
