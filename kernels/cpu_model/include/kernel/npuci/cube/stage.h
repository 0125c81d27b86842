// The way into L1, where matrices lie in fractals of 16 rows by 32 bytes.
#pragma once

#include "npuci/memory/copy.h"
#include "npuci/scalar/system.h"

enum pad_t { PAD_NONE };

namespace npuci {

// The fields that npuArch 3510 has widened. On 2201 a larger value is cut off.
template <class T>
using Widened = std::conditional_t<__NPU_ARCH__ == 2201, uint16_t, T>;

// Matrices on their way to NZ. All strides are in elements, but those within an NZ matrix, which count blocks.
struct Staging {
  int64_t count, rows, columns;
  int64_t srcMatrix, srcLine;
  int64_t dstColumns, dstRow, dstMatrix;
  bool byColumns;  // The source's lines are columns.
  bool smallGroups;
};

}  // namespace npuci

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
  NPUCI_API DataCopyEnhancedParams(BlockMode mode, DeqScale scale, uint64_t value, uint8_t storeMode, bool relu,
                                   pad_t pad, uint64_t padding)
      : blockMode(mode),
        deqScale(scale),
        deqValue(value),
        padValue(padding),
        sidStoreMode(storeMode),
        isRelu(relu),
        padMode(pad) {}
};

#define NPUCI_TO_NZ(Name, matrices, srcMatrixStride)                                                      \
  struct Name {                                                                                           \
    uint16_t matrices = 0, nValue = 0;                                                                    \
    npuci::Widened<uint32_t> dValue = 0;                                                                  \
    npuci::Widened<uint64_t> srcMatrixStride = 0, srcDValue = 0;                                          \
    uint16_t dstNzC0Stride = 0, dstNzNStride = 0;                                                         \
    npuci::Widened<uint32_t> dstNzMatrixStride = 0;                                                       \
                                                                                                          \
    NPUCI_API Name() = default;                                                                           \
    NPUCI_API Name(uint16_t count, uint16_t rows, uint32_t columns, uint64_t srcMatrix, uint64_t srcLine, \
                   uint16_t dstColumns, uint16_t dstRow, uint32_t dstMatrix)                              \
        : matrices(count),                                                                                \
          nValue(rows),                                                                                   \
          dValue(columns),                                                                                \
          srcMatrixStride(srcMatrix),                                                                     \
          srcDValue(srcLine),                                                                             \
          dstNzC0Stride(dstColumns),                                                                      \
          dstNzNStride(dstRow),                                                                           \
          dstNzMatrixStride(dstMatrix) {}                                                                 \
    NPUCI_API npuci::Staging NpuciStaging(bool byColumns, bool smallGroups) const {                       \
      return {matrices,                                                                                   \
              nValue,                                                                                     \
              dValue,                                                                                     \
              static_cast<int64_t>(srcMatrixStride),                                                      \
              static_cast<int64_t>(srcDValue),                                                            \
              dstNzC0Stride,                                                                              \
              dstNzNStride,                                                                               \
              dstNzMatrixStride,                                                                          \
              byColumns,                                                                                  \
              smallGroups};                                                                               \
    }                                                                                                     \
  }
NPUCI_TO_NZ(Nd2NzParams, ndNum, srcNdMatrixStride);
NPUCI_TO_NZ(Dn2NzParams, dnNum, srcDnMatrixStride);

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

template <class T>
struct InitConstValueParams {
  uint16_t repeatTimes = 0, blockNum = 0, dstGap = 0;
  T initValue = 0;

  NPUCI_API InitConstValueParams() = default;
  NPUCI_API InitConstValueParams(uint16_t repeats, uint16_t blocks, uint16_t gap, T value)
      : repeatTimes(repeats), blockNum(blocks), dstGap(gap), initValue(value) {}
};

}  // namespace AscendC

namespace npuci {

NPUCI_COPY_CALL void CopyToNz(const Tensor& dst, const Tensor& src, const Staging& staging);
NPUCI_COPY_CALL void CopyNzToNd(const Tensor& dst, const Tensor& src, const AscendC::Nz2NdParamsFull& params);

// A kernel that makes one of these calls needs cube cores. So only its build for them may do so.
namespace cube {

// The compiler drops what follows this call, so it has to count as the cube's work itself.
[[noreturn]] NPUCI_CUBE_CALL void Lacks(const char* name);
NPUCI_CUBE_CALL void LoadNarrowBias(const Tensor& dst, const Tensor& src, const AscendC::DataCopyParams& params,
                                    int64_t unit);
NPUCI_CUBE_CALL void FillBlocks(const Tensor& dst, const AscendC::InitConstValueParams<uint64_t>& params);
NPUCI_CUBE_CALL void CopyToUb(const Tensor& dst, const Tensor& src, const AscendC::DataCopyParams& params,
                              int subBlock);

}  // namespace cube
}  // namespace npuci

namespace AscendC {

template <class T, bool smallGroups = false>
NPUCI_API void DataCopy(const LocalTensor<T>& dst, const npuci::TypedTensor<T>& src, const Nd2NzParams& params) {
  npuci::CopyToNz(dst, src, params.NpuciStaging(false, smallGroups));
}
template <class T, bool smallGroups = false>
NPUCI_API void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Dn2NzParams& params) {
  npuci::CopyToNz(dst, src, params.NpuciStaging(true, smallGroups));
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
template <
    class T, class U,
    std::enable_if_t<!std::is_same_v<T, U> && sizeof(T) == 4 && (sizeof(U) == 2 || __NPU_ARCH__ != 2201), int> = 0>
NPUCI_API void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const DataCopyParams& params) {
  if ASCEND_IS_AIC
    npuci::cube::LoadNarrowBias(dst, src, params, npuci::CopyUnit(TPosition::C2));
}

template <class T, uint8_t subBlock = 0>
NPUCI_API void DataCopyL1ToUB(const LocalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params) {
  if ASCEND_IS_AIC
    npuci::cube::CopyToUb(dst, src, params, subBlock);
}
template <class T, uint8_t subBlock = 0>
NPUCI_API void DataCopyL1ToUB(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
  DataCopyL1ToUB<T, subBlock>(dst, src, DataCopyParams(1, count * sizeof(T) / ONE_BLK_SIZE, 0, 0));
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

}  // namespace AscendC
