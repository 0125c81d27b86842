// The way from L1 to L0A and L0B: whole fractals, or a window on a feature map.
#pragma once

#include "npuci/cube/stage.h"
#include "npuci/scalar/system.h"

// The compiler's names for the direction of a load.
enum addr_cal_mode_t { inc, dec };

namespace AscendC {

#if __NPU_ARCH__ != 2201  // Operators for that one define these themselves.
constexpr int32_t DEFAULT_C0_SIZE = 32, BYTE_PER_FRACTAL = 512;
constexpr uint8_t PAD_SIZE = 4;
// The flags that SyncAll takes on a device.
constexpr uint16_t SYNC_AIC_FLAG = 11, SYNC_AIV_FLAG = 12, SYNC_AIC_AIV_FLAG = 13, SYNC_AIV_ONLY_ALL = 14;
#endif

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

struct LoadData2dTransposeParamsV2 : LoadData2dTransposeParams {
  uint16_t srcFracGap = 0;

  NPUCI_API LoadData2dTransposeParamsV2() = default;
  NPUCI_API LoadData2dTransposeParamsV2(uint16_t start, uint8_t repeats, uint16_t stride, uint16_t gap,
                                        uint16_t dstFractalGap, uint16_t srcFractalGap, uint8_t backwards = 0)
      : LoadData2dTransposeParams(start, repeats, stride, gap, dstFractalGap, backwards), srcFracGap(srcFractalGap) {}
};

// A rectangle of the fractals of an NZ matrix.
struct LoadData2DParamsV2 {
  uint32_t mStartPosition = 0, kStartPosition = 0;
  uint16_t mStep = 0, kStep = 0;
  int32_t srcStride = 0;
  uint16_t dstStride = 0;
  bool ifTranspose = false;
  uint8_t sid = 0;

  NPUCI_API LoadData2DParamsV2() = default;
  NPUCI_API LoadData2DParamsV2(uint32_t top, uint32_t left, uint16_t down, uint16_t across, int32_t src, uint16_t dst,
                               bool transpose, uint8_t)
      : mStartPosition(top),
        kStartPosition(left),
        mStep(down),
        kStep(across),
        srcStride(src),
        dstStride(dst),
        ifTranspose(transpose) {}
};

struct LoadData2DMxParams {
  uint16_t xStartPosition = 0, yStartPosition = 0;
  uint8_t xStep = 0, yStep = 0;
  uint16_t srcStride = 0, dstStride = 0;
};
using mx_fp8_e4m3_t = fp8_e4m3fn_t;
using mx_fp8_e5m2_t = fp8_e5m2_t;

struct LoadDataRepeatParam {
  uint16_t repeatStride;
  uint8_t repeatTime, repeatMode;
  uint16_t dstStride;

  NPUCI_API LoadDataRepeatParam(uint16_t stride = 0, uint8_t repeats = 1, uint8_t mode = 0, uint16_t dst = 0)
      : repeatStride(stride), repeatTime(repeats), repeatMode(mode), dstStride(dst) {}
};
using LoadDataRepeatParamWithStride = LoadDataRepeatParam;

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

namespace cube {

NPUCI_CUBE_CALL void LoadFractals(const Tensor& dst, const Tensor& src, const AscendC::LoadData2DParams& params);
NPUCI_CUBE_CALL void LoadRectangle(const Tensor& dst, const Tensor& src, const AscendC::LoadData2DParamsV2& params);
// Without `srcFractalGap`, the source is counted in whole squares.
NPUCI_CUBE_CALL void LoadSquares(const Tensor& dst, const Tensor& src, const AscendC::LoadData2dTransposeParams& params,
                                 const uint16_t* srcFractalGap);
NPUCI_CUBE_CALL void LoadWindow(const Tensor& dst, const Tensor& src, const Window& window);
NPUCI_CUBE_CALL void SetFeatureMap(bool right, uint16_t height, uint16_t width, const uint8_t* padding);
NPUCI_CUBE_CALL void SetWindowPadding(uint64_t value);
NPUCI_CUBE_CALL void SetWindowRepeats(const AscendC::LoadDataRepeatParam& repeats);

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
NPUCI_API void LoadData(const LocalTensor<T>& dst, const npuci::TypedTensor<T>& src, const LoadData2DParams& params) {
  if ASCEND_IS_AIC
    npuci::cube::LoadFractals(dst, src, params);
}
template <class T>
NPUCI_API void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                                     const LoadData2dTransposeParams& params) {
  if ASCEND_IS_AIC
    npuci::cube::LoadSquares(dst, src, params, nullptr);
}
template <class T>
NPUCI_API void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                                     const LoadData2dTransposeParamsV2& params) {
  if ASCEND_IS_AIC
    npuci::cube::LoadSquares(dst, src, params, &params.srcFracGap);
}
template <class T>
NPUCI_API void LoadData(const LocalTensor<T>& dst, const npuci::TypedTensor<T>& src, const LoadData2DParamsV2& params) {
  if ASCEND_IS_AIC
    npuci::cube::LoadRectangle(dst, src, params);
}

template <class... Types>
NPUCI_API void LoadData(const npuci::Tensor&, const npuci::Tensor&, const npuci::Tensor&, const LoadData2DParamsV2&,
                        const LoadData2DMxParams&) {
  if ASCEND_IS_AIC
    npuci::cube::Lacks("LoadData with MX scales");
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
template <class T>
NPUCI_API void Load3DSetPaddingCal(T value) {
  SetLoadDataPaddingValue(value);
}
NPUCI_API void SetLoadDataRepeat(const LoadDataRepeatParam& params) {
  if ASCEND_IS_AIC
    npuci::cube::SetWindowRepeats(params);
}
NPUCI_API void SetLoadDataRepeatWithStride(const LoadDataRepeatParam& params) {
  npuci::OnlyOn(3510, "SetLoadDataRepeatWithStride");
  SetLoadDataRepeat(params);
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
template <class T, const IsResetLoad3dConfig& config = IS_RESER_LOAD3D_DEFAULT_CONFIG, class U = T>
NPUCI_API void LoadDataWithStride(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                                  const LoadData3DParamsV2<U>& params) {
  npuci::OnlyOn(3510, "LoadDataWithStride");
  LoadData<T, config>(dst, src, params);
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
