// Comparisons, which give one bit for each lane, and selection by such bits.
#pragma once

#include "npuci/vector/lanes.h"

namespace AscendC {
enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };

struct SelectWithBytesMaskShapeInfo {
  uint32_t firstAxis = 0;
  uint32_t srcLastAxis = 0;
  uint32_t maskLastAxis = 0;
};
}  // namespace AscendC

namespace npuci {

// Null for `dst` or `bits` means the core's compare register, and null for a source means the scalar.
NPUCI_CALL void CompareLanes(const Tensor* dst, const Tensor& src0, const Tensor* src1, uint64_t scalar,
                             AscendC::CMPMODE mode, const Lanes& lanes);
NPUCI_CALL void SelectLanes(const Tensor& dst, const Tensor* bits, const Tensor* src0, const Tensor* src1,
                            const uint64_t* scalar, AscendC::SELMODE mode, const Lanes& lanes);
// The mask has an element for each of `src`, and its rows may be longer.
NPUCI_CALL void SelectByElements(const Tensor& dst, const Tensor& src, uint64_t scalar, bool scalarWhereSet,
                                 const Tensor& mask, bool maySpoilMask,
                                 const AscendC::SelectWithBytesMaskShapeInfo& shape);
NPUCI_CALL void LoadCompareRegister(const Tensor& src);
NPUCI_CALL void StoreCompareRegister(const Tensor& dst);

}  // namespace npuci

namespace AscendC {

template <class T, class U>
NPUCI_API void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode,
                       uint32_t count) {
  npuci::CompareLanes(&dst, src0, &src1, 0, mode, count);
}
template <class T, class U, bool isSetMask = true>
NPUCI_API void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode,
                       npuci::Mask mask, uint8_t repeats, const BinaryRepeatParams& params) {
  npuci::CompareLanes(&dst, src0, &src1, 0, mode, params.NpuciLanes(mask, isSetMask, repeats));
}
template <class T, bool isSetMask = true>
NPUCI_API void Compare(const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode, npuci::Mask mask,
                       const BinaryRepeatParams& params) {
  npuci::CompareLanes(nullptr, src0, &src1, 0, mode, params.NpuciLanes(mask, isSetMask, 1));
}

#define NPUCI_COMPARE_SCALAR(Name)                                                                        \
  template <class T, class U>                                                                             \
  NPUCI_API void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, const T scalar, CMPMODE mode, \
                      uint32_t count) {                                                                   \
    npuci::CompareLanes(&dst, src, nullptr, npuci::BitsOfScalar(scalar), mode, count);                    \
  }                                                                                                       \
  template <class T, class U, bool isSetMask = true>                                                      \
  NPUCI_API void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, const T scalar, CMPMODE mode, \
                      npuci::Mask mask, uint8_t repeats, const UnaryRepeatParams& params) {               \
    npuci::CompareLanes(&dst, src, nullptr, npuci::BitsOfScalar(scalar), mode,                            \
                        params.NpuciLanes(mask, isSetMask, repeats));                                     \
  }
NPUCI_COMPARE_SCALAR(Compares)
NPUCI_COMPARE_SCALAR(CompareScalar)

template <class T, class U>
NPUCI_API void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
                      const LocalTensor<T>& src1, SELMODE mode, uint32_t count) {
  npuci::SelectLanes(dst, &bits, &src0, &src1, nullptr, mode, count);
}
template <class T, class U>
NPUCI_API void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0, T src1,
                      SELMODE mode, uint32_t count) {
  const uint64_t scalar = npuci::BitsOfScalar(src1);
  npuci::SelectLanes(dst, &bits, &src0, nullptr, &scalar, mode, count);
}
template <class T, class U, bool isSetMask = true>
NPUCI_API void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
                      const LocalTensor<T>& src1, SELMODE mode, npuci::Mask mask, uint8_t repeats,
                      const BinaryRepeatParams& params) {
  npuci::SelectLanes(dst, &bits, &src0, &src1, nullptr, mode, params.NpuciLanes(mask, true, repeats));
}
template <class T, class U, bool isSetMask = true>
NPUCI_API void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0, T src1,
                      SELMODE mode, npuci::Mask mask, uint8_t repeats, const BinaryRepeatParams& params) {
  const uint64_t scalar = npuci::BitsOfScalar(src1);
  npuci::SelectLanes(dst, &bits, &src0, nullptr, &scalar, mode, params.NpuciLanes(mask, true, repeats));
}
// The compare register holds the scalar.
template <class T, class U>
NPUCI_API void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
                      uint8_t repeats, const BinaryRepeatParams& params) {
  npuci::SelectLanes(dst, &bits, &src0, nullptr, nullptr, SELMODE::VSEL_TENSOR_SCALAR_MODE,
                     params.NpuciLanes(0, false, repeats));
}
// The compare register holds the bits or, between two tensors, their address.
template <class T, SELMODE mode>
NPUCI_API void Select(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
                      uint8_t repeats, const BinaryRepeatParams& params) {
  npuci::SelectLanes(dst, nullptr, &src0, &src1, nullptr, mode, params.NpuciLanes(0, false, repeats));
}

#define NPUCI_SELECT_BY_ELEMENTS(Name, scalarWhereSet, ...)                                                            \
  template <class T, class U, bool isReuseMask = true>                                                                 \
  NPUCI_API void Name(const LocalTensor<T>& dst, __VA_ARGS__, const LocalTensor<U>& mask, const LocalTensor<uint8_t>&, \
                      const SelectWithBytesMaskShapeInfo& shape) {                                                     \
    npuci::SelectByElements(dst, src, npuci::BitsOfScalar(scalar), scalarWhereSet, mask, isReuseMask, shape);          \
  }
NPUCI_SELECT_BY_ELEMENTS(Select, true, const LocalTensor<T>& src, T scalar)
NPUCI_SELECT_BY_ELEMENTS(Select, false, T scalar, const LocalTensor<T>& src)
NPUCI_SELECT_BY_ELEMENTS(SelectWithBytesMask, true, const LocalTensor<T>& src, T scalar)
NPUCI_SELECT_BY_ELEMENTS(SelectWithBytesMask, false, T scalar, const LocalTensor<T>& src)

template <class T>
NPUCI_API void SetCmpMask(const LocalTensor<T>& src) {
  npuci::LoadCompareRegister(src);
}
template <class T>
NPUCI_API void GetCmpMask(const LocalTensor<T>& dst) {
  npuci::StoreCompareRegister(dst);
}

}  // namespace AscendC
