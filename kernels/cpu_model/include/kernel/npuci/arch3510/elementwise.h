// The instructions on tensors that work lane by lane, and that only npuArch 3510 has.
#pragma once

#include "npuci/arch3510/algorithms.h"
#include "npuci/vector/compare.h"
#include "npuci/vector/elementwise.h"

namespace AscendC {

struct BinaryDefaultType {};
// Of two tensors, the one whose first element is the scalar.
struct BinaryConfig {
  int8_t scalarTensorIndex = 1;
};
constexpr BinaryConfig DEFAULT_BINARY_CONFIG;

}  // namespace AscendC

namespace npuci {

NPUCI_CALL uint64_t FirstElement(const Tensor& tensor);
NPUCI_CALL void ComplexMagnitudes(const Tensor& dst, const Tensor& src, uint32_t count);
NPUCI_CALL void WideProducts(const Tensor& low, const Tensor& high, const Tensor& src0, const Tensor& src1,
                             uint32_t count);

template <class T>
constexpr bool kIsTensor = std::is_base_of_v<Tensor, T>;

// A tensor or, where that is null, a scalar.
struct Either {
  const Tensor* tensor = nullptr;
  uint64_t scalar = 0;
};

template <class T, bool single = false, class Given>
NPUCI_API Either EitherOf(const Given& given) {
  if constexpr (!kIsTensor<Given>) {
    return {nullptr, BitsOfScalar(static_cast<T>(given))};
  } else if constexpr (single) {
    return {nullptr, FirstElement(given)};
  } else {
    return {&given};
  }
}

// The sources of an instruction that takes a tensor and a scalar in either order.
template <class T, int8_t scalarIndex>
struct WithScalar {
  Either a, b;

  template <class A, class B>
  NPUCI_API WithScalar(const A& first, const B& second)
      : a(EitherOf<T, kIsTensor<B> && scalarIndex == 0>(first)),
        b(EitherOf<T, kIsTensor<A> && scalarIndex == 1>(second)) {}

  NPUCI_API void Apply(const Operation& operation, const Tensor& dst, Lanes lanes) const {
    lanes.strides[2] = lanes.strides[1];
    npuci::Apply(operation, dst, a.tensor, b.tensor, a.scalar | b.scalar, lanes);
  }
  NPUCI_API void Compare(const Tensor& dst, AscendC::CMPMODE mode, const Lanes& lanes) const {
    using M = AscendC::CMPMODE;
    const M mirrored = mode == M::LT   ? M::GT
                       : mode == M::GT ? M::LT
                       : mode == M::LE ? M::GE
                       : mode == M::GE ? M::LE
                                       : mode;
    CompareLanes(&dst, a.tensor ? *a.tensor : *b.tensor, nullptr, a.scalar | b.scalar, a.tensor ? mode : mirrored,
                 lanes);
  }
  NPUCI_API void Select(const Tensor& dst, const Tensor& bits, AscendC::SELMODE mode, const Lanes& lanes) const {
    const uint64_t scalar = a.scalar | b.scalar;
    SelectLanes(dst, &bits, a.tensor, b.tensor, &scalar, mode, lanes);
  }
};

template <class A, class B>
using ElementOf = typename std::conditional_t<kIsTensor<A>, A, B>::PrimType;

}  // namespace npuci

#define NPUCI_EITHER_ORDER(Name)                                                                                  \
  NPUCI_OPERATION(Name)                                                                                           \
  namespace AscendC {                                                                                             \
  template <class = BinaryDefaultType, bool isSetMask = true, const BinaryConfig& config = DEFAULT_BINARY_CONFIG, \
            class T, class A, class B, class U = npuci::ElementOf<A, B>>                                          \
  NPUCI_API void Name(const LocalTensor<T>& dst, const A& a, const B& b, const int32_t& count) {                  \
    npuci::WithScalar<U, config.scalarTensorIndex>(a, b).Apply(npuci::k##Name, dst, {count, isSetMask});          \
  }                                                                                                               \
  template <class = BinaryDefaultType, bool isSetMask = true, const BinaryConfig& config = DEFAULT_BINARY_CONFIG, \
            class T, class A, class B, class U = npuci::ElementOf<A, B>>                                          \
  NPUCI_API void Name(const LocalTensor<T>& dst, const A& a, const B& b, npuci::Mask mask, uint8_t repeats,       \
                      const UnaryRepeatParams& params) {                                                          \
    npuci::WithScalar<U, config.scalarTensorIndex>(a, b).Apply(npuci::k##Name, dst,                               \
                                                               params.NpuciLanes(mask, isSetMask, repeats));      \
  }                                                                                                               \
  }

// The forms of an instruction that name an algorithm. `Sources` and `sources` are in parentheses.
#define NPUCI_LIST(...) __VA_ARGS__
#define NPUCI_CONFIGURED(Name, Params, Sources, sources)                                                \
  namespace AscendC {                                                                                   \
  template <class T, const Name##Config&>                                                               \
  NPUCI_API void Name(const LocalTensor<T>& dst, NPUCI_LIST Sources, const int32_t& count) {            \
    Name(dst, NPUCI_LIST sources, count);                                                               \
  }                                                                                                     \
  template <class T, bool isSetMask, const Name##Config&>                                               \
  NPUCI_API void Name(const LocalTensor<T>& dst, NPUCI_LIST Sources, npuci::Mask mask, uint8_t repeats, \
                      const Params& params) {                                                           \
    Name<T, isSetMask>(dst, NPUCI_LIST sources, mask, repeats, params);                                 \
  }                                                                                                     \
  }
#define NPUCI_CONFIGURED_UNARY(Name) NPUCI_CONFIGURED(Name, UnaryRepeatParams, (const LocalTensor<T>& src), (src))

NPUCI_UNARY(Neg)
NPUCI_BINARY(AbsSub)
NPUCI_BINARY(Prelu)
NPUCI_MIXED_BINARY(ExpSub)
NPUCI_EITHER_ORDER(Adds)
NPUCI_EITHER_ORDER(Ands)
NPUCI_EITHER_ORDER(Divs)
NPUCI_EITHER_ORDER(Maxs)
NPUCI_EITHER_ORDER(Mins)
NPUCI_EITHER_ORDER(Muls)
NPUCI_EITHER_ORDER(Ors)
NPUCI_EITHER_ORDER(Subs)
NPUCI_CONFIGURED_UNARY(Exp)
NPUCI_CONFIGURED_UNARY(Ln)
NPUCI_CONFIGURED_UNARY(Reciprocal)
NPUCI_CONFIGURED_UNARY(Rsqrt)
NPUCI_CONFIGURED_UNARY(Sqrt)
NPUCI_CONFIGURED(Div, BinaryRepeatParams, (const LocalTensor<T>& a, const LocalTensor<T>& b), (a, b))
NPUCI_OPERATION(MulsCast)

namespace npuci {
NPUCI_CALL void RoundToWhole(const Tensor& dst, const Tensor& src, AscendC::RoundMode mode, uint32_t count);
}

namespace AscendC {

template <class T>
NPUCI_API void Abs(const LocalTensor<T>& dst, const LocalTensor<Complex<T>>& src, const int32_t& count) {
  npuci::ComplexMagnitudes(dst, src, count);
}
template <class T, class U, class = typename U::EleType>
NPUCI_API void Abs(const LocalTensor<T>& dst, const LocalTensor<npuci::Given<U>>& src, const int32_t& count) {
  npuci::ComplexMagnitudes(dst, src, count);
}

template <class T>
NPUCI_API void Mull(const LocalTensor<T>& low, const LocalTensor<T>& high, const LocalTensor<T>& a,
                    const LocalTensor<T>& b, uint32_t count) {
  npuci::WideProducts(low, high, a, b, count);
}

template <class = BinaryDefaultType, class = BinaryDefaultType, const BinaryConfig& config = DEFAULT_BINARY_CONFIG,
          class T, class A, class B>
NPUCI_API void MulsCast(const LocalTensor<T>& dst, const A& a, const B& b, uint32_t count) {
  npuci::WithScalar<float, config.scalarTensorIndex>(a, b).Apply(npuci::kMulsCast, dst, count);
}

template <class T, class U>
NPUCI_API void ShiftLeft(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& bits,
                         const int32_t& count) {
  npuci::Apply(npuci::kShiftLeft, dst, &src, &bits, 0, count);
}
template <class T, class U>
NPUCI_API void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& bits,
                          const int32_t& count) {
  npuci::Apply(npuci::kShiftRight, dst, &src, &bits, 0, count);
}

template <class T>
NPUCI_API void Duplicate(const LocalTensor<T>& dst, const LocalTensor<T>& src, const int32_t& count) {
  npuci::Apply(npuci::kDuplicate, dst, nullptr, nullptr, npuci::FirstElement(src), count);
}

template <class T, RoundMode mode>
NPUCI_API void Truncate(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
  npuci::RoundToWhole(dst, src, mode, count);
}

#define NPUCI_COMPARE_EITHER_ORDER(Name)                                                                       \
  template <class = BinaryDefaultType, class = BinaryDefaultType, bool isSetMask = true,                       \
            const BinaryConfig& config = DEFAULT_BINARY_CONFIG, class T, class A, class B,                     \
            class U = npuci::ElementOf<A, B>>                                                                  \
  NPUCI_API void Name(const LocalTensor<T>& dst, const A& a, const B& b, CMPMODE mode, uint32_t count) {       \
    npuci::WithScalar<U, config.scalarTensorIndex>(a, b).Compare(dst, mode, count);                            \
  }                                                                                                            \
  template <class = BinaryDefaultType, class = BinaryDefaultType, bool isSetMask = true,                       \
            const BinaryConfig& config = DEFAULT_BINARY_CONFIG, class T, class A, class B,                     \
            class U = npuci::ElementOf<A, B>>                                                                  \
  NPUCI_API void Name(const LocalTensor<T>& dst, const A& a, const B& b, CMPMODE mode, npuci::Mask mask,       \
                      uint8_t repeats, const UnaryRepeatParams& params) {                                      \
    npuci::WithScalar<U, config.scalarTensorIndex>(a, b).Compare(dst, mode,                                    \
                                                                 params.NpuciLanes(mask, isSetMask, repeats)); \
  }
NPUCI_COMPARE_EITHER_ORDER(Compares)
NPUCI_COMPARE_EITHER_ORDER(CompareScalar)

// One source is a scalar, or a tensor's first element. Two tensors without a `config` take the form in compare.h.
template <class = BinaryDefaultType, class = BinaryDefaultType, const BinaryConfig& config = DEFAULT_BINARY_CONFIG,
          class T, class U, class A, class B>
NPUCI_API void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const A& a, const B& b, SELMODE mode,
                      uint32_t count) {
  npuci::WithScalar<T, config.scalarTensorIndex>(a, b).Select(dst, bits, mode, count);
}
template <class = BinaryDefaultType, class = BinaryDefaultType, bool = true,
          const BinaryConfig& config = DEFAULT_BINARY_CONFIG, class T, class U, class A, class B>
NPUCI_API void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const A& a, const B& b, SELMODE mode,
                      npuci::Mask mask, uint8_t repeats, const BinaryRepeatParams& params) {
  npuci::WithScalar<T, config.scalarTensorIndex>(a, b).Select(dst, bits, mode, params.NpuciLanes(mask, true, repeats));
}

}  // namespace AscendC
