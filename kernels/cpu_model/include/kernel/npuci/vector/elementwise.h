// Vector instructions that work lane by lane. Each one's arithmetic is in runtime/isa/vector/arithmetic.cpp.
#pragma once

#include "npuci/vector/lanes.h"

namespace AscendC {
enum class RoundMode : uint8_t {
  CAST_NONE,
  CAST_RINT,
  CAST_FLOOR,
  CAST_CEIL,
  CAST_ROUND,
  CAST_TRUNC,
  CAST_ODD,
  CAST_HYBRID,
  // SIMT's names for CAST_RINT and CAST_TRUNC.
  CAST_EVEN,
  CAST_ZERO,
  UNKNOWN
};
}

namespace npuci {

struct Operation;

// A source that is null takes the scalar's place.
NPUCI_CALL void Apply(const Operation& operation, const Tensor& dst, const Tensor* src0, const Tensor* src1,
                      uint64_t scalar, const Lanes& lanes);
NPUCI_CALL void Convert(const Tensor& dst, const Tensor& src, AscendC::RoundMode mode, const Lanes& lanes);
NPUCI_CALL void SetDequantScale(float scale);

// A scalar converts to the element type only where the caller names that type.
template <class T, class U>
using IfSame = std::enable_if_t<std::is_same_v<T, U>, int>;

}  // namespace npuci

#define NPUCI_OPERATION(Name)                                    \
  namespace npuci {                                              \
  [[gnu::visibility("default")]] extern const Operation k##Name; \
  }

#define NPUCI_UNARY(Name)                                                                                      \
  NPUCI_OPERATION(Name)                                                                                        \
  namespace AscendC {                                                                                          \
  template <class T>                                                                                           \
  NPUCI_API void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const int32_t& count) {            \
    npuci::Apply(npuci::k##Name, dst, &src, nullptr, 0, count);                                                \
  }                                                                                                            \
  template <class T, bool isSetMask = true>                                                                    \
  NPUCI_API void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, npuci::Mask mask, uint8_t repeats, \
                      const UnaryRepeatParams& params) {                                                       \
    npuci::Apply(npuci::k##Name, dst, &src, nullptr, 0, params.NpuciLanes(mask, isSetMask, repeats));          \
  }                                                                                                            \
  }

// `Source` is the sources' type: T, or U where it may differ from the destination's. Operators take the address of the
// last form, so it has the documented parameter types.
#define NPUCI_BINARY_OF(Name, Source, ...)                                                                         \
  NPUCI_OPERATION(Name)                                                                                            \
  namespace AscendC {                                                                                              \
  template <__VA_ARGS__>                                                                                           \
  NPUCI_API void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& src0, const LocalTensor<Source>& src1, \
                      const int32_t& count) {                                                                      \
    npuci::Apply(npuci::k##Name, dst, &src0, &src1, 0, count);                                                     \
  }                                                                                                                \
  template <__VA_ARGS__, bool isSetMask = true>                                                                    \
  NPUCI_API void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& src0, const LocalTensor<Source>& src1, \
                      npuci::Mask mask, uint8_t repeats, const BinaryRepeatParams& params) {                       \
    npuci::Apply(npuci::k##Name, dst, &src0, &src1, 0, params.NpuciLanes(mask, isSetMask, repeats));               \
  }                                                                                                                \
  template <__VA_ARGS__, bool isSetMask = true>                                                                    \
  NPUCI_API void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& src0, const LocalTensor<Source>& src1, \
                      uint64_t mask, uint8_t repeats, const BinaryRepeatParams& params) {                          \
    npuci::Apply(npuci::k##Name, dst, &src0, &src1, 0, params.NpuciLanes(mask, isSetMask, repeats));               \
  }                                                                                                                \
  }
#define NPUCI_BINARY(Name) NPUCI_BINARY_OF(Name, T, class T)
#define NPUCI_MIXED_BINARY(Name) NPUCI_BINARY_OF(Name, U, class T, class U)

#define NPUCI_SCALAR_OVERLOADS(Name, Source, Scalar, ...)                                              \
  namespace AscendC {                                                                                  \
  template <__VA_ARGS__>                                                                               \
  NPUCI_API void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& src, const Scalar& scalar, \
                      const int32_t& count) {                                                          \
    npuci::Apply(npuci::k##Name, dst, &src, nullptr, npuci::BitsOfScalar(scalar), {count, isSetMask}); \
  }                                                                                                    \
  template <__VA_ARGS__>                                                                               \
  NPUCI_API void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& src, const Scalar& scalar, \
                      npuci::Mask mask, uint8_t repeats, const UnaryRepeatParams& params) {            \
    npuci::Apply(npuci::k##Name, dst, &src, nullptr, npuci::BitsOfScalar(scalar),                      \
                 params.NpuciLanes(mask, isSetMask, repeats));                                         \
  }                                                                                                    \
  }
#define NPUCI_WITH_SCALAR(Name)                                      \
  NPUCI_OPERATION(Name)                                              \
  NPUCI_SCALAR_OVERLOADS(Name, T, T, class T, bool isSetMask = true) \
  NPUCI_SCALAR_OVERLOADS(Name, T, U, class T, class U, bool isSetMask = true, npuci::IfSame<T, U> = 0)

NPUCI_UNARY(Abs)
NPUCI_UNARY(Exp)
NPUCI_UNARY(Ln)
NPUCI_UNARY(Not)
NPUCI_UNARY(Reciprocal)
NPUCI_UNARY(Relu)
NPUCI_UNARY(Rsqrt)
NPUCI_UNARY(Sqrt)

NPUCI_BINARY(Add)
NPUCI_BINARY(AddRelu)
NPUCI_BINARY(And)
NPUCI_BINARY(Div)
NPUCI_BINARY(FusedMulAdd)
NPUCI_BINARY(FusedMulAddRelu)
NPUCI_BINARY(Max)
NPUCI_BINARY(Min)
NPUCI_BINARY(Mul)
NPUCI_BINARY(MulAddRelu)
NPUCI_BINARY(Or)
NPUCI_BINARY(Sub)
NPUCI_BINARY(SubRelu)
NPUCI_MIXED_BINARY(AddReluCast)
NPUCI_MIXED_BINARY(MulAddDst)
NPUCI_MIXED_BINARY(MulCast)
NPUCI_MIXED_BINARY(SubReluCast)

NPUCI_WITH_SCALAR(Adds)
NPUCI_WITH_SCALAR(LeakyRelu)
NPUCI_WITH_SCALAR(Maxs)
NPUCI_WITH_SCALAR(Mins)
NPUCI_WITH_SCALAR(Muls)
NPUCI_WITH_SCALAR(ShiftLeft)
NPUCI_WITH_SCALAR(ShiftRight)
NPUCI_OPERATION(Axpy)
NPUCI_SCALAR_OVERLOADS(Axpy, U, U, class T, class U, bool isSetMask = true)

NPUCI_OPERATION(Copy)
NPUCI_OPERATION(Duplicate)
NPUCI_OPERATION(RoundingShiftRight)

namespace AscendC {

template <class T, bool isSetMask = true>
NPUCI_API void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, const T& bits, npuci::Mask mask,
                          uint8_t repeats, const UnaryRepeatParams& params, bool round) {
  npuci::Apply(round ? npuci::kRoundingShiftRight : npuci::kShiftRight, dst, &src, nullptr, npuci::BitsOfScalar(bits),
               params.NpuciLanes(mask, isSetMask, repeats));
}

template <class T>
NPUCI_API void Duplicate(const LocalTensor<T>& dst, const T& scalar, const int32_t& count) {
  npuci::Apply(npuci::kDuplicate, dst, nullptr, nullptr, npuci::BitsOfScalar(scalar), count);
}
template <class T, bool isSetMask = true>
NPUCI_API void Duplicate(const LocalTensor<T>& dst, const T& scalar, npuci::Mask mask, uint8_t repeats,
                         uint16_t blockStride, uint8_t repeatStride) {
  npuci::Apply(npuci::kDuplicate, dst, nullptr, nullptr, npuci::BitsOfScalar(scalar),
               {mask, isSetMask, repeats, {blockStride, repeatStride}});
}

struct CopyRepeatParams {
  uint16_t dstStride = 0, srcStride = 0, dstRepeatSize = 8, srcRepeatSize = 8;

  NPUCI_API CopyRepeatParams() = default;
  NPUCI_API CopyRepeatParams(uint16_t dstBlock, uint16_t srcBlock, uint16_t dstRepeat, uint16_t srcRepeat)
      : dstStride(dstBlock), srcStride(srcBlock), dstRepeatSize(dstRepeat), srcRepeatSize(srcRepeat) {}
};

template <class T, bool isSetMask = true>
NPUCI_API void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, npuci::Mask mask, uint8_t repeats,
                    const CopyRepeatParams& params) {
  npuci::Apply(
      npuci::kCopy, dst, &src, nullptr, 0,
      {mask, isSetMask, repeats, {params.dstStride, params.dstRepeatSize}, {params.srcStride, params.srcRepeatSize}});
}
template <class T, bool isSetMask = true>
NPUCI_API void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
  npuci::Apply(npuci::kCopy, dst, &src, nullptr, 0, {count, isSetMask});
}

template <class T, class U>
NPUCI_API void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, const RoundMode& mode, uint32_t count) {
  npuci::Convert(dst, src, mode, count);
}
template <class T, class U, bool isSetMask = true>
NPUCI_API void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, const RoundMode& mode, npuci::Mask mask,
                    uint8_t repeats, const UnaryRepeatParams& params) {
  npuci::Convert(dst, src, mode, params.NpuciLanes(mask, isSetMask, repeats));
}
NPUCI_API void SetDeqScale(half scale) { npuci::SetDequantScale(scale); }

}  // namespace AscendC
