// Copies between global and local memory, and the atomic modes of those that go out.
#pragma once

#include "npuci/scalar/sync.h"

namespace npuci {

// Lengths and gaps are in bytes. A gap runs from the end of one row to the start of the next.
struct Rows {
  uint32_t count;
  uint64_t bytes;
  int64_t srcGap, dstGap;
  bool packed = false;  // On the local side the rows follow each other directly.
};

// In elements.
struct Padding {
  bool given;
  uint32_t left, right;
  uint64_t value;
};

enum class Atomic : uint8_t { kNone, kAdd, kMax, kMin };

// The bytes that DataCopyParams counts in, for a copy to this position.
NPUCI_API uint32_t CopyUnit(AscendC::TPosition to) {
  constexpr uint32_t kOfBiasTable = __NPU_ARCH__ == 2201 ? 64 : 32;
  return to == AscendC::TPosition::C2 ? kOfBiasTable : to == AscendC::TPosition::C2PIPE2GM ? 2 * kOfBiasTable : 32;
}

NPUCI_COPY_CALL void CopyRows(const Tensor& dst, const Tensor& src, const Rows& rows);
// On the local side each row starts a block, and gaps count blocks.
NPUCI_COPY_CALL void CopyPaddedRows(const Tensor& dst, const Tensor& src, const Rows& rows, const Padding* padding);
NPUCI_COPY_CALL void FillGlobal(const Tensor& dst, uint64_t elements, uint64_t value);
NPUCI_CALL void SetPaddingRegister(uint64_t value);
NPUCI_CALL void SetAtomicOperation(Atomic operation);
NPUCI_CALL void SetAtomicElement(Type type);

}  // namespace npuci

namespace AscendC {

struct DataCopyParams {
  uint16_t blockCount = 1, blockLen = 0;
  union {
    uint16_t srcGap = 0;
    uint16_t srcStride;
  };
  union {
    uint16_t dstGap = 0;
    uint16_t dstStride;
  };

  NPUCI_API DataCopyParams() {}
  NPUCI_API DataCopyParams(uint16_t count, uint16_t length, uint16_t src, uint16_t dst)
      : blockCount(count), blockLen(length), srcGap(src), dstGap(dst) {}
};

struct DataCopyExtParams {
  using Gap = std::conditional_t<__NPU_ARCH__ == 3510, int64_t, uint32_t>;

  uint16_t blockCount = 1;
  uint32_t blockLen = 0;
  Gap srcStride = 0, dstStride = 0;
  uint32_t rsv = 0;

  NPUCI_API DataCopyExtParams() = default;
  NPUCI_API DataCopyExtParams(uint16_t count, uint32_t length, Gap src, Gap dst, uint32_t)
      : blockCount(count), blockLen(length), srcStride(src), dstStride(dst) {}
};

// Two loops around each copy between global memory and UB. Strides are in bytes, from start to start.
struct LoopModeParams {
  uint32_t loop1Size = 0, loop2Size = 0;
  uint64_t loop1SrcStride = 0, loop1DstStride = 0, loop2SrcStride = 0, loop2DstStride = 0;

  NPUCI_API LoopModeParams() = default;
  NPUCI_API LoopModeParams(uint32_t inner, uint32_t outer, uint64_t innerSrc, uint64_t innerDst, uint64_t outerSrc,
                           uint64_t outerDst)
      : loop1Size(inner),
        loop2Size(outer),
        loop1SrcStride(innerSrc),
        loop1DstStride(innerDst),
        loop2SrcStride(outerSrc),
        loop2DstStride(outerDst) {}
};

template <class T>
struct DataCopyPadExtParams {
  bool isPad = false;
  uint8_t leftPadding = 0, rightPadding = 0;
  T paddingValue = 0;

  NPUCI_API DataCopyPadExtParams() = default;
  NPUCI_API DataCopyPadExtParams(bool pad, uint8_t left, uint8_t right, T value)
      : isPad(pad), leftPadding(left), rightPadding(right), paddingValue(value) {}
};

// Its value is the bits of an element.
struct DataCopyPadParams : DataCopyPadExtParams<uint64_t> {
  using DataCopyPadExtParams::DataCopyPadExtParams;
};

#define NPUCI_DATA_COPY(Dst, Src)                                                                                     \
  template <class T>                                                                                                  \
  NPUCI_API void DataCopy(const Dst<T>& dst, const Src<T>& src, const DataCopyParams& params) {                       \
    const uint32_t unit = npuci::CopyUnit(dst.npuciPosition);                                                         \
    npuci::CopyRows(dst, src, {params.blockCount, params.blockLen * unit, params.srcGap * 32, params.dstGap * unit}); \
  }                                                                                                                   \
  template <class T>                                                                                                  \
  NPUCI_API void DataCopy(const Dst<T>& dst, const Src<T>& src, uint32_t count) {                                     \
    npuci::CopyRows(dst, src, {1, static_cast<uint16_t>(count / (256 / npuci::kBitsOf<T>)) * 32u, 0, 0});             \
  }
NPUCI_DATA_COPY(LocalTensor, GlobalTensor)
NPUCI_DATA_COPY(GlobalTensor, LocalTensor)
NPUCI_DATA_COPY(LocalTensor, LocalTensor)

enum class PaddingMode : uint8_t { Normal, Compact };

#define NPUCI_DATA_COPY_PAD(Params, PadParams)                                                                         \
  template <class T, PaddingMode mode = PaddingMode::Normal>                                                           \
  NPUCI_API void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Params& params,              \
                             const PadParams& pad) {                                                                   \
    const npuci::Padding padding{pad.isPad, pad.leftPadding, pad.rightPadding, npuci::BitsOfScalar(pad.paddingValue)}; \
    npuci::CopyPaddedRows(                                                                                             \
        dst, src,                                                                                                      \
        {params.blockCount, params.blockLen, params.srcStride, params.dstStride, mode == PaddingMode::Compact},        \
        &padding);                                                                                                     \
  }                                                                                                                    \
  template <class T, PaddingMode mode = PaddingMode::Normal>                                                           \
  NPUCI_API void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Params& params) {            \
    npuci::CopyPaddedRows(                                                                                             \
        dst, src,                                                                                                      \
        {params.blockCount, params.blockLen, params.srcStride, params.dstStride, mode == PaddingMode::Compact},        \
        nullptr);                                                                                                      \
  }
NPUCI_DATA_COPY_PAD(DataCopyExtParams, DataCopyPadExtParams<T>)
NPUCI_DATA_COPY_PAD(DataCopyParams, DataCopyPadParams)

template <class T, TPosition = TPosition::MAX>
NPUCI_API void SetPadValue(T value) {
  npuci::SetPaddingRegister(npuci::BitsOfScalar(value));
}

template <class T>
NPUCI_API void Fill(const GlobalTensor<T>& dst, uint64_t elements, const T value) {
  npuci::FillGlobal(dst, elements, npuci::BitsOfScalar(value));
  PipeBarrier<PIPE_MTE3>();
}
template <class T>
NPUCI_API void InitGlobalMemory(const GlobalTensor<T>& dst, uint64_t elements, const T value) {
  Fill(dst, elements, value);
}
template <class T>
NPUCI_API void InitOutput(const GlobalTensor<T>& dst, uint32_t elements, T value = 0) {
  npuci::FillGlobal(dst, elements, npuci::BitsOfScalar(value));
}

template <class T>
NPUCI_API void SetAtomicType() {
  npuci::SetAtomicElement(npuci::kTypeOf<T>);
}
#define NPUCI_ATOMIC(Name)                             \
  template <class T>                                   \
  NPUCI_API void SetAtomic##Name() {                   \
    npuci::SetAtomicOperation(npuci::Atomic::k##Name); \
    SetAtomicType<T>();                                \
  }
NPUCI_ATOMIC(Add)
NPUCI_ATOMIC(Max)
NPUCI_ATOMIC(Min)
NPUCI_API void DisableDmaAtomic() { npuci::SetAtomicOperation(npuci::Atomic::kNone); }
NPUCI_API void SetAtomicNone() { DisableDmaAtomic(); }

}  // namespace AscendC

NPUCI_API void set_atomic_none() { AscendC::SetAtomicNone(); }
